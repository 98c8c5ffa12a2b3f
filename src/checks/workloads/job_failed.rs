use std::collections::BTreeMap;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::JOB_FAILED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Job]]).uses(&[Kind::CronJob, Kind::Pod, Kind::Node]),
    manual: Manual {
        finds: "A Job has failed and will not retry, or the latest finished run of a CronJob has failed. The finding \
                is `low` once the failure is a week old, or if the CronJob is suspended.",
        why: "Its work, such as a backup or a migration, was not done, and nothing else will say so.",
        expected: "Jobs complete.",
        fix: "Read the failed pod's log, correct the fault and run the Job again.",
        limits: "A Job that is still retrying, or that has been deleted, is not reported. If the input has a Job's \
                 pods but no Jobs, and all of those pods failed, the Job is reported as `low`. A Job that runs \
                 cluster-audit and ended with one of its exit codes is not reported, because its failure was already \
                 the alarm.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let mut latest: BTreeMap<Ref<'_>, (Workload<'_>, Time)> = BTreeMap::new();
    for object in cx.inventory.of_kind(Kind::Job) {
        if let (Object::Job(job), Some(workload)) = (object, Workload::new(object))
            && job.is_finished()
        {
            let run = (workload, job.metadata.creation_timestamp);
            let kept = latest.entry(workload.subject()).or_insert(run);
            *kept = std::cmp::max_by_key(*kept, run, |(_, created)| *created);
        }
    }
    let failed = latest.into_iter().filter_map(|(subject, (job, _))| judge(cx, subject, job));
    failed
        .chain(cx.index.pods_by_subject().iter().filter_map(|(subject, pods)| from_pods(cx, *subject, pods)))
        .collect()
}

fn judge<'a>(cx: &Context<'a>, subject: Ref<'a>, job: Workload<'a>) -> Option<Draft> {
    let failure =
        ["Failed", "FailureTarget"].into_iter().filter_map(|name| job.condition(name)).find(|each| each.is_true())?;
    let failed_at = failure.last_transition_time;
    let cron =
        subject.is(Kind::CronJob).then(|| cx.inventory.get::<CronJob>(subject.namespace, subject.name)).flatten();
    // Successful runs may be cleaned up sooner than failed ones.
    if job.metadata().is_terminating() || cron.is_some_and(|cron| cron.status.last_successful_time > failed_at) {
        return None;
    }
    let is_history = (failed_at.is_set() && cx.age(failed_at) > WEEK) || cron.is_some_and(|cron| cron.spec.suspend);
    let of_job = |pod: &&&Pod| pod.metadata.controller().is_some_and(|owner| owner.name == job.metadata().name);
    let pods: Vec<_> = cx.index.pods_of(subject).iter().filter(of_job).copied().collect();
    if is_own_alarm(job, failure, &pods) {
        return None;
    }
    let run = job.reference();
    let message = if subject == run {
        "The Job failed and will not be retried, so its work was not done.".into()
    } else {
        text!("Its latest finished run, Job {}, failed.", run.name)
    };
    let draft = Draft::new(subject, text!("{} {} has failed", subject.kind_text(), subject.name), message)
        .severity(if is_history { Severity::Low } else { Severity::Medium })
        .condition(failure)
        .related([run].into_iter().filter(|run| *run != subject))
        // A failed run stays failed, so only a CronJob's own status shows that a later one went well.
        .verify(if subject == run { show_conditions(run) } else { Command::pod_counts(subject) });
    if failure.reason != "DeadlineExceeded" {
        return Some(with_last_pod(cx, draft, &pods));
    }
    let deadline = cx.inventory.get::<Job>(run.namespace, run.name).and_then(|job| job.spec.active_deadline_seconds);
    let draft = draft.evidence("activeDeadlineSeconds", deadline).advise(
        "It was stopped at its activeDeadlineSeconds. Raise that only if the work needs longer, and not if its pod hung or never started.",
    );
    Some(draft.command(Command::on("describe", run)))
}

/// A nightly scan raises its alarm by failing its Job. To report that Job would raise it again the next night.
fn is_own_alarm(job: Workload<'_>, failure: &Condition, pods: &[&Pod]) -> bool {
    let is_scanner = |container: &Container| {
        let name = container.image.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
        name == Some("cluster-audit")
            || job.template.metadata.labels.get("app.kubernetes.io/name") == Some("cluster-audit")
    };
    let mut exits = pods
        .iter()
        .flat_map(|pod| &pod.status.container_statuses)
        .filter_map(|status| status.state.terminated.as_ref());
    job.template.spec.all_containers().any(is_scanner)
        && failure.reason != "DeadlineExceeded"
        && exits.all(|exit| (0..=3).contains(&exit.exit_code))
}

/// A dump can hold a Job's pods and not the Job, which alone knows whether a retry is still to come.
fn from_pods<'a>(cx: &Context<'a>, job: Ref<'a>, pods: &[&'a Pod]) -> Option<Draft> {
    let is_unread = job.is(Kind::Job) && !cx.has_all(Kind::Job, job.namespace) && cx.index.workload(job).is_none();
    (is_unread && pods.iter().all(|pod| pod.status.phase == "Failed")).then(|| {
        let message =
            "Every pod of the Job in this input has failed. The Job itself is not in the input, so a retry may have \
             succeeded.";
        let draft = Draft::new(job, text!("Job {} has failed", job.name), message).evidence("failed pods", pods.len());
        with_last_pod(cx, draft.severity(Severity::Low).verify(show_conditions(job)), pods)
    })
}

