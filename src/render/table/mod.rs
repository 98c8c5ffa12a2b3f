//! The report for a terminal: one row for each thing to fix.

mod explanation;
mod footer;
pub(crate) mod sccs;
pub(crate) mod uids;
mod writer;

use anstyle::{AnsiColor, Style};
use comfy_table::{Attribute, Cell, CellAlignment, Color};
use itertools::Itertools;
use textwrap::core::display_width;

pub(crate) use self::writer::whole_words;
use self::writer::{Writer, cell, separate_rows, wrapped};
use super::phrases::{self, prefixed, some_lines};
use super::{Rerun, Terminal, alerts, overview, title};
use crate::report::{Finding, Group, Report, Severity, Status, short_id};
use crate::text::{count, list_some};

/// From this width on, check and subjects get columns of their own.
const WIDE: u16 = 140;
/// A terminal's scrollback holds no more.
const MAX_ROWS: usize = 1000;
/// The length of every list around the table.
const MAX_LINES: usize = 5;
/// Of an alert's message.
const MAX_ALERT_BYTES: usize = 160;

const BOLD: Style = Style::new().bold();

pub(crate) fn text(report: &Report, terminal: Terminal, rerun: &Rerun) -> String {
    let groups = report.groups();
    let mut writer = Writer::new(terminal);
    answer(&mut writer, report);
    heading(&mut writer, report);
    if !groups.is_empty() {
        causes(&mut writer, report, &groups);
    }
    let unexplained = explanation::write(&mut writer, report, &groups);
    firing_alerts(&mut writer, report);
    other_findings(&mut writer, report);
    footer::next_commands(&mut writer, report, &groups, unexplained, rerun);
    footer::coverage(&mut writer, report);
    overview::remarks(report).for_each(|line| writer.line(&line));
    writer.styled(BOLD, &overview::summary(report, groups.len()));
    writer.text
}

fn answer(writer: &mut Writer, report: &Report) {
    if report.is_what_if() {
        for line in &some_lines(overview::answers(report), 2 * MAX_LINES) {
            writer.styled(BOLD, line);
        }
        writer.bullets(overview::consequences(report), 4 * MAX_LINES);
        writer.gap();
    }
}

/// The clusters, and what could not be read in them.
fn heading(writer: &mut Writer, report: &Report) {
    for line in &some_lines(overview::clusters(report), MAX_LINES) {
        writer.styled(BOLD, line);
    }
    for line in &some_lines(overview::scopes(report), MAX_LINES) {
        writer.line(line);
    }
    let problems = overview::problems(report);
    if !problems.is_empty() {
        writer.gap();
        let heading = overview::problems_heading(report, "Incomplete: there may be more than is shown here.");
        writer.styled(AnsiColor::Yellow.on_default().bold(), heading);
        writer.bullets(problems, 2 * MAX_LINES);
        let checks = overview::checks_with(report, &[Status::Incomplete]);
        if !checks.is_empty() {
            writer.item("  ", &format!("This affects {}.", list_some(checks, MAX_LINES)));
        }
    }
    let warnings = overview::warnings(report);
    if !warnings.is_empty() {
        writer.gap();
        writer.styled(AnsiColor::Yellow.on_default().bold(), overview::NOT_EXAMINED);
        writer.bullets(warnings, 2 * MAX_LINES);
    }
}

