//! Nodes and their taints.

use std::collections::BTreeMap;

use super::wire::proto_model;
use super::{Condition, ObjectMeta, Quantity};
use crate::text::{fragment, text};

proto_model! {
    pub struct Node {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: NodeSpec,
        #[prost(message, required, tag = 3)] pub status: NodeStatus,
    }

    pub struct NodeSpec {
        #[prost(bool, tag = 4)] pub unschedulable: bool,
        #[prost(message, repeated, tag = 5)] pub taints: Vec<Taint>,
    }

    #[derive(PartialOrd, Ord)]
    pub struct Taint {
        #[prost(string, tag = 1)] pub key: String,
        #[prost(string, tag = 2)] pub value: String,
        #[prost(string, tag = 3)] pub effect: String,
    }

    pub struct NodeStatus {
        #[prost(btree_map = "string, message", tag = 2)] pub allocatable: BTreeMap<String, Quantity>,
        #[prost(message, repeated, tag = 4)] pub conditions: Vec<Condition>,
        #[prost(message, required, tag = 7)] pub node_info: NodeInfo,
    }

    pub struct NodeInfo {
        #[prost(string, tag = 7)] pub kubelet_version: String,
    }
}

/// The 34 of `v1.34.3-eks-1`.
pub(crate) fn minor_version(version: &str) -> Option<u32> {
    version.trim_start_matches('v').strip_prefix("1.")?.split(|each: char| !each.is_ascii_digit()).next()?.parse().ok()
}

fragment!(Taint, |taint| {
    let value = (!taint.value.is_empty()).then(|| text!("={}", taint.value));
    text!("{}{}:{}", taint.key, value, taint.effect)
});
