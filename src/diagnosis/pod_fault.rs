//! Diagnoses a pod once, for the check that reports the fault and for every check that links a symptom to it.

use super::Analysis;
use super::state::{HOUR, MINUTE, unready_node, unready_since};
use crate::model::{Conditions, Container, ContainerStatus, Event, Kind, Pod, Terminated, Time};
use crate::text::pattern;

/// Restarts that make a crash a loop. The kubelet takes about a minute over them.
const LOOP_RESTARTS: i32 = 3;
/// The same for a container that is ready between its crashes.
const LOOP_RESTARTS_WHILE_READY: i32 = 5;
/// The kubelet resets its back-off after a run this long.
const BACK_OFF_RESET: i64 = 10 * MINUTE;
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
// A pull that has failed again and again, or that no retry could mend.
pattern!(FINAL_PULL_ERROR = "^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull) |not found|manifest unknown");
// The `FailedMount` messages which say that what the pod names is not there.
pattern!(
    MISSING_MOUNT = r#"(secret|configmap)s? "[^"]*" not found|references non-existent|hostPath type check failed"#
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PodFaultKind {
    CrashLoop,
    OutOfMemory,
    ImagePull,
    ConfigMissing,
    Unschedulable,
    StuckTerminating,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PodFault<'a> {
    pub kind: PodFaultKind,
    pub pod: &'a Pod,
    pub container: Option<&'a ContainerStatus>,
    /// What the kubelet or the scheduler says of it.
    pub message: &'a str,
    pub since: Time,
    /// For how many seconds the state is normal; `None` if waiting cannot help, or it has failed again and again.
    pub grace: Option<i64>,
}

impl<'a> PodFault<'a> {
    /// All that is wrong with a pod, whether or not it has lasted.
    pub(crate) fn all_of(analysis: &Analysis<'a>, pod: &'a Pod) -> Vec<Self> {
        let of_pod =
            |kind, message, since, grace| Self { kind, pod, container: None, message, since, grace: Some(grace) };
        if pod.metadata.is_terminating() {
            // The deletion time is the end of the pod's own grace period.
            let is_due = analysis.age(pod.metadata.deletion_timestamp) >= 0;
            let fault = of_pod(PodFaultKind::StuckTerminating, "", pod.metadata.deletion_timestamp, 5 * MINUTE);
            return is_due.then_some(fault).into_iter().collect();
        }
        if let Some(scheduled) = pod.status.conditions.of_type("PodScheduled")
            && scheduled.reason == "Unschedulable"
            && pod.spec.node_name.is_empty()
            && pod.is_active()
        {
            let since = scheduled.last_transition_time.or(pod.metadata.creation_timestamp);
            let fault = of_pod(PodFaultKind::Unschedulable, &scheduled.message, since, 5 * MINUTE);
            let is_hopeless = !fault.is_confirmed(analysis) && analysis.fits_no_node(&pod.spec);
            return vec![Self { grace: fault.grace.filter(|_| !is_hopeless), ..fault }];
        }
        let mut faults: Vec<_> = statuses(pod).filter_map(|status| Self::of_container(analysis, pod, status)).collect();
        let missing = missing_mount(analysis, pod);
        faults.extend(
            missing
                .map(|message| of_pod(PodFaultKind::ConfigMissing, message, unready_since(analysis, pod), 2 * MINUTE)),
        );
        // A dead node's kubelet no longer updates what its containers do.
        faults.retain(|_| unready_node(analysis, &pod.spec.node_name).is_none());
        faults
    }

    fn of_container(analysis: &Analysis<'a>, pod: &'a Pod, status: &'a ContainerStatus) -> Option<Self> {
        let (reason, message) =
            status.state.waiting.as_ref().map_or(("", ""), |waiting| (&waiting.reason, &waiting.message));
        let (kind, grace) = match last_exit(status) {
            _ if pod.is_active() && PULL_REASONS.contains(&reason) => (
                PodFaultKind::ImagePull,
                (!FINAL_PULL_ERROR.is_match(&format!("{reason} {message}"))).then_some(MINUTE),
            ),
            _ if pod.is_active() && reason == "CreateContainerConfigError" => {
                // A Secret may be on its way; the user of an image will not change.
                (PodFaultKind::ConfigMissing, (!message.contains("runAsNonRoot")).then_some(2 * MINUTE))
            }
            Some(exit) if exit.reason == "OOMKilled" => {
                let is_down = status.state.terminated.is_some() || !reason.is_empty();
                let matters =
                    pod.status.phase != "Succeeded" && (is_down || analysis.age(exit.finished_at) < RECENT_KILL);
                matters.then_some((PodFaultKind::OutOfMemory, None))?
            }
            _ if pod.is_active() && (CRASH_REASONS.contains(&reason) || is_between_crashes(analysis, pod, status)) => {
                (PodFaultKind::CrashLoop, (status.restart_count < LOOP_RESTARTS).then_some(5 * MINUTE))
            }
            _ => return None,
        };
        Some(Self { kind, pod, container: Some(status), message, since: unready_since(analysis, pod), grace })
    }

    pub(crate) fn is_confirmed(&self, analysis: &Analysis<'_>) -> bool {
        self.grace.is_none_or(|grace| analysis.has_lasted(self.since, grace))
    }

    /// The container's name; empty for a fault of the whole pod.
    pub(crate) fn container_name(&self) -> &'a str {
        self.container.map_or("", |status| &status.name)
    }

    pub(crate) fn container_spec(&self) -> Option<&'a Container> {
        self.pod.spec.all_containers().find(|container| container.name == self.container_name())
    }

    /// Such as `CrashLoopBackOff`; empty unless the container is waiting.
    pub(crate) fn waiting_reason(&self) -> &'a str {
        self.container.and_then(|status| status.state.waiting.as_deref()).map_or("", |waiting| &waiting.reason)
    }

    pub(crate) fn last_exit(&self) -> Option<&'a Terminated> {
        self.container.and_then(last_exit)
    }

    pub(crate) fn restarts(&self) -> i32 {
        self.container.map_or(0, |status| status.restart_count)
    }
}

fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses)
}

fn last_exit(status: &ContainerStatus) -> Option<&Terminated> {
    status.state.terminated.as_deref().or(status.last_state.terminated.as_deref())
}

/// A container in a crash loop is not always waiting: it may just have died again, or be about to.
fn is_between_crashes(analysis: &Analysis<'_>, pod: &Pod, status: &ContainerStatus) -> bool {
    let Some(exit) = last_exit(status) else { return false };
    let last_run = exit.finished_at.seconds_since(exit.started_at);
    let started = status.state.running.started_at;
    let may_die_again = started.is_set() && (1..=last_run + 10).contains(&analysis.age(started));
    // Code 0 is a crash too if a restart followed it, except in an init container, which runs again after a reboot.
    let must_not_end = status.last_state.terminated.as_ref().is_some_and(|earlier| earlier.exit_code == 0)
        && pod.status.container_statuses.iter().any(|each| each.name == status.name);
    let is_loop = match last_run {
        0..BACK_OFF_RESET => {
            (exit.exit_code != 0 || must_not_end)
                && status.restart_count >= if status.ready { LOOP_RESTARTS_WHILE_READY } else { LOOP_RESTARTS }
        }
        BACK_OFF_RESET..HOUR => {
            let is_hourly = i64::from(status.restart_count) >= analysis.age(pod.metadata.creation_timestamp) / HOUR;
            exit.exit_code != 0 && status.restart_count >= SLOW_LOOP_RESTARTS && is_hourly
        }
        _ => false,
    };
    is_loop && (status.state.terminated.is_some() || may_die_again)
}

/// Whether the kubelet is still setting the pod up, and has started no container.
pub(crate) fn is_being_created(pod: &Pod) -> bool {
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
fn missing_mount<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<&'a str> {
    is_being_created(pod).then_some(())?;
    let events = analysis.index.events_about(Kind::Pod, &pod.metadata).filter(|event| event.reason == "FailedMount");
    events.map(Event::text).find(|text| MISSING_MOUNT.is_match(text))
}
