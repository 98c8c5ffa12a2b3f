use std::cell::OnceCell;

use super::obstacle_fix::Blocked;
use super::scheduler_down::Schedulers;
use super::scheduler_message;
use crate::checks::framework::prelude::*;
use crate::checks::pods::failing_pods::{FailingPods, failing_pods};
use crate::control_plane::admission::Admission;
use crate::control_plane::scheduling::NewPod;
use crate::control_plane::scheduling::filters::Misfit;
use crate::control_plane::scheduling::node_match::selects;
use crate::diagnosis::typos::likely_meant;
use crate::diagnosis::unschedulable::is_unnoticed;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_UNSCHEDULABLE,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[
        Kind::Node,
        Kind::PersistentVolume,
        Kind::PersistentVolumeClaim,
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::Job,
        Kind::CronJob,
        Kind::Namespace,
        Kind::LimitRange,
        Kind::ResourceQuota,
        Kind::RuntimeClass,
        Kind::Scheduler,
    ]),
    manual: Manual {
        finds: "A pod has no node. It is reported after 5 minutes, or at once if no node could ever take it and nothing \
                shows an autoscaler, or after 2 minutes if no scheduler has looked at it. The scheduler's filters are \
                worked out again, and the finding names what the nearest node objects to, with the numbers and with \
                the object that set the field.",
        why: "The pod stays pending, and no autoscaler has made room for it.",
        expected: "Every pod has a node.",
        fix: "Make the one change that the finding names: to the pod, to a node, or to the namespace's defaults.",
        limits: "Limits on attached volumes, storage capacity and device claims are taken from the scheduler's message, \
                 as is everything where the input lacks nodes. A pod behind a scheduling gate waits on purpose.",
    },
    run,
};

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let schedulers = OnceCell::new();
    let describe = |failing: FailingPods<'a>| {
        let PodFault { pod, message, since, .. } = failing.first();
        // What follows is about preemption.
        let said = message.split(" preemption:").next().unwrap_or_default();
        let draft = if is_unnoticed(pod) {
            schedulers.get_or_init(|| Schedulers::new(cx)).draft(cx, &failing)
        } else {
            cx.has_field("status.allocatable", "room on the nodes is taken from the scheduler's message");
            for_claim(cx, &failing, said)
                .or_else(|| for_obstacle(cx, &failing, said))
                .unwrap_or_else(|| for_message(cx, &failing, said))
        };
        draft.evidence("scheduler", said).evidence("pending since", since)
    };
    failing_pods(cx, PodFaultKind::Unschedulable).map(describe).collect()
}

fn blocked(failing: &FailingPods<'_>, cause: impl Into<Text>, detail: impl Into<Text>) -> Draft {
    let cause: Text = cause.into();
    failing.draft(cause.clone(), text!("{} cannot be scheduled: {}. {}", failing.pods(), cause, detail.into()))
}

