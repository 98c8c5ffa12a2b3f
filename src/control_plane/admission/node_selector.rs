//! The node selectors that admission takes from a namespace.

use crate::inventory::Inventory;
use crate::model::{Namespace, Scheduler};

/// The labels that a namespace demands of the nodes of all its pods.
pub(crate) fn namespace_selector<'a>(inventory: &'a Inventory, namespace: &str) -> Vec<(&'a str, &'a str)> {
    let Some(Namespace { metadata, .. }) = inventory.get("", namespace) else { return Vec::new() };
    // Only an absent annotation falls back to the cluster's default; an empty one means all nodes.
    let cluster_default = || Some(inventory.get::<Scheduler>("", "cluster")?.spec.default_node_selector.as_str());
    let of_openshift = metadata.annotations.get("openshift.io/node-selector").or_else(cluster_default);
    let of_kubernetes = metadata.annotations.get("scheduler.alpha.kubernetes.io/node-selector");
    let pairs = of_openshift.into_iter().chain(of_kubernetes).flat_map(|selector| selector.split(','));
    pairs.filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.trim(), value.trim())).collect()
}
