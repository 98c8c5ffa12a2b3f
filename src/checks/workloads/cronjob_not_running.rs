use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::control_plane::cron_schedule::Schedule;
use crate::diagnosis::refusal::{Refusal, RefusedBy};

pub(crate) const CHECK: Check = Check {
    id: CheckId::CRONJOB_NOT_RUNNING,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::CronJob]])
        .uses(&[
            Kind::Job,
            Kind::Pod,
            Kind::Node,
            Kind::Namespace,
            Kind::Service,
            Kind::ValidatingWebhookConfiguration,
            Kind::MutatingWebhookConfiguration,
        ])
        .events(&ALL_EVENTS),
    manual: Manual {
        finds: "A CronJob's runs are skipped or missed. The finding says which of these is the reason: an earlier run \
                is still active under `concurrencyPolicy: Forbid`, the API server refuses its Jobs, the controller \
                rejects its time zone or schedule, no run started within `startingDeadlineSeconds`, or \
                `concurrencyPolicy: Replace` has deleted three runs in a row before they finished. A missed run is \
                reported after 10 minutes, or after an hour if the reason is unknown.",
        why: "Its work, such as a backup, is not done, and there is no failed Job to show it.",
        expected: "A CronJob that is not suspended starts a Job at each scheduled time.",
        fix: "End the run that blocks it, or correct what keeps the controller from creating the Job.",
        limits: "An active run with healthy pods is reported for blocking later runs only once it has taken too long. \
                 The limit is its `activeDeadlineSeconds`, if it has one. Otherwise it is three times the longest \
                 completed run and at least an hour, or 6 hours if no run has completed. A CronJob without `timeZone` \
                 uses the time zone of kube-controller-manager, which the API does not show. The check assumes UTC if \
                 the time of the last run shows it, which is not possible for a schedule with a range or list of \
                 hours. Otherwise it reports a run only once that run is an hour overdue in every time zone. Runs that \
                 missed their starting deadline or were replaced are counted from the last change to the CronJob's \
                 spec. That time is in `managedFields`, which `kubectl get` prints only with `--show-managed-fields`. \
                 Without it, the finding is `low` if a recent resume or change of schedule could explain the missing \
                 runs.",
    },
    run,
};

const EVENTS: &[&str] =
    &["FailedCreate", "FailedNeedsStart", "InvalidSchedule", "UnknownTimeZone", "UnparseableSchedule"];
const ALL_EVENTS: [&str; EVENTS.len() + Outage::EVENTS.len()] = joined(EVENTS, Outage::EVENTS);
const GRACE: i64 = 10 * MINUTE;
/// The lists of one capture are not read at one instant, so a run that is this recent may only seem to be missing.
const SKEW: i64 = 2 * MINUTE;
const MAX_COUNTED: usize = 100;
const MIN_REPLACED: usize = 3;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    if !cx.has_field("CronJob.spec.schedule", "CronJobs were not checked") {
        return cx.skip("Take a new snapshot to run this check.");
    }
    let jobs = cx.all::<Job>().filter_map(|job| Some((cx.index.workload(job.reference())?.subject(), job)));
    let jobs: HashMap<_, _> = jobs.into_group_map();
    let live = cx.all::<CronJob>().filter(|cron| !cron.spec.suspend && is_in_use(cx, &cron.metadata));
    live.filter_map(|cron| {
        let draft = judge(cx, cron, jobs.get(&cron.reference()).map_or(&[], Vec::as_slice))?;
        Some(
            draft
                .evidence("schedule", &cron.spec.schedule)
                .evidence("time zone", &cron.spec.time_zone)
                .evidence("last scheduled", cron.status.last_schedule_time.if_set())
                .verify(Command::pod_counts(cron.reference())),
        )
    })
    .collect()
}

/// The runs that should have started since the last one.
struct Missed {
    first: Time,
    last: Time,
    number: usize,
}

