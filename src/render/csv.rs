//! One row for each finding, safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use super::{overview, phrases};
use crate::report::{Finding, Report};
use crate::text::printable;

type Column = (&'static str, fn(&Finding) -> Cow<'_, str>);

const COLUMNS: [Column; 16] = [
    ("severity", |finding| finding.severity.name().into()),
    ("check", |finding| cell(&finding.check)),
    ("cluster", |finding| cell(&finding.cluster)),
    ("kind", |finding| cell(&finding.subject.kind)),
    ("namespace", |finding| cell(&finding.subject.namespace)),
    ("name", |finding| cell(&finding.subject.name)),
    ("cause", |finding| cell(&finding.cause)),
    ("message", |finding| cell(&finding.message)),
    ("evidence", |finding| lines(finding.evidence.iter().map(|fact| format!("{}: {}", fact.label, fact.value)))),
    ("related", |finding| lines(finding.related.iter().map(ToString::to_string))),
    ("fix", |finding| lines(finding.fix.0.iter().map(ToString::to_string))),
    ("verify", |finding| lines([finding.verify.to_string()].into_iter())),
    ("id", |finding| cell(&finding.id)),
    ("caused_by", |finding| cell(finding.caused_by.as_deref().unwrap_or_default())),
    ("change", |finding| change(finding).into()),
    ("first_seen", |finding| finding.first_seen.map(|time| time.to_string()).unwrap_or_default().into()),
];

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let complete = overview::is_complete(report).to_string();
    writer.write_record(COLUMNS.iter().map(|(name, _)| *name).chain(["scan_complete", "path", "line"]))?;
    for finding in &report.findings {
        for (_, value) in COLUMNS {
            writer.write_field(value(finding).as_bytes())?;
        }
        let (path, line) =
            finding.location.as_ref().map(|at| (cell(&at.path), at.line.to_string())).unwrap_or_default();
        writer.write_record([&*complete, &path, &line])?;
    }
    Ok(writer.flush()?)
}

fn change(finding: &Finding) -> String {
    if finding.is_new_or_worse() { phrases::changes([finding]) } else { "unchanged".to_owned() }
}

fn lines<'a>(lines: impl Iterator<Item = impl AsRef<str>>) -> Cow<'a, str> {
    lines.map(|line| cell(line.as_ref()).into_owned()).join("\n").into()
}

/// Text that no spreadsheet takes for a formula.
pub(crate) fn cell(text: &str) -> Cow<'_, str> {
    const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let mut text = printable(text);
    // Where the decimal mark is a comma, spreadsheets split at semicolons. A quotation mark in the place of this
    // space would undo the quoting of a command.
    if text.split(';').skip(1).any(|piece| piece.starts_with(FORMULA)) {
        text = FORMULA.iter().fold(text, |text, sign| text.replace(&format!(";{sign}"), &format!("; {sign}")).into());
    }
    if text.trim_start().starts_with(FORMULA) { format!("'{text}").into() } else { text }
}
