//! Says of each check whether it could see what it reads, so that nothing unseen passes as clean.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::checks::{Check, Outcome};
use crate::inventory::{Inventory, Wanted};
use crate::model::{Kind, Object};
use crate::report::{CheckResult, Status, count, list_some};

pub fn of(check: &Check, inventory: &Inventory, outcome: &Outcome) -> CheckResult {
    let failures = inventory.coverage.failed_reads(check.reads.kinds());
    let unmet = check.reads.needs.iter().find(|group| !group.iter().any(|kind| was_collected(inventory, *kind)));
    let (status, sentences) = match unmet {
        // An API that is not served settles the matter, whatever else could not be read.
        Some(group) if group.iter().all(|kind| inventory.coverage.of(*kind).not_served) => {
            (Status::Skipped, vec![format!("The cluster does not serve {}.", names(group))])
        }
        _ if !failures.is_empty() => (Status::Incomplete, vec![list_sentences(&failures)]),
        Some(group) if outcome.drafts.is_empty() => {
            (Status::Skipped, vec![format!("No {} was collected.", names(group))])
        }
        _ if outcome.skipped => (Status::Skipped, outcome.notes.clone()),
        _ => {
            let status = if outcome.drafts.is_empty() { Status::Passed } else { Status::Failed };
            (status, [gaps(check, inventory), outcome.notes.clone()].concat())
        }
    };
    CheckResult { passed_over: outcome.passed_over.clone(), ..CheckResult::new(check.id, status, &sentences.join(" ")) }
}

pub fn seen_only_in(inventory: &Inventory, wanted: &Wanted) -> BTreeMap<String, BTreeSet<String>> {
    let partly_seen = |kind: &Kind| {
        let read = inventory.coverage.of(*kind);
        let with_objects = inventory.of_kind(*kind).iter().map(Object::home).dedup();
        let namespaces: BTreeSet<_> = read.namespaces.iter().cloned().chain(with_objects.map(str::to_owned)).collect();
        (!read.whole && !read.not_served).then(|| (kind.name().to_owned(), namespaces))
    };
    wanted.kinds.iter().filter_map(partly_seen).collect()
}

fn was_collected(inventory: &Inventory, kind: Kind) -> bool {
    let read = inventory.coverage.of(kind);
    !read.not_served && (read.whole || !read.namespaces.is_empty() || inventory.counts.contains_key(kind.name()))
}

/// What a check that ran had to do without.
fn gaps(check: &Check, inventory: &Inventory) -> Vec<String> {
    let mut kinds_by_gap: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for kind in check.reads.kinds().unique() {
        let read = inventory.coverage.of(kind);
        let gap = match read.namespaces.len() {
            _ if read.whole || read.not_served => continue,
            0 if was_collected(inventory, kind) => "Perhaps not collected in full".to_owned(),
            0 if kind.group().ends_with("openshift.io") && !inventory.is_openshift => continue,
            0 => "Not collected".to_owned(),
            1 => format!("Collected only in namespace {}", list_some(&read.namespaces, 1)),
            several => format!("Collected in only {}", count(several, "namespace")),
        };
        kinds_by_gap.entry(gap).or_default().push(kind.name());
    }
    kinds_by_gap.into_iter().map(|(gap, kinds)| format!("{gap}: {}.", kinds.join(", "))).collect()
}

fn names(group: &[Kind]) -> String {
    match group {
        _ if group.len() > 3 && group.contains(&Kind::Deployment) => "workload".to_owned(),
        _ => group.iter().map(|kind| kind.name()).join(" or "),
    }
}

/// The cluster's `problems` has them all; a reason stays short.
fn list_sentences(failures: &[String]) -> String {
    let (named, others) = failures.split_at(failures.len().min(3));
    match others.len() {
        0 => named.join(" "),
        more => format!("{} And {} more.", named.join(" "), count(more, "failed read")),
    }
}
