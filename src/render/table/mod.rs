//! The report for a terminal: one row for each thing to fix.

mod console;
mod shell;
pub mod uids;

use anstyle::{AnsiColor, Style};
use comfy_table::{Attribute, Cell, CellAlignment, Color, ColumnConstraint};
use itertools::Itertools;

use self::console::{Console, cell, separate_rows};
use super::phrases::{self, lead, some_lines};
use super::{Screen, overview};
use crate::report::{Finding, FixStep, Group, Report, Severity, Status, count, list_some};

/// From this width on, check and subjects get columns of their own.
const WIDE: u16 = 140;
/// A terminal's scrollback holds no more.
const MOST_ROWS: usize = 1000;
/// Up to this many causes are explained under the table, whatever their checks.
const FEW_CAUSES: usize = 3;
/// This many are explained if they all come from one check.
const MOST_EXPLAINED: usize = 10;
/// More reasons for skipped checks than these are only counted.
const FEW_REASONS: usize = 3;
/// The length of every list around the table.
const MOST_LINES: usize = 5;

const BOLD: Style = Style::new().bold();

pub fn text(report: &Report, screen: Screen) -> String {
    let groups = report.groups();
    let mut console = Console::new(screen);
    heading(&mut console, report);
    if !groups.is_empty() {
        causes(&mut console, report, &groups);
    }
    let is_explained = groups.len() <= FEW_CAUSES || groups.iter().map(|group| group.check).all_equal();
    let explained = if is_explained { groups.len().min(MOST_EXPLAINED) } else { 0 };
    for group in &groups[..explained] {
        explain(&mut console, report, group);
    }
    asides(&mut console, report);
    console.gap();
    coverage(&mut console, report);
    if explained < groups.len() {
        let narrow = if is_explained { "the other causes: add -n NAMESPACE" } else { "a check: add --check ID" };
        console.line(&format!("For evidence and fixes of {narrow}. For all: --report FILE.html"));
    }
    overview::remarks(report).for_each(|line| console.line(&line));
    console.styled(BOLD, &overview::verdict(report, groups.len()));
    console.into_text()
}

/// The clusters, and what could not be read in them.
fn heading(console: &mut Console, report: &Report) {
    for line in &some_lines(overview::clusters(report), MOST_LINES) {
        console.styled(BOLD, line);
    }
    for line in &some_lines(overview::scopes(report), MOST_LINES) {
        console.line(line);
    }
    let problems = overview::problems(report);
    if !problems.is_empty() {
        console.gap();
        console.styled(AnsiColor::Yellow.on_default().bold(), "Incomplete: there may be more than is shown here.");
        console.bullets(problems, 2 * MOST_LINES);
        let checks = overview::checks_with(report, &[Status::Incomplete]);
        if !checks.is_empty() {
            console.item("  ", &format!("This affects {}.", list_some(checks, MOST_LINES)));
        }
    }
}

