//! What the manifest of a Service shows to be wrong with its selector and its named target ports.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::wrong_port::protocol;
use crate::checks::framework::prelude::*;
use crate::diagnosis::neighbours::{Neighbour, Referrer};
use crate::diagnosis::typos::likely_meant;

/// Parts of the names of the ports that meshes add to a pod as it is created.
const INJECTED: &[&str] = &["dapr", "envoy", "istio", "linkerd"];

pub(super) fn judge(cx: &Context<'_>) -> Vec<Draft> {
    let services = cx.manifests::<Service>().filter(|(_, manifest)| !manifest.source.rendering.selects_custom_pods);
    services.filter_map(|(service, manifest)| judge_one(cx, service, manifest)).collect()
}

/// What the manifests of workloads do to the Services that are only stored.
pub(super) fn judge_stored(cx: &Context<'_>) -> Vec<Draft> {
    let judge = |(service, manifest): (&Service, _)| {
        let from = Referrer { manifest, namespace: &service.metadata.namespace };
        undeclared_ports(cx, service, manifest, &cx.neighbours().selected(from, &selector_of(service)?))
    };
    stored_over_manifests(cx, selector_of).into_iter().filter_map(judge).collect()
}

fn selector_of(service: &Service) -> Option<LabelSelector> {
    let selects = !service.spec.selector.is_empty() && service.spec.r#type != "ExternalName";
    selects.then(|| LabelSelector { match_labels: service.spec.selector.clone(), ..LabelSelector::default() })
}

fn judge_one<'a>(cx: &Context<'a>, service: &'a Service, manifest: &'a Manifest) -> Option<Draft> {
    let (subject, labels) = (service.reference(), &service.spec.selector);
    let from = Referrer { manifest, namespace: subject.namespace };
    let selected = cx.neighbours().selected(from, &selector_of(service)?);
    if !selected.is_empty() {
        return undeclared_ports(cx, service, manifest, &selected);
    }
    let near = cx.neighbours().near_miss(from, labels)?;
    let mut draft = misspelt_selector(manifest, subject, &near, "/spec/selector");
    if let Some(Draft { finding: mut ports, .. }) = undeclared_ports(cx, service, manifest, &[vec![near.workload]]) {
        draft.faults.append(&mut ports.faults);
        draft.fix.0.append(&mut ports.fix.0);
        draft = draft.remark(text!("There is a second fault. {}", ports.message));
    }
    Some(draft)
}

fn declared(copy: Neighbour<'_>) -> impl Iterator<Item = &ContainerPort> {
    copy.pod().into_iter().flat_map(|(_, spec)| spec.lasting_containers()).flat_map(|container| &container.ports)
}

