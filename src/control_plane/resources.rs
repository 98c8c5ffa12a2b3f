//! What a pod asks for in all, as upstream's `PodRequests` and `PodLimits` add it up. Amounts are in thousandths.

use std::collections::BTreeMap;

use crate::model::{PodSpec, Quantity, ResourceList, Resources, thousandths};

pub(crate) type Amounts<'a> = BTreeMap<&'a str, i128>;

/// One pod, as an amount of the resource `pods`.
pub(crate) const ONE: i128 = 1000;

/// Upstream counts in 64 bits. Capped likewise, sums and products of amounts have room in 128.
fn capped(amount: &Quantity) -> Option<i128> {
    let most = i128::from(i64::MAX) * 1000;
    Some(thousandths(&amount.text)?.clamp(-most, most))
}

pub(crate) fn amounts(list: &ResourceList) -> impl Iterator<Item = (&str, i128)> {
    list.iter().filter_map(|(resource, amount)| Some((resource.as_str(), capped(amount)?)))
}

pub(crate) fn add<'a>(sum: &mut Amounts<'a>, more: impl IntoIterator<Item = (&'a str, i128)>) {
    for (resource, amount) in more {
        *sum.entry(resource).or_default() += amount;
    }
}

/// A limit without a request stands for both. Only a stored pod has that filled in.
pub(crate) fn own_requests(resources: &Resources) -> Amounts<'_> {
    let implied = resources.limits.iter().filter(|(resource, _)| !resources.requests.contains_key(*resource));
    let all = resources.requests.iter().chain(implied);
    all.filter_map(|(resource, amount)| Some((resource.as_str(), capped(amount)?))).collect()
}

pub(crate) fn own_limits(resources: &Resources) -> Amounts<'_> {
    amounts(&resources.limits).collect()
}

/// The most that the containers need at any one time. An init container runs beside the sidecars before it.
pub(crate) fn of_containers(spec: &PodSpec, own: fn(&Resources) -> Amounts<'_>) -> Amounts<'_> {
    let (mut lasting, mut peaks) = (Amounts::new(), Vec::new());
    for container in &spec.init_containers {
        if container.is_sidecar() {
            add(&mut lasting, own(&container.resources));
        } else {
            let beside = |resource| lasting.get(resource).copied().unwrap_or(0);
            peaks.extend(own(&container.resources).into_iter().map(|(name, amount)| (name, amount + beside(name))));
        }
    }
    spec.containers.iter().for_each(|container| add(&mut lasting, own(&container.resources)));
    for (resource, peak) in peaks {
        lasting.entry(resource).and_modify(|amount| *amount = peak.max(*amount)).or_insert(peak);
    }
    lasting
}

/// Without the runtime's overhead. What the pod states as a whole replaces the sum of its containers.
pub(crate) fn pod_requests(spec: &PodSpec) -> Amounts<'_> {
    let mut requests = of_containers(spec, own_requests);
    if let Some(whole) = &spec.resources {
        amounts(&whole.limits).for_each(|(resource, limit)| _ = requests.entry(resource).or_insert(limit));
        requests.extend(amounts(&whole.requests));
    }
    requests
}

pub(crate) fn pod_limits(spec: &PodSpec) -> Amounts<'_> {
    let mut limits = of_containers(spec, own_limits);
    limits.extend(spec.resources.iter().flat_map(|whole| amounts(&whole.limits)));
    limits
}

/// What the pod takes of a node, and of a quota on requests.
pub(crate) fn footprint(spec: &PodSpec) -> Amounts<'_> {
    let mut requests = pod_requests(spec);
    add(&mut requests, amounts(&spec.overhead).chain([("pods", ONE)]));
    requests
}

/// Whether only some nodes have it: devices, and huge pages.
pub(crate) fn is_special(resource: &str) -> bool {
    resource.contains('/') || resource.starts_with("hugepages-")
}

#[test]
fn adds_sidecars_overhead_and_pod_level_resources() {
    let cpu = |yaml: &str| {
        let yaml = yaml.replace('<', "resources: {requests: {cpu: ").replace('>', "}}");
        footprint(&yaml_serde::from_str(&yaml).unwrap())["cpu"]
    };
    assert_eq!(cpu("{containers: [{<1>}, {resources: {limits: {cpu: 2}}}], overhead: {cpu: 10m}}"), 3010);
    assert_eq!(cpu("{initContainers: [{<5>}, {restartPolicy: Always, <1>}], containers: [{<1>}]}"), 5000);
    assert_eq!(cpu("{initContainers: [{restartPolicy: Always, <1>}, {<5>}], containers: [{<1>}]}"), 6000);
    assert_eq!(cpu("{<4>, containers: [{<1>}]}"), 4000);
    assert_eq!(cpu("{resources: {limits: {cpu: 4}}, containers: [{<1>}]}"), 1000);
}
