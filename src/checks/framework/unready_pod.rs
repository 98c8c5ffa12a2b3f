//! Says why a pod is not ready when no check of pods has a finding for it.

use serde_json::json;

use super::prelude::*;
use crate::diagnosis::comparison::{Comparison, revision};
use crate::diagnosis::pod_setup::{Obstacle, SandboxError, SetupFailure};
use crate::diagnosis::probes::{ProbeFailure, ProbeFault};

pub(super) fn explain<'a>(cx: &Context<'a>, draft: Draft, pod: &'a Pod) -> Draft {
    let (name, comparison) = (cx.index.subject_of(pod).name, Comparison::of(cx, pod));
    let draft = draft.compared(&comparison);
    let describe = Command::on("describe", pod.reference());
    let unmet_gate = pod.status.conditions.of_type("Ready").filter(|ready| ready.reason == "ReadinessGatesNotReady");
    let is_running = |status: &&ContainerStatus| status.state.running.started_at.is_set();
    let initialises =
        |status: &&ContainerStatus| pod.spec.container(&status.name).is_some_and(|each| !each.is_sidecar());
    if let Some(node) = stranding_node(cx, pod).map(Resource::reference) {
        draft
            .advise(text!(
                "The pod is on node {}, which is not ready. Bring it back, unless it is only restarting.",
                node.name_text()
            ))
            .command(Command::on("describe", node))
    } else if !PodFault::all_of(cx, pod).is_empty() {
        draft
            .advise("The pod has a fault that is still within its grace period. Read its state and events.")
            .command(describe)
    } else if let Some(failure) = SetupFailure::of(cx, pod) {
        explain_setup(cx, draft, pod, failure)
    } else if let Some(failure) = ProbeFailure::that_holds_back(cx, pod) {
        let draft = failure.explain(cx, draft);
        let is_open = matches!(failure.fault(cx), ProbeFault::Unhealthy | ProbeFault::WrongPort(None));
        if is_open { draft.with_suspects(cx, pod, &comparison) } else { draft }
    } else if !pod.spec.scheduling_gates.is_empty() {
        let gates = join(pod.spec.scheduling_gates.iter().map(|gate| &gate.name), ", ");
        draft
            .because(
                text!("scheduling gate {} is not removed", gates),
                "The scheduler ignores a pod while it has a scheduling gate.",
            )
            .advise("Find out what the controller that owns the gate, such as a job queue, is waiting for.")
            .command(describe)
    } else if let Some(ready) = unmet_gate {
        let gates = join(pod.spec.readiness_gates.iter().map(|gate| &gate.condition_type), ", ");
        draft
            .because(
                text!("a readiness gate of {} is not met", name),
                text!("Its containers are ready, but it waits for {}.", gates),
            )
            .condition(ready)
            .advise("Look at the controller that sets the gate's condition, such as that of a load balancer.")
            .command(describe)
    } else if let Some(init) = pod.status.init_container_statuses.iter().filter(is_running).find(initialises) {
        let detail = text!(
            "The init container has been running since {}, and the other containers wait for it.",
            init.state.running.started_at
        );
        draft
            .because(text!("init container {} of {} does not finish", init.name, name), detail)
            .with_suspects(cx, pod, &comparison)
            .advise("Its log shows what it waits for.")
            .command(Command::log(pod, init, false))
    } else {
        draft
            .with_suspects(cx, pod, &comparison)
            .evidence(
                "state",
                join([&pod.status.reason, &pod.status.message].iter().filter(|part| !part.is_empty()), ": "),
            )
            .advise("The pod's status does not show why it is not ready. Read its state and events.")
            .command(describe)
    }
}

