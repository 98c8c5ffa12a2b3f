//! The manifests in `deploy/`.

mod alerts;
mod last_report;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use testbed::{ControlPlane, Options, Run, assert_current, command, objects, run, samples, wait_until};

const ROLE: &str = "deploy/base/role.yaml";

#[test]
fn the_role_is_what_rbac_prints() {
    assert_current(ROLE, &run(["rbac"]).exits(0).stdout);
}

#[test]
fn the_images_tag_is_this_version() {
    let kustomization: Value =
        yaml_serde::from_str(&fs::read_to_string("deploy/base/kustomization.yaml").unwrap()).unwrap();
    assert_eq!(kustomization["images"][0]["newTag"], env!("CARGO_PKG_VERSION"));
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

#[test]
fn the_webhooks_secret_is_optional_and_fills_a_variable_that_the_scan_reads() {
    let cron_job = &objects(&fs::read_to_string("deploy/base/scan.yaml").unwrap())[0];
    let variable = &cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["env"][0];
    assert_eq!(variable["valueFrom"]["secretKeyRef"]["optional"], true);
    let mut scan = command(["scan", "samples/demo", "--fail-on=medium"]);
    let refusal = Run::from(scan.env(variable["name"].as_str().unwrap(), "no address").output().unwrap()).exits(2);
    assert!(refusal.stderr.contains("URL"), "{}", refusal.stderr);
}

#[test]
fn the_config_file_changes_nothing_until_its_examples_are_uncommented() {
    let (shipped, edited) = (Path::new("deploy/base/audit.toml"), tempfile::NamedTempFile::new().unwrap());
    let scan = |config: &Path| {
        let output = command(["scan", "samples/demo", "-o", "json", "--config"]).arg(config).output();
        Run::from(output.unwrap()).exits(0).report()
    };
    assert_eq!(scan(shipped), scan(edited.path()));

    let uncomment = |line: &str| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).map(str::to_owned);
    let examples: Vec<_> = fs::read_to_string(shipped).unwrap().lines().filter_map(uncomment).collect();
    fs::write(&edited, examples.join("\n")).unwrap();
    let report = scan(edited.path());
    assert_eq!(report["clusters"][0]["name"], "production");
    assert_eq!(report["waived"][0]["check"], "node-pinned");
}

fn kustomize(folder: &str) -> String {
    let kubectl = Path::new(&std::env::var_os("KUBEBUILDER_ASSETS").unwrap_or_default()).join("kubectl");
    Run::from(Command::new(kubectl).args(["kustomize", folder]).output().unwrap()).exits(0).stdout
}

#[test]
#[ignore = "needs kubectl"]
fn a_scan_finds_nothing_in_the_manifests() {
    for folder in ["deploy", "deploy/fs-group"] {
        let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
        fs::write(&file, kustomize(folder)).unwrap();
        let scan = run(["scan", "--check=*", "--grace=0s", "-o", "json", file.path().to_str().unwrap()]).exits(0);
        assert_eq!(scan.rows(), [""; 0]);
        assert_eq!(scan.status("admission-will-refuse").0, "passed");
    }
}

#[test]
#[ignore = "needs kubectl"]
fn the_default_sccs_admit_the_pods_unless_they_set_a_group() {
    let verdicts = |folder| {
        let mut items = objects(&kustomize(folder));
        for object in &mut items {
            object["metadata"]["uid"] = format!("{}-{}", object["kind"], object["metadata"]["name"]).into();
            if object["kind"] == "Namespace" {
                object["metadata"]["annotations"] = json!({
                    "openshift.io/sa.scc.uid-range": "1000900000/10000", "openshift.io/sa.scc.mcs": "s0:c30,c15",
                });
            }
        }
        items.extend(objects(&fs::read_to_string(samples("openshift.yaml")).unwrap()));
        let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
        fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()).unwrap();
        let review = run(["scc", "-n", "cluster-audit", "-o", "json", file.path().to_str().unwrap()]).exits(0).report();
        let verdict = |row: &Value| json!([row["verdict"], row["scc"], row["uid"]]);
        review["rows"].as_array().unwrap().iter().map(verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts("deploy"), vec![json!(["admitted", "restricted-v2", 1_000_900_000]); 2]);
    assert_eq!(verdicts("deploy/fs-group"), vec![json!(["refused", null, null]); 2]);
}

/// With `deploy/` applied, and a controller that makes pods for Jobs.
fn deployed() -> ControlPlane {
    let controllers = ["--controllers=job-controller,serviceaccount-controller,garbage-collector-controller"];
    let plane = ControlPlane::start_with(Options { controller_manager: Some(&controllers), ..Options::default() });
    plane.kubectl(["apply", "-k", "deploy"]).exits(0);
    wait_until("the namespace has its account", || {
        plane.kubectl(["get", "serviceaccount", "default", "-n", "cluster-audit"]).code == 0
    });
    plane
}

