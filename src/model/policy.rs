//! What governs how many pods there may or must be: autoscalers and disruption budgets.

use super::wire::json_model;
use super::{Condition, ConditionsOnly, IntOrString, LabelSelector, ObjectMeta};

json_model! {
    pub struct HorizontalPodAutoscaler {
        pub metadata: ObjectMeta,
        pub spec: AutoscalerSpec,
        /// `autoscaling/v1` has the conditions in an annotation, from which they are moved here on arrival.
        pub status: ConditionsOnly,
    }

    pub struct AutoscalerSpec {
        pub scale_target_ref: ScaleTarget,
    }

    pub struct ScaleTarget {
        pub kind: String,
        pub name: String,
    }

    pub struct PodDisruptionBudget {
        pub metadata: ObjectMeta,
        pub spec: BudgetSpec,
        pub status: BudgetStatus,
    }

    pub struct BudgetSpec {
        pub min_available: Option<IntOrString>,
        pub max_unavailable: Option<IntOrString>,
        pub selector: Option<LabelSelector>,
        pub unhealthy_pod_eviction_policy: String,
    }

    pub struct BudgetStatus {
        pub observed_generation: i64,
        pub disruptions_allowed: i32,
        pub current_healthy: i32,
        pub desired_healthy: i32,
        pub expected_pods: i32,
        pub conditions: Vec<Condition>,
    }
}
