//! Diagnoses a pod once, for the check that reports the fault and for every check that links a symptom to it.

use std::sync::LazyLock;

use regex::Regex;

use super::state::{START_UP, dead_node, unready_since};
use crate::checks::kit::prelude::*;

/// Restarts that make a crash a loop. The kubelet takes about a minute over them.
const LOOP_RESTARTS: i32 = 3;
/// The same for a container that is ready between its crashes.
const LOOP_RESTARTS_WHILE_READY: i32 = 5;
/// The kubelet resets its back-off after a run this long.
const SOUND_RUN: i64 = 10 * MINUTE;
/// Restarts that make a loop of crashes which are too far apart for a back-off.
const SLOW_LOOP_RESTARTS: i32 = 10;
/// How long a container that has recovered is still reported for its last OOM kill.
const RECENT_KILL: i64 = HOUR;

const CRASH_REASONS: &[&str] = &["CrashLoopBackOff", "RunContainerError", "CreateContainerError", "PostStartHookError"];
const PULL_REASONS: &[&str] = &[
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];
/// The `FailedMount` messages which say that what the pod names is not there.
static MISSING_MOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(secret|configmap)s? "[^"]*" not found|references non-existent|hostPath type check failed"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultKind {
    CrashLoop,
    OutOfMemory,
    ImagePull,
    ConfigMissing,
    Unschedulable,
    StuckTerminating,
}

impl FaultKind {
    /// The check that reports it, and how a symptom's `cause` puts it.
    pub(super) fn check_and_phrase(self) -> (&'static str, &'static str) {
        match self {
            Self::CrashLoop => ("pod-crashloop", "its pods crash"),
            Self::OutOfMemory => ("pod-oom-killed", "its pods run out of memory"),
            Self::ImagePull => ("pod-image-pull", "its pods cannot pull an image"),
            Self::ConfigMissing => ("pod-config-missing", "its pods lack configuration"),
            Self::Unschedulable => ("pod-unschedulable", "its pods fit on no node"),
            Self::StuckTerminating => ("pod-stuck-terminating", "its old pods do not go away"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fault<'a> {
    pub kind: FaultKind,
    pub pod: &'a Pod,
    pub container: Option<&'a ContainerStatus>,
    /// What the kubelet or the scheduler says of it.
    pub message: &'a str,
    pub since: Time,
    /// For how many seconds the state is normal; `None` if a count or a kill already shows that it is not.
    pub grace: Option<i64>,
}

impl<'a> Fault<'a> {
    /// All that is wrong with a pod, whether or not it has lasted.
    pub fn all_of(cx: &Context<'a>, pod: &'a Pod) -> Vec<Self> {
        let of_pod =
            |kind, message, since, grace| Self { kind, pod, container: None, message, since, grace: Some(grace) };
        if pod.metadata.is_terminating() {
            // The deletion time is the end of the pod's own grace period.
            return vec![of_pod(FaultKind::StuckTerminating, "", pod.metadata.deletion_timestamp, 5 * MINUTE)];
        }
        if let Some(scheduled) = pod.status.conditions.of_type("PodScheduled")
            && scheduled.reason == "Unschedulable"
            && pod.spec.node_name.is_empty()
            && pod.is_active()
        {
            let since = scheduled.last_transition_time.or(pod.metadata.creation_timestamp);
            return vec![of_pod(FaultKind::Unschedulable, &scheduled.message, since, 5 * MINUTE)];
        }
        let mut faults: Vec<_> = statuses(pod).filter_map(|status| Self::of_container(cx, pod, status)).collect();
        let missing = missing_mount(cx, pod);
        faults.extend(
            missing.map(|message| of_pod(FaultKind::ConfigMissing, message, unready_since(cx, pod), 2 * MINUTE)),
        );
        // A dead node's kubelet no longer updates what its containers do.
        faults.retain(|_| dead_node(cx, &pod.spec.node_name).is_none());
        faults
    }

    fn of_container(cx: &Context<'a>, pod: &'a Pod, status: &'a ContainerStatus) -> Option<Self> {
        let (reason, message) =
            status.state.waiting.as_ref().map_or(("", ""), |waiting| (&waiting.reason, &waiting.message));
        let (kind, grace) = match last_exit(status) {
            _ if pod.is_active() && PULL_REASONS.contains(&reason) => (FaultKind::ImagePull, Some(MINUTE)),
            _ if pod.is_active() && reason == "CreateContainerConfigError" => {
                (FaultKind::ConfigMissing, Some(2 * MINUTE))
            }
            Some(exit) if exit.reason == "OOMKilled" => {
                let is_down = status.state.terminated.is_some() || !reason.is_empty();
                let matters = pod.status.phase != "Succeeded" && (is_down || cx.age(exit.finished_at) < RECENT_KILL);
                matters.then_some((FaultKind::OutOfMemory, None))?
            }
            _ if pod.is_active() && (CRASH_REASONS.contains(&reason) || is_between_crashes(cx, pod, status)) => {
                (FaultKind::CrashLoop, (status.restart_count < LOOP_RESTARTS).then_some(5 * MINUTE))
            }
            _ => return None,
        };
        Some(Self { kind, pod, container: Some(status), message, since: unready_since(cx, pod), grace })
    }

    /// The container's name; empty for a fault of the whole pod.
    pub fn container_name(&self) -> &'a str {
        self.container.map_or("", |status| &status.name)
    }

    pub fn container_spec(&self) -> Option<&'a Container> {
        self.pod.spec.all_containers().find(|container| container.name == self.container_name())
    }

    /// Such as `CrashLoopBackOff`; empty unless the container is waiting.
    pub fn waiting_reason(&self) -> &'a str {
        self.container.and_then(|status| status.state.waiting.as_deref()).map_or("", |waiting| &waiting.reason)
    }

