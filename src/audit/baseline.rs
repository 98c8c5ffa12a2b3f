//! Compares a report with an earlier one, so that each fault alarms once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::{SignedDuration, Timestamp};

use super::earlier_findings::EarlierFindings;
use super::first_release;
use super::merge::add_names;
use super::pairing::pair_clusters;
use super::recheck::Recheck;
use crate::report::{Abridge, Change, Cluster, Finding, Report, Reported};
use crate::text::{Class, Text, text};

/// After this long, other flags are the new normal, and what only the earlier ones found is forgotten.
const LASTING_CHANGE: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(crate) struct Baseline {
    pub path: PathBuf,
    /// It is called once the cluster's objects are out of memory. `None` on the first night, on which everything is new.
    pub read: Option<ReadReport>,
}

type ReadReport = Box<dyn Fn(Abridge<'_>) -> Result<Report> + Send + Sync>;

/// What is left of a baseline once its findings are carried over.
pub(super) struct Earlier {
    /// Those that were scanned again, by their present names.
    clusters: BTreeMap<String, Cluster>,
    names: Option<BTreeMap<String, Class>>,
}

impl Baseline {
    /// Adds its findings to the report as unverified, and the clusters that were not scanned again as absent.
    pub(super) fn carry_over(self, report: &mut Report, is_one_dump: bool) -> Result<Earlier> {
        let empty = || Ok(Report { redaction: report.redaction.clone(), ..Report::default() });
        let baseline = self.read.map_or_else(empty, |read| read_abridged(&read, report));
        let baseline = baseline.context("no baseline").map_err(Self::with_remedy)?;
        carry_over(baseline, report, is_one_dump)
            .with_context(|| format!("{} cannot be the baseline", self.path.display()))
            .map_err(Self::with_remedy)
    }

    /// A nightly run would fail in the same way for good.
    #[expect(clippy::needless_pass_by_value, reason = "it is for `map_err`")]
    pub(crate) fn with_remedy(error: anyhow::Error) -> anyhow::Error {
        anyhow!(
            "{error:#}\nTo start again, delete the file or choose a new name, and give that name to both --baseline \
             and --report. One scan without a baseline also replaces the file."
        )
    }
}

/// A finding that is still there is never shown as it was, so its wording, which is most of its memory, is left out.
fn read_abridged(read: &ReadReport, report: &Report) -> Result<Report> {
    let present: HashSet<_> =
        [&report.findings, &report.waived, &report.pending].into_iter().flatten().map(|each| &each.id).collect();
    let baseline = read(&|finding| {
        if !finding.is_of_first_release() && present.contains(&finding.derive_id()) {
            (finding.cause, finding.message, finding.fix, finding.verify) = Default::default();
            (finding.evidence, finding.related, finding.other_causes, finding.caused_by) = Default::default();
        }
    })?;
    // Ids derive from the cluster's name, which may have passed to another cluster.
    let uids: HashMap<_, _> = report.clusters.iter().map(|cluster| (&cluster.name, &cluster.uid)).collect();
    let may_be_another = |before: &Cluster| uids.get(&before.name).is_some_and(|uid| **uid != before.uid);
    if baseline.clusters.iter().chain(&baseline.absent_clusters).any(may_be_another) {
        drop(baseline);
        return read(&|_| {});
    }
    Ok(baseline)
}

fn carry_over(mut baseline: Report, report: &mut Report, is_one_dump: bool) -> Result<Earlier> {
    ensure!(!baseline.is_what_if(), "it is a report of what-if, and not of the cluster as it was");
    ensure!(baseline.not_chosen.is_none(), "it holds only the findings that --object or --finding chose");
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
    for now in &mut report.clusters {
        if let Some(before) = paired.get(&now.name).filter(|before| before.name != now.name)
            && (now.uid.is_none() || before.uid.is_none())
        {
            let name = Text::named(Class::Cluster, &before.name);
            now.notes.push(text!("This cluster was compared with {} in the baseline, but no uid confirms that they are the same cluster.", name));
        }
    }
    report.unverified = Some(earlier);
    Ok(Earlier { clusters: paired, names: baseline.names })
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
        let (first_seen, reported) = recall(before, finding);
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
        (finding.first_seen, finding.last_reported) = recall(earlier.take(finding), finding);
    }

    let mut rechecks = BTreeMap::new();
    for now in &mut report.clusters {
        let Some((name, before)) = baseline.clusters.get_key_value(&now.name) else { continue };
        // One night without nodes must not let an older dump in on the next.
        now.last_heartbeat = now.last_heartbeat.or(before.last_heartbeat.filter(|_| !now.time_is_recorded));
        rechecks.insert(name, Recheck::new(now, before)?);
    }
    let (mut resolved, mut unverified) = (Vec::new(), Vec::new());
    for mut finding in earlier.into_rest() {
        let Some(recheck) = rechecks.get(&finding.cluster) else {
            unverified.push(finding);
            continue;
        };
        finding.flags = first_release::flags(&finding, recheck.now, recheck.before).unwrap_or(finding.flags);
        let (now, since) = (recheck.now.observed_at, finding.unverified_since.or(recheck.now.observed_at));
        if !recheck.covers(&finding) || recheck.lacks_evidence(&finding) {
            unverified.push(finding);
        } else if recheck.is_as_strict(&finding, &finding.flags) {
            resolved.push(Finding { last_reported: None, flags: Vec::new(), unverified_since: None, ..finding });
        } else if now.zip(since).is_none_or(|(now, since)| now.duration_since(since) < LASTING_CHANGE) {
            unverified.push(Finding { unverified_since: since, ..finding });
        }
    }
    if !(resolved.is_empty() && unverified.is_empty()) {
        add_names(report, baseline.names);
    }
    (report.resolved, report.unverified) = (Some(resolved), Some(unverified));
    Ok(())
}

