//! Compares a report with an earlier one, so that each fault alarms once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::{Either, Itertools};

use super::earlier_findings::EarlierFindings;
use super::merge::add_names;
use super::pairing::pair_clusters;
use super::recheck::Recheck;
use crate::report::{Change, Cluster, Finding, Report, Reported};
use crate::text::Class;

pub(crate) struct Baseline {
    pub path: PathBuf,
    /// `None` on the first night, on which everything is new.
    pub report: Option<Report>,
}

/// What is left of a baseline once its findings are carried over.
pub(super) struct Earlier {
    /// Those that were scanned again, by their present names.
    clusters: BTreeMap<String, Cluster>,
    names: Option<BTreeMap<String, Class>>,
}

impl Baseline {
    /// Adds its findings to the report as unverified, and the clusters that were not scanned again as absent.
    pub(super) fn carry_over(self, report: &mut Report, is_one_dump: bool) -> Result<Earlier> {
        let empty = || Report { redaction: report.redaction.clone(), ..Report::default() };
        let mut baseline = self.report.unwrap_or_else(empty);
        match (&report.redaction, &baseline.redaction) {
            (now, before) if now == before => {}
            (Some(_), Some(_)) => bail!("it was redacted with another key"),
            (Some(_), None) => bail!("it is not redacted, and this report is"),
            (None, _) => bail!("it is redacted, and this report is not"),
        }
        let mut earlier = history(&mut baseline);
        baseline.clusters.append(&mut baseline.absent_clusters);
        let mut names = pair_clusters(&report.clusters, &baseline.clusters, is_one_dump)?;
        let mut paired = BTreeMap::new();
        for cluster in baseline.clusters {
            if let Some(name) = names.get(&cluster.name) {
                paired.insert(name.clone(), cluster);
            } else {
                names.insert(cluster.name.clone(), add_absent(report, cluster));
            }
        }
        for finding in &mut earlier {
            finding.cluster = names.get(&finding.cluster).unwrap_or(&finding.cluster).clone();
            finding.id = finding.derive_id();
        }
        report.unverified = Some(earlier);
        Ok(Earlier { clusters: paired, names: baseline.names })
    }
}

/// Returns the name that it gets.
fn add_absent(report: &mut Report, cluster: Cluster) -> String {
    let is_taken = |name: &str| report.clusters.iter().any(|present| present.name == name);
    let name = if is_taken(&cluster.name) { cluster.other_name(is_taken) } else { cluster.name };
    let Cluster { uid, observed_at, time_is_recorded, last_heartbeat, .. } = cluster;
    if !report.absent_clusters.iter().any(|absent| absent.name == name) {
        let identity = Cluster { name: name.clone(), uid, ..Cluster::default() };
        report.absent_clusters.push(Cluster { observed_at, time_is_recorded, last_heartbeat, ..identity });
    }
    name
}

/// Settles the findings that were carried over: each is there again, resolved, or still unverified.
pub(super) fn compare(report: &mut Report, baseline: Earlier) -> Result<()> {
    let is_complete = report.is_complete();
    let mut earlier = EarlierFindings::new(report.unverified.take().unwrap_or_default(), report);
    let observed_at: BTreeMap<_, _> = report.clusters.iter().map(|each| (&each.name, each.observed_at)).collect();
    for finding in report.findings.iter_mut().chain(&mut report.waived) {
        let before = earlier.take(finding);
        let is_accepted = finding.waiver.is_some() && before.is_some();
        let (first_seen, reported) = before.map(|before| (before.first_seen, before.last_reported)).unwrap_or_default();
        if let Some(reported) = &reported {
            keep_details(reported, finding);
        }
        let is_known = reported.as_ref().is_some_and(|reported| has_every_fault(reported, finding));
        finding.change = Some(if is_known || is_accepted { Change::Unchanged } else { Change::New });
        finding.previous_severity =
            reported.as_ref().map(|reported| reported.severity).filter(|before| is_known && *before < finding.severity);
        finding.first_seen = first_seen.or_else(|| *observed_at.get(&finding.cluster)?);
        finding.last_reported = reported.filter(|_| !is_complete && finding.waiver.is_none());
    }
    // A fault that looks young again, because its pod was replaced, has neither gone nor come.
    for finding in &mut report.pending {
        (finding.first_seen, finding.last_reported) =
            earlier.take(finding).map(|before| (before.first_seen, before.last_reported)).unwrap_or_default();
    }

    let mut rechecks = BTreeMap::new();
    for now in &mut report.clusters {
        let Some((name, before)) = baseline.clusters.get_key_value(&now.name) else { continue };
        // One night without nodes must not let an older dump in on the next.
        now.last_heartbeat = now.last_heartbeat.or(before.last_heartbeat.filter(|_| !now.time_is_recorded));
        rechecks.insert(name, Recheck::new(now, before)?);
    }
    let (resolved, unverified): (Vec<_>, Vec<_>) =
        earlier.into_rest().partition_map(|finding| match rechecks.get(&finding.cluster) {
            Some(recheck) if recheck.covers(&finding, &finding.flags) && !recheck.lacks_evidence(&finding) => {
                Either::Left(Finding { last_reported: None, flags: Vec::new(), ..finding })
            }
            _ => Either::Right(finding),
        });
    if !(resolved.is_empty() && unverified.is_empty()) {
        add_names(report, baseline.names);
    }
    (report.resolved, report.unverified) = (Some(resolved), Some(unverified));
    Ok(())
}