/// The scheduler looks at no node while a claim is absent or should have been bound.
fn for_claim<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let (pod, namespace) = (failing.first().pod, failing.subject.namespace);
    let says = |name: &String, state| said.contains(&format!(r#"persistentvolumeclaim "{name}" {state}"#));
    if let Some(name) = claim_names(pod).find(|name| says(name, "not found")) {
        return Some(missing_claim(cx, failing, &name));
    }
    if let Some(name) = claim_names(pod).find(|name| says(name, "is being deleted")) {
        let draft = blocked(failing, text!("claim {} is being deleted", name), "");
        return Some(draft.advise("The deletion ends when no running pod uses the claim, and cannot be taken back. Save its data, then create it again."));
    }
    let claims = claim_names(pod).filter_map(|name| cx.inventory.get::<PersistentVolumeClaim>(namespace, &name));
    let unbound: Vec<_> = claims.filter(|claim| claim.status.phase != "Bound").map(Resource::reference).collect();
    let draft = match said {
        _ if said.contains("unbound") => blocked(failing, "a claim is not bound", "")
            .advise("Get a volume for the claim. The pod is then scheduled by itself."),
        // Where the claim waits for a consumer, it is the scheduler that looks for its volume.
        _ if said.contains("available persistent volumes") => for_message(cx, failing, said),
        _ => return None,
    };
    let draft = draft.evidence("claims", list_some(unbound.iter().map(|claim| claim.name), 3));
    Some(unbound.into_iter().fold(draft, |draft, claim| draft.caused_by(CheckId::PVC_PENDING, claim)))
}

fn missing_claim<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, name: &str) -> Draft {
    let namespace = failing.subject.namespace;
    let draft = blocked(failing, text!("claim {} does not exist", name), "");
    let others =
        cx.inventory.in_namespace::<PersistentVolumeClaim>(namespace).map(|claim| claim.metadata.name.as_str());
    if let Some(meant) = likely_meant(name, others) {
        return draft.advise(text!(
            "If claim {} is meant, correct the name in the pod's volumes. Otherwise create the claim.",
            meant
        ));
    }
    let limits = cx
        .inventory
        .in_namespace::<ResourceQuota>(namespace)
        .flat_map(|quota| quota.hard().iter().map(move |limit| (quota, limit)));
    let mut on_claims = limits.filter(|(_, (resource, _))| {
        resource.ends_with("requests.storage") || resource.ends_with("persistentvolumeclaims")
    });
    let Some((quota, (resource, hard))) = on_claims.next() else {
        return draft.advise("Create the claim, or correct its name in the pod's volumes.");
    };
    let used = quota.status.used.get(resource).map(|used| text!(", with {} used", used.text));
    draft
        .remark(text!("Quota {} limits {} to {}{}, and a claim that it refuses leaves no trace.", quota.metadata.name, resource, hard.text, used))
        .related([quota.reference()])
        .advise("Apply the claim's manifest again. If the quota refuses it, ask for less or raise the quota. If the name is wrong, correct it in the pod's volumes.")
}

fn for_obstacle<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let (subject, pod) = (failing.subject, failing.first().pod);
    let workload = cx.index.workload(subject);
    let template = workload.map(|workload| workload.template);
    let admission = template.map(|template| Admission::mutate(cx.inventory, subject.namespace, template.spec.clone()));
    let is_outdated =
        workload.is_some_and(|each| !awaited_by_rollout(cx, each).iter().any(|other| std::ptr::eq(*other, pod)));
    let scheduler = cx.scheduler()?;
    let attempt = cx.attempt(&scheduler, pod);
    let obstacle = attempt.obstacle()?;
    // Where the input lacks pods, the one that it must run beside can seem to be missing.
    if matches!(obstacle.misfits[0], Misfit::Affinity { .. }) && !said.contains("pod affinity") {
        return None;
    }
    let start = |cause, detail| blocked(failing, cause, detail);
    let mut draft = Blocked {
        cx,
        subject,
        workload,
        spec: &pod.spec,
        admission: admission.as_ref(),
        obstacle: &obstacle,
        start: &start,
    }
    .draft();
    if let Some(Admission { spec, .. }) = admission.as_ref().filter(|_| is_outdated && subject.is(Kind::StatefulSet)) {
        let mut successor = scheduler.attempt(NewPod { spec, ..pod.into() }, &[]);
        successor.volumes = attempt.volumes.clone();
        if successor.obstacle().is_none() {
            draft = blocked(
                failing,
                draft.cause.clone(),
                "It was made from an older template, and the present one would fit.",
            )
            .advise("A StatefulSet does not replace a pod that is not ready. Delete it, and it is made again:")
            .command(Command::on("delete", pod.reference()));
        }
    }
    Some(draft)
}

