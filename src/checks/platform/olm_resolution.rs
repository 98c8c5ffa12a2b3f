//! Why OLM's resolver finds no version to install. The messages are those of its `pkg/controller/registry/resolver`.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::olm_catalog;
use super::olm_shared::also_blocked;
use super::operator_groups::Groups;
use crate::checks::framework::prelude::*;

pattern!(SUBSCRIPTION = r"\bsubscription ([a-z0-9.-]*[a-z0-9])");
pattern!(CATALOG = r"error using catalogsource ([a-z0-9-]+)/([a-z0-9.-]+)");
pattern!(OLDER_CATALOG = r"(?:from source|error using catalog) ([a-z0-9.-]+)(?:/| \(in namespace )([a-z0-9-]+)");
pattern!(STARTING_VERSION = r"no operators found with name (\S+)");
pattern!(UNREFERENCED = r"clusterserviceversion (\S+) exists and is not referenced by a subscription");
pattern!(DEPENDENCY = r"bundle (\S+) requires an operator");
pattern!(UNOFFERED = r"referenced by subscription ([a-z0-9.-]*[a-z0-9])");
pattern!(SAME_API = r"([^\s/]+) and (?:\S*/)?([^\s/]+) provide (\w+)");
pattern!(SAME_PACKAGE = r"([^\s/]+) and (?:\S*/)?([^\s/]+) originate from package ([^\s,]+)");

/// One for each failure among the Subscriptions of a namespace, all of which OLM gives the same condition.
pub(super) fn failures<'a>(cx: &Context<'a>, neighbours: &[&'a Subscription]) -> Vec<Draft> {
    let versions = neighbours.iter().flat_map(|each| [&*each.status.installed_csv, &*each.status.current_csv]);
    let referenced: HashSet<_> = versions.collect();
    let marked = neighbours.iter().filter_map(|each| Some((*each, condition_of(each)?)));
    let groups = marked.into_group_map_by(|(_, condition)| {
        let names = SUBSCRIPTION.captures_iter(&condition.message).map(|found| found.extract::<1>().1[0]);
        names.sorted().dedup().collect_vec()
    });
    let mut drafts = Vec::new();
    for (names, group) in groups.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let all = group.iter().map(|(each, _)| *each).collect_vec();
        let named = names.iter().filter_map(|name| cx.inventory.get(&all[0].metadata.namespace, name));
        let named =
            named.filter(|each: &&Subscription| !each.metadata.is_terminating() && condition_of(each).is_some());
        let culprits = culprits(named.collect(), &group[0].1.message);
        if culprits.is_empty() {
            drafts.extend(all.iter().filter_map(|each| failure(cx, each, &referenced)));
        }
        let blame = |culprit| Some(also_blocked(failure(cx, culprit, &referenced)?, culprit, &all));
        drafts.extend(culprits.into_iter().filter_map(blame));
    }
    drafts
}

fn condition_of(subscription: &Subscription) -> Option<&Condition> {
    subscription.status.conditions.holding("ResolutionFailed")
}

/// Each that asks for what is not offered. Otherwise the message is of one conflict, which the newcomer has brought.
fn culprits<'a>(named: Vec<&'a Subscription>, message: &str) -> Vec<&'a Subscription> {
    let unoffered: HashSet<_> = UNOFFERED.captures_iter(message).map(|found| found.extract::<1>().1[0]).collect();
    if !unoffered.is_empty() {
        return named.into_iter().filter(|each| unoffered.contains(each.metadata.name.as_str())).collect();
    }
    let standing = |each: &&Subscription| {
        let stays = required_by(each, message).is_some_and(|bundles| bundles.starts_with("@existing"));
        (!each.status.installed_csv.is_empty(), stays, Reverse(each.metadata.creation_timestamp))
    };
    named.into_iter().min_by_key(standing).into_iter().collect()
}

