//! Where the DaemonSet controller puts pods, and which taints stop it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::admission::node_selector::namespace_selector;
use super::scheduling::node_match::{repels, selects};
use super::scheduling::taints::{Purpose, marks_maintenance, node_state, purpose};
use crate::inventory::Inventory;
use crate::model::{DaemonSet, Kind, Node, PodSpec, Taint};

/// The nodes, in groups that have the same taints: tolerations are then matched once a group, not once a node.
pub(crate) struct TaintGroups<'a> {
    inventory: &'a Inventory,
    pub groups: Vec<TaintGroup<'a>>,
}

pub(crate) struct TaintGroup<'a> {
    pub taints: Vec<(&'a Taint, Purpose)>,
    pub nodes: Vec<&'a Node>,
}

/// How one DaemonSet fares in one group.
pub(crate) struct GroupPlacement<'a> {
    /// The group's nodes that its selectors pick.
    pub nodes: Vec<&'a Node>,
    /// The group's taints that it does not tolerate.
    pub obstacles: Vec<(&'a Taint, Purpose)>,
}

/// How one DaemonSet fares in every group, in the groups' order.
pub(crate) struct Placement<'a> {
    pub groups: Vec<GroupPlacement<'a>>,
    /// Lasting taints keep it off every node that it picks.
    pub runs_nowhere: bool,
}

impl<'a> TaintGroups<'a> {
    pub(crate) fn new(inventory: &'a Inventory, ignored_taints: &[String]) -> Self {
        let mut nodes_by_taints: BTreeMap<Vec<&Taint>, Vec<&Node>> = BTreeMap::new();
        for node in inventory.all::<Node>() {
            nodes_by_taints.entry(node.spec.taints.iter().sorted().collect()).or_default().push(node);
        }
        let group = |(taints, nodes): (Vec<_>, Vec<&'a Node>)| {
            let is_cordoned = nodes.iter().all(|node| node.spec.unschedulable);
            let judged = taints.into_iter().map(|taint| match purpose(taint, ignored_taints) {
                Purpose::Dedicated if marks_maintenance(taint, is_cordoned) => (taint, Purpose::Transient),
                purpose => (taint, purpose),
            });
            TaintGroup { taints: judged.collect(), nodes }
        };
        Self { inventory, groups: nodes_by_taints.into_iter().map(group).collect() }
    }

    pub(crate) fn placement(&self, set: &DaemonSet) -> Placement<'a> {
        let spec = &set.spec.template.spec;
        let picks = picker(self.inventory, set);
        let group = |group: &TaintGroup<'a>| GroupPlacement {
            nodes: group.nodes.iter().copied().filter(|node| picks(node)).collect(),
            obstacles: group.taints.iter().copied().filter(|(taint, _)| keeps_off(taint, spec)).collect(),
        };
        let groups: Vec<_> = self.groups.iter().map(group).collect();
        // A list that may lack nodes gives way to the controller's word.
        let has_no_other_node =
            match (self.inventory.coverage.covers(Kind::Node, ""), set.status.observed_generation > 0) {
                (true, _) if !self.inventory.coverage.of(Kind::Node).is_presumed => true,
                (is_listed, is_observed) => set.status.desired_number_scheduled == 0 && (is_listed || is_observed),
            };
        let mut picked = groups.iter().filter(|group| !group.nodes.is_empty());
        let runs_nowhere = has_no_other_node && picked.all(|group| group.strongest_taint() > Some(Purpose::Transient));
        Placement { groups, runs_nowhere }
    }
}

impl GroupPlacement<'_> {
    fn strongest_taint(&self) -> Option<Purpose> {
        self.obstacles.iter().map(|(_, purpose)| *purpose).max()
    }

    /// Whether it runs on these nodes, or will once their transient taints lift.
    pub(crate) fn is_open(&self) -> bool {
        self.strongest_taint() <= Some(Purpose::Transient)
    }
}

impl Placement<'_> {
    /// Whether its absence from the group is a fault. A taint that is there by design is one only if it leaves no node.
    pub(crate) fn is_fault(&self, group: &GroupPlacement<'_>) -> bool {
        !group.nodes.is_empty()
            && match group.strongest_taint() {
                Some(Purpose::Dedicated) => true,
                Some(Purpose::ByDesign) => self.runs_nowhere,
                _ => false,
            }
    }
}

/// What the controller does on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OnNode {
    Deletes,
    /// A pod that is there stays, and no new one is made.
    Keeps,
    Runs,
}

/// Upstream's `NodeShouldRunDaemonPod`.
pub(crate) fn on_node<'a>(inventory: &'a Inventory, set: &'a DaemonSet) -> impl Fn(&Node) -> OnNode {
    let picks = picker(inventory, set);
    move |node| {
        let obstacles = node.spec.taints.iter().filter(|taint| keeps_off(taint, &set.spec.template.spec));
        let by_taints =
            obstacles.map(|taint| if taint.effect == "NoExecute" { OnNode::Deletes } else { OnNode::Keeps });
        if picks(node) { by_taints.min().unwrap_or(OnNode::Runs) } else { OnNode::Deletes }
    }
}

/// Whether its own selectors and its namespace's pick a node.
pub(crate) fn picker<'a>(inventory: &'a Inventory, set: &'a DaemonSet) -> impl Fn(&Node) -> bool {
    let demanded = namespace_selector(inventory, &set.metadata.namespace);
    move |node| {
        selects(&set.spec.template.spec, node)
            && demanded.iter().all(|(key, value)| node.metadata.labels.get(key) == Some(value))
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
