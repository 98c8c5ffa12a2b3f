//! Causes and findings, as markup and as the records from which the page's script inserts that markup.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;
use serde::Serialize;

use super::FIRST_FINDINGS;
use super::chain::{Chain, Step, StepBox};
use super::record::{Record, cause_anchor};
use crate::render::{phrases, title};
use crate::report::{Finding, FixStep, Group, Report, short_id};
use crate::text::{count, printable};

#[derive(Template)]
#[template(path = "cause.jinja")]
pub(crate) struct CauseSection<'a> {
    report: &'a Report,
    group: &'a Group<'a>,
    symptoms: Vec<&'a Finding>,
    chain: Chain<'a>,
    pub anchor: String,
    pub headline: String,
    extent: String,
    /// How many findings, and how many symptoms, it holds at most. With none, the script fills it.
    shown: usize,
}

#[derive(Template)]
#[template(path = "entry.jinja")]
pub(crate) struct IndexEntry<'a> {
    cause: &'a CauseSection<'a>,
}

#[derive(Template)]
#[template(path = "finding.jinja")]
struct FindingDetails<'a> {
    finding: &'a Finding,
    subject: String,
    changes: String,
    facts: Vec<(&'a str, String)>,
    is_symptom: bool,
    is_open: bool,
}

impl<'a> CauseSection<'a> {
    pub(crate) fn new(report: &'a Report, group: &'a Group<'a>, shown: usize) -> Self {
        let symptoms = phrases::symptoms(group).collect_vec();
        Self {
            report,
            group,
            chain: Chain::new(&group.findings, &symptoms),
            symptoms,
            anchor: cause_anchor(group.findings[0]),
            headline: title::with_impact(group),
            extent: phrases::extent(&group.findings),
            shown,
        }
    }

    pub(crate) fn entry(&self) -> IndexEntry<'_> {
        IndexEntry { cause: self }
    }

    /// Where its only object is, as the title names that, or else how many there are.
    fn place_or_extent(&self) -> String {
        let [only] = self.group.findings[..] else { return self.extent.clone() };
        let cluster = if self.report.clusters.len() > 1 { &only.cluster } else { "" };
        format!("{}{}", phrases::prefixed("in ", &only.subject.namespace), phrases::prefixed(" on ", cluster))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.group.findings.len().max(self.symptoms.len()) <= self.shown
    }

    fn step_box(&self, step: &Step<'a>) -> StepBox<'a> {
        let rank = step.member.checked_sub(self.group.findings.len()).unwrap_or(step.member);
        StepBox { report: self.report, finding: step.finding, is_link: rank < self.shown }
    }
}

impl<'a> FindingDetails<'a> {
    fn new(report: &Report, finding: &'a Finding, is_symptom: bool, is_open: bool) -> Self {
        let (subject, changes) = (phrases::subject(report, finding), phrases::changes([finding]));
        Self { finding, subject, changes, facts: phrases::facts(finding), is_symptom, is_open }
    }
}

/// A finding and its place on the page.
pub(crate) struct Placement<'a> {
    group: &'a Group<'a>,
    /// The position of `group`.
    cause: usize,
    finding: &'a Finding,
    is_symptom: bool,
    /// Its position among the findings, or the symptoms, of `group`.
    rank: usize,
    step: Option<StepPlace>,
}

/// A step's position in its chain, and those of its parent and its stage.
#[derive(Clone, Copy, Serialize)]
struct StepPlace {
    position: usize,
    parent: Option<usize>,
    stage: Option<usize>,
}

/// Those that are shown at first come first, as the end may not fit.
pub(crate) fn placements<'a>(groups: &'a [Group<'a>]) -> Vec<Placement<'a>> {
    let mut all = Vec::new();
    for (cause, group) in groups.iter().enumerate() {
        let symptoms = phrases::symptoms(group).collect_vec();
        let steps = Chain::new(&group.findings, &symptoms).steps.into_iter().enumerate();
        let steps: HashMap<_, _> = steps
            .map(|(position, Step { member, parent, stage, .. })| (member, StepPlace { position, parent, stage }))
            .collect();
        for (is_symptom, findings, first) in [(false, &group.findings, 0), (true, &symptoms, group.findings.len())] {
            for (rank, &finding) in findings.iter().enumerate() {
                let step = steps.get(&(first + rank)).copied();
                all.push(Placement { group, cause, finding, is_symptom, rank, step });
            }
        }
    }
    all.sort_by_key(|each| each.rank >= FIRST_FINDINGS);
    all
}

/// `PackedFinding` in `templates/script/data.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PackedFinding<'a> {
    cause: usize,
    /// The first finding of a cause brings the cause.
    opens: Option<PackedCause>,
    is_symptom: bool,
    change: String,
    /// That of its cause, if the filter keeps only this one of several findings.
    title: Option<String>,
    /// With the markup of its box.
    step: Option<(StepPlace, String)>,
    record: Record<'a>,
}

#[derive(Serialize)]
struct PackedCause {
    anchor: String,
    /// Without the impact, which the script counts anew under a filter: for all its findings, and for some of them.
    titles: [String; 2],
    entry: String,
    section: String,
}

impl PackedCause {
    fn new(report: &Report, group: &Group<'_>) -> Result<Self> {
        let section = CauseSection::new(report, group, 0);
        Ok(Self {
            titles: [title::of(&group.findings), title::without_objects(group.cause)]
                .map(|each| printable(&each).into()),
            entry: section.entry().render()?,
            section: section.render()?,
            anchor: section.anchor,
        })
    }
}

impl<'a> Placement<'a> {
    pub(crate) fn render(&self, report: &Report) -> Result<PackedFinding<'a>> {
        let &Self { group, cause, finding, is_symptom, rank, step } = self;
        let details = FindingDetails::new(report, finding, is_symptom, false);
        let with_box = |place| StepBox { report, finding, is_link: true }.render().map(|html| (place, html));
        Ok(PackedFinding {
            cause,
            opens: (rank == 0 && !is_symptom).then(|| PackedCause::new(report, group)).transpose()?,
            is_symptom,
            title: (!is_symptom && group.findings.len() > 1).then(|| printable(&title::of(&[finding])).into()),
            step: step.map(with_box).transpose()?,
            record: Record::new(report, finding, details.render()?),
            change: details.changes,
        })
    }
}
