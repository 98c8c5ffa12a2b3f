//! Audits a cluster before and after a change, and keeps the difference.

use std::collections::HashSet;
use std::sync::Mutex;

use anyhow::Result;

use super::Pipeline;
use super::difference::{Comparison, PREDICTIVE};
use crate::checks::{Check, Outcome};
use crate::diagnosis::Analysis;
use crate::inventory::Inventory;
use crate::report::{CheckId, Cluster, Finding, Report, Status, WhatIf};
use crate::source::lock;
use crate::text::text;
use crate::what_if::{self, Change, Curable};

impl Pipeline {
    pub(super) fn what_if(&self, change: &Change, mut inventory: Inventory) -> Result<Report> {
        what_if::recount(&mut inventory);
        let (before, curable, problems) = {
            let analysis = Analysis::new(&inventory, &self.settings);
            // A cordon cures nothing, so what is broken now plays no part.
            let apply = |check: &Check| {
                if change.cordons() && !PREDICTIVE.contains(&check.id) {
                    Outcome::default()
                } else {
                    check.apply(&analysis)
                }
            };
            (self.report_on(&analysis, &apply), Curable::new(&analysis, change), what_if::unreadable(&analysis, change))
        };
        let edited = change.make(&mut inventory)?;
        let analysis = Analysis::new(&inventory, &self.settings);
        let mut effects = what_if::play_out(&analysis, change, &edited, &curable);
        let outcomes = Mutex::new(std::mem::take(&mut effects.outcomes));
        let mut report = self.report_on(&analysis, &|check| {
            let played_out = lock(&outcomes).remove(&check.id);
            played_out.or_else(|| PREDICTIVE.contains(&check.id).then(|| check.apply(&analysis))).unwrap_or_default()
        });
        let comparison = Comparison { change, effects: &effects, analysis: &analysis };
        let waiting = before.findings.iter().filter(|each| each.check.contains("-will-")).map(|each| &each.subject);
        let unseen_restarts = edited.unseen_restarts(waiting);
        let unchanged_findings = comparison.keep_difference(before.findings, &mut report);

        let Report { clusters, findings, .. } = &mut report;
        let cluster = &mut clusters[0];
        cluster
            .not_examined
            .extend(edited.not_examined.into_iter().chain(what_if::not_modelled(&analysis, change, &effects)));
        cluster.not_examined.extend(unseen_restarts);
        cluster.problems.extend(problems.into_iter().chain(edited.problems));
        narrow_to_the_change(cluster, findings);
        let answer = if cluster.is_complete() {
            text!("{} {}", edited.action, effects.answer)
        } else {
            text!("The answer is incomplete. {} {}", edited.action, effects.answer)
        };
        let consequences = [edited.consequences, effects.consequences].concat();
        cluster.what_if = Some(WhatIf {
            answer,
            pods: effects.pods,
            hanging_nodes: effects.hanging_nodes,
            consequences,
            unchanged_findings,
        });
        Ok(report)
    }
}

fn narrow_to_the_change(cluster: &mut Cluster, findings: &[Finding]) {
    cluster.checks.retain(|check| PREDICTIVE.contains(&check.id));
    let failing: HashSet<_> = findings.iter().map(|finding| &finding.check).collect();
    for check in
        cluster.checks.iter_mut().filter(|check| check.status == Status::Failed && !failing.contains(&check.id))
    {
        check.status = Status::Passed;
    }
    cluster.alerts.clear();
    cluster.uid_matrix = None;
    cluster.taint_matrix.take_if(|_| !failing.contains(&CheckId::DAEMONSET_UNTOLERATED));
}
