//! One fault of one subject.

use derive_more::Display;
use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

use super::{CheckId, Command, Fix, When};
use crate::model::{Ref, fit};
use crate::text::{Class, Text, fragment, text};

/// One fault of one subject, with its proof and its fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Finding {
    /// Depends only on cluster, check, subject and variant.
    pub id: String,
    pub check: CheckId,
    /// A cause ranks as high as its worst open symptom.
    pub severity: Severity,
    /// Set if a symptom has raised the severity: what it is without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_severity: Option<Severity>,
    pub cluster: String,
    pub subject: Subject,
    /// For an object from a file: the line of the field at fault, or else the object's first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Where the subject has several manifests: which of them this is about.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    /// The JSON pointer of the field at fault, until its line is known.
    #[serde(skip)]
    pub field: String,
    /// The thing to fix. Findings with the same check and cause are shown as one.
    pub cause: Text,
    /// What is wrong with this subject.
    pub message: Text,
    #[serde(deserialize_with = "exact")]
    pub evidence: Vec<Evidence>,
    /// Other objects that take part in the fault.
    #[serde(deserialize_with = "exact")]
    pub related: Vec<Subject>,
    /// One step a line. A line that starts with two spaces is a shell command.
    pub fix: Fix,
    /// A read-only command whose output shows the fault.
    pub verify: Command,
    /// Nothing but an event shows the fault, so a scan without events cannot tell that it is gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_in_events: bool,
    /// The id of the finding that this one is a symptom of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caused_by: Option<String>,
    /// The ids of further findings that would explain it, in case that one is left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_causes: Vec<String>,
    /// What is wrong, in terms that last from night to night. One that a baseline lacks makes the finding new.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "exact")]
    pub faults: Vec<Text>,
    /// In a redacted scan: a keyed hash of each fault, which stays the same when a word in it becomes a pseudonym.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fault_digests: Vec<String>,
    /// What a complete run last reported of it. Set only where this report does not take that place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_reported: Option<Reported>,
    /// For an unverified finding: the flags under which it was found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Text>,
    /// For a finding that only a change of flags leaves unverified: the capture time of the first such scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unverified_since: Option<Timestamp>,
    /// Under `what-if`: when it strikes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<When>,
    /// How many pods or nodes it strikes, where a check counts them.
    #[serde(skip)]
    pub extent: usize,
    /// Whether `--object` or `--finding` names it.
    #[serde(skip)]
    pub is_chosen: bool,
    /// Set when the report was compared with a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// With a baseline: the capture time of the first scan that had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Timestamp>,
    /// Set if the severity was lower in the baseline, or under `what-if` before the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Box<Waived>>,
    /// In a redacted report: a keyed hash of the subject's real name, from which the id derives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_digest: Option<String>,
    /// For `render --redact`: where the cluster's text stands in this finding.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cluster_text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(clap::ValueEnum, Display)]
#[display("{}", self.name())]
pub(crate) enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

/// Names an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display)]
#[display("{}", Text::of(self))]
pub(crate) struct Subject {
    pub kind: String,
    /// Absent for a cluster-scoped object.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display)]
#[display("{path}:{line}")]
pub(crate) struct Location {
    /// It begins as the path that was scanned does. An archive counts as a folder, and standard input is `stdin`.
    pub path: String,
    /// The first is 1.
    pub line: usize,
}

/// A fact from the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Evidence {
    pub label: Text,
    pub value: Text,
    /// The value holds a message of the cluster, word for word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verbatim: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    New,
    Unchanged,
}

/// A finding as it stood when it could last give exit 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reported {
    pub severity: Severity,
    pub faults: Vec<Text>,
}

/// Why a finding is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Waived {
    pub reason: Text,
    /// The last day on which the waiver holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<Date>,
}

/// Reads a list, and moves it to a block without room to grow.
fn exact<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    let mut list = Vec::deserialize(input)?;
    fit(&mut list);
    Ok(list)
}

