//! A bug report to paste into GitHub or Jira.

mod body;
mod markup;

use std::iter::successors;

use itertools::Itertools;
pub(crate) use markup::Markup;

use self::body::Body;
use super::alerts;
use super::overview;
use super::phrases::{self, prefixed, some_lines};
use crate::report::{FixStep, Group, Report, Status};
use crate::text::{count, list_some};

/// How long lists may be, from generous to tight. Causes are left out only when the tightest does not fit.
const LIST_LENGTHS: [usize; 3] = [100, 20, 5];
/// A ticket with more sections is not read.
const MAX_SECTIONS: usize = 50;
const MAX_LINES: usize = 10;
/// Of an alert's message.
const MAX_ALERT_BYTES: usize = 400;

/// Makes tickets from one report.
pub(crate) struct Tickets<'a> {
    report: &'a Report,
    versions: Vec<String>,
    problems: Vec<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl<'a> Tickets<'a> {
    pub(crate) fn new(report: &'a Report) -> Self {
        let versions =
            [some_lines(overview::clusters(report), MAX_LINES), some_lines(overview::scopes(report), MAX_LINES)]
                .concat();
        let problems = some_lines(overview::problems(report), MAX_LINES);
        let warnings = some_lines(overview::warnings(report), MAX_LINES);
        Self { report, versions, problems, warnings, notes: overview::brief_notes(&overview::notes(report)) }
    }

    /// The ticket for the whole report. With one cause, it is the ticket for that cause.
    pub(crate) fn all(&self, markup: Markup) -> String {
        let groups = self.report.groups();
        let entry = |group: &Group<'_>| {
            format!(
                "{}: {} ({})",
                group.severity,
                phrases::headline(group),
                phrases::subject_or_extent(self.report, group)
            )
        };
        let index = groups.iter().take(MAX_SECTIONS).map(entry).collect_vec();
        let attempt = |(sections, most)| {
            let mut body = Body::new(markup);
            match &groups[..] {
                [only] => self.single(&mut body, only, most),
                _ => self.several(&mut body, &groups, &index, sections, most),
            }
            self.firing_alerts(&mut body, most);
            self.other_findings(&mut body, most);
            body
        };
        let sections = index.len();
        let fewer_sections = successors(Some(sections), |more| Some(more * 3 / 4).filter(|fewer| *fewer > 0));
        let fewer_sections = fewer_sections.skip(1).map(|sections| (sections, LIST_LENGTHS[2]));
        first_that_fits(LIST_LENGTHS.map(|most| (sections, most)).into_iter().chain(fewer_sections).map(attempt))
    }

    /// The ticket for one cause.
    pub(crate) fn of(&self, group: &Group<'_>, markup: Markup) -> String {
        first_that_fits(LIST_LENGTHS.into_iter().map(|most| {
            let mut body = Body::new(markup);
            self.single(&mut body, group, most);
            body
        }))
    }

    fn single(&self, body: &mut Body, group: &Group<'_>, most: usize) {
        body.heading(1, &phrases::headline(group));
        self.warning(body);
        body.heading(2, "Summary");
        self.summary(body, group);
        self.version(body);
        self.body(body, 2, group, most);
    }

    fn several(&self, body: &mut Body, groups: &[Group<'_>], index: &[String], sections: usize, most: usize) {
        body.heading(1, &format!("Audit of {}", overview::title(self.report)));
        self.warning(body);
        body.heading(2, "Summary");
        body.paragraph(&format!(
            "{} {}",
            overview::summary(self.report, groups.len()),
            overview::coverage(self.report)
        ));
        body.list(index.iter().cloned());
        if sections < groups.len() {
            let unlisted = phrases::nonzero_counts([(groups.len() - index.len(), "of them from this list too")], "");
            body.paragraph(&format!(
                "Left out to fit the tracker: the details of {}{}. The HTML report has them.",
                count(groups.len() - sections, "cause"),
                prefixed(", and ", &unlisted),
            ));
        }
        self.version(body);
        for group in &groups[..sections] {
            if body.is_full {
                return;
            }
            body.heading(2, &phrases::headline(group));
            self.summary(body, group);
            self.body(body, 3, group, most);
        }
        let skipped = overview::reasons(self.report, &[Status::Skipped]);
        if !skipped.is_empty() {
            body.heading(2, "Not checked");
            let lines = skipped.iter().map(|(reason, checks)| format!("{}: {reason}", list_some(checks, most)));
            body.list(some_lines(lines, most));
        }
    }

    fn warning(&self, body: &mut Body) {
        if self.report.is_what_if() {
            body.block(&body.markup.strong("This is a prediction. The change has not been made."));
            body.list(some_lines(
                [overview::answers(self.report), overview::consequences(self.report)].concat(),
                3 * MAX_LINES,
            ));
        }
        if !self.problems.is_empty() {
            body.block(&body.markup.strong("The scan was incomplete, so there may be more than is shown here."));
            body.list(self.problems.iter().cloned());
        }
        if !self.warnings.is_empty() {
            body.block(&body.markup.strong(overview::NOT_EXAMINED));
            body.list(self.warnings.iter().cloned());
        }
    }

    fn version(&self, body: &mut Body) {
        body.heading(2, "Version");
        body.list(self.versions.iter().cloned());
        if self.report.redaction.is_some() {
            body.paragraph(overview::REDACTED);
        }
        if !self.notes.is_empty() {
            body.heading(2, "Notes on what was read");
            body.list(self.notes.iter().cloned());
        }
    }

    fn summary(&self, body: &mut Body, group: &Group<'_>) {
        let lead_in = if self.report.is_what_if() { " When: " } else { " Since the baseline: " };
        let changes = prefixed(lead_in, &phrases::group_changes(group));
        let (severity, extent, check) = (group.severity, phrases::extent(&group.findings), group.check);
        let stop = if changes.is_empty() { "" } else { "." };
        body.paragraph(&format!(
            "Severity {severity}: {extent}, found by the cluster-audit check {check}.{changes}{stop}"
        ));
        if let Some(about) = self.report.about.get(group.check) {
            body.block(&body.markup.prose(&about.why));
        }
    }

    fn body(&self, body: &mut Body, level: usize, group: &Group<'_>, most: usize) {
        let Some(first) = group.findings.first() else { return };
        let example = phrases::subject(self.report, first);
        body.heading(level, "Actual results");
        body.paragraph(&format!("{example}: {}", first.message));
        body.list(some_lines(phrases::facts(first).iter().map(|(label, value)| format!("{label}: {value}")), 50));
        if let Some(about) = self.report.about.get(group.check) {
            body.heading(level, "Expected results");
            body.block(&body.markup.prose(&about.expected));
        }
        body.heading(level, "Affected objects");
        let named = |finding| {
            phrases::subject(self.report, finding)
                + &phrases::location(finding)
                + &prefixed(": ", &phrases::changes([finding]))
        };
        body.list(some_lines(group.findings.iter().copied().map(named), most));
        if !group.symptoms.is_empty() {
            body.heading(level, "Symptoms");
            let symptom = |finding| format!("{}; {} ({})", named(finding), finding.cause, finding.check);
            body.list(some_lines(phrases::symptoms(group).map(symptom), most));
        }
        if !first.verify.is_empty() {
            body.heading(level, "How to confirm");
            body.command(&first.verify);
        }
        body.heading(level, "Suggested fix");
        if group.findings.len() > 1 {
            body.paragraph(&format!("For {example}; the HTML and CSV reports have each object's own commands."));
        }
        for step in &first.fix.0 {
            match step {
                FixStep::Advice(advice) => body.paragraph(advice),
                FixStep::Command(command) => body.command(command),
            }
        }
    }

    fn firing_alerts(&self, body: &mut Body, most: usize) {
        let groups = alerts::groups(self.report);
        if !groups.is_empty() {
            body.heading(2, &format!("{}: {}", alerts::TITLE, alerts::MEANING));
            body.list(some_lines(groups.iter().map(|group| group.line(MAX_ALERT_BYTES)), most));
        }
    }

    /// What the report holds besides open findings.
    fn other_findings(&self, body: &mut Body, most: usize) {
        let report = self.report;
        let remarks = overview::comparison(report).into_iter().chain(overview::hidden(report));
        let remarks = remarks.chain(some_lines(&report.waiver_notices, most)).collect_vec();
        if !remarks.is_empty() {
            body.heading(2, "About this scan");
            body.list(remarks);
        }
        for other in overview::other_findings(report) {
            body.heading(2, &format!("{}: {}", other.title, other.meaning));
            let lines = other.findings.iter().map(|finding| {
                let (subject, waiver) = (phrases::subject(report, finding), phrases::waiver(finding));
                format!("{subject}; {} ({}){}", finding.cause, finding.check, prefixed(". Waiver: ", &waiver))
            });
            body.list(some_lines(lines, most.min(MAX_LINES)));
        }
    }
}

fn first_that_fits(attempts: impl Iterator<Item = Body>) -> String {
    attempts.find_or_last(|body| !body.is_full).map(Body::finish).unwrap_or_default()
}
