//! `scc`: each workload's SCC and UID, now and at its next start.

use anyhow::{Result, ensure};
use clap::Args;

use crate::audit::{Input, Pipeline};
use crate::cli::Exit;
use crate::cli::args::{CheckArgs, OutputArgs, SourceArgs, with_listing_formats};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::reporting::completeness;
use crate::render::{self, Format};
use crate::report::CheckId;

#[derive(Args)]
#[command(mut_args = with_listing_formats)]
pub(crate) struct Scc {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Scc {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.source]);
        let (source, outputs) = (self.source.source(), Outputs::new(&self.output, Sort::Sccs)?);
        ensure!(outputs.formats().all(Format::suits_a_listing), "`scc` writes only table, csv, html and json");
        let checks = CheckArgs { chosen: vec![CheckId::SCC_WILL_CHANGE.to_string()], skipped: Vec::new() };
        let pipeline = Pipeline {
            selection: checks.selection(&self.source.scope)?,
            lists_sccs: true,
            redaction_key: self.source.redact.key()?,
            ..Pipeline::default()
        };
        let report = pipeline.run(Input::Clusters(source))?;
        ensure!(
            !report.complete || report.clusters.iter().any(|cluster| !cluster.scc_rows.is_empty()),
            "no workload of an OpenShift cluster was read, and only those have SCCs"
        );
        outputs.publish(|format, terminal, out| render::sccs(&report, format, terminal, out))?;
        Ok(completeness(&report))
    }
}
