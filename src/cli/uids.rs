//! `uids`: hosted clusters by workloads.

use anyhow::{Result, ensure};
use clap::Args;

use super::Exit;
use super::args::{CheckArgs, OutputArgs, PolicyArgs};
use super::input::Input;
use super::publish::Outlets;
use super::verdict::completeness;
use crate::audit::{self, Plan};
use crate::render::{self, Format};

#[derive(Args)]
pub struct Uids {
    /// List every pod with its UID, instead of the matrix
    #[arg(long)]
    pods: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: OutputArgs,
}

impl Uids {
    pub fn run(self) -> Result<Exit> {
        let outlets = Outlets::new(&self.output)?;
        self.input.protect(|path| outlets.harms(path))?;
        let fits = |format| matches!(format, Format::Table | Format::Csv | Format::Html | Format::Json);
        ensure!(outlets.formats().all(fits), "`uids` writes only table, csv, html and json");
        let plan = Plan {
            selection: CheckArgs { chosen: vec!["uid-*".to_owned()], skipped: Vec::new() }
                .selection(&self.input.scope)?,
            settings: PolicyArgs::default().settings(&self.input.cluster)?,
            lists_pods: self.pods,
        };
        let key = self.input.redaction_key()?;
        let mut report = self.input.audit(&plan)?.redacted(key.as_ref())?;
        audit::finish(&mut report, None);
        outlets.publish(|format, screen, out| render::uids(&report, self.pods, format, screen, out))?;
        Ok(completeness(&report))
    }
}
