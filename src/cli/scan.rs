//! `scan`: the main job.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::args::{CheckArgs, OutputArgs, PolicyArgs, VerdictArgs};
use super::input::Input;
use super::publish::Outlets;
use crate::audit::{self, Plan};
use crate::render;

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

impl Scan {
    pub fn run(self) -> Result<Exit> {
        let plan = Plan {
            selection: self.checks.selection(&self.input.scope)?,
            settings: self.policy.settings(&self.input.cluster)?,
            severities: BTreeMap::new(),
            lists_pods: false,
        };
        let outlets = Outlets::new(&self.output)?;
        let parts = self.input.read(&plan.wanted(), |inventory| plan.audit(&inventory))?;
        let parts = parts.into_iter().map(|part| part.unwrap_or_else(|lost| plan.unreachable(lost.name, lost.reason)));
        let mut report = audit::assemble(parts);
        audit::finish(&mut report, self.verdict.min_severity.unwrap_or_default());
        outlets.publish(|format, screen, out| render::report(&report, format, screen, out))?;
        for problem in report.clusters.iter().flat_map(|cluster| &cluster.problems) {
            super::output::tell(&format!("warning: {problem}"));
        }
        let fails = |level| report.findings.iter().any(|finding| finding.severity >= level && finding.is_news());
        Ok(match self.verdict.fail_on {
            _ if !report.complete => Exit::Incomplete,
            Some(level) if fails(level) => Exit::Findings,
            _ => Exit::Completed,
        })
    }
}
