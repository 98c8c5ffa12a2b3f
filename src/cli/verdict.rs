//! What `scan` and `render` do with a report: baseline, minimum severity, output and exit code.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::args::{OutputArgs, VerdictArgs};
use super::publish::Outlets;
use super::{Exit, output, saved};
use crate::report::{Report, Severity};
use crate::{audit, render};

pub struct Verdict {
    pub outlets: Outlets,
    pub min_severity: Option<Severity>,
    fail_on: Option<Severity>,
    /// The report is `None` on the first night.
    baseline: Option<(PathBuf, Option<Report>)>,
}

impl Verdict {
    /// Refuses a bad path or baseline before any work is done.
    pub fn new(output: &OutputArgs, args: VerdictArgs) -> Result<Self> {
        let outlets = Outlets::new(output)?;
        let load = |path: PathBuf| {
            let is_first_night = outlets.writes(&path) && !path.try_exists().unwrap_or(true);
            let report = (!is_first_night).then(|| saved::report(&path)).transpose().context("no baseline")?;
            anyhow::Ok((path, report))
        };
        let baseline = args.baseline.map(load).transpose()?;
        Ok(Self { outlets, min_severity: args.min_severity, fail_on: args.fail_on, baseline })
    }

    pub fn deliver(self, mut report: Report) -> Result<Exit> {
        if let Some((path, baseline)) = self.baseline {
            audit::compare(&mut report, baseline)
                .with_context(|| format!("{} cannot be the baseline", path.display()))?;
        }
        audit::finish(&mut report, self.min_severity);
        self.outlets.publish(|format, screen, out| render::report(&report, format, screen, out))?;
        // What is hidden from the reader still counts for the exit code that was asked for.
        let mut news = report.findings.iter().chain(&report.hidden).filter(|finding| finding.is_news());
        Ok(match (completeness(&report), self.fail_on) {
            (Exit::Completed, Some(level)) if news.any(|finding| finding.severity >= level) => Exit::Findings,
            (exit, _) => exit,
        })
    }
}

/// Says on standard error what could not be read, since a CSV or a redirected report would not show it.
pub fn completeness(report: &Report) -> Exit {
    const MOST_TOLD: usize = 5;
    let named = |cluster: &str| if report.clusters.len() > 1 { format!("{cluster}: ") } else { String::new() };
    let mut problems = report
        .clusters
        .iter()
        .flat_map(|cluster| cluster.problems.iter().map(|problem| named(&cluster.name) + problem));
    problems.by_ref().take(MOST_TOLD).for_each(|problem| output::tell(&format!("warning: {problem}")));
    if let more @ 1.. = problems.count() {
        output::tell(&format!("warning: and {more} more, which the report lists."));
    }
    if report.complete { Exit::Completed } else { Exit::Incomplete }
}
