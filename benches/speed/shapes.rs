//! Clusters and repositories in which many objects bear on many others. Each takes its size.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::objects::{HOSTED_LABEL, WHEN, object, owned_by};

/// The objects of each file, by its path.
pub(crate) type Files = Vec<(String, Vec<Value>)>;

/// The files go into the subfolder `input`.
pub(crate) fn write(files: Files) -> TempDir {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for (name, objects) in files {
        let path = folder.path().join("input").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let head = r#"{"apiVersion": "v1", "kind": "List", "items": "#;
        fs::write(path, format!("{head}[{}]}}", objects.iter().join(",\n"))).unwrap();
    }
    folder
}

const NOW: &str = "2026-12-01T12:00:00Z";
const HOST: &str = "kubernetes.io/hostname";
const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const BUDGET: &str = "policy/v1 PodDisruptionBudget";

/// A Deployment with its pods. Their labels are `app`, `tier=web` and a key of their own.
struct App {
    namespace: String,
    number: usize,
    /// The node of each pod.
    nodes: Vec<usize>,
    crashes: bool,
    /// Without the containers.
    spec: Value,
}

impl App {
    /// With one pod, on a node that has ten.
    fn new(number: usize) -> Self {
        Self { namespace: "shop".into(), number, nodes: vec![number / 10], crashes: false, spec: json!({}) }
    }

    fn name(&self) -> String {
        format!("app-{}", self.number)
    }

    fn selector(&self) -> Value {
        json!({"matchLabels": {"app": self.name()}})
    }

    fn template(&self) -> Value {
        let mut spec = self.spec.clone();
        spec["containers"] = json!([{"name": "main", "image": format!("registry.example.com/{}:1", self.name())}]);
        json!({"metadata": {"labels": {"app": self.name(), "tier": "web", self.name(): "yes"}}, "spec": spec})
    }

    fn ready(&self) -> usize {
        if self.crashes { 0 } else { self.nodes.len() }
    }

    /// The Deployment comes first.
    fn objects(&self) -> Vec<Value> {
        let (name, replicas, ready) = (self.name(), self.nodes.len(), self.ready());
        let deployment = json!({
            "spec": {"replicas": replicas, "selector": self.selector(), "template": self.template()},
            "status": {"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas, "readyReplicas": ready},
        });
        let owner = owned_by(&object("apps/v1 ReplicaSet", &self.namespace, &format!("{name}-5d8f7"), json!({})));
        let state =
            if self.crashes { json!({"waiting": {"reason": "CrashLoopBackOff"}}) } else { json!({"running": {}}) };
        let pod = |(position, node)| {
            let mut pod = self.template();
            pod["metadata"]["labels"]["pod-template-hash"] = "5d8f7".into();
            pod["metadata"]["ownerReferences"] = owner.clone();
            pod["spec"]["nodeName"] = format!("node-{node}").into();
            let restarts = 20 * u8::from(self.crashes);
            let container = json!({"name": "main", "ready": !self.crashes, "restartCount": restarts, "state": state});
            let conditions = [condition("Ready", !self.crashes)];
            pod["status"] = json!({"phase": "Running", "conditions": conditions, "containerStatuses": [container]});
            object("v1 Pod", &self.namespace, &format!("{name}-5d8f7-{position}"), pod)
        };
        let deployment = object("apps/v1 Deployment", &self.namespace, &name, deployment);
        [deployment].into_iter().chain(self.nodes.iter().enumerate().map(pod)).collect()
    }

    fn with(&self, others: impl IntoIterator<Item = Value>) -> Vec<Value> {
        self.objects().into_iter().chain(others).collect()
    }

    fn service(&self, selector: &Value) -> Value {
        let spec = json!({"selector": selector["matchLabels"], "ports": [{"port": 443}]});
        object("v1 Service", &self.namespace, &self.name(), json!({"spec": spec}))
    }

    /// It lets all but one of the pods go.
    fn budget(&self, selector: &Value) -> Value {
        let status = json!({
            "expectedPods": self.nodes.len(), "currentHealthy": self.ready(), "desiredHealthy": 1,
            "disruptionsAllowed": self.ready().saturating_sub(1),
        });
        let body = json!({"spec": {"minAvailable": 1, "selector": selector}, "status": status});
        object(BUDGET, &self.namespace, &self.name(), body)
    }
}

fn condition(name: &str, holds: bool) -> Value {
    json!({"type": name, "status": if holds { "True" } else { "False" }, "lastTransitionTime": WHEN})
}

/// With so many nodes, in three zones.
fn cluster(nodes: usize, objects: impl IntoIterator<Item = Value>) -> Files {
    let node = |number: usize| {
        let (name, mut ready) = (format!("node-{number}"), condition("Ready", true));
        ready["lastHeartbeatTime"] = NOW.into();
        let status = json!({"allocatable": {"cpu": "64", "memory": "256Gi", "pods": "110"}, "conditions": [ready]});
        let labels = json!({HOST: name, "zone": (number % 3).to_string()});
        object("v1 Node", "", &name, json!({"metadata": {"labels": labels}, "status": status}))
    };
    // A second namespace shows that the list is of the whole cluster.
    let system = App { namespace: "kube-system".into(), ..App::new(0) }.objects();
    vec![("dump.json".into(), (0..nodes).map(node).chain(system).chain(objects).collect())]
}

/// Of so many applications, with a node for every ten.
fn cluster_of(size: usize, objects: impl Fn(App) -> Vec<Value>) -> Files {
    cluster(size.div_ceil(10), (0..size).map(App::new).flat_map(objects))
}

fn tier() -> Value {
    json!({"matchLabels": {"tier": "web"}})
}

fn spread(key: &str, selector: &Value) -> Value {
    json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}])
}

