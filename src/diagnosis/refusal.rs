//! Decodes the errors with which admission refuses a pod.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::control_plane::admission::Denial;
use crate::control_plane::admission::limit_ranges::Rule;
use crate::model::Kind;
use crate::text::{Fragment, Text, join, list_some, pattern, text};

/// A cause names this many of the Pod Security controls that a pod fails. The evidence has them all.
const MAX_CONTROLS: usize = 2;

/// The step of admission that refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RefusedBy {
    WebhookDenied,
    WebhookUnreachable,
    AdmissionPolicy,
    PodSecurity,
    PodSecurityPolicy,
    Scc,
    QuotaExceeded,
    QuotaUnmet,
    LimitRange,
    /// A request is above its limit, which only a default can bring about in a template that was stored.
    RequestAboveLimit,
    MissingAccount,
    MissingPriorityClass,
    MissingRuntimeClass,
    SelectorConflict,
    NodeConstraints,
    Unknown,
}

impl From<&Denial<'_>> for RefusedBy {
    fn from(denial: &Denial<'_>) -> Self {
        match denial {
            Denial::Missing(Kind::PriorityClass, _) => Self::MissingPriorityClass,
            Denial::Missing(Kind::RuntimeClass, _) => Self::MissingRuntimeClass,
            Denial::Missing(..) => Self::MissingAccount,
            Denial::SelectorConflict { .. } => Self::SelectorConflict,
            Denial::Range(fault) if matches!(fault.rule, Rule::DefaultLimit(_) | Rule::PodLevel(_)) => {
                Self::RequestAboveLimit
            }
            Denial::Range(_) => Self::LimitRange,
            Denial::Scc(_) => Self::Scc,
            Denial::PodSecurity => Self::PodSecurity,
            Denial::QuotaUnstated { .. } => Self::QuotaUnmet,
            Denial::QuotaExceeded(_) => Self::QuotaExceeded,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal<'a> {
    pub by: RefusedBy,
    /// The webhook, policy, `level:version`, quota or service account. Empty if the message names none.
    pub name: &'a str,
    /// What it objected to.
    pub detail: &'a str,
    /// The whole error, word for word.
    pub message: &'a str,
}

/// The wording has changed between releases, so these match short parts, ignoring case.
const FORMS: &[(RefusedBy, &str)] = &[
    (RefusedBy::WebhookDenied, r#"admission webhook "(?<name>[^"]*)" denied the request:?(?<detail>.*)"#),
    (RefusedBy::WebhookUnreachable, r#"failed calling (?:admission )?webhook "(?<name>[^"]*)"[:;]?(?<detail>.*)"#),
    (
        RefusedBy::AdmissionPolicy,
        r"ValidatingAdmissionPolicy '(?<name>[^']*)'(?: with binding '[^']*')? denied request:?(?<detail>.*)",
    ),
    (RefusedBy::PodSecurity, r#"violates PodSecurity "(?<name>[^"]*)":?(?<detail>.*)"#),
    (
        RefusedBy::PodSecurityPolicy,
        r"(?:against any pod security policy|PodSecurityPolicy: unable to admit pod):?(?<detail>.*)",
    ),
    (RefusedBy::PodSecurityPolicy, r"(?<detail>no providers available to validate pod request)"),
    (RefusedBy::Scc, r"against any security context constraint:?(?<detail>.*)"),
    (
        RefusedBy::Scc,
        r"(?<detail>(?:failed to retrieve the required SCC|unable to find annotation openshift\.io/sa\.scc|unable to find pre-allocated|error creating provider for SCC).*)",
    ),
    (RefusedBy::QuotaExceeded, r"exceeded quota: (?<name>[^, ]*),?(?<detail>.*)"),
    (RefusedBy::QuotaUnmet, r"(?:failed|status unknown for) quota: (?<name>[^:, ]*)[:,]?(?<detail>.*)"),
    (RefusedBy::QuotaUnmet, r"(?<detail>insufficient quota to.*)"),
    (
        RefusedBy::LimitRange,
        r"(?<detail>(?:(?:minimum|maximum) [^ ]+ usage|[^ \[]+ max limit to request ratio) per .*)",
    ),
    (RefusedBy::MissingAccount, r"error looking up service account (?<detail>[^/ ]*/(?<name>[^: ]*))"),
    (RefusedBy::MissingAccount, r"service account (?<detail>[^/ ]*/(?<name>[^ ]*)) was not found"),
    (
        RefusedBy::RequestAboveLimit,
        r"(?<detail>spec\.[^ ]*resources\.[^ ]*: Invalid value: [^ ]* must be (?:less|greater) than or equal to .*)",
    ),
    (RefusedBy::MissingPriorityClass, r"(?<detail>no PriorityClass with name (?<name>[^ ]*) was found)"),
    (RefusedBy::MissingRuntimeClass, r#"(?<detail>RuntimeClass "(?<name>[^"]*)" not found)"#),
    (
        RefusedBy::SelectorConflict,
        r"(?<detail>pod node label selector conflicts with its \w+ node label selector|conflict: runtimeClass\.scheduling.*)",
    ),
    (RefusedBy::NodeConstraints, r"(?<detail>node selection by .* is prohibited by policy)"),
];

/// How a cause names a pod that fails these Pod Security controls, of which some forbid a setting and some require one.
pub(crate) fn pod_violating(controls: impl IntoIterator<Item = impl Fragment>) -> Text {
    the_pod("violations", &list_some(controls, MAX_CONTROLS))
}

/// The same for the fields that an SCC or a PodSecurityPolicy rejects.
pub(crate) fn pod_with_rejected(fields: impl IntoIterator<Item = impl Fragment>) -> Text {
    the_pod("rejected fields", &join(fields, ", "))
}

fn the_pod(label: &'static str, list: &Text) -> Text {
    text!("the pod{}", (!list.is_empty()).then(|| text!(" ({}: {})", Text::from(label), list)))
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?is){pattern}")).expect("the patterns are fixed, and tested")
}

impl<'a> Refusal<'a> {
    pub(crate) fn decode(message: &'a str) -> Self {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| FORMS.iter().map(|(_, form)| compile(form)).collect());
        // A webhook's free text can quote any other form, so the one that starts first is the real one.
        let matches =
            FORMS.iter().zip(&*PATTERNS).filter_map(|((by, _), pattern)| Some((pattern.find(message)?, *by, pattern)));
        let Some((_, by, pattern)) = matches.min_by_key(|(found, ..)| found.start()) else {
            let detail = message.split_once(" is forbidden: ").map_or(message, |(_, why)| why);
            return Self { by: RefusedBy::Unknown, name: "", detail, message };
        };
        let parts = pattern.captures(message);
        let part = |name| parts.as_ref().and_then(|parts| parts.name(name)).map_or("", |part| part.as_str().trim());
        Self { by, name: part("name"), detail: part("detail"), message }
    }

    /// The fields or controls that a security policy refused, such as `hostNetwork`; sorted.
    pub(crate) fn fields(&self) -> Vec<&'a str> {
        pattern!(
            FIELD_ERROR =
                r"(?i)\.([a-z]+)(?:\.add|\.type|\.level)?(?:\[[^\]]*\])?: (?:Invalid value|Required value|Forbidden)"
        );
        pattern!(CONTROL = r"(?:^|\), )([^()]+) \(");
        let pattern = match self.by {
            RefusedBy::PodSecurity => &CONTROL,
            RefusedBy::Scc | RefusedBy::PodSecurityPolicy => &FIELD_ERROR,
            _ => return Vec::new(),
        };
        pattern.captures_iter(self.detail).map(|parts| parts.extract::<1>().1[0]).sorted_unstable().dedup().collect()
    }

    /// Each refused field, or else the cause.
    pub(crate) fn faults(&self) -> Vec<Text> {
        let fields = self.fields().into_iter().map(|field| text!("{} is refused", field)).collect_vec();
        if fields.is_empty() { vec![self.cause()] } else { fields }
    }

    /// Names the thing to fix, in the same words for every workload that it stops.
    pub(crate) fn cause(&self) -> Text {
        let name = self.name;
        match self.by {
            RefusedBy::WebhookDenied => text!("webhook {} denies the pod", name),
            RefusedBy::WebhookUnreachable => text!("webhook {} cannot be reached", name),
            RefusedBy::AdmissionPolicy => text!("ValidatingAdmissionPolicy {} denies the pod", name),
            RefusedBy::PodSecurity => {
                let level = name.split(':').next().unwrap_or(name);
                text!("Pod Security {} refuses {}", level, pod_violating(self.fields()))
            }
            RefusedBy::PodSecurityPolicy => text!("no PodSecurityPolicy allows {}", pod_with_rejected(self.fields())),
            RefusedBy::Scc => text!("no SCC allows {}", pod_with_rejected(self.fields())),
            RefusedBy::QuotaExceeded => text!("ResourceQuota {} has no room for more pods", name),
            RefusedBy::QuotaUnmet if name.is_empty() => "no ResourceQuota covers the pod's scope".into(),
            RefusedBy::QuotaUnmet if self.detail.starts_with("must specify") => {
                text!("ResourceQuota {} requires requests or limits that are not set", name)
            }
            RefusedBy::QuotaUnmet => text!("ResourceQuota {} has no usage recorded", name),
            RefusedBy::LimitRange => "a LimitRange refuses the pod's resources".into(),
            RefusedBy::MissingAccount => text!("ServiceAccount {} was not found", name),
            RefusedBy::RequestAboveLimit => "a default request or limit makes the pod's resources invalid".into(),
            RefusedBy::MissingPriorityClass => text!("PriorityClass {} was not found", name),
            RefusedBy::MissingRuntimeClass => text!("RuntimeClass {} was not found", name),
            RefusedBy::SelectorConflict => "the node selector conflicts with one that admission adds".into(),
            RefusedBy::NodeConstraints => "PodNodeConstraints forbids choosing a node".into(),
            RefusedBy::Unknown => "the API server refuses the pod".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_cause_of_each_form() {
        let cases = [
            (
                r#"admission webhook "gate.example.com" denied the request: exceeded quota: x"#,
                "webhook gate.example.com denies the pod",
            ),
            (
                r#"Internal error occurred: failed calling webhook "inject.example.com": no endpoints"#,
                "webhook inject.example.com cannot be reached",
            ),
            (
                "ValidatingAdmissionPolicy 'tags' with binding 'all' denied request: no",
                "ValidatingAdmissionPolicy tags denies the pod",
            ),
            (
                r#"violates PodSecurity "baseline:v1.30": host namespaces (hostPID=true), hostPort (containers "a", "b" use hostPorts 1, 2)"#,
                "Pod Security baseline refuses the pod (violations: host namespaces, hostPort)",
            ),
            (
                "unable to validate against any pod security policy: [spec.securityContext.hostNetwork: Invalid value: true: \
                 Host network is not allowed spec.containers[0].hostPort: Invalid value: 8443: Allowed ports: []]",
                "no PodSecurityPolicy allows the pod (rejected fields: hostNetwork, hostPort)",
            ),
            ("unable to validate against any pod security policy: []", "no PodSecurityPolicy allows the pod"),
            (
                "exceeded quota: budget, requested: pods=1, used: pods=2, limited: pods=2",
                "ResourceQuota budget has no room for more pods",
            ),
            (
                "failed quota: budget: must specify limits.cpu",
                "ResourceQuota budget requires requests or limits that are not set",
            ),
            ("[maximum cpu usage per Container is 1, but limit is 2]", "a LimitRange refuses the pod's resources"),
            (
                r#"error looking up service account a/runner: serviceaccount "runner" not found"#,
                "ServiceAccount runner was not found",
            ),
            (
                "service account a/runner was not found, retry after the service account is created",
                "ServiceAccount runner was not found",
            ),
            ("no PriorityClass with name gold was found", "PriorityClass gold was not found"),
            (r#"pod rejected: RuntimeClass "sandbox" not found"#, "RuntimeClass sandbox was not found"),
            ("something new", "the API server refuses the pod"),
        ];
        for (error, cause) in cases {
            assert_eq!(Refusal::decode(&format!(r#"pods "web-" is forbidden: {error}"#)).cause(), cause);
        }
    }

    #[test]
    fn takes_no_field_from_the_unusable_providers_of_an_scc_list() {
        let refusal = Refusal::decode(
            r#"unable to validate against any security context constraint: [provider "anyuid": Forbidden: not usable by user or serviceaccount, provider restricted-v2: .containers[0].runAsUser: Invalid value: 0: must be in the ranges: [1000, 1999], provider "privileged": Forbidden: not usable by user or serviceaccount]"#,
        );
        assert_eq!(refusal.cause(), "no SCC allows the pod (rejected fields: runAsUser)");
    }
}
