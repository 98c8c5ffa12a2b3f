use crate::checks::framework::prelude::*;
use crate::diagnosis::pod_setup::{Obstacle, SetupFailure};
use crate::inventory::Replicas;

/// The workloads that are meant to keep their pods running.
const LONG_RUNNING: &[Kind] = &[
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::DeploymentConfig,
];

const PARTIAL_GRACE: i64 = 10 * MINUTE;

pub(crate) const CHECK: Check = Check {
    id: CheckId::WORKLOAD_UNAVAILABLE,
    severity: Severity::High,
    reads: Reads::needs(&[LONG_RUNNING])
        .uses(&[
            Kind::Pod,
            Kind::Node,
            Kind::Job,
            Kind::PersistentVolumeClaim,
            Kind::Namespace,
            Kind::SecurityContextConstraints,
        ])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A workload has fewer ready pods than it asks for. The finding is `high` after 5 minutes with no ready \
                pod, and `medium` after 10 minutes with too few. It is reported at once if another finding explains \
                why the pods are down. A pod that has no controller, or that an operator owns directly, is reported as \
                `medium` once it has not been ready for 10 minutes.",
        why: "With no ready pod, the workload is down. With too few, it has less capacity and may not survive the next \
              failure.",
        expected: "Every workload has as many ready pods as it asks for.",
        fix: "If the finding is listed under a cause, fix that cause. Otherwise the finding says what keeps a pod from \
              becoming ready: a probe with the wrong port or protocol, a volume that is attached to another node, an \
              init container, or a readiness or scheduling gate.",
        limits: "The check trusts the replica counts in the workload's status. A pod that runs to completion, such as \
                 a Job's, is reported only while events show that its volumes or its network cannot be set up. If the \
                 input has no pods, the check cannot tell how long a StatefulSet or DaemonSet has been short of them, \
                 and reports it at once. If the input has pods but no workloads, pods that are not ready for an \
                 unknown reason are reported as `medium`.",
    },
    run,
};

/// Under `what-if`, for a DaemonSet that loses its last pods to its selectors.
pub(crate) fn selects_no_node(set: &DaemonSet, pods: usize) -> Draft {
    let message = text!("No node would have the labels that it asks for, so it would lose its {}.", count(pods, "pod"));
    Draft::new(set.reference(), "the DaemonSet would select no node", message)
        .severity(Severity::High)
        .evidence("node selector", &set.spec.template.spec.node_selector)
        .evidence("pods that would be deleted", pods)
        .advise(
            "Unless it is being retired, keep the labels on its nodes, or correct its node selector or node affinity.",
        )
        .verify(Command::get(set.reference()))
}

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let servers =
        cx.index.templates().filter(|(_, workload)| LONG_RUNNING.contains(&workload.kind()) && !workload.is_dormant());
    let by_status = servers.filter_map(|(subject, workload)| judge(cx, subject, workload));
    by_status
        .chain(cx.index.pods_by_subject().iter().filter_map(|(subject, pods)| from_pods(cx, *subject, pods)))
        .collect()
}

/// The workload is the subject, or a child that stands in for one that was not collected.
fn judge<'a>(cx: &Context<'a>, subject: Ref<'a>, workload: Workload<'a>) -> Option<Draft> {
    let Replicas { wanted, existing, ready, observed, .. } = workload.replicas();
    if !observed || ready >= wanted {
        return None;
    }
    let (counted, pods) = (workload.reference(), cx.index.pods_of(subject));
    let outage = Outage::of(cx, pods, &[workload]);
    // Its status lags behind its pods, unless the list of pods was narrowed to the ready ones.
    let has_all_pods = cx.absence(Kind::Pod, subject.namespace) == Some(Absence::Proven)
        || usize::try_from(wanted).is_ok_and(|wanted| pods.len() >= wanted);
    if !outage.is_seen() && !pods.is_empty() && has_all_pods {
        return None;
    }
    let (severity, grace) =
        if ready == 0 && counted == subject { (Severity::High, 5 * MINUTE) } else { (Severity::Medium, PARTIAL_GRACE) };
    let progress = workload.condition("Progressing").map(|progress| progress.last_transition_time);
    let changes = pods.iter().map(|pod| pod.metadata.creation_timestamp).chain(progress);
    let has_lasted = outage.has_lasted(cx, changes.fold(workload.metadata().creation_timestamp, Time::max), grace);

    let who = if counted == subject { "It".into() } else { text!("Its {} {}", counted.kind_text(), counted.name) };
    let how_many = match ready {
        0 => "none is".into(),
        1 => "only 1 is".into(),
        _ => text!("only {} are", ready),
    };
    let message = text!("{} wants {}, but {} ready.", who, count(wanted, "pod"), how_many);
    let mut draft = outage
        .draft(cx, subject, text!("pods of {} are not ready", subject.name), message)
        .severity(severity)
        .pending_unless(has_lasted)
        .evidence("pods", text!("{} wanted, {} existing, {} ready", wanted, existing, ready))
        .verify(Command::get(counted));
    if !outage.is_seen() {
        draft = draft
            .advise("Its pods are not in the input. Look at their state on the cluster.")
            .command(Command::on("describe", counted));
    }
    let awaited = Outage::of(cx, &awaited_by_rollout(cx, workload), &[]);
    // A pod on a dead node would be down without the rollout.
    let is_of_rollout = awaited.down.len() == outage.down.len()
        && outage.down.iter().all(|pod| unready_node(cx, &pod.spec.node_name).is_none());
    Some(if is_of_rollout { draft.caused_by(CheckId::ROLLOUT_STALLED, subject) } else { draft })
}