pub(crate) fn outage(size: usize) -> Files {
    cluster_of(size / 2, |app| {
        let app = App { crashes: app.number % 2 == 1, nodes: app.nodes.repeat(3), ..app };
        app.with([app.service(&app.selector()), app.budget(&app.selector())])
    })
}

/// Five pods to a workload and twenty workloads to a namespace. Nine in ten crash, with a Warning for each pod.
pub(crate) fn large_outage(pods: usize) -> Files {
    let (workloads, nodes) = (pods.div_ceil(5).max(10), pods.div_ceil(30).max(1));
    let warning = |pod: &Value| {
        let [namespace, name, uid] = ["namespace", "name", "uid"].map(|key| pod["metadata"][key].as_str().unwrap());
        let body = json!({
            "type": "Warning", "reason": "BackOff", "lastTimestamp": NOW,
            "message": format!("Back-off restarting failed container main in pod {name}_{namespace}({uid})"),
            "involvedObject": {"kind": "Pod", "namespace": namespace, "name": name, "uid": uid},
        });
        object("v1 Event", namespace, &format!("{name}.1"), body)
    };
    let app = |number: usize| {
        let (namespace, nodes) = (format!("team-{}", number / 20), (0..5).map(|pod| (number * 5 + pod) % nodes));
        let app = App { namespace, nodes: nodes.collect(), crashes: !number.is_multiple_of(10), ..App::new(number) };
        let warnings = app.objects()[1..].iter().filter(|_| app.crashes).map(warning).collect_vec();
        app.with([app.service(&app.selector()), app.budget(&app.selector())].into_iter().chain(warnings))
    };
    cluster(nodes, (0..workloads).flat_map(app))
}

pub(crate) fn exists_selectors(size: usize) -> Files {
    let selector =
        |key| json!({"matchLabels": {"tier": "web"}, "matchExpressions": [{"key": key, "operator": "Exists"}]});
    cluster_of(size, |app| app.with([app.budget(&selector(app.name()))]))
}

pub(crate) fn one_selector(size: usize) -> Files {
    cluster_of(size, |app| {
        let app = App { crashes: true, ..app };
        app.with([app.service(&tier()), app.budget(&tier())])
    })
}

