use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_OOM_KILLED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[
        Kind::Node,
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::Job,
        Kind::CronJob,
    ]),
    manual: Manual {
        finds: "A container was killed for using too much memory. It is `high` while the container is down; `medium` \
                if it is back and the kill was within the hour, or if the pod has failed for good; `low` a week after that.",
        why: "The kernel ends the program without warning, and will again under the same load.",
        expected: "Containers stay within their memory limit.",
        fix: "Raise the container's memory limit, or find what makes it grow.",
        limits: "A pod's status shows only its last exit, and not the kill of a child process. A failed pod is not \
                 reported once a later run has succeeded.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::OutOfMemory)
        .filter_map(|mut failing| {
            let succeeded = last_success(cx, failing.subject);
            failing
                .faults
                .retain(|fault| !fault.pod.is_finished() || succeeded < Some(fault.pod.metadata.creation_timestamp));
            (!failing.faults.is_empty()).then(|| describe(cx, &failing))
        })
        .collect()
}

/// When the subject last had a run that went well, if it ever had.
fn last_success<'a>(cx: &Context<'a>, subject: Ref<'a>) -> Option<Time> {
    let went_well = cx.index.pods_of(subject).iter().filter(|pod| pod.status.phase == "Succeeded" || pod.is_ready());
    let recorded = cx.index.workload(subject).and_then(|workload| match workload.object {
        Object::CronJob(cron) => Some(cron.status.last_successful_time).filter(|time| time.is_set()),
        _ => workload.condition("Complete").filter(|each| each.is_true()).map(|each| each.last_transition_time),
    });
    went_well.map(|pod| pod.metadata.creation_timestamp).chain(recorded).max()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let fault = failing.first();
    let container = fault.container_name();
    let killed_at = fault.last_exit().map(|exit| exit.finished_at).unwrap_or_default();
    let limit = fault.container_spec().and_then(|spec| spec.resources.limits.get("memory")).map(|limit| &*limit.text);
    let severity = match fault.pod {
        pod if pod.is_finished() && killed_at.is_set() && cx.age(killed_at) > WEEK => Severity::Low,
        pod if pod.is_finished() || fault.container.is_some_and(|status| status.ready) => Severity::Medium,
        _ => Severity::High,
    };
    let advice = if let Some(limit) = limit {
        text!("Raise the memory limit of container {} above {}, or find what makes it grow.", container, limit)
    } else {
        text!(
            "Container {} has no memory limit, so its node ran out. Give it a memory request that covers its use.",
            container
        )
    };
    let draft = failing
        .draft(
            text!("container {} of {} runs out of memory", container, failing.subject.name),
            text!("Container {} was killed for lack of memory in {}.", container, failing.pods()),
        )
        .with_faults(failing.containers())
        .severity(severity)
        .evidence("killed at", killed_at)
        .evidence("memory limit", limit.map_or("none".into(), Text::of))
        .evidence("restarts", fault.restarts())
        .advise("The end of its log shows what it was doing.")
        .command(fault.last_log());
    match cx.index.workload(failing.subject) {
        Some(workload) => draft.change(workload, advice, None),
        None => draft.advise(advice),
    }
}

#[test]
fn reports_current_and_recent_kills_but_not_old_or_retried_ones() {
    let with = |name, phase, container| {
        pod(name, &format!("status: {{phase: {phase}, containerStatuses: [{{name: app, {container}}}]}}"))
    };
    let kill = |at| format!("{{terminated: {{exitCode: 137, reason: OOMKilled, finishedAt: {at}}}}}");
    let cluster = cluster_of(&[
        &with(
            "down-0",
            "Running",
            format!("state: {{waiting: {{reason: CrashLoopBackOff}}}}, lastState: {}", kill(OLD)),
        ),
        &with("failed-0", "Failed", format!("state: {}", kill(OLD))),
        &with("recent-0", "Running", format!("ready: true, lastState: {}", kill(NEW))),
        &with("once-0", "Running", format!("ready: true, lastState: {}", kill("2026-11-20T00:00:00Z"))),
        &with("retried-0", "Failed", format!("state: {}", kill(OLD))),
        &pod("retried-1", "status: {phase: Succeeded}"),
        &with("signalled-0", "Failed", "state: {terminated: {exitCode: 137, reason: Error}}".into()),
    ]);
    let found: Vec<_> =
        cluster.drafts(&CHECK).into_iter().map(|draft| (draft.subject.name.clone(), draft.severity.unwrap())).collect();
    let [high, medium] = [Severity::High, Severity::Medium];
    assert_eq!(found, [("down".into(), high), ("failed".into(), medium), ("recent".into(), medium)]);
}
