//! Which objects a command names.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::selector::FieldTest;
use super::{Edited, Manifests};
use crate::diagnosis::typos::likely_meant;
use crate::inventory::Inventory;
use crate::model::{Kind, LabelSelector, Object, Ref};
use crate::report::Subject;
use crate::text::{Text, count, text};

/// What kubectl means by `all`, apart from the kinds with a pod template.
const ALL: &[Kind] = &[Kind::Service, Kind::HorizontalPodAutoscaler, Kind::Route];

#[derive(Default)]
pub(crate) struct Targets {
    pub choice: Choice,
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub may_be_missing: bool,
    pub fields: Vec<FieldTest>,
}

pub(crate) enum Choice {
    Named(Vec<(Kind, String)>),
    Selected(Vec<Kind>, LabelSelector),
    InFiles(Manifests),
}

impl Default for Choice {
    fn default() -> Self {
        Self::Named(Vec::new())
    }
}

/// Objects of an inventory.
pub(super) struct Chosen(pub BTreeSet<Subject>);

impl Targets {
    /// From `TYPE NAME...` or `TYPE/NAME...`, or from `TYPE` and a selector. `implied` is a type that may be left out.
    pub(crate) fn parse(words: &[String], selector: Option<LabelSelector>, implied: Option<Kind>) -> Result<Self> {
        let (kinds, names) = match (words, implied) {
            (_, Some(kind)) => (vec![kind], words),
            ([first, ..], None) if first.contains('/') => (Vec::new(), words),
            ([first, names @ ..], None) => (first.split(',').map(kinds).flatten_ok().try_collect()?, names),
            ([], None) => bail!("name a kind and its objects, as in `nodes worker-1` or `deployment/web`"),
        };
        let resolve = |name: &String| match name.split_once('/') {
            Some((word, name)) => Ok(self::kinds(word)?.into_iter().map(|kind| (kind, name.to_owned())).collect_vec()),
            None if kinds.is_empty() => bail!("write `{name}` as KIND/NAME too"),
            None => Ok(kinds.iter().map(|kind| (*kind, name.clone())).collect()),
        };
        let choice = match (selector, names) {
            (Some(selector), []) => Choice::Selected(kinds, selector),
            (Some(_), [name, ..]) => bail!("`{name}` is a name, which does not go together with -l or --all"),
            (None, []) => bail!("say which objects are meant: by name, with -l or with --all"),
            (None, names) => Choice::Named(names.iter().map(resolve).flatten_ok().try_collect()?),
        };
        Ok(Self { choice, ..Self::default() })
    }

    pub(crate) fn of_manifests(manifests: Manifests) -> Self {
        Self { choice: Choice::InFiles(manifests), ..Self::default() }
    }

    /// Refuses every other kind.
    pub(crate) fn only_nodes(self) -> Result<Self> {
        let is_on_nodes = match &self.choice {
            Choice::Named(names) => names.iter().all(|(kind, _)| *kind == Kind::Node),
            Choice::Selected(kinds, _) => *kinds == [Kind::Node],
            Choice::InFiles(_) => false,
        };
        ensure!(is_on_nodes, "this verb takes only nodes");
        Ok(self)
    }

