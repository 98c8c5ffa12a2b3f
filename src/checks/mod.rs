//! The checks, one file each, and the one list of them.

mod health;
mod kit;
mod shared;

mod admission_refused;
mod admission_will_refuse;
mod apiservice_unavailable;
mod clusteroperator_degraded;
mod csr_pending;
mod daemonset_untolerated;
mod hostedcluster_degraded;
mod hpa_broken;
mod ingress_backend_missing;
mod job_failed;
mod machineconfigpool_degraded;
mod namespace_stuck;
mod node_not_ready;
mod node_pinned;
mod node_pressure;
mod node_selector_forbidden;
mod pdb_blocks_drain;
mod pod_config_missing;
mod pod_crashloop;
mod pod_image_pull;
mod pod_oom_killed;
mod pod_stuck_terminating;
mod pod_unschedulable;
mod pv_reclaim_failed;
mod pv_recycle_deprecated;
mod pv_recycle_failed;
mod pvc_pending;
mod quota_exhausted;
mod rollout_stalled;
mod service_no_endpoints;
mod toleration_not_propagated;
mod uid_duplicate;
mod uid_mismatch;
mod uid_missing;
mod uid_range_overlap;
mod uid_root;
mod webhook_no_backend;
mod workload_unavailable;

pub use kit::{Check, Draft, Facts, Outcome, Settings};

/// Every check, in the order of the manual.
pub const ALL: &[Check] = &[
    uid_duplicate::CHECK,
    uid_missing::CHECK,
    uid_mismatch::CHECK,
    uid_root::CHECK,
    uid_range_overlap::CHECK,
    pv_recycle_failed::CHECK,
    pv_reclaim_failed::CHECK,
    pv_recycle_deprecated::CHECK,
    daemonset_untolerated::CHECK,
    toleration_not_propagated::CHECK,
    node_pinned::CHECK,
    node_selector_forbidden::CHECK,
    admission_refused::CHECK,
    admission_will_refuse::CHECK,
    pod_crashloop::CHECK,
    pod_oom_killed::CHECK,
    pod_image_pull::CHECK,
    pod_config_missing::CHECK,
    pod_unschedulable::CHECK,
    pod_stuck_terminating::CHECK,
    workload_unavailable::CHECK,
    rollout_stalled::CHECK,
    job_failed::CHECK,
    hpa_broken::CHECK,
    pdb_blocks_drain::CHECK,
    node_not_ready::CHECK,
    node_pressure::CHECK,
    csr_pending::CHECK,
    pvc_pending::CHECK,
    service_no_endpoints::CHECK,
    ingress_backend_missing::CHECK,
    webhook_no_backend::CHECK,
    apiservice_unavailable::CHECK,
    namespace_stuck::CHECK,
    quota_exhausted::CHECK,
    clusteroperator_degraded::CHECK,
    machineconfigpool_degraded::CHECK,
    hostedcluster_degraded::CHECK,
];

pub fn find(id: &str) -> Option<&'static Check> {
    ALL.iter().find(|check| check.id == id)
}
