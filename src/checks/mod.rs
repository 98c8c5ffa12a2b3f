//! The checks, in a folder for each family, and the one list of them.

mod framework;

mod admission;
mod network;
mod nodes;
mod operators;
mod placement;
mod platform;
mod pods;
pub(crate) mod policies;
mod scc;
mod storage;
mod uid;
mod workloads;

pub(crate) use admission::admission_will_refuse;
pub(crate) use framework::{Check, Context, Draft, Outcome};
pub(crate) use placement::{daemonset_untolerated, scheduling_will_fail};
pub(crate) use pods::pod_will_be_lost;
pub(crate) use policies::PolicyCheck;
pub(crate) use workloads::{pdb_blocks_drain, rollout_stalled, workload_unavailable};

/// Every built-in check, in the order of the manual.
pub(crate) const ALL: &[Check] = &[
    uid::uid_duplicate::CHECK,
    uid::uid_missing::CHECK,
    uid::uid_mismatch::CHECK,
    uid::uid_root::CHECK,
    uid::uid_range_overlap::CHECK,
    storage::pv_recycle_failed::CHECK,
    storage::pv_reclaim_failed::CHECK,
    storage::pv_recycle_deprecated::CHECK,
    placement::daemonset_untolerated::CHECK,
    placement::toleration_not_propagated::CHECK,
    placement::node_pinned::CHECK,
    placement::node_selector_forbidden::CHECK,
    admission::admission_refused::CHECK,
    admission::admission_will_refuse::CHECK,
    scc::scc_will_change::CHECK,
    scc::scc_default_modified::CHECK,
    scc::scc_granted_broadly::CHECK,
    pods::pod_crashloop::CHECK,
    pods::pod_oom_killed::CHECK,
    pods::pod_image_pull::CHECK,
    pods::pod_config_missing::CHECK,
    placement::pod_unschedulable::CHECK,
    placement::scheduling_will_fail::CHECK,
    pods::pod_will_be_lost::CHECK,
    pods::pod_stuck_terminating::CHECK,
    workloads::workload_unavailable::CHECK,
    workloads::rollout_stalled::CHECK,
    workloads::job_failed::CHECK,
    workloads::cronjob_not_running::CHECK,
    workloads::hpa_broken::CHECK,
    workloads::pdb_blocks_drain::CHECK,
    nodes::node_not_ready::CHECK,
    nodes::node_pressure::CHECK,
    nodes::pod_network_failed::CHECK,
    nodes::csr_pending::CHECK,
    storage::pvc_pending::CHECK,
    network::service_no_endpoints::CHECK,
    network::ingress_backend_missing::CHECK,
    network::route_not_admitted::CHECK,
    admission::webhook_no_backend::CHECK,
    platform::apiservice_unavailable::CHECK,
    platform::namespace_stuck::CHECK,
    admission::quota_exhausted::CHECK,
    platform::clusterversion_failing::CHECK,
    platform::clusteroperator_degraded::CHECK,
    platform::etcd_unhealthy::CHECK,
    platform::subscription_failed::CHECK,
    platform::machineconfigpool_degraded::CHECK,
    platform::hostedcluster_degraded::CHECK,
    operators::resource_unhealthy::CHECK,
];

pub(crate) fn find(id: &str) -> Option<&'static Check> {
    ALL.iter().find(|check| *check.id == *id)
}
