//! A snapshot replays a scan, holds no secret, and opens in every later release.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_json::json;
use testbed::samples;

use crate::generate;
use crate::support::{
    Folder, PASSWORD, assert_refused, cluster, gunzip, gzip, list, object, pod, pretty, scan, with, without_locations,
};

/// Written by the first release from `samples/demo`. Never write it again.
const VERSION_1: &[u8] = include_bytes!("version-1.snapshot");

#[test]
fn a_snapshot_gives_the_same_report_and_the_same_snapshot() {
    let demo = samples("demo");
    let mut folder = Folder::new().with("cut/pods.json", pretty(&pod("a", "b")) + "{\"apiVersion\": \"v1\", ");
    folder = folder.with("two/pod.json", pretty(&pod("a", "b")));
    folder = folder.with("two/hostedcluster-c/namespaces/a/pods/b/b.json", pretty(&pod("a", "b")));
    for seed in 0..5 {
        folder = folder.with(&seed.to_string(), pretty(&list("List", &generate::cluster(seed))));
    }
    for source in [demo.to_str().unwrap(), "cut", "two", "0", "1", "2", "3", "4"] {
        folder.run(&["snapshot", "first.bin", source]);
        let (direct, replayed) = (folder.scan(&[source]), folder.scan(&["first.bin"]));
        assert_eq!((replayed.code, replayed.report()), (direct.code, without_locations(direct.report())), "{source}");
        folder.run(&["snapshot", "second.bin", "first.bin"]);
        assert_eq!(gunzip(&folder.read("second.bin")), gunzip(&folder.read("first.bin")), "{source}");
    }
}

#[test]
fn no_planted_password_reaches_a_snapshot() {
    let container = json!({
        "name": "main", "command": [PASSWORD], "args": [PASSWORD], "env": [{"name": "TOKEN", "value": PASSWORD}],
        "livenessProbe": {"httpGet": {"path": PASSWORD, "httpHeaders": [{"name": "Authorization", "value": PASSWORD}]}},
        "lifecycle": {"postStart": {"exec": {"command": [PASSWORD]}}},
    });
    let spec =
        json!({"containers": [container], "volumes": [{"name": "v", "flexVolume": {"options": {"a": PASSWORD}}}]});
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Store", "name": "store", "controller": true});
    let template = json!({"metadata": {"annotations": {"note": PASSWORD}}, "spec": spec});
    let objects = [
        with(pod("shop", "web"), json!({"spec": spec})),
        with(
            object("StatefulSet", "shop", "db"),
            json!({"metadata": {"ownerReferences": [owner]}, "spec": {"template": template}}),
        ),
        with(object("Store", "shop", "store"), json!({"apiVersion": "example.com/v1", "spec": {"password": PASSWORD}})),
        with(object("Route", "shop", "web"), json!({"spec": {"tls": {"key": PASSWORD}}})),
        with(object("Secret", "shop", PASSWORD), json!({"stringData": {"a": PASSWORD}})),
        with(object("ConfigMap", "shop", PASSWORD), json!({"data": {"a": PASSWORD}})),
    ];
    let applied = json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": PASSWORD}}});
    let folder =
        Folder::new().with("all.json", pretty(&list("List", &objects.map(|each| with(each, applied.clone())))));
    folder.run(&["snapshot", "saved", "all.json"]).exits(0);
    let text = gunzip(&folder.read("saved"));
    assert!(!text.contains(PASSWORD) && text.contains("\"example.com/v1\",\"kind\":\"Store\""), "{text}");
}

#[test]
fn the_first_format_opens_whole() {
    let run = scan("any-name.yaml", VERSION_1).exits(0);
    assert_eq!(cluster(&run, "observedAt"), "2026-12-01T12:00:00Z");
    let rows = run.rows();
    let count = |check| rows.iter().filter(|row| row.starts_with(check)).count();
    assert_eq!(
        ["uid-duplicate", "uid-missing", "pv-recycle-failed", "daemonset-untolerated"].map(count),
        [4, 12, 1, 2]
    );

    let folder = Folder::new().with("old", VERSION_1);
    folder.run(&["snapshot", "new", "old"]).exits(0);
    assert_eq!(gunzip(&folder.read("new")).lines().count(), gunzip(VERSION_1).lines().count());
}

#[test]
fn a_newer_or_shortened_snapshot_is_refused_and_unknown_kinds_are_not() {
    let text = gunzip(VERSION_1);
    assert_refused(scan("s", gzip(text.replacen(":1,", ":2,", 1))), "format 2, and this release reads up to 1");
    let (shortened, _) = text.trim_end().rsplit_once('\n').unwrap();
    assert_refused(scan("s", gzip(shortened)), "cut short");
    assert_refused(scan("s", &VERSION_1[..VERSION_1.len() - 1]), "cut short");
    scan("s", gzip(text.replacen("\"kinds\":{", "\"kinds\":{\"Gateway\":{\"whole\":true},", 1))).exits(0);
}

/// A check would take a field that an old snapshot lacks for one that is unset.
#[test]
fn a_snapshot_lists_every_field_that_the_first_release_did_not_save() {
    fn paths(value: &Value, path: &str, all: &mut BTreeSet<String>) {
        all.insert(path.to_owned());
        value.as_array().into_iter().flatten().for_each(|element| paths(element, path, all));
        value.as_object().into_iter().flatten().for_each(|(name, field)| paths(field, &format!("{path}.{name}"), all));
    }
    let lines = |snapshot: &[u8]| gunzip(snapshot).lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    let fields = |lines: &[Value]| {
        let mut all = BTreeSet::new();
        lines[2..].iter().for_each(|object| paths(object, object["kind"].as_str().unwrap(), &mut all));
        all
    };
    let folder = Folder::new().with("all.yaml", include_str!("../live/every-field.yaml"));
    folder.run(&["snapshot", "now.bin", "all.yaml"]).exits(0);
    let (then, now) = (lines(include_bytes!("every-field-1.snapshot")), lines(&folder.read("now.bin")));
    let listed = now[1]["coverage"]["fields"].as_array().unwrap();
    for added in fields(&now).difference(&fields(&then)) {
        assert!(listed.iter().any(|field| added.contains(field.as_str().unwrap())), "ADDED_FIELDS lacks {added}");
    }
    assert!(fields(&then).len() > 200);
}

#[test]
fn a_check_says_what_an_old_snapshot_lacks() {
    let folder = Folder::new();
    folder.run(&["snapshot", "now.bin", samples("demo").to_str().unwrap()]).exits(0);
    let older = gunzip(&folder.read("now.bin")).replacen("\"FailedKillPod\",", "", 1);
    let folder = folder.with("older.bin", older).with("first.bin", VERSION_1);
    let says_so =
        |file| folder.scan(&[file, "--check", "pod-stuck-*"]).stdout.contains("saved no FailedKillPod events");
    assert_eq!(["now.bin", "older.bin", "first.bin"].map(says_so), [false, true, false]);
}
