//! Finds the ClusterOperator or HostedCluster that repeats what a resource of the platform reports.

use crate::checks::framework::prelude::*;

/// The cluster operators that are named after neither the resource's kind nor its group.
const OPERATORS: &[(&str, &str)] = &[
    ("ClusterCSIDriver", "storage"),
    ("Config", "config-operator"),
    ("IngressController", "ingress"),
    ("InsightsOperator", "insights"),
    ("MachineConfiguration", "machine-config"),
    ("samples", "openshift-samples"),
];

pub(super) fn link(cx: &Context<'_>, draft: Draft, custom: &Custom) -> Draft {
    if let Some(operator) = cluster_operator(cx, custom) {
        return draft.caused_by(CheckId::CLUSTEROPERATOR_DEGRADED, operator.reference());
    }
    let is_control_plane = (custom.group(), &*custom.kind) == ("hypershift.openshift.io", "HostedControlPlane");
    let clusters = is_control_plane.then(|| cx.all::<HostedCluster>()).into_iter().flatten();
    clusters
        .filter(|cluster| cluster.control_plane_namespace == custom.metadata.namespace)
        .fold(draft, |draft, cluster| draft.caused_by(CheckId::HOSTEDCLUSTER_DEGRADED, cluster.reference()))
}

fn cluster_operator<'a>(cx: &Context<'a>, custom: &Custom) -> Option<&'a ClusterOperator> {
    let component = match custom.group().strip_suffix("operator.openshift.io")? {
        "" => &custom.kind,
        prefix => prefix.strip_suffix('.')?,
    };
    let name = OPERATORS.iter().find(|(known, _)| *known == component).map_or(component, |(_, name)| name);
    let bare = |name: &str| name.replace('-', "").to_lowercase();
    let operator = cx.all::<ClusterOperator>().find(|operator| bare(&operator.metadata.name) == bare(name))?;
    // The ingress operator speaks only for the default router and its DNS record.
    let is_default = custom.metadata.name == "default" || custom.metadata.name == "default-wildcard";
    (name != "ingress" || is_default).then_some(operator)
}
