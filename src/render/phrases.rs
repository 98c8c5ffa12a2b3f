//! What every format says about a cause or a finding.

use std::cmp::Reverse;
use std::fmt::Display;

use itertools::Itertools;

use crate::report::{Change, Finding, Group, Report, When};
use crate::text::{count, list_some};

/// "Deployment dns in a, b and 7 more": the subjects of some findings, with at most `most` named.
pub(crate) fn subjects(report: &Report, findings: &[&Finding], most: usize) -> String {
    let Some(first) = findings.first().map(|finding| &finding.subject) else { return String::new() };
    let subjects = findings.iter().map(|finding| &finding.subject).unique().collect_vec();
    // "And 1 more" takes as much room as the name.
    let most = if subjects.len() == most + 1 { most + 1 } else { most };
    let names = if subjects.len() == 1 || subjects.iter().any(|each| each.kind != first.kind) {
        list_some(subjects, most).into()
    } else if subjects.iter().all(|each| each.name == first.name) {
        format!("{} {} in {}", first.kind, first.name, list_some(subjects.iter().map(|each| &each.namespace), most))
    } else {
        let paths =
            subjects.iter().map(|each| [&each.namespace, &each.name].into_iter().filter(|part| !part.is_empty()));
        format!("{} {}", first.kind, list_some(paths.map(|path| path.format("/").to_string()), most))
    };
    match report.clusters.len() {
        0 | 1 => names,
        _ => format!("{names}; on {}", list_some(findings.iter().map(|finding| &finding.cluster).unique(), most)),
    }
}

/// A finding's subject, with its cluster if the report has several.
pub(crate) fn subject(report: &Report, finding: &Finding) -> String {
    match report.clusters.len() {
        0 | 1 => finding.subject.to_string(),
        _ => format!("{} on {}", finding.subject, finding.cluster),
    }
}

/// "apps/web.yaml:12 and 3 more". Empty unless the findings are about objects from files.
pub(crate) fn locations(findings: &[&Finding], most: usize) -> String {
    list_some(findings.iter().filter_map(|finding| finding.location.as_ref()), most).into()
}

/// " in apps/web.yaml:12", to follow a subject.
pub(crate) fn location(finding: &Finding) -> String {
    finding.location.as_ref().map(|location| format!(" in {location}")).unwrap_or_default()
}

/// "3 Deployments in 2 namespaces".
pub(crate) fn extent(findings: &[&Finding]) -> String {
    let mut text = kinds(findings.iter().map(|finding| finding.subject.kind.as_str()), 2);
    let in_namespaces = findings.iter().filter(|finding| !finding.subject.namespace.is_empty());
    let namespaces = in_namespaces.map(|finding| (&finding.cluster, &finding.subject.namespace)).unique().count();
    let clusters = findings.iter().map(|finding| &finding.cluster).unique().count();
    for (number, preposition, noun) in [(namespaces, "in", "namespace"), (clusters, "on", "cluster")] {
        if number > 1 {
            text = format!("{text} {preposition} {}", count(number, noun));
        }
    }
    text
}

/// The findings that follow from a cause.
pub(crate) fn symptoms<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Finding> {
    group.symptoms.iter().flat_map(|symptom| &symptom.findings).copied()
}

/// "new", or "2 new, 1 worse": how some findings differ from the baseline, or under `what-if` when they strike.
pub(crate) fn changes<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let (mut all, mut numbers) = (0, [(0, "new"), (0, "worse"), (0, "at once"), (0, "at restart")]);
    for finding in findings {
        all += 1;
        let holds = [
            finding.change == Some(Change::New),
            finding.previous_severity.is_some() && finding.when.is_none(),
            finding.when == Some(When::AtOnce),
            finding.when == Some(When::NextRestart),
        ];
        numbers.iter_mut().zip(holds).for_each(|((number, _), holds)| *number += usize::from(holds));
    }
    numbers
        .iter()
        .find(|(number, _)| *number == all)
        .map_or_else(|| nonzero_counts(numbers, ", "), |(_, word)| (*word).to_owned())
}

/// The same for a cause with its symptoms.
pub(crate) fn group_changes(group: &Group<'_>) -> String {
    changes(group.findings.iter().copied().chain(symptoms(group)))
}

/// A finding's file, evidence, related objects and history, as labels and values.
pub(crate) fn facts(finding: &Finding) -> Vec<(&str, String)> {
    let evidence = finding.evidence.iter().map(|fact| (fact.label.as_ref(), fact.value.to_string()));
    let earlier = if finding.when.is_some() { "severity before" } else { "severity in the baseline" };
    let when = |when| if when == When::AtOnce { "at once" } else { "when a pod is next replaced" };
    let others = [
        finding.when.map(|each| ("happens", when(each).to_owned())),
        (!finding.related.is_empty()).then(|| ("related", finding.related.iter().join(", "))),
        finding.first_seen.map(|time| ("first seen", time.strftime("%Y-%m-%d").to_string())),
        finding.previous_severity.map(|severity| (earlier, severity.to_string())),
    ];
    let file = finding.location.as_ref().map(|location| ("file", location.to_string()));
    file.into_iter().chain(evidence).chain(others.into_iter().flatten()).collect()
}

/// Why a finding is waived, and until when. Empty if it is not.
pub(crate) fn waiver(finding: &Finding) -> String {
    let Some(waiver) = &finding.waiver else { return String::new() };
    waiver.expires.map_or_else(|| waiver.reason.to_string(), |day| format!("{} (until {day})", waiver.reason))
}

/// Splits a manual's text at its backticks, into pieces and whether each is code.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('`').zip([false, true].into_iter().cycle())
}

/// "9 Pods, 2 Nodes and 3 other objects", from the kind of each object, with at most `most` kinds named.
pub(crate) fn kinds<'a>(kinds: impl Iterator<Item = &'a str>, most: usize) -> String {
    let mut sorted = kinds.counts().into_iter().sorted_by_key(|(kind, number)| (Reverse(*number), *kind));
    let mut parts = sorted.by_ref().take(most).map(|(kind, number)| count(number, kind)).collect_vec();
    parts.extend(sorted.map(|(_, number)| number).sum1().map(|number: usize| count(number, "other object")));
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last.into() } else { format!("{} and {last}", parts.iter().join(", ")) }
}

/// The text after its lead-in, or nothing if it is empty.
pub(crate) fn prefixed(lead_in: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{lead_in}{text}") }
}

/// At most `most` lines, and then one that counts the others.
pub(crate) fn some_lines(lines: impl IntoIterator<Item = impl Display>, most: usize) -> Vec<String> {
    let mut lines = lines.into_iter();
    let mut shown = lines.by_ref().take(most).map(|line| line.to_string()).collect_vec();
    shown.extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    shown
}

/// "3 high, 1 low", without the zeros.
pub(crate) fn nonzero_counts<'a>(numbers: impl IntoIterator<Item = (usize, &'a str)>, between: &str) -> String {
    numbers.into_iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).join(between)
}
