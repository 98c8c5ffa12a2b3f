//! Which nodes can take a pod, as the default scheduler's filters decide it.

mod binding;
mod domains;
pub(crate) mod filters;
mod inter_pod;
pub(crate) mod node_match;
pub(crate) mod obstacle;
#[cfg(test)]
#[path = "../../../tests/internal/scheduling.rs"]
mod oracle;
pub(crate) mod replacement;
pub(crate) mod spread;
pub(crate) mod taints;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use self::inter_pod::AntiAffinityIndex;
use self::node_match::{HostPort, host_ports, is_control_plane};
use super::resources::{Amounts, add, amounts, footprint, is_special};
use crate::inventory::{ByLabel, Inventory, LabelIndex};
use crate::model::{Labels, Node, Pod, PodSpec, Taint};

/// A pod that asks for a node, as admission left it.
#[derive(Clone, Copy)]
pub(crate) struct NewPod<'p> {
    pub namespace: &'p str,
    pub labels: &'p Labels,
    pub spec: &'p PodSpec,
}

/// The nodes, with the pods that they hold.
pub(crate) struct Scheduler<'a> {
    inventory: &'a Inventory,
    nodes: Vec<NodeInfo<'a>>,
    positions: HashMap<&'a str, usize>,
    /// The nodes' positions, in groups that have the same taints, cordon, role and devices.
    pools: Vec<Vec<usize>>,
    nodes_by_label: OnceCell<ByLabel<'a>>,
    /// The values that the nodes have, by label.
    pub node_labels: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// The taints that a change adds, to any node.
    pub added_taints: Vec<&'a Taint>,
    /// Every resource that some node lists.
    listed_resources: HashSet<&'a str>,
    pods: LabelIndex<'a, &'a Pod>,
    anti_affinities: AntiAffinityIndex<'a>,
    /// Answers that take a pass over all nodes, by a fingerprint of what they depend on.
    domain_counts: RefCell<HashMap<u64, usize>>,
    known_domains: RefCell<domains::Known<'a>>,
    memo: RefCell<obstacle::Memo>,
    bindings: binding::Bindings<'a>,
}

struct NodeInfo<'a> {
    node: &'a Node,
    /// Its position among the pools.
    pool: usize,
    allocatable: Amounts<'a>,
    requested: Amounts<'a>,
    pods: Vec<&'a Pod>,
    ports: Vec<(HostPort<'a>, &'a Pod)>,
}

impl<'a> NodeInfo<'a> {
    fn hold(&mut self, pod: &'a Pod) {
        add(&mut self.requested, footprint(&pod.spec));
        self.ports.extend(host_ports(&pod.spec).map(|port| (port, pod)));
        self.pods.push(pod);
    }
}

impl<'a> Scheduler<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let empty = |node: &'a Node| NodeInfo {
            node,
            pool: 0,
            allocatable: amounts(&node.status.allocatable).collect(),
            requested: Amounts::new(),
            pods: Vec::new(),
            ports: Vec::new(),
        };
        let mut nodes: Vec<_> = inventory.all().map(empty).collect();
        let names = inventory.all::<Node>().map(|node| node.metadata.name.as_str());
        let positions: HashMap<_, _> = names.zip(0..).collect();
        let mut anti_affinities = AntiAffinityIndex::default();
        for pod in inventory.all::<Pod>().filter(|pod| !pod.is_finished()) {
            let Some(&position) = positions.get(pod.spec.node_name.as_str()) else { continue };
            NodeInfo::hold(&mut nodes[position], pod);
            anti_affinities.add(pod);
        }
        let (mut pools, mut node_labels) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (position, NodeInfo { node, allocatable, .. }) in nodes.iter().enumerate() {
            let devices: Vec<_> = allocatable
                .iter()
                .filter(|(name, count)| is_special(name) && **count > 0)
                .map(|(name, _)| *name)
                .collect();
            let traits =
                (&node.spec.taints, node.spec.unschedulable, is_control_plane(node), allocatable.is_empty(), devices);
            pools.entry(traits).or_default().push(position);
            node.metadata.labels.pairs().for_each(|(key, value)| _ = node_labels.entry(key).or_default().insert(value));
        }
        let pools: Vec<_> = pools.into_values().collect();
        for (pool, members) in pools.iter().enumerate() {
            for position in members {
                nodes[*position].pool = pool;
            }
        }
        Self {
            inventory,
            pools,
            nodes_by_label: OnceCell::new(),
            node_labels,
            added_taints: Vec::new(),
            listed_resources: nodes.iter().flat_map(|info| info.allocatable.keys().copied()).collect(),
            nodes,
            positions,
            pods: LabelIndex::of_pods(inventory),
            anti_affinities,
            domain_counts: RefCell::default(),
            known_domains: RefCell::default(),
            memo: RefCell::default(),
            bindings: binding::Bindings::default(),
        }
    }

    /// The position of the node on which the pod takes up room.
    fn position_of(&self, pod: &Pod) -> Option<usize> {
        let stored = || self.positions.get(pod.spec.node_name.as_str()).copied().filter(|_| !pod.is_finished());
        self.bindings.position_of(pod).unwrap_or_else(stored)
    }

    pub(crate) fn node_of(&self, pod: &Pod) -> Option<&'a Node> {
        self.position_of(pod).map(|position| self.nodes[position].node)
    }
}

impl<'p> From<&'p Pod> for NewPod<'p> {
    fn from(pod: &'p Pod) -> Self {
        Self { namespace: &pod.metadata.namespace, labels: &pod.metadata.labels, spec: &pod.spec }
    }
}

/// Pods that are taken to have gone, by their address.
#[derive(Default)]
struct Freed(HashSet<usize>);

impl Freed {
    fn has(&self, pod: &Pod) -> bool {
        self.0.contains(&pod.address())
    }
}
