//! SCCs as custom resources of a real API server, which knows their RBAC and stores the fixes, but does not apply them.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Run, command, run, samples};

const CHECKS: &str = "--check=admission-will-refuse,scc-*";

fn openshift() -> ControlPlane {
    let plane = ControlPlane::start();
    plane.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
          metadata: {name: securitycontextconstraints.security.openshift.io},
          spec: {group: security.openshift.io, scope: Cluster, names: {plural: securitycontextconstraints, kind: SecurityContextConstraints},
            versions: [{name: v1, served: true, storage: true,
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}",
    );
    plane.load_file(samples("openshift.yaml"));
    plane
}

fn rows(plane: &ControlPlane) -> Vec<Value> {
    let listing = Run::from(command(["scc", "-o", "json"]).env("KUBECONFIG", plane.kubeconfig()).output().unwrap());
    listing.exits(0).report()["rows"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs a control plane and kubectl"]
fn the_shipped_role_is_enough_and_each_patch_clears_its_finding() {
    let plane = openshift();
    plane.apply(&run(["rbac"]).exits(0).stdout);
    plane.kubectl(["create", "clusterrolebinding", "audit", "--clusterrole=cluster-audit", "--user=auditor"]).exits(0);
    plane.wait_for_permission("auditor", "list clusterroles", true);
    let edit = r#"{"allowHostPorts":true,"fsGroup":{"ranges":[{"min":1,"max":9}]}}"#;
    plane.kubectl(["patch", "securitycontextconstraints/restricted", "--type=merge", "-p", edit]).exits(0);

    let scan = || plane.scan(&[CHECKS, "--as", "auditor"]).exits(0);
    let expected = [
        "admission-will-refuse Deployment depot/proxy",
        "scc-default-modified SecurityContextConstraints /restricted",
        "scc-will-change StatefulSet depot/ledger",
    ];
    assert_eq!(scan().rows(), expected);
    for finding in scan().report()["findings"].as_array().unwrap() {
        assert!(!plane.shell(finding["verify"].as_str().unwrap()).exits(0).stdout.is_empty(), "{finding:#}");
        plane.shell(finding["fix"].as_str().unwrap().lines().find(|line| line.starts_with("  ")).unwrap()).exits(0);
    }
    assert_eq!(scan().rows(), [""; 0]);
    assert!(rows(&plane).iter().all(|row| row["scc"] == "restricted-v2"));
}

/// Each namespace has a workload that only `privileged` admits, and a binding that may or may not give it that.
#[test]
#[ignore = "needs a control plane and kubectl"]
fn we_agree_with_the_authorizer_on_who_may_use_an_scc() {
    let (plane, random) = (openshift(), &mut Rng::with_seed(1));
    let names = (0..200).map(|number| format!("n{number}")).collect_vec();
    let ranges = json!({"openshift.io/sa.scc.uid-range": "5000/10", "openshift.io/sa.scc.mcs": "s0:c1,c2"});
    let namespace =
        |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": ranges}});
    plane.create(&names.iter().map(namespace).collect_vec());
    plane.create(&names.iter().flat_map(|name| with_random_grant(name, random)).collect_vec());
    // Bindings reach the authorizer in order.
    plane.kubectl(["create", "clusterrolebinding", "last", "--clusterrole=cluster-admin", "--user=last"]).exits(0);
    plane.kubectl(["create", "rolebinding", "last", "--clusterrole=cluster-admin", "--user=later"]).exits(0);
    for user in ["last", "later"] {
        plane.wait_for_permission(user, "list pods", true);
    }

    let review = |name: &String| {
        json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {
            "user": format!("system:serviceaccount:{name}:app"),
            "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{name}")],
            "resourceAttributes": {"namespace": name, "verb": "use", "group": "security.openshift.io",
                "resource": "securitycontextconstraints", "name": "privileged"},
        }})
    };
    let answers = plane.create(&names.iter().map(review).collect_vec());
    let allowed = names.iter().zip(answers).filter(|(_, answer)| answer["status"]["allowed"] == true);
    let admitted = rows(&plane).into_iter().filter(|row| row["scc"] == "privileged");
    let admitted = admitted.map(|row| row["namespace"].as_str().unwrap().to_owned()).collect_vec();
    assert_eq!(admitted, allowed.map(|(name, _)| name.clone()).sorted().collect_vec());
    assert!((20..180).contains(&admitted.len()), "a lopsided sample proves little");
}

fn with_random_grant(name: &str, random: &mut Rng) -> [Value; 3] {
    let mut one =
        |right: &[&str], wrong: &str| if random.u8(..8) == 0 { json!([wrong]) } else { json!([random.choice(right)]) };
    let mut rule = json!({
        "verbs": one(&["use", "*"], "get"), "apiGroups": one(&["security.openshift.io", "*"], ""),
        "resources": one(&["securitycontextconstraints", "*"], "pods"), "resourceNames": one(&["privileged"], "*"),
    });
    if random.bool() {
        rule["resourceNames"] = Value::Null;
    }
    let (kind, binding) = random
        .choice([("Role", "RoleBinding"), ("ClusterRole", "RoleBinding"), ("ClusterRole", "ClusterRoleBinding")])
        .unwrap();
    let subject = random.choice([
        json!({"kind": "ServiceAccount", "name": "app", "namespace": if binding == "RoleBinding" { "" } else { name }}),
        json!({"kind": "ServiceAccount", "name": "app", "namespace": "elsewhere"}),
        json!({"kind": "User", "name": format!("system:serviceaccount:{name}:app")}),
        json!({"kind": "User", "name": "app"}),
        json!({"kind": "Group", "name": format!("system:serviceaccounts:{name}")}),
    ]);
    let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name, "namespace": name}));
    let spec = json!({"serviceAccountName": "app", "restartPolicy": "Never", "hostPID": true, "containers": [{"name": "main", "image": "app"}]});
    [
        json!({"apiVersion": rbac, "kind": kind, "metadata": metadata, "rules": [rule]}),
        json!({"apiVersion": rbac, "kind": binding, "metadata": metadata, "roleRef": {"kind": kind, "name": name}, "subjects": [subject]}),
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": {"spec": spec}}}),
    ]
}
