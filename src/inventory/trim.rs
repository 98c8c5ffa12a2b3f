//! The part of compaction that cuts content: what no check reads, and what in a kubelet's messages could be secret.

use super::ProbeMessage;
use crate::model::{ClusterServiceVersionStatus, Endpoint, EndpointSlice, Event, Object, Route, Waiting};

/// Why a runtime could not start a container. The rest of such a message can quote its command or environment.
const START_ERRORS: &[&str] = &[
    "OOM-killed",
    "memory limit",
    "executable file not found",
    "no such file or directory",
    "permission denied",
    "exec format error",
];

pub(crate) fn trim(object: &mut Object) {
    match object {
        Object::Pod(pod) => {
            pod.status.edit_container_statuses(|statuses| {
                statuses.iter_mut().filter_map(|status| status.state.waiting.as_deref_mut()).for_each(trim_waiting);
            });
        }
        Object::Event(event) => trim_event(event),
        Object::Service(service) => {
            service.spec.ports.shrink_to_fit();
            service
                .spec
                .ports
                .iter_mut()
                .filter(|port| port.protocol == "TCP")
                .for_each(|port| port.protocol = String::new());
        }
        Object::EndpointSlice(slice) => {
            slice.metadata.labels.retain(|label| label.key == EndpointSlice::SERVICE_LABEL);
            slice.metadata.owner_references.clear();
            slice.endpoints =
                std::mem::take(&mut slice.endpoints).into_iter().find(Endpoint::is_ready).into_iter().collect();
        }
        Object::HorizontalPodAutoscaler(scaler) => {
            let in_annotation = scaler.metadata.annotations.get("autoscaling.alpha.kubernetes.io/conditions");
            if let Some(conditions) = in_annotation.and_then(|text| serde_json::from_str(text).ok()) {
                scaler.status.conditions = conditions;
            }
        }
        Object::CertificateSigningRequest(request) if !request.status.certificate.is_empty() => {
            request.status.certificate = String::from("issued");
        }
        Object::HostedCluster(cluster) if cluster.control_plane_namespace.is_empty() => {
            let metadata = &cluster.metadata;
            cluster.control_plane_namespace = format!("{}-{}", metadata.namespace, metadata.name.replace('.', "-"));
        }
        Object::ClusterOperator(operator) => {
            operator.status.related_objects.retain(|related| related.resource == "namespaces");
        }
        Object::Route(route) => trim_route(route),
        Object::ClusterServiceVersion(version) => trim_install_status(&mut version.status),
        _ => {}
    }
}

fn trim_route(route: &mut Route) {
    for verdict in &mut route.status.ingress {
        if verdict.host.is_empty() {
            verdict.host.clone_from(&route.spec.host);
        }
        // A router's name is in its domain or, in older releases, is that domain.
        let router = std::mem::take(&mut verdict.router_canonical_hostname);
        let domain = router.strip_prefix(&format!("router-{}.", verdict.router_name)).unwrap_or(&router);
        verdict.is_in_router_domain |= verdict.host.split_once('.').is_some_and(|(_, own)| own == domain);
        verdict.conditions.retain(|condition| condition.r#type == "Admitted");
        verdict.conditions.shrink_to_fit();
    }
    route.status.ingress.shrink_to_fit();
}

fn trim_install_status(status: &mut ClusterServiceVersionStatus) {
    let last_success = status.conditions.iter().rposition(|change| change.phase == "Succeeded");
    status.conditions.drain(..last_success.map_or(0, |position| position + 1));
    status.requirement_status.retain(|requirement| requirement.status != "Present");
}

fn trim_waiting(Waiting { reason, message }: &mut Waiting) {
    match reason.as_str() {
        "CreateContainerConfigError" | "RegistryUnavailable" => {}
        _ if reason.contains("Image") => {}
        _ => *message = start_error(message),
    }
}

fn trim_event(Event { reason, message, .. }: &mut Event) {
    match reason.as_str() {
        "Failed" if message.contains("Failed to pull image") => {}
        "Failed" => *message = start_error(message),
        "Unhealthy" => {
            let kept = ProbeMessage::parse(message.trim_start_matches(Event::COMBINED));
            *message = kept.map(|kept| kept.to_string()).unwrap_or_default();
        }
        // The arguments of a CIFS or Ceph mount can hold its password.
        "FailedMount" => message.truncate(message.find("Mounting command").unwrap_or(message.len())),
        _ => {}
    }
}

fn start_error(message: &str) -> String {
    START_ERRORS.iter().find(|known| message.contains(**known)).map(ToString::to_string).unwrap_or_default()
}

#[test]
fn kubelet_messages_lose_what_could_be_secret() {
    use serde_json::json;

    use crate::model::Kind;

    let event = |reason, message| (Kind::Event, json!({"reason": reason, "message": message}));
    let waiting = |reason, message| {
        let state = json!({"waiting": {"reason": reason, "message": message}});
        (Kind::Pod, json!({"status": {"containerStatuses": [{"state": state}]}}))
    };
    let cases = [
        (event("Failed", r#"Error: exec: "db -phunter2": executable file not found in $PATH"#), "executable file"),
        (event("Failed", r#"Failed to pull image "a": Get "https://cdn/b?sig=hunter2": EOF"#), "https://cdn/b"),
        (event("FailedMount", "mount failed\nMounting command: mount -o password=hunter2"), "mount failed"),
        (event("Unhealthy", "Liveness probe failed: hunter2: connection refused"), "failed to connect"),
        (waiting("PostStartHookError", "Exec lifecycle hook ([login hunter2]) failed"), "PostStartHookError"),
        (waiting("ErrImagePull", "Get https://cdn/b?sig=hunter2 timed out"), "timed out"),
    ];
    for ((kind, fields), kept) in cases {
        let mut object = kind.read(&fields).unwrap();
        trim(&mut object);
        object.scrub();
        let once = object.clone();
        trim(&mut object);
        let saved = serde_json::to_string(&object).unwrap();
        assert!(object == once && saved.contains(kept) && !saved.contains("hunter2"), "{saved}");
    }
}
