//! Which files `--keep-reports` removes.

use std::fs;

use crate::workdir::{Workdir, assert_refused, cluster};

/// A folder with `dump`, and a report of it under each of these names.
fn with_reports(names: &[&str]) -> Workdir {
    let workdir = Workdir::new();
    let flags = names.iter().map(|name| format!("--report {name}")).collect::<Vec<_>>().join(" ");
    workdir.write("dump", cluster("a", 1, &["shop/pinned"])).run(&format!("scan dump {flags}")).exits(0);
    workdir
}

fn left<'a>(workdir: &Workdir, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| workdir.path(name).exists()).collect()
}

#[test]
fn each_pattern_keeps_its_newest_days_with_all_their_runs() {
    let kept = ["a-2020-03-01.json", "a-2020-03-01_2.json", "a-2020-02-01_10.json", "2019-01-01.html"];
    let names = [&kept[..], &["a-2020-01-31.json", "a-2020-01-31_2.json", "a-2019-12-31.json"]].concat();
    let workdir = with_reports(&names);
    for _ in 0..4 {
        workdir.run("scan dump --report a-{date}.json --report ./{date}.html --keep-reports 3").exits(0);
        assert_eq!(left(&workdir, &names), kept);
    }
    workdir.write("audit.toml", "keep-reports = 1\nreport = 'a-{date}.json'");
    workdir.run("scan dump --config audit.toml").exits(0);
    assert_eq!(left(&workdir, &names), ["2019-01-01.html"]);
    assert_eq!(workdir.files().iter().filter(|name| name.starts_with("a-")).count(), 5);
}

#[test]
fn only_reports_that_the_pattern_wrote_are_counted_or_removed() {
    let others = [
        "2020-01-01_1.json",
        "2020-01-01_02.json",
        "2020-01-01-incident.json",
        "x2020-01-01.json",
        "2020-13-01.json",
        "2020-01-01.html",
        "2999-01-01.json",
        "2020-06-01.json",
    ];
    let workdir = with_reports(&[&others[..], &["2020-05-01.json"]].concat());
    workdir.write("2020-07-01.json", "{}").write("2020-01-02.json", "{}");
    workdir.run("uids DEMO --report 2020-01-03.json").exits(0);
    fs::create_dir(workdir.path("2020-01-04.json")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("2020-01-01-incident.json", workdir.path("2020-01-05.json")).unwrap();
    let mut before = workdir.files();
    workdir.run("scan dump --report {date}.json --keep-reports 2").exits(0);
    before.retain(|name| !workdir.path(name).exists());
    assert_eq!(before, ["2020-05-01.json"]);
}

#[test]
fn what_the_run_reads_or_writes_stays() {
    let names = ["2020-01-01.json", "2020-01-02.json", "2020-01-03.json", "2020-01-04.json"];
    let workdir = with_reports(&names);
    let flags = "--baseline ./2020-01-02.json --report {date}.json --keep-reports 1";
    workdir.run(&format!("render 2020-01-01.json --report 2020-01-03.json {flags}")).exits(0);
    assert_eq!(left(&workdir, &names), names[..3]);
    workdir.run(&format!("scan dump {flags}")).exits(0);
    assert_eq!(left(&workdir, &names), [names[1]]);
}

#[test]
fn a_config_file_that_lists_reports_removes_only_those() {
    let names = ["incident-2020-01-01.json", "incident-2020-01-02.json", "incident-2020-01-03.json"];
    let workdir = with_reports(&names);
    let line = "scan dump --config audit.toml --report incident-{date}.json";
    let run = workdir.write("audit.toml", "keep-reports = 2\nreport = '{date}.json'").run(line).exits(0);
    assert_eq!((left(&workdir, &names), run.stderr.as_str()), (names.to_vec(), ""));
    let run = workdir.write("audit.toml", "keep-reports = 2").run(line).exits(0);
    assert_eq!(left(&workdir, &names), [names[2]]);
    assert_eq!(run.stderr, "note: --keep-reports removed 2 old reports.\n");
}

#[cfg(unix)]
#[test]
fn room_is_made_before_writing_but_not_from_the_newest_day() {
    let names = ["2020-01-01.json", "2020-01-02.json", "2020-01-02_2.json"];
    let workdir = with_reports(&names);
    let scan = workdir.command("scan dump --report {date}.json --keep-reports 1");
    let mut without_room = std::process::Command::new("sh");
    without_room.args(["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh"]);
    without_room.arg(scan.get_program()).args(scan.get_args()).env_remove("CLUSTER_AUDIT_NOTIFY_URL");
    assert_refused(without_room.current_dir(workdir.path("")).output().unwrap().into(), "cannot write");
    assert_eq!(left(&workdir, &names), names[1..]);
}

#[test]
fn a_date_may_name_a_folder() {
    let workdir = with_reports(&[]);
    let today = jiff::Zoned::now().date();
    for date in ["2020-01-01".to_owned(), today.to_string(), today.tomorrow().unwrap().to_string()] {
        fs::create_dir_all(workdir.path(&format!("all/{date}"))).unwrap();
    }
    let names = ["all/2020-01-01/r-2020-01-01_2.md", "all/2020-01-01/r-2020-01-02.md"];
    workdir.run(&format!("scan dump --report {} --report {}", names[0], names[1])).exits(0);
    workdir.run("scan dump --report all/{date}/r-{date}.md --keep-reports 1").exits(0);
    assert_eq!(left(&workdir, &names), [names[1]]);
}

#[test]
fn a_run_that_fails_or_is_not_the_nightly_one_removes_nothing() {
    let workdir = with_reports(&["2020-01-01.json"]);
    workdir.write("audit.toml", "keep-reports = 1\nreport = '{date}.json'");
    assert_refused(workdir.run("scan missing --config audit.toml"), "missing");
    assert_refused(workdir.run("scan dump --report {date}.json --keep-reports 0"), "1 or more");
    assert_refused(workdir.run("scan dump --report a.json --keep-reports 1"), "needs a --report with {date}");
    for line in [
        "scan dump --report other.json",
        "scan dump --object deploy/pinned --report {date}.json",
        "what-if --from DEMO --report {date}.json cordon edge-1",
        "render other.json --report {date}.json",
    ] {
        workdir.run(&format!("--config audit.toml {line}")).exits(0);
    }
    assert!(workdir.path("2020-01-01.json").exists());
}
