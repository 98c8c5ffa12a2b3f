//! `render`: saved reports, merged, in any format.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::audit::{Input, Pipeline};
use crate::cli::args::{CheckArgs, GateArgs, OutputArgs, RedactArgs, ScopeArgs};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::{Exit, reporting, saved};

#[derive(Args)]
pub(crate) struct Render {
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
    gate: GateArgs,
    #[command(flatten)]
    redact: RedactArgs,
}

impl Render {
    pub(crate) fn run(mut self, mut config: Config) -> Result<Exit> {
        // The outputs and baseline of a config file are its nightly scan's, and must not be written over.
        config.gate.baseline = None;
        config.fill([&mut self.scope, &mut self.checks, &mut self.gate, &mut self.redact]);
        let (selection, outputs) = (self.checks.selection(&self.scope)?, Outputs::new(&self.output, Sort::Findings)?);
        let reports: Vec<_> = self.paths.iter().map(|path| saved::report(path)).collect::<Result<_>>()?;
        self.gate.min_severity =
            self.gate.min_severity.or(reports.iter().map(|report| report.min_severity).min().flatten());
        let pipeline = Pipeline {
            selection,
            redaction_key: self.redact.key()?,
            overrides: config.overrides,
            ..Pipeline::default()
        };
        reporting::run(pipeline, Input::Reports(reports), self.gate, &outputs)
    }
}
