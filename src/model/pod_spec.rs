//! What a pod or a template asks for. Environment values, commands and arguments are never modelled.

use prost::encoding::{bool, btree_map, int32, int64, message, skip_field, string};

use super::wire::{decode_only, json_model, proto_model};
use super::{
    Affinity, Container, Interned, Labels, NodeSelector, PodSecurityContext, ResourceList, Resources, Sparse,
    SpreadConstraint, Volume, VolumeTypes,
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
        #[prost(int64, optional, tag = 5)] pub toleration_seconds: Option<i64>,
    }
}

json_model! {
    /// There is one for every pod, so what few of them set is [`Sparse`], which no derive can decode.
    pub struct PodSpec {
        /// Only claims, and types that Pod Security may refuse, are kept.
        pub volumes: Sparse<Vec<Volume>>,
        /// The types of the others, and of a StatefulSet's claims.
        pub other_volume_types: VolumeTypes,
        pub automount_service_account_token: Option<bool>,
        pub containers: Vec<Interned<Container>>,
        pub init_containers: Vec<Interned<Container>>,
        pub restart_policy: String,
        pub node_selector: Labels,
        pub service_account_name: String,
        /// The old name of `serviceAccountName`, into which it is moved on arrival.
        pub service_account: Sparse<String>,
        pub node_name: String,
        pub host_network: bool,
        #[serde(rename = "hostPID")] pub host_pid: bool,
        #[serde(rename = "hostIPC")] pub host_ipc: bool,
        pub security_context: Interned<PodSecurityContext>,
        pub affinity: Interned<Affinity>,
        pub tolerations: Vec<Interned<Toleration>>,
        pub os: Option<Box<Named>>,
        pub host_users: Option<bool>,
        pub active_deadline_seconds: Option<Box<i64>>,
        /// Empty for the default, `ClusterFirst`.
        pub dns_policy: Sparse<String>,
        pub dns_config: Option<Box<DnsConfig>>,
        pub image_pull_secrets: Sparse<Vec<Named>>,
        /// Empty for the default scheduler.
        pub scheduler_name: Sparse<String>,
        pub priority_class_name: Sparse<String>,
        pub priority: i32,
        pub readiness_gates: Sparse<Vec<ReadinessGate>>,
        pub runtime_class_name: Sparse<String>,
        pub overhead: Sparse<ResourceList>,
        /// Only those that the scheduler must satisfy are kept.
        pub topology_spread_constraints: Sparse<Vec<Interned<SpreadConstraint>>>,
        pub scheduling_gates: Sparse<Vec<Named>>,
        /// What the pod asks for as a whole, which replaces the sum of its containers.
        pub resources: Option<Box<Resources>>,
    }
}

decode_only!(impl for PodSpec, |spec, tag, wire, buffer, context| match tag {
    1 => spec.volumes.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    2 => message::merge_repeated(wire, &mut spec.containers, buffer, context),
    3 => string::merge(wire, &mut spec.restart_policy, buffer, context),
    5 => int64::merge(wire, spec.active_deadline_seconds.get_or_insert_default(), buffer, context),
    6 => spec.dns_policy.edit(|each| string::merge(wire, each, buffer, context)),
    7 => message::merge_repeated(wire, &mut spec.node_selector, buffer, context),
    8 => string::merge(wire, &mut spec.service_account_name, buffer, context),
    10 => string::merge(wire, &mut spec.node_name, buffer, context),
    11 => bool::merge(wire, &mut spec.host_network, buffer, context),
    12 => bool::merge(wire, &mut spec.host_pid, buffer, context),
    13 => bool::merge(wire, &mut spec.host_ipc, buffer, context),
    14 => message::merge(wire, &mut spec.security_context, buffer, context),
    15 => spec.image_pull_secrets.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    18 => message::merge(wire, &mut spec.affinity, buffer, context),
    19 => spec.scheduler_name.edit(|each| string::merge(wire, each, buffer, context)),
    20 => message::merge_repeated(wire, &mut spec.init_containers, buffer, context),
    21 => bool::merge(wire, spec.automount_service_account_token.get_or_insert_default(), buffer, context),
    22 => message::merge_repeated(wire, &mut spec.tolerations, buffer, context),
    24 => spec.priority_class_name.edit(|each| string::merge(wire, each, buffer, context)),
    25 => int32::merge(wire, &mut spec.priority, buffer, context),
    26 => message::merge(wire, spec.dns_config.get_or_insert_default(), buffer, context),
    28 => spec.readiness_gates.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    29 => spec.runtime_class_name.edit(|each| string::merge(wire, each, buffer, context)),
    32 => spec.overhead.edit(|each| btree_map::merge(string::merge, message::merge, each, buffer, context)),
    33 => spec.topology_spread_constraints.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    36 => message::merge(wire, spec.os.get_or_insert_default(), buffer, context),
    37 => bool::merge(wire, spec.host_users.get_or_insert_default(), buffer, context),
    38 => spec.scheduling_gates.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    40 => message::merge(wire, spec.resources.get_or_insert_default(), buffer, context),
    _ => skip_field(wire, tag, buffer, context),
});

impl PodSpec {
    /// Whether it has the containers and images that a patch leaves out.
    pub(crate) fn is_whole(&self) -> bool {
        !self.containers.is_empty() && self.containers.iter().all(|container| !container.image.is_empty())
    }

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

    pub(crate) fn has_empty_dir(&self) -> bool {
        self.other_volume_types.iter().any(|each| each == "emptyDir")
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