/// Sixteen hexadecimal digits that are the same in every release.
pub(crate) fn short_hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
    format!("{:016x}", hash.finalize()[..8].iter().fold(0, |all, byte| all << 8 | u64::from(*byte)))
}

/// As much of an id as formats show to people.
pub(crate) fn short_id(id: &str) -> &str {
    &id[..id.floor_char_boundary(8)]
}

impl Evidence {
    pub(crate) fn new(label: Text, value: Text) -> Self {
        // No name has spaces in it, so several words in a row from the cluster are one of its messages.
        let verbatim = value.parts().any(|(piece, class)| class.is_some() && piece.split(' ').nth(3).is_some());
        Self { label, value, verbatim }
    }
}

impl Finding {
    /// The id of the row that it shares with all findings of its check and cause. It lasts from night to night.
    pub(crate) fn cause_id(&self) -> String {
        short_hash(["", &self.check, "", "", &self.cause])
    }

    /// Sets off the part of a fault that is not known on every night.
    pub(crate) const DETAIL: &str = " | ";

    pub(crate) fn without_detail(fault: &str) -> &str {
        fault.split_once(Self::DETAIL).map_or(fault, |(bare, _)| bare)
    }

    /// Every later release records faults.
    pub(crate) fn is_of_first_release(&self) -> bool {
        self.faults.is_empty()
    }

    pub(crate) fn id_of(cluster: &str, check: &str, subject: Ref<'_>) -> String {
        short_hash([cluster, check, subject.kind, subject.namespace, subject.name])
    }

    /// The id under its present names. A redacted name can change with the names within it, and its digest cannot.
    pub(crate) fn derive_id(&self) -> String {
        self.id_in(&self.cluster)
    }

    /// The id that it would have in a cluster of that name.
    pub(crate) fn id_in(&self, cluster: &str) -> String {
        let id = self.id_without_variant(cluster);
        if self.variant.is_empty() { id } else { short_hash([&*id, &self.variant]) }
    }

    /// The same if its subject had only one manifest.
    pub(crate) fn id_without_variant(&self, cluster: &str) -> String {
        let name = self.name_digest.as_ref().unwrap_or(&self.subject.name);
        Self::id_of(cluster, &self.check, Ref { name, ..self.subject.as_ref() })
    }

    pub(crate) fn alarms_at(&self, level: Severity) -> bool {
        self.is_new_or_worse() && self.severity >= level
    }

    /// There is no baseline, or the baseline lacks it or had it at a lower severity.
    pub(crate) fn is_new_or_worse(&self) -> bool {
        self.change != Some(Change::Unchanged) || self.previous_severity.is_some()
    }
}

impl Waived {
    /// Its last day, if that has passed.
    pub(crate) fn expired(&self, today: Date) -> Option<Date> {
        self.expires.filter(|last_day| *last_day < today)
    }
}

impl Severity {
    pub(crate) const WORST_FIRST: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl Subject {
    pub(crate) fn as_ref(&self) -> Ref<'_> {
        Ref { namespace: &self.namespace, kind: &self.kind, name: &self.name }
    }

    /// The namespace that filters and waivers go by: a Namespace counts as being in itself.
    pub(crate) fn effective_namespace(&self) -> &str {
        if self.kind == "Namespace" { &self.name } else { &self.namespace }
    }
}

impl From<Ref<'_>> for Subject {
    fn from(object: Ref<'_>) -> Self {
        Self { kind: object.kind.to_owned(), namespace: object.namespace.to_owned(), name: object.name.to_owned() }
    }
}

impl Location {
    /// Folders are named after customers and products, so redaction replaces a path whole.
    pub(crate) fn path_text(path: &str) -> Text {
        Text::named(Class::Opaque, path)
    }
}

fragment!(Location, |at| text!("{}:{}", Location::path_text(&at.path), at.line));
fragment!(Subject, |subject| subject.as_ref());
