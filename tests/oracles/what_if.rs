//! Predicts a change to a random cluster, makes it on the real control plane, and compares.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, run, wait_until};

const NODES: usize = 6;
const DEPLOYMENTS: usize = 12;
/// An outcome counts once it has held for so long, as the controllers pass through others on the way.
const QUIET: Duration = Duration::from_millis(1500);

/// `NS` stands for the round's namespace, which is also in the names of its nodes and the value of their label `round`.
const CHANGES: [&str; 10] = [
    "drain -l round=NS,zone=z0",
    "drain NS-1 NS-2 NS-4",
    "drain -l round=NS,pool=large",
    "taint nodes -l round=NS,pool=large retired=yes:NoExecute",
    "taint nodes -l round=NS,zone=z1 retired=yes:NoSchedule",
    "cordon NS-0 NS-3 NS-5",
    "label nodes -l round=NS,zone=z2 zone-",
    "label namespace NS pod-security.kubernetes.io/enforce=baseline",
    "delete serviceaccount app -n NS",
    "apply -n NS -f MANIFESTS",
];

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn we_predict_what_each_change_does() {
    let plane = ControlPlane::with_controllers();
    let first_seed: u64 = std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut seen = BTreeSet::new();
    for (seed, change) in (first_seed..).zip(CHANGES) {
        let round = Round { plane: &plane, namespace: format!("round-{seed}") };
        let manifests = round.build(&mut Rng::with_seed(seed));
        seen.extend(round.compare(&change.replace("NS", &round.namespace).replace("MANIFESTS", &manifests)));
        let namespace = &round.namespace;
        plane.shell(&format!("kubectl delete deploy,pdb,pods --all -n {namespace} --wait=false; kubectl delete nodes -l round={namespace}")).exits(0);
        wait_until("its pods are gone", || round.list("/api/v1", "pods").is_empty());
    }
    assert_eq!(seen.len(), 4, "a lopsided sample proves little: {seen:?}");
    let requests = plane.requests_from("cluster-audit");
    assert!(requests.len() > 100, "{requests:?}");
    // The audit log calls a GET of a collection `list`.
    assert!(requests.iter().all(|each| each.starts_with("get ") || each.starts_with("list ")), "{requests:?}");
}

struct Round<'a> {
    plane: &'a ControlPlane,
    namespace: String,
}

