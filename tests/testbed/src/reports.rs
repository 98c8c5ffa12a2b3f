//! Saved reports to render: plain ones of any size, and seeded ones whose every string is hostile.

use std::io::Write;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::run;

/// What `render` prints for a report.
#[track_caller]
pub fn render(report: &Value, format: &str) -> String {
    let mut file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    file.write_all(report.to_string().as_bytes()).unwrap();
    let code = if report["complete"] == true { 0 } else { 3 };
    run(["render", file.path().to_str().unwrap(), "-o", format]).exits(code).stdout
}

/// The finding of `app-CAUSE` in `team-NUMBER`, with texts as long as real ones.
pub fn finding(number: usize, cause: usize) -> Value {
    let (name, namespace, uid) = (format!("app-{cause}"), format!("team-{number}"), 1000 + cause);
    let mut random = Rng::with_seed(number as u64);
    let patch = json!({"spec": {"template": {"spec": {"securityContext": {"runAsUser": number}}}}});
    json!({
        "id": format!("{:016x}", random.u64(..)), "check": "uid-duplicate", "severity": "high", "cluster": "prod",
        "subject": {"kind": "Deployment", "namespace": namespace, "name": name},
        "cause": format!("{name} runs as UID {uid}"),
        "message": format!("It runs as UID {uid}, which another hosted cluster owns. The UID of {namespace} is {number}."),
        "evidence": [
            {"label": "runAsUser", "value": uid.to_string()},
            {"label": "pod", "value": format!("{name}-{:x}", random.u64(..))},
        ],
        "related": [{"kind": "Namespace", "name": "team-0"}],
        "fix": format!(
            "Make the operator that creates {name} use the UID of its namespace. This patch holds only while that \
             operator is paused.\n  kubectl patch deployment/{name} -n {namespace} --type=merge -p '{patch}'"
        ),
        "verify": format!("kubectl get deployment/{name} -n {namespace} -o yaml"),
    })
}

/// A complete report of the cluster `prod`.
pub fn report(findings: impl IntoIterator<Item = Value>) -> Value {
    let findings: Vec<_> = findings.into_iter().collect();
    let status = if findings.is_empty() { "passed" } else { "failed" };
    json!({
        "schemaVersion": 1,
        "complete": true,
        "clusters": [{
            "name": "prod", "version": "v1.34.3", "observedAt": "2026-12-01T08:00:00Z", "objects": {"Pod": 152, "Node": 4},
            "checks": [{"id": "uid-duplicate", "status": status}, {"id": "uid-root", "status": "passed"}],
        }],
        "findings": findings,
    })
}

/// So many findings, spread evenly over so many causes.
pub fn spread(findings: usize, causes: usize) -> Value {
    report((0..findings).map(|number| finding(number, number % causes)))
}

/// The same report, had listing pods been forbidden.
pub fn incomplete(mut report: Value) -> Value {
    report["complete"] = json!(false);
    report["clusters"][0]["problems"] = json!(["Listing pods is forbidden."]);
    report["clusters"][0]["checks"][1] = json!({"id": "uid-root", "status": "incomplete", "reason": "No pods."});
    report
}

/// A dead node, with two workloads and a service that suffer from it.
pub fn dead_node() -> Value {
    let mut node = finding(0, 0);
    node["check"] = json!("node-not-ready");
    node["cause"] = json!("worker-3 is not ready");
    node["subject"] = json!({"kind": "Node", "name": "worker-3"});
    let symptom = |(kind, number)| {
        let mut symptom = finding(number, number);
        symptom["subject"]["kind"] = json!(kind);
        symptom["causedBy"] = node["id"].clone();
        symptom
    };
    let symptoms = [("Deployment", 1), ("StatefulSet", 2), ("Service", 3)].map(symptom);
    report([node].into_iter().chain(symptoms))
}