fn explain_setup<'a>(cx: &Context<'a>, draft: Draft, pod: &'a Pod, failure: SetupFailure<'a>) -> Draft {
    let (name, node) = (cx.index.subject_of(pod).name, Text::node(&pod.spec.node_name));
    let (cause, detail, advice) = match failure.obstacle {
        Obstacle::MultiAttach(Some(user)) => return explain_shared_claim(cx, draft, pod, user),
        Obstacle::MultiAttach(None) => {
            return draft
                .because(
                    text!("a volume of {} is still attached to another node", name),
                    text!("The volume can be attached to only one node at a time (Multi-Attach), so the pod on {} waits.", node),
                )
                .advise("See which node has it, and why its CSI driver does not detach it. A forced detach can corrupt the data.")
                .command(Command::fixed("kubectl get volumeattachments"));
        }
        Obstacle::Volume if failure.message.contains("failed to sync") => (
            text!("the kubelet cannot fetch a ConfigMap or Secret of {}", name),
            text!("The kubelet on {} times out waiting for the API server to send it.", node),
            "Look at the kubelet's log on that node, and at its connection to the API server.",
        ),
        Obstacle::Volume | Obstacle::MissingSource => (
            text!("a volume of {} cannot be mounted", name),
            text!("The kubelet on {} is waiting for the volume to be attached and mounted.", node),
            "The event has the error of the volume's driver, whose log on that node has more.",
        ),
        Obstacle::Sandbox(SandboxError::MissingNetwork) => (
            text!("a secondary network of {} does not exist", name),
            "Multus does not find the NetworkAttachmentDefinition that the pod names.".into(),
            "Create it, or correct the annotation k8s.v1.cni.cncf.io/networks.",
        ),
        Obstacle::Sandbox(SandboxError::MissingHandler) => (
            text!("the nodes lack the handler of RuntimeClass {}", pod.spec.runtime_class_name),
            text!("The container runtime on {} is not set up for it.", node),
            "Install the handler there, or give the RuntimeClass a node selector for the nodes that have it.",
        ),
        Obstacle::Sandbox(_) => (
            text!("the pod sandbox of {} cannot be created", name),
            text!("The container runtime on {} fails to set up the pod (FailedCreatePodSandBox).", node),
            "The event has the error of the runtime or the network plugin, whose logs on that node have more.",
        ),
    };
    draft.because(cause, detail).advise(advice).command(Command::events(pod.reference()))
}

/// Another pod, on another node, has the volume that this one waits for.
fn explain_shared_claim<'a>(cx: &Context<'a>, draft: Draft, pod: &'a Pod, user: &'a Pod) -> Draft {
    let (subject, other) = (cx.index.subject_of(pod), cx.index.subject_of(user));
    let detail = text!(
        "Its ReadWriteOnce volume can be attached to one node at a time (Multi-Attach), and pod {} has it on {}.",
        user.metadata.name,
        Text::node(&user.spec.node_name)
    );
    let draft = draft.related([user.reference()]);
    let deployment =
        cx.index.workload(subject).filter(|each| each.kind() == Kind::Deployment && each.replicas().wanted == 1);
    match deployment {
        _ if user.metadata.is_terminating() => draft
            .because(text!("a deleted pod of {} still has the volume", other.name), detail)
            .caused_by(CheckId::POD_STUCK_TERMINATING, other)
            .advise("The volume moves once that pod has gone. Find out what keeps it from terminating.")
            .command(Command::on("describe", user.reference())),
        _ if other != subject => {
            draft.because(text!("{} and {} share a ReadWriteOnce volume", subject.name, other.name), detail).advise(
                "Give each a PersistentVolumeClaim of its own, use a ReadWriteMany volume, or keep both on one node \
                 with pod affinity.",
            )
        }
        Some(workload) if revision(user) != revision(pod) => {
            let patch = json!({"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}});
            draft.because(text!("a rolling update of {} cannot move the ReadWriteOnce volume", subject.name), detail).change(
                workload,
                "Use the strategy Recreate, which stops the old pod first. The workload is then down during each rollout.",
                Some(Command::on("patch", subject).merge_patch(&patch)),
            )
        }
        _ => draft
            .because(text!("the replicas of {} share a ReadWriteOnce volume", subject.name), detail)
            .advise("Run one replica, use a ReadWriteMany volume, or make it a StatefulSet with volumeClaimTemplates."),
    }
}
