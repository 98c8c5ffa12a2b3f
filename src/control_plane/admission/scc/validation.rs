//! What one SCC rejects of a pod that it has filled in.

use std::hash::Hash;

use itertools::Itertools;

use super::provider::{Provider, Users, profile_name};
use crate::model::{
    Container, ContainerPort, IdRange, Labels, PodSpec, Profile, SeLinuxOptions, TOKEN, Volume, scc_spelling,
};
use crate::text::{Text, fragment, join, text};

const SAFE_SYSCTLS: &[&str] = &[
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.tcp_wmem",
];

/// One field that an SCC rejects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rejection {
    pub field: &'static str,
    /// Empty if the pod's own spec has the field.
    pub container: String,
    pub values: Vec<Text>,
    /// What the SCC wants in its place, where that is not plain.
    pub allowed: Text,
}

struct Validation<'p, 's> {
    provider: &'p Provider<'s>,
    spec: &'p PodSpec,
    found: Vec<Rejection>,
}

impl Provider<'_> {
    pub(crate) fn rejections(&self, filled: &PodSpec) -> Vec<Rejection> {
        let mut validation = Validation { provider: self, spec: filled, found: Vec::new() };
        validation.pod();
        filled.all_containers().for_each(|container| validation.container(container));
        // Every container repeats what it inherits.
        validation.found.into_iter().unique().collect()
    }
}

