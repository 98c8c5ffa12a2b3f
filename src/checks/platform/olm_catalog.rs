//! Catalogs that OLM cannot read.

use crate::checks::framework::prelude::*;

/// A catalog's pod is replaced whenever its image changes.
const GRACE: i64 = 10 * MINUTE;
/// Where OpenShift and upstream keep the catalogs that every namespace sees.
const GLOBAL_NAMESPACES: [&str; 2] = ["openshift-marketplace", "olm"];

pub(super) fn of(subscription: &Subscription) -> Ref<'_> {
    Ref::new(Kind::CatalogSource, &subscription.spec.source_namespace, &subscription.spec.source)
}

/// The condition also holds if any other catalog is unhealthy, which by itself harms no Subscription.
pub(super) fn failure(cx: &Context<'_>, subscription: &Subscription) -> Option<Draft> {
    let (condition, catalog) = (subscription.status.conditions.holding("CatalogSourcesUnhealthy")?, of(subscription));
    let is_its_own = condition.message.starts_with("targeted catalogsource") || is_down(cx, catalog);
    is_its_own.then(|| draft(cx, subscription, catalog, condition))
}

/// Whether the objects show that it is gone or does not answer.
pub(super) fn is_down(cx: &Context<'_>, catalog: Ref<'_>) -> bool {
    match cx.inventory.get::<CatalogSource>(catalog.namespace, catalog.name) {
        Some(source) => source.is_reachable() == Some(false),
        None => !catalog.name.is_empty() && cx.absence(Kind::CatalogSource, catalog.namespace) == Some(Absence::Proven),
    }
}

/// `condition` is the one in which OLM complains of the catalog.
pub(super) fn draft(cx: &Context<'_>, subscription: &Subscription, catalog: Ref<'_>, condition: &Condition) -> Draft {
    let subject = subscription.reference();
    let source = cx.inventory.get::<CatalogSource>(catalog.namespace, catalog.name);
    let serves = |pod: &&Pod| pod.metadata.labels.get("olm.catalogSource") == Some(catalog.name);
    let pods: Vec<_> = cx.inventory.in_namespace::<Pod>(catalog.namespace).filter(serves).collect();
    // `ResolutionFailed` has no time, and the connection's own is renewed by every attempt that fails.
    let oldest_pod = pods.iter().map(|pod| pod.metadata.creation_timestamp).min();
    let starts = oldest_pod.into_iter().chain(source.map(|source| source.metadata.creation_timestamp));
    let since = condition.last_transition_time.or(starts.fold(subscription.metadata.creation_timestamp, Ord::max));
    let draft = |cause: Text, message: Text| {
        Draft::new(subject, cause, message)
            .condition(condition)
            .related([catalog])
            .pending_unless(cx.has_lasted(since, GRACE))
            .verify(show_conditions(subject))
    };
    let says_missing = |each: &Condition| each.message.ends_with(" missing") || each.reason == "NoCatalogSourcesFound";
    let is_unseen = catalog == of(subscription) && subscription.status.conditions.iter().any(says_missing);
    let is_foreign = catalog.namespace != subject.namespace && !GLOBAL_NAMESPACES.contains(&catalog.namespace);
    if source.is_some() && is_foreign && is_unseen {
        let draft = draft(
            text!("{} is not visible from other namespaces", catalog),
            text!(
                "The CatalogSource exists, but a Subscription sees only the catalogs of its own namespace and of the \
                 global one."
            ),
        );
        return draft.advise(
            "Create the CatalogSource in the Subscription's namespace or in the global one, which is openshift-marketplace on OpenShift. Then set the Subscription's sourceNamespace to that.",
        );
    }
    if source.is_none() && (is_unseen || is_down(cx, catalog)) {
        return draft(
            text!("{} is missing", catalog),
            text!("OLM cannot find the Subscription's catalog, so it has nothing to install from."),
        )
        .advise(
            "Create the CatalogSource, or correct the Subscription's source and sourceNamespace. This command lists \
             the existing ones.",
        )
        .command(Command::fixed("kubectl get catalogsources.operators.coreos.com -A"));
    }
    let mut draft = draft(text!("{} does not answer", catalog), text!("OLM cannot read {}.", catalog))
        .evidence("connection", source.map(|source| &source.status.connection_state.last_observed_state));
    if catalog != of(subscription) {
        draft = draft.remark("That is not its own catalog, but OLM resolves nothing while one that it can see fails.");
    }
    if source.and_then(CatalogSource::is_reachable) == Some(true) && subscription.is_settled() {
        draft.max_severity = Some(Severity::Low);
        draft = draft.remark("The catalog answers again, so the condition may be stale.");
    }
    let draft = draft.advise("Find out why the catalog's pod does not run or cannot be reached.").command(
        Command::fixed("kubectl get pods")
            .namespace(catalog.namespace)
            .words("-l")
            .arg(text!("olm.catalogSource={}", catalog.name)),
    );
    Outage::of(cx, &pods, &[]).explain(cx, draft)
}
