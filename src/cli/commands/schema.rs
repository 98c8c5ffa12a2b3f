//! `schema`: the JSON report's schema, generated from its types.

use anyhow::Result;

use crate::cli::{Exit, console};
use crate::report::Report;

pub(crate) fn run() -> Result<Exit> {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Report))?;
    console::print(|out| Ok(writeln!(out, "{schema}")?))?;
    Ok(Exit::Completed)
}
