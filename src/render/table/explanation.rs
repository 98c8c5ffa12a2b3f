//! Findings in full, under the table: message, evidence, fix and confirming command.

use itertools::Itertools;

use super::writer::Writer;
use super::{BOLD, MAX_LINES, brief};
use crate::render::phrases::{self, some_lines};
use crate::render::{overview, title};
use crate::report::{Finding, FixStep, Group, Report, short_id};
use crate::text::count;

/// Up to this many causes are explained unasked, whatever their checks.
const FEW_CAUSES: usize = 3;
/// This many are if they all come from one check.
const MAX_CAUSES: usize = 10;
/// Of the findings that were asked for.
const MAX_CHOSEN: usize = 100;

/// Returns the first cause that `--finding` would tell more of.
pub(super) fn write<'a>(writer: &mut Writer, report: &Report, groups: &'a [Group<'a>]) -> Option<&'a Group<'a>> {
    if report.not_chosen.is_some() {
        every_finding(writer, report, groups);
        return None;
    }
    let is_short = groups.len() <= FEW_CAUSES || groups.iter().map(|group| group.check).all_equal();
    let (explained, others) = groups.split_at(if is_short { groups.len().min(MAX_CAUSES) } else { 0 });
    for group in explained {
        first_finding(writer, report, group);
    }
    explained.iter().find(|group| group.total() > 1).or(others.first())
}

fn every_finding(writer: &mut Writer, report: &Report, groups: &[Group<'_>]) {
    let open = groups.iter().flat_map(|group| {
        let own = group.findings.iter().map(|finding| ("", *finding));
        own.chain(phrases::symptoms(group).map(|finding| ("Symptom", finding)))
    });
    // The fix of what is gone is of no use.
    let others = overview::other_findings(report).filter(|other| other.title != overview::RESOLVED);
    let mut all = open.chain(others.flat_map(|other| other.findings.iter().map(move |finding| (other.title, finding))));
    for (state, finding) in all.by_ref().take(MAX_CHOSEN) {
        let title = title::of(&[finding]);
        details(writer, report, &if state.is_empty() { title } else { format!("{state}: {title}") }, finding);
    }
    if let more @ 1.. = all.count() {
        writer.gap();
        let more = count(more, "more finding");
        writer.line(&format!("Not explained here: {more}. Narrow the choice with -n, or add --report FILE.html."));
    }
}

fn first_finding(writer: &mut Writer, report: &Report, group: &Group<'_>) {
    let Some((finding, others)) = group.findings.split_first() else { return };
    details(writer, report, &title::with_impact(group), finding);
    if !others.is_empty() {
        writer.item(&label("Also", 0), &phrases::subjects(report, others, 2 * MAX_LINES));
    }
    let symptoms = group.symptoms.iter().map(|each| brief(report, &each.findings));
    for (position, symptom) in some_lines(symptoms, MAX_LINES).iter().enumerate() {
        writer.item(&label("Symptoms", position), symptom);
    }
}

fn details(writer: &mut Writer, report: &Report, title: &str, finding: &Finding) {
    writer.gap();
    writer.styled(BOLD, title);
    writer.item(&label("Finding", 0), &format!("{}, {}, {}", short_id(&finding.id), finding.severity, finding.check));
    writer.item(&label("Object", 0), &phrases::subject(report, finding));
    writer.item(&label("Problem", 0), &finding.message);
    for (position, (name, value)) in phrases::facts(finding).into_iter().enumerate() {
        writer.item(&label("Evidence", position), &format!("{name}: {value}"));
    }
    if !finding.fix.0.is_empty() {
        writer.item("  ", "Fix");
    }
    for step in &finding.fix.0 {
        match step {
            FixStep::Advice(advice) => writer.item("    ", advice),
            FixStep::Command(command) => writer.command(6, command),
        }
    }
    if !finding.verify.is_empty() {
        writer.item("  ", "Confirm");
        writer.command(6, &finding.verify);
    }
}

/// Only the first of several lines has the name.
fn label(name: &str, position: usize) -> String {
    format!("  {:9}", if position == 0 { name } else { "" })
}
