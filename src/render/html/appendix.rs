//! What follows the causes: the findings that are listed apart, and how each check fared.

use itertools::Itertools;
use serde_json::{Value, json};

use super::MOST_LINES;
use crate::render::{overview, phrases};
use crate::report::{Finding, Report, Status};
use crate::text::count;

pub fn asides(report: &Report) -> Vec<Value> {
    let row = |finding: &Finding| {
        let Finding { severity, check, cause, .. } = finding;
        let (subject, waiver) = (phrases::subject(report, finding), phrases::waiver(finding));
        json!({"severity": severity, "check": check, "cause": cause, "subject": subject, "waiver": waiver})
    };
    let list = |overview::Aside { title, meaning, findings }| {
        let left_out = findings.len().saturating_sub(MOST_LINES);
        json!({
            "title": title,
            "meaning": format!("{}: {meaning}.", count(findings.len(), "finding")),
            "rows": findings.iter().take(MOST_LINES).map(row).collect_vec(),
            "leftOut": left_out,
        })
    };
    overview::asides(report).map(list).collect()
}

/// The checks by how they fared, with their reasons.
pub fn checks(report: &Report) -> Vec<Value> {
    let fates = [
        ("Incomplete", Status::Incomplete),
        ("Skipped", Status::Skipped),
        ("Found something", Status::Failed),
        ("Passed", Status::Passed),
    ];
    let fate = |(title, status)| {
        let reasons = overview::reasons(report, &[status]);
        let mut listed = overview::checks_with(report, &[status]);
        let explained = reasons.values().flatten().unique().collect_vec();
        // Why a check did not run is shown at once; the limits of one that did, on request.
        let has_run = overview::RAN.contains(&status);
        let limits =
            (has_run && !explained.is_empty()).then(|| format!("Limits of {}", count(explained.len(), "check")));
        let is_used = !listed.is_empty();
        listed.retain(|id| has_run || !explained.contains(&id));
        let reasons =
            reasons.iter().take(MOST_LINES).map(|(reason, checks)| json!({"checks": checks, "reason": reason}));
        is_used.then(|| json!({"title": title, "listed": listed, "limits": limits, "reasons": reasons.collect_vec()}))
    };
    fates.into_iter().filter_map(fate).collect()
}
