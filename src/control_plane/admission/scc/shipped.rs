//! The default SCCs, as OpenShift ships them, and how a cluster's own differ.

use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::{GroupStrategy, IdRange, Scc, UserStrategy};

/// They came with releases 4.12, 4.13 and 4.20. An upgrade does not add them to the SCCs that are only ever created.
const LATER_VOLUMES: [&str; 3] = ["ephemeral", "csi", "image"];

/// A field in which a default SCC differs from the shipped one.
#[derive(Debug)]
pub(crate) struct Edit {
    pub field: String,
    /// Null for a field that is unset, false or empty.
    pub value: Value,
    pub shipped: Value,
}

/// A default SCC that differs from the shipped one.
pub(crate) struct Edited {
    pub edits: Vec<Edit>,
    /// See [`restored`].
    pub restored: Scc,
}

static ALL: LazyLock<Vec<Scc>> = LazyLock::new(all);

pub(crate) fn names() -> impl Iterator<Item = &'static str> + Clone {
    ALL.iter().map(Scc::name)
}

pub(crate) fn shipped(name: &str) -> Option<&'static Scc> {
    ALL.iter().find(|scc| scc.name() == name)
}

/// The SCC as its release shipped it, with its present grants. `None` if it is no default one.
pub(crate) fn restored(scc: &Scc) -> Option<Scc> {
    let mut restored = shipped(scc.name())?.clone();
    (restored.metadata, restored.users, restored.groups) =
        (scc.metadata.clone(), scc.users.clone(), scc.groups.clone());
    restored
        .volumes
        .iter_mut()
        .for_each(|all| all.retain(|each| !LATER_VOLUMES.contains(&each.as_str()) || scc.allows_volume(each)));
    // The first builds of the SCCs for user namespaces left the range to the namespace.
    if restored.requires_user_namespace() && scc.run_as_user == users("MustRunAsRange") {
        restored.run_as_user = users("MustRunAsRange");
    }
    Some(restored)
}

pub(crate) fn edited(scc: &Scc) -> Option<Edited> {
    let edits = Some(edits(scc)).filter(|all| !all.is_empty())?;
    Some(Edited { edits, restored: restored(scc)? })
}

fn edits(scc: &Scc) -> Vec<Edit> {
    let Some(restored) = restored(scc) else { return Vec::new() };
    let [own, shipped] = [scc.clone(), restored].map(comparable);
    let fields = [&own, &shipped].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    let differing = fields.sorted().dedup().filter(|field| own[field] != shipped[field]);
    differing
        .map(|field| Edit { field: field.clone(), value: own[field].clone(), shipped: shipped[field].clone() })
        .collect()
}

/// Without the differences that mean nothing.
fn comparable(mut scc: Scc) -> Value {
    scc.allow_privilege_escalation.get_or_insert(true);
    if !scc.requires_user_namespace() {
        scc.user_namespace_level.clear();
    }
    for list in
        [&mut scc.allowed_capabilities, &mut scc.required_drop_capabilities, scc.volumes.get_or_insert_default()]
    {
        list.sort_unstable();
        list.dedup();
    }
    json!(scc)
}

fn words(list: &str) -> Vec<String> {
    list.split(' ').map(str::to_owned).collect()
}

