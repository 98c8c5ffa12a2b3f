//! The sections of a ticket, as data, so that the HTML page can fill them with just what its filter keeps.

use serde::Serialize;

use super::Markup;
use crate::render::overview;
use crate::report::{About, Report};

/// A ticket is tried with long lists, and then with shorter ones until it fits.
pub(crate) const ATTEMPTS: usize = 3;
pub(crate) const LIST_LENGTHS: [usize; ATTEMPTS] = [100, 20, 5];
/// Of a list about the scan.
pub(crate) const MAX_LINES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Topic {
    Prediction,
    Problems,
    Warnings,
    Versions,
    Notes,
    Summary,
    Results,
    Objects,
    Symptoms,
    SymptomErrors,
    Confirmation,
    Fix,
}

/// What a section has one part for each of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Source {
    Clusters,
    Cause,
    Findings,
    Symptoms,
}

/// `TicketSection` in `ticket.js`. Its texts are markup.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Section {
    /// Left out if there is a topic and nothing to say about it.
    pub opening: String,
    pub topic: Option<Topic>,
    pub source: Source,
    /// How many sources get a part, in each attempt.
    pub lengths: [usize; ATTEMPTS],
    /// Its parts are the lines of one list.
    pub is_list: bool,
    /// Counts the other sources, with `{}` for their number. May be empty.
    pub more: String,
}

impl Section {
    fn fixed(opening: String) -> Self {
        Self {
            opening,
            topic: None,
            source: Source::Cause,
            lengths: [1; ATTEMPTS],
            is_list: false,
            more: String::new(),
        }
    }

    fn blocks(opening: String, topic: Topic, source: Source, lengths: [usize; ATTEMPTS]) -> Self {
        Self { topic: Some(topic), source, lengths, ..Self::fixed(opening) }
    }

    fn list(markup: Markup, opening: String, topic: Topic, source: Source) -> Self {
        let lengths = if source == Source::Clusters { [MAX_LINES; ATTEMPTS] } else { LIST_LENGTHS };
        Self { is_list: true, more: markup.bullet("and {} more"), ..Self::blocks(opening, topic, source, lengths) }
    }
}

/// All that follows the title of a ticket about one cause.
pub(crate) fn of_one_cause(report: &Report, about: Option<&About>, markup: Markup) -> Vec<Section> {
    let heading = vec![Section::fixed(markup.heading(2, "Summary"))];
    let sections =
        [warnings(report, markup), heading, summary(about, markup), version(report, markup), details(about, 2, markup)];
    sections.into_iter().flatten().collect()
}

pub(super) fn warnings(report: &Report, markup: Markup) -> Vec<Section> {
    let unread = "The scan was incomplete, so there may be more than is shown here.";
    let warnings = [
        (Topic::Prediction, "This is a prediction. The change has not been made."),
        (Topic::Problems, overview::problems_heading(report, unread)),
        (Topic::Warnings, overview::NOT_EXAMINED),
    ];
    warnings.map(|(topic, warning)| Section::list(markup, markup.strong(warning), topic, Source::Clusters)).into()
}

pub(super) fn summary(about: Option<&About>, markup: Markup) -> Vec<Section> {
    let why = about.map(|about| Section::fixed(markup.prose(&about.why)));
    [Section::blocks(String::new(), Topic::Summary, Source::Cause, [1; ATTEMPTS])].into_iter().chain(why).collect()
}

pub(super) fn version(report: &Report, markup: Markup) -> Vec<Section> {
    let list = |heading, topic| Some(Section::list(markup, markup.heading(2, heading), topic, Source::Clusters));
    let redacted = report.redaction.as_ref().map(|_| Section::fixed(markup.text(overview::REDACTED)));
    [list("Version", Topic::Versions), redacted, list("Notes on what was read", Topic::Notes)]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn details(about: Option<&About>, level: usize, markup: Markup) -> Vec<Section> {
    let heading = |text| markup.heading(level, text);
    let expected =
        |about: &About| Section::fixed([heading("Expected results"), markup.prose(&about.expected)].join("\n\n"));
    let others = [
        Section::list(markup, heading("Affected objects"), Topic::Objects, Source::Findings),
        Section::list(markup, heading("Symptoms"), Topic::Symptoms, Source::Symptoms),
        Section::blocks(String::new(), Topic::SymptomErrors, Source::Symptoms, [100, 20, 1]),
        Section::blocks(heading("How to confirm"), Topic::Confirmation, Source::Findings, [5, 3, 1]),
        Section {
            more: "The HTML and CSV reports have the fixes for {} more.".into(),
            ..Section::blocks(heading("Suggested fix"), Topic::Fix, Source::Findings, [50, 10, 2])
        },
    ];
    let results = Section::blocks(heading("Actual results"), Topic::Results, Source::Findings, [3, 1, 1]);
    [results].into_iter().chain(about.map(expected)).chain(others).collect()
}
