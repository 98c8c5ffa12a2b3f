use itertools::Itertools;

use super::{backend_manifests, wrong_port};
use crate::checks::framework::prelude::*;
use crate::diagnosis::backends::is_wanted;
use crate::diagnosis::service_ports::Confidence;

pub(crate) const CHECK: Check = Check {
    id: CheckId::INGRESS_BACKEND_MISSING,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Ingress, Kind::Route], &[Kind::Service]])
        .uses(Backends::KINDS)
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "An Ingress or Route sends requests to a Service that does not exist, lacks the port, or has no ready \
                pod behind that port. If a Route's `targetPort` is a number, it must be a port of the pods, not of the \
                Service. A missing Service is reported after 2 minutes, and a Service without a ready pod after 5 \
                minutes. The finding is `low` if a Route has another backend that works. In manifests, the check \
                reports a port that the Service lacks, and a Service name that looks like a typo.",
        why: "Clients get an error from the router, usually 503.",
        expected: "Every backend names a port of a Service with a ready pod.",
        fix: "Correct the Service's name or port, create the Service, or make its pods ready.",
        limits: "The check skips backends that are scaled to zero or have a weight of 0, and Routes that were \
                 generated from an Ingress. It does not check TLS Secrets, DNS or the router itself.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    let of_ingresses = cx.all::<Ingress>().filter_map(|ingress| {
        first_to_report(ingress.backends().filter_map(|to| {
            let draft = judge(cx, &backends, ingress, to.service, &to.port)?;
            Some(draft.at(to.service_pointer()))
        }))
    });
    let written =
        cx.all::<Route>().filter(|route| route.metadata.controller().is_none_or(|owner| owner.kind != "Ingress"));
    let of_routes = written.filter_map(|route| {
        let target = &route.spec.port.target_port;
        let number = target.text.parse().ok().or(Some(target.number).filter(|number| *number > 0));
        let draft = first_to_report(route.backends().filter_map(|name| {
            let Some(number) = number else { return judge(cx, &backends, route, name, target) };
            let service = cx.inventory.get::<Service>(&route.metadata.namespace, name);
            let leading =
                service.and_then(|service| service.spec.ports.iter().find(|port| port.target().number == number));
            let port = IntOrString { number: leading.map_or(0, |port| port.port), text: String::new() };
            let stray = service.and_then(|service| stray_number(cx, &backends, route, service, number));
            stray.or_else(|| judge(cx, &backends, route, name, &port))
        }))?;
        // The router sends all requests to the backends that are left.
        let serves = |name| matches!(*backends.of(&route.metadata.namespace, name), Backend::Serving);
        let has_fallback = route.backends().count() > 1 && route.backends().any(serves);
        Some(if has_fallback { draft.severity(Severity::Low) } else { draft })
    });
    // What a manifest proves comes with its line and its edit.
    let (proven, doubtful) = backend_manifests::judge(cx).into_iter().partition(|draft| draft.max_severity.is_none());
    preferring(preferring(proven, of_ingresses.chain(of_routes).collect()), doubtful)
}

/// The router keeps the endpoints whose own port or port name is the Route's; see its `endpointsForAlias`.
fn stray_number<'a>(
    cx: &Context<'a>,
    backends: &Backends<'_, 'a>,
    route: &'a Route,
    service: &'a Service,
    number: i32,
) -> Option<Draft> {
    let ports =
        backends.endpoint_ports(service).filter(|ports| !ports.contains(&number) && is_in_use(cx, &route.metadata))?;
    let (subject, name, ports) = (route.reference(), &service.metadata.name, list_some(ports, 5));
    let message = text!(
        "The Route has targetPort {}, but a numeric targetPort must be a port of the pods, and the pods of Service {} \
         listen on {}.",
        number,
        name,
        ports
    );
    let draft = Draft::new(subject, text!("Service {} has no endpoint at port {}", name, number), message)
        .evidence("ports of the endpoints", ports)
        .related([service.reference()])
        .verify(Command::backend_of(subject, service.reference()));
    let meant =
        service.spec.ports.iter().find(|port| port.port == number).or(service.spec.ports.iter().exactly_one().ok());
    let value = meant.and_then(|port| match (&*port.name, port.target().number) {
        ("", 0) => None,
        ("", number) => Some(serde_json::json!(number)),
        (name, _) => Some(serde_json::json!(name)),
    });
    let patch = value.map_or(Command::on("edit", subject), |value| {
        Command::on("patch", subject).merge_patch(&serde_json::json!({"spec": {"port": {"targetPort": value}}}))
    });
    Some(draft.change_object(
        subject,
        &route.metadata,
        "Set targetPort to the name of the Service's port, or to the pods' own number.",
        patch,
    ))
}

