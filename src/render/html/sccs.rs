//! The page of `scc`.

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::brief::Brief;
use super::{Document, MAX_LINES};
use crate::render::{overview, phrases, sccs};
use crate::report::{Report, SccRow, SccVerdict, Status};
use crate::text::count;

/// With more, the page would be too large to attach to a ticket.
const MAX_ROWS: usize = 20_000;

#[derive(Template)]
#[template(path = "sccs.jinja")]
struct Body<'a> {
    report: &'a Report,
    verdict: String,
    /// With their cluster's name.
    rows: Vec<(&'a str, &'a SccRow)>,
    left_out: usize,
}

pub(crate) fn page(report: &Report) -> Result<String> {
    let all = report.clusters.iter().flat_map(|cluster| cluster.scc_rows.iter().map(|row| (&*cluster.name, row)));
    let mut rows = all.sorted_by_key(|(_, row)| (!sccs::is_odd(row), row.verdict != SccVerdict::Unknown)).collect_vec();
    let left_out = rows.len().saturating_sub(MAX_ROWS);
    rows.truncate(MAX_ROWS);
    let body = Body { report, verdict: sccs::verdict(report), rows, left_out }.render()?;
    Ok(Document { title: format!("SCCs in {}", overview::title(report)), body, packs: Vec::new() }.render()?)
}