impl Round<'_> {
    /// Returns the path of manifests that change some of its workloads.
    fn build(&self, random: &mut Rng) -> String {
        let (plane, namespace) = (self.plane, &self.namespace);
        plane.create(&[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})]);
        plane.create(&[self.object("v1", "ServiceAccount", "app", &Value::Null)]);
        plane.create(&(0..NODES).map(|number| self.node(number)).collect_vec());
        wait_until("the default account exists", || self.list("/api/v1", "serviceaccounts").len() == 2);
        let mut objects = (0..DEPLOYMENTS).map(|number| self.deployment(number, random)).collect_vec();
        for number in 0..3 {
            let mut spec = self.pod_spec(random);
            spec["nodeName"] = format!("{namespace}-{}", random.usize(..NODES)).into();
            objects.push(self.object("v1", "Pod", &format!("bare-{number}"), &spec));
        }
        for number in (0..DEPLOYMENTS).filter(|number| number % 4 != 3 && random.bool()).collect_vec() {
            let mut spec = json!({"selector": {"matchLabels": {"app": format!("app-{number}")}}});
            spec[random.choice(["minAvailable", "maxUnavailable"]).unwrap()] = 1.into();
            objects.push(self.object("policy/v1", "PodDisruptionBudget", &format!("app-{number}"), &spec));
        }
        plane.create(&objects);
        self.await_faults("the cluster is healthy", &[], BTreeSet::is_empty);

        let mut edited = (1..DEPLOYMENTS + 2).step_by(2).map(|number| self.deployment(number, random)).collect_vec();
        for deployment in &mut edited {
            let (field, value) = match random.u8(..4) {
                0 => ("/replicas", json!(NODES + 1)),
                1 => ("/template/spec/nodeSelector/round", json!("other")),
                2 => ("/template/spec/serviceAccountName", json!("other")),
                _ => ("/template/spec/containers/0/image", json!("newer")),
            };
            *deployment["spec"].pointer_mut(field).unwrap() = value;
        }
        let path = plane.folder().join("manifests.json");
        std::fs::write(&path, json!({"apiVersion": "v1", "kind": "List", "items": edited}).to_string()).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn object(&self, api_version: &str, kind: &str, name: &str, spec: &Value) -> Value {
        let mut object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": self.namespace}});
        object.as_object_mut().unwrap().extend((!spec.is_null()).then(|| ("spec".to_owned(), spec.clone())));
        object
    }

    /// Each zone has a small and a large one.
    fn node(&self, number: usize) -> Value {
        let (name, (pool, cpu)) = (format!("{}-{number}", self.namespace), [("small", 4), ("large", 16)][number % 2]);
        let labels = json!({"round": self.namespace, "kubernetes.io/hostname": name, "zone": format!("z{}", number % 3), "pool": pool});
        let status = json!({"allocatable": {"cpu": cpu, "memory": "64Gi", "pods": 110}});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status})
    }

    fn pod_spec(&self, random: &mut Rng) -> Value {
        let tolerations = match random.u8(..5) {
            0 => json!([{"key": "retired", "operator": "Exists"}]),
            1 => json!([{"key": "retired", "value": "yes", "effect": "NoSchedule"}]),
            _ => json!([]),
        };
        json!({
            "containers": [{"name": "main", "image": "app", "resources": {"requests": {"cpu": "10m"}}}],
            "serviceAccountName": if random.u8(..3) == 0 { "app" } else { "default" },
            "hostPID": random.u8(..4) == 0,
            "nodeSelector": {"round": self.namespace},
            "tolerations": tolerations,
            "terminationGracePeriodSeconds": 0,
        })
    }

    /// No two of them compete for one place, so that the outcome does not depend on the scheduler's order.
    fn deployment(&self, number: usize, random: &mut Rng) -> Value {
        let name = format!("app-{number}");
        let (mut pod, mut replicas, selector) =
            (self.pod_spec(random), random.u8(1..=3), json!({"matchLabels": {"app": name}}));
        match (number, number % 4) {
            (0, _) => pod["containers"][0]["resources"]["requests"]["cpu"] = "9".into(),
            (_, 0) => {
                replicas += 2;
                pod["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 8000 + number}]);
            }
            (_, 1) => {
                replicas += 3;
                let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
                pod["affinity"] =
                    json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
            }
            (_, 2) if random.bool() => pod["nodeSelector"]["zone"] = format!("z{}", random.u8(..3)).into(),
            (_, 2) => pod["nodeSelector"]["pool"] = "large".into(),
            _ => {
                replicas = 3;
                let policy = random.choice(["Honor", "Ignore"]);
                let rule = json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector, "nodeTaintsPolicy": policy});
                pod["topologySpreadConstraints"] = json!([rule]);
            }
        }
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
        let spec =
            json!({"replicas": replicas, "strategy": {"type": "Recreate"}, "selector": selector, "template": template});
        self.object("apps/v1", "Deployment", &name, &spec)
    }

    /// Returns the checks that had findings.
    fn compare(&self, change: &str) -> BTreeSet<String> {
        let (plane, namespace) = (self.plane, &self.namespace);
        let kubeconfig = plane.kubeconfig();
        let flags =
            ["what-if", "--kubeconfig", kubeconfig.to_str().unwrap(), "-o", "json", "--check", "*-will-*,pdb-*"];
        let report = run(flags.into_iter().chain(change.split(' '))).exits(0).report();
        let findings = report["findings"].as_array().unwrap();
        let row = |finding: &Value| format!("{} {}", text(&finding["check"]), text(&finding["subject"]["name"]));
        // Outside a drain, nothing asks a budget.
        let is_drain = change.starts_with("drain");
        let findings = findings.iter().filter(|each| is_drain || each["check"] != "pdb-blocks-drain").collect_vec();
        let at_once: BTreeSet<_> = findings.iter().filter(|each| each["when"] == "atOnce").copied().map(row).collect();

        // kubectl's own drain would wait for ever where a budget blocks it.
        plane.shell(&format!("kubectl {}", change.replacen("drain", "cordon", 1))).exits(0);
        let cordoned = plane.get("/api/v1/nodes")["items"].as_array().unwrap().clone();
        let cordoned = cordoned
            .iter()
            .filter(|node| node["spec"]["unschedulable"] == true)
            .map(|node| text(&node["metadata"]["name"]));
        let cordoned = cordoned.collect_vec();
        // The controller that mirrors a cordon as a taint does not run here.
        for node in &cordoned {
            plane.kubectl(["taint", "node", node, "node.kubernetes.io/unschedulable:NoSchedule"]).exits(0);
        }
        self.await_faults(&format!("`{change}` gives {at_once:?}"), if is_drain { &cordoned } else { &[] }, |faults| {
            *faults == at_once
        });

        plane.shell(&format!("kubectl delete pods -l app -n {namespace} --wait=false")).exits(0);
        let lasting: BTreeSet<_> =
            findings.iter().filter(|each| each["check"] != "pdb-blocks-drain").copied().map(row).collect();
        self.await_faults(&format!("a restart after `{change}` gives {lasting:?}"), &[], |faults| *faults == lasting);
        findings.iter().map(|finding| text(&finding["check"]).to_owned()).collect()
    }

    /// Plays the kubelets, and evicts the pods of the `drained` nodes, until the faults are as expected and stay so.
    fn await_faults(&self, what: &str, drained: &[&str], is_expected: impl Fn(&BTreeSet<String>) -> bool) {
        let (mut since, began) = (Instant::now(), Instant::now());
        wait_until(what, || {
            let pods = self.list("/api/v1", "pods");
            let starting =
                pods.iter().filter(|pod| pod["spec"]["nodeName"].is_string() && pod["status"]["phase"] == "Pending");
            let starting = starting.cloned().collect_vec();
            self.plane.start_pods(&starting);
            let awaited =
                pods.iter().filter(|pod| drained.contains(&text(&pod["spec"]["nodeName"]))).cloned().collect_vec();
            self.plane.evict(&awaited);
            let faults = self.faults(&pods, &awaited);
            if !starting.is_empty() || !is_expected(&faults) {
                since = Instant::now();
            }
            assert!(began.elapsed() < Duration::from_mins(3), "expected that {what}, and got {faults:?}");
            since.elapsed() > QUIET
        });
    }

    /// As the findings that would predict them.
    fn faults(&self, pods: &[Value], awaited: &[Value]) -> BTreeSet<String> {
        let app = |pod: &Value| text(&pod["metadata"]["labels"]["app"]).to_owned();
        let pending = pods.iter().filter(|pod| pod["spec"]["nodeName"].is_null());
        let mut faults: BTreeSet<_> = pending.map(|pod| format!("scheduling-will-fail {}", app(pod))).collect();
        faults.extend(awaited.iter().map(|pod| format!("pdb-blocks-drain {}", app(pod))));
        let lost = (0..3)
            .map(|number| format!("bare-{number}"))
            .filter(|name| pods.iter().all(|pod| pod["metadata"]["name"] != **name));
        faults.extend(lost.map(|name| format!("pod-will-be-lost {name}")));
        for deployment in self.list("/apis/apps/v1", "deployments") {
            let name = text(&deployment["metadata"]["name"]);
            if deployment["spec"]["replicas"] != pods.iter().filter(|pod| app(pod) == name).count() {
                faults.insert(format!("admission-will-refuse {name}"));
            }
        }
        faults
    }

    fn list(&self, root: &str, plural: &str) -> Vec<Value> {
        let list = self.plane.get(&format!("{root}/namespaces/{}/{plural}", self.namespace));
        let typed = |item: &Value| {
            let mut item = item.clone();
            (item["apiVersion"], item["kind"]) =
                (list["apiVersion"].clone(), text(&list["kind"]).trim_end_matches("List").into());
            item
        };
        list["items"].as_array().unwrap().iter().map(typed).collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
