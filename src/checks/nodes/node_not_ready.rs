use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::NODE_NOT_READY,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Node]]).uses(&[Kind::Pod]),
    manual: Manual {
        finds: "A node has not been ready for 5 minutes. One that is cordoned or being removed has 30 minutes, and is \
                `medium`. A control plane node is `critical`.",
        why: "Its pods get no traffic. Those of StatefulSets, and those with volumes attached, do not move by themselves.",
        expected: "Every node is ready.",
        fix: "Bring back the machine, its network, or its kubelet and container runtime. Delete the Node if the machine \
              is gone for good.",
        limits: "It goes by the condition `Ready`, which the node controller must be running to set for a silent node.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let stranded = cx.all::<Pod>().filter(|pod| !pod.is_finished() && unready_node(cx, &pod.spec.node_name).is_some());
    let pods_by_node = stranded.counts_by(|pod| pod.spec.node_name.as_str());
    cx.all::<Node>()
        .filter_map(|node| {
            let ready = not_ready_condition(node)?;
            let draft = describe(node, ready, pods_by_node.get(&*node.metadata.name).copied());
            Some(draft.pending_unless(cx.has_lasted(ready.last_transition_time, node_grace(node))))
        })
        .collect()
}

fn describe(node: &Node, ready: &Condition, pods: Option<usize>) -> Draft {
    let subject = node.reference();
    let roles = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
    let severity = match node {
        _ if roles.iter().any(|role| node.metadata.labels.has(role)) => Severity::Critical,
        _ if is_in_maintenance(node) => Severity::Medium,
        _ => Severity::High,
    };
    let (state, advice) = if ready.is_false() {
        (
            "Its kubelet has reported that it is not ready",
            "Repair what the condition names: usually the container runtime or the network plugin.",
        )
    } else {
        (
            "Its kubelet has been silent",
            "Check that the machine runs and reaches the API server, and that its kubelet runs with a valid certificate.",
        )
    };
    Draft::new(subject, text!("{} is not ready", subject.name_text()), text!("{} since {}.", Text::from(state), ready.last_transition_time))
        .severity(severity)
        .condition(ready)
        .evidence("last heartbeat", ready.last_heartbeat_time.if_set())
        .evidence("pods on it", pods)
        .advise(advice)
        .command(Command::on("describe", subject))
        .advise("If the machine is off for good, delete the Node to free its pods and volumes. Never do so while it may still run.")
        .verify(Command::get(subject))
}

#[test]
fn gives_a_reboot_and_maintenance_their_time() {
    let node = |name, spec, status, since| {
        format!(
            "{{kind: Node, metadata: {name}, spec: {{{spec}}}, status: {{conditions: [{{type: Ready, status: '{status}', lastTransitionTime: {since}}}]}}}}"
        )
    };
    let cluster = cluster_of(&[
        &node("broken", "", "False", "2026-12-01T11:50:00Z"),
        &node("forgotten", "unschedulable: true", "Unknown", OLD),
        &node("upgrading", "unschedulable: true", "Unknown", "2026-12-01T11:50:00Z"),
        &node("rebooting", "", "Unknown", NEW),
        &node("cordoned", "unschedulable: true", "True", OLD),
        "{kind: Node, metadata: manifest}",
    ]);
    assert_eq!(summary(&cluster, &CHECK), ["broken: broken is not ready", "forgotten: forgotten is not ready"]);
}
