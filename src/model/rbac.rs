//! Roles and their bindings, as far as they let service accounts use SCCs.

use super::ObjectMeta;
use super::wire::proto_model;

proto_model! {
    pub struct Role {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        /// Only those that allow the use of an SCC are kept.
        #[prost(message, repeated, tag = 2)] pub rules: Vec<PolicyRule>,
    }

    pub struct ClusterRole {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, repeated, tag = 2)] pub rules: Vec<PolicyRule>,
    }

    pub struct PolicyRule {
        #[prost(string, repeated, tag = 1)] pub verbs: Vec<String>,
        #[prost(string, repeated, tag = 2)] pub api_groups: Vec<String>,
        #[prost(string, repeated, tag = 3)] pub resources: Vec<String>,
        #[prost(string, repeated, tag = 4)] pub resource_names: Vec<String>,
    }

    pub struct RoleBinding {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        /// People and their groups are not kept.
        #[prost(message, repeated, tag = 2)] pub subjects: Vec<RbacSubject>,
        #[prost(message, required, tag = 3)] pub role_ref: RoleRef,
    }

    pub struct ClusterRoleBinding {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, repeated, tag = 2)] pub subjects: Vec<RbacSubject>,
        #[prost(message, required, tag = 3)] pub role_ref: RoleRef,
    }

    pub struct RbacSubject {
        #[prost(string, tag = 1)] pub kind: String,
        #[prost(string, tag = 3)] pub name: String,
        #[prost(string, tag = 4)] pub namespace: String,
    }

    pub struct RoleRef {
        #[prost(string, tag = 2)] pub kind: String,
        #[prost(string, tag = 3)] pub name: String,
    }
}

impl PolicyRule {
    pub(crate) fn allows_use_of_sccs(&self) -> bool {
        let has = |list: &[String], wanted: &str| list.iter().any(|each| each == wanted || each == "*");
        has(&self.verbs, "use")
            && has(&self.api_groups, "security.openshift.io")
            && has(&self.resources, "securitycontextconstraints")
    }
}
