use itertools::Itertools;

use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;
use crate::control_plane::scheduling::node_match::selects;
use crate::control_plane::scheduling::obstacle::Obstacle;
use crate::control_plane::scheduling::taints::tolerations_for;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_UNSCHEDULABLE,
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
        finds: "The scheduler has found no node for a pod for 5 minutes, or at once if no node could ever take it \
                and nothing shows an autoscaler. The finding names the taint, selector, \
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
    failing_pods(cx, PodFaultKind::Unschedulable).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let PodFault { pod, message, since, .. } = failing.first();
    if !failing.is_confirmed {
        cx.has_field("status.allocatable", "a pod that is too large for every node is pending like any other");
    }
    // What follows is about preemption.
    let said = message.split(" preemption:").next().unwrap_or_default();
    // Without the nodes, only a message that gives no other reason tells.
    let by_message = (said.contains("selector") && !said.contains(", ")).then_some(&Obstacle::Selector);
    let draft = for_claim(cx, failing, said)
        .or_else(|| for_later_filter(cx, failing, said))
        .or_else(|| Some(for_obstacle(cx, failing, cx.obstacle(&pod.spec).as_deref().or(by_message)?)))
        .unwrap_or_else(|| {
            let draft = blocked(failing, text!("no node suits {}", failing.subject.name));
            draft.advise("Change what the scheduler objects to, or add a node that suits the pod.")
        });
    draft.evidence("scheduler", said).evidence("pending since", since)
}

fn blocked(failing: &FailingPods<'_>, cause: impl Into<Text>) -> Draft {
    let cause: Text = cause.into();
    failing.draft(cause.clone(), text!("{} cannot be scheduled: {}.", failing.pods(), cause))
}

/// The scheduler looks at no node while a claim is absent or should have been bound.
fn for_claim<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let pod = failing.first().pod;
    if let Some(name) =
        claim_names(pod).find(|name| said.contains(&format!(r#"persistentvolumeclaim "{name}" not found"#)))
    {
        return Some(
            blocked(failing, text!("claim {} does not exist", name))
                .advise("Create the claim, or correct its name in the pod's volumes."),
        );
    }
    said.contains("unbound").then(|| {
        let claims = claim_names(pod)
            .filter_map(|name| cx.inventory.get::<PersistentVolumeClaim>(&pod.metadata.namespace, &name));
        let unbound: Vec<_> = claims.filter(|claim| claim.status.phase != "Bound").map(Resource::reference).collect();
        let draft = blocked(failing, "a claim is not bound")
            .evidence("claims", list_some(unbound.iter().map(|claim| claim.name), 3))
            .advise("Get a volume for the claim. The pod is then scheduled by itself.");
        unbound.into_iter().fold(draft, |draft, claim| draft.caused_by(CheckId::PVC_PENDING, claim))
    })
}

fn for_later_filter<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let lacking = said.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let resources = lacking.map(|resource| resource.trim_end_matches('.')).sorted_unstable().dedup().collect_vec();
    let lacking = resources.join(" or ");
    let filter = LATER_FILTERS.iter().find(|(reason, ..)| said.contains(reason));
    let draft = if let Some(node) = daemon_node(failing).filter(|_| !lacking.is_empty() || filter.is_some()) {
        let room = if lacking.is_empty() { "room".into() } else { Text::of(&lacking) };
        blocked(failing, text!("node {} has no {} to spare", Text::node(node), room))
            .advise(text!("A DaemonSet's pod can run only on its own node. Free what it needs on {}, or give the DaemonSet a priorityClassName high enough to preempt other pods.", Text::node(node)))
            .command(Command::on("describe", Ref::new(Kind::Node, "", node)))
    } else if lacking.is_empty() {
        let (meaning, advice) = filter.map(|(_, meaning, advice)| (Text::from(*meaning), *advice))?;
        let message = text!("{} cannot be scheduled: {}.", failing.pods(), meaning);
        failing.draft(text!("{}: {}", failing.subject.name, meaning), message).advise(advice)
    } else {
        let advice = text!("Add a node that has {} to spare, or lower the pods' requests.", lacking);
        blocked(failing, text!("no node has enough {}", lacking)).advise(advice)
    };
    // Which resource runs out first changes with the other pods.
    let draft = draft
        .with_faults([filter.filter(|_| resources.is_empty()).map_or("no node has room", |(_, meaning, _)| meaning)]);
    // A pod that was evicted from a dead node shows that its replacement had a place there.
    let evicted = cx.index.pods_of(failing.subject).iter().filter(|pod| pod.metadata.is_terminating());
    let lost = evicted
        .filter_map(|pod| unready_node(cx, &pod.spec.node_name))
        .find(|node| selects(&failing.first().pod.spec, node));
    Some(lost.into_iter().fold(draft, |draft, node| draft.caused_by(CheckId::NODE_NOT_READY, node.reference())))
}

/// The node that a DaemonSet's pod was made for, which the controller writes into its affinity.
fn daemon_node<'a>(failing: &FailingPods<'a>) -> Option<&'a str> {
    let required = failing.first().pod.spec.required_affinity().filter(|_| failing.subject.is(Kind::DaemonSet))?;
    required.node_selector_terms.first()?.match_fields.first()?.values.first().map(String::as_str)
}

fn for_obstacle<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, obstacle: &Obstacle<'a>) -> Draft {
    let spec = &failing.first().pod.spec;
    let workload = cx.index.workload(failing.subject);
    match obstacle {
        Obstacle::Selector => {
            let terms = spec.required_affinity().into_iter().flat_map(|required| &required.node_selector_terms);
            let terms = terms.map(|term| join(term.match_expressions.iter().chain(&term.match_fields), " and "));
            let demands = [Text::of(&spec.node_selector), join(terms, " or ")];
            let demands = join(demands.iter().filter(|demand| !demand.is_empty()), " and ");
            let cause =
                if demands.is_empty() { "there is no node".into() } else { text!("no node matches {}", demands) };
            blocked(failing, cause)
                .advise("Correct the pods' node selector or affinity, or add or label a node that matches.")
        }
        Obstacle::NodeState(nodes) => {
            let draft = blocked(failing, "every node that it may use is down, cordoned or under pressure")
                .evidence("nodes", list_some(nodes.iter().map(|node| Text::node(&node.metadata.name)), 5))
                .advise("Bring one of those nodes back into service.");
            let causes = nodes.iter().take(10).cartesian_product([CheckId::NODE_NOT_READY, CheckId::NODE_PRESSURE]);
            causes.fold(draft, |draft, (node, check)| draft.caused_by(check, node.reference()))
        }
        Obstacle::Taints(node, taints) => {
            let needed = tolerations_for(taints.iter().copied());
            let draft =
                blocked(failing, text!("taint {} is not tolerated", list_some(taints, 3))).related([node.reference()]);
            let advice = text!(
                "If it is meant for nodes such as {}, add the toleration {}.",
                Text::node(&node.metadata.name),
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
