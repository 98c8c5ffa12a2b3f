//! The findings that are listed apart from the open ones: pending, resolved, unverified and waived.

use std::collections::HashSet;

use anyhow::Result;
use askama::Template;

use super::MAX_LINES;
use super::record::{Record, cause_anchor};
use crate::render::overview::{self, OtherFindings};
use crate::render::phrases;
use crate::report::{Finding, Group, Report, short_id};
use crate::text::count;

#[derive(Template)]
#[template(path = "others.jinja")]
pub(super) struct OtherSection<'a> {
    pub list: OtherFindings<'a>,
    rows: Vec<OtherRow<'a>>,
}

#[derive(Template)]
#[template(path = "other.jinja")]
struct OtherRow<'a> {
    report: &'a Report,
    finding: &'a Finding,
    /// Set on the first row of a cause that is not open, so that a link to it ends here with scripts off too.
    anchor: Option<String>,
}

pub(super) fn sections<'a>(report: &'a Report, groups: &[Group<'a>]) -> Vec<OtherSection<'a>> {
    let mut seen: HashSet<(&str, &str)> = groups.iter().map(|group| (group.check, group.cause)).collect();
    let mut row = |finding: &'a Finding| {
        let is_first = seen.insert((&finding.check, &finding.cause));
        OtherRow { report, finding, anchor: is_first.then(|| cause_anchor(finding)) }
    };
    let section = |list: OtherFindings<'a>| OtherSection {
        rows: list.findings.iter().take(MAX_LINES).map(&mut row).collect(),
        list,
    };
    overview::other_findings(report).map(section).collect()
}

/// A finding, after the position of its list.
pub(super) type Listed<'a> = (usize, &'a Finding);

/// Those that are shown at first, and the rest.
pub(super) fn listed(report: &Report) -> [Vec<Listed<'_>>; 2] {
    let mut parts = [Vec::new(), Vec::new()];
    for (position, list) in overview::other_findings(report).enumerate() {
        for (rank, finding) in list.findings.iter().enumerate() {
            parts[usize::from(rank >= MAX_LINES)].push((position, finding));
        }
    }
    parts
}

pub(super) fn packed<'a>(report: &Report, (list, finding): Listed<'a>) -> Result<(usize, Record<'a>)> {
    Ok((list, Record::new(report, finding, OtherRow { report, finding, anchor: None }.render()?)))
}
