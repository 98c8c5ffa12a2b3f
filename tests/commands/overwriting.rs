//! Which files `--report` replaces.

use crate::shop::Shop;
use crate::workdir::{Workdir, assert_refused};

const ENDINGS: [&str; 7] = ["csv", "html", "json", "md", "jira", "xml", "prom"];

#[test]
fn it_replaces_its_own_reports_whatever_they_said() {
    let workdir = Workdir::new();
    workdir
        .write("healthy.txt", Shop::on(1).json())
        .write("lost.txt", "")
        .write("one.txt", Shop::on(1).dead_node().json());
    let all = ENDINGS.map(|ending| format!("--report r.{ending}")).join(" ");
    for (input, code) in
        [("DEMO", 0), ("healthy.txt", 0), ("one.txt", 0), ("one.txt lost.txt", 3), ("DEMO lost.txt", 3), ("DEMO", 0)]
    {
        workdir.run(&format!("scan {input} {all}")).exits(code);
    }
    workdir.write("r.json", include_str!("report-v1.json")).run("scan DEMO --report r.json").exits(0);
    for flags in ["", "--pods", ""] {
        workdir.run(&format!("uids DEMO {flags} --report u.csv --report u.html --report u.json")).exits(0);
    }
    for ending in &ENDINGS[..3] {
        assert_refused(workdir.run(&format!("uids DEMO --report r.{ending}")), "is not a report of this command");
        assert_refused(workdir.run(&format!("scan DEMO --report u.{ending}")), "is not a report of this command");
    }
}

#[test]
fn it_replaces_nothing_else() {
    let workdir = Workdir::new();
    for content in
        [Shop::on(1).json().as_str(), "# Audit of our books\n\n## Summary\n\nMine.\n", "{\"schemaVersion\": 2}"]
    {
        for ending in ENDINGS {
            let name = format!("mine.{ending}");
            assert_refused(workdir.write(&name, content).run(&format!("scan DEMO --report {name}")), &name);
            assert_eq!(workdir.bytes(&name), content.as_bytes());
        }
    }
}

#[test]
fn a_rerun_keeps_the_days_first_reports() {
    let workdir = Workdir::new();
    for _ in 0..3 {
        workdir.run("scan DEMO --report {date}.json --report last.json").exits(0);
    }
    let endings: Vec<_> =
        workdir.files().iter().map(|name| name.get("2027-01-31".len()..).unwrap_or(name).to_owned()).collect();
    assert_eq!(endings, [".json", "_2.json", "_3.json", "last.json"]);
}

#[test]
fn what_a_killed_run_left_is_removed_once_it_is_old() {
    let workdir = Workdir::new();
    for name in [".cluster-audit-old123.partial", ".cluster-audit-config", "mine.partial"] {
        std::fs::File::create(workdir.path(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    workdir.write(".cluster-audit-new123.partial", "").run("scan DEMO --report r.csv").exits(0);
    assert_eq!(workdir.files(), [".cluster-audit-config", ".cluster-audit-new123.partial", "mine.partial", "r.csv"]);
}

#[test]
fn render_does_not_replace_the_first_file_of_a_glob() {
    let workdir = Workdir::new();
    for name in ["a", "b"] {
        workdir.run(&format!("scan DEMO --cluster-name {name} --report {name}.json")).exits(0);
    }
    let saved = workdir.bytes("a.json");
    assert_refused(workdir.run("render --report a.json b.json"), "a.json may be meant as an input");
    assert_eq!(workdir.bytes("a.json"), saved);
    for line in
        ["--report all.json a.json b.json", "b.json --report c.json", "--baseline d.json --report d.json b.json"]
    {
        for _ in 0..2 {
            workdir.run(&format!("render {line}")).exits(0);
        }
    }
}

#[test]
fn render_does_not_replace_a_merged_report_of_other_clusters() {
    let workdir = Workdir::new();
    for name in ["b", "c", "d"] {
        let dump = crate::workdir::cluster(name, 1, &[]);
        workdir.write("dump", dump).run(&format!("scan dump --cluster-name {name} --report {name}.json")).exits(0);
    }
    workdir.run("render b.json c.json --report all.json").exits(0);
    assert_refused(workdir.run("render --report all.json c.json d.json"), "all.json may be meant as an input");
    workdir.run("render --report all.json b.json c.json d.json").exits(0);
    workdir.run("render c.json d.json --report all.json").exits(0);
}
