//! Finds each cluster of a report in its baseline.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::report::Cluster;

/// By uid, else by name, else as the only one. Returns the present name for each earlier one.
pub(super) fn pair_clusters(
    now: &[Cluster],
    before: &[Cluster],
    is_one_dump: bool,
) -> Result<BTreeMap<String, String>> {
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
        && (pairs.is_empty() || (is_one_dump && !other_uid(a, b)))
    {
        ensure!(
            !(a.name_is_stable && b.name_is_stable) || other_uid(a, b) || (now.len(), before.len()) != (1, 1),
            "it describes another cluster: its cluster is named {}, the scanned one is named {}, and no uid confirms \
             that they are the same",
            b.name,
            a.name
        );
        pairs.push((a, b));
    }
    let all_differ =
        pairs.is_empty() && !before.is_empty() && now.iter().cartesian_product(before).all(|(a, b)| other_uid(a, b));
    ensure!(!all_differ, "it describes other clusters: none of its uids matches a scanned cluster");
    if let Some((a, b)) = pairs.iter().find(|(a, b)| other_uid(a, b)) {
        let uid = |cluster: &Cluster| cluster.uid.clone().unwrap_or_default();
        bail!(
            "it describes another cluster: its {} has uid {}, but the scanned {} has {}",
            b.name,
            uid(b),
            a.name,
            uid(a)
        );
    }
    if let Some((now, before)) = pairs.iter().find(|(now, before)| now.is_older_than(before)) {
        let [then, time] = [before, now].map(|cluster| cluster.observed_at.unwrap_or_default());
        bail!(
            "it is newer than the input: it shows the cluster {} at {then}, but the input dates from {time}",
            now.name
        );
    }
    Ok(pairs.into_iter().map(|(now, before)| (before.name.clone(), now.name.clone())).collect())
}

fn same_uid(a: &Cluster, b: &Cluster) -> bool {
    a.uid.is_some() && a.uid == b.uid
}
