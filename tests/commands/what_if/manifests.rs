//! `apply` and `delete`.

use serde_json::{Value, json};
use testbed::objects;

use super::cluster::{Answer, Cluster, manifest};
use super::{APART, NONE, cpus};

fn deployment(name: &str, replicas: usize, spec: &str) -> Value {
    manifest("Deployment", name, replicas, spec)
}

#[test]
fn manifests_share_the_nodes_and_the_quota() {
    let cluster = Cluster::new().deployment("web", "ab", &cpus(3));
    let (one, two) = (deployment("one", 1, &cpus(3)), deployment("two", 1, &cpus(3)));
    assert_eq!(
        cluster.apply(std::slice::from_ref(&one)).sentence(),
        "Applying Deployment shop/one would create 1 pod: 1 finds a node."
    );
    assert_eq!(cluster.apply(&[one.clone(), two.clone()]).findings(), ["two scheduling-will-fail atOnce"]);
    let smaller = deployment("web", 2, &cpus(1));
    assert_eq!(cluster.apply(&[one.clone(), two.clone(), smaller.clone()]).findings(), NONE);

    let cluster =
        cluster.with("kind: ResourceQuota, metadata: {name: cpu}, spec: {hard: {cpu: 9}}, status: {used: {cpu: 9}}");
    assert_eq!(cluster.apply(&[one.clone(), two.clone()]).findings(), ["two admission-will-refuse atOnce"]);
    assert_eq!(cluster.apply(&[one, two, smaller]).findings(), NONE);
}

#[test]
fn a_manifest_that_differs_only_by_defaults_starts_no_pod() {
    let stored = "restartPolicy: Always, containers: [{name: main, image: app, resources: {requests: {cpu: 500m}},
                  ports: [{containerPort: 80, protocol: TCP}], readinessProbe: {httpGet: {port: 80, scheme: HTTP},
                  periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3, successThreshold: 1}}]";
    let written =
        "containers: [{name: main, image: app, resources: {requests: {cpu: 0.5}}, ports: [{containerPort: 80}],
                   readinessProbe: {httpGet: {port: 80}}}]";
    let cluster = Cluster::new().deployment("web", "ab", stored);
    assert_eq!(
        cluster.apply(&[deployment("web", 2, written)]).sentence(),
        "Applying Deployment shop/web starts no pod."
    );
    cluster.apply(&[deployment("web", 3, written)]).assert_says("would create 1 pod");
    cluster.apply(&[deployment("web", 2, &written.replace("app", "newer"))]).assert_says("would create 2 pods");
}

#[test]
fn replicas_decide_whether_a_budget_blocks_drains() {
    let cluster = |nodes| Cluster::new().deployment("web", nodes, "").budget("web", "minAvailable: 1");
    assert_eq!(cluster("ab").apply(&[deployment("web", 1, "")]).findings(), ["web pdb-blocks-drain atOnce"]);
    assert_eq!(cluster("a").apply(&[deployment("web", 2, "")]).resolved(), ["web pdb-blocks-drain"]);
    assert_eq!(cluster("a").what_if("delete pdb web -n shop").resolved(), ["web pdb-blocks-drain"]);
    let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}";
    assert_eq!(
        Cluster::new().deployment("web", "ab", "").apply(&objects(budget)).findings(),
        ["web pdb-blocks-drain atOnce"]
    );
    assert_eq!(Cluster::new().deployment("web", "abc", "").apply(&objects(budget)).findings(), NONE);
}

#[test]
fn a_fix_can_be_tried() {
    let pending = Cluster::new().deployment("web", "-", &cpus(5));
    assert_eq!(
        pending.apply(&[deployment("web", 1, &cpus(4))]).resolved(),
        ["web pod-unschedulable", "web workload-unavailable"]
    );
    let too_little = pending.apply(&[deployment("web", 1, &cpus(6))]);
    assert!(too_little.resolved().is_empty() && too_little.findings() == ["web scheduling-will-fail atOnce"]);
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "d"}, "status": {"allocatable": {"cpu": 8, "pods": 110}}});
    assert_eq!(pending.apply(&[node]).resolved().len(), 2);

    let message =
        r#"pods "web-" is forbidden: error looking up service account shop/app: serviceaccount "app" not found"#;
    let refused = Cluster::new().deployment("web", "", "serviceAccountName: app").and(&format!(
        "spec: {{replicas: 1}}, status: {{conditions: [{{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: '{message}'}}]}}"
    ));
    let account = |name| [json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})];
    assert!(refused.apply(&account("app")).resolved().contains(&"web admission-refused".to_owned()));
    assert_eq!(refused.apply(&account("other")).resolved(), NONE);
}

