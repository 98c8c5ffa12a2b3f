use super::health::prelude::*;

/// The workloads that are meant to keep their pods running.
const SERVERS: &[Kind] = &[
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::DeploymentConfig,
];

pub const CHECK: Check = Check {
    id: "workload-unavailable",
    severity: Severity::High,
    reads: Reads::needs(&[SERVERS]).uses(&[Kind::Pod, Kind::Node]).events(Outage::EVENTS),
    manual: Manual {
        finds: "A workload has fewer ready pods than it asks for. It is `high` after 5 minutes with none ready, and \
                `medium` after 10 minutes with some. It is reported at once if its pods have a fault that is.",
        why: "With no pod ready it is down. With some, it has lost capacity and its margin for the next failure.",
        expected: "Every workload has as many ready pods as it asks for.",
        fix: "Fix the cause that it is listed under. If there is none, read the state and events of a pod that is not \
              ready: most often its readiness probe fails, or a volume does not attach.",
        limits: "It trusts the controller's count. Jobs are left to `job-failed`. If the pods were not collected, a \
                 StatefulSet's or DaemonSet's shortage cannot be timed, and counts as old.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let servers =
        cx.index.top_workloads().filter(|workload| SERVERS.contains(&workload.kind()) && !workload.is_dormant());
    servers.filter_map(|workload| judge(cx, workload)).collect()
}

fn judge<'a>(cx: &Context<'a>, workload: Workload<'a>) -> Option<Draft> {
    let (subject, replicas) = (workload.reference(), workload.replicas());
    if !replicas.observed || replicas.ready >= replicas.wanted {
        return None;
    }
    let pods = cx.index.pods_of(subject);
    let outage = Outage::of(cx, pods, &[workload]);
    if !outage.is_seen() && !pods.is_empty() && cx.inventory.coverage.covers(Kind::Pod, subject.namespace) {
        return None;
    }
    let (severity, grace) =
        if replicas.ready == 0 { (Severity::High, 5 * MINUTE) } else { (Severity::Medium, 10 * MINUTE) };
    let progress = workload.condition("Progressing").map(|progress| progress.last_transition_time);
    let changes = pods.iter().map(|pod| pod.metadata.creation_timestamp).chain(progress);
    let last_change = changes.fold(workload.metadata().creation_timestamp, Time::max);
    outage.lasted(cx, last_change, grace).then(|| {
        let message = format!("{} of {} ready.", replicas.ready, count(replicas.wanted, "pod"));
        let mut draft = outage
            .draft(cx, subject, format_args!("pods of {} are not ready", subject.name), message)
            .severity(severity)
            .evidence(
                "pods",
                format_args!("{} wanted, {} existing, {} ready", replicas.wanted, replicas.existing, replicas.ready),
            )
            .verify(Command::get(subject));
        if !outage.is_seen() {
            draft = draft
                .advise("Its pods were not collected. Read their state.")
                .command(Command::on("describe", subject));
        }
        // A rollout in which no old pod is left is the same pods seen twice.
        if replicas.existing == replicas.updated { draft.caused_by("rollout-stalled", subject) } else { draft }
    })
}

#[test]
fn reports_a_lasting_shortage_and_links_only_what_the_pods_prove() {
    let scene = scene_of(&[
        DEAD_NODE,
        &set("crashing", 1, 1, 0),
        &pod("crashing-0", CRASHING),
        &set("lost", 2, 2, 0),
        &pod("lost-0", ON_DEAD_NODE),
        &pod("lost-1", STARTING),
        &set("mixed", 2, 2, 0),
        &pod("mixed-0", ON_DEAD_NODE),
        &pod("mixed-1", UNREADY),
        &set("short", 2, 0, 0),
        "{kind: Event, metadata: e, type: Warning, reason: FailedCreate, message: forbidden,
          involvedObject: {kind: StatefulSet, namespace: shop, name: short}}",
        &set("starting", 1, 1, 0),
        &pod("starting-0", STARTING),
        &set("lagging", 1, 1, 0),
        &pod("lagging-0", READY),
        &set("off", 0, 0, 0),
        "{kind: Deployment, metadata: manifest, spec: {replicas: 3}}",
    ]);
    let expected = [
        "crashing: its pods crash <- pod-crashloop crashing",
        "lost: its pods' node is not ready <- node-not-ready dead",
        "mixed: pods of mixed are not ready",
        "short: its pods are refused <- admission-refused short",
    ];
    assert_eq!(summary(&scene, &CHECK), expected);
}
