//! `scan`: the main job.

use anyhow::Result;
use clap::Args;

use crate::audit::{Input, Pipeline};
use crate::cli::args::{CheckArgs, GateArgs, OutputArgs, SettingsArgs, SourceArgs};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::{Exit, reporting};

#[derive(Args)]
pub(crate) struct Scan {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: GateArgs,
}

impl Scan {
    pub(crate) fn run(mut self, config: Config) -> Result<Exit> {
        config.fill([&mut self.source, &mut self.checks, &mut self.settings, &mut self.output, &mut self.gate]);
        let pipeline = Pipeline {
            selection: self.checks.selection(&self.source.scope)?,
            settings: self.settings.settings(&self.source.cluster)?,
            redaction_key: self.source.redact.key()?,
            overrides: config.overrides,
            ..Pipeline::default()
        };
        let (source, outputs) = (self.source.source(), Outputs::new(&self.output, Sort::Findings)?);
        reporting::run(pipeline, Input::Clusters(source), self.gate, &outputs)
    }
}
