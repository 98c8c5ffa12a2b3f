use std::cell::LazyCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::{backend_manifests, gateway_refusal};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ROUTE_NOT_ADMITTED,
    severity: Severity::High,
    reads: Reads::needs(&[&[
        Kind::Route,
        Kind::HTTPRoute,
        Kind::GRPCRoute,
        Kind::TLSRoute,
        Kind::TCPRoute,
        Kind::UDPRoute,
    ]]),
    manual: Manual {
        finds: "An OpenShift router has rejected a Route, or a gateway has rejected a Gateway API route or one of its \
                backends. If another Route has already claimed the host, the finding names that Route. The finding is \
                `medium` if another router or gateway serves the route. A gateway's rejection is reported after 2 \
                minutes. In the manifest of a Gateway API route, the check reports a port that the Service lacks, and \
                a Service name that looks like a typo.",
        why: "The route exists and its pods may be healthy, but requests get an error or reach another application.",
        expected: "Every route is admitted by the router or gateways that are meant to serve it.",
        fix: "Give the route a host or path of its own, or correct the problem that the router or gateway reports.",
        limits: "If one router shard admits a Route and another rejects it, the Route is reported only if its host is \
                 in the domain of the shard that rejects it. The check skips a route that has no status, and ignores a \
                 gateway's status for an earlier generation of the route.",
    },
    run,
};

/// By router and host.
type Holders<'a> = HashMap<(&'a str, &'a str), Admitted<'a>>;

/// Of the Routes that a router has admitted for a host, those that can be the oldest to exclude another.
#[derive(Default)]
struct Admitted<'a> {
    by_path: HashMap<&'a str, &'a Route>,
    /// Oldest first: the first of each way to use TLS, in the oldest Route's namespace and outside it.
    firsts: Vec<&'a Route>,
}

impl<'a> Admitted<'a> {
    fn add(&mut self, route: &'a Route) {
        self.by_path.entry(&route.spec.path).or_insert(route);
        let home = &self.firsts.first().unwrap_or(&route).metadata.namespace;
        let sort = |each: &Route| (each.metadata.namespace == *home, each.spec.tls.is_some(), each.is_passthrough());
        if self.firsts.iter().all(|first| sort(first) != sort(route)) {
            self.firsts.push(route);
        }
    }

    /// The same path comes first, as it excludes a Route even where namespaces may share a host.
    fn excluding(&self, route: &Route) -> Option<&'a Route> {
        let same_path = self.by_path.get(route.spec.path.as_str());
        same_path.or_else(|| self.firsts.iter().find(|holder| excludes(holder, route))).copied()
    }
}

pattern!(
    NAMED_ROUTE =
        r"\broute (?:([a-z0-9-]+)/([a-z0-9.-]+) has host|([a-z0-9.-]+) already exposes)|older route ([a-z0-9.-]+)"
);

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let mut drafts = gateway_refusal::drafts(cx);
    drafts.extend(backend_manifests::judge_gateway_routes(cx));
    let mut routes = cx.all::<Route>().filter(|route| !route.metadata.is_terminating()).peekable();
    if routes.peek().is_some() && !cx.has_field("Route.status", "Routes were not checked") {
        cx.skip("Take a new snapshot to run this check.");
        return drafts;
    }
    let holders = LazyCell::new(|| holders(cx));
    for route in routes {
        if let Some((verdict, rejection)) = rejection(route) {
            drafts.push(draft(cx, route, verdict, rejection, &holders));
        }
    }
    drafts
}

fn holders<'a>(cx: &Context<'a>) -> Holders<'a> {
    let mut holders = Holders::new();
    for route in cx.all::<Route>().sorted_by_key(|route| route.metadata.creation_timestamp) {
        admissions(route).for_each(|each| holders.entry((&each.router_name, &each.host)).or_default().add(route));
    }
    holders
}

fn admissions(route: &Route) -> impl Iterator<Item = &RouteIngress> {
    route.status.ingress.iter().filter(|verdict| verdict.is_admitted())
}

/// The one that matters. Shards reject what is not theirs, and a router's entry stays after it has let the Route go.
fn rejection(route: &Route) -> Option<(&RouteIngress, &Condition)> {
    let rejections = route.status.ingress.iter().filter_map(|verdict| Some((verdict, verdict.rejection()?)));
    let (verdict, condition) = rejections
        .min_by_key(|(verdict, condition)| (!verdict.is_in_router_domain, condition.reason == "RouteNotAdmitted"))?;
    let is_served = |other: &RouteIngress| other.is_in_router_domain || !verdict.is_in_router_domain;
    (!admissions(route).any(is_served)).then_some((verdict, condition))
}

