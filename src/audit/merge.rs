//! Puts the reports of several clusters, or several reports of one, together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::recheck::Recheck;
use super::{Selection, first_release};
use crate::checks;
use crate::redact::Names;
use crate::report::{CheckResult, Cluster, Finding, Report, SCHEMA_VERSION, Status};
use crate::text::{Class, text};

/// Hidden findings are shown again.
pub(crate) fn merge(reports: Vec<Report>) -> Result<Report> {
    ensure!(
        reports.iter().map(Report::is_what_if).all_equal(),
        "reports of what-if cannot be merged with those of scans"
    );
    let not_chosen = reports.iter().find_map(|report| report.not_chosen);
    ensure!(
        not_chosen.is_none() || reports.len() == 1,
        "a report made with --object or --finding cannot be merged; merge the whole reports, and choose from those"
    );
    let (redaction, names) = (common_redaction(&reports), Some(BTreeMap::new()));
    let mut merged = Report { schema_version: SCHEMA_VERSION, redaction, names, not_chosen, ..Report::default() };
    let mut scans: Vec<Report> = Vec::new();
    for mut report in reports {
        report.findings.append(&mut report.hidden);
        add_names(&mut merged, report.names.take());
        for cluster in std::mem::take(&mut report.clusters) {
            let scan = take_scan(&mut report, cluster);
            match scans.iter().position(|known| can_join(&known.clusters[0], &scan.clusters[0])) {
                Some(position) => scans[position] = join(std::mem::take(&mut scans[position]), scan)?,
                None => scans.push(scan),
            }
        }
        append(&mut merged, report);
    }
    make_names_unique(&mut scans);
    if scans.len() > 1 {
        merged.findings.reserve_exact(scans.iter().map(|scan| scan.findings.len()).sum());
    }
    for scan in scans {
        append(&mut merged, scan);
    }
    // A cluster that one report missed may be in another.
    let mut known: HashSet<_> = merged.clusters.iter().map(|cluster| cluster.name.clone()).collect();
    merged.absent_clusters.retain(|cluster| known.insert(cluster.name.clone()));
    Ok(merged)
}

/// If a part lacks its names, the whole cannot be redacted.
pub(crate) fn add_names(report: &mut Report, of_part: Option<BTreeMap<String, Class>>) {
    report.names = report.names.take().zip(of_part).map(|(known, more)| Names(known).with(Names(more)).0);
}

/// Moves one cluster's findings into a report of its own.
fn take_scan(report: &mut Report, cluster: Cluster) -> Report {
    let take = |all: &mut Vec<Finding>| {
        let is_its = |finding: &Finding| finding.cluster == cluster.name;
        if all.iter().all(is_its) { std::mem::take(all) } else { all.extract_if(.., |each| is_its(each)).collect() }
    };
    Report {
        findings: take(&mut report.findings),
        pending: take(&mut report.pending),
        waived: take(&mut report.waived),
        resolved: report.resolved.as_mut().map(take),
        unverified: report.unverified.as_mut().map(take),
        ..Report::of(cluster)
    }
}

fn append(all: &mut Report, part: Report) {
    all.clusters.extend(part.clusters);
    all.absent_clusters.extend(part.absent_clusters);
    if all.findings.capacity() == 0 {
        // The one list that can be huge is not copied.
        all.findings = part.findings;
    } else {
        all.findings.extend(part.findings);
    }
    all.pending.extend(part.pending);
    all.waived.extend(part.waived);
    all.about.extend(part.about);
    all.waiver_notices.extend(part.waiver_notices);
    for (all, own) in [(&mut all.resolved, part.resolved), (&mut all.unverified, part.unverified)] {
        if let Some(own) = own {
            all.get_or_insert_default().extend(own);
        }
    }
}

/// Two scans of one cluster can be told as one if they differ in their checks or in their namespaces, but not in both.
fn can_join(a: &Cluster, b: &Cluster) -> bool {
    let same_checks = a.checks.iter().map(|each| &each.id).eq(b.checks.iter().map(|each| &each.id));
    let asks_alike = a.scope == b.scope || (same_checks && a.scope.excluded_namespaces == b.scope.excluded_namespaces);
    a.name == b.name && a.uid == b.uid && if a.uid.is_some() && a.what_if.is_none() { asks_alike } else { a == b }
}

