//! `render`: saved reports, merged and narrowed.

use itertools::Itertools;

use crate::workdir::{Workdir, assert_refused, cluster, listed, without_commands};

#[test]
fn a_saved_report_renders_as_the_scan_did() {
    let workdir = Workdir::new();
    workdir.run("scan DEMO --min-severity medium --report saved.json").exits(0);
    for format in ["table", "csv", "html", "json", "markdown", "jira", "junit", "prometheus"] {
        let scanned = workdir.run(&format!("scan DEMO --min-severity medium -o {format}")).stdout;
        let rendered = workdir.run(&format!("render saved.json -o {format}")).exits(0).stdout;
        assert!(without_commands(&rendered) == without_commands(&scanned), "{format}");
    }
}

#[test]
fn filters_select_what_they_would_in_a_scan() {
    let workdir = Workdir::new();
    workdir.run("scan DEMO --min-severity critical --report saved.json").exits(0);
    for filters in ["--check uid-*", "-n clusters-birch", "--exclude-namespace clusters-* --skip-check pv-*"] {
        let rendered = workdir.run(&format!("render saved.json -o json --min-severity low {filters}"));
        assert_eq!(rendered.rows(), workdir.run(&format!("scan DEMO -o json {filters}")).rows());
    }
}

#[test]
fn clusters_with_one_name_stay_apart_and_a_later_scan_replaces_an_earlier() {
    let workdir = Workdir::new();
    for (file, uid, day, name) in
        [("a", "east", 1, "pinned-old"), ("b", "west", 1, "pinned"), ("c", "east", 2, "pinned")]
    {
        workdir.write("dump.json", cluster(uid, day, &[&format!("shop/{name}")]));
        workdir.run(&format!("scan dump.json --cluster-name kubernetes --report {file}.json")).exits(0);
    }
    let merged = workdir.run("render a.json b.json c.json -o json").exits(0).report();
    assert_eq!(listed(&merged, "findings", &["cluster"]), ["pinned kubernetes-east", "pinned kubernetes-west"]);
    assert!(listed(&merged, "findings", &["id"]).iter().all_unique());
}

#[test]
fn scans_of_one_cluster_that_asked_for_different_things_add_up() {
    let workdir = Workdir::new();
    for (first, second, both) in
        [("--check uid-*", "--check pv-*,uid-root", "--check uid-*,pv-*"), ("-n shop", "-n ledger", "-n shop,ledger")]
    {
        workdir.run(&format!("scan DEMO {first} --report a.json")).exits(0);
        workdir.run(&format!("scan DEMO {second} --report b.json")).exits(0);
        let merged = workdir.run("render a.json b.json -o json").exits(0);
        assert_eq!(merged.rows(), workdir.run(&format!("scan DEMO -o json {both}")).rows());
        assert_eq!(merged.report()["clusters"].as_array().unwrap().len(), 1);
    }
    workdir.run("scan DEMO --check uid-* --report a.json").exits(0);
    assert_refused(workdir.run("render a.json --check pv-*"), "none of the chosen checks");
}

#[test]
fn a_cause_is_ranked_anew_when_its_symptom_is_waived_or_left_out() {
    let workdir = Workdir::new();
    workdir.write("c.toml", "[[waiver]]\nname = 'web'\nreason = 'known'").write("dump.yaml", QUOTA_AND_SYMPTOM);
    workdir.run("scan dump.yaml --report saved.json --fail-on high").exits(1);
    for flags in ["--config c.toml", "--check quota-exhausted"] {
        let [scanned, rendered] = ["scan dump.yaml", "render saved.json"]
            .map(|line| workdir.run(&format!("{line} {flags} -o json --fail-on high")));
        assert_eq!(
            (scanned.code, &scanned.report()["findings"]),
            (rendered.code, &rendered.report()["findings"]),
            "{flags}"
        );
    }
}

const QUOTA_AND_SYMPTOM: &str = "
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: small}, status: {hard: {pods: 1e3}, used: {pods: 1k}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}, spec: {replicas: 2}, status: {replicas: 1, conditions:
  [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: 'exceeded quota: small, requested: pods=1'}]}}
";

#[test]
fn what_is_not_a_readable_report_is_refused_by_name() {
    let workdir = Workdir::new();
    let report = workdir.run("scan DEMO -o json").stdout;
    let newer = format!(r#"{{"clusters": "{}", "schemaVersion": 2}}"#, "x".repeat(100_000));
    for (content, words) in [
        (r#"{"schemaVersion": 2, "findings": "in another shape"}"#, "upgrade cluster-audit"),
        (&report[..report.len() / 2], "damaged report"),
        (&cluster("a", 1, &[]), "not a report"),
        ("", "is empty"),
        (&newer, "upgrade cluster-audit"),
        (r#"{"manifest": {"schemaVersion": 2}}"#, "is not a report"),
        (r#"{"schemaVersion": 1}"#, "damaged report"),
    ] {
        assert_refused(workdir.write("saved.json", content).run("render saved.json"), words);
        assert_refused(with_input(&workdir, "render -", "saved.json"), words);
    }
}

fn with_input(workdir: &Workdir, line: &str, file: &str) -> testbed::Run {
    workdir.command(line).stdin(std::fs::File::open(workdir.path(file)).unwrap()).output().unwrap().into()
}

#[test]
fn standard_input_is_one_report_or_baseline() {
    let workdir = Workdir::new();
    workdir.run("scan DEMO --report saved.json").exits(0);
    with_input(&workdir, "render - --fail-on low", "saved.json").exits(1);
    with_input(&workdir, "render saved.json --baseline - --fail-on low", "saved.json").exits(0);
    assert_refused(with_input(&workdir, "render - -", "saved.json"), "only once");
}

/// The fixture was saved by the first release, and must never be changed.
#[test]
fn a_report_of_schema_version_1_opens_whole() {
    let saved = include_str!("report-v1.json");
    let rendered = Workdir::new().write("saved.json", saved).run("render saved.json -o json").report();
    assert_holds_all(&rendered, &serde_json::from_str(saved).unwrap());
}

/// Later releases may add fields, but lose none.
fn assert_holds_all(now: &serde_json::Value, before: &serde_json::Value) {
    match before {
        serde_json::Value::Object(fields) => fields.iter().for_each(|(key, field)| assert_holds_all(&now[key], field)),
        serde_json::Value::Array(elements) => {
            // Findings may come in another order.
            let by_id = |id| now.as_array()?.iter().find(|each| each.get("id") == Some(id));
            for (at, each) in elements.iter().enumerate() {
                assert_holds_all(each.get("id").and_then(by_id).unwrap_or(&now[at]), each);
            }
        }
        _ => assert_eq!(now, before),
    }
}

#[test]
fn a_report_of_the_first_release_is_scrubbed_as_it_is_read() {
    let mut report: serde_json::Value = serde_json::from_str(include_str!("report-v1.json")).unwrap();
    report["findings"][0]["message"] = "It cannot reach http://svc:hunter2@proxy:3128.".into();
    let printed = Workdir::new().write("old.json", report.to_string()).run("render old.json -o json").stdout;
    assert!(printed.contains("http://***@proxy:3128") && printed.matches("***").count() == 1, "{printed}");
}
