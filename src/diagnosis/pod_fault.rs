//! Diagnoses a pod once, for the check that reports the fault and for every check that links a symptom to it.

use super::Analysis;
use super::pod_setup::{Obstacle, SandboxError, SetupFailure};
use super::probes::{ProbeFailure, UNHEALTHY};
use super::state::{HOUR, MINUTE, last_event, stranding_node, unready_since};
use super::unschedulable::is_unnoticed;
use crate::model::{Conditions, Container, ContainerStatus, Event, Pod, Terminated, Time};
use crate::text::pattern;

/// Restarts that make a crash a loop. The kubelet takes about a minute over them.
const LOOP_RESTARTS: i32 = 3;
/// The same for a container that is ready between its crashes.
const LOOP_RESTARTS_WHILE_READY: i32 = 5;
/// The same for one that its probe is seen to stop.
const PROBE_RESTARTS: i32 = 2;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PodFaultKind {
    CrashLoop,
    OutOfMemory,
    ImagePull,
    ConfigMissing,
    /// Through the fault of its node.
    NoSandbox,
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
    /// The reasons of the events that it reads.
    pub(crate) const EVENTS: &'static [&'static str] =
        &["Failed", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", UNHEALTHY];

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
            let is_hopeless = !fault.is_confirmed(analysis) && analysis.fits_no_node(pod);
            return vec![Self { grace: fault.grace.filter(|_| !is_hopeless), ..fault }];
        }
        if is_unnoticed(pod) {
            return vec![of_pod(PodFaultKind::Unschedulable, "", pod.metadata.creation_timestamp, 2 * MINUTE)];
        }
        let mut faults: Vec<_> =
            pod.statuses().filter_map(|status| Self::of_container(analysis, pod, status)).collect();
        faults.extend(Self::of_setup(analysis, pod));
        // A dead node's kubelet no longer updates what its containers do.
        faults.retain(|_| stranding_node(analysis, pod).is_none());
        faults
    }

    fn of_setup(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<Self> {
        let failure = SetupFailure::of(analysis, pod)?;
        let is_of_node =
            |error| error != SandboxError::Other || analysis.node_factors().refuses_sandboxes(&pod.spec.node_name);
        let (kind, container, grace) = match failure.obstacle {
            Obstacle::MissingSource => (PodFaultKind::ConfigMissing, None, Some(2 * MINUTE)),
            // The sandbox has the sum of the containers' limits, so each of them is too low.
            Obstacle::Sandbox(SandboxError::OutOfMemory) => {
                (PodFaultKind::OutOfMemory, pod.status.container_statuses.first(), None)
            }
            _ if failure.node_error().is_some_and(is_of_node) => (PodFaultKind::NoSandbox, None, Some(3 * MINUTE)),
            _ => return None,
        };
        Some(Self { kind, pod, container, message: failure.message, since: unready_since(analysis, pod), grace })
    }

    fn of_container(analysis: &Analysis<'a>, pod: &'a Pod, status: &'a ContainerStatus) -> Option<Self> {
        let (reason, message) =
            status.state.waiting.as_ref().map_or(("", ""), |waiting| (&waiting.reason, &waiting.message));
        let (kind, grace) = match status.last_exit() {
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
            _ if pod.is_active()
                && matches!(start_error(analysis, pod, status), Some("OOM-killed" | "memory limit")) =>
            {
                (PodFaultKind::OutOfMemory, None)
            }
            _ if pod.is_active()
                && let Some(probe) = recent_probe_kill(analysis, pod, status) =>
            {
                let may_pass = status.restart_count < LOOP_RESTARTS && !probe.fault(analysis).is_final();
                (PodFaultKind::CrashLoop, may_pass.then_some(5 * MINUTE))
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
        self.pod.spec.container(self.container_name())
    }

    /// Such as `CrashLoopBackOff`; empty unless the container is waiting.
    pub(crate) fn waiting_reason(&self) -> &'a str {
        self.container.and_then(|status| status.state.waiting.as_deref()).map_or("", |waiting| &waiting.reason)
    }

    pub(crate) fn last_exit(&self) -> Option<&'a Terminated> {
        self.container.and_then(ContainerStatus::last_exit)
    }

    pub(crate) fn restarts(&self) -> i32 {
        self.container.map_or(0, |status| status.restart_count)
    }
}

/// What is kept of the runtime's error, if the container's last try ended before its program began. It can be empty.
pub(crate) fn start_error<'a>(analysis: &Analysis<'a>, pod: &'a Pod, status: &'a ContainerStatus) -> Option<&'a str> {
    let waiting = status.state.waiting.as_deref();
    let never_ran = waiting.is_some_and(|waiting| waiting.reason.ends_with("Error"))
        || status.last_exit().is_some_and(|exit| matches!(&*exit.reason, "StartError" | "ContainerCannotRun"));
    let from_event = || last_event(analysis, pod, &["Failed"]).map(Event::text).filter(|text| !text.contains("image"));
    let own = waiting.map(|waiting| &*waiting.message).filter(|message| !message.is_empty());
    (never_ran && !status.state.running.started_at.is_set()).then(|| own.or_else(from_event).unwrap_or_default())
}

/// A container that its probe stops again and again can be ready most of the time.
fn recent_probe_kill<'a>(
    analysis: &Analysis<'a>,
    pod: &'a Pod,
    status: &'a ContainerStatus,
) -> Option<ProbeFailure<'a>> {
    let exit = status.last_exit().filter(|_| status.restart_count >= PROBE_RESTARTS)?;
    let (last_run, started) = (exit.finished_at.seconds_since(exit.started_at), status.state.running.started_at);
    let may_die_again = !started.is_set() || analysis.age(started) <= last_run + MINUTE;
    (last_run < BACK_OFF_RESET && may_die_again).then(|| ProbeFailure::that_killed(analysis, pod, status))?
}

/// A container in a crash loop is not always waiting: it may just have died again, or be about to.
fn is_between_crashes(analysis: &Analysis<'_>, pod: &Pod, status: &ContainerStatus) -> bool {
    let Some(exit) = status.last_exit() else { return false };
    let last_run = exit.finished_at.seconds_since(exit.started_at);
    let started = status.state.running.started_at;
    let may_die_again = started.is_set() && (1..=last_run + 10).contains(&analysis.age(started));
    // Code 0 is a crash too if a restart followed it, except in an init container, which runs again after a reboot.
    let must_not_end = status.last_state.terminated.as_ref().is_some_and(|earlier| earlier.exit_code == 0)
        && (pod.status.container_statuses.iter().any(|each| each.name == status.name)
            || pod.spec.container(&status.name).is_some_and(Container::is_sidecar));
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
    pod.status.phase == "Pending" && pod.statuses().filter(awaits_volumes).count() >= pod.spec.all_containers().count()
}
