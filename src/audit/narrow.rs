//! Cuts a saved report down to what a scan with the same choice of checks and namespaces would have shown.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::Selection;
use crate::report::{Cluster, Report, Status};

impl Selection {
    pub(crate) fn narrow(&self, mut report: Report) -> Result<Report> {
        // The first release saved no namespaces.
        if report.clusters.iter().all(|cluster| !cluster.namespaces.is_empty()) {
            self.ensure_namespaces_exist(&mut report.clusters)?;
        } else if !self.scope().is_all() && !report.findings.iter().any(|finding| self.includes(&finding.subject)) {
            let doubt = "The saved report does not list its namespaces, so the chosen ones may not exist.";
            report.clusters.iter_mut().for_each(|cluster| cluster.not_examined.push(doubt.into()));
        }
        for findings in report.lists_mut() {
            findings.retain(|finding| self.includes_check(&finding.check) && self.includes(&finding.subject));
        }
        let all = report.findings.iter().chain(&report.waived);
        let failing: HashSet<_> = all.map(|finding| (&finding.cluster, &finding.check)).collect();
        for cluster in &mut report.clusters {
            cluster.checks.retain(|check| self.includes_check(&check.id));
            for check in &mut cluster.checks {
                if check.status == Status::Failed && !failing.contains(&(&cluster.name, &check.id)) {
                    check.status = Status::Passed;
                }
            }
            self.narrow_matrices(cluster);
            self.narrow_scope(cluster)?;
        }
        ensure!(
            report.clusters.iter().any(|cluster| !cluster.checks.is_empty()),
            "none of the chosen checks was run for these reports"
        );
        report.about.retain(|check, _| self.includes_check(check));
        // A scan would have found no cause in a check or namespace that was left out.
        report.relink_causes();
        Ok(report)
    }

    fn narrow_matrices(&self, cluster: &mut Cluster) {
        let (shows_uids, shows_taints) = (self.shows_uid_matrix(), self.shows_taint_matrix());
        cluster.uid_matrix.take_if(|matrix| {
            matrix.rows.retain(|row| self.includes_namespace(&row.namespace));
            matrix.rows.is_empty() || !shows_uids
        });
        cluster.taint_matrix.take_if(|matrix| {
            for row in &mut matrix.rows {
                row.daemon_sets.retain(|name| self.includes_namespace(name.split('/').next().unwrap_or_default()));
            }
            matrix.rows.retain(|row| !row.daemon_sets.is_empty());
            matrix.rows.is_empty() || !shows_taints
        });
    }

    /// The result may serve as a baseline, so its scope must not claim more than both choices allow.
    fn narrow_scope(&self, cluster: &mut Cluster) -> Result<()> {
        let (earlier, asked) = (Self::of(&cluster.scope)?, self.scope());
        let scope = &mut cluster.scope;
        scope.excluded_namespaces.extend(asked.excluded_namespaces.iter().cloned());
        if !asked.namespaces.is_empty() {
            scope.namespaces.retain(|name| self.includes_namespace(name));
            let within = asked
                .namespaces
                .iter()
                .filter(|name| earlier.includes_namespace(name) && !scope.namespaces.contains(name));
            scope.namespaces = scope.namespaces.iter().chain(within).cloned().collect();
            ensure!(!scope.namespaces.is_empty(), "the report of {} does not cover those namespaces", cluster.name);
        }
        Ok(())
    }
}
