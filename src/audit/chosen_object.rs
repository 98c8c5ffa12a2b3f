//! One value of `--object`: the findings that are about it, and whether it exists if there are none.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Selection;
use super::nothing_audited::nearest;
use crate::inventory::{Index, Workload};
use crate::model::{Kind, Object, Ref};
use crate::report::{Cluster, Finding, Report, Subject};
use crate::text::{Class, Text, plural, text};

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

/// As for kubectl, a namespace says nothing about an object that is in none.
pub(super) fn is_within(namespaces: &Selection, namespace: &str) -> bool {
    namespace.is_empty() || namespaces.includes_namespace(namespace)
}

impl ChosenObject {
    pub(super) fn look_up(&self, index: &Index<'_>, namespaces: &Selection) -> Lookup {
        let Some(kind) = self.kind else { return Lookup::default() };
        let in_scope = |kind| {
            index.inventory.of_kind(kind).iter().filter(|object| {
                is_within(namespaces, object.effective_namespace()) && self.is_in(&object.metadata().namespace)
            })
        };
        let subject = |object| -> Subject {
            match (object, Workload::new(object)) {
                (Object::Pod(pod), _) => index.subject_of(pod),
                (_, Some(workload)) => workload.subject(),
                _ => object.reference(),
            }
            .into()
        };
        let is_its_pod = |pod: &&Object| {
            pod.metadata()
                .controller()
                .is_some_and(|owner| owner.modelled_kind() == self.kind && owner.name == *self.name)
        };
        // The ReplicaSets of Deployments are not read, and show only in their pods.
        let objects = in_scope(kind).filter(|object| object.metadata().name == self.name);
        let subjects = objects.chain(in_scope(Kind::Pod).filter(is_its_pod)).map(subject).unique().collect_vec();
        let names = in_scope(kind).map(|object| &object.metadata().name).filter(|_| subjects.is_empty());
        Lookup { nearest: nearest(&self.name, names).cloned(), subjects }
    }

    /// Marks its own findings or, if it has none, those in which it takes part.
    pub(super) fn mark(&mut self, report: &mut Report, namespaces: &Selection) {
        let is_own = |Finding { subject, .. }: &Finding| {
            self.is(subject.as_ref())
                || (self.kind == Some(Kind::Namespace) && subject.namespace == self.name)
                || self.lookups.iter().any(|lookup| lookup.subjects.contains(subject))
        };
        // A cause can name a node or a class that is not among the related objects.
        let is_named = |cause: &str| {
            self.kind.is_some_and(|kind| !kind.is_namespaced()) && cause.split([' ', ',', ':']).contains(&&*self.name)
        };
        let is_related =
            |finding: &Finding| finding.related.iter().any(|other| self.is(other.as_ref())) || is_named(&finding.cause);
        let mut choose = |is_about_it: &dyn Fn(&Finding) -> bool| {
            let findings = report
                .lists_mut()
                .flatten()
                .filter(|finding| is_within(namespaces, finding.subject.effective_namespace()) && is_about_it(finding));
            findings.map(|finding| finding.is_chosen = true).count() > 0
        };
        self.has_finding = choose(&is_own) || self.has_finding || choose(&is_related);
    }

    /// Fails if it does not exist, and gives a sentence for the reader if the input does not tell.
    pub(super) fn doubt(&self, report: &Report) -> Result<Option<Text>> {
        let is_seen = |cluster: &Cluster| self.kind == Some(Kind::Namespace) && cluster.namespaces.contains(&self.name);
        let is_implied =
            report.clusters.iter().any(|cluster| is_seen(cluster) && !cluster.objects.contains_key("Namespace"));
        if self.has_finding || is_implied || self.lookups.iter().any(|lookup| !lookup.subjects.is_empty()) {
            return Ok(None);
        }
        let Self { word, name, .. } = self;
        // A change can create the object, and what could not be read may have had it.
        if report.is_complete() && !report.is_what_if() {
            let mut kinds = report.clusters.iter().flat_map(|cluster| cluster.objects.keys());
            ensure!(kinds.any(|kind| self.has_kind(kind)), "no object of the kind `{word}` was examined");
            if let Some(kind) = self.kind.filter(|_| !self.lookups.is_empty()) {
                let nearest = self.lookups.iter().find_map(|lookup| lookup.nearest.as_ref());
                let hint = nearest.map_or("check the name, -n and --exclude-namespace".into(), |name| {
                    format!("did you mean `{name}`?")
                });
                bail!("found no {} named `{name}`; {hint}", kind.name());
            }
        }
        let typed = report.redaction.is_none().then(|| Text::named(Class::Opaque, &format!("{word}/{name}")));
        let object = typed.unwrap_or("a chosen object".into());
        Ok(Some(text!("Nothing is reported about {}, but whether it exists cannot be told. Check its name.", object)))
    }

    fn is(&self, object: Ref<'_>) -> bool {
        object.name == self.name && self.is_in(object.namespace) && self.has_kind(object.kind)
    }

    fn is_in(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|own| own == namespace)
    }

    /// Takes `Kind` or `Kind.group`.
    fn has_kind(&self, kind: &str) -> bool {
        let kind = kind.split('.').next().unwrap_or_default();
        let is_spelt = || [kind, &plural(kind)].iter().any(|each| each.eq_ignore_ascii_case(&self.word));
        self.kind.map_or_else(is_spelt, |own| own.name() == kind)
    }
}
