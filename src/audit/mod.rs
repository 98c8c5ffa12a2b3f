//! Inventory to report: runs the checks, sets their statuses, links causes, and applies waivers and the baseline.

mod baseline;
mod causes;
mod matrices;
mod merge;
mod narrow;
mod plan;
mod selection;
mod sight;
mod status;
mod waivers;

pub use baseline::compare;
pub use merge::merge;
pub use plan::Plan;
pub use selection::{Selection, globs};
pub use waivers::{Policy, Waiver};

use crate::checks::{self, Check};
use crate::report::{About, Cluster, Finding, Report, Severity};

/// The last step for every report: hides what is below `min_severity`, and derives what follows from the rest.
pub fn finish(report: &mut Report, min_severity: Option<Severity>) {
    report.min_severity = min_severity;
    report.hidden.extend(report.findings.extract_if(.., |finding| Some(finding.severity) < min_severity));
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
