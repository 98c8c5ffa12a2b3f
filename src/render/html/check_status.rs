//! How each check fared on each cluster. A check stands in one row, with those that fared the same everywhere.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use askama::Template;
use derive_more::Display;
use itertools::Itertools;

use super::{MAX_LINES, fleet, within};
use crate::render::{overview, phrases};
use crate::report::{Report, Status};
use crate::text::{Text, count, list_some};

const MAX_ROW_BYTES: usize = 700_000;
/// More clusters than these are counted first, and named on request.
const FEW_CLUSTERS: usize = 4;
const MAX_REASONS: usize = 5;

#[derive(Template)]
#[template(path = "checks.jinja")]
pub(super) struct Checks<'a> {
    report: &'a Report,
    rows: Vec<Row<'a>>,
    rows_left_out: usize,
    /// By what they had to do without: the checks that ran all the same, and on which clusters.
    limits: BTreeMap<&'a str, (BTreeSet<&'a str>, BTreeSet<&'a str>)>,
}

#[derive(Template)]
#[template(path = "check_status.jinja")]
struct Row<'a> {
    /// Of all clusters, by position.
    names: Rc<[&'a str]>,
    checks: Vec<&'a str>,
    outcomes: Outcomes<'a>,
}

struct Reason<'a> {
    text: &'a str,
    positions: String,
    /// Of its clusters, unless it holds for all with that outcome.
    names: Option<Text>,
}

/// The clusters with each outcome: their position, and why the check did not run in full.
type Outcomes<'a> = BTreeMap<Outcome, Vec<(usize, Option<&'a str>)>>;

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
enum Outcome {
    Incomplete,
    #[display("Found something")]
    Failed,
    Passed,
    Skipped,
    #[display("Not run")]
    NotRun,
}

impl<'a> Checks<'a> {
    pub(super) fn of(report: &'a Report) -> Self {
        let mut by_check: BTreeMap<&str, Outcomes<'_>> = BTreeMap::new();
        let mut limits: BTreeMap<_, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
        for (position, cluster) in report.clusters.iter().enumerate() {
            for check in &cluster.checks {
                let (outcome, mut reason) = (Outcome::from(check.status), check.reason.as_deref());
                if let Some(limit) = reason.take_if(|_| matches!(outcome, Outcome::Passed | Outcome::Failed)) {
                    let (checks, clusters) = limits.entry(limit).or_default();
                    checks.insert(&check.id);
                    clusters.insert(&cluster.name);
                }
                by_check.entry(&check.id).or_default().entry(outcome).or_default().push((position, reason));
            }
        }
        let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (check, outcomes) in by_check {
            alike.entry(outcomes).or_default().push(check);
        }
        let all = alike.len();
        let names: Rc<[_]> = fleet::clusters(report).map(|(cluster, _)| cluster.name.as_str()).collect();
        let rows = alike.into_iter().map(|(outcomes, checks)| Row::new(report, names.clone(), checks, outcomes));
        let rows = within(MAX_ROW_BYTES, rows, |row| row.to_string().len());
        Self { report, rows_left_out: all - rows.len(), rows, limits }
    }

    fn limited(&self) -> usize {
        self.limits.values().flat_map(|(checks, _)| checks).unique().count()
    }
}

impl<'a> Row<'a> {
    fn new(report: &Report, names: Rc<[&'a str]>, checks: Vec<&'a str>, mut outcomes: Outcomes<'a>) -> Self {
        let chosen: HashSet<_> = outcomes.values().flatten().map(|(cluster, _)| *cluster).collect();
        for cluster in (0..names.len()).filter(|cluster| !chosen.contains(cluster)) {
            let reason = (cluster >= report.clusters.len()).then_some("The cluster is missing.");
            outcomes.entry(Outcome::NotRun).or_default().push((cluster, reason));
        }
        Self { names, checks, outcomes }
    }

    fn name(&self, &(cluster, _): &(usize, Option<&str>)) -> &'a str {
        self.names[cluster]
    }

    fn positions(clusters: &[(usize, Option<&str>)]) -> String {
        clusters.iter().map(|(cluster, _)| cluster).join(" ")
    }

    /// Each reason once.
    fn reasons(&self, clusters: &[(usize, Option<&'a str>)]) -> Vec<Reason<'a>> {
        let by_text = clusters.iter().filter_map(|each| Some((each.1?, *each))).into_group_map();
        let reason = |(text, own): (_, Vec<_>)| {
            let names = (own.len() < clusters.len()).then(|| list_some(own.iter().map(|each| self.name(each)), 3));
            Reason { text, positions: Self::positions(&own), names }
        };
        by_text.into_iter().sorted().map(reason).collect()
    }
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        match status {
            Status::Incomplete => Self::Incomplete,
            Status::Failed => Self::Failed,
            Status::Passed => Self::Passed,
            Status::Skipped => Self::Skipped,
        }
    }
}
