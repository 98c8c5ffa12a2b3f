//! Night after night with `--baseline last.json --report last.json`.

use serde_json::{Value, json};
use testbed::Run;

use crate::workdir::{Workdir, assert_refused, cluster, listed};

/// Each night's dump has a file name of its own.
fn night(workdir: &Workdir, day: u8, deployments: &[&str], flags: &str) -> Run {
    workdir.write(&format!("{day}.json"), cluster("prod", day, deployments));
    workdir.run(&format!("scan {day}.json -o json --baseline last.json --report last.json --fail-on medium {flags}"))
}

fn changes(report: &Value) -> [Vec<String>; 3] {
    [listed(report, "findings", &["change"]), listed(report, "resolved", &[]), listed(report, "unverified", &[])]
}

const NONE: Vec<&str> = Vec::new();

#[test]
fn only_news_fails_and_findings_keep_their_first_date() {
    let workdir = Workdir::new();
    night(&workdir, 1, &["shop/pinned-a", "shop/pinned-b"], "").exits(1);
    night(&workdir, 2, &["shop/pinned-a", "shop/pinned-b"], "").exits(0);
    let third = night(&workdir, 3, &["shop/pinned-a", "shop/pinned-c"], "").exits(1).report();
    assert_eq!(changes(&third), [vec!["pinned-a unchanged", "pinned-c new"], vec!["pinned-b"], NONE]);
    assert_eq!(
        listed(&third, "findings", &["firstSeen"]),
        ["pinned-a 2026-12-01T00:00:00Z", "pinned-c 2026-12-03T00:00:00Z"]
    );
}

#[test]
fn what_was_not_looked_at_is_unverified_and_does_not_come_back_as_new() {
    for narrowing in ["-n kube-system", "--exclude-namespace shop", "--skip-check node-pinned"] {
        let workdir = Workdir::new();
        night(&workdir, 1, &["shop/pinned"], "").exits(1);
        for day in [2, 3] {
            assert_eq!(
                changes(&night(&workdir, day, &["shop/pinned"], narrowing).exits(0).report()),
                [NONE, NONE, vec!["pinned"]]
            );
        }
        assert_eq!(
            changes(&night(&workdir, 4, &["shop/pinned"], "").exits(0).report()),
            [vec!["pinned unchanged"], NONE, NONE]
        );
    }
}

#[test]
fn a_dump_that_lacks_the_namespace_or_the_kind_resolves_nothing() {
    let workdir = Workdir::new();
    workdir
        .write("whole.json", cluster("prod", 1, &["shop/pinned"]))
        .run("scan whole.json --report last.json")
        .exits(0);
    let list = |kind: &str, first: &str, second: &str| {
        let item = |namespace| {
            format!("- {{apiVersion: apps/v1, kind: {kind}, metadata: {{namespace: {namespace}, name: a}}}}\n")
        };
        format!("apiVersion: v1\nkind: List\nitems:\n{}{}", item(first), item(second))
    };
    for partial in [list("Deployment", "other", "other"), list("StatefulSet", "shop", "other")] {
        let report =
            workdir.write("part.yaml", partial).run("scan part.yaml -o json --baseline last.json").exits(0).report();
        assert_eq!(changes(&report), [NONE, NONE, vec!["pinned"]]);
    }
}

#[test]
fn what_is_hidden_or_waived_is_not_resolved_and_only_the_end_of_a_waiver_alarms() {
    for (hiding, code, later) in
        [("--min-severity high", 0, "pinned unchanged"), ("--config waive.toml", 1, "pinned new")]
    {
        let workdir = Workdir::new();
        workdir.write("waive.toml", "[[waiver]]\nname = 'pinned'\nreason = 'licence is tied to the node'");
        night(&workdir, 1, &["shop/pinned"], "").exits(1);
        assert_eq!(changes(&night(&workdir, 2, &["shop/pinned"], hiding).exits(0).report()), [NONE, NONE, NONE]);
        assert_eq!(changes(&night(&workdir, 3, &["shop/pinned"], "").exits(code).report()), [vec![later], NONE, NONE]);
    }
}

#[test]
fn a_rise_in_severity_fails_once() {
    let workdir = Workdir::new();
    workdir.write("raise.toml", "[severity]\nnode-pinned = 'high'");
    night(&workdir, 1, &["shop/pinned"], "").exits(1);
    let second = night(&workdir, 2, &["shop/pinned"], "--config raise.toml").exits(1).report();
    assert_eq!(listed(&second, "findings", &["change", "previousSeverity"]), ["pinned unchanged medium"]);
    night(&workdir, 3, &["shop/pinned"], "--config raise.toml").exits(0);
}

