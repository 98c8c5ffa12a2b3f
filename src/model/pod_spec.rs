//! What a pod or a template asks for. Environment values, commands and arguments are never modelled.

use super::wire::proto_model;
use super::{
    Affinity, Container, Interned, Labels, NodeSelector, PodSecurityContext, ResourceList, Resources, SpreadConstraint,
    Volume,
};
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
        #[prost(int64, optional, tag = 5)] pub active_deadline_seconds: Option<i64>,
        /// Empty for the default, `ClusterFirst`.
        #[prost(string, tag = 6)] pub dns_policy: String,
        #[prost(message, optional, boxed, tag = 26)] pub dns_config: Option<Box<DnsConfig>>,
        #[prost(message, repeated, tag = 15)] pub image_pull_secrets: Vec<Named>,
        /// Empty for the default scheduler.
        #[prost(string, tag = 19)] pub scheduler_name: String,
        #[prost(string, tag = 24)] pub priority_class_name: String,
        #[prost(int32, tag = 25)] pub priority: i32,
        #[prost(message, repeated, tag = 28)] pub readiness_gates: Vec<ReadinessGate>,
        #[prost(string, tag = 29)] pub runtime_class_name: String,
        #[prost(btree_map = "string, message", tag = 32)] pub overhead: ResourceList,
        /// Only those that the scheduler must satisfy are kept.
        #[prost(message, repeated, tag = 33)] pub topology_spread_constraints: Vec<Interned<SpreadConstraint>>,
        #[prost(message, repeated, tag = 38)] pub scheduling_gates: Vec<Named>,
        #[prost(message, repeated, tag = 39)] pub resource_claims: Vec<Named>,
        /// What the pod asks for as a whole, which replaces the sum of its containers.
        #[prost(message, optional, boxed, tag = 40)] pub resources: Option<Box<Resources>>,
    }

    pub struct Named {
        #[prost(string, tag = 1)] pub name: String,
    }

    pub struct DnsConfig {
        #[prost(string, repeated, tag = 1)] pub nameservers: Vec<String>,
    }

    pub struct ReadinessGate {
        #[prost(string, tag = 1)] pub condition_type: String,
    }

    #[derive(PartialOrd, Ord)]
    pub struct Toleration {
        #[prost(string, tag = 1)] pub key: String,
        #[prost(string, tag = 2)] pub operator: String,
        #[prost(string, tag = 3)] pub value: String,
        #[prost(string, tag = 4)] pub effect: String,
    }
}

impl PodSpec {
    /// Init containers, then the others.
    pub(crate) fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers).map(|container| &**container)
    }

    /// The containers that run for the pod's whole life: native sidecars, then the ordinary ones.
    pub(crate) fn lasting_containers(&self) -> impl Iterator<Item = &Container> + Clone {
        let sidecars = self.init_containers.iter().filter(|container| container.is_sidecar());
        sidecars.chain(&self.containers).map(|container| &**container)
    }

    pub(crate) fn container(&self, name: &str) -> Option<&Container> {
        self.all_containers().find(|container| container.name == name)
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
