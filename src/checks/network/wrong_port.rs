//! Describes the ports of a Service that lead nowhere.

use itertools::Itertools;
use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::diagnosis::service_ports::{Confidence, PortFault};

/// Empty if the input cannot tell.
pub(super) fn faults_of<'a>(cx: &Context<'a>, service: Ref<'a>) -> &'a [PortFault<'a>] {
    let is_known = cx.has_field("Service.spec.ports.protocol", "ports of Services were not compared with their pods");
    is_known.then(|| cx.analysis().port_faults().get(&service)).flatten().map_or(&[], Vec::as_slice)
}

pub(super) fn describe<'a>(cx: &Context<'a>, service: &'a Service) -> Option<Draft> {
    let (subject, Service { metadata, spec }) = (service.reference(), service);
    let faults = faults_of(cx, subject);
    let worst = faults.iter().rev().max_by_key(|fault| (fault.confidence, fault.meant.is_some()))?;
    let severity = match worst.confidence {
        Confidence::Sure if faults.len() == spec.ports.len() => Severity::High,
        // Charts often list a port, such as one for metrics, whose container is switched off.
        _ if worst.meant.is_none() => Severity::Low,
        Confidence::Possible => Severity::Low,
        _ => Severity::Medium,
    };
    // Whoever ships both the Service and its pods has tried them together.
    let is_doubtful = severity == Severity::Low || worst.confidence < Confidence::Sure;
    if is_doubtful && (metadata.custom_owner().is_some() || is_platform_namespace(subject.namespace)) {
        return None;
    }
    let cause = if worst.is_of_protocol {
        text!("Service {} uses a different protocol than the pods", subject.name)
    } else {
        text!("the pods of Service {} do not declare the target port", subject.name)
    };
    let draft = Draft::new(subject, cause, join(faults.iter().take(3).map(sentence), " "))
        .severity(severity)
        .at(format!("/spec/ports/{}/targetPort", worst.position))
        .with_faults(faults.iter().map(|fault| text!("port {}", fault.port.port)))
        .evidence("compared with pod", &worst.pod.metadata.name)
        .evidence(
            "its probes succeed on port",
            worst.meant.filter(|_| worst.is_meant_probed).map(|meant| meant.container_port),
        )
        .related([cx.index.subject_of(worst.pod)])
        .verify(
            Command::get(subject)
                .and(worst.pod.reference())
                .columns("SERVICE:.spec.ports,POD:.spec.containers[*].ports"),
        );
    let changes = faults.iter().filter(|fault| fault.confidence == worst.confidence).filter_map(|fault| {
        let (field, value) = match fault.meant? {
            meant if fault.is_of_protocol => ("protocol", json!(meant.protocol())),
            meant => ("targetPort", json!(meant.container_port)),
        };
        Some(json!({"op": "add", "path": format!("/spec/ports/{}/{field}", fault.position), "value": value}))
    });
    let patch = Command::on("patch", subject).json_patch(&changes.collect());
    Some(match worst.meant {
        None => draft.advise("Declare the port under that name and protocol in the container that serves it, or remove it from the Service."),
        Some(meant) if worst.is_of_protocol => {
            draft.change_object(subject, metadata, text!("If the pods do serve {}, give the Service that protocol.", protocol(meant.protocol())), patch)
        }
        // A patch could break a Service that works, or lead past a proxy that authenticates.
        Some(meant) if worst.confidence < Confidence::Sure => {
            let (pod, target) = (&worst.pod.metadata, worst.port.target());
            let draft = draft.advise(text!(
                "A container can listen on a port that it does not declare, so test port {} first. Only if it refuses \
                 connections, correct targetPort. The intended port may be {}.",
                target,
                meant.container_port
            ));
            let url = text!("/api/v1/namespaces/{}/pods/{}:{}/proxy/", pod.namespace, pod.name, target);
            if worst.port.protocol() == "TCP" { draft.command(Command::fixed("kubectl get --raw").arg(url)) } else { draft }
        }
        Some(meant) => draft.change_object(subject, metadata, text!("Set targetPort to the pods' port {}.", meant.container_port), patch),
    })
}

pub(super) fn sentence(fault: &PortFault<'_>) -> Text {
    let PortFault { port, pod, .. } = fault;
    let offered = pod.spec.lasting_containers().flat_map(|container| &container.ports).collect_vec();
    let shown = offered.iter().map(|each| {
        let name = (!each.name.is_empty()).then(|| text!(" ({})", each.name));
        text!("{}/{}{}", each.container_port, protocol(each.protocol()), name)
    });
    let declared = if offered.is_empty() { "no port".into() } else { text!("only {}", list_some(shown, 5)) };
    let asked = if fault.is_of_protocol {
        text!("uses the protocol {} towards port {}", protocol(port.protocol()), port.target())
    } else {
        text!("has targetPort {}", port.target())
    };
    text!("Port {} of the Service {}, but its pods declare {}.", port.port, asked, declared)
}

pub(super) fn protocol(name: &str) -> Text {
    ["TCP", "UDP", "SCTP"].into_iter().find(|known| *known == name).map_or_else(|| Text::of(name), Text::from)
}
