//! What the page's script knows of any finding, open or not, and the anchor by which links reach its cause.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Serialize;

use crate::render::phrases;
use crate::report::{Finding, Report, Severity};
use crate::text::printable;

/// `PackedRecord` in `templates/script/data.js`.
#[derive(Serialize)]
pub(super) struct Record<'a> {
    id: Cow<'a, str>,
    /// That of its own check and cause, which a link from an earlier report may name.
    anchor: String,
    severity: Severity,
    /// Check, cluster and namespace.
    facets: [Cow<'a, str>; 3],
    subject: String,
    /// What a search looks at, besides the id, the subject and the check.
    text: String,
    html: String,
}

impl<'a> Record<'a> {
    pub(super) fn new(report: &Report, finding: &'a Finding, html: String) -> Self {
        let (facts, waiver) = (phrases::facts(finding), phrases::waiver(finding));
        let own: [&str; 3] = [&finding.cause, &finding.message, &waiver];
        Self {
            id: printable(&finding.id),
            anchor: cause_anchor(finding),
            severity: finding.severity,
            facets: [&*finding.check, &finding.cluster, finding.subject.effective_namespace()].map(printable),
            subject: printable(&phrases::subject(report, finding)).into_owned(),
            text: own.into_iter().chain(facts.iter().map(|(_, value)| value.as_str())).join("\n"),
            html,
        }
    }
}

/// Depends only on check and cause, so a link holds from one night's report to the next.
pub(super) fn cause_anchor(finding: &Finding) -> String {
    format!("cause-{}", finding.cause_id())
}