fn draft<'a>(
    cx: &Context<'a>,
    route: &'a Route,
    verdict: &'a RouteIngress,
    rejection: &'a Condition,
    holders: &Holders<'a>,
) -> Draft {
    let (subject, host) = (route.reference(), Text::named(Class::Host, &verdict.host));
    let others = list_some(admissions(route).map(|other| &other.router_name), 3);
    let draft = Draft::new(
        subject,
        text!("the router rejects the Route{}", (!rejection.reason.is_empty()).then(|| text!(": {}", rejection.reason))),
        text!("Router {} has rejected it, and does not serve it.", verdict.router_name),
    )
    .severity(if others.is_empty() { Severity::High } else { Severity::Medium })
    .with_faults([Text::of(&rejection.reason)])
    .evidence("host", text!("{}{}", host, route.spec.path))
    .condition(rejection)
    .evidence("admitted by", others)
    .verify(Command::get(subject).jsonpath(
        r#"{range .status.ingress[*]}{.routerName}: {.conditions[*].status} {.conditions[*].reason} {.conditions[*].message}{"\n"}{end}"#,
    ));
    let change = |draft: Draft, advice: &'static str| {
        draft.change_object(subject, &route.metadata, advice, Command::on("edit", subject))
    };
    match rejection.reason.as_str() {
        "HostAlreadyClaimed" => {
            let named = named_holder(cx, route, &rejection.message).filter(|named| named.reference() != subject);
            let still_holds = |holder: &&Route| {
                admissions(holder).any(|each| (&each.router_name, &each.host) == (&verdict.router_name, &verdict.host))
            };
            let inferred = || holders.get(&(&verdict.router_name, &verdict.host))?.excluding(route);
            match named.filter(still_holds).or_else(inferred).or(named) {
                Some(holder) => {
                    let (why, advice) = conflict(holder, route);
                    let cause = text!("{} already claims the host", holder.reference());
                    let detail = text!("The other Route keeps {}, because {}.", host, Text::from(why));
                    change(draft.because(cause, detail).related([holder.reference()]), advice)
                        .advise("Deleting the other Route would free the host too, but cuts off whoever uses that one.")
                }
                None => draft
                    .because("another Route already claims the host", "That Route was not found in this input.")
                    .advise("Find the other Route, which may be a wildcard, and give one of the two another host.")
                    .command(Command::fixed("kubectl get routes.route.openshift.io -A")),
            }
        }
        "ExtendedValidationFailed" => change(draft, "Correct the certificate, key or other setting that the message names."),
        // The router also says so for a moment, to make itself read a Secret that has changed.
        reason if reason.starts_with("ExternalCertificate") => draft
            .pending_unless(cx.has_lasted(rejection.last_transition_time, 2 * MINUTE))
            .advise("See that the Secret which the message names exists, holds a valid certificate, and may be read by the router."),
        _ => change(draft, "Correct what the router's message reports, or have the router's administrator allow it."),
    }
}

/// Mirrors the router's index of hosts, under its default of one namespace to a host.
fn excludes(holder: &Route, route: &Route) -> bool {
    let both_use_tls = holder.spec.tls.is_some() && route.spec.tls.is_some();
    holder.metadata.namespace != route.metadata.namespace
        || holder.spec.path == route.spec.path
        || (both_use_tls && (holder.is_passthrough() || route.is_passthrough()))
}

/// The one that the router's message names. A wildcard's own host is another one.
fn named_holder<'a>(cx: &Context<'a>, route: &Route, message: &str) -> Option<&'a Route> {
    let found = NAMED_ROUTE.captures(message)?;
    let namespace = found.get(1).map_or(route.metadata.namespace.as_str(), |namespace| namespace.as_str());
    cx.inventory.get(namespace, found.iter().skip(2).flatten().next()?.as_str())
}

