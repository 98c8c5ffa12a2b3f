use super::health::prelude::*;

pub const CHECK: Check = Check {
    id: "pod-stuck-terminating",
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(&["FailedKillPod"]),
    manual: Manual {
        finds: "A deleted pod is still there 5 minutes after the end of its own grace period.",
        why: "It keeps its name, its volumes and its share of quota. A StatefulSet cannot replace it, and drains and \
              namespace deletions wait for it.",
        expected: "A deleted pod is gone within its `terminationGracePeriodSeconds`.",
        fix: "Bring back its node, the container runtime, or the controller that owns its finalizer. Force the deletion \
              only when the containers are known to have stopped.",
        limits: "It cannot tell whether the containers still run.",
    },
    run,
};

/// The Job controller rightly keeps this finalizer until the pod has stopped.
const JOB_TRACKING: &str = "batch.kubernetes.io/job-tracking";

fn run(cx: &Context<'_>) -> Vec<Draft> {
    ailing(cx, FaultKind::StuckTerminating).map(|ailing| describe(cx, &ailing)).collect()
}

fn describe<'a>(cx: &Context<'a>, ailing: &Ailing<'a>) -> Draft {
    // A pod that a dead node does not account for must not be folded under one.
    let pods = || ailing.faults.iter().map(|fault| fault.pod);
    let pod = pods().find(|pod| dead_node(cx, &pod.spec.node_name).is_none()).unwrap_or(ailing.first().pod);
    let (node, finalizers) = (&pod.spec.node_name, pod.metadata.finalizers.join(", "));
    let message = format!("{} should have been gone by {}.", ailing.pods(), pod.metadata.deletion_timestamp);
    let draft = if let Some(node) = dead_node(cx, node) {
        ailing
            .draft("its pods' node is not ready", message)
            .caused_by("node-not-ready", node.reference())
            .advise("Only the node's kubelet can confirm that the pod has stopped. Bring the node back, or delete it.")
    } else if finalizers.is_empty() || (finalizers == JOB_TRACKING && !pod.is_finished()) {
        ailing
            .draft(format_args!("node {node} does not stop deleted pods"), message)
            .advise(format_args!(
                "Look on node {node} for a hung container or unmount, in the logs of the kubelet and the runtime."
            ))
            .command(Command::events(pod.reference()))
    } else {
        ailing
            .draft(format_args!("finalizer {finalizers} is not removed"), message)
            .advise("Repair the controller that owns the finalizer. If it is gone for good, remove the finalizer from the pod, which skips its clean-up.")
    };
    draft
        .evidence("node", node)
        .evidence("finalizers", finalizers)
        .evidence("last warning", last_event(cx, pod, &["FailedKillPod"]).map_or("", Event::text))
        .verify(Command::get(pod.reference()).jsonpath("{.metadata.deletionTimestamp} {.metadata.finalizers}"))
}

#[test]
fn blames_the_node_or_the_finalizer_once_the_pods_own_grace_is_over() {
    let scene = scene_of(&[
        "{kind: Pod, metadata: {name: held, deletionTimestamp: OLD, finalizers: [example.com/drain]}}",
        "{kind: Pod, metadata: {name: hung, deletionTimestamp: OLD}, spec: {nodeName: alive}}",
        "{kind: Pod, metadata: {name: lost, deletionTimestamp: OLD}, spec: {nodeName: dead}}",
        "{kind: Pod, metadata: {name: leaving, deletionTimestamp: NEW}}",
        "{kind: Pod, metadata: {name: draining, deletionTimestamp: '2026-12-01T15:00:00Z'}}",
        DEAD_NODE,
    ]);
    let expected = [
        "held: finalizer example.com/drain is not removed",
        "hung: node alive does not stop deleted pods",
        "lost: its pods' node is not ready <- node-not-ready dead",
    ];
    assert_eq!(summary(&scene, &CHECK), expected);
}
