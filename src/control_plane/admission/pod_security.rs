//! The Pod Security Standards, as `k8s.io/pod-security-admission` evaluates them.

use std::fmt;

use itertools::Itertools;

use crate::inventory::Inventory;
use crate::model::{Container, Kind, Labels, Namespace, PodSpec, Profile, SeLinuxOptions, minor_version};
use crate::text::{Text, fragment, text};

pub(crate) const ENFORCE_LABEL: &str = "pod-security.kubernetes.io/enforce";
const VERSION_LABEL: &str = "pod-security.kubernetes.io/enforce-version";
/// The first minor version of Kubernetes in which Pod Security admission is on by default.
pub(crate) const ON_BY_DEFAULT_FROM: u32 = 23;
const LATEST: u32 = u32::MAX;

const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the minor version from which it is allowed.
const SAFE_SYSCTLS: &[(&str, u32)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_notsent_lowat", 37),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub(crate) enum Level {
    Privileged,
    Baseline,
    Restricted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LevelVersion {
    pub level: Level,
    /// The policy's version is `v1.minor`.
    minor: u32,
}

/// One thing that a policy refuses.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Violation<'a> {
    /// The field at fault, such as `hostPort`.
    pub field: &'static str,
    /// The container that has it; `None` for the pod.
    pub container: Option<&'a str>,
    /// What the spec sets. `None` if it only omits a setting, which a mutating step could fill in.
    pub value: Option<String>,
}

impl LevelVersion {
    /// A policy newer than the server counts as the server's.
    pub(crate) fn new(level: Level, version: &str, server_version: Option<&str>) -> Self {
        let pinned = version.strip_prefix("v1.").and_then(|minor| minor.parse().ok());
        Self { level, minor: pinned.into_iter().chain(server_version.and_then(minor_version)).min().unwrap_or(LATEST) }
    }

    /// What the namespace enforces. Nothing is assumed of one that could not be read.
    pub(crate) fn of_namespace(inventory: &Inventory, name: &str, assumed: Option<Level>) -> Option<Self> {
        let (none, namespace) = (Labels::default(), inventory.get::<Namespace>("", name));
        let assumed =
            assumed.filter(|_| namespace.is_some() || inventory.coverage.of(Kind::Namespace).failures.is_empty());
        let labels = namespace.map_or(&none, |namespace| &namespace.metadata.labels);
        Self::enforced(labels, assumed, inventory.origin.version.as_deref())
    }

    /// What a namespace's labels enforce; `assumed` stands in for a missing level.
    pub(crate) fn enforced(labels: &Labels, assumed: Option<Level>, server_version: Option<&str>) -> Option<Self> {
        let level = labels.get(ENFORCE_LABEL).map(Level::named).or(assumed)?;
        Some(Self::new(level, labels.get(VERSION_LABEL).unwrap_or_default(), server_version))
    }

    pub(crate) fn violations<'a>(self, annotations: &Labels, spec: &'a PodSpec) -> Vec<Violation<'a>> {
        let mut review = Review { minor: self.minor, spec, container: None, found: Vec::new() };
        if self.level >= Level::Baseline {
            review.baseline_pod(annotations);
            review.each_container(Review::baseline_container);
        }
        if self.level >= Level::Restricted {
            review.restricted_pod();
            review.each_container(Review::restricted_container);
        }
        review.found
    }
}

impl Level {
    /// The server treats a level that it does not know as the strictest.
    pub(crate) fn named(name: &str) -> Self {
        clap::ValueEnum::from_str(name, false).unwrap_or(Self::Restricted)
    }
}

struct Review<'a> {
    minor: u32,
    spec: &'a PodSpec,
    container: Option<&'a str>,
    found: Vec<Violation<'a>>,
}

