//! The resources through which OpenShift's and HyperShift's operators report their health.

use super::wire::json_model;
use super::{Condition, ConditionsOnly, ObjectMeta};

json_model! {
    pub struct ClusterOperator {
        pub metadata: ObjectMeta,
        pub status: OperatorStatus,
    }

    pub struct OperatorStatus {
        pub conditions: Vec<Condition>,
        /// Only namespaces are kept.
        pub related_objects: Vec<RelatedObject>,
    }

    pub struct RelatedObject {
        pub resource: String,
        pub name: String,
    }

    pub struct MachineConfigPool {
        pub metadata: ObjectMeta,
        pub spec: MachinePoolSpec,
        pub status: MachinePoolStatus,
    }

    pub struct MachinePoolSpec {
        pub paused: bool,
        /// The one that its nodes should have.
        pub configuration: RenderedConfig,
    }

    pub struct RenderedConfig {
        pub name: String,
    }

    pub struct MachinePoolStatus {
        pub conditions: Vec<Condition>,
        /// The last one that all its nodes had.
        pub configuration: RenderedConfig,
        pub machine_count: i32,
        pub updated_machine_count: i32,
        pub degraded_machine_count: i32,
    }

    pub struct HostedCluster {
        pub metadata: ObjectMeta,
        /// Derived from its namespace and name on arrival, since their pseudonyms would not add up to its own.
        pub control_plane_namespace: String,
        pub status: ConditionsOnly,
    }

    pub struct NodePool {
        pub metadata: ObjectMeta,
        pub spec: NodePoolSpec,
        pub status: NodePoolStatus,
    }

    pub struct NodePoolSpec {
        pub cluster_name: String,
        pub replicas: Option<i32>,
        pub auto_scaling: Option<NodePoolAutoScaling>,
    }

    pub struct NodePoolAutoScaling {
        pub min: i32,
    }

    pub struct NodePoolStatus {
        pub conditions: Vec<Condition>,
        /// Empty until its first rollout is complete.
        pub version: String,
    }
}
