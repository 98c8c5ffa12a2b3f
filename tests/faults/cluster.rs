//! The cluster behind the scripted server, and what a scan of it must say.

use std::process::Command;

use serde_json::{Value, json};
use testbed::Run;

use crate::server::{Reply, Request};

pub(crate) const PODS: &str = "/api/v1/pods";
const PAGE_SIZE: usize = 2;
const GROUPS: [&str; 2] = ["apps", "batch"];

/// One check that reads pods, and one that does not.
pub(crate) fn scan() -> Command {
    testbed::command(["scan", "-o", "json", "--check", "uid-missing,pv-recycle-deprecated"])
}

pub(crate) fn pod(name: &str) -> Value {
    let labels = json!({"hypershift.openshift.io/hosted-control-plane": "hosted"});
    json!({
        "metadata": {"name": name, "namespace": "hosted", "labels": labels},
        "spec": {"containers": [{"name": "main"}]},
        "status": {"phase": "Running"},
    })
}

pub(crate) fn page(items: &[Value], next: &str) -> Reply {
    Reply::json(&json!({"kind": "List", "metadata": {"continue": next}, "items": items}))
}

/// The answer to `/apis`: the built-in groups and these others, each given as `group/version`.
pub(crate) fn groups(others: &[&str]) -> Reply {
    let built_in = GROUPS.map(|group| format!("{group}/v1"));
    let group = |api_version: &str| {
        let (name, version) = api_version.split_once('/').unwrap();
        json!({"name": name, "versions": [{"groupVersion": api_version, "version": version}]})
    };
    let all: Vec<_> = built_in.iter().map(String::as_str).chain(others.iter().copied()).map(group).collect();
    Reply::json(&json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": all}))
}

/// What a healthy server says. Its continue token is the place of the next item.
pub(crate) fn answer(request: &Request) -> Reply {
    let items = match request.path.as_str() {
        "/version" => return Reply::json(&json!({"gitVersion": "v1.34.3"})),
        "/apis" => return groups(&[]),
        PODS | "/api/v1/namespaces/hosted/pods" => ["a", "b", "c", "d", "e"].map(pod).into(),
        "/api/v1/namespaces" => vec![json!({"metadata": {"name": "hosted"}})],
        "/api/v1/persistentvolumes" => {
            vec![json!({"metadata": {"name": "old"}, "spec": {"persistentVolumeReclaimPolicy": "Recycle"}})]
        }
        path if path.starts_with("/api/v1/") => Vec::new(),
        path if GROUPS.iter().any(|group| path.starts_with(&format!("/apis/{group}/v1/"))) => Vec::new(),
        _ => return Reply::new(404, "text/plain", "404 page not found"),
    };
    let start = request.query.get("continue").map_or(0, |token| token.parse().unwrap());
    let end = items.len().min(start + PAGE_SIZE);
    page(&items[start..end], &if end < items.len() { end.to_string() } else { String::new() })
}

const VOLUME_FINDING: &str = "pv-recycle-deprecated PersistentVolume /old";

#[track_caller]
pub(crate) fn assert_exact(run: Run) {
    let run = run.exits(0);
    let pods = ["a", "b", "c", "d", "e"].map(|name| format!("uid-missing Pod hosted/{name}"));
    assert_eq!(run.rows(), [&[VOLUME_FINDING.to_owned()], &pods[..]].concat());
    assert_eq!(run.report()["clusters"][0]["objects"]["Pod"], 5);
}

/// The pods could not be read for this cause, and the other check is still reported.
#[track_caller]
pub(crate) fn assert_incomplete(run: Run, cause: &str) {
    let run = run.exits(3);
    let (status, reason) = run.status("uid-missing");
    assert_eq!(status, "incomplete");
    assert!(reason.contains(cause) && reason.contains("pods"), "{reason}");
    assert_eq!(run.status("pv-recycle-deprecated").0, "failed");
    assert_eq!(run.report()["complete"], false);
}

/// Nothing was audited, and one line says why.
#[track_caller]
pub(crate) fn assert_refused(run: Run, cause: &str) {
    let run = run.exits(2);
    assert!(run.stdout.is_empty() && run.stderr.lines().count() == 1 && run.stderr.contains(cause), "{run:?}");
}
