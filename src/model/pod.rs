//! Pods and their status.

use prost::encoding::{message, skip_field, string};

use super::wire::{decode_only, json_model, proto_model};
use super::{Condition, Conditions, ObjectMeta, PodSpec, Sparse, Time};

proto_model! {
    pub struct Pod {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: PodSpec,
        #[prost(message, required, tag = 3)] pub status: PodStatus,
    }

    pub struct ContainerStatus {
        #[prost(string, tag = 1)] pub name: String,
        #[prost(message, required, tag = 2)] pub state: ContainerState,
        #[prost(message, required, tag = 3)] pub last_state: ContainerState,
        #[prost(bool, tag = 4)] pub ready: bool,
        #[prost(int32, tag = 5)] pub restart_count: i32,
    }

    pub struct ContainerState {
        #[prost(message, optional, boxed, tag = 1)] pub waiting: Option<Box<Waiting>>,
        #[prost(message, required, tag = 2)] pub running: Running,
        #[prost(message, optional, boxed, tag = 3)] pub terminated: Option<Box<Terminated>>,
    }

    pub struct Running {
        #[prost(message, required, tag = 1)] pub started_at: Time,
    }

    pub struct Waiting {
        #[prost(string, tag = 1)] pub reason: String,
        #[prost(string, tag = 2)] pub message: String,
    }

    /// The termination message is left out: it can be the tail of the container's log.
    pub struct Terminated {
        #[prost(int32, tag = 1)] pub exit_code: i32,
        #[prost(string, tag = 3)] pub reason: String,
        #[prost(message, required, tag = 5)] pub started_at: Time,
        #[prost(message, required, tag = 6)] pub finished_at: Time,
    }
}

json_model! {
    /// There is one for every pod, so what few of them set is [`Sparse`], which no derive can decode.
    pub struct PodStatus {
        pub phase: String,
        /// Why the kubelet refused or evicted it.
        pub reason: Sparse<String>,
        pub message: Sparse<String>,
        pub nominated_node_name: Sparse<String>,
        /// Of those that are `True`, only `Ready` is kept, and for a pending pod `PodReadyToStartContainers`.
        pub conditions: Vec<Condition>,
        /// Those of healthy containers are not kept.
        pub container_statuses: Vec<ContainerStatus>,
        pub init_container_statuses: Sparse<Vec<ContainerStatus>>,
    }
}

decode_only!(impl for PodStatus, |status, tag, wire, buffer, context| match tag {
    1 => string::merge(wire, &mut status.phase, buffer, context),
    2 => message::merge_repeated(wire, &mut status.conditions, buffer, context),
    3 => status.message.edit(|each| string::merge(wire, each, buffer, context)),
    4 => status.reason.edit(|each| string::merge(wire, each, buffer, context)),
    8 => message::merge_repeated(wire, &mut status.container_statuses, buffer, context),
    10 => status.init_container_statuses.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    11 => status.nominated_node_name.edit(|each| string::merge(wire, each, buffer, context)),
    _ => skip_field(wire, tag, buffer, context),
});

impl PodStatus {
    /// Changes those of the containers, and then those of the init containers.
    pub(crate) fn edit_container_statuses(&mut self, change: impl Fn(&mut Vec<ContainerStatus>)) {
        change(&mut self.container_statuses);
        self.init_container_statuses.edit(change);
    }
}

impl ContainerStatus {
    /// How its latest finished run ended.
    pub(crate) fn last_exit(&self) -> Option<&Terminated> {
        self.state.terminated.as_deref().or(self.last_state.terminated.as_deref())
    }
}

impl Pod {
    /// Tells it from every other pod in memory, far more quickly than its name does.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    /// Whether its controller counts it: neither finished nor on its way out.
    pub(crate) fn is_active(&self) -> bool {
        !self.is_finished() && !self.metadata.is_terminating()
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.status.conditions.holding("Ready").is_some()
    }

    /// Those of its init containers, then of the others.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    /// Whether it was written by a person or a chart, and never stored by a server.
    pub(crate) fn is_manifest(&self) -> bool {
        self.metadata.uid.is_empty() && !self.metadata.creation_timestamp.is_set() && self.status.phase.is_empty()
    }

    /// Whether it only reflects a static pod that a kubelet runs from a file.
    pub(crate) fn is_mirror(&self) -> bool {
        let annotations = &self.metadata.annotations;
        annotations.has("kubernetes.io/config.mirror")
            || matches!(annotations.get("kubernetes.io/config.source"), Some("file" | "http"))
            || self.metadata.owner_references.iter().any(|owner| owner.kind == "Node" && !owner.is_custom())
    }
}
