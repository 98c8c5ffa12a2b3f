//! Says of each check whether it could see what it reads, so that nothing unseen passes as clean.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::checks::{Check, Outcome};
use crate::inventory::{Inventory, Wanted};
use crate::model::{Kind, Object};
use crate::report::{CheckResult, Status};
use crate::text::{Text, count, join, text};

pub(crate) fn of(check: &Check, inventory: &Inventory, outcome: &Outcome) -> CheckResult {
    let failures = inventory.coverage.failed_reads(check.reads.kinds());
    let unmet = check.reads.needs.iter().find(|group| !group.iter().any(|kind| was_collected(inventory, *kind)));
    let (status, sentences) = match unmet {
        // An API that is not served settles the matter, whatever else could not be read.
        Some(group) if group.iter().all(|kind| inventory.coverage.of(*kind).not_served) => {
            (Status::Skipped, vec![text!("The cluster does not serve {}.", names(group))])
        }
        _ if !failures.is_empty() => (Status::Incomplete, vec![list_sentences(&failures)]),
        Some(group) if outcome.drafts.is_empty() && outcome.pending.is_empty() => {
            (Status::Skipped, vec![text!("No {} was collected.", names(group))])
        }
        _ if outcome.skipped && outcome.drafts.is_empty() => (Status::Skipped, outcome.notes.clone()),
        _ => {
            let status = if outcome.drafts.is_empty() { Status::Passed } else { Status::Failed };
            (status, [gaps(check, inventory), outcome.notes.clone()].concat())
        }
    };
    CheckResult {
        passed_over: outcome.passed_over.clone(),
        ..CheckResult::new(&check.id, status, join(sentences, " "))
    }
}

pub(crate) fn seen_only_in(inventory: &Inventory, wanted: &Wanted) -> BTreeMap<String, BTreeSet<String>> {
    let partly_seen = |kind: &Kind| {
        let read = inventory.coverage.of(*kind);
        let with_objects = inventory.of_kind(*kind).iter().map(Object::effective_namespace).dedup();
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
fn gaps(check: &Check, inventory: &Inventory) -> Vec<Text> {
    let mut kinds_by_gap: BTreeMap<Text, Vec<Kind>> = BTreeMap::new();
    for kind in check.reads.kinds().unique() {
        let read = inventory.coverage.of(kind);
        let gap = match read.namespaces.len() {
            _ if read.whole || read.not_served => continue,
            0 if was_collected(inventory, kind) => "Perhaps not collected in full".into(),
            0 if kind.group().ends_with("openshift.io") && !inventory.is_openshift => continue,
            0 => "Not collected".into(),
            1 => text!("Collected only in namespace {}", read.namespaces.first().map(|name| Text::namespace(name))),
            several => text!("Collected in only {}", count(several, "namespace")),
        };
        kinds_by_gap.entry(gap).or_default().push(kind);
    }
    let unsaved = check.reads.events.iter().filter(|reason| !inventory.coverage.has_field(reason));
    let unsaved = join(unsaved.map(|reason| Text::from(*reason)), ", ");
    let unsaved =
        (!unsaved.is_empty()).then(|| text!("The snapshot is of a release that saved no {} events.", unsaved));
    kinds_by_gap.into_iter().map(|(gap, kinds)| text!("{}: {}.", gap, join(kinds, ", "))).chain(unsaved).collect()
}

fn names(group: &[Kind]) -> Text {
    match group {
        _ if group.len() > 3 && group.contains(&Kind::Deployment) => "workload".into(),
        _ => join(group, " or "),
    }
}

/// The cluster's `problems` has them all; a reason stays short.
fn list_sentences(failures: &[Text]) -> Text {
    let (named, others) = failures.split_at(failures.len().min(3));
    match others.len() {
        0 => join(named, " "),
        more => text!("{} And {} more.", join(named, " "), count(more, "failed read")),
    }
}