    pub fn last_exit(&self) -> Option<&'a Terminated> {
        self.container.and_then(last_exit)
    }

    /// Prints the end of the log of the container's last finished run.
    pub fn last_log(&self) -> Command {
        let logs = Command::on("logs", self.pod.reference()).arg(format_args!("--container={}", self.container_name()));
        let has_restarted = self.container.is_some_and(|status| status.state.terminated.is_none());
        logs.words(if has_restarted { "--tail=100 --previous" } else { "--tail=100" })
    }

    pub fn restarts(&self) -> i32 {
        self.container.map_or(0, |status| status.restart_count)
    }
}

/// The pods of one subject that have one kind of fault.
pub struct Ailing<'a> {
    pub subject: Ref<'a>,
    /// One for each pod; never empty. The first is the one to describe.
    pub faults: Vec<Fault<'a>>,
}

/// The subjects with a pod whose fault of this kind has outlived its grace period.
pub fn ailing<'a>(cx: &Context<'a>, kind: FaultKind) -> impl Iterator<Item = Ailing<'a>> {
    cx.index.pods_by_subject().iter().filter_map(move |(subject, pods)| {
        let of_kind = pods.iter().filter_map(|pod| Fault::all_of(cx, pod).into_iter().find(|fault| fault.kind == kind));
        let mut faults: Vec<_> =
            of_kind.filter(|fault| fault.grace.is_none_or(|grace| cx.lasted(*subject, fault.since, grace))).collect();
        if kind != FaultKind::StuckTerminating && pods.iter().any(|pod| is_undecided(cx, pod)) {
            cx.pass_over(*subject);
        }
        // Pods that are down come first, and of those the newest, which shows the current template.
        faults.sort_by_key(|fault| (fault.pod.is_ready(), std::cmp::Reverse(fault.pod.metadata.creation_timestamp)));
        (!faults.is_empty()).then_some(Ailing { subject: *subject, faults })
    })
}

/// A pod that has only just been made, or whose node is silent, may have a fault that it does not show.
fn is_undecided(cx: &Context<'_>, pod: &Pod) -> bool {
    pod.is_active()
        && !pod.is_ready()
        && (cx.age(pod.metadata.creation_timestamp) < START_UP || dead_node(cx, &pod.spec.node_name).is_some())
}

impl<'a> Ailing<'a> {
    pub fn first(&self) -> Fault<'a> {
        self.faults[0]
    }

    /// "1 pod", "3 pods".
    pub fn pods(&self) -> String {
        count(self.faults.len(), "pod")
    }

    /// A finding that names the pods, and is confirmed by describing the first.
    pub fn draft(&self, cause: impl std::fmt::Display, message: impl std::fmt::Display) -> Draft {
        let pods = self.faults.iter().map(|fault| fault.pod.reference());
        Draft::new(self.subject, cause, message)
            .evidence("pods", list_some(pods.clone().map(|pod| pod.name), 3))
            .related(pods.filter(|pod| *pod != self.subject))
            .verify(Command::on("describe", self.first().pod.reference()))
    }
}

fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses)
}

fn last_exit(status: &ContainerStatus) -> Option<&Terminated> {
    status.state.terminated.as_deref().or(status.last_state.terminated.as_deref())
}

/// A container in a crash loop is not always waiting: it may just have died again, or be about to.
fn is_between_crashes(cx: &Context<'_>, pod: &Pod, status: &ContainerStatus) -> bool {
    let Some(exit) = last_exit(status) else { return false };
    let last_run = exit.finished_at.seconds_since(exit.started_at);
    let started = status.state.running.started_at;
    let may_die_again = started.is_set() && (1..=last_run + 10).contains(&cx.age(started));
    // Code 0 is a crash too if a restart followed it, except in an init container, which runs again after a reboot.
    let must_not_end = status.last_state.terminated.as_ref().is_some_and(|earlier| earlier.exit_code == 0)
        && pod.status.container_statuses.iter().any(|each| each.name == status.name);
    let is_loop = match last_run {
        0..SOUND_RUN => {
            (exit.exit_code != 0 || must_not_end)
                && status.restart_count >= if status.ready { LOOP_RESTARTS_WHILE_READY } else { LOOP_RESTARTS }
        }
        SOUND_RUN..HOUR => {
            let is_hourly = i64::from(status.restart_count) >= cx.age(pod.metadata.creation_timestamp) / HOUR;
            exit.exit_code != 0 && status.restart_count >= SLOW_LOOP_RESTARTS && is_hourly
        }
        _ => false,
    };
    is_loop && (status.state.terminated.is_some() || may_die_again)
}

/// Whether the kubelet is still setting the pod up, and has started no container.
pub fn is_being_created(pod: &Pod) -> bool {
    let awaits_volumes = |status: &&ContainerStatus| {
        status
            .state
            .waiting
            .as_ref()
            .is_some_and(|waiting| matches!(&*waiting.reason, "ContainerCreating" | "PodInitializing"))
    };
    pod.status.phase == "Pending" && statuses(pod).filter(awaits_volumes).count() >= pod.spec.all_containers().count()
}

/// Only events tell why a volume cannot be set up. They outlive the fault, so no container may have started.
fn missing_mount<'a>(cx: &Context<'a>, pod: &'a Pod) -> Option<&'a str> {
    is_being_created(pod).then_some(())?;
    let events = cx.index.events_about(Kind::Pod, &pod.metadata).filter(|event| event.reason == "FailedMount");
    events.map(Event::text).find(|text| MISSING_MOUNT.is_match(text))
}
