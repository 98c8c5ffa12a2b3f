//! What a pod or a template asks for. Environment values, commands and arguments are never modelled.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::wire::proto_model;
use super::{Interned, Labels, PodSecurityContext, Quantity, Requirement, SecurityContext, Volume};
use crate::text::{Text, fragment, text};

proto_model! {
    pub struct PodTemplate {
        #[prost(message, required, tag = 1)] pub metadata: TemplateMeta,
        #[prost(message, required, tag = 2)] pub spec: PodSpec,
    }

    pub struct TemplateMeta {
        #[prost(message, repeated, tag = 11)] pub labels: Labels,
        #[prost(message, repeated, tag = 12)] pub annotations: Labels,
    }

    pub struct PodSpec {
        /// Only claims, and types that a policy may refuse, are kept.
        #[prost(message, repeated, tag = 1)] pub volumes: Vec<Volume>,
        #[prost(message, repeated, tag = 2)] pub containers: Vec<Interned<Container>>,
        #[prost(message, repeated, tag = 20)] pub init_containers: Vec<Interned<Container>>,
        #[prost(string, tag = 3)] pub restart_policy: String,
        #[prost(message, repeated, tag = 7)] pub node_selector: Labels,
        #[prost(string, tag = 8)] pub service_account_name: String,
        /// The old name of `serviceAccountName`, into which it is moved on arrival.
        #[prost(string, tag = 100)] pub service_account: String,
        #[prost(string, tag = 10)] pub node_name: String,
        #[prost(bool, tag = 11)] pub host_network: bool,
        #[prost(bool, tag = 12)] #[serde(rename = "hostPID")] pub host_pid: bool,
        #[prost(bool, tag = 13)] #[serde(rename = "hostIPC")] pub host_ipc: bool,
        #[prost(message, required, tag = 14)] pub security_context: Interned<PodSecurityContext>,
        #[prost(message, required, tag = 18)] pub affinity: Interned<Affinity>,
        #[prost(message, repeated, tag = 22)] pub tolerations: Vec<Interned<Toleration>>,
        #[prost(message, optional, boxed, tag = 36)] pub os: Option<Box<Named>>,
        #[prost(bool, optional, tag = 37)] pub host_users: Option<bool>,
    }

    pub struct Named {
        #[prost(string, tag = 1)] pub name: String,
    }

    pub struct Container {
        #[prost(string, tag = 1)] pub name: String,
        #[prost(string, tag = 2)] pub image: String,
        /// Only host ports are kept.
        #[prost(message, repeated, tag = 6)] pub ports: Vec<ContainerPort>,
        #[prost(message, required, tag = 8)] pub resources: Resources,
        #[prost(message, required, tag = 10)] pub liveness_probe: Probe,
        #[prost(message, required, tag = 11)] pub readiness_probe: Probe,
        #[prost(message, required, tag = 22)] pub startup_probe: Probe,
        #[prost(message, required, tag = 12)] pub lifecycle: Lifecycle,
        #[prost(message, required, tag = 15)] pub security_context: SecurityContext,
    }

    pub struct ContainerPort {
        #[prost(int32, tag = 2)] pub host_port: i32,
    }

    pub struct Resources {
        #[prost(btree_map = "string, message", tag = 1)] pub limits: BTreeMap<String, Quantity>,
        #[prost(btree_map = "string, message", tag = 2)] pub requests: BTreeMap<String, Quantity>,
    }

    pub struct Lifecycle {
        #[prost(message, required, tag = 1)] pub post_start: Handler,
        #[prost(message, required, tag = 2)] pub pre_stop: Handler,
    }

    pub struct Handler {
        #[prost(message, required, tag = 2)] pub http_get: HttpGet,
        #[prost(message, required, tag = 3)] pub tcp_socket: TcpSocket,
    }

    pub struct HttpGet {
        #[prost(string, tag = 3)] pub host: String,
    }

    pub struct TcpSocket {
        #[prost(string, tag = 2)] pub host: String,
    }

    pub struct Affinity {
        #[prost(message, required, tag = 1)] pub node_affinity: NodeAffinity,
    }

    pub struct NodeAffinity {
        #[prost(message, optional, tag = 1)]
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Option<NodeSelector>,
    }

    pub struct NodeSelector {
        #[prost(message, repeated, tag = 1)] pub node_selector_terms: Vec<NodeSelectorTerm>,
    }

    pub struct NodeSelectorTerm {
        #[prost(message, repeated, tag = 1)] pub match_expressions: Vec<Requirement>,
        #[prost(message, repeated, tag = 2)] pub match_fields: Vec<Requirement>,
    }

    #[derive(PartialOrd, Ord)]
    pub struct Toleration {
        #[prost(string, tag = 1)] pub key: String,
        #[prost(string, tag = 2)] pub operator: String,
        #[prost(string, tag = 3)] pub value: String,
        #[prost(string, tag = 4)] pub effect: String,
    }
}

/// JSON inlines the handler that protobuf nests.
#[derive(Clone, PartialEq, Eq, Hash, prost::Message, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Probe {
    #[prost(message, required, tag = 1)]
    pub handler: Handler,
}

impl PodSpec {
    /// Init containers, then the others.
    pub(crate) fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers).map(|container| &**container)
    }

    pub(crate) fn account(&self) -> &str {
        if self.service_account_name.is_empty() { "default" } else { &self.service_account_name }
    }

    /// The UID that the container runs with; `None` leaves it to the image.
    pub(crate) fn uid_of(&self, container: &Container) -> Option<i64> {
        container.security_context.run_as_user.or(self.security_context.run_as_user)
    }

    pub(crate) fn has_own_user_namespace(&self) -> bool {
        self.host_users == Some(false)
    }

    pub(crate) fn required_affinity(&self) -> Option<&NodeSelector> {
        self.affinity.node_affinity.required.as_ref()
    }
}

fragment!(Toleration, |toleration| {
    let key = if toleration.key.is_empty() { "any key".into() } else { Text::of(&toleration.key) };
    let value = match toleration.operator.as_str() {
        "Exists" => Text::default(),
        "Gt" => text!(">{}", toleration.value),
        "Lt" => text!("<{}", toleration.value),
        _ => text!("={}", toleration.value),
    };
    text!("{}{}{}", key, value, (!toleration.effect.is_empty()).then(|| text!(":{}", toleration.effect)))
});
