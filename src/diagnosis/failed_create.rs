//! Which workloads lack pods now because their creation is refused. A refused pod never exists, so the evidence is a
//! condition or an event on its controller, and events outlive their cause.

use std::collections::{BTreeMap, HashMap};

use super::refusal::{Refusal, RefusedBy};
use crate::inventory::{Index, Replicas, Workload};
use crate::model::{Event, Kind, Pod, Ref, Time};

pub(crate) const FAILED_CREATE: &str = "FailedCreate";
/// Seconds within which a rollout that has made a pod counts as getting on.
const ROLLOUT_STEP: i64 = 120;

pub(crate) struct FailedCreate<'a> {
    /// The workload whose controller was refused: the subject, or its child.
    pub workload: Workload<'a>,
    pub refusal: Refusal<'a>,
    /// When it was last recorded.
    pub time: Time,
    /// The object whose event tells of it, if it is not the workload's condition that does.
    pub event_about: Option<Ref<'a>>,
}

/// By subject.
pub(crate) fn all<'a>(index: &Index<'a>) -> BTreeMap<Ref<'a>, FailedCreate<'a>> {
    let history = History::new(index);
    let mut all = BTreeMap::new();
    for workload in index.all_workloads().filter(|workload| !workload.is_finished_or_deleted()) {
        let subject = workload.subject();
        // A Deployment that its controller has judged speaks for its ReplicaSets, which a live scan does not list.
        let is_spoken_for = workload.kind() == Kind::ReplicaSet && all.contains_key(&subject);
        if let Some(refused) = history.refusal_of(workload, subject).filter(|_| !is_spoken_for) {
            let is_newer = all.get(&subject).is_none_or(|known: &FailedCreate<'_>| refused.time > known.time);
            all.extend(is_newer.then_some((subject, refused)));
        }
    }
    all
}

struct History<'i, 'a> {
    index: &'i Index<'a>,
    /// The newest event of each Deployment's ReplicaSets, found by name.
    of_deployments: HashMap<Ref<'a>, &'a Event>,
    newest_jobs: HashMap<Ref<'a>, Time>,
}

impl<'i, 'a> History<'i, 'a> {
    fn new(index: &'i Index<'a>) -> Self {
        let mut of_deployments: HashMap<_, &Event> = HashMap::new();
        for event in index.inventory.all::<Event>().filter(|event| is_refusal(event)) {
            let set = Ref::from(&*event.involved_object);
            if let Some((name, _hash)) = set.name.rsplit_once('-').filter(|_| set.is(Kind::ReplicaSet)) {
                let newest = of_deployments.entry(Ref::new(Kind::Deployment, set.namespace, name)).or_insert(event);
                *newest = std::cmp::max_by_key(*newest, event, |event| event.time());
            }
        }
        let mut newest_jobs: HashMap<_, Time> = HashMap::new();
        for job in index.inventory.of_kind(Kind::Job).iter().filter_map(Workload::new) {
            let newest = newest_jobs.entry(job.subject()).or_default();
            *newest = job.metadata().creation_timestamp.max(*newest);
        }
        Self { index, of_deployments, newest_jobs }
    }

    fn refusal_of(&self, workload: Workload<'a>, subject: Ref<'a>) -> Option<FailedCreate<'a>> {
        let is_cron = workload.kind() == Kind::CronJob;
        if workload.is_dormant() || !(is_cron || self.is_short(workload)) {
            return None;
        }
        let condition =
            workload.condition("ReplicaFailure").filter(|each| each.is_true() && each.reason == FAILED_CREATE);
        let event = match workload.kind() {
            // Its controller copies any current failure into a condition, so without one an event is history.
            Kind::Deployment if condition.is_none() && workload.condition("Available").is_some() => None,
            Kind::Deployment => self.of_deployments.get(&subject).copied(),
            kind => self.index.events_about(kind, workload.metadata()).find(|event| is_refusal(event)),
        };
        // A condition keeps its first message, so a later event knows better.
        let event = event.filter(|event| match condition {
            Some(condition) => event.time() > condition.last_transition_time,
            None => self.still_holds(event, workload, subject),
        });
        let (message, time) = match event {
            Some(event) => (event.text(), event.time()),
            None => condition.map(|condition| (condition.message.as_str(), condition.last_transition_time))?,
        };
        if self.is_of_an_old_template(workload, message) {
            return None;
        }
        let refusal = Refusal::decode(message);
        let event_about = event.filter(|_| condition.is_none()).map(|event| Ref::from(&*event.involved_object));
        // A CronJob's controller logs its own races under the same reason.
        let is_noise =
            message.contains("because it is being terminated") || (is_cron && refusal.by == RefusedBy::Unknown);
        (!is_noise).then_some(FailedCreate { workload, refusal, time, event_about })
    }

    fn is_short(&self, workload: Workload<'a>) -> bool {
        let Replicas { wanted, existing, updated, .. } = workload.replicas();
        // These can keep all their old pods while the first new one is refused.
        let can_surge = match workload.kind() {
            Kind::Deployment | Kind::DeploymentConfig => true,
            Kind::DaemonSet => !self.index.pods_of(workload.reference()).is_empty(),
            _ => false,
        };
        // Under a tight quota, a rollout that gets on has each surge pod refused until an old one has gone.
        let now = self.index.inventory.origin.observed_at;
        let is_fresh = |pod: &&Pod| {
            pod.metadata.creation_timestamp.is_set()
                && now.seconds_since(pod.metadata.creation_timestamp) < ROLLOUT_STEP
        };
        let is_progressing = || updated > 0 && self.index.pods_of(workload.reference()).iter().any(is_fresh);
        existing < wanted || (can_surge && updated < wanted && !is_progressing())
    }

    /// After a Deployment is corrected, its old ReplicaSet goes on being refused until the rollout has ended. The new
    /// one has pods by then, so a refused one that has none is old.
    fn is_of_an_old_template(&self, workload: Workload<'a>, message: &str) -> bool {
        let refused_pod = message.split_once("pods \"").and_then(|(_, rest)| rest.split('"').next());
        let Some((set, _)) = refused_pod.and_then(|name| name.rsplit_once('-')) else { return false };
        let pods = self.index.pods_of(workload.reference());
        workload.kind() == Kind::Deployment
            && workload.replicas().updated > 0
            && !pods.is_empty()
            && self.index.inventory.coverage.covers(Kind::Pod, &workload.metadata().namespace)
            && !pods.iter().any(|pod| pod.metadata.name.starts_with(set))
    }

    /// Anything that was created since the event shows that the refusal has been lifted.
    fn still_holds(&self, event: &Event, workload: Workload<'a>, subject: Ref<'a>) -> bool {
        let metadata = workload.metadata();
        if workload.kind() == Kind::CronJob {
            return self.newest_jobs.get(&subject).is_none_or(|created| *created < event.time());
        }
        let is_its_own = |pod: &Pod| {
            subject == workload.reference()
                || pod.metadata.owner_references.iter().any(|owner| owner.name == metadata.name)
        };
        // A StatefulSet's event names the pod, which settles what happened within one second.
        let named = event.text().split(' ').nth(2).filter(|_| workload.kind() == Kind::StatefulSet);
        let disproves = |pod: &&Pod| {
            (is_its_own(pod) && pod.metadata.creation_timestamp > event.time())
                || Some(pod.metadata.name.as_str()) == named
        };
        !self.index.pods_of(subject).iter().any(disproves)
    }
}

fn is_refusal(event: &Event) -> bool {
    let text = event.text();
    let is_about_a_claim = text.split(' ').nth(1) == Some("Claim");
    event.reason == FAILED_CREATE && !is_about_a_claim && !text.ends_with("already exists")
}
