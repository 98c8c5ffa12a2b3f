//! `snapshot`: saves what checks read.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::Exit;
use super::input::Input;
use super::output::Destination;
use crate::checks::{self, Check};
use crate::source::snapshot;

#[derive(Args)]
pub struct Snapshot {
    /// The file to write
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    input: Input,
}

impl Snapshot {
    pub fn run(self) -> Result<Exit> {
        let destination = Destination::new(&self.file)?;
        let clusters = self.input.read(&Check::wanted_by(checks::ALL), |inventory| inventory)?;
        let inventories: Vec<_> = clusters.into_iter().flatten().collect();
        let mut content = Vec::new();
        snapshot::write(&inventories, None, &mut content)?;
        Destination::replace_all([(&destination, content)])?;
        Ok(Exit::Completed)
    }
}
