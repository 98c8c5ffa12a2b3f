//! Compares a report with an earlier one. A finding is resolved only if this scan looked for it and it is gone.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Selection;
use crate::checks;
use crate::model::Kind;
use crate::report::{Change, Cluster, Finding, Report, Status, Subject};

/// No baseline stands for the first night, on which everything is new.
pub fn compare(report: &mut Report, baseline: Option<Report>) -> Result<()> {
    let mut baseline = baseline.unwrap_or_else(|| Report { redaction: report.redaction.clone(), ..Report::default() });
    match (&report.redaction, &baseline.redaction) {
        (now, before) if now == before => {}
        (Some(_), Some(_)) => bail!("it was redacted with another key"),
        (Some(_), None) => bail!("it is not redacted, and this report is"),
        (None, _) => bail!("it is redacted, and this report is not"),
    }
    let pairs = pair_clusters(&report.clusters, &baseline.clusters)?;
    let mut earlier: HashMap<_, _> = HashMap::new();
    let lists = [baseline.findings, baseline.waived, baseline.hidden, baseline.unverified.take().unwrap_or_default()];
    for mut finding in lists.into_iter().flatten() {
        let before = baseline.clusters.iter().find(|cluster| cluster.name == finding.cluster);
        finding.first_seen = finding.first_seen.or(before.and_then(|cluster| cluster.observed_at));
        if let Some((now, _)) = pairs.iter().find(|(_, before)| before.name == finding.cluster) {
            finding.cluster.clone_from(&now.name);
        }
        finding.id = Finding::id_of(&finding.cluster, &finding.check, &finding.subject);
        earlier
            .insert(finding.id.clone(), Finding { change: None, previous_severity: None, caused_by: None, ..finding });
    }

    let observed_at: BTreeMap<_, _> =
        report.clusters.iter().map(|cluster| (&cluster.name, cluster.observed_at)).collect();
    for finding in report.findings.iter_mut().chain(&mut report.waived) {
        let before = earlier.remove(&finding.id);
        finding.change = Some(if before.is_some() { Change::Unchanged } else { Change::New });
        finding.previous_severity =
            before.as_ref().map(|before| before.severity).filter(|before| *before < finding.severity);
        finding.first_seen =
            before.and_then(|before| before.first_seen).or_else(|| *observed_at.get(&finding.cluster)?);
    }

    let sight =
        |now| Sight::new(now, pairs.iter().find(|(each, _)| std::ptr::eq(*each, now)).map(|(_, before)| *before));
    let sights: BTreeMap<_, _> =
        report.clusters.iter().map(|now| Ok((&now.name, sight(now)?))).collect::<Result<_>>()?;
    let was_looked_for = |finding: &Finding| sights.get(&finding.cluster).is_some_and(|sight| sight.covers(finding));
    let (resolved, unverified) = earlier.into_values().partition(was_looked_for);
    (report.resolved, report.unverified) = (Some(resolved), Some(unverified));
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

/// What a scan of one cluster looked at.
struct Sight<'a> {
    now: &'a Cluster,
    before: Option<&'a Cluster>,
    selection: Selection,
    passed_over: HashSet<(&'a str, &'a Subject)>,
}

impl<'a> Sight<'a> {
    fn new(now: &'a Cluster, before: Option<&'a Cluster>) -> Result<Self> {
        let passed_over =
            now.checks.iter().flat_map(|check| check.passed_over.iter().map(|subject| (check.id.as_str(), subject)));
        Ok(Self {
            now,
            before,
            selection: Selection::new(&[], &[], now.scope.clone())?,
            passed_over: passed_over.collect(),
        })
    }

    fn covers(&self, finding: &Finding) -> bool {
        let subject = &finding.subject;
        let (Some(check), Some(result)) =
            (checks::find(&finding.check), self.now.checks.iter().find(|each| each.id == finding.check))
        else {
            return false;
        };
        let sees = |cluster: &Cluster, kind: Kind| {
            let home = if kind.is_namespaced() { subject.home() } else { "" };
            cluster
                .seen_only_in
                .get(kind.name())
                .is_none_or(|namespaces| namespaces.contains(home) || (home.is_empty() && !namespaces.is_empty()))
        };
        let sees_needed = |group: &&[Kind]| match Kind::from_name(&subject.kind).filter(|kind| group.contains(kind)) {
            Some(kind) => {
                sees(self.now, kind)
                    || self
                        .before
                        .is_some_and(|before| !sees(before, kind) && group.iter().any(|kind| sees(self.now, *kind)))
            }
            None => group.iter().any(|kind| sees(self.now, *kind)),
        };
        let saw_more_before = |kind| {
            self.before.is_some_and(|before| before.is_complete() && sees(before, kind)) && !sees(self.now, kind)
        };
        let did_run = match result.status {
            Status::Passed | Status::Failed => true,
            // With everything at hand, a check that no longer applies has nothing left to find.
            Status::Skipped => check.reads.kinds().all(|kind| !self.now.seen_only_in.contains_key(kind.name())),
            Status::Incomplete => false,
        };
        did_run
            && self.selection.includes(subject)
            && !self.passed_over.contains(&(check.id, subject))
            && check.reads.needs.iter().all(sees_needed)
            && !check.reads.uses.iter().copied().any(saw_more_before)
    }
}
