//! Required pod affinity and anti-affinity, as upstream's `InterPodAffinity` plugin filters by them.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::filters::Misfit;
use super::{Freed, NewPod, Scheduler};
use crate::inventory::Inventory;
use crate::model::{Labels, Namespace, Node, Pod, PodAffinityTerm};

/// A namespace and a label that a pod must have for a term to select it; `None` where the term names no single one.
type Selected<'a> = (Option<&'a str>, Option<(&'a str, &'a str)>);

/// The anti-affinity of running pods, which keeps new ones away too.
#[derive(Default)]
pub(super) struct AntiAffinityIndex<'a>(HashMap<Selected<'a>, Vec<(&'a Pod, &'a PodAffinityTerm)>>);

impl<'a> AntiAffinityIndex<'a> {
    pub(super) fn add(&mut self, pod: &'a Pod) {
        for term in &pod.spec.affinity.pod_anti_affinity.required {
            let Some(selector) = &term.label_selector else { continue };
            let listed = selector.match_expressions.iter().filter(|each| each.operator == "In");
            let listed =
                listed.filter_map(|each| Some((each.key.as_str(), each.values.iter().exactly_one().ok()?.as_str())));
            let namespace = is_local(term).then_some(pod.metadata.namespace.as_str());
            // Charts repeat labels such as `managed-by` in every selector, so the rarest so far is the best key.
            let holders = |label: &(&str, &str)| self.0.get(&(namespace, Some(*label))).map_or(0, Vec::len);
            let label = selector.match_labels.pairs().chain(listed).min_by_key(holders);
            self.0.entry((namespace, label)).or_default().push((pod, term));
        }
    }

    fn that_may_select<'s>(&'s self, pod: NewPod<'s>) -> impl Iterator<Item = (&'s Pod, &'s PodAffinityTerm)> {
        let terms: &HashMap<Selected<'s>, _> = &self.0;
        let labels = pod.labels.pairs().map(Some).chain([None]);
        let keys = labels.flat_map(move |label| [(Some(pod.namespace), label), (None, label)]);
        keys.filter_map(|key| terms.get(&key)).flatten().copied()
    }
}

/// The topology domains that one new pod must, and must not, be in.
pub(super) struct InterPod<'s> {
    affinity: &'s [PodAffinityTerm],
    /// The topology keys and values where a pod runs that meets every term of the affinity.
    companions: HashSet<(&'s str, &'s str)>,
    is_own_companion: bool,
    /// By topology key and value.
    forbidden: BTreeMap<&'s str, HashMap<&'s str, Misfit<'s>>>,
    /// The terms by which copies of the pod keep apart.
    against_itself: Vec<&'s PodAffinityTerm>,
}

impl<'s> InterPod<'s> {
    pub(super) fn new(scheduler: &'s Scheduler<'_>, pod: NewPod<'s>, freed: &Freed) -> Self {
        let (inventory, rules) = (scheduler.inventory, &pod.spec.affinity);
        let (affinity, anti_affinity) = (&rules.pod_affinity.required, &rules.pod_anti_affinity.required);
        let meets_affinity = |other| affinity.iter().all(|term| selects(inventory, term, pod, other));
        let mut this = Self {
            affinity,
            companions: HashSet::new(),
            is_own_companion: meets_affinity(pod),
            forbidden: BTreeMap::new(),
            against_itself: anti_affinity.iter().filter(|term| selects(inventory, term, pod, pod)).collect(),
        };
        let running = |other: &'s Pod| scheduler.node_of(other).filter(|_| !freed.has(other));
        for other in affinity.iter().take(1).flat_map(|term| selected(scheduler, term, pod)) {
            running(other).filter(|_| meets_affinity(other.into())).inspect(|node| this.add_companion(node));
        }
        let own =
            anti_affinity.iter().flat_map(|term| selected(scheduler, term, pod).map(move |other| (other, term, true)));
        let theirs = scheduler.anti_affinities.that_may_select(pod);
        let theirs = theirs.filter(|(other, term)| selects(inventory, term, (*other).into(), pod));
        for (other, term, is_own) in own.chain(theirs.map(|(other, term)| (other, term, false))) {
            running(other).inspect(|node| this.forbid(node, term, Some(other), is_own));
        }
        this
    }