/// Why the two cannot share the host, and what to do.
fn conflict(holder: &Route, route: &Route) -> (&'static str, &'static str) {
    if holder.metadata.namespace != route.metadata.namespace {
        ("a host belongs to the namespace of its oldest Route", "Give this Route another host.")
    } else if holder.is_passthrough() || route.is_passthrough() {
        (
            "a passthrough Route shares its host with no other that uses TLS, whatever the path",
            "Give this Route another host.",
        )
    } else if holder.spec.path == route.spec.path {
        (
            "it is older, and has the same path",
            "Give this Route another host or path, or delete it if it is a duplicate.",
        )
    } else {
        ("it is older", "Give this Route another host.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADMITTED: &str = "status: 'True'";
    const CLAIMED: &str = "status: 'False', reason: HostAlreadyClaimed";

    /// Each router has the domain of its name.
    fn route(metadata: &str, spec: &str, verdicts: &[(&str, &str)]) -> String {
        let verdicts = verdicts.iter().map(|(router, condition)| {
            format!(
                "{{routerName: {router}, routerCanonicalHostname: router-{router}.{router}.example.com,
                  conditions: [{{type: Admitted, {condition}}}]}}"
            )
        });
        format!(
            "{{kind: Route, metadata: {metadata}, spec: {{{spec}}}, status: {{ingress: [{}]}}}}",
            verdicts.format(", ")
        )
    }

    #[test]
    fn names_the_route_that_holds_the_host() {
        let cluster = cluster_of(&[
            &route("api", "host: a.example.com, path: /api", &[("apps", ADMITTED)]),
            &route("web", "host: a.example.com", &[("apps", ADMITTED)]),
            &route("web-copy", "host: a.example.com", &[("apps", CLAIMED)]),
            &route("{name: visitor, namespace: zoo}", "host: a.example.com, path: /zoo", &[("apps", CLAIMED)]),
            &route("tunnel", "host: b.example.com, tls: {termination: passthrough}", &[("apps", ADMITTED)]),
            &route("token", "host: b.example.com, path: /t, tls: {termination: edge}", &[("apps", CLAIMED)]),
            &route("elsewhere", "host: c.example.com", &[("inner", ADMITTED)]),
            &route("lonely", "host: c.example.com", &[("apps", CLAIMED)]),
            &route(
                "wild",
                "host: d.example.com",
                &[("apps", &format!("{CLAIMED}, message: route shop/web has host a"))],
            ),
            &route("unanswered", "host: e.example.com", &[]),
        ]);
        let expected = [
            "lonely: another Route already claims the host",
            "token: Route shop/tunnel already claims the host",
            "web-copy: Route shop/web already claims the host",
            "wild: Route shop/web already claims the host",
            "visitor: Route shop/api already claims the host",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
    }

    #[test]
    fn a_shard_counts_only_for_its_own_domain() {
        let verdicts = [("inner", "status: 'False', reason: RouteNotAdmitted"), ("apps", ADMITTED)];
        let cluster = cluster_of(&[
            &route("served", "host: a.apps.example.com", &verdicts),
            &route("vanity", "host: www.example.org", &verdicts),
            &route("lost", "host: a.inner.example.com", &verdicts),
        ]);
        assert_eq!(cluster.subjects(&CHECK), ["Route/lost"]);
        assert_eq!(cluster.drafts(&CHECK)[0].severity, Some(Severity::Medium));
    }

    #[test]
    fn reports_a_gateways_present_verdicts() {
        let route = |kind, name, conditions| {
            format!(
                "{{kind: {kind}, metadata: {{name: {name}, generation: 2}},
                  status: {{parents: [{{parentRef: {{name: edge}}, conditions: [{conditions}]}}]}}}}"
            )
        };
        let cluster = cluster_of(&[
            &route(
                "HTTPRoute",
                "barred",
                "{type: Accepted, status: 'False', reason: NotAllowedByListeners, observedGeneration: 2}",
            ),
            &route(
                "GRPCRoute",
                "astray",
                "{type: Accepted, status: 'True'}, {type: ResolvedRefs, status: 'False', reason: BackendNotFound}",
            ),
            &route("HTTPRoute", "edited", "{type: Accepted, status: 'False', observedGeneration: 1}"),
            &route("HTTPRoute", "fine", "{type: Accepted, status: 'True'}, {type: ResolvedRefs, status: 'True'}"),
            &route("TCPRoute", "young", "{type: Accepted, status: 'False', lastTransitionTime: NEW}"),
        ]);
        let expected = [
            "astray: Gateway shop/edge cannot use a backend: BackendNotFound",
            "barred: Gateway shop/edge rejects the route: NotAllowedByListeners",
        ];
        assert_eq!(summary(&cluster, &CHECK).into_iter().sorted().collect_vec(), expected);
        assert_eq!(pending(&cluster, &CHECK), ["young"]);
    }

    #[test]
    fn prefers_the_holder_that_the_router_names() {
        let tls = "tls: {termination: passthrough}";
        let cluster = cluster_of(&[
            &route("{name: first, namespace: abc}", "host: a.example.com, path: /a", &[("apps", ADMITTED)]),
            &route("tunnel", &format!("host: a.example.com, {tls}"), &[("apps", ADMITTED)]),
            &route(
                "late",
                "host: a.example.com, path: /c, tls: {termination: edge}",
                &[("apps", &format!("{CLAIMED}, message: route tunnel already exposes a.example.com and is older"))],
            ),
        ]);
        assert_eq!(summary(&cluster, &CHECK), ["late: Route shop/tunnel already claims the host"]);
    }
}
