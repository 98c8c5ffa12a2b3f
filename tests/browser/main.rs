//! The HTML report in real browsers. The tests are the `*.test.js` files here, as Puppeteer drives both Chromium and
//! Firefox without a driver program. This hands them the binary and the saved reports that other tests use too.

#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::Command;

use testbed::reports::{compared, dead_node, hostile, spread};

#[test]
#[ignore = "needs chromium, firefox-esr and `npm ci` in tests/browser"]
fn the_page_works_in_browsers() {
    let reports = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser-reports");
    fs::create_dir_all(&reports).unwrap();
    let named = [("compared", compared()), ("dead-node", dead_node()), ("many", spread(20_000, 20_000))];
    let named = named.map(|(name, report)| (name.to_owned(), report));
    for (name, report) in named.into_iter().chain((0..3).map(|seed| (format!("hostile-{seed}"), hostile(seed)))) {
        fs::write(reports.join(name).with_extension("json"), report.to_string()).unwrap();
    }
    let status = Command::new("npm")
        .arg("test")
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser"))
        .env("CLUSTER_AUDIT", env!("CARGO_BIN_EXE_cluster-audit"))
        .env("REPORTS", reports)
        .status();
    assert!(status.expect("npm is on PATH").success());
}
