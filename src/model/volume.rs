//! A pod's volumes. Upstream has a field for each type; checks need only the type's name and the claim.

use std::fmt;

use prost::encoding::{message, skip_field, string};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::wire::{decode_only, proto_model};

/// JSON names of the volume types, in the order of their protobuf tags, from 1.
const TYPES: [&str; 30] = [
    "hostPath",
    "emptyDir",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "gitRepo",
    "secret",
    "nfs",
    "iscsi",
    "glusterfs",
    "persistentVolumeClaim",
    "rbd",
    "flexVolume",
    "cinder",
    "cephfs",
    "flocker",
    "downwardAPI",
    "fc",
    "azureFile",
    "configMap",
    "vsphereVolume",
    "quobyte",
    "azureDisk",
    "photonPersistentDisk",
    "portworxVolume",
    "scaleIO",
    "projected",
    "storageos",
    "csi",
    "ephemeral",
    "image",
];
const CLAIM: &str = "persistentVolumeClaim";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Volume {
    pub name: String,
    pub source: VolumeSource,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct VolumeSource {
    /// Empty if none is given, which means `emptyDir`.
    pub r#type: &'static str,
    pub claim: ClaimSource,
}

proto_model! {
    pub struct ClaimSource {
        #[prost(string, tag = 1)] pub claim_name: String,
    }
}

impl Volume {
    /// Whether every Pod Security level allows its type.
    pub(crate) fn is_unrestricted(&self) -> bool {
        let local = ["", "configMap", "csi", "downwardAPI", "emptyDir", "image", "projected", "secret"];
        local.contains(&self.source.r#type) || self.is_claim()
    }

    /// Whether a claim backs it, named or made for the pod.
    pub(crate) fn is_claim(&self) -> bool {
        matches!(self.source.r#type, CLAIM | "ephemeral")
    }
}

decode_only!(impl for Volume, |volume, tag, wire, buffer, context| match tag {
    1 => string::merge(wire, &mut volume.name, buffer, context),
    2 => message::merge(wire, &mut volume.source, buffer, context),
    _ => skip_field(wire, tag, buffer, context),
});

decode_only!(impl for VolumeSource, |source, tag, wire, buffer, context| {
    source.r#type = TYPES.get(tag as usize - 1).copied().unwrap_or(source.r#type);
    match source.r#type {
        CLAIM => message::merge(wire, &mut source.claim, buffer, context),
        _ => skip_field(wire, tag, buffer, context),
    }
});

impl Serialize for Volume {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(Some(2))?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry(self.source.r#type, &self.source.claim)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Volume {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(VolumeFields)
    }
}

struct VolumeFields;

impl<'de> Visitor<'de> for VolumeFields {
    type Value = Volume;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a volume")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Volume, A::Error> {
        let mut volume = Volume::default();
        while let Some(key) = map.next_key::<String>()? {
            if key == "name" {
                volume.name = map.next_value::<Option<String>>()?.unwrap_or_default();
            } else if let Some(r#type) = TYPES.into_iter().find(|each| *each == key) {
                if let Some(claim) = map.next_value()? {
                    volume.source = VolumeSource { r#type, claim };
                }
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(volume)
    }
}