/// One finding in each state that a baseline and waivers can give it.
pub fn compared() -> Value {
    let with = |number, key: &str, value| {
        let mut finding = finding(number, number);
        finding[key] = value;
        finding
    };
    let mut report = report([with(0, "change", json!("new")), with(1, "change", json!("unchanged"))]);
    report["resolved"] = json!([finding(2, 2)]);
    report["unverified"] = json!([finding(3, 3)]);
    report["waived"] = json!([with(4, "waiver", json!({"reason": "Fixed upstream", "expires": "2099-03-01"}))]);
    report["minSeverity"] = json!("medium");
    report["hidden"] = json!([with(5, "severity", json!("low"))]);
    report["waiverNotices"] = json!(["The waiver for uid-root matches nothing."]);
    report
}

/// Pieces of each language that a report ends up in.
#[rustfmt::skip]
const TRICKS: &[&str] = &[
    "<script>window.planted=1</script>", "<img src=planted onerror=window.planted=1>", "</script>", "</template>",
    "</pre>", "\" planted=\"", "<!--", "]]>", "&lt;", "{{title}}", "=1+1", "+1", "-1", "@planted", ";=1", ",", "\"", "'",
    "\x1b[2J", "\u{9b}2J", "\x07", "\0", "\r", "\n", "\t", "\u{202e}", "\u{2028}", "\u{ffff}", "界", "\\", "`", "```",
    "~~~", "**b**", "_i_", "# ", "> ", "- ", "1. ", "|", "[a](planted)", "![a](planted)", "www.planted.invalid",
    "http://planted.invalid", "#12", "{noformat}", "{NoFormat:x}", "{code}", "!planted.png!", "[~planted]", "h1. ",
    "bq. ", "(x)", " ", " ", "    ", "word", "word",
];

pub fn hostile_text(random: &mut Rng) -> String {
    (0..random.usize(1..7)).map(|_| TRICKS[random.usize(..TRICKS.len())]).collect()
}

/// A report that uses every field, with hostile strings and with positions that point nowhere.
pub fn hostile(seed: u64) -> Value {
    let mut random = Rng::with_seed(seed);
    let mut text = || hostile_text(&mut random);
    let (cluster, check) = (text(), text());
    let mut findings: Vec<_> = (0..12)
        .map(|number| {
            let mut subject = || json!({"kind": text(), "namespace": text(), "name": text()});
            json!({
                "subject": subject(), "related": [subject()], "id": number.to_string(), "check": check,
                "severity": "high", "cluster": cluster, "cause": text(), "message": text(),
                "evidence": [{"label": text(), "value": text(), "verbatim": number % 2 == 0}], "fix": format!("{}\n  {}", text(), text()),
                "verify": text(), "causedBy": (number * 2).to_string(), "change": "new",
            })
        })
        .collect();
    let mut waived = findings.split_off(11);
    waived[0]["waiver"] = json!({"reason": text()});
    let odd = json!({"workload": text(), "uids": [null, -1], "verdict": "duplicate"});
    json!({
        "schemaVersion": 1,
        "complete": false,
        "clusters": [{
            "name": cluster, "version": text(), "openshiftVersion": text(), "objects": {text(): u64::MAX, text(): 9},
            "checks": [
                {"id": check, "status": "failed", "reason": text()},
                {"id": text(), "status": "skipped", "reason": text()},
                {"id": text(), "status": "incomplete", "reason": text()},
            ],
            "problems": [text()], "notes": [text()], "scope": {"namespaces": ["<img src=planted>\u{7}*"]},
            "uidMatrix": {"layouts": [[text()]], "rows": [
                {"namespace": text(), "source": text(), "layout": 0, "exceptions": [odd]},
                {"namespace": text(), "source": text(), "layout": 99, "ownUid": 1, "exceptions": []},
            ]},
            "taintMatrix": {
                "groups": [{"taints": [text()], "nodes": u64::MAX, "examples": []}, {"taints": [], "nodes": 0, "examples": []}],
                "rows": [{"daemonSets": [text()], "cells": ["keptOff"]}, {"daemonSets": [], "cells": ["runs", "runs", "runs"]}],
            },
        }],
        "resolved": findings.split_off(10), "unverified": findings.split_off(9), "waived": waived, "findings": findings,
        "waiverNotices": [text()],
        "about": {check: {"why": text(), "expected": text()}},
    })
}
