//! SARIF 2.1.0: one run, with a rule for each check and a result for each open or waived finding.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{overview, phrases, title};
use crate::checks::{self, Check};
use crate::report::{Change, Finding, FixStep, Location, Report, Severity, short_hash};
use crate::text::printable;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a longer description of a rule.
const MAX_DESCRIPTION: usize = 1000;

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    results: Results<'a>,
}

/// They are made one at a time as they are written.
struct Results<'a> {
    report: &'a Report,
    /// Sorted, as the rules are.
    checks: Vec<&'a str>,
}

pub(crate) fn log(report: &Report) -> impl Serialize {
    let chosen = report.clusters.iter().flat_map(|cluster| &cluster.checks).map(|result| &*result.id);
    let checks: BTreeSet<_> = chosen.chain(listed(report).map(|finding| &*finding.check)).collect();
    let rules = checks.iter().map(|id| rule(report, id)).collect_vec();
    let tool = json!({"driver": {"name": "cluster-audit", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let results = Results { report, checks: checks.into_iter().collect() };
    Log { schema: SCHEMA, version: "2.1.0", runs: [Run { tool, invocations: [invocation(report)], results }] }
}

/// What is resolved is left out: code scanning opens an alert for every result, also for one that is `absent`.
fn listed(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().chain(&report.waived)
}

fn rule(report: &Report, id: &str) -> Value {
    let known = checks::find(id);
    let sections = match (known, report.about.get(id)) {
        (Some(Check { manual, .. }), _) => vec![
            ("What it finds", manual.finds),
            ("Why it matters", manual.why),
            ("Expected", manual.expected),
            ("Fix", manual.fix),
            ("Limits", manual.limits),
        ],
        (None, Some(about)) => vec![("Why it matters", &*about.why), ("Expected", &*about.expected)],
        (None, None) => Vec::new(),
    };
    let sections = sections.into_iter().filter(|(_, text)| !text.is_empty()).collect_vec();
    let fallback = format!("The check {id}.");
    let description = sections.first().map_or(&*fallback, |(_, text)| text);
    let description = &description[..description.floor_char_boundary(MAX_DESCRIPTION)];
    let first_sentence = description.split_inclusive(". ").next().unwrap_or_default().trim_end();
    let help = sections.iter().map(|(title, text)| format!("{title}: {}", message(text))).join("\n\n");
    let mut rule = json!({
        "id": printable(id),
        "shortDescription": {"text": message(first_sentence)},
        "fullDescription": {"text": message(description)},
        "help": {"text": if help.is_empty() { message(&fallback) } else { help }},
        "defaultConfiguration": {"level": level(known.map_or(Severity::Medium, |check| check.severity))},
        "properties": {"tags": ["kubernetes"]},
    });
    // Only our own manuals are known to be harmless as Markdown.
    if known.is_some() {
        rule["help"]["markdown"] =
            sections.iter().map(|(title, text)| format!("### {title}\n\n{}", message(text))).join("\n\n").into();
    }
    rule
}

fn invocation(report: &Report) -> Value {
    let notification = |level| move |sentence: String| json!({"level": level, "message": {"text": message(&sentence)}});
    let notifications = (overview::problems(report).into_iter().map(notification("error")))
        .chain(overview::warnings(report).into_iter().map(notification("warning")))
        .chain(overview::remarks(report).chain(overview::notes(report)).map(notification("note")))
        .chain(report.waiver_notices.iter().map(ToString::to_string).map(notification("note")));
    json!({"executionSuccessful": overview::is_complete(report), "toolExecutionNotifications": notifications.collect_vec()})
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let here = std::env::current_dir().unwrap_or_default();
        out.collect_seq(listed(self.report).map(|finding| self.result(finding, &here)))
    }
}

impl Results<'_> {
    fn fingerprint(&self, finding: &Finding, here: &Path) -> String {
        // A cluster that is named after a folder changes its name with the place of the checkout.
        let (cluster, is_repository) = match &self.report.clusters[..] {
            [only] => (if only.name_is_stable { &*finding.cluster } else { "" }, only.observed_at.is_none()),
            _ => (&*finding.cluster, false),
        };
        let Some(at) = finding.location.as_ref().filter(|_| is_repository) else { return finding.id_in(cluster) };
        // A variant comes and goes with the other manifests of the subject, and the file stays.
        let ordinal = finding.variant.rsplit_once('#').map_or("", |(_, ordinal)| ordinal);
        short_hash([&*finding.id_without_variant(cluster), &uri_from(here, &at.path), ordinal])
    }

    fn result(&self, finding: &Finding, here: &Path) -> Value {
        let subject = format!("{}. {}", title::of(&[finding]).trim_end_matches('.'), finding.message);
        let subject = if self.report.clusters.len() > 1 { format!("{}: {subject}", finding.cluster) } else { subject };
        let steps = finding.fix.0.iter().map(|step| match step {
            FixStep::Advice(advice) => advice.to_string(),
            FixStep::Command(command) => command.to_string(),
        });
        let mut result = json!({
            "ruleId": printable(&finding.check),
            "ruleIndex": self.checks.partition_point(|check| *check < &*finding.check),
            "level": level(finding.severity),
            "message": {"text": ([subject].into_iter().chain(steps)).map(|line| message(&line)).join("\n")},
            "locations": [location(finding, here)],
            "partialFingerprints": {"clusterAuditFinding/v1": self.fingerprint(finding, here)},
            "suppressions": [],
            "properties": {"id": printable(&finding.id), "severity": finding.severity, "cause": printable(&finding.cause)},
        });
        if let Some(change) = finding.change {
            let state = match change {
                Change::New => "new",
                Change::Unchanged if finding.previous_severity.is_some() => "updated",
                Change::Unchanged => "unchanged",
            };
            result["baselineState"] = state.into();
        }
        if finding.waiver.is_some() {
            let justification = printable(&phrases::waiver(finding)).into_owned();
            result["suppressions"] =
                json!([{"kind": "external", "status": "accepted", "justification": justification}]);
        }
        result
    }
}

/// Code scanning drops a result without a file, so an object of a live cluster gets a path made of its names.
fn location(finding: &Finding, here: &Path) -> Value {
    let subject = &finding.subject;
    let names = [&finding.cluster, &subject.namespace, &subject.kind, &subject.name];
    let name = names.into_iter().filter(|name| !name.is_empty()).join("/");
    let (uri, line) = match &finding.location {
        Some(Location { path, line }) => (uri_from(here, path), *line),
        None => (uri(Path::new(&format!("clusters/{name}"))), 1),
    };
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}},
        "logicalLocations": [{"name": printable(&subject.name), "fullyQualifiedName": printable(&name), "kind": "resource"}],
    })
}

fn uri_from(here: &Path, path: &str) -> String {
    uri(Path::new(path).strip_prefix(here).unwrap_or(Path::new(path)))
}

fn uri(path: &Path) -> String {
    let text = path.to_string_lossy();
    let encoded = |step: &str| form_urlencoded::byte_serialize(step.as_bytes()).collect::<String>().replace('+', "%20");
    let steps = text.split(std::path::is_separator).map(encoded).join("/");
    if path.is_absolute() { format!("file:///{}", steps.trim_start_matches('/')) } else { steps }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In a message, braces mark arguments and `[text](target)` is a link.
fn message(text: &str) -> String {
    printable(text).replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
