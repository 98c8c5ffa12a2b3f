//! The example reports in samples/reports.

use std::fs;

use testbed::{assert_current, run, samples};

#[test]
fn the_example_reports_are_current() {
    let files = [
        ("table", "txt"),
        ("csv", "csv"),
        ("html", "html"),
        ("json", "json"),
        ("markdown", "md"),
        ("jira", "jira"),
        ("junit", "xml"),
        ("prometheus", "prom"),
        ("sarif", "sarif"),
    ];
    for (format, extension) in files {
        let current = run(["scan", "samples/demo", "-o", format]).exits(0).stdout;
        let path = samples(&format!("reports/demo.{extension}"));
        // Compressed bytes may differ from one processor to another; what they hold is in the other examples.
        let is_compared = |line: &&str| !line.starts_with(r#"<script type="application/gzip""#);
        let saved = fs::read_to_string(&path).unwrap_or_default();
        let is_alike = saved.lines().filter(is_compared).eq(current.lines().filter(is_compared));
        if !is_alike || std::env::var_os("UPDATE_GENERATED").is_some() {
            assert_current(path, &current);
        }
    }
}
