use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;
use crate::diagnosis::comparison::Comparison;
use crate::diagnosis::pod_fault::start_error;
use crate::diagnosis::probes::{ProbeFailure, ProbeFault};

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_CRASHLOOP,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(FailingPods::KINDS_AND_SCCS).events(PodFault::EVENTS),
    manual: Manual {
        finds: "A container keeps crashing, or cannot be started. It is reported from its third restart, or after 5 \
                minutes, and this includes init containers. A container that runs for 10 to 60 minutes between crashes \
                is reported from its tenth restart, if it has averaged one restart an hour. If a liveness or startup \
                probe kills the container, the probe is compared with the container's ports, protocols and start-up \
                time, and a proven mismatch is reported from the second restart. Otherwise the finding says how the \
                pod differs from a ready one. On OpenShift, it also says whether the pod runs under a different or an \
                edited SCC.",
        why: "Each crash interrupts the pod's work, and the kubelet waits up to 5 minutes between tries.",
        expected: "Containers start and keep running; init containers finish.",
        fix: "Correct the probe, port or command that the finding names. If it names none, read the log of the crashed \
              container with `kubectl logs --previous`.",
        limits: "Logs are not read, so the finding gives the exit code and not the application's error. A container \
                 that restarted in the past and is stable now is not reported. A container that is killed for its \
                 memory use is reported by `pod-oom-killed` instead, and a pod on a node that is not ready by \
                 `node-not-ready`.",
    },
    run,
};

/// Istio's proxy listens on these without declaring them.
const ISTIO_PORTS: [i32; 6] = [15000, 15001, 15004, 15006, 15020, 15021];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::CrashLoop).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let fault = failing.first();
    let (pod, container, exit) = (fault.pod, fault.container_name(), fault.last_exit());
    let start_error = fault.container.and_then(|status| start_error(cx, pod, status));
    let comparison = Comparison::of(cx, pod);
    let draft = failing
        .draft(
            text!("container {} of {} keeps crashing", container, failing.subject.name),
            text!(
                "Container {} is in a crash loop in {}, and has had {}.",
                container,
                failing.pods(),
                count(fault.restarts(), "restart")
            ),
        )
        .with_faults(failing.containers())
        .evidence("state", fault.waiting_reason())
        .evidence(
            "last exit",
            exit.map(|exit| text!("code {} ({}) at {}", exit.exit_code, exit.reason, exit.finished_at))
                .unwrap_or_default(),
        )
        .evidence("start error", start_error)
        .evidence("image", fault.container_spec().map_or("", |spec| &spec.image))
        .compared(&comparison);
    if let Some(error) = start_error {
        let by_scc = || draft.blaming_scc(cx, pod, &comparison, |effect| effect.concerns_files());
        return (error == "permission denied")
            .then(by_scc)
            .flatten()
            .unwrap_or_else(|| explain_start(cx, draft, fault, error));
    }
    if let Some((other, port)) = port_rival(fault) {
        return explain_clash(cx, draft, fault, other, port, &comparison);
    }
    // A program that fails by itself, with code 1, leaves its probes unanswered on the way.
    let may_be_own_failure = |probe: &ProbeFailure<'a>| {
        exit.is_some_and(|exit| exit.exit_code == 1)
            && !probe.was_answered()
            && matches!(probe.fault(cx), ProbeFault::TooLittleTime | ProbeFault::Unhealthy)
    };
    let probe = fault.container.and_then(|status| ProbeFailure::that_killed(cx, pod, status));
    let bystander = probe.filter(may_be_own_failure);
    let draft = bystander.into_iter().fold(draft, |draft, probe| {
        draft.remark(text!(
            "It exits with code 1. Its {} probe fails too, and may be what stops it.",
            probe.message.kind
        ))
    });
    if let Some(probe) = probe.filter(|_| bystander.is_none()) {
        let draft = probe.explain(cx, draft);
        let is_open = matches!(probe.fault(cx), ProbeFault::Unhealthy | ProbeFault::WrongPort(None));
        return if is_open { draft.with_suspects(cx, pod, &comparison) } else { draft };
    }
    if let Some(draft) = draft.blaming_scc(cx, pod, &comparison, |_| true).filter(|blamed| blamed.cause != draft.cause)
    {
        return draft.advise("The log of its last run should show what it was denied.").command(fault.last_log());
    }
    let is_probed =
        fault.container_spec().is_some_and(|spec| spec.liveness_probe.is_some() || spec.startup_probe.is_some());
    let hint = match exit.map(|exit| exit.exit_code) {
        Some(0) if !is_probed => {
            "The process exits with code 0, and is restarted. A server has to stay in the foreground, and work that \
             finishes belongs in a Job."
        }
        Some(0 | 137 | 143) if is_probed => {
            "The process was killed or exited by itself. No event shows that its liveness or startup probe caused \
             that."
        }
        Some(126 | 127) => "A command was not found or cannot be executed.",
        Some(129..=159) => "The process was killed by a signal.",
        _ => "The process exits with an error, which the pod's status does not show.",
    };
    let injected =
        comparison.is_injected(container).then_some("Admission injects this container: it is not in the template.");
    let draft = draft.advise(text!("{} Read the log of its last run.", Text::from(hint))).command(fault.last_log());
    injected.into_iter().fold(draft, Draft::remark).with_suspects(cx, pod, &comparison)
}

