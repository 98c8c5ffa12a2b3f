//! `uids`: hosted clusters by workloads.

use anyhow::{Result, ensure};
use clap::Args;

use crate::audit::{Input, Pipeline};
use crate::cli::Exit;
use crate::cli::args::{CheckArgs, OutputArgs, SettingsArgs, SourceArgs, with_listing_formats};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::reporting::completeness;
use crate::render::{self, Format};

#[derive(Args)]
#[command(mut_args = with_listing_formats)]
pub(crate) struct Uids {
    /// List every pod with its UID, instead of the matrix
    #[arg(long)]
    pods: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Uids {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.source]);
        let (source, outputs) = (self.source.source(), Outputs::new(&self.output, Sort::Uids)?);
        ensure!(outputs.formats().all(Format::suits_a_listing), "`uids` writes only table, csv, html and json");
        let pipeline = Pipeline {
            selection: CheckArgs { chosen: vec!["uid-*".to_owned()], skipped: Vec::new() }
                .selection(&self.source.scope)?,
            settings: SettingsArgs::default().settings(&self.source.cluster)?,
            lists_pods: self.pods,
            redaction_key: self.source.redact.key()?,
            ..Pipeline::default()
        };
        let report = pipeline.run(Input::Clusters(source))?;
        outputs.publish(|format, terminal, out| render::uids(&report, self.pods, format, terminal, out))?;
        Ok(completeness(&report))
    }
}
