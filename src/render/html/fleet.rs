//! The clusters of a merged report, by severity and completeness.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use askama::Template;
use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use crate::render::{overview, phrases};
use crate::report::{Cluster, Report, Scope, Severity, Status};
use crate::text::{count, printable};

/// So many clusters have a row. The others are named under their completeness and worst severity.
const MAX_ROWS: usize = 10;
/// A larger class opens on request, and so does one with nothing urgent.
const FEW_NAMES: usize = 24;
const MAX_NAMES: usize = 500;

#[derive(Template)]
#[template(path = "fleet.jinja")]
pub(super) struct Fleet<'a> {
    /// Those that could not be read come first, and then the worst.
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    cluster: &'a Cluster,
    completeness: Completeness,
    /// Its open findings, worst first.
    findings: [(Severity, usize); 4],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
pub(super) enum Completeness {
    Missing,
    Incomplete,
    #[display("Not checked")]
    Unchecked,
    #[display("Partly examined")]
    PartlyExamined,
    Complete,
}

/// `Cluster` in `templates/script/data.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PackedCluster<'a> {
    name: Cow<'a, str>,
    /// Why a count of zero proves nothing there.
    doubt: Option<String>,
    /// None if the cluster is missing.
    namespaces: Option<&'a BTreeSet<String>>,
    scope: &'a Scope,
    left_out_namespaces: &'a BTreeSet<String>,
}

/// Those that were scanned, and then the missing ones. The page refers to a cluster by its position among these.
pub(super) fn clusters(report: &Report) -> impl Iterator<Item = (&Cluster, Completeness)> {
    let present = report.clusters.iter().map(|cluster| (cluster, Completeness::of(cluster)));
    present.chain(report.absent_clusters.iter().map(|cluster| (cluster, Completeness::Missing)))
}

pub(super) fn packed((cluster, completeness): (&Cluster, Completeness)) -> PackedCluster<'_> {
    PackedCluster {
        name: printable(&cluster.name),
        doubt: completeness.is_in_doubt().then(|| completeness.to_string().to_lowercase()),
        namespaces: (completeness != Completeness::Missing).then_some(&cluster.namespaces),
        scope: &cluster.scope,
        left_out_namespaces: &cluster.left_out_namespaces,
    }
}

impl<'a> Fleet<'a> {
    /// One cluster is no fleet.
    pub(super) fn of(report: &'a Report) -> Option<Self> {
        let numbers = report.findings.iter().counts_by(|finding| (finding.cluster.as_str(), finding.severity));
        let member = |(cluster, completeness): (&'a Cluster, _)| {
            let number = |severity| numbers.get(&(cluster.name.as_str(), severity)).copied().unwrap_or(0);
            Member { cluster, completeness, findings: Severity::WORST_FIRST.map(|each| (each, number(each))) }
        };
        let mut members = clusters(report).map(member).collect_vec();
        members.sort_by_key(|each| (each.class(), Reverse(each.findings), &each.cluster.name));
        (members.len() > 1).then_some(Self { members })
    }

    /// "1 incomplete, 2 complete".
    fn summary(&self) -> String {
        let states = self.members.iter().map(|each| each.completeness).sorted().dedup_with_count();
        states.map(|(number, state)| format!("{number} {state}").to_lowercase()).join(", ")
    }

    /// The clusters that have no row.
    fn classes(&self) -> impl Iterator<Item = &[Member<'a>]> {
        self.members.get(MAX_ROWS..).unwrap_or_default().chunk_by(|a, b| a.class() == b.class())
    }
}

impl Member<'_> {
    fn class(&self) -> (Completeness, Reverse<Option<Severity>>) {
        let is_read = self.completeness == Completeness::PartlyExamined;
        (if is_read { Completeness::Complete } else { self.completeness }, Reverse(self.worst()))
    }

    fn worst(&self) -> Option<Severity> {
        self.findings.iter().find(|(_, number)| *number > 0).map(|(severity, _)| *severity)
    }

    fn total(&self) -> usize {
        self.findings.iter().map(|(_, number)| number).sum()
    }

    fn is_in_doubt(&self) -> bool {
        self.completeness.is_in_doubt()
    }

    fn is_urgent(&self) -> bool {
        self.is_in_doubt() || self.worst() >= Some(Severity::High)
    }

    /// "3 high, 1 low".
    fn severities(&self) -> String {
        phrases::nonzero_counts(self.findings.map(|(severity, number)| (number, severity.name())), ", ")
    }
}

impl Completeness {
    /// Whether a count of zero proves nothing.
    fn is_in_doubt(self) -> bool {
        self < Self::PartlyExamined
    }

    fn of(cluster: &Cluster) -> Self {
        if !cluster.is_fully_read() {
            Self::Incomplete
        } else if cluster.checks.iter().all(|check| check.status == Status::Skipped) {
            Self::Unchecked
        } else if cluster.not_examined.is_empty() && cluster.scope.is_all() {
            Self::Complete
        } else {
            Self::PartlyExamined
        }
    }
}
