//! What a scan, a cause and a finding each add to the sections of a ticket.

use itertools::Itertools;
use serde::Serialize;

use super::Markup;
use super::outline::{MAX_LINES, Topic};
use crate::render::overview;
use crate::render::phrases::{self, prefixed, some_lines};
use crate::report::{Evidence, Finding, FixStep, Group, Report, Severity, short_hash, short_id};

const MAX_FACTS: usize = 50;

/// `TicketPart` in `ticket.js`. Its texts are markup.
#[derive(Serialize)]
pub(crate) struct Part {
    text: String,
    /// Keys, each with a shorter text. The first key that the part before has too selects its text.
    repeats: Vec<(String, String)>,
}

impl Part {
    pub(crate) fn new(text: String) -> Option<Self> {
        (!text.is_empty()).then_some(Self { text, repeats: Vec::new() })
    }

    /// It reads as `shorter` after a part that has the same `content`.
    fn or_if_repeated<'a>(mut self, content: impl IntoIterator<Item = &'a str>, shorter: String) -> Self {
        self.repeats.push((short_hash(content), shorter));
        self
    }

    pub(super) fn after(&self, before: Option<&Self>) -> &str {
        let mut pairs = self.repeats.iter().zip(before.into_iter().flat_map(|before| &before.repeats));
        pairs.find(|((key, _), (earlier, _))| key == earlier).map_or(&self.text, |((_, shorter), _)| shorter)
    }
}

/// The lines of each list about the scan.
pub(crate) fn of_scan(report: &Report) -> [(Topic, Vec<String>); 5] {
    let versions = [some_lines(overview::clusters(report), MAX_LINES), some_lines(overview::scopes(report), MAX_LINES)];
    let prediction = [overview::answers(report), overview::consequences(report)].concat();
    [
        (Topic::Prediction, some_lines(prediction, 3 * MAX_LINES)),
        (Topic::Problems, some_lines(overview::problems(report), MAX_LINES)),
        (Topic::Warnings, some_lines(overview::warnings(report), MAX_LINES)),
        (Topic::Versions, versions.concat()),
        (Topic::Notes, overview::brief_notes(&overview::notes(report))),
    ]
}

/// The parts of one cause.
pub(crate) struct Parts<'a> {
    pub report: &'a Report,
    pub group: &'a Group<'a>,
    pub markup: Markup,
}

