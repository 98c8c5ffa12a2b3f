//! A management cluster with planted faults, and so with a known answer.

use std::io::{BufWriter, Write};
use std::iter;

use fastrand::Rng;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use testbed::ControlPlane;

use crate::objects::{HOSTED_LABEL, Uid, WHEN, container, digest, object, owned_by, pod, template};

/// With their replicas, they make 50 pods.
const COMPONENTS: usize = 45;
const RECYCLER_REFUSED: &str = "Recycle failed: unexpected error creating recycler pod:  pods \"recycler\" is \
    forbidden: unable to validate against any security context constraint: [provider restricted-v2: \
    .containers[0].runAsUser: Invalid value: 0: must be in the ranges: [1000000000, 1000009999]]";

#[derive(Clone, Copy)]
pub(crate) struct Fleet {
    pub clusters: usize,
    pub seed: u64,
}

/// Objects that need no owner from elsewhere, and the findings about them as `Run::rows` gives them.
#[derive(Default)]
struct Part {
    objects: Vec<Value>,
    faults: Vec<String>,
}

impl Fleet {
    /// Gives the planted faults, sorted.
    pub(crate) fn load(self, plane: &ControlPlane) -> Vec<String> {
        let mut faults = Vec::new();
        self.parts(&mut faults).for_each(|objects| plane.load(objects));
        faults.sort();
        faults
    }

    /// What `kubectl get -o json` would print, and the planted faults, sorted.
    pub(crate) fn dump(self) -> (NamedTempFile, Vec<String>) {
        struct Streamed<I>(std::cell::RefCell<I>);
        impl<I: Iterator<Item = Value>> Serialize for Streamed<I> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_seq(&mut *self.0.borrow_mut())
            }
        }

        let file = tempfile::Builder::new().suffix(".json").tempfile_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (mut out, mut faults) = (BufWriter::with_capacity(1 << 20, file.reopen().unwrap()), Vec::new());
        let mut json = serde_json::Serializer::with_formatter(&mut out, PrettyFormatter::with_indent(b"    "));
        let mut list = json.serialize_map(None).unwrap();
        list.serialize_entry("apiVersion", "v1").unwrap();
        list.serialize_entry("items", &Streamed(self.parts(&mut faults).flatten().into())).unwrap();
        list.serialize_entry("kind", "List").unwrap();
        list.end().unwrap();
        out.flush().unwrap();
        faults.sort();
        (file, faults)
    }

    fn parts(self, faults: &mut Vec<String>) -> impl Iterator<Item = Vec<Value>> {
        let mut random = Rng::with_seed(self.seed);
        let mut nodes: Vec<_> = (0..(self.clusters / 2).max(4)).map(|index| format!("worker-{index}")).collect();
        random.shuffle(&mut nodes);
        let mut shared = Part::default();
        let untainted = nodes[2..].to_vec();
        shared.nodes_and_agents(&nodes, &untainted, &mut random);
        shared.volumes(self.clusters * 3, &mut random);

        let mut components: Vec<_> = (0..COMPONENTS).collect();
        random.shuffle(&mut components);
        let hosted = (0..self.clusters).map(move |index| {
            let mut part = Part::default();
            let namespace = format!("clusters-{}", digest((self.seed, index), 12));
            part.hosted_cluster(&namespace, 1001 + index, &components, || random.choice(&untainted).unwrap().clone());
            part
        });
        iter::once(shared).chain(hosted).map(|part| {
            faults.extend(part.faults);
            part.objects
        })
    }
}

impl Part {
    /// `fault` is the check that must report the object.
    fn add(&mut self, object: Value, fault: Option<&str>) {
        let text = |path| object.pointer(path).and_then(Value::as_str).unwrap_or_default();
        let [kind, namespace, name] = ["/kind", "/metadata/namespace", "/metadata/name"].map(text);
        self.faults.extend(fault.map(|check| format!("{check} {kind} {namespace}/{name}")));
        self.objects.push(object);
    }

    fn namespace(&mut self, name: &str, labels: &Value) {
        self.add(object("v1 Namespace", "", name, json!({"metadata": {"labels": labels}})), None);
        self.add(object("v1 ServiceAccount", name, "default", json!({})), None);
    }