fn explain_start<'a>(cx: &Context<'a>, draft: Draft, fault: PodFault<'a>, error: &str) -> Draft {
    let (name, container) = (cx.index.subject_of(fault.pod).name, fault.container_name());
    let (what, advice) = match error {
        _ if fault.waiting_reason() == "PostStartHookError" => ("its postStart hook fails", None),
        "executable file not found" => ("its command is not in the image", Some("Correct its command, or its image.")),
        "exec format error" => (
            "its program is not built for the node's platform",
            Some("Use an image for the node's architecture. A script needs a first line that names its interpreter."),
        ),
        "no such file or directory" => ("a path that it needs does not exist", None),
        "permission denied" => ("its user may not use a path that it needs", None),
        _ => ("the runtime fails to run it", None),
    };
    let what = Text::from(what);
    let draft = draft.because(
        text!("container {} of {} cannot be started", container, name),
        text!("It does not start, because {}.", what),
    );
    match advice {
        Some(advice) => draft.change_container(cx, fault.pod, container, advice, None),
        None => draft.advise("The pod's events have the whole error.").command(Command::events(fault.pod.reference())),
    }
}

/// Another container of the pod that is up, and declares a port of the one that exits.
fn port_rival(fault: PodFault<'_>) -> Option<(&Container, i32)> {
    let (pod, own) = (fault.pod, fault.container_spec()?);
    fault.last_exit().filter(|exit| !matches!(exit.exit_code, 137 | 143))?;
    pod.spec.lasting_containers().any(|each| each.name == own.name).then_some(())?;
    // The status of a healthy container is not kept.
    let is_up =
        |name: &str| pod.statuses().all(|status| status.name != name || status.state.running.started_at.is_set());
    let mut others = pod.spec.lasting_containers().filter(|other| other.name != own.name && is_up(&other.name));
    others.find_map(|other| {
        let is_shared = |port: &&ContainerPort| {
            let is_same =
                |each: &ContainerPort| (each.container_port, each.protocol()) == (port.container_port, port.protocol());
            other.ports.iter().any(is_same)
                || (other.name == "istio-proxy" && ISTIO_PORTS.contains(&port.container_port))
        };
        Some((other, own.ports.iter().find(is_shared)?.container_port))
    })
}

fn explain_clash<'a>(
    cx: &Context<'a>,
    draft: Draft,
    fault: PodFault<'a>,
    other: &'a Container,
    port: i32,
    comparison: &Comparison<'a>,
) -> Draft {
    let (pod, own) = (fault.pod, fault.container_name());
    let is_main = |name: &str| {
        pod.spec.containers.first().is_some_and(|first| first.name == name) && !comparison.is_injected(name)
    };
    let (main, sidecar) =
        if is_main(&other.name) || comparison.is_injected(own) { (&*other.name, own) } else { (own, &*other.name) };
    draft
        .because(
            text!("two containers of {} use the same port {}", cx.index.subject_of(pod).name, port),
            text!("Container {} and its sidecar {} both use port {}. They share one network, so only one can listen there.", main, sidecar, port),
        )
        .advise("To confirm this, look in its log for an error that the address is already in use.")
        .command(fault.last_log())
        .change_container(cx, pod, sidecar, "Move one of them to another port, in the application's own settings as well as in `ports`.", None)
}

