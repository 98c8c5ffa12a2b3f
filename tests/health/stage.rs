//! Objects for a control plane, and a stand-in for its kubelets.

use std::thread::sleep;
use std::time::Duration;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use testbed::ControlPlane;

use crate::report::{lines, links};

pub(crate) fn minutes_ago(minutes: i64) -> String {
    (Timestamp::now() - minutes.minutes()).strftime("%FT%TZ").to_string()
}

/// A ready node with the label `pool`.
pub(crate) fn node(name: &str, pool: &str) -> Value {
    let room = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": minutes_ago(0)});
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"pool": pool}},
        "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
    })
}

/// A workload with one pod in the pool `main`. Its image tells [`play_kubelets`] what becomes of the pod.
pub(crate) fn workload(kind: &str, namespace: &str, name: &str, image: &str) -> Value {
    let spec = json!({"nodeSelector": {"pool": "main"}, "containers": [{"name": "app", "image": image}]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template},
    })
}

/// Selects the workload of its name.
pub(crate) fn service(namespace: &str, name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"app": name}, "ports": [{"port": 443}]},
    })
}

/// Sends everything to the Service `backend`.
pub(crate) fn ingress(namespace: &str, name: &str, backend: &str) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"namespace": namespace, "name": name},
        "spec": {"defaultBackend": {"service": {"name": backend, "port": {"number": 443}}}},
    })
}

/// Fails closed on new objects of a resource in the namespace `guarded`. Its Service is in `default`.
pub(crate) fn webhook(name: &str, service: &str, resource: &str) -> Value {
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": [resource]});
    let webhook = json!({
        "name": format!("{name}.example.com"), "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "guarded"}},
        "clientConfig": {"service": {"namespace": "default", "name": service}},
    });
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name}, "webhooks": [webhook],
    })
}

/// Gives each newly bound pod the status that a kubelet would report for its image, as of 20 minutes ago.
pub(crate) fn play_kubelets(plane: &ControlPlane) {
    let pods = plane.get("/api/v1/pods");
    let is_new = |pod: &&Value| pod["spec"]["nodeName"].is_string() && pod["status"]["podIP"].is_null();
    let report =
        |pod: &Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"], "status": status(pod)});
    plane.set_status(&pods["items"].as_array().unwrap().iter().filter(is_new).map(report).collect::<Vec<_>>());
}

fn status(pod: &Value) -> Value {
    let (image, since) = (pod["spec"]["containers"][0]["image"].as_str().unwrap(), minutes_ago(20));
    let exit = |code, reason| json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": since}});
    let waiting = |reason, message| json!({"waiting": {"reason": reason, "message": message}});
    let (phase, state, last_state) = match image {
        "good" | "unready" => ("Running", json!({"running": {"startedAt": since}}), json!({})),
        "crashing" => ("Running", waiting("CrashLoopBackOff", ""), exit(1, "Error")),
        "greedy" => ("Running", waiting("CrashLoopBackOff", ""), exit(137, "OOMKilled")),
        "absent" => ("Pending", waiting("ErrImagePull", "manifest unknown"), json!({})),
        "unconfigured" => ("Pending", waiting("CreateContainerConfigError", r#"secret "db" not found"#), json!({})),
        "addressless" => ("Pending", waiting("ContainerCreating", ""), json!({})),
        "failing" => ("Failed", exit(1, "Error"), json!({})),
        "finishing" => ("Succeeded", exit(0, "Completed"), json!({})),
        other => panic!("no kubelet knows the image {other}"),
    };
    let is_ready = image == "good";
    let sandbox =
        json!({"type": "PodReadyToStartContainers", "status": if image == "addressless" { "False" } else { "True" }});
    let restarts = if last_state == json!({}) { 0 } else { 7 };
    json!({
        "phase": phase, "podIP": "192.0.2.1", "podIPs": [{"ip": "192.0.2.1"}],
        "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": since}, sandbox],
        "containerStatuses": [
            {"name": "app", "image": image, "imageID": "", "ready": is_ready, "restartCount": restarts, "state": state, "lastState": last_state},
        ],
    })
}

/// Plays the kubelets until the controllers have settled on the expected findings and links, and gives that report.
#[track_caller]
pub(crate) fn settle(plane: &ControlPlane, scan: impl Fn() -> Value, expected: &str) -> Value {
    let deadline = Timestamp::now() + 2.minutes();
    loop {
        play_kubelets(plane);
        let report = scan();
        if links(&report) == lines(expected) || Timestamp::now() > deadline {
            assert_eq!(links(&report), lines(expected));
            return report;
        }
        sleep(Duration::from_secs(1));
    }
}

/// Plays the kubelets until a workload has a ready pod.
pub(crate) fn await_ready(plane: &ControlPlane, workload: &Value) {
    let [kind, namespace, name] =
        [&workload["kind"], &workload["metadata"]["namespace"], &workload["metadata"]["name"]]
            .map(|text| text.as_str().unwrap().to_lowercase());
    testbed::wait_until(&format!("{name} is ready"), || {
        play_kubelets(plane);
        plane.get(&format!("/apis/apps/v1/namespaces/{namespace}/{kind}s/{name}"))["status"]["readyReplicas"]
            .is_number()
    });
}

/// Waits until the API server has heard of a [`webhook`] on pods, and the namespace `guarded` has its account.
pub(crate) fn await_refusal(plane: &ControlPlane) {
    let spec = &workload("Deployment", "guarded", "probe", "good")["spec"]["template"]["spec"];
    let pod = [
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "guarded", "name": "probe"}, "spec": spec}),
    ];
    testbed::wait_until("the webhook is called", || {
        plane.dry_run(&pod)[0].as_ref().is_err_and(|error| error.contains("webhook"))
    });
}

/// A kind that takes any fields, so that an object can be stored with the status that its operator would write.
pub(crate) fn definition((kind, group, version, scope): (&str, &str, &str, &str)) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    // The server demands this of a group under k8s.io.
    let annotations = json!({"api-approved.kubernetes.io": "unapproved, for tests"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": annotations},
        "spec": {
            "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    })
}