/// A fault that was reported without a detail stands for the same with any.
fn has_every_fault(reported: &Reported, finding: &Finding) -> bool {
    let known: HashSet<&str> = reported.faults.iter().map(AsRef::as_ref).collect();
    let is_known =
        |fault: &str| known.contains(fault) || without_detail(fault).is_some_and(|bare| known.contains(bare));
    known.is_empty() || finding.faults.iter().all(|fault| is_known(fault))
}

/// The event that gave a detail may have expired, and the fault is the same.
fn keep_details(reported: &Reported, finding: &mut Finding) {
    let detailed: HashMap<_, _> =
        reported.faults.iter().filter_map(|fault| Some((without_detail(fault)?, fault))).collect();
    for fault in &mut finding.faults {
        if let Some(earlier) = detailed.get(&**fault) {
            fault.clone_from(earlier);
        }
    }
}

fn without_detail(fault: &str) -> Option<&str> {
    fault.split_once(Finding::DETAIL).map(|(bare, _)| bare)
}

/// Takes the findings of a baseline, each with what a complete run last reported of it and the flags that found it.
fn history(baseline: &mut Report) -> Vec<Finding> {
    let was_complete = baseline.is_complete();
    let as_it_stands = |finding: &Finding| Reported { severity: finding.severity, faults: finding.faults.clone() };
    for finding in baseline.findings.iter_mut().chain(&mut baseline.hidden).filter(|_| was_complete) {
        finding.last_reported = Some(as_it_stands(finding));
    }
    // The first release recorded neither faults nor what was last reported.
    let is_of_first_release = |finding: &Finding| finding.faults.is_empty() && finding.last_reported.is_none();
    let mut unverified = baseline.unverified.take().unwrap_or_default();
    for finding in
        unverified.iter_mut().filter(|finding| was_complete && is_of_first_release(finding) && finding.waiver.is_none())
    {
        finding.last_reported = Some(as_it_stands(finding));
    }
    baseline.pending.retain(|finding| finding.first_seen.is_some() || finding.last_reported.is_some());
    let lists = [&mut baseline.findings, &mut baseline.hidden, &mut baseline.waived, &mut baseline.pending];
    let clusters: HashMap<_, _> = baseline.clusters.iter().map(|cluster| (&cluster.name, cluster)).collect();
    let mut findings: Vec<_> = lists.into_iter().flat_map(std::mem::take).collect();
    for finding in &mut findings {
        let cluster = clusters.get(&finding.cluster);
        let result = cluster.and_then(|cluster| cluster.result_of(&finding.check));
        finding.flags = result.map(|result| result.flags.clone()).unwrap_or_default();
        finding.first_seen = finding.first_seen.or_else(|| cluster?.observed_at);
    }
    let bare = |finding| Finding {
        change: None,
        previous_severity: None,
        caused_by: None,
        other_causes: Vec::new(),
        ..finding
    };
    unverified.into_iter().chain(findings).map(bare).collect()
}
