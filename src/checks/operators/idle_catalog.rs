//! A failing catalog that no Subscription would bring to light.

use std::collections::BTreeSet;

use crate::checks::framework::prelude::*;

pub(super) fn drafts(cx: &Context<'_>) -> Vec<Draft> {
    let mut known = BTreeSet::new();
    for subscription in cx.all::<Subscription>() {
        known.insert(subscription.spec.source.as_str());
        let failure = subscription.status.conditions.holding("ResolutionFailed");
        known.extend(failure.into_iter().flat_map(|condition| names_in(&condition.message)));
    }
    let is_failing = |source: &&CatalogSource| {
        source.status.connection_state.last_observed_state == "TRANSIENT_FAILURE"
            && !known.contains(source.metadata.name.as_str())
    };
    let draft = |source: &CatalogSource| {
        let subject = source.reference();
        let message = "OLM cannot connect to this catalog, so nothing can be installed from it.";
        Draft::new(subject, "the CatalogSource reports TRANSIENT_FAILURE", message)
            // The state does not say since when, and it is normal while the catalog's pod is replaced.
            .severity(Severity::Low)
            .pending_unless(cx.has_lasted(source.metadata.creation_timestamp, 15 * MINUTE))
            .evidence("connection", &source.status.connection_state.last_observed_state)
            .advise("Find out why the catalog's pod does not run or cannot be reached.")
            .command(Command::on_custom("describe", subject, "operators.coreos.com"))
            .verify(Command::on_custom("get", subject, "operators.coreos.com").jsonpath("{.status}"))
    };
    cx.all::<CatalogSource>().filter(is_failing).map(draft).collect()
}
