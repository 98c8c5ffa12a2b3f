//! Holds our filters against the real scheduler. Many small clusters share one server, and fill up pod by pod.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

use crate::control_plane::daemon_sets_oracle::{pick, some};
use crate::diagnosis::{Analysis, Settings};
use crate::inventory::Builder;
use crate::model::{Kind, Pod};

const CLUSTERS: usize = 50;
const ROUNDS: usize = 24;
const APPS: &[&str] = &["web", "db", "cache"];
const ZONES: &[&str] = &["a", "b", "c"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-scheduler and kubectl"]
fn we_agree_with_the_scheduler_on_which_pods_can_be_placed_and_where() {
    let plane = ControlPlane::start_with(Options {
        scheduler: Some(&["--kube-api-qps=500", "--kube-api-burst=500"]),
        ..Options::default()
    });
    let mut random = Rng::with_seed(1);
    let class = json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "vm"}, "handler": "vm", "overhead": {"podFixed": {"cpu": "500m"}}});
    let mut stored = plane.create(&(0..CLUSTERS).flat_map(namespaces).chain([class]).collect_vec());
    stored.extend(plane.create(&(0..CLUSTERS).flat_map(|cluster| equipment(cluster, &mut random)).collect_vec()));
    // The scheduler learns of nodes and volumes a moment after the server has them.
    plane.apply(
        "{apiVersion: v1, kind: Node, metadata: {name: last, labels: {last: ''}}, status: {allocatable: {pods: 1}}}",
    );
    plane.apply("{apiVersion: v1, kind: Pod, metadata: {name: first}, spec: {nodeSelector: {last: ''}, containers: [{name: a, image: a}]}}");
    wait_until("the scheduler runs", || {
        plane.get("/api/v1/namespaces/default/pods/first")["spec"]["nodeName"] == "last"
    });

    let mut verdicts: BTreeMap<String, usize> = BTreeMap::new();
    for round in 0..ROUNDS {
        let new = plane.create(&(0..CLUSTERS).map(|cluster| pod(cluster, round, &mut random)).collect_vec());
        let mut judged = Vec::new();
        wait_until("the scheduler has judged every pod", || {
            judged =
                plane.get(&format!("/api/v1/pods?labelSelector=round%3D{round}"))["items"].as_array().unwrap().clone();
            judged.iter().all(|pod| pod["status"]["conditions"][0].is_object())
        });
        let mut builder = Builder::default();
        for object in stored.iter().chain(&new) {
            builder.add(Kind::from_name(object["kind"].as_str().unwrap()).unwrap().read(object).unwrap());
        }
        let (inventory, settings) = (builder.finish(), Settings::default());
        let (analysis, scheduler) = (Analysis::new(&inventory, &settings), super::Scheduler::new(&inventory));
        for mut real in judged {
            let name = |field: &str| real["metadata"][field].as_str().unwrap();
            let attempt = analysis.attempt(&scheduler, inventory.get::<Pod>(name("namespace"), name("name")).unwrap());
            let (obstacle, node) = (attempt.obstacle().map(|each| each.misfits), real["spec"]["nodeName"].as_str());
            assert_eq!(obstacle.is_none(), node.is_some(), "{obstacle:#?}\n{real:#}");
            assert!(node.is_none_or(|node| attempt.fits(scheduler.positions[node])), "{real:#}");
            let verdict = obstacle.map_or("Placed".into(), |misfits| format!("{:?}", misfits[0]));
            *verdicts.entry(verdict.chars().take_while(char::is_ascii_alphabetic).collect()).or_default() += 1;
            if node.is_some() {
                real["kind"] = "Pod".into();
                stored.push(real);
            }
        }
        plane.kubectl(["delete", "pods", "-A", "--field-selector=spec.nodeName=", "--wait=false"]).exits(0);
    }
    assert!(
        verdicts.len() == 10 && verdicts.values().all(|pods| (10..600).contains(pods)),
        "a lopsided sample proves little: {verdicts:?}"
    );
}

fn namespaces(cluster: usize) -> [Value; 2] {
    ["x", "y"].map(|side| {
        let labels = json!({"cluster": format!("c{cluster}"), "side": side});
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("{side}{cluster}"), "labels": labels}})
    })
}

/// Its nodes, and a bound claim for each zone. Topology keys are the cluster's own, so that clusters do not meet.
fn equipment(cluster: usize, random: &mut Rng) -> Vec<Value> {
    let zone_key = format!("zone{cluster}");
    let mut objects = Vec::new();
    for number in 0..random.usize(2..=5) {
        let name = format!("c{cluster}-n{number}");
        let mut labels = json!({"cluster": format!("c{cluster}"), format!("host{cluster}"): name, "disk": pick(random, &["ssd", "hdd"])});
        if random.u8(..8) > 0 {
            labels[&zone_key] = pick(random, ZONES).into();
        }
        let taint = json!({"key": "dedicated", "value": "db", "effect": pick(random, &["NoSchedule", "NoExecute", "PreferNoSchedule"])});
        let mut room = json!({"cpu": pick(random, &["2", "8", "16"]), "memory": pick(random, &["8Gi", "16G"]), "pods": pick(random, &["3", "110"])});
        room["example.com/gpu"] = pick(random, &["0", "2"]).into();
        objects.push(json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
            "spec": {"unschedulable": random.u8(..10) == 0, "taints": Vec::from_iter((random.u8(..3) == 0).then_some(taint))},
            "status": {"allocatable": room, "capacity": room},
        }));
    }
    for zone in ZONES {
        let (name, size) = (format!("c{cluster}-{zone}"), json!({"storage": "1Gi"}));
        let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": zone_key, "operator": "In", "values": [zone]}]}]}});
        let volume = json!({"capacity": size, "accessModes": ["ReadWriteMany"], "local": {"path": "/data"}, "nodeAffinity": affinity});
        objects
            .push(json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": volume}));
        objects.push(json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": {"namespace": format!("x{cluster}"), "name": zone, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
            "spec": {"volumeName": name, "accessModes": ["ReadWriteMany"], "resources": {"requests": size}},
        }));
    }
    objects
}

