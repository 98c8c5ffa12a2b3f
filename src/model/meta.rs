//! What every object has: a name, owners and labels.

use bytes::Bytes;
use prost::encoding::{int64, message, skip_field, string};

use super::wire::{decode_only, json_model, proto_model};
use super::{Kind, Labels, Sparse, Time};
use crate::text::{Class, Text, fragment, text};

json_model! {
    /// There is one for every object, so what few of them keep is [`Sparse`], which no derive can decode.
    pub struct ObjectMeta {
        pub name: String,
        pub generate_name: Sparse<String>,
        pub namespace: String,
        pub uid: String,
        pub resource_version: String,
        pub generation: i64,
        pub creation_timestamp: Time,
        pub deletion_timestamp: Time,
        pub labels: Labels,
        pub annotations: Labels,
        pub owner_references: Vec<OwnerReference>,
        pub finalizers: Sparse<Vec<String>>,
        pub managed_fields: Sparse<Vec<ManagedFields>>,
    }
}

decode_only!(impl for ObjectMeta, |metadata, tag, wire, buffer, context| match tag {
    1 => string::merge(wire, &mut metadata.name, buffer, context),
    2 => metadata.generate_name.edit(|each| string::merge(wire, each, buffer, context)),
    3 => string::merge(wire, &mut metadata.namespace, buffer, context),
    5 => string::merge(wire, &mut metadata.uid, buffer, context),
    6 => string::merge(wire, &mut metadata.resource_version, buffer, context),
    7 => int64::merge(wire, &mut metadata.generation, buffer, context),
    8 => message::merge(wire, &mut metadata.creation_timestamp, buffer, context),
    9 => message::merge(wire, &mut metadata.deletion_timestamp, buffer, context),
    11 => message::merge_repeated(wire, &mut metadata.labels, buffer, context),
    12 => message::merge_repeated(wire, &mut metadata.annotations, buffer, context),
    13 => message::merge_repeated(wire, &mut metadata.owner_references, buffer, context),
    14 => metadata.finalizers.edit(|each| string::merge_repeated(wire, each, buffer, context)),
    17 => metadata.managed_fields.edit(|each| message::merge_repeated(wire, each, buffer, context)),
    _ => skip_field(wire, tag, buffer, context),
});

proto_model! {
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
