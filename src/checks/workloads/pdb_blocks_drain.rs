use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::inventory::LabelIndex;

pub(crate) const CHECK: Check = Check {
    id: CheckId::PDB_BLOCKS_DRAIN,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::PodDisruptionBudget]])
        .uses(&[Kind::Pod, Kind::Node, Kind::Deployment, Kind::StatefulSet, Kind::DeploymentConfig])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A PodDisruptionBudget allows no eviction. Either it never can, as it demands every pod, or too many of \
                its pods have been down for 10 minutes. The first is `low` if an operator or the platform made the budget.",
        why: "Draining a node with one of its pods waits forever, which stops upgrades and scale-downs.",
        expected: "Every budget that covers running pods allows at least one disruption.",
        fix: "Run more replicas or lower the budget's demand; or bring back the pods that are down.",
        limits: "Some operators block eviction on purpose, and move the pod themselves when its node is cordoned. Pods \
                 that two budgets cover cannot be evicted either, which is not looked for.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let index = LabelIndex::of_pods(cx.inventory);
    let blocking = cx.all::<PodDisruptionBudget>().filter(|budget| {
        budget.status.disruptions_allowed == 0 && (budget.status.expected_pods > 0 || sync_failure(budget).is_some())
    });
    blocking
        .filter_map(|budget| {
            let pods = index.selected(&budget.metadata.namespace, budget.spec.selector.as_ref()?);
            judge(cx, budget, &pods)
        })
        .collect()
}

fn sync_failure(budget: &PodDisruptionBudget) -> Option<&Condition> {
    budget.status.conditions.of_type("DisruptionAllowed").filter(|allowed| allowed.reason == "SyncFailed")
}

fn judge<'a>(cx: &Context<'a>, budget: &'a PodDisruptionBudget, pods: &[&'a Pod]) -> Option<Draft> {
    let (subject, PodDisruptionBudget { metadata, spec, status }) = (budget.reference(), budget);
    // Eviction does not consult the budget for a pod that is pending, finished or already deleted.
    let is_guarded = |pod: &&Pod| {
        pod.is_active()
            && pod.status.phase == "Running"
            && (pod.is_ready() || spec.unhealthy_pod_eviction_policy != "AlwaysAllow")
    };
    let knows_pods = cx.has_all(Kind::Pod, subject.namespace);
    if status.current_healthy == 0 && knows_pods && !pods.iter().any(is_guarded) {
        return None;
    }
    let demand = match (&spec.min_available, &spec.max_unavailable) {
        (Some(least), _) => text!("minAvailable {}", least),
        (_, most) => text!("maxUnavailable {}", most.clone().unwrap_or_default()),
    };
    let subjects = pods.iter().map(|pod| cx.index.subject_of(pod)).unique();
    let workloads: Vec<_> = subjects.filter_map(|subject| cx.index.workload(subject)).collect();
    // With a whole number in `minAvailable`, the status expects only the pods that exist, not those that are asked for.
    let missing = workloads.iter().map(|each| each.replicas().wanted.saturating_sub(each.replicas().existing).max(0));
    let wanted = missing.fold(status.expected_pods, i32::saturating_add);
    let draft = if let Some(failure) = sync_failure(budget) {
        Draft::new(
            subject,
            text!("budget {} cannot count its pods", subject.name),
            "The budget cannot be computed, so it allows no eviction.",
        )
        .pending_unless(cx.has_lasted(failure.last_transition_time, 10 * MINUTE))
        .condition(failure)
        .advise("Use a whole number in minAvailable: the other forms need pods whose owner can be scaled.")
    } else if status.desired_healthy >= wanted {
        let is_by_design = metadata.custom_owner().is_some() || is_platform_namespace(subject.namespace);
        let message =
            text!("With {} and {}, the budget never allows an eviction.", demand, count(status.expected_pods, "pod"));
        Draft::new(subject, text!("budget {} demands every pod", subject.name), message)
            .severity(if is_by_design { Severity::Low } else { Severity::Medium })
            .advise("Run more replicas than the budget demands, or set maxUnavailable to 1 in its place and accept the gap.")
    } else {
        let outage = Outage::of(cx, pods, &workloads);
        let since = status.conditions.of_type("DisruptionAllowed").map(|allowed| allowed.last_transition_time);
        (outage.is_seen() || !knows_pods).then_some(())?;
        let message = text!(
            "Only {} of {} healthy, so the budget allows no eviction.",
            status.current_healthy,
            count(status.expected_pods, "pod")
        );
        outage
            .draft(cx, subject, text!("pods under budget {} are not ready", subject.name), message)
            .pending_unless(outage.has_lasted(cx, since.unwrap_or_default(), 10 * MINUTE))
            .advise("Drains go on by themselves once enough pods are ready.")
    };
    let counts = text!(
        "{} expected, {} healthy, {} demanded",
        status.expected_pods,
        status.current_healthy,
        status.desired_healthy
    );
    Some(draft.evidence("budget", demand).evidence("pods", counts).verify(Command::get(subject)))
}

#[test]
fn tells_a_budget_that_can_never_allow_from_one_whose_pods_are_down() {
    let budget = |name, [expected, healthy, desired, allowed]: [i32; 4]| {
        let status = format!(
            "expectedPods: {expected}, currentHealthy: {healthy}, desiredHealthy: {desired}, disruptionsAllowed: {allowed}"
        );
        let spec = format!("minAvailable: {desired}, selector: {{matchLabels: {{app: {name}}}}}");
        format!("{{kind: PodDisruptionBudget, metadata: {name}, spec: {{{spec}}}, status: {{{status}}}}}")
    };
    let cluster = cluster_of(&[
        &budget("lost", [2, 1, 1, 0]),
        &pod("lost-0", ON_DEAD_NODE),
        DEAD_NODE,
        &budget("short", [1, 1, 1, 0]),
        &set("short", 2, 1, 1),
        &pod("short-0", READY),
        &budget("single", [1, 1, 1, 0]),
        &budget("roomy", [3, 3, 2, 1]),
        &budget("empty", [0, 0, 1, 0]),
        &budget("rolling", [2, 1, 1, 0]),
        &pod("rolling-0", STARTING),
        &budget("pending", [1, 0, 1, 0]),
        &pod("pending-0", "status: {phase: Pending}"),
    ]);
    let expected = [
        "lost: its pods' node is not ready <- node-not-ready dead",
        "short: pods under budget short are not ready <- workload-unavailable short",
        "single: budget single demands every pod",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
