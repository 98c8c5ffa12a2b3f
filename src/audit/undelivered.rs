//! What a report has to say when its notification reached no one.

use crate::report::{Change, Cluster, Report, Reported};
use crate::text::Text;

/// Makes the report incomplete, so that as a baseline it vouches only for what was reported before this run.
pub(crate) fn mark_undelivered(report: &mut Report, is_saved: bool) {
    // Only an incomplete report has kept what its own baseline said.
    if report.is_complete() {
        let open = report.findings.iter_mut().chain(&mut report.hidden);
        for finding in open.filter(|finding| finding.change == Some(Change::Unchanged)) {
            let severity = finding.previous_severity.unwrap_or(finding.severity);
            finding.last_reported = Some(Reported { severity, faults: finding.faults.clone() });
        }
    }
    let outlook = if report.has_baseline() { ", so what is new here stays new for the next run" } else { "" };
    let problem = Text::wording(&format!("{}{outlook}.", Cluster::UNDELIVERED));
    for cluster in report.clusters.iter_mut().filter(|cluster| !cluster.is_undelivered()) {
        cluster.problems.push(problem.clone());
    }
    report.complete = false;
    if is_saved && report.redaction.is_none() {
        report.save_spans();
    }
}
