//! Compares a report with an earlier one.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::merge::add_names;
use super::recheck::Recheck;
use crate::report::{Change, Cluster, Finding, Report};

pub(crate) struct Baseline {
    pub path: PathBuf,
    /// `None` on the first night, on which everything is new.
    pub report: Option<Report>,
}

pub(crate) fn compare(report: &mut Report, baseline: Option<Report>) -> Result<()> {
    let mut baseline = baseline.unwrap_or_else(|| Report { redaction: report.redaction.clone(), ..Report::default() });
    match (&report.redaction, &baseline.redaction) {
        (now, before) if now == before => {}
        (Some(_), Some(_)) => bail!("it was redacted with another key"),
        (Some(_), None) => bail!("it is not redacted, and this report is"),
        (None, _) => bail!("it is redacted, and this report is not"),
    }
    let known = [std::mem::take(&mut baseline.clusters), std::mem::take(&mut baseline.absent_clusters)].concat();
    let pairs = pair_clusters(&report.clusters, &known)?;
    let mut names: BTreeMap<_, _> = pairs.iter().map(|(now, before)| (&before.name, now.name.clone())).collect();
    let mut absent = Vec::new();
    for cluster in known.iter().filter(|cluster| !pairs.iter().any(|(_, before)| before.name == cluster.name)) {
        let is_taken = |name: &str| report.clusters.iter().any(|present| present.name == name);
        let name = if is_taken(&cluster.name) { cluster.other_name(is_taken) } else { cluster.name.clone() };
        names.insert(&cluster.name, name.clone());
        absent.push(Cluster { name, uid: cluster.uid.clone(), ..Cluster::default() });
    }

    let mut earlier = HashMap::new();
    let lists = [baseline.findings, baseline.waived, baseline.hidden, baseline.unverified.unwrap_or_default()];
    for mut finding in lists.into_iter().flatten() {
        let scanned = || known.iter().find(|cluster| cluster.name == finding.cluster)?.observed_at;
        finding.first_seen = finding.first_seen.or_else(scanned);
        finding.cluster = names.get(&finding.cluster).cloned().unwrap_or(finding.cluster);
        finding.id = finding.derive_id();
        earlier
            .insert(finding.id.clone(), Finding { change: None, previous_severity: None, caused_by: None, ..finding });
    }

    let observed_at: BTreeMap<_, _> =
        report.clusters.iter().map(|cluster| (&cluster.name, cluster.observed_at)).collect();
    for finding in report.findings.iter_mut().chain(&mut report.waived) {
        // The first release derived the ids of a redacted report from its pseudonyms.
        let by_pseudonym = || Finding::id_of(&finding.cluster, &finding.check, finding.subject.as_ref());
        let before = earlier.remove(&finding.id).or_else(|| earlier.remove(&by_pseudonym()));
        finding.change = Some(if before.is_some() { Change::Unchanged } else { Change::New });
        finding.previous_severity =
            before.as_ref().map(|before| before.severity).filter(|before| *before < finding.severity);
        finding.first_seen =
            before.and_then(|before| before.first_seen).or_else(|| *observed_at.get(&finding.cluster)?);
    }

    let rechecks = pairs.iter().map(|(now, before)| Ok((&now.name, Recheck::new(now, before)?)));
    let rechecks: BTreeMap<_, _> = rechecks.collect::<Result<_>>()?;
    let was_looked_for =
        |finding: &Finding| rechecks.get(&finding.cluster).is_some_and(|recheck| recheck.covers(finding));
    let (resolved, unverified): (Vec<_>, Vec<_>) = earlier.into_values().partition(was_looked_for);
    if !(resolved.is_empty() && unverified.is_empty()) {
        add_names(report, baseline.names);
    }
    absent.retain(|cluster| unverified.iter().any(|finding| finding.cluster == cluster.name));
    (report.resolved, report.unverified, report.absent_clusters) = (Some(resolved), Some(unverified), absent);
    Ok(())
}

/// By uid, else by name, else as the only one.
fn pair_clusters<'a>(now: &'a [Cluster], before: &'a [Cluster]) -> Result<Vec<(&'a Cluster, &'a Cluster)>> {
    let other_uid = |a: &Cluster, b: &Cluster| a.uid.is_some() && b.uid.is_some() && a.uid != b.uid;
    let (mut unpaired, mut candidates, mut pairs) = (now.iter().collect_vec(), before.iter().collect_vec(), Vec::new());
    let same_name: fn(&Cluster, &Cluster) -> bool = |a, b| a.name == b.name;
    for rule in [|a: &Cluster, b: &Cluster| same_uid(a, b) && a.name == b.name, same_uid, same_name] {
        unpaired.retain(|cluster| {
            let found = candidates.iter().position(|candidate| rule(cluster, candidate));
            pairs.extend(found.map(|position| (*cluster, candidates.remove(position))));
            found.is_none()
        });
    }
    // A dump's own cluster comes first, and is named after its file; those nested in it have lasting names.
    if let ([a], [b]) = (&unpaired[..], &candidates[..])
        && (a.name == now[0].name && b.name == before[0].name)
        && (pairs.is_empty() || !other_uid(a, b))
    {
        pairs.push((a, b));
    }
    let all_differ =
        pairs.is_empty() && !before.is_empty() && now.iter().cartesian_product(before).all(|(a, b)| other_uid(a, b));
    ensure!(!all_differ, "it is of other clusters: no uid is the same");
    if let Some((a, b)) = pairs.iter().find(|(a, b)| other_uid(a, b)) {
        let uid = |cluster: &Cluster| cluster.uid.clone().unwrap_or_default();
        bail!("it is of another cluster: its {} has uid {}, and {} has {}", b.name, uid(b), a.name, uid(a));
    }
    Ok(pairs)
}

fn same_uid(a: &Cluster, b: &Cluster) -> bool {
    a.uid.is_some() && a.uid == b.uid
}
