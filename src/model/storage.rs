//! Persistent volumes, their claims and their classes.

use super::wire::{json_model, proto_model};
use super::{NodeSelector, ObjectMeta, ObjectReference, Time};

proto_model! {
    pub struct PersistentVolume {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: PersistentVolumeSpec,
        #[prost(message, required, tag = 3)] pub status: PersistentVolumeStatus,
    }

    pub struct PersistentVolumeSpec {
        #[prost(message, required, tag = 2)] #[serde(flatten)] pub source: PersistentVolumeSource,
        #[prost(message, optional, tag = 4)] pub claim_ref: Option<ObjectReference>,
        #[prost(string, tag = 5)] #[serde(rename = "persistentVolumeReclaimPolicy")] pub reclaim_policy: String,
        #[prost(message, required, tag = 9)] pub node_affinity: VolumeNodeAffinity,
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
        #[prost(string, tag = 5)] pub storage_class_name: String,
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
