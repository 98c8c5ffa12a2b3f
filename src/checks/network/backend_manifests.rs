//! What the manifests of Ingresses and routes show to be wrong with their backends.

use serde::Deserialize;
use serde_json::Value;

use super::ingress_backend_missing::first_to_report;
use crate::checks::framework::prelude::*;

pub(super) fn judge(cx: &Context<'_>) -> Vec<Draft> {
    let of_ingresses = cx.manifests::<Ingress>().filter_map(|(ingress, manifest)| {
        let targets = ingress.backends().map(|to| BackendReference {
            manifest,
            subject: ingress.reference(),
            service: Ref::new(Kind::Service, &ingress.metadata.namespace, to.service),
            service_pointer: to.service_pointer(),
            port_pointer: to.port_pointer(),
            port: to.port,
        });
        first_to_report(targets.filter_map(|target| target.judge(cx)))
    });
    let of_routes = cx.manifests::<Route>().filter_map(|(route, manifest)| {
        let targets = route.backends().map(|service| {
            let alternate = route.spec.alternate_backends.iter().position(|each| each.name == service);
            BackendReference {
                manifest,
                subject: route.reference(),
                service: Ref::new(Kind::Service, &route.metadata.namespace, service),
                service_pointer: alternate
                    .map_or("/spec/to/name".into(), |at| format!("/spec/alternateBackends/{at}/name")),
                port: route.spec.port.target_port.clone(),
                port_pointer: "/spec/port/targetPort".into(),
            }
        });
        first_to_report(targets.filter_map(|target| target.judge(cx)))
    });
    of_ingresses.chain(of_routes).collect()
}

/// The model of these routes has only their status, so the backends are read from the manifest's text.
pub(super) fn judge_gateway_routes(cx: &Context<'_>) -> Vec<Draft> {
    let kinds = [Kind::HTTPRoute, Kind::GRPCRoute, Kind::TLSRoute, Kind::TCPRoute];
    let routes = kinds.into_iter().flat_map(|kind| cx.inventory.of_kind(kind)).map(Object::reference);
    let judge = |subject: Ref<'_>| {
        let manifest = cx.inventory.manifest_of(subject)?;
        let lines = manifest.lines()?;
        let backends = items(&lines.object()["spec"]["rules"]).flat_map(|(rule, each)| {
            items(&each["backendRefs"])
                .map(move |(position, to)| (format!("/spec/rules/{rule}/backendRefs/{position}"), to))
        });
        let is_a_service = |to: &Value| {
            to["kind"].as_str().is_none_or(|kind| kind == "Service") && to["group"].as_str().is_none_or(str::is_empty)
        };
        first_to_report(backends.filter(|(_, to)| is_a_service(to) && to["weight"] != 0).filter_map(|(pointer, to)| {
            let reference = BackendReference {
                manifest,
                subject,
                service: Ref::new(
                    Kind::Service,
                    to["namespace"].as_str().unwrap_or(subject.namespace),
                    to["name"].as_str()?,
                ),
                service_pointer: format!("{pointer}/name"),
                port: IntOrString::deserialize(&to["port"]).unwrap_or_default(),
                port_pointer: format!("{pointer}/port"),
            };
            reference.judge(cx)
        }))
    };
    routes.filter_map(judge).collect()
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

#[test]
fn reports_a_lacking_port_and_a_slip_but_not_a_service_that_may_be_elsewhere() {
    let ingress = |name: &str, backend: &str| {
        format!("- {{kind: Ingress, metadata: {{name: {name}}}, spec: {{defaultBackend: {{service: {backend}}}}}}}\n")
    };
    let route = |name: &str, port: &str| {
        format!(
            "- {{kind: Route, metadata: {{name: {name}}}, spec: {{to: {{name: web}}, port: {{targetPort: {port}}}}}}}\n"
        )
    };
    let objects = [
        "- {kind: Service, metadata: {name: web}, spec: {selector: {a: b}, ports: [{name: http, port: 80, targetPort: 8080}]}}\n".into(),
        "- {kind: Service, metadata: {name: far}, spec: {type: ExternalName}}\n".into(),
        ingress("by-name", "{name: web, port: {name: htp}}"),
        ingress("by-number", "{name: web, port: {number: 8080}}"),
        ingress("elsewhere", "{name: api, port: {number: 1}}"),
        ingress("external", "{name: far, port: {number: 1}}"),
        ingress("fine", "{name: web, port: {number: 80}}"),
        ingress("slip", "{name: wbe, port: {number: 80}}"),
        route("named", "http"),
        route("of-pods", "8080"),
        route("of-service", "80"),
    ];
    let drafts = TestCluster::new(&objects.concat()).drafts(&super::ingress_backend_missing::CHECK);
    let said =
        drafts.iter().map(|draft| format!("{} {}: {}", draft.severity.unwrap(), draft.subject.name, draft.cause));
    let expected = [
        "high by-name: Service web has no port htp",
        "high by-number: Service web has no port 8080",
        "medium slip: Service wbe is a likely typo for web",
        "high of-service: Service web has no endpoint at port 80",
    ];
    assert_eq!(said.collect::<Vec<_>>(), expected);
}