fn pod(cluster: usize, round: usize, random: &mut Rng) -> Value {
    let side = pick(random, &["x", "x", "x", "y"]);
    let mut init = some(random, 2, container);
    for (number, each) in init.iter_mut().enumerate() {
        each["name"] = format!("init{number}").into();
        each["restartPolicy"] = random.bool().then_some("Always").into();
    }
    let mut spec = json!({"nodeSelector": {"cluster": format!("c{cluster}")}, "containers": [container(random)], "initContainers": init});
    let mut sometimes = |one_in: u8, set: &mut dyn FnMut(&mut Rng)| (random.u8(..one_in) == 0).then(|| set(random));
    sometimes(6, &mut |random| spec["nodeSelector"]["disk"] = pick(random, &["ssd", "hdd"]).into());
    sometimes(3, &mut |random| spec["containers"][0]["ports"] = json!([port(random)]));
    sometimes(
        8,
        &mut |random| spec["initContainers"] = json!([{"name": "side", "image": "a", "restartPolicy": random.bool().then_some("Always"), "ports": [port(random)]}]),
    );
    sometimes(10, &mut |_| spec["containers"][0]["resources"]["limits"]["example.com/gpu"] = 1.into());
    sometimes(8, &mut |_| spec["runtimeClassName"] = "vm".into());
    sometimes(12, &mut |_| spec["resources"] = json!({"requests": {"cpu": 3}}));
    sometimes(3, &mut |random| {
        spec["tolerations"] =
            json!([{"key": pick(random, &["dedicated", "node.kubernetes.io/unschedulable"]), "operator": "Exists"}]);
    });
    sometimes(6, &mut |random| {
        spec["affinity"]["podAffinity"][REQUIRED] = some(random, 2, |random| term(cluster, random)).into();
    });
    sometimes(3, &mut |random| {
        spec["affinity"]["podAntiAffinity"][REQUIRED] = some(random, 2, |random| term(cluster, random)).into();
    });
    sometimes(2, &mut |random| {
        let constraints = some(random, 2, |random| spread(cluster, random)).into_iter();
        spec["topologySpreadConstraints"] = constraints.unique_by(|each| each["topologyKey"].to_string()).collect();
    });
    if side == "x" {
        sometimes(6, &mut |random| {
            spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": pick(random, ZONES)}}]);
        });
    }
    let labels =
        json!({"app": pick(random, APPS), "revision": pick(random, &["1", "1", "2"]), "round": round.to_string()});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": format!("{side}{cluster}"), "name": format!("p{round}"), "labels": labels}, "spec": spec})
}

fn container(random: &mut Rng) -> Value {
    let amounts =
        json!({"cpu": pick(random, &["0", "100m", "500m", "1"]), "memory": pick(random, &["0", "256Mi", "1G", "2Gi"])});
    json!({"name": "main", "image": "a", "resources": {pick(random, &["requests", "limits"]): amounts}})
}

fn port(random: &mut Rng) -> Value {
    let (protocol, address) =
        (pick(random, &["TCP", "TCP", "TCP", "UDP"]), pick(random, &["", "0.0.0.0", "10.0.0.1", "10.0.0.2"]));
    json!({"containerPort": 80, "hostPort": 80, "protocol": protocol, "hostIP": address})
}

fn selector(random: &mut Rng) -> Value {
    match random.u8(..12) {
        0 => Value::Null,
        1 => json!({}),
        2..6 => {
            json!({"matchExpressions": [{"key": "app", "operator": pick(random, &["In", "NotIn"]), "values": [pick(random, APPS), "web"]}]})
        }
        _ => json!({"matchLabels": {"app": pick(random, APPS)}}),
    }
}

fn term(cluster: usize, random: &mut Rng) -> Value {
    let mut term = json!({"labelSelector": selector(random), "topologyKey": format!("{}{cluster}", pick(random, &["zone", "host"]))});
    match random.u8(..8) {
        0 => term["namespaces"] = json!([format!("y{cluster}")]),
        1 => term["namespaceSelector"] = json!({"matchLabels": {"cluster": format!("c{cluster}")}}),
        2 | 3 if term["labelSelector"].is_object() => {
            term[pick(random, &["matchLabelKeys", "mismatchLabelKeys"])] = json!(["revision"]);
        }
        _ => {}
    }
    term
}

fn spread(cluster: usize, random: &mut Rng) -> Value {
    let everyone = json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]});
    let selector = if random.bool() { everyone } else { selector(random) };
    json!({
        "maxSkew": 1 + u8::from(random.u8(..4) == 0), "topologyKey": format!("{}{cluster}", pick(random, &["zone", "host"])), "whenUnsatisfiable": "DoNotSchedule",
        "minDomains": (random.u8(..4) == 0).then(|| random.u8(1..=4)), "matchLabelKeys": (selector.is_object() && random.u8(..4) == 0).then_some(["revision"]),
        "nodeAffinityPolicy": pick(random, &["Honor", "Ignore"]), "nodeTaintsPolicy": pick(random, &["Honor", "Ignore"]), "labelSelector": selector,
    })
}
