//! What is asked for, and what counts as read, absent or failed.

use serde_json::{Value, json};

use crate::cluster::{PODS, answer, assert_exact, assert_incomplete, groups, page};
use crate::server::{Api, Reply, Request};

const OWNER_CHECK: [&str; 2] = ["--check", "toleration-not-propagated"];

fn resources(served: &[(&str, &str)]) -> Reply {
    let entry = |(name, kind): &(&str, &str)| json!({"name": name, "kind": kind, "namespaced": true});
    Reply::json(&json!({"resources": served.iter().map(entry).collect::<Vec<_>>()}))
}

fn owned(name: &str, owners: &[(&str, &str)]) -> Value {
    let owner = |(version, kind): &(&str, &str)| json!({"apiVersion": version, "kind": kind, "name": "main"});
    let owners: Value = owners.iter().map(owner).collect();
    json!({"metadata": {"name": name, "namespace": "hosted", "ownerReferences": owners}})
}

#[test]
fn names_the_missing_permission() {
    let api = Api::with_pods(|_| Some(Reply::forbidden()));
    assert_incomplete(api.scan(&[]), "permission to list pods across the cluster");
    assert_eq!(api.requests_for(PODS).len(), 1);
}

#[test]
fn a_core_kind_that_is_not_found_is_a_failure() {
    assert_incomplete(Api::with_pods(|_| Some(Reply::status(404, "no"))).scan(&[]), "404");
}

#[test]
fn turns_to_the_named_namespaces_when_the_cluster_is_forbidden() {
    let api = Api::start(|request| {
        [PODS, "/api/v1/namespaces/other/pods"].contains(&request.path.as_str()).then(Reply::forbidden)
    });
    for pattern in ["hosted", "host*"] {
        assert_eq!(api.scan(&["-n", pattern]).exits(0).rows().len(), 5);
    }
    let partly = api.scan(&["-n", "hosted,other"]).exits(3);
    assert_eq!(partly.rows().len(), 5);
    assert!(partly.status("uid-missing").1.contains("list pods in namespace other"), "{}", partly.stderr);
}

#[test]
fn a_glob_with_nothing_to_match_it_against_leaves_the_scan_incomplete() {
    let api =
        Api::start(|request| [PODS, "/api/v1/namespaces"].contains(&request.path.as_str()).then(Reply::forbidden));
    assert!(api.scan(&["-n", "hosted,team-*"]).exits(3).status("uid-missing").1.contains("list pods across"));
}

#[test]
fn a_kind_that_only_names_the_cluster_may_be_forbidden() {
    let api = Api::start(|request| match request.path.as_str() {
        "/apis" => Some(groups(&["config.openshift.io/v1"])),
        "/version" => Some(Reply::forbidden()),
        path => path.contains("config.openshift.io").then(Reply::forbidden),
    });
    assert_exact(api.scan(&[]));
}

#[test]
fn takes_the_name_version_and_time_from_the_cluster() {
    let api = Api::start(|request| {
        let reply = match request.path.as_str() {
            "/apis" => groups(&["config.openshift.io/v1"]),
            "/apis/config.openshift.io/v1/infrastructures" => {
                page(&[json!({"metadata": {"name": "cluster"}, "status": {"infrastructureName": "prod-x7k"}})], "")
            }
            "/api/v1/namespaces" => page(&[json!({"metadata": {"name": "kube-system", "uid": "1234"}})], ""),
            _ => answer(request),
        };
        Some(reply.header("Date", "Tue, 01 Dec 2026 08:00:00 GMT"))
    });
    let cluster = &api.scan(&[]).exits(0).report()["clusters"][0];
    let told = ["name", "uid", "version", "observedAt"].map(|key| cluster[key].as_str().unwrap());
    assert_eq!(told, ["prod-x7k", "1234", "v1.34.3", "2026-12-01T08:00:00Z"]);
}

#[test]
fn asks_only_for_what_checks_read() {
    let api = Api::healthy();
    api.scan(&["--check", "*"]).exits(0);
    assert_eq!(api.requests_for("/apis/apps/v1/replicasets")[0].query["labelSelector"], "!pod-template-hash");
    assert_eq!(api.requests_for("/api/v1/events")[0].query["fieldSelector"], "type=Warning");
    assert!(!api.requests().iter().any(|request| request.path.contains("openshift.io")));

    let api = Api::healthy();
    api.scan(&["--skip-check", "uid-missing"]).exits(0);
    assert!(api.requests_for(PODS).is_empty());
}

#[test]
fn a_forbidden_kind_that_is_not_served_is_no_failure() {
    let api = Api::start(|request| match request.path.as_str() {
        "/apis" => Some(groups(&["apps.openshift.io/v1"])),
        "/apis/apps.openshift.io/v1" => Some(resources(&[("others", "Other")])),
        "/apis/apps.openshift.io/v1/deploymentconfigs" | "/apis/policy/v1/poddisruptionbudgets" => {
            Some(Reply::forbidden())
        }
        _ => None,
    });
    api.scan(&["--check", "*"]).exits(0);
}

