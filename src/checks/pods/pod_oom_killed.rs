use serde_json::json;

use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;
use crate::diagnosis::comparison::Comparison;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_OOM_KILLED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(FailingPods::KINDS).events(PodFault::EVENTS),
    manual: Manual {
        finds: "A container was killed for using too much memory, or its memory limit is too low for it to start. The \
                finding is `high` while the container is down. It is `medium` if the container is running again and \
                was killed within the last hour, or if the pod has failed and will not restart. It is `low` if the pod \
                failed over a week ago.",
        why: "The kernel kills the application without warning, and will do so again under the same load.",
        expected: "Containers stay within their memory limit.",
        fix: "Raise the container's memory limit, or find out why its memory use grows.",
        limits: "A pod's status shows only the last exit of each container, and does not show that a child process was \
                 killed. A failed pod is no longer reported once a later run has succeeded.",
    },
    run,
};

const COLUMNS: &str = "MEMORY_LIMIT:..limits.memory,TERMINATED:..terminated.reason,RESTARTS:..restartCount";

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
    let (pod, comparison) = (fault.pod, Comparison::of(cx, fault.pod));
    let own_limit = fault.container_spec().and_then(|spec| memory_limit(&spec.resources));
    let limit = own_limit.or(pod.spec.resources.as_deref().and_then(memory_limit));
    let has_run = fault.last_exit().is_some_and(|exit| exit.reason == "OOMKilled");
    let severity = match fault.pod {
        pod if pod.is_finished() && killed_at.is_set() && cx.age(killed_at) > WEEK => Severity::Low,
        pod if pod.is_finished() || fault.container.is_some_and(|status| status.ready) => Severity::Medium,
        _ => Severity::High,
    };
    let draft = failing
        .draft(
            text!("container {} of {} runs out of memory", container, failing.subject.name),
            text!("Container {} was killed for lack of memory (OOMKilled) in {}.", container, failing.pods()),
        )
        .with_faults(failing.containers())
        .severity(severity)
        .evidence("killed at", killed_at.if_set())
        .evidence("memory limit", limit.map_or("none".into(), Text::of))
        .evidence("restarts", fault.restarts())
        .evidence("error", (!has_run).then_some(fault.message))
        .verify(Command::pods_like(pod).columns(COLUMNS))
        .compared(&comparison);
    let draft = match limit {
        Some(limit) if !has_run => draft.because(
            text!("the memory limit of {} is too low to start the container", failing.subject.name),
            text!("With {}, the runtime runs out of memory before the application begins.", limit),
        ),
        _ if !has_run => draft,
        _ => draft.advise("The end of its log shows what it was doing.").command(fault.last_log()),
    };
    let is_default = !comparison.is_outdated
        && comparison.in_template(container, "limits.memory").is_some_and(|limit| limit.before.is_empty());
    let draft = if is_default {
        draft.remark(
            "Its template sets no memory limit, so admission added it, for example from the default of a LimitRange.",
        )
    } else {
        draft
    };
    // Only a limit that has worked is put in a command.
    let earlier = comparison.predecessor.and_then(|other| memory_limit(&other.spec.container(container)?.resources));
    let higher = earlier.filter(|earlier| own_limit.is_some_and(|limit| thousandths(earlier) > thousandths(limit)));
    let advice = match (limit, higher) {
        (_, Some(higher)) => text!(
            "Raise the memory limit of container {} to {}, with which the previous revision is ready.",
            container,
            higher
        ),
        (Some(limit), _) if thousandths(limit).is_some_and(|amount| amount < 1000 << 20) => {
            text!(
                "Correct the unit of the memory limit {}: a bare number means bytes, m thousandths of a byte, and Mi mebibytes.",
                limit
            )
        }
        (Some(limit), _) if own_limit.is_none() => {
            text!("Raise the memory limit of {} in the pod's own resources, which all its containers share.", limit)
        }
        (Some(limit), _) if !has_run => {
            text!("Raise the memory limit of container {} well above {}.", container, limit)
        }
        (Some(limit), _) => {
            text!("Raise the memory limit of container {} above {}, or find what makes it grow.", container, limit)
        }
        (None, _) => text!(
            "Container {} has no memory limit, so it was its node that ran out of memory. Give it a memory request \
             that covers its use.",
            container
        ),
    };
    draft.change_container(
        cx,
        pod,
        container,
        advice,
        higher.map(|limit| json!({"resources": {"limits": {"memory": limit}}})),
    )
}

fn memory_limit(resources: &Resources) -> Option<&str> {
    resources.limits.get("memory").map(|limit| &*limit.text)
}

#[test]
fn finds_a_kill_at_the_start_and_a_limit_of_the_whole_pod() {
    let limited = |fields: &str| {
        fields.replace("containers: [{name: app}]", "containers: [{name: app, resources: {limits: {memory: 5Mi}}}]")
    };
    let error = "container init was OOM-killed (memory limit too low?)";
    let ended = |reason| {
        let status = CRASHING.replace("state:", &format!("lastState: {{terminated: {{reason: {reason}}}}}, state:"));
        format!("spec: {{containers: [{{name: app}}]}}, {status}")
    };
    let cluster = cluster_of(&[
        &pod("sandbox-0", &limited(&creating("a"))),
        &warning("sandbox-0", "FailedCreatePodSandBox", NEW, error),
        &pod("start-0", &limited(&ended("StartError"))),
        &warning("start-0", "Failed", NEW, error),
        &pod("typo-0", &limited(&ended("StartError"))),
        &warning("typo-0", "Failed", NEW, "executable file not found"),
        &pod("whole-0", &ended("OOMKilled").replace("spec: {", "spec: {resources: {limits: {memory: 1Gi}}, ")),
    ]);
    let expected = [
        "sandbox: the memory limit of sandbox is too low to start the container",
        "start: the memory limit of start is too low to start the container",
        "whole: container app of whole runs out of memory",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert!(cluster.drafts(&CHECK)[2].fix.to_string().contains("1Gi in the pod's own resources"));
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
