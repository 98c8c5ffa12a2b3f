//! Why pods that should be ready are not: the one place where a symptom finds its cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;

use super::fault::Fault;
use super::state::{
    START_UP, dead_node, is_in_maintenance, is_server, last_event, node_grace, unreadiness, unready_since,
};
use crate::checks::kit::prelude::*;
use crate::rules::refused::FAILED_CREATE;

/// Only the first cause that is reported is linked, so a few are enough.
const MOST_CAUSES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cause<'a> {
    check: &'static str,
    subject: Ref<'a>,
    phrase: &'static str,
}

/// The pods and workloads behind something that does not work.
pub struct Outage<'a> {
    /// Those that are not ready, longest first.
    pub down: Vec<&'a Pod>,
    /// The workloads that have fewer pods than they ask for.
    short: Vec<Workload<'a>>,
    /// When a controller found its workload to be below its minimum. It outlasts pods that are replaced over and over.
    unavailable_since: Option<Time>,
    /// What accounts for the most pods comes first.
    causes: Vec<Cause<'a>>,
    /// A pod that has been down for long without a known fault. Folding under another's cause would hide it.
    unexplained: Option<&'a Pod>,
    /// Whether a cause has outlived its own grace period, so that the symptom needs none.
    is_settled: bool,
}

impl<'a> Outage<'a> {
    /// The reasons of the events that it reads, besides pods and nodes.
    pub const EVENTS: &'static [&'static str] =
        &[FAILED_CREATE, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"];

    pub fn of(cx: &Context<'a>, pods: &[&'a Pod], workloads: &[Workload<'a>]) -> Self {
        let is_down = |pod: &&Pod| pod.is_active() && (!pod.is_ready() || dead_node(cx, &pod.spec.node_name).is_some());
        let mut down: Vec<_> = pods.iter().copied().filter(is_down).collect();
        if down.is_empty() {
            // Only a ReplicaSet replaces a pod before it has gone.
            let is_replaced =
                |pod: &Pod| pod.metadata.controller().is_some_and(|owner| owner.kind.starts_with("Replica"));
            // No workload replaces a bare pod that was evicted.
            let is_lost =
                |pod: &'a Pod| pod.status.phase == "Failed" && is_server(pod) && cx.index.subject_of(pod).is(Kind::Pod);
            down.extend(pods.iter().filter(|pod| (pod.metadata.is_terminating() && !is_replaced(pod)) || is_lost(pod)));
        }
        down.sort_by_key(|pod| unready_since(cx, pod));
        let short: Vec<_> = workloads.iter().copied().filter(|workload| lacks_pods(cx, *workload)).collect();
        let available = workloads.iter().filter_map(|workload| workload.condition("Available"));
        let unavailable_since = available.filter(|each| each.is_false()).map(|each| each.last_transition_time).min();
        let mut outage =
            Self { down, short, unavailable_since, causes: Vec::new(), unexplained: None, is_settled: false };
        outage.find_causes(cx);
        outage
    }

    fn find_causes(&mut self, cx: &Context<'a>) {
        let mut pods_by_cause: BTreeMap<Cause<'a>, usize> = BTreeMap::new();
        for pod in &self.down {
            match cause_of(cx, pod) {
                Some((cause, has_lasted)) => {
                    *pods_by_cause.entry(cause).or_default() += 1;
                    self.is_settled |= has_lasted;
                }
                None if cx.age(unready_since(cx, pod)) >= START_UP => _ = self.unexplained.get_or_insert(pod),
                None => {}
            }
        }
        let most_first = pods_by_cause.into_iter().sorted_by_key(|(_, pods)| Reverse(*pods));
        self.causes = most_first.map(|(cause, _)| cause).take(MOST_CAUSES).collect();
        let subjects = self.short.iter().map(|workload| workload.subject());
        for subject in subjects.filter(|subject| cx.refused().contains_key(subject)) {
            self.causes.push(Cause { check: "admission-refused", subject, phrase: "its pods are refused" });
            self.is_settled = true;
        }
    }

    /// Whether a pod is down or missing at all. If none is, a status that says otherwise merely lags.
    pub fn is_seen(&self) -> bool {
        !(self.down.is_empty() && self.short.is_empty())
    }

    /// Whether a fault that is reported in its own right accounts for it.
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Whether it has outlived the grace period. `otherwise` stands in if no pod or condition tells when it began.
    pub fn lasted(&self, cx: &Context<'a>, subject: Ref<'_>, otherwise: Time, grace: i64) -> bool {
        let since = self.down.first().map(|pod| unready_since(cx, pod)).into_iter().chain(self.unavailable_since).min();
        // A node in maintenance may be away for longer than that, and is not yet reported.
        let is_excused = |pod: &&Pod| dead_node(cx, &pod.spec.node_name).is_some_and(is_in_maintenance);
        let awaits_maintenance = self.short.is_empty() && !self.down.is_empty() && self.down.iter().all(is_excused);
        if awaits_maintenance {
            cx.pass_over(subject);
        }
        self.is_settled || (!awaits_maintenance && cx.lasted(subject, since.unwrap_or(otherwise), grace))
    }

    /// A finding with the pods as evidence, linked to their cause. `own_cause` serves if they have none.
    pub fn draft(&self, cx: &Context<'a>, subject: Ref<'a>, own_cause: impl Display, message: impl Display) -> Draft {
        let known = self.causes.first().filter(|_| self.is_settled && self.unexplained.is_none());
        let cause = known.map_or(own_cause.to_string(), |cause| cause.phrase.into());
        let mut draft = Draft::new(subject, cause, message)
            .evidence("pods not ready", list_some(self.down.iter().map(|pod| &pod.metadata.name), 3))
            .related(self.down.iter().map(|pod| pod.reference()).filter(|pod| *pod != subject));
        if let Some(pod) = self.culprit() {
            draft = draft
                .evidence("not ready since", unready_since(cx, pod))
                .evidence("last warning", last_event(cx, pod, Self::EVENTS).map_or("", Event::text))
                .advise("Fix what keeps its pods from being ready. Their state, probe failures and events show what that is.")
                .command(Command::on("describe", pod.reference()));
        }
        if let Some(workload) = self.short.first() {
            let refused = cx.refused().get(&workload.subject());
            draft = draft
                .evidence("refusal", refused.map(|refused| refused.refusal.cause()).unwrap_or_default())
                .advise(format_args!(
                    "Fix what stops {} from creating its pods. Its conditions and events show what that is.",
                    workload.reference()
                ))
                .command(Command::on("describe", workload.reference()));
        }
        self.explain(cx, draft)
    }

    /// Links a finding to what accounts for these pods, or failing that to their workload's finding.
    pub fn explain(&self, cx: &Context<'a>, draft: Draft) -> Draft {
        let causes = self.causes.iter().filter(|_| self.unexplained.is_none());
        let draft = causes.fold(draft, |draft, cause| draft.caused_by(cause.check, cause.subject));
        let of_pod = self.culprit().map(|pod| cx.index.subject_of(pod));
        match of_pod.or_else(|| self.short.first().map(|workload| workload.subject())) {
            Some(workload) if workload != draft.subject.as_ref() => draft.caused_by("workload-unavailable", workload),
            _ => draft,
        }
    }

    /// The pod to look at first.
    fn culprit(&self) -> Option<&'a Pod> {
        self.unexplained.or(self.down.first().copied())
    }
}

fn lacks_pods<'a>(cx: &Context<'a>, workload: Workload<'a>) -> bool {
    let replicas = workload.replicas();
    let is_short = replicas.observed && !workload.is_dormant() && replicas.existing < replicas.wanted;
    is_short || cx.refused().contains_key(&workload.reference())
}

/// The finding that would account for the pod, and whether its fault is old enough to be reported.
fn cause_of<'a>(cx: &Context<'a>, pod: &'a Pod) -> Option<(Cause<'a>, bool)> {
    if let Some(node) = dead_node(cx, &pod.spec.node_name) {
        let cause = Cause { check: "node-not-ready", subject: node.reference(), phrase: "its pods' node is not ready" };
        return Some((cause, cx.age(unreadiness(node)?.last_transition_time) >= node_grace(node)));
    }
    // A container that is ready again does not keep its pod down.
    let fault = Fault::all_of(cx, pod).into_iter().find(|fault| !fault.container.is_some_and(|status| status.ready))?;
    let (check, phrase) = fault.kind.check_and_phrase();
    let has_lasted = fault.grace.is_none_or(|grace| cx.age(fault.since) >= grace);
    Some((Cause { check, subject: cx.index.subject_of(pod), phrase }, has_lasted))
}
