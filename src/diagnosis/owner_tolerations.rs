//! Which of a custom resource's tolerations are plainly meant for which of its workloads.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToKebabCase;
use itertools::Itertools;

use crate::inventory::{Index, Inventory, Workload};
use crate::model::{
    ClusterServiceVersion, Kind, ObjectMeta, OwnerReference, Ref, SpecTolerations, Step, Toleration, TolerationList,
    api_group,
};

/// Words of a path that narrow nothing: they say how pods are placed, not whose.
const NEUTRAL_WORDS: &[&str] = &[
    "all",
    "common",
    "component",
    "components",
    "config",
    "default",
    "defaults",
    "global",
    "options",
    "override",
    "overrides",
    "placement",
    "pod",
    "pods",
    "scheduling",
    "settings",
    "spec",
    "template",
    "tolerations",
];

/// Words at the end of a workload's name that do not make it another component.
const FILLER_WORDS: &[&str] = &["daemon", "daemonset", "deployment", "ds", "manager", "statefulset"];

/// Operators that own other operators' resources do not nest deeper.
const MAX_OWNER: usize = 4;

/// A custom resource that may list tolerations for what it owns.
#[derive(Clone, Copy)]
pub(crate) struct Owner<'a> {
    named_as: &'a OwnerReference,
    pub metadata: &'a ObjectMeta,
    tolerations: &'a SpecTolerations,
}

impl<'a> Owner<'a> {
    /// `None` if it was not read, or is of a kind that lists no tolerations.
    pub(crate) fn find(inventory: &'a Inventory, namespace: &str, named_as: &'a OwnerReference) -> Option<Self> {
        let (metadata, tolerations) = if named_as.modelled_kind() == Some(Kind::ClusterServiceVersion) {
            let version = inventory.get::<ClusterServiceVersion>(namespace, &named_as.name)?;
            (&version.metadata, &version.tolerations)
        } else {
            inventory.custom_owner(namespace, named_as).map(|custom| (&custom.metadata, &custom.tolerations))?
        };
        Some(Self { named_as, metadata, tolerations })
    }

    pub(crate) fn reference(self) -> Ref<'a> {
        Ref { namespace: &self.metadata.namespace, ..self.named_as.reference() }
    }

    pub(crate) fn group(self) -> &'a str {
        api_group(&self.named_as.api_version)
    }
}

/// Tolerations that an owner lists for a workload, and that the workload lacks.
pub(crate) struct DroppedTolerations<'a> {
    pub owner: Owner<'a>,
    /// Where the owner lists them, such as `.spec.placement.all.tolerations`.
    pub path: String,
    pub tolerations: Vec<Toleration>,
}

/// What each workload lacks, for those that lack something.
pub(crate) fn dropped<'a>(index: &Index<'a>) -> BTreeMap<Ref<'a>, Vec<DroppedTolerations<'a>>> {
    let mut families: BTreeMap<_, (Owner<'a>, Vec<Workload<'a>>)> = BTreeMap::new();
    for child in index.top_workloads() {
        for owner in listing_owners(index.inventory, child.metadata(), MAX_OWNER) {
            families.entry((owner.reference(), owner.group())).or_insert((owner, Vec::new())).1.push(child);
        }
    }
    let mut dropped: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (owner, children) in families.into_values() {
        let lists = owner.tolerations.lists();
        let targeted = lists.iter().map(|list| (list, targets(owner, list, &children))).collect_vec();
        let in_sections = targeted.iter().filter(|(list, to)| to.is_by_name && !list.tolerations.is_empty());
        let with_own_section: BTreeSet<_> =
            in_sections.flat_map(|(_, to)| &to.children).map(|child| child.reference()).collect();
        for (list, to) in &targeted {
            // A component's own section replaces the list at the top of the spec, but adds to a section for all.
            let is_replaced = |child: &Workload<'_>| {
                list.path.len() == 1 && !to.is_by_name && with_own_section.contains(&child.reference())
            };
            let is_for_agents = list.path.len() == 1 && !to.is_by_name && has_reached_agents(list, &to.children);
            let is_exempt = |child: &Workload<'_>| is_replaced(child) || (is_for_agents && is_placed_apart(*child));
            for child in to.children.iter().copied().filter(|child| !is_exempt(child)) {
                let lacking = list.tolerations.iter().filter(|wanted| !is_covered(wanted, child));
                let tolerations = lacking.unique().cloned().collect_vec();
                if !tolerations.is_empty() {
                    dropped.entry(child.reference()).or_default().push(DroppedTolerations {
                        owner,
                        path: path_text(list),
                        tolerations,
                    });
                }
            }
        }
    }
    dropped
}

/// Operators of node agents, such as `NMState`, mean the list at the top for their DaemonSets alone.
fn has_reached_agents(list: &TolerationList, children: &[Workload<'_>]) -> bool {
    let mut agents = children.iter().filter(|child| child.kind() == Kind::DaemonSet);
    agents.any(|agent| list.tolerations.iter().all(|wanted| is_covered(wanted, *agent)))
}

/// Whether it is a Deployment that runs well where it is.
fn is_placed_apart(child: Workload<'_>) -> bool {
    child.kind() == Kind::Deployment && child.replicas().ready > 0
}

/// Along each line of owners, the nearest that lists any tolerations.
fn listing_owners<'a>(inventory: &'a Inventory, child: &'a ObjectMeta, depth: usize) -> Vec<Owner<'a>> {
    let owners = child.owner_references.iter().filter_map(|owner| Owner::find(inventory, &child.namespace, owner));
    let nearest = |owner: Owner<'a>| match depth {
        _ if !owner.tolerations.is_empty() => vec![owner],
        0 => Vec::new(),
        _ => listing_owners(inventory, owner.metadata, depth - 1),
    };
    owners.flat_map(nearest).unique_by(|owner| owner.reference()).collect()
}

