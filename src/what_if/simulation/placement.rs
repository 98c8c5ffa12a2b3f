//! Finds nodes for the pods that wait for one.

use std::cmp::Reverse;
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use itertools::Itertools;

use super::{Fate, Remark, Simulation};
use crate::checks::{Draft, scheduling_will_fail};
use crate::control_plane::admission::Admission;
use crate::control_plane::eviction::seconds_until_evicted;
use crate::control_plane::resources::footprint;
use crate::control_plane::scheduling::NewPod;
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::state::is_long_running;
use crate::inventory::Workload;
use crate::model::{Kind, Node, Pod, Ref};
use crate::report::Severity;
use crate::text::{Text, count, list_some, text};

/// So many of a workload's pods are looked at, to keep a new one apart from them.
const MAX_SIBLINGS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Waiting<'a> {
    pub pod: &'a Pod,
    pub subject: Ref<'a>,
    /// The node that it has left.
    pub home: Option<&'a Node>,
    /// The one node that it is made for.
    pub only: Option<&'a Node>,
}

/// The pod that a controller would make.
pub(super) struct Template<'a> {
    pub next: NextPod<'a>,
    pub admission: Admission<'a>,
    /// Its priority, CPU and memory. The greatest are placed first, as they have the least choice.
    rank: (i32, [Option<i128>; 2]),
}

impl Template<'_> {
    pub(super) fn pod(&self) -> NewPod<'_> {
        NewPod { namespace: self.next.subject.namespace, labels: self.next.labels, spec: &self.admission.spec }
    }
}

