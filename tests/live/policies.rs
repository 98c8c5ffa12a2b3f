//! What a scan with policies asks the server for, and the rights that it needs.

use std::collections::BTreeSet;

use testbed::{ControlPlane, Run, command, definition, objects};

const POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: named}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [networkpolicies]}
      - {apiGroups: [example.com], apiVersions: ['*'], operations: [UPDATE], resources: ['*']}
      - {apiGroups: [autoscaling], apiVersions: [v1], operations: [CREATE], resources: [horizontalpodautoscalers]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [replicasets]}
      - {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets, configmaps]}
  validations:
    - expression: object.apiVersion.endsWith('/v1') && !object.metadata.name.startsWith('bad')
";

const OBJECTS: &str = "
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: bad, namespace: default}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: good, namespace: default}}
- {apiVersion: example.com/v1, kind: Store, metadata: {name: bad}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: good, namespace: default},
   spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: bad-1
    namespace: default
    labels: {pod-template-hash: '1'}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: a, controller: true}]
  spec:
    selector: {matchLabels: {a: b}}
    template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
";

#[test]
#[ignore = "needs a control plane"]
fn any_kind_is_read_once_in_the_version_that_the_policy_names() {
    let plane = ControlPlane::start();
    plane.create(&[definition("example.com/v1", "Store", "Cluster", false)]);
    plane.create(&objects(OBJECTS));
    let policy = plane.folder().join("policy.yaml").display().to_string();
    std::fs::write(&policy, POLICY).unwrap();
    let lists = |skipped| {
        let requests = plane.requests_from("cluster-audit").into_iter().skip(skipped);
        requests.filter_map(|each| Some(each.strip_prefix("list ")?.split('?').next()?.to_owned())).collect::<Vec<_>>()
    };

    let plain = plane.scan(&[]).exits(0).rows();
    let (mut expected, so_far) = (lists(0), plane.requests_from("cluster-audit").len());
    let (found, others): (Vec<_>, Vec<_>) =
        plane.scan(&["--policy", &policy]).exits(0).rows().into_iter().partition(|row| row.starts_with("policy/"));
    assert_eq!(
        found,
        ["Deployment default/web", "NetworkPolicy default/bad", "Store /bad"].map(|row| format!("policy/named {row}"))
    );
    assert_eq!(others, plain);
    let more =
        ["autoscaling/v1/horizontalpodautoscalers", "example.com/v1/stores", "networking.k8s.io/v1/networkpolicies"];
    expected.extend(more.map(|path| format!("/apis/{path}")));
    assert_eq!(
        (lists(so_far).len(), BTreeSet::from_iter(lists(so_far))),
        (expected.len(), BTreeSet::from_iter(expected))
    );

    let auditor = plane.kubeconfig_for_user("auditor");
    let run = |kubeconfig: &std::path::Path, words: &[&str]| -> Run {
        command(words)
            .args(["--policy", &policy, "--check", "policy/*"])
            .env("KUBECONFIG", kubeconfig)
            .output()
            .unwrap()
            .into()
    };
    let scan = || run(&auditor, &["scan", "-o", "json"]);
    assert!(scan().exits(3).status("policy/named").1.contains("is missing"));
    plane.apply(&run(&auditor, &["rbac"]).exits(0).stdout);
    plane.kubectl(["create", "clusterrolebinding", "audit", "--clusterrole=cluster-audit", "--user=auditor"]).exits(0);
    plane.wait_for_permission("auditor", "list networkpolicies -A", true);
    let limited = scan().exits(0);
    assert_eq!(limited.rows(), found[..2]);
    assert!(limited.report()["clusters"][0]["notExamined"].to_string().contains("stores.example.com"));
    plane.apply(&run(&plane.kubeconfig(), &["rbac", "--discover"]).exits(0).stdout);
    plane.wait_for_permission("auditor", "list stores", true);
    assert_eq!(scan().exits(0).rows(), found);
}

#[test]
#[ignore = "needs a control plane"]
fn a_binding_is_told_from_a_pod_that_named_its_node() {
    let plane = ControlPlane::start();
    plane.create(&objects(
        "
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}
- {apiVersion: v1, kind: Pod, metadata: {name: scheduled, namespace: default}, spec: {containers: [{name: a, image: a}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: pinned, namespace: default}, spec: {nodeName: a, containers: [{name: a, image: a}]}}",
    ));
    let binding = "apiVersion: v1\nkind: Binding\nmetadata: {name: scheduled, namespace: default}\ntarget: {name: a}";
    plane.kubectl_stdin(["create", "-f", "-"], binding).exits(0);
    let path = plane.folder().join("policy.yaml").display().to_string();
    let (start, _) = POLICY.split_once("object.apiVersion").unwrap();
    std::fs::write(&path, start.replace("secrets, configmaps", "pods") + "has(object.spec.nodeName) == false").unwrap();
    let scan = plane.scan(&["--policy", &path, "--check", "policy/*"]).exits(0);
    assert_eq!(scan.rows(), ["policy/named Pod default/pinned"]);
    assert!(!scan.stdout.contains("could not judge"));
}
