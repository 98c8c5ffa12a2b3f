//! Rollouts break in ways that only a kubelet sees, and the report's own commands mend them. The server and the
//! controllers are real. The kubelet is played, by rules that read each pod's spec.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use testbed::{ControlPlane, wait_until};

/// Each Deployment, the patch of its container that breaks it, and the cause that is expected.
const BREAKAGES: [(&str, &str, &str); 7] = [
    ("port", r#""livenessProbe":{"grpc":{"port":81}}"#, "the liveness probe of port calls the wrong port"),
    (
        "protocol",
        r#""readinessProbe":{"grpc":null,"httpGet":{"port":80}}"#,
        "the readiness probe of protocol uses the wrong protocol",
    ),
    ("hasty", r#""livenessProbe":{"periodSeconds":1}"#, "the liveness probe of hasty leaves too little time to start"),
    (
        "small",
        r#""resources":{"limits":{"memory":"5Mi"}}"#,
        "the memory limit of small is too low to start the container",
    ),
    ("typo", r#""image":"typo""#, "image typo does not exist"),
    ("volume", r#""image":"newer""#, "a rolling update of volume cannot move the ReadWriteOnce volume"),
    ("fine", r#""image":"newer""#, ""),
];

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn the_fixes_for_probes_limits_images_and_volumes_finish_the_rollout() {
    let plane = ControlPlane::with_controllers();
    plane.create(&["old", "new"].map(node));
    plane.create(&BREAKAGES.map(|(name, ..)| deployment(name)));
    let are_rolled_out = || {
        play_kubelet(&plane);
        let all = plane.get("/apis/apps/v1/deployments");
        all["items"].as_array().unwrap().iter().all(|each| {
            each["status"]["observedGeneration"] == each["metadata"]["generation"]
                && ["replicas", "updatedReplicas", "readyReplicas"].iter().all(|count| each["status"][count] == 1)
        })
    };
    wait_until("the first revisions are ready", are_rolled_out);
    for (name, fields, _) in BREAKAGES {
        let patch = format!(
            r#"{{"spec":{{"template":{{"spec":{{"nodeName":"new","containers":[{{"name":"app",{fields}}}]}}}}}}}}"#
        );
        plane.kubectl(["patch", "deployment", name, "-p", &patch]).exits(0);
    }
    let causes = || {
        let report = plane.scan(&["--grace=0s", "--check=pod-*,workload-*,rollout-*"]).exits(0).report();
        let findings = report["findings"].as_array().unwrap().iter();
        findings.filter(|finding| finding["causedBy"].is_null()).cloned().collect::<Vec<_>>()
    };
    let mut found = Vec::new();
    wait_until("every cause is named", || {
        play_kubelet(&plane);
        found = causes();
        found.len() == 6 && BREAKAGES[..6].iter().all(|(.., cause)| found.iter().any(|each| each["cause"] == *cause))
    });
    for finding in found {
        let mut commands = finding["fix"].as_str().unwrap().lines();
        plane.shell(commands.find(|line| line.starts_with("  kubectl patch")).unwrap()).exits(0);
    }
    wait_until("the rollouts finish", are_rolled_out);
    assert_eq!(causes(), [Value::Null; 0]);
}

fn node(name: &str) -> Value {
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": ago(0)});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"conditions": [ready]}})
}

fn deployment(name: &str) -> Value {
    let probe = json!({"grpc": {"port": 80}});
    let container = json!({
        "name": "app", "image": "good", "ports": [{"containerPort": 80}], "resources": {"limits": {"memory": "64Mi"}},
        "livenessProbe": probe, "readinessProbe": probe,
    });
    let spec = json!({"nodeName": "old", "terminationGracePeriodSeconds": 0, "containers": [container]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": name},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": spec}},
    })
}

fn ago(seconds: i64) -> String {
    (Timestamp::now() - seconds.seconds()).strftime("%FT%TZ").to_string()
}

/// The program needs 10 seconds and 10Mi to start, and then serves gRPC on port 80.
fn play_kubelet(plane: &ControlPlane) {
    plane.set_status(&["old", "new"].map(node));
    let pods = plane.get("/api/v1/pods");
    let pods = pods["items"].as_array().unwrap();
    for pod in pods {
        let (container, name) = (&pod["spec"]["containers"][0], pod["metadata"]["name"].as_str().unwrap());
        let volume_user = pods.iter().find(|other| {
            [pod, other].map(|each| [&each["metadata"]["labels"]["app"], &each["spec"]["nodeName"]])
                == [["volume", "new"], ["volume", "old"]]
        });
        let running = json!({"state": {"running": {"startedAt": ago(5)}}});
        let waiting = |reason, message| json!({"state": {"waiting": {"reason": reason, "message": message}}});
        let mut killed = running.clone();
        killed["lastState"] = json!({"terminated": {"exitCode": 137, "startedAt": ago(36), "finishedAt": ago(6)}});
        let refused = "Liveness probe failed: timeout: failed to connect service".to_owned();
        let (mut status, event) = if let Some(user) = volume_user {
            let message = format!("Volume is already used by pod(s) {}", user["metadata"]["name"].as_str().unwrap());
            (waiting("ContainerCreating", ""), Some(("FailedAttachVolume", message)))
        } else if container["resources"]["limits"]["memory"] == "5Mi" {
            (waiting("ContainerCreating", ""), Some(("FailedCreatePodSandBox", "container init was OOM-killed".into())))
        } else if container["image"] == "typo" {
            (waiting("ErrImagePull", "manifest unknown"), None)
        } else if container["livenessProbe"]["grpc"]["port"] != 80
            || (container["livenessProbe"]["periodSeconds"] == 1 && container["startupProbe"].is_null())
        {
            (killed, Some(("Unhealthy", refused)))
        } else if container["readinessProbe"]["httpGet"].is_object() {
            (running, Some(("Unhealthy", r#"Readiness probe failed: malformed HTTP response "\x00\x00\x06""#.into())))
        } else {
            (running, None)
        };
        let phase = if status["state"]["running"].is_object() { "Running" } else { "Pending" };
        let is_ready = phase == "Running" && event.is_none();
        let restarts = if status["lastState"].is_object() { 4 } else { 0 };
        let common = json!({"name": "app", "image": "", "imageID": "", "ready": is_ready, "restartCount": restarts});
        status.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let ready =
            json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": ago(5)});
        if let Some((reason, message)) = event.filter(|_| pod["status"]["containerStatuses"].is_null()) {
            plane.create(&[json!({
                "apiVersion": "v1", "kind": "Event", "metadata": {"namespace": "default", "name": name}, "type": "Warning",
                "involvedObject": {"kind": "Pod", "namespace": "default", "name": name}, "count": 9,
                "reason": reason, "message": message,
            })]);
        }
        // The pod may have been deleted since it was listed.
        let patch = json!({"status": {"phase": phase, "conditions": [ready], "containerStatuses": [status]}});
        if pod["status"]["containerStatuses"].is_null() || (is_ready && pod["status"]["phase"] == "Pending") {
            plane.kubectl(["patch", "pod", name, "--subresource=status", "--type=merge", "-p", &patch.to_string()]);
        }
    }
}
