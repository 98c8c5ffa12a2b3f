use itertools::Itertools;

use super::health::prelude::*;
use crate::rules::placement::selects;
use crate::rules::scheduling::{Obstacle, Placements};
use crate::rules::taints::tolerations_for;

pub const CHECK: Check = Check {
    id: "pod-unschedulable",
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[
        Kind::Node,
        Kind::PersistentVolumeClaim,
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::Job,
        Kind::CronJob,
    ]),
    manual: Manual {
        finds: "The scheduler has found no node for a pod for 5 minutes. The finding names the taint, selector, \
                resource or claim that stands in the way.",
        why: "The pod stays pending, and no autoscaler has made room for it.",
        expected: "Every pod has a node.",
        fix: "Add the toleration, correct the selector, lower the requests, add nodes, or get the claim bound. \
              For a DaemonSet, make room on the pod's own node.",
        limits: "Resources, ports, spreading and volumes are taken from the scheduler's message, not worked out again. A \
                 pod behind a scheduling gate waits on purpose. One that no scheduler has looked at is left to \
                 `workload-unavailable`.",
    },
    run,
};

/// Reasons that the scheduler gives for nodes which passed selectors and taints, what they mean, and what to do.
const LATER_FILTERS: &[(&str, &str, &str)] = &[
    (
        "free ports",
        "its host port is taken on every node",
        "Add a node, run fewer replicas, or do without the host port.",
    ),
    (
        "volume node affinity",
        "its volume is not reachable from any free node",
        "Make room on a node in the volume's zone.",
    ),
    (
        "PersistentVolume's node affinity",
        "its volume is not reachable from any free node",
        "Make room on a node in the volume's zone.",
    ),
    (
        "available persistent volumes",
        "no free volume suits its claim",
        "Create a matching PersistentVolume on a node that the pod may use.",
    ),
    ("max volume count", "its nodes can attach no more volumes", "Add a node."),
    ("Too many pods", "its nodes are at their limit of pods", "Add a node, or raise the kubelet's maxPods."),
    (
        "anti-affinity",
        "its anti-affinity leaves no node",
        "Add a node or zone, run fewer replicas, or make the rule a preference.",
    ),
    (
        "pod affinity",
        "its pod affinity leaves no node",
        "Start the pods that it must run beside, or make the rule a preference.",
    ),
    (
        "topology spread",
        "its spread constraints leave no node",
        "Add a node to the emptiest domain, or relax the constraint.",
    ),
];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let mut placements = Placements::default();
    ailing(cx, FaultKind::Unschedulable).map(|ailing| describe(cx, &mut placements, &ailing)).collect()
}

fn describe<'a>(cx: &Context<'a>, placements: &mut Placements<'a>, ailing: &Ailing<'a>) -> Draft {
    let Fault { pod, message, since, .. } = ailing.first();
    // What follows is about preemption.
    let said = message.split(" preemption:").next().unwrap_or_default();
    // Without the nodes, only a message that gives no other reason tells.
    let by_message = (said.contains("selector") && !said.contains(", ")).then_some(&Obstacle::Selector);
    let draft = for_claim(cx, ailing, said)
        .or_else(|| for_later_filter(cx, ailing, said))
        .or_else(|| Some(for_obstacle(cx, ailing, placements.obstacle(cx.inventory, &pod.spec).or(by_message)?)))
        .unwrap_or_else(|| {
            let draft = blocked(ailing, &format!("no node suits {}", ailing.subject.name));
            draft.advise("Change what the scheduler objects to, or add a node that suits the pod.")
        });
    draft.evidence("scheduler", said).evidence("pending since", since)
}

fn blocked(ailing: &Ailing<'_>, cause: &str) -> Draft {
    ailing.draft(cause, format_args!("{} cannot be scheduled: {cause}.", ailing.pods()))
}

/// The scheduler looks at no node while a claim is absent or should have been bound.
fn for_claim<'a>(cx: &Context<'a>, ailing: &Ailing<'a>, said: &str) -> Option<Draft> {
    let pod = ailing.first().pod;
    if let Some(name) =
        claim_names(pod).find(|name| said.contains(&format!(r#"persistentvolumeclaim "{name}" not found"#)))
    {
        return Some(
            blocked(ailing, &format!("claim {name} does not exist"))
                .advise("Create the claim, or correct its name in the pod's volumes."),
        );
    }
    said.contains("unbound").then(|| {
        let claims = claim_names(pod)
            .filter_map(|name| cx.inventory.get::<PersistentVolumeClaim>(&pod.metadata.namespace, &name));
        let unbound: Vec<_> = claims.filter(|claim| claim.status.phase != "Bound").map(Resource::reference).collect();
        let draft = blocked(ailing, "a claim is not bound")
            .evidence("claims", list_some(unbound.iter().map(|claim| claim.name), 3))
            .advise("Get a volume for the claim. The pod is then scheduled by itself.");
        unbound.into_iter().fold(draft, |draft, claim| draft.caused_by("pvc-pending", claim))
    })
}

fn for_later_filter<'a>(cx: &Context<'a>, ailing: &Ailing<'a>, said: &str) -> Option<Draft> {
    let lacking = said.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let lacking = lacking.map(|resource| resource.trim_end_matches('.')).sorted_unstable().dedup().join(" or ");
    let filter = LATER_FILTERS.iter().find(|(reason, ..)| said.contains(reason));
    let draft = if let Some(node) = daemon_node(ailing).filter(|_| !lacking.is_empty() || filter.is_some()) {
        let room = if lacking.is_empty() { "room" } else { &lacking };
        blocked(ailing, &format!("node {node} has no {room} to spare"))
            .advise(format_args!(
                "A DaemonSet's pod can run only on its own node. Free what it needs on {node}, or give the DaemonSet a priorityClassName high enough to preempt other pods."
            ))
            .command(Command::on("describe", Ref::new(Kind::Node, "", node)))
    } else if lacking.is_empty() {
        let (_, meaning, advice) = filter?;
        let message = format!("{} cannot be scheduled: {meaning}.", ailing.pods());
        ailing.draft(format_args!("{}: {meaning}", ailing.subject.name), message).advise(advice)
    } else {
        let advice = format!("Add a node that has {lacking} to spare, or lower the pods' requests.");
        blocked(ailing, &format!("no node has enough {lacking}")).advise(advice)
    };
    // A pod that was evicted from a dead node shows that its replacement had a place there.
    let evicted = cx.index.pods_of(ailing.subject).iter().filter(|pod| pod.metadata.is_terminating());
    let lost = evicted
        .filter_map(|pod| dead_node(cx, &pod.spec.node_name))
        .find(|node| selects(&ailing.first().pod.spec, node));
    Some(lost.into_iter().fold(draft, |draft, node| draft.caused_by("node-not-ready", node.reference())))
}

/// The node that a DaemonSet's pod was made for, which the controller writes into its affinity.
fn daemon_node<'a>(ailing: &Ailing<'a>) -> Option<&'a str> {
    let required = ailing.first().pod.spec.required_affinity().filter(|_| ailing.subject.is(Kind::DaemonSet))?;
    required.node_selector_terms.first()?.match_fields.first()?.values.first().map(String::as_str)
}

