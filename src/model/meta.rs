//! What every object has: a name, owners and labels.

use bytes::Bytes;

use super::wire::proto_model;
use super::{Kind, Labels, Time};
use crate::text::{Class, Text, fragment, text};

proto_model! {
    pub struct ObjectMeta {
        #[prost(string, tag = 1)] pub name: String,
        #[prost(string, tag = 2)] pub generate_name: String,
        #[prost(string, tag = 3)] pub namespace: String,
        #[prost(string, tag = 5)] pub uid: String,
        #[prost(string, tag = 6)] pub resource_version: String,
        #[prost(int64, tag = 7)] pub generation: i64,
        #[prost(message, required, tag = 8)] pub creation_timestamp: Time,
        #[prost(message, required, tag = 9)] pub deletion_timestamp: Time,
        #[prost(message, repeated, tag = 11)] pub labels: Labels,
        #[prost(message, repeated, tag = 12)] pub annotations: Labels,
        #[prost(message, repeated, tag = 13)] pub owner_references: Vec<OwnerReference>,
        #[prost(string, repeated, tag = 14)] pub finalizers: Vec<String>,
        #[prost(message, repeated, tag = 17)] pub managed_fields: Vec<ManagedFields>,
    }

    pub struct OwnerReference {
        #[prost(string, tag = 1)] pub kind: String,
        #[prost(string, tag = 3)] pub name: String,
        #[prost(string, tag = 5)] pub api_version: String,
        #[prost(bool, tag = 6)] pub controller: bool,
    }

    /// Who wrote which fields. It is read only to learn who set a bare pod's `nodeName`, and when a CronJob was changed.
    pub struct ManagedFields {
        #[prost(string, tag = 1)] pub manager: String,
        #[prost(message, required, tag = 4)] pub time: Time,
        #[prost(message, required, tag = 7)] pub fields_v1: FieldSet,
    }

    pub struct FieldSet {
        /// Protobuf carries the set as JSON text, which is parsed only where it matters.
        #[prost(bytes = "bytes", tag = 1)] #[serde(skip)] pub json: Bytes,
        #[prost(message, optional, tag = 100)] #[serde(rename = "f:spec")] pub spec: Option<SpecFieldSet>,
    }

    pub struct SpecFieldSet {
        #[prost(message, optional, tag = 100)] #[serde(rename = "f:nodeName")] pub node_name: Option<Present>,
    }

    /// An object whose content does not matter, only that it is there.
    pub struct Present {}

    pub struct ObjectReference {
        #[prost(string, tag = 1)] pub kind: String,
        #[prost(string, tag = 2)] pub namespace: String,
        #[prost(string, tag = 3)] pub name: String,
        #[prost(string, tag = 4)] pub uid: String,
        /// Names the container that an event is about, as `spec.containers{name}`.
        #[prost(string, tag = 7)] pub field_path: String,
    }
}

impl ObjectMeta {
    pub(crate) fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// The custom resource whose operator manages the object; its controller, if there are several.
    pub(crate) fn custom_owner(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().filter(|owner| owner.is_custom()).min_by_key(|owner| !owner.controller)
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_set()
    }
}

impl ManagedFields {
    pub(crate) fn set_node_name(&self) -> bool {
        self.fields_v1.spec.as_ref().is_some_and(|spec| spec.node_name.is_some())
    }
}

impl OwnerReference {
    /// Without a namespace, which the reference does not tell.
    pub(crate) fn reference(&self) -> Ref<'_> {
        Ref { namespace: "", kind: &self.kind, name: &self.name }
    }

    pub(crate) fn modelled_kind(&self) -> Option<Kind> {
        Kind::find(&self.api_version, &self.kind)
    }

    /// Whether the owner is a custom resource, which means that an operator manages the child.
    pub(crate) fn is_custom(&self) -> bool {
        let group = api_group(&self.api_version);
        // Kubernetes' own groups that own workloads have no dot: "", apps, batch, extensions.
        group.contains('.') && !self.modelled_kind().is_some_and(Kind::is_workload)
    }
}

/// The group of an `apiVersion`; the core group is empty.
pub(crate) fn api_group(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// Names an object, whether or not it was read. A cluster-scoped one has an empty namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Ref<'a> {
    pub namespace: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
}

impl<'a> Ref<'a> {
    pub(crate) fn new(kind: Kind, namespace: &'a str, name: &'a str) -> Self {
        Self { namespace, kind: kind.name(), name }
    }

    pub(crate) fn is(self, kind: Kind) -> bool {
        self.kind == kind.name()
    }

    /// What its name names.
    pub(crate) fn name_class(self) -> Class {
        match self.kind {
            "Namespace" => Class::Namespace,
            "Node" => Class::Node,
            _ => Class::Other,
        }
    }

    pub(crate) fn kind_text(self) -> Text {
        self.kind_spelt(self.kind)
    }

    /// Another spelling of its kind. A custom kind is the cluster's text, as it is often named after its company.
    pub(crate) fn kind_spelt(self, spelling: &str) -> Text {
        if Kind::from_name(self.kind).is_some() { Text::wording(spelling) } else { Text::of(spelling) }
    }

    pub(crate) fn name_text(self) -> Text {
        Text::named(self.name_class(), self.name)
    }

    /// `namespace/name`, or the name alone.
    pub(crate) fn path(self) -> Text {
        match self.namespace {
            "" => self.name_text(),
            namespace => text!("{}/{}", Text::namespace(namespace), self.name),
        }
    }
}

impl<'a> From<&'a ObjectReference> for Ref<'a> {
    fn from(object: &'a ObjectReference) -> Self {
        Self { namespace: &object.namespace, kind: &object.kind, name: &object.name }
    }
}

fragment!(Ref<'_>, |object| text!("{} {}", object.kind_text(), object.path()));
