//! Moves pods between nodes, so that each finds the room that the earlier ones have left.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::filters::Attempt;
use super::node_match::{CORDON, repels, tolerates};
use super::replacement::Shortfall;
use super::{NewPod, Scheduler};
use crate::control_plane::resources::{add, footprint};
use crate::inventory::fingerprint;
use crate::model::{Node, Pod, PodSpec};

/// How many requests that found no node are remembered for each set of candidates.
const MAX_FAILURES: usize = 16;

type Requests = Vec<(String, i128)>;

/// Where the cluster differs from the inventory.
#[derive(Default)]
pub(super) struct Bindings<'a> {
    /// The position of each pod that has moved, by its address.
    moved: HashMap<usize, Option<usize>>,
    /// In order: each pod, a node's position, and whether it has come or gone.
    pub moves: Vec<(&'a Pod, usize, bool)>,
    /// By position: whether the change cordons the node. Empty if it cordons none.
    pub drained: Vec<bool>,
    /// A node that counts as cordoned, although the inventory does not say so.
    pub away: Option<usize>,
    /// Where the last search ended. The next goes on from there, as upstream's does.
    cursor: Cell<usize>,
    /// Spares a full cluster one pass over the nodes for each pod.
    failures: RefCell<HashMap<u64, Vec<Requests>>>,
}

impl Bindings<'_> {
    #[expect(clippy::option_option, reason = "a pod that has moved may be on no node")]
    pub(super) fn position_of(&self, pod: &Pod) -> Option<Option<usize>> {
        self.moved.get(&pod.address()).copied()
    }
}

impl<'a> Scheduler<'a> {
    /// Makes a pod known that is not in the inventory.
    pub(crate) fn add(&mut self, pod: &'a Pod) {
        self.pods.add(&pod.metadata.namespace, pod, &pod.metadata.labels);
    }

    pub(crate) fn bind(&mut self, pod: &'a Pod, node: &Node) {
        let Some(position) = self.position(node) else { return };
        if !self.positions.contains_key(pod.spec.node_name.as_str()) && self.bindings.position_of(pod).is_none() {
            self.anti_affinities.add(pod);
        }
        self.nodes[position].hold(pod);
        self.record(pod, Some(position));
    }

    pub(crate) fn unbind(&mut self, pod: &'a Pod) {
        let Some(position) = self.position_of(pod) else { return };
        let info = &mut self.nodes[position];
        add(&mut info.requested, footprint(&pod.spec).into_iter().map(|(resource, amount)| (resource, -amount)));
        info.pods.retain(|other| !std::ptr::eq(*other, pod));
        info.ports.retain(|(_, other)| !std::ptr::eq(*other, pod));
        self.record(pod, None);
    }

    fn record(&mut self, pod: &'a Pod, position: Option<usize>) {
        let (left, reached) = (self.position_of(pod).map(|at| (pod, at, false)), position.map(|at| (pod, at, true)));
        self.bindings.moves.extend(left.into_iter().chain(reached));
        self.bindings.moved.insert(pod.address(), position);
        self.memo.get_mut().nearest.clear();
    }

    /// To be called when room may have come free.
    pub(crate) fn forget_failures(&mut self) {
        self.bindings.failures.get_mut().clear();
    }

    pub(crate) fn pods_on(&self, node: &Node) -> &[&'a Pod] {
        self.position(node).map_or(&[], |position| &self.nodes[position].pods)
    }

    /// Says which of the cordoned nodes are so by the change.
    pub(crate) fn set_drained(&mut self, nodes: &[&Node]) {
        self.bindings.drained = vec![false; if nodes.is_empty() { 0 } else { self.nodes.len() }];
        for position in nodes.iter().filter_map(|node| self.positions.get(node.metadata.name.as_str())) {
            self.bindings.drained[*position] = true;
        }
        self.memo.get_mut().nearest.clear();
    }

    /// Cordons this node in place of the one that was named last.
    pub(crate) fn set_away(&mut self, node: Option<&Node>) {
        self.bindings.away = node.and_then(|node| self.position(node));
        self.set_drained(node.as_slice());
        self.forget_failures();
    }

    pub(crate) fn is_drained(&self, node: &Node) -> bool {
        self.position(node).is_some_and(|position| self.bindings.drained.get(position) == Some(&true))
    }

    pub(super) fn is_away_for(&self, spec: &PodSpec, node: &Node) -> bool {
        self.bindings.away.is_some_and(|away| std::ptr::eq(self.nodes[away].node, node)) && repels(&CORDON, spec)
    }

    fn position(&self, node: &Node) -> Option<usize> {
        self.positions.get(node.metadata.name.as_str()).copied()
    }

