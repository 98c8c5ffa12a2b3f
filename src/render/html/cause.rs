//! Causes and findings, as markup and as the records from which the page's script inserts that markup.

use std::borrow::Cow;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;
use serde::Serialize;

use super::FIRST_FINDINGS;
use crate::render::phrases;
use crate::report::{Finding, FixStep, Group, Report, Severity, short_hash};
use crate::text::{count, printable};

#[derive(Template)]
#[template(path = "cause.jinja")]
pub(crate) struct CauseSection<'a> {
    report: &'a Report,
    group: &'a Group<'a>,
    symptoms: Vec<&'a Finding>,
    /// Depends only on check and cause, so a link holds from one night's report to the next.
    anchor: String,
    headline: String,
    extent: String,
    /// How many findings, and how many symptoms, it holds at most.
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
        let anchor = format!("cause-{}", short_hash(["", group.check, "", "", group.cause]));
        let (symptoms, headline) = (phrases::symptoms(group).collect(), phrases::headline(group));
        Self { report, group, symptoms, anchor, headline, extent: phrases::extent(&group.findings), shown }
    }

    pub(crate) fn entry(&self) -> IndexEntry<'_> {
        IndexEntry { cause: self }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.group.findings.len().max(self.symptoms.len()) <= self.shown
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
}

/// Those that are shown at first come first, as the end may not fit.
pub(crate) fn placements<'a>(groups: &'a [Group<'a>]) -> Vec<Placement<'a>> {
    let mut all = Vec::new();
    for (cause, group) in groups.iter().enumerate() {
        let place = |is_symptom| move |(rank, finding)| Placement { group, cause, finding, is_symptom, rank };
        all.extend(group.findings.iter().copied().enumerate().map(place(false)));
        all.extend(phrases::symptoms(group).enumerate().map(place(true)));
    }
    all.sort_by_key(|each| each.rank >= FIRST_FINDINGS);
    all
}

/// `PackedFinding` in `report.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PackedFinding<'a> {
    cause: usize,
    /// The first finding of a cause brings the cause's anchor, headline, index entry and empty section.
    opens: Option<[String; 4]>,
    is_symptom: bool,
    severity: Severity,
    /// Check, cluster and namespace.
    facets: [Cow<'a, str>; 3],
    /// What a search looks at, besides the headline and the check.
    text: String,
    html: String,
}

impl<'a> Placement<'a> {
    pub(crate) fn render(&self, report: &Report) -> Result<PackedFinding<'a>> {
        let &Self { group, cause, finding, is_symptom, rank } = self;
        let opens = (rank == 0 && !is_symptom).then(|| CauseSection::new(report, group, 0)).map(|section| {
            let (entry, html) = (section.entry().render()?, section.render()?);
            anyhow::Ok([section.anchor, section.headline, entry, html])
        });
        let details = FindingDetails::new(report, finding, is_symptom, false);
        let own: [&str; 4] =
            [&finding.id, &details.subject, if is_symptom { &finding.cause } else { "" }, &finding.message];
        Ok(PackedFinding {
            cause,
            opens: opens.transpose()?,
            is_symptom,
            severity: finding.severity,
            facets: [&*finding.check, &finding.cluster, finding.subject.effective_namespace()].map(printable),
            text: own.into_iter().chain(details.facts.iter().map(|(_, value)| value.as_str())).collect_vec().join("\n"),
            html: details.render()?,
        })
    }
}
