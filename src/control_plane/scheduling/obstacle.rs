//! Finds the selector or taint that keeps a pod off every node.

use super::node_match::{repels, selects};
use super::taints::{Purpose, purpose};
use crate::inventory::Inventory;
use crate::model::{Node, PodSpec, Taint};

pub(crate) enum Obstacle<'a> {
    /// Its node selector and affinity match no node.
    Selector,
    /// It tolerates the nodes that it selects, except for their present state: down, cordoned or under pressure.
    NodeState(Vec<&'a Node>),
    /// Every node that it selects has a lasting taint. These are the taints of the node that comes closest.
    Taints(&'a Node, Vec<&'a Taint>),
}

/// `None` if some node would take the pod.
pub(crate) fn find<'a>(inventory: &'a Inventory, spec: &'a PodSpec) -> Option<Obstacle<'a>> {
    let repelling = |node: &'a Node| node.spec.taints.iter().filter(|taint| repels(taint, spec));
    let lasting = |node| repelling(node).filter(|taint| purpose(taint, &[]) != Purpose::Transient).collect::<Vec<_>>();
    let selected: Vec<_> =
        inventory.all::<Node>().filter(|node| selects(spec, node)).map(|node| (node, lasting(node))).collect();
    let tolerated: Vec<_> = selected.iter().filter(|(_, taints)| taints.is_empty()).map(|(node, _)| *node).collect();
    if !tolerated.is_empty() {
        let is_closed = |node: &&'a Node| node.spec.unschedulable || repelling(node).next().is_some();
        return tolerated.iter().all(is_closed).then_some(Obstacle::NodeState(tolerated));
    }
    // A dedicated pool is a likelier home than the control plane.
    let distance = |taints: &[&Taint]| (taints.iter().map(|taint| purpose(taint, &[])).max(), taints.len());
    let closest = selected.into_iter().min_by_key(|(_, taints)| distance(taints));
    Some(closest.map_or(Obstacle::Selector, |(node, taints)| Obstacle::Taints(node, taints)))
}