fn causes(console: &mut Console, report: &Report, groups: &[Group<'_>]) {
    let is_wide = console.width >= WIDE;
    let headings: &[_] = if is_wide { &["CHECK", "CAUSE", "OBJECTS"] } else { &["CAUSE, CHECK AND OBJECTS"] };
    let mut table = console.table(["SEVERITY", "COUNT"].iter().chain(headings).copied());
    separate_rows(&mut table);
    table.set_constraints(vec![ColumnConstraint::ContentWidth; if is_wide { 3 } else { 2 }]);
    for group in groups.iter().take(MOST_ROWS) {
        let severity = colored(cell([group.severity.name(), &phrases::group_news(group)]), group.severity);
        let mut row = vec![severity, Cell::new(group.total()).set_alignment(CellAlignment::Right)];
        let subjects = phrases::subjects(report, &group.findings, if is_wide { 3 } else { 2 });
        let headline = phrases::headline(group);
        let symptoms = symptom_checks(group);
        if is_wide {
            row.extend([cell([clip(group.check)]), cell([headline, symptoms]), cell([subjects])]);
        } else {
            row.push(cell([headline, format!("[{}] {subjects}", group.check), symptoms]));
        }
        table.add_row(row);
    }
    console.show(&table);
    if let Some(rest @ [_, ..]) = groups.get(MOST_ROWS..) {
        console.line(&format!("Left out: {}. -o csv lists every finding.", count(rest.len(), "more cause")));
    }
}

/// The check's column never wraps, so an overlong id would push the others off the screen.
fn clip(check: &str) -> &str {
    &check[..check.floor_char_boundary(40)]
}

fn symptom_checks(group: &Group<'_>) -> String {
    let numbers = phrases::symptoms(group).map(|finding| finding.check.as_str()).counts();
    let checks = group.symptoms.iter().map(|symptom| symptom.check).unique();
    lead("↳ ", &list_some(checks.map(|check| format!("{} {check}", numbers[check])), MOST_LINES))
}

fn colored(cell: Cell, severity: Severity) -> Cell {
    match severity {
        Severity::Critical => cell.fg(Color::Red).add_attribute(Attribute::Bold),
        Severity::High => cell.fg(Color::Red),
        Severity::Medium => cell.fg(Color::DarkYellow),
        Severity::Low => cell,
    }
}

/// Message, evidence, fix and confirming command, for the first subject of a cause.
fn explain(console: &mut Console, report: &Report, group: &Group<'_>) {
    let Some((finding, others)) = group.findings.split_first() else { return };
    console.gap();
    console.styled(BOLD, &phrases::headline(group));
    console.item("  Object   ", &phrases::subject(report, finding));
    console.item("  Problem  ", &finding.message);
    let label = |name, position| format!("  {:9}", if position == 0 { name } else { "" });
    for (position, (name, value)) in phrases::facts(finding).into_iter().enumerate() {
        console.item(&label("Evidence", position), &format!("{name}: {value}"));
    }
    if !finding.fix.is_empty() {
        console.item("  ", "Fix");
    }
    for step in finding.fix_steps() {
        match step {
            FixStep::Advice(advice) => console.item("    ", advice),
            FixStep::Command(command) => console.command(6, command),
        }
    }
    if !finding.verify.is_empty() {
        console.item("  ", "Confirm");
        console.command(6, &finding.verify);
    }
    if !others.is_empty() {
        let others = phrases::subjects(report, others, 2 * MOST_LINES);
        console.item("  Also     ", &format!("{others}. For their own fixes, add -n NAMESPACE or --report FILE.html."));
    }
    let symptoms = group.symptoms.iter().map(|each| brief(report, &each.findings));
    for (position, symptom) in some_lines(symptoms, MOST_LINES).iter().enumerate() {
        console.item(&label("Symptoms", position), symptom);
    }
}

/// Findings of one check and cause, in a line.
fn brief(report: &Report, findings: &[&Finding]) -> String {
    let Some(first) = findings.first() else { return String::new() };
    let waiver = lead(". Waiver: ", &phrases::waiver(first));
    format!("[{}] {}: {}{waiver}", first.check, first.cause, phrases::subjects(report, findings, 2))
}

fn asides(console: &mut Console, report: &Report) {
    for aside in overview::asides(report) {
        console.gap();
        console.styled(BOLD, &format!("{} ({}): {}", aside.title, aside.findings.len(), aside.meaning));
        let findings = aside.findings.iter().collect_vec();
        let alike = findings.chunk_by(|a, b| (&a.check, &a.cause, &a.waiver) == (&b.check, &b.cause, &b.waiver));
        console.bullets(alike.map(|findings| brief(report, findings)), MOST_LINES);
    }
    if !report.waiver_notices.is_empty() {
        console.gap();
        console.styled(BOLD, "Waivers to review");
        console.bullets(&report.waiver_notices, 2 * MOST_LINES);
    }
}

/// What was checked, and briefly what was not.
fn coverage(console: &mut Console, report: &Report) {
    console.line(&overview::coverage(report));
    let reasons = [("Skipped", &[Status::Skipped][..]), ("With limits", overview::RAN)].into_iter().flat_map(
        |(label, statuses)| {
            let line = move |(reason, checks)| format!("{label}: {}. {reason}", list_some(checks, 3));
            overview::reasons(report, statuses).into_iter().map(line)
        },
    );
    match reasons.collect_vec() {
        few if few.len() <= FEW_REASONS => few.iter().for_each(|reason| console.line(reason)),
        _ => console.line(&format!("Checks: {}. HTML, JSON and --check ID say why.", overview::gaps(report))),
    }
    for note in &overview::brief_notes(&overview::notes(report)) {
        console.line(note);
    }
}