    fn nodes_and_agents(&mut self, nodes: &[String], untainted: &[String], random: &mut Rng) {
        for (index, name) in nodes.iter().enumerate() {
            let taint = json!({"effect": "NoExecute", "key": "disks", "value": "local"});
            let node = json!({
                "metadata": {"labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
                "spec": {"taints": (index < nodes.len() - untainted.len()).then_some([taint])},
                "status": {"conditions": [{"lastTransitionTime": WHEN, "status": "True", "type": "Ready"}]},
            });
            self.add(object("v1 Node", "", name, node), None);
        }
        self.namespace("node-agents", &json!({}));
        for index in 0..6 {
            let (name, is_tolerant) = (format!("agent-{index}"), index > 0 && random.bool());
            let homes = if is_tolerant { nodes } else { untainted };
            let tolerations = is_tolerant.then(|| json!([{"operator": "Exists"}]));
            let spec = json!({"containers": [container(&name, "node-agents", &[])], "tolerations": tolerations});
            let counts = [
                "currentNumberScheduled",
                "desiredNumberScheduled",
                "numberAvailable",
                "numberReady",
                "updatedNumberScheduled",
            ];
            let labels = json!({"app": name});
            let set = json!({
                "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
                "status": counts.map(|count| (count, homes.len())).into_iter().collect::<Value>(),
            });
            let set = object("apps/v1 DaemonSet", "node-agents", &name, set);
            self.add(set.clone(), (!is_tolerant).then_some("daemonset-untolerated"));
            self.objects.extend(homes.iter().map(|home| pod(&set, &digest(home, 10), home)));
        }
    }

    fn volumes(&mut self, count: usize, random: &mut Rng) {
        for index in 0..count {
            let has_failed = index == 0 || random.usize(..50) == 0;
            let failed = json!({"message": RECYCLER_REFUSED, "phase": "Failed"});
            let volume = json!({
                "spec": {
                    "accessModes": ["ReadWriteOnce"],
                    "capacity": {"storage": "5Gi"},
                    "nfs": {"path": format!("/data/{index}"), "server": "nfs.example.com"},
                    "persistentVolumeReclaimPolicy": if has_failed { "Recycle" } else { "Retain" },
                },
                "status": if has_failed { failed } else { json!({"phase": "Available"}) },
            });
            let volume = object("v1 PersistentVolume", "", &format!("nfs-{index}"), volume);
            self.add(volume, has_failed.then_some("pv-recycle-failed"));
        }
    }

    /// The first of the shuffled `components` get the faults, the same in every hosted cluster.
    fn hosted_cluster(&mut self, namespace: &str, own: usize, components: &[usize], mut node: impl FnMut() -> String) {
        self.namespace(namespace, &json!({HOSTED_LABEL: "true"}));
        for (place, component) in components.iter().enumerate() {
            let (uid, fault) = match place {
                // Hard-coded, and right only in the first cluster.
                0..2 => (Uid::OnPod(1001), (own != 1001).then_some("uid-duplicate")),
                2..6 => (Uid::Unset, Some("uid-missing")),
                // Right, although the pod's own field is empty.
                6..8 => (Uid::OnContainers(own), None),
                _ => (Uid::OnPod(own), None),
            };
            let (kind, replicas) = match component {
                0 => ("apps/v1 StatefulSet", 3),
                1 => ("apps/v1 Deployment", 3),
                2 => ("apps/v1 Deployment", 2),
                _ => ("apps/v1 Deployment", 1),
            };
            let name = format!("control-plane-component-{component}");
            let template = template(&name, namespace, uid);
            let mut body = json!({
                "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template},
                "status": {"availableReplicas": replicas, "readyReplicas": replicas, "replicas": replicas},
            });
            let mut owner = object(kind, namespace, &name, body.clone());
            owner["status"]["updatedReplicas"] = replicas.into();
            self.add(owner.clone(), fault);
            if owner["kind"] == "Deployment" {
                let revision = digest((namespace, &name), 10);
                body["spec"]["template"]["metadata"]["labels"]["pod-template-hash"] = revision.as_str().into();
                let labels = json!({"app": name, "pod-template-hash": revision});
                body["metadata"] = json!({"labels": labels, "ownerReferences": owned_by(&owner)});
                owner = object("apps/v1 ReplicaSet", namespace, &format!("{name}-{revision}"), body);
                self.add(owner.clone(), None);
            }
            self.objects.extend((0..replicas).map(|index| pod(&owner, &index.to_string(), &node())));
        }
    }
}
