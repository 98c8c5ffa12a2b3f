//! The user's choices that change what checks find.

use globset::GlobSet;

use crate::control_plane::admission::pod_security::Level;
use crate::text::{Class, Text, text};

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub hosted_namespaces: GlobSet,
    /// The same, as it was typed.
    pub hosted_globs: Vec<String>,
    /// Empty unless the user named some.
    pub forbidden_node_labels: Vec<String>,
    /// Report pinning in platform namespaces and by operators too.
    pub all_pins: bool,
    pub ignored_taints: Vec<String>,
    pub assumed_pod_security: Option<Level>,
    /// Whether the findings are compared before and after a change.
    pub is_for_what_if: bool,
    /// In seconds: no check waits longer.
    pub max_grace: Option<i64>,
}

/// A setting that says what counts as a fault.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    HostedNamespaces,
    ForbidNodeLabel,
    AllPins,
    IgnoreTaint,
    AssumePodSecurity,
}

/// The one flag that takes faults away. The others add some.
pub(crate) const IGNORE_TAINT: &str = "--ignore-taint";

impl Settings {
    pub(crate) fn forbidden_node_labels(&self) -> Vec<String> {
        Some(self.forbidden_node_labels.clone())
            .filter(|named| !named.is_empty())
            .unwrap_or(vec!["kubernetes.io/hostname".into()])
    }

    /// The flag as a command line would have it, once for each value.
    pub(crate) fn spell(&self, flag: Flag) -> Vec<Text> {
        let each = |flag: &'static str, values: &[String]| {
            values.iter().map(|value| text!("{}={}", Text::from(flag), Text::named(Class::Opaque, value))).collect()
        };
        match flag {
            Flag::HostedNamespaces => each("--hosted-namespaces", &self.hosted_globs),
            Flag::ForbidNodeLabel => each("--forbid-node-label", &self.forbidden_node_labels()),
            Flag::AllPins => self.all_pins.then(|| "--all-pins".into()).into_iter().collect(),
            Flag::IgnoreTaint => each(IGNORE_TAINT, &self.ignored_taints),
            Flag::AssumePodSecurity => {
                self.assumed_pod_security.iter().map(|level| text!("--assume-pod-security={}", level)).collect()
            }
        }
    }
}
