//! Holds our eviction rules against the real eviction API and disruption controller.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

use super::eviction::{Budgets, EvictionRefusal, counts_by_scale, desired_healthy, refusal};
use crate::inventory::Builder;
use crate::model::{Kind, Pod, PodDisruptionBudget};

const APPS: usize = 250;
const PODS_OF_EACH: usize = 4;
const BUDGETS: &str = "/apis/policy/v1/poddisruptionbudgets";

#[test]
#[ignore = "needs etcd, kube-apiserver and kube-controller-manager"]
fn we_predict_which_pods_can_be_evicted() {
    let controllers =
        ["--controllers=disruption-controller,serviceaccount-controller", "--kube-api-qps=500", "--kube-api-burst=500"];
    let plane = ControlPlane::start_with(Options { controller_manager: Some(&controllers), ..Options::default() });
    let items = |path| plane.get(path)["items"].as_array().unwrap().clone();
    wait_until("the account exists", || !items("/api/v1/namespaces/default/serviceaccounts").is_empty());
    let random = &mut Rng::with_seed(1);
    let sets = plane.create(&(0..APPS).map(|app| stateful_set(app, random)).collect_vec());
    let pods =
        sets.iter().cartesian_product(0..PODS_OF_EACH).map(|(set, number)| pod(set, number, random)).collect_vec();
    plane.create(&pods);
    plane.set_status(&pods);
    // The controller is to see the pods as they will stay.
    plane.shell("kubectl delete pods -l leaving=true --wait=false").exits(0);
    await_every_pod(&plane);
    plane.create(&(0..APPS).map(|number| budget(number, random)).collect_vec());
    wait_until("every budget is counted", || {
        items(BUDGETS).iter().all(|budget| budget["status"]["conditions"].is_array())
    });

    // A budget's status may still move, so only answers between two equal readings count.
    let mut reading = None;
    wait_until("the budgets hold still", || {
        let before = items(BUDGETS);
        let answers = plane.evict_dry_run(&pods);
        let is_still = before == items(BUDGETS);
        reading = Some((before, answers));
        is_still
    });
    let (budgets, answers) = reading.unwrap();
    let mut builder = Builder::default();
    for (kind, objects) in [(Kind::PodDisruptionBudget, budgets), (Kind::Pod, items("/api/v1/pods"))] {
        for object in objects {
            builder.add(kind.read(object).unwrap());
        }
    }
    let inventory = builder.finish();
    let index = Budgets::new(&inventory);
    let predicted = pods.iter().zip(answers).map(|(sent, answer)| {
        let pod: &Pod = inventory.get("default", sent["metadata"]["name"].as_str().unwrap()).unwrap();
        let covering = index.covering(pod).collect_vec();
        let predicted = refusal(pod, &covering);
        let is_about_several = answer.as_ref().is_err_and(|message| message.contains("more than one"));
        let expected = (predicted.is_some(), predicted == Some(EvictionRefusal::SeveralBudgets));
        assert_eq!((answer.is_err(), is_about_several), expected, "{answer:?}\n{sent}\n{covering:#?}");
        format!("{predicted:?}")
    });
    let outcomes = predicted.counts();
    assert!(
        outcomes.len() == 4 && outcomes.values().all(|pods| *pods >= 5),
        "a lopsided sample proves little: {outcomes:?}"
    );
    for budget in inventory.all::<PodDisruptionBudget>().filter(|budget| budget.status.observed_generation > 0) {
        assert_eq!(
            desired_healthy(&budget.spec, budget.status.expected_pods),
            budget.status.desired_healthy,
            "{budget:#?}"
        );
        if budget.spec.min_available.is_some() && !counts_by_scale(&budget.spec) {
            let covered = inventory.all().filter(|pod| index.covering(pod).contains(&budget)).count();
            assert_eq!(Ok(covered), budget.status.expected_pods.try_into(), "{budget:#?}");
        }
    }
}

/// A budget that is counted before the controller has seen its pods is counted once, whatever they are.
fn await_every_pod(plane: &ControlPlane) {
    let spec = json!({"selector": {}, "minAvailable": 0});
    plane.create(&[
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "all"}, "spec": spec}),
    ]);
    wait_until("the controller has seen every pod", || {
        plane.get(BUDGETS)["items"][0]["status"]["expectedPods"] == APPS * PODS_OF_EACH
    });
    plane.kubectl(["delete", "poddisruptionbudget/all"]).exits(0);
}

fn stateful_set(app: usize, random: &mut Rng) -> Value {
    let labels = json!({"app": format!("a{app}")});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}});
    json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": labels["app"]},
        "spec": {"replicas": random.usize(1..=5), "selector": {"matchLabels": labels}, "template": template},
    })
}

fn pod(set: &Value, number: usize, random: &mut Rng) -> Value {
    let app = set["metadata"]["name"].as_str().unwrap();
    let labels =
        json!({"app": app, "tier": random.choice(["web", "db"]), "leaving": (random.u8(..40) == 0).to_string()});
    let owner = |kind| json!([{"apiVersion": "apps/v1", "kind": kind, "name": app, "uid": set["metadata"]["uid"], "controller": true}]);
    let owners = match random.u8(..30) {
        0 => owner("DaemonSet"),
        1..4 => Value::Null,
        _ => owner("StatefulSet"),
    };
    let phase = ["Pending", "Succeeded", "Failed", "Unknown"].get(random.usize(..24)).unwrap_or(&"Running");
    let ready = if *phase == "Running" && random.u8(..4) > 0 { "True" } else { "False" };
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": format!("{app}-{number}"), "labels": labels, "ownerReferences": owners, "finalizers": ["example.com/stay"]},
        "spec": {"nodeName": "node", "containers": set["spec"]["template"]["spec"]["containers"]},
        "status": {"phase": phase, "conditions": [{"type": "Ready", "status": ready}]},
    })
}

fn budget(number: usize, random: &mut Rng) -> Value {
    let (app, other) = (format!("a{number}"), format!("a{}", random.usize(..APPS)));
    let test = |key, operator, values| json!({"key": key, "operator": operator, "values": values});
    let selector = match random.u8(..12) {
        0 => Value::Null,
        1 => json!({"matchLabels": {"app": app, "tier": "db"}}),
        2 => {
            json!({"matchExpressions": [test("app", "In", json!([app, other])), test("tier", "NotIn", json!(["db"]))]})
        }
        3 => json!({"matchLabels": {"app": other}}),
        _ => json!({"matchLabels": {"app": app}}),
    };
    let policy = random.choice([None, Some("AlwaysAllow"), Some("IfHealthyBudget")]);
    let mut spec = json!({"selector": selector, "unhealthyPodEvictionPolicy": policy});
    if random.u8(..20) > 0 {
        let amount = if random.bool() { json!(random.u8(..=4)) } else { json!(format!("{}%", random.u8(..=100))) };
        spec[if random.bool() { "minAvailable" } else { "maxUnavailable" }] = amount;
    }
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": format!("b{number}")}, "spec": spec})
}
