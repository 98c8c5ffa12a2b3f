use itertools::Itertools;
use serde_json::json;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::MACHINECONFIGPOOL_DEGRADED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::MachineConfigPool]]).uses(&[Kind::ClusterVersion]),
    manual: Manual {
        finds: "An OpenShift MachineConfigPool has been degraded for 5 minutes, or is paused and has held back a new \
                configuration for 30 minutes. The finding for a paused pool is only `medium`, unless an update of the \
                cluster is waiting for that pool. A pool that is both degraded and paused gets one finding for the two \
                faults.",
        why: "Its nodes get no further configuration, certificates or upgrades, and one may stay cordoned.",
        expected: "No pool is degraded, and none stays paused with an update waiting.",
        fix: "Correct the MachineConfig that does not render, the OS image that does not build, or what the named \
              node reports, such as a changed file or a drain that does not finish. Resume a paused pool \
              when its nodes may reboot.",
        limits: "A pool that is merely updating is not reported. Neither is a paused pool that has no nodes or is up \
                 to date. The check cannot tell that a pause is planned, as for a canary rollout, so use a waiver for \
                 that.",
    },
    run,
};

const REQUIRED_FOR_UPGRADE: &str = "operator.machineconfiguration.openshift.io/required-for-upgrade";
const CONTROLLER_LOG: &str = "logs --tail=50 -l k8s-app=machine-config-controller -c machine-config-controller";
const DAEMON_LOGS: &str = "logs --tail=50 -l k8s-app=machine-config-daemon -c machine-config-daemon --prefix";

/// A condition's type and words of its message, what to do, and the command to look with.
type Remedy = (&'static str, &'static str, &'static str, &'static str);

const REMEDIES: &[Remedy] = &[
    (
        "RenderDegraded",
        "",
        "Correct or delete the MachineConfig that the message names. The controller's log has the details.",
        CONTROLLER_LOG,
    ),
    (
        "ImageBuildDegraded",
        "",
        "The pool's OS image does not build, and no node is at fault. Find the failed MachineOSBuild, and read the log of its build pod.",
        "get machineosbuilds,jobs,pods",
    ),
    (
        "NodeDegraded",
        "failed to drain",
        "A drain does not finish. The controller does the draining, so its log names the pod in the way.",
        CONTROLLER_LOG,
    ),
    (
        "NodeDegraded",
        "unexpected on-disk state",
        "The node differs from its configuration, as when a file was changed by hand. Restore what the message names.",
        DAEMON_LOGS,
    ),
];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let pools = cx.all::<MachineConfigPool>();
    let knows_pauses = cx.has_field("MachineConfigPool.spec", "paused pools are not reported");
    let judge = |pool| match (degraded(cx, pool), knows_pauses.then(|| paused(cx, pool)).flatten()) {
        (Some(degraded), Some(paused)) => Some(both(degraded, paused)),
        (degraded, paused) => degraded.or(paused),
    };
    pools.filter_map(judge).collect()
}

/// The degradation leads, unless only the pause has lasted.
fn both(degraded: Draft, paused: Draft) -> Draft {
    let (mut first, mut second) =
        if degraded.is_pending && !paused.is_pending { (paused, degraded) } else { (degraded, paused) };
    if first.is_pending == second.is_pending {
        first.cause = text!("MachineConfigPool {} is degraded and paused", first.subject.name);
        first.faults.append(&mut second.faults);
    }
    first.evidence.append(&mut second.evidence);
    first.fix.0.append(&mut second.fix.0);
    first.remark(second.finding.message)
}

fn paused(cx: &Context<'_>, pool: &MachineConfigPool) -> Option<Draft> {
    let (subject, status) = (pool.reference(), &pool.status);
    let behind = status.machine_count.saturating_sub(status.updated_machine_count);
    if !pool.spec.paused || behind <= 0 || status.conditions.holding("Updated").is_some() {
        return None;
    }
    let update = cx.all::<ClusterVersion>().find(|version| version.update().is_some());
    let outdated = status.conditions.of_type("Updated");
    let draft = Draft::new(
        subject,
        text!("MachineConfigPool {} is paused and holds back an update", subject.name),
        text!("The pool is paused, so {} of its {} cannot get the new configuration.", behind, count(status.machine_count, "node")),
    )
    .severity(Severity::Medium)
    .with_faults(["paused"])
    .pending_unless(cx.has_lasted(outdated.map(|each| each.last_transition_time).unwrap_or_default(), 30 * MINUTE))
    .evidence("spec.paused", Text::from("true"))
    .evidence("current configuration", &status.configuration.name)
    .evidence("desired configuration", &pool.spec.configuration.name)
    .evidence("cluster is updating to", update.map(|version| &version.status.desired.version))
    .advise("Find out why it was paused, and resume it when that is over. Its nodes may then be drained and rebooted in turn.")
    .command(Command::on("patch", subject).merge_patch(&json!({"spec": {"paused": false}})))
    .verify(Command::get(subject).columns("PAUSED:.spec.paused,HAS:.status.configuration.name,WANTS:.spec.configuration.name"));
    let draft = outdated.into_iter().fold(draft, Draft::condition);
    // The cluster's update completes without the other pools.
    let is_required = subject.name == "master" || pool.metadata.labels.has(REQUIRED_FOR_UPGRADE);
    Some(if is_required && update.is_some() {
        draft.severity(Severity::High).remark("The update of the cluster cannot finish without it.")
    } else {
        draft
    })
}