fn pods_of(plane: &ControlPlane, selector: &str) -> Vec<Value> {
    let pods = plane.get(&format!("/api/v1/namespaces/cluster-audit/pods?labelSelector={selector}"));
    pods["items"].as_array().unwrap().clone()
}

fn start_scan(plane: &ControlPlane, job: &str) {
    plane.kubectl(["create", "job", "-n", "cluster-audit", "--from", "cronjob/cluster-audit", job]).exits(0);
    wait_until("the Job has a pod", || !pods_of(plane, &format!("job-name={job}")).is_empty());
}

/// Reports, as a kubelet would, that the Job's pod ended with this code.
fn fail_pod(plane: &ControlPlane, job: &str, code: i32) {
    let metadata = &pods_of(plane, &format!("job-name={job}"))[0]["metadata"];
    let container = json!({
        "name": "main", "image": "a", "imageID": "a", "ready": false, "restartCount": 0,
        "state": {"terminated": {"exitCode": code, "reason": "Error"}},
    });
    let status = json!({"phase": "Failed", "containerStatuses": [container]});
    plane.set_status(&[json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status})]);
}

/// Returns the reason for which the Job failed.
fn fail_scan(plane: &ControlPlane, job: &str, code: i32) -> Value {
    fail_pod(plane, job, code);
    let failure = || {
        let job = plane.get(&format!("/apis/batch/v1/namespaces/cluster-audit/jobs/{job}"));
        job["status"]["conditions"].as_array()?.iter().find(|each| each["type"] == "Failed").cloned()
    };
    wait_until("the Job has failed", || failure().is_some());
    failure().unwrap()["reason"].clone()
}

/// The alerts rest on these reasons.
#[test]
#[ignore = "needs a control plane"]
fn findings_fail_the_job_with_a_reason_of_their_own_and_raise_no_second_alarm() {
    let plane = deployed();
    for (code, reason) in [(1, "PodFailurePolicy"), (2, "BackoffLimitExceeded"), (3, "BackoffLimitExceeded")] {
        let job = format!("exit-{code}");
        start_scan(&plane, &job);
        assert_eq!(fail_scan(&plane, &job, code), reason);
        assert_eq!(pods_of(&plane, &format!("job-name={job}")).len(), 1, "it is not retried");
        let scan = plane.scan(&["--grace=0s", "--check=job-*", "--check=pod-*", "--check=cronjob-*"]).exits(0);
        assert_eq!(scan.rows(), [""; 0]);
    }
}

fn pod_specs(plane: &ControlPlane) -> Vec<Value> {
    let cron_jobs = plane.get("/apis/batch/v1/namespaces/cluster-audit/cronjobs");
    let spec = |each: &Value| each["spec"]["jobTemplate"]["spec"]["template"]["spec"].clone();
    cron_jobs["items"].as_array().unwrap().iter().map(spec).collect()
}

