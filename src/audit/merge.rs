//! Puts the reports of several clusters into one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::report::{Cluster, Report, SCHEMA_VERSION};

/// Hidden findings are shown again. Of two scans of one cluster that asked the same, the later one stands.
pub fn merge(mut parts: Vec<Report>) -> Report {
    drop_superseded(&mut parts);
    let mut merged =
        Report { schema_version: SCHEMA_VERSION, redaction: common_redaction(&parts), ..Report::default() };
    let mut names = BTreeSet::new();
    for mut part in parts {
        make_names_unique(&mut part, &mut names);
        merged.clusters.extend(part.clusters);
        merged.findings.extend(part.findings.into_iter().chain(part.hidden));
        merged.waived.extend(part.waived);
        merged.about.extend(part.about);
        merged.waiver_notices.extend(part.waiver_notices);
        for (all, own) in [(&mut merged.resolved, part.resolved), (&mut merged.unverified, part.unverified)] {
            if let Some(own) = own {
                all.get_or_insert_default().extend(own);
            }
        }
    }
    merged.waiver_notices = merged.waiver_notices.into_iter().unique().collect();
    merged
}

fn drop_superseded(parts: &mut [Report]) {
    let mut latest: Vec<(usize, &Cluster)> = Vec::new();
    let mut superseded = Vec::new();
    let clusters =
        parts.iter().enumerate().flat_map(|(part, report)| report.clusters.iter().map(move |each| (part, each)));
    for (part, cluster) in clusters.sorted_by_key(|(_, cluster)| std::cmp::Reverse(cluster.observed_at)) {
        if latest.iter().any(|(other_part, other)| *other_part != part && is_same_scan(cluster, other)) {
            superseded.push((part, cluster.name.clone()));
        } else {
            latest.push((part, cluster));
        }
    }
    for (part, name) in superseded {
        parts[part].clusters.retain(|cluster| cluster.name != name);
        parts[part].lists_mut().for_each(|findings| findings.retain(|finding| finding.cluster != name));
    }
}

fn is_same_scan(a: &Cluster, b: &Cluster) -> bool {
    let asks_the_same =
        || a.scope == b.scope && a.checks.iter().map(|each| &each.id).eq(b.checks.iter().map(|each| &each.id));
    a.name == b.name && a.uid == b.uid && if a.uid.is_some() { asks_the_same() } else { a == b }
}

/// Ids and rows go by a cluster's name, and many clusters call themselves `kubernetes`.
fn make_names_unique(part: &mut Report, taken: &mut BTreeSet<String>) {
    let mut renamed = BTreeMap::new();
    for cluster in &mut part.clusters {
        let mut name = cluster.name.clone();
        let mut suffixes = cluster
            .uid
            .iter()
            .map(|uid| uid.chars().take(8).collect())
            .chain((2..).map(|number: u64| number.to_string()));
        while !taken.insert(name.clone()) {
            name = format!("{}-{}", cluster.name, suffixes.next().unwrap_or_default());
        }
        if name != cluster.name {
            renamed.insert(std::mem::replace(&mut cluster.name, name.clone()), name);
        }
    }
    if !renamed.is_empty() {
        for finding in part.lists_mut().flatten() {
            finding.cluster = renamed.get(&finding.cluster).unwrap_or(&finding.cluster).clone();
        }
        part.renew_ids();
    }
}

/// A report is called redacted only if all of it is. One that mixes keys can serve as no scan's baseline.
fn common_redaction(parts: &[Report]) -> Option<String> {
    let keys: Option<BTreeSet<&String>> = parts.iter().map(|part| part.redaction.as_ref()).collect();
    keys.map(|keys| keys.into_iter().join("+"))
}
