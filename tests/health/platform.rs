//! OpenShift's, OLM's and the Gateway API's kinds on a real API server, scanned under the shipped role.

use testbed::{ControlPlane, objects, run};

use crate::report::{findings, lines, links};
use crate::stage::definition;

const KINDS: [(&str, &str, &str, &str); 11] = [
    ("ClusterVersion", "config.openshift.io", "v1", "Cluster"),
    ("ClusterOperator", "config.openshift.io", "v1", "Cluster"),
    ("MachineConfigPool", "machineconfiguration.openshift.io", "v1", "Cluster"),
    ("Route", "route.openshift.io", "v1", "Namespaced"),
    ("HTTPRoute", "gateway.networking.k8s.io", "v1", "Namespaced"),
    // Not the version that a scan asks for first.
    ("TLSRoute", "gateway.networking.k8s.io", "v1", "Namespaced"),
    ("Subscription", "operators.coreos.com", "v1alpha1", "Namespaced"),
    ("InstallPlan", "operators.coreos.com", "v1alpha1", "Namespaced"),
    ("ClusterServiceVersion", "operators.coreos.com", "v1alpha1", "Namespaced"),
    ("CatalogSource", "operators.coreos.com", "v1alpha1", "Namespaced"),
    ("OperatorGroup", "operators.coreos.com", "v1", "Namespaced"),
];

const EXPECTED: &str = "
    machineconfigpool-degraded master
    clusteroperator-degraded machine-config <- machineconfigpool-degraded master
    clusterversion-failing version <- clusteroperator-degraded machine-config
    route-not-admitted latecomer
    route-not-admitted barred
    route-not-admitted astray
    subscription-failed recreated
    subscription-failed planned
    subscription-failed cut-off
    subscription-failed ungrouped
    subscription-failed by-hand.v1
    toleration-not-propagated manager";

#[test]
#[ignore = "needs a control plane"]
fn the_platforms_faults_are_found_under_the_shipped_role_and_in_snapshots() {
    let plane = ControlPlane::start();
    plane.create(&KINDS.map(definition));
    plane.create(&objects(include_str!("platform.yaml")));
    plane.apply(include_str!("../../deploy/base/role.yaml"));
    plane.kubectl(["create", "clusterrolebinding", "audit", "--clusterrole=cluster-audit", "--user=auditor"]).exits(0);
    plane.wait_for_permission("auditor", "list pods -A", true);

    // Creation times cannot be backdated.
    let flags = ["--grace", "0s", "--skip-check", "workload-*"];
    let report = plane.scan(&[&["--as", "auditor"], &flags[..]].concat()).exits(0).report();
    assert_eq!(links(&report), lines(EXPECTED));
    assert_eq!(report["clusters"][0]["objects"]["ClusterServiceVersion"], 3, "the server leaves out the copy");
    for finding in findings(&report) {
        let shown = plane.shell(finding["verify"].as_str().unwrap());
        assert!(shown.code == 0 && !shown.stdout.trim().is_empty(), "{finding:#}\n{shown:?}");
    }

    for (name, redact) in [("plain.snapshot", &[][..]), ("redacted.snapshot", &["--redact"])] {
        let path = plane.folder().join(name);
        let path = path.to_str().unwrap();
        let mut snapshot = testbed::command([&["snapshot", path], redact].concat());
        assert!(snapshot.env("KUBECONFIG", plane.kubeconfig()).output().unwrap().status.success());
        let saved = run([&["scan", "-o", "json", path], &flags[..]].concat()).exits(0).report();
        assert_eq!(links(&saved), lines(EXPECTED));
        let text = saved.to_string();
        for cause in
            ["holder already claims the host", "disks.v1 was left behind", "index does not answer", "no OperatorGroup"]
        {
            assert!(text.contains(cause), "{name} lacks {cause}");
        }
        assert_eq!(text.contains("initech"), redact.is_empty(), "{text}");
    }

    let pool = findings(&report).iter().find(|finding| finding["subject"]["name"] == "master").unwrap();
    plane.shell(pool["fix"].as_str().unwrap().lines().last().unwrap()).exits(0);
    assert!(plane.scan(&["--check", "machineconfigpool-*"]).exits(0).rows().is_empty());
}
