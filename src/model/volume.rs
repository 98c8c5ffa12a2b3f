//! A pod's volumes. Upstream has a field for each type; checks need little more than the type's name.

use std::fmt;

use prost::encoding::{message, skip_field, string};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::wire::{decode_only, proto_model};
use super::{Projection, Sparse};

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
pub(crate) const CLAIM: &str = "persistentVolumeClaim";
/// The type of a projected volume that holds no more than a service account's usual token does.
pub(crate) const TOKEN: &str = "token";

/// A set of volume types, with a bit for each of [`TYPES`] and then one for [`TOKEN`]. Snapshots hold the number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct VolumeTypes(u32);

impl VolumeTypes {
    fn all() -> impl Iterator<Item = (u32, &'static str)> {
        (0..).zip(TYPES.into_iter().chain([TOKEN]))
    }

    pub(crate) fn insert(&mut self, r#type: &str) {
        self.0 |= Self::all().find(|(_, each)| *each == r#type).map_or(0, |(bit, _)| 1 << bit);
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = &'static str> {
        Self::all().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, each)| each)
    }
}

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
    pub flex_driver: Sparse<String>,
    pub is_token: bool,
}

proto_model! {
    pub struct ClaimSource {
        #[prost(string, tag = 1)] pub claim_name: String,
    }

    pub struct FlexVolume {
        #[prost(string, tag = 1)] pub driver: String,
    }
}

/// Every type, as the pod's spec spells it.
pub(crate) fn volume_types() -> impl Iterator<Item = &'static str> {
    TYPES.into_iter()
}

impl Volume {
    /// Its type, with the default filled in and tokens told apart.
    pub(crate) fn exact_type(&self) -> &'static str {
        match self.source.r#type {
            "" => "emptyDir",
            _ if self.source.is_token => TOKEN,
            other => other,
        }
    }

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
        "flexVolume" => {
            let mut flex = FlexVolume::default();
            message::merge(wire, &mut flex, buffer, context).map(|()| source.flex_driver = flex.driver.into())
        }
        "projected" => {
            let mut projection = Projection::default();
            message::merge(wire, &mut projection, buffer, context).map(|()| source.is_token = projection.is_token())
        }
        _ => skip_field(wire, tag, buffer, context),
    }
});

impl Serialize for Volume {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(Some(2))?;
        map.serialize_entry("name", &self.name)?;
        match self.source.r#type {
            r#type @ "flexVolume" => {
                map.serialize_entry(r#type, &FlexVolume { driver: self.source.flex_driver.to_string() })?;
            }
            r#type => map.serialize_entry(r#type, &self.source.claim)?,
        }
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
                let plain = VolumeSource { r#type, ..VolumeSource::default() };
                let source = match r#type {
                    "flexVolume" => (map.next_value::<Option<FlexVolume>>()?)
                        .map(|flex| VolumeSource { flex_driver: flex.driver.into(), ..plain }),
                    "projected" => (map.next_value::<Option<Projection>>()?)
                        .map(|projection| VolumeSource { is_token: projection.is_token(), ..plain }),
                    _ => map.next_value::<Option<ClaimSource>>()?.map(|claim| VolumeSource { claim, ..plain }),
                };
                volume.source = source.unwrap_or(volume.source);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(volume)
    }
}
