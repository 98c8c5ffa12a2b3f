use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::MACHINECONFIGPOOL_DEGRADED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::MachineConfigPool]]),
    manual: Manual {
        finds: "An OpenShift MachineConfigPool has been degraded for 5 minutes.",
        why: "Its nodes get no further configuration, certificates or upgrades, and one may stay cordoned.",
        expected: "No pool is degraded.",
        fix: "Correct the MachineConfig that does not render, or what the named node reports: a changed file, or a \
              drain that does not finish.",
        limits: "A pool that is updating or paused is not reported.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    cx.all::<MachineConfigPool>().filter_map(|pool| judge(cx, pool)).collect()
}

fn judge(cx: &Context<'_>, pool: &MachineConfigPool) -> Option<Draft> {
    let (subject, status) = (pool.reference(), &pool.status);
    let degraded = ["RenderDegraded", "NodeDegraded", "Degraded"].map(|name| (name, "True"));
    let (bad, has_lasted) = bad_conditions(cx, &status.conditions, &degraded, 5 * MINUTE);
    let (advice, pods) = if bad.first()?.r#type == "RenderDegraded" {
        (
            "Correct or delete the MachineConfig that the message names. The controller's log has the details.",
            "-l k8s-app=machine-config-controller -c machine-config-controller",
        )
    } else {
        (
            "Correct what the node reports: restore a file that was changed by hand, or free its drain. The daemons' logs have the details.",
            "-l k8s-app=machine-config-daemon -c machine-config-daemon --prefix",
        )
    };
    let draft = Draft::new(
        subject,
        text!("pool {} is degraded", subject.name),
        text!("The pool has been degraded since {}.", bad[0].last_transition_time),
    )
    .evidence("degraded machines", text!("{} of {}", status.degraded_machine_count, status.machine_count))
    .pending_unless(has_lasted)
    .with_faults(types(bad.iter().copied()))
    .advise(advice)
    .command(Command::fixed("kubectl logs -n openshift-machine-config-operator --tail=50").words(pods))
    .verify(Command::get(subject));
    Some(bad.into_iter().fold(draft, Draft::condition))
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
