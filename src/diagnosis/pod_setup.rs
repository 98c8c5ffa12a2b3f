//! Why the kubelet cannot set a pod up: its volumes, then its sandbox. Mostly, only events tell.

use std::collections::HashMap;

use super::Analysis;
use super::pod_fault::is_being_created;
use super::state::{MINUTE, STARTUP_GRACE, names_in};
use crate::model::{Conditions, Event, Kind, PersistentVolumeClaim, Pod};
use crate::text::pattern;

const FAILED_SANDBOX: &str = "FailedCreatePodSandBox";
const FAILED_VOLUME: [&str; 2] = ["FailedMount", "FailedAttachVolume"];
/// The kubelet tries again within seconds, and its recorder lets an event through every 5 minutes.
const STALE: i64 = 15 * MINUTE;

pattern!(
    MISSING_SOURCE = r#"(secret|configmap)s? "[^"]*" not found|references non-existent|hostPath type check failed"#
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SandboxError {
    OutOfMemory,
    MissingNetwork,
    MissingHandler,
    RuntimeDown,
    NoAddress,
    DiskFull,
    SandboxImage,
    PluginMissing,
    PluginUnauthorized,
    PluginDown,
    Other,
}

/// Words of container runtimes and network plugins, in lower case. The first that matches counts.
const SANDBOX_ERRORS: &[(SandboxError, &[&str])] = &[
    (SandboxError::OutOfMemory, &["oom-killed", "memory limit"]),
    (SandboxError::MissingNetwork, &["cannot find a network-attachment-definition"]),
    (SandboxError::MissingHandler, &["no runtime for", "failed to find runtime handler", "runtimehandler"]),
    (SandboxError::RuntimeDown, &["containerd.sock", "crio.sock", "cri-dockerd.sock", "docker daemon"]),
    (
        SandboxError::NoAddress,
        &[
            "no ip addresses available",
            "failed to assign an ip address",
            "range is full",
            "no more ips",
            "no ips available",
            "no ips currently available",
            "no available addresses",
            "no available ip",
            "not enough ips available",
            "could not allocate ip in range",
            "no more free",
            "assigned 0 out of",
        ],
    ),
    (SandboxError::DiskFull, &["no space left on device"]),
    (SandboxError::SandboxImage, &["failed to get sandbox image", "failed pulling image", "failed to pull image"]),
    (
        SandboxError::PluginMissing,
        &["failed to find plugin", "no cni configuration", "cni config uninitialized", "cni plugin not initialized"],
    ),
    (SandboxError::PluginUnauthorized, &["unauthorized"]),
    (
        SandboxError::PluginDown,
        &["connection refused", "unable to connect to cilium", "dial unix", "subnet.env", "calico/nodename"],
    ),
];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Obstacle<'a> {
    /// A Secret, ConfigMap, key or host path is not there.
    MissingSource,
    /// A volume that one node can have at a time is attached elsewhere, with the pod that uses it there.
    MultiAttach(Option<&'a Pod>),
    Volume,
    Sandbox(SandboxError),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SetupFailure<'a> {
    pub obstacle: Obstacle<'a>,
    /// Empty if the event has expired.
    pub message: &'a str,
}

impl<'a> SetupFailure<'a> {
    /// Events outlive their fault, so no container may have started.
    pub(crate) fn of(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<Self> {
        // Then its volumes are mounted and its sandbox is made, whatever failed before.
        pod.status.conditions.holding("PodReadyToStartContainers").is_none().then_some(())?;
        // After a reboot, a pod that has run before needs a new sandbox too.
        let lacks_sandbox = pod.is_active() && pod.status.conditions.of_type("PodReadyToStartContainers").is_some();
        (is_being_created(pod) || (lacks_sandbox && !pod.is_ready())).then_some(())?;
        let events = || analysis.index.events_about(Kind::Pod, &pod.metadata);
        let sandbox = events().find(|event| event.reason == FAILED_SANDBOX);
        // `SyncPod` makes a sandbox only once every volume is mounted.
        let is_current = |event: &&Event| sandbox.is_none_or(|sandbox| event.time() > sandbox.time());
        let volumes = events().filter(|event| FAILED_VOLUME.contains(&&*event.reason)).filter(is_current);
        // The kubelet's own wait for the volumes times out beside the event that says why.
        let telling = volumes.min_by_key(|event| {
            let is_vague =
                ["timed out waiting", "Unable to attach or mount"].iter().any(|words| event.text().contains(words));
            (!MISSING_SOURCE.is_match(event.text()), is_vague)
        });
        if let Some(event) = telling {
            return Some(Self { obstacle: volume_obstacle(analysis, pod, event.text()), message: event.text() });
        }
        if sandbox.is_none() {
            return user_elsewhere(analysis, pod)
                .map(|user| Self { obstacle: Obstacle::MultiAttach(Some(user)), message: "" });
        }
        let event = sandbox.filter(|event| lacks_sandbox || analysis.age(event.time()) < STALE)?;
        let message = event.text().to_ascii_lowercase();
        let known = SANDBOX_ERRORS.iter().find(|(_, words)| words.iter().any(|words| message.contains(words)));
        Some(Self {
            obstacle: Obstacle::Sandbox(known.map_or(SandboxError::Other, |(error, _)| *error)),
            message: event.text(),
        })
    }

    /// The sandbox's error, unless it follows from what this pod asks for.
    pub(crate) fn node_error(self) -> Option<SandboxError> {
        use SandboxError::{MissingHandler, MissingNetwork, OutOfMemory};
        let Obstacle::Sandbox(error) = self.obstacle else { return None };
        (!matches!(error, OutOfMemory | MissingNetwork | MissingHandler)).then_some(error)
    }
}

/// The words are those of the attach-detach controller's `reportMultiAttachError`.
fn volume_obstacle<'a>(analysis: &Analysis<'a>, pod: &'a Pod, message: &str) -> Obstacle<'a> {
    if MISSING_SOURCE.is_match(message) {
        Obstacle::MissingSource
    } else if let Some((_, users)) = message.split_once("Volume is already ") {
        let named = names_in(users.strip_prefix("used by pod(s)").unwrap_or_default());
        let mut users = named.filter_map(|name| analysis.inventory.get::<Pod>(&pod.metadata.namespace, name));
        Obstacle::MultiAttach(users.find(|user| !user.is_finished() && user.spec.node_name != pod.spec.node_name))
    } else {
        Obstacle::Volume
    }
}

/// A pod that has started with each claim, by namespace and name.
pub(super) type ClaimUsers<'a> = HashMap<(&'a str, &'a str), &'a Pod>;

/// The controller reports a Multi-Attach error only once, so an hour later only the objects show it.
fn user_elsewhere<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<&'a Pod> {
    let claims = |pod: &'a Pod| {
        let names = pod.spec.volumes.iter().map(|volume| volume.source.claim.claim_name.as_str());
        names.filter(|name| !name.is_empty()).map(|name| (pod.metadata.namespace.as_str(), name))
    };
    let is_exclusive = |(namespace, name): &(&str, &str)| {
        let claim = analysis.inventory.get::<PersistentVolumeClaim>(namespace, name);
        claim.is_some_and(|claim| claim.spec.access_modes == ["ReadWriteOnce"])
    };
    (analysis.age(pod.metadata.creation_timestamp) >= STARTUP_GRACE).then_some(())?;
    claims(pod).filter(is_exclusive).find_map(|claim| {
        let users = analysis.claim_users.get_or_init(|| {
            let running = analysis.all::<Pod>().filter(|pod| pod.status.phase == "Running");
            running.flat_map(|pod| claims(pod).map(move |claim| (claim, pod))).collect()
        });
        users.get(&claim).copied().filter(|user| user.spec.node_name != pod.spec.node_name)
    })
}
