//! Where the DaemonSet controller puts pods, and which taints stop it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::placement::{namespace_selector, repels, selects};
use super::taints::{Purpose, node_state, purpose};
use crate::inventory::Inventory;
use crate::model::{DaemonSet, Kind, Node, PodSpec, Taint};

/// The nodes, in groups that have the same taints: tolerations are then matched once a group, not once a node.
pub struct Pools<'a> {
    inventory: &'a Inventory,
    pub groups: Vec<Pool<'a>>,
}

pub struct Pool<'a> {
    pub taints: Vec<(&'a Taint, Purpose)>,
    pub nodes: Vec<&'a Node>,
}

/// How one DaemonSet fares in one pool.
pub struct Reach<'a> {
    /// The pool's nodes that its selectors pick.
    pub nodes: Vec<&'a Node>,
    /// The pool's taints that it does not tolerate.
    pub obstacles: Vec<(&'a Taint, Purpose)>,
}

/// How one DaemonSet fares in every pool, in the pools' order.
pub struct Spread<'a> {
    pub reaches: Vec<Reach<'a>>,
    /// Lasting taints keep it off every node that it picks.
    pub is_shut_out: bool,
}

impl<'a> Pools<'a> {
    pub fn new(inventory: &'a Inventory, ignored_taints: &[String]) -> Self {
        let mut nodes_by_taints: BTreeMap<Vec<&Taint>, Vec<&Node>> = BTreeMap::new();
        for node in inventory.all::<Node>() {
            nodes_by_taints.entry(node.spec.taints.iter().sorted().collect()).or_default().push(node);
        }
        let pool = |(taints, nodes): (Vec<_>, _)| Pool {
            taints: taints.into_iter().map(|taint| (taint, purpose(taint, ignored_taints))).collect(),
            nodes,
        };
        Self { inventory, groups: nodes_by_taints.into_iter().map(pool).collect() }
    }

    pub fn spread(&self, set: &DaemonSet) -> Spread<'a> {
        let spec = &set.spec.template.spec;
        let demanded = namespace_selector(self.inventory, &set.metadata.namespace);
        let picks = |node: &&Node| {
            selects(spec, node) && demanded.iter().all(|(key, value)| node.metadata.labels.get(key) == Some(value))
        };
        let reach = |pool: &Pool<'a>| Reach {
            nodes: pool.nodes.iter().copied().filter(picks).collect(),
            obstacles: pool.taints.iter().copied().filter(|(taint, _)| keeps_off(taint, spec)).collect(),
        };
        let reaches: Vec<_> = self.groups.iter().map(reach).collect();
        // With only some nodes at hand, it takes the controller's word that there is no other.
        let has_no_other_node = self.inventory.coverage.covers(Kind::Node, "")
            || (set.status.observed_generation > 0 && set.status.desired_number_scheduled == 0);
        let mut picked = reaches.iter().filter(|reach| !reach.nodes.is_empty());
        let is_shut_out = has_no_other_node && picked.all(|reach| reach.barrier() > Some(Purpose::Passing));
        Spread { reaches, is_shut_out }
    }
}

impl Reach<'_> {
    fn barrier(&self) -> Option<Purpose> {
        self.obstacles.iter().map(|(_, purpose)| *purpose).max()
    }

    /// Whether it runs on these nodes, or will once their passing taints lift.
    pub fn is_open(&self) -> bool {
        self.barrier() <= Some(Purpose::Passing)
    }
}

impl Spread<'_> {
    /// Whether its absence from the pool is a fault. A taint that is there by design is one only if it leaves no node.
    pub fn is_fault(&self, reach: &Reach<'_>) -> bool {
        !reach.nodes.is_empty()
            && match reach.barrier() {
                Some(Purpose::Dedicated) => true,
                Some(Purpose::ByDesign) => self.is_shut_out,
                _ => false,
            }
    }
}

/// Counts in the tolerations that the controller adds to every daemon pod.
fn keeps_off(taint: &Taint, spec: &PodSpec) -> bool {
    let is_added = match (node_state(taint), taint.effect.as_str()) {
        (Some("not-ready" | "unreachable"), "NoExecute")
        | (Some("disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable"), "NoSchedule") => true,
        (Some("network-unavailable"), "NoSchedule") => spec.host_network,
        _ => false,
    };
    !is_added && repels(taint, spec)
}
