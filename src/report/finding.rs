//! One fault of one subject.

use std::cmp::Reverse;
use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::Ref;

/// One fault of one subject, with its proof and its fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// Depends only on cluster, check and subject.
    pub id: String,
    pub check: String,
    pub severity: Severity,
    pub cluster: String,
    pub subject: Subject,
    /// The thing to fix. Findings with the same check and cause are shown as one.
    pub cause: String,
    /// What is wrong with this subject.
    pub message: String,
    pub evidence: Vec<Evidence>,
    /// Other objects that take part in the fault.
    pub related: Vec<Subject>,
    /// One step a line. A line that starts with two spaces is a shell command.
    pub fix: String,
    /// A read-only command whose output shows the fault.
    pub verify: String,
    /// The id of the finding that this one is a symptom of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caused_by: Option<String>,
    /// Set when the report was compared with a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// With a baseline: the capture time of the first scan that had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Timestamp>,
    /// Set if the severity was lower in the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Waived>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

/// Names an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub kind: String,
    /// Absent for a cluster-scoped object.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

/// A fact from the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub label: String,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Unchanged,
}

/// Why a finding is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waived {
    pub reason: String,
    /// The last day on which the waiver holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<Date>,
}

impl Finding {
    pub fn id_of(cluster: &str, check: &str, subject: &Subject) -> String {
        let mut hash = Sha256::new();
        for part in [cluster, check, &subject.kind, &subject.namespace, &subject.name] {
            hash.update(part);
            hash.update([0]);
        }
        let leading = hash.finalize()[..8].iter().fold(0, |all, byte| all << 8 | u64::from(*byte));
        format!("{leading:016x}")
    }

    /// Whether it is news: there is no baseline, or the baseline lacks it or had it at a lower severity.
    pub fn is_news(&self) -> bool {
        self.change != Some(Change::Unchanged) || self.previous_severity.is_some()
    }

    /// Puts findings in the order of every report.
    pub fn sort(findings: &mut [Self]) {
        fn key(finding: &Finding) -> impl Ord {
            let Finding { severity, check, cause, cluster, subject, .. } = finding;
            (Reverse(severity), check, cause, cluster, subject.as_ref())
        }
        findings.sort_unstable_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl Waived {
    /// Its last day, if that has passed.
    pub fn expired(&self, today: Date) -> Option<Date> {
        self.expires.filter(|last_day| *last_day < today)
    }
}

impl Severity {
    pub const WORST_FIRST: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Subject {
    pub fn as_ref(&self) -> Ref<'_> {
        Ref { namespace: &self.namespace, kind: &self.kind, name: &self.name }
    }

    /// The namespace that filters and waivers go by: a Namespace counts as being in itself.
    pub fn home(&self) -> &str {
        if self.kind == "Namespace" { &self.name } else { &self.namespace }
    }
}

impl From<Ref<'_>> for Subject {
    fn from(object: Ref<'_>) -> Self {
        Self { kind: object.kind.to_owned(), namespace: object.namespace.to_owned(), name: object.name.to_owned() }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(out)
    }
}
