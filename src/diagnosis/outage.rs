//! Why pods that should be ready are not: the one place where a symptom finds its cause.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::Analysis;
use super::failed_create::FAILED_CREATE;
use super::pod_fault::{PodFault, PodFaultKind};
use super::pod_setup::{Obstacle, SetupFailure};
use super::probes::{ProbeFailure, UNHEALTHY};
use super::state::{
    MINUTE, STARTUP_GRACE, is_long_running, node_grace, not_ready_condition, stranding_node, unready_node,
    unready_since,
};
use crate::inventory::Workload;
use crate::model::{Kind, Node, Pod, Ref, Resource, Time};

/// A fix names this many causes.
const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Refused,
    NodeNotReady,
    Pod(PodFaultKind),
}

/// The pods and workloads behind something that does not work.
#[derive(Default)]
pub(crate) struct Outage<'a> {
    /// Those that are not ready, longest first.
    pub down: Vec<&'a Pod>,
    /// The workloads that have fewer pods than they ask for.
    pub short: Vec<Workload<'a>>,
    /// When a controller found its workload to be below its minimum. It outlasts pods that are replaced over and over.
    pub unavailable_since: Option<Time>,
    /// Together they account for the outage. What accounts for the most pods comes first.
    pub causes: Vec<(Cause, Ref<'a>)>,
    /// Their sorts, each once and in the same order.
    pub sorts: Vec<Cause>,
    examples: OnceCell<Vec<Ref<'a>>>,
    only_subject: OnceCell<Option<Ref<'a>>>,
    /// A pod that has been down for long, or for good, without a fault that a check of pods reports. Folding under another's cause would hide it.
    pub unexplained: Option<&'a Pod>,
    /// Whether a cause has outlived its own grace period, so that the symptom needs none.
    pub has_confirmed_cause: bool,
}

impl<'a> Outage<'a> {
    /// The reasons of the events that it reads, besides pods and nodes.
    pub(crate) const EVENTS: &'static [&'static str] =
        &[FAILED_CREATE, "Failed", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", UNHEALTHY];

    pub(crate) fn of(analysis: &Analysis<'a>, pods: &[&'a Pod], workloads: &[Workload<'a>]) -> Self {
        let is_down =
            |pod: &&Pod| pod.is_active() && (!pod.is_ready() || unready_node(analysis, &pod.spec.node_name).is_some());
        let mut down: Vec<_> = pods.iter().copied().filter(is_down).collect();
        if down.is_empty() {
            // Only a ReplicaSet replaces a pod before it has gone.
            let is_replaced =
                |pod: &Pod| pod.metadata.controller().is_some_and(|owner| owner.kind.starts_with("Replica"));
            // No workload replaces a bare pod that was evicted.
            let is_lost = |pod: &'a Pod| {
                pod.status.phase == "Failed" && is_long_running(pod) && analysis.index.subject_of(pod).is(Kind::Pod)
            };
            down.extend(pods.iter().filter(|pod| (pod.metadata.is_terminating() && !is_replaced(pod)) || is_lost(pod)));
        }
        down.sort_by_key(|pod| unready_since(analysis, pod));
        let short: Vec<_> = workloads.iter().copied().filter(|workload| lacks_pods(analysis, *workload)).collect();
        let available = workloads.iter().filter_map(|workload| workload.condition("Available"));
        let unavailable_since = available.filter(|each| each.is_false()).map(|each| each.last_transition_time).min();
        let mut outage = Self { down, short, unavailable_since, ..Self::default() };
        outage.find_causes(analysis);
        outage
    }

    fn find_causes(&mut self, analysis: &Analysis<'a>) {
        let mut pods_by_cause: BTreeMap<_, usize> = BTreeMap::new();
        for pod in &self.down {
            let is_starting = analysis.age(unready_since(analysis, pod)) < STARTUP_GRACE;
            match cause_of(analysis, pod) {
                Some((cause, has_lasted)) if has_lasted || !is_starting => {
                    *pods_by_cause.entry(cause).or_default() += 1;
                    self.has_confirmed_cause |= has_lasted;
                }
                None if self.unexplained.is_none() => {
                    let is_stuck = is_stuck(analysis, pod);
                    self.has_confirmed_cause |= is_stuck;
                    self.unexplained = (is_stuck || !is_starting).then_some(pod);
                }
                _ => {}
            }
        }
        let most_first = pods_by_cause.into_iter().sorted_by_key(|(_, pods)| Reverse(*pods));
        self.causes = most_first.map(|(cause, _)| cause).collect();
        let subjects = self.short.iter().map(|workload| workload.subject());
        for subject in subjects.filter(|subject| analysis.refused().contains_key(subject)) {
            self.causes.push((Cause::Refused, subject));
            self.has_confirmed_cause = true;
        }
        for (cause, _) in &self.causes {
            if !self.sorts.contains(cause) {
                self.sorts.push(*cause);
            }
        }
    }

    /// For each of the first few causes, a pod that shows it, or else its subject. Many Services can share an outage,
    /// so they are looked for once.
    pub(crate) fn examples(&self, analysis: &Analysis<'a>) -> &[Ref<'a>] {
        let example = |&(cause, subject): &(Cause, Ref<'a>)| {
            let has_fault = |pod: &&&'a Pod| {
                analysis.index.subject_of(pod) == subject
                    && PodFault::all_of(analysis, pod).iter().any(|fault| Cause::Pod(fault.kind) == cause)
            };
            self.down.iter().find(has_fault).map_or(subject, |pod| pod.reference())
        };
        self.examples.get_or_init(|| self.causes.iter().take(MAX_EXAMPLES).map(example).collect())
    }

    /// The subject to which all that is down or missing belongs, if there is one.
    pub(crate) fn only_subject(&self, analysis: &Analysis<'a>) -> Option<Ref<'a>> {
        *self.only_subject.get_or_init(|| {
            let of_pods = self.down.iter().map(|pod| analysis.index.subject_of(pod));
            of_pods.chain(self.short.iter().map(|workload| workload.subject())).all_equal_value().ok()
        })
    }

    /// Whether a pod is down or missing at all. If none is, a status that says otherwise merely lags.
    pub(crate) fn is_seen(&self) -> bool {
        !(self.down.is_empty() && self.short.is_empty())
    }

    /// The pod to look at first.
    pub(crate) fn culprit(&self) -> Option<&'a Pod> {
        self.unexplained.or(self.down.first().copied())
    }
}

