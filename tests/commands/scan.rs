//! Choosing what to report, exit codes and report files.

use itertools::Itertools;

use crate::workdir::{Workdir, assert_refused, cluster};

#[test]
fn the_uid_incident_is_sixteen_findings_with_six_causes() {
    let report = Workdir::new().run("scan DEMO -o json --check uid-duplicate,uid-missing").exits(0).report();
    let findings = report["findings"].as_array().unwrap();
    let of = |check| findings.iter().filter(|finding| finding["check"] == check).count();
    assert_eq!((of("uid-duplicate"), of("uid-missing")), (4, 12));
    assert_eq!(findings.iter().map(|finding| &finding["cause"]).unique().count(), 6);
}

#[test]
fn a_namespace_narrows_the_report_but_not_the_comparison() {
    let run = Workdir::new()
        .run("scan DEMO -o json -n clusters-* --exclude-namespace *-amber,*-cedar --skip-check uid-missing");
    assert_eq!(run.rows().len(), 2);
    assert!(run.rows().iter().all(|row| row.starts_with("uid-duplicate Deployment clusters-birch/")));
    assert_eq!(run.status("pv-recycle-failed").0, "skipped");
}

#[test]
fn auditing_nothing_is_exit_2_and_a_near_namespace_is_suggested() {
    let workdir = Workdir::new();
    workdir.write("account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}");
    workdir.run("scan DEMO --report all.json").exits(0);
    for line in
        ["scan DEMO -n shpo", "scan DEMO -n ledger,Shop", "render all.json -n shpo", "snapshot s.gz DEMO -n shpo"]
    {
        assert_refused(workdir.run(line), "did you mean `shop`?");
    }
    assert_refused(workdir.run("uids DEMO -n zzz-*"), "no namespace that was read matches `zzz-*`");
    assert_refused(workdir.run("scan account.yaml"), "no chosen check could run. The input has no Pods. The input");
    workdir.run("scan DEMO -n shop,zzz-*").exits(0);
}

#[test]
fn fail_on_sets_the_exit_code_and_an_incomplete_scan_wins() {
    let workdir = Workdir::new();
    let whole = cluster("a", 1, &["shop/pinned"]);
    workdir.write("whole.json", &whole).write("cut.json", &whole[..whole.len() - 30]);
    workdir.run("scan whole.json").exits(0);
    workdir.run("scan whole.json --fail-on high").exits(0);
    workdir.run("scan whole.json --fail-on medium").exits(1);
    assert_eq!(workdir.run("scan whole.json cut.json --fail-on low -o json").exits(3).report()["complete"], false);
}

#[test]
fn ids_depend_on_the_cluster_and_not_on_the_rest_of_the_scan() {
    let workdir = Workdir::new();
    workdir
        .write("a.json", cluster("a", 1, &["shop/pinned"]))
        .write("b.json", cluster("a", 2, &["shop/pinned", "shop/web"]));
    let id = |line| workdir.run(line).report()["findings"][0]["id"].clone();
    assert_eq!(
        id("scan a.json -o json --cluster-name prod"),
        id("scan b.json -o json --cluster-name prod --check node-*")
    );
    assert_ne!(id("scan a.json -o json --cluster-name prod"), id("scan a.json -o json --cluster-name test"));
}

#[test]
fn one_scan_writes_every_report_and_leaves_nothing_else() {
    let workdir = Workdir::new();
    let printed =
        workdir.run("scan DEMO -o json --report a.json --report b.HTML --report c-{date}.csv").exits(0).stdout;
    assert_eq!(workdir.bytes("a.json"), printed.as_bytes());
    let [_, _, dated] = &workdir.files()[..] else { panic!("{:?}", workdir.files()) };
    assert!(dated["c-".len()..dated.len() - ".csv".len()].parse::<jiff::civil::Date>().is_ok(), "{dated}");
}

#[test]
fn wrong_usage_is_refused_before_anything_is_read_or_written() {
    let workdir = Workdir::new();
    let dump = cluster("a", 1, &[]);
    workdir.write("dump.json", &dump).write("old.csv", "");
    for (line, words) in [
        ("scan absent.json --check uid-dupe", "no check matches `uid-dupe`"),
        ("scan absent.json --check uid-root --skip-check uid-*", "also skipped"),
        ("scan absent.json --report out.pdf", "format of out.pdf"),
        ("scan absent.json --report nowhere/out.csv", "folder does not exist"),
        ("scan absent.json --report old.csv", "absent.json"),
        ("scan dump.json --report ./dump.json", "is not a report of this command"),
        ("scan . --report dump.json", "is not a report of this command"),
        ("snapshot dump.json DEMO", "is not a snapshot"),
        ("uids dump.json -o jira", "only table, csv, html and json"),
    ] {
        assert_refused(workdir.run(line), words);
    }
    assert_eq!(workdir.files(), ["dump.json", "old.csv"]);
    assert_eq!((workdir.bytes("dump.json"), workdir.bytes("old.csv")), (dump.into_bytes(), Vec::new()));
}

#[test]
fn a_snapshot_says_that_it_has_only_one_of_two_manifests_that_differ() {
    let workdir = Workdir::new();
    let manifest = |replicas| {
        format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{replicas: {replicas}}}}}")
    };
    workdir.write("base.yaml", manifest(1)).write("copy.yaml", manifest(1)).write("prod.yaml", manifest(3));
    let notes = |files| {
        workdir.run(&format!("snapshot saved.snapshot {files}")).exits(0);
        workdir.run("scan -o json saved.snapshot").exits(0).report()["clusters"][0]["notExamined"].to_string()
    };
    assert_eq!(notes("base.yaml copy.yaml"), "null");
    assert!(notes("base.yaml prod.yaml").contains("Deployment web has several differing manifests"));
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_files() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = tempfile::tempdir().unwrap();
    let mut command = testbed::command(["scan", "--fail-on", "high", "--report", "out.json"]);
    let run: testbed::Run =
        command.arg(testbed::samples("demo")).current_dir(&folder).stdout(writer).output().unwrap().into();
    assert_eq!(run.exits(1).stderr, "");
    assert!(folder.path().join("out.json").exists());
}

#[test]
fn a_snapshot_of_one_namespace_holds_no_other() {
    let workdir = Workdir::new();
    workdir.run("snapshot shop.gz DEMO -n shop").exits(0);
    let run = workdir.run("scan shop.gz -o json").exits(0);
    assert!(run.rows().iter().all(|row| row.contains(" shop/") || row.contains(" /")), "{:?}", run.rows());
    assert_eq!(workdir.run("scan shop.gz -o json -n shop").rows(), workdir.run("scan DEMO -o json -n shop").rows());
}
