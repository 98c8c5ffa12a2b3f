//! Finds the node that comes nearest to taking a pod. What that node objects to is the smallest change that would do.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::Arc;

use itertools::Itertools;

use super::filters::{Attempt, Misfit};
use super::node_match::{demanded_labels, is_control_plane, is_cordoned_for, reaches, repels, selects};
use super::taints::{Purpose, purpose_on};
use crate::control_plane::resources::is_special;
use crate::inventory::fingerprint;
use crate::model::{Node, PersistentVolume};

/// So many nodes are named as having the same objection.
pub(crate) const MAX_ALIKE: usize = 10;
const MAX_TAINTED: usize = 50;
/// Pods that ask the same come together, as subjects are sorted, so a short memory is enough.
const MAX_REMEMBERED: usize = 256;

pub(crate) struct Obstacle<'s> {
    /// The nearest node. `None` if the pod selects none.
    pub node: Option<&'s Node>,
    /// What that node objects to; never empty.
    pub misfits: Vec<Misfit<'s>>,
    /// How many nodes were candidates.
    pub candidates: usize,
    /// Some candidates whose first objection is of the same kind, the nearest first.
    pub alike: Vec<&'s Node>,
    /// The bound volumes that the candidates were chosen by.
    pub volumes: Vec<&'s PersistentVolume>,
}

/// The nodes that a pod is meant for. Every node that would take it is among them.
pub(super) struct Candidates {
    pub positions: Vec<usize>,
    /// Whether one of them objects to nothing but the other pods.
    pub is_any_open: bool,
}

#[derive(Default)]
pub(super) struct Memo {
    candidates: HashMap<u64, Arc<Candidates>>,
    pub nearest: HashMap<u64, Vec<usize>>,
}