#[test]
fn a_wrong_baseline_is_refused_and_left_untouched() {
    let workdir = Workdir::new();
    workdir.write("prod.json", cluster("prod", 1, &["shop/pinned"])).write("test.json", cluster("test", 1, &[]));
    let flags = "--baseline last.json --report last.json";
    workdir.run_with_key(&format!("scan prod.json --redact {flags}"), "one").exits(0);
    let saved = workdir.bytes("last.json");
    assert_refused(workdir.run_with_key(&format!("scan test.json --redact {flags}"), "one"), "another cluster");
    assert_refused(workdir.run_with_key(&format!("scan prod.json --redact {flags}"), "two"), "another key");
    assert_refused(workdir.run(&format!("scan prod.json --redact {flags}")), "CLUSTER_AUDIT_REDACT_KEY");
    assert_refused(workdir.run(&format!("scan prod.json {flags}")), "it is redacted");
    assert_refused(workdir.run("scan prod.json --baseline typo.json"), "typo.json");
    assert_eq!(workdir.bytes("last.json"), saved);
    workdir.run_with_key(&format!("scan prod.json --redact --fail-on low {flags}"), "one").exits(0);
}

#[test]
fn a_baseline_that_cannot_be_used_names_the_way_out_and_that_works() {
    let workdir = Workdir::new();
    workdir.write("prod.json", cluster("prod", 1, &["shop/pinned"])).write("test.json", cluster("test", 1, &[]));
    let [own, other] = ["prod", "test"].map(|name| workdir.run(&format!("scan {name}.json -o json")).stdout);
    let mut sorted: Value = serde_json::from_str(&own).unwrap();
    sorted.sort_all_objects();
    let sorted = sorted.to_string();
    let nightly = "scan prod.json --baseline last.json --report last.json";
    let zeroed = own[..20].to_owned() + &"\0".repeat(4096);
    for content in [&other, &own[..own.len() / 2], &own[..30], &sorted[..sorted.len() / 2], &zeroed, "\0\0", "\n"] {
        assert_refused(workdir.write("last.json", content).run(nightly), "To start again, delete the file");
        workdir.run("scan prod.json --report last.json").exits(0);
        workdir.run(nightly).exits(0);
    }
    let disk_image = "\0".repeat(4096) + "data";
    assert_refused(workdir.write("last.json", disk_image).run("scan prod.json --report last.json"), "not replaced");
}

#[test]
fn a_truncated_baseline_is_refused_before_the_input_is_read() {
    let workdir = Workdir::new();
    let report = workdir.run("scan DEMO -o json").stdout;
    workdir.write("last.json", &report[..report.len() - 2]);
    assert_refused(workdir.run("scan missing --baseline last.json"), "last.json is a damaged report");
}

