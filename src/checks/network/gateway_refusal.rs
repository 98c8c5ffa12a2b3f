//! What gateways say against the routes of the Gateway API.

use crate::checks::framework::prelude::*;

/// The reasons that the specification defines, and what to do about each.
const REMEDIES: &[(&str, &str)] = &[
    (
        "NotAllowedByListeners",
        "Have the Gateway's owner allow this namespace and kind in a listener's allowedRoutes, or name another Gateway.",
    ),
    ("NoMatchingListenerHostname", "Give the route a hostname that one of the Gateway's listeners covers."),
    ("NoMatchingParent", "Correct the sectionName or port in parentRefs, so that it names a listener of the Gateway."),
    ("BackendNotFound", "Correct the name in backendRefs, or create that backend."),
    (
        "RefNotPermitted",
        "Have the owner of the backend's namespace create a ReferenceGrant for this kind of route and this namespace.",
    ),
];

pub(super) fn drafts(cx: &Context<'_>) -> Vec<Draft> {
    let routes = Kind::ALL
        .iter()
        .filter(|kind| kind.group() == Kind::HTTPRoute.group())
        .flat_map(|kind| cx.inventory.of_kind(*kind));
    let judged =
        routes.filter(|route| !route.metadata().is_terminating()).filter_map(|route| Some((route, status_of(route)?)));
    judged
        .flat_map(|(route, status)| status.parents.iter().filter_map(move |parent| judge(cx, route, status, parent)))
        .collect()
}

fn status_of(object: &Object) -> Option<&GatewayRouteStatus> {
    Some(match object {
        Object::HTTPRoute(route) => &route.status,
        Object::GRPCRoute(route) => &route.status,
        Object::TLSRoute(route) => &route.status,
        Object::TCPRoute(route) => &route.status,
        Object::UDPRoute(route) => &route.status,
        _ => return None,
    })
}

fn judge(cx: &Context<'_>, route: &Object, status: &GatewayRouteStatus, parent: &RouteParentStatus) -> Option<Draft> {
    let (subject, metadata) = (route.reference(), route.metadata());
    // A parent that the route no longer names may never remove its entry.
    let current = |parent: &RouteParentStatus| -> Vec<Condition> {
        let is_current =
            |each: &&RouteCondition| each.observed_generation == 0 || each.observed_generation >= metadata.generation;
        parent.conditions.iter().filter(is_current).cloned().map(Condition::from).collect()
    };
    let conditions = current(parent);
    let (bad, has_lasted) =
        bad_conditions(cx, &conditions, &[("Accepted", "False"), ("ResolvedRefs", "False")], 2 * MINUTE);
    let (first, gateway) = (*bad.first()?, name_of(&parent.parent_ref, subject.namespace));
    let is_rejected = first.r#type == "Accepted";
    let (cause, message) = if is_rejected {
        (
            text!("{} rejects the route: {}", gateway, first.reason),
            text!("The route is not accepted, so {} does not serve it.", gateway),
        )
    } else {
        (
            text!("{} cannot use a backend: {}", gateway, first.reason),
            text!("Requests for one of the route's backends fail at {}.", gateway),
        )
    };
    let is_served = is_rejected && status.parents.iter().any(|other| current(other).holding("Accepted").is_some());
    let draft = Draft::new(subject, cause, message)
        .severity(if is_served { Severity::Medium } else { Severity::High })
        .pending_unless(has_lasted)
        .evidence("listener", &parent.parent_ref.section_name)
        .verify(Command::get(subject).jsonpath(
            r#"{range .status.parents[*]}{.parentRef.name}:{range .conditions[*]} {.type}={.status} {.reason}{end}{"\n"}{end}"#,
        ));
    let remedy = REMEDIES.iter().find(|(reason, _)| *reason == first.reason);
    let advice = remedy.map_or("Correct what the condition's message reports.", |(_, advice)| advice);
    let draft = bad.into_iter().fold(draft, Draft::condition);
    Some(draft.change_object(subject, metadata, advice, Command::on("edit", subject)))
}

fn name_of(parent: &ParentReference, own_namespace: &str) -> Text {
    let kind =
        if matches!(&*parent.kind, "" | "Gateway") { "Gateway".into() } else { text!("its parent {}", parent.kind) };
    let namespace = if parent.namespace.is_empty() { own_namespace } else { &parent.namespace };
    text!("{} {}/{}", kind, Text::namespace(namespace), parent.name)
}
