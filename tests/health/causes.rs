//! Three independent faults are three rows, however many symptoms they have.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, Scope};
use std::time::Duration;

use serde_json::{Value, json};
use testbed::{ControlPlane, Options, Run, command, objects, run, samples, wait_until};

use crate::report::{findings, lines, links};
use crate::stage::{await_ready, await_refusal, ingress, minutes_ago, node, service, settle, webhook, workload};

#[test]
fn the_demos_outage_folds_under_its_causes() {
    let report = run([
        "scan",
        "-o",
        "json",
        samples("demo/outage.yaml").to_str().unwrap(),
        samples("demo/cluster.yaml").to_str().unwrap(),
    ]);
    let expected = "
        node-not-ready edge-1
        pod-stuck-terminating cart <- node-not-ready edge-1
        workload-unavailable cart <- node-not-ready edge-1
        service-no-endpoints cart <- node-not-ready edge-1
        ingress-backend-missing shop <- service-no-endpoints cart
        pod-crashloop mailer
        workload-unavailable mailer <- pod-crashloop mailer";
    assert_eq!(links(&report.exits(0).report()), lines(expected));
}

#[test]
fn a_refusal_is_not_linked_to_a_quota_or_webhook_that_it_does_not_prove_at_fault() {
    let refused = |name, message| {
        let failure = json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": message});
        let mut deployment = workload("Deployment", "guarded", name, "good");
        deployment["status"] = json!({"conditions": [failure]});
        deployment
    };
    let quota = json!({
        "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": "guarded", "name": "budget"},
        "status": {"hard": {"services": "1", "requests.cpu": "2"}, "used": {"services": "1", "requests.cpu": "1"}},
    });
    let mut gate = webhook("gate", "gone", "pods");
    gate["metadata"]["uid"] = "stored".into();
    let items = [
        refused(
            "big",
            "exceeded quota: budget, requested: requests.cpu=2, used: requests.cpu=1, limited: requests.cpu=2",
        ),
        refused("denied", r#"admission webhook "gate.example.com" denied the request"#),
        quota,
        gate,
        service("default", "other"),
        service("guarded", "other"),
    ];
    let dump = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&dump, json!({"kind": "List", "items": items}).to_string()).unwrap();
    let report =
        run(["scan", "-o", "json", "--check=admission-refused,quota-*,webhook-*", dump.path().to_str().unwrap()]);
    let apart =
        ["admission-refused big", "admission-refused denied", "quota-exhausted budget", "webhook-no-backend gate"];
    assert_eq!(links(&report.exits(0).report()), apart);
}

const EXPECTED: &str = "
    node-not-ready worker-3
    workload-unavailable cart <- node-not-ready worker-3
    workload-unavailable orders <- node-not-ready worker-3
    scheduling-will-fail cart <- node-not-ready worker-3
    scheduling-will-fail orders <- node-not-ready worker-3
    pod-unschedulable search <- node-not-ready worker-3
    workload-unavailable search <- pod-unschedulable search
    service-no-endpoints cart <- node-not-ready worker-3
    service-no-endpoints orders <- node-not-ready worker-3
    ingress-backend-missing cart <- service-no-endpoints cart
    pdb-blocks-drain orders <- node-not-ready worker-3

    webhook-no-backend gate
    admission-refused api <- webhook-no-backend gate
    admission-refused ledger <- webhook-no-backend gate
    workload-unavailable api <- admission-refused api
    workload-unavailable ledger <- admission-refused ledger
    service-no-endpoints api <- admission-refused api
    ingress-backend-missing api <- service-no-endpoints api

    pod-image-pull mailer
    pod-image-pull reports
    workload-unavailable mailer <- pod-image-pull mailer
    workload-unavailable reports <- pod-image-pull reports
    service-no-endpoints mailer <- pod-image-pull mailer
    ingress-backend-missing mailer <- service-no-endpoints mailer";

