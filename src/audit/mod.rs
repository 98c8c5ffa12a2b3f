//! Inventory to report: runs the checks, sets their statuses and links causes.

mod causes;
mod matrices;
mod selection;
mod status;

use std::collections::BTreeMap;

use rayon::prelude::*;
pub use selection::{Selection, globs};

use crate::checks::{self, Check, Draft, Facts, Settings};
use crate::inventory::{Inventory, Wanted};
use crate::report::{About, CheckResult, Cluster, Finding, Report, SCHEMA_VERSION, Severity, Status};

/// What to audit, validated once.
pub struct Plan {
    pub selection: Selection,
    pub settings: Settings,
    /// Replaces the severity of a check's findings.
    pub severities: BTreeMap<String, Severity>,
    /// Whether the UID matrix lists every pod.
    pub lists_pods: bool,
}

/// One cluster's part of a report.
pub struct Audited {
    pub cluster: Cluster,
    pub findings: Vec<Finding>,
}

impl Plan {
    pub fn wanted(&self) -> Wanted {
        Check::wanted_by(self.selection.checks())
    }

    pub fn audit(&self, inventory: &Inventory) -> Audited {
        let facts = Facts::new(inventory, &self.settings);
        let checks: Vec<_> = self.selection.checks().collect();
        let outcomes: Vec<_> = checks.par_iter().map(|check| check.apply(&facts)).collect();
        let origin = inventory.origin.clone();
        let mut results = Vec::new();
        let mut candidates = Vec::new();
        for (check, mut outcome) in checks.into_iter().zip(outcomes) {
            outcome.drafts.retain(|draft| self.selection.includes(&draft.subject));
            results.push(status::of(check, inventory, &outcome));
            candidates.extend(outcome.drafts.into_iter().map(|draft| self.candidate(&origin.name, check, draft)));
        }
        let wanted = self.wanted();
        let shows_uids = self.selection.checks().any(|check| check.id.starts_with("uid-"));
        let shows_taints = self.selection.includes_check("daemonset-untolerated");
        let cluster = Cluster {
            name: origin.name,
            uid: origin.uid,
            version: origin.version,
            openshift_version: origin.openshift_version,
            observed_at: origin.observed_at.timestamp(),
            objects: inventory.counts.clone(),
            checks: results,
            problems: status::problems(inventory, wanted.kinds.iter().copied()),
            notes: inventory.coverage.notes.iter().cloned().collect(),
            scope: self.selection.scope().clone(),
            seen_only_in: status::seen_only_in(inventory, &wanted),
            uid_matrix: shows_uids.then(|| matrices::uids(&facts, &self.selection, self.lists_pods)).flatten(),
            taint_matrix: shows_taints.then(|| matrices::taints(&facts, &self.selection)).flatten(),
        };
        Audited { cluster, findings: causes::link(candidates) }
    }

    /// The entry of a cluster that could not be read at all.
    pub fn unreachable(&self, name: String, reason: String) -> Audited {
        let result = |check: &Check| CheckResult {
            id: check.id.to_owned(),
            status: Status::Incomplete,
            reason: Some(reason.clone()),
        };
        let checks = self.selection.checks().map(result).collect();
        Audited {
            cluster: Cluster { name, checks, problems: vec![reason], ..Cluster::default() },
            findings: Vec::new(),
        }
    }

    fn candidate(&self, cluster: &str, check: &Check, draft: Draft) -> causes::Candidate {
        let Draft { subject, severity, cause, message, evidence, related, fix, verify, causes } = draft;
        let finding = Finding {
            id: Finding::id_of(cluster, check.id, &subject),
            check: check.id.to_owned(),
            severity: self.severities.get(check.id).copied().or(severity).unwrap_or(check.severity),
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
        causes::Candidate { finding, causes }
    }
}

/// Puts clusters together.
pub fn assemble(parts: impl IntoIterator<Item = Audited>) -> Report {
    let mut report = Report { schema_version: SCHEMA_VERSION, ..Report::default() };
    for Audited { cluster, findings } in parts {
        report.clusters.push(cluster);
        report.findings.extend(findings);
    }
    report
}

/// The last step for every report: hides what is below `min_severity`, and derives what follows from the rest.
pub fn finish(report: &mut Report, min_severity: Severity) {
    report.hidden.extend(report.findings.extract_if(.., |finding| finding.severity < min_severity));
    report.lists_mut().for_each(|findings| Finding::sort(findings));
    report.complete = report.clusters.iter().all(Cluster::is_complete);
    for finding in &report.findings {
        if !report.about.contains_key(&finding.check)
            && let Some(Check { manual, .. }) = checks::find(&finding.check)
        {
            let about = About { why: manual.why.to_owned(), expected: manual.expected.to_owned() };
            report.about.insert(finding.check.clone(), about);
        }
    }
}
