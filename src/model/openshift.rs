//! OpenShift's cluster-wide settings, which name the cluster and change where pods may run.

use super::wire::json_model;
use super::{Condition, Conditions, ObjectMeta, Time};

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
        /// Newest first.
        pub history: Vec<UpdateHistory>,
    }

    pub struct UpdateHistory {
        pub state: String,
        pub started_time: Time,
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

    /// When the rollout of the present target began. The condition stays as it is when the target changes.
    pub(crate) fn update_began(&self) -> Time {
        let newest = self.status.history.first().filter(|entry| entry.state == "Partial");
        let progressing = self.update().map(|update| update.last_transition_time);
        newest.map(|entry| entry.started_time).unwrap_or_default().or(progressing.unwrap_or_default())
    }

    /// Whether the cluster has never completed a release.
    pub(crate) fn is_installing(&self) -> bool {
        matches!(&self.status.history[..], [only] if only.state == "Partial")
    }
}
