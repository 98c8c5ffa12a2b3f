//! Gauges for the node exporter's textfile collector. No label holds a namespace, object or cause, so the number of
//! series depends only on clusters and checks.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::report::{Cluster, Finding, Report, Severity, Status};
use crate::text::printable;

pub(crate) fn text(report: &Report) -> String {
    let mut complete = Gauge::new(
        "complete",
        "1 if everything that the chosen checks read could be read, and no notification failed.",
    );
    let mut last_run = Gauge::new("last_run_timestamp_seconds", "When the cluster was observed.");
    let mut checks = Gauge::new("checks", "Chosen checks, by status.");
    let mut findings = Gauge::new("findings", "Open findings.");
    let mut new = Gauge::new("new_findings", "Open findings that are new or worse since the baseline.");
    let mut other = Gauge::new("other_findings", "Findings that are pending, waived, hidden, resolved or unverified.");
    let mut notices = Gauge::new("waiver_notices", "Waivers that have expired or match nothing.");

    let by_cluster = report.findings.iter().into_group_map_by(|finding| finding.cluster.as_str());
    let others: [(&str, &[Finding]); 5] = [
        ("pending", &report.pending),
        ("waived", &report.waived),
        ("hidden", &report.hidden),
        ("resolved", report.resolved.as_deref().unwrap_or_default()),
        ("unverified", report.unverified.as_deref().unwrap_or_default()),
    ];
    // Every count is present even when it is zero: an alert on a series that vanishes resolves late or never.
    let absent = report.absent_clusters.iter().map(|cluster| (cluster, false));
    for (cluster @ Cluster { name, .. }, is_present) in
        report.clusters.iter().map(|cluster| (cluster, true)).chain(absent)
    {
        let here = ("cluster", name.as_str());
        complete.set(&[here], u8::from(is_present && cluster.is_complete()));
        if let Some(time) = cluster.observed_at {
            last_run.set(&[here], time.as_second());
        }
        for (status, word) in STATUSES {
            checks.set(&[here, ("status", word)], cluster.checks_with(status).count());
        }
        let open = by_cluster.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        let numbers = open.iter().counts_by(|finding| (finding.check.as_ref(), finding.severity));
        // A zero would resolve the alert on a finding that was only not chosen.
        let counted =
            cluster.checks.iter().filter(|check| report.not_chosen.is_none() || check.status < Status::Failed);
        let ids = counted.map(|check| &check.id).chain(open.iter().map(|finding| &finding.check));
        for (id, level) in ids.unique().cartesian_product(Severity::WORST_FIRST) {
            let number = numbers.get(&(id.as_ref(), level)).unwrap_or(&0);
            findings.set(&[here, ("check", id), ("severity", level.name())], number);
        }
        for level in Severity::WORST_FIRST.into_iter().filter(|_| report.has_baseline()) {
            let number = open.iter().filter(|finding| finding.severity == level && finding.is_new_or_worse()).count();
            new.set(&[here, ("severity", level.name())], number);
        }
        for (state, list) in others {
            other.set(&[here, ("state", state)], list.iter().filter(|finding| finding.cluster == *name).count());
        }
        // Waivers belong to the whole report, but a series without the cluster would clash between two files.
        notices.set(&[here], report.waiver_notices.len());
    }
    [complete, last_run, checks, findings, new, other, notices].iter().map(Gauge::text).collect()
}

const STATUSES: [(Status, &str); 4] = [
    (Status::Passed, "passed"),
    (Status::Failed, "failed"),
    (Status::Skipped, "skipped"),
    (Status::Incomplete, "incomplete"),
];

struct Gauge {
    name: String,
    help: &'static str,
    /// By labels, since one series given twice makes the collector drop the file.
    values: BTreeMap<String, String>,
}

impl Gauge {
    fn new(name: &str, help: &'static str) -> Self {
        Self { name: format!("cluster_audit_{name}"), help, values: BTreeMap::new() }
    }

    fn set(&mut self, labels: &[(&str, &str)], value: impl std::fmt::Display) {
        let quoted = |text| printable(text).replace('\\', r"\\").replace('"', r#"\""#);
        let labels = labels.iter().map(|(name, text)| format!(r#"{name}="{}""#, quoted(text))).join(",");
        self.values.insert(labels, value.to_string());
    }

    fn text(&self) -> String {
        let Self { name, help, values } = self;
        if values.is_empty() {
            return String::new();
        }
        let series = values.iter().map(|(labels, value)| format!("{name}{{{labels}}} {value}")).join("\n");
        format!("# HELP {name} {help}\n# TYPE {name} gauge\n{series}\n")
    }
}
