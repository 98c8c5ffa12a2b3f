//! Runs the chosen checks on one cluster.

use rayon::prelude::*;

use super::causes::{self, Candidate};
use super::{Pipeline, matrices, status};
use crate::checks::{Check, Draft};
use crate::diagnosis::Analysis;
use crate::inventory::{Inventory, Origin};
use crate::model::{Kind, Object, Ref};
use crate::report::{CheckResult, Cluster, Finding, Report, Status, Subject};

impl Pipeline {
    pub(super) fn run_checks(&self, inventory: &Inventory) -> Report {
        let analysis = Analysis::new(inventory, &self.settings);
        let checks: Vec<_> = self.selection.checks().collect();
        let is_in_scope = |object: &Object| self.selection.includes_namespace(object.effective_namespace());
        let has_subjects = self.selection.scope().namespaces.is_empty()
            || Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind)).any(is_in_scope);
        let (mut results, candidates): (Vec<_>, Vec<_>) =
            checks.par_iter().map(|check| self.run_check(check, &analysis)).unzip();
        // A mistyped namespace must not read as a clean one.
        for result in results.iter_mut().filter(|result| !has_subjects && result.status == Status::Passed) {
            *result =
                CheckResult::new(&result.id, Status::Skipped, "Nothing was found in the chosen namespaces.".into());
        }
        let (origin, wanted) = (&inventory.origin, self.selection.wanted());
        let (shows_uids, shows_taints) = (self.selection.shows_uid_matrix(), self.selection.shows_taint_matrix());
        let cluster = Cluster {
            name: origin.name.clone(),
            uid: origin.uid.clone(),
            version: origin.version.clone(),
            openshift_version: origin.openshift_version.clone(),
            observed_at: origin.observed_at.timestamp(),
            objects: inventory.counts.clone(),
            checks: results,
            problems: inventory.coverage.failed_reads(wanted.kinds.iter().copied()),
            notes: inventory.coverage.notes.iter().cloned().collect(),
            scope: self.selection.scope().clone(),
            seen_only_in: status::seen_only_in(inventory, &wanted),
            uid_matrix: shows_uids.then(|| matrices::uids(&analysis, &self.selection, self.lists_pods)).flatten(),
            taint_matrix: shows_taints.then(|| matrices::taints(&analysis, &self.selection)).flatten(),
            ..Cluster::default()
        };
        let findings = causes::link(candidates.into_iter().flatten().collect());
        Report { findings, redaction: origin.redaction.clone(), ..Report::of(cluster) }
    }

    fn run_check<'a>(&self, check: &Check, analysis: &'a Analysis<'a>) -> (CheckResult, Vec<Candidate>) {
        if !self.selection.can_report(check) {
            let reason = "Its subjects are in no namespace, and only namespaces were asked for.";
            return (CheckResult::new(&check.id, Status::Skipped, reason.into()), Vec::new());
        }
        let mut outcome = check.apply(analysis);
        outcome.drafts.retain(|draft| self.selection.includes(&draft.subject));
        outcome.passed_over.retain(|subject| self.selection.includes(subject));
        let result = status::of(check, analysis.inventory, &outcome);
        (result, outcome.drafts.into_iter().map(|draft| candidate(&analysis.inventory.origin, check, draft)).collect())
    }
}

fn candidate(origin: &Origin, check: &Check, draft: Draft) -> Candidate {
    let Draft { finding, severity, causes } = draft;
    let id = |check: &str, subject: &Subject| {
        let name = origin.name_digests.get(&subject.name).unwrap_or(&subject.name);
        Finding::id_of(&origin.name, check, Ref { name, ..subject.as_ref() })
    };
    let finding = Finding {
        id: id(&check.id, &finding.subject),
        name_digest: origin.name_digests.get(&finding.subject.name).cloned(),
        check: check.id.clone(),
        severity: severity.unwrap_or(check.severity),
        cluster: origin.name.clone(),
        ..finding
    };
    let causes = causes.iter().map(|(check, subject)| id(check, subject)).collect();
    Candidate { finding, causes }
}
