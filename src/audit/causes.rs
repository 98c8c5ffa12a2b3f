//! Links symptoms to their causes.

use std::collections::HashMap;

use itertools::Itertools;

use crate::report::{Evidence, Finding, Report};
use crate::text::list_some;

const MAX_OTHER_CAUSES: usize = 5;
const MAX_NAMED: usize = 20;

/// The ids of the findings that would explain one, best first.
pub(crate) struct Candidates {
    pub causes: Vec<String>,
    /// Those that each explain a part of it.
    pub partial_causes: Vec<String>,
}

/// Sets `caused_by` of each finding, from the candidates at its position.
pub(crate) fn link(findings: &mut [Finding], candidates: &[Candidates]) {
    let positions: HashMap<_, _> = findings.iter().enumerate().map(|(position, each)| (&each.id, position)).collect();
    let mut cause_of: Vec<Option<usize>> = vec![None; findings.len()];
    let mut others = Vec::new();
    for (symptom, candidate) in candidates.iter().enumerate() {
        // A webhook's own pods can be refused by that webhook: the link that would close a loop is left out.
        let makes_no_loop = |cause: &usize| chain(&cause_of, *cause).all(|link| link != symptom);
        let mut causes = candidate.causes.iter().filter_map(|id| positions.get(id).copied()).unique();
        let cause = causes.by_ref().find(makes_no_loop);
        cause_of[symptom] = cause;
        others.push(causes.take(MAX_OTHER_CAUSES).map(|other| findings[other].id.clone()).collect());
    }
    let mut partial_links = Vec::new();
    for (symptom, candidate) in candidates.iter().enumerate().filter(|(_, each)| !each.partial_causes.is_empty()) {
        let root = |id: &String| chain(&cause_of, *positions.get(id)?).last().filter(|root| *root != symptom);
        let known = candidate.partial_causes.iter().filter_map(root).collect_vec();
        let roots = Some(&known).filter(|known| known.len() == candidate.partial_causes.len());
        // Findings with one check and cause are one thing to fix.
        let row = |root: &usize| (&findings[*root].check, &findings[*root].cause);
        let shared = roots.filter(|roots| roots.iter().map(row).all_equal()).map(|roots| roots[0]);
        cause_of[symptom] = cause_of[symptom].or(shared);
        partial_links
            .extend(known.into_iter().unique().filter(|_| cause_of[symptom].is_none()).map(|root| (root, symptom)));
    }
    for (symptom, others) in others.into_iter().enumerate() {
        findings[symptom].other_causes = others;
        findings[symptom].caused_by = cause_of[symptom].map(|cause| findings[cause].id.clone());
    }
    name_partial_causes(findings, &partial_links);
}

/// What a cause explains only in part is not shown under it, and is its impact all the same. Each names the other.
fn name_partial_causes(findings: &mut [Finding], links: &[(usize, usize)]) {
    let by_cause = links.iter().copied().into_group_map();
    let by_symptom = links.iter().map(|(cause, symptom)| (*symptom, *cause)).into_group_map();
    for (label, others) in [("also contributes to the outage of", by_cause), ("partly caused by", by_symptom)] {
        for (position, others) in others.into_iter().sorted() {
            let others = others.iter().map(|other| &findings[*other].subject);
            let value = list_some(others.filter(|other| **other != findings[position].subject).unique(), MAX_NAMED);
            findings[position].evidence.extend((!value.is_empty()).then(|| Evidence::new(label.into(), value)));
        }
    }
}

/// A saved report was ranked by symptoms that may now be waived or left out.
pub(crate) fn undo_ranking(report: &mut Report) {
    for finding in report.findings.iter_mut().chain(&mut report.waived) {
        finding.severity = finding.own_severity.take().unwrap_or(finding.severity);
    }
}

/// Raises each cause to the severity of its worst symptom.
pub(crate) fn rank(findings: &mut [Finding]) {
    let positions: HashMap<_, _> = findings.iter().enumerate().map(|(position, each)| (&each.id, position)).collect();
    let cause_of: Vec<_> = findings.iter().map(|each| positions.get(each.caused_by.as_ref()?).copied()).collect();
    for symptom in 0..findings.len() {
        let severity = findings[symptom].severity;
        // A cause that ranks high enough passes that on itself. Stopping there also ends a loop in an edited report.
        for cause in chain(&cause_of, symptom).skip(1) {
            if findings[cause].severity >= severity {
                break;
            }
            let lower = std::mem::replace(&mut findings[cause].severity, severity);
            findings[cause].own_severity.get_or_insert(lower);
        }
    }
}

/// A finding, its cause, that one's cause, and so on.
fn chain(cause_of: &[Option<usize>], start: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(start), |link| cause_of[*link])
}

#[cfg(test)]
fn linked(all: Vec<(Finding, Candidates)>) -> Vec<Finding> {
    let (mut findings, candidates): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    link(&mut findings, &candidates);
    findings
}

#[test]
fn a_cause_ranks_with_its_worst_symptom_and_loops_are_cut() {
    use crate::report::Severity::{Critical, Low};
    let candidate = |id: &str, severity, causes: &[&str]| {
        let causes = causes.iter().map(ToString::to_string).collect();
        (Finding { id: id.into(), severity, ..Finding::default() }, Candidates { causes, partial_causes: Vec::new() })
    };
    let mut findings = linked(vec![
        candidate("a", Critical, &["absent", "b"]),
        candidate("b", Low, &["c"]),
        candidate("c", Low, &["a"]),
    ]);
    rank(&mut findings);
    let links: Vec<_> = findings.iter().map(|each| (each.caused_by.as_deref(), each.severity)).collect();
    assert_eq!(links, [(Some("b"), Critical), (Some("c"), Critical), (None, Critical)]);
}

#[test]
fn a_symptom_with_several_causes_goes_only_under_one_that_is_behind_them_all() {
    let ids = |ids: &[&str]| ids.iter().map(ToString::to_string).collect();
    let candidate = |id: &'static str, causes: &[&str], parts: &[&str]| {
        let subject = crate::report::Subject { kind: "Pod".into(), namespace: String::new(), name: id.into() };
        let finding = Finding { id: id.into(), cause: id.into(), subject, ..Finding::default() };
        (finding, Candidates { causes: ids(causes), partial_causes: ids(parts) })
    };
    let findings = linked(vec![
        candidate("stranded", &[], &["unschedulable", "node"]),
        candidate("mixed", &[], &["node", "crash"]),
        candidate("unproven", &[], &["node", "absent"]),
        candidate("unschedulable", &["node"], &[]),
        candidate("node", &[], &[]),
        candidate("crash", &[], &[]),
    ]);
    let links: Vec<_> = findings[..3].iter().map(|each| each.caused_by.as_deref()).collect();
    assert_eq!(links, [Some("node"), None, None]);
    let named = [1, 4].map(|position| findings[position].evidence[0].value.to_string());
    assert_eq!(named, ["Pod node, Pod crash", "Pod mixed, Pod unproven"]);
}
