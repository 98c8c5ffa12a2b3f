//! The rules by which a pod chooses nodes and neighbours. Preferences are left out, as they never keep a pod pending.

use super::wire::proto_model;
use super::{LabelSelector, Requirement};

proto_model! {
    pub struct Affinity {
        #[prost(message, required, tag = 1)] pub node_affinity: NodeAffinity,
        #[prost(message, required, tag = 2)] pub pod_affinity: PodAffinity,
        #[prost(message, required, tag = 3)] pub pod_anti_affinity: PodAffinity,
    }

    pub struct NodeAffinity {
        #[prost(message, optional, tag = 1)]
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Option<NodeSelector>,
    }

    pub struct NodeSelector {
        #[prost(message, repeated, tag = 1)] pub node_selector_terms: Vec<NodeSelectorTerm>,
    }

    pub struct NodeSelectorTerm {
        #[prost(message, repeated, tag = 1)] pub match_expressions: Vec<Requirement>,
        #[prost(message, repeated, tag = 2)] pub match_fields: Vec<Requirement>,
    }

    pub struct PodAffinity {
        #[prost(message, repeated, tag = 1)]
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Vec<PodAffinityTerm>,
    }

    pub struct PodAffinityTerm {
        #[prost(message, optional, tag = 1)] pub label_selector: Option<LabelSelector>,
        #[prost(string, repeated, tag = 2)] pub namespaces: Vec<String>,
        #[prost(string, tag = 3)] pub topology_key: String,
        #[prost(message, optional, tag = 4)] pub namespace_selector: Option<LabelSelector>,
        #[prost(string, repeated, tag = 5)] pub match_label_keys: Vec<String>,
        #[prost(string, repeated, tag = 6)] pub mismatch_label_keys: Vec<String>,
    }

    pub struct SpreadConstraint {
        #[prost(int32, tag = 1)] pub max_skew: i32,
        #[prost(string, tag = 2)] pub topology_key: String,
        #[prost(string, tag = 3)] pub when_unsatisfiable: String,
        #[prost(message, optional, tag = 4)] pub label_selector: Option<LabelSelector>,
        #[prost(int32, tag = 5)] pub min_domains: i32,
        #[prost(string, tag = 6)] pub node_affinity_policy: String,
        #[prost(string, tag = 7)] pub node_taints_policy: String,
        #[prost(string, repeated, tag = 8)] pub match_label_keys: Vec<String>,
    }
}