fn judge<'a>(cx: &Context<'a>, cron: &'a CronJob, jobs: &[&'a Job]) -> Option<Draft> {
    let (subject, CronJob { metadata, spec, status }) = (cron.reference(), cron);
    let last = status.last_schedule_time.or(metadata.creation_timestamp);
    let error = last_event(cx, cron, EVENTS).filter(|event| event.time() >= last);
    let Some(schedule) = Schedule::of(spec) else { return unreadable(cx, cron, error) };
    // Whatever the zone, a run was due if the controller tried to start one, or if there is one every hour.
    let is_hourly = spec.schedule.split_whitespace().skip(1).all(|field| field == "*");
    let is_certain = error.is_some()
        || (is_hourly && !spec.schedule.starts_with('@'))
        || schedule.is_zone_known(status.last_schedule_time.timestamp());
    let missed_after = |time: Time| {
        let time = time.timestamp()?;
        let due = schedule.after(time).map(Time::from).take_while(|time| cx.age(*time) >= SKEW);
        let missed = Missed::of(&due.take(MAX_COUNTED).collect_vec())?;
        // A night or a weekend can lie before the next run in the controller's own zone, whose clocks may also go back.
        (is_certain || cx.age(Time::from(schedule.next_in_any_zone(time)?)) >= SKEW + HOUR).then_some(missed)
    };
    let Some(missed) = missed_after(last) else { return replaced(cron, &schedule, jobs) };
    let draft = if let Some(active) = status.active.first().filter(|_| spec.concurrency_policy == "Forbid") {
        blocked(cx, cron, &missed, Ref::new(Kind::Job, subject.namespace, &active.name), jobs)?
    } else if let Some(event) = error {
        rejected(cx, cron, event).remark(missed.sentence()).pending_unless(cx.has_lasted(missed.first, GRACE))
    } else if jobs.iter().any(|job| job.metadata.creation_timestamp >= missed.last) {
        // The Jobs were read later than the CronJob.
        return None;
    } else {
        // A deadline drops the runs that fell before it was resumed or rescheduled. Without one, the last is made up.
        let changed = last_change(cron).filter(|_| spec.starting_deadline_seconds.is_some());
        let missed = missed_after(last.max(changed.unwrap_or(last)))?;
        let is_in_doubt = changed.is_none() && spec.starting_deadline_seconds.is_some_and(|seconds| seconds >= 10);
        doubted_if(is_in_doubt, unexplained(cron, &missed)).pending_unless(cx.has_lasted(missed.first, HOUR))
    };
    Some(draft)
}

/// When its spec was last written, if that is known.
fn last_change(CronJob { metadata, .. }: &CronJob) -> Option<Time> {
    let dated = metadata.managed_fields.first().map(|entry| entry.time);
    (metadata.generation == 1).then_some(metadata.creation_timestamp).or(dated)
}

fn doubted_if(is_in_doubt: bool, draft: Draft) -> Draft {
    if !is_in_doubt {
        return draft;
    }
    draft.severity(Severity::Low).remark(
        "It may only have been resumed or rescheduled since, and this input does not show when its spec last changed.",
    )
}

/// Under `Replace` the controller deletes the active Job at each scheduled time, so a run that is too slow leaves no trace.
fn replaced(cron: &CronJob, schedule: &Schedule, jobs: &[&Job]) -> Option<Draft> {
    let (subject, CronJob { metadata, spec, status }) = (cron.reference(), cron);
    let active = status.active.first().filter(|_| spec.concurrency_policy == "Replace")?;
    let job = jobs.iter().find(|job| job.metadata.name == active.name && !job.is_finished())?;
    let ended = jobs.iter().filter(|job| job.is_finished()).map(|job| job.metadata.creation_timestamp);
    let since =
        ended.chain(last_change(cron)).chain([status.last_successful_time, metadata.creation_timestamp]).max()?;
    let earlier =
        schedule.after(since.timestamp()?).map(Time::from).take_while(|time| *time < status.last_schedule_time);
    if earlier.take(MIN_REPLACED).count() < MIN_REPLACED {
        return None;
    }
    // Without a deadline, the first run after a pause is one that is made up, and so starts late.
    let follows_a_run = spec.starting_deadline_seconds.is_none()
        && job.metadata.creation_timestamp.seconds_since(status.last_schedule_time) < MINUTE;
    let message = text!(
        "No run has been seen to finish since {}, and under concurrencyPolicy Replace each new run deletes the one before.",
        since
    );
    let draft = Draft::new(subject, text!("runs of {} are replaced before they finish", subject.name), message)
        .related([job.reference()])
        .evidence("last successful", status.last_successful_time.if_set())
        .advise("See whether the run makes progress. If it only needs longer, schedule it less often, or set concurrencyPolicy to Forbid.")
        .command(Command::on("logs", job.reference()).words("--all-containers --tail=100"));
    Some(doubted_if(last_change(cron).is_none() && !follows_a_run, draft))
}

impl Missed {
    fn of(due: &[Time]) -> Option<Self> {
        Some(Self { first: *due.first()?, last: *due.last()?, number: due.len() })
    }

