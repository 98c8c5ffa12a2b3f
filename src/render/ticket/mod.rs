//! A bug report to paste into GitHub or Jira.

mod body;
mod markup;
pub(crate) mod outline;
pub(crate) mod parts;

use std::iter::successors;

use itertools::Itertools;

pub(crate) use self::body::{Body, CUT};
pub(crate) use self::markup::Markup;
use self::outline::{ATTEMPTS, LIST_LENGTHS, MAX_LINES, Section, Source, Topic};
use self::parts::{Part, Parts};
use super::phrases::{self, prefixed, some_lines};
use super::{alerts, gaps, overview, title};
use crate::report::{Group, Report};
use crate::text::count;

/// A ticket with more causes is not read.
const MAX_CAUSES: usize = 50;
/// Of an alert's message.
const MAX_ALERT_BYTES: usize = 400;

/// The ticket for a report. With one cause, it is a bug report about that cause.
pub(crate) fn text(report: &Report, markup: Markup) -> String {
    // What was asked for by name is explained, even if it does not count.
    let chosen = report.not_chosen.map(|_| [&report.findings[..], &report.pending, &report.waived].concat());
    let groups = Group::all_of(chosen.as_ref().unwrap_or(&report.findings));
    let ticket = Ticket { report, markup, groups, scan: parts::of_scan(report) };
    let causes = ticket.groups.len().min(MAX_CAUSES);
    // Causes are left out only when the shortest lists do not fit.
    let fewer = successors(Some(causes), |more| Some(more * 3 / 4).filter(|fewer| *fewer > 0)).skip(1);
    let attempts = (0..ATTEMPTS).map(|attempt| (causes, attempt)).chain(fewer.map(|causes| (causes, ATTEMPTS - 1)));
    let bodies = attempts.map(|(causes, attempt)| ticket.body(causes, attempt));
    bodies.find_or_last(|body| !body.is_full).map(Body::finish).unwrap_or_default()
}

struct Ticket<'a> {
    report: &'a Report,
    markup: Markup,
    groups: Vec<Group<'a>>,
    scan: [(Topic, Vec<String>); 5],
}

impl Ticket<'_> {
    fn body(&self, causes: usize, attempt: usize) -> Body {
        let mut body = Body::new(self.markup);
        if let [only] = &self.groups[..] {
            body.heading(1, &title::with_impact(only));
            let sections = outline::of_one_cause(self.report, self.report.about.get(only.check), self.markup);
            self.write(&mut body, &sections, Some(only), attempt);
        } else {
            self.several(&mut body, causes, attempt);
        }
        self.firing_alerts(&mut body, LIST_LENGTHS[attempt]);
        self.other_findings(&mut body, LIST_LENGTHS[attempt]);
        body
    }

    fn several(&self, body: &mut Body, causes: usize, attempt: usize) {
        let Self { report, markup, groups, .. } = self;
        body.heading(1, &format!("Audit of {}", overview::title(report)));
        self.write(body, &outline::warnings(report, *markup), None, attempt);
        body.heading(2, "Summary");
        body.paragraph(&format!("{} {}", overview::summary(report, report.groups().len()), overview::coverage(report)));
        body.list(
            groups.iter().take(MAX_CAUSES).map(|group| format!("{}: {}", group.severity, title::with_impact(group))),
        );
        if causes < groups.len() {
            let unlisted = [(groups.len().saturating_sub(MAX_CAUSES), "of them from this list too")];
            body.paragraph(&format!(
                "Left out to fit the tracker: the details of {}{}. The HTML report has them.",
                count(groups.len() - causes, "cause"),
                prefixed(", and ", &phrases::nonzero_counts(unlisted, "")),
            ));
        }
        self.write(body, &outline::version(report, *markup), None, attempt);
        for group in &groups[..causes] {
            let about = report.about.get(group.check);
            body.heading(2, &title::with_impact(group));
            self.write(body, &outline::summary(about, *markup), Some(group), attempt);
            self.write(body, &outline::details(about, 3, *markup), Some(group), attempt);
        }
        let gaps = gaps::sentences(report);
        if !gaps.is_empty() {
            body.heading(2, "Not examined");
            body.list(some_lines(gaps, MAX_LINES));
        }
    }

    /// `sectionBlocks` in `ticket.js` does the same for the findings that the page's filter keeps.
    fn write(&self, body: &mut Body, sections: &[Section], group: Option<&Group<'_>>, attempt: usize) {
        for section in sections {
            let Some(topic) = section.topic.filter(|_| !body.is_full) else {
                body.block(&section.opening);
                continue;
            };
            let (parts, others) = self.parts(topic, section.source, group, section.lengths[attempt]);
            let earlier = [None].into_iter().chain(parts.iter().map(Some));
            let more = (others > 0).then(|| section.more.replace("{}", &others.to_string()));
            let texts = parts.iter().zip(earlier).map(|(part, before)| part.after(before)).chain(more.as_deref());
            if !parts.is_empty() {
                body.block(&section.opening);
                if section.is_list {
                    body.block(&texts.format("\n").to_string());
                } else {
                    texts.for_each(|text| body.block(text));
                }
            }
        }
    }

    /// The parts of the first `length` sources, and how many other sources there are.
    fn parts(&self, topic: Topic, source: Source, group: Option<&Group<'_>>, length: usize) -> (Vec<Part>, usize) {
        let Some(group) = group.filter(|_| source != Source::Clusters) else {
            let lines = self.scan.iter().filter(|(own, _)| *own == topic).flat_map(|(_, lines)| lines);
            return (Part::new(self.markup.list(lines)).into_iter().collect(), 0);
        };
        let parts = Parts { report: self.report, group, markup: self.markup };
        let findings = match source {
            Source::Findings => group.findings.clone(),
            Source::Symptoms => phrases::symptoms(group).collect(),
            Source::Cause | Source::Clusters => return (parts.summary().into_iter().collect(), 0),
        };
        let first = findings.iter().take(length).filter_map(|finding| parts.of_finding(topic, finding));
        (first.collect(), findings.len().saturating_sub(length))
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
        let remarks = overview::comparison(report)
            .into_iter()
            .chain(overview::hidden(report))
            .chain(overview::not_chosen(report));
        let remarks = remarks.chain(some_lines(&report.waiver_notices, most)).collect_vec();
        if !remarks.is_empty() {
            body.heading(2, "About this scan");
            body.list(remarks);
        }
        for other in overview::other_findings(report) {
            body.heading(2, &format!("{}: {}", other.title, other.meaning));
            let lines = other.findings.iter().map(|finding| {
                let (subject, waiver) = (phrases::subject(report, finding), phrases::waiver(finding));
                format!("{subject}: {} ({}){}", finding.cause, finding.check, prefixed(". Waiver: ", &waiver))
            });
            body.list(some_lines(lines, most.min(MAX_LINES)));
        }
    }
}
