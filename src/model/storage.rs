//! Persistent volumes, their claims and their classes.

use super::wire::{json_model, proto_model};
use super::{LabelSelector, NodeSelector, ObjectMeta, ObjectReference, Quantity, Time, thousandths};
use crate::text::{Text, fragment};

proto_model! {
    pub struct PersistentVolume {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: PersistentVolumeSpec,
        #[prost(message, required, tag = 3)] pub status: PersistentVolumeStatus,
    }

    pub struct PersistentVolumeSpec {
        #[prost(message, required, tag = 2)] #[serde(flatten)] pub source: PersistentVolumeSource,
        #[prost(message, required, tag = 1)] pub capacity: StorageAmount,
        #[prost(string, repeated, tag = 3)] pub access_modes: Vec<String>,
        #[prost(string, tag = 6)] pub storage_class_name: String,
        #[prost(string, tag = 8)] pub volume_mode: String,
        #[prost(string, tag = 10)] pub volume_attributes_class_name: String,
        #[prost(message, optional, tag = 4)] pub claim_ref: Option<ObjectReference>,
        #[prost(string, tag = 5)] #[serde(rename = "persistentVolumeReclaimPolicy")] pub reclaim_policy: String,
        #[prost(message, required, tag = 9)] pub node_affinity: VolumeNodeAffinity,
    }

    /// A list of resources that has only `storage`. In protobuf, this is the map's one entry.
    pub struct StorageAmount {
        #[prost(message, required, tag = 2)] pub storage: Quantity,
    }

    pub struct VolumeNodeAffinity {
        #[prost(message, optional, tag = 1)] pub required: Option<NodeSelector>,
    }

    pub struct PersistentVolumeSource {
        #[prost(message, optional, tag = 3)] pub host_path: Option<HostPathSource>,
        #[prost(message, optional, tag = 5)] pub nfs: Option<NfsSource>,
        #[prost(message, optional, tag = 22)] pub csi: Option<CsiSource>,
    }

    pub struct HostPathSource {
        #[prost(string, tag = 1)] pub path: String,
    }

    pub struct NfsSource {
        #[prost(string, tag = 1)] pub server: String,
        #[prost(string, tag = 2)] pub path: String,
    }

    pub struct CsiSource {
        #[prost(string, tag = 1)] pub driver: String,
    }

    pub struct PersistentVolumeStatus {
        #[prost(string, tag = 1)] pub phase: String,
        #[prost(string, tag = 2)] pub message: String,
        #[prost(message, required, tag = 4)] pub last_phase_transition_time: Time,
    }

    pub struct PersistentVolumeClaim {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: ClaimSpec,
        #[prost(message, required, tag = 3)] pub status: ClaimStatus,
    }

    pub struct ClaimSpec {
        #[prost(string, tag = 3)] pub volume_name: String,
        /// Only if it is absent can the default class be filled in later.
        #[prost(string, optional, tag = 5)] pub storage_class_name: Option<String>,
        #[prost(string, repeated, tag = 1)] pub access_modes: Vec<String>,
        #[prost(message, required, tag = 2)] pub resources: ClaimResources,
        #[prost(message, optional, boxed, tag = 4)] pub selector: Option<Box<LabelSelector>>,
        #[prost(string, tag = 6)] pub volume_mode: String,
        #[prost(message, optional, boxed, tag = 7)] pub data_source: Option<Box<DataSource>>,
        #[prost(message, optional, boxed, tag = 8)] pub data_source_ref: Option<Box<DataSource>>,
        #[prost(string, tag = 9)] pub volume_attributes_class_name: String,
    }

    pub struct ClaimResources {
        #[prost(message, required, tag = 2)] pub requests: StorageAmount,
    }

    pub struct DataSource {
        #[prost(string, tag = 2)] pub kind: String,
        #[prost(string, tag = 3)] pub name: String,
    }

    pub struct ClaimStatus {
        #[prost(string, tag = 1)] pub phase: String,
    }
}

json_model! {
    /// Its parameters are left out: some drivers take a password there.
    pub struct StorageClass {
        pub metadata: ObjectMeta,
        pub provisioner: String,
        pub volume_binding_mode: String,
    }
}

/// It predates `storageClassName`, and still overrides it.
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

impl PersistentVolume {
    /// Empty for none.
    pub(crate) fn class(&self) -> &str {
        self.metadata.annotations.get(CLASS_ANNOTATION).unwrap_or(&self.spec.storage_class_name)
    }
}

impl PersistentVolumeClaim {
    /// Empty for none.
    pub(crate) fn class(&self) -> &str {
        self.metadata.annotations.get(CLASS_ANNOTATION).or(self.spec.storage_class_name.as_deref()).unwrap_or_default()
    }
}

impl StorageClass {
    /// Whether the scheduler binds its claims, when it places their first pod.
    pub(crate) fn waits_for_consumer(&self) -> bool {
        self.volume_binding_mode == "WaitForFirstConsumer"
    }

    /// Whether it makes volumes on demand.
    pub(crate) fn provisions(&self) -> bool {
        self.provisioner != "kubernetes.io/no-provisioner"
    }
}

impl StorageAmount {
    /// In thousandths of a byte.
    pub(crate) fn amount(&self) -> Option<i128> {
        thousandths(&self.storage.text)
    }
}

fragment!(StorageAmount, |amount| Text::of(&amount.storage.text));