fn users(strategy: &str) -> UserStrategy {
    UserStrategy { r#type: strategy.into(), ..UserStrategy::default() }
}

fn groups(strategy: &str) -> GroupStrategy {
    GroupStrategy { r#type: strategy.into(), ranges: Vec::new() }
}

/// Each is stated by how it differs from an earlier one.
fn all() -> Vec<Scc> {
    let like = |base: &Scc, name: &str, change: &dyn Fn(&mut Scc)| {
        let mut scc = base.clone();
        scc.metadata.name = name.into();
        change(&mut scc);
        scc
    };
    let mount_the_host = |scc: &mut Scc, types| {
        scc.allow_host_dir_volume_plugin = true;
        scc.volumes.get_or_insert_default().extend(words(types));
    };
    let harden = |scc: &mut Scc| {
        (scc.allowed_capabilities, scc.required_drop_capabilities) = (words("NET_BIND_SERVICE"), words("ALL"));
        (scc.allow_privilege_escalation, scc.seccomp_profiles) = (Some(false), words("runtime/default"));
    };
    let in_user_namespace = |scc: &mut Scc, min| {
        scc.user_namespace_level = "RequirePodLevel".into();
        (scc.run_as_user.uid_range_min, scc.run_as_user.uid_range_max) = (Some(min), Some(65534));
        scc.fs_group.ranges = vec![IdRange { min, max: 65534 }];
        scc.supplemental_groups = scc.fs_group.clone();
    };

    let restricted = like(&Scc::default(), "restricted", &|scc| {
        (scc.run_as_user, scc.se_linux_context.r#type) = (users("MustRunAsRange"), "MustRunAs".into());
        (scc.fs_group, scc.supplemental_groups) = (groups("MustRunAs"), groups("RunAsAny"));
        scc.required_drop_capabilities = words("KILL MKNOD SETUID SETGID");
        scc.volumes =
            Some(words("configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret"));
    });
    let nonroot = like(&restricted, "nonroot", &|scc| {
        (scc.run_as_user, scc.fs_group) = (users("MustRunAsNonRoot"), groups("RunAsAny"));
    });
    let anyuid = like(&nonroot, "anyuid", &|scc| {
        (scc.priority, scc.run_as_user, scc.required_drop_capabilities) = (10, users("RunAsAny"), words("MKNOD"));
    });
    let hostmount = like(&anyuid, "hostmount-anyuid", &|scc| {
        scc.priority = 0;
        mount_the_host(scc, "hostPath nfs");
    });
    let hostnetwork = like(&restricted, "hostnetwork", &|scc| {
        (scc.allow_host_network, scc.allow_host_ports, scc.supplemental_groups) = (true, true, groups("MustRunAs"));
    });
    let hostaccess = like(&hostnetwork, "hostaccess", &|scc| {
        (scc.allow_host_pid, scc.allow_host_ipc, scc.supplemental_groups) = (true, true, groups("RunAsAny"));
        mount_the_host(scc, "hostPath");
    });
    let restricted_v2 = like(&restricted, "restricted-v2", &harden);
    vec![
        like(&hostaccess, "privileged", &|scc| {
            (scc.allow_privileged_container, scc.required_drop_capabilities) = (true, Vec::new());
            (scc.run_as_user, scc.fs_group, scc.se_linux_context.r#type) =
                (users("RunAsAny"), groups("RunAsAny"), "RunAsAny".into());
            (scc.allowed_capabilities, scc.allowed_unsafe_sysctls) = (words("*"), words("*"));
            (scc.seccomp_profiles, scc.volumes) = (words("*"), Some(words("*")));
        }),
        like(&restricted, "nested-container", &|scc| {
            in_user_namespace(scc, 0);
            (scc.allowed_capabilities, scc.required_drop_capabilities) = (words("SETUID SETGID"), Vec::new());
            (scc.se_linux_context.se_linux_options.r#type, scc.seccomp_profiles) =
                ("container_engine_t".into(), words("*"));
        }),
        like(&restricted_v2, "restricted-v3", &|scc| in_user_namespace(scc, 1000)),
        like(&hostmount, "hostmount-anyuid-v2", &|scc| scc.se_linux_context.r#type = "RunAsAny".into()),
        like(&hostnetwork, "hostnetwork-v2", &harden),
        like(&nonroot, "nonroot-v2", &harden),
        restricted,
        restricted_v2,
        nonroot,
        anyuid,
        hostmount,
        hostnetwork,
        hostaccess,
    ]
}

/// Every default SCC, as lines of a test cluster.
#[cfg(test)]
pub(crate) fn as_objects() -> Vec<Value> {
    let stored = |mut object: Value| {
        object["kind"] = "SecurityContextConstraints".into();
        object["metadata"]["uid"] = "stored".into();
        object
    };
    all().iter().map(|scc| stored(json!(scc))).collect()
}
