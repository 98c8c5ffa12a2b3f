//! The pods that a change asks for: of manifests, and of DaemonSets on nodes that now suit them.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use super::placement::{Template, Waiting};
use super::{Fate, Simulation};
use crate::checks::scheduling_will_fail::{MAX_NEW_PODS, missing_claim};
use crate::control_plane::daemon_sets::{OnNode, on_node};
use crate::inventory::{Workload, is_manifest};
use crate::model::{DaemonSet, Kind, Node, Object, ObjectMeta, OwnerReference, Pod, Ref, Resource};
use crate::text::{Text, count, text};
use crate::what_if::{Applied, Edited};

pub(super) struct Rollout<'a> {
    template: Rc<Template<'a>>,
    /// The pods that give way to the new ones.
    old: Vec<&'a Pod>,
    new: Vec<Waiting<'a>>,
}

impl<'a> Simulation<'_, 'a> {
    /// Daemon pods that have to go are evicted on the way.
    pub(super) fn rollouts(&mut self, edited: &Edited, nodes: &[&'a Node]) -> Vec<Rollout<'a>> {
        let (cx, mut rollouts) = (self.cx, Vec::new());
        for set in cx.all::<DaemonSet>().filter(|set| !set.metadata.is_terminating()) {
            rollouts.extend(self.follow_nodes(set, edited, nodes));
        }
        for (subject, applied) in edited.applied.iter().filter(|(subject, _)| !subject.as_ref().is(Kind::DaemonSet)) {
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
            } else if *applied == Applied::Template && (is_new || next.workload.is_none_or(rolls_by_itself)) {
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

    fn follow_nodes(&mut self, set: &'a DaemonSet, edited: &Edited, changed: &[&'a Node]) -> Option<Rollout<'a>> {
        let (cx, subject) = (self.cx, set.reference());
        let (on_node, is_applied) = (on_node(cx.inventory, set), edited.applied.contains_key(&subject.into()));
        let differs = |node: &&Node| edited.nodes[&node.metadata.name].as_ref().map(&on_node) != Some(on_node(node));
        let nodes =
            if is_applied { cx.all::<Node>().collect_vec() } else { changed.iter().copied().filter(differs).collect() };
        let names: HashSet<_> = nodes.iter().map(|node| &node.metadata.name).collect();
        let (mut old, mut served) = (Vec::new(), HashSet::new());
        let is_replaced = is_applied && cx.index.workload(subject).is_some_and(rolls_by_itself);
        for &pod in
            cx.index.pods_of(subject).iter().filter(|pod| pod.is_active() && names.contains(&pod.spec.node_name))
        {
            match self.scheduler.node_of(pod).map(&on_node) {
                Some(OnNode::Deletes) => self.evict(pod, &Text::default()),
                Some(OnNode::Runs) if is_replaced => old.push(pod),
                _ => _ = served.insert(&pod.spec.node_name),
            }
        }
        let wanting =
            nodes.into_iter().filter(|node| on_node(node) == OnNode::Runs && !served.contains(&node.metadata.name));
        let wanting = wanting.map(|node| (None, Some(node))).collect_vec();
        let template = self.template(subject, None).filter(|_| !wanting.is_empty())?;
        self.rollout(&template, old, wanting)
    }

    /// `new` has, for each pod to make, the one whose volumes it inherits and the node that it is for.
    fn rollout(
        &mut self,
        template: &Rc<Template<'a>>,
        old: Vec<&'a Pod>,
        new: Vec<(Option<&Pod>, Option<&'a Node>)>,
    ) -> Option<Rollout<'a>> {
        let subject = template.next.subject;
        let (olds, nodes): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        // The scheduler borrows its pods for as long as the inventory, and the process ends with the report.
        let pods: &'a [Pod] = olds.into_iter().map(|old| new_pod(template, old)).collect_vec().leak();
        let fate = if self.refused.contains(&subject) {
            Fate::Refused
        } else if missing_claim(self.cx, &template.next).is_some() {
            Fate::Pending
        } else {
            Fate::Placed
        };
        pods.iter().for_each(|pod| self.record(pod, subject, fate));
        (fate == Fate::Placed && !pods.is_empty()).then_some(())?;
        pods.iter().for_each(|pod| self.scheduler.add(pod));
        self.rolled_out.insert(subject, !old.is_empty());
        let new = pods.iter().zip(nodes).map(|(pod, only)| Waiting { pod, subject, home: None, only }).collect();
        Some(Rollout { template: Rc::clone(template), old, new })
    }

    /// One that does not fit at first may do so once another has shrunk, or has come for it to run beside.
    pub(super) fn roll_out(&mut self, mut rollouts: Vec<Rollout<'a>>) {
        for is_last_try in [false, false, true] {
            rollouts.retain(|rollout| !self.try_rollout(rollout, is_last_try));
        }
    }

    fn try_rollout(&mut self, Rollout { template, old, new }: &Rollout<'a>, is_last_try: bool) -> bool {
        let homes = old.iter().filter_map(|pod| Some((*pod, self.scheduler.node_of(pod)?))).collect_vec();
        homes.iter().for_each(|(pod, _)| self.scheduler.unbind(pod));
        self.scheduler.forget_failures();
        let (mut left, mut before) = (new.clone(), usize::MAX);
        while (1..before).contains(&left.len()) {
            before = left.len();
            left = self.place(template, left, is_last_try);
        }
        if left.is_empty() {
            return true;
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
            new.iter().for_each(|each| self.scheduler.unbind(each.pod));
            homes.into_iter().for_each(|(pod, node)| self.scheduler.bind(pod, node));
        }
        false
    }
}

fn rolls_by_itself(workload: Workload<'_>) -> bool {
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
