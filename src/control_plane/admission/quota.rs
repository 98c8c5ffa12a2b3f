//! Upstream's `ResourceQuota` plugin, for pods.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;

use itertools::Itertools;

use super::Denial;
use crate::control_plane::resources::{
    Amounts, ONE, add, amounts, footprint, is_special, own_requests, pod_limits, pod_requests,
};
use crate::inventory::Inventory;
use crate::model::{Pod, PodSpec, Ref, Requirement, Resource, ResourceQuota, ScopeRequirement};

/// A quota that has no room for all the pods.
#[derive(Debug)]
pub(crate) struct Excess<'a> {
    pub quota: &'a ResourceQuota,
    pub resources: Vec<Overdrawn<'a>>,
    /// How many of the pods it does admit.
    pub admitted: i128,
}

#[derive(Debug)]
pub(crate) struct Overdrawn<'a> {
    /// As the quota spells it, such as `requests.cpu`.
    pub resource: &'a str,
    /// What one pod counts for.
    pub each: i128,
    /// By the other pods.
    pub used: i128,
    pub hard: i128,
}

/// What is used of each quota, added up once.
pub(crate) struct Usage<'a> {
    pub(super) inventory: &'a Inventory,
    used: RefCell<HashMap<Ref<'a>, Amounts<'a>>>,
}

impl<'a> Usage<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        Self { inventory, used: RefCell::default() }
    }

    pub(super) fn judge(&self, namespace: &str, spec: &PodSpec, copies: i32, replaced: &[&Pod]) -> Vec<Denial<'a>> {
        let quotas = self.inventory.in_namespace::<ResourceQuota>(namespace).filter(|quota| is_in_scope(quota, spec));
        let exceeded = quotas.clone().filter_map(|quota| self.excess(quota, spec, copies, replaced));
        quotas.filter_map(|quota| unstated(quota, spec)).chain(exceeded.map(Denial::QuotaExceeded)).collect()
    }

    /// From now on, counts so many copies of the pod in place of the `replaced` ones.
    pub(crate) fn replace(&self, namespace: &str, spec: &PodSpec, copies: i32, replaced: &[&Pod]) {
        for quota in self.inventory.in_namespace::<ResourceQuota>(namespace) {
            let freed = usage_of(quota, replaced.iter().copied()).into_iter().map(|(name, amount)| (name, -amount));
            let charged = charges(quota, spec).filter(|_| is_in_scope(quota, spec));
            add(&mut self.of(quota), freed.chain(charged.map(|(name, each)| (name, each * i128::from(copies)))));
        }
    }

    fn of(&self, quota: &'a ResourceQuota) -> RefMut<'_, Amounts<'a>> {
        // The status may lag behind the pods, and the input may lack some of them.
        let count = || {
            let counted = usage_of(quota, self.inventory.in_namespace(&quota.metadata.namespace));
            counted.into_iter().chain(amounts(&quota.status.used)).into_grouping_map().max().into_iter().collect()
        };
        RefMut::map(self.used.borrow_mut(), |known| known.entry(quota.reference()).or_insert_with(count))
    }

    fn excess(&self, quota: &'a ResourceQuota, spec: &PodSpec, copies: i32, replaced: &[&Pod]) -> Option<Excess<'a>> {
        let used = self.of(quota);
        let (freed, hard) = (usage_of(quota, replaced.iter().copied()), amounts(quota.hard()).collect::<Amounts<'_>>());
        let overdrawn = charges(quota, spec).filter(|(_, each)| *each > 0).filter_map(|(resource, each)| {
            let of = |amounts: &Amounts<'_>| amounts.get(resource).copied().unwrap_or(0);
            let (used, hard) = (of(&used) - of(&freed), *hard.get(resource)?);
            (used.saturating_add(each.saturating_mul(copies.into())) > hard).then_some(Overdrawn {
                resource,
                each,
                used,
                hard,
            })
        });
        let resources = overdrawn.collect_vec();
        let admitted = resources.iter().map(|over| (over.hard - over.used).max(0) / over.each).min()?;
        Some(Excess { quota, resources, admitted })
    }
}

fn usage_of<'a, 'p>(quota: &'a ResourceQuota, pods: impl Iterator<Item = &'p Pod>) -> Amounts<'a> {
    let mut sum = Amounts::new();
    for pod in pods.filter(|pod| !pod.is_manifest() && is_in_scope(quota, &pod.spec)) {
        // A pod that has ended still counts as an object.
        add(
            &mut sum,
            charges(quota, &pod.spec).filter(|(resource, _)| !pod.is_finished() || *resource == "count/pods"),
        );
    }
    sum
}

