//! Status conditions, which have one JSON form and several protobuf numberings.

use std::borrow::Borrow;

use serde::{Deserialize, Serialize};

use super::Time;
use super::wire::{decode_only, proto_model};

proto_model! {
    /// Numbered as for pods, nodes, jobs, namespaces and claims.
    pub struct Condition {
        #[prost(string, tag = 1)] pub r#type: String,
        #[prost(string, tag = 2)] pub status: String,
        /// Kept for nodes only: other kinds send their probe time under this tag.
        #[prost(message, required, tag = 3)] pub last_heartbeat_time: Time,
        #[prost(message, required, tag = 4)] pub last_transition_time: Time,
        #[prost(string, tag = 5)] pub reason: String,
        #[prost(string, tag = 6)] pub message: String,
    }
}

impl Condition {
    pub(crate) fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub(crate) fn is_false(&self) -> bool {
        self.status == "False"
    }
}

/// A [`Condition`] as Deployments, ReplicaSets and ReplicationControllers number it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ReplicaCondition(pub Condition);

decode_only!(impl for ReplicaCondition, |condition, tag, wire, buffer, context| {
    let tag = match tag {
        1 | 2 => tag,
        3 | 7 => 4,
        4 => 5,
        5 => 6,
        _ => return prost::encoding::skip_field(wire, tag, buffer, context),
    };
    condition.0.merge_field(tag, wire, buffer, context)
});

impl Borrow<Condition> for ReplicaCondition {
    fn borrow(&self) -> &Condition {
        &self.0
    }
}

/// Looks conditions up by type.
pub(crate) trait Conditions {
    fn of_type(&self, r#type: &str) -> Option<&Condition>;

    /// The condition, if its status is `True`.
    fn holding(&self, r#type: &str) -> Option<&Condition> {
        self.of_type(r#type).filter(|condition| condition.is_true())
    }
}

impl<T: Borrow<Condition>> Conditions for [T] {
    fn of_type(&self, r#type: &str) -> Option<&Condition> {
        self.iter().map(Borrow::borrow).find(|condition| condition.r#type == r#type)
    }
}