fn for_obstacle<'a>(cx: &Context<'a>, ailing: &Ailing<'a>, obstacle: &Obstacle<'a>) -> Draft {
    let spec = &ailing.first().pod.spec;
    let workload = cx.index.workload(ailing.subject);
    match obstacle {
        Obstacle::Selector => {
            let terms = spec.required_affinity().into_iter().flat_map(|required| &required.node_selector_terms);
            let mut terms = terms.map(|term| {
                let requirements = term.match_expressions.iter().chain(&term.match_fields);
                requirements
                    .map(|each| format!("{} {} ({})", each.key, each.operator, each.values.join(", ")))
                    .join(" and ")
            });
            let demands = [spec.node_selector.to_string(), terms.join(" or ")];
            let demands = demands.iter().filter(|demand| !demand.is_empty()).join(" and ");
            let cause =
                if demands.is_empty() { "there is no node".to_owned() } else { format!("no node matches {demands}") };
            blocked(ailing, &cause)
                .advise("Correct the pods' node selector or affinity, or add or label a node that matches.")
        }
        Obstacle::NodeState(nodes) => {
            let draft = blocked(ailing, "every node that it may use is down, cordoned or under pressure")
                .evidence("nodes", list_some(nodes.iter().map(|node| &node.metadata.name), 5))
                .advise("Bring one of those nodes back into service.");
            let causes = nodes.iter().take(10).cartesian_product(["node-not-ready", "node-pressure"]);
            causes.fold(draft, |draft, (node, check)| draft.caused_by(check, node.reference()))
        }
        Obstacle::Taints(node, taints) => {
            let needed = tolerations_for(taints.iter().copied());
            let draft = blocked(ailing, &format!("taint {} is not tolerated", list_some(taints, 3)))
                .related([node.reference()]);
            let advice = format!(
                "If it is meant for nodes such as {}, add the toleration {}.",
                node.metadata.name,
                list_some(&needed, 5)
            );
            match workload {
                Some(workload) => draft.change(workload, advice, Some(add_tolerations(workload, &needed))),
                None => draft.advise(advice),
            }
        }
    }
}

#[test]
fn names_what_stands_in_the_way() {
    let pending = |name, since, spec, said| {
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
    let scene = scene_of(&[
        "{kind: Node, metadata: {name: gpu, labels: {pool: gpu}}, spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}}",
        "{kind: Node, metadata: {name: dead, labels: {pool: db}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}}",
        &pending("big-0", OLD, "", no_cpu),
        &pending(
            "claim-0",
            OLD,
            "volumes: [{name: data, ephemeral: {}}]",
            "pod has unbound immediate PersistentVolumeClaims",
        ),
        "{kind: PersistentVolumeClaim, metadata: claim-0-data, status: {phase: Pending}}",
        &pending("agent-0", OLD, &on_gpu, no_cpu).replace("StatefulSet", "DaemonSet"),
        &pending("db-0", OLD, "nodeSelector: {pool: db}", ""),
        &pending("train-0", OLD, "nodeSelector: {pool: gpu}", ""),
        &pending("typo-0", OLD, "nodeSelector: {pool: gup}", ""),
        &pending("young-0", NEW, "", no_cpu),
        &pending("gated-0", OLD, "", "").replace("Unschedulable", "SchedulingGated"),
    ]);
    let expected = [
        "agent: node gpu has no cpu to spare",
        "big: no node has enough cpu",
        "claim: a claim is not bound <- pvc-pending claim-0-data",
        "db: every node that it may use is down, cordoned or under pressure <- node-not-ready dead",
        "train: taint gpu=a100:NoSchedule is not tolerated",
        "typo: no node matches pool=gup",
    ];
    assert_eq!(summary(&scene, &CHECK), expected);
    assert_eq!(passed_over(&scene, &CHECK), ["young"]);
    assert_eq!(summary(&scene.partial(Kind::Node), &CHECK)[5], "typo: no node suits typo");
}
