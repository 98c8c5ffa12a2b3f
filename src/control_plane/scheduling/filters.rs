//! The scheduler's filters, for one pod and for further copies of it.

use std::collections::HashMap;

use super::inter_pod::InterPod;
use super::node_match::{HostPort, host_ports, is_cordoned_for, reaches, repels, selects};
use super::spread::Spread;
use super::taints::{Purpose, node_state, purpose_on};
use super::{Freed, NewPod, Scheduler};
use crate::control_plane::resources::{Amounts, add, footprint, is_special};
use crate::inventory::fingerprint;
use crate::model::{Node, PersistentVolume, Pod, PodAffinityTerm, SpreadConstraint, Taint};

/// One reason why a node will not take a pod. A `holder` of `None` is a copy of the pod that was placed before it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Misfit<'s> {
    /// Its node selector or node affinity.
    Selector,
    Volume(&'s PersistentVolume),
    Taint(&'s Taint),
    Cordon,
    /// A taint that lifts by itself, such as `not-ready`.
    Transient(&'s Taint),
    Room {
        resource: &'s str,
        requested: i128,
        free: i128,
        allocatable: i128,
    },
    HostPort {
        port: HostPort<'s>,
        holder: Option<&'s Pod>,
    },
    /// The term is the new pod's if `is_own`, else the holder's.
    AntiAffinity {
        term: &'s PodAffinityTerm,
        holder: Option<&'s Pod>,
        is_own: bool,
    },
    Affinity {
        term: &'s PodAffinityTerm,
        exists_elsewhere: bool,
    },
    /// The matching pods in the node's domain, if it is in one, and the number that the skew is measured against.
    Spread {
        constraint: &'s SpreadConstraint,
        pods: Option<i32>,
        least: i32,
        domains: usize,
    },
}

impl Misfit<'_> {
    /// Whether it is the node's present state, which is expected to end.
    pub(crate) fn is_node_state(&self) -> bool {
        matches!(self, Self::Cordon | Self::Transient(_))
    }

    /// Whether it follows from the pod and the node alone, whatever else runs.
    pub(crate) fn is_static(&self) -> bool {
        matches!(self, Self::Selector | Self::Volume(_) | Self::Taint(_)) || self.is_node_state()
    }

    pub(crate) fn is_too_large(&self) -> bool {
        matches!(self, Self::Room { requested, allocatable, .. } if requested > allocatable)
    }
}

/// The cluster as one pod finds it.
pub(crate) struct Attempt<'s, 'a> {
    pub(super) scheduler: &'s Scheduler<'a>,
    pub(super) pod: NewPod<'s>,
    pub(super) requests: Amounts<'s>,
    pub(super) ports: Vec<HostPort<'s>>,
    inter_pod: InterPod<'s>,
    pub(super) freed: Freed,
    /// The bound volumes that it mounts.
    pub volumes: Vec<&'s PersistentVolume>,
    /// Whether pods of lower priority would be evicted for it.
    pub may_preempt: bool,
    spreads: Vec<Spread<'s>>,
    /// By the node's position: what the freed pods took, and how many copies have been placed.
    freed_room: HashMap<usize, Amounts<'s>>,
    pub(super) placed: HashMap<usize, i128>,
    /// A fingerprint of `placed`.
    placements: u64,
}

impl<'a> Scheduler<'a> {
    /// The `replaced` pods are taken to have gone.
    pub(crate) fn attempt<'s>(&'s self, pod: NewPod<'s>, replaced: &[&'s Pod]) -> Attempt<'s, 'a> {
        let freed = Freed(replaced.iter().copied().map(Pod::address).collect());
        let mut freed_room: HashMap<_, Amounts<'_>> = HashMap::new();
        for (position, old) in replaced.iter().filter_map(|old| Some((self.position_of(old)?, old))) {
            add(freed_room.entry(position).or_default(), footprint(&old.spec));
        }
        let mut requests = footprint(pod.spec);
        // A resource that running pods have, although no node lists it, is handed out by an extender or a DRA driver.
        let is_counted_elsewhere = |resource: &str| {
            !self.listed_resources.contains(resource) && freed_room.values().any(|room| room.contains_key(resource))
        };
        requests.retain(|resource, amount| *amount > 0 && !is_counted_elsewhere(resource));
        let constraints = pod.spec.topology_spread_constraints.iter();
        Attempt {
            scheduler: self,
            pod,
            requests,
            ports: host_ports(pod.spec).collect(),
            inter_pod: InterPod::new(self, pod, &freed),
            spreads: constraints.map(|constraint| Spread::new(self, pod, constraint, replaced)).collect(),
            freed,
            volumes: Vec::new(),
            may_preempt: false,
            freed_room,
            placed: HashMap::new(),
            placements: 0,
        }
    }
}

