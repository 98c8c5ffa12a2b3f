//! Measures the nightly commands when most of a large cluster, or of a fleet, is broken.

use itertools::Itertools;

use crate::SCANNER;
use crate::measure::{Contender, Goal, race};
use crate::shapes;

const FLEET: usize = 100;

pub(crate) fn print(pods: usize, rounds: usize) {
    println!("\n## An outage of nine in ten of {pods} pods, in one cluster and spread over {FLEET}");
    let [large, small] = [pods, pods / FLEET].map(|pods| shapes::write(shapes::large_outage(pods)));
    let path = |name: &str| large.path().join(name).display().to_string();
    let command = |name, words: &[&[&str]]| Contender::new(name, [&[SCANNER.as_str()], &*words.concat()].concat());

    let (input, last, html) = (path("input"), path("last.json"), path("last.html"));
    let scan = command("nightly scan", &[&["scan", &input, "--baseline", &last, "--report", &last, "--report", &html]]);
    let render = command("its report as HTML", &[&["render", &last, "-o", "html"]]);

    let (small_input, fleet) = (small.path().join("input").display().to_string(), path("fleet.json"));
    let reports = (0..FLEET).map(|number| path(&format!("{number}.json"))).collect_vec();
    for (number, report) in reports.iter().enumerate() {
        let name = format!("cluster-{number}");
        command("", &[&["scan", &small_input, "--cluster-name", &name, "--report", report]]).output();
    }
    let reports = reports.iter().map(String::as_str).collect_vec();
    let merge = command("nightly merge", &[&["render"], &reports, &["--baseline", &fleet, "--report", &fleet]]);

    // The first night writes the baseline.
    for (first_night, report) in [(&scan, &last), (&merge, &fleet)] {
        first_night.output();
        let findings =
            command("", &[&["render", report, "-o", "csv"]]).output().stdout.matches("pod-crashloop").count();
        assert!(findings >= pods / 6, "only {findings} workloads are reported as crashing");
    }
    let [scan, _, _] = race([scan, render, merge], rounds.min(7));
    println!("- {}: peak of {:.0} MB{}", scan.name, scan.peak, Goal::AtMost(750.0).verdict(scan.peak));
}
