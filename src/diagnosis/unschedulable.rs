//! What keeps a pod off every node, and whether waiting could change that.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::Analysis;
use crate::control_plane::scheduling::obstacle::{self, Obstacle};
use crate::model::{Affinity, Interned, Kind, Labels, Node, Pod, PodSpec, Toleration, thousandths};
use crate::source::lock;

/// Labels of nodes whose pool can grow, also from zero and with larger nodes than it has.
const AUTOSCALED: &[&str] =
    &["karpenter.sh/nodepool", "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"];

type Demands<'a> = (&'a Labels, &'a Affinity, &'a [Interned<Toleration>]);

pub(super) struct NodeRoom<'a> {
    may_gain_nodes: bool,
    /// The most that any node has of each resource. `None` if a node does not say.
    largest: Option<BTreeMap<&'a str, i128>>,
    /// The nodes are gone over once for each distinct set of demands.
    obstacles: Mutex<HashMap<Demands<'a>, Option<Arc<Obstacle<'a>>>>>,
}

impl<'a> Analysis<'a> {
    /// `None` if some node would take the pod, or if not every node was read.
    pub(crate) fn obstacle(&self, spec: &'a PodSpec) -> Option<Arc<Obstacle<'a>>> {
        self.has_all(Kind::Node, "").then_some(())?;
        let demands = (&spec.node_selector, &*spec.affinity, &*spec.tolerations);
        let find = || obstacle::find(self.inventory, spec).map(Arc::new);
        lock(&self.node_room().obstacles).entry(demands).or_insert_with(find).clone()
    }

    /// Whether no node could take the pod even if it were empty and healthy, and no autoscaler may add one.
    pub(crate) fn fits_no_node(&self, spec: &'a PodSpec) -> bool {
        let room = self.node_room();
        // Only what every node has from the start: a device plugin adds its resource later.
        let is_too_large = |resource: &str| {
            let requests =
                spec.containers.iter().filter_map(|each| thousandths(&each.resources.requests.get(resource)?.text));
            room.largest
                .as_ref()
                .and_then(|largest| largest.get(resource))
                .is_some_and(|most| requests.sum::<i128>() > *most)
        };
        !room.may_gain_nodes
            && self.has_all(Kind::Node, "")
            && (["cpu", "memory"].into_iter().any(is_too_large)
                || self.obstacle(spec).is_some_and(|obstacle| !matches!(*obstacle, Obstacle::NodeState(_))))
    }

    fn node_room(&self) -> &NodeRoom<'a> {
        self.node_room.get_or_init(|| {
            let adds_nodes = |pod: &Pod| {
                let name = &pod.metadata.name;
                (name.contains("cluster-autoscaler") || name.contains("karpenter")) && !name.contains("operator")
            };
            let is_autoscaled = |node: &Node| AUTOSCALED.iter().any(|label| node.metadata.labels.has(label));
            let amounts = self.all::<Node>().flat_map(|node| &node.status.allocatable);
            let amounts =
                amounts.filter_map(|(resource, amount)| Some((resource.as_str(), thousandths(&amount.text)?)));
            let all_say = self.all::<Node>().all(|node| !node.status.allocatable.is_empty());
            NodeRoom {
                may_gain_nodes: self.all().any(is_autoscaled)
                    || self.all().any(adds_nodes)
                    || self.all::<Node>().next().is_none(),
                largest: all_say.then(|| amounts.into_grouping_map().max().into_iter().collect()),
                obstacles: Mutex::default(),
            }
        })
    }
}