#[test]
#[ignore = "needs a control plane"]
fn the_pods_select_the_images_platform_and_pass_restricted_pod_security_with_no_fixed_uid() {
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
            assert_eq!(spec["nodeSelector"], json!({"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}));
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

/// Writes the pod's ConfigMap to a folder, and returns the path at which the pod would see it.
fn mount_config(plane: &ControlPlane, spec: &Value, folder: &Path) -> String {
    let volume = spec["volumes"].as_array().unwrap().iter().find(|each| each["configMap"].is_object()).unwrap();
    let name = volume["configMap"]["name"].as_str().unwrap();
    let map = plane.get(&format!("/api/v1/namespaces/cluster-audit/configmaps/{name}"));
    for (file, text) in map["data"].as_object().unwrap() {
        fs::write(folder.join(file), text.as_str().unwrap()).unwrap();
    }
    let mounts = spec["containers"][0]["volumeMounts"].as_array().unwrap();
    mounts.iter().find(|each| each["name"] == volume["name"]).unwrap()["mountPath"].as_str().unwrap().to_owned()
}

/// The pod's command line, with the folder `config` in place of its ConfigMap.
fn pod_command(spec: &Value, mount: &str, config: &Path) -> Command {
    let outside = |arg: &Value| arg.as_str().unwrap().replace(mount, config.to_str().unwrap());
    command(spec["containers"][0]["args"].as_array().unwrap().iter().map(outside))
}

#[test]
#[ignore = "needs a control plane"]
fn the_readmes_recipe_replaces_a_baseline_that_is_cut_short_or_of_another_cluster() {
    let plane = ControlPlane::start();
    plane.kubectl(["apply", "-k", "deploy"]).exits(0);
    plane.create(&[pinned("kept")]);
    let readme = fs::read_to_string("deploy/README.md").unwrap();
    let section = readme.split_once("## Starting with a new baseline").unwrap().1;
    plane.shell(section.split("```").nth(1).unwrap().strip_prefix("sh").unwrap()).exits(0);
    let job = plane.get("/apis/batch/v1/namespaces/cluster-audit/jobs/new-baseline");

    let (nightly, recipe) = (&pod_specs(&plane)[0], &job["spec"]["template"]["spec"]);
    let (config, volume) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mount = mount_config(&plane, nightly, config.path());
    let scan = |spec| {
        let mut scan = pod_command(spec, &mount, config.path());
        Run::from(scan.env("KUBECONFIG", plane.kubeconfig()).current_dir(&volume).output().unwrap())
    };
    scan(nightly).exits(1);
    let path = volume.path().join("last.json");
    let whole = fs::read(&path).unwrap();
    let mut foreign: Value = serde_json::from_slice(&whole).unwrap();
    foreign["clusters"][0]["uid"] = "another".into();
    for baseline in [&whole[..whole.len() / 2], foreign.to_string().as_bytes()] {
        fs::write(&path, baseline).unwrap();
        scan(nightly).exits(2);
        scan(recipe).exits(1);
        scan(nightly).exits(0);
    }
}

#[test]
#[ignore = "needs a control plane"]
fn the_cron_jobs_own_command_line_works_over_several_nights() {
    let plane = ControlPlane::start();
    plane.kubectl(["apply", "-k", "deploy"]).exits(0);
    let spec = pod_specs(&plane).remove(0);
    let account = spec["serviceAccountName"].as_str().unwrap();
    let user = format!("system:serviceaccount:cluster-audit:{account}");
    let kubeconfig = plane.kubeconfig_for_service_account("cluster-audit", account);

    // A folder stands in for the volume, which is the working directory.
    let (container, volume) = (&spec["containers"][0], tempfile::tempdir().unwrap());
    assert_eq!(container["workingDir"], container["volumeMounts"][0]["mountPath"]);
    let config = tempfile::tempdir().unwrap();
    let mount = mount_config(&plane, &spec, config.path());
    let night = |code| {
        let mut scan = pod_command(&spec, &mount, config.path());
        Run::from(scan.env("KUBECONFIG", &kubeconfig).current_dir(&volume).output().unwrap()).exits(code);
        serde_json::from_slice::<Value>(&fs::read(volume.path().join("last.json")).unwrap()).unwrap()
    };
    let pods = |report: &Value, list: &str| -> Vec<String> {
        let entries = report[list].as_array().into_iter().flatten().filter(|each| each["check"] == "node-pinned");
        let name = |each: &Value| format!("{} {}", each["subject"]["name"], each["change"]).replace('"', "");
        entries.map(name).collect()
    };

    let old_days = (1..=100).map(|days| jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(days));
    let old_reports: Vec<_> = old_days.map(|day| volume.path().join(format!("{day}.json"))).collect();
    for path in &old_reports {
        fs::copy(samples("reports/demo.json"), path).unwrap();
    }

    plane.create(&[pinned("fixed"), pinned("kept")]);
    plane.wait_for_permission(&user, "list pods -A", true);
    let first = night(1);
    assert_eq!(pods(&first, "findings"), ["fixed new", "kept new"]);
    assert!(!first["findings"].to_string().contains("cluster-audit/"), "it finds no fault with itself");
    assert!(old_reports.iter().map(|path| path.exists()).eq((0..100).map(|index| index >= 11)), "it keeps 90 days");
    night(0);

    plane.kubectl(["delete", "pod", "fixed", "--force"]).exits(0);
    plane.create(&[pinned("added")]);
    let second = night(1);
    assert_eq!(pods(&second, "findings"), ["added new", "kept unchanged"]);
    assert!(matches!(&pods(&second, "resolved")[..], [only] if only.starts_with("fixed")));

    plane.create(&[pinned("accepted")]);
    fs::write(config.path().join("audit.toml"), "[[waiver]]\nname = 'accepted'\nreason = 'It is meant.'").unwrap();
    assert_eq!(pods(&night(0), "waived").len(), 1);
    plane.kubectl(["delete", "pod", "accepted", "--force"]).exits(0);
    night(0);

    plane.apply(&fs::read_to_string(ROLE).unwrap().replace("      - \"pods\"\n", ""));
    plane.wait_for_permission(&user, "list pods -A", false);
    let third = night(3);
    assert_eq!((pods(&third, "unverified").len(), pods(&third, "resolved").len()), (2, 0));

    let files: Vec<_> = fs::read_dir(&volume).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    let day = &third["clusters"][0]["observedAt"].as_str().unwrap()[..10];
    assert!(files.contains(&format!("{day}.html").into()), "{files:?}");
}