impl Parts<'_> {
    pub(crate) fn summary(&self) -> Option<Part> {
        let Group { severity, check, findings, .. } = self.group;
        let lead_in = if self.report.is_what_if() { " When: " } else { " Since the baseline: " };
        let changes = prefixed(lead_in, &phrases::group_changes(self.group));
        let (extent, stop) = (phrases::extent(findings), if changes.is_empty() { "" } else { "." });
        Part::new(
            self.markup.text(&format!(
                "Severity {severity}: {extent}, found by the cluster-audit check {check}.{changes}{stop}"
            )),
        )
    }

    /// For a ticket about some of its findings, of which the worst has this severity.
    pub(crate) fn partial_summary(&self, severity: Severity) -> Option<Part> {
        Part::new(self.markup.text(&format!(
            "Severity {severity}, found by the cluster-audit check {}. This ticket covers only some of the objects that \
             this cause affects.",
            self.group.check
        )))
    }

    pub(crate) fn of_finding(&self, topic: Topic, finding: &Finding) -> Option<Part> {
        match topic {
            Topic::Results => self.results(finding),
            Topic::Objects => Part::new(self.markup.list([self.name(finding)])),
            Topic::Symptoms => Part::new(self.markup.list([format!(
                "{} ({})",
                statement(&self.name(finding), finding),
                finding.check
            )])),
            Topic::SymptomErrors => self.symptom_errors(finding),
            Topic::Confirmation if !finding.verify.is_empty() => {
                let command = self.markup.command(&finding.verify);
                Some(Part::new(command.clone())?.or_if_repeated([&*command], String::new()))
            }
            Topic::Fix => self.fix(finding),
            _ => None,
        }
    }

    fn name(&self, finding: &Finding) -> String {
        let changes = prefixed(", ", &phrases::changes([finding]));
        format!("{}{}{changes}", phrases::subject(self.report, finding), phrases::location(finding))
    }

    /// The findings share a cause, so the errors of one stand for all.
    fn results(&self, finding: &Finding) -> Option<Part> {
        let errors = errors(finding).collect_vec();
        let facts =
            phrases::facts(finding).into_iter().filter(|(_, value)| !errors.iter().any(|each| each.value == *value));
        let facts = facts
            .map(|(label, value)| format!("{label}: {value}"))
            .chain([format!("finding: {}", short_id(&finding.id))]);
        let problem = self.markup.text(&statement(&phrases::subject(self.report, finding), finding));
        let without_errors = blocks([problem, self.markup.list(some_lines(facts, MAX_FACTS))]);
        let quoted =
            errors.iter().map(|error| self.quote(&format!("In the cluster's own words ({}):", error.label), error));
        let part = Part::new(blocks([without_errors.clone()].into_iter().chain(quoted)))?;
        Some(if errors.is_empty() { part } else { part.or_if_repeated([], without_errors) })
    }

    /// Of each check among the symptoms, one example stands for all.
    fn symptom_errors(&self, symptom: &Finding) -> Option<Part> {
        let of_cause = self.group.findings.iter().take(1).flat_map(|finding| errors(finding));
        let is_new = |error: &&Evidence| {
            !of_cause.clone().any(|known| known.value.contains(&*error.value) || opening(known).eq(opening(error)))
        };
        let lead_in =
            |error: &Evidence| format!("In the cluster's own words ({} of {}):", error.label, symptom.subject);
        let quoted = errors(symptom).filter(is_new).map(|error| self.quote(&lead_in(error), error));
        let part = Part::new(blocks(quoted))?.or_if_repeated([&*symptom.check], String::new());
        Some(part.or_if_repeated(errors(symptom).filter(is_new).flat_map(opening), String::new()))
    }

    fn quote(&self, lead_in: &str, error: &Evidence) -> String {
        blocks([self.markup.text(lead_in), self.markup.verbatim(&error.value)])
    }

    fn fix(&self, finding: &Finding) -> Option<Part> {
        let step = |step: &FixStep| match step {
            // Backticks mark code only in our own wording.
            FixStep::Advice(advice) if advice.parts().all(|(piece, class)| class.is_none() || !piece.contains('`')) => {
                (false, self.markup.prose(advice))
            }
            FixStep::Advice(advice) => (false, self.markup.text(advice)),
            FixStep::Command(command) => (true, self.markup.command(command)),
        };
        let steps = finding.fix.0.iter().map(step).collect_vec();
        let all = blocks(steps.iter().map(|(_, text)| text.clone()));
        if self.group.findings.len() == 1 || all.is_empty() {
            return Part::new(all);
        }
        let subject = phrases::subject(self.report, finding);
        let lead_in = |words: &str, end: &str| self.markup.text(&format!("{words} {subject}{end}"));
        let commands = steps.iter().filter(|(is_command, _)| *is_command).map(|(_, text)| text.clone());
        let advice = steps.iter().map(|(is_command, text)| if *is_command { "" } else { text });
        let part = Part::new(blocks([lead_in("For", ":"), all.clone()]))?;
        let part = part.or_if_repeated([&*all], lead_in("The same goes for", "."));
        Some(part.or_if_repeated(advice, blocks([lead_in("Likewise for", ":")].into_iter().chain(commands))))
    }
}

/// The cluster's own messages among the evidence.
fn errors(finding: &Finding) -> impl Iterator<Item = &Evidence> + Clone {
    finding.evidence.iter().filter(|each| each.verbatim).unique_by(|each| &each.value)
}

/// Messages that start alike differ only in the pod or the attempt that they name later on.
fn opening(error: &Evidence) -> impl Iterator<Item = &str> {
    error.value.split(' ').take(8)
}

/// The message after the object's name, unless it starts with that itself.
fn statement(name: &str, Finding { subject, message, .. }: &Finding) -> String {
    match message.strip_prefix(&format!("{} {} ", subject.kind, subject.name)) {
        Some(rest) => format!("{name}: It {rest}"),
        None => format!("{name}: {message}"),
    }
}

fn blocks(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).join("\n\n")
}
