//! Holds our node matching against the real DaemonSet controller.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

use super::daemon_sets::TaintGroups;
use crate::inventory::Builder;
use crate::model::{DaemonSet, Kind};

const NODES: usize = 24;
const DAEMON_SETS: usize = 300;
const LABELS: &[&str] = &["disk", "cores", "zone"];
const VALUES: &[&str] = &["", "1", "8", "ssd"];
const EFFECTS: &[&str] = &["NoSchedule", "NoExecute", "PreferNoSchedule"];
const TAINTS: &[&str] = &[
    "dedicated",
    "gpu",
    "node-role.kubernetes.io/control-plane",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/unschedulable",
];

#[test]
#[ignore = "needs etcd, kube-apiserver and kube-controller-manager"]
fn we_predict_the_nodes_for_which_the_controller_creates_pods() {
    let controllers = ["--controllers=daemonset-controller,serviceaccount-controller"];
    let plane = ControlPlane::start_with(Options { controller_manager: Some(&controllers), ..Options::default() });
    let mut random = Rng::with_seed(1);
    let nodes = plane.create(&(0..NODES).map(|number| node(number, &mut random)).collect_vec());
    let sets = plane.create(&(0..DAEMON_SETS).map(|number| daemon_set(number, &mut random)).collect_vec());

    let mut builder = Builder::default();
    for (kind, objects) in [(Kind::Node, nodes), (Kind::DaemonSet, sets)] {
        for object in objects {
            builder.add(kind.read(object).unwrap());
        }
    }
    let inventory = builder.finish();
    let pools = TaintGroups::new(&inventory, &[]);
    let mut predicted = BTreeSet::new();
    for set in inventory.all::<DaemonSet>() {
        let open = pools.placement(set).groups.into_iter().filter(|group| group.obstacles.is_empty());
        predicted.extend(
            open.flat_map(|group| group.nodes).map(|node| format!("{} {}", set.metadata.name, node.metadata.name)),
        );
    }

    let items = |path| plane.get(path)["items"].as_array().unwrap().clone();
    wait_until("the controller has created every pod", || {
        let has_confirmed_cause = |status: &Value| {
            status["observedGeneration"] == 1 && status["currentNumberScheduled"] == status["desiredNumberScheduled"]
        };
        items("/apis/apps/v1/daemonsets").iter().all(|set| has_confirmed_cause(&set["status"]))
    });
    let placement = |pod: &Value| {
        let term = &pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
            [0];
        let [set, node] = [&pod["metadata"]["labels"]["app"], &term["matchFields"][0]["values"][0]]
            .map(|name| name.as_str().unwrap());
        format!("{set} {node}")
    };
    let created: BTreeSet<_> = items("/api/v1/pods").iter().map(placement).collect();
    assert_eq!(predicted.symmetric_difference(&created).collect_vec(), Vec::<&String>::new());
    assert!(
        (NODES * DAEMON_SETS / 10..NODES * DAEMON_SETS / 2).contains(&created.len()),
        "a lopsided sample proves little"
    );
}

pub(super) fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

pub(super) fn some<T>(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(..=most)).map(|_| make(random)).collect()
}

fn labels(random: &mut Rng, most: usize) -> Value {
    some(random, most, |random| (pick(random, LABELS), pick(random, VALUES))).into_iter().collect()
}

fn node(number: usize, random: &mut Rng) -> Value {
    let taints = some(random, 3, |random| (pick(random, TAINTS), pick(random, EFFECTS), pick(random, &VALUES[..2])));
    let taints = taints.iter().unique_by(|(key, effect, _)| (key, effect));
    let taints = taints.map(|(key, effect, value)| json!({"key": key, "effect": effect, "value": value})).collect_vec();
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}"), "labels": labels(random, 5)}, "spec": {"taints": taints}})
}

fn daemon_set(number: usize, random: &mut Rng) -> Value {
    let app = json!({"app": format!("d{number}")});
    let most_labels = usize::from(random.bool());
    let mut spec = json!({
        "containers": [{"name": "main", "image": "agent"}],
        "hostNetwork": random.bool(),
        "nodeSelector": labels(random, most_labels),
        "tolerations": some(random, 5, toleration),
    });
    if random.bool() {
        let terms = (0..random.usize(1..=2)).map(|_| term(random)).collect_vec();
        spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] =
            terms.into();
    }
    if random.u8(..20) == 0 {
        spec["nodeName"] = format!("n{}", random.usize(..NODES)).into();
    }
    json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"namespace": "default", "name": app["app"]},
        "spec": {"selector": {"matchLabels": app}, "template": {"metadata": {"labels": app}, "spec": spec}},
    })
}

fn toleration(random: &mut Rng) -> Value {
    let (key, effect) = (pick(random, TAINTS), if random.bool() { "" } else { pick(random, EFFECTS) });
    match random.u8(..12) {
        0 => json!({"operator": "Exists", "effect": effect}),
        1..5 => json!({"key": key, "operator": "Exists", "effect": effect}),
        _ => {
            json!({"key": key, "operator": pick(random, &["", "Equal"]), "value": pick(random, &VALUES[..2]), "effect": effect})
        }
    }
}

fn term(random: &mut Rng) -> Value {
    let requirement = |random: &mut Rng| {
        let operator = pick(random, &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
        let values = match operator {
            "In" | "NotIn" => vec![pick(random, VALUES), pick(random, VALUES)],
            "Gt" | "Lt" => vec![pick(random, &["1", "4", "ssd"])],
            _ => Vec::new(),
        };
        json!({"key": pick(random, LABELS), "operator": operator, "values": values})
    };
    let field = |random: &mut Rng| json!({"key": "metadata.name", "operator": pick(random, &["In", "NotIn", "NotIn"]), "values": [format!("n{}", random.usize(..NODES))]});
    json!({"matchExpressions": some(random, 2, requirement), "matchFields": some(random, 1, field)})
}
