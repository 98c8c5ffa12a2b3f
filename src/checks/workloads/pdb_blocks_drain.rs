use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;

use super::budget_manifests;
use crate::checks::framework::prelude::*;
use crate::control_plane::eviction::{self, Budgets, EvictionRefusal, counts_by_scale, desired_healthy, is_observed};
use crate::report::Subject;

pub(crate) const CHECK: Check = Check {
    id: CheckId::PDB_BLOCKS_DRAIN,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::PodDisruptionBudget]])
        .uses(&[Kind::Pod, Kind::Node, Kind::Deployment, Kind::StatefulSet, Kind::DeploymentConfig])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A PodDisruptionBudget makes the eviction API refuse a pod that a drain would evict. A budget is \
                reported if it requires all of its pods to be available, if it shares a pod with another budget, if \
                the disruption controller cannot count its pods or has not processed it, or if too many of its pods \
                have been down for 10 minutes. A budget that requires all of its pods is only `low` if an operator or \
                the platform created it, until the node of one of those pods is cordoned. In manifests, the check \
                reports a budget that requires every replica, and a selector that looks like a typo for the labels of \
                a pod template.",
        why: "Draining a node with one of its pods waits forever, which stops upgrades and scale-downs.",
        expected: "Every running pod has at most one PodDisruptionBudget, which allows at least one disruption.",
        fix: "Run more replicas or relax `minAvailable` or `maxUnavailable`, give each pod only one \
              PodDisruptionBudget, or bring back the pods that are down.",
        limits: "The check ignores DaemonSet pods and mirror pods, which a drain does not evict, and Pending or \
                 finished pods, which budgets do not protect. A budget for a KubeVirt VM, or an operator's budget for \
                 a primary that has a ready standby, is not reported until the pod's node is cordoned, because the \
                 operator moves the pod at that point. A webhook can also refuse evictions, which the check does not \
                 see.",
    },
    run,
};

const GRACE: i64 = 10 * MINUTE;
/// Two budgets on a pod are a fault already, so more than a few are not looked for.
pub(crate) const MAX_BUDGETS: usize = 5;
/// Leaves room among the related objects for other budgets, pods and nodes.
const MAX_WORKLOADS: usize = 6;

/// A budget with what it covers.
struct Guard<'a> {
    budget: &'a PodDisruptionBudget,
    pods: Vec<&'a Pod>,
    /// Those that a drain would ask for, and not get.
    blocked: Vec<&'a Pod>,
    /// The first pod that it shares, with all of that pod's budgets.
    shared: Option<(&'a Pod, Vec<&'a PodDisruptionBudget>)>,
}

/// By namespace and controller.
type ReadyPods<'a> = HashMap<(&'a str, &'a OwnerReference), usize>;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let ready = LazyCell::new(|| ready_by_controller(cx.all()));
    let drafts = guards(cx)
        .iter()
        .filter_map(|guard| guard.judge(cx, || guard.has_standby(&ready)))
        .chain(budget_manifests::judge(cx))
        .collect();
    preferring(drafts, budget_manifests::judge_stored(cx))
}

/// What a drain needs to know of the budgets as they stand before it.
pub(crate) struct Guards<'a> {
    all: HashMap<Ref<'a>, Guard<'a>>,
    ready: OnceCell<ReadyPods<'a>>,
}

impl<'a> Guards<'a> {
    pub(crate) fn new(cx: &Context<'a>) -> Self {
        Self {
            all: guards(cx).into_iter().map(|guard| (guard.budget.reference(), guard)).collect(),
            ready: OnceCell::new(),
        }
    }

    /// Whether an operator moves its pod once the node is cordoned.
    pub(crate) fn gives_way(&self, cx: &Context<'a>, budget: &'a PodDisruptionBudget) -> bool {
        let guard = &self.all[&budget.reference()];
        is_for_a_vm(budget) || (budget.metadata.custom_owner().is_some() && self.has_standby(cx, guard))
    }

    fn has_standby(&self, cx: &Context<'a>, guard: &Guard<'a>) -> bool {
        guard.has_standby(self.ready.get_or_init(|| ready_by_controller(cx.all())))
    }

