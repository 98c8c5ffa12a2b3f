//! OpenShift's security context constraints (SCCs).

use super::wire::json_model;
use super::{FlexVolume, ObjectMeta, Pod, SeLinuxOptions};

/// On a pod: the SCC that admitted it.
pub(crate) const SCC_ANNOTATION: &str = "openshift.io/scc";
/// On a namespace: the UIDs that SCCs give its pods.
pub(crate) const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
/// On a template: the only SCC to try.
pub(crate) const REQUIRED_SCC: &str = "openshift.io/required-scc";

pub(crate) type Scc = SecurityContextConstraints;

json_model! {
    pub struct SecurityContextConstraints {
        pub metadata: ObjectMeta,
        pub priority: i32,
        pub allow_privileged_container: bool,
        pub allow_host_dir_volume_plugin: bool,
        pub allow_host_network: bool,
        pub allow_host_ports: bool,
        #[serde(rename = "allowHostPID")] pub allow_host_pid: bool,
        #[serde(rename = "allowHostIPC")] pub allow_host_ipc: bool,
        /// Unset means true.
        pub allow_privilege_escalation: Option<bool>,
        pub default_allow_privilege_escalation: Option<bool>,
        pub read_only_root_filesystem: bool,
        pub user_namespace_level: String,
        pub allowed_capabilities: Vec<String>,
        pub default_add_capabilities: Vec<String>,
        pub required_drop_capabilities: Vec<String>,
        /// Only a manifest leaves it unset.
        pub volumes: Option<Vec<String>>,
        pub allowed_flex_volumes: Vec<FlexVolume>,
        pub seccomp_profiles: Vec<String>,
        pub allowed_unsafe_sysctls: Vec<String>,
        pub forbidden_sysctls: Vec<String>,
        pub run_as_user: UserStrategy,
        pub se_linux_context: SeLinuxStrategy,
        pub fs_group: GroupStrategy,
        pub supplemental_groups: GroupStrategy,
        /// Of these and the groups, only the system's own are kept.
        pub users: Vec<String>,
        pub groups: Vec<String>,
    }

    pub struct UserStrategy {
        pub r#type: String,
        pub uid: Option<i64>,
        pub uid_range_min: Option<i64>,
        pub uid_range_max: Option<i64>,
    }

    pub struct SeLinuxStrategy {
        pub r#type: String,
        pub se_linux_options: SeLinuxOptions,
    }

    pub struct GroupStrategy {
        pub r#type: String,
        pub ranges: Vec<IdRange>,
    }

    #[derive(Copy)]
    pub struct IdRange {
        pub min: i64,
        pub max: i64,
    }
}

impl Scc {
    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    pub(crate) fn volume_types(&self) -> impl Iterator<Item = &str> {
        self.volumes.iter().flatten().map(String::as_str)
    }

    pub(crate) fn allows_volume(&self, r#type: &str) -> bool {
        self.volume_types().any(|each| each == r#type || each == "*")
    }

    pub(crate) fn forbids_escalation(&self) -> bool {
        self.allow_privilege_escalation == Some(false)
    }

    pub(crate) fn requires_user_namespace(&self) -> bool {
        self.user_namespace_level == "RequirePodLevel"
    }
}

/// A volume type as SCCs list it.
pub(crate) fn scc_spelling(r#type: &str) -> &str {
    match r#type {
        "cephfs" => "cephFS",
        "vsphereVolume" => "vsphere",
        "storageos" => "storageOS",
        super::TOKEN => "projected",
        same => same,
    }
}

impl IdRange {
    /// A block of a namespace's annotations: `START/SIZE` or `FIRST-LAST`. What follows it is ignored, as upstream does.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let has_size = text.contains('/');
        let (first, rest) = text.split_once(if has_size { '/' } else { '-' })?;
        let digits = rest.trim_start().split(|each: char| !each.is_ascii_digit()).next()?;
        let (min, rest) = (i64::from(first.trim().parse::<u32>().ok()?), i64::from(digits.parse::<u32>().ok()?));
        Some(Self { min, max: if has_size { min + rest - 1 } else { rest } })
    }

    pub(crate) fn contains(self, id: i64) -> bool {
        (self.min..=self.max).contains(&id)
    }
}

impl Pod {
    pub(crate) fn scc(&self) -> Option<&str> {
        self.metadata.annotations.get(SCC_ANNOTATION)
    }
}

#[test]
fn only_the_first_block_counts_and_a_slash_anywhere_decides_its_form() {
    let parse = |text| IdRange::parse(text).map(|range| (range.min, range.max));
    assert_eq!(["5/10", "5-10", "5/10,20-30"].map(parse), [Some((5, 14)), Some((5, 10)), Some((5, 14))]);
    assert_eq!(["5-10,20/10", "", "5", "a/1", "5/"].map(parse), [None; 5]);
}