/// Of several broken backends, one with a fault of its own comes first, so that no other's cause hides it.
pub(super) fn first_to_report(drafts: impl Iterator<Item = Draft>) -> Option<Draft> {
    let order = |draft: &Draft| (draft.is_pending, draft.max_severity.is_some(), !draft.causes.is_empty());
    let mut drafts = drafts.sorted_by_key(order).unique_by(|draft| draft.cause.clone());
    let first = drafts.next()?;
    let others = drafts.filter(|draft| draft.is_pending == first.is_pending).collect_vec();
    let faults = others.iter().chain([&first]).flat_map(|draft| draft.faults.clone()).collect_vec();
    Some(first.with_faults(faults).evidence("other faults", list_some(others.iter().map(|draft| &draft.cause), 5)))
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
            text!("Requests that the {} sends to Service {} fail.", subject.kind_text(), name),
        )
        .evidence("backend", if *port == IntOrString::default() { Text::of(name) } else { text!("{}:{}", name, port) })
        .related([service])
        .verify(Command::backend_of(subject, service))
    };
    let stored = cx.inventory.get::<Service>(subject.namespace, name);
    let wanted = stored.iter().flat_map(|service| &service.spec.ports).filter(|each| is_wanted(each, port)).count();
    let faults = wrong_port::faults_of(cx, service).iter().filter(|fault| fault.confidence > Confidence::Possible);
    let faults = faults.filter(|fault| is_wanted(fault.port, port)).collect_vec();
    if let Some(fault) = faults.first().filter(|_| faults.len() == wanted) {
        let draft = draft(text!("reaches no pod at port {}", fault.port.port)).remark(wrong_port::sentence(fault));
        let draft = if fault.confidence == Confidence::Sure { draft } else { draft.severity(Severity::Medium) };
        return Some(
            draft.advise("Correct that port of the Service.").caused_by(CheckId::SERVICE_NO_ENDPOINTS, service),
        );
    } else if let Some(offered) = stored.and_then(|service| other_ports(service, port)) {
        let draft = draft(if wanted > 0 {
            text!("does not offer TCP on port {}", port)
        } else {
            text!("has no port {}", port)
        })
        .evidence("ports of the Service", offered);
        return Some(draft.advise("Use a port that the Service has, or add this port to the Service."));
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
        _ => (5 * MINUTE, "Requests succeed again as soon as the Service has a ready pod, so bring one back."),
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
        "{kind: Route, metadata: canary, spec: {to: {name: web}, port: {targetPort: 80}, alternateBackends: [{name: next, weight: 0}]}}",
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
fn a_routes_number_is_a_port_of_the_pods_and_an_ingresss_one_of_the_service() {
    let route = |name, port| {
        format!("{{kind: Route, metadata: {name}, spec: {{to: {{name: web}}, port: {{targetPort: {port}}}}}}}")
    };
    let ingress = |name, port| {
        format!("{{kind: Ingress, metadata: {name}, spec: {{backend: {{serviceName: web, servicePort: {port}}}}}}}")
    };
    let cluster = cluster_of(&[
        &service("web").replace("port: 80}", "port: 80, targetPort: app}, {name: admin, port: 81, targetPort: gone}"),
        &pod("web-0", &format!("spec: {{containers: [{{ports: [{{name: app, containerPort: 8080}}]}}]}}, {READY}")),
        "{kind: EndpointSlice, metadata: {name: web-x, labels: {kubernetes.io/service-name: web}}, endpoints: [{}], ports: [{port: 8080}]}",
        &route("by-service-port", "80"),
        &route("by-pod-port", "8080"),
        &route("by-name", "http"),
        &ingress("admin", 81),
        &ingress("fine", 80),
    ]);
    let expected = [
        "admin: Service web reaches no pod at port 81 <- service-no-endpoints web",
        "by-service-port: Service web has no endpoint at port 80",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert!(cluster.drafts(&CHECK)[1].fix.to_string().contains(r#"{"targetPort":"http"}"#));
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
