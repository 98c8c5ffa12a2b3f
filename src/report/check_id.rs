//! The ids of the checks.

use std::borrow::Cow;

use derive_more::{AsRef, Deref, Display};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Code can name only the ids below, and those of policies. A saved report may hold others, from a later release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "")]
#[derive(AsRef, Deref, Display)]
#[as_ref(str)]
#[deref(forward)]
pub(crate) struct CheckId(Cow<'static, str>);

impl CheckId {
    pub(crate) const POLICY_PREFIX: &str = "policy/";

    pub(crate) fn of_policy(name: &str) -> Self {
        Self([Self::POLICY_PREFIX, name].concat().into())
    }

    pub(crate) fn policy_name(&self) -> Option<&str> {
        self.strip_prefix(Self::POLICY_PREFIX)
    }
}

macro_rules! ids {
    ($($name:ident = $id:literal,)*) => {
        impl CheckId { $(pub(crate) const $name: Self = Self(Cow::Borrowed($id));)* }
    };
}

ids! {
    ADMISSION_REFUSED = "admission-refused",
    ADMISSION_WILL_REFUSE = "admission-will-refuse",
    APISERVICE_UNAVAILABLE = "apiservice-unavailable",
    CLUSTEROPERATOR_DEGRADED = "clusteroperator-degraded",
    CLUSTERVERSION_FAILING = "clusterversion-failing",
    CRONJOB_NOT_RUNNING = "cronjob-not-running",
    CSR_PENDING = "csr-pending",
    DAEMONSET_UNTOLERATED = "daemonset-untolerated",
    ETCD_UNHEALTHY = "etcd-unhealthy",
    HOSTEDCLUSTER_DEGRADED = "hostedcluster-degraded",
    HPA_BROKEN = "hpa-broken",
    INGRESS_BACKEND_MISSING = "ingress-backend-missing",
    JOB_FAILED = "job-failed",
    MACHINECONFIGPOOL_DEGRADED = "machineconfigpool-degraded",
    NAMESPACE_STUCK = "namespace-stuck",
    NODE_NOT_READY = "node-not-ready",
    NODE_PINNED = "node-pinned",
    NODE_PRESSURE = "node-pressure",
    NODE_SELECTOR_FORBIDDEN = "node-selector-forbidden",
    PDB_BLOCKS_DRAIN = "pdb-blocks-drain",
    POD_CONFIG_MISSING = "pod-config-missing",
    POD_CRASHLOOP = "pod-crashloop",
    POD_IMAGE_PULL = "pod-image-pull",
    POD_NETWORK_FAILED = "pod-network-failed",
    POD_OOM_KILLED = "pod-oom-killed",
    POD_STUCK_TERMINATING = "pod-stuck-terminating",
    POD_UNSCHEDULABLE = "pod-unschedulable",
    POD_WILL_BE_LOST = "pod-will-be-lost",
    PV_RECLAIM_FAILED = "pv-reclaim-failed",
    PV_RECYCLE_DEPRECATED = "pv-recycle-deprecated",
    PV_RECYCLE_FAILED = "pv-recycle-failed",
    PVC_PENDING = "pvc-pending",
    QUOTA_EXHAUSTED = "quota-exhausted",
    RESOURCE_UNHEALTHY = "resource-unhealthy",
    ROLLOUT_STALLED = "rollout-stalled",
    ROUTE_NOT_ADMITTED = "route-not-admitted",
    SCC_DEFAULT_MODIFIED = "scc-default-modified",
    SCC_GRANTED_BROADLY = "scc-granted-broadly",
    SCC_WILL_CHANGE = "scc-will-change",
    SCHEDULING_WILL_FAIL = "scheduling-will-fail",
    SERVICE_NO_ENDPOINTS = "service-no-endpoints",
    SUBSCRIPTION_FAILED = "subscription-failed",
    TOLERATION_NOT_PROPAGATED = "toleration-not-propagated",
    UID_DUPLICATE = "uid-duplicate",
    UID_MISMATCH = "uid-mismatch",
    UID_MISSING = "uid-missing",
    UID_RANGE_OVERLAP = "uid-range-overlap",
    UID_ROOT = "uid-root",
    WEBHOOK_NO_BACKEND = "webhook-no-backend",
    WORKLOAD_UNAVAILABLE = "workload-unavailable",
}
