//! The objects that admission consults for every new pod.

use super::wire::json_model;
use super::{Labels, ObjectMeta, ResourceList, Toleration};

json_model! {
    pub struct ResourceQuota {
        pub metadata: ObjectMeta,
        pub spec: QuotaSpec,
        pub status: QuotaStatus,
    }

    pub struct QuotaSpec {
        pub hard: ResourceList,
        pub scopes: Vec<String>,
        pub scope_selector: ScopeSelector,
    }

    pub struct ScopeSelector {
        pub match_expressions: Vec<ScopeRequirement>,
    }

    pub struct ScopeRequirement {
        pub scope_name: String,
        pub operator: String,
        pub values: Vec<String>,
    }

    pub struct QuotaStatus {
        pub hard: ResourceList,
        pub used: ResourceList,
    }

    pub struct LimitRange {
        pub metadata: ObjectMeta,
        pub spec: LimitRangeSpec,
    }

    pub struct LimitRangeSpec {
        pub limits: Vec<LimitRangeItem>,
    }

    pub struct LimitRangeItem {
        pub r#type: String,
        pub min: ResourceList,
        pub max: ResourceList,
        pub default: ResourceList,
        pub default_request: ResourceList,
        pub max_limit_request_ratio: ResourceList,
    }

    pub struct PriorityClass {
        pub metadata: ObjectMeta,
        pub value: i32,
        pub global_default: bool,
        pub preemption_policy: String,
    }

    pub struct RuntimeClass {
        pub metadata: ObjectMeta,
        pub overhead: Overhead,
        pub scheduling: RuntimeScheduling,
    }

    pub struct Overhead {
        pub pod_fixed: ResourceList,
    }

    pub struct RuntimeScheduling {
        pub node_selector: Labels,
        pub tolerations: Vec<Toleration>,
    }
}

impl ResourceQuota {
    /// The spec is what holds next; the status may lag, and is all that an old snapshot has.
    pub(crate) fn hard(&self) -> &ResourceList {
        if self.spec.hard.is_empty() { &self.status.hard } else { &self.spec.hard }
    }
}