fn degraded(cx: &Context<'_>, pool: &MachineConfigPool) -> Option<Draft> {
    let (subject, status) = (pool.reference(), &pool.status);
    // The plain `Degraded` sums up the others, so it comes last.
    let kinds =
        status.conditions.iter().map(|condition| condition.r#type.as_str()).filter(|name| name.ends_with("Degraded"));
    let wanted = kinds.sorted_by_key(|name| *name == "Degraded").map(|name| (name, "True")).collect_vec();
    let (bad, has_lasted) = bad_conditions(cx, &status.conditions, &wanted, 5 * MINUTE);
    let since = bad.first()?.last_transition_time;
    let draft = Draft::new(
        subject,
        text!("MachineConfigPool {} is degraded", subject.name),
        text!("The pool has been degraded since {}.", since),
    )
    .evidence("degraded machines", text!("{} of {}", status.degraded_machine_count, status.machine_count))
    .pending_unless(has_lasted)
    .with_faults(types(bad.iter().copied()))
    .verify(Command::get(subject));
    let applies =
        |(name, words, ..): &&Remedy| bad.iter().any(|each| each.r#type == *name && each.message.contains(words));
    let mut remedies = REMEDIES.iter().filter(applies).map(|(.., advice, command)| (*advice, *command)).collect_vec();
    if remedies.is_empty() {
        remedies.push(("Correct what the conditions report. The daemons' logs have the details.", DAEMON_LOGS));
    }
    let draft = remedies.into_iter().fold(draft, |draft, (advice, command)| {
        draft
            .advise(advice)
            .command(Command::fixed("kubectl").words(command).words("-n openshift-machine-config-operator"))
    });
    Some(bad.into_iter().fold(draft, Draft::condition))
}

#[test]
fn sends_the_reader_to_whatever_does_the_failing_step() {
    for (condition, expected) in [
        ("NodeDegraded, message: 'failed to drain node: a after 1 hour'", "k8s-app=machine-config-controller"),
        ("NodeDegraded, message: unexpected on-disk state validating against rendered-worker", "changed by hand"),
        ("NodeDegraded, message: failed to update OS", "what the conditions report"),
        ("ImageBuildDegraded", "machineosbuilds"),
    ] {
        let pool = format!(
            "{{kind: MachineConfigPool, metadata: worker, status: {{conditions: [{{status: 'True', type: {condition}}}]}}}}"
        );
        let fix = cluster_of(&[&pool]).drafts(&CHECK)[0].fix.to_string();
        assert!(fix.contains(expected) && fix.lines().count() == 2, "{fix}");
    }
}

#[test]
fn reports_a_degraded_pool_but_not_an_updating_one() {
    let cluster = cluster(
        "
        - {kind: MachineConfigPool, metadata: drifted, status: {conditions: [{type: NodeDegraded, status: 'True', lastTransitionTime: OLD}]}}
        - {kind: MachineConfigPool, metadata: blip, status: {conditions: [{type: RenderDegraded, status: 'True', lastTransitionTime: NEW}]}}
        - {kind: MachineConfigPool, metadata: busy, status: {conditions: [{type: Updating, status: 'True'}, {type: Degraded, status: 'False'}]}}",
    );
    assert_eq!(cluster.subjects(&CHECK), ["MachineConfigPool/drifted"]);
}

#[test]
fn reports_a_pause_only_where_it_holds_something_back() {
    let pool = |name, paused, nodes, updated, since| {
        format!(
            "{{kind: MachineConfigPool, metadata: {name}, spec: {{paused: {paused}}}, status: {{machineCount: {nodes},
              updatedMachineCount: {updated}, conditions: [{{type: Updated, status: 'False', lastTransitionTime: {since}}}]}}}}"
        )
    };
    let cluster = cluster_of(&[
        "{kind: ClusterVersion, metadata: version, status: {conditions: [{type: Progressing, status: 'True'}]}}",
        &pool("master", true, 3, 0, OLD),
        &pool("worker", true, 3, 1, OLD),
        &pool("brief", true, 3, 0, NEW),
        &pool("current", true, 3, 3, OLD),
        &pool("empty", true, 0, 0, OLD),
        &pool("rolling", false, 3, 1, OLD),
    ]);
    let found = cluster.drafts(&CHECK).iter().map(|draft| (draft.subject.name.clone(), draft.severity)).collect_vec();
    assert_eq!(found, [("master".into(), Some(Severity::High)), ("worker".into(), Some(Severity::Medium))]);
    assert_eq!(pending(&cluster, &CHECK), ["brief"]);
}

#[test]
fn tells_of_both_a_degradation_and_a_pause() {
    let pool = "{kind: MachineConfigPool, metadata: worker, spec: {paused: true},
                 status: {machineCount: 3, conditions: [{type: NodeDegraded, status: 'True'}]}}";
    let draft = cluster_of(&[pool]).drafts(&CHECK).remove(0);
    assert_eq!((&*draft.cause, draft.faults.len()), ("MachineConfigPool worker is degraded and paused", 2));
    let fix = draft.fix.to_string();
    assert!(fix.contains("machine-config-daemon") && fix.contains("resume it"), "{fix}");
    assert_ne!(draft.severity, Some(Severity::Medium));
}