#[test]
fn reports_loops_in_any_phase_of_their_cycle_but_not_start_up_or_old_restarts() {
    let with = |name, since, container| {
        let unready = format!("{{type: Ready, status: 'False', lastTransitionTime: {since}}}");
        pod(
            name,
            &format!(
                "status: {{phase: Running, conditions: [{unready}], containerStatuses: [{{name: app, {container}}}]}}"
            ),
        )
    };
    let back_off = "state: {waiting: {reason: CrashLoopBackOff}}";
    let exit =
        "lastState: {terminated: {exitCode: 1, startedAt: '2026-12-01T10:58:00Z', finishedAt: '2026-12-01T10:59:00Z'}}";
    let cluster = cluster_of(&[
        &with("third-0", NEW, format!("restartCount: 3, {back_off}")),
        &with("slow-0", OLD, format!("restartCount: 1, {back_off}")),
        &with("between-0", OLD, format!("restartCount: 6, state: {{running: {{startedAt: NEW}}}}, {exit}")),
        &pod(
            "init-0",
            "status: {phase: Pending, initContainerStatuses: [{name: setup, state: {waiting: {reason: RunContainerError}}}]}",
        ),
        &with("starting-0", NEW, format!("restartCount: 2, {back_off}")),
        &with(
            "recovered-0",
            OLD,
            format!("restartCount: 18, ready: true, state: {{running: {{startedAt: OLD}}}}, {exit}"),
        ),
        &with("oom-0", OLD, format!("restartCount: 5, {back_off}, lastState: {{terminated: {{reason: OOMKilled}}}}")),
        &pod("stale-0", &format!("spec: {{nodeName: dead}}, {CRASHING}")),
        DEAD_NODE,
    ]);
    let found = cluster.subjects(&CHECK);
    assert_eq!(found, ["StatefulSet/between", "StatefulSet/init", "StatefulSet/slow", "StatefulSet/third"]);
}

#[test]
fn reports_clean_exits_and_slow_loops_but_not_reboots_or_rare_crashes() {
    let with = |name, list, restarts, code, started| {
        let run = format!("exitCode: {code}, startedAt: '2026-12-01T{started}:00Z', finishedAt: NEW");
        let states = format!("state: {{running: {{startedAt: NEW}}}}, lastState: {{terminated: {{{run}}}}}");
        pod(name, &format!("status: {{phase: Running, {list}: [{{name: app, restartCount: {restarts}, {states}}}]}}"))
    };
    let cluster = cluster_of(&[
        &with("zero-0", "containerStatuses", 40, 0, "11:59"),
        &with("slow-0", "containerStatuses", 12, 1, "11:48"),
        &with("rebooted-0", "initContainerStatuses", 40, 0, "11:59"),
        &with("periodic-0", "containerStatuses", 40, 0, "11:30"),
        &with("rare-0", "containerStatuses", 12, 1, "11:48")
            .replace("labels:", "creationTimestamp: '2026-01-01T00:00:00Z', labels:"),
    ]);
    assert_eq!(cluster.subjects(&CHECK), ["StatefulSet/slow", "StatefulSet/zero"]);
}

#[test]
fn passes_over_a_subject_whose_pods_are_too_new_to_tell_unless_it_has_a_finding() {
    let new = |name| pod(name, STARTING).replace("labels:", "creationTimestamp: NEW, labels:");
    let cluster =
        cluster_of(&[&new("db-0"), &new("db-1"), &new("web-0"), &pod("web-1", CRASHING), &pod("up-0", READY)]);
    assert_eq!(passed_over(&cluster, &CHECK), ["db"]);
}

