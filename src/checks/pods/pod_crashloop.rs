use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_CRASHLOOP,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(&["Failed"]),
    manual: Manual {
        finds: "A container keeps crashing, or cannot be started. It is reported from its third restart, or after 5 \
                minutes. Init containers count too. One that runs for 10 to 60 minutes between crashes is reported from \
                its tenth restart, if it has averaged one an hour.",
        why: "Each crash interrupts the pod's work, and the kubelet waits up to 5 minutes between tries.",
        expected: "Containers start and keep running; init containers finish.",
        fix: "Read the log of the run that crashed, and correct the program, its configuration or its liveness probe.",
        limits: "Logs are not read, so the finding has the exit code and not the program's error. Restarts in the past \
                 are not reported. A container that is killed for memory is left to `pod-oom-killed`, and a pod on a \
                 node that is not ready to `node-not-ready`.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::CrashLoop).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let fault = failing.first();
    let (pod, container) = (fault.pod.reference(), fault.container_name());
    let exit = fault.last_exit();
    let never_ran = fault.waiting_reason().ends_with("Error")
        || exit.is_some_and(|exit| matches!(&*exit.reason, "StartError" | "ContainerCannotRun"));
    let from_event = || last_event(cx, fault.pod, &["Failed"]).map(Event::text).filter(|text| !text.contains("image"));
    let start_error =
        Some(fault.message).filter(|message| !message.is_empty()).or_else(from_event).filter(|_| never_ran);
    let draft = failing
        .draft(
            text!("container {} of {} keeps crashing", container, failing.subject.name),
            text!(
                "Container {} keeps crashing in {}, after {}.",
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
        .evidence("image", fault.container_spec().map_or("", |spec| &spec.image));
    let hint = match exit.map(|exit| exit.exit_code) {
        _ if never_ran => {
            return draft
                .advise("The container is never started. Correct its command, mounts or hook; the pod's events have the error.")
                .command(Command::events(pod));
        }
        Some(0) => {
            "The program ends without an error, and is restarted. Unless a failing liveness probe stops it, keep it in the foreground, or run it as a Job."
        }
        Some(126 | 127) => "The command was not found or cannot be executed. Check it against the image.",
        Some(137 | 143) => {
            "The container was stopped by a signal, most often because its liveness or startup probe fails."
        }
        _ => "The program exits with an error.",
    };
    draft.advise(text!("{} Read the log of its last run.", Text::from(hint))).command(fault.last_log())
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
