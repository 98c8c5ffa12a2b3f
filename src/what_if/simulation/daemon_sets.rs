//! DaemonSets come to the nodes that now suit them, and leave those that no longer do.

use std::collections::HashSet;

use itertools::Itertools;

use super::Simulation;
use super::rollouts::{Rollout, rolls_by_itself};
use crate::checks::workload_unavailable;
use crate::control_plane::daemon_sets::{OnNode, on_node, picker};
use crate::model::{DaemonSet, Node, Resource};
use crate::report::CheckId;
use crate::text::Text;
use crate::what_if::Edited;

impl<'a> Simulation<'_, 'a> {
    /// Evicts the pods that have to go, and returns those to make. `changed` are the nodes that the change names.
    pub(super) fn follow_nodes(
        &mut self,
        set: &'a DaemonSet,
        edited: &Edited,
        changed: &[&'a Node],
    ) -> Option<Rollout<'a>> {
        let (cx, subject) = (self.cx, set.reference());
        let (on_node, is_applied) = (on_node(cx.inventory, set), edited.applied.contains_key(&subject.into()));
        let picks = picker(cx.inventory, set);
        let differs = |node: &&Node| edited.nodes[&node.metadata.name].as_ref().map(&on_node) != Some(on_node(node));
        let nodes =
            if is_applied { cx.all::<Node>().collect_vec() } else { changed.iter().copied().filter(differs).collect() };
        let names: HashSet<_> = nodes.iter().map(|node| &node.metadata.name).collect();
        let (mut old, mut served, mut deleted) = (Vec::new(), HashSet::new(), 0);
        let is_replaced = is_applied && cx.index.workload(subject).is_some_and(rolls_by_itself);
        for &pod in
            cx.index.pods_of(subject).iter().filter(|pod| pod.is_active() && names.contains(&pod.spec.node_name))
        {
            match self.scheduler.node_of(pod).map(&on_node) {
                Some(OnNode::Deletes) => {
                    deleted += 1;
                    self.evict(pod, &Text::default());
                }
                Some(OnNode::Runs) if is_replaced => old.push(pod),
                _ => _ = served.insert(&pod.spec.node_name),
            }
        }
        if deleted > 0 && !cx.all::<Node>().any(picks) {
            self.find(CheckId::WORKLOAD_UNAVAILABLE, workload_unavailable::selects_no_node(set, deleted));
        }
        let wanting =
            nodes.into_iter().filter(|node| on_node(node) == OnNode::Runs && !served.contains(&node.metadata.name));
        let wanting = wanting.map(|node| (None, Some(node))).collect_vec();
        let template = self.template(subject, None).filter(|_| !wanting.is_empty())?;
        self.rollout(&template, old, wanting)
    }
}
