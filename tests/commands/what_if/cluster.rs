//! A small, healthy cluster to try changes on.

use serde_json::{Value, json};
use testbed::{Run, objects};

use crate::workdir::Workdir;

const CREATED: &str = "2026-12-01T09:00:00Z";

pub(super) struct Cluster(Vec<Value>);

/// Adds the fields of a YAML mapping, at any depth.
fn merge(object: &mut Value, more: &Value) {
    match more.as_object() {
        Some(fields) => fields.iter().for_each(|(key, value)| merge(&mut object[key], value)),
        None => *object = more.clone(),
    }
}

fn yaml(fields: &str) -> Value {
    objects(&format!("{{{fields}}}")).remove(0)
}

/// The manifest of a workload whose pods request a CPU. `spec` adds to their spec.
pub(super) fn manifest(kind: &str, name: &str, replicas: usize, spec: &str) -> Value {
    let mut pod = yaml("containers: [{name: main, image: app, resources: {requests: {cpu: '1'}}}]");
    merge(&mut pod, &yaml(spec));
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

impl Cluster {
    /// With the nodes `a`, `b` and `c`, of 4 CPUs each and each in a zone of its name, and the namespace `shop`.
    pub(super) fn new() -> Self {
        let mut cluster = Self(Vec::new());
        for name in ["a", "b", "c"] {
            cluster = cluster.with(&format!(
                "kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, zone: {name}}}}},
                 status: {{allocatable: {{cpu: '4', memory: 8Gi, pods: '110'}}, conditions: [{{type: Ready, status: 'True'}}]}}"
            ));
        }
        for name in ["shop", "kube-system"] {
            cluster = cluster
                .with(&format!("kind: Namespace, metadata: {{name: {name}}}"))
                .with(&format!("kind: ServiceAccount, metadata: {{name: default, namespace: {name}}}"));
        }
        cluster.pod("dns", "c", "metadata: {namespace: kube-system, annotations: {kubernetes.io/config.mirror: x}}")
    }

    pub(super) fn with(self, fields: &str) -> Self {
        self.stored(&yaml(fields))
    }

    fn stored(mut self, fields: &Value) -> Self {
        let metadata = json!({"namespace": "shop", "uid": self.0.len().to_string(), "creationTimestamp": CREATED});
        let mut object = json!({"apiVersion": "v1", "metadata": metadata});
        merge(&mut object, fields);
        self.0.push(object);
        self
    }

    /// Adds fields to the object that was added last.
    pub(super) fn and(mut self, fields: &str) -> Self {
        merge(self.0.last_mut().unwrap(), &yaml(fields));
        self
    }

    pub(super) fn edit(mut self, name: &str, fields: &str) -> Self {
        merge(self.0.iter_mut().find(|each| each["metadata"]["name"] == name).unwrap(), &yaml(fields));
        self
    }

    pub(super) fn without(mut self, kind: &str) -> Self {
        self.0.retain(|each| each["kind"] != kind);
        self
    }

    /// A ready pod without a controller.
    pub(super) fn pod(self, name: &str, node: &str, fields: &str) -> Self {
        self.with(&format!(
            "kind: Pod, metadata: {{name: {name}}}, spec: {{nodeName: '{node}', containers: [{{name: main, image: app}}]}},
             status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}"
        ))
        .and(fields)
    }

    /// With a ready pod `NAME-NUMBER` on each of the nodes, which are named by a letter. One on `-` is pending.
    pub(super) fn workload(mut self, kind: &str, name: &str, nodes: &str, spec: &str) -> Self {
        let (mut workload, all, ready) =
            (manifest(kind, name, nodes.len(), spec), nodes.len(), nodes.replace('-', "").len());
        workload["status"] = json!({
            "observedGeneration": 1, "replicas": all, "updatedReplicas": all, "readyReplicas": ready,
            "desiredNumberScheduled": all, "currentNumberScheduled": all, "updatedNumberScheduled": all, "numberReady": ready,
        });
        for (number, node) in nodes.chars().enumerate() {
            let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true});
            self = self.pod(&format!("{name}-{number}"), node.to_string().trim_matches('-'), "");
            merge(self.0.last_mut().unwrap(), &workload["spec"]["template"]);
            self = self.and(&format!("metadata: {{ownerReferences: [{owner}]}}"));
            if node == '-' {
                self = self.and("status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}");
            }
        }
        self.stored(&workload)
    }

    pub(super) fn deployment(self, name: &str, nodes: &str, spec: &str) -> Self {
        self.workload("Deployment", name, nodes, spec)
    }

    /// For the pods of the workload of that name. Its status is stale: `what-if` has to count.
    pub(super) fn budget(self, name: &str, demand: &str) -> Self {
        self.with(&format!(
            "apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}},
             spec: {{{demand}, selector: {{matchLabels: {{app: {name}}}}}}}, status: {{expectedPods: 9, currentHealthy: 9, disruptionsAllowed: 9}}"
        ))
    }

    /// A folder with the cluster as `dump.json`.
    pub(super) fn saved(&self) -> Workdir {
        let dir = Workdir::new();
        dir.write("dump.json", json!({"apiVersion": "v1", "kind": "List", "items": self.0}).to_string());
        dir
    }

    pub(super) fn run(&self, change: &str) -> Run {
        self.saved().run(&format!("what-if --from dump.json -o json {change}"))
    }

    #[track_caller]
    pub(super) fn what_if(&self, change: &str) -> Answer {
        Answer(self.run(change).exits(0).report())
    }

    #[track_caller]
    pub(super) fn apply(&self, manifests: &[Value]) -> Answer {
        let dir = self.saved();
        dir.write("new.json", json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string());
        Answer(dir.run("what-if --from dump.json -o json apply -n shop -f new.json").exits(0).report())
    }
}

#[derive(Debug)]
pub(super) struct Answer(pub Value);

impl Answer {
    pub(super) fn sentence(&self) -> &str {
        self.0["clusters"][0]["whatIf"]["answer"].as_str().unwrap()
    }

    /// Each as its subject's name, check and time, sorted.
    pub(super) fn findings(&self) -> Vec<String> {
        self.sorted("findings")
    }

    pub(super) fn resolved(&self) -> Vec<String> {
        self.sorted("resolved")
    }

    fn sorted(&self, list: &str) -> Vec<String> {
        let mut rows = crate::workdir::listed(&self.0, list, &["check", "when"]);
        rows.sort();
        rows
    }

    /// Whether the report has these words anywhere.
    pub(super) fn says(&self, words: &str) -> bool {
        self.0.to_string().contains(words)
    }

    #[track_caller]
    pub(super) fn assert_says(&self, words: &str) {
        assert!(self.says(words), "{words}: {:#}\n{:#}", self.0["findings"], self.0["clusters"][0]["whatIf"]);
    }
}
