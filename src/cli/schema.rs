//! `schema`: the JSON report's schema, generated from its types.

use anyhow::Result;

use super::{Exit, output};
use crate::report::Report;

pub fn run() -> Result<Exit> {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Report))?;
    output::print(|out| Ok(writeln!(out, "{schema}")?))?;
    Ok(Exit::Completed)
}
