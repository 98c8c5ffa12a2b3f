//! Reads a JSON report.

use serde_json::Value;

pub(crate) fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

/// Each finding as `check name`, followed by ` <- check name` for its cause; sorted.
pub(crate) fn links(report: &Value) -> Vec<String> {
    let name = |finding: &Value| {
        format!("{} {}", finding["check"].as_str().unwrap(), finding["subject"]["name"].as_str().unwrap())
    };
    let link = |finding: &Value| match findings(report).iter().find(|cause| cause["id"] == finding["causedBy"]) {
        Some(cause) => format!("{} <- {}", name(finding), name(cause)),
        None => name(finding),
    };
    let mut links: Vec<_> = findings(report).iter().map(link).collect();
    links.sort();
    links
}

/// The lines of a text that are not empty, trimmed and sorted.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.sort_unstable();
    lines
}