/// When the finding was first seen, and what was last reported of it, with the faults spelled as they are now.
fn recall(before: Option<Finding>, now: &Finding) -> (Option<Timestamp>, Option<Reported>) {
    let Some(mut before) = before else { return (None, None) };
    let Some(Reported { severity, mut faults }) = before.last_reported.take() else { return (before.first_seen, None) };
    if before.is_of_first_release() {
        faults = first_release::known_faults(&before, now);
    }
    let digests: HashMap<_, _> =
        before.faults.iter().map(|fault| Finding::without_detail(fault)).zip(&before.fault_digests).collect();
    let spellings: HashMap<_, _> = now.fault_digests.iter().zip(&now.faults).collect();
    for fault in &mut faults {
        let bare = Finding::without_detail(fault);
        if let Some(new) = digests.get(bare).and_then(|digest| spellings.get(digest)) {
            *fault = text!("{}{}", Finding::without_detail(new), &fault[bare.len()..]);
        }
    }
    (before.first_seen, Some(Reported { severity, faults }))
}

/// A fault that was reported without a detail stands for the same with any.
fn has_every_fault(reported: &Reported, finding: &Finding) -> bool {
    let known: HashSet<&str> = reported.faults.iter().map(AsRef::as_ref).collect();
    finding.faults.iter().all(|fault| known.contains(&**fault) || known.contains(Finding::without_detail(fault)))
}

/// The event that gave a detail may have expired, and the fault is the same.
fn keep_details(reported: &Reported, finding: &mut Finding) {
    let detailed = reported.faults.iter().filter(|fault| fault.contains(Finding::DETAIL));
    let detailed: HashMap<_, _> = detailed.map(|fault| (Finding::without_detail(fault), fault)).collect();
    for fault in &mut finding.faults {
        if let Some(earlier) = detailed.get(&**fault) {
            fault.clone_from(earlier);
        }
    }
}

/// Takes the findings of a baseline, each with what a complete run last reported of it and the flags that found it.
fn history(baseline: &mut Report) -> Vec<Finding> {
    let was_complete = baseline.is_complete();
    let as_it_stands = |finding: &Finding| Reported { severity: finding.severity, faults: finding.faults.clone() };
    for finding in baseline.findings.iter_mut().chain(&mut baseline.hidden).filter(|_| was_complete) {
        finding.last_reported = Some(as_it_stands(finding));
    }
    // The first release recorded neither faults nor what was last reported.
    let is_of_first_release = |finding: &Finding| finding.is_of_first_release() && finding.last_reported.is_none();
    let mut unverified = baseline.unverified.take().unwrap_or_default();
    for finding in
        unverified.iter_mut().filter(|finding| was_complete && is_of_first_release(finding) && finding.waiver.is_none())
    {
        finding.last_reported = Some(as_it_stands(finding));
    }
    baseline.pending.retain(|finding| finding.first_seen.is_some() || finding.last_reported.is_some());
    let clusters: HashMap<_, _> = baseline.clusters.iter().map(|cluster| (&cluster.name, cluster)).collect();
    let mut findings = std::mem::take(&mut baseline.findings);
    findings.extend(
        [&mut baseline.hidden, &mut baseline.waived, &mut baseline.pending].into_iter().flat_map(std::mem::take),
    );
    for finding in &mut findings {
        let cluster = clusters.get(&finding.cluster);
        finding.flags = cluster.map(|cluster| cluster.flags_of(&finding.check).to_vec()).unwrap_or_default();
        finding.first_seen = finding.first_seen.or_else(|| cluster?.observed_at);
    }
    findings.splice(..0, unverified);
    for finding in &mut findings {
        (finding.change, finding.previous_severity, finding.caused_by) = (None, None, None);
        finding.other_causes = Vec::new();
    }
    findings
}
