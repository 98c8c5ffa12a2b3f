use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_STUCK_TERMINATING,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(&["FailedKillPod"]),
    manual: Manual {
        finds: "A deleted pod still exists 5 minutes after its termination grace period has ended.",
        why: "It keeps its name, its volumes and its share of quota. A StatefulSet cannot replace it, and drains and \
              namespace deletions wait for it.",
        expected: "A deleted pod is gone within its `terminationGracePeriodSeconds`.",
        fix: "Bring back its node, the container runtime, or the controller that owns its finalizer. Force the \
              deletion only when you know that the containers have stopped.",
        limits: "The check cannot tell whether the containers are still running.",
    },
    run,
};

/// The Job controller rightly keeps this finalizer until the pod has stopped.
const JOB_TRACKING: &str = "batch.kubernetes.io/job-tracking";

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::StuckTerminating).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    // A pod that a dead node does not account for must not be folded under one.
    let pods = || failing.faults.iter().map(|fault| fault.pod);
    let pod = pods().find(|pod| unready_node(cx, &pod.spec.node_name).is_none()).unwrap_or(failing.first().pod);
    let (node, finalizers) = (&Text::node(&pod.spec.node_name), join(pod.metadata.finalizers.iter(), ", "));
    let message = text!(
        "{} should have been gone by {}, but the status is still Terminating.",
        failing.named(),
        pod.metadata.deletion_timestamp
    );
    let draft = if let Some(node) = unready_node(cx, node) {
        failing
            .draft("pods are stuck terminating on a node that is not ready", message)
            .caused_by(CheckId::NODE_NOT_READY, node.reference())
            .advise(text!(
                "Only the kubelet can confirm that the pod has stopped. Bring back node {}, or delete it.",
                node.reference().name_text()
            ))
    } else if finalizers.is_empty() || (finalizers == JOB_TRACKING && !pod.is_finished()) {
        failing
            .draft(text!("node {} does not stop deleted pods", node), message)
            .advise(text!(
                "Look on node {} for a hung container or unmount, in the logs of the kubelet and the runtime.",
                node
            ))
            .command(Command::events(pod.reference()))
    } else {
        failing
            .draft(text!("finalizer {} is not removed", finalizers), message)
            .advise("Repair the controller that owns the finalizer. If it is gone for good, remove the finalizer from the pod, which skips its clean-up.")
    };
    draft
        .with_faults(["pods are not deleted"])
        .evidence("node", node)
        .evidence("finalizers", finalizers)
        .evidence("last warning", last_event(cx, pod, &["FailedKillPod"]).map(Event::text))
        .verify(Command::get(pod.reference()).jsonpath("{.metadata.deletionTimestamp} {.metadata.finalizers}"))
}

#[test]
fn blames_the_node_or_the_finalizer_once_the_pods_own_grace_is_over() {
    let cluster = cluster_of(&[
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
        "lost: pods are stuck terminating on a node that is not ready <- node-not-ready dead",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
