//! Declares model types once for both wire formats, so that there is no conversion layer.

use serde::{Deserialize, Deserializer};

/// Structs that are read from JSON and YAML. Any field may be absent or `null`.
macro_rules! json_model {
    ($($(#[$attribute:meta])* pub struct $name:ident $fields:tt)*) => {
        $($crate::model::wire::model!($(#[$attribute])* #[derive(Debug, Default)] $name $fields);)*
    };
}

/// Structs that are also read from protobuf. Tags are those of upstream's `generated.proto`;
/// tags from 100 up belong to fields that only JSON has.
macro_rules! proto_model {
    ($($(#[$attribute:meta])* pub struct $name:ident $fields:tt)*) => {
        $($crate::model::wire::model!($(#[$attribute])* #[derive(prost::Message)] $name $fields);)*
    };
}

macro_rules! model {
    ($(#[$attribute:meta])* $name:ident { $($(#[$field_attribute:meta])* pub $field:ident: $type:ty,)* }) => {
        #[derive(Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        #[allow(clippy::struct_field_names, reason = "the names are those of Kubernetes")]
        pub(crate) struct $name {$(
            $(#[$field_attribute])*
            #[serde(
                deserialize_with = "crate::model::wire::null_as_default",
                skip_serializing_if = "crate::model::wire::is_default"
            )]
            pub $field: $type,
        )*}

        impl $crate::model::Scrub for $name {
            fn scrub(&mut self, _: &'static str) {
                $($crate::model::Scrub::scrub(&mut self.$field, stringify!($field));)*
            }
        }
    };
}

/// Implements `prost::Message` for a type whose protobuf form no derive can describe.
/// The product never encodes protobuf, so only decoding is written.
macro_rules! decode_only {
    (impl$(<$generic:ident>)? for $type:ty, |$this:ident, $tag:ident, $wire:ident, $buffer:ident, $context:ident| $merge:expr) => {
        impl$(<$generic: prost::Message + Clone + Default>)? prost::Message for $type {
            fn merge_field(
                &mut self,
                $tag: u32,
                $wire: prost::encoding::WireType,
                $buffer: &mut impl bytes::Buf,
                $context: prost::encoding::DecodeContext,
            ) -> Result<(), prost::DecodeError> {
                let $this = self;
                $merge
            }
            fn encode_raw(&self, _: &mut impl bytes::BufMut) {}
            fn encoded_len(&self) -> usize {
                0
            }
            fn clear(&mut self) {
                *self = Self::default();
            }
        }
    };
}

pub(super) use {decode_only, json_model, model, proto_model};

pub(crate) fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether the API fixes the values of the fields of this name, so that none can name anything in a cluster. The
/// `type` and `reason` of a condition are the exceptions.
pub(crate) fn is_enumeration(field: &str) -> bool {
    let fields = [
        "accessModes",
        "add",
        "drop",
        "effect",
        "installPlanApproval",
        "kind",
        "lastObservedState",
        "op",
        "operator",
        "phase",
        "procMount",
        "protocol",
        "reason",
        "schedule",
        "scheme",
        "scopeName",
        "scopes",
        "status",
        "termination",
        "timeZone",
        "type",
        "whenUnsatisfiable",
    ];
    fields.contains(&field) || field.ends_with("Policy") || field.ends_with("Mode")
}
