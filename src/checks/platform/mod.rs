//! The cluster's own APIs and operators.

pub(super) mod apiservice_unavailable;
pub(super) mod clusteroperator_degraded;
pub(super) mod hostedcluster_degraded;
pub(super) mod machineconfigpool_degraded;
pub(super) mod namespace_stuck;
