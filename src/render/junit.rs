//! JUnit XML: a suite for each cluster, a failure for each cause, and an error for what could not be read.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use rayon::prelude::*;

use super::overview::brief_notes;
use super::phrases::{self, prefixed, some_lines};
use crate::report::{CheckResult, Cluster, Finding, Location, Report, Status};
use crate::text::printable;

/// How many subjects a failure names.
const MAX_SUBJECTS: usize = 100;

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let by_cluster = report.findings.iter().chain(&report.waived).into_group_map_by(|finding| &finding.cluster);
    let pending = report.pending.iter().into_group_map_by(|finding| &finding.cluster);
    let suites = report.clusters.iter().map(|cluster| {
        let [findings, pending] = [&by_cluster, &pending].map(|all| all.get(&cluster.name).map_or(&[][..], |own| own));
        suite(cluster, findings, pending, report.not_chosen.is_some())
    });
    let missing = |cluster: &Cluster| Cluster { problems: vec!["The cluster is missing.".into()], ..cluster.clone() };
    let suites = suites.chain(report.absent_clusters.iter().map(|cluster| suite(&missing(cluster), &[], &[], false)));
    let mut xml = quick_junit::Report::new("cluster-audit");
    xml.add_test_suites(suites);
    Ok(out.write_all(xml.to_string()?.as_bytes())?)
}

fn suite(cluster: &Cluster, findings: &[&Finding], pending: &[&Finding], has_focus: bool) -> TestSuite {
    let mut suite = TestSuite::new(legal(&cluster.name));
    if let Some(time) = cluster.observed_at {
        suite.extra.insert("timestamp".into(), time.strftime("%Y-%m-%dT%H:%M:%S").to_string().into());
    }
    let answer = cluster.what_if.iter().flat_map(|each| [&each.answer].into_iter().chain(&each.consequences));
    let notes = brief_notes(&[&cluster.not_examined[..], &cluster.notes].concat());
    let notes = answer.map(ToString::to_string).chain(notes).collect_vec();
    if !notes.is_empty() {
        suite.set_system_out(lines(&notes));
    }
    if !cluster.problems.is_empty() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        let (name, message) = match cluster.failed_reads().next() {
            Some(_) => ("everything could be read", "Something could not be read."),
            None => ("the notification was delivered", "No one was notified."),
        };
        status.set_message(message).set_description(lines(&cluster.problems));
        suite.add_test_case(case(cluster, "scan", name, status));
    }
    let key = |finding: &&Finding| (finding.waiver.is_some(), finding.check.clone(), finding.cause.clone());
    let sorted = findings.iter().copied().sorted_by_cached_key(key).collect_vec();
    let causes: Vec<_> =
        sorted.par_chunk_by(|a, b| key(a) == key(b)).filter_map(|alike| cause(cluster, alike)).collect();
    suite.add_test_cases(causes);
    // A report has its findings by severity first, so those of one cause need not be neighbours.
    for alike in pending.iter().copied().sorted_by_cached_key(key).collect_vec().chunk_by(|a, b| key(a) == key(b)) {
        let mut status = TestCaseStatus::skipped();
        status.set_message(legal(&some_lines(alike.iter().map(|each| &each.subject), MAX_SUBJECTS).join(", ")));
        suite.add_test_case(case(cluster, &alike[0].check, &format!("{} (pending)", alike[0].cause), status));
    }
    let is_open = |check: &CheckResult| findings.iter().any(|each| each.check == check.id && each.waiver.is_none());
    for check in &cluster.checks {
        let mut reason = check.reason.as_deref().unwrap_or_default();
        let mut status = match check.status {
            Status::Incomplete => TestCaseStatus::non_success(NonSuccessKind::Error),
            Status::Skipped => TestCaseStatus::skipped(),
            Status::Failed if is_open(check) => continue,
            Status::Failed if has_focus => {
                reason = "Its findings are waived, hidden, or not chosen with --object or --finding.";
                TestCaseStatus::skipped()
            }
            // A check whose findings are all waived or hidden must not break a build.
            Status::Passed | Status::Failed => TestCaseStatus::success(),
        };
        status.set_message(legal(reason));
        suite.add_test_case(case(cluster, &check.id, &check.id, status));
    }
    suite
}

/// The case for the findings of one check and cause.
fn cause(cluster: &Cluster, findings: &[&Finding]) -> Option<TestCase> {
    let first = findings.first()?;
    if first.waiver.is_some() {
        let mut status = TestCaseStatus::skipped();
        status.set_message(legal(&phrases::waiver(first)));
        return Some(case(cluster, &first.check, &format!("{} (waived)", first.cause), status));
    }
    let mut text = vec![format!("{}: {}", first.subject, first.message)];
    text.extend(phrases::facts(first).iter().map(|(label, value)| format!("  {label}: {value}")));
    text.extend(["Fix:".to_owned()].into_iter().chain(first.fix.0.iter().map(ToString::to_string)));
    text.extend(["Confirm:".to_owned(), format!("  {}", first.verify)]);
    if findings.len() > 1 {
        text.push("Affected:".to_owned());
        let subjects = some_lines(
            findings.iter().map(|each| format!("{}{}", each.subject, phrases::location(each))),
            MAX_SUBJECTS,
        );
        text.extend(subjects.iter().map(|subject| format!("  {subject}")));
    }
    let message =
        format!("{}{}", phrases::extent(findings), prefixed("; ", &phrases::changes(findings.iter().copied())));
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(findings.iter().map(|finding| finding.severity).max()?.name());
    status.set_message(legal(&message)).set_description(lines(&text));
    let mut case = case(cluster, &first.check, &first.cause, status);
    if let Some(Location { path, line }) = &first.location {
        case.extra.extend([("file".into(), legal(path).into()), ("line".into(), line.to_string().into())]);
    }
    Some(case)
}

fn case(cluster: &Cluster, check: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(legal(name), status);
    case.set_classname(legal(&format!("{}.{check}", cluster.name)));
    case
}

fn lines(lines: &[impl AsRef<str>]) -> String {
    lines.iter().map(|line| legal(line.as_ref())).join("\n")
}

/// XML forbids two characters besides the control characters, and quick-junit lets them through.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
