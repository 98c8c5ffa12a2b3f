//! What a pod or a template asks for. Environment values, commands and arguments are never modelled.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use super::wire::proto_model;
use super::{Labels, PodSecurityContext, Requirement, SecurityContext, Shared, Volume};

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
        #[prost(message, repeated, tag = 2)] pub containers: Vec<Shared<Container>>,
        #[prost(message, repeated, tag = 20)] pub init_containers: Vec<Shared<Container>>,
        #[prost(string, tag = 3)] pub restart_policy: String,
        #[prost(message, repeated, tag = 7)] pub node_selector: Labels,
        #[prost(string, tag = 8)] pub service_account_name: String,
        /// The old name of `serviceAccountName`, into which it is moved on arrival.
        #[prost(string, tag = 100)] pub service_account: String,
        #[prost(string, tag = 10)] pub node_name: String,
        #[prost(bool, tag = 11)] pub host_network: bool,
        #[prost(bool, tag = 12)] #[serde(rename = "hostPID")] pub host_pid: bool,
        #[prost(bool, tag = 13)] #[serde(rename = "hostIPC")] pub host_ipc: bool,
        #[prost(message, required, tag = 14)] pub security_context: Shared<PodSecurityContext>,
        #[prost(message, required, tag = 18)] pub affinity: Shared<Affinity>,
        #[prost(message, repeated, tag = 22)] pub tolerations: Vec<Shared<Toleration>>,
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
        #[prost(btree_map = "string, message", tag = 1)] pub limits: std::collections::BTreeMap<String, Quantity>,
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
pub struct Probe {
    #[prost(message, required, tag = 1)]
    pub handler: Handler,
}

/// An amount such as `80Mi`, as it was written.
#[derive(Clone, PartialEq, Eq, Hash, prost::Message, Serialize)]
#[serde(transparent)]
pub struct Quantity {
    #[prost(string, tag = 1)]
    pub text: String,
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // Manifests write `cpu: 1` as often as `cpu: "1"`.
        let text = match serde_json::Value::deserialize(input)? {
            serde_json::Value::String(text) => text,
            number => number.to_string(),
        };
        Ok(Self { text })
    }
}

impl PodSpec {
    /// Init containers, then the others.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers).map(|container| &**container)
    }

    pub fn account(&self) -> &str {
        if self.service_account_name.is_empty() { "default" } else { &self.service_account_name }
    }

    /// The UID that the container runs with; `None` leaves it to the image.
    pub fn uid_of(&self, container: &Container) -> Option<i64> {
        container.security_context.run_as_user.or(self.security_context.run_as_user)
    }

    pub fn has_own_user_namespace(&self) -> bool {
        self.host_users == Some(false)
    }

    pub fn required_affinity(&self) -> Option<&NodeSelector> {
        self.affinity.node_affinity.required.as_ref()
    }
}

impl fmt::Display for Toleration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = if self.key.is_empty() { "any key" } else { &self.key };
        match (self.operator.as_str(), self.value.as_str()) {
            ("Exists", _) => out.write_str(key),
            ("Gt", value) => write!(out, "{key}>{value}"),
            ("Lt", value) => write!(out, "{key}<{value}"),
            (_, value) => write!(out, "{key}={value}"),
        }?;
        if self.effect.is_empty() { Ok(()) } else { write!(out, ":{}", self.effect) }
    }
}
