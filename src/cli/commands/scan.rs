//! `scan`: the main job.

use anyhow::Result;
use clap::Args;

use crate::audit::{Input, Pipeline};
use crate::cli::args::{CheckArgs, GateArgs, OutputArgs, PolicyArgs, SettingsArgs, SourceArgs};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::{Exit, console, reporting};

#[derive(Args)]
pub(crate) struct Scan {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    policies: PolicyArgs,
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
        config.fill([&mut self.policies]);
        let pipeline = Pipeline {
            selection: self.checks.selection_with(&self.policies, &self.source.scope)?,
            settings: self.settings.settings(&self.source.cluster)?,
            redaction_key: self.source.redact.key()?,
            overrides: config.overrides,
            ..Pipeline::default()
        };
        let policies = pipeline.selection.loaded_policies();
        for key in pipeline.overrides.stray_severities(&policies).filter(|_| !policies.is_empty()) {
            console::tell(&format!(
                "warning: the config file gives a severity to `{key}`, and no policy matches that."
            ));
        }
        let (source, outputs) = (self.source.source(), Outputs::new(&self.output, Sort::Findings)?);
        reporting::run(pipeline, Input::Clusters(source), self.gate, &outputs)
    }
}