/// Judges the pods that no controller's count speaks for. One with a fault of its own is left to that fault's check.
fn from_pods<'a>(cx: &Context<'a>, subject: Ref<'a>, pods: &[&'a Pod]) -> Option<Draft> {
    let server = Kind::from_name(subject.kind).filter(|kind| LONG_RUNNING.contains(kind));
    let is_counted = |kind| cx.has_all(kind, subject.namespace) || cx.index.workload(subject).is_some();
    if server.is_some_and(is_counted) {
        return None;
    }
    let is_judged = |pod: &&'a Pod| {
        let should_be_ready = server.is_some() || (subject.is(Kind::Pod) && is_long_running(pod) && !is_gated(pod));
        pod.is_active()
            && !pod.status.phase.is_empty()
            && (should_be_ready || cannot_be_set_up(cx, pod))
            && PodFault::all_of(cx, pod).is_empty()
    };
    let outage = Outage::of(cx, &pods.iter().copied().filter(is_judged).collect::<Vec<_>>(), &[]);
    let pod = outage.down.first()?;
    let down = count(outage.down.len(), "pod");
    let message = match server {
        Some(_) => text!("Readiness is failing for {}. The {} itself is not in the input.", down, subject.kind_text()),
        None if subject.is(Kind::Pod) => "The pod is not ready.".into(),
        None => text!("It has {} that the kubelet cannot set up.", down),
    };
    let owner = pod.metadata.custom_owner().map_or(subject.name, |owner| &owner.name);
    let draft = outage.draft(cx, subject, text!("pods of {} are not ready", owner), message);
    Some(
        draft
            .pending_unless(outage.has_lasted(cx, Time::default(), PARTIAL_GRACE))
            .severity(Severity::Medium)
            .verify(Command::get(pod.reference())),
    )
}

fn is_gated(pod: &Pod) -> bool {
    pod.status.conditions.of_type("PodScheduled").is_some_and(|scheduled| scheduled.reason == "SchedulingGated")
}

/// Whether its volumes or its network still fail. A pod that runs to an end need not be ready, but it must start.
fn cannot_be_set_up<'a>(cx: &Context<'a>, pod: &'a Pod) -> bool {
    SetupFailure::of(cx, pod).is_some_and(|failure| {
        matches!(failure.obstacle, Obstacle::MultiAttach(Some(_)))
            || last_event(cx, pod, Outage::EVENTS).is_some_and(|event| cx.age(event.time()) < PARTIAL_GRACE)
    })
}

#[test]
fn reports_an_operators_pod_that_is_not_ready_and_a_job_that_cannot_start() {
    let custom = |name, fields| pod(name, fields).replace("apps/v1, kind: StatefulSet", "example.com/v1, kind: PodSet");
    let of_job = |name, fields| pod(name, fields).replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job");
    let creating = "spec: {containers: [{name: app}]},
        status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}";
    let failed_mount = |name, at| {
        let about = format!("involvedObject: {{kind: Pod, namespace: shop, name: {name}}}, lastTimestamp: {at}");
        format!("{{kind: Event, metadata: {name}, type: Warning, reason: FailedMount, message: timed out, {about}}}")
    };
    let step = format!("spec: {{restartPolicy: Never}}, {UNREADY}");
    let cluster = cluster_of(&[
        &custom("kafka-0", UNREADY),
        &custom("kafka-1", STARTING),
        &custom("gated-0", "status: {phase: Pending, conditions: [{type: PodScheduled, reason: SchedulingGated}]}"),
        &custom("pipeline-0", &step),
        &of_job("hung-0", creating),
        &failed_mount("hung-0", NEW),
        &of_job("pulling-0", creating),
        &failed_mount("pulling-0", OLD),
        &of_job("working-0", UNREADY),
    ]);
    assert_eq!(cluster.subjects(&CHECK), ["Job/hung", "Pod/kafka-0"]);
}

