//! Works out the statuses that checks read, where the stored ones may be stale or a change outdates them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Edited;
use crate::checks::pdb_blocks_drain::{MAX_BUDGETS, is_inert, sync_failure};
use crate::control_plane::daemon_sets::{OnNode, on_node};
use crate::control_plane::eviction::{Budgets, counts_by_scale, desired_healthy, is_observed, set_healthy};
use crate::inventory::{ByLabel, Choices, Index, Inventory, Workload, intend_replicas, is_manifest};
use crate::model::{
    BudgetStatus, DaemonSet, EndpointSlice, Kind, Labels, Node, Object, Pod, PodDisruptionBudget, Ref, Resource,
    Service,
};
use crate::report::Subject;

/// Has budgets and quotas go by the pods, wherever all of those were read.
pub(crate) fn recount(inventory: &mut Inventory) {
    let has_pods = |object: &Object| inventory.coverage.covers(Kind::Pod, &object.metadata().namespace);
    let quotas = inventory.of_kind(Kind::ResourceQuota).iter().map(has_pods).collect_vec();
    let statuses = budget_statuses(inventory);
    for (object, status) in inventory.of_kind_mut(Kind::PodDisruptionBudget).iter_mut().zip(statuses) {
        if let (Object::PodDisruptionBudget(budget), Some(status)) = (object, status) {
            budget.status = status;
        }
    }
    for (object, has_pods) in inventory.of_kind_mut(Kind::ResourceQuota).iter_mut().zip(quotas) {
        if let (Object::ResourceQuota(quota), true) = (object, has_pods) {
            // Without them, admission adds up the pods.
            quota
                .status
                .used
                .retain(|name, _| name.contains("storage") || (name.starts_with("count/") && name != "count/pods"));
        }
    }
}

/// In the order of the budgets. `None` where the stored status has to do.
fn budget_statuses(inventory: &Inventory) -> Vec<Option<BudgetStatus>> {
    let (budgets, index) = (Budgets::new(inventory), Index::new(inventory));
    let namespaces = inventory.all::<PodDisruptionBudget>().map(|budget| &budget.metadata.namespace).dedup();
    let mut covered: HashMap<_, Vec<_>> = HashMap::new();
    let mut overlapping = HashSet::new();
    for pod in namespaces.flat_map(|namespace| inventory.in_namespace::<Pod>(namespace)) {
        let covering = budgets.covering(pod).take(MAX_BUDGETS).collect_vec();
        // Those that were not reached lack this pod, so nothing in its namespace can be counted.
        overlapping.extend((covering.len() == MAX_BUDGETS).then_some(&pod.metadata.namespace));
        for budget in covering {
            covered.entry(std::ptr::from_ref(budget)).or_default().push(pod);
        }
    }
    let status = |object: &Object| {
        let budget = PodDisruptionBudget::from_object(object)?;
        let is_kept_up =
            is_manifest(object) || (is_observed(budget) && sync_failure(budget).is_none() && !is_inert(budget));
        let namespace = &budget.metadata.namespace;
        (is_kept_up && inventory.coverage.covers(Kind::Pod, namespace) && !overlapping.contains(namespace))
            .then(|| budget_status(&index, budget, covered.get(&std::ptr::from_ref(budget)).map_or(&[], Vec::as_slice)))
    };
    inventory.of_kind(Kind::PodDisruptionBudget).iter().map(status).collect()
}

