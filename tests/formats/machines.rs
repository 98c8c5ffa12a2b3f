//! Prometheus and JUnit.

use std::io::Write;
use std::process::{Command, Stdio};

use roxmltree::Document;
use testbed::Run;
use testbed::reports::{compared, incomplete, render, report, spread};

use crate::{assert_says, hostile_reports};

fn series(report: &serde_json::Value) -> Vec<String> {
    let text = render(report, "prometheus");
    text.lines().filter_map(|line| Some(line.split_once("} ")?.0.to_owned())).collect()
}

#[test]
fn metrics_give_counts_completeness_and_time() {
    let lines = [
        r#"cluster_audit_complete{cluster="prod"} 0"#,
        r#"cluster_audit_last_run_timestamp_seconds{cluster="prod"} 1796112000"#,
        r#"cluster_audit_checks{cluster="prod",status="incomplete"} 1"#,
        r#"cluster_audit_findings{cluster="prod",check="uid-duplicate",severity="high"} 2"#,
        r#"cluster_audit_findings{cluster="prod",check="uid-root",severity="high"} 0"#,
        r#"cluster_audit_new_findings{cluster="prod",severity="high"} 1"#,
        r#"cluster_audit_other_findings{cluster="prod",state="waived"} 1"#,
    ];
    assert_says(&render(&incomplete(compared()), "prometheus"), &lines);
}

#[test]
fn the_series_do_not_depend_on_the_findings() {
    assert_eq!(series(&spread(500, 100)), series(&report([])));
}

/// Each test case as `name: outcome`.
fn cases(xml: &str) -> Vec<String> {
    let document = Document::parse(xml).unwrap_or_else(|error| panic!("{error}: {xml}"));
    let case = |node: roxmltree::Node<'_, '_>| {
        let outcome = node.first_element_child().map_or("passed", |child| child.tag_name().name());
        format!("{}: {outcome}", node.attribute("name").unwrap())
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect()
}

#[test]
fn junit_fails_causes_skips_waivers_and_errs_on_what_was_not_read() {
    let expected = [
        "everything could be read: error",
        "app-0 runs as UID 1000: failure",
        "app-1 runs as UID 1001: failure",
        "app-4 runs as UID 1004 (waived): skipped",
        "uid-root: error",
    ];
    assert_eq!(cases(&render(&incomplete(compared()), "junit")), expected);
    assert_eq!(cases(&render(&report([]), "junit")), ["uid-duplicate: passed", "uid-root: passed"]);
}

#[test]
fn junit_stays_well_formed() {
    for report in hostile_reports() {
        assert!(cases(&render(&report, "junit")).iter().any(|case| case.ends_with(": failure")));
    }
}

#[track_caller]
fn consume(command: &[&str], input: &str) -> String {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = process.spawn().unwrap_or_else(|error| panic!("cannot run {}: {error}", command[0]));
    process.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    Run::from(process.wait_with_output().unwrap()).exits(0).stdout
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics() {
    for report in hostile_reports().take(8).chain([compared(), report([])]) {
        assert_eq!(consume(&["promtool", "check", "metrics"], &render(&report, "prometheus")), "");
    }
}

#[test]
#[ignore = "needs Debian's python3-junitparser"]
fn junitparser_counts_what_we_count() {
    for report in hostile_reports().take(4).chain([incomplete(compared())]) {
        let ours = render(&report, "junit");
        // Merging counts the cases anew.
        let theirs = consume(&["/usr/bin/python3", "-m", "junitparser", "merge", "/dev/stdin", "-"], &ours);
        let [ours, theirs] = [&ours, &theirs].map(|xml| Document::parse(xml).unwrap());
        for number in ["tests", "failures", "errors", "skipped"] {
            assert_eq!(
                ours.root_element().attribute(number).unwrap(),
                theirs.root_element().attribute(number).unwrap()
            );
        }
    }
}
