//! What the API server does to a manifest before admission sees it, as far as policies commonly depend on it. It
//! mirrors the `SetDefaults_` functions of `pkg/apis`.

use serde_json::{Value, json};

use super::Resource;
use super::matching::NAME_LABEL;
use crate::model::{format_thousandths, is_built_in, thousandths};

/// Kinds, the path to some maps in them, and the fields that these get. A path goes through every item of a list.
const DEFAULTS: &[(&str, &str, &str)] = &[
    (
        "Deployment",
        "spec",
        r#"{"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600, "strategy": {}}"#,
    ),
    ("Deployment", "spec.strategy", r#"{"type": "RollingUpdate"}"#),
    ("StatefulSet", "spec", r#"{"replicas": 1, "podManagementPolicy": "OrderedReady"}"#),
    ("StatefulSet DaemonSet", "spec", r#"{"revisionHistoryLimit": 10, "updateStrategy": {}}"#),
    ("StatefulSet DaemonSet", "spec.updateStrategy", r#"{"type": "RollingUpdate"}"#),
    ("ReplicaSet ReplicationController", "spec", r#"{"replicas": 1}"#),
    ("Job", "spec", r#"{"parallelism": 1, "backoffLimit": 6, "completionMode": "NonIndexed", "suspend": false}"#),
    (
        "CronJob",
        "spec",
        r#"{"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1}"#,
    ),
    ("Pod", "spec", r#"{"serviceAccountName": "default", "serviceAccount": "default", "enableServiceLinks": true}"#),
    ("Service", "spec", r#"{"type": "ClusterIP", "sessionAffinity": "None"}"#),
    ("Service NetworkPolicy", "spec.ports spec.ingress.ports spec.egress.ports", r#"{"protocol": "TCP"}"#),
    ("StatefulSet", "spec.volumeClaimTemplates.spec", r#"{"volumeMode": "Filesystem"}"#),
    ("NetworkPolicy", "spec", r#"{"podSelector": {}}"#),
    ("PersistentVolume PersistentVolumeClaim", "spec", r#"{"volumeMode": "Filesystem"}"#),
    ("PersistentVolume", "spec", r#"{"persistentVolumeReclaimPolicy": "Retain"}"#),
    ("StorageClass", "", r#"{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}"#),
    ("HorizontalPodAutoscaler", "spec", r#"{"minReplicas": 1}"#),
    (
        "ValidatingWebhookConfiguration MutatingWebhookConfiguration",
        "webhooks",
        r#"{"failurePolicy": "Fail", "timeoutSeconds": 10}"#,
    ),
];

const POD_SPECS: &str = "spec.template.spec spec.jobTemplate.spec.template.spec template.spec";
const PROBES: &str = "livenessProbe readinessProbe startupProbe";

/// The server does not write these out when they are false. Other booleans tell false from unset.
const PLAIN_BOOLEANS: &[&str] = &[
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "paused",
    "readOnly",
    "stdin",
    "stdinOnce",
    "tty",
    "publishNotReadyAddresses",
    "unschedulable",
];
/// The same for numbers that are zero.
const PLAIN_NUMBERS: &[&str] = &[
    "failureThreshold",
    "healthCheckNodePort",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodePort",
    "periodSeconds",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
];
/// Nearly all strings are left out when they are empty. These tell empty from unset.
const OPTIONAL_STRINGS: &[&str] =
    &["ingressClassName", "runtimeClassName", "storageClassName", "volumeAttributesClassName"];
/// Maps of anything to strings, besides those that are left out when they are empty.
const FREE_MAPS: &[&str] = &["options", "parameters", "selector", "volumeAttributes"];
const QUANTITY_MAPS: &[&str] = &[
    "capacity",
    "default",
    "defaultRequest",
    "hard",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "min",
    "overhead",
    "requests",
];
/// Maps that the server does not write out when they are empty.
const STRING_MAPS: &[&str] = &["annotations", "labels", "limits", "matchLabels", "nodeSelector", "requests"];

pub(super) fn apply(resource: &Resource, object: &mut Value) {
    drop_nulls(object);
    if !is_built_in(resource.group()) || !object.is_object() || resource.kind == "CustomResourceDefinition" {
        return;
    }
    normalise("", object);
    let kind = resource.kind.as_str();
    // These come first, as they depend on what was left unset.
    match kind {
        "Job" => each_at(object, "spec", &mut |spec| {
            if spec["parallelism"].is_null() {
                fill(spec, &json!({"completions": 1}));
            }
        }),
        "Pod" => each_at(object, "spec", &mut service_account),
        _ => each_at(object, POD_SPECS, &mut service_account),
    }
    for (_, paths, fields) in DEFAULTS.iter().filter(|(kinds, ..)| kinds.split(' ').any(|each| each == kind)) {
        let fields = serde_json::from_str(fields).unwrap_or_default();
        each_at(object, paths, &mut |map| fill(map, &fields));
    }
    each_at(object, if kind == "Pod" { "spec" } else { POD_SPECS }, &mut |spec| pod_spec(spec, kind == "Pod"));
    match kind {
        "Namespace" => each_at(object, "metadata", &mut |metadata| {
            let label = json!({NAME_LABEL: metadata["name"]});
            fill(metadata, &json!({"labels": {}}));
            fill(&mut metadata["labels"], &label);
        }),
        "Service" => each_at(object, "spec", &mut service_spec),
        "Deployment" => each_at(object, "spec.strategy", &mut |strategy| {
            if strategy["type"] == "RollingUpdate" {
                fill(strategy, &json!({"rollingUpdate": {}}));
                fill(&mut strategy["rollingUpdate"], &json!({"maxSurge": "25%", "maxUnavailable": "25%"}));
            }
        }),
        "NetworkPolicy" => each_at(object, "spec", &mut |spec| {
            let types = if spec["egress"].is_null() { json!(["Ingress"]) } else { json!(["Ingress", "Egress"]) };
            fill(spec, &json!({"policyTypes": types}));
        }),
        "RoleBinding" | "ClusterRoleBinding" => each_at(object, "roleRef subjects", &mut |each| {
            if each["kind"] != "ServiceAccount" {
                fill(each, &json!({"apiGroup": "rbac.authorization.k8s.io"}));
            }
        }),
        _ => {}
    }
}

fn service_spec(spec: &mut Value) {
    each_at(spec, "ports", &mut |port| fill(port, &json!({"targetPort": port["port"]})));
    if spec["type"] == "ExternalName" {
        return;
    }
    fill(spec, &json!({"internalTrafficPolicy": "Cluster"}));
    if spec["type"] != "ClusterIP" || !spec["externalIPs"].is_null() {
        fill(spec, &json!({"externalTrafficPolicy": "Cluster"}));
    }
    if spec["type"] == "LoadBalancer" {
        fill(spec, &json!({"allocateLoadBalancerNodePorts": true}));
    }
}

/// The field has an older name, and the server writes both.
fn service_account(spec: &mut Value) {
    if let Some(name) = spec.get("serviceAccountName").or(spec.get("serviceAccount")).cloned() {
        (spec["serviceAccountName"], spec["serviceAccount"]) = (name.clone(), name);
    }
}

fn pod_spec(spec: &mut Value, is_pod: bool) {
    let defaults = json!({
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
        "securityContext": {}, "terminationGracePeriodSeconds": 30,
    });
    fill(spec, &defaults);
    each_at(spec, "volumes", &mut |volume| {
        if volume.as_object().is_some_and(|fields| fields.len() == 1) {
            fill(volume, &json!({"emptyDir": {}}));
        }
    });
    let files = "volumes.secret volumes.configMap volumes.downwardAPI volumes.projected";
    each_at(spec, files, &mut |source| fill(source, &json!({"defaultMode": 0o644})));
    each_at(spec, "volumes.hostPath", &mut |source| fill(source, &json!({"type": ""})));
    let tokens = "volumes.projected.sources.serviceAccountToken";
    each_at(spec, tokens, &mut |token| fill(token, &json!({"expirationSeconds": 3600})));
    let has_host_ports = is_pod && spec["hostNetwork"] == true;
    each_at(spec, "containers initContainers", &mut |container| {
        let image = container["image"].as_str().unwrap_or_default();
        let (name, digest) = image.split_once('@').unwrap_or((image, ""));
        let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
        let policy = if tag.map_or(digest.is_empty(), |tag| tag == "latest") { "Always" } else { "IfNotPresent" };
        let defaults = json!({
            "imagePullPolicy": policy, "resources": {},
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
        });
        fill(container, &defaults);
        each_at(container, "ports", &mut |port| {
            fill(port, &json!({"protocol": "TCP"}));
            if has_host_ports {
                fill(port, &json!({"hostPort": port["containerPort"]}));
            }
        });
        each_at(container, "env.valueFrom.fieldRef", &mut |field| fill(field, &json!({"apiVersion": "v1"})));
        each_at(container, PROBES, &mut |probe| {
            fill(
                probe,
                &json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}),
            );
            each_at(probe, "httpGet", &mut |get| fill(get, &json!({"path": "/", "scheme": "HTTP"})));
        });
        // Only a pod requests what it is limited to; a template does not.
        if let Some(limits) = container["resources"].get("limits").filter(|_| is_pod).cloned() {
            fill(&mut container["resources"], &json!({"requests": {}}));
            fill(&mut container["resources"]["requests"], &limits);
        }
    });
}

fn each_at(value: &mut Value, paths: &str, visit: &mut dyn FnMut(&mut Value)) {
    for path in paths.split(' ') {
        match &mut *value {
            Value::Array(items) => items.iter_mut().for_each(|item| each_at(item, path, visit)),
            Value::Object(fields) if !path.is_empty() => {
                let (first, rest) = path.split_once('.').unwrap_or((path, ""));
                fields.get_mut(first).into_iter().for_each(|inner| each_at(inner, rest, visit));
            }
            map @ Value::Object(_) => visit(map),
            _ => {}
        }
    }
}

fn fill(map: &mut Value, defaults: &Value) {
    if let (Some(fields), Some(defaults)) = (map.as_object_mut(), defaults.as_object()) {
        for (name, value) in defaults {
            fields.entry(name).or_insert_with(|| value.clone());
        }
    }
}

pub(super) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, inner| !inner.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// A quantity gets the largest suffix of its family that leaves no fraction.
fn canonical(quantity: &mut Value) {
    let text = match &*quantity {
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        // One with an exponent keeps that form.
        Value::String(text) if !text.contains('e') => text.clone(),
        _ => return,
    };
    let Some(amount) = thousandths(&text) else { return };
    let (base, suffixes): (i128, _) = if text.ends_with('i') {
        (1024, ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
    } else {
        (1000, ["k", "M", "G", "T", "P", "E"])
    };
    let units = suffixes.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1000 * base.pow(power)));
    let largest = units.take_while(|(_, unit)| amount != 0 && amount % unit == 0).last();
    *quantity = largest
        .map_or_else(|| format_thousandths(amount, false), |(suffix, unit)| format!("{}{suffix}", amount / unit))
        .into();
}

/// Writes the value as it would come back from one of the server's own types.
fn normalise(field: &str, value: &mut Value) {
    match value {
        Value::Object(amounts) if QUANTITY_MAPS.contains(&field) => amounts.values_mut().for_each(canonical),
        Value::Object(_) if STRING_MAPS.contains(&field) => {}
        _ if ["divisor", "sizeLimit"].contains(&field) => canonical(value),
        // Helm writes a large whole number as `1.00068e+09`.
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(|each| each.to_string().parse::<i64>().ok()) {
                *value = whole.into();
            }
        }
        Value::Object(fields) => fields.retain(|name, inner| {
            normalise(name, inner);
            match inner {
                Value::Array(items) => !items.is_empty(),
                Value::Object(entries) => !entries.is_empty() || !STRING_MAPS.contains(&name.as_str()),
                Value::Bool(false) => !PLAIN_BOOLEANS.contains(&name.as_str()),
                Value::Number(number) => number.as_i64() != Some(0) || !PLAIN_NUMBERS.contains(&name.as_str()),
                Value::String(text) if text.is_empty() => {
                    OPTIONAL_STRINGS.contains(&name.as_str()) || FREE_MAPS.contains(&field)
                }
                _ => true,
            }
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| normalise("", item)),
        _ => {}
    }
}
