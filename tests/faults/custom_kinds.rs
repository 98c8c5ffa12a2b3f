//! Finding and listing the custom kinds that have a status.

use std::time::Duration;

use serde_json::{Value, json};
use testbed::Run;

use crate::cluster::{groups, page};
use crate::server::{Api, Delivery, Reply, Request};

const CHECK: [&str; 2] = ["--check", "resource-unhealthy"];
const STORES: &str = "/apis/example.com/v1/stores";

fn failed_store(request: &Request) -> Option<Reply> {
    let store = json!({"metadata": {"name": "main", "uid": "1"}, "status": {"phase": "Failed"}});
    (request.path == STORES).then(|| page(&[store], ""))
}

/// Aggregated discovery, from each group's name, freshness and kinds.
fn catalogue(groups: &[(&str, &str, &[String])]) -> Reply {
    let resource = |kind: &String| {
        json!({
            "resource": kind.to_lowercase() + "s", "responseKind": {"kind": kind}, "scope": "Cluster",
            "verbs": ["list", "watch"], "subresources": [{"subresource": "status", "responseKind": {"kind": kind}}],
        })
    };
    let group = |(name, freshness, kinds): &(&str, &str, &[String])| {
        let resources: Value = kinds.iter().map(resource).collect();
        json!({"metadata": {"name": name}, "versions": [{"version": "v1", "freshness": freshness, "resources": resources}]})
    };
    Reply::json(&json!({"kind": "APIGroupDiscoveryList", "items": groups.iter().map(group).collect::<Value>()}))
}

/// The scan is complete and has the Store. Gives what it did not examine.
#[track_caller]
fn not_examined(run: Run) -> String {
    let run = run.exits(0);
    assert!(run.rows().contains(&"resource-unhealthy Store /main".to_owned()), "{:?}", run.rows());
    run.report()["clusters"][0]["notExamined"].to_string()
}

#[test]
fn an_old_server_is_asked_group_by_group_for_stored_kinds_with_a_status() {
    let entry = |name, kind, verbs: &[&str]| json!({"name": name, "kind": kind, "verbs": verbs});
    let api = Api::start(move |request| match request.path.as_str() {
        "/apis" => Some(groups(&["example.com/v1", "metrics.k8s.io/v1beta1"])),
        "/apis/example.com/v1" => Some(Reply::json(&json!({"resources": [
            entry("stores", "Store", &["list", "watch"]),
            entry("stores/status", "Store", &["get"]),
            entry("settings", "Setting", &["list", "watch"]),
            entry("reviews", "Review", &["list"]),
            entry("reviews/status", "Review", &["get"]),
        ]}))),
        _ => failed_store(request),
    });
    assert_eq!(not_examined(api.scan(&CHECK)), "null");
    let is_unwanted =
        |request: &Request| ["settings", "reviews", "metrics"].iter().any(|word| request.path.contains(word));
    assert!(!api.requests().iter().any(is_unwanted));
}

#[test]
fn an_aggregated_api_that_is_down_is_named_and_not_asked() {
    let api = Api::start(|request| match request.path.as_str() {
        "/apis" => Some(catalogue(&[
            ("example.com", "Current", &["Store".into()]),
            ("down.example.com", "Stale", &[]),
            ("metrics.k8s.io", "Stale", &[]),
        ])),
        _ => failed_store(request),
    });
    let named = not_examined(api.scan(&CHECK));
    assert!(named.contains("down.example.com") && !named.contains("more"), "{named}");
    let of_operators = api.requests().into_iter().map(|request| request.path).filter(|path| path.contains("example"));
    assert_eq!(of_operators.collect::<Vec<_>>(), [STORES]);

    let mut rbac = testbed::command(["rbac", "--discover"]);
    let role = Run::from(rbac.env("KUBECONFIG", api.folder.path().join("kubeconfig")).output().unwrap()).exits(0);
    assert!(role.stdout.contains("\"stores\"") && role.stderr.contains("down.example.com"), "{role:?}");
}

#[test]
fn a_group_that_hangs_is_given_up_after_one_silence() {
    let api = Api::start(|request| match request.path.as_str() {
        "/apis" => {
            let many: Vec<_> = (0..100).map(|number| format!("Part{number}")).collect();
            Some(catalogue(&[("slow.example.com", "Current", &many), ("example.com", "Current", &["Store".into()])]))
        }
        path if path.contains("slow") => Some(page(&[], "").delivered(Delivery::Slowly(Duration::from_secs(30)))),
        _ => failed_store(request),
    });
    let named = not_examined(api.scan(&[CHECK[0], CHECK[1], "--request-timeout", "2s"]));
    assert!(named.contains("silent") && named.contains("99 failed reads"), "{named}");
    assert!(api.requests().iter().filter(|request| request.path.contains("slow")).count() <= 12);
}

#[test]
fn without_discovery_the_check_does_not_pass() {
    let run = Api::start(|request| (request.path == "/apis").then(Reply::forbidden)).scan(&CHECK).exits(0);
    assert_eq!(run.status(CHECK[1]).0, "skipped");
}