    /// For a budget that keeps these pods on these nodes.
    pub(crate) fn describe(&self, cx: &Context<'a>, budget: &'a PodDisruptionBudget, kept: &[(&Pod, &str)]) -> Draft {
        let guard = &self.all[&budget.reference()];
        let waits = || {
            let message = text!(
                "With {}, it needs {} to stay ready, and those that are evicted first do not come back.",
                guard.demand(),
                count(budget.status.desired_healthy, "pod")
            );
            (guard.with_workloads(cx, guard.draft("would wait for pods that cannot be rescheduled", message)))
                .evidence("disruption budget", guard.demand())
                .advise(
                    "Make sure that the evicted pods can run elsewhere. Relaxing the PodDisruptionBudget would only \
                     take more of them down.",
                )
                .verify(Command::get(budget.reference()))
        };
        let nodes = kept.iter().map(|(_, node)| *node).unique().collect_vec();
        let pods = list_some(kept.iter().map(|(pod, _)| &pod.metadata.name).unique(), 3);
        let names = list_some(nodes.iter().map(|node| Text::node(node)), 5);
        (guard.judge(cx, || self.has_standby(cx, guard)).unwrap_or_else(waits))
            .remark(text!("The drain of {} would hang at {}.", names, pods))
            .related(nodes.iter().map(|node| Ref::new(Kind::Node, "", node)))
            .pending_unless(true)
            .severity(Severity::High)
    }
}

fn is_for_a_vm(budget: &PodDisruptionBudget) -> bool {
    budget.metadata.custom_owner().is_some_and(|owner| owner.kind == "VirtualMachineInstance")
}

fn ready_by_controller<'a>(pods: impl Iterator<Item = &'a Pod>) -> ReadyPods<'a> {
    let ready = pods.filter(|pod| pod.is_active() && pod.is_ready());
    ready.filter_map(|pod| Some((&*pod.metadata.namespace, pod.metadata.controller()?))).counts()
}

fn guards<'a>(cx: &Context<'a>) -> Vec<Guard<'a>> {
    let (budgets, all) = (Budgets::new(cx.inventory), cx.all::<PodDisruptionBudget>());
    let mut guards =
        all.clone().map(|budget| Guard { budget, pods: Vec::new(), blocked: Vec::new(), shared: None }).collect_vec();
    let positions: HashMap<_, _> = all.clone().map(Resource::reference).zip(0..).collect();
    let namespaces = all.map(|budget| &budget.metadata.namespace).dedup();
    for pod in namespaces.flat_map(|namespace| cx.inventory.in_namespace::<Pod>(namespace)) {
        let covering = budgets.covering(pod).filter(|budget| !is_inert(budget)).take(MAX_BUDGETS).collect_vec();
        let refusal = eviction::refusal(pod, &covering).filter(|_| eviction::is_drained(pod));
        for budget in &covering {
            let guard: &mut Guard<'a> = &mut guards[positions[&budget.reference()]];
            guard.pods.push(pod);
            guard.blocked.extend(refusal.map(|_| pod));
            if refusal == Some(EvictionRefusal::SeveralBudgets) {
                guard.shared.get_or_insert_with(|| (pod, covering.clone()));
            }
        }
    }
    guards
}

/// In `policy/v1beta1` an empty selector covered nothing, which only the counts show.
pub(crate) fn is_inert(budget: &PodDisruptionBudget) -> bool {
    let PodDisruptionBudget { spec, status, .. } = budget;
    let has_counted_none = is_observed(budget) && status.expected_pods == 0 && status.current_healthy == 0;
    spec.selector == Some(LabelSelector::default()) && has_counted_none && sync_failure(budget).is_none()
}

pub(super) fn demand(spec: &BudgetSpec) -> Text {
    match (&spec.min_available, &spec.max_unavailable) {
        (Some(least), _) => text!("minAvailable {}", least),
        (_, Some(most)) => text!("maxUnavailable {}", most),
        _ => "neither minAvailable nor maxUnavailable".into(),
    }
}

/// With how many replicas, if any, the budget would allow an eviction.
pub(super) fn enough_replicas(spec: &BudgetSpec, size: i32) -> Option<i32> {
    (size..size.saturating_add(100)).find(|more| desired_healthy(spec, *more) < *more)
}

pub(crate) fn sync_failure(budget: &PodDisruptionBudget) -> Option<&Condition> {
    budget.status.conditions.of_type("DisruptionAllowed").filter(|allowed| allowed.reason == "SyncFailed")
}