#[derive(Default)]
struct Targets<'a> {
    children: Vec<Workload<'a>>,
    is_by_name: bool,
}

/// The children that a list is for: all of them, unless its path names a kind or a component.
fn targets<'a>(owner: Owner<'_>, list: &TolerationList, children: &[Workload<'a>]) -> Targets<'a> {
    let mut children = children.to_vec();
    let mut components = Vec::new();
    for (position, step) in list.path.iter().enumerate() {
        let name = match (step, list.path.get(position + 1)) {
            // An element goes by its own name, not by that of its array.
            (Step::Field(_), Some(Step::Element { .. })) => continue,
            (Step::Element { name, .. }, _) if name.is_empty() => return Targets::default(),
            (Step::Element { name, .. }, _) => name.to_kebab_case().replace('-', ""),
            (Step::Field(name), _) => {
                let name = name.to_kebab_case().replace("node-placement", "");
                let name = name.split('-').filter(|word| !NEUTRAL_WORDS.contains(word)).join("");
                let (component, kind) = without_kind(&name);
                children.retain(|child| kind.is_none_or(|kind| child.kind() == kind));
                component.to_owned()
            }
        };
        components.extend(Some(name).filter(|name| !name.is_empty()));
    }
    if components.is_empty() {
        return Targets { children, is_by_name: false };
    }
    // The section `server` is for `x-server` rather than `x-repo-server`, so only the closest names count.
    let named = children.into_iter().filter_map(|child| Some((closeness(owner, child, &components)?, child)));
    let closest = named.min_set_by_key(|(words, _)| *words);
    Targets { children: closest.into_iter().map(|(_, child)| child).collect(), is_by_name: true }
}

/// Splits `agentdaemonset` into `agent` and its kind.
fn without_kind(name: &str) -> (&str, Option<Kind>) {
    let split = |kind: &Kind| {
        let component = name.strip_suffix(kind.plural()).or_else(|| name.strip_suffix(&kind.name().to_lowercase()))?;
        Some((component, Some(*kind)))
    };
    [Kind::DaemonSet, Kind::Deployment, Kind::StatefulSet].iter().find_map(split).unwrap_or((name, None))
}

/// If the child's name or component label spells out every component, the number of words in it.
fn closeness(owner: Owner<'_>, child: Workload<'_>, components: &[String]) -> Option<usize> {
    let metadata = child.metadata();
    // Every child may carry the owner's name, so that part tells nothing.
    let name = metadata.name.strip_prefix(&format!("{}-", owner.metadata.name)).unwrap_or(&metadata.name);
    let spells_all = |name: &str| {
        let words = name.split(['-', '.']).collect_vec();
        let spells = |component: &String| {
            (1..=words.len()).any(|length| words.windows(length).any(|run| run.concat() == *component))
        };
        // The last word says what a thing is: `kafka-exporter` is no `kafka`, but `mon-a` is a `mon`.
        let is_filler = |word: &&&str| word.len() == 1 || word.parse::<u32>().is_ok() || FILLER_WORDS.contains(word);
        let stem = words[..words.len() - words.iter().rev().take_while(is_filler).count()].concat();
        let is_the_thing = components.iter().any(|each| stem.ends_with(each) || words.concat().ends_with(each));
        let is_named_exactly = components.last() == Some(&words.concat());
        (is_named_exactly || (is_the_thing && components.iter().all(spells))).then_some(words.len())
    };
    spells_all(name).or_else(|| spells_all(metadata.labels.get("app.kubernetes.io/component")?))
}

/// Whether the child tolerates every taint that `wanted` would, be it through a broader toleration.
fn is_covered(wanted: &Toleration, child: Workload<'_>) -> bool {
    fn operator(toleration: &Toleration) -> &str {
        if toleration.operator.is_empty() { "Equal" } else { &toleration.operator }
    }
    let covers = |own: &Toleration, effect: &str| {
        (own.effect.is_empty() || own.effect == effect)
            && (own.key.is_empty() || own.key == wanted.key)
            && (own.operator == "Exists" || (operator(own), &own.value) == (operator(wanted), &wanted.value))
    };
    let effects = if wanted.effect.is_empty() { vec!["NoSchedule", "NoExecute"] } else { vec![wanted.effect.as_str()] };
    // An empty entry, as a form or a chart leaves behind, asks for nothing.
    let is_blank = wanted.key.is_empty() && wanted.operator != "Exists";
    is_blank || effects.iter().all(|effect| child.template.spec.tolerations.iter().any(|own| covers(own, effect)))
}

fn path_text(list: &TolerationList) -> String {
    let step = |step: &Step| match step {
        Step::Field(name) => format!(".{name}"),
        Step::Element { index, .. } => format!("[{index}]"),
    };
    format!(".spec{}", list.path.iter().map(step).join(""))
}
