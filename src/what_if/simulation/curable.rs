//! Present faults that a change may end. Only one that our own rules explain counts: of another, nothing can be said.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::Simulation;
use crate::control_plane::admission::quota::Usage;
use crate::diagnosis::Analysis;
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::refusal::RefusedBy;
use crate::diagnosis::state::claim_names;
use crate::model::{Conditions, PersistentVolumeClaim, Pod, Ref, Resource};
use crate::report::{CheckId, Subject};
use crate::text::{count, text};
use crate::what_if::Change;

#[derive(Default)]
pub(crate) struct Curable {
    /// The pods that no node takes.
    pending: BTreeSet<Subject>,
    /// The subjects whose pods admission refuses.
    refused: BTreeSet<Subject>,
}

impl Curable {
    /// `analysis` is of the cluster before the change.
    pub(crate) fn new<'a>(analysis: &'a Analysis<'a>, change: &Change) -> Self {
        if change.cordons() {
            return Self::default();
        }
        let has_obstacle = |pod: &&'a Pod| {
            let is_unschedulable =
                pod.status.conditions.of_type("PodScheduled").is_some_and(|each| each.reason == "Unschedulable");
            let is_bound = |name: String| {
                let claim = analysis.inventory.get::<PersistentVolumeClaim>(&pod.metadata.namespace, &name);
                claim.is_some_and(|claim| !claim.spec.volume_name.is_empty())
            };
            is_unschedulable
                && pod.is_active()
                && claim_names(pod).all(is_bound)
                && analysis.scheduler_for(pod).is_some_and(|all| analysis.attempt(&all, pod).obstacle().is_some())
        };
        let usage = Usage::new(analysis.inventory);
        let refused = analysis.refused().iter().filter(|(subject, failed)| {
            let denials = next_pod(analysis, **subject).map(|next| next.denials(analysis, &usage));
            denials.iter().flatten().map(RefusedBy::from).contains(&failed.refusal.by)
        });
        Self {
            pending: analysis.all::<Pod>().filter(has_obstacle).map(|pod| pod.reference().into()).collect(),
            refused: refused.map(|(subject, _)| Subject::from(*subject)).collect(),
        }
    }

    /// `analysis` is of the cluster after it.
    pub(super) fn refusals_that_end<'a>(&self, analysis: &'a Analysis<'a>) -> BTreeSet<Ref<'a>> {
        let usage = Usage::new(analysis.inventory);
        let explained = analysis.refused().iter().filter(|(subject, _)| self.refused.contains(&(**subject).into()));
        let admitted = explained.filter_map(|(subject, failed)| {
            let next = next_pod(analysis, *subject)?;
            let is_judged = failed.refusal.by != RefusedBy::Scc || next.scc_review(analysis)?.certain().is_some();
            (is_judged && next.denials(analysis, &usage).is_empty()).then_some(())?;
            // What it takes of a quota is not there for the next one.
            usage.replace(subject.namespace, &next.mutated(analysis).spec, next.copies, &next.replaced);
            Some(*subject)
        });
        admitted.collect()
    }
}

fn next_pod<'a>(analysis: &Analysis<'a>, subject: Ref<'a>) -> Option<NextPod<'a>> {
    Some(analysis.next_pod(subject, analysis.index.workload(subject)?))
}

impl<'a> Simulation<'_, 'a> {
    fn pending_pods(&self, curable: &Curable) -> Vec<&'a Pod> {
        curable.pending.iter().filter_map(|pod| self.cx.inventory.get(&pod.namespace, &pod.name)).collect()
    }

    /// Returns the addresses of the pending pods that now find a node. They were there first, so they choose first.
    pub(super) fn start_pending(&mut self, curable: &Curable) -> HashSet<usize> {
        let mut started = HashSet::new();
        for pod in self.pending_pods(curable) {
            let is_replaced = self.rolled_out.get(&self.cx.index.subject_of(pod)) == Some(&true);
            let node = (!is_replaced).then(|| self.cx.attempt(&self.scheduler, pod).choose(self.sample, &[])).flatten();
            if let Some(node) = node {
                self.scheduler.bind(pod, node);
                started.insert(pod.address());
            }
        }
        if !started.is_empty() {
            self.effects.consequences.push(text!("{} would find a node.", count(started.len(), "pending pod")));
        }
        started
    }

    pub(super) fn find_cured(&mut self, curable: &Curable, started: &HashSet<usize>) {
        let index = &self.cx.index;
        for subject in self.pending_pods(curable).into_iter().map(|pod| index.subject_of(pod)).unique() {
            let mut unbound =
                index.pods_of(subject).iter().filter(|pod| pod.is_active() && pod.spec.node_name.is_empty());
            let is_replaced = self.rolled_out.get(&subject) == Some(&true);
            if !self.effects.lacks_pods(subject) && (is_replaced || unbound.all(|pod| started.contains(&pod.address())))
            {
                self.effects.cured.push((CheckId::POD_UNSCHEDULABLE, subject.into()));
            }
        }
    }
}
