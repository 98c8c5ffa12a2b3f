//! Pods that do not run.

pub(super) mod failing_pods;
pub(super) mod pod_config_missing;
pub(super) mod pod_crashloop;
pub(super) mod pod_image_pull;
pub(super) mod pod_oom_killed;
pub(super) mod pod_stuck_terminating;
pub(crate) mod pod_will_be_lost;