fn lacks_pods<'a>(analysis: &Analysis<'a>, workload: Workload<'a>) -> bool {
    let replicas = workload.replicas();
    let is_short = replicas.observed && !workload.is_dormant() && replicas.existing < replicas.wanted;
    is_short || analysis.refused().contains_key(&workload.reference())
}

/// Whether the pod waits for what will not come: a probe that cannot succeed, or a volume that another pod keeps.
fn is_stuck<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> bool {
    let is_kept =
        |failure: SetupFailure<'_>| matches!(failure.obstacle, Obstacle::MultiAttach(Some(user)) if user.is_active());
    let is_wrong = |probe: ProbeFailure<'a>| probe.fault(analysis).is_final();
    analysis.has_lasted(unready_since(analysis, pod), MINUTE)
        && (SetupFailure::of(analysis, pod).is_some_and(is_kept)
            || ProbeFailure::that_holds_back(analysis, pod).is_some_and(is_wrong))
}

/// The finding that would account for the pod, and whether its fault is old enough to be reported.
fn cause_of<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<((Cause, Ref<'a>), bool)> {
    let of_node = |node: &'a Node| {
        let has_lasted = analysis.has_lasted(not_ready_condition(node)?.last_transition_time, node_grace(node));
        Some(((Cause::NodeNotReady, node.reference()), has_lasted))
    };
    if let Some(node) = stranding_node(analysis, pod) {
        return of_node(node);
    }
    // A container that is ready again does not keep its pod down.
    let mut faults = PodFault::all_of(analysis, pod).into_iter();
    if let Some(fault) = faults.find(|fault| !fault.container.is_some_and(|status| status.ready)) {
        let subject = match fault.kind {
            PodFaultKind::NoSandbox => Ref::new(Kind::Node, "", &pod.spec.node_name),
            _ => analysis.index.subject_of(pod),
        };
        return Some(((Cause::Pod(fault.kind), subject), fault.is_confirmed(analysis)));
    }
    // A dead node does not give up its volumes.
    let culprit = match SetupFailure::of(analysis, pod).map(|failure| failure.obstacle) {
        Some(Obstacle::MultiAttach(Some(user))) => user,
        _ => pod,
    };
    of_node(unready_node(analysis, &culprit.spec.node_name)?)
}
