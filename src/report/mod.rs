//! The report: all that any format shows, and its grouping by cause. Doc comments here become the JSON schema's.

mod alert;
mod check_id;
mod cluster;
mod cluster_text;
mod command;
mod finding;
mod group;
mod matrix;
mod reading;
mod scc_row;
mod what_if;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use alert::{Alert, AlertSeverity};
pub(crate) use check_id::CheckId;
pub(crate) use cluster::{CheckResult, Cluster, Scope, Status, globs};
pub(crate) use cluster_text::{Rewrite, qualified_kind, rewritten};
pub(crate) use command::{Command, Fix, FixStep};
pub(crate) use finding::{
    Change, Evidence, Finding, Location, Reported, Severity, Subject, Waived, short_hash, short_id,
};
pub(crate) use group::Group;
pub(crate) use matrix::*;
pub(crate) use reading::Abridge;
pub(crate) use scc_row::{SccAndUid, SccRow, SccVerdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use what_if::{PodCounts, WhatIf, When};

use crate::text::{Class, Text};

pub(crate) const SCHEMA_VERSION: u32 = 1;

/// The result of auditing one or more clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// Rises only when a field changes its meaning or goes away.
    pub schema_version: u32,
    /// False if something that the chosen checks read could not be read, a cluster is absent, or `--notify` failed.
    pub complete: bool,
    pub clusters: Vec<Cluster>,
    /// Worst first. Then what is broken comes before what is predicted or untidy, and causes before symptoms.
    pub findings: Vec<Finding>,
    /// What is wrong now, but still inside its grace period. These do not count for `--fail-on`.
    #[serde(default)]
    pub pending: Vec<Finding>,
    /// With a baseline: its findings that were looked for again and are gone. Under `what-if`: those that the change resolves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Vec<Finding>>,
    /// With a baseline: its findings that this scan could not or did not look for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unverified: Option<Vec<Finding>>,
    /// With a baseline: its clusters that were not scanned, and have not been retired.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent_clusters: Vec<Cluster>,
    /// Findings that a waiver accepts.
    #[serde(default)]
    pub waived: Vec<Finding>,
    /// The value of `--min-severity`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_severity: Option<Severity>,
    /// Findings below the minimum severity. They are kept so that the report can serve as a baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<Finding>,
    /// With `--object` or `--finding`: how many findings were left out, as they are not chosen, causes or symptoms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_chosen: Option<usize>,
    /// One sentence for each waiver that has expired or matched nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiver_notices: Vec<Text>,
    /// Set if names are pseudonyms: a fingerprint of their key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redaction: Option<String>,
    /// What the reader needs to know about each check that has findings, by check id.
    #[serde(default)]
    pub about: BTreeMap<String, About>,
    /// For `render --redact`: the names within the cluster's text, and what each names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<BTreeMap<String, Class>>,
    /// For `render --redact`: where the cluster's text stands in the waiver notices.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cluster_text: String,
}

/// A check, explained for someone who has only the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct About {
    /// Why the fault matters.
    pub why: String,
    /// What a healthy cluster looks like.
    pub expected: String,
}

impl Report {
    pub(crate) fn of(cluster: Cluster) -> Self {
        Self { schema_version: SCHEMA_VERSION, clusters: vec![cluster], ..Self::default() }
    }

    /// Derives the ids again after names have changed, and keeps the links between findings.
    pub(crate) fn renew_ids(&mut self) {
        let mut new_ids = HashMap::new();
        for finding in self.lists_mut().flatten() {
            let id = finding.derive_id();
            new_ids.insert(std::mem::replace(&mut finding.id, id.clone()), id);
        }
        for finding in self.lists_mut().flatten() {
            finding.caused_by = finding.caused_by.take().and_then(|old| new_ids.get(&old).cloned());
            finding.other_causes = finding.other_causes.iter().filter_map(|old| new_ids.get(old).cloned()).collect();
        }
    }

    /// Drops the links to findings that were left out. A symptom then goes under the next of its other causes.
    pub(crate) fn relink_causes(&mut self) {
        let ids: HashSet<_> = self.lists().flatten().map(|finding| finding.id.clone()).collect();
        for finding in self.lists_mut().flatten() {
            let causes = finding.caused_by.take().into_iter().chain(std::mem::take(&mut finding.other_causes));
            let mut causes = causes.filter(|cause| ids.contains(cause));
            (finding.caused_by, finding.other_causes) = (causes.next(), causes.collect());
        }
    }

    /// The findings by check and cause, worst first, with symptoms under their cause.
    pub(crate) fn groups(&self) -> Vec<Group<'_>> {
        Group::all_of(&self.findings)
    }

    /// Whether it trips `--fail-on`. What is hidden from the reader still counts.
    pub(crate) fn alarms_at(&self, level: Severity) -> bool {
        self.findings.iter().chain(&self.hidden).any(|finding| finding.alarms_at(level))
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.absent_clusters.is_empty() && self.clusters.iter().all(Cluster::is_complete)
    }

    pub(crate) fn is_undelivered(&self) -> bool {
        self.clusters.iter().any(Cluster::is_undelivered)
    }

    pub(crate) fn has_baseline(&self) -> bool {
        self.resolved.is_some() && !self.is_what_if()
    }

    pub(crate) fn is_what_if(&self) -> bool {
        self.clusters.iter().any(|cluster| cluster.what_if.is_some())
    }

    /// Every list of findings.
    pub(crate) fn lists(&self) -> impl Iterator<Item = &Vec<Finding>> {
        [&self.findings, &self.pending, &self.waived, &self.hidden]
            .into_iter()
            .chain(&self.resolved)
            .chain(&self.unverified)
    }

    pub(crate) fn lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Finding>> {
        [&mut self.findings, &mut self.pending, &mut self.waived, &mut self.hidden]
            .into_iter()
            .chain(&mut self.resolved)
            .chain(&mut self.unverified)
    }
}