#[test]
fn a_cluster_that_is_missing_from_a_fleet_for_a_night_keeps_its_findings() {
    let workdir = Workdir::new();
    for name in ["east", "west"] {
        workdir
            .write(&format!("{name}.txt"), cluster(name, 1, &["shop/pinned"]))
            .run(&format!("scan {name}.txt --cluster-name in-cluster --report {name}.json"));
    }
    let merge = |reports: &str| {
        workdir.run(&format!("render {reports} -o json --baseline last.json --report last.json --report m.prom"))
    };
    merge("east.json west.json").exits(0);
    for _ in 0..2 {
        assert_eq!(
            listed(&merge("east.json").exits(3).report(), "unverified", &["cluster"]),
            ["pinned in-cluster-west"]
        );
        assert!(
            String::from_utf8(workdir.bytes("m.prom")).unwrap().contains(r#"complete{cluster="in-cluster-west"} 0"#)
        );
    }
    assert_eq!(changes(&merge("west.json east.json").exits(0).report()), [vec!["pinned unchanged"; 2], NONE, NONE]);
    assert!(
        listed(&merge("east.json --retire-cluster in-cluster-west").exits(0).report(), "unverified", &[]).is_empty()
    );
    merge("east.json").exits(0);
}

#[test]
fn a_comparison_is_not_resolved_without_its_other_side() {
    let workdir = Workdir::new();
    workdir.run("scan DEMO --check uid-range-overlap --report last.json").exits(0);
    workdir.run("snapshot half.gz DEMO -n ledger").exits(0);
    let report = workdir.run("scan half.gz -o json --check uid-range-overlap --baseline last.json").exits(0).report();
    assert_eq!(changes(&report), [NONE, NONE, vec!["ledger", "payments"]]);
}

#[test]
fn a_list_that_was_narrowed_by_a_label_resolves_nothing() {
    let workdir = Workdir::new();
    night(&workdir, 1, &["shop/pinned", "shop/web"], "").exits(1);
    let mut narrowed: Value = serde_json::from_str(&cluster("prod", 2, &["shop/web"])).unwrap();
    for item in &mut narrowed["items"].as_array_mut().unwrap()[2..] {
        item["metadata"]["labels"] = json!({"tier": "front"});
    }
    workdir.write("part.json", narrowed.to_string());
    for _ in 0..2 {
        let run = workdir.run("scan part.json -o json --baseline last.json --report last.json");
        assert_eq!(changes(&run.exits(0).report()), [NONE, NONE, vec!["pinned"]]);
    }
    night(&workdir, 3, &["shop/pinned", "shop/web"], "").exits(0);
}

#[test]
fn a_lasting_change_of_flags_forgets_its_findings_after_thirty_days() {
    let workdir = Workdir::new();
    night(&workdir, 1, &["kube-system/pinned"], "--all-pins").exits(1);
    for (day, unverified) in [(1, vec!["pinned"]), (30, vec!["pinned"]), (31, NONE)] {
        assert_eq!(changes(&night(&workdir, day, &["kube-system/pinned"], "").report()), [NONE, NONE, unverified]);
    }
}

#[test]
fn without_a_uid_only_the_names_of_files_may_differ() {
    let workdir = Workdir::new();
    let dump = cluster("", 1, &["shop/pinned"]).replace("kube-system", "other");
    workdir.write("monday.json", &dump).write("tuesday.json", &dump);
    workdir.run("scan monday.json --report last.json").exits(0);
    let run = workdir.run("scan tuesday.json --baseline last.json --fail-on low").exits(0);
    assert!(run.stdout.contains("compared with monday in the baseline"), "{}", run.stdout);
    workdir.run("scan monday.json --cluster-name prod --report last.json").exits(0);
    assert_refused(workdir.run("scan monday.json --cluster-name test --baseline last.json"), "another cluster");
}

#[test]
fn a_listed_namespace_without_even_its_default_account_resolves_nothing() {
    let workdir = Workdir::new();
    night(&workdir, 1, &["shop/pinned"], "").exits(1);
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let account = |namespace| json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": "default"}});
    for (more, expected) in [
        (vec![namespace.clone()], [NONE, NONE, vec!["pinned"]]),
        (vec![namespace, account("shop")], [NONE, vec!["pinned"], NONE]),
        (vec![], [NONE, vec!["pinned"], NONE]),
    ] {
        let mut list: Value = serde_json::from_str(&cluster("prod", 2, &[])).unwrap();
        list["items"]
            .as_array_mut()
            .unwrap()
            .extend(["kube-system", "kube-public"].map(account).into_iter().chain(more));
        let run = workdir.write("part.json", list.to_string()).run("scan part.json -o json --baseline last.json");
        assert_eq!(changes(&run.exits(0).report()), expected);
    }
}

/// The messages of a list of findings.
fn messages(report: &Value, list: &str) -> Vec<String> {
    report[list].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn resolved_and_unverified_findings_keep_their_wording() {
    let workdir = Workdir::new();
    let first = night(&workdir, 1, &["bank/pinned-a", "shop/pinned-b", "shop/pinned-c"], "").exits(1).report();
    let second = night(&workdir, 2, &["bank/pinned-a", "shop/pinned-c"], "--exclude-namespace bank").exits(0).report();
    for (list, position) in [("unverified", 0), ("resolved", 1), ("findings", 2)] {
        for field in ["subject", "cause", "message", "evidence", "fix", "verify"] {
            assert_eq!(second[list][0][field], first["findings"][position][field], "{field} of {list}");
        }
    }
}

#[test]
fn a_finding_keeps_its_wording_when_the_name_of_its_cluster_passes_to_another() {
    let workdir = Workdir::new();
    workdir.write("old.json", cluster("one", 1, &["shop/pinned"])).write("b.json", cluster("two", 1, &[]));
    workdir.run("scan old.json --cluster-name a --report a-report.json").exits(0);
    workdir.run("scan b.json --cluster-name b --report b-report.json").exits(0);
    let first = workdir.run("render a-report.json b-report.json -o json --report last.json").exits(0).report();
    workdir.write("renamed.json", cluster("two", 2, &["shop/pinned"]));
    let second = workdir.run("scan renamed.json --cluster-name a -o json --baseline last.json").exits(3).report();
    assert_eq!(listed(&second, "findings", &["change"]), ["pinned new"]);
    assert_eq!(messages(&second, "unverified"), messages(&first, "findings"));
}