#[test]
fn what_is_deleted_is_certainly_gone() {
    let cluster = Cluster::new()
        .deployment("web", "a", "serviceAccountName: app, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
        .with("kind: ServiceAccount, metadata: {name: app}")
        .with("kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk}, status: {phase: Bound}")
        .with("kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}")
        .with("apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}");
    let account = cluster.what_if("delete sa/app -n shop");
    assert_eq!(account.findings(), ["web admission-will-refuse nextRestart"]);
    assert_eq!(account.0["findings"][0]["severity"], "high");
    assert_eq!(cluster.what_if("-n shop delete sa default").findings(), NONE);
    let claim = cluster.what_if("delete pvc data -n shop");
    assert_eq!(claim.findings(), ["web scheduling-will-fail nextRestart"]);
    claim.assert_says("would be lost: shop/data");
    assert_eq!(cluster.what_if("delete svc web -n shop").findings(), ["web ingress-backend-missing atOnce"]);
    assert!(
        cluster.what_if("delete deploy web -n shop").findings().contains(&"web service-no-endpoints atOnce".to_owned())
    );
    assert_eq!(
        cluster.what_if("delete pods -l app=web -A").sentence(),
        "Deleting Pod shop/web-0 restarts 1 pod: 1 finds a node."
    );
    cluster
        .what_if("delete pods -A --field-selector spec.nodeName=a,status.phase!=Failed")
        .assert_says("Deleting Pod shop/web-0 ");
    let namespace = cluster.what_if("delete ns shop");
    assert!(namespace.findings().is_empty() && namespace.says("ends 1 running pod"));
}

#[test]
fn a_rolling_update_needs_a_place_for_its_extra_pod() {
    let newer = |spec: &str, strategy| {
        let mut manifest = deployment("web", 3, spec);
        manifest["spec"]["template"]["spec"]["containers"][0]["image"] = "newer".into();
        manifest["spec"]["strategy"] = strategy;
        [manifest]
    };
    let cluster = Cluster::new().deployment("web", "abc", APART);
    assert_eq!(cluster.apply(&newer(APART, Value::Null)).findings(), ["web rollout-stalled atOnce"]);
    assert_eq!(cluster.apply(&newer(APART, json!({"rollingUpdate": {"maxUnavailable": 1}}))).findings(), NONE);
    let by_revision = APART.replace("labelSelector", "matchLabelKeys: [pod-template-hash], labelSelector");
    assert_eq!(Cluster::new().deployment("web", "abc", "").apply(&newer(&by_revision, Value::Null)).findings(), NONE);
    let quota = |pods| {
        let quota = format!("kind: ResourceQuota, metadata: {{name: size}}, spec: {{hard: {{pods: {pods}}}}}");
        Cluster::new().deployment("web", "abc", "").with(&quota)
    };
    quota(3).apply(&newer("", Value::Null)).assert_says("ResourceQuota shop/size has no room");
    assert_eq!(quota(4).apply(&newer("", Value::Null)).findings(), NONE);
    quota(4).apply(&[deployment("web", 6, "")]).assert_says("3 pods: 1 finds a node, 2 are refused");
}

#[test]
fn a_raised_quota_cures_only_as_many_as_it_has_room_for() {
    let message = r#"pods "x" is forbidden: exceeded quota: size, requested: pods=1, used: pods=0, limited: pods=0"#;
    let refused = format!(
        "spec: {{replicas: 1}}, status: {{conditions: [{{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: '{message}'}}]}}"
    );
    let quota = |pods| {
        format!("apiVersion: v1, kind: ResourceQuota, metadata: {{name: size}}, spec: {{hard: {{pods: {pods}}}}}")
    };
    let cluster =
        Cluster::new().deployment("one", "", "").and(&refused).deployment("two", "", "").and(&refused).with(&quota(0));
    let answer = cluster.apply(&objects(&format!("{{{}}}", quota(1))));
    assert_eq!(answer.resolved().iter().filter(|row| row.ends_with("admission-refused")).count(), 1);
    answer.assert_says("would create 1 pod: 1 finds a node");
}

#[test]
fn new_claims_need_a_class_or_a_free_volume() {
    let class = |name, provisioner| {
        format!(
            "apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}, provisioner: {provisioner}"
        )
    };
    let cluster = Cluster::new()
        .with(&class("cloud", "disk.example.com"))
        .with(&class("local", "kubernetes.io/no-provisioner"))
        .with("kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: local}");
    let apply = |class: Option<&str>, replicas| {
        let mut set = manifest("StatefulSet", "db", replicas, "");
        set["spec"]["volumeClaimTemplates"] =
            json!([{"metadata": {"name": "data"}, "spec": {"storageClassName": class}}]);
        cluster.apply(&[set])
    };
    for (class, replicas) in [(Some("cloud"), 2), (Some("local"), 1), (None, 2)] {
        assert_eq!(apply(class, replicas).findings(), NONE);
    }
    assert_eq!(
        apply(Some("local"), 2).sentence(),
        "Applying StatefulSet shop/db would create 2 pods: 1 finds a node, 1 does not."
    );
    assert_eq!(apply(Some("local"), 2).findings(), ["db scheduling-will-fail atOnce"]);
    apply(Some("clowd"), 2).assert_says("StorageClass clowd is not in this input");
}

#[test]
fn what_a_manifest_cannot_show_is_said() {
    let cluster = Cluster::new().deployment("web", "a", "hostPID: true, tolerations: [{key: old, operator: Exists}]");
    let cluster = cluster.edit("shop", "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}");
    cluster.apply(&[deployment("web", 1, "")]).assert_says("tolerations of Deployment shop/web");
    let same = cluster.apply(&[deployment("web", 1, "hostPID: true, tolerations: [{key: old, operator: Exists}]")]);
    same.assert_says("A restart would trigger a fault that `scan` reports in Deployment shop/web.");
}

#[test]
fn a_daemon_set_that_selects_no_node_is_a_finding() {
    let cluster = Cluster::new().workload("DaemonSet", "agent", "abc", "");
    let apply = |zone| cluster.apply(&[manifest("DaemonSet", "agent", 0, &format!("nodeSelector: {{zone: {zone}}}"))]);
    assert_eq!(apply("z").findings(), ["agent workload-unavailable atOnce"]);
    assert_eq!(apply("a").findings(), NONE);
}

#[test]
fn deleting_a_default_scc_cures_nothing() {
    let sample = testbed::samples("openshift.yaml");
    let run = testbed::run(["what-if", "--from", sample.to_str().unwrap(), "-o", "json", "delete", "scc", "--all"]);
    let answer = Answer(run.report());
    assert!(answer.findings().iter().any(|row| row.contains("admission-will-refuse")), "{:?}", answer.findings());
    assert!(!answer.resolved().iter().any(|row| row.contains("admission")), "{:?}", answer.resolved());
}

#[test]
fn a_new_chart_is_judged_as_a_whole_and_fixed_in_its_file() {
    let budget = |least| {
        objects(&format!(
            "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: web}}, spec: {{minAvailable: {least}, selector: {{matchLabels: {{app: web}}}}}}}}"
        ))
        .remove(0)
    };
    let cluster = Cluster::new().deployment("other", "a", "");
    assert_eq!(cluster.apply(&[deployment("web", 2, ""), budget(1)]).findings(), NONE);
    let answer = cluster.apply(&[deployment("web", 2, "nodeSelector: {zone: z}"), budget(2)]);
    assert_eq!(answer.findings(), ["web pdb-blocks-drain atOnce", "web scheduling-will-fail atOnce"]);
    for finding in answer.0["findings"].as_array().unwrap() {
        assert_eq!(finding["location"]["path"], "new.json");
        assert!(!finding["fix"].to_string().contains("kubectl"), "{finding}");
    }
}

#[test]
fn a_rollout_is_judged_at_its_new_size_and_a_new_strategy_frees_it() {
    let newer = deployment("web", 3, &format!("{APART}, hostPID: true"));
    assert_eq!(
        Cluster::new().deployment("web", "ab", APART).apply(&[newer]).findings(),
        ["web rollout-stalled atOnce"]
    );
    let stuck =
        Cluster::new().deployment("web", "abc-", APART).and("spec: {replicas: 3}, status: {updatedReplicas: 1}");
    let mut freed = deployment("web", 3, APART);
    assert_eq!(stuck.apply(std::slice::from_ref(&freed)).resolved(), NONE);
    freed["spec"]["strategy"] = json!({"rollingUpdate": {"maxUnavailable": 1}});
    assert!(stuck.apply(&[freed]).resolved().contains(&"web pod-unschedulable".to_owned()));
}

#[test]
fn a_service_is_compared_with_the_template_that_rolls_out() {
    let ports =
        |name| format!("containers: [{{name: main, image: app, ports: [{{name: {name}, containerPort: 80}}]}}]");
    let service = |port| {
        format!(
            "apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{selector: {{app: web}}, ports: [{{port: 80, targetPort: {port}}}]}}"
        )
    };
    let written = |port| objects(&format!("{{{}}}", service(port))).remove(0);
    let cluster = Cluster::new().deployment("web", "ab", &ports("old")).with(&service("old"));
    assert_eq!(cluster.apply(&[deployment("web", 2, &ports("new")), written("new")]).findings(), NONE);
    assert_eq!(cluster.apply(&[deployment("web", 2, &ports("new"))]).findings(), ["web service-no-endpoints atOnce"]);
    let daemon = [manifest("DaemonSet", "web", 0, &ports("new")), written("new")];
    assert_eq!(Cluster::new().deployment("other", "a", "").apply(&daemon).findings(), NONE);
}

#[test]
fn a_new_autoscaler_needs_its_target() {
    let scaler = |target| {
        objects(&format!(
            "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}}, spec: {{scaleTargetRef: {{kind: Deployment, name: {target}}}}}}}"
        ))
    };
    let cluster = Cluster::new().deployment("web", "a", "");
    assert_eq!(cluster.apply(&scaler("web")).findings(), NONE);
    assert_eq!(cluster.apply(&scaler("wbe")).findings(), ["web hpa-broken atOnce"]);
}
