//! Which pods a taint evicts, which the eviction API lets go, and what the disruption controller demands of a budget.

use std::collections::HashMap;

use super::scheduling::node_match::tolerates;
use crate::inventory::{Choices, Inventory, SelectorIndex};
use crate::model::{BudgetSpec, BudgetStatus, IntOrString, LabelSelector, Pod, PodDisruptionBudget, PodSpec, Taint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EvictionRefusal {
    /// The API gives up on a pod with more than one, whatever they allow.
    SeveralBudgets,
    /// The controller has not caught up with the budget's spec.
    NotObserved,
    NoDisruptionAllowed,
}

pub(crate) struct Budgets<'a> {
    /// The budgets of a namespace that have the same selector.
    groups: Vec<(&'a LabelSelector, Vec<&'a PodDisruptionBudget>)>,
    index: SelectorIndex<'a>,
}

impl<'a> Budgets<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let (mut groups, mut index, mut numbers) = (Vec::new(), SelectorIndex::default(), HashMap::new());
        for budget in inventory.all::<PodDisruptionBudget>() {
            let (namespace, Some(selector)) = (&*budget.metadata.namespace, &budget.spec.selector) else { continue };
            let number = *numbers.entry((namespace, selector)).or_insert_with(|| {
                index.add(groups.len(), Some(namespace), &Choices::of(selector));
                groups.push((selector, Vec::new()));
                groups.len() - 1
            });
            groups[number].1.push(budget);
        }
        Self { groups, index }
    }

    /// An empty selector covers the whole namespace, and an absent one nothing.
    pub(crate) fn covering(&self, pod: &'a Pod) -> impl Iterator<Item = &'a PodDisruptionBudget> {
        let labels = &pod.metadata.labels;
        let candidates = self.index.candidates(&pod.metadata.namespace, labels).map(|number| &self.groups[number]);
        candidates.filter(|(selector, _)| selector.matches(labels)).flat_map(|(_, budgets)| budgets).copied()
    }
}

/// Whether a drain asks to evict the pod at all; see kubectl's `daemonSetFilter` and `mirrorPodFilter`.
pub(crate) fn is_drained(pod: &Pod) -> bool {
    !pod.is_mirror() && pod.metadata.controller().is_none_or(|owner| owner.kind != "DaemonSet")
}

/// After how many seconds the taint evicts a running pod, if ever. Like upstream's taint eviction controller, it goes by
/// the first toleration that matches, and asks no budget.
pub(crate) fn seconds_until_evicted(spec: &PodSpec, taint: &Taint) -> Option<i64> {
    (taint.effect == "NoExecute").then_some(())?;
    let toleration = spec.tolerations.iter().find(|toleration| tolerates(toleration, taint));
    toleration.map_or(Some(0), |toleration| Some(toleration.toleration_seconds?.max(0)))
}

/// Upstream's `EvictionREST.Create`, given the budgets that cover the pod.
pub(crate) fn refusal(pod: &Pod, budgets: &[&PodDisruptionBudget]) -> Option<EvictionRefusal> {
    let budget = match budgets {
        _ if !pod.is_active() || pod.status.phase == "Pending" => return None,
        [] => return None,
        [budget] => budget,
        _ => return Some(EvictionRefusal::SeveralBudgets),
    };
    let status = &budget.status;
    let is_met = status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy;
    if !pod.is_ready() && (is_met || budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow") {
        None
    } else if !is_observed(budget) {
        Some(EvictionRefusal::NotObserved)
    } else {
        (status.disruptions_allowed <= 0).then_some(EvictionRefusal::NoDisruptionAllowed)
    }
}

pub(crate) fn is_observed(PodDisruptionBudget { metadata, status, .. }: &PodDisruptionBudget) -> bool {
    // Counts without a generation come from a snapshot that did not save it.
    let has_counts = status.expected_pods > 0 || status.current_healthy > 0;
    status.observed_generation >= metadata.generation || (status.observed_generation == 0 && has_counts)
}

/// Whether the controller expects as many pods as their owners ask for. Otherwise it counts those that exist, finished
/// ones included. See upstream's `getExpectedPodCount`.
pub(crate) fn counts_by_scale(spec: &BudgetSpec) -> bool {
    spec.max_unavailable.is_some() || spec.min_available.as_ref().is_some_and(|least| !least.text.is_empty())
}

/// Sets the number of healthy pods, and what follows from it.
pub(crate) fn set_healthy(status: &mut BudgetStatus, healthy: i32) {
    status.current_healthy = healthy;
    status.disruptions_allowed = if status.expected_pods > 0 { (healthy - status.desired_healthy).max(0) } else { 0 };
}

/// How many healthy pods the budget demands out of so many. Percentages round up, in either field.
pub(crate) fn desired_healthy(spec: &BudgetSpec, expected: i32) -> i32 {
    let amount = |value: &IntOrString| value.hundredths_of(expected).saturating_add(99) / 100;
    match (&spec.max_unavailable, &spec.min_available) {
        (Some(most), _) => expected.saturating_sub(amount(most)).max(0),
        (None, least) => least.as_ref().map_or(0, amount),
    }
}

#[test]
fn a_pod_is_covered_by_the_budgets_that_a_pass_over_all_finds() {
    use itertools::Itertools;
    use serde_json::json;

    use crate::inventory::{Builder, samples};
    use crate::model::Kind;

    let (random, mut builder) = (&mut fastrand::Rng::with_seed(1), Builder::default());
    for name in 0..200 {
        let (namespace, labels) = (samples::word(random, &["shop", "other"]), samples::labels(random, 3));
        let metadata = json!({"namespace": namespace, "name": name.to_string(), "labels": labels});
        let spec = json!({"selector": (name % 10 > 0).then(|| samples::selector(random))});
        builder.add(Kind::Pod.read(json!({"metadata": metadata})).unwrap());
        builder.add(Kind::PodDisruptionBudget.read(json!({"metadata": metadata, "spec": spec})).unwrap());
    }
    let inventory = builder.finish();
    let budgets = Budgets::new(&inventory);
    for pod in inventory.all::<Pod>() {
        let covers = |budget: &&PodDisruptionBudget| {
            budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels))
        };
        let expected = inventory.in_namespace(&pod.metadata.namespace).filter(covers).collect_vec();
        assert_eq!(budgets.covering(pod).sorted_by_key(|budget| &budget.metadata.name).collect_vec(), expected);
    }
}
