//! The resources through which the Operator Lifecycle Manager installs operators.

use super::wire::json_model;
use super::{Condition, ObjectMeta, SpecTolerations, Time};

json_model! {
    pub struct Subscription {
        pub metadata: ObjectMeta,
        pub spec: SubscriptionSpec,
        pub status: SubscriptionStatus,
    }

    pub struct SubscriptionSpec {
        /// The package.
        pub name: String,
        pub channel: String,
        pub source: String,
        pub source_namespace: String,
        pub install_plan_approval: String,
    }

    pub struct SubscriptionStatus {
        pub conditions: Vec<Condition>,
        /// The version that OLM is working towards.
        #[serde(rename = "currentCSV")]
        pub current_csv: String,
        #[serde(rename = "installedCSV")]
        pub installed_csv: String,
        pub install_plan_ref: InstallPlanReference,
    }

    pub struct InstallPlanReference {
        pub name: String,
    }

    pub struct InstallPlan {
        pub metadata: ObjectMeta,
        pub status: InstallPlanStatus,
    }

    pub struct InstallPlanStatus {
        pub phase: String,
        pub conditions: Vec<Condition>,
    }

    pub struct ClusterServiceVersion {
        pub metadata: ObjectMeta,
        #[serde(rename = "spec")]
        pub tolerations: SpecTolerations,
        pub status: ClusterServiceVersionStatus,
    }

    pub struct ClusterServiceVersionStatus {
        pub phase: String,
        pub reason: String,
        pub message: String,
        pub last_transition_time: Time,
        /// Its latest phases, oldest first. Only those since it last succeeded are kept.
        pub conditions: Vec<PhaseChange>,
        /// Only those that are not met are kept.
        pub requirement_status: Vec<InstallRequirement>,
    }

    pub struct PhaseChange {
        pub phase: String,
        pub last_transition_time: Time,
    }

    pub struct InstallRequirement {
        pub kind: String,
        pub name: String,
        pub status: String,
    }

    pub struct CatalogSource {
        pub metadata: ObjectMeta,
        pub status: CatalogSourceStatus,
    }

    pub struct CatalogSourceStatus {
        pub connection_state: CatalogConnection,
    }

    pub struct CatalogConnection {
        pub last_observed_state: String,
    }

    pub struct OperatorGroup {
        pub metadata: ObjectMeta,
    }
}

impl Subscription {
    /// Whether it has installed the version that it last resolved to.
    pub(crate) fn is_settled(&self) -> bool {
        let SubscriptionStatus { current_csv, installed_csv, .. } = &self.status;
        !installed_csv.is_empty() && (current_csv.is_empty() || current_csv == installed_csv)
    }
}

impl ClusterServiceVersion {
    /// OLM puts a copy into each namespace that the operator watches.
    pub(crate) fn is_copy(&self) -> bool {
        self.metadata.labels.has("olm.copiedFrom") || self.status.reason == "Copied"
    }

    /// A version is named `OPERATOR.vNUMBER`, and the operator's name need not be the package's.
    pub(crate) fn operator_in(name: &str) -> &str {
        name.split('.').next().unwrap_or(name)
    }

    /// OLM retries a failed install from the start, so the present phase is always young.
    pub(crate) fn unready_since(&self) -> Time {
        let first = self.status.conditions.first().map(|change| change.last_transition_time);
        first.unwrap_or_default().or(self.status.last_transition_time).or(self.metadata.creation_timestamp)
    }
}

impl CatalogSource {
    /// `None` if OLM has not said. A connection that is not used goes idle.
    pub(crate) fn is_reachable(&self) -> Option<bool> {
        let state = self.status.connection_state.last_observed_state.as_str();
        (!state.is_empty()).then_some(matches!(state, "READY" | "IDLE"))
    }
}
