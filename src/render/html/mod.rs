//! One page that needs nothing else.
//!
//! The worst causes are plain markup, and every other finding is at least named, so the page reads with scripts off.
//! The markup of all findings, and their tickets, are also packed for the page's script, which filters and inserts them.

mod brief;
mod cause;
mod chain;
mod check_status;
mod escape;
mod fleet;
mod others;
mod pack;
mod record;
pub(super) mod sccs;
mod script;
mod tickets;

use anyhow::Result;
use askama::Template;
use askama::filters::escape;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use self::brief::Brief;
use self::cause::CauseSection;
use self::check_status::Checks;
use self::escape::Html;
use self::fleet::Fleet;
use self::others::OtherSection;
use self::pack::Pack;
use self::script::SCRIPT;
use super::alerts::{self, AlertGroup};
use super::grid::Grid;
use super::uids::{matrices, verdict as uid_verdict};
use super::{gaps, overview, phrases};
use crate::report::{Group, Report, Status};
use crate::text::count;

const STYLE: &str = concat!(
    include_str!("../../../templates/style/base.css"),
    include_str!("../../../templates/style/overview.css"),
    include_str!("../../../templates/style/findings.css"),
    include_str!("../../../templates/style/chain.css"),
    include_str!("../../../templates/style/tables.css"),
);

/// The whole page stays under 10 MB, a common limit for attachments. The packs get what the rest leaves.
const MAX_PAGE_BYTES: usize = 9_800_000;
const MAX_CAUSE_BYTES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 3_000_000;
const MAX_GRID_BYTES: usize = 500_000;
const MAX_ALERT_BYTES: usize = 600;

/// How many causes are shown at first, and how many findings and symptoms of each.
const FIRST_CAUSES: usize = 50;
const FIRST_FINDINGS: usize = 10;
/// The length of every other list.
const MAX_LINES: usize = 200;
const COLUMNS_PER_PANEL: usize = 4;

#[derive(Template)]
#[template(path = "page.jinja")]
struct Document {
    title: String,
    body: String,
    packs: Vec<Pack>,
}

#[derive(Template)]
#[template(path = "report.jinja")]
struct ReportBody<'a> {
    report: &'a Report,
    verdict: String,
    fleet: Option<Fleet<'a>>,
    causes: Vec<CauseSection<'a>>,
    /// Escaped lines, unless `causes` shows every finding.
    names: Option<Vec<String>>,
    grids: Vec<GridSection<'a>>,
    grids_left_out: usize,
    firing: Vec<AlertGroup<'a>>,
    other_sections: Vec<OtherSection<'a>>,
}

#[derive(Template)]
#[template(path = "uids.jinja")]
struct UidsBody<'a> {
    report: &'a Report,
    verdict: String,
    grids: Vec<GridSection<'a>>,
}

#[derive(Template)]
#[template(path = "grid.jinja")]
struct GridSection<'a> {
    report: &'a Report,
    cluster: &'a str,
    grid: Grid,
}

pub(crate) fn report(report: &Report) -> Result<String> {
    let groups = report.groups();
    let (body, packs) = rayon::join(|| body(report, &groups), || packs(report, &groups));
    let body = body?;
    let packs = within(MAX_PAGE_BYTES.saturating_sub(body.len()), packs?, Pack::size);
    Ok(Document { title: format!("Audit of {}", overview::title(report)), body, packs }.render()?)
}

fn body(report: &Report, groups: &[Group<'_>]) -> Result<String> {
    let causes = groups.iter().take(FIRST_CAUSES).map(|group| CauseSection::new(report, group, FIRST_FINDINGS));
    let causes = within(MAX_CAUSE_BYTES, causes, |cause| cause.to_string().len());
    let is_all_shown = causes.len() == groups.len() && causes.iter().all(CauseSection::is_whole);
    let names = (!is_all_shown).then(|| within(MAX_NAME_BYTES, names(report, groups), String::len));
    let grids = odd_grids(report).collect_vec();
    let (all_grids, grids) = (grids.len(), within(MAX_GRID_BYTES, grids, |grid| grid.to_string().len()));
    let body = ReportBody {
        report,
        verdict: format!("{}.", overview::outcome(report, groups.len())),
        fleet: Fleet::of(report),
        causes,
        names,
        grids_left_out: all_grids - grids.len(),
        grids,
        firing: alerts::groups(report),
        other_sections: others::sections(report, groups),
    };
    Ok(body.render()?)
}

/// What comes last is the first to be left out.
fn packs(report: &Report, groups: &[Group<'_>]) -> Result<Vec<Pack>> {
    let mut packs = Vec::new();
    let ([first_others, more_others], other) = (others::listed(report), |each: &_| others::packed(report, *each));
    pack::extend(&mut packs, "clusters", &fleet::clusters(report).collect_vec(), 100, |each| Ok(fleet::packed(*each)))?;
    pack::extend(&mut packs, "others", &first_others, 1000, other)?;
    pack::extend(&mut packs, "findings", &cause::placements(groups), 1000, |each| each.render(report))?;
    pack::extend(&mut packs, "others", &more_others, 1000, other)?;
    tickets::pack(&mut packs, report, groups)?;
    Ok(packs)
}

pub(crate) fn uids(report: &Report, pods: bool) -> Result<String> {
    let grids = matrices(report).map(|(cluster, matrix)| {
        let grid = if pods { Grid::of_pods(matrix) } else { Grid::of_uids(cluster, matrix, COLUMNS_PER_PANEL) };
        GridSection { report, cluster: &cluster.name, grid }
    });
    let body = UidsBody { report, verdict: uid_verdict(report), grids: grids.collect() }.render()?;
    Ok(Document { title: format!("UIDs in {}", overview::title(report)), body, packs: Vec::new() }.render()?)
}

/// For the Content-Security-Policy. A browser first turns a Windows checkout's line ends into plain ones.
fn hash(source: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(source.replace('\r', "")))
}

/// The leading parts that fit in `room` bytes.
fn within<T>(mut room: usize, parts: impl IntoIterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<T> {
    parts.into_iter().take_while(|part| room.checked_sub(size(part)).inspect(|left| room = *left).is_some()).collect()
}

/// Every finding under its cause, as lines of escaped text.
fn names(report: &Report, groups: &[Group<'_>]) -> impl Iterator<Item = String> {
    groups.iter().flat_map(|group| [group].into_iter().chain(&group.symptoms)).flat_map(move |group| {
        group.findings.iter().enumerate().map(move |(position, finding)| {
            let Ok(subject) = escape(phrases::subject(report, finding), Html);
            let heading = format_args!("{} [{}] {}", group.severity, group.check, group.cause);
            let Ok(cause) = escape(heading, Html);
            if position == 0 { format!("{cause}\n    {subject}\n") } else { format!("    {subject}\n") }
        })
    })
}

/// The matrices in which something stands out.
fn odd_grids(report: &Report) -> impl Iterator<Item = GridSection<'_>> {
    report.clusters.iter().flat_map(move |cluster| {
        let uids = cluster.uid_matrix.iter().map(|matrix| Grid::of_uids(cluster, matrix, COLUMNS_PER_PANEL));
        let taints = cluster.taint_matrix.iter().map(|matrix| Grid::of_taints(matrix, COLUMNS_PER_PANEL));
        uids.chain(taints).filter(Grid::has_odd_cell).map(move |grid| GridSection {
            report,
            cluster: &cluster.name,
            grid,
        })
    })
}