/// What the pod counts for, of each resource that the quota limits.
pub(crate) fn charges<'a>(quota: &'a ResourceQuota, spec: &PodSpec) -> impl Iterator<Item = (&'a str, i128)> {
    let (requests, mut limits) = (footprint(spec), pod_limits(spec));
    amounts(&spec.overhead).for_each(|(resource, more)| _ = limits.entry(resource).and_modify(|limit| *limit += more));
    quota.hard().keys().filter_map(move |name| {
        let amount = match name.split_once('.') {
            _ if name == "count/pods" => &ONE,
            Some(("requests", resource)) => requests.get(resource)?,
            Some(("limits", resource)) if !is_special(resource) => limits.get(resource)?,
            Some(_) => return None,
            None => requests.get(name.as_str())?,
        };
        Some((name.as_str(), *amount))
    })
}

/// A quota on CPU or memory admits only pods in which every container states it, or the pod as a whole.
fn unstated<'a>(quota: &'a ResourceQuota, spec: &PodSpec) -> Option<Denial<'a>> {
    let states_a_whole = spec.resources.as_ref().is_some_and(|whole| !own_requests(whole).is_empty());
    let counted = quota.hard().keys().filter(|_| !states_a_whole).map(String::as_str);
    let missing = counted.cartesian_product(spec.all_containers().collect_vec()).filter(|(name, container)| {
        let (field, resource) = name.split_once('.').unwrap_or(("requests", name));
        let own = &container.resources;
        matches!(resource, "cpu" | "memory")
            && !own.limits.contains_key(resource)
            && (field == "limits" || !own.requests.contains_key(resource))
    });
    let (resources, containers): (Vec<_>, Vec<_>) =
        missing.map(|(name, container)| (name, container.name.clone())).unzip();
    let containers = containers.into_iter().unique().collect_vec();
    (!containers.is_empty()).then(|| Denial::QuotaUnstated {
        quota,
        resources: resources.into_iter().dedup().collect(),
        containers,
    })
}

fn is_in_scope(quota: &ResourceQuota, spec: &PodSpec) -> bool {
    let is_best_effort = || {
        let all = pod_requests(spec).into_iter().chain(pod_limits(spec));
        all.filter(|(resource, _)| matches!(*resource, "cpu" | "memory")).all(|(_, amount)| amount == 0)
    };
    let class = Some(spec.priority_class_name.as_str()).filter(|name| !name.is_empty());
    let holds = |scope: &str| match scope {
        "Terminating" => spec.active_deadline_seconds.is_some(),
        "NotTerminating" => spec.active_deadline_seconds.is_none(),
        "BestEffort" => is_best_effort(),
        "NotBestEffort" => !is_best_effort(),
        "PriorityClass" => class.is_some(),
        "CrossNamespacePodAffinity" => {
            let mut terms = spec.affinity.pod_affinity.required.iter().chain(&spec.affinity.pod_anti_affinity.required);
            terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
        }
        _ => false,
    };
    let is_met = |ScopeRequirement { scope_name, operator, values }: &ScopeRequirement| match scope_name.as_str() {
        "PriorityClass" => {
            Requirement { key: String::new(), operator: operator.clone(), values: values.clone() }.holds(class)
        }
        scope => holds(scope),
    };
    quota.spec.scopes.iter().all(|scope| holds(scope)) && quota.spec.scope_selector.match_expressions.iter().all(is_met)
}
