//! The title of a cause. It starts with a capital, names the object, and counts what is affected.

use std::collections::HashSet;

use itertools::Itertools;

use super::phrases::{extent, kinds, symptoms};
use crate::model::Kind;
use crate::report::{Finding, Group, Subject};
use crate::text::plural;

/// "The kubelet on node worker-3 has stopped (affects 14 workloads and 3 Services)".
pub(crate) fn with_impact<'a>(group: &Group<'a>) -> String {
    let object = |finding: &'a Finding| (&finding.cluster, &finding.subject);
    let mut others: HashSet<_> = symptoms(group).map(object).collect();
    for finding in &group.findings {
        others.remove(&object(finding));
    }
    if others.is_empty() {
        return of(&group.findings);
    }
    let nouns = others.into_iter().map(|(_, subject)| noun(&subject.kind));
    format!("{} (affects {})", of(&group.findings), kinds(nouns, 3))
}

pub(crate) const WORKLOAD: &str = "workload";

/// What affected objects of that kind are counted as.
pub(crate) fn noun(kind: &str) -> &str {
    if Kind::from_name(kind).is_some_and(|kind| Kind::PODS_AND_WORKLOADS.contains(&kind)) { WORKLOAD } else { kind }
}

/// For findings that share a cause.
pub(crate) fn of(findings: &[&Finding]) -> String {
    let Some(Finding { cause, subject, .. }) = findings.first() else { return String::new() };
    let subjects = || findings.iter().map(|finding| &finding.subject);
    let has_one_name = subjects().all(|each| (&each.kind, &each.name) == (&subject.kind, &subject.name));
    let is_one = subjects().all_equal();
    let object = if is_one { subject.to_string() } else { format!("{} {}", subject.kind, subject.name) };
    let kinds = plural(&subject.kind);
    match with_object(cause, subject, &object).filter(|_| has_one_name) {
        Some(named) if starts_with_a_word(&named) => capitalised(&named),
        _ if is_one => format!("{object}: {cause}"),
        _ if has_one_name => format!("{object} in {} namespaces: {cause}", subjects().unique().count()),
        _ if cause.split(' ').next().is_some_and(|word| word.eq_ignore_ascii_case(&kinds)) => capitalised(cause),
        _ => format!("{}: {cause}", extent(findings)),
    }
}

/// For any of the findings that share the cause.
pub(crate) fn without_objects(cause: &str) -> String {
    if starts_with_a_word(cause) { capitalised(cause) } else { format!("Several objects: {cause}") }
}

/// The cause with `object` in the place of its own, shorter mention of the subject, if it has one.
fn with_object(cause: &str, Subject { kind, name, .. }: &Subject, object: &str) -> Option<String> {
    let words = cause.split(' ').collect_vec();
    let is_kind = |position: usize| words.get(position).is_some_and(|word| word.eq_ignore_ascii_case(kind));
    // Elsewhere, a name such as `ingress` may be an ordinary word, or that of a container.
    let mention = |(position, word): (usize, &&str)| match position.checked_sub(1) {
        _ if word != name => None,
        Some(before) if is_kind(before) => Some(before..=position),
        Some(before) if words[before] != "of" => None,
        _ => Some(position..=position),
    };
    let by_kind = (words[0] == "the" && is_kind(1)).then_some(0..=1);
    let range =
        words.iter().enumerate().filter_map(mention).min_by_key(|range| range.start() == range.end()).or(by_kind)?;
    Some([&words[..*range.start()], &[object], &words[range.end() + 1..]].concat().join(" "))
}

/// A capital would falsify a name or a field.
fn starts_with_a_word(cause: &str) -> bool {
    let word = cause.split(' ').next().unwrap_or_default();
    word.starts_with(char::is_uppercase) || word.chars().all(|each| each.is_ascii_lowercase())
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[test]
fn a_title_starts_with_a_capital_and_names_its_object_once() {
    let title = |cause: &'static str, objects: &[(&str, &str)]| {
        let finding = |(namespace, name): &(&str, &str)| Finding {
            subject: Subject { kind: "Deployment".into(), namespace: (*namespace).into(), name: (*name).into() },
            cause: cause.into(),
            ..Finding::default()
        };
        of(&objects.iter().map(finding).collect_vec().iter().collect_vec())
    };
    assert_eq!(title("the pods of web-1 crash", &[("a", "web-1")]), "The pods of Deployment a/web-1 crash");
    assert_eq!(title("container db of db fails", &[("a", "db")]), "Container db of Deployment a/db fails");
    assert_eq!(title("the Deployment is stuck", &[("a", "db")]), "Deployment a/db is stuck");
    assert_eq!(title("Deployment db is stuck", &[("a", "db")]), "Deployment a/db is stuck");
    assert_eq!(title("deployments clash", &[("a", "db"), ("a", "web")]), "Deployments clash");
    assert_eq!(title("web runs as root", &[("a", "web"), ("b", "web")]), "Deployment web runs as root");
    assert_eq!(title("no ingress is allowed", &[("a", "ingress")]), "Deployment a/ingress: no ingress is allowed");
    assert_eq!(
        title("hostPort of web-1 is taken", &[("a", "web-1")]),
        "Deployment a/web-1: hostPort of web-1 is taken"
    );
    assert_eq!(title("no node fits", &[("a", "web"), ("b", "web")]), "Deployment web in 2 namespaces: no node fits");
    assert_eq!(title("no node fits", &[("a", "web"), ("a", "db")]), "2 Deployments: no node fits");
}
