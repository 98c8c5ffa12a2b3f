//! Folds findings into one row for each thing to fix.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{Finding, Severity};

/// The findings that share a check and a cause.
#[derive(Debug)]
pub(crate) struct Group<'a> {
    pub check: &'a str,
    pub cause: &'a str,
    /// The worst among its findings.
    pub severity: Severity,
    /// Never empty; in the report's order.
    pub findings: Vec<&'a Finding>,
    /// What follows from these findings, directly or not. Symptoms have none of their own.
    pub symptoms: Vec<Group<'a>>,
}

/// Chains of causes are short; the bound only guards against a loop in an edited report.
const MAX_CHAIN: usize = 16;

type CheckAndCause<'a> = (&'a str, &'a str);

pub(super) fn by_cause(findings: &[Finding]) -> Vec<Group<'_>> {
    let by_id: HashMap<_, _> = findings.iter().map(|finding| (finding.id.as_str(), finding)).collect();
    let cause_of = |finding: &Finding| by_id.get(finding.caused_by.as_deref()?).copied();
    let mut roots = Vec::new();
    let mut symptoms: BTreeMap<CheckAndCause<'_>, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        let causes = std::iter::successors(cause_of(finding), |cause| cause_of(cause));
        match causes.take(MAX_CHAIN).find(|cause| cause_of(cause).is_none()) {
            Some(root) => symptoms.entry(key(root)).or_default().push(finding),
            None => roots.push(finding),
        }
    }
    let mut groups = fold(roots);
    for group in &mut groups {
        group.symptoms = fold(symptoms.remove(&(group.check, group.cause)).unwrap_or_default());
    }
    groups.sort_by_key(|group| Reverse((group.severity, group.total())));
    groups
}

impl Group<'_> {
    /// Its findings and those of its symptoms.
    pub(crate) fn total(&self) -> usize {
        self.findings.len() + self.symptoms.iter().map(Self::total).sum::<usize>()
    }
}

fn key(finding: &Finding) -> CheckAndCause<'_> {
    (&finding.check, &finding.cause)
}

fn fold(findings: Vec<&Finding>) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::new();
    for finding in findings {
        let (check, cause) = key(finding);
        let empty = || Group { check, cause, severity: Severity::Low, findings: Vec::new(), symptoms: Vec::new() };
        let group = groups.entry((check, cause)).or_insert_with(empty);
        group.severity = group.severity.max(finding.severity);
        group.findings.push(finding);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse(group.severity));
    groups
}

#[test]
fn every_finding_is_in_one_group_whatever_its_links() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let findings: Vec<_> = (0..12)
            .map(|id| Finding {
                id: id.to_string(),
                cause: random.u8(..4).to_string().into(),
                caused_by: random.bool().then(|| random.u8(..14).to_string()),
                ..Finding::default()
            })
            .collect();
        assert_eq!(by_cause(&findings).iter().map(Group::total).sum::<usize>(), findings.len());
    }
}