pub(crate) fn one_spread(size: usize) -> Files {
    let nodes = 3 * size.div_ceil(10);
    let mut app = App { nodes: (0..nodes).cycle().take(nodes * 10).collect(), ..App::new(0) };
    app.spec["topologySpreadConstraints"] = spread("zone", &app.selector());
    cluster(nodes, app.with([app.budget(&app.selector())]))
}

pub(crate) fn shared_spread(size: usize) -> Files {
    let affinity = json!({"podAffinity": {REQUIRED: [{"topologyKey": "zone", "labelSelector": tier()}]}});
    let spec = json!({"topologySpreadConstraints": spread(HOST, &tier()), "affinity": affinity});
    cluster_of(size.next_multiple_of(10), |app| App { spec: spec.clone(), ..app }.objects())
}

/// Each pod has a node to itself, and there is none to spare.
pub(crate) fn shared_anti_affinity(size: usize) -> Files {
    let spec = json!({"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOST, "labelSelector": tier()}]}}});
    let app = |number| App { nodes: vec![number], spec: spec.clone(), ..App::new(number) }.objects();
    cluster(size / 2, (0..size / 2).flat_map(app))
}

/// Each tenant has ten workloads, and a node from which they keep all other tenants.
pub(crate) fn exclusive_nodes(size: usize) -> Files {
    cluster_of(size / 4, |app| {
        let namespace = format!("tenant-{}", app.number / 10);
        let is_named = json!({"key": NAME_LABEL, "operator": "Exists"});
        let others =
            json!({"matchExpressions": [is_named, {"key": NAME_LABEL, "operator": "NotIn", "values": [namespace]}]});
        let term = json!({"topologyKey": HOST, "labelSelector": tier(), "namespaceSelector": others});
        let spec = json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}});
        let named = json!({"metadata": {"labels": {NAME_LABEL: namespace}}});
        let own = app.number.is_multiple_of(10).then(|| object("v1 Namespace", "", &namespace, named));
        App { namespace, spec, ..app }.with(own)
    })
}

pub(crate) fn all_namespaces(size: usize) -> Files {
    cluster_of(size, |app| {
        let term = json!({"topologyKey": HOST, "labelSelector": app.selector(), "namespaceSelector": {}});
        let spec = json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}});
        let app = App { namespace: app.name(), spec, ..app };
        if app.number == 0 { Vec::new() } else { app.objects() }
    })
}

pub(crate) fn local_volumes(size: usize) -> Files {
    let app = |number: usize| {
        let (name, node) = (format!("data-{number}"), number / 2);
        let term = json!({"matchExpressions": [{"key": HOST, "operator": "In", "values": [format!("node-{node}")]}]});
        let bound = |spec| json!({"spec": spec, "status": {"phase": "Bound"}});
        let volume = bound(json!({"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}));
        let spec = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]});
        App { nodes: vec![node], spec, ..App::new(number) }.with([
            object("v1 PersistentVolume", "", &name, volume),
            object("v1 PersistentVolumeClaim", "shop", &name, bound(json!({"volumeName": name}))),
        ])
    };
    cluster(size.div_ceil(2), (0..size).flat_map(app))
}

pub(crate) fn dead_webhook(size: usize) -> Files {
    cluster_of(size, |app| {
        let name = format!("hook-{}.example.com", app.number / 10);
        if app.number % 10 == 0 {
            let app = App { crashes: true, ..app };
            let client = json!({"service": {"namespace": "shop", "name": app.name()}});
            let webhooks =
                json!({"webhooks": [{"name": name, "clientConfig": client, "rules": [{"resources": ["pods"]}]}]});
            let kind = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration";
            return app.with([app.service(&tier()), object(kind, "", &name, webhooks)]);
        }
        let (mut objects, mut failure) =
            (App { nodes: Vec::new(), ..app }.objects(), condition("ReplicaFailure", true));
        failure["reason"] = "FailedCreate".into();
        failure["message"] = format!("Internal error occurred: failed calling webhook \"{name}\": no endpoints").into();
        (objects[0]["spec"]["replicas"], objects[0]["status"]["conditions"]) = (1.into(), json!([failure]));
        objects
    })
}

