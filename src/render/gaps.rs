//! What a scan did not examine although no read failed, in a few plain sentences.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::checks;
use crate::model::Kind;
use crate::report::{CheckResult, Cluster, Report, Status};
use crate::text::{count, list_some, plural};

/// How many kinds a sentence names.
const MAX_KINDS: usize = 5;

/// The most telling one first.
pub(crate) fn sentences(report: &Report) -> Vec<String> {
    let is_fleet = report.clusters.len() > 1;
    let (missing, partial): (Vec<_>, Vec<_>) =
        report.clusters.iter().flat_map(unseen_kinds).partition(|(_, is_missing)| *is_missing);
    let sentence = |lead_in: &str, kinds: Vec<(Kind, bool)>| {
        let kinds = kinds.into_iter().map(|(kind, _)| plural(kind.name())).unique().collect_vec();
        let (named, others) = kinds.split_at(if kinds.len() > MAX_KINDS + 1 { MAX_KINDS } else { kinds.len() });
        let more = if others.is_empty() { String::new() } else { format!(" and {}", count(others.len(), "more kind")) };
        (!kinds.is_empty()).then(|| format!("{lead_in}: {}{more}.", named.join(", ")))
    };
    let place = if is_fleet { "the input of some clusters" } else { "this input" };
    let missing = sentence(&format!("Not in {place}, and so not examined"), missing);
    let partial = sentence("The input may have only some objects of these kinds", partial);
    let checks = report.clusters.iter().flat_map(|cluster| &cluster.checks);
    let sentences = checks.flat_map(|check| check.not_judged.iter().map(move |sentence| (sentence, &check.id)));
    let (old, not_judged): (Vec<_>, Vec<_>) =
        sentences.partition(|(sentence, _)| **sentence == CheckResult::OLD_SNAPSHOT);
    let old = (!old.is_empty()).then(|| {
        let checks = list_some(old.into_iter().map(|(_, check)| &**check).unique(), 3);
        let fact = if is_fleet { "Some snapshots were taken by an older release." } else { CheckResult::OLD_SNAPSHOT };
        format!("{fact} A new snapshot would let these checks run in full: {checks}.")
    });
    let not_judged = not_judged.into_iter().map(|(sentence, _)| sentence.to_string()).unique();
    old.into_iter().chain(missing).chain(partial).chain(not_judged).collect()
}

/// The kinds that the chosen checks read and that were not seen everywhere, and whether each was seen nowhere. Those
/// without which a check cannot run come first.
fn unseen_kinds(cluster: &Cluster) -> impl Iterator<Item = (Kind, bool)> {
    // A failed read is reported by itself.
    let results = cluster.checks.iter().filter(|result| result.status != Status::Incomplete && result.reason.is_some());
    let checks = results.filter_map(|result| checks::find(&result.id)).collect_vec();
    let is_missing = |kind: &Kind| {
        cluster.seen_only_in.get(kind.name()).is_some_and(BTreeSet::is_empty)
            && !cluster.objects.contains_key(kind.name())
    };
    let unmet = checks.iter().flat_map(|check| check.reads.needs).filter(|group| group.iter().all(is_missing));
    let unmet = unmet.filter_map(|group| group.first().copied()).sorted().collect_vec();
    let read = checks.iter().flat_map(|check| check.reads.kinds()).sorted().collect_vec();
    let is_openshift = cluster.is_openshift || cluster.openshift_version.is_some();
    let applies = move |kind: &Kind| match kind {
        Kind::EndpointSlice => !cluster.objects.contains_key(Kind::Endpoints.name()),
        _ if kind.matters_only_on_openshift() => is_openshift,
        // Most clusters have no Gateway API, and a dump does not say.
        _ => kind.has_api() && !kind.group().starts_with("gateway."),
    };
    let unseen = unmet.into_iter().chain(read).unique().filter(|kind| cluster.seen_only_in.contains_key(kind.name()));
    unseen.filter(applies).map(move |kind| (kind, is_missing(&kind)))
}