    fn sentence(&self) -> Text {
        let at_least = (self.number == MAX_COUNTED).then(|| text!("at least "));
        text!("It has missed {}{} since {}.", at_least, count(self.number, "run"), self.first)
    }
}

/// Our reading may be at fault, so only the controller's word counts.
fn unreadable(cx: &Context<'_>, cron: &CronJob, error: Option<&Event>) -> Option<Draft> {
    if error.is_none() && !cron.spec.schedule.is_empty() {
        cx.pass_over(cron.reference());
        cx.note("Some CronJobs were not checked, because their schedule or time zone could not be parsed.");
    }
    error.map(|event| rejected(cx, cron, event))
}

fn rejected(cx: &Context<'_>, cron: &CronJob, event: &Event) -> Draft {
    let (subject, spec) = (cron.reference(), &cron.spec);
    let draft =
        |cause: Text, message: &'static str| Draft::new(subject, cause, message).evidence("error", event.text());
    match event.reason.as_str() {
        "FailedCreate" => {
            let refusal = Refusal::decode(event.text());
            let draft = draft(text!("Jobs of {} are refused", subject.name), "The controller cannot create its Jobs.")
                .advise("Correct what the error names. The controller tries again by itself.");
            match refusal.by {
                RefusedBy::QuotaExceeded => draft.caused_by(
                    CheckId::QUOTA_EXHAUSTED,
                    Ref::new(Kind::ResourceQuota, subject.namespace, refusal.name),
                ),
                RefusedBy::WebhookUnreachable => under_webhook(cx, draft, refusal.name),
                _ => draft,
            }
        }
        "UnknownTimeZone" => draft(
            text!("time zone {} is unknown", spec.time_zone),
            "The controller does not know its timeZone, and starts no run.",
        )
        .advise("Set timeZone to a name that the controller's time zone database has, such as Etc/UTC."),
        "FailedNeedsStart" => draft(
            text!("CronJob {} has missed too many runs", subject.name),
            "The CronJob controller has stopped scheduling it.",
        )
        .advise("Set startingDeadlineSeconds, which limits how far back the controller counts missed runs."),
        _ => draft(
            text!("the schedule of {} is invalid", subject.name),
            "The controller rejects its schedule, and starts no run.",
        )
        .advise("Correct the schedule."),
    }
}

fn blocked<'a>(cx: &Context<'a>, cron: &'a CronJob, missed: &Missed, run: Ref<'a>, jobs: &[&'a Job]) -> Option<Draft> {
    let subject = cron.reference();
    let job = jobs.iter().copied().find(|job| job.metadata.name == run.name);
    let of_run = |pod: &&Pod| pod.metadata.controller().is_some_and(|owner| owner.name == run.name);
    let pods = cx.index.pods_of(subject).iter().copied().filter(of_run).collect_vec();
    let outage = Outage::of(cx, &pods, cx.index.workload(run).as_slice());
    let has_ended = |job: &Job| ["Complete", "Failed"].iter().any(|end| job.status.conditions.holding(end).is_some());
    if job.is_some_and(has_ended) || cx.absence_of(Kind::Job, run.namespace, run.name) == Some(Absence::Proven) {
        // The controller should have struck it off its list.
        return Some(unexplained(cron, missed).pending_unless(cx.has_lasted(missed.first, HOUR)));
    }
    let started =
        job.map_or(cron.status.last_schedule_time, |job| job.status.start_time.or(job.metadata.creation_timestamp));
    let message = text!(
        "Its Job {} has been active since {}, and with concurrencyPolicy Forbid no other run can start. {}",
        run.name,
        started,
        missed.sentence()
    );
    let is_settled = !outage.is_seen() || outage.has_lasted(cx, started, GRACE);
    let draft = Draft::new(subject, text!("an unfinished Job blocks CronJob {}", subject.name), message)
        .related([run])
        .pending_unless(is_settled && cx.has_lasted(missed.first, GRACE));
    if job.is_some_and(|job| job.spec.suspend) {
        return Some(
            draft.advise("That Job is suspended. Resume it or delete it.").command(Command::on("describe", run)),
        );
    } else if let Some(pod) =
        outage.culprit().or(pods.first().copied()).filter(|_| outage.is_seen() || job.is_some_and(Job::is_finished))
    {
        let draft = draft.advise("Runs resume once that Job has ended. Find out why its pod does not finish.");
        return Some(outage.explain(cx, draft.command(Command::on("describe", pod.reference()))));
    } else if outage.is_seen() {
        let draft = draft.advise("Runs resume once that Job has ended. Find out why it has no pod.");
        return Some(outage.explain(cx, draft.command(Command::on("describe", run))));
    }
    // To skip runs while one is at work is what Forbid is for, so only a run that takes unusually long counts.
    let completed = jobs.iter().filter(|job| job.status.completion_time.is_set() && job.status.start_time.is_set());
    let longest = completed.map(|job| job.status.completion_time.seconds_since(job.status.start_time)).max();
    let allowed = job.and_then(|job| job.spec.active_deadline_seconds);
    let allowed = allowed.unwrap_or(longest.map_or(6 * HOUR, |longest| longest.saturating_mul(3).max(HOUR)));
    cx.has_lasted(started, allowed).then(|| {
        draft
            .evidence("longest completed run", longest.map(|seconds| count(seconds, "second")))
            .advise("See whether the run still makes progress. If it hangs, delete that Job, which stops its work, and set activeDeadlineSeconds in the jobTemplate to end the next one that does.")
            .command(Command::on("logs", run).words("--all-containers --tail=100"))
    })
}

