//! The kinds to which the conventions do not apply.

use super::{StatusFault, Unread};
use crate::model::{Kind, api_group};

/// By group. No kinds means all of it.
const NOT_JUDGED: &[(&str, &[&str])] = &[
    // These have checks of their own.
    (
        "operators.coreos.com",
        &["ClusterServiceVersion", "InstallPlan", "Operator", "OperatorCondition", "Subscription"],
    ),
    ("gateway.networking.k8s.io", &["GRPCRoute", "HTTPRoute", "TCPRoute", "TLSRoute", "UDPRoute"]),
    // Their status is a record of something else, and they are many or large.
    ("apiserver.openshift.io", &["APIRequestCount"]),
    ("cilium.io", &["CiliumEndpoint", "CiliumIdentity"]),
    ("controlplane.operator.openshift.io", &["PodNetworkConnectivityCheck"]),
    ("nmstate.io", &["NodeNetworkState"]),
    // OpenShift's own API server has these, and no operator. Stock samples fail to import on a disconnected cluster.
    ("build.openshift.io", &[]),
    ("image.openshift.io", &[]),
    ("template.openshift.io", &[]),
    // They are not ready whenever a revision is scaled to zero. The revision reports what is wrong.
    ("autoscaling.internal.knative.dev", &[]),
    ("networking.internal.knative.dev", &["ServerlessService"]),
];

/// Installed for everyone, and unavailable until this field of the spec is set.
const OPTIONAL: &[(&str, &str, &str)] = &[("longhorn.io", "BackupTarget", "backupTargetURL")];

/// Reasons that a stock installation has. OpenShift Virtualization names boot sources that the user may supply.
const STOCK_REASONS: &[(&str, &str, &str)] = &[("cdi.kubevirt.io", "DataSource", "NotFound")];

/// Phases that sound like the last one. Such a Machine has not become a node.
const UNFINISHED_PHASES: &[(&str, &str, &str)] = &[("machine.openshift.io", "Machine", "Provisioned")];

const BUILT_IN: &str = "admissionregistration apiextensions apiregistration authentication authorization certificates \
    coordination discovery events networking node rbac.authorization resource scheduling storage storagemigration";

/// Whether `resource-unhealthy` reads the status of this kind.
pub(crate) fn has_judged_status(api_version: &str, kind: &str) -> bool {
    let group = api_group(api_version);
    let is_excepted = |(name, kinds): &(&str, &[&str])| *name == group && (kinds.is_empty() || kinds.contains(&kind));
    !is_built_in(group) && Kind::find(api_version, kind).is_none() && !NOT_JUDGED.iter().any(is_excepted)
}

pub(super) fn is_unconfigured(object: &Unread) -> bool {
    entry(OPTIONAL, object).is_some_and(|field| object.spec[field].as_str().is_none_or(str::is_empty))
}

pub(super) fn is_stock(object: &Unread, fault: &StatusFault) -> bool {
    entry(STOCK_REASONS, object) == Some(&fault.reason)
}

pub(super) fn is_unfinished(object: &Unread) -> bool {
    entry(UNFINISHED_PHASES, object).is_some_and(|phase| object.status["phase"] == phase)
}

fn entry(table: &[(&str, &str, &'static str)], object: &Unread) -> Option<&'static str> {
    let found = table.iter().find(|(group, kind, _)| (*group, *kind) == (api_group(&object.api_version), &object.kind));
    found.map(|(.., entry)| *entry)
}

/// Whether the group is part of Kubernetes itself. Add-ons end in `k8s.io` too, as `sparkoperator.k8s.io` does.
pub(crate) fn is_built_in(group: &str) -> bool {
    let own = |name: &str| BUILT_IN.split(' ').any(|each| each == name) || name.ends_with(".apiserver");
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(own)
}
