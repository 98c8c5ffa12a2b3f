//! Namespaces and their service accounts.

use super::wire::proto_model;
use super::{Condition, ObjectMeta};

proto_model! {
    pub struct Namespace {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 3)] pub status: NamespaceStatus,
    }

    pub struct NamespaceStatus {
        #[prost(message, repeated, tag = 2)] pub conditions: Vec<Condition>,
    }

    pub struct ServiceAccount {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(bool, optional, tag = 4)] pub automount_service_account_token: Option<bool>,
    }
}

/// Whether Kubernetes or OpenShift itself fills the namespace.
pub(crate) fn is_platform_namespace(name: &str) -> bool {
    matches!(name, "kube-system" | "kube-public" | "kube-node-lease" | "openshift") || name.starts_with("openshift-")
}