pub(crate) fn sccs(size: usize) -> Files {
    let scc = |name: String| {
        let any = json!({"type": "RunAsAny"});
        let body = json!({
            "runAsUser": {"type": "MustRunAsRange"}, "seLinuxContext": any, "fsGroup": any, "supplementalGroups": any,
            "volumes": ["projected"], "groups": ["system:authenticated"],
        });
        object("security.openshift.io/v1 SecurityContextConstraints", "", &name, body)
    };
    let ranges = json!({"openshift.io/sa.scc.uid-range": "5000/100", "openshift.io/sa.scc.mcs": "s0:c1,c2"});
    let names =
        (0..size / 50).map(|number| format!("custom-{number}")).chain(["restricted".into(), "privileged".into()]);
    let mut files = cluster_of(size, |app| App { spec: json!({"hostPID": true}), ..app }.objects());
    files[0].1.extend(names.map(scc).chain([
        object("v1 Namespace", "", "shop", json!({"metadata": {"annotations": ranges}})),
        object("rbac.authorization.k8s.io/v1 ClusterRole", "", "view", json!({})),
        object("rbac.authorization.k8s.io/v1 ClusterRoleBinding", "", "view", json!({})),
    ]));
    files
}

pub(crate) fn operators(size: usize) -> Files {
    let widget = |number: usize| {
        let mut ready = condition("Ready", false);
        ready["reason"] = "ReconcileError".into();
        object("example.com/v1 Widget", "shop", &format!("widget-{number}"), json!({"status": {"conditions": [ready]}}))
    };
    cluster_of(size, |app| {
        let (own, mut owner) = (widget(app.number), owned_by(&widget(app.number / 100)));
        owner[0]["apiVersion"] = own["apiVersion"].clone();
        let mut objects = App { crashes: true, ..app }.with([own]);
        objects[0]["metadata"]["ownerReferences"] = owner;
        objects
    })
}

pub(crate) fn one_uid(size: usize) -> Files {
    cluster_of(size, |app| {
        let app = App { namespace: app.name(), spec: json!({"securityContext": {"runAsUser": 1001}}), ..app };
        let annotations =
            json!({"hypershift.openshift.io/default-security-context-uid": (2000 + app.number).to_string()});
        let metadata = json!({"labels": {HOSTED_LABEL: "true"}, "annotations": annotations});
        app.with([object("v1 Namespace", "", &app.namespace, json!({"metadata": metadata}))])
    })
}

/// With a budget that demands every replica.
fn manifests(app: &App, replicas: usize) -> Vec<Value> {
    let mut all = vec![app.objects().remove(0), app.service(&app.selector()), app.budget(&app.selector())];
    (all[0]["spec"]["replicas"], all[2]["spec"]["minAvailable"]) = (replicas.into(), replicas.into());
    for manifest in &mut all {
        manifest["metadata"] = json!({"namespace": app.namespace, "name": app.name()});
        manifest.as_object_mut().unwrap().remove("status");
    }
    all
}

pub(crate) fn applications(size: usize) -> Files {
    (0..size / 2).map(|number| (format!("app-{number}/all.json"), manifests(&App::new(number), 1))).collect()
}

pub(crate) fn copies(size: usize) -> Files {
    (1..=size.div_ceil(10)).map(|number| (format!("site-{number}/all.json"), manifests(&App::new(0), number))).collect()
}

pub(crate) fn applied(size: usize) -> Files {
    let (size, all) = (size / 2, App { nodes: vec![0; size / 2], ..App::new(0) });
    let mut files = cluster_of(size, |app| app.objects());
    files[0].1.extend([all.service(&tier()), all.budget(&tier())]);
    let file = |number| (format!("manifests/app-{number}.json"), vec![manifests(&App::new(number), 2).remove(0)]);
    files.extend((0..size).map(file));
    files
}
