use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::MACHINECONFIGPOOL_DEGRADED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::MachineConfigPool]]),
    manual: Manual {
        finds: "An OpenShift MachineConfigPool has been degraded for 5 minutes.",
        why: "Its nodes get no further configuration, certificates or upgrades, and one may stay cordoned.",
        expected: "No pool is degraded.",
        fix: "Correct the MachineConfig that does not render, the OS image that does not build, or what the named \
              node reports, such as a changed file or a drain that does not finish.",
        limits: "A pool that is updating or paused is not reported.",
    },
    run,
};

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
    cx.all::<MachineConfigPool>().filter_map(|pool| judge(cx, pool)).collect()
}

fn judge(cx: &Context<'_>, pool: &MachineConfigPool) -> Option<Draft> {
    let (subject, status) = (pool.reference(), &pool.status);
    // The plain `Degraded` sums up the others, so it comes last.
    let kinds =
        status.conditions.iter().map(|condition| condition.r#type.as_str()).filter(|name| name.ends_with("Degraded"));
    let degraded = kinds.sorted_by_key(|name| *name == "Degraded").map(|name| (name, "True")).collect_vec();
    let (bad, has_lasted) = bad_conditions(cx, &status.conditions, &degraded, 5 * MINUTE);
    let since = bad.first()?.last_transition_time;
    let draft = Draft::new(
        subject,
        text!("pool {} is degraded", subject.name),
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
