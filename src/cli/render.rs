//! `render`: saved reports in any format.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::Exit;
use super::args::OutputArgs;
use super::publish::Outlets;
use crate::render;

#[derive(Args)]
pub struct Render {
    /// Reports that `scan -o json` wrote, or - for standard input
    #[arg(value_name = "REPORT.json", required = true, value_hint = ValueHint::FilePath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

impl Render {
    pub fn run(self) -> Result<Exit> {
        let report = serde_json::from_slice(&std::fs::read(&self.paths[0])?)?;
        Outlets::new(&self.output)?.publish(|format, screen, out| render::report(&report, format, screen, out))?;
        Ok(Exit::Completed)
    }
}