/// `referenced` holds the versions that the namespace's Subscriptions name.
fn failure<'a>(cx: &Context<'a>, subscription: &'a Subscription, referenced: &HashSet<&str>) -> Option<Draft> {
    let (subject, condition) = (subscription.reference(), condition_of(subscription)?);
    Some(if let Some(groups) = Groups::named_in(&condition.message) {
        groups.explain(cx, unresolved(subject, condition), subject.namespace)
    } else if let Some(catalog) = failing_catalog(cx, subscription, condition) {
        olm_catalog::draft(cx, subscription, catalog, condition)
    } else {
        unsatisfiable(cx, subscription, referenced, condition)
    })
}

fn unresolved(subject: Ref<'_>, condition: &Condition) -> Draft {
    Draft::new(subject, "OLM cannot resolve the Subscription", "OLM finds no set of versions that it could install.")
        .condition(condition)
        .verify(show_conditions(subject))
}

fn failing_catalog<'a>(cx: &Context<'_>, subscription: &'a Subscription, condition: &'a Condition) -> Option<Ref<'a>> {
    let (own, said) = (olm_catalog::of(subscription), &condition.message);
    let older =
        || OLDER_CATALOG.captures(said).map(|found| found.extract().1).map(|[name, namespace]| [namespace, name]);
    match CATALOG.captures(said).map(|found| found.extract().1).or_else(older) {
        Some([_, name]) if name == own.name => Some(own),
        Some([namespace, name]) => Some(Ref::new(Kind::CatalogSource, namespace, name)),
        None if said.contains("no operators found from catalog") => Some(own),
        None => (condition.reason == "ErrorPreventedResolution" && olm_catalog::is_down(cx, own)).then_some(own),
    }
}

fn unsatisfiable<'a>(
    cx: &Context<'a>,
    subscription: &'a Subscription,
    referenced: &HashSet<&str>,
    condition: &Condition,
) -> Draft {
    let (subject, spec, said) = (subscription.reference(), &subscription.spec, &condition.message);
    let draft = |cause: Text, message: Text| {
        Draft::new(subject, cause, message).condition(condition).verify(show_conditions(subject))
    };
    let packages = || {
        Command::fixed("kubectl get packagemanifests")
            .namespace(subject.namespace)
            .words("-l")
            .arg(text!("catalog={}", spec.source))
    };
    let correct = |draft: Draft, advice: &'static str| {
        let channels = "PACKAGE:.metadata.name,CHANNELS:.status.channels[*].name,NEWEST:.status.channels[*].currentCSV";
        let offer = packages().words("-o").arg(text!("custom-columns={}", Text::from(channels)));
        let draft = draft.advise("See what the catalog offers.").command(offer);
        draft.change_object(subject, &subscription.metadata, advice, Command::on("edit", subject))
    };
    if said.contains("no operators found in channel") {
        let message = text!("The catalog has no version of the package in the channel that the Subscription names.");
        return correct(
            draft(text!("package {} has no channel {}", spec.name, spec.channel), message),
            "Set spec.channel to one of those channels.",
        );
    } else if said.contains("no operators found in package") {
        let cause = text!("{} has no package {}", olm_catalog::of(subscription), spec.name);
        return correct(
            draft(cause, text!("Its catalog does not offer the package {}.", spec.name)),
            "Correct spec.name, or name the catalog that has the package.",
        );
    } else if let Some(found) = STARTING_VERSION.captures(said) {
        let cause = text!("channel {} lacks the startingCSV {}", spec.channel, &found[1]);
        return correct(
            draft(cause, text!("Its channel does not have the version that it asks to start from.")),
            "Correct spec.startingCSV, or remove it to get the newest version.",
        );
    }
    let is_gone =
        |name: &str| cx.absence_of(Kind::ClusterServiceVersion, subject.namespace, name) == Some(Absence::Proven);
    let unreferenced = UNREFERENCED.captures_iter(said).map(|found| found.extract().1).map(|[name]| name);
    let unreferenced = unreferenced.collect_vec();
    // OLM says the same for a moment during an install or upgrade, before the Subscription's status names the version.
    // It gives the condition no time, but that cannot be older than the state of the versions that it names.
    let versions =
        unreferenced.iter().filter_map(|name| cx.inventory.get::<ClusterServiceVersion>(subject.namespace, name));
    let changes = versions.flat_map(|version| [version.metadata.creation_timestamp, version.unready_since()]);
    let since = condition.last_transition_time.or(changes.fold(subscription.metadata.creation_timestamp, Ord::max));
    let compare = Command::fixed("kubectl get subscriptions.operators.coreos.com,clusterserviceversions")
        .namespace(subject.namespace);
    let stray = unreferenced
        .iter()
        .copied()
        .filter(|name| !referenced.contains(name) && !is_gone(name))
        .find_or_first(|name| is_of_package(name, subscription, said));
    let draft = if let Some(name) = stray {
        let version = Ref::new(Kind::ClusterServiceVersion, subject.namespace, name);
        let draft = |cause, message| draft(cause, message).related([version]);
        let runs = cx
            .inventory
            .get::<ClusterServiceVersion>(subject.namespace, name)
            .is_some_and(|each| each.status.phase == "Succeeded");
        if is_of_package(name, subscription, said) {
            let message = text!(
                "{} belongs to no Subscription, and OLM does not adopt it, so the operator gets no updates.",
                version
            );
            draft(text!("ClusterServiceVersion {} was left behind", name), message)
                .severity(if runs { Severity::Medium } else { Severity::High })
                .advise("Delete the orphaned version, so that OLM installs the operator again. The operator is down until then, and may come back at a newer version. Its custom resources stay.")
                .command(Command::on("delete", version))
        } else {
            draft(
                text!("ClusterServiceVersion {} conflicts with the operator", name),
                text!("{} belongs to no Subscription, and cannot be installed beside this operator.", version),
            )
            .advise("Decide which of the two operators the namespace should have, and uninstall the other.")
            .command(Command::get(version))
        }
    } else if let Some((cause, message, advice)) = conflict(said).filter(|_| unreferenced.is_empty()) {
        draft(cause, message).advise(advice).command(compare)
    } else if let Some(found) =
        DEPENDENCY.captures(said).filter(|_| !said.contains(" originate from ") && !said.contains(" provide "))
    {
        draft(
            text!("no catalog offers a dependency of {}", &found[1]),
            text!("The operator requires another operator that OLM cannot find."),
        )
        .advise("Add the operator that the message names to a catalog that this namespace can see.")
    } else {
        unresolved(subject, condition)
            .advise("The message lists the constraints that cannot all be met. Compare it with what the namespace has.")
            .command(compare)
    };
    draft.pending_unless(cx.has_lasted(since, 5 * MINUTE))
}