fn for_message<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Draft {
    let pod = failing.first().pod;
    let Some((cause, advice)) = scheduler_message::decode(said) else {
        return blocked(
            failing,
            text!("no node suits {}", failing.subject.name),
            "The objects that were read do not show why.",
        )
        .evidence("node selector", &pod.spec.node_selector)
        .advise("Compare the scheduler's message with the nodes:")
        .command(Command::fixed("kubectl get nodes --show-labels"));
    };
    // Which resource runs out first changes with the other pods.
    let fault = if cause.starts_with("no node has enough") { "no node has room".into() } else { cause.clone() };
    let draft = blocked(failing, cause, "").with_faults([fault]).advise(advice);
    // A pod that was evicted from a dead node shows that its replacement had a place there.
    let evicted = cx.index.pods_of(failing.subject).iter().filter(|pod| pod.metadata.is_terminating());
    let lost = evicted.filter_map(|old| unready_node(cx, &old.spec.node_name)).find(|node| selects(&pod.spec, node));
    lost.into_iter().fold(draft, |draft, node| draft.caused_by(CheckId::NODE_NOT_READY, node.reference()))
}

#[test]
fn names_what_stands_in_the_way() {
    let unscheduled = |name, since, spec, said| {
        let condition = format!(
            "{{type: PodScheduled, status: 'False', reason: Unschedulable, lastTransitionTime: {since}, message: '{said}'}}"
        );
        pod(name, &format!("spec: {{{spec}}}, status: {{phase: Pending, conditions: [{condition}]}}"))
    };
    let no_cpu = "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had untolerated taint(s). preemption: 1 Insufficient memory.";
    let term = "{matchFields: [{key: metadata.name, operator: In, values: [gpu]}]}";
    let on_gpu = format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{term}]}}}}}}"
    );
    let cluster = cluster_of(&[
        "{kind: Node, metadata: {name: gpu, labels: {pool: gpu}}, spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}}",
        "{kind: Node, metadata: {name: dead, labels: {pool: db}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}}",
        &unscheduled("big-0", OLD, "", no_cpu),
        &unscheduled(
            "claim-0",
            OLD,
            "volumes: [{name: data, ephemeral: {}}]",
            "pod has unbound immediate PersistentVolumeClaims",
        ),
        "{kind: PersistentVolumeClaim, metadata: claim-0-data, status: {phase: Pending}}",
        &unscheduled("agent-0", OLD, &on_gpu, no_cpu).replace("StatefulSet", "DaemonSet"),
        &unscheduled("db-0", OLD, "nodeSelector: {pool: db}", ""),
        &unscheduled("train-0", OLD, "nodeSelector: {pool: gpu}", ""),
        &unscheduled("typo-0", OLD, "nodeSelector: {pool: gup}", ""),
        &unscheduled("young-0", NEW, "", no_cpu),
        &unscheduled("gated-0", OLD, "", "").replace("Unschedulable", "SchedulingGated"),
    ]);
    let expected = [
        "agent: node gpu has no cpu to spare",
        "big: no node has enough cpu",
        "claim: a claim is not bound <- pvc-pending claim-0-data",
        "db: every node that it may use is down, cordoned or under pressure <- node-not-ready dead",
        "train: taint gpu=a100:NoSchedule is not tolerated",
        "typo: no node matches pool=gup",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert_eq!(pending(&cluster, &CHECK), ["young"]);
    assert_eq!(summary(&cluster.partial(Kind::Node), &CHECK)[5], "typo: no node suits typo");
}

#[test]
fn waits_only_for_a_pod_that_some_node_could_take() {
    let young = |name, spec| {
        let condition =
            "{type: PodScheduled, status: 'False', reason: Unschedulable, lastTransitionTime: NEW, message: full}";
        pod(name, &format!("spec: {{{spec}}}, status: {{phase: Pending, conditions: [{condition}]}}"))
    };
    let requesting = |cpu| format!("containers: [{{resources: {{requests: {{cpu: {cpu}}}}}}}]");
    let pods = [
        young("huge-0", requesting("4500m")),
        young("small-0", requesting("4")),
        young("typo-0", "nodeSelector: {a: b}".into()),
    ];
    let waiting = |node: &str| pending(&cluster_of(&[&pods.join(", "), node]), &CHECK);
    assert_eq!(waiting("{kind: Node, metadata: a, status: {allocatable: {cpu: 4}}}"), ["small"]);
    assert_eq!(waiting("{kind: Node, metadata: a}"), ["huge", "small"]);
    assert_eq!(waiting("{kind: Node, metadata: {name: a, labels: {karpenter.sh/nodepool: b}}}").len(), 3);
}