fn causes(writer: &mut Writer, report: &Report, groups: &[Group<'_>]) {
    let shown = &groups[..groups.len().min(MAX_ROWS)];
    let headlines = shown.iter().map(title::with_impact).collect_vec();
    let severity = |group: &Group<'_>| {
        [group.severity.to_string(), short_id(&group.id()).to_owned(), phrases::group_changes(group)]
    };
    let severities = shown.iter().map(severity).collect_vec();
    let longest = |words: &mut dyn Iterator<Item = &str>| words.map(display_width).max().unwrap_or_default();
    let leading = longest(&mut severities.iter().flatten().map(String::as_str).chain(["SEVERITY"])) + "  COUNT  ".len();
    let room = usize::from(writer.width).saturating_sub(leading);
    let half = room.saturating_sub(longest(&mut shown.iter().map(|group| clip(group.check))) + 4) / 2;
    // A name is never split, so that it can be searched for. Only in the last column can it overflow without harm.
    let is_wide = writer.width >= WIDE && longest(&mut headlines.iter().flat_map(|line| line.split(' '))) <= half;
    let headings: &[_] = if is_wide { &["CHECK", "CAUSE", "OBJECTS"] } else { &["CAUSE, CHECK AND OBJECTS"] };
    let mut table = writer.table(["SEVERITY\nAND ID", "COUNT"].iter().chain(headings).copied());
    separate_rows(&mut table);
    for ((group, headline), severity) in shown.iter().zip(headlines).zip(severities) {
        let mut row =
            vec![colored(cell(severity), group.severity), Cell::new(group.total()).set_alignment(CellAlignment::Right)];
        let subjects = phrases::subjects(report, &group.findings, if is_wide { 3 } else { 2 });
        let (locations, symptoms) = (phrases::locations(&group.findings, 2), symptom_checks(group));
        if is_wide {
            row.extend([
                cell([clip(group.check)]),
                wrapped(&[headline, symptoms], half),
                wrapped(&[subjects, locations], half),
            ]);
        } else {
            let is_in_title = group.findings.len() == 1 && headline.contains(&subjects);
            let (first, second) = if is_in_title { (locations, String::new()) } else { (subjects, locations) };
            row.push(wrapped(&[headline, format!("[{}] {first}", group.check), second, symptoms], room));
        }
        table.add_row(row);
    }
    writer.show(&table);
    if let Some(rest @ [_, ..]) = groups.get(MAX_ROWS..) {
        writer.line(&format!("Left out: {}. -o csv lists every finding.", count(rest.len(), "more cause")));
    }
}

/// The check's column never wraps, so an overlong id would push the others off the screen.
fn clip(check: &str) -> &str {
    &check[..check.floor_char_boundary(40)]
}

fn symptom_checks(group: &Group<'_>) -> String {
    let numbers = phrases::symptoms(group).map(|finding| finding.check.as_ref()).counts();
    let checks = group.symptoms.iter().map(|symptom| symptom.check).unique();
    prefixed("↳ ", &list_some(checks.map(|check| format!("{} {check}", numbers[check])), MAX_LINES))
}

fn colored(cell: Cell, severity: Severity) -> Cell {
    match severity {
        Severity::Critical => cell.fg(Color::Red).add_attribute(Attribute::Bold),
        Severity::High => cell.fg(Color::Red),
        Severity::Medium => cell.fg(Color::DarkYellow),
        Severity::Low => cell,
    }
}

/// Findings of one check and cause, in a line.
fn brief(report: &Report, findings: &[&Finding]) -> String {
    let Some(first) = findings.first() else { return String::new() };
    let waiver = prefixed(". Waiver: ", &phrases::waiver(first));
    let location = if findings.len() == 1 { phrases::location(first) } else { String::new() };
    let fault = match (findings, &report.clusters[..]) {
        ([_], [_]) if location.is_empty() => title::of(findings),
        _ => format!("{}{location}: {}", phrases::subjects(report, findings, 2), first.cause),
    };
    format!("{} [{}] {fault}{waiver}", short_id(&Group::id_of(findings)), first.check)
}

fn firing_alerts(writer: &mut Writer, report: &Report) {
    let groups = alerts::groups(report);
    if !groups.is_empty() {
        writer.gap();
        writer.styled(BOLD, &format!("{} ({}): {}", alerts::TITLE, alerts::counts(&groups), alerts::MEANING));
        writer.bullets(groups.iter().map(|group| group.line(MAX_ALERT_BYTES)), 2 * MAX_LINES);
    }
}

fn other_findings(writer: &mut Writer, report: &Report) {
    for other in overview::other_findings(report) {
        writer.gap();
        writer.styled(BOLD, &format!("{} ({}): {}", other.title, other.findings.len(), other.meaning));
        let findings = other.findings.iter().collect_vec();
        let alike = findings.chunk_by(|a, b| (&a.check, &a.cause, &a.waiver) == (&b.check, &b.cause, &b.waiver));
        writer.bullets(alike.map(|findings| brief(report, findings)), 2 * MAX_LINES);
    }
    if !report.waiver_notices.is_empty() {
        writer.gap();
        writer.styled(BOLD, "Waivers to review");
        writer.bullets(&report.waiver_notices, 2 * MAX_LINES);
    }
}
