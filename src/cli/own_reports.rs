//! Recognises the reports of every release, which are the only files that `--report` may replace.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use regex::bytes::Regex;

use super::saved;
use crate::render::Format;
use crate::report::SCHEMA_VERSION;

/// A ticket is no longer.
const START_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sort {
    /// Of `scan` or `render`.
    Findings,
    Uids,
    Sccs,
}

pub(crate) fn is_own_report(path: &Path, format: Format, sort: Sort) -> bool {
    let signature = match (format, sort) {
        // The second is how `jq -S` leaves it.
        (Format::Json, Sort::Findings) => concat!(
            r#"\{\s*("schemaVersion":\s*\d+,\s*"complete":\s*\w+,\s*"clusters""#,
            r#"|"about":\s*\{\s*("[^"]+":\s*\{\s*"expected"|\},\s*"(absentClusters|clusterText|clusters)"))"#
        ),
        (Format::Json, Sort::Uids) => r#"\{\s*"schemaVersion":\s*\d+,\s*"complete":\s*\w+,\s*"problems""#,
        (Format::Json, Sort::Sccs) => r#"\{\s*"schemaVersion":\s*\d+,\s*"complete":\s*\w+,\s*"summary""#,
        (Format::Csv, Sort::Sccs) => r"cluster,kind,namespace,name,service_account,scc_now,.*,reason\r?\n",
        (Format::Html, Sort::Sccs) => r"(?s)<!DOCTYPE html>.{0,400}require-trusted-types-for.{0,400}<title>SCCs in ",
        (Format::Csv, Sort::Findings) => {
            r"severity,check,cluster,kind,namespace,name,cause,.*,scan_complete(,path,line)?\r?\n"
        }
        (Format::Csv, Sort::Uids) => r"cluster,namespace,own_uid,own_uid_source,workload,(pod,)?uids,verdict\r?\n",
        (Format::Html, Sort::Findings) => {
            r"(?s)<!DOCTYPE html>.{0,400}require-trusted-types-for.{0,400}<title>Audit of "
        }
        (Format::Html, Sort::Uids) => r"(?s)<!DOCTYPE html>.{0,400}require-trusted-types-for.{0,400}<title>UIDs in ",
        // Only warnings in bold, with their lists, stand between the title and the summary.
        (Format::Markdown | Format::Jira, _) => {
            r"(#|h1\.) .*\n(([*-].*)?\r?\n)*(##|h2\.) Summary\s+.*(checks? ran on |found by the cluster\\?-audit check )"
        }
        (Format::Junit, _) => r#"<\?xml[^>]*>\s*<testsuites name="cluster-audit""#,
        (Format::Sarif, _) => r#"(?s)\{\s*"\$schema".{0,400}"driver":\s*\{.{0,200}"name":\s*"cluster-audit""#,
        (Format::Prometheus, _) => "# HELP cluster_audit_",
        (Format::Table, _) => return false,
    };
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| DecodeReaderBytes::new(file).take(START_BYTES).read_to_end(&mut start));
    let has_signature =
        Regex::new(&format!(r"(?-u)\A(\xEF\xBB\xBF)?\s*{signature}")).is_ok_and(|pattern| pattern.is_match(&start));
    // Other tools put the keys in yet another order.
    let is_json_report = || is_cut_within_signature(&start) || saved::report(path).is_ok();
    read.is_ok() && (has_signature || ((format, sort) == (Format::Json, Sort::Findings) && is_json_report()))
}

/// Whether it has nothing to lose: only white space, or the zeros that a crash can leave.
pub(crate) fn is_blank_or_zeroed(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| BufReader::new(file).bytes().all(|byte| byte.is_ok_and(is_filler)))
}

fn is_filler(byte: u8) -> bool {
    byte == 0 || byte.is_ascii_whitespace()
}

fn is_cut_within_signature(text: &[u8]) -> bool {
    let text: Vec<_> = text.iter().copied().filter(|byte| !is_filler(*byte)).collect();
    let start = |complete| format!(r#"{{"schemaVersion":{SCHEMA_VERSION},"complete":{complete},"clusters""#);
    !text.is_empty() && [true, false].into_iter().any(|complete| start(complete).as_bytes().starts_with(&text))
}