    /// Whether other pods have no say in where it runs.
    pub(super) fn is_empty(&self) -> bool {
        self.affinity.is_empty() && self.forbidden.is_empty()
    }

    pub(super) fn misfits(&self, node: &'s Node) -> impl Iterator<Item = Misfit<'s>> {
        let labels = &node.metadata.labels;
        // The first of a group of pods that seek each other may start anywhere.
        let is_first = self.companions.is_empty() && self.is_own_companion;
        let is_met = |key| labels.get(key).is_some_and(|value| is_first || self.companions.contains(&(key, value)));
        let unmet = self.affinity.iter().find(|term| !is_met(&term.topology_key));
        let clash = self.forbidden.iter().find_map(|(key, domains)| domains.get(labels.get(key)?));
        let exists_elsewhere = !self.companions.is_empty();
        clash.copied().into_iter().chain(unmet.map(|term| Misfit::Affinity { term, exists_elsewhere }))
    }

    pub(super) fn place(&mut self, node: &'s Node) {
        if self.is_own_companion {
            self.add_companion(node);
        }
        for term in self.against_itself.clone() {
            self.forbid(node, term, None, true);
        }
    }

    fn add_companion(&mut self, node: &'s Node) {
        let keys = self.affinity.iter().map(|term| term.topology_key.as_str());
        self.companions.extend(keys.filter_map(|key| Some((key, node.metadata.labels.get(key)?))));
    }

    fn forbid(&mut self, node: &'s Node, term: &'s PodAffinityTerm, holder: Option<&'s Pod>, is_own: bool) {
        if let Some(value) = node.metadata.labels.get(&term.topology_key) {
            let domains = self.forbidden.entry(&term.topology_key).or_default();
            domains.entry(value).or_insert(Misfit::AntiAffinity { term, holder, is_own });
        }
    }
}

fn is_local(term: &PodAffinityTerm) -> bool {
    term.namespaces.is_empty() && term.namespace_selector.is_none()
}

/// The pods that a term of `owner` selects.
fn selected<'s>(
    scheduler: &'s Scheduler<'_>,
    term: &'s PodAffinityTerm,
    owner: NewPod<'s>,
) -> impl Iterator<Item = &'s Pod> {
    let inventory = scheduler.inventory;
    let listed = term.namespaces.iter().map(String::as_str).chain(is_local(term).then_some(owner.namespace));
    let all = term.namespace_selector.iter().flat_map(|_| scheduler.pods.namespaces());
    let pods = listed.chain(all).unique().flat_map(move |namespace| {
        term.label_selector.iter().flat_map(move |selector| scheduler.pods.selected(namespace, selector))
    });
    pods.map(|pod| -> &'s Pod { pod }).filter(move |pod| selects(inventory, term, owner, (*pod).into()))
}

fn selects(inventory: &Inventory, term: &PodAffinityTerm, owner: NewPod<'_>, other: NewPod<'_>) -> bool {
    let by_labels = || {
        let (none, namespace) = (Labels::default(), inventory.get::<Namespace>("", other.namespace));
        let labels = namespace.map_or(&none, |namespace| &namespace.metadata.labels);
        term.namespace_selector.as_ref().is_some_and(|selector| selector.matches(labels))
    };
    // The API server merges these keys into a pod's selector; a template still has them apart.
    let compare = |key: &String| owner.labels.get(key).map(|own| other.labels.get(key) == Some(own));
    term.label_selector.as_ref().is_some_and(|selector| selector.matches(other.labels))
        && term.match_label_keys.iter().filter_map(compare).all(|is_equal| is_equal)
        && term.mismatch_label_keys.iter().filter_map(compare).all(|is_equal| !is_equal)
        && if is_local(term) {
            owner.namespace == other.namespace
        } else {
            term.namespaces.iter().any(|name| name == other.namespace) || by_labels()
        }
}
