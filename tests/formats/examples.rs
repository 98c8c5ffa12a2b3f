//! The example reports in samples/reports.

use std::fs;

use testbed::{run, samples};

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
    ];
    for (format, extension) in files {
        let current = run(["scan", samples("demo").to_str().unwrap(), "-o", format]).exits(0).stdout;
        let path = samples(&format!("reports/demo.{extension}"));
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&path, &current).unwrap();
        }
        // Compressed bytes may differ from one processor to another; what they hold is in the other examples.
        let is_compared = |line: &&str| !line.starts_with(r#"<script type="application/gzip""#);
        let saved = fs::read_to_string(&path).unwrap();
        let is_current = saved.lines().filter(is_compared).eq(current.lines().filter(is_compared));
        assert!(is_current, "{} is stale: run the tests with UPDATE_GENERATED=1", path.display());
    }
}
