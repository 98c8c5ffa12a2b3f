//! The cluster's own APIs and operators.

pub(super) mod apiservice_unavailable;
pub(super) mod clusteroperator_degraded;
pub(super) mod clusterversion_failing;
pub(super) mod etcd_unhealthy;
pub(super) mod hostedcluster_degraded;
pub(super) mod machineconfigpool_degraded;
pub(super) mod namespace_stuck;
mod olm_catalog;
mod olm_install;
mod olm_resolution;
mod olm_shared;
mod operator_groups;
pub(super) mod subscription_failed;