/// All of a pod that decides which of its fields an SCC rejects. It must cover what is read here and by `fill`.
pub(super) fn demands<'p>(annotations: &'p Labels, spec: &'p PodSpec) -> impl Hash + 'p {
    let profiles = annotations.pairs().filter(|(key, _)| key.contains("seccomp")).collect_vec();
    let containers = spec.all_containers().map(|container| {
        let ports = container.ports.iter().any(|port| host_port(spec, port) > 0);
        ((!profiles.is_empty()).then_some(&container.name), &container.security_context, ports)
    });
    let containers = containers.collect_vec();
    let volumes = spec.volumes.iter().map(|each| (each.exact_type(), &each.source.r#type, &each.source.flex_driver));
    let host = (spec.host_network, spec.host_pid, spec.host_ipc, spec.host_users);
    (profiles, containers, volumes.collect_vec(), &spec.other_volume_types, host, &spec.security_context)
}

/// On the host's network every port is a host port.
fn host_port(spec: &PodSpec, port: &ContainerPort) -> i32 {
    if spec.host_network { port.container_port } else { port.host_port }
}

impl Validation<'_, '_> {
    fn pod(&mut self) {
        let (Provider { scc, fs_groups, supplemental_groups, .. }, spec) = (self.provider, self.spec);
        let context = &spec.security_context;
        self.flag("hostNetwork", "", spec.host_network && !scc.allow_host_network, true);
        self.flag("hostPID", "", spec.host_pid && !scc.allow_host_pid, true);
        self.flag("hostIPC", "", spec.host_ipc && !scc.allow_host_ipc, true);
        self.flag("hostUsers", "", scc.requires_user_namespace() && !spec.has_own_user_namespace(), true);
        for (field, ids, ranges) in [
            ("fsGroup", context.fs_group.as_slice(), fs_groups),
            ("supplementalGroups", &context.supplemental_groups, supplemental_groups),
        ] {
            let Some(ranges) = ranges else { continue };
            let outside = ids.iter().filter(|id| !ranges.iter().any(|range| range.contains(**id)));
            self.reject(field, "", outside.map(Text::of), || join(&**ranges, ", "));
        }
        self.se_linux("", context.se_linux_options.as_deref());
        self.seccomp("", context.seccomp_profile.as_ref());
        let is_among = |patterns: &[String], name: &str| {
            patterns.iter().any(|each| each.strip_suffix('*').map_or(each == name, |prefix| name.starts_with(prefix)))
        };
        let sysctls = context.sysctls.iter().map(|sysctl| sysctl.name.as_str()).filter(|name| {
            is_among(&scc.forbidden_sysctls, name)
                || !(SAFE_SYSCTLS.contains(name) || is_among(&scc.allowed_unsafe_sysctls, name))
        });
        self.reject("sysctls", "", sysctls.map(Text::of), Text::default);
        self.volumes();
    }

    fn volumes(&mut self) {
        let (scc, spec) = (self.provider.scc, self.spec);
        let is_allowed = |name| scc.allows_volume(scc_spelling(name)) || (name == TOKEN && scc.allows_volume("secret"));
        let types = spec.volumes.iter().map(Volume::exact_type).chain(spec.other_volume_types.iter());
        let types = types.filter(|name| !is_allowed(name)).map(scc_spelling).unique().map(Text::from);
        let is_listed =
            |volume: &&Volume| scc.allowed_flex_volumes.iter().any(|each| each.driver == *volume.source.flex_driver);
        let is_limited = is_allowed("flexVolume") && !scc.allowed_flex_volumes.is_empty();
        let flex =
            spec.volumes.iter().filter(|each| is_limited && each.source.r#type == "flexVolume" && !is_listed(each));
        let drivers = flex.map(|volume| text!("flexVolume of driver {}", volume.source.flex_driver));
        self.reject("volumes", "", types.chain(drivers), Text::default);
    }

    fn container(&mut self, container: &Container) {
        let (scc, of_pod) = (self.provider.scc, &self.spec.security_context);
        let (name, context) = (container.name.as_str(), &container.security_context);
        let place = |is_own: bool| if is_own { name } else { "" };
        let (uid, uid_place) = (self.spec.uid_of(container), place(context.run_as_user.is_some()));
        match self.provider.users {
            Users::Any => {}
            Users::NonRoot if context.run_as_non_root.or(of_pod.run_as_non_root) == Some(false) => {
                self.flag("runAsNonRoot", place(context.run_as_non_root.is_some()), true, false);
            }
            Users::NonRoot => {
                self.reject("runAsUser", uid_place, uid.filter(|uid| *uid == 0).map(Text::of), || "any but 0".into());
            }
            Users::Range(range) => {
                self.reject("runAsUser", uid_place, uid.filter(|uid| !range.contains(*uid)).map(Text::of), || {
                    Text::of(range)
                });
            }
        }
        self.se_linux(name, context.se_linux_options.as_deref());
        self.seccomp(name, context.seccomp_profile.as_ref());
        self.flag("privileged", name, context.privileged && !scc.allow_privileged_container, true);
        let escalates = context.allow_privilege_escalation == Some(true);
        self.flag("allowPrivilegeEscalation", name, escalates && scc.forbids_escalation(), true);
        let writes = context.read_only_root_filesystem == Some(false);
        self.flag("readOnlyRootFilesystem", name, writes && scc.read_only_root_filesystem, false);
        let may_add = |added: &String| {
            scc.default_add_capabilities.contains(added)
                || scc.allowed_capabilities.iter().any(|each| each == added || each == "*")
        };
        let added = context.capabilities.add.iter().filter(|added| !may_add(added));
        self.reject("capabilities", name, added.map(Text::of), Text::default);
        let ports = container.ports.iter().map(|port| host_port(self.spec, port));
        let ports = ports.filter(|port| *port > 0 && !scc.allow_host_ports);
        self.reject("hostPort", name, ports.map(Text::of), Text::default);
    }

    fn se_linux(&mut self, container: &str, stated: Option<&SeLinuxOptions>) {
        fn parts(options: &SeLinuxOptions) -> impl PartialEq {
            let (sensitivity, categories) = options.level.split_once(':').unwrap_or((&options.level, ""));
            (&options.user, &options.role, &options.r#type, sensitivity, categories.split(',').sorted().collect_vec())
        }
        let Some(wanted) = &self.provider.se_linux else { return };
        let other = stated.filter(|stated| *stated != wanted && parts(stated) != parts(wanted));
        self.reject("seLinuxOptions", container, other.map(Text::of), || Text::of(wanted));
    }

    fn seccomp(&mut self, container: &str, stated: Option<&Profile>) {
        let listed = &self.provider.scc.seccomp_profiles;
        let is_listed = |name: &str| {
            listed
                .iter()
                .any(|each| each == name || each == "*" || (each == "docker/default" && name == "runtime/default"))
        };
        let other = stated.filter(|profile| !is_listed(&profile_name(profile)));
        self.reject("seccompProfile", container, other.map(|profile| Text::of(&profile.r#type)), || join(listed, ", "));
    }

    fn flag(&mut self, field: &'static str, container: &str, is_rejected: bool, value: bool) {
        self.reject(field, container, is_rejected.then(|| if value { "true" } else { "false" }.into()), Text::default);
    }

    fn reject(
        &mut self,
        field: &'static str,
        container: &str,
        values: impl IntoIterator<Item = Text>,
        allowed: impl FnOnce() -> Text,
    ) {
        let values = values.into_iter().collect_vec();
        if !values.is_empty() {
            self.found.push(Rejection { field, container: container.into(), values, allowed: allowed() });
        }
    }
}

fragment!(IdRange, |range| if range.min == range.max {
    Text::of(range.min)
} else {
    text!("{} to {}", range.min, range.max)
});

fragment!(SeLinuxOptions, |options| {
    let parts =
        [("user", &options.user), ("role", &options.role), ("type", &options.r#type), ("level", &options.level)];
    let set = parts.into_iter().filter(|(_, value)| !value.is_empty());
    Some(join(set.map(|(part, value)| text!("{} {}", Text::from(part), value)), " "))
        .filter(|all| !all.is_empty())
        .unwrap_or("empty".into())
});

fragment!(Rejection, |Rejection { field, container, values, allowed }| text!(
    "{}: {}{}{}",
    Text::from(*field),
    join(values, " and "),
    (!container.is_empty()).then(|| text!(" in container {}", container)),
    (!allowed.is_empty()).then(|| text!(" (it allows {})", allowed))
));
