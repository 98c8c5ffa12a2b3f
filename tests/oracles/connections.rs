//! Claims, Services and budgets that miss what they are meant for: the report's commands mend them on real controllers.

use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

const CONTROLLERS: &str = "--controllers=deployment-controller,replicaset-controller,serviceaccount-controller,\
    disruption-controller,endpointslice-controller,persistentvolume-binder-controller";

fn start() -> ControlPlane {
    ControlPlane::start_with(Options {
        controller_manager: Some(&[CONTROLLERS, "--pvclaimbinder-sync-period=1s"]),
        ..Options::default()
    })
}

fn items(plane: &ControlPlane, path: &str) -> Vec<Value> {
    plane.get(path)["items"].as_array().unwrap().clone()
}

fn deployment(name: &str, replicas: usize) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{replicas: {replicas},
          selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{nodeName: node, containers: [
            {{name: main, image: app, ports: [{{name: web, containerPort: 8080}}], readinessProbe: {{httpGet: {{port: web}}}}}}]}}}}}}}}\n"
    )
}

/// Stands in for the kubelet. The pods of the app `sick` run, but are not ready.
fn run_pods(plane: &ControlPlane, number: usize) -> Vec<Value> {
    wait_until("the pods exist", || items(plane, "/api/v1/pods").len() == number);
    let running = |(position, pod): (usize, &Value)| {
        let ready = if pod["metadata"]["labels"]["app"] == "sick" { "False" } else { "True" };
        let ip = format!("10.1.0.{}", position + 1);
        let status = json!({"phase": "Running", "podIP": ip, "podIPs": [{"ip": ip}], "conditions": [{"type": "Ready", "status": ready}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod["metadata"]["name"]}, "status": status})
    };
    let pods = items(plane, "/api/v1/pods").iter().enumerate().map(running).collect_vec();
    plane.set_status(&pods);
    pods
}

/// Waits for a finding about each name, and runs every command that they suggest.
fn apply_fixes(plane: &ControlPlane, check: &str, names: &[&str]) {
    let mut findings = Vec::new();
    wait_until("every fault is found", || {
        findings.clone_from(
            plane.scan(&["--check", check, "--grace", "0s"]).exits(0).report()["findings"].as_array().unwrap(),
        );
        let mending = findings.iter().filter(|finding| finding["fix"].as_str().unwrap().contains("  kubectl"));
        findings.len() == names.len()
            && mending.map(|finding| finding["subject"]["name"].as_str().unwrap()).sorted().collect_vec() == names
    });
    for finding in &findings {
        assert!(!plane.shell(finding["verify"].as_str().unwrap()).exits(0).stdout.trim().is_empty(), "{finding:#}");
        let commands = finding["fix"].as_str().unwrap().lines().filter(|line| line.starts_with("  "));
        commands.for_each(|command| drop(plane.shell(command).exits(0)));
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager and kubectl"]
fn claims_bind_once_their_volumes_are_labelled_or_handed_over() {
    let plane = start();
    let pair = |name, volume, claim| {
        let common = format!("storageClassName: {name}, accessModes: [ReadWriteOnce]");
        format!(
            "---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {name}}},
                   spec: {{{common}, capacity: {{storage: 1Gi}}, hostPath: {{path: /{name}}}, {volume}}}}}
---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, spec: {{{common}, resources: {{requests: {{storage: 1Gi}}}}, {claim}}}}}\n"
        )
    };
    plane.apply(&pair("picky", "", "selector: {matchLabels: {tier: fast}}"));
    plane.apply(&pair("again", "claimRef: {namespace: default, name: again, uid: earlier}", ""));
    wait_until("the volume is released", || {
        plane.get("/api/v1/persistentvolumes/again")["status"]["phase"] == "Released"
    });
    apply_fixes(&plane, "pvc-pending", &["again", "picky"]);
    wait_until("the claims are bound", || {
        items(&plane, "/api/v1/persistentvolumeclaims").iter().all(|claim| claim["status"]["phase"] == "Bound")
    });
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager and kubectl"]
fn services_get_endpoints_at_the_port_of_their_pods() {
    let plane = start();
    let service = |name, selector, port| {
        let replicas = usize::from(name != "idle");
        format!(
            "{}---\n{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{selector: {{{selector}}}, ports: [{{{port}}}]}}}}\n",
            deployment(name, replicas)
        )
    };
    plane.apply("{apiVersion: v1, kind: Node, metadata: {name: node}}");
    plane.apply(
        &[
            service("named", "app: named", "port: 80, targetPort: http"),
            service("idle", "app: idle", "port: 8080"),
            service("protocol", "app: protocol", "port: 8080, protocol: UDP"),
            service("selector", "app: selectro", "port: 8080"),
        ]
        .concat(),
    );
    run_pods(&plane, 3);
    apply_fixes(&plane, "service-no-endpoints", &["idle", "named", "protocol", "selector"]);
    run_pods(&plane, 4);
    wait_until("every Service reaches its pod", || {
        let serves = |slice: &&Value| {
            let port = &slice["ports"][0];
            port["port"] == 8080 && port["protocol"] == "TCP" && slice["endpoints"][0]["conditions"]["ready"] == true
        };
        items(&plane, "/apis/discovery.k8s.io/v1/endpointslices").iter().filter(serves).count() == 4
    });
    assert!(plane.scan(&["--check", "service-no-endpoints", "--grace", "0s"]).exits(0).rows().is_empty());
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager and kubectl"]
fn pods_can_be_evicted_once_their_budgets_are_mended() {
    let plane = start();
    let budget = |name, demand| {
        format!(
            "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}}, spec: {{{demand}, selector: {{matchLabels: {{app: {name}}}}}}}}}\n"
        )
    };
    plane.apply(&[deployment("rounded", 3), deployment("single", 1), deployment("sick", 2)].concat());
    wait_until("the account exists", || !items(&plane, "/api/v1/namespaces/default/serviceaccounts").is_empty());
    plane.shell("kubectl run bare --image app --labels app=bare").exits(0);
    let pods = run_pods(&plane, 7);
    let demands = [
        ("bare", "maxUnavailable: 1"),
        ("rounded", "minAvailable: 80%"),
        ("sick", "minAvailable: 1"),
        ("single", "minAvailable: 1"),
    ];
    plane.apply(&demands.map(|(name, demand)| budget(name, demand)).concat());
    wait_until("the budgets are counted", || {
        items(&plane, "/apis/policy/v1/poddisruptionbudgets")
            .iter()
            .all(|budget| budget["status"]["observedGeneration"] == 1)
    });
    assert!(plane.evict_dry_run(&pods).iter().all(Result::is_err));
    apply_fixes(&plane, "pdb-blocks-drain", &demands.map(|(name, _)| name));
    wait_until("every pod can be evicted", || plane.evict_dry_run(&pods).iter().all(Result::is_ok));
}