#[test]
fn a_broken_aggregated_api_fails_only_its_own_kinds() {
    let script = |request: &Request| match request.path.as_str() {
        "/apis" => Some(groups(&["metrics.k8s.io/v1beta1", "apps.openshift.io/v1"])),
        path => {
            (path.contains("metrics") || path.contains("apps.openshift")).then(|| Reply::status(503, "unavailable"))
        }
    };
    let scan = Api::start(script).scan(&["--check", "node-pinned"]).exits(3);
    assert_eq!(scan.status("pv-recycle-deprecated").0, "failed");
    let (status, reason) = scan.status("node-pinned");
    assert_eq!(status, "incomplete");
    assert!(reason.contains("deploymentconfigs.apps.openshift.io") && reason.contains("503"), "{reason}");
}

#[test]
fn lists_everything_when_discovery_fails() {
    let api = Api::start(|request| (request.path == "/apis").then(Reply::forbidden));
    assert_exact(api.scan(&[]));
    assert_eq!(api.requests_for("/apis/config.openshift.io/v1/infrastructures").len(), 1);
}

#[test]
fn reads_a_kind_in_the_version_that_an_old_cluster_serves() {
    let api = Api::start(|request| match request.path.as_str() {
        "/apis" => Some(groups(&["batch/v1beta1"])),
        "/apis/batch/v1" => Some(resources(&[("jobs", "Job")])),
        "/apis/batch/v1/cronjobs" => Some(Reply::status(404, "not found")),
        "/apis/batch/v1beta1" => Some(resources(&[("cronjobs/status", "CronJob"), ("cronjobs", "CronJob")])),
        "/apis/batch/v1beta1/cronjobs" => Some(page(&[owned("nightly", &[])], "")),
        _ => None,
    });
    assert_eq!(api.scan(&["--check", "node-pinned"]).exits(0).report()["clusters"][0]["objects"]["CronJob"], 1);
    assert_eq!(api.requests_for("/apis/batch/v1beta1/cronjobs")[0].headers["accept"], "application/json");
}

/// Two DaemonSets belong to a Store, which belongs to a Suite; they have other owners that must not be listed.
fn operator(request: &Request) -> Option<Reply> {
    let owners = [
        ("example.com/v1alpha1", "Store"),
        ("v1", "Secret"),
        ("rbac.authorization.k8s.io/v1", "ClusterRole"),
        ("example.com/../../api/v1", "Secret"),
    ];
    match request.path.as_str() {
        "/apis" => Some(groups(&["example.com/v1", "rbac.authorization.k8s.io/v1"])),
        "/apis/example.com/v1" => Some(resources(&[("stores", "Store"), ("suites", "Suite")])),
        "/apis/apps/v1/daemonsets" => Some(page(&[owned("a", &owners), owned("b", &owners)], "")),
        "/apis/example.com/v1/stores" => Some(page(&[owned("main", &[("example.com/v1", "Suite")])], "")),
        "/apis/example.com/v1/suites" => Some(page(&[owned("main", &[("example.com/v1", "Store")])], "")),
        _ => None,
    }
}

#[test]
fn follows_custom_owners_once_for_each_kind() {
    let api = Api::start(operator);
    let objects = &api.scan(&OWNER_CHECK).exits(0).report()["clusters"][0]["objects"];
    assert_eq!([&objects["Store"], &objects["Suite"]], [1, 1]);
    for path in ["/apis/example.com/v1", "/apis/example.com/v1/stores", "/apis/example.com/v1/suites"] {
        assert_eq!(api.requests_for(path).len(), 1, "{path}");
    }
    assert!(!api.requests().iter().any(|request| request.path.contains("rbac") || request.path.contains("..")));
}

#[test]
fn names_a_custom_owner_that_cannot_be_read_and_stays_complete() {
    let api = Api::start(
        |request| if request.path.ends_with("/stores") { Some(Reply::forbidden()) } else { operator(request) },
    );
    let run = api.scan(&OWNER_CHECK).exits(0);
    assert_eq!(run.status(OWNER_CHECK[1]).0, "skipped");
    let named = run.report()["clusters"][0]["notExamined"].to_string();
    assert!(named.contains("Store"), "{named}");
}

#[test]
fn a_redacted_snapshot_of_any_check_knows_the_names_of_nodes() {
    let api = Api::start(|request| match request.path.as_str() {
        "/api/v1/nodes" => Some(page(&[json!({"metadata": {"name": "zebra"}})], "")),
        "/api/v1/persistentvolumes" => Some(page(&[json!({"metadata": {"name": "disk-of-zebra"}})], "")),
        _ => None,
    });
    let config = api.write("config", &testbed::kubeconfig("test", &api.cluster(), &json!({})).to_string());
    let mut command = testbed::command(["snapshot", "-", "--redact", "--check", "pv-recycle-deprecated"]);
    let saved = command.env("KUBECONFIG", config).output().unwrap().stdout;
    let saved = std::io::read_to_string(flate2::read::GzDecoder::new(&saved[..])).unwrap();
    assert!(saved.contains("disk-of-node-") && !saved.contains("zebra"), "{saved}");
}