/// Upstream's `DisruptionController.trySync`, once the pods that a manifest adds are ready.
fn budget_status<'a>(index: &Index<'a>, budget: &PodDisruptionBudget, pods: &[&'a Pod]) -> BudgetStatus {
    let number = |count: usize| i32::try_from(count).unwrap_or(i32::MAX);
    let owned = pods.iter().filter(|pod| pod.metadata.controller().is_some());
    let owners = owned.clone().map(|pod| index.subject_of(pod)).dedup().unique();
    let owners = owners.map(|subject| index.workload(subject)).collect_vec();
    let growth = |each: &Workload<'_>| each.intended_replicas().saturating_sub(each.replicas().wanted).max(0);
    let added = owners.iter().flatten().map(growth).fold(0, i32::saturating_add);
    let can_scale = |each: &Workload<'_>| !matches!(each.kind(), Kind::DaemonSet | Kind::Job | Kind::CronJob);
    let expected_pods = if !counts_by_scale(&budget.spec) {
        number(pods.len()).saturating_add(added)
    } else if !owners.iter().flatten().all(can_scale) {
        0
    } else if let Some(owners) = owners.into_iter().collect::<Option<Vec<_>>>() {
        owners.into_iter().map(Workload::intended_replicas).fold(0, i32::saturating_add)
    } else {
        // Only the controller knows the scale of an owner that was not read.
        Some(budget.status.expected_pods).filter(|stored| *stored > 0).unwrap_or(number(owned.count()))
    };
    let desired_healthy = desired_healthy(&budget.spec, expected_pods);
    let mut status = BudgetStatus { desired_healthy, expected_pods, ..budget.status.clone() };
    status.observed_generation = budget.metadata.generation;
    let ready = pods.iter().filter(|pod| pod.is_ready() && !pod.metadata.is_terminating());
    set_healthy(&mut status, number(ready.count()).saturating_add(added));
    status
}

/// Brings up to date on how many nodes each DaemonSet should run.
pub(super) fn count_daemon_nodes(inventory: &mut Inventory, edited: &Edited) {
    let desired = |set: &DaemonSet| {
        let on_node = on_node(inventory, set);
        let count = |nodes: &mut dyn Iterator<Item = &Node>| {
            i32::try_from(nodes.filter(|node| on_node(node) == OnNode::Runs).count()).unwrap_or(0)
        };
        if edited.applied.contains_key(&set.reference().into()) {
            return count(&mut inventory.all());
        }
        let after = count(&mut edited.nodes.keys().filter_map(|name| inventory.get("", name)));
        set.status.desired_number_scheduled.saturating_add(after - count(&mut edited.nodes.values().flatten())).max(0)
    };
    let numbers = inventory.all().map(desired).collect_vec();
    for (object, desired) in inventory.of_kind_mut(Kind::DaemonSet).iter_mut().zip(numbers) {
        let is_observed = Workload::new(object).is_some_and(|each| each.replicas().observed);
        match object {
            Object::DaemonSet(set) if is_observed => set.status.desired_number_scheduled = desired,
            // A status would say that its pods are missing.
            _ if edited.applied.contains_key(&object.reference().into()) => intend_replicas(object, desired),
            _ => {}
        }
    }
}

/// Drops the endpoints of the Services that selected pods with these namespaces and labels. Checks then go by the pods.
pub(super) fn forget_endpoints(inventory: &mut Inventory, pods: &[(String, Labels)]) {
    let by_namespace = pods.iter().unique().map(|(namespace, labels)| (namespace, labels)).into_group_map();
    let selecting = by_namespace.iter().flat_map(|(namespace, all)| {
        let by_label: ByLabel<'_> = all.iter().copied().collect();
        inventory.in_namespace::<Service>(namespace).filter(move |Service { spec, .. }| {
            let mut candidates = by_label.candidates(&Choices::of_labels(&spec.selector));
            !spec.selector.is_empty() && candidates.any(|position| all[position].includes(&spec.selector))
        })
    });
    let services = selecting.map(|service| service.reference().into()).collect();
    forget_endpoints_of(inventory, &services);
}

pub(super) fn forget_endpoints_of(inventory: &mut Inventory, services: &HashSet<Subject>) {
    let is_listed = |namespace: &str, name: &str| services.contains(&Ref::new(Kind::Service, namespace, name).into());
    if !services.is_empty() {
        inventory.delete(Kind::Endpoints, |old| is_listed(&old.metadata().namespace, &old.metadata().name));
        inventory.delete(Kind::EndpointSlice, |slice| {
            let own = slice.metadata();
            own.labels.get(EndpointSlice::SERVICE_LABEL).is_some_and(|name| is_listed(&own.namespace, name))
        });
    }
}
