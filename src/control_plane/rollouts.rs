//! How the Deployment and Job controllers replace pods.

use crate::model::{DeploymentSpec, DeploymentStrategy, IntOrString, Job};

/// Whether a rollout takes no old pod away before an extra one is ready. See upstream's `ResolveFenceposts`.
pub(crate) fn needs_surge(spec: &DeploymentSpec, replicas: i32) -> bool {
    let (default, strategy) = (DeploymentStrategy::default(), spec.strategy.as_deref());
    let DeploymentStrategy { r#type, rolling_update } = strategy.unwrap_or(&default);
    let share = IntOrString { text: DeploymentStrategy::DEFAULT_SHARE.into(), number: 0 };
    let hundredths = |limit: &Option<IntOrString>| limit.as_ref().unwrap_or(&share).hundredths_of(replicas);
    // The first is rounded down and the second up. If both are 0, one pod may be down.
    r#type != "Recreate"
        && hundredths(&rolling_update.max_unavailable) < 100
        && hundredths(&rolling_update.max_surge) > 0
}

/// Whether the Job fails when so many more of its pods are evicted. A failure policy may say otherwise.
pub(crate) fn exceeds_backoff_limit(Job { spec, status, .. }: &Job, evicted: i32) -> bool {
    let limit = spec.backoff_limit.unwrap_or(if spec.backoff_limit_per_index.is_some() { i32::MAX } else { 6 });
    spec.pod_failure_policy.is_none()
        && (spec.backoff_limit_per_index == Some(0) || status.failed.saturating_add(evicted) > limit)
}

#[test]
fn up_to_three_replicas_need_an_extra_pod_by_default() {
    let needs = |strategy: &str, replicas| {
        needs_surge(&yaml_serde::from_str(&format!("strategy: {strategy}")).unwrap(), replicas)
    };
    assert!(needs("null", 3) && needs("{rollingUpdate: {maxUnavailable: 0}}", 9));
    for other in ["{type: Recreate}", "{rollingUpdate: {maxUnavailable: 1}}", "{rollingUpdate: {maxSurge: 0}}"] {
        assert!(!needs(other, 3), "{other}");
    }
    assert!(!needs("null", 4));
}
