//! What a scan reads, and what it never does.

use std::fs::{self, File};
use std::io;

use flate2::read::GzDecoder;
use serde_json::json;
use testbed::{ClosedPort, ControlPlane, command, run};

#[test]
#[ignore = "needs a control plane"]
fn only_reads_and_keeps_no_password() {
    let plane = ControlPlane::start();
    plane.load_file("tests/live/operator.yaml");
    let outputs = tempfile::tempdir().unwrap();
    let reports =
        ["csv", "html", "json", "md", "jira", "xml", "prom"].map(|format| format!("--report=report.{format}"));
    for args in [[&["scan".to_owned()], &reports[..]].concat(), vec!["snapshot".into(), "snapshot.gz".into()]] {
        let output = command(args).env("KUBECONFIG", plane.kubeconfig()).current_dir(&outputs).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        fs::write(outputs.path().join("streams"), [output.stdout, output.stderr].concat()).unwrap();
        for file in fs::read_dir(&outputs).unwrap().map(|entry| entry.unwrap().path()) {
            let text = io::read_to_string(GzDecoder::new(File::open(&file).unwrap()))
                .or_else(|_| fs::read_to_string(&file))
                .unwrap();
            assert!(!text.contains("hunter2") && !text.contains(plane.token()), "{}", file.display());
        }
    }
    let snapshot = outputs.path().join("snapshot.gz");
    assert_eq!(run(["scan", "-o", "json", snapshot.to_str().unwrap()]).exits(0).rows(), plane.scan(&[]).rows());

    let requests = plane.requests_from("cluster-audit");
    assert!(requests.iter().any(|request| request.starts_with("list /apis/example.com/v1/suites")), "{requests:?}");
    for request in requests {
        assert!(request.starts_with("list ") || request.starts_with("get "), "{request}");
        assert!(!request.contains("secrets") && !request.contains("configmaps"), "{request}");
    }
}

#[test]
#[ignore = "needs a control plane"]
fn reads_every_page() {
    let plane = ControlPlane::start();
    let volume = |number| {
        let name = format!("volume-{number}");
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": {
            "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"},
            "persistentVolumeReclaimPolicy": "Recycle",
        }})
    };
    plane.create(&(0..1234).map(volume).collect::<Vec<_>>());
    assert_eq!(plane.scan(&["--check", "pv-recycle-deprecated"]).exits(0).rows().len(), 1234);
    assert!(plane.requests_from("cluster-audit").iter().any(|request| request.contains("continue=")));
}

#[test]
#[ignore = "needs a control plane"]
fn a_broken_aggregated_api_fails_only_its_own_kinds() {
    let plane = ControlPlane::start();
    plane.apply(
        "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.apps.openshift.io}, spec: {
          group: apps.openshift.io, version: v1, groupPriorityMinimum: 100, versionPriority: 100,
          insecureSkipTLSVerify: true, service: {namespace: default, name: gone}}}",
    );
    plane.kubectl(["wait", "apiservice/v1.apps.openshift.io", "--for=condition=Available=False"]).exits(0);
    let scan = plane.scan(&[]).exits(3);
    assert_eq!(scan.status("pv-recycle-deprecated").0, "passed");
    let (status, reason) = scan.status("node-pinned");
    assert!(status == "incomplete" && reason.contains("deploymentconfigs") && reason.contains("503"), "{reason}");
}

#[test]
#[ignore = "needs a control plane"]
fn scans_several_contexts_of_which_one_is_dead() {
    let (plane, closed) = (ControlPlane::start(), ClosedPort::reserve());
    plane.load_file("tests/live/operator.yaml");
    let contexts = format!(
        "kubectl config set-cluster dead --server {} --insecure-skip-tls-verify
         kubectl config set-context dead --cluster dead --user local
         kubectl config set-context again --cluster local --user local",
        closed.url()
    );
    plane.shell(&contexts).exits(0);
    let scan = plane.scan(&["--all-contexts", "--check", "node-pinned"]).exits(3);
    let report = scan.report();
    let clusters = report["clusters"].as_array().unwrap();
    let statuses = clusters.iter().map(|each| format!("{} {}", each["name"], each["checks"][0]["status"]));
    assert_eq!(statuses.collect::<Vec<_>>(), [r#""again" "failed""#, r#""dead" "incomplete""#, r#""local" "failed""#]);
    assert_eq!(scan.rows().len(), 4);
}
