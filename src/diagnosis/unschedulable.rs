//! Why a pod has no node, and whether waiting could change that.

use std::sync::{Mutex, MutexGuard};

use super::Analysis;
use super::absence::Absence;
use super::state::claim_names;
use crate::control_plane::resources::is_special;
use crate::control_plane::scheduling::Scheduler;
use crate::control_plane::scheduling::filters::{Attempt, Misfit};
use crate::model::{Conditions, Kind, Node, PersistentVolume, PersistentVolumeClaim, Pod};
use crate::source::lock;

/// Labels of nodes whose pool can grow, also from zero and with larger nodes than it has.
const AUTOSCALED: &[&str] =
    &["karpenter.sh/nodepool", "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"];

/// Whether the pod waits, and no scheduler has said a word about it. One that runs marks it within seconds.
pub(crate) fn is_unnoticed(pod: &Pod) -> bool {
    pod.spec.node_name.is_empty()
        && pod.status.phase == "Pending"
        && pod.spec.scheduling_gates.is_empty()
        && pod.statuses().next().is_none()
        && pod.status.conditions.is_empty()
}

/// How many nodes the scheduler says that it had.
pub(super) fn nodes_tried(pod: &Pod) -> Option<usize> {
    pod.status.conditions.of_type("PodScheduled")?.message.strip_prefix("0/")?.split(' ').next()?.parse().ok()
}

impl<'a> Analysis<'a> {
    /// `None` unless every node that the pod was tried on was read. Hold it briefly, as checks share it.
    pub(crate) fn scheduler_for(&self, pod: &Pod) -> Option<MutexGuard<'_, Scheduler<'a>>> {
        let has_every_node = match nodes_tried(pod) {
            Some(tried) if self.absence(Kind::Node, "") != Some(Absence::Proven) => {
                tried <= self.inventory.of_kind(Kind::Node).len()
            }
            _ => self.has_all(Kind::Node, ""),
        };
        has_every_node.then(|| lock(self.scheduler.get_or_init(|| Mutex::new(Scheduler::new(self.inventory)))))
    }

    /// The cluster as a pending pod finds it.
    pub(crate) fn attempt<'s>(&self, scheduler: &'s Scheduler<'a>, pod: &'a Pod) -> Attempt<'s, 'a> {
        let mut attempt = scheduler.attempt(pod.into(), &[]);
        attempt.volumes = self.bound_volumes(&pod.metadata.namespace, claim_names(pod));
        attempt
    }

    /// Those of the claims' volumes that not every node can mount.
    pub(crate) fn bound_volumes(
        &self,
        namespace: &str,
        claims: impl Iterator<Item = impl AsRef<str>>,
    ) -> Vec<&'a PersistentVolume> {
        let claims = claims.filter_map(|name| self.inventory.get::<PersistentVolumeClaim>(namespace, name.as_ref()));
        let volumes = claims.filter_map(|claim| self.inventory.get::<PersistentVolume>("", &claim.spec.volume_name));
        volumes
            .filter(|volume| volume.spec.node_affinity.required.is_some() || !volume.metadata.labels.is_empty())
            .collect()
    }

    /// Whether no node could take the pod even if it were empty and healthy, and no autoscaler may add one.
    pub(crate) fn fits_no_node(&self, pod: &'a Pod) -> bool {
        let is_lasting = |misfit: &Misfit<'_>| match misfit {
            // A device plugin adds its resource some time after the node has joined.
            Misfit::Room { resource, .. } => misfit.is_too_large() && !is_special(resource),
            _ => misfit.is_static() && !misfit.is_node_state(),
        };
        !self.may_gain_nodes()
            && self.scheduler_for(pod).is_some_and(|scheduler| {
                self.attempt(&scheduler, pod).obstacle().is_some_and(|obstacle| obstacle.misfits.iter().any(is_lasting))
            })
    }

    pub(crate) fn may_gain_nodes(&self) -> bool {
        *self.may_gain_nodes.get_or_init(|| {
            let adds_nodes = |pod: &Pod| {
                let name = &pod.metadata.name;
                (name.contains("cluster-autoscaler") || name.contains("karpenter")) && !name.contains("operator")
            };
            let is_autoscaled = |node: &Node| AUTOSCALED.iter().any(|label| node.metadata.labels.has(label));
            self.all().any(is_autoscaled) || self.all().any(adds_nodes) || self.all::<Node>().next().is_none()
        })
    }
}
