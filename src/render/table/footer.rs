//! What follows the findings: the commands to run next, and what was and was not examined.

use super::MAX_LINES;
use super::writer::Writer;
use crate::render::{Rerun, gaps, overview};
use crate::report::{Group, Report, Status, short_id};
use crate::text::list_some;

/// With no more checks than these, the reader has picked them, and wants to know why one did not run.
const FEW_CHECKS: usize = 5;
/// Beside findings. Where there are none, all that could qualify "No findings" matters more.
const MAX_GAPS: usize = 2;

pub(super) fn next_commands(
    writer: &mut Writer,
    report: &Report,
    groups: &[Group<'_>],
    unexplained: Option<&Group<'_>>,
    rerun: &Rerun,
) {
    let Some(first) = groups.first() else { return };
    writer.gap();
    let choice = |group: &Group<'_>| match rerun {
        Rerun::WithOtherIds => "--object KIND/REAL-NAME".to_owned(),
        _ => format!("--finding {}", short_id(&group.id())),
    };
    let mut offer = |purpose: &str, flags: &str| {
        let (verb, start) =
            if let Rerun::Command(command) = rerun { ("", format!("{command} ")) } else { (", add", String::new()) };
        writer.line(&format!("{purpose}{verb}:"));
        writer.unwrapped(&format!("  {start}{flags}"));
    };
    if let Some(group) = unexplained {
        offer("To see a row in full, with its evidence, fixes and symptoms", &choice(group));
    }
    match report.not_chosen {
        Some(_) => offer("For this as a Jira ticket (or -o markdown)", "-o jira"),
        None => offer("For a row's Jira ticket (or -o markdown)", &format!("{} -o jira", choice(first))),
    }
}

pub(super) fn coverage(writer: &mut Writer, report: &Report) {
    writer.gap();
    writer.line(&overview::coverage(report));
    if report.clusters.iter().all(|cluster| cluster.checks.len() <= FEW_CHECKS) {
        for (reason, checks) in overview::reasons(report, &[Status::Skipped]).into_iter().take(MAX_LINES) {
            writer.line(&format!("Skipped: {}. {reason}", list_some(checks, FEW_CHECKS)));
        }
    }
    let gaps = gaps::sentences(report);
    let most = if report.findings.is_empty() { 2 * MAX_LINES } else { MAX_GAPS };
    gaps.iter().take(most).for_each(|gap| writer.line(gap));
    if gaps.len() > most {
        writer.line("The HTML report lists all that was not examined.");
    }
    for note in &overview::brief_notes(&overview::notes(report)) {
        writer.line(note);
    }
}