    /// The pods that would be preempted for this one, or `None` if that makes no room. Like upstream's
    /// `SelectVictimsOnNode`, it takes all of lower priority away and then spares as many as it can, the highest first.
    pub(crate) fn victims(&self, pod: NewPod<'_>, node: &Node) -> Option<Vec<&'a Pod>> {
        let has_room = |gone: &[&Pod]| self.attempt(pod, gone).has_room_on(node);
        let lower = self.pods_on(node).iter().copied().filter(|other| other.spec.priority < pod.spec.priority);
        let mut victims = lower.sorted_by_key(|other| Reverse(other.spec.priority)).collect_vec();
        has_room(&victims).then_some(())?;
        for spared in victims.clone() {
            let rest = victims.iter().copied().filter(|other| !std::ptr::eq(*other, spared)).collect_vec();
            if has_room(&rest) {
                victims = rest;
            }
        }
        Some(victims)
    }
}

impl<'s, 'a> Attempt<'s, 'a> {
    /// The best of the next `sample` nodes that take the pod, on which a copy of it counts from now on. `siblings` are
    /// pods from which it would rather keep apart.
    pub(crate) fn choose(&mut self, sample: usize, siblings: &[&Pod]) -> Option<&'a Node> {
        let (candidates, bindings) = (self.candidates(), &self.scheduler.bindings);
        let priority = self.may_preempt.then_some(self.pod.spec.priority);
        // Any move can open a node to a pod that has rules about others.
        let neighbours = self.neighbour_rules().map(|rules| (rules, bindings.moves.len()));
        let question = fingerprint((self.demands(), &self.ports, priority, neighbours));
        let asks_no_less = |failed: &Requests| {
            failed.iter().all(|(resource, amount)| self.requests.get(resource.as_str()) >= Some(amount))
        };
        let has_failed = bindings.failures.borrow().get(&question).is_some_and(|all| all.iter().any(asks_no_less));
        if has_failed || !candidates.is_any_open {
            return None;
        }
        let (all, start) = (&candidates.positions, bindings.cursor.get());
        let turns = (start..start + all.len()).inspect(|turn| bindings.cursor.set((turn + 1) % all.len()));
        let fitting = turns.map(|turn| all[turn % all.len()]).filter(|position| self.fits(*position)).take(sample);
        let taken = siblings.iter().filter_map(|pod| self.scheduler.position_of(pod)).collect_vec();
        let Some(best) = fitting.min_by_key(|position| self.drawbacks(*position, &taken)) else {
            let mut failures = bindings.failures.borrow_mut();
            let failures = failures.entry(question).or_default();
            if failures.len() < MAX_FAILURES {
                failures.push(self.requests.iter().map(|(name, amount)| ((*name).to_owned(), *amount)).collect());
            }
            return None;
        };
        self.place(best);
        Some(self.scheduler.nodes[best].node)
    }

    /// The default scores that weigh most: `PreferNoSchedule` taints, the default spreading, and the share in use.
    fn drawbacks(&self, position: usize, taken: &[usize]) -> (bool, bool, i128) {
        let (info, copies) = (&self.scheduler.nodes[position], self.placed.get(&position).copied().unwrap_or(0));
        let is_shunned = info.node.spec.taints.iter().any(|taint| {
            taint.effect == "PreferNoSchedule" && !self.pod.spec.tolerations.iter().any(|each| tolerates(each, taint))
        });
        let share = |resource: &str| {
            let used =
                info.requested.get(resource).unwrap_or(&0) + (copies + 1) * self.requests.get(resource).unwrap_or(&0);
            (used * 1000).checked_div(*info.allocatable.get(resource)?)
        };
        (is_shunned, copies > 0 || taken.contains(&position), ["cpu", "memory"].into_iter().filter_map(share).sum())
    }

    /// Whether the other pods let it onto the node. Its taints and labels are not asked.
    pub(crate) fn has_room_on(&self, node: &Node) -> bool {
        self.scheduler.position(node).is_some_and(|position| self.misfits(position).all(|each| each.is_static()))
    }

    /// Why so many pods stay pending, of which the first was on `home`.
    pub(crate) fn shortfall(&self, pods: usize, home: Option<&Node>) -> Option<Shortfall<'s>> {
        let at_home = home.and_then(|home| self.obstacle_at(&[self.scheduler.position(home)?], 1));
        Some(Shortfall { pods, obstacle: self.obstacle()?, at_home })
    }

    /// The same for pods that can run on no other node.
    pub(crate) fn shortfall_on(&self, pods: usize, node: &Node) -> Option<Shortfall<'s>> {
        Some(Shortfall { pods, obstacle: self.obstacle_at(&[self.scheduler.position(node)?], 1)?, at_home: None })
    }
}
