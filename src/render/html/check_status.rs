//! The checks that have one status, with their reasons.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use super::MAX_LINES;
use crate::render::overview;
use crate::report::{Report, Status};
use crate::text::count;

#[derive(Template)]
#[template(path = "check_status.jinja")]
pub(crate) struct CheckStatus<'a> {
    title: &'static str,
    listed: BTreeSet<&'a str>,
    /// How many ran with limits, which are shown on request. Why a check did not run is shown at once.
    limited: usize,
    reasons: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> CheckStatus<'a> {
    pub(crate) fn all(report: &'a Report) -> impl Iterator<Item = Self> {
        let titles = [
            ("Incomplete", Status::Incomplete),
            ("Skipped", Status::Skipped),
            ("Found something", Status::Failed),
            ("Passed", Status::Passed),
        ];
        titles.into_iter().filter_map(|(title, status)| {
            let (checks, reasons) = (overview::checks_with(report, &[status]), overview::reasons(report, &[status]));
            let explained: BTreeSet<_> = reasons.values().flatten().copied().collect();
            let has_run = overview::RAN.contains(&status);
            let (listed, limited) = if has_run { (checks.clone(), explained.len()) } else { (&checks - &explained, 0) };
            (!checks.is_empty()).then_some(Self { title, listed, limited, reasons })
        })
    }
}
