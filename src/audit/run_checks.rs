//! Runs the chosen checks on one cluster.

use std::cell::LazyCell;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::causes::{self, Candidates};
use super::{Pipeline, locate, matrices, scc_rows, status};
use crate::checks::{Check, Draft, Outcome};
use crate::diagnosis::Analysis;
use crate::diagnosis::neighbour_index::NeighbourIndex;
use crate::inventory::{Inventory, Origin};
use crate::model::{Conditions, FiringAlert, Kind, Node, Ref};
use crate::report::{Alert, CheckResult, Cluster, Finding, Report, Status, Subject};

/// The room of more drafts than this is given back at once. This is the moment at which an outage takes most memory.
const MANY_DRAFTS: usize = 5000;

type Apply<'f> = &'f (dyn Fn(&Check) -> Outcome + Sync);

impl Pipeline {
    pub(super) fn run_checks(&self, inventory: &Inventory) -> Report {
        let mut report = self.run_layer(inventory, None);
        let manifests = LazyCell::new(|| Arc::new(NeighbourIndex::of_manifests(inventory.manifests.all())));
        for layer in inventory.other_layers() {
            let Report { findings, pending, .. } = self.run_layer(&layer, Some(Arc::clone(&manifests)));
            for result in &mut report.clusters[0].checks {
                if result.status < Status::Failed && findings.iter().any(|finding| finding.check == result.id) {
                    result.reason.take_if(|_| result.status == Status::Skipped);
                    result.status = Status::Failed;
                }
            }
            report.findings.extend(findings);
            report.pending.extend(pending);
        }
        if inventory.manifests.all().len() > 1 {
            report.lists_mut().for_each(locate::join_equal_copies);
        }
        report
    }

    fn run_layer(&self, inventory: &Inventory, manifests: Option<Arc<NeighbourIndex<'_>>>) -> Report {
        let mut analysis = Analysis::new(inventory, &self.settings);
        analysis.manifest_index = manifests;
        self.report_on(&analysis, &|check| check.apply(&analysis))
    }

    /// `apply` gives each check's outcome.
    pub(super) fn report_on<'a>(&self, analysis: &'a Analysis<'a>, apply: Apply<'_>) -> Report {
        let inventory = analysis.inventory;
        let checks: Vec<_> = self.selection.checks().collect();
        let (results, outcomes): (Vec<_>, Vec<_>) =
            checks.par_iter().map(|check| self.run_check(check, analysis, apply)).unzip();
        let total = outcomes.iter().map(|outcome| outcome.drafts.len()).sum();
        let (mut all, mut pending) = ((Vec::with_capacity(total), Vec::with_capacity(total)), Vec::new());
        let mut not_examined = inventory.coverage.not_examined.clone();
        for (check, outcome) in checks.into_iter().zip(outcomes) {
            let (finish, is_many) =
                (|draft| finish(&inventory.origin, check, draft), outcome.drafts.len() > MANY_DRAFTS);
            all.extend(outcome.drafts.into_iter().map(finish));
            pending.extend(outcome.pending.into_iter().map(|draft| finish(draft).0));
            not_examined.extend(outcome.not_examined);
            if is_many {
                mimalloc::collect(true);
            }
        }
        let (mut findings, candidates) = all;
        causes::link(&mut findings, &candidates);
        drop(candidates);
        let is_unplaced =
            |kind: &Kind| kind.has_api() && kind.is_namespaced() && !inventory.of_kind_in(*kind, "").is_empty();
        if !self.selection.scope().namespaces.is_empty() && Kind::ALL.iter().any(is_unplaced) {
            not_examined.insert("Manifests that name no namespace are left out by -n.".into());
        }
        let ready = inventory.all::<Node>().filter_map(|node| node.status.conditions.holding("Ready"));
        let (origin, wanted) = (&inventory.origin, self.selection.wanted());
        let (shows_uids, shows_taints) = (self.selection.shows_uid_matrix(), self.selection.shows_taint_matrix());
        let cluster = Cluster {
            name: origin.name.clone(),
            uid: origin.uid.clone(),
            version: origin.version.clone(),
            openshift_version: origin.openshift_version.clone(),
            is_openshift: inventory.is_openshift,
            observed_at: origin.observed_at.timestamp(),
            time_is_recorded: !origin.time_is_lower_bound && origin.observed_at.is_set(),
            last_heartbeat: ready.filter_map(|condition| condition.last_heartbeat_time.timestamp()).max(),
            namespaces: inventory.namespaces(),
            not_examined: not_examined.into_iter().collect(),
            objects: inventory.counts.clone(),
            checks: results,
            problems: inventory.coverage.failed_reads(wanted.kinds.iter().copied()),
            notes: inventory.coverage.notes.iter().cloned().collect(),
            alerts: inventory.all::<FiringAlert>().map(Alert::from).sorted().collect(),
            scope: self.selection.scope().clone(),
            seen_only_in: status::seen_only_in(inventory, &wanted),
            left_out_namespaces: status::left_out_namespaces(inventory),
            uid_matrix: shows_uids.then(|| matrices::uids(analysis, &self.selection, self.lists_pods)).flatten(),
            taint_matrix: shows_taints.then(|| matrices::taints(analysis, &self.selection)).flatten(),
            scc_rows: if self.lists_sccs && inventory.is_openshift {
                scc_rows::rows(analysis, &self.selection)
            } else {
                Vec::new()
            },
            ..Cluster::default()
        };
        let mut report = Report { findings, pending, redaction: origin.redaction.clone(), ..Report::of(cluster) };
        locate::locate(&mut report, &analysis.index);
        report
    }

    fn run_check(&self, check: &Check, analysis: &Analysis<'_>, apply: Apply<'_>) -> (CheckResult, Outcome) {
        let mut outcome = Outcome::default();
        let mut result = if self.selection.can_report(check) {
            outcome = apply(check);
            let is_asked_for = |draft: &Draft| {
                self.selection.includes(&draft.subject) && analysis.inventory.judges(draft.subject.as_ref())
            };
            outcome.drafts.retain(is_asked_for);
            outcome.pending.retain(is_asked_for);
            outcome.passed_over.retain(|subject| self.selection.includes(subject));
            status::of(check, analysis.inventory, &outcome)
        } else {
            let reason = "It looks only at cluster-scoped objects, which -n leaves out.";
            CheckResult::new(&check.id, Status::Skipped, reason.into())
        };
        result.flags = check.reads.flags.iter().flat_map(|flag| self.settings.spell(*flag)).collect();
        result.flags.extend(status::selectors(check, analysis));
        (result, outcome)
    }
}

fn finish(origin: &Origin, check: &Check, draft: Draft) -> (Finding, Candidates) {
    let Draft { finding, severity, causes, partial_causes, .. } = draft;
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
    let [causes, partial_causes] =
        [causes, partial_causes].map(|causes| causes.iter().map(|(check, subject)| id(check, subject)).collect());
    (finding, Candidates { causes, partial_causes })
}
