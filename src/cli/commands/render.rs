//! `render`: saved reports, merged, in any format.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use crate::audit::{Input, Pipeline};
use crate::cli::args::{CheckArgs, FocusArgs, GateArgs, OutputArgs, RedactArgs, ScopeArgs, input_path};
use crate::cli::config::Config;
use crate::cli::notify::{self, Notifier};
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::{Exit, reporting, saved};
use crate::report::{Cluster, Report};

#[derive(Args)]
#[command(arg = notify::flag())]
pub(crate) struct Render {
    /// Reports that `scan -o json` wrote, or - for standard input
    #[arg(value_name = "REPORT.json", required = true, value_parser = input_path(), value_hint = ValueHint::FilePath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    focus: FocusArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    redact: RedactArgs,
}

impl Render {
    pub(crate) fn run(mut self, mut config: Config, notifier: Option<&Notifier>) -> Result<Exit> {
        // The outputs and baseline of a config file are its nightly scan's, and must not be written over.
        config.gate.baseline = None;
        config.gate.min_severity.take_if(|_| self.focus.is_given());
        config.fill([&mut self.scope, &mut self.checks, &mut self.gate, &mut self.redact]);
        let focus = self.focus.focus(&mut self.scope)?;
        let (selection, outputs) = (self.checks.selection(&self.scope)?, Outputs::new(&self.output, Sort::Findings)?);
        let reports = saved::reports(&self.paths)?;
        self.ensure_no_input_is_taken_for_output(&reports)?;
        if notifier.is_some() && self.gate.fail_on.is_some() && self.gate.baseline.is_none() {
            self.ensure_no_news_can_be_lost(&reports)?;
        }
        let is_to_redact = self.redact.redact && reports.iter().any(|report| report.redaction.is_none());
        for (path, report) in self.paths.iter().zip(&reports).filter(|_| is_to_redact) {
            ensure!(
                report.names.is_some(),
                "{} cannot be redacted: it is already redacted, was written by 0.1.0, or comes from a scan that did not \
                 list the nodes; scan again with --redact",
                path.display()
            );
        }
        // A chat message also gives the ids of hidden findings.
        let inherited = reports.iter().map(|report| report.min_severity).min().flatten().filter(|_| focus.is_none());
        self.gate.min_severity = self.gate.min_severity.or(inherited);
        let pipeline = Pipeline {
            selection,
            focus,
            redaction_key: self.redact.key()?,
            overrides: config.overrides,
            ..Pipeline::default()
        };
        let outputs = outputs.sparing(self.paths.iter().chain(&self.gate.baseline));
        reporting::run(pipeline, Input::Reports(reports), self.gate, &outputs, notifier)
    }

    /// The scan that compared an input has replaced its baseline by now, unless it knew that its message was lost.
    fn ensure_no_news_can_be_lost(&self, reports: &[Report]) -> Result<()> {
        for (path, report) in self.paths.iter().zip(reports) {
            ensure!(
                !report.has_baseline() || report.clusters.iter().all(Cluster::is_undelivered),
                "{} was compared with another baseline, so what is new in it would be lost if the message did not \
                 arrive; give render a baseline of its own, as in --baseline fleet.json --report fleet.json",
                path.display()
            );
        }
        Ok(())
    }

    /// In `render --report *.json`, the shell makes the first input the file to write. A merge of the inputs is none,
    /// unless it has a cluster that they lack.
    fn ensure_no_input_is_taken_for_output(&self, reports: &[Report]) -> Result<()> {
        let mut words = std::env::args_os().map(PathBuf::from).tuple_windows();
        let Some((_, file, _)) = words.find(|(flag, _, next)| flag == "--report" && *next == self.paths[0]) else {
            return Ok(());
        };
        let is_read = self.paths.iter().chain(&self.gate.baseline).contains(&file);
        let is_lost = |old: &Cluster| {
            let is_same =
                |new: &Cluster| old.uid.as_ref().zip(new.uid.as_ref()).map_or(old.name == new.name, |(a, b)| a == b);
            !reports.iter().flat_map(|input| &input.clusters).any(is_same)
        };
        let is_like_an_input = |old: Report| {
            // Pseudonyms cannot be compared with the names that this run is about to redact.
            let is_comparable = !self.redact.redact || old.redaction.is_none();
            reports.iter().any(|input| old.clusters.len() <= input.clusters.len())
                || (is_comparable && old.clusters.iter().any(is_lost))
        };
        ensure!(
            is_read || !saved::report(&file).is_ok_and(is_like_an_input),
            "{} may be meant as an input, so it is not replaced; to replace it, put --report after the inputs",
            file.display()
        );
        Ok(())
    }
}
