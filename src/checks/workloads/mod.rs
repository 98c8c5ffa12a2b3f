//! Controllers that do not get their pods running.

mod budget_manifests;
pub(super) mod cronjob_not_running;
pub(super) mod hpa_broken;
pub(super) mod job_failed;
pub(crate) mod pdb_blocks_drain;
pub(crate) mod rollout_stalled;
pub(crate) mod workload_unavailable;
