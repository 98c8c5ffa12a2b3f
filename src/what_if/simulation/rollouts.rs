//! Starts the pods that a change asks for, in place of older ones or beside them.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::placement::{Template, Waiting};
use super::{Fate, Simulation};
use crate::checks::rollout_stalled;
use crate::checks::scheduling_will_fail::{self, MAX_NEW_PODS};
use crate::control_plane::admission::Denial;
use crate::control_plane::rollouts::needs_surge;
use crate::control_plane::scheduling::NewPod;
use crate::inventory::{Workload, is_manifest};
use crate::model::{DaemonSet, Interned, Kind, Label, Node, Object, ObjectMeta, OwnerReference, Pod, Ref, Resource};
use crate::report::CheckId;
use crate::text::{Text, count, text};
use crate::what_if::{Applied, Edited};

pub(super) struct Rollout<'a> {
    template: Rc<Template<'a>>,
    /// The pods that give way to the new ones.
    old: Vec<&'a Pod>,
    new: Vec<Waiting<'a>>,
}

impl<'a> Simulation<'_, 'a> {
    /// Of manifests, of DaemonSets, and of the subjects that are `admitted` again.
    pub(super) fn rollouts(
        &mut self,
        edited: &Edited,
        nodes: &[&'a Node],
        admitted: &BTreeSet<Ref<'a>>,
    ) -> Vec<Rollout<'a>> {
        let (cx, mut rollouts) = (self.cx, Vec::new());
        for set in cx.all::<DaemonSet>().filter(|set| !set.metadata.is_terminating()) {
            rollouts.extend(self.follow_nodes(set, edited, nodes));
        }
        let mut wanting = edited.applied.clone();
        for subject in admitted {
            wanting.entry((*subject).into()).or_insert(Applied::Replicas);
        }
        for (subject, applied) in wanting.iter().filter(|(subject, _)| !subject.as_ref().is(Kind::DaemonSet)) {
            let object = Kind::from_name(&subject.kind)
                .and_then(|kind| cx.inventory.object(kind, &subject.namespace, &subject.name));
            let Some(template) = object.and_then(|object| self.template(object.reference(), Pod::from_object(object)))
            else {
                continue;
            };
            let (next, is_new) = (&template.next, object.is_some_and(is_manifest));
            let active =
                next.replaced.iter().copied().filter(|pod| pod.is_active() && !pod.is_manifest()).collect_vec();
            let copies = usize::try_from(next.copies).unwrap_or(0).min(MAX_NEW_PODS.saturating_sub(self.records.len()));
            if next.subject.is(Kind::CronJob) || next.workload.is_some_and(Workload::is_dormant) {
                continue;
            }
            if *applied == Applied::Template && (is_new || next.workload.is_none_or(rolls_by_itself)) {
                let olds = active.iter().copied().map(Some).chain(std::iter::repeat(None)).take(copies);
                rollouts.extend(self.rollout(&template, active.clone(), olds.map(|old| (old, None)).collect()));
            } else {
                rollouts.extend(self.rollout(
                    &template,
                    Vec::new(),
                    vec![(None, None); copies.saturating_sub(active.len())],
                ));
            }
        }
        rollouts
    }

    /// `new` has, for each pod to make, the one whose volumes it inherits and the node that it is for.
    pub(super) fn rollout(
        &mut self,
        template: &Rc<Template<'a>>,
        old: Vec<&'a Pod>,
        new: Vec<(Option<&Pod>, Option<&'a Node>)>,
    ) -> Option<Rollout<'a>> {
        let subject = template.next.subject;
        let (olds, nodes): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        // The scheduler borrows its pods for as long as the inventory, and the process ends with the report.
        let pods: &'a [Pod] = olds.into_iter().map(|old| new_pod(template, old)).collect_vec().leak();
        let admitted = self.admitted(template, !old.is_empty()).min(pods.len());
        let with_volume = admitted.saturating_sub(template.next.claim_fault(self.cx).map_or(0, |fault| fault.pods));
        for (position, pod) in pods.iter().enumerate() {
            let fates = [(with_volume, Fate::Placed), (admitted, Fate::Pending)];
            self.record(
                pod,
                subject,
                fates.iter().find(|(end, _)| position < *end).map_or(Fate::Refused, |(_, fate)| *fate),
            );
            self.scheduler.add(pod);
        }
        // Otherwise a check says what stops the rest.
        if with_volume == pods.len() && with_volume > 0 {
            self.rolled_out.insert(subject, !old.is_empty());
        }
        let new = pods[..with_volume].iter().zip(nodes).map(|(pod, only)| Waiting { pod, subject, home: None, only });
        (with_volume > 0).then(|| Rollout { template: Rc::clone(template), old, new: new.collect() })
    }

    /// How many new pods admission lets in. A quota admits those that it has room for.
    fn admitted(&self, Template { next, .. }: &Template<'a>, replaces: bool) -> usize {
        if !self.refused.contains(&next.subject) {
            return usize::MAX;
        }
        let room = |denial: Denial<'_>| match denial {
            Denial::QuotaExceeded(excess) if !replaces => usize::try_from(excess.admitted).unwrap_or(0),
            _ => 0,
        };
        next.denials(self.cx, &self.usage).into_iter().map(room).min().unwrap_or(0).saturating_sub(next.replaced.len())
    }

    /// What stops the extra pod of a rolling update that cannot do without one, with the old pods still in place.
    fn surge_obstacle(&self, template: &Template<'a>, old: &[(&Pod, &Node)]) -> Option<Text> {
        let Template { next, admission, .. } = template;
        let Object::Deployment(deployment) = next.workload?.object else { return None };
        (!old.is_empty() && needs_surge(&deployment.spec, next.copies)).then_some(())?;
        // If it grows too, the extra pod comes on top of the new number.
        let extra = next.copies.saturating_add(1).saturating_sub(i32::try_from(old.len()).ok()?).max(1);
        let denials = next.mutated(self.cx).validate(&self.usage, next.annotations, None, (extra, &[])).denials;
        if let Some(Denial::QuotaExceeded(excess)) = denials.last() {
            return Some(text!("{} has no room for it", excess.quota.reference()));
        }
        // Rules with `matchLabelKeys` tell the revisions apart by this.
        let mut labels = next.labels.clone();
        labels.push(Interned::new(Label { key: "pod-template-hash".into(), value: "new".into() }));
        let mut attempt = self.scheduler.attempt(NewPod { labels: &labels, ..template.pod() }, &[]);
        attempt.may_preempt = admission.may_preempt;
        let pods =
            vec![(None, next.volumes(self.cx, Some(old.first()?.0))); usize::try_from(extra).ok()?.min(MAX_NEW_PODS)];
        let shortfall = attempt.replace(pods).filter(|_| admission.spec.node_name.is_empty())?;
        let draft =
            scheduling_will_fail::describe(self.cx, &self.scheduler, (next, admission), &shortfall, &Text::default());
        (!scheduling_will_fail::may_get_a_node(self.cx, &shortfall)).then_some(draft.finding.cause)
    }

    /// One that does not fit at first may do so once another has shrunk, or has come for it to run beside.
    pub(super) fn roll_out(&mut self, mut rollouts: Vec<Rollout<'a>>) {
        for is_last_try in [false, false, true] {
            rollouts.retain(|rollout| !self.try_rollout(rollout, is_last_try));
        }
    }

    fn try_rollout(&mut self, Rollout { template, old, new }: &Rollout<'a>, is_last_try: bool) -> bool {
        let homes = old.iter().filter_map(|pod| Some((*pod, self.scheduler.node_of(pod)?))).collect_vec();
        let stall = self.surge_obstacle(template, &homes).zip(template.next.workload);
        for (pod, _) in &homes {
            self.scheduler.unbind(pod);
        }
        self.scheduler.forget_failures();
        let (mut left, mut before) = (new.clone(), usize::MAX);
        while (1..before).contains(&left.len()) {
            before = left.len();
            left = self.place(template, &left, is_last_try);
        }
        if left.is_empty() {
            let Some((obstacle, workload)) = stall else { return true };
            if is_last_try {
                self.find(CheckId::ROLLOUT_STALLED, rollout_stalled::without_surge(workload, &obstacle));
                for each in new {
                    self.record(each.pod, each.subject, Fate::Pending);
                }
            }
        } else if is_last_try {
            let which = if new.len() == 1 {
                "Its new pod".into()
            } else {
                text!("Of its {}, {}", count(new.len(), "new pod"), left.len())
            };
            self.report(template, &left, &which, if homes.is_empty() { "" } else { "The rollout would not finish." });
        }
        // Old pods run on while a rollout is stuck.
        if !is_last_try || !homes.is_empty() {
            for each in new {
                self.scheduler.unbind(each.pod);
            }
            for (pod, node) in homes {
                self.scheduler.bind(pod, node);
            }
        }
        false
    }
}

pub(super) fn rolls_by_itself(workload: Workload<'_>) -> bool {
    match workload.object {
        Object::Deployment(each) => !each.spec.paused,
        Object::StatefulSet(each) => each.spec.update_strategy.r#type != "OnDelete",
        Object::DaemonSet(each) => each.spec.update_strategy.r#type != "OnDelete",
        Object::DeploymentConfig(_) => true,
        _ => false,
    }
}

fn new_pod(Template { next, admission, .. }: &Template<'_>, old: Option<&Pod>) -> Pod {
    let Ref { namespace, kind, name } = next.subject;
    let owner = next.workload.map(|_| OwnerReference {
        kind: kind.into(),
        name: name.into(),
        controller: true,
        ..OwnerReference::default()
    });
    let metadata = ObjectMeta {
        namespace: namespace.into(),
        name: name.into(),
        labels: next.labels.clone(),
        owner_references: owner.into_iter().collect(),
        ..ObjectMeta::default()
    };
    let mut spec = admission.spec.clone();
    spec.node_name.clear();
    spec.volumes =
        old.filter(|_| next.subject.is(Kind::StatefulSet)).map_or(spec.volumes, |old| old.spec.volumes.clone());
    Pod { metadata, spec, ..Pod::default() }
}
