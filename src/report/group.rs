//! Folds findings into one row for each thing to fix, and orders them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{CheckId, Finding, Severity};

/// The findings that share a check and a cause.
#[derive(Debug)]
pub(crate) struct Group<'a> {
    pub check: &'a str,
    pub cause: &'a str,
    /// The worst among its findings.
    pub severity: Severity,
    /// Never empty. Those that are new or worse come first, and otherwise they are in the report's order.
    pub findings: Vec<&'a Finding>,
    /// What follows from these findings, directly or not. Symptoms have none of their own.
    pub symptoms: Vec<Group<'a>>,
}

/// Chains of causes are short; the bound only guards against a loop in an edited report.
const MAX_CHAIN: usize = 16;

type CheckAndCause<'a> = (&'a str, &'a str);

/// Orders the rows of one severity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Broken,
    /// Pods are down. Any other row of what is broken may be a part of the reason.
    Outage,
    /// It will break at the next restart, drain or request.
    Predicted,
    Untidy,
}

impl Urgency {
    fn of(check: &str) -> Self {
        let outages = [CheckId::WORKLOAD_UNAVAILABLE, CheckId::ROLLOUT_STALLED];
        let predicted = [CheckId::PDB_BLOCKS_DRAIN, CheckId::QUOTA_EXHAUSTED];
        let untidy = [CheckId::NODE_PINNED, CheckId::NODE_SELECTOR_FORBIDDEN, CheckId::PV_RECYCLE_DEPRECATED];
        match check {
            _ if outages.iter().any(|id| **id == *check) => Self::Outage,
            _ if predicted.iter().any(|id| **id == *check) || check.contains("-will-") => Self::Predicted,
            _ if untidy.iter().any(|id| **id == *check) || check.starts_with("uid-") => Self::Untidy,
            _ => Self::Broken,
        }
    }
}

impl Finding {
    /// Puts findings in the order of every report: the worst first, and then as their rows are, causes before symptoms.
    pub(crate) fn sort(findings: &mut [Self]) {
        let groups = Group::all_of(&*findings);
        let rows =
            groups.iter().enumerate().flat_map(|(row, group)| group.findings.iter().map(move |each| (&each.id, row)));
        let rows: HashMap<_, _> = rows.collect();
        let rows: Vec<_> = findings.iter().map(|each| rows.get(&each.id).copied().unwrap_or(usize::MAX)).collect();
        let mut sources: Vec<_> = (0..findings.len()).collect();
        sources.sort_unstable_by_key(|at| order(rows[*at], &findings[*at]));
        // Findings are large and can be many, so each is swapped into its place, and the list is not copied.
        let mut places = vec![0; sources.len()];
        sources.into_iter().enumerate().for_each(|(place, source)| places[source] = place);
        for at in 0..places.len() {
            while places[at] != at {
                let place = places[at];
                findings.swap(at, place);
                places.swap(at, place);
            }
        }
    }
}

fn order(row: usize, finding: &Finding) -> impl Ord {
    (Reverse(finding.severity), row, key(finding), &finding.cluster, finding.subject.as_ref(), &finding.variant)
}

impl<'a> Group<'a> {
    pub(crate) fn all_of(findings: impl IntoIterator<Item = &'a Finding> + Clone) -> Vec<Self> {
        let by_id: HashMap<_, _> = findings.clone().into_iter().map(|finding| (finding.id.as_str(), finding)).collect();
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
        groups.sort_by_cached_key(|group| {
            (Reverse(group.severity), !group.has_news(), group.urgency(), Reverse(group.total()))
        });
        groups
    }

    /// A pin or a full quota that has broken something ranks with that.
    fn urgency(&self) -> Urgency {
        let has_broken_something = self.symptoms.iter().any(|symptom| Urgency::of(symptom.check) <= Urgency::Outage);
        match Urgency::of(self.check) {
            Urgency::Predicted | Urgency::Untidy if has_broken_something => Urgency::Broken,
            own => own,
        }
    }

    fn has_news(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_new_or_worse()) || self.symptoms.iter().any(Self::has_news)
    }

    /// What `--finding` takes for it: the id of its only finding, or else that of the cause.
    pub(crate) fn id(&self) -> String {
        Self::id_of(&self.findings)
    }

    /// The same for findings that share a check and a cause.
    pub(crate) fn id_of(findings: &[&Finding]) -> String {
        if let [only] = findings { only.id.clone() } else { findings[0].cause_id() }
    }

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
    for group in &mut groups {
        group.findings.sort_by_key(|finding| !finding.is_new_or_worse());
    }
    groups.sort_by_key(|group| (!group.has_news(), Reverse(group.severity)));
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
        assert_eq!(Group::all_of(&findings).iter().map(Group::total).sum::<usize>(), findings.len());
    }
}

#[test]
fn at_one_severity_what_is_broken_comes_before_what_is_predicted_or_untidy() {
    let finding = |check: CheckId, cause: Option<&str>| Finding {
        id: check.to_string(),
        check,
        caused_by: cause.map(str::to_owned),
        ..Finding::default()
    };
    let mut findings = vec![
        finding(CheckId::NODE_PINNED, None),
        finding(CheckId::ADMISSION_WILL_REFUSE, None),
        finding(CheckId::ADMISSION_REFUSED, Some("quota-exhausted")),
        finding(CheckId::POD_CRASHLOOP, None),
        finding(CheckId::QUOTA_EXHAUSTED, None),
    ];
    Finding::sort(&mut findings);
    let ids: Vec<_> = findings.iter().map(|each| &each.id).collect();
    assert_eq!(ids, ["quota-exhausted", "pod-crashloop", "admission-will-refuse", "node-pinned", "admission-refused"]);
}
