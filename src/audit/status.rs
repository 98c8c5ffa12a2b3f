//! Says of each check whether it could see what it reads, so that nothing unseen passes as clean.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::recheck::{CUSTOM_RESOURCES, SELECTOR};
use crate::checks::{Check, Outcome, policies};
use crate::diagnosis::Analysis;
use crate::diagnosis::absence::Absence;
use crate::inventory::{Inventory, Wanted};
use crate::model::{Kind, Labels, Namespace, Object, is_platform_namespace};
use crate::report::{CheckResult, Status};
use crate::text::{Class, Text, count, join, plural, text};

pub(crate) fn of(check: &Check, inventory: &Inventory, outcome: &Outcome) -> CheckResult {
    let mut failures = inventory.coverage.failed_reads(check.reads.kinds());
    let verdicts = check.id.policy_name().and_then(|name| inventory.verdicts.get(name));
    failures.extend(verdicts.map(|result| policies::failures(result, inventory, outcome)).unwrap_or_default());
    let failures = failures.into_iter().unique().collect_vec();
    let unmet = check.reads.needs.iter().find(|group| !group.iter().any(|kind| was_collected(inventory, *kind)));
    let (status, sentences) = match unmet {
        // An API that is not served settles the matter, whatever else could not be read.
        Some(group) if group.iter().all(|kind| inventory.coverage.of(*kind).not_served) => {
            (Status::Skipped, vec![text!("The cluster does not serve {}.", names(group))])
        }
        _ if !failures.is_empty() => (Status::Incomplete, vec![list_sentences(&failures)]),
        Some(group) if outcome.drafts.is_empty() && outcome.pending.is_empty() => {
            (Status::Skipped, vec![text!("The input has no {}.", names(group))])
        }
        _ if outcome.skipped && outcome.drafts.is_empty() => (Status::Skipped, outcome.notes.clone()),
        _ => {
            let status = if outcome.drafts.is_empty() { Status::Passed } else { Status::Failed };
            (status, [gaps(check, inventory), outcome.notes.clone()].concat())
        }
    };
    CheckResult {
        not_judged: if status == Status::Incomplete { Vec::new() } else { outcome.not_judged.clone() },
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
    let custom = &inventory.coverage.custom;
    let custom = (wanted.custom_resources && !custom.whole)
        .then(|| (CUSTOM_RESOURCES.to_owned(), custom.namespaces.iter().map(ToString::to_string).collect()));
    wanted.kinds.iter().filter_map(partly_seen).chain(custom).collect()
}

/// The listed namespaces that have no object at all, where a list of every namespace would show one.
pub(crate) fn left_out_namespaces(inventory: &Inventory) -> BTreeSet<String> {
    let seems_whole = |kind| inventory.coverage.of(kind).whole && inventory.coverage.of(kind).is_presumed;
    if !seems_whole(Kind::ServiceAccount) && !seems_whole(Kind::Pod) {
        return BTreeSet::new();
    }
    let contents = Kind::ALL.iter().filter(|kind| kind.is_namespaced()).flat_map(|kind| inventory.of_kind(*kind));
    let filled: BTreeSet<_> = contents.map(Object::effective_namespace).dedup().collect();
    // Every namespace has a default account until it is deleted, and every cluster runs something of its own.
    let lacks_platform = !filled.iter().any(|name| is_platform_namespace(name));
    let listed = inventory.all::<Namespace>().map(|namespace| &namespace.metadata);
    listed
        .filter(|each| lacks_platform || (seems_whole(Kind::ServiceAccount) && !each.is_terminating()))
        .filter(|each| !filled.contains(each.name.as_str()))
        .map(|each| each.name.clone())
        .collect()
}

/// The signs that the check's input is a plain list that was narrowed, as the `--selector` that would have done it.
pub(crate) fn selectors(check: &Check, analysis: &Analysis<'_>) -> Vec<Text> {
    let (inventory, coverage) = (analysis.inventory, &analysis.inventory.coverage);
    let needed = check.reads.needs.concat().into_iter().filter(|kind| coverage.of(*kind).is_presumed).collect_vec();
    let is_doubtful = |kind: &Kind| {
        analysis.absence(*kind, coverage.of(*kind).namespaces.first().map_or("", |name| name))
            == Some(Absence::Doubtful)
    };
    // Events have no labels, and those of EndpointSlices are not kept.
    let is_plain = |kind: &&Kind| coverage.of(**kind).is_presumed && ![Kind::Event, Kind::EndpointSlice].contains(kind);
    let listed = |is_namespaced| {
        let kinds = Kind::ALL.iter().filter(is_plain).filter(move |kind| kind.is_namespaced() == is_namespaced);
        kinds.flat_map(|kind| inventory.of_kind(*kind)).map(|object| &object.metadata().labels)
    };
    // Nodes and namespaces are often saved whole, beside the workloads of one application.
    let labels = listed(listed(true).next().is_some());
    let first = labels.clone().next().filter(|_| !needed.is_empty()).into_iter().flat_map(Labels::pairs);
    let shared = first.filter(|(key, value)| labels.clone().all(|labels| labels.get(key) == Some(value)));
    let flag =
        |(key, value)| text!("{}={}", Text::from(SELECTOR), Text::named(Class::Opaque, &format!("{key}={value}")));
    shared.map(flag).chain(needed.iter().any(is_doubtful).then(|| SELECTOR.into())).collect()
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
            _ if kind.matters_only_on_openshift() && !inventory.is_openshift => continue,
            0 if was_collected(inventory, kind) => "Perhaps not collected in full".into(),
            0 => "Not in the input".into(),
            1 => text!("Collected only in namespace {}", read.namespaces.first().map(|name| Text::namespace(name))),
            several => text!("Collected in only {}", count(several, "namespace")),
        };
        kinds_by_gap.entry(gap).or_default().push(kind);
    }
    let unsaved = check.reads.events.iter().filter(|reason| !inventory.coverage.has_field(reason));
    let unsaved = join(unsaved.map(|reason| Text::from(*reason)), ", ");
    let unsaved = (!unsaved.is_empty())
        .then(|| text!("The snapshot was taken by an older release that saved no {} events.", unsaved));
    kinds_by_gap.into_iter().map(|(gap, kinds)| text!("{}: {}.", gap, plurals(&kinds, ", "))).chain(unsaved).collect()
}

fn names(group: &[Kind]) -> Text {
    match group {
        _ if group.len() > 3 && group.contains(&Kind::Deployment) => "workloads".into(),
        [first, _, _, _, ..] => text!("{} or kinds like them", plurals(&[*first], "")),
        _ => plurals(group, " or "),
    }
}

fn plurals(kinds: &[Kind], separator: &'static str) -> Text {
    join(kinds.iter().map(|kind| Text::wording(&plural(kind.name()))), separator)
}

/// The cluster's `problems` has them all; a reason stays short.
fn list_sentences(failures: &[Text]) -> Text {
    let (named, others) = failures.split_at(failures.len().min(3));
    match others.len() {
        0 => join(named, " "),
        more => text!("{} And {} more.", join(named, " "), count(more, "failed read")),
    }
}
