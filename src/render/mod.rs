//! The formats. Each is a function of the report alone.

use std::io::Write;

use anyhow::{Result, bail};

use crate::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Table,
    Csv,
    Html,
    Json,
    Markdown,
    Jira,
    Junit,
    Prometheus,
}

/// Where a table goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// `None` when it is not a terminal.
    pub width: Option<u16>,
    pub color: bool,
}

pub fn report(report: &Report, format: Format, _screen: Screen, out: &mut dyn Write) -> Result<()> {
    if format != Format::Json {
        bail!("this format is not built yet");
    }
    serde_json::to_writer_pretty(&mut *out, report)?;
    Ok(writeln!(out)?)
}

/// The UID matrices of the report's clusters, or their pods if those are listed. Table, CSV, HTML and JSON only.
pub fn uids(_report: &Report, _pods: bool, _format: Format, _screen: Screen, _out: &mut dyn Write) -> Result<()> {
    bail!("this format is not built yet")
}
