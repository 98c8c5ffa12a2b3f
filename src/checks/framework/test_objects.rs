//! Objects for tests, as lines of a [`TestCluster`]'s list. All are in the namespace `shop`.

use serde_json::{Value, json};

use super::prelude::*;

/// An hour before a test cluster is captured.
pub(crate) const OLD: &str = "2026-12-01T11:00:00Z";
/// Twenty seconds before.
pub(crate) const NEW: &str = "2026-12-01T11:59:40Z";

/// A cluster in which `OLD` and `NEW` stand for those times, and an object's `metadata` can be just its name. Objects
/// were created at `OLD` unless they say otherwise, and namespaced ones are in `shop`.
pub(crate) fn cluster(yaml: &str) -> TestCluster {
    let mut objects: Vec<Value> = yaml_serde::from_str(&yaml.replace("OLD", OLD).replace("NEW", NEW)).unwrap();
    for object in &mut objects {
        let given = object["metadata"].take();
        let given = if given.is_object() { given } else { json!({"name": given}) };
        object["metadata"] = json!({"namespace": "shop", "creationTimestamp": OLD});
        object["metadata"].as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
    }
    TestCluster::new(&json!(objects).to_string())
}

/// A pod of the StatefulSet whose name is the pod's up to the last dash, with that name as its label `app`.
/// `fields` are the pod's `spec` and `status`.
pub(crate) fn pod(name: &str, fields: &str) -> String {
    let set = name.rsplit_once('-').unwrap().0;
    let owner = format!("{{apiVersion: apps/v1, kind: StatefulSet, name: {set}, controller: true}}");
    format!("{{kind: Pod, metadata: {{name: {name}, labels: {{app: {set}}}, ownerReferences: [{owner}]}}, {fields}}}")
}

/// A StatefulSet whose pods have its name as their label `app`.
pub(crate) fn set(name: &str, wanted: i32, existing: i32, ready: i32) -> String {
    format!(
        "{{kind: StatefulSet, metadata: {name}, spec: {{replicas: {wanted}, template: {{metadata: {{labels: {{app: {name}}}}}}}}}, \
         status: {{observedGeneration: 1, replicas: {existing}, readyReplicas: {ready}}}}}"
    )
}

/// A Service that selects its own name as the label `app`, with the port 80 named `http`.
pub(crate) fn service(name: &str) -> String {
    format!(
        "{{kind: Service, metadata: {name}, spec: {{selector: {{app: {name}}}, ports: [{{name: http, port: 80}}]}}}}"
    )
}

/// A cluster of single objects, as the functions above make them.
pub(crate) fn cluster_of(objects: &[&str]) -> TestCluster {
    cluster(&format!("[{}]", objects.join(", ")))
}

pub(crate) const READY: &str = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}";
pub(crate) const UNREADY: &str =
    "status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: OLD}]}";
pub(crate) const STARTING: &str =
    "status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: NEW}]}";
pub(crate) const CRASHING: &str = "status: {phase: Running, containerStatuses: [{name: app, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}";
pub(crate) const ON_DEAD_NODE: &str = "spec: {nodeName: dead}, status: {phase: Running}";
pub(crate) const DEAD_NODE: &str =
    "{kind: Node, metadata: dead, status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: OLD}]}}";

/// The names of the subjects that were passed over.
pub(crate) fn passed_over(cluster: &TestCluster, check: &Check) -> Vec<String> {
    cluster.outcome(check).passed_over.into_iter().map(|subject| subject.name).collect()
}

/// The names of the subjects whose faults are pending.
pub(crate) fn pending(cluster: &TestCluster, check: &Check) -> Vec<String> {
    cluster.outcome(check).pending.into_iter().map(|draft| draft.finding.subject.name).collect()
}

/// Each finding as `name: cause`, followed by ` <- check name` for the first finding that would explain it.
pub(crate) fn summary(cluster: &TestCluster, check: &Check) -> Vec<String> {
    let line = |draft: &Draft| {
        let link = draft.causes.first().map(|(check, subject)| format!(" <- {check} {}", subject.name));
        format!("{}: {}{}", draft.subject.name, draft.cause, link.unwrap_or_default())
    };
    cluster.drafts(check).iter().map(line).collect()
}

/// A finding's cause, and then its message.
pub(crate) fn in_words(draft: &Draft) -> String {
    format!("{}. {}", draft.cause, draft.message)
}

/// The fields of a pod that the kubelet of that node is still setting up.
pub(crate) fn creating(node: &str) -> String {
    format!(
        "spec: {{nodeName: {node}, containers: [{{name: app}}]}},
         status: {{phase: Pending, containerStatuses: [{{name: app, state: {{waiting: {{reason: ContainerCreating}}}}}}]}}"
    )
}

/// A Warning event about a pod, which has happened nine times.
pub(crate) fn warning(pod: &str, reason: &str, at: &str, message: &str) -> String {
    let name = crate::inventory::fingerprint((pod, message));
    format!(
        "{{kind: Event, metadata: e{name}, type: Warning, reason: {reason}, count: 9, lastTimestamp: {at},
          involvedObject: {{kind: Pod, namespace: shop, name: {pod}}}, message: '{message}'}}"
    )
}
