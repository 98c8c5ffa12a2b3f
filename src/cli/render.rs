//! `render`: saved reports, merged, in any format.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use super::args::{CheckArgs, OutputArgs, ScopeArgs, VerdictArgs};
use super::verdict::Verdict;
use super::{Exit, saved};
use crate::audit::{self, Policy};

#[derive(Args)]
pub struct Render {
    /// Reports that `scan -o json` wrote, or - for standard input
    #[arg(value_name = "REPORT.json", required = true, value_hint = ValueHint::FilePath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

impl Render {
    pub fn run(self, policy: &Policy) -> Result<Exit> {
        let selection = self.checks.selection(&self.scope)?;
        let keeps_hiding = self.verdict.min_severity.is_none();
        let mut verdict = Verdict::new(&self.output, self.verdict)?;
        let reports: Vec<_> = self.paths.iter().map(|path| saved::report(path)).collect::<Result<_>>()?;
        if keeps_hiding {
            verdict.min_severity = reports.iter().map(|report| report.min_severity).min().flatten();
        }
        let mut report = audit::merge(reports)?;
        selection.narrow(&mut report)?;
        let is_redacted = report.redaction.is_some();
        ensure!(
            is_redacted || !policy.demands_redaction,
            "the config file asks for redaction, which only a scan can do"
        );
        policy.apply(&mut report, jiff::Zoned::now().date(), is_redacted)?;
        verdict.deliver(report)
    }
}
