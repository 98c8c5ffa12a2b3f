//! What was looked at in one cluster, and what was not.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use globset::{Glob, GlobSet};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Alert, CheckId, SccRow, Subject, TaintMatrix, UidMatrix, WhatIf};
use crate::text::Text;

/// One audited cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_field_names, reason = "`clusterText` is the same field in every part of a report")]
pub(crate) struct Cluster {
    pub name: String,
    /// The name is the cluster's own, the kubeconfig's or the user's, and not that of a file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub name_is_stable: bool,
    /// The uid of the namespace `kube-system`, where it was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The Kubernetes version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub openshift_version: Option<String>,
    /// Something in it is particular to OpenShift, whether or not the version is known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_openshift: bool,
    /// The capture time, against which ages are measured. Manifests have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_at: Option<Timestamp>,
    /// The collector recorded that time. Otherwise it is the newest one among the objects.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub time_is_recorded: bool,
    /// The newest heartbeat of a ready node. If there is none, it is the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_heartbeat: Option<Timestamp>,
    /// The namespaces that were seen, within the scope.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub namespaces: BTreeSet<String>,
    /// Set if the findings are what a change would bring, and not what is wrong now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub what_if: Option<WhatIf>,
    /// How many distinct objects were read, by kind.
    pub objects: BTreeMap<String, u64>,
    /// The chosen checks.
    pub checks: Vec<CheckResult>,
    /// One sentence for each read that failed. If there is one, the report is not complete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Text>,
    /// One sentence for each thing that was not audited although the report is complete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_examined: Vec<Text>,
    /// What the reader should know although no check lost anything by it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Text>,
    /// The critical and warning alerts that a dump records as firing, worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<Alert>,
    /// The namespaces whose findings were asked for. Absent means all.
    #[serde(default, skip_serializing_if = "Scope::is_all")]
    pub scope: Scope,
    /// For each kind that the checks read and that was not seen everywhere, the namespaces in which it was.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub seen_only_in: BTreeMap<String, BTreeSet<String>>,
    /// The namespaces that a plain list names, and whose contents it seems to leave out.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub left_out_namespaces: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid_matrix: Option<UidMatrix>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taint_matrix: Option<TaintMatrix>,
    /// Only for `scc`, which has a format of its own.
    #[serde(skip)]
    pub scc_rows: Vec<SccRow>,
    /// For `render --redact`: where the cluster's text stands in the problems, notes and reasons.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cluster_text: String,
}

/// How one check fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CheckResult {
    pub id: CheckId,
    pub status: Status,
    /// What the check had to do without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
    /// The sentences of `reason` that tell what the check read and could not judge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_judged: Vec<Text>,
    /// Subjects that were read but could not be judged, for a reason that `reason` gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<Subject>,
    /// The flags that said what counts as a fault, and a `--selector` if a plain list seems to be narrowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    /// It does not apply, or something that it needs was not collected or may not be read.
    Skipped,
    /// It found nothing.
    Passed,
    /// It found something.
    Failed,
    /// A read that it depends on failed. Its findings stand, but there may be more.
    Incomplete,
}

/// Globs over namespace names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Scope {
    /// If any is given, only these namespaces are reported, and no cluster-scoped object.
    pub namespaces: Vec<String>,
    pub excluded_namespaces: Vec<String>,
}

impl CheckResult {
    pub(crate) const OLD_SNAPSHOT: &str = "The snapshot was taken by an older release.";

    pub(crate) fn new(id: &CheckId, status: Status, reason: Text) -> Self {
        let reason = Some(reason).filter(|reason| !reason.is_empty());
        Self { id: id.clone(), status, reason, not_judged: Vec::new(), passed_over: Vec::new(), flags: Vec::new() }
    }
}

impl Scope {
    pub(crate) fn is_all(&self) -> bool {
        self.namespaces.is_empty() && self.excluded_namespaces.is_empty()
    }
}

impl Cluster {
    /// How the one problem starts that is no failed read.
    pub(crate) const UNDELIVERED: &str = "The notification could not be delivered";

    pub(crate) fn result_of(&self, check: &CheckId) -> Option<&CheckResult> {
        self.checks.iter().find(|result| result.id == *check)
    }

    pub(crate) fn flags_of(&self, check: &CheckId) -> &[Text] {
        self.result_of(check).map_or(&[], |result| &result.flags)
    }

    pub(crate) fn checks_with(&self, status: Status) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(move |check| check.status == status)
    }

    /// Its name with the start of its uid, or else with a number.
    pub(crate) fn other_name(&self, is_taken: impl Fn(&str) -> bool) -> String {
        let suffixes = self
            .uid
            .iter()
            .map(|uid| uid.chars().take(8).collect())
            .chain((1..u32::MAX).map(|number| number.to_string()));
        suffixes.map(|suffix| format!("{}-{suffix}", self.name)).find(|name| !is_taken(name)).unwrap_or_default()
    }

    /// By how many days it was captured before the other, if that is more than nightly runs differ by.
    pub(crate) fn days_before(&self, other: &Self) -> Option<i64> {
        Some(other.observed_at?.duration_since(self.observed_at?).as_hours() / 24).filter(|days| *days >= 2)
    }

    /// Whether a record or the nodes' heartbeats prove that it was captured before the other.
    pub(crate) fn is_older_than(&self, other: &Self) -> bool {
        // A kubelet with nothing new to say reports every five minutes.
        let by_heartbeat = || self.last_heartbeat?.checked_add(SignedDuration::from_mins(10)).ok();
        let latest = if self.time_is_recorded { self.observed_at } else { by_heartbeat() };
        let earliest = other.last_heartbeat.filter(|_| !other.time_is_recorded).or(other.observed_at);
        self.observed_at < other.observed_at.max(other.last_heartbeat) && latest.is_some() && latest < earliest
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.is_fully_read() && !self.is_undelivered()
    }

    pub(crate) fn is_fully_read(&self) -> bool {
        self.failed_reads().next().is_none() && self.checks_with(Status::Incomplete).next().is_none()
    }

    pub(crate) fn failed_reads(&self) -> impl Iterator<Item = &Text> {
        self.problems.iter().filter(|problem| !problem.starts_with(Self::UNDELIVERED))
    }

    pub(crate) fn is_undelivered(&self) -> bool {
        self.failed_reads().count() < self.problems.len()
    }
}

pub(crate) fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<GlobSet> {
    let globs: Vec<_> =
        patterns.into_iter().map(|pattern| Glob::new(pattern.as_ref().trim())).collect::<Result<_, _>>()?;
    GlobSet::new(globs).context("the globs are too large")
}
