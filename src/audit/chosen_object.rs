//! One value of `--object`: the findings that are about it, and whether it exists if there are none.

use std::str::FromStr;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Selection;
use super::nothing_audited::nearest;
use crate::inventory::{Index, Inventory, Workload};
use crate::model::{Kind, Object, Ref};
use crate::report::{Finding, Subject};

#[derive(Clone, Debug)]
pub(crate) struct ChosenObject {
    /// `None` for a kind without a model, which is known only by `word`.
    kind: Option<Kind>,
    /// The kind as it was typed, in lower case and without its group.
    word: String,
    namespace: Option<String>,
    name: String,
    has_finding: bool,
    /// One for each cluster that was scanned. A saved report gives none, as it does not list healthy objects.
    pub(super) lookups: Vec<Lookup>,
}

/// What one cluster has of an object.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookup {
    /// The subjects that its findings would have. That of a pod is its workload.
    subjects: Vec<Subject>,
    /// Whether there are other objects of its kind, so that its absence means something.
    has_kind: bool,
    nearest: Option<String>,
}

impl FromStr for ChosenObject {
    type Err = &'static str;

    /// Also takes `Deployment shop/web`, as reports print it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, namespace, name) = match text.split(['/', ' ']).filter(|part| !part.is_empty()).collect_vec()[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.to_owned()), name),
            _ => return Err("write KIND/NAME or KIND/NAMESPACE/NAME, such as deploy/web"),
        };
        let word = kind.split('.').next().unwrap_or_default().to_lowercase();
        let (kind, name) = (Kind::from_kubectl(kind), name.to_owned());
        Ok(Self { kind, word, namespace, name, has_finding: false, lookups: Vec::new() })
    }
}

impl ChosenObject {
    pub(super) fn look_up(&self, inventory: &Inventory, namespaces: &Selection) -> Lookup {
        let Some(kind) = self.kind else { return Lookup::default() };
        let (all, index) = (inventory.of_kind(kind), Index::new(inventory));
        let in_scope = all.iter().filter(|object| {
            (!kind.is_namespaced() || namespaces.includes_namespace(object.effective_namespace()))
                && self.is_in(&object.metadata().namespace)
        });
        let subject = |object| -> Subject {
            match (object, Workload::new(object)) {
                (Object::Pod(pod), _) => index.subject_of(pod),
                (_, Some(workload)) => workload.subject(),
                _ => object.reference(),
            }
            .into()
        };
        let subjects = in_scope.clone().filter(|object| object.metadata().name == self.name).map(subject).collect_vec();
        let names = in_scope.map(|object| &object.metadata().name).filter(|_| subjects.is_empty());
        // The ReplicaSets of Deployments are not read.
        let has_kind = !all.is_empty() && kind != Kind::ReplicaSet;
        Lookup { nearest: nearest(&self.name, names).cloned(), subjects, has_kind }
    }

    /// Whether the finding is about it, which is remembered.
    pub(super) fn claims(&mut self, finding: &Finding) -> bool {
        let is_owner = || self.lookups.iter().any(|lookup| lookup.subjects.contains(&finding.subject));
        // These are reported under the workload that they belong to.
        let is_child = matches!(self.kind, Some(Kind::Pod | Kind::ReplicaSet | Kind::Job));
        let is_related = || is_child && finding.related.iter().any(|other| self.is(other.as_ref()));
        let is_about_it = self.is(finding.subject.as_ref()) || is_owner() || is_related();
        self.has_finding |= is_about_it;
        is_about_it
    }

    /// Fails if it is known not to exist, which takes input that `is_whole`.
    pub(super) fn is_known_to_exist(&self, is_whole: bool) -> Result<bool> {
        let exists = self.has_finding || self.lookups.iter().any(|lookup| !lookup.subjects.is_empty());
        let is_listed = !self.lookups.is_empty() && self.lookups.iter().all(|lookup| lookup.has_kind);
        if let Some(kind) = self.kind.filter(|_| !exists && is_whole && is_listed) {
            let nearest = self.lookups.iter().find_map(|lookup| lookup.nearest.as_ref());
            let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
            bail!(
                "no {} that was read and is within the chosen namespaces is named `{}`{hint}",
                kind.name(),
                self.name
            );
        }
        Ok(exists)
    }

    fn is(&self, object: Ref<'_>) -> bool {
        object.name == self.name && self.is_in(object.namespace) && self.has_kind_of(object)
    }

    fn is_in(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|own| own == namespace)
    }

    fn has_kind_of(&self, object: Ref<'_>) -> bool {
        let singular = object.kind.split('.').next().unwrap_or_default().to_lowercase();
        let plurals =
            [format!("{singular}s"), format!("{singular}es"), format!("{}ies", singular.trim_end_matches('y'))];
        self.kind.map_or_else(|| singular == self.word || plurals.contains(&self.word), |kind| object.is(kind))
    }
}
