//! The title of a cause. It starts with a capital, names the object, and counts what is affected.

use std::collections::HashSet;

use itertools::Itertools;

use super::phrases::{extent, kinds, symptoms};
use crate::model::Kind;
use crate::report::{Finding, Group, Subject};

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
    if has_one_name && cause.strip_prefix(&subject.name).is_some_and(|rest| rest.starts_with(' ')) {
        format!("{} {cause}", subject.kind)
    } else if has_one_name && names(cause, subject) && starts_with_a_word(cause) {
        capitalised(cause)
    } else if subjects().all_equal() {
        format!("{subject}: {cause}")
    } else if has_one_name {
        format!("{} {} in {} namespaces: {cause}", subject.kind, subject.name, subjects().unique().count())
    } else {
        format!("{}: {cause}", extent(findings))
    }
}

/// For any of the findings that share the cause.
pub(crate) fn without_objects(cause: &str) -> String {
    if starts_with_a_word(cause) { capitalised(cause) } else { format!("Several objects: {cause}") }
}

fn names(cause: &str, Subject { kind, name, .. }: &Subject) -> bool {
    // A name such as `ingress` may stand there as an ordinary word.
    let is_a_word = name.chars().all(char::is_alphabetic);
    let words = cause.split([' ', '/']).map(|word| word.trim_end_matches([',', ':', ';']));
    words.tuple_windows().any(|(before, word)| word == name && (!is_a_word || before.eq_ignore_ascii_case(kind)))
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
    assert_eq!(title("the pods of web-1 crash", &[("a", "web-1")]), "The pods of web-1 crash");
    assert_eq!(title("web runs as root", &[("a", "web"), ("b", "web")]), "Deployment web runs as root");
    assert_eq!(title("no ingress is allowed", &[("a", "ingress")]), "Deployment a/ingress: no ingress is allowed");
    assert_eq!(
        title("hostPort of web-1 is taken", &[("a", "web-1")]),
        "Deployment a/web-1: hostPort of web-1 is taken"
    );
    assert_eq!(title("no node fits", &[("a", "web"), ("b", "web")]), "Deployment web in 2 namespaces: no node fits");
    assert_eq!(title("no node fits", &[("a", "web"), ("a", "db")]), "2 Deployments: no node fits");
}
