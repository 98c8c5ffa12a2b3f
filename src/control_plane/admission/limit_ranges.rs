//! Upstream's `LimitRanger`, and the API's own rule that no request is above its limit, which its defaults can break.

use super::Filled;
use crate::control_plane::resources::{
    Amounts, amounts, of_containers, own_limits, own_requests, pod_limits, pod_requests,
};
use crate::inventory::Inventory;
use crate::model::{LimitRange, LimitRangeItem, PodSpec, Ref, Resource};

/// A request or limit that a LimitRange refuses, or makes invalid.
#[derive(Debug)]
pub(crate) struct OutOfRange<'a> {
    pub range: Ref<'a>,
    pub rule: Rule,
    /// `None` for the pod as a whole.
    pub container: Option<String>,
    pub resource: String,
    pub request: Option<i128>,
    pub limit: Option<i128>,
}

/// Each with its bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    /// The default limit is below the container's own request.
    DefaultLimit(i128),
    /// The defaults add up to more than the pod states as a whole.
    PodLevel(i128),
    Min(i128),
    Max(i128),
    Ratio(i128),
}

fn items<'a>(
    inventory: &'a Inventory,
    namespace: &str,
) -> impl Iterator<Item = (Ref<'a>, &'a LimitRangeItem)> + use<'a> {
    let ranges = inventory.in_namespace::<LimitRange>(namespace);
    ranges.flat_map(|range| range.spec.limits.iter().map(|item| (range.reference(), item)))
}

pub(super) fn fill_defaults<'a>(
    inventory: &'a Inventory,
    namespace: &str,
    spec: &mut PodSpec,
) -> Vec<(Filled, Ref<'a>)> {
    let mut filled = Vec::new();
    for (range, item) in items(inventory, namespace).filter(|(_, item)| item.r#type == "Container") {
        default_pod_level_requests(spec);
        for container in spec.init_containers.iter_mut().chain(&mut spec.containers) {
            let name = container.name.clone();
            let resources = container.edit().resources.edit();
            // The pod's own limits imply requests before any LimitRange is asked.
            for (resource, limit) in &resources.limits {
                resources.requests.entry(resource.clone()).or_insert_with(|| limit.clone());
            }
            // A stored LimitRange has these fallbacks filled in; a manifest does not.
            let limits = item.default.iter().chain(&item.max);
            for (resource, amount) in item.default_request.iter().chain(limits.clone()).chain(&item.min) {
                if !resources.requests.contains_key(resource) {
                    resources.requests.insert(resource.clone(), amount.clone());
                    filled.push((Filled::Request { container: name.clone(), resource: resource.clone() }, range));
                }
            }
            for (resource, amount) in limits {
                if !resources.limits.contains_key(resource) {
                    resources.limits.insert(resource.clone(), amount.clone());
                    filled.push((Filled::Limit { container: name.clone(), resource: resource.clone() }, range));
                }
            }
        }
    }
    filled
}

/// The server derives them from what the containers state themselves, before they get their defaults.
fn default_pod_level_requests(spec: &mut PodSpec) {
    if spec.resources.as_ref().is_some_and(|whole| !whole.limits.is_empty()) {
        let derived = pod_requests(spec).into_iter().filter(|(resource, _)| matches!(*resource, "cpu" | "memory"));
        let derived = derived.map(|(resource, amount)| (resource.to_owned(), amount.into())).collect();
        spec.resources.get_or_insert_default().requests = derived;
    }
}

pub(crate) fn judge<'a>(
    inventory: &'a Inventory,
    namespace: &str,
    spec: &PodSpec,
    filled: &[(Filled, Ref<'a>)],
) -> impl Iterator<Item = OutOfRange<'a>> + use<'a> {
    let mut found: Vec<_> = filled.iter().filter_map(|(field, range)| made_invalid(spec, field, *range)).collect();
    for (range, item) in items(inventory, namespace) {
        match item.r#type.as_str() {
            "Pod" => found.extend(beyond(range, item, None, &pod_requests(spec), &pod_limits(spec))),
            "Container" => found.extend(spec.all_containers().flat_map(|each| {
                beyond(range, item, Some(&each.name), &own_requests(&each.resources), &own_limits(&each.resources))
            })),
            _ => {}
        }
    }
    found.into_iter()
}

fn made_invalid<'a>(spec: &PodSpec, field: &Filled, range: Ref<'a>) -> Option<OutOfRange<'a>> {
    let (Filled::Limit { container, resource } | Filled::Request { container, resource }) = field else { return None };
    let of = |amounts: Amounts<'_>| amounts.get(resource.as_str()).copied();
    let own = &spec.all_containers().find(|each| each.name == *container)?.resources;
    let (mut request, limit, whole) = (of(own_requests(own)), of(own_limits(own)), spec.resources.as_deref());
    let rule = if let Filled::Limit { .. } = field {
        let of_pod = whole.and_then(|whole| of(own_limits(whole))).filter(|bound| limit > Some(*bound));
        let of_pod = of_pod.filter(|_| spec.containers.iter().any(|each| each.name == *container));
        limit.filter(|_| request > limit).map(Rule::DefaultLimit).or(of_pod.map(Rule::PodLevel))?
    } else {
        request = of(of_containers(spec, own_requests));
        Rule::PodLevel(of(amounts(&whole?.requests).collect()).filter(|bound| request > Some(*bound))?)
    };
    Some(OutOfRange { range, rule, container: Some(container.clone()), resource: resource.clone(), request, limit })
}

fn beyond<'a>(
    range: Ref<'a>,
    item: &LimitRangeItem,
    container: Option<&String>,
    requests: &Amounts<'_>,
    limits: &Amounts<'_>,
) -> Vec<OutOfRange<'a>> {
    let rules = (amounts(&item.min).map(|(resource, bound)| (resource, Rule::Min(bound))))
        .chain(amounts(&item.max).map(|(resource, bound)| (resource, Rule::Max(bound))))
        .chain(amounts(&item.max_limit_request_ratio).map(|(resource, bound)| (resource, Rule::Ratio(bound))));
    let broken = rules.filter_map(|(resource, rule)| {
        let (request, limit) = (requests.get(resource).copied(), limits.get(resource).copied());
        let holds = match (rule, request, limit) {
            (Rule::Min(min), Some(request), _) => request.min(limit.unwrap_or(min)) >= min,
            (Rule::Max(max), _, Some(limit)) => limit.max(request.unwrap_or(0)) <= max,
            (Rule::Ratio(ratio), Some(request @ 1..), Some(limit @ 1..)) => {
                limit * 1000 <= request.saturating_mul(ratio)
            }
            _ => false,
        };
        (!holds).then(|| OutOfRange {
            range,
            rule,
            container: container.cloned(),
            resource: resource.into(),
            request,
            limit,
        })
    });
    broken.collect()
}
