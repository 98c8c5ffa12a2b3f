//! `scan`: the main job.

use anyhow::Result;
use clap::Args;

use crate::audit::{Input, Pipeline};
use crate::cli::args::{CheckArgs, FocusArgs, GateArgs, OutputArgs, PolicyArgs, SettingsArgs, SourceArgs};
use crate::cli::config::Config;
use crate::cli::notify::{self, Notifier};
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::{Exit, console, reporting};

#[derive(Args)]
#[command(arg = notify::flag())]
pub(crate) struct Scan {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    focus: FocusArgs,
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
    pub(crate) fn run(mut self, mut config: Config, notifier: Option<&Notifier>) -> Result<Exit> {
        if self.focus.is_given() {
            // They are the nightly scan's, and a few findings must not replace them.
            config.output.reports.clear();
            config.output.keep_reports = None;
            config.gate.baseline.take_if(|path| !path.exists());
            config.gate.min_severity = None;
        }
        config.fill([&mut self.source, &mut self.checks, &mut self.settings, &mut self.output, &mut self.gate]);
        config.fill([&mut self.policies]);
        let source = self.source.source();
        let pipeline = Pipeline {
            focus: self.focus.focus(&mut self.source.scope)?,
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
        let outputs =
            Outputs::new(&self.output, Sort::Findings)?.sparing(self.source.paths.iter().chain(&self.gate.baseline));
        reporting::run(pipeline, Input::Clusters(source), self.gate, &outputs, notifier)
    }
}