#[test]
#[ignore = "needs a control plane"]
fn a_dead_node_a_dead_webhook_and_a_wrong_image_are_three_rows() {
    let controllers = ["--controllers=*", "--node-monitor-grace-period=20s", "--node-monitor-period=1s"];
    let plane = ControlPlane::start_with(Options {
        controller_manager: Some(&controllers),
        scheduler: Some(&[]),
        ..Options::default()
    });
    plane.create(&[node("worker-1", "main"), node("worker-3", "shop"), webhook("gate", "uninstalled", "pods")]);
    thread::scope(|scope| {
        let _alive = heartbeat(scope, &plane, "worker-1");
        let doomed = heartbeat(scope, &plane, "worker-3");
        add_workloads(&plane);
        lose_a_node(&plane, doomed);

        let report = settle(&plane, || plane.scan(&[]).exits(0).report(), EXPECTED);
        assert!(findings(&report).len() >= 20);
        let table = command(["scan"]).env("KUBECONFIG", plane.kubeconfig()).output().unwrap();
        let table = Run::from(table).exits(0).stdout;
        let severities = ["critical ", "high ", "medium ", "low "];
        let rows = table.lines().filter(|line| severities.iter().any(|severity| line.starts_with(severity)));
        assert_eq!(rows.count(), 3, "{table}");
    });
}

/// Reports the node as ready every second, until the sender is dropped.
fn heartbeat<'a>(scope: &'a Scope<'a, '_>, plane: &'a ControlPlane, name: &'a str) -> Sender<()> {
    let (power, supply) = channel();
    scope.spawn(move || {
        while supply.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            plane.set_status(&[node(name, "")]);
        }
    });
    power
}

fn add_workloads(plane: &ControlPlane) {
    plane.kubectl(["create", "namespace", "guarded"]).exits(0);
    await_refusal(plane);
    let backends = [("default", "cart"), ("guarded", "api"), ("default", "mailer"), ("default", "healthy")];
    plane
        .create(&backends.map(|(namespace, name)| [service(namespace, name), ingress(namespace, name, name)]).concat());
    plane.create(&[
        workload("Deployment", "guarded", "api", "good"),
        workload("StatefulSet", "guarded", "ledger", "good"),
        workload("Deployment", "default", "mailer", "absent"),
        workload("Deployment", "default", "reports", "absent"),
        workload("Deployment", "default", "healthy", "good"),
    ]);
}

fn lose_a_node(plane: &ControlPlane, power: Sender<()>) {
    let in_pool = |kind, name| {
        let mut workload = workload(kind, "default", name, "good");
        workload["spec"]["template"]["spec"]["nodeSelector"]["pool"] = "shop".into();
        workload
    };
    let mut orders = in_pool("StatefulSet", "orders");
    orders["spec"]["replicas"] = 2.into();
    orders["spec"]["podManagementPolicy"] = "Parallel".into();
    let residents = [in_pool("Deployment", "cart"), orders];
    plane.create(&residents);
    plane.create(&[service("default", "orders")]);
    plane.create(&objects(
        "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: orders},
          spec: {maxUnavailable: 1, selector: {matchLabels: {app: orders}}}}",
    ));
    for resident in &residents {
        await_ready(plane, resident);
    }

    drop(power);
    wait_until("the node controller gives up", || {
        plane.get("/api/v1/nodes/worker-3")["spec"]["taints"].to_string().contains("NoSchedule")
    });
    backdate(plane, plane.get("/api/v1/nodes/worker-3"));
    plane.create(&[in_pool("Deployment", "search")]);
    let mut pod = Value::Null;
    wait_until("the scheduler gives up", || {
        pod = plane.get("/api/v1/pods?labelSelector=app%3Dsearch")["items"][0].clone();
        pod["status"]["conditions"][0]["reason"] == "Unschedulable"
    });
    (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
    backdate(plane, pod);
}

/// Makes an object's conditions old enough to report.
fn backdate(plane: &ControlPlane, mut object: Value) {
    for condition in object["status"]["conditions"].as_array_mut().unwrap() {
        condition["lastTransitionTime"] = minutes_ago(15).into();
    }
    plane.set_status(&[object]);
}
