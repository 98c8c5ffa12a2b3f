//! Causes and findings as the page shows them. Handlebars and the page's script read the same fields.

use std::borrow::Cow;

use serde::Serialize;

use crate::render::phrases;
use crate::report::{Finding, FixStep, Group, Report, Severity, Subject};
use crate::text::{count, printable};

/// The script sets text without escaping it, so it is cleaned here.
#[derive(Default, Serialize)]
struct Text<'a>(Cow<'a, str>);

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(printable(text))
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Self(printable(&text).into_owned().into())
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CauseView<'a> {
    /// Depends only on check and cause, so a link holds from one night's report to the next.
    anchor: String,
    severity: Severity,
    check: Text<'a>,
    headline: Text<'a>,
    spread: Text<'a>,
    reach: Text<'a>,
    news: String,
    why: Vec<Span<'a>>,
    findings: Vec<FindingView<'a>>,
    more_findings: String,
    symptoms: Vec<FindingView<'a>>,
    more_symptoms: String,
}

/// Words, or else code.
#[derive(Default, Serialize)]
struct Span<'a> {
    words: Text<'a>,
    code: Text<'a>,
}

#[derive(Default, Serialize)]
pub struct FindingView<'a> {
    id: Text<'a>,
    severity: Severity,
    check: Text<'a>,
    cluster: Text<'a>,
    namespace: Text<'a>,
    subject: Text<'a>,
    /// For a symptom, its own cause.
    note: Text<'a>,
    news: String,
    message: Text<'a>,
    facts: Vec<Fact<'a>>,
    fix: Vec<Span<'a>>,
    verify: Text<'a>,
}

#[derive(Default, Serialize)]
struct Fact<'a> {
    label: Text<'a>,
    value: Text<'a>,
}

impl<'a> Span<'a> {
    fn new((text, is_code): (&'a str, bool)) -> Self {
        if is_code {
            Self { code: text.into(), ..Self::default() }
        } else {
            Self { words: text.into(), ..Self::default() }
        }
    }
}

impl<'a> CauseView<'a> {
    /// Without its findings.
    fn new(report: &'a Report, group: &Group<'a>) -> Self {
        let cause = Subject { name: group.cause.to_owned(), ..Subject::default() };
        let about = report.about.get(group.check);
        Self {
            anchor: format!("cause-{}", Finding::id_of("", group.check, cause.as_ref())),
            severity: group.severity,
            check: group.check.into(),
            headline: phrases::headline(group).into(),
            spread: phrases::spread(&group.findings).into(),
            reach: phrases::reach(report, group).into(),
            news: phrases::group_news(group),
            why: about.into_iter().flat_map(|about| phrases::spans(&about.why)).map(Span::new).collect(),
            ..Self::default()
        }
    }

    /// With its first findings and symptoms.
    pub fn with_first(report: &'a Report, group: &Group<'a>, most: usize) -> Self {
        let more = |all: usize| match all.saturating_sub(most) {
            0 => String::new(),
            more => format!("{} named at the end of the findings.", count(more, "more object")),
        };
        Self {
            findings: group.findings.iter().take(most).map(|each| FindingView::new(report, each, false)).collect(),
            more_findings: more(group.findings.len()),
            symptoms: phrases::symptoms(group).take(most).map(|each| FindingView::new(report, each, true)).collect(),
            more_symptoms: more(group.total() - group.findings.len()),
            ..Self::new(report, group)
        }
    }

    /// One empty item in every list, as a pattern for the script.
    pub fn blank() -> Self {
        let finding =
            || FindingView { facts: vec![Fact::default()], fix: vec![Span::default()], ..FindingView::default() };
        Self { why: vec![Span::default()], findings: vec![finding()], symptoms: vec![finding()], ..Self::default() }
    }

    pub fn shown(&self) -> usize {
        self.findings.len() + self.symptoms.len()
    }
}

impl<'a> FindingView<'a> {
    fn new(report: &Report, finding: &'a Finding, is_symptom: bool) -> Self {
        let step = |step: &'a FixStep| match step {
            FixStep::Advice(advice) => Span::new((&**advice, false)),
            FixStep::Command(command) => Span { code: command.to_string().into(), ..Span::default() },
        };
        let fact = |(label, value): (&'a str, String)| Fact { label: label.into(), value: value.into() };
        Self {
            id: finding.id.as_str().into(),
            severity: finding.severity,
            check: finding.check[..].into(),
            cluster: finding.cluster.as_str().into(),
            namespace: finding.subject.effective_namespace().into(),
            subject: phrases::subject(report, finding).into(),
            note: if is_symptom { finding.cause[..].into() } else { Text::default() },
            news: phrases::news([finding]),
            message: finding.message[..].into(),
            facts: phrases::facts(finding).into_iter().map(fact).collect(),
            fix: finding.fix.0.iter().map(step).collect(),
            verify: finding.verify.to_string().into(),
        }
    }
}

/// A finding and its place on the page.
pub struct Record<'a> {
    pub group: &'a Group<'a>,
    /// The position of `group`.
    pub cause: usize,
    pub finding: &'a Finding,
    pub is_symptom: bool,
    /// Its position among the findings, or the symptoms, of `group`.
    pub rank: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordView<'a> {
    cause: usize,
    /// The first finding of a cause brings the cause with it.
    opens: Option<CauseView<'a>>,
    is_symptom: bool,
    finding: FindingView<'a>,
}

impl<'a> Record<'a> {
    pub fn view(&self, report: &'a Report) -> RecordView<'a> {
        let &Self { group, cause, finding, is_symptom, rank } = self;
        let opens = (rank == 0 && !is_symptom).then(|| CauseView::new(report, group));
        RecordView { cause, opens, is_symptom, finding: FindingView::new(report, finding, is_symptom) }
    }
}