/// The later scan stands, and the earlier adds what the later did not look for.
fn join(a: Report, b: Report) -> Result<Report> {
    let (mut earlier, mut later) = if a.clusters[0].observed_at > b.clusters[0].observed_at { (b, a) } else { (a, b) };
    let (old, mut new) = (earlier.clusters.remove(0), later.clusters.remove(0));
    let (recheck, selection) = (Recheck::new(&new, &old)?, Selection::of(&new.scope)?);
    let ids: HashSet<_> = later.lists_mut().flatten().map(|finding| finding.id.clone()).collect();
    let is_refuted = |finding: &Finding| {
        let guessed = first_release::flags(finding, &new, &old);
        recheck.covers(finding)
            && recheck.is_as_strict(finding, guessed.as_deref().unwrap_or(old.flags_of(&finding.check)))
    };
    // What is kept is shown as open, so lost evidence is no reason: a node that was seen to be ready is not down.
    for findings in earlier.lists_mut() {
        findings.retain(|finding| !ids.contains(&finding.id) && !is_refuted(finding));
    }
    if let Some(findings) = &mut earlier.resolved {
        findings.retain(|finding| new.result_of(&finding.check).is_none() || !selection.includes(&finding.subject));
    }
    let failing: HashSet<_> = earlier.findings.iter().chain(&earlier.waived).map(|finding| &finding.check).collect();
    let tells_more = |check: &&CheckResult| match new.result_of(&check.id).map(|result| result.status) {
        None => true,
        Some(Status::Incomplete | Status::Failed) => false,
        Some(_) if failing.contains(&check.id) => true,
        Some(_) => check.status != Status::Skipped && checks::find(&check.id).is_some_and(|check| !recheck.ran(check)),
    };
    let other_checks = old.checks.iter().filter(tells_more).cloned().collect_vec();
    let widens = old.scope != new.scope && !new.scope.namespaces.is_empty();
    if widens || !other_checks.is_empty() {
        let age = old.days_before(&new).map(|days| text!("Some results are from a scan that is {} days older.", days));
        new.not_examined = new.not_examined.into_iter().chain(old.not_examined).chain(age).unique().collect();
        new.problems = new.problems.into_iter().chain(old.problems).unique().collect();
        new.namespaces.extend(old.namespaces);
        new.seen_only_in.extend(old.seen_only_in);
        new.left_out_namespaces.extend(old.left_out_namespaces);
        new.uid_matrix = new.uid_matrix.or(old.uid_matrix);
        new.taint_matrix = new.taint_matrix.or(old.taint_matrix);
    }
    if widens {
        new.alerts.extend(old.alerts.into_iter().filter(|alert| !selection.includes_namespace(&alert.namespace)));
        new.alerts.sort();
        for (check, old) in new.checks.iter_mut().zip(old.checks).filter(|(new, old)| old.status > new.status) {
            *check = old;
        }
        let is_all = old.scope.namespaces.is_empty();
        new.scope.namespaces =
            new.scope.namespaces.into_iter().chain(old.scope.namespaces).unique().filter(|_| !is_all).collect();
    }
    for check in other_checks {
        match new.checks.iter_mut().find(|result| result.id == check.id) {
            Some(result) => *result = check,
            None => new.checks.push(check),
        }
    }
    later.clusters.push(new);
    append(&mut later, earlier);
    Ok(later)
}

/// Ids and rows go by a cluster's name, and many clusters call themselves `kubernetes`. All that share a name get a
/// suffix, so that none depends on the order of the reports.
fn make_names_unique(scans: &mut [Report]) {
    let shared: BTreeSet<_> = scans.iter().map(|scan| scan.clusters[0].name.clone()).duplicates().collect();
    let mut taken: BTreeSet<_> = scans.iter().map(|scan| scan.clusters[0].name.clone()).collect();
    for scan in scans.iter_mut().filter(|scan| shared.contains(&scan.clusters[0].name)) {
        let name = scan.clusters[0].other_name(|name| taken.contains(name));
        scan.lists_mut().flatten().for_each(|finding| finding.cluster.clone_from(&name));
        scan.renew_ids();
        taken.insert(name.clone());
        scan.clusters[0].name = name;
    }
}

/// A report is called redacted only if all of it is. One that mixes keys can serve as no scan's baseline.
fn common_redaction(parts: &[Report]) -> Option<String> {
    let keys: Option<BTreeSet<&String>> = parts.iter().map(|part| part.redaction.as_ref()).collect();
    keys.map(|keys| keys.into_iter().join("+"))
}
