use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::INGRESS_BACKEND_MISSING,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Ingress, Kind::Route], &[Kind::Service]])
        .uses(Backends::KINDS)
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "An Ingress or Route sends requests to a Service that does not exist, lacks the port, or has no ready \
                pod. A Service has 2 minutes to appear, and pods have 5. It is `low` if a Route has another backend that serves.",
        why: "Clients get an error from the router, usually 503.",
        expected: "Every backend names a port of a Service with a ready pod.",
        fix: "Correct the Service's name or port, create the Service, or make its pods ready.",
        limits: "A backend that is scaled to zero or has the weight 0 is left out, and so is a Route that was generated \
                 from an Ingress. TLS Secrets, DNS and the router itself are not checked.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    let of_ingresses = cx.all::<Ingress>().filter_map(|ingress| {
        // The AWS load balancer controller takes this port name to mean an action, not a Service.
        let targets = ingress.backends().filter(|(_, port)| port.text != "use-annotation");
        first_to_report(targets.filter_map(|(service, port)| judge(cx, &backends, ingress, service, &port)))
    });
    let written =
        cx.all::<Route>().filter(|route| route.metadata.controller().is_none_or(|owner| owner.kind != "Ingress"));
    let of_routes = written.filter_map(|route| {
        // A number is a port of the pods, which the Service need not mention.
        let name = Some(&route.spec.port.target_port.text).filter(|name| name.parse::<i32>().is_err());
        let port = IntOrString { number: 0, text: name.cloned().unwrap_or_default() };
        let draft =
            first_to_report(route.backends().filter_map(|service| judge(cx, &backends, route, service, &port)))?;
        // The router sends all requests to the backends that are left.
        let serves = |name| matches!(*backends.of(&route.metadata.namespace, name), Backend::Serving);
        let has_fallback = route.backends().count() > 1 && route.backends().any(serves);
        Some(if has_fallback { draft.severity(Severity::Low) } else { draft })
    });
    of_ingresses.chain(of_routes).collect()
}

/// Of several broken backends, one with a fault of its own comes first, so that no other's cause hides it.
fn first_to_report(drafts: impl Iterator<Item = Draft>) -> Option<Draft> {
    let order = |draft: &Draft| (draft.is_pending, draft.max_severity.is_some(), !draft.causes.is_empty());
    let mut drafts = drafts.sorted_by_key(order).unique_by(|draft| draft.cause.clone());
    let first = drafts.next()?;
    let others = drafts.filter(|draft| draft.is_pending == first.is_pending).collect_vec();
    let faults = others.iter().chain([&first]).flat_map(|draft| draft.faults.clone()).collect_vec();
    Some(first.with_faults(faults).evidence("also", list_some(others.iter().map(|draft| &draft.cause), 5)))
}

fn judge<'a>(
    cx: &Context<'a>,
    backends: &Backends<'_, 'a>,
    router: &'a impl Resource,
    name: &'a str,
    port: &IntOrString,
) -> Option<Draft> {
    let (subject, created) = (router.reference(), router.metadata().creation_timestamp);
    is_in_use(cx, router.metadata()).then_some(())?;
    let service = Ref::new(Kind::Service, subject.namespace, name);
    let backend = backends.of(subject.namespace, name);
    let draft = |failure: Text| {
        Draft::new(
            subject,
            text!("Service {} {}", name, failure),
            text!("Requests go to the Service {}, which {}.", name, failure),
        )
        .evidence("backend", if *port == IntOrString::default() { Text::of(name) } else { text!("{}:{}", name, port) })
        .related([service])
        .verify(Command::on("describe", service))
    };
    if let Some(offered) = cx.inventory.get(subject.namespace, name).and_then(|service| other_ports(service, port)) {
        let draft = draft(text!("has no port {}", port)).evidence("ports of the Service", offered);
        return Some(draft.advise("Name a port that the Service has, or add this one to it."));
    }
    let (grace, advice) = match *backend {
        Backend::Idle => return None,
        Backend::Unknown => {
            cx.pass_over(subject);
            return None;
        }
        Backend::Missing(_) => (
            2 * MINUTE,
            "Correct the name or create the Service, which must be in the same namespace. If it was removed on purpose, remove this backend too.",
        ),
        _ => (5 * MINUTE, "Give the Service a ready endpoint."),
    };
    let draft =
        draft(backend.failure()?.into()).with_faults([text!("Service {} {}", name, Text::from(backend.fault()))]);
    let draft = draft.by_absence(backend.absence()).pending_unless(backend.has_lasted(cx, created, grace));
    Some(backend.explain(cx, draft.advise(advice), service))
}

#[test]
fn reports_missing_services_ports_and_pods_in_every_api_version() {
    let ingress = |name, backend| {
        format!("{{kind: Ingress, metadata: {name}, spec: {{rules: [{{http: {{paths: [{{backend: {backend}}}]}}}}]}}}}")
    };
    let objects = [
        &*service("web"),
        &pod("web-0", READY),
        &service("down"),
        &pod("down-0", CRASHING),
        &service("off"),
        &set("off", 0, 0, 0),
        "{kind: Ingress, apiVersion: extensions/v1beta1, metadata: beta, spec: {backend: {serviceName: web, servicePort: https}}}",
        &ingress("gone", "{service: {name: down}}}, {backend: {service: {name: wbe, port: {number: 80}}}"),
        "{kind: Route, metadata: down, spec: {to: {name: down}}}",
        &ingress("fine", "{service: {name: web, port: {name: http}}}"),
        &ingress("idle", "{service: {name: off, port: {number: 80}}}"),
        &ingress("action", "{service: {name: ssl-redirect, port: {name: use-annotation}}}"),
        &ingress("{name: young, creationTimestamp: NEW}", "{service: {name: soon}}"),
        "{kind: Route, metadata: canary, spec: {to: {name: web}, port: {targetPort: 8080}, alternateBackends: [{name: next, weight: 0}]}}",
    ];
    let expected = [
        "beta: Service web has no port https",
        "gone: Service wbe does not exist",
        "down: Service down has no ready pod <- service-no-endpoints down",
    ];
    assert_eq!(summary(&cluster_of(&objects), &CHECK), expected);
    let in_a_sample = summary(&cluster_of(&objects).partial(Kind::Service), &CHECK);
    assert_eq!(in_a_sample[1], "gone: Service down has no ready pod <- service-no-endpoints down");
}

#[test]
fn a_plain_list_cannot_prove_that_a_service_is_missing() {
    let judged = |more: &str, is_plain| {
        let ingress = "{kind: Ingress, metadata: web, spec: {backend: {serviceName: api}}}";
        let cluster = cluster_of(&[ingress, &service("web"), more]);
        let draft = if is_plain { cluster.plain_list() } else { cluster }.drafts(&CHECK).remove(0);
        format!("{}: {}", draft.severity.unwrap(), draft.cause)
    };
    let stray = pod("web-0", &format!("spec: {{nodeName: unlisted}}, {READY}"));
    assert_eq!(judged(&stray, false), "high: Service api does not exist");
    assert_eq!(judged(&service("db"), true), "medium: Service api is not in this input");
    assert_eq!(judged(&stray, true), "low: Service api is not in this input");
}