impl Review<'_> {
    fn baseline_pod(&mut self, annotations: &Labels) {
        let (spec, context) = (self.spec, &self.spec.security_context);
        self.forbid("hostNetwork", spec.host_network.then_some(true));
        self.forbid("hostPID", spec.host_pid.then_some(true));
        self.forbid("hostIPC", spec.host_ipc.then_some(true));
        self.forbid("hostProcess", context.windows_options.host_process.then_some(true));
        self.forbid(
            "hostPath",
            spec.volumes.iter().filter(|each| each.source.r#type == "hostPath").map(|each| &each.name),
        );
        let minor = self.minor;
        let is_safe = |name: &str| SAFE_SYSCTLS.iter().any(|(safe, since)| *safe == name && minor >= *since);
        self.forbid("sysctls", context.sysctls.iter().map(|sysctl| &sysctl.name).filter(|name| !is_safe(name)));
        self.confinement(
            context.se_linux_options.as_deref(),
            context.seccomp_profile.as_ref(),
            context.app_armor_profile.as_ref(),
        );
        for (key, value) in annotations.pairs() {
            let is_default_or_local = value == "runtime/default" || value.starts_with("localhost/");
            if key.starts_with("container.apparmor.security.beta.kubernetes.io/") {
                self.forbid("appArmorProfile", (!is_default_or_local && !value.is_empty()).then_some(value));
            }
            let container = key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/");
            let sets_seccomp = key == "seccomp.security.alpha.kubernetes.io/pod"
                || spec.all_containers().any(|each| Some(each.name.as_str()) == container);
            if sets_seccomp && minor < 19 {
                self.forbid("seccompProfile", (!is_default_or_local && value != "docker/default").then_some(value));
            }
        }
    }

    fn baseline_container(&mut self, container: &Container) {
        let context = &container.security_context;
        self.forbid("privileged", context.privileged.then_some(true));
        self.forbid("hostProcess", context.windows_options.host_process.then_some(true));
        self.forbid("hostPort", container.ports.iter().map(|port| port.host_port).filter(|port| *port != 0));
        let added = context.capabilities.add.iter();
        self.forbid("capabilities", added.filter(|added| !BASELINE_CAPABILITIES.contains(&added.as_str())));
        if !self.is_in_user_namespace() {
            self.proc_mount(container);
        }
        self.confinement(
            context.se_linux_options.as_deref(),
            context.seccomp_profile.as_ref(),
            context.app_armor_profile.as_ref(),
        );
        if self.minor >= 34 {
            self.forbid("probe or lifecycle host", container.called_hosts());
        }
    }

    fn restricted_pod(&mut self) {
        let context = &self.spec.security_context;
        let types =
            self.spec.volumes.iter().filter(|volume| !volume.is_unrestricted()).map(|volume| volume.source.r#type);
        self.forbid("volume type", types.filter(|each| *each != "hostPath"));
        self.user(context.run_as_non_root, context.run_as_user);
    }

    fn restricted_container(&mut self, container: &Container) {
        let (context, of_pod) = (&container.security_context, &self.spec.security_context);
        self.user(context.run_as_non_root, context.run_as_user);
        if self.is_in_user_namespace() {
            self.proc_mount(container);
        } else {
            self.require("runAsNonRoot", context.run_as_non_root.or(of_pod.run_as_non_root).is_some());
        }
        if self.minor >= 25 && self.spec.os.as_ref().is_some_and(|os| os.name == "windows") {
            return;
        }
        if self.minor >= 8 {
            self.forbid("allowPrivilegeEscalation", context.allow_privilege_escalation.filter(|allowed| *allowed));
            self.require("allowPrivilegeEscalation", context.allow_privilege_escalation.is_some());
        }
        if self.minor >= 19 {
            self.require("seccompProfile", context.seccomp_profile.is_some() || of_pod.seccomp_profile.is_some());
        }
        if self.minor >= 22 {
            // Those beyond the baseline's are listed already.
            let added = context.capabilities.add.iter().filter(|added| BASELINE_CAPABILITIES.contains(&added.as_str()));
            self.forbid("capabilities", added.filter(|added| *added != "NET_BIND_SERVICE"));
            self.require("capabilities", context.capabilities.drop.iter().any(|dropped| dropped == "ALL"));
        }
    }

    fn confinement(
        &mut self,
        se_linux: Option<&SeLinuxOptions>,
        seccomp: Option<&Profile>,
        app_armor: Option<&Profile>,
    ) {
        let unset = SeLinuxOptions::default();
        let se_linux = se_linux.unwrap_or(&unset);
        let is_container_type = match se_linux.r#type.as_str() {
            "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
            "container_engine_t" => self.minor >= 31,
            _ => false,
        };
        self.forbid("seLinuxOptions", (!is_container_type).then_some(&se_linux.r#type));
        self.forbid("seLinuxOptions", [&se_linux.user, &se_linux.role].into_iter().filter(|name| !name.is_empty()));
        let is_loose = |name: &&String| !matches!(name.as_str(), "RuntimeDefault" | "Localhost");
        self.forbid("appArmorProfile", app_armor.map(|profile| &profile.r#type).filter(is_loose));
        if self.minor >= 19 {
            self.forbid("seccompProfile", seccomp.map(|profile| &profile.r#type).filter(is_loose));
        }
    }

    fn user(&mut self, non_root: Option<bool>, uid: Option<i64>) {
        if !self.is_in_user_namespace() {
            self.forbid("runAsNonRoot", non_root.filter(|non_root| !non_root));
            self.forbid("runAsUser", uid.filter(|uid| *uid == 0 && self.minor >= 23));
        }
    }

    fn proc_mount(&mut self, container: &Container) {
        let mount = container.security_context.proc_mount.as_str();
        self.forbid("procMount", (!matches!(mount, "" | "Default")).then_some(mount));
    }

    fn is_in_user_namespace(&self) -> bool {
        self.minor >= 35 && self.spec.has_own_user_namespace()
    }

    fn each_container(&mut self, review: fn(&mut Self, &Container)) {
        for container in self.spec.all_containers() {
            self.container = Some(&container.name);
            review(self, container);
        }
        self.container = None;
    }

    fn forbid(&mut self, field: &'static str, values: impl IntoIterator<Item = impl fmt::Display>) {
        let mut values = values.into_iter().peekable();
        if values.peek().is_some() {
            self.found.push(Violation { field, container: self.container, value: Some(values.join(", ")) });
        }
    }

    fn require(&mut self, field: &'static str, is_set: bool) {
        if !is_set {
            self.found.push(Violation { field, container: self.container, value: None });
        }
    }
}

fragment!(Level);

fragment!(Violation<'_>, |violation| {
    let place = violation.container.map_or("the pod".into(), |container| text!("container {}", container));

    match (&violation.value, Text::from(violation.field)) {
        (Some(value), field) => text!("{} has {}: {}", place, field, value),
        (None, _) if violation.field == "capabilities" => text!("{} does not drop ALL capabilities", place),
        (None, field) => text!("{} does not set {}", place, field),
    }
});

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(level: Level, version: &str, server: Option<&str>, spec: &str) -> Vec<&'static str> {
        let spec = yaml_serde::from_str(spec).unwrap();
        LevelVersion::new(level, version, server)
            .violations(&Labels::default(), &spec)
            .iter()
            .map(|each| each.field)
            .collect()
    }

    #[test]
    fn rules_start_at_their_version_which_the_server_caps() {
        let spec = "containers: [{name: a, livenessProbe: {tcpSocket: {host: db}}}]";
        assert_eq!(fields(Level::Baseline, "latest", None, spec), ["probe or lifecycle host"]);
        assert!(fields(Level::Baseline, "v1.33", None, spec).is_empty());
        assert!(fields(Level::Baseline, "v1.40", Some("v1.30.2-eks-1"), spec).is_empty());
    }

    #[test]
    fn a_user_namespace_waives_root_but_not_proc_mount_under_restricted() {
        let spec = "{hostUsers: false, os: {name: windows},
                     containers: [{name: a, securityContext: {runAsUser: 0, procMount: Unmasked}}]}";
        assert!(fields(Level::Baseline, "v1.35", None, spec).is_empty());
        assert_eq!(fields(Level::Restricted, "v1.35", None, spec), ["procMount"]);
        assert_eq!(fields(Level::Restricted, "v1.34", None, spec), ["procMount", "runAsUser", "runAsNonRoot"]);
    }
}