    /// What is not there is an error, unless the input would not hold it: that goes into `edited` as a problem.
    pub(super) fn find(&self, inventory: &Inventory, edited: &mut Edited) -> Result<Chosen> {
        let namespace = self.namespace.as_deref().unwrap_or(default_namespace(inventory));
        let scope = |kind: Kind| if kind.is_namespaced() { namespace } else { "" };
        let mut chosen = BTreeSet::new();
        let mut by_name = |kind, namespace: &str, name: &str| {
            let object = Ref::new(kind, namespace, name);
            match inventory.object(kind, namespace, name) {
                Some(_) => _ = chosen.insert(object.into()),
                None if !inventory.coverage.covers(kind, namespace) => edited.problems.push(unread(object)),
                None if self.may_be_missing => {}
                None => bail!("{} was not found{}", Text::of(object), hint(inventory, kind, object)),
            }
            Ok(())
        };
        match &self.choice {
            Choice::Named(names) => {
                let is_ambiguous = self.all_namespaces && names.iter().any(|(kind, _)| kind.is_namespaced());
                ensure!(!is_ambiguous, "a name does not go together with --all-namespaces");
                names.iter().try_for_each(|(kind, name)| by_name(*kind, scope(*kind), name))?;
            }
            Choice::InFiles(manifests) => {
                for object in manifests.placed(inventory)? {
                    by_name(object.kind(), &object.metadata().namespace, &object.metadata().name)?;
                }
                edited.not_examined.extend(manifests.not_examined.iter().cloned());
            }
            Choice::Selected(kinds, selector) => {
                for &kind in kinds {
                    let objects = if self.all_namespaces {
                        inventory.of_kind(kind)
                    } else {
                        inventory.of_kind_in(kind, scope(kind))
                    };
                    let matching = objects.iter().filter(|each| selector.matches(&each.metadata().labels));
                    let matching = matching.filter(|each| self.fields.iter().all(|test| test.holds(each)));
                    chosen.extend(matching.map(|each| Subject::from(each.reference())));
                }
                let plurals = kinds.iter().map(|kind| kind.plural()).join(" or ");
                if chosen.is_empty() && !kinds.iter().any(|kind| inventory.coverage.covers(*kind, scope(*kind))) {
                    edited.problems.push(unread(Text::wording(&format!("The list of {plurals}"))));
                } else if chosen.is_empty() && !self.may_be_missing {
                    let is_scoped = !self.all_namespaces && kinds.iter().any(|kind| kind.is_namespaced());
                    let place = if is_scoped { format!(" in namespace {namespace}") } else { String::new() };
                    bail!(
                        "no {plurals}{place} match {}",
                        if self.fields.is_empty() {
                            text!("the selector: {}", selector)
                        } else {
                            "the selectors".into()
                        }
                    );
                }
            }
        }
        Ok(Chosen(chosen))
    }
}

impl Chosen {
    pub(super) fn kinds(&self) -> Vec<Kind> {
        self.0.iter().filter_map(|each| Kind::from_name(&each.kind)).sorted().dedup().collect()
    }

    pub(super) fn edit(
        &self,
        inventory: &mut Inventory,
        mut edit: impl FnMut(&mut Object) -> Result<()>,
    ) -> Result<()> {
        let references: HashSet<_> = self.0.iter().map(Subject::as_ref).collect();
        for kind in self.kinds() {
            let objects = inventory.of_kind_mut(kind).iter_mut();
            objects.filter(|object| references.contains(&object.reference())).try_for_each(&mut edit)?;
        }
        Ok(())
    }

    /// "node worker-1", "3 nodes", "Deployment shop/web" or "5 objects".
    pub(super) fn phrase(&self) -> Text {
        match (self.0.iter().exactly_one(), &self.kinds()[..]) {
            (Ok(only), [Kind::Node]) => text!("node {}", Text::node(&only.name)),
            (Ok(only), _) => Text::of(only),
            (_, [Kind::Node]) => count(self.0.len(), "node"),
            (_, [kind]) => count(self.0.len(), kind.name()),
            _ => count(self.0.len(), "object"),
        }
    }
}

/// Where kubectl puts what names no namespace.
pub(super) fn default_namespace(inventory: &Inventory) -> &str {
    inventory.origin.context_namespace.as_deref().unwrap_or("default")
}

fn kinds(word: &str) -> Result<Vec<Kind>> {
    if word == "all" {
        return Ok([Kind::PODS_AND_WORKLOADS, ALL].concat());
    }
    let unknown = || format!("`{word}` is not a kind that cluster-audit reads, so it cannot tell what would follow");
    Ok(vec![Kind::from_kubectl(word).with_context(unknown)?])
}

fn unread(what: impl crate::text::Fragment) -> Text {
    text!("{} was not read, so that part of the change could not be tried.", what)
}

fn hint(inventory: &Inventory, kind: Kind, object: Ref<'_>) -> String {
    if kind == Kind::ReplicaSet {
        return "; those of Deployments are not read, so try its pods with `delete pods -l`".into();
    }
    let elsewhere = inventory.of_kind(kind).iter().map(Object::metadata).find(|each| each.name == object.name);
    let names = inventory.of_kind_in(kind, object.namespace).iter().map(|each| each.metadata().name.as_str());
    let by_name = || likely_meant(object.name, names).map(|name| format!("; did you mean `{name}`?"));
    elsewhere.map(|each| format!("; did you mean `-n {}`?", each.namespace)).or_else(by_name).unwrap_or_default()
}
