use itertools::Itertools;

use super::node_agents::DownAgents;
use crate::checks::framework::prelude::*;
use crate::diagnosis::pod_setup::{SandboxError, SetupFailure};

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_NETWORK_FAILED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(PodFault::EVENTS),
    manual: Manual {
        finds: "Pods on a node have been without a sandbox or an IP address for 3 minutes. The finding says whether \
                the address range is exhausted, or the network plugin or container runtime is down.",
        why: "The node still counts as ready, so the scheduler keeps sending it pods, and none of them starts.",
        expected: "Every pod gets its sandbox and address within seconds.",
        fix: "Free or add addresses, or repair the network plugin or the runtime on that node. The workloads are not \
              at fault.",
        limits: "This fault shows only in events. An error that the check does not recognise is blamed on the node \
                 only if it affects the pods of at least two workloads. An error that is caused by a pod's own spec is \
                 reported by `workload-unavailable` instead.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let waiting = cx.all::<Pod>().filter(|pod| !pod.is_ready()).flat_map(|pod| PodFault::all_of(cx, pod));
    let faults = waiting.filter(|fault| fault.kind == PodFaultKind::NoSandbox);
    let by_node = faults.into_group_map_by(|fault| fault.pod.spec.node_name.as_str());
    let agents = DownAgents::new(cx);
    by_node.into_values().filter_map(|faults| describe(cx, &faults, &agents)).collect()
}

fn describe<'a>(cx: &Context<'a>, faults: &[PodFault<'a>], agents: &DownAgents<'a>) -> Option<Draft> {
    let errors = faults.iter().filter_map(|fault| Some((SetupFailure::of(cx, fault.pod)?.node_error()?, fault)));
    let (error, fault) = errors.min_by_key(|(error, fault)| (*error, fault.since))?;
    let node = Ref::new(Kind::Node, "", &fault.pod.spec.node_name);
    let (cause, advice) = cause_and_advice(error);
    let pods = faults.iter().map(|fault| fault.pod.reference());
    let message = text!(
        "The kubelet cannot create the pod sandbox for {} on this node (FailedCreatePodSandBox).",
        count(faults.len(), "pod")
    );
    let draft = Draft::new(node, cause, message)
        .with_faults(["pods get no sandbox"])
        .pending_unless(faults.iter().any(|fault| fault.is_confirmed(cx)))
        .evidence("error", fault.message)
        .evidence("since", fault.since)
        .evidence("pods", list_some(pods.clone().map(|pod| pod.name), 3))
        .advise(advice)
        .only_in_events()
        .verify(Command::get(fault.pod.reference()).words("-o wide"));
    let draft = match error {
        SandboxError::DiskFull => draft.caused_by(CheckId::NODE_PRESSURE, node).command(Command::on("describe", node)),
        SandboxError::RuntimeDown | SandboxError::SandboxImage => draft.command(Command::on("describe", node)),
        _ => agents.point_to_plugin(draft, node.name),
    };
    Some(draft.related(pods).advise("Until then, cordon the node to keep new pods off it."))
}

fn cause_and_advice(error: SandboxError) -> (&'static str, &'static str) {
    match error {
        SandboxError::NoAddress => (
            "the network plugin has no IP address left to assign",
            "Free or add addresses in the node's subnet or pod range. If it has far fewer pods than addresses, look in the log of the plugin's pod for leaked ones.",
        ),
        SandboxError::RuntimeDown => {
            ("the container runtime is down", "On the node, read the journal of containerd or CRI-O, and start it.")
        }
        SandboxError::DiskFull => ("the node has no disk space for a sandbox", "Free space or inodes on the node."),
        SandboxError::SandboxImage => (
            "the runtime cannot pull the sandbox image",
            "Make the pause image that the error names available to the node. A pod's pull secrets are not used for it.",
        ),
        SandboxError::PluginMissing => (
            "the network plugin is not installed",
            "See why the plugin's pod has not put its binaries and configuration on the node.",
        ),
        SandboxError::PluginUnauthorized => (
            "the network plugin's credentials are refused",
            "The plugin's pod on the node renews them, so read its log, and check the node's clock.",
        ),
        SandboxError::PluginDown => {
            ("the network plugin does not answer", "Read the state and the log of the plugin's pod on the node.")
        }
        _ => (
            "the runtime cannot create pod sandboxes",
            "This error is not one that cluster-audit recognises. Read the logs of the runtime and of the network \
             plugin's pod on the node.",
        ),
    }
}

#[test]
fn blames_the_node_for_its_own_errors_and_for_those_that_workloads_share() {
    let stuck = |name, node, at, error| {
        let event = warning(name, "FailedCreatePodSandBox", at, &format!("Failed to create pod sandbox: {error}"));
        format!("{}, {event}", pod(name, &creating(node)))
    };
    let cluster = cluster_of(&[
        &stuck("cart-0", "full", NEW, "failed to allocate for range 0: no IP addresses available in range set"),
        &stuck("cart-1", "agentless", NEW, "plugin type=cilium-cni failed (add): unable to connect to Cilium daemon"),
        &stuck("mail-0", "odd", NEW, "unexpected EOF"),
        &stuck("web-0", "odd", NEW, "unexpected EOF"),
        &stuck("lone-0", "fine", NEW, "unexpected EOF"),
        &stuck("vm-0", "fine", NEW, "cannot find a network-attachment-definition (storage) in namespace (shop)"),
        &stuck("tiny-0", "fine", NEW, "container init was OOM-killed (memory limit too low?)"),
        &stuck("served-0", "mended", NEW, "failed to assign an IP address to container").replace(
            "phase: Pending",
            "phase: Pending, conditions: [{type: PodReadyToStartContainers, status: 'True'}]",
        ),
        &stuck("pulling-0", "mended", OLD, "failed to assign an IP address to container"),
    ]);
    let expected = [
        "agentless: the network plugin does not answer",
        "full: the network plugin has no IP address left to assign",
        "odd: the runtime cannot create pod sandboxes",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