fn unexplained(cron: &CronJob, missed: &Missed) -> Draft {
    let subject = cron.reference();
    match cron.spec.starting_deadline_seconds {
        // The controller can be some seconds late with any run.
        Some(deadline @ ..10) => {
            let message = text!("{} With startingDeadlineSeconds {}, a run is dropped if the controller is that late.", missed.sentence(), deadline);
            let patch = Command::on("patch", subject).merge_patch(&json!({"spec": {"startingDeadlineSeconds": 300}}));
            Draft::new(subject, text!("the starting deadline of {} is too short", subject.name), message)
                .change_object(subject, &cron.metadata, "Give runs more time to start.", patch)
        }
        deadline => Draft::new(subject, text!("runs of {} do not start", subject.name), missed.sentence())
            .severity(if deadline.is_some() && missed.number == 1 { Severity::Low } else { Severity::Medium })
            .evidence("startingDeadlineSeconds", deadline)
            .advise(deadline.map_or("The input does not show why.", |_| {
                "A run that cannot start within startingDeadlineSeconds is dropped, as while the CronJob is suspended or the controller is down."
            }))
            .advise("Read its events, and see whether kube-controller-manager renews its lease.")
            .command(Command::events(subject))
            .command(Command::fixed("kubectl get lease kube-controller-manager -n kube-system -o yaml")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAWN: &str = "2026-12-01T04:00:00Z";

    fn cron(spec: &str, last: &str) -> String {
        format!(
            "{{kind: CronJob, metadata: sync, spec: {{{spec}}}, status: {{lastScheduleTime: {last}, active: [{{name: sync-1}}]}}}}"
        )
    }

    fn job(name: &str, status: &str) -> String {
        let owner = "{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}";
        format!(
            "{{kind: Job, metadata: {{name: {name}, creationTimestamp: {DAWN}, ownerReferences: [{owner}]}}, status: {{{status}}}}}"
        )
    }

    fn said(objects: &[&str]) -> String {
        summary(&cluster_of(objects), &CHECK).concat()
    }

    #[test]
    fn a_run_blocks_if_it_is_wedged_or_takes_unusually_long() {
        let forbidding = |last| cron("schedule: '*/5 * * * *', concurrencyPolicy: Forbid", last);
        let running = |since| job("sync-1", &format!("active: 1, startTime: {since}"));
        let of_job = |fields| pod("sync-1-x", fields).replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job");
        let (cause, healthy) = ("sync: an unfinished Job blocks CronJob sync", of_job(READY));
        assert_eq!(said(&[&forbidding(OLD), &running(OLD), &healthy]), "");
        assert_eq!(said(&[&forbidding(DAWN), &running(DAWN), &healthy]), cause);
        let slow = job("sync-0", "startTime: 2026-12-01T00:00:00Z, completionTime: 2026-12-01T03:00:00Z");
        assert_eq!(said(&[&forbidding(DAWN), &running(DAWN), &healthy, &slow]), "");
        assert_eq!(
            said(&[&forbidding(OLD), &running(OLD), &of_job(CRASHING)]),
            format!("{cause} <- pod-crashloop sync")
        );
    }

    #[test]
    fn counts_missed_runs_only_where_the_time_zone_leaves_no_doubt() {
        for (spec, expected) in [
            ("schedule: '0 * * * *'", "sync: runs of sync do not start"),
            ("schedule: '0 * * * *', startingDeadlineSeconds: 1", "sync: the starting deadline of sync is too short"),
            ("schedule: '0 * * * *', suspend: true", ""),
            ("schedule: '0 4 * * *'", ""),
            ("schedule: '0 6 * * *'", ""),
            ("schedule: '0 6 * * *', timeZone: Europe/Berlin", "sync: runs of sync do not start"),
            ("schedule: '0 6 * * *', timeZone: America/Vancouver", ""),
            ("schedule: '0 0 31 2 *'", ""),
            ("schedule: '*/30 2-12 * * *'", ""),
            ("schedule: '0 4,8 * * *'", ""),
            ("schedule: '0 */2 * * *'", "sync: runs of sync do not start"),
            ("schedule: '*/30 2-12 * * *', timeZone: Etc/UTC", "sync: runs of sync do not start"),
        ] {
            assert_eq!(said(&[&cron(spec, DAWN)]), expected, "{spec}");
        }
        // The last run of a Friday in Tokyo.
        let friday = "2026-11-27T09:30:00Z";
        assert_eq!(said(&[&cron("schedule: '*/30 8-18 * * 5'", friday)]), "");
        assert_eq!(said(&[&cron("schedule: '*/30 8-18 * * *'", friday)]), "sync: runs of sync do not start");
    }

    #[test]
    fn a_run_that_is_due_in_every_zone_needs_no_known_zone() {
        let running = job("sync-1", &format!("active: 1, startTime: {DAWN}"));
        let blocked =
            |schedule| said(&[&cron(&format!("schedule: '{schedule}', concurrencyPolicy: Forbid"), DAWN), &running]);
        let cause = "sync: an unfinished Job blocks CronJob sync";
        assert_eq!(["*/5 * * * 1-5", "*/5 0-23 * * *", "*/5 0-5 * * *"].map(blocked), [cause, cause, ""]);
        // Five in the afternoon in Delhi, less than 25 hours ago.
        assert_eq!(said(&[&cron("schedule: '0 17 * * *'", "2026-11-30T11:30:00Z")]), "");
    }

    fn severities(objects: &[&str]) -> Vec<Severity> {
        cluster_of(objects).drafts(&CHECK).iter().map(|draft| draft.severity.unwrap_or(CHECK.severity)).collect()
    }

    fn changed_at(cron: &str, time: &str) -> String {
        let entry = format!("{{time: {time}, fieldsV1: {{'f:spec': {{}}}}}}");
        cron.replace("metadata: sync", &format!("metadata: {{name: sync, managedFields: [{entry}]}}"))
    }

    #[test]
    fn runs_that_a_deadline_dropped_count_from_the_last_change() {
        let paused = cron("schedule: '0 * * * *', startingDeadlineSeconds: 600", DAWN);
        assert_eq!(severities(&[&changed_at(&paused, "2026-12-01T11:30:00Z")]), []);
        assert_eq!(severities(&[&changed_at(&paused, DAWN)]), [Severity::Medium]);
        assert_eq!(severities(&[&paused]), [Severity::Low]);
    }

    #[test]
    fn finds_runs_that_are_always_replaced() {
        let replacing = |success| {
            let spec = "schedule: '0 4 * * *', timeZone: Etc/UTC, concurrencyPolicy: Replace";
            cron(spec, &format!("{DAWN}, lastSuccessfulTime: 2026-11-{success}T04:10:00Z"))
                .replace("metadata: sync", "metadata: {name: sync, creationTimestamp: 2026-10-01T00:00:00Z}")
        };
        let running = job("sync-1", "active: 1");
        assert_eq!(severities(&[&replacing(20), &running]), [Severity::Medium]);
        assert_eq!(severities(&[&replacing(20), &running.replace("T04:00", "T09:00")]), [Severity::Low]);
        assert_eq!(severities(&[&replacing(29), &running]), []);
        assert_eq!(severities(&[&replacing(20).replace("Replace", "Allow"), &running]), []);
    }

    #[test]
    fn takes_the_controllers_word_for_what_it_rejects() {
        let event = |reason| {
            format!(
                "{{kind: Event, metadata: e, reason: {reason}, message: 'exceeded quota: jobs, requested: count/jobs.batch=1', involvedObject: {{kind: CronJob, namespace: shop, name: sync}}}}"
            )
        };
        let lost = cron("schedule: '@hourly', timeZone: Mars/Olympus", DAWN);
        assert_eq!(
            [said(&[&lost]), said(&[&lost, &event("UnknownTimeZone")])],
            ["", "sync: time zone Mars/Olympus is unknown"]
        );
        assert!(
            said(&[&cron("schedule: '@hourly'", DAWN), &event("FailedCreate")])
                .ends_with("are refused <- quota-exhausted jobs")
        );
    }
}
