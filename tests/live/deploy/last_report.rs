//! `deploy/last-report`, with the real kubectl, API server and Job controller. These tests stand in for the kubelet.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{PathBuf, absolute};
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::Value;
use tempfile::TempDir;
use testbed::{ControlPlane, Run, command, reports, samples, wait_until};

use super::{deployed, fail_pod, fail_scan, pods_of, start_scan};

struct Cluster {
    plane: ControlPlane,
    volume: TempDir,
    /// The user's current folder.
    folder: TempDir,
}

impl Cluster {
    fn new() -> Self {
        Self { plane: deployed(), volume: TempDir::new().unwrap(), folder: TempDir::new().unwrap() }
    }

    fn store(&self, name: &str, report: &Value) {
        fs::write(self.volume.path().join(name), report.to_string()).unwrap();
    }

    fn render(&self, args: &str) -> String {
        Run::from(command(["render"]).args(args.split(' ')).current_dir(&self.volume).output().unwrap()).stdout
    }

    fn script(&self, args: &str) -> Command {
        let mut script = self.plane.command(absolute("deploy/last-report").unwrap());
        script.args(args.split_whitespace()).current_dir(&self.folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        script.env("KUBECTL", absolute("tests/live/deploy/fake-exec").unwrap()).env("TMPDIR", self.folder.path());
        script.env("BINARY", env!("CARGO_BIN_EXE_cluster-audit")).env("VOLUME", self.volume.path());
        script
    }

    fn run(&self, args: &str) -> Run {
        self.finish(self.script(args).spawn().unwrap())
    }

    /// Starts the script's pod, and checks that the script leaves nothing behind.
    fn finish(&self, script: Child) -> Run {
        let output = thread::spawn(|| script.wait_with_output().unwrap());
        wait_until("the script ends", || {
            let mut pods = pods_of(&self.plane, "job-name");
            pods.retain(|pod| pod["status"]["phase"] == "Pending" && self.readers().contains(job_of(pod)));
            self.plane.start_pods(&pods);
            output.is_finished()
        });
        self.assert_clean();
        output.join().unwrap().into()
    }

    fn readers(&self) -> Vec<Value> {
        let jobs = self.plane.get("/apis/batch/v1/namespaces/cluster-audit/jobs");
        let jobs = jobs["items"].as_array().unwrap().iter().map(|job| &job["metadata"]);
        jobs.filter(|job| job["ownerReferences"][0]["name"] == "reader").map(|job| job["name"].clone()).collect()
    }

    fn assert_clean(&self) {
        assert_eq!(self.readers(), [""; 0]);
        assert!(
            fs::read_dir(&self.folder).unwrap().all(|file| file.unwrap().file_name().as_encoded_bytes()[0] != b'.')
        );
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn job_of(pod: &Value) -> &Value {
    &pod["metadata"]["labels"]["job-name"]
}

fn demo_report(hours_ago: i64) -> Value {
    let mut report: Value = serde_json::from_slice(&fs::read(samples("reports/demo.json")).unwrap()).unwrap();
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours_ago);
    report["clusters"][0]["observedAt"] = time.to_string().into();
    report
}

#[track_caller]
fn assert_fails(run: Run, message: &str) {
    let run = run.exits(2);
    assert!(run.stdout.is_empty() && run.stderr.contains(message), "{run:?}");
}

#[test]
#[ignore = "needs a control plane"]
fn it_gives_what_render_prints_in_every_format() {
    let cluster = Cluster::new();
    cluster.store("last.json", &demo_report(5));
    let table = cluster.run("--context local -n cluster-audit").exits(0);
    assert_eq!((table.stdout, table.stderr), (cluster.render("last.json"), String::new()));

    let same = ["html", "json", "csv", "jira", "sarif"].map(|name| (name, name));
    for (extension, format) in same.into_iter().chain([("md", "markdown"), ("xml", "junit"), ("prom", "prometheus")]) {
        let name = format!("report.{extension}");
        cluster.run(&name).exits(0);
        let saved = fs::read_to_string(cluster.file(&name)).unwrap();
        assert!(saved == cluster.render(&format!("last.json -o {format}")), "{name}");
    }

    cluster.store("2027-01-31_2.json", &demo_report(100));
    let chosen = cluster.run("--date=2027-01-31_2 -- --object node/edge-1").exits(0);
    assert_eq!(
        (chosen.stdout, chosen.stderr),
        (cluster.render("2027-01-31_2.json --object node/edge-1"), String::new())
    );
}

#[test]
#[ignore = "needs a control plane"]
fn it_says_if_the_report_is_missing_old_or_incomplete() {
    let cluster = Cluster::new();
    assert_fails(cluster.run("report.html"), "no scan has written a report yet");
    assert_fails(cluster.run("--date 2027-01-31 report.html"), "no report of 2027-01-31");
    assert!(!cluster.file("report.html").exists());

    cluster.store("last.json", &reports::incomplete(demo_report(30)));
    let run = cluster.run("-- -o json").exits(3);
    assert_eq!(run.report()["complete"], false);
    assert!(run.stderr.contains("30 hours old") && !run.stderr.contains("terminated"), "{}", run.stderr);
    assert!(run.stderr.matches("warning:").count() > 1, "render says what was not read");
}

#[test]
#[ignore = "needs a control plane"]
fn it_hands_over_no_cut_report_and_replaces_no_file() {
    let cluster = Cluster::new();
    cluster.store("last.json", &demo_report(5));
    let first_line = cluster.render("last.json -o csv").find('\n').unwrap() + 1;
    for cut in [&format!("-0 -0 {first_line}"), "-0 100 100", "-0 0 0"] {
        let script = cluster.script("report.csv").env("CUT", cut).spawn().unwrap();
        assert_fails(cluster.finish(script), "cut short");
        assert!(!cluster.file("report.csv").exists());
    }

    fs::write(cluster.file("notes.md"), "mine").unwrap();
    for (args, message) in [
        ("notes.md", "notes.md exists"),
        ("report.pdf", "cannot tell the format"),
        ("missing/report.html", "cannot write to missing"),
        ("--date ../other", "--date takes"),
        ("--context", "needs a value"),
        ("--context other", "cannot list the Jobs"),
        ("-n default", "cannot find the reader"),
        ("-- --redact", "to redact"),
        ("-- --no-such-flag", "cannot render"),
    ] {
        assert_fails(cluster.run(args), message);
    }
    assert_eq!(fs::read_to_string(cluster.file("notes.md")).unwrap(), "mine");
}

#[test]
#[ignore = "needs a control plane"]
fn it_waits_for_a_running_scan_and_removes_a_reader_that_never_starts() {
    let cluster = Cluster::new();
    start_scan(&cluster.plane, "now");
    assert_fails(cluster.run("--timeout 1"), "the scan now has not finished");

    let mut script = cluster.script("").spawn().unwrap();
    let mut messages = BufReader::new(script.stderr.take().unwrap()).lines();
    assert_eq!(messages.next().unwrap().unwrap(), "Waiting for the scan now to finish.");
    assert_eq!(cluster.readers(), [""; 0]);
    cluster.store("last.json", &demo_report(0));
    fail_scan(&cluster.plane, "now", 1);
    assert_eq!(cluster.finish(script).exits(0).stdout, cluster.render("last.json"));

    assert_fails(cluster.script("--timeout 1").output().unwrap().into(), "did not start");
    cluster.assert_clean();
}

#[test]
#[ignore = "needs a control plane"]
fn it_prints_the_log_of_a_reader_that_has_died() {
    let cluster = Cluster::new();
    let script = cluster.script("").env("LOG", "exec format error\n").spawn().unwrap();
    wait_until("the reader has a pod", || !pods_of(&cluster.plane, "job-name").is_empty());
    fail_pod(&cluster.plane, cluster.readers()[0].as_str().unwrap(), 1);
    assert_fails(script.wait_with_output().unwrap().into(), "exec format error\nerror: the reader's pod ended before");
    cluster.assert_clean();
}
