//! The real scheduler and admission plugins turn pods down, and the report's own commands get them through.

use serde_json::{Value, json};
use testbed::{ControlPlane, Options, objects, wait_until};

const SETTING: &str = "
- {apiVersion: v1, kind: Namespace, metadata: {name: small}}
- {apiVersion: v1, kind: Namespace, metadata: {name: floor}}
- {apiVersion: v1, kind: Namespace, metadata: {name: capped}}
- {apiVersion: v1, kind: Namespace, metadata: {name: ratio}}
- {apiVersion: v1, kind: Namespace, metadata: {name: zoned, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=main}}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 0}
";

const RANGES: [(&str, &str); 4] = [
    ("small", "default: {memory: 100Mi}"),
    ("floor", "min: {memory: 300Mi}"),
    ("capped", "max: {cpu: 100m}"),
    ("ratio", "maxLimitRequestRatio: {cpu: '1.5'}"),
];

/// Its namespace and name, the fields of its pods' spec, and the start of its cause.
const FAULTS: &[(&str, &str, &str, &str)] = &[
    ("default", "typo", "nodeSelector: {pool: mian}", "no node matches node selector"),
    ("default", "intolerant", "nodeSelector: {pool: storage}", "taint"),
    ("default", "waiting", "nodeSelector: {pool: spare}", "the nodes that could take the pods are cordoned"),
    (
        "default",
        "huge",
        "nodeSelector: {pool: tiny}, initContainers: [{name: init, image: a, resources: {requests: {cpu: 3}}}]",
        "no node has enough cpu",
    ),
    (
        "default",
        "spread",
        "nodeSelector: {zoned: ''}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: pool, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}]",
        "a topology spread",
    ),
    ("default", "hasty", "priorityClassName: urgnet", "PriorityClass"),
    ("zoned", "astray", "nodeSelector: {pool: storage}", "the node selector conflicts"),
    ("small", "hungry", "", "the default memory limit of LimitRange"),
    ("floor", "modest", "", "the pod is below the memory minimum"),
    ("capped", "greedy", "", "the pod exceeds the cpu maximum"),
    ("ratio", "bursty", "", "the pod exceeds the cpu maxLimitRequestRatio"),
];

fn node(pool: &str, cpu: u8, spec: &Value) -> Value {
    let mut labels = json!({"pool": pool, "kubernetes.io/hostname": pool});
    labels["zoned"] = matches!(pool, "main" | "storage").then_some("").into();
    labels.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    let room = json!({"cpu": cpu, "memory": "64Gi", "pods": 110});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": pool, "labels": labels}, "spec": spec, "status": {"allocatable": room}})
}

fn deployment(namespace: &str, name: &str, pod: &str) -> String {
    let replicas = if name == "spread" { 2 } else { 1 };
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{namespace: {namespace}, name: {name}}}, spec: {{replicas: {replicas},
          strategy: {{type: Recreate}}, selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{
            terminationGracePeriodSeconds: 0,
            containers: [{{name: main, image: app, resources: {{requests: {{cpu: 50m, memory: 200Mi}}, limits: {{cpu: 200m}}}}}}], {pod}}}}}}}}}\n"
    )
}

fn run_fixes(plane: &ControlPlane, findings: &Value) {
    for finding in findings.as_array().unwrap() {
        plane.shell(finding["verify"].as_str().unwrap()).exits(0);
        for command in finding["fix"].as_str().unwrap().lines().filter(|line| line.starts_with("  ")) {
            plane.shell(command).exits(0);
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn each_family_of_fix_gets_the_pods_a_node() {
    let apiserver = &["--enable-admission-plugins=PodNodeSelector"];
    let plane = ControlPlane::start_with(Options { apiserver, controller_manager: Some(&[]), scheduler: Some(&[]) });
    plane.create(&objects(SETTING));
    let tainted = json!({"taints": [{"key": "disks", "effect": "NoSchedule"}]});
    plane.create(&[
        node("main", 16, &json!({})),
        node("storage", 4, &tainted),
        node("spare", 4, &json!({"unschedulable": true})),
        node("tiny", 2, &json!({"taints": []})),
    ]);
    let range = |(namespace, item)| {
        format!(
            "---\n{{apiVersion: v1, kind: LimitRange, metadata: {{namespace: {namespace}, name: bounds}}, spec: {{limits: [{{type: Container, {item}}}]}}}}\n"
        )
    };
    plane.apply(&RANGES.map(range).concat());
    let on_main = |pod: &str| {
        if pod.contains("nodeSelector") { pod.to_owned() } else { format!("nodeSelector: {{pool: main}}, {pod}") }
    };
    plane.apply(
        &FAULTS.iter().map(|(namespace, name, pod, _)| deployment(namespace, name, &on_main(pod))).collect::<String>(),
    );

    let scan = || {
        plane
            .scan(&["--grace", "0s", "--check", "admission-*,pod-unschedulable,scheduling-will-fail"])
            .exits(0)
            .report()["findings"]
            .take()
    };
    let is_found = |findings: &Value, name: &str, cause: &str| {
        findings
            .as_array()
            .unwrap()
            .iter()
            .any(|each| each["subject"]["name"] == name && each["cause"].as_str().unwrap().starts_with(cause))
    };
    let mut findings = Value::Null;
    wait_until("every fault is found", || {
        findings = scan();
        findings.as_array().unwrap().len() == FAULTS.len()
            && FAULTS.iter().all(|(_, name, _, cause)| is_found(&findings, name, cause))
    });
    run_fixes(&plane, &findings);
    let all_placed = |expected: usize| {
        let pods = plane.get("/api/v1/pods")["items"].take();
        let pods = pods.as_array().unwrap();
        pods.len() == expected && pods.iter().all(|pod| pod["spec"]["nodeName"].is_string()) && scan() == json!([])
    };
    wait_until("every pod has a node", || all_placed(FAULTS.len() + 1));

    // A prediction, and its fix, hold when the pods really are replaced.
    plane.kubectl(["taint", "node", "tiny", "retired:NoSchedule"]).exits(0);
    let findings = scan();
    assert!(findings[0]["check"] == "scheduling-will-fail" && is_found(&findings, "huge", "taint"), "{findings:#}");
    plane.kubectl(["delete", "pods", "-l", "app=huge"]).exits(0);
    wait_until("the prediction has come true", || scan()[0]["check"] == "pod-unschedulable");
    run_fixes(&plane, &findings);
    wait_until("it has a node again", || all_placed(FAULTS.len() + 1));

    // With one node, a pod that keeps away from its like cannot surge.
    let apart =
        "nodeSelector: {pool: main}, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: pool, labelSelector: {matchLabels: {app: alone}}}]}}";
    plane.apply(&deployment("default", "alone", apart).replace("Recreate", "RollingUpdate"));
    wait_until("it has a node", || all_placed(FAULTS.len() + 2));
    let mut old = plane.get("/api/v1/pods?labelSelector=app%3Dalone")["items"][0].take();
    old["kind"] = "Pod".into();
    old["apiVersion"] = "v1".into();
    old["status"] = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    plane.set_status(&[old]);
    plane.kubectl(["rollout", "restart", "deployment/alone"]).exits(0);
    wait_until("the rollout is stuck", || is_found(&scan(), "alone", "required pod anti-affinity"));
    run_fixes(&plane, &scan());
    wait_until("the new pod has taken the old one's place", || all_placed(FAULTS.len() + 2));
}
