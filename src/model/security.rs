//! Security contexts, as far as SCCs, Pod Security and the UID checks read them.

use super::Named;
use super::wire::proto_model;

proto_model! {
    pub struct PodSecurityContext {
        #[prost(message, optional, boxed, tag = 1)] pub se_linux_options: Option<Box<SeLinuxOptions>>,
        #[prost(int64, optional, tag = 2)] pub run_as_user: Option<i64>,
        #[prost(bool, optional, tag = 3)] pub run_as_non_root: Option<bool>,
        #[prost(int64, repeated, packed = "false", tag = 4)] pub supplemental_groups: Vec<i64>,
        #[prost(int64, optional, tag = 5)] pub fs_group: Option<i64>,
        #[prost(message, repeated, tag = 7)] pub sysctls: Vec<Named>,
        #[prost(message, required, tag = 8)] pub windows_options: WindowsOptions,
        #[prost(message, optional, tag = 10)] pub seccomp_profile: Option<Profile>,
        #[prost(message, optional, tag = 11)] pub app_armor_profile: Option<Profile>,
    }

    pub struct SecurityContext {
        #[prost(message, required, tag = 1)] pub capabilities: Capabilities,
        #[prost(bool, tag = 2)] pub privileged: bool,
        #[prost(message, optional, boxed, tag = 3)] pub se_linux_options: Option<Box<SeLinuxOptions>>,
        #[prost(int64, optional, tag = 4)] pub run_as_user: Option<i64>,
        #[prost(bool, optional, tag = 5)] pub run_as_non_root: Option<bool>,
        #[prost(bool, optional, tag = 6)] pub read_only_root_filesystem: Option<bool>,
        #[prost(bool, optional, tag = 7)] pub allow_privilege_escalation: Option<bool>,
        #[prost(string, tag = 9)] pub proc_mount: String,
        #[prost(message, required, tag = 10)] pub windows_options: WindowsOptions,
        #[prost(message, optional, tag = 11)] pub seccomp_profile: Option<Profile>,
        #[prost(message, optional, tag = 12)] pub app_armor_profile: Option<Profile>,
    }

    pub struct Capabilities {
        #[prost(string, repeated, tag = 1)] pub add: Vec<String>,
        #[prost(string, repeated, tag = 2)] pub drop: Vec<String>,
    }

    pub struct SeLinuxOptions {
        #[prost(string, tag = 1)] pub user: String,
        #[prost(string, tag = 2)] pub role: String,
        #[prost(string, tag = 3)] pub r#type: String,
        #[prost(string, tag = 4)] pub level: String,
    }

    pub struct WindowsOptions {
        #[prost(bool, tag = 4)] pub host_process: bool,
    }

    /// A seccomp or AppArmor profile.
    pub struct Profile {
        #[prost(string, tag = 1)] pub r#type: String,
        #[prost(string, tag = 2)] pub localhost_profile: String,
    }
}