impl<'a> Guard<'a> {
    fn judge(&self, cx: &Context<'a>, has_standby: impl Fn() -> bool) -> Option<Draft> {
        let (subject, PodDisruptionBudget { metadata, spec, status }) = (self.budget.reference(), self.budget);
        // Without its pods, the status has to do.
        let lacks_pods =
            self.pods.is_empty() && (status.current_healthy > 0 || !cx.has_all(Kind::Pod, subject.namespace));
        let allows_none =
            status.disruptions_allowed == 0 && (status.expected_pods > 0 || sync_failure(self.budget).is_some());
        if self.blocked.is_empty() && !(lacks_pods && allows_none) {
            return None;
        }
        let draft = if let Some((pod, budgets)) = &self.shared {
            self.for_overlap(pod, budgets)
        } else if !is_in_use(cx, metadata) {
            return None;
        } else if let Some(failure) = sync_failure(self.budget) {
            self.for_uncounted("The disruption controller fails to count its pods, so it allows no eviction.")
                .pending_unless(cx.has_lasted(failure.last_transition_time, GRACE))
                .condition(failure)
        } else if !is_observed(self.budget) {
            self.for_unobserved(cx)
        } else if status.expected_pods == 0 {
            let is_uncountable =
                !counts_by_scale(spec) || self.blocked.iter().any(|pod| pod.metadata.controller().is_none());
            is_uncountable.then(|| self.for_uncounted("Its status has expectedPods 0, so it allows no eviction."))?
        } else {
            let subjects = self.pods.iter().map(|pod| cx.index.subject_of(pod)).unique();
            let workloads = subjects.filter_map(|subject| cx.index.workload(subject)).collect_vec();
            match self.full_size(&workloads) {
                size if status.desired_healthy >= size => self.for_every_pod(cx, size, has_standby)?,
                _ => self.for_outage(cx, &workloads, lacks_pods)?,
            }
        };
        let BudgetStatus { expected_pods, current_healthy, desired_healthy, .. } = status;
        Some(
            self.with_workloads(cx, draft)
                .evidence("disruption budget", self.demand())
                .evidence(
                    "pods",
                    text!("{} expected, {} healthy, {} required", expected_pods, current_healthy, desired_healthy),
                )
                .evidence("cannot be evicted", list_some(self.blocked.iter().map(|pod| &pod.metadata.name), 3))
                .evidence("cordoned nodes", list_some(self.cordoned_nodes(cx).map(Text::node), 3))
                .verify(
                    self.shared
                        .iter()
                        .flat_map(|(_, budgets)| budgets)
                        .filter(|other| other.reference() != subject)
                        .fold(Command::get(subject), |command, other| command.and(other.reference())),
                ),
        )
    }

    /// Puts the workloads whose pods it covers first among the related objects, where pods cannot crowd them out.
    fn with_workloads(&self, cx: &Context<'a>, mut draft: Draft) -> Draft {
        let others = std::mem::take(&mut draft.related);
        let workloads = self.blocked.iter().chain(&self.pods).map(|pod| cx.index.subject_of(pod)).unique();
        let workloads = workloads.take(MAX_WORKLOADS).collect_vec();
        draft.related(workloads.into_iter().chain(others.iter().map(Subject::as_ref)).unique())
    }

    fn demand(&self) -> Text {
        demand(&self.budget.spec)
    }

