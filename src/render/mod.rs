//! The formats. Each is a function of the report alone.

mod alerts;
mod chat;
mod csv;
mod gaps;
mod grid;
mod html;
mod junit;
pub(crate) mod notification;
mod overview;
mod phrases;
mod prometheus;
mod sarif;
mod sccs;
mod table;
mod ticket;
mod title;
mod uids;

use std::io::{BufWriter, Write};

use anyhow::{Result, bail};

pub(crate) use self::overview::{answers, not_chosen, pending, problems, warnings};
pub(crate) use self::table::whole_words;
use self::ticket::Markup;
use crate::report::{Command, Report};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Html,
    Json,
    Markdown,
    Jira,
    Junit,
    Prometheus,
    Sarif,
}

impl Format {
    /// Whether `uids` and `scc` can write it.
    pub(crate) fn suits_a_listing(self) -> bool {
        matches!(self, Self::Table | Self::Csv | Self::Html | Self::Json)
    }
}

/// Where a table goes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terminal {
    /// `None` when it is not a terminal.
    pub width: Option<u16>,
    pub color: bool,
}

/// How the reader can get the report again, which the table's footer tells.
pub(crate) enum Rerun {
    Command(Command),
    /// The command line cannot be shown, so the footer names only the flags to add.
    WithFlags,
    /// Pseudonyms, and with them the ids, will differ.
    WithOtherIds,
}

pub(crate) fn report(
    report: &Report,
    format: Format,
    terminal: Terminal,
    rerun: &Rerun,
    out: &mut dyn Write,
) -> Result<()> {
    let text = match format {
        Format::Csv => return csv::write(report, out),
        Format::Json => return json(report, out),
        Format::Junit => return junit::write(report, out),
        Format::Sarif => return json(&sarif::log(report), out),
        Format::Table => table::text(report, terminal, rerun),
        Format::Html => html::report(report)?,
        Format::Markdown => ticket::text(report, Markup::Markdown),
        Format::Jira => ticket::text(report, Markup::Jira),
        Format::Prometheus => prometheus::text(report),
    };
    Ok(out.write_all(text.as_bytes())?)
}

/// The UID matrices of the report's clusters, or their pods if those are listed. Table, CSV, HTML and JSON only.
pub(crate) fn uids(report: &Report, pods: bool, format: Format, terminal: Terminal, out: &mut dyn Write) -> Result<()> {
    let text = match format {
        Format::Csv => return uids::csv(report, pods, out),
        Format::Json => return json(&uids::listing(report, pods), out),
        Format::Table => table::uids::text(report, pods, terminal),
        Format::Html => html::uids(report, pods)?,
        _ => bail!("`uids` writes only table, csv, html and json"),
    };
    Ok(out.write_all(text.as_bytes())?)
}

/// Each workload's SCC and UID, in the same formats.
pub(crate) fn sccs(report: &Report, format: Format, terminal: Terminal, out: &mut dyn Write) -> Result<()> {
    let text = match format {
        Format::Csv => return sccs::csv(report, out),
        Format::Json => return json(&sccs::listing(report), out),
        Format::Table => table::sccs::text(report, terminal),
        Format::Html => html::sccs::page(report)?,
        _ => bail!("`scc` writes only table, csv, html and json"),
    };
    Ok(out.write_all(text.as_bytes())?)
}

fn json(value: &impl serde::Serialize, out: &mut dyn Write) -> Result<()> {
    // Serde writes a few bytes at a time, which is slow through `dyn Write`.
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    Ok(out.flush()?)
}
