use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::CLUSTEROPERATOR_DEGRADED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::ClusterOperator]]).uses(&[Kind::Pod, Kind::Node]).events(Outage::EVENTS),
    manual: Manual {
        finds: "An OpenShift ClusterOperator has been degraded or unavailable for 5 minutes. The finding is `critical` \
                if it is unavailable.",
        why: "A part of the platform does not work as it should, and an upgrade will not complete.",
        expected: "Every ClusterOperator is available and not degraded.",
        fix: "Correct what the operator's message names. `oc adm inspect` collects its logs and objects.",
        limits: "The conditions `Progressing`, `Upgradeable` and `Disabled` are not treated as faults. The finding is \
                 listed as a symptom of another finding only if the operator's message names that finding's node, pod \
                 or MachineConfigPool.",
    },
    run,
};

pattern!(POOL = r"(?:\bpool|MachineConfigPool) ([a-z0-9-]+)");

fn run(cx: &Context<'_>) -> Vec<Draft> {
    cx.all::<ClusterOperator>().filter_map(|operator| judge(cx, operator)).collect()
}

fn judge<'a>(cx: &Context<'a>, operator: &'a ClusterOperator) -> Option<Draft> {
    let subject = operator.reference();
    let (bad, has_lasted) =
        bad_conditions(cx, &operator.status.conditions, &[("Available", "False"), ("Degraded", "True")], 5 * MINUTE);
    let (severity, state) = if bad.first()?.is_false() {
        (Severity::Critical, text!("unavailable"))
    } else {
        (Severity::High, text!("degraded"))
    };
    let draft = Draft::new(
        subject,
        text!("ClusterOperator {} is {}", subject.name, state),
        text!("The operator has been {} since {}.", state, bad[0].last_transition_time),
    )
    .severity(severity)
    .pending_unless(has_lasted)
    // An operator joins the reasons of its failing controllers.
    .with_faults(bad.iter().flat_map(|each| each.reason.split("::").map(|reason| text!("{} {}", each.r#type, reason))))
    .advise("Correct what the condition's message reports. This command collects the operator's logs and objects.")
    .command(Command::fixed("oc adm inspect").arg(text!("clusteroperator/{}", subject.name)))
    .verify(Command::get(subject));
    let names: Vec<_> = bad.iter().flat_map(|condition| names_in(&condition.message)).unique().collect();
    let nodes = names.iter().filter_map(|name| unready_node(cx, name));
    let draft = nodes.fold(draft, Draft::under_unready_node);
    let pools =
        bad.iter().filter(|_| subject.name == "machine-config").flat_map(|each| POOL.captures_iter(&each.message));
    let draft = pools.fold(draft, |draft, pool| {
        draft.caused_by(CheckId::MACHINECONFIGPOOL_DEGRADED, Ref::new(Kind::MachineConfigPool, "", &pool[1]))
    });
    let candidates = operator.status.related_objects.iter().cartesian_product(&names);
    let pods: Vec<_> =
        candidates.filter_map(|(namespace, name)| cx.inventory.get::<Pod>(&namespace.name, name)).collect();
    Some(bad.into_iter().fold(Outage::of(cx, &pods, &[]).explain(cx, draft), Draft::condition))
}

#[test]
fn reports_lasting_states_under_the_node_or_pod_that_they_name() {
    let operator = |name, condition, since| {
        let status = format!(
            "relatedObjects: [{{resource: namespaces, name: shop}}], conditions: [{{{condition}, lastTransitionTime: {since}}}]"
        );
        format!("{{kind: ClusterOperator, metadata: {name}, status: {{{status}}}}}")
    };
    let degraded = "type: Degraded, status: 'True'";
    let cluster = cluster_of(&[
        &operator("console", "type: Available, status: 'False', message: no route", OLD),
        &operator("etcd", r#"type: Degraded, status: 'True', message: 'node "dead" not ready.'"#, OLD),
        DEAD_NODE,
        &operator("ingress", "type: Degraded, status: 'True', message: pod/router-0 is waiting.", OLD),
        &pod("router-0", CRASHING),
        &operator(
            "machine-config",
            &format!("{degraded}, message: error required MachineConfigPool master is paused"),
            OLD,
        ),
        &operator("blip", degraded, NEW),
        &operator("mixed", &format!("type: Available, status: 'False', lastTransitionTime: NEW}}, {{{degraded}"), OLD),
        &operator("pinned", "type: Upgradeable, status: 'False'", OLD),
    ]);
    let expected = [
        "console: ClusterOperator console is unavailable",
        "etcd: ClusterOperator etcd is degraded <- node-not-ready dead",
        "ingress: ClusterOperator ingress is degraded <- pod-crashloop router",
        "machine-config: ClusterOperator machine-config is degraded <- machineconfigpool-degraded master",
        "mixed: ClusterOperator mixed is degraded",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert_eq!(pending(&cluster, &CHECK), ["blip"]);
}