#[test]
fn compares_the_probe_that_kills_with_what_the_container_offers() {
    let killed = |name: &str, liveness: &str, (code, started): (i32, &str), answer: &str| {
        let container = format!(
            "{{name: app, ports: [{{containerPort: 80}}], readinessProbe: {{grpc: {{port: 80}}}}, livenessProbe: {{{liveness}}}}}"
        );
        let exit =
            format!("{{terminated: {{exitCode: {code}, startedAt: '2026-12-01T11:{started}Z', finishedAt: NEW}}}}");
        let status = format!(
            "{{name: app, ready: true, restartCount: 5, state: {{running: {{startedAt: NEW}}}}, lastState: {exit}}}"
        );
        let event = warning(name, "Unhealthy", "2026-12-01T11:59:00Z", &format!("Liveness probe failed: {answer}"));
        let fields =
            format!("spec: {{containers: [{container}]}}, status: {{phase: Running, containerStatuses: [{status}]}}");
        format!("{}, {event}", pod(name, &fields))
    };
    let (by_probe, refused) = ((137, "59:10"), "connection refused");
    let cluster = cluster_of(&[
        &killed("port-0", "grpc: {port: 81}", by_probe, refused),
        &killed("protocol-0", "httpGet: {port: 80}", by_probe, r#"malformed HTTP response "\x00\x00\x06""#),
        &killed("hasty-0", "grpc: {port: 80}, periodSeconds: 1", by_probe, refused),
        &killed("path-0", "httpGet: {port: 81}", by_probe, "HTTP probe failed with statuscode: 404"),
        &killed("rude-0", "httpGet: {port: 81}", (1, "59:10"), "HTTP probe failed with statuscode: 404"),
        &killed("sidecar-0", "httpGet: {port: 15020}", (1, "59:10"), "HTTP probe failed with statuscode: 500"),
        &killed("later-0", "grpc: {port: 81}", (137, "52:00"), refused),
        &killed("quick-0", "grpc: {port: 80}, periodSeconds: 12", (1, "59:10"), refused),
        &killed("own-0", "grpc: {port: 81}", (1, "59:28"), refused),
    ]);
    let expected = [
        "hasty: the liveness probe of hasty leaves too little time to start",
        "later: the liveness probe of later finds that port 81 is not open",
        "own: container app of own keeps crashing",
        "path: the liveness probe of path asks for a path that is not found (status 404)",
        "port: the liveness probe of port calls the wrong port",
        "protocol: the liveness probe of protocol uses the wrong protocol",
        "quick: container app of quick keeps crashing",
        "rude: the liveness probe of rude asks for a path that is not found (status 404)",
        "sidecar: container app of sidecar keeps crashing",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}

#[test]
fn finds_a_port_that_two_containers_want_and_a_node_that_failures_share() {
    let with = |name, protocol| {
        let sidecar =
            format!("{{name: proxy, restartPolicy: Always, ports: [{{containerPort: 80, protocol: {protocol}}}]}}");
        let spec = format!(
            "spec: {{initContainers: [{sidecar}], containers: [{{name: app, ports: [{{containerPort: 80}}]}}]}}"
        );
        pod(name, &format!("{spec}, {}", CRASHING.replace("state:", "lastState: {terminated: {exitCode: 1}}, state:")))
    };
    let pair = |name, node| {
        let on =
            |index, node, status| pod(&format!("{name}-{index}"), &format!("spec: {{nodeName: {node}}}, {status}"));
        format!("{}, {}", on(0, node, CRASHING), on(1, "good", READY))
    };
    let pairs = [pair("a", "bad"), pair("b", "bad"), pair("c", "bad"), pair("d", "other")].join(", ");
    let expected = [
        "a: pods fail on node bad and work elsewhere <- node-pressure bad",
        "b: pods fail on node bad and work elsewhere <- node-pressure bad",
        "c: pods fail on node bad and work elsewhere <- node-pressure bad",
        "d: container app of d keeps crashing",
        "tcp: two containers of tcp use the same port 80",
        "udp: container app of udp keeps crashing",
    ];
    assert_eq!(summary(&cluster_of(&[&pairs, &with("tcp-0", "TCP"), &with("udp-0", "UDP")]), &CHECK), expected);
}

#[test]
fn names_what_changed_since_the_ready_revision_and_what_admission_added() {
    let of = |name, revision, containers, status| {
        let labels = format!("labels: {{controller-revision-hash: {revision}, ");
        pod(name, &format!("spec: {{containers: [{containers}]}}, {status}")).replace("labels: {", &labels)
    };
    let cluster = cluster_of(&[
        "{kind: StatefulSet, metadata: db, spec: {template: {spec: {containers: [{name: app, image: 'db:2'}]}}}, status: {updateRevision: b}}",
        &of("db-0", "a", "{name: app, image: 'db:1'}, {name: mesh}", READY),
        &of("db-1", "b", "{name: app, image: 'db:2'}, {name: mesh}", CRASHING),
    ]);
    let draft = &cluster.drafts(&CHECK)[0];
    assert!(draft.message.ends_with("has changed: image of container app is db:2, and was db:1."), "{draft:#?}");
    assert!(
        draft.evidence.iter().any(|each| each.label == "set at admission" && each.value == "container mesh is added")
    );
}

#[test]
fn an_scc_is_the_cause_only_if_it_sets_the_pod_apart() {
    let custom = "{kind: SecurityContextConstraints, metadata: vault, priority: 15, readOnlyRootFilesystem: true}";
    let read_only = ANYUID.replace("capabilities:", "readOnlyRootFilesystem: true, capabilities:");
    let causes = |edit, failing: (&str, &str), ready: (&str, &str)| {
        let objects = [
            custom,
            &running_set("db", "containers: [{name: app}]"),
            &pod_under(failing.0, "db-1", &format!("spec: {{{}}}, {CRASHING}", failing.1)),
            &pod_under(ready.0, "db-0", &format!("spec: {{{}}}, {READY}", ready.1)),
        ];
        summary(&openshift(&[("anyuid", edit)], &objects), &CHECK)
    };
    let (edit, unknown) = ("readOnlyRootFilesystem: true", ["db: container app of db keeps crashing"]);
    assert_eq!(
        causes("{}", ("vault", &read_only), ("anyuid", ANYUID)),
        ["db: pods get SCC vault in place of anyuid <- scc-will-change db"]
    );
    assert_eq!(
        causes(edit, ("anyuid", &read_only), ("anyuid", ANYUID)),
        ["db: the edited SCC anyuid changes the pod's security context <- scc-default-modified anyuid"]
    );
    assert_eq!(causes("{}", ("vault", ANYUID), ("anyuid", ANYUID)), unknown, "another SCC with the same effect");
    assert_eq!(causes(edit, ("anyuid", ANYUID), ("anyuid", ANYUID)), unknown, "older than the edit");
    assert_eq!(causes(edit, ("anyuid", &read_only), ("anyuid", &read_only)), unknown, "a twin lives with the edit");
}

#[test]
fn a_workload_is_not_pinned_to_an_scc_that_its_author_has_left() {
    let fix = |ready_scc, ready: &str, account: &str| {
        let revised =
            |pod: String, hash| pod.replace("labels: {", &format!("labels: {{controller-revision-hash: {hash}, "));
        let objects = [
            &running_set("db", "containers: [{name: app}]"),
            &revised(pod_under("restricted-v2", "db-1", &format!("spec: {{{RESTRICTED}}}, {CRASHING}")), "new"),
            &revised(
                pod_under(ready_scc, "db-0", &format!("spec: {{serviceAccountName: {account}, {ready}}}, {READY}")),
                "old",
            ),
        ];
        openshift(&[], &objects.map(String::as_str)).drafts(&CHECK)[0].fix.to_string()
    };
    assert!(fix("anyuid", ANYUID, "default").contains("required-scc"));
    let privileged = "containers: [{name: app, securityContext: {privileged: true}}]";
    for left in [fix("privileged", privileged, "default"), fix("anyuid", ANYUID, "app")] {
        assert!(
            !left.contains("required-scc") && !left.contains("default") && left.contains("delete pod/db-1"),
            "{left}"
        );
    }
}

#[test]
fn an_imposed_scc_is_answered_with_required_scc_only_where_openshift_knows_it() {
    let fix = |kubelet: &str| {
        let read_only = ANYUID.replace("capabilities:", "readOnlyRootFilesystem: true, capabilities:");
        let objects = [
            "{kind: SecurityContextConstraints, metadata: vault, priority: 15, readOnlyRootFilesystem: true}",
            &format!("{{kind: Node, metadata: a, status: {{nodeInfo: {{kubeletVersion: {kubelet}}}}}}}"),
            &running_set("db", "containers: [{name: app}]"),
            &pod_under("vault", "db-0", &format!("spec: {{{read_only}}}, {CRASHING}")),
        ];
        openshift(&[], &objects).drafts(&CHECK)[0].fix.to_string()
    };
    assert!(fix("v1.27.0").contains("required-scc"));
    assert!(fix("v1.26.0").contains("Before OpenShift 4.14") && !fix("v1.26.0").contains("required-scc"));
}