fn with_last_pod<'a>(cx: &Context<'a>, draft: Draft, pods: &[&'a Pod]) -> Draft {
    let Some(pod) = pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp) else {
        return draft.advise("None of its pods is in the input. Run it again, and read the pod's events and log.");
    };
    // A native sidecar is stopped when the pod ends, and its exit code does not count; see the kubelet's `getPhase`.
    let is_sidecar =
        |name: &String| pod.spec.init_containers.iter().any(|each| each.name == *name && each.is_sidecar());
    let statuses = pod.status.container_statuses.iter().chain(&*pod.status.init_container_statuses);
    let mut exits = statuses.filter_map(|status| Some((&status.name, status.state.terminated.as_deref()?)));
    // The kubelet makes up an exit for a container that never ran.
    let exit =
        exits.find(|(name, exit)| exit.exit_code != 0 && exit.reason != "ContainerStatusUnknown" && !is_sidecar(name));
    let draft = draft
        .evidence(
            "last exit",
            exit.map(|(name, exit)| text!("container {}, code {} ({})", name, exit.exit_code, exit.reason)),
        )
        .evidence(
            "last pod",
            join([&pod.status.reason, &pod.status.message].iter().filter(|part| !part.is_empty()), ": "),
        )
        .related([pod.reference()]);
    let draft = match exit.filter(|_| pod.status.reason.is_empty()) {
        Some((name, _)) => draft
            .advise("Read the log of its last pod, correct the fault, and run it again.")
            .command(Command::on("logs", pod.reference()).words("--tail=100 -c").arg(Text::of(name))),
        None => draft
            .advise("No container of its last pod failed by itself. See what ended the pod, and then run it again.")
            .command(Command::on("describe", pod.reference())),
    };
    let was_killed = PodFault::all_of(cx, pod).iter().any(|fault| fault.kind == PodFaultKind::OutOfMemory);
    if was_killed { draft.caused_by(CheckId::POD_OOM_KILLED, cx.index.subject_of(pod)) } else { draft }
}

#[test]
fn judges_a_cron_job_by_its_latest_finished_run() {
    let run = |name: &str, created, end| {
        let cron = name.split('-').next().unwrap();
        let owner =
            format!("ownerReferences: [{{apiVersion: batch/v1, kind: CronJob, name: {cron}, controller: true}}]");
        let status = format!("conditions: [{{type: {end}, status: 'True', lastTransitionTime: {created}}}]");
        format!(
            "{{kind: Job, metadata: {{name: {name}, creationTimestamp: {created}, {owner}}}, status: {{{status}}}}}"
        )
    };
    let cluster = cluster_of(&[
        &run("broken-1", OLD, "Complete"),
        &run("broken-2", NEW, "Failed"),
        &run("mended-1", OLD, "Failed"),
        &run("mended-2", NEW, "Complete"),
        &run("tidy-1", OLD, "Failed"),
        "{kind: CronJob, metadata: tidy, status: {lastSuccessfulTime: NEW}}",
        "{kind: Job, metadata: migrate, status: {conditions: [{type: Failed, status: 'True'}]}}",
        "{kind: Job, metadata: retrying, status: {active: 1, failed: 2}}",
    ]);
    assert_eq!(cluster.subjects(&CHECK), ["CronJob/broken", "Job/migrate"]);
}

#[test]
fn blames_the_container_that_failed_and_not_the_sidecar_that_was_stopped() {
    let said = |code| {
        let ended = |name, code| format!("[{{name: {name}, state: {{terminated: {{exitCode: {code}}}}}}}]");
        let fields = format!(
            "spec: {{initContainers: [{{name: proxy, restartPolicy: Always}}]}},
             status: {{phase: Failed, initContainerStatuses: {}, containerStatuses: {}}}",
            ended("proxy", 143),
            ended("main", code)
        );
        let pod = pod("migrate-0", &fields).replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job");
        cluster_of(&[&pod]).partial(Kind::Job).drafts(&CHECK)[0].fix.to_string()
    };
    assert!(said(3).ends_with("-c main") && said(0).starts_with("No container"));
}

#[test]
fn goes_by_pods_only_where_jobs_were_not_collected() {
    let failed =
        pod("backup-0", "status: {phase: Failed}").replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job");
    assert_eq!(cluster_of(&[&failed]).partial(Kind::Job).subjects(&CHECK), ["Job/backup"]);
    assert!(cluster_of(&[&failed]).subjects(&CHECK).is_empty());
}

#[test]
fn the_nightly_scans_own_alarm_is_no_fault_but_its_death_is() {
    let is_reported = |image, code| {
        let job = format!(
            "{{kind: Job, metadata: night, spec: {{template: {{spec: {{containers: [{{image: '{image}'}}]}}}}}},
               status: {{conditions: [{{type: Failed, status: 'True'}}]}}}}"
        );
        let status =
            format!("status: {{phase: Failed, containerStatuses: [{{state: {{terminated: {{exitCode: {code}}}}}}}]}}");
        let pod = pod("night-0", &status).replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job");
        !cluster_of(&[&job, &pod]).drafts(&CHECK).is_empty()
    };
    assert!(!is_reported("r:5000/cluster-audit:1", 1) && !is_reported("cluster-audit", 3));
    assert!(is_reported("cluster-audit", 137) && is_reported("cluster-audit/backup", 1));
}
