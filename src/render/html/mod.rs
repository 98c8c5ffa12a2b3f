//! One page that needs nothing else.
//!
//! The worst causes are plain markup, and every other finding is at least named, so the page reads with scripts off.
//! All findings and tickets are also packed, compressed, for the page's script, which fills the same markup from them.

mod appendix;
mod pack;
mod templates;
mod view;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use self::templates::{Templates, escape};
use self::view::{CauseView, Record};
use super::grid::Grid;
use super::overview;
use super::phrases::{self, some_lines};
use super::ticket::{Markup, Tickets};
use super::uids::{matrices, verdict as uid_verdict};
use crate::report::{Group, Report, Status};

/// In bytes: the whole page stays under 10 MB, a common limit for attachments. The packs get what the rest leaves.
const LARGEST_PAGE: usize = 9_800_000;
const ROOM_FOR_CAUSES: usize = 1_000_000;
const ROOM_FOR_NAMES: usize = 3_000_000;
const ROOM_FOR_GRIDS: usize = 500_000;

/// How many causes are shown at first, and how many findings and symptoms of each.
const FIRST_CAUSES: usize = 50;
const FIRST_FINDINGS: usize = 10;
/// The length of every other list.
const MOST_LINES: usize = 200;
const COLUMNS_PER_PANEL: usize = 4;

pub fn report(report: &Report) -> Result<String> {
    let templates = Templates::new()?;
    let groups = report.groups();
    let first = groups.iter().take(FIRST_CAUSES).map(|group| CauseView::with_first(report, group, FIRST_FINDINGS));
    let first = first.collect_vec();
    let sections: Vec<_> = first.iter().map(|cause| templates.render("cause", cause)).try_collect()?;
    let sections = within(ROOM_FOR_CAUSES, sections);
    let first = &first[..sections.len()];
    let is_all_shown = first.iter().map(CauseView::shown).sum::<usize>() == report.findings.len();
    let grids: Vec<_> = odd_grids(report).map(|grid| templates.render("grid", &grid)).try_collect()?;
    let (all_grids, grids) = (grids.len(), within(ROOM_FOR_GRIDS, grids));
    let severities = overview::severities(report).map(|(name, number)| json!({"name": name, "number": number}));

    let worst = groups.first().map(|group| format!(" Start with: {}.", group.cause.trim_end_matches('.')));
    let verdict = format!("{}.{}", overview::outcome(report, groups.len()), worst.unwrap_or_default());

    let page = json!({
        "top": top(report, "Cluster audit", &verdict),
        "severities": severities,
        "total": report.findings.len(),
        "firstCauses": FIRST_CAUSES,
        "firstFindings": FIRST_FINDINGS,
        "remarks": overview::remarks(report).collect_vec(),
        "coverage": overview::coverage(report),
        "gaps": overview::gaps(report),
        "index": first,
        "sections": sections,
        "names": (!is_all_shown).then(|| names(report, &groups)),
        "grids": grids,
        "gridsLeftOut": all_grids - grids.len(),
        "asides": appendix::asides(report),
        "waiverNotices": some_lines(&report.waiver_notices, MOST_LINES),
        "checks": appendix::checks(report),
        "notes": some_lines(overview::notes(report), MOST_LINES),
        "blankCause": CauseView::blank(),
    });
    let body = templates.render("report", &page)?;
    let mut room = LARGEST_PAGE.saturating_sub(body.len());
    let findings = pack::pack(&records(&groups), 1000, &mut room, |record| record.view(report))?;
    let tickets = Tickets::new(report);
    let both = |group| [Markup::Markdown, Markup::Jira].map(|markup| tickets.of(group, markup));
    let tickets = pack::pack(&groups, 100, &mut room, both)?;
    templates.page(
        &format!("Audit of {}", overview::title(report)),
        &body,
        Some(&json!({"findings": findings, "tickets": tickets})),
    )
}

pub fn uids(report: &Report, pods: bool) -> Result<String> {
    let templates = Templates::new()?;
    let grids = matrices(report).map(|(cluster, matrix)| {
        let grid = if pods { Grid::of_pods(matrix) } else { Grid::of_uids(matrix, COLUMNS_PER_PANEL) };
        templates.render("grid", &placed(report, cluster, &grid))
    });
    let grids: Vec<_> = grids.try_collect()?;
    let body =
        templates.render("uids", &json!({"top": top(report, "UID audit", &uid_verdict(report)), "grids": grids}))?;
    templates.page(&format!("UIDs in {}", overview::title(report)), &body, None)
}

/// What every page starts with.
fn top(report: &Report, kind: &str, verdict: &str) -> Value {
    let identities = match &report.clusters[..] {
        [only] => vec![overview::identity(only)],
        _ => some_lines(overview::clusters(report), 5),
    };
    json!({
        "kind": kind,
        "title": overview::title(report),
        "identities": identities,
        "verdict": verdict,
        "scopes": some_lines(overview::scopes(report), MOST_LINES),
        "problems": some_lines(overview::problems(report), MOST_LINES),
        "incomplete": overview::checks_with(report, &[Status::Incomplete]).iter().join(", "),
    })
}

/// The leading pieces that fit in `room` bytes.
fn within(mut room: usize, pieces: impl IntoIterator<Item = String>) -> Vec<String> {
    pieces
        .into_iter()
        .take_while(|piece| room.checked_sub(piece.len()).inspect(|left| room = *left).is_some())
        .collect()
}

/// Every finding under its cause, as lines of escaped text.
fn names(report: &Report, groups: &[Group<'_>]) -> Value {
    let lines = groups.iter().flat_map(|group| [group].into_iter().chain(&group.symptoms)).flat_map(|group| {
        group.findings.iter().enumerate().map(|(position, finding)| {
            let line = format!("    {}\n", escape(&phrases::subject(report, finding)));
            let cause = || escape(&format!("{} [{}] {}", group.severity, group.check, group.cause));
            if position == 0 { format!("{}\n{line}", cause()) } else { line }
        })
    });
    let lines = within(ROOM_FOR_NAMES, lines);
    json!({"lines": lines.concat(), "leftOut": report.findings.len() - lines.len()})
}

/// Every finding for the script. Those that are shown at first come first, as the end may not fit.
fn records<'a>(groups: &'a [Group<'a>]) -> Vec<Record<'a>> {
    let mut records = Vec::new();
    for (cause, group) in groups.iter().enumerate() {
        let record = |is_symptom| move |(rank, finding)| Record { group, cause, finding, is_symptom, rank };
        records.extend(group.findings.iter().copied().enumerate().map(record(false)));
        records.extend(phrases::symptoms(group).enumerate().map(record(true)));
    }
    records.sort_by_key(|record| record.rank >= FIRST_FINDINGS);
    records
}

/// The matrices in which something stands out.
fn odd_grids(report: &Report) -> impl Iterator<Item = Value> {
    report.clusters.iter().flat_map(move |cluster| {
        let uids = cluster.uid_matrix.iter().map(|matrix| Grid::of_uids(matrix, COLUMNS_PER_PANEL));
        let taints = cluster.taint_matrix.iter().map(|matrix| Grid::of_taints(matrix, COLUMNS_PER_PANEL));
        uids.chain(taints).filter(Grid::has_odd_cell).map(move |grid| placed(report, &cluster.name, &grid))
    })
}

fn placed(report: &Report, cluster: &str, grid: &Grid) -> Value {
    json!({"grid": grid, "cluster": (report.clusters.len() > 1).then_some(cluster)})
}
