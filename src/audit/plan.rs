//! Runs the chosen checks on one cluster.

use rayon::prelude::*;

use super::causes::{self, Candidate};
use super::{Selection, matrices, status};
use crate::checks::{Check, Draft, Facts, Settings};
use crate::inventory::{Inventory, Wanted};
use crate::model::{Kind, Object};
use crate::report::{CheckResult, Cluster, Finding, Report, Status};

/// What to audit, validated once.
pub struct Plan {
    pub selection: Selection,
    pub settings: Settings,
    /// Whether the UID matrix lists every pod.
    pub lists_pods: bool,
}

impl Plan {
    pub fn wanted(&self) -> Wanted {
        Check::wanted_by(self.selection.checks().filter(|check| self.selection.can_report(check)))
    }

    pub fn audit(&self, inventory: &Inventory) -> Report {
        let facts = Facts::new(inventory, &self.settings);
        let checks: Vec<_> = self.selection.checks().collect();
        let is_in_scope = |object: &Object| self.selection.includes_namespace(object.home());
        let has_subjects = self.selection.scope().namespaces.is_empty()
            || Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind)).any(is_in_scope);
        let (mut results, candidates): (Vec<_>, Vec<_>) =
            checks.par_iter().map(|check| self.run(check, &facts)).unzip();
        // A mistyped namespace must not read as a clean one.
        for result in results.iter_mut().filter(|result| !has_subjects && result.status == Status::Passed) {
            *result = CheckResult::new(&result.id, Status::Skipped, "Nothing was found in the chosen namespaces.");
        }
        let (origin, wanted) = (inventory.origin.clone(), self.wanted());
        let (shows_uids, shows_taints) = (self.selection.shows_uid_matrix(), self.selection.shows_taint_matrix());
        let cluster = Cluster {
            name: origin.name,
            uid: origin.uid,
            version: origin.version,
            openshift_version: origin.openshift_version,
            observed_at: origin.observed_at.timestamp(),
            objects: inventory.counts.clone(),
            checks: results,
            problems: inventory.coverage.failed_reads(wanted.kinds.iter().copied()),
            notes: inventory.coverage.notes.iter().cloned().collect(),
            scope: self.selection.scope().clone(),
            seen_only_in: status::seen_only_in(inventory, &wanted),
            uid_matrix: shows_uids.then(|| matrices::uids(&facts, &self.selection, self.lists_pods)).flatten(),
            taint_matrix: shows_taints.then(|| matrices::taints(&facts, &self.selection)).flatten(),
        };
        let findings = causes::link(candidates.into_iter().flatten().collect());
        Report { findings, redaction: origin.redaction, ..Report::of(cluster) }
    }

    fn run<'a>(&self, check: &Check, facts: &'a Facts<'a>) -> (CheckResult, Vec<Candidate>) {
        if !self.selection.can_report(check) {
            let reason = "Its subjects are in no namespace, and only namespaces were asked for.";
            return (CheckResult::new(check.id, Status::Skipped, reason), Vec::new());
        }
        let mut outcome = check.apply(facts);
        outcome.drafts.retain(|draft| self.selection.includes(&draft.subject));
        outcome.passed_over.retain(|subject| self.selection.includes(subject));
        let result = status::of(check, facts.inventory, &outcome);
        let cluster = &facts.inventory.origin.name;
        (result, outcome.drafts.into_iter().map(|draft| candidate(cluster, check, draft)).collect())
    }
}

fn candidate(cluster: &str, check: &Check, draft: Draft) -> Candidate {
    let Draft { subject, severity, cause, message, evidence, related, fix, verify, causes } = draft;
    let finding = Finding {
        id: Finding::id_of(cluster, check.id, &subject),
        check: check.id.to_owned(),
        severity: severity.unwrap_or(check.severity),
        cluster: cluster.to_owned(),
        subject,
        cause,
        message,
        evidence,
        related,
        fix,
        verify,
        ..Finding::default()
    };
    let causes = causes.iter().map(|(check, subject)| Finding::id_of(cluster, check, subject)).collect();
    Candidate { finding, causes }
}