impl<'s> Attempt<'s, '_> {
    pub(super) fn node(&self, position: usize) -> &'s Node {
        self.scheduler.nodes[position].node
    }

    pub(super) fn static_misfits(&self, node: &'s Node) -> impl Iterator<Item = Misfit<'s>> {
        let spec = self.pod.spec;
        let unreachable = self.volumes.iter().filter(|volume| !reaches(volume, node));
        // The taint that mirrors a cordon is no second reason.
        let is_cordon = |taint: &Taint| node.spec.unschedulable && node_state(taint) == Some("unschedulable");
        let taints = node.spec.taints.iter().filter(move |taint| repels(taint, spec) && !is_cordon(taint));
        (!selects(spec, node))
            .then_some(Misfit::Selector)
            .into_iter()
            .chain(unreachable.map(|volume| Misfit::Volume(volume)))
            .chain(taints.map(move |taint| match purpose_on(node, taint) {
                Purpose::Transient => Misfit::Transient(taint),
                _ => Misfit::Taint(taint),
            }))
            .chain(is_cordoned_for(spec, node).then_some(Misfit::Cordon))
    }

    /// Every filter that the node at this position fails.
    pub(super) fn misfits(&self, position: usize) -> impl Iterator<Item = Misfit<'s>> {
        let node = self.node(position);
        // Answers that are remembered rest on the static ones, so a node that is away for a while is not among them.
        self.static_misfits(node)
            .chain(self.scheduler.is_away_for(self.pod.spec, node).then_some(Misfit::Cordon))
            .chain(self.requests.iter().filter_map(move |(resource, amount)| self.room(position, resource, *amount)))
            .chain(self.ports.iter().filter_map(move |port| self.port_clash(position, *port)))
            .chain(self.inter_pod.misfits(node, &self.freed))
            .chain(self.spreads.iter().filter_map(move |spread| spread.misfit(node)))
    }

    pub(super) fn fits(&self, position: usize) -> bool {
        self.misfits(position).next().is_none()
    }

    /// A fingerprint of its affinities and spreading, which pods of several workloads may share. `None` if other pods
    /// matter to it only by the room and the ports that they take.
    pub(super) fn neighbour_rules(&self) -> Option<u64> {
        let spreads: Vec<_> = self.spreads.iter().map(Spread::rules).collect();
        (!self.inter_pod.is_empty() || !spreads.is_empty())
            .then(|| fingerprint((self.inter_pod.rules, spreads, self.placements)))
    }

    /// Counts a copy of the pod on the node from now on.
    pub(super) fn place(&mut self, position: usize) {
        let node = self.node(position);
        *self.placed.entry(position).or_default() += 1;
        self.placements = fingerprint((self.placements, position));
        self.inter_pod.place(node);
        self.spreads.iter_mut().for_each(|spread| spread.place(node));
    }

    fn room(&self, position: usize, resource: &'s str, requested: i128) -> Option<Misfit<'s>> {
        let info = &self.scheduler.nodes[position];
        let of = |amounts: &Amounts<'_>| amounts.get(resource).copied().unwrap_or(0);
        // Every real node has CPU, memory and pods, so one that does not list them has unknown room.
        let is_known =
            info.allocatable.contains_key(resource) || (is_special(resource) && !info.allocatable.is_empty());
        let allocatable = is_known.then(|| of(&info.allocatable))?;
        let placed = self.placed.get(&position).map_or(0, |copies| copies * requested);
        let mut free = allocatable - of(&info.requested) + self.freed_room.get(&position).map_or(0, of) - placed;
        if free < requested && self.may_preempt {
            let victims = info.pods.iter().filter(|pod| self.preempts(pod) && !self.freed.has(pod));
            free += victims.map(|pod| of(&footprint(&pod.spec))).sum::<i128>();
        }
        (free < requested).then_some(Misfit::Room { resource, requested, free: free.max(0), allocatable })
    }

    fn port_clash(&self, position: usize, port: HostPort<'s>) -> Option<Misfit<'s>> {
        let mut taken = self.scheduler.nodes[position].ports.iter();
        let holder = taken.find(|(other, pod)| port.clashes(*other) && !self.freed.has(pod) && !self.preempts(pod));
        let holder = holder.map(|(_, pod)| *pod);
        (holder.is_some() || self.placed.contains_key(&position)).then_some(Misfit::HostPort { port, holder })
    }

    fn preempts(&self, other: &Pod) -> bool {
        self.may_preempt && other.spec.priority < self.pod.spec.priority
    }
}
