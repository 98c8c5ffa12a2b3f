//! What collectors save from etcd and from monitoring.

use serde_json::{Value, json};

use crate::support::{Folder, PASSWORD, cluster, gunzip, object, pretty};

fn dump() -> Folder {
    let system = pretty(&object("Namespace", "", "kube-system"));
    Folder::new().with("dump/system.json", system).with("dump/pod.json", pretty(&object("Pod", "initech", "web")))
}

/// Three members, of which the last answers its health check with `error`, if any.
fn etcd(error: &str, alarms: &str) -> Folder {
    let url = |scheme: &str, number: u64| format!("{scheme}://10.0.0.{number}:2379");
    let member = |id| json!({"ID": u64::MAX - id, "name": format!("tiger{id}"), "clientURLs": [url("https", id), url("unixs", id)]});
    let health = |url: String, error: &str| json!({"endpoint": url, "health": error.is_empty(), "error": error});
    let answers = json!([
        health(url("https", 1), ""),
        health(url("https", 2), ""),
        health(url("https", 3), error),
        health(url("unixs", 1), "context deadline exceeded"),
        health(url("https", 99), "the bootstrap machine is gone"),
    ]);
    dump()
        .with("dump/etcd_info/member_list.json", json!({"members": ([1, 2, 3].map(member))}).to_string())
        .with("dump/etcd_info/endpoint_health.json", answers.to_string())
        .with("dump/etcd_info/alarm_list.json", alarms)
}

#[test]
fn etcds_alarms_and_unhealthy_members_are_found_also_in_a_snapshot() {
    assert_eq!(etcd("", "{}").scan(&["dump"]).exits(0).status("etcd-unhealthy").0, "passed");
    let alarm = json!({"alarms": [{"memberID": u64::MAX - 2, "alarm": 1}]}).to_string();
    for (folder, member) in [(etcd("timeout", "{}"), "tiger3"), (etcd("Active Alarm(s): NOSPACE ", &alarm), "tiger2")] {
        folder.run(&["snapshot", "plain.snapshot", "dump"]).exits(0);
        for input in ["dump", "plain.snapshot"] {
            assert_eq!(folder.scan(&[input]).exits(0).rows(), [format!("etcd-unhealthy EtcdMember /{member}")]);
        }
        folder.run(&["snapshot", "hidden.snapshot", "dump", "--redact"]).exits(0);
        for run in [folder.scan(&["hidden.snapshot"]), folder.scan(&["dump", "--redact"])] {
            assert!(run.rows().len() == 1 && !run.stdout.contains("tiger"), "{}", run.stdout);
        }
    }
}

