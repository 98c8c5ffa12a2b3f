//! What a collector records from outside the Kubernetes API. As objects, these are saved and redacted like any other.

use super::wire::json_model;
use super::{Kind, ObjectMeta, Time};

json_model! {
    /// It is named as etcd names it, or else by its id or its endpoint's host.
    pub struct EtcdMember {
        pub metadata: ObjectMeta,
        /// OpenShift names a member after its node.
        pub node_name: String,
        /// A learner does not vote, and answers no health check.
        pub is_learner: bool,
        /// `None` if no health check of it was recorded.
        pub is_healthy: Option<bool>,
        /// Why it is not healthy.
        pub message: String,
        pub alarms: Vec<String>,
        /// Those that its health check names although no list tells which member has raised them.
        pub cluster_alarms: Vec<String>,
        pub db_size: i64,
        pub db_size_in_use: i64,
    }

    /// One of severity critical or warning. Its namespace is empty if the alert names none.
    pub struct FiringAlert {
        pub metadata: ObjectMeta,
        pub alert_name: String,
        pub is_critical: bool,
        pub active_at: Time,
        pub message: String,
    }
}

impl Kind {
    /// False for a kind that only dumps hold, and that no server is ever asked for.
    pub(crate) fn has_api(self) -> bool {
        !matches!(self, Self::EtcdMember | Self::FiringAlert)
    }
}