/// The cause, message and advice, if two versions exclude each other.
fn conflict(said: &str) -> Option<(Text, Text, &'static str)> {
    if let Some((_, [one, other, api])) = SAME_API.captures(said).map(|found| found.extract()) {
        return Some((
            text!("operators {} and {} both provide {}", one.min(other), one.max(other), api),
            text!("Two operators in its namespace would provide the same API, which OLM does not allow."),
            "Decide which of the two operators the namespace should have, and remove the other's Subscription. If that one is \
             installed, delete its ClusterServiceVersion too, which stops its operator.",
        ));
    }
    let (_, [one, other, package]) = SAME_PACKAGE.captures(said)?.extract();
    let cause = if let Some(found) = DEPENDENCY.captures(said) {
        text!("a dependency of {} conflicts with another version of {}", &found[1], package)
    } else {
        text!("package {} is required twice", package)
    };
    Some((
        cause,
        text!("Both {} and {} are required, but a namespace can have only one version of a package.", one, other),
        "Make the Subscriptions that the message names agree on one version, by their channels or by removing a duplicate.",
    ))
}

/// The bundles that would satisfy it, as far as the first comma.
fn required_by<'a>(subscription: &Subscription, message: &'a str) -> Option<&'a str> {
    let (_, rest) = message.split_once(&format!("subscription {} requires ", subscription.metadata.name))?;
    rest.split(", ").next()
}

fn is_of_package(version: &str, subscription: &Subscription, message: &str) -> bool {
    let operator = ClusterServiceVersion::operator_in(version);
    let (bundle, required) = (format!("/{operator}."), required_by(subscription, message));
    operator == subscription.spec.name || required.is_some_and(|bundles| bundles.contains(&bundle))
}
