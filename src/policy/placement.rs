//! A stored pod names its node, but mostly did not when it was created: the scheduler's Binding came later.

use super::cel::{Projection, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    /// Also any object that is not a stored pod with a node.
    AsCreated,
    Scheduled,
    Unknown,
}

impl Placement {
    /// The fields that tell.
    pub(super) fn add_signs(projection: &mut Projection) {
        projection
            .field("metadata")
            .field("managedFields")
            .items()
            .field("fieldsV1")
            .field("f:spec")
            .field("f:nodeName");
        projection.field("status").field("conditions").items().field("type");
    }

    /// A Binding sets the condition `PodScheduled`, and leaves `nodeName` without a manager.
    pub(super) fn of_stored(pod: &Value) -> Self {
        let list = |path: &[&str]| pod.at(path).map_or(&[][..], Value::items);
        let managers = list(&["metadata", "managedFields"]);
        if pod.text(&["spec", "nodeName"]).is_empty()
            || managers.iter().any(|each| each.at(&["fieldsV1", "f:spec", "f:nodeName"]).is_some())
            || list(&["metadata", "ownerReferences"]).iter().any(|each| each.text(&["kind"]) == "Node")
            || !list(&["status", "conditions"]).iter().any(|each| each.text(&["type"]) == "PodScheduled")
        {
            Self::AsCreated
        } else if managers.is_empty() {
            Self::Unknown
        } else {
            Self::Scheduled
        }
    }
}

pub(super) fn unscheduled(pod: &Value) -> Value {
    let entry = |(key, inner): &(Value, Value)| {
        let rest = inner.entries().iter().filter(|(key, _)| key.as_str() != Some("nodeName"));
        (key.clone(), if key.as_str() == Some("spec") { Value::Map(rest.cloned().collect()) } else { inner.clone() })
    };
    Value::Map(pod.entries().iter().map(entry).collect())
}
