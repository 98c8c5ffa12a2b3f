use itertools::Itertools;

use super::node_agents::DownAgents;
use crate::checks::framework::prelude::*;
use crate::diagnosis::node_fault::NodeFault;

pub(crate) const CHECK: Check = Check {
    id: CheckId::NODE_NOT_READY,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Node]]).uses(&[Kind::Pod]),
    manual: Manual {
        finds: "A node has not been ready for 5 minutes. A node that is cordoned or being removed is reported after 30 \
                minutes, as `medium`. The finding is `critical` for a control plane node. It says whether the kubelet \
                has stopped reporting, the container runtime is down or hangs, or the network plugin is missing.",
        why: "The node's pods get no traffic. StatefulSet pods, and pods with attached volumes, do not move to another \
              node by themselves.",
        expected: "Every node is ready.",
        fix: "Bring back the machine, its network, or its kubelet and container runtime. Delete the Node if the machine \
              is gone for good.",
        limits: "The check relies on the node's `Ready` condition. When a kubelet stops reporting, it is the node \
                 controller that updates this condition, so the failure does not show while that controller is down.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let stranded = cx.all::<Pod>().filter(|pod| !pod.is_finished() && unready_node(cx, &pod.spec.node_name).is_some());
    let pods_by_node = stranded.counts_by(|pod| pod.spec.node_name.as_str());
    let agents = DownAgents::new(cx);
    cx.all::<Node>()
        .filter_map(|node| {
            let ready = not_ready_condition(node)?;
            let draft = describe(node, ready, pods_by_node.get(&*node.metadata.name).copied(), &agents)?;
            Some(draft.pending_unless(cx.has_lasted(ready.last_transition_time, node_grace(node))))
        })
        .collect()
}

fn describe(node: &Node, ready: &Condition, pods: Option<usize>, agents: &DownAgents<'_>) -> Option<Draft> {
    let subject = node.reference();
    let roles = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
    let severity = match node {
        _ if roles.iter().any(|role| node.metadata.labels.has(role)) => Severity::Critical,
        _ if is_in_maintenance(node) => Severity::Medium,
        _ => Severity::High,
    };
    let (fault, name) = (NodeFault::of(node)?, subject.name_text());
    let (cause, advice) = cause_and_advice(fault, &name);
    let state = if ready.is_false() {
        "The node has been NotReady"
    } else {
        "The node has been NotReady, with no status from its kubelet,"
    };
    let draft = Draft::new(subject, cause, text!("{} since {}.", Text::from(state), ready.last_transition_time))
        .with_faults([text!("{} is not ready", name)])
        .severity(severity)
        .condition(ready)
        .evidence("last heartbeat", ready.last_heartbeat_time.if_set())
        .evidence("pods on it", pods)
        .advise(advice)
        .verify(Command::get(subject));
    Some(match fault {
        NodeFault::NoNetworkPlugin => agents.point_to_plugin(draft, subject.name),
        NodeFault::Silent | NodeFault::NeverReported | NodeFault::ShuttingDown => draft.command(Command::on("describe", subject)).advise(
            "If the machine is off for good, delete the Node to free its pods and volumes. Never do so while it may still run.",
        ),
        _ => draft.command(Command::on("describe", subject)),
    })
}

fn cause_and_advice(fault: NodeFault, node: &Text) -> (Text, &'static str) {
    const SILENT: &str = "The API cannot tell a stopped kubelet from a machine that is powered off or unreachable. If you can log in, \
         read `journalctl -u kubelet`.";
    match fault {
        NodeFault::Silent => (text!("the kubelet of {} has stopped reporting", node), SILENT),
        NodeFault::NeverReported => (text!("the kubelet of {} has never reported", node), SILENT),
        NodeFault::ShuttingDown => (
            text!("node {} is shutting down", node),
            "See why the machine was told to stop, and whether it comes back.",
        ),
        NodeFault::RuntimeDown => (
            text!("the container runtime of {} is down", node),
            "On the node, read the journal of containerd or CRI-O, and start it. The kubelet then recovers by itself.",
        ),
        NodeFault::RuntimeHangs => (
            text!("the container runtime of {} is too slow to list containers", node),
            "On the node, see whether `crictl ps` hangs, and look at the load and the runtime's journal.",
        ),
        NodeFault::NoNetworkPlugin => (
            text!("the network plugin of {} is not ready", node),
            "Find the plugin's pod on the node, and read its state and log. If there is none, see why its DaemonSet leaves the node out.",
        ),
        NodeFault::Other => (
            text!("node {} is not ready", node),
            "The Ready condition has the kubelet's error. For more, read `journalctl -u kubelet` on the node.",
        ),
    }
}

#[test]
fn names_the_first_of_the_kubelets_errors_that_explains_the_rest() {
    let node = |name, message| {
        format!(
            "{{kind: Node, metadata: {name}, status: {{conditions: [{{type: Ready, status: 'False', message: '{message}'}}]}}}}"
        )
    };
    let cluster = cluster_of(&[
        &node("a", "[container runtime is down, PLEG is not healthy: pleg was last seen active 5m ago]"),
        &node("b", "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"),
    ]);
    assert_eq!(
        summary(&cluster, &CHECK),
        ["a: the container runtime of a is down", "b: the network plugin of b is not ready"]
    );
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
    assert_eq!(
        summary(&cluster, &CHECK),
        ["broken: node broken is not ready", "forgotten: the kubelet of forgotten has stopped reporting"]
    );
}