#[test]
fn etcd_does_not_pass_on_a_record_that_is_empty_or_damaged() {
    let empty = etcd("", "").scan(&["dump"]).exits(0);
    assert_eq!(empty.status("etcd-unhealthy").0, "skipped");
    assert!(cluster(&empty, "notExamined").to_string().contains("alarm_list.json is empty"));
    assert_eq!(etcd("", r#"{"alarms": [{"#).scan(&["dump"]).exits(3).status("etcd-unhealthy").0, "incomplete");
}

fn alert(name: &str, severity: &str, namespace: &str, state: &str) -> Value {
    json!({
        "labels": {"alertname": name, "severity": severity, "namespace": namespace},
        "annotations": {"description": format!("<b>{namespace}</b> cannot reach https://me:{PASSWORD}@db.initech.com/x")},
        "state": state, "activeAt": "2026-03-01T10:00:00.5Z",
    })
}

fn with_rules() -> Folder {
    let alerts = [
        alert("Slow", "warning", "initech", "firing"),
        alert("Down", "critical", "", "firing"),
        alert("Watchdog", "none", "", "firing"),
        alert("Soon", "critical", "initech", "pending"),
        alert("Full", "warning", "globex", "firing"),
    ];
    let rules = json!({"data": {"groups": [{"rules": [{"type": "recording"}, {"alerts": alerts}]}]}}).to_string();
    dump().with("dump/a/monitoring/prometheus/rules.json", &rules).with("dump/b/monitoring/alerts.json", &rules)
}

fn names(folder: &Folder, args: &[&str]) -> Vec<Value> {
    let alerts = cluster(&folder.run(&[args, &["-o", "json"]].concat()).exits(0), "alerts");
    alerts.as_array().into_iter().flatten().map(|alert| alert["name"].clone()).collect()
}

#[test]
fn firing_alerts_follow_the_scope_through_snapshots_and_saved_reports() {
    let folder = with_rules();
    assert_eq!(names(&folder, &["scan", "dump", "--fail-on", "low", "--report", "all.json"]), ["Down", "Full", "Slow"]);
    folder.run(&["snapshot", "all.snapshot", "dump"]).exits(0);
    assert_eq!(names(&folder, &["scan", "all.snapshot"]), ["Down", "Full", "Slow"]);
    assert_eq!(names(&folder, &["render", "all.json", "all.json"]), ["Down", "Full", "Slow"]);
    assert_eq!(names(&folder, &["render", "all.json", "-n", "globex"]), ["Full"]);
    assert_eq!(names(&folder, &["scan", "dump", "-n", "initech", "--report", "one.json"]), ["Slow"]);
    assert_eq!(names(&folder, &["scan", "dump", "-n", "globex", "--report", "two.json"]), ["Full"]);
    assert_eq!(names(&folder, &["render", "one.json", "two.json"]), ["Full", "Slow"]);
    assert!(!folder.scan(&["dump", "-n", "initech"]).stdout.contains("name no namespace"));
}

#[test]
fn alerts_are_shown_scrubbed_and_redacted() {
    let folder = with_rules();
    for format in ["table", "html", "markdown", "jira"] {
        let shown = folder.run(&["scan", "dump", "-o", format]).exits(0).stdout;
        assert!(shown.contains("Firing alerts") && shown.contains("Slow") && !shown.contains(PASSWORD), "{shown}");
        assert!(format != "html" || !shown.contains("<b>initech"));
    }
    folder.scan(&["dump", "--report", "all.json"]).exits(0);
    folder.run(&["snapshot", "hidden.snapshot", "dump", "--redact"]).exits(0);
    let rendered = folder.run(&["render", "all.json", "--redact", "-o", "json"]).exits(0).stdout;
    for text in [folder.scan(&["dump", "--redact"]).stdout, rendered, gunzip(&folder.read("hidden.snapshot"))] {
        assert!(
            text.contains("Slow") && ["initech", "globex", PASSWORD].iter().all(|name| !text.contains(name)),
            "{text}"
        );
    }
}

#[test]
fn alertmanagers_list_is_read_and_other_files_of_that_name_do_no_harm() {
    let listed =
        |name, state| json!({"labels": {"alertname": name, "severity": "warning"}, "status": {"state": state}});
    let list = json!([listed("Loud", "active"), listed("Silenced", "suppressed")]).to_string();
    assert_eq!(names(&dump().with("dump/config/alerts.json", list), &["scan", "dump"]), ["Loud"]);
    let cut = dump().with("dump/monitoring/alerts.json", r#"{"data": {"gro"#).scan(&["dump"]).exits(0);
    assert!(cluster(&cut, "notes").to_string().contains("no readable list of alerts"));
    let manifest = dump().with("dump/monitoring/alerts.json", pretty(&object("Pod", "initech", "alerts")));
    assert_eq!(cluster(&manifest.scan(&["dump"]), "objects")["Pod"], 2);
}

#[test]
fn an_alarm_that_only_the_health_checks_name_is_one_finding_on_no_member() {
    let answer = |number| json!({"endpoint": format!("https://10.0.0.{number}:2379"), "health": false, "error": "Active Alarm(s): CORRUPT "});
    let folder = etcd("", "").with("dump/etcd_info/endpoint_health.json", json!([1, 2, 3].map(answer)).to_string());
    assert_eq!(folder.scan(&["dump"]).rows(), ["etcd-unhealthy EtcdMember /unknown"]);
}

#[test]
fn no_namespace_is_advised_for_objects_that_have_none() {
    let alarms = json!({"alarms": ([1, 2].map(|id| json!({"memberID": u64::MAX - id, "alarm": 1})))}).to_string();
    let table = etcd("", &alarms).run(&["scan", "dump", "-o", "table"]).stdout;
    assert!(table.contains("Also") && !table.contains("NAMESPACE"), "{table}");
}

#[test]
fn the_last_line_tells_of_alerts_if_there_are_no_findings() {
    let table = with_rules().run(&["scan", "dump", "-o", "table"]).stdout;
    assert!(table.trim_end().ends_with("alerts are firing: 1 critical, 2 warning."), "{table}");
}

#[test]
fn a_host_that_only_an_alerts_label_names_is_redacted() {
    let alerts = json!([{
        "labels": {"alertname": "Full", "severity": "warning", "instance": "tiger17:9100"},
        "annotations": {"description": "The disk at tiger17 is full."}, "status": {"state": "active"},
    }]);
    let folder = dump().with("dump/config/alerts.json", alerts.to_string());
    folder.run(&["snapshot", "hidden.snapshot", "dump", "--redact"]).exits(0);
    for text in [folder.scan(&["dump", "--redact"]).stdout, gunzip(&folder.read("hidden.snapshot"))] {
        assert!(text.contains("The disk at host-") && !text.contains("tiger17"), "{text}");
    }
}

#[test]
fn an_update_of_unknown_length_does_not_pass() {
    let version = json!({
        "apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion", "metadata": {"name": "version", "uid": "1"},
        "status": {"conditions": [{"type": "Progressing", "status": "True", "lastTransitionTime": "2026-03-01T10:00:00Z"}]},
    });
    let run = Folder::new().with("version.json", version.to_string()).scan(&["version.json"]);
    assert!(run.stdout.contains("A release is being rolled out"), "{}", run.stdout);
}