    fn cordoned_nodes(&self, cx: &Context<'a>) -> impl Iterator<Item = &'a str> {
        let nodes = self.blocked.iter().filter_map(|pod| cx.inventory.get::<Node>("", &pod.spec.node_name));
        nodes.filter(|node| is_in_maintenance(node)).map(|node| &*node.metadata.name).unique()
    }

    /// How many pods it covers when all that are asked for are there.
    fn full_size(&self, workloads: &[Workload<'a>]) -> i32 {
        let expected = self.budget.status.expected_pods;
        if counts_by_scale(&self.budget.spec) {
            return expected;
        }
        // A StatefulSet's pod comes back under its own name, so it is never counted twice.
        let is_gone =
            |pod: &&&Pod| !pod.is_active() && pod.metadata.controller().is_none_or(|owner| owner.kind != "StatefulSet");
        let gone = i32::try_from(self.pods.iter().filter(is_gone).count()).unwrap_or(i32::MAX);
        let missing =
            workloads.iter().map(|each| each.replicas().wanted.saturating_sub(each.replicas().existing).max(0));
        missing.fold(expected.saturating_sub(gone).max(self.budget.status.current_healthy), i32::saturating_add)
    }

    /// Whether it picks pods by their role, and their controller has a ready one in another.
    fn has_standby(&self, ready: &ReadyPods<'a>) -> bool {
        let mut keys = self.budget.spec.selector.iter().flat_map(|selector| selector.match_labels.pairs());
        let is_by_role =
            keys.any(|(key, value)| key.to_lowercase().contains("role") || ["primary", "leader"].contains(&value));
        let own = ready_by_controller(self.pods.iter().copied());
        is_by_role && own.iter().any(|(controller, covered)| ready.get(controller) > Some(covered))
    }

    fn draft(&self, fault: &'static str, message: impl Into<Text>) -> Draft {
        let subject = self.budget.reference();
        Draft::new(subject, text!("PodDisruptionBudget {} {}", subject.name, Text::from(fault)), message)
    }

    fn change(&self, draft: Draft, advice: impl Into<Text>, spec: &serde_json::Value) -> Draft {
        let patch = Command::on("patch", self.budget.reference()).merge_patch(&json!({"spec": spec}));
        draft.change_object(self.budget.reference(), &self.budget.metadata, advice, patch)
    }

    fn all_but_one(&self) -> serde_json::Value {
        let active = self.pods.iter().filter(|pod| pod.is_active()).count();
        json!({"maxUnavailable": null, "minAvailable": active.saturating_sub(1)})
    }

    fn for_overlap(&self, pod: &Pod, budgets: &[&'a PodDisruptionBudget]) -> Draft {
        let names = join(budgets.iter().map(|budget| &budget.metadata.name).sorted(), " and ");
        let message = text!(
            "Pod {} is covered by more than one PodDisruptionBudget. The eviction API refuses to evict such a pod, \
             whatever they allow.",
            pod.metadata.name
        );
        Draft::new(self.budget.reference(), text!("PodDisruptionBudgets {} cover the same pods", names), message)
            .with_faults(["shares pods"])
            .related(budgets.iter().map(|budget| budget.reference()).filter(|other| *other != self.budget.reference()))
            .advise(
                "Delete all but one of these PodDisruptionBudgets, or narrow their selectors until each pod has only \
                 one.",
            )
    }

    fn for_uncounted(&self, message: &'static str) -> Draft {
        let draft = self.draft("cannot count the pods", message);
        let advice =
            "Use a whole number in minAvailable: the other forms need every pod to have an owner that can be scaled.";
        let spec = &self.budget.spec;
        if spec.min_available.is_some() && !counts_by_scale(spec) {
            draft.advise("Correct what its condition reports.")
        } else if self.pods.is_empty() {
            draft.advise(advice)
        } else {
            self.change(draft, advice, &self.all_but_one())
        }
    }

    fn for_unobserved(&self, cx: &Context<'a>) -> Draft {
        let PodDisruptionBudget { metadata, status, .. } = self.budget;
        let message = text!(
            "The PodDisruptionBudget is at generation {}, but its observedGeneration is {}. Evictions are refused \
             until the disruption controller catches up.",
            metadata.generation,
            status.observed_generation
        );
        self.draft("has not been processed", message)
            .pending_unless(cx.has_lasted(metadata.creation_timestamp, GRACE))
            .advise("That takes a moment after an edit. If it lasts, see whether kube-controller-manager renews its lease, and read its log.")
            .command(Command::fixed("kubectl get lease kube-controller-manager -n kube-system -o yaml"))
    }

    fn for_every_pod(&self, cx: &Context<'a>, size: i32, has_standby: impl Fn() -> bool) -> Option<Draft> {
        let PodDisruptionBudget { metadata, spec, .. } = self.budget;
        let is_draining = self.cordoned_nodes(cx).next().is_some();
        if !is_draining && (is_for_a_vm(self.budget) || has_standby()) {
            return None;
        }
        let is_by_design = metadata.custom_owner().is_some() || is_platform_namespace(&metadata.namespace);
        let is_rounded =
            spec.min_available.as_ref().is_some_and(|least| !least.text.is_empty() && least.text != "100%");
        let message = text!(
            "With {} and {}, all of its pods must stay available{}. It allows 0 disruptions, which blocks node drains.",
            self.demand(),
            count(size, "pod"),
            is_rounded.then(|| text!(", as the percentage rounds up to {}", size))
        );
        let draft = self.draft("never allows an eviction", message);
        let draft = draft.severity(if is_by_design && !is_draining { Severity::Low } else { Severity::Medium });
        if let Some(owner) = metadata.custom_owner() {
            return Some(draft.advise(text!(
                "The operator of {} manages this PodDisruptionBudget and reverts edits to it. See what it needs to \
                 let a pod go, such as a second instance or a maintenance setting.",
                owner.reference()
            )));
        }
        let draft = match enough_replicas(spec, size).filter(|_| !has_standby()) {
            Some(enough) => draft.advise(text!("With {}, it would allow one eviction.", count(enough, "replica"))),
            None => draft.advise("More replicas would not help."),
        };
        let scalable = ["ReplicaSet", "ReplicationController", "StatefulSet"];
        let is_scalable = |pod: &&Pod| pod.metadata.controller().is_some_and(|owner| scalable.contains(&&*owner.kind));
        let is_relative = self.pods.iter().all(is_scalable) && !has_standby();
        let lowered = if is_relative { json!({"minAvailable": null, "maxUnavailable": 1}) } else { self.all_but_one() };
        Some(self.change(draft, "If one pod may be down during a drain, relax the PodDisruptionBudget.", &lowered))
    }

    fn for_outage(&self, cx: &Context<'a>, workloads: &[Workload<'a>], lacks_pods: bool) -> Option<Draft> {
        let (subject, status) = (self.budget.reference(), &self.budget.status);
        let outage = Outage::of(cx, &self.pods, workloads);
        let since = status.conditions.of_type("DisruptionAllowed").map(|allowed| allowed.last_transition_time);
        (outage.is_seen() || (lacks_pods && !cx.has_all(Kind::Pod, subject.namespace))).then_some(())?;
        let message = text!(
            "The PodDisruptionBudget requires {} and has {} out of {}, so it allows no eviction.",
            count(status.desired_healthy, "healthy pod"),
            status.current_healthy,
            status.expected_pods
        );
        let draft = outage
            .draft(cx, subject, text!("the pods of PodDisruptionBudget {} are not ready", subject.name), message)
            .pending_unless(outage.has_lasted(cx, since.unwrap_or_default(), GRACE))
            .advise("Drains continue by themselves once enough pods are ready.");
        Some(if self.blocked.iter().any(|pod| !pod.is_ready()) {
            let advice = "The PodDisruptionBudget also blocks the eviction of pods that are not ready. To let a drain evict \
                 those, set unhealthyPodEvictionPolicy to AlwaysAllow.";
            self.change(draft, advice, &json!({"unhealthyPodEvictionPolicy": "AlwaysAllow"}))
        } else {
            draft
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(name: &str, [expected, healthy, desired, allowed]: [i32; 4]) -> String {
        let status = format!(
            "expectedPods: {expected}, currentHealthy: {healthy}, desiredHealthy: {desired}, disruptionsAllowed: {allowed}"
        );
        let spec = format!("minAvailable: {desired}, selector: {{matchLabels: {{app: {name}}}}}");
        format!("{{kind: PodDisruptionBudget, metadata: {name}, spec: {{{spec}}}, status: {{{status}}}}}")
    }

    fn causes(objects: &[&str]) -> String {
        cluster_of(objects).drafts(&CHECK).iter().map(|draft| &draft.cause).join("; ")
    }

    #[test]
    fn tells_a_budget_that_can_never_allow_from_one_whose_pods_are_down() {
        let cluster = cluster_of(&[
            &budget("lost", [2, 1, 1, 0]),
            &pod("lost-0", ON_DEAD_NODE),
            &pod("lost-1", READY),
            DEAD_NODE,
            &budget("short", [1, 1, 1, 0]),
            &set("short", 2, 1, 1),
            &pod("short-0", READY),
            &budget("single", [1, 1, 1, 0]),
            &budget("roomy", [3, 3, 2, 1]),
            &budget("empty", [0, 0, 1, 0]),
            &budget("rolling", [2, 1, 1, 0]),
            &pod("rolling-0", STARTING),
            &pod("rolling-1", READY),
            &budget("pending", [1, 0, 1, 0]),
            &pod("pending-0", "status: {phase: Pending}"),
        ]);
        let expected = [
            "lost: pods are on a node that is not ready <- node-not-ready dead",
            "short: the pods of PodDisruptionBudget short are not ready <- workload-unavailable short",
            "single: PodDisruptionBudget single never allows an eviction",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
    }

    #[test]
    fn relates_the_workloads_whose_pods_it_covers() {
        for counts in [[2, 2, 2, 0], [2, 1, 1, 0]] {
            let cluster = cluster_of(&[&budget("db", counts), &pod("db-0", READY), &pod("db-1", UNREADY)]);
            assert_eq!(cluster.drafts(&CHECK)[0].related[0].as_ref(), Ref::new(Kind::StatefulSet, "shop", "db"));
        }
    }

    #[test]
    fn reports_every_way_to_block_but_only_for_pods_that_a_drain_evicts() {
        let (ready, roomy, strict) = (pod("web-0", READY), budget("web", [2, 2, 1, 1]), budget("web", [1, 1, 1, 0]));
        let twin = roomy.replace("metadata: web", "metadata: all").replace("{matchLabels: {app: web}}", "{}");
        assert!(causes(&[&ready, &roomy, &twin]).starts_with("PodDisruptionBudgets all and web cover the same pods"));
        assert_eq!(causes(&[&ready.replace("StatefulSet", "DaemonSet"), &strict, &twin]), "");

        let evicted = pod("web-1", "status: {phase: Failed}").replace("StatefulSet", "ReplicaSet");
        assert_eq!(
            causes(&[&ready, &evicted, &budget("web", [2, 1, 1, 0])]),
            "PodDisruptionBudget web never allows an eviction"
        );

        let edited = roomy.replace("metadata: web", "metadata: {name: web, generation: 2}");
        let at = |generation| edited.replace("status: {", &format!("status: {{observedGeneration: {generation}, "));
        assert_eq!(
            [causes(&[&ready, &at(1)]), causes(&[&ready, &at(2)])],
            ["PodDisruptionBudget web has not been processed", ""]
        );

        let relative = budget("web", [0, 1, 0, 0]).replace("minAvailable: 0", "maxUnavailable: 1");
        let bare = ready.replace("controller: true", "controller: false");
        assert_eq!(causes(&[&bare, &relative]), "PodDisruptionBudget web cannot count the pods");

        let (down, unmet) = (pod("web-0", UNREADY), budget("web", [2, 0, 1, 0]));
        assert!(cluster_of(&[&down, &unmet]).drafts(&CHECK)[0].fix.to_string().contains("AlwaysAllow"));
        assert_eq!(causes(&[&down, &unmet.replace("spec: {", "spec: {unhealthyPodEvictionPolicy: AlwaysAllow, ")]), "");
    }

    #[test]
    fn says_whether_more_replicas_would_help() {
        let fix = |demand| {
            let budget = budget("web", [3, 3, 3, 0]).replace("minAvailable: 3", demand);
            cluster_of(&[&pod("web-0", READY), &budget]).drafts(&CHECK)[0].fix.to_string()
        };
        assert!(fix("minAvailable: 80%").starts_with("With 5 replicas"));
        assert!(fix("maxUnavailable: 0").starts_with("More replicas would not help"));
    }

    #[test]
    fn a_primary_with_a_standby_is_left_to_its_operator_until_a_drain_waits() {
        let primary =
            pod("db-0", &format!("spec: {{nodeName: a}}, {READY}")).replace("labels: {", "labels: {role: primary, ");
        let (budget, standby) = (budget("db", [1, 1, 1, 0]).replace("app: db", "role: primary"), pod("db-1", READY));
        let cordoned = "{kind: Node, metadata: a, spec: {unschedulable: true}}";
        assert_eq!(causes(&[&budget, &primary, &standby]), "");
        assert_eq!(causes(&[&budget, &primary]), "PodDisruptionBudget db never allows an eviction");
        assert_eq!(causes(&[&budget, &primary, &standby, cordoned]), "PodDisruptionBudget db never allows an eviction");
    }
}
