//! Takes pods off their nodes: by a drain, a taint or a deletion.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::budgets::Allowances;
use super::placement::{Waiting, has_revisions};
use super::{Fate, Remark, Simulation};
use crate::checks::pdb_blocks_drain::Guards;
use crate::checks::pod_will_be_lost;
use crate::control_plane::daemon_sets::{OnNode, on_node};
use crate::control_plane::eviction::{is_drained, refusal, seconds_until_evicted};
use crate::control_plane::rollouts::exceeds_backoff_limit;
use crate::diagnosis::state::{is_long_running, not_ready_condition, unready_node};
use crate::model::{
    DaemonSet, Job, Kind, Node, OwnerReference, Pod, PodDisruptionBudget, Ref, Resource, is_platform_namespace,
};
use crate::report::CheckId;
use crate::text::{Text, list_some, text};
use crate::what_if::{Drain, Edited};

/// By budget: the pods that await eviction, each with its node.
type Queues<'a> = BTreeMap<Ref<'a>, (&'a PodDisruptionBudget, Vec<(&'a Pod, &'a str)>)>;

impl<'a> Simulation<'_, 'a> {
    /// `how` ends the sentence "It would be evicted".
    pub(super) fn evict(&mut self, pod: &'a Pod, how: &Text) {
        let (cx, home) = (self.cx, self.scheduler.node_of(pod));
        let subject = cx.index.subject_of(pod);
        self.scheduler.unbind(pod);
        if pod.is_ready() || (self.positions.contains_key(&pod.address()) && self.was_stranded(pod)) {
            self.count_ready(pod, subject, -1);
        }
        let daemon_set =
            subject.is(Kind::DaemonSet).then(|| cx.inventory.get::<DaemonSet>(subject.namespace, subject.name));
        let is_unwanted = match daemon_set {
            Some(set) => set.zip(home).is_none_or(|(set, home)| on_node(cx.inventory, set)(home) != OnNode::Runs),
            None => cx.index.workload(subject).is_some_and(|each| each.metadata().is_terminating()),
        };
        if is_guard(pod) {
            self.guards.push(Waiting { pod, subject, home, only: home });
            return self.record(pod, subject, Fate::Removed);
        } else if !is_recreated(pod) {
            self.find(CheckId::POD_WILL_BE_LOST, pod_will_be_lost::describe(pod, &pod.spec.node_name, how));
            return self.record(pod, subject, Fate::Lost);
        } else if let Some(job) = self.failing_job(pod) {
            self.remarks.entry(Remark::JobRestarts).or_default().remove(&subject);
            self.find(CheckId::POD_WILL_BE_LOST, pod_will_be_lost::describe_last_try(pod, job, how));
            return self.record(pod, subject, Fate::Lost);
        } else if is_unwanted {
            if daemon_set.is_some() && home.is_some() {
                self.remark(Remark::DaemonLeaves, subject);
                self.effects.displaced.insert(subject);
            }
            return self.record(pod, subject, Fate::Removed);
        }
        let remarks = [
            (Remark::EmptyDir, pod.spec.has_empty_dir()),
            (
                Remark::HostPath,
                daemon_set.is_none() && pod.spec.volumes.iter().any(|each| each.source.r#type == "hostPath"),
            ),
            (Remark::JobRestarts, subject.is(Kind::Job) || subject.is(Kind::CronJob)),
            (Remark::OperatorRecreates, subject.is(Kind::Pod)),
            (Remark::OtherScheduler, !pod.spec.scheduler_name.is_empty()),
        ];
        remarks.into_iter().filter(|(_, applies)| *applies).for_each(|(remark, _)| self.remark(remark, subject));
        if self.is_refused(subject, pod) {
            return self.record(pod, subject, Fate::Refused);
        }
        self.record(pod, subject, Fate::Placed);
        self.waiting.push(Waiting { pod, subject, home, only: home.filter(|_| daemon_set.is_some()) });
    }

    /// Counts the pod as a failure of its Job, and returns the Job if that ends it.
    fn failing_job(&mut self, Pod { metadata, .. }: &Pod) -> Option<&'a Job> {
        let owner = metadata.controller().filter(|owner| owner.modelled_kind() == Some(Kind::Job))?;
        let job: &Job = self.cx.inventory.get(&metadata.namespace, &owner.name)?;
        let evicted = self.job_failures.entry(job.reference()).or_default();
        *evicted += 1;
        exceeds_backoff_limit(job, *evicted).then_some(job)
    }

    /// Whether admission refuses the pod's replacement. The check has judged only the newest template.
    fn is_refused(&mut self, subject: Ref<'a>, pod: &'a Pod) -> bool {
        let may_be_older = self.cx.index.workload(subject).is_some_and(has_revisions);
        match may_be_older.then(|| self.template(subject, Some(pod))).flatten() {
            Some(own) => self.refused.contains(&subject) && !own.next.denials(self.cx, &self.usage).is_empty(),
            None => self.refused.contains(&subject),
        }
    }

    /// A pod that is down with its node is taken to be healthy on another.
    pub(super) fn was_stranded(&self, pod: &Pod) -> bool {
        unready_node(self.cx, &pod.spec.node_name).is_some()
    }

    pub(super) fn count_ready(&mut self, pod: &'a Pod, subject: Ref<'a>, step: i8) {
        self.allowances.iter_mut().for_each(|allowances| allowances.count(pod, step.into()));
        let pods = || self.cx.index.pods_of(subject).iter().filter(|pod| pod.is_active() && pod.is_ready()).count();
        let ready = self.ready.entry(subject).or_insert_with(pods);
        *ready = ready.saturating_add_signed(step.into());
        if *ready == 0 && is_long_running(pod) && !subject.is(Kind::Pod) {
            self.remark(Remark::Down, subject);
        }
    }

    fn running_on(&self, node: &Node) -> Vec<&'a Pod> {
        self.scheduler.pods_on(node).iter().copied().filter(|pod| pod.is_active() && !pod.is_mirror()).collect()
    }

    pub(super) fn evict_deleted(&mut self, edited: &Edited) {
        let inventory = self.cx.inventory;
        let named = edited.deleted_pods.iter().filter_map(|pod| inventory.get::<Pod>(&pod.namespace, &pod.name));
        let has_no_node = |pod: &&Pod| inventory.coverage.is_deleted(Kind::Node, "", &pod.spec.node_name);
        let orphans = inventory.all::<Pod>().filter(has_no_node).filter(|pod| pod.is_active());
        let how = "by the deletion".into();
        named
            .chain(orphans)
            .unique_by(|pod| pod.address())
            .filter(|pod| !pod.is_mirror())
            .for_each(|pod| self.evict(pod, &how));
    }

    pub(super) fn evict_by_taints(&mut self, edited: &Edited, nodes: &[&'a Node]) {
        for node in nodes {
            let before = edited.nodes[&node.metadata.name].iter().flat_map(|old| &old.spec.taints).collect_vec();
            let added = node.spec.taints.iter().filter(|taint| !before.contains(taint));
            let unknown = added.clone().filter(|taint| !self.scheduler.added_taints.contains(taint)).collect_vec();
            self.scheduler.added_taints.extend(unknown);
            for pod in self.running_on(node) {
                let delays = added.clone().filter_map(|taint| Some((seconds_until_evicted(&pod.spec, taint)?, taint)));
                let Some((seconds, taint)) = delays.min() else { continue };
                let delay = (seconds > 0).then(|| text!(", after the {} seconds for which it tolerates that", seconds));
                if delay.is_some() && is_recreated(pod) {
                    self.remark(Remark::Delayed, self.cx.index.subject_of(pod));
                }
                self.evict(pod, &text!("by the taint {}{}", taint, delay));
            }
        }
    }

    pub(super) fn drain(&mut self, drain: &Drain, nodes: &[&'a Node]) {
        let cx = self.cx;
        self.allowances = (!drain.ignores_budgets).then(|| Allowances::new(cx.inventory));
        let (guards, mut blocked) = (LazyCell::new(|| Guards::new(cx)), Queues::new());
        let gives_way =
            |budget: &'a PodDisruptionBudget| budget.metadata.custom_owner().is_some() && guards.gives_way(cx, budget);
        let is_dead =
            |node: &&&Node| not_ready_condition(node).is_some() && self.running_on(node).into_iter().any(is_drained);
        let dead = list_some(nodes.iter().filter(is_dead).map(|node| node.reference().name_text()), 5);
        if !dead.is_empty() {
            self.effects.caveats.push(text!(
                "Not ready: {}. The answer assumes that the pods there terminate, but while a kubelet is down they \
                 stay Terminating, the drain waits for them, and a StatefulSet does not replace them.",
                dead
            ));
        }
        if drain.one_at_a_time {
            for node in nodes {
                self.scheduler.set_away(Some(node));
                self.drain_together(drain, &[node], &gives_way, &mut blocked);
                self.report_stuck(Some(&node.metadata.name));
                self.scheduler.set_away(None);
                for guard in std::mem::take(&mut self.guards) {
                    self.start(guard, node);
                }
                self.place_all(|_| {});
            }
        } else {
            self.scheduler.set_drained(nodes);
            self.drain_together(drain, nodes, &gives_way, &mut blocked);
            self.report_stuck(None);
        }
        let hanging = blocked.values().flat_map(|(_, pods)| pods).map(|(_, node)| *node);
        self.effects.hanging_nodes = hanging.sorted().dedup().map(str::to_owned).collect();
        let describe = |(budget, pods): (_, Vec<(&'a Pod, _)>)| {
            let subjects = pods.iter().map(|(pod, _)| cx.index.subject_of(pod)).unique();
            let checks = [CheckId::SCHEDULING_WILL_FAIL, CheckId::ADMISSION_WILL_REFUSE, CheckId::ADMISSION_REFUSED];
            let draft = guards.describe(cx, budget, &pods);
            let is_own_fault = pods.iter().any(|(pod, _)| refusal(pod, &self.budgets_of(pod)).is_some());
            let causes =
                subjects.filter(|subject| !is_own_fault && self.effects.lacks_pods(*subject)).cartesian_product(checks);
            causes.fold(draft, |draft, (subject, check)| draft.caused_by(check, subject))
        };
        let drafts = blocked.into_values().map(describe).collect();
        self.drafts.insert(CheckId::PDB_BLOCKS_DRAIN, drafts);
    }

    fn budgets_of(&self, pod: &'a Pod) -> Vec<&'a PodDisruptionBudget> {
        self.allowances.as_ref().map(|allowances| allowances.covering(pod)).unwrap_or_default()
    }

    /// Evicts until nothing moves, and adds the pods that are left to `blocked`.
    fn drain_together(
        &mut self,
        drain: &Drain,
        nodes: &[&'a Node],
        gives_way: &dyn Fn(&'a PodDisruptionBudget) -> bool,
        blocked: &mut Queues<'a>,
    ) {
        let (how, mut queues, mut shared) = (Text::from("by the drain"), Queues::new(), Queues::new());
        let pods =
            nodes.iter().flat_map(|node| self.running_on(node).into_iter().map(|pod| (pod, &*node.metadata.name)));
        let pods = pods.filter(|(pod, _)| is_drained(pod) && drain.pods.matches(&pod.metadata.labels));
        // A queue is served from its end, and a pod that is not ready may go where a ready one may not.
        for (pod, node) in pods.sorted_by_key(|(pod, _)| !pod.is_ready()) {
            let budgets = if pod.status.phase == "Pending" { Vec::new() } else { self.budgets_of(pod) };
            match budgets[..] {
                [] => self.evict(pod, &how),
                [budget] if gives_way(budget) => {
                    self.remark(Remark::OperatorMoves, budget.reference());
                    self.evict(pod, &how);
                }
                _ => {
                    let queues = if budgets.len() == 1 { &mut queues } else { &mut shared };
                    for budget in budgets {
                        queues.entry(budget.reference()).or_insert((budget, Vec::new())).1.push((pod, node));
                    }
                }
            }
        }
        self.allowances
            .iter_mut()
            .for_each(|each| each.recovered = queues.values().map(|(budget, _)| *budget).collect());
        self.place_all(|this| {
            for budget in this.allowances.as_mut().map(|each| std::mem::take(&mut each.recovered)).unwrap_or_default() {
                let Some((_, queue)) = queues.get_mut(&budget.reference()) else { continue };
                while let Some((pod, _)) =
                    queue.pop_if(|(pod, _)| this.allowances.iter().all(|each| each.allows(pod, budget)))
                {
                    // It may have been preempted meanwhile.
                    if this.scheduler.node_of(pod).is_some_and(|node| this.scheduler.is_drained(node)) {
                        this.evict(pod, &how);
                    }
                }
            }
        });
        for (name, (budget, pods)) in queues.into_iter().chain(shared).filter(|(_, (_, pods))| !pods.is_empty()) {
            for (pod, _) in &pods {
                self.record(pod, self.cx.index.subject_of(pod), Fate::Blocked);
            }
            blocked.entry(name).or_insert((budget, Vec::new())).1.extend(pods);
        }
    }
}

/// Some operators, and old releases, do not mark themselves as the controller.
fn is_recreated(pod: &Pod) -> bool {
    let makes_pods = |owner: &OwnerReference| owner.is_custom() || owner.modelled_kind().is_some_and(Kind::is_workload);
    pod.metadata.controller().is_some() || pod.metadata.owner_references.iter().any(makes_pods)
}

/// It stands in for a static pod of the control plane in a budget, and its operator keeps one on each such node.
fn is_guard(Pod { metadata, .. }: &Pod) -> bool {
    metadata.labels.get("app") == Some("guard") && is_platform_namespace(&metadata.namespace)
}
