//! `scc`, on the sample of an OpenShift cluster.

use serde_json::{Value, json};
use testbed::{objects, samples};

use crate::workdir::{Workdir, assert_refused};

/// A folder with the sample as `cluster.json`, less the kinds that end so.
fn without(kinds: &[&str]) -> Workdir {
    let mut items = objects(&std::fs::read_to_string(samples("openshift.yaml")).unwrap());
    items.retain(|item| !kinds.iter().any(|kind| item["kind"].as_str().unwrap().ends_with(kind)));
    let workdir = Workdir::new();
    workdir.write("cluster.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    workdir
}

fn answers(listing: &Value) -> Vec<Value> {
    let answer = |row: &Value| json!([row["name"], row["verdict"], row["scc"], row["uid"], row["grant"]]);
    listing["rows"].as_array().unwrap().iter().map(answer).collect()
}

#[test]
fn a_dump_and_its_snapshots_give_the_same_rows() {
    let workdir = without(&[]);
    let expected = [
        json!(["proxy", "refused", null, null, "anyuid"]),
        json!(["ledger", "admitted", "anyuid", null, null]),
        json!(["queue", "admitted", "restricted-v2", 1_000_700_000, null]),
    ];
    workdir.run("snapshot plain.bin cluster.json").exits(0);
    workdir.run("snapshot redacted.bin cluster.json --redact").exits(0);
    for input in ["cluster.json", "plain.bin", "redacted.bin", "cluster.json --redact"] {
        let run = workdir.run(&format!("scc {input} -o json")).exits(0);
        assert_eq!(answers(&run.report()), expected, "{input}");
        assert_eq!(run.stdout.contains("depot"), !input.contains("redact"));
    }
}

#[test]
fn without_the_grants_or_the_sccs_nothing_is_called_refused() {
    let verdicts = |kinds| {
        let answers = answers(&without(kinds).run("scc cluster.json -o json").exits(0).report());
        answers.iter().map(|answer| answer[1].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&["Binding", "Role"]), ["unknown", "admitted", "admitted"]);
    assert_eq!(verdicts(&["Constraints"]), ["unknown"; 3]);
    assert_refused(
        Workdir::new().write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}}").run("scc pod.yaml"),
        "OpenShift",
    );
}

#[test]
fn every_format_marks_what_changes_and_replaces_only_its_own_report() {
    let workdir = without(&[]);
    let line = "scc cluster.json --report a.csv --report a.html --report a.json";
    workdir.run(line).exits(0);
    let table = workdir.run(line).exits(0).stdout;
    assert!(
        table.contains("! anyuid, image's UID") && table.ends_with("1 refused, 1 with another SCC or UID.\n"),
        "{table}"
    );
    let text = |name| String::from_utf8(workdir.bytes(name)).unwrap();
    assert!(text("a.csv").contains("StatefulSet,depot,ledger,ledger,restricted-v2,1000700000,admitted,anyuid,,,"));
    assert_eq!(text("a.html").matches(r#"<td class="odd">"#).count(), 2);
    for command in ["scan", "uids"] {
        assert_refused(
            workdir.run(&format!("{command} cluster.json --report a.json")),
            "is not a report of this command",
        );
    }
    assert_refused(workdir.run("scc cluster.json -o jira"), "only table, csv, html and json");
}

#[test]
fn a_manifest_is_blamed_only_for_what_it_changes() {
    let manifest = |context| {
        format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{namespace: depot, name: queue}},
              spec: {{template: {{spec: {{securityContext: {context}, containers: [{{name: main}}]}}}}}}}}"
        )
    };
    let workdir = without(&[]);
    let moved = String::from_utf8(workdir.bytes("cluster.json")).unwrap().replace("1000700000/", "1000800000/");
    let own_account =
        manifest("{runAsUser: 7}").replace("securityContext", "serviceAccountName: ledger, securityContext");
    workdir.write("moved.json", moved).write("same.yaml", manifest("{}")).write("other.yaml", own_account);
    let told = |inputs| {
        let report = workdir.run(&format!("scan {inputs} --check scc-will-change -o json")).exits(0).report();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|each| each["subject"]["name"] == "queue")
            .unwrap()
            .to_string()
    };
    assert!(told("moved.json same.yaml").contains("the UID range of namespace depot has changed"));
    assert!(told("cluster.json other.yaml").contains("UID 7 in place of UID 1000700000"));
}
