//! The manifests in `deploy/`.

use std::fs;

use serde_json::{Value, json};
use testbed::{ControlPlane, Run, assert_current, command, objects, run};

const ROLE: &str = "deploy/base/role.yaml";

#[test]
fn the_role_is_what_rbac_prints() {
    assert_current(ROLE, &run(["rbac"]).exits(0).stdout);
}

/// A second run would compare against the first one's report, and erase its alarm.
#[test]
fn the_job_never_retries_or_overlaps_and_has_a_deadline() {
    let spec = &objects(&fs::read_to_string("deploy/base/scan.yaml").unwrap())[0]["spec"];
    let job = &spec["jobTemplate"]["spec"];
    assert_eq!(spec["concurrencyPolicy"], "Forbid");
    assert_eq!(job["backoffLimit"], 0);
    assert_eq!(job["template"]["spec"]["restartPolicy"], "Never");
    assert!(job["activeDeadlineSeconds"].is_u64());
}

fn pod_specs(plane: &ControlPlane) -> Vec<Value> {
    let cron_jobs = plane.get("/apis/batch/v1/namespaces/cluster-audit/cronjobs");
    let spec = |each: &Value| each["spec"]["jobTemplate"]["spec"]["template"]["spec"].clone();
    cron_jobs["items"].as_array().unwrap().iter().map(spec).collect()
}

#[test]
#[ignore = "needs a control plane"]
fn the_pods_pass_restricted_pod_security_with_no_fixed_uid() {
    let plane = ControlPlane::start();
    let metadata = json!({"name": "a", "namespace": "cluster-audit"});
    let pod = |spec: &Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    for (folder, sets_a_group) in [("deploy", false), ("deploy/fs-group", true)] {
        plane.kubectl(["apply", "--warnings-as-errors", "-k", folder]).exits(0);
        let specs = pod_specs(&plane);
        assert_eq!(specs.len(), 2);
        for spec in specs {
            assert_eq!(plane.dry_run(&[pod(&spec)])[0].as_ref().err(), None);
            assert!(!spec.to_string().contains("runAsUser"));
            assert_eq!(spec["securityContext"]["fsGroup"].is_u64(), sets_a_group);
        }
    }
    let careless = pod(&json!({"containers": [{"name": "a", "image": "a"}]}));
    assert!(plane.dry_run(&[careless])[0].as_ref().unwrap_err().contains("restricted"));
}

fn pinned(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {
        "nodeName": "worker", "containers": [{"name": "main", "image": "main:1"}],
    }})
}

#[test]
#[ignore = "needs a control plane"]
fn the_cron_jobs_own_command_line_works_over_three_nights() {
    let plane = ControlPlane::start();
    plane.kubectl(["apply", "-k", "deploy"]).exits(0);
    let spec = pod_specs(&plane).remove(0);
    let account = spec["serviceAccountName"].as_str().unwrap();
    let user = format!("system:serviceaccount:cluster-audit:{account}");
    let kubeconfig = plane.kubeconfig_for_service_account("cluster-audit", account);

    // A folder stands in for the volume, which is the working directory.
    let (container, volume) = (&spec["containers"][0], tempfile::tempdir().unwrap());
    assert_eq!(container["workingDir"], container["volumeMounts"][0]["mountPath"]);
    let night = |code| {
        let args = container["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        Run::from(command(args).env("KUBECONFIG", &kubeconfig).current_dir(&volume).output().unwrap()).exits(code);
        serde_json::from_slice::<Value>(&fs::read(volume.path().join("last.json")).unwrap()).unwrap()
    };
    let pods = |report: &Value, list: &str| -> Vec<String> {
        let entries = report[list].as_array().into_iter().flatten().filter(|each| each["check"] == "node-pinned");
        let name = |each: &Value| format!("{} {}", each["subject"]["name"], each["change"]).replace('"', "");
        entries.map(name).collect()
    };

    plane.create(&[pinned("fixed"), pinned("kept")]);
    plane.wait_for_permission(&user, "list pods -A", true);
    let first = night(1);
    assert_eq!(pods(&first, "findings"), ["fixed new", "kept new"]);
    assert!(!first["findings"].to_string().contains("cluster-audit/"), "it finds no fault with itself");
    night(0);

    plane.kubectl(["delete", "pod", "fixed", "--force"]).exits(0);
    plane.create(&[pinned("added")]);
    let second = night(1);
    assert_eq!(pods(&second, "findings"), ["added new", "kept unchanged"]);
    assert!(matches!(&pods(&second, "resolved")[..], [only] if only.starts_with("fixed")));

    plane.apply(&fs::read_to_string(ROLE).unwrap().replace("      - \"pods\"\n", ""));
    plane.wait_for_permission(&user, "list pods -A", false);
    let third = night(3);
    assert_eq!((pods(&third, "unverified").len(), pods(&third, "resolved").len()), (2, 0));

    let files: Vec<_> = fs::read_dir(&volume).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    let day = &third["clusters"][0]["observedAt"].as_str().unwrap()[..10];
    assert!(files.contains(&format!("{day}.html").into()), "{files:?}");
}
