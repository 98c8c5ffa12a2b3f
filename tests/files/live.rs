//! One real cluster gives the same findings live, from a snapshot and from kubectl's output.

use serde_json::Value;
use testbed::{ControlPlane, Run, objects};

use crate::generate;
use crate::support::{Folder, scan};

/// Ages in messages depend on when the cluster was read.
fn findings(run: Run) -> Vec<[Value; 4]> {
    let report = run.exits(0).report();
    let facts = |finding: &Value| ["check", "subject", "severity", "cause"].map(|field| finding[field].clone());
    report["findings"].as_array().unwrap().iter().map(facts).collect()
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
fn live_snapshot_and_kubectl_agree() {
    let server = ControlPlane::start();
    server.load([generate::cluster(1), objects(include_str!("live.yaml"))].concat());
    let live = findings(server.scan(&[]));
    for check in ["uid-root", "daemonset-untolerated", "node-pinned", "pv-recycle-failed", "admission-will-refuse"] {
        assert!(live.iter().any(|[found, ..]| found == check), "no {check} in {live:?}");
    }

    let folder = Folder::new();
    let mut snapshot = testbed::command(["snapshot"]);
    Run::from(snapshot.arg(folder.path("saved")).env("KUBECONFIG", server.kubeconfig()).output().unwrap()).exits(0);
    assert_eq!(findings(folder.scan(&["saved"])), live);

    let listable = server.kubectl(["api-resources", "--verbs=list", "-o", "name"]).exits(0).stdout;
    let kinds = listable.lines().filter(|kind| *kind != "componentstatuses").collect::<Vec<_>>().join(",");
    for format in ["json", "yaml"] {
        let saved = server.kubectl(["get", &kinds, "-A", "-o", format, "--show-managed-fields"]).exits(0);
        assert_eq!(findings(scan("dump", saved.stderr + &saved.stdout)), live, "{format}");
    }
}
