//! A bug report to paste into GitHub or Jira.

mod markup;
mod page;

use std::iter::successors;

use itertools::Itertools;
pub use markup::Markup;

use self::page::Page;
use super::overview;
use super::phrases::{self, lead, some_lines};
use crate::report::{FixStep, Group, Report, Status, count, list_some};

/// How long lists may be, from generous to tight. Causes are left out only when the tightest does not fit.
const LIST_LENGTHS: [usize; 3] = [100, 20, 5];
/// A ticket with more sections is not read.
const MOST_SECTIONS: usize = 50;
const MOST_LINES: usize = 10;

/// Makes tickets from one report.
pub struct Tickets<'a> {
    report: &'a Report,
    versions: Vec<String>,
    problems: Vec<String>,
    notes: Vec<String>,
}

impl<'a> Tickets<'a> {
    pub fn new(report: &'a Report) -> Self {
        let versions =
            [some_lines(overview::clusters(report), MOST_LINES), some_lines(overview::scopes(report), MOST_LINES)]
                .concat();
        let problems = some_lines(overview::problems(report), MOST_LINES);
        Self { report, versions, problems, notes: overview::brief_notes(&overview::notes(report)) }
    }

    /// The ticket for the whole report. With one cause, it is the ticket for that cause.
    pub fn all(&self, markup: Markup) -> String {
        let groups = self.report.groups();
        let entry = |group: &Group<'_>| {
            format!("{}: {} ({})", group.severity, phrases::headline(group), phrases::reach(self.report, group))
        };
        let index = groups.iter().take(MOST_SECTIONS).map(entry).collect_vec();
        let attempt = |(sections, most)| {
            let mut page = Page::new(markup);
            match &groups[..] {
                [only] => self.single(&mut page, only, most),
                _ => self.several(&mut page, &groups, &index, sections, most),
            }
            self.asides(&mut page, most);
            page
        };
        let sections = index.len();
        let fewer_sections = successors(Some(sections), |more| Some(more * 3 / 4).filter(|fewer| *fewer > 0));
        let fewer_sections = fewer_sections.skip(1).map(|sections| (sections, LIST_LENGTHS[2]));
        first_that_fits(LIST_LENGTHS.map(|most| (sections, most)).into_iter().chain(fewer_sections).map(attempt))
    }

    /// The ticket for one cause.
    pub fn of(&self, group: &Group<'_>, markup: Markup) -> String {
        first_that_fits(LIST_LENGTHS.into_iter().map(|most| {
            let mut page = Page::new(markup);
            self.single(&mut page, group, most);
            page
        }))
    }

    fn single(&self, page: &mut Page, group: &Group<'_>, most: usize) {
        page.heading(1, &phrases::headline(group));
        self.warning(page);
        page.heading(2, "Summary");
        self.summary(page, group);
        self.version(page);
        self.body(page, 2, group, most);
    }

    fn several(&self, page: &mut Page, groups: &[Group<'_>], index: &[String], sections: usize, most: usize) {
        page.heading(1, &format!("Audit of {}", overview::title(self.report)));
        self.warning(page);
        page.heading(2, "Summary");
        page.paragraph(&format!(
            "{} {}",
            overview::verdict(self.report, groups.len()),
            overview::coverage(self.report)
        ));
        page.list(index.iter().cloned());
        if sections < groups.len() {
            let unlisted = phrases::tally([(groups.len() - index.len(), "of them from this list too")], "");
            page.paragraph(&format!(
                "Left out to fit the tracker: the details of {}{}. The HTML report has them.",
                count(groups.len() - sections, "cause"),
                lead(", and ", &unlisted),
            ));
        }
        self.version(page);
        for group in &groups[..sections] {
            if page.is_full() {
                return;
            }
            page.heading(2, &phrases::headline(group));
            self.summary(page, group);
            self.body(page, 3, group, most);
        }
        let skipped = overview::reasons(self.report, &[Status::Skipped]);
        if !skipped.is_empty() {
            page.heading(2, "Not checked");
            let lines = skipped.iter().map(|(reason, checks)| format!("{}: {reason}", list_some(checks, most)));
            page.list(some_lines(lines, most));
        }
    }

    fn warning(&self, page: &mut Page) {
        if !self.problems.is_empty() {
            page.block(&page.markup.strong("The scan was incomplete, so there may be more than is shown here."));
            page.list(self.problems.iter().cloned());
        }
    }

    fn version(&self, page: &mut Page) {
        page.heading(2, "Version");
        page.list(self.versions.iter().cloned());
        if self.report.redaction.is_some() {
            page.paragraph(overview::REDACTED);
        }
        if !self.notes.is_empty() {
            page.heading(2, "Notes on what was read");
            page.list(self.notes.iter().cloned());
        }
    }

    fn summary(&self, page: &mut Page, group: &Group<'_>) {
        let news = lead(" Since the baseline: ", &phrases::group_news(group));
        let (severity, spread, check) = (group.severity, phrases::spread(&group.findings), group.check);
        let stop = if news.is_empty() { "" } else { "." };
        page.paragraph(&format!(
            "Severity {severity}: {spread}, found by the cluster-audit check {check}.{news}{stop}"
        ));
        if let Some(about) = self.report.about.get(group.check) {
            page.block(&page.markup.prose(&about.why));
        }
    }

    fn body(&self, page: &mut Page, level: usize, group: &Group<'_>, most: usize) {
        let Some(first) = group.findings.first() else { return };
        let example = phrases::subject(self.report, first);
        page.heading(level, "Actual results");
        page.paragraph(&format!("{example}: {}", first.message));
        page.list(some_lines(phrases::facts(first).iter().map(|(label, value)| format!("{label}: {value}")), 50));
        if let Some(about) = self.report.about.get(group.check) {
            page.heading(level, "Expected results");
            page.block(&page.markup.prose(&about.expected));
        }
        page.heading(level, "Affected objects");
        let named = |finding| phrases::subject(self.report, finding) + &lead(": ", &phrases::news([finding]));
        page.list(some_lines(group.findings.iter().copied().map(named), most));
        if !group.symptoms.is_empty() {
            page.heading(level, "Symptoms");
            let symptom = |finding| format!("{}; {} ({})", named(finding), finding.cause, finding.check);
            page.list(some_lines(phrases::symptoms(group).map(symptom), most));
        }
        if !first.verify.is_empty() {
            page.heading(level, "How to confirm");
            page.command(&first.verify);
        }
        page.heading(level, "Suggested fix");
        if group.findings.len() > 1 {
            page.paragraph(&format!("For {example}; the HTML and CSV reports have each object's own commands."));
        }
        for step in first.fix_steps() {
            match step {
                FixStep::Advice(advice) => page.paragraph(advice),
                FixStep::Command(command) => page.command(command),
            }
        }
    }

    /// What the report holds besides open findings.
    fn asides(&self, page: &mut Page, most: usize) {
        let report = self.report;
        let remarks = overview::comparison(report).into_iter().chain(overview::hidden(report));
        let remarks = remarks.chain(some_lines(&report.waiver_notices, most)).collect_vec();
        if !remarks.is_empty() {
            page.heading(2, "About this scan");
            page.list(remarks);
        }
        for aside in overview::asides(report) {
            page.heading(2, &format!("{}: {}", aside.title, aside.meaning));
            let lines = aside.findings.iter().map(|finding| {
                let (subject, waiver) = (phrases::subject(report, finding), phrases::waiver(finding));
                format!("{subject}; {} ({}){}", finding.cause, finding.check, lead(". Waiver: ", &waiver))
            });
            page.list(some_lines(lines, most.min(MOST_LINES)));
        }
    }
}

fn first_that_fits(attempts: impl Iterator<Item = Page>) -> String {
    attempts.find_or_last(|page| !page.is_full()).map(Page::finish).unwrap_or_default()
}
