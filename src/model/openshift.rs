//! OpenShift's cluster-wide settings, which name the cluster and change where pods may run.

use super::wire::json_model;
use super::{Condition, Conditions, ObjectMeta};

json_model! {
    pub struct ClusterVersion {
        pub metadata: ObjectMeta,
        pub spec: ClusterVersionSpec,
        pub status: ClusterVersionStatus,
    }

    pub struct ClusterVersionSpec {
        /// What was asked for. It becomes `desired` once it is accepted.
        pub desired_update: Release,
    }

    pub struct ClusterVersionStatus {
        pub desired: Release,
        pub conditions: Vec<Condition>,
    }

    pub struct Release {
        pub version: String,
    }

    pub struct Infrastructure {
        pub metadata: ObjectMeta,
        pub status: InfrastructureStatus,
    }

    pub struct InfrastructureStatus {
        pub infrastructure_name: String,
    }

    pub struct Scheduler {
        pub metadata: ObjectMeta,
        pub spec: SchedulerSpec,
    }

    pub struct SchedulerSpec {
        pub default_node_selector: String,
    }
}

impl ClusterVersion {
    /// The condition that says that a release is being rolled out.
    pub(crate) fn update(&self) -> Option<&Condition> {
        self.status.conditions.holding("Progressing")
    }
}