impl<'a> Simulation<'_, 'a> {
    /// For the replacement of `old`, or else for the subject's present template.
    pub(super) fn template(&mut self, subject: Ref<'a>, old: Option<&'a Pod>) -> Option<Rc<Template<'a>>> {
        let cx = self.cx;
        if let Some(known) = self.templates.get(&(subject, "")) {
            return Some(Rc::clone(known));
        }
        let workload = cx.index.workload(subject);
        let own = old.filter(|_| workload.is_none_or(has_revisions));
        let key = (subject, own.and_then(|pod| pod.metadata.controller()).map_or("", |owner| &owner.name));
        if let Entry::Vacant(unknown) = self.templates.entry(key) {
            let mut next =
                workload.map(|each| cx.next_pod(subject, each)).or_else(|| Some(cx.pod_like(subject, old?)))?;
            if let Some(pod) = own {
                (next.spec, next.labels, next.current) = (&pod.spec, &pod.metadata.labels, None);
            }
            let mut admission = next.mutated(cx);
            if own.is_some_and(|pod| !pod.is_manifest()) {
                admission.spec.node_name =
                    workload.map(|each| each.template.spec.node_name.clone()).unwrap_or_default();
            }
            let requests = footprint(&admission.spec);
            let rank = (admission.spec.priority, ["cpu", "memory"].map(|resource| requests.get(resource).copied()));
            unknown.insert(Rc::new(Template { next, admission, rank }));
        }
        self.templates.get(&key).cloned()
    }

    /// Goes on until nothing moves. `evict_more` is called whenever pods may have become ready.
    pub(super) fn place_all(&mut self, mut evict_more: impl FnMut(&mut Self)) {
        let mut has_moved = true;
        loop {
            evict_more(self);
            let is_retry = self.waiting.is_empty();
            if is_retry {
                // Spreading and affinity admit a pod only after others have been placed.
                if !has_moved || self.stuck.is_empty() {
                    return;
                }
                self.scheduler.forget_failures();
                std::mem::swap(&mut self.waiting, &mut self.stuck);
            }
            let waiting = std::mem::take(&mut self.waiting);
            let tried = waiting.len();
            for (template, pods) in self.by_template(waiting) {
                let left = self.place(&template, &pods, true);
                self.stuck.extend(left);
            }
            has_moved = !is_retry || self.stuck.len() < tried;
        }
    }

    fn by_template(&mut self, pods: Vec<Waiting<'a>>) -> Vec<(Rc<Template<'a>>, Vec<Waiting<'a>>)> {
        let pods = pods.into_iter().filter_map(|each| Some((self.template(each.subject, Some(each.pod))?, each)));
        let mut groups: Vec<(Rc<Template<'a>>, Vec<_>)> = Vec::new();
        let mut positions = HashMap::new();
        for (template, pod) in pods {
            let position = *positions.entry(Rc::as_ptr(&template)).or_insert(groups.len());
            groups.extend((position == groups.len()).then(|| (template, Vec::new())));
            groups[position].1.push(pod);
        }
        groups.sort_by_key(|(template, _)| Reverse(template.rank));
        groups
    }

    /// Returns the pods that find no node.
    pub(super) fn place(
        &mut self,
        template: &Template<'a>,
        pods: &[Waiting<'a>],
        may_preempt: bool,
    ) -> Vec<Waiting<'a>> {
        let mut left = Vec::new();
        for (each, node) in pods.iter().zip(self.choose(template, pods, false)) {
            match node {
                Some(node) => self.start(*each, node),
                None => left.push(*each),
            }
        }
        if may_preempt && template.admission.may_preempt && template.rank.0 > self.lowest_priority {
            left.retain(|each| self.preempt(template, *each).is_none());
        }
        left
    }

    fn choose(&self, template: &Template<'a>, pods: &[Waiting<'a>], may_preempt: bool) -> Vec<Option<&'a Node>> {
        let Template { next, admission: Admission { spec, .. }, .. } = template;
        let mut attempt = self.scheduler.attempt(template.pod(), &[]);
        attempt.may_preempt = may_preempt;
        // A pod that names its node passes no scheduler, so only the kubelet can object.
        let named = self.named_node(template);
        let is_open = |node: &Node| node.spec.taints.iter().all(|taint| seconds_until_evicted(spec, taint) != Some(0));
        let choose = |each: &Waiting<'a>| match (each.only, named) {
            (Some(node), _) => attempt.has_room_on(node).then_some(node),
            (_, Some(node)) => (attempt.has_room_on(node) && is_open(node)).then_some(node),
            _ => {
                attempt.volumes = next.volumes(self.cx, Some(each.pod));
                attempt.choose(self.sample, &next.replaced[..next.replaced.len().min(MAX_SIBLINGS)])
            }
        };
        pods.iter().map(choose).collect()
    }

    fn named_node(&self, template: &Template<'a>) -> Option<&'a Node> {
        Some(&template.admission.spec.node_name)
            .filter(|name| !name.is_empty())
            .and_then(|name| self.cx.inventory.get("", name))
    }

    fn preempt(&mut self, template: &Template<'a>, each: Waiting<'a>) -> Option<()> {
        let node = self.choose(template, &[each], true)[0].filter(|_| self.named_node(template).is_none())?;
        for victim in self.scheduler.victims(template.pod(), node)? {
            if victim.is_active() {
                self.remark(Remark::Preempted, self.cx.index.subject_of(victim));
                self.evict(victim, &text!("to make room for {}, which has a higher priority", each.subject));
            }
            self.scheduler.unbind(victim);
        }
        self.start(each, node);
        Some(())
    }

    pub(super) fn start(&mut self, Waiting { pod, subject, .. }: Waiting<'a>, node: &Node) {
        self.scheduler.bind(pod, node);
        if pod.is_ready() || self.was_stranded(pod) {
            self.count_ready(pod, subject, 1);
        }
        if self.scheduler.is_drained(node) && !subject.is(Kind::DaemonSet) {
            self.remark(Remark::Returns, subject);
        }
    }

    /// Words why the pods that are left find no node. `away` is the one node that is being drained, if it goes by turns.
    pub(super) fn report_stuck(&mut self, away: Option<&'a str>) {
        let is_of_this_turn =
            |each: &&Waiting<'a>| away.is_none_or(|name| each.home.is_some_and(|home| home.metadata.name == name));
        for (template, pods) in self.by_template(self.stuck.iter().filter(is_of_this_turn).copied().collect()) {
            let subject = template.next.subject;
            let which = match (pods.len(), template.next.copies) {
                (1, ..=1) => "Its pod would be evicted, and the replacement".into(),
                (pods, copies) if i32::try_from(pods) == Ok(copies) => {
                    text!("All {} of its pods would be evicted, and", pods)
                }
                (pods, copies) => text!("Of its {}, {} would be evicted and", count(copies, "pod"), pods),
            };
            let is_down = self.ready.get(&subject) == Some(&0) && is_long_running(pods[0].pod);
            self.report(&template, &pods, &which, if is_down { "It would have no ready pod." } else { "" });
            if let (Some((draft, nodes)), Some(node)) = (self.unplaced.get_mut(&subject), away) {
                // That one replica waits for its node is usual in an upgrade.
                let earlier = draft.severity.filter(|_| !nodes.is_empty());
                draft.severity = earlier.max(Some(if is_down { Severity::High } else { Severity::Medium }));
                nodes.push(node);
            }
        }
    }

    /// `which` starts the sentence "… would find no node".
    pub(super) fn report(&mut self, template: &Template<'a>, pods: &[Waiting<'a>], which: &Text, impact: &'static str) {
        let Template { next, admission, .. } = template;
        for each in pods {
            self.record(each.pod, each.subject, Fate::Pending);
        }
        let Some(first) = pods.first().filter(|_| !self.unplaced.contains_key(&next.subject)) else { return };
        let mut attempt = self.scheduler.attempt(template.pod(), &[]);
        let shortfall = if let Some(node) = first.only.or(self.named_node(template)) {
            attempt.shortfall_on(pods.len(), node)
        } else {
            attempt.volumes = next.volumes(self.cx, Some(first.pod));
            attempt.shortfall(pods.len(), first.home)
        };
        let Some(shortfall) = shortfall else { return };
        let is_relieved = scheduling_will_fail::may_get_a_node(self.cx, &shortfall);
        let draft = scheduling_will_fail::describe(self.cx, &self.scheduler, (next, admission), &shortfall, which)
            .remark(impact)
            .severity(if is_relieved { Severity::Medium } else { Severity::High });
        self.unplaced.insert(next.subject, (draft, Vec::new()));
    }
}

/// Adds during which turns of a drain it happens.
pub(super) fn name_nodes((draft, nodes): (Draft, Vec<&str>)) -> Draft {
    match list_some(nodes.into_iter().dedup().map(Text::node), 5) {
        none if none.is_empty() => draft,
        nodes => draft.remark(text!("That lasts while one of these nodes is away: {}.", nodes)),
    }
}

/// In the middle of a rollout, each ReplicaSet replaces its own pods.
pub(super) fn has_revisions(workload: Workload<'_>) -> bool {
    let replicas = workload.replicas();
    workload.kind() == Kind::Deployment && replicas.updated < replicas.existing && !workload.is_from_manifest()
}