impl<'s> Attempt<'s, '_> {
    /// `None` if a node would take the pod.
    pub(crate) fn obstacle(&self) -> Option<Obstacle<'s>> {
        let candidates = self.candidates();
        let nearest = if self.freed.0.is_empty() && self.placed.is_empty() && !self.may_preempt {
            let question = fingerprint((self.demands(), &self.requests, &self.ports, self.neighbour_rules()));
            self.scheduler
                .memo
                .borrow_mut()
                .nearest
                .entry(question)
                .or_insert_with(|| self.nearest(&candidates))
                .clone()
        } else {
            self.nearest(&candidates)
        };
        let is_like_the_nearest = |position: &&usize| {
            nearest.first().is_some_and(|nearest| self.is_drained(*nearest) == self.is_drained(**position))
        };
        let all = &candidates.positions;
        let is_whole = self.scheduler.bindings.drained.is_empty();
        self.obstacle_at(&nearest, if is_whole { all.len() } else { all.iter().filter(is_like_the_nearest).count() })
    }

    fn is_drained(&self, position: usize) -> bool {
        self.scheduler.bindings.drained.get(position) == Some(&true)
    }

    pub(super) fn obstacle_at(&self, nearest: &[usize], candidates: usize) -> Option<Obstacle<'s>> {
        let misfits = nearest.first().map_or(vec![Misfit::Selector], |position| self.misfits(*position).collect());
        let alike = nearest.iter().map(|position| self.node(*position)).collect_vec();
        let node = alike.first().copied();
        (!misfits.is_empty()).then(|| Obstacle { node, misfits, candidates, alike, volumes: self.volumes.clone() })
    }

    pub(super) fn candidates(&self) -> Arc<Candidates> {
        let known = &mut self.scheduler.memo.borrow_mut().candidates;
        if known.len() > MAX_REMEMBERED {
            known.clear();
        }
        known.entry(self.demands()).or_insert_with(|| Arc::new(self.find_candidates())).clone()
    }

    fn devices(&self) -> impl Iterator<Item = &'s str> {
        self.requests.keys().copied().filter(|resource| is_special(resource))
    }

    /// All that its candidates depend on.
    pub(super) fn demands(&self) -> u64 {
        let (spec, volumes) = (self.pod.spec, self.volumes.iter().map(|volume| &volume.metadata.name).collect_vec());
        fingerprint((
            &spec.node_name,
            &spec.node_selector,
            spec.required_affinity(),
            &spec.tolerations,
            volumes,
            self.devices().collect_vec(),
        ))
    }

    /// The selected nodes that reach its volumes, of the least remote pools that have any.
    fn find_candidates(&self) -> Candidates {
        let by_remoteness = self
            .scheduler
            .pools
            .iter()
            .enumerate()
            .map(|(number, pool)| (self.remoteness(pool[0]), number))
            .sorted_by_key(|(remoteness, _)| *remoteness)
            .collect_vec();
        // An affinity that only excludes, and excludes every worker, does not ask for the control plane.
        let only_excludes = self.pod.spec.node_selector.is_empty()
            && self.pod.spec.required_affinity().is_some_and(|required| {
                let mut rules = required
                    .node_selector_terms
                    .iter()
                    .flat_map(|term| term.match_expressions.iter().chain(&term.match_fields));
                rules.all(|rule| matches!(&*rule.operator, "NotIn" | "DoesNotExist"))
            });
        let workers = by_remoteness.partition_point(|((is_closed_control_plane, ..), _)| !is_closed_control_plane);
        let by_remoteness = if only_excludes && workers > 0 { &by_remoteness[..workers] } else { &by_remoteness };
        let among = |volumes: &[&PersistentVolume]| {
            let is_wanted =
                |node: &Node| selects(self.pod.spec, node) && volumes.iter().all(|volume| reaches(volume, node));
            let few = self.few_by_pool(volumes);
            let members = |pool: &usize| match &few {
                Some(few) => few.get(pool).map_or(&[][..], Vec::as_slice),
                None => &self.scheduler.pools[*pool],
            };
            by_remoteness.chunk_by(|a, b| a.0 == b.0).find_map(|pools| {
                // Where a lasting taint is in the way, a sample shows that as well as all would.
                let most = if pools[0].0.2.is_some() { MAX_TAINTED } else { usize::MAX };
                let all = pools.iter().map(|(_, pool)| members(pool).iter().copied()).kmerge();
                let positions = all.filter(|position| is_wanted(self.node(*position))).take(most).collect_vec();
                (!positions.is_empty()).then_some(positions)
            })
        };
        let otherwise = || if self.volumes.is_empty() { None } else { among(&[]) };
        let positions = among(&self.volumes).or_else(otherwise).unwrap_or_default();
        let is_open = |position: &usize| self.static_misfits(self.node(*position)).next().is_none();
        Candidates { is_any_open: positions.iter().any(is_open), positions }
    }

    /// By pool, the nodes that have the labels which the pod and these volumes demand, unless they are many.
    fn few_by_pool(&self, volumes: &[&PersistentVolume]) -> Option<HashMap<usize, Vec<usize>>> {
        let nodes = &self.scheduler.nodes;
        let by_label =
            self.scheduler.nodes_by_label.get_or_init(|| nodes.iter().map(|info| &info.node.metadata.labels).collect());
        let few = by_label.at_most(MAX_TAINTED.max(nodes.len() / 16), &demanded_labels(self.pod.spec, volumes))?;
        Some(few.into_group_map_by(|position| nodes[*position].pool))
    }

    /// How evident it is that the pod was not meant for the node: a closed control plane, no device, lasting taints.
    fn remoteness(&self, position: usize) -> (bool, bool, Option<Purpose>, usize) {
        let (node, allocatable) = (self.node(position), &self.scheduler.nodes[position].allocatable);
        let taints = node.spec.taints.iter().filter(|taint| repels(taint, self.pod.spec));
        let is_closed = is_cordoned_for(self.pod.spec, node) || taints.clone().next().is_some();
        let lasting = taints.map(|taint| purpose_on(node, taint)).filter(|purpose| *purpose != Purpose::Transient);
        let lacks_device = !allocatable.is_empty()
            && self.devices().any(|device| allocatable.get(device).is_none_or(|count| *count == 0));
        (is_closed && is_control_plane(node), lacks_device, lasting.clone().max(), lasting.count())
    }

    /// The nearest candidate, then some that are like it.
    fn nearest(&self, candidates: &Candidates) -> Vec<usize> {
        let mut ranked = Vec::new();
        // That a node which is being drained would take it back tells nothing, unless there is no other.
        let is_out = |position: &usize| self.is_drained(*position) && !self.fits(*position);
        let has_another = !candidates.positions.iter().all(is_out);
        for &position in candidates.positions.iter().filter(|position| !has_another || !is_out(position)) {
            let Some(first) = self.misfits(position).next() else { return vec![position] };
            let distance = distance(self.misfits(position));
            ranked.push((distance, position, discriminant(&first)));
            // Where all are closed, no later one can be nearer than one that has room.
            if !candidates.is_any_open
                && ranked.len() >= MAX_ALIKE
                && self.misfits(position).all(|each| each.is_static())
            {
                break;
            }
        }
        let Some(&(_, best, kind)) = ranked.iter().min_by_key(|(distance, position, _)| (*distance, *position)) else {
            return Vec::new();
        };
        let alike = ranked.iter().filter(|(_, position, each)| *each == kind && *position != best);
        [best].into_iter().chain(alike.map(|(_, position, _)| *position)).take(MAX_ALIKE).collect()
    }
}

/// Fewer objections are nearer, then lighter ones, then more room. A node that is too small is farthest of all.
fn distance<'s>(misfits: impl Iterator<Item = Misfit<'s>>) -> (bool, usize, u8, Reverse<i128>) {
    misfits.fold((false, 0, 0, Reverse(i128::MAX)), |(is_too_small, count, heaviest, Reverse(least)), misfit| {
        let (weight, share) = match misfit {
            Misfit::Room { requested, free, allocatable, .. } => {
                (1, if requested > allocatable { allocatable } else { free } * 1_000_000 / requested)
            }
            Misfit::HostPort { .. } => (2, least),
            Misfit::AntiAffinity { .. } => (3, least),
            Misfit::Spread { pods: Some(_), .. } => (4, least),
            Misfit::Affinity { .. } | Misfit::Spread { .. } => (5, least),
            _ => (0, least),
        };
        let is_too_small = is_too_small || misfit.is_too_large();
        // Among nodes that are all too small, only size counts.
        let (count, heaviest) = if is_too_small { (0, 0) } else { (count + 1, heaviest.max(weight)) };
        (is_too_small, count, heaviest, Reverse(least.min(share)))
    })
}
