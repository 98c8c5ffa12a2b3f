//! Objects of the size and shape that a HyperShift management cluster holds.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde_json::{Value, json};

pub(crate) const WHEN: &str = "2026-12-01T08:00:00Z";
pub(crate) const HOSTED_LABEL: &str = "hypershift.openshift.io/hosted-control-plane";

/// Hexadecimal text that depends only on `source`.
pub(crate) fn digest(source: impl Hash, length: usize) -> String {
    let word = |index| format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one((index, &source)));
    (0..length.div_ceil(16)).map(word).collect::<String>()[..length].to_owned()
}

/// `kind` is such as `apps/v1 Deployment`. The body may hold more `metadata`.
pub(crate) fn object(kind: &str, namespace: &str, name: &str, mut body: Value) -> Value {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
    let metadata = &mut body["metadata"];
    (metadata["name"], metadata["creationTimestamp"]) = (name.into(), WHEN.into());
    metadata["uid"] = digest((kind, namespace, name), 32).into();
    if !namespace.is_empty() {
        metadata["namespace"] = namespace.into();
    }
    body
}

pub(crate) fn owned_by(owner: &Value) -> Value {
    let (kind, name, uid) = (&owner["kind"], &owner["metadata"]["name"], &owner["metadata"]["uid"]);
    json!([{"apiVersion": "apps/v1", "controller": true, "kind": kind, "name": name, "uid": uid}])
}

pub(crate) fn container(name: &str, namespace: &str, volumes: &[String]) -> Value {
    let health = json!({"path": "/healthz", "port": 8443, "scheme": "HTTPS"});
    let probe = json!({"httpGet": health, "periodSeconds": 10, "timeoutSeconds": 5});
    let argument = |index| format!("--option-{index}=/etc/kubernetes/{name}/{}", digest((name, index), 10));
    let variable = |index| json!({"name": format!("SETTING_{index}"), "value": digest((namespace, name, index), 24)});
    let mount = |volume| json!({"mountPath": format!("/etc/kubernetes/{volume}"), "name": volume});
    json!({
        "args": (0..8).map(argument).collect::<Value>(),
        "command": [format!("/usr/bin/{name}")],
        "env": (0..5).map(variable).collect::<Value>(),
        "image": format!("registry.example.com/release/payload@sha256:{}", digest(name, 64)),
        "livenessProbe": probe,
        "name": name,
        "readinessProbe": probe,
        "resources": {"requests": {"cpu": "10m", "memory": "80Mi"}},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": volumes.iter().map(mount).collect::<Value>(),
    })
}

/// Where a template sets `runAsUser`.
#[derive(Clone, Copy)]
pub(crate) enum Uid {
    Unset,
    OnPod(usize),
    OnContainers(usize),
}

pub(crate) fn template(component: &str, namespace: &str, uid: Uid) -> Value {
    let volumes = ["certs", "config", "logs", "tmp"].map(|purpose| format!("{purpose}-{}", digest(component, 4)));
    let mut spec = json!({
        "containers": [container(component, namespace, &volumes), container("token-minter", namespace, &volumes[..2])],
        "initContainers": [{"image": "registry.example.com/prober:1", "name": "availability-prober"}],
        "securityContext": {},
        "serviceAccountName": "default",
        "tolerations": [{"effect": "NoSchedule", "key": "hypershift.openshift.io/cluster", "value": namespace}],
        "volumes": volumes.map(|name| json!({"emptyDir": {}, "name": name})),
    });
    let (holders, uid): (&[_], _) = match uid {
        Uid::Unset => (&[], 0),
        Uid::OnPod(uid) => (&[""], uid),
        Uid::OnContainers(uid) => (&["/containers/0", "/containers/1", "/initContainers/0"], uid),
    };
    for holder in holders {
        spec.pointer_mut(holder).unwrap()["securityContext"]["runAsUser"] = uid.into();
    }
    let labels = json!({
        "app": component,
        "hypershift.openshift.io/control-plane-component": component,
        HOSTED_LABEL: namespace,
    });
    let annotations = json!({"component.hypershift.openshift.io/config-hash": digest((namespace, component), 48)});
    json!({"metadata": {"annotations": annotations, "labels": labels}, "spec": spec})
}

/// A running pod from the owner's template.
pub(crate) fn pod(owner: &Value, suffix: &str, node: &str) -> Value {
    let [namespace, owner_name] = ["namespace", "name"].map(|key| owner["metadata"][key].as_str().unwrap());
    let name = format!("{owner_name}-{suffix}");
    let mut pod = owner["spec"]["template"].clone();
    let statuses = |list: &str, state: Value| {
        let status = |container: &Value| {
            let id = format!("cri-o://{}", digest((namespace, &name, container["name"].as_str()), 64));
            let (image, name) = (&container["image"], &container["name"]);
            json!({
                "containerID": id, "image": image, "imageID": image, "name": name,
                "ready": true, "restartCount": 0, "state": state,
            })
        };
        pod["spec"][list].as_array().into_iter().flatten().map(status).collect::<Value>()
    };
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
    let completed = json!({"terminated": {"exitCode": 0, "reason": "Completed"}});
    pod["status"] = json!({
        "conditions": conditions.map(|kind| json!({"lastTransitionTime": WHEN, "status": "True", "type": kind})),
        "containerStatuses": statuses("containers", json!({"running": {"startedAt": WHEN}})),
        "initContainerStatuses": statuses("initContainers", completed),
        "phase": "Running",
        "startTime": WHEN,
    });
    pod["metadata"]["ownerReferences"] = owned_by(owner);
    pod["spec"]["nodeName"] = node.into();
    object("v1 Pod", namespace, &name, pod)
}
