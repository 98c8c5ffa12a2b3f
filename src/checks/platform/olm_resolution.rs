//! Why OLM's resolver finds no version to install. The messages are those of its `pkg/controller/registry/resolver`.

use itertools::Itertools;

use super::olm_catalog;
use super::operator_groups::Groups;
use crate::checks::framework::prelude::*;

pattern!(SUBSCRIPTION = r"\bsubscription ([a-z0-9.-]*[a-z0-9])");
pattern!(CATALOG = r"error using catalogsource ([a-z0-9-]+)/([a-z0-9.-]+)");
pattern!(OLDER_CATALOG = r"(?:from source|error using catalog) ([a-z0-9.-]+)(?:/| \(in namespace )([a-z0-9-]+)");
pattern!(STARTING_VERSION = r"no operators found with name (\S+)");
pattern!(UNREFERENCED = r"clusterserviceversion (\S+) exists and is not referenced by a subscription");
pattern!(DEPENDENCY = r"bundle (\S+) requires an operator");

pub(super) fn failure<'a>(
    cx: &Context<'a>,
    subscription: &'a Subscription,
    neighbours: &[&'a Subscription],
) -> Option<Draft> {
    let condition = subscription.status.conditions.holding("ResolutionFailed")?;
    // OLM gives every Subscription of the namespace the same condition.
    let named: Vec<_> = SUBSCRIPTION.captures_iter(&condition.message).filter_map(|found| found.get(1)).collect();
    let is_named = |each: &Subscription| named.iter().any(|name| name.as_str() == each.metadata.name);
    let is_culprit =
        |each: &Subscription| is_named(each) && each.status.conditions.holding("ResolutionFailed").is_some();
    if !is_named(subscription) && neighbours.iter().any(|each| is_culprit(each)) {
        return None;
    }
    let bystanders = neighbours.iter().filter(|each| is_named(subscription) && !is_named(each));
    let subject = subscription.reference();
    let draft = if let Some(groups) = Groups::named_in(&condition.message) {
        groups.explain(cx, unresolved(subject, condition), subject.namespace)
    } else if let Some(catalog) = failing_catalog(cx, subscription, condition) {
        olm_catalog::draft(cx, subscription, catalog, condition)
    } else {
        unsatisfiable(cx, subscription, neighbours, condition)
    };
    Some(draft.evidence("also blocked", list_some(bystanders.map(|each| &each.metadata.name), 10)))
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
    neighbours: &[&Subscription],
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
        let draft = draft.advise("See what the catalog offers:").command(offer);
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
            draft(cause, text!("The catalog does not offer that package.")),
            "Correct spec.name, or name the catalog that has the package.",
        );
    } else if let Some(found) = STARTING_VERSION.captures(said) {
        let cause = text!("channel {} lacks the startingCSV {}", spec.channel, &found[1]);
        return correct(
            draft(cause, text!("The channel does not have the version to start from.")),
            "Correct spec.startingCSV, or remove it to get the newest version.",
        );
    }
    // OLM says the same for a moment during an install, before the Subscription's status names the version.
    let since = condition.last_transition_time.or(subscription.metadata.creation_timestamp);
    let is_referenced =
        |name: &str| neighbours.iter().any(|each| each.status.installed_csv == name || each.status.current_csv == name);
    let is_gone =
        |name: &str| cx.absence_of(Kind::ClusterServiceVersion, subject.namespace, name) == Some(Absence::Proven);
    let unreferenced = UNREFERENCED.captures_iter(said).map(|found| found.extract().1).map(|[name]| name);
    let stray = unreferenced
        .filter(|name| !is_referenced(name) && !is_gone(name))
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
    } else if let Some(found) =
        DEPENDENCY.captures(said).filter(|_| !said.contains(" originate from ") && !said.contains(" provide "))
    {
        draft(
            text!("no catalog offers what {} depends on", &found[1]),
            text!("The operator requires another that OLM cannot find."),
        )
        .advise("Add the operator that the message names to a catalog that this namespace can see.")
    } else {
        unresolved(subject, condition)
            .advise("The message lists the demands that cannot all be met. Compare it with what the namespace has:")
            .command(
                Command::fixed("kubectl get subscriptions.operators.coreos.com,clusterserviceversions")
                    .namespace(subject.namespace),
            )
    };
    draft.pending_unless(cx.has_lasted(since, 5 * MINUTE))
}

/// A version is named `OPERATOR.vNUMBER`, and the operator's name need not be the package's.
fn is_of_package(version: &str, subscription: &Subscription, message: &str) -> bool {
    let operator = version.split('.').next().unwrap_or(version);
    let (bundle, start) = (format!("/{operator}."), format!("subscription {} requires ", subscription.metadata.name));
    let required = message.split_once(&start).and_then(|(_, rest)| rest.split(", ").next());
    operator == subscription.spec.name || required.is_some_and(|bundles| bundles.contains(&bundle))
}