#[test]
fn goes_by_pods_only_where_their_workload_was_not_collected() {
    let objects = [&*pod("stuck-0", UNREADY), &pod("crashing-0", CRASHING), &pod("starting-0", STARTING)];
    assert_eq!(cluster_of(&objects).partial(Kind::StatefulSet).subjects(&CHECK), ["StatefulSet/stuck"]);
    assert!(cluster_of(&objects).subjects(&CHECK).is_empty());
}

#[test]
fn reports_a_lasting_shortage_and_links_only_what_the_pods_prove() {
    let cluster = cluster_of(&[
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
        &set("upgrading", 1, 1, 0),
        &pod("upgrading-0", &format!("spec: {{nodeName: cordoned}}, {UNREADY}")),
        "{kind: Node, metadata: cordoned, spec: {unschedulable: true},
          status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: '2026-12-01T11:40:00Z'}]}}",
        &set("lagging", 1, 1, 0),
        &pod("lagging-0", READY),
        &set("off", 0, 0, 0),
        "{kind: Deployment, metadata: manifest, spec: {replicas: 3}}",
    ]);
    let expected = [
        "crashing: pods crash <- pod-crashloop crashing",
        "lost: pods are on a node that is not ready <- node-not-ready dead",
        "mixed: pods of mixed are not ready",
        "short: admission refuses the pods <- admission-refused short",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}

#[test]
fn does_not_fold_under_a_cause_that_explains_only_a_part() {
    let cluster = cluster_of(&[DEAD_NODE, &set("web", 2, 2, 0), &pod("web-0", ON_DEAD_NODE), &pod("web-1", CRASHING)]);
    assert_eq!(summary(&cluster, &CHECK), ["web: pods are down for several reasons"]);
    let draft = cluster.drafts(&CHECK).remove(0);
    assert!(draft.message.starts_with("It wants 2 pods, but none is ready."), "{draft:#?}");
    let expected = "Bring back node dead, which is not ready.\n  kubectl describe node/dead\n\
                    Fix the crash loop of StatefulSet shop/web.\n  kubectl describe pod/web-1 -n shop";
    assert_eq!(draft.fix.to_string(), expected);
}

#[test]
fn names_what_holds_back_a_pod_that_has_no_finding() {
    let probed = |name: &str, readiness: &str, answer: &str| {
        let container = format!(
            "{{name: app, ports: [{{containerPort: 80}}], livenessProbe: {{httpGet: {{port: 80}}}}, readinessProbe: {{{readiness}}}}}"
        );
        let status = UNREADY.replace(
            "conditions:",
            "containerStatuses: [{name: app, state: {running: {startedAt: OLD}}}], conditions:",
        );
        let (first, fields) = (format!("{name}-0"), format!("spec: {{containers: [{container}]}}, {status}"));
        let event = warning(&first, "Unhealthy", NEW, &format!("Readiness probe failed: {answer}"));
        format!("{}, {}, {event}", set(name, 1, 1, 0), pod(&first, &fields))
    };
    let with_claim = |fields: &str| {
        fields.replace("spec: {", "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], ")
    };
    let cluster = cluster_of(&[
        &probed("grpc", "grpc: {port: 80}", "timeout: failed to connect service"),
        &probed("name", "httpGet: {port: web}", "strconv.Atoi: parsing"),
        &probed("port", "httpGet: {port: 81}", "connection refused"),
        &probed("sick", "httpGet: {port: 81}", "HTTP probe failed with statuscode: 503"),
        &probed("sql", "exec: {}", "ERROR 1040: Too many connections"),
        &probed("tls", "httpGet: {port: 80, scheme: HTTPS}", "http: server gave HTTP response to HTTPS client"),
        &set("volume", 2, 2, 1),
        &pod("volume-0", &with_claim(&format!("spec: {{nodeName: a}}, {READY}"))),
        &pod("volume-1", &with_claim(&creating("b"))),
        "{kind: PersistentVolumeClaim, metadata: data, spec: {accessModes: [ReadWriteOnce]}}",
    ]);
    let causes: Vec<_> = cluster.drafts(&CHECK).iter().map(|draft| draft.cause.to_string()).collect();
    let expected = [
        "the readiness probe of grpc uses the wrong protocol",
        "the readiness probe of name names a port that does not exist",
        "the readiness probe of port calls the wrong port",
        "the readiness probe of sick gets HTTP status 503",
        "the readiness probe of sql fails because the server has too many connections",
        "the readiness probe of tls uses the wrong protocol",
        "the replicas of volume share a ReadWriteOnce volume",
    ];
    assert_eq!(causes, expected);
}