/// A container can listen on a number that it does not declare, but a name has to be declared; see upstream's
/// `FindPort`.
fn undeclared_ports(
    cx: &Context<'_>,
    service: &Service,
    manifest: &Manifest,
    selected: &[Vec<Neighbour<'_>>],
) -> Option<Draft> {
    let (subject, ports) = (service.reference(), &service.spec.ports);
    // Of a running pod, only the containers that were injected outlast the manifest of its workload.
    let written = selected.iter().flatten().filter(|copy| copy.manifest.is_some()).filter_map(|copy| copy.pod());
    let replaced: BTreeSet<_> =
        written.flat_map(|(_, spec)| spec.lasting_containers()).map(|each| &each.name).collect();
    let lacks = |copy: Neighbour<'_>, port: &ServicePort| {
        let Some((_, spec)) = copy.pod().filter(|(_, spec)| spec.is_whole()) else { return false };
        let lasting = spec.lasting_containers().filter(|each| !(copy.is_owned() && replaced.contains(&each.name)));
        let mut ports = lasting.flat_map(|container| &container.ports);
        !ports.any(|each| each.name == port.target_port.text && each.protocol() == port.protocol())
    };
    let is_lacking = |(_, port): &(usize, &ServicePort)| {
        let name = &port.target_port.text;
        name.contains(char::is_alphabetic)
            && !name.contains("${")
            && !INJECTED.iter().any(|part| name.contains(part))
            && selected.iter().all(|copies| copies.iter().any(|copy| lacks(*copy, port)))
    };
    let faults = ports.iter().enumerate().filter(is_lacking).collect_vec();
    let compared = |port| {
        let lacking = selected.iter().flatten().copied().filter(|copy| lacks(*copy, port));
        manifest.nearest(lacking.collect(), |copy| copy.manifest).first().copied()
    };
    let meant = |port| meant(service, port, compared(port)?);
    let (position, port) = *faults.iter().min_by_key(|(_, port)| meant(port).is_none())?;
    let (copy, meant, name) = (compared(port)?, meant(port), &port.target_port.text);
    let is_job = |copy: &Neighbour<'_>| [Kind::Job, Kind::CronJob].contains(&copy.object.kind());
    let severity = match meant {
        // A Job often just shares the label of what serves, which is then not in the input.
        None if selected.iter().flatten().all(is_job) => Severity::Low,
        _ if faults.len() == ports.len() => Severity::High,
        Some(_) => Severity::Medium,
        // Charts often list a port, such as one for metrics, whose container is switched off.
        None => Severity::Low,
    };
    let offered = declared(copy).map(|each| {
        let name = (!each.name.is_empty()).then(|| text!(" ({})", each.name));
        text!("{}/{}{}", each.container_port, protocol(each.protocol()), name)
    });
    let offered = Some(list_some(offered, 5)).filter(|offered| !offered.is_empty());
    let message = text!(
        "Port {} of the Service has targetPort {} over {}, but {} {} declares {}.{}",
        port.port,
        name,
        protocol(port.protocol()),
        copy.object.kind(),
        copy.object.metadata().name,
        offered.map_or("no port".into(), |offered| text!("only {}", offered)),
        meant
            .and_then(|meant| likely_meant(name, [&*meant.name]))
            .map(|meant| text!(" That is a likely typo for {}.", meant))
    );
    let pointer = format!("/spec/ports/{position}/targetPort");
    let draft =
        Draft::new(subject, text!("the pods of Service {} do not declare the target port", subject.name), message)
            .severity(severity)
            .with_faults(faults.iter().map(|(_, port)| text!("port {}", port.port)))
            .at(&pointer)
            .evidence("undeclared target ports", list_some(faults.iter().map(|(_, port)| &port.target_port), 5))
            .verify_manifest();
    let others = selected.iter().flatten().filter_map(|other| other.manifest);
    let fields = ["ports", "containerPort"];
    let draft =
        others.fold(draft.against(manifest, copy, &fields), |draft, other| draft.unless_patched(other, &fields));
    let rivals = cx.neighbours().rivals(Referrer { manifest, namespace: subject.namespace }, copy);
    if rivals.into_iter().any(|rival| declared(rival).any(|each| each.name == *name)) {
        return Some(draft.doubting_the_pair().advise("Scan the Service with the workload that it is applied with."));
    }
    Some(match meant {
        Some(meant) => draft.advise("Make targetPort name a port that the pods declare.").command(match &*meant.name {
            "" => replace_field(subject, &pointer, meant.container_port),
            name => replace_field(subject, &pointer, name),
        }),
        None => draft.advise("Declare the port under that name and protocol in the container that serves it, or remove it from the Service."),
    })
}

/// The port of nearly that name, else the one of the Service's own number, else the only one of both.
fn meant<'a>(service: &Service, port: &ServicePort, copy: Neighbour<'a>) -> Option<&'a ContainerPort> {
    let usable = || declared(copy).filter(|each| each.protocol() == port.protocol());
    let near = likely_meant(&port.target_port.text, usable().map(|each| &*each.name));
    let by_name = usable().find(|each| near == Some(&each.name));
    let only = || usable().exactly_one().ok().filter(|_| service.spec.ports.len() == 1);
    by_name.or_else(|| usable().find(|each| each.container_port == port.port)).or_else(only)
}

#[test]
fn reports_a_name_that_no_template_declares_and_a_selector_that_just_misses() {
    let said = |selector: &str, ports: &str| {
        let cluster = TestCluster::new(&format!(
            "
            - {{kind: Service, metadata: {{name: web}}, spec: {{selector: {{{selector}}}, ports: [{ports}]}}}}
            - {{kind: Deployment, metadata: {{name: web}}, spec: {{template: {{metadata: {{labels: {{app: web, part: shop}}}},
                spec: {{containers: [{{image: web, ports: [{{name: http, containerPort: 8080}}]}}]}}}}}}}}
            - {{kind: Pod, metadata: {{name: admin, labels: {{part: shop}}}},
                spec: {{containers: [{{image: admin, ports: [{{name: admin, containerPort: 9000}}]}}]}}}}"
        ));
        let drafts = cluster.drafts(&super::service_no_endpoints::CHECK);
        drafts.iter().map(|draft| format!("{} {}", draft.severity.unwrap(), draft.field)).join("")
    };
    for (selector, ports, expected) in [
        ("app: web", "{port: 80, targetPort: http}, {port: 81, targetPort: 1234}", ""),
        ("app: web", "{port: 80, targetPort: htp}", "high /spec/ports/0/targetPort"),
        ("app: web", "{port: 80, targetPort: http, protocol: UDP}", "high /spec/ports/0/targetPort"),
        ("app: web", "{port: 80, targetPort: http}, {port: 90, targetPort: metrics}", "low /spec/ports/1/targetPort"),
        ("app: web", "{port: 15090, targetPort: http-envoy-prom}", ""),
        ("part: shop", "{port: 80, targetPort: admin}", ""),
        ("app: wbe", "{port: 80}", "medium /spec/selector/app"),
        ("app: api", "{port: 80, targetPort: grpc}", ""),
        ("app: web2", "{port: 80}", ""),
    ] {
        assert_eq!(said(selector, ports), expected, "{selector} {ports}");
    }
}
