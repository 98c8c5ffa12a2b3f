use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::NODE_PRESSURE,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Node]]),
    manual: Manual {
        finds: "A node has been short of memory, disk space or process IDs, or without its network, for 5 minutes.",
        why: "The node takes no new pods, and its kubelet evicts running ones to get the resource back.",
        expected: "No node reports pressure.",
        fix: "Free the resource or add more, and set requests and limits so that one pod cannot take it all.",
        limits: "The check reads the node's conditions and does not measure usage, so it cannot warn before the \
                 kubelet does. A node that is not ready is reported by `node-not-ready` instead.",
    },
    run,
};

/// The condition, what it means, and what to do.
const PRESSURES: [(&str, &str, &str); 4] = [
    (
        "MemoryPressure",
        "is short of memory",
        "Run `kubectl top pods` to see which pods use more memory than they request.",
    ),
    (
        "DiskPressure",
        "is short of disk space",
        "Free space or inodes on the node: look at images, logs and emptyDir volumes. Or enlarge its disk.",
    ),
    (
        "PIDPressure",
        "is short of process IDs",
        "On the node, find out what is creating the processes. If it is a pod, cap it with the kubelet's podPidsLimit.",
    ),
    ("NetworkUnavailable", "has no pod network", "Repair the network plugin on the node, or the cloud's route to it."),
];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    cx.all::<Node>().filter_map(|node| judge(cx, node)).collect()
}

fn judge(cx: &Context<'_>, node: &Node) -> Option<Draft> {
    if not_ready_condition(node).is_some() {
        cx.pass_over(node.reference());
        return None;
    }
    let (bad, has_lasted) =
        bad_conditions(cx, &node.status.conditions, &PRESSURES.map(|(name, ..)| (name, "True")), 5 * MINUTE);
    let holding = || PRESSURES.iter().filter(|(name, ..)| bad.iter().any(|condition| condition.r#type == *name));
    let (subject, meanings) = (node.reference(), join(holding().map(|(_, meaning, _)| Text::from(*meaning)), " and "));
    (!bad.is_empty()).then(|| {
        let conditions = join(types(bad.iter().copied()), " and ");
        let message = text!("The node reports {}, so pods may be unable to start or keep running on it.", conditions);
        let draft = Draft::new(subject, text!("node {} {}", subject.name_text(), meanings), message);
        let draft =
            holding().fold(draft.with_faults(types(bad.iter().copied())), |draft, (.., advice)| draft.advise(*advice));
        let draft = bad.iter().copied().fold(draft, Draft::condition).pending_unless(has_lasted);
        draft.command(Command::on("describe", subject)).verify(show_conditions(subject))
    })
}

#[test]
fn reports_lasting_pressure_on_a_node_that_still_reports() {
    let cluster = cluster(
        "
        - {kind: Node, metadata: full, status: {conditions: [{type: DiskPressure, status: 'True', lastTransitionTime: OLD}]}}
        - {kind: Node, metadata: blip, status: {conditions: [{type: MemoryPressure, status: 'True', lastTransitionTime: NEW}]}}
        - {kind: Node, metadata: fine, status: {conditions: [{type: DiskPressure, status: 'False'}]}}
        - {kind: Node, metadata: dead, status: {conditions: [{type: DiskPressure, status: 'True'}, {type: Ready, status: Unknown}]}}",
    );
    assert_eq!(summary(&cluster, &CHECK), ["full: node full is short of disk space"]);
}
