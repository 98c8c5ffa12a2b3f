//! Sends a report to standard output and to the files of `--report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::args::OutputArgs;
use super::console;
use super::destination::Destination;
use super::own_reports::{Sort, is_own_report};
use crate::render::{Format, Terminal};

pub(crate) struct Outputs {
    format: Format,
    files: Vec<(Destination, Format)>,
}

impl Outputs {
    /// Refuses a bad path before any work is done.
    pub(crate) fn new(args: &OutputArgs, sort: Sort) -> Result<Self> {
        let today = jiff::Zoned::now().date().to_string();
        // A rerun leaves the day's earlier reports, which may be the ones that alarmed.
        let is_free = |run: &u32| {
            let mut paths = args.reports.iter().filter_map(|path| dated(path, &today, *run));
            paths.all(|path| !path.metadata().is_ok_and(|file| file.len() > 0))
        };
        let run = (1..u32::MAX).find(is_free).unwrap_or(1);
        let file = |path: &Path| {
            let path = dated(path, &today, run).unwrap_or(path.to_owned());
            let (format, destination) = (format_of(&path)?, Destination::new(&path)?);
            ensure!(
                destination.existing().is_none() || is_own_report(&path, format, sort),
                "{} exists and is not a report of this command, so it is not replaced; name another file, or delete it",
                path.display()
            );
            Ok((destination, format))
        };
        let files = args.reports.iter().map(|path| file(path)).collect::<Result<_>>()?;
        Ok(Self { format: args.format.unwrap_or_default(), files })
    }

    pub(crate) fn writes(&self, path: &Path) -> bool {
        self.files.iter().any(|(destination, _)| destination.is(path))
    }

    /// Whether standard output has no place for what is pending or was not examined.
    pub(crate) fn hides_warnings(&self) -> bool {
        matches!(self.format, Format::Csv | Format::Prometheus | Format::Sarif)
    }

    /// The files in this format that would be replaced.
    pub(crate) fn existing(&self, format: Format) -> impl Iterator<Item = &Path> {
        let files =
            self.files.iter().filter(move |(destination, own)| *own == format && destination.existing().is_some());
        files.map(|(destination, _)| &*destination.path)
    }

    pub(crate) fn prints_a_ticket(&self) -> bool {
        matches!(self.format, Format::Markdown | Format::Jira)
    }

    pub(crate) fn formats(&self) -> impl Iterator<Item = Format> {
        self.files.iter().map(|(_, format)| *format).chain([self.format])
    }

    /// Files come last, so that after any error they are all as they were.
    pub(crate) fn publish(&self, render: impl Fn(Format, Terminal, &mut dyn Write) -> Result<()>) -> Result<()> {
        console::print(|out| render(self.format, console::terminal(), out))?;
        let mut contents = Vec::new();
        for (destination, format) in &self.files {
            let mut content = Vec::new();
            render(*format, Terminal::default(), &mut content)?;
            contents.push((destination, content));
        }
        Destination::replace_all(contents)
    }
}

/// For a path with `{date}`: where the day's first, second or later run goes.
fn dated(path: &Path, today: &str, run: u32) -> Option<PathBuf> {
    let path = path.to_str().filter(|text| text.contains("{date}"))?.replace("{date}", today);
    let (stem, end) = path.rsplit_once('.')?;
    Some(if run > 1 { format!("{stem}_{run}.{end}") } else { path }.into())
}

fn format_of(path: &Path) -> Result<Format> {
    Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "csv" => Format::Csv,
        "html" | "htm" => Format::Html,
        "json" => Format::Json,
        "md" => Format::Markdown,
        "jira" => Format::Jira,
        "xml" => Format::Junit,
        "sarif" => Format::Sarif,
        "prom" => Format::Prometheus,
        _ => bail!(
            "cannot tell the format of {}: end it in .csv, .html, .json, .md, .jira, .xml, .prom or .sarif",
            path.display()
        ),
    })
}
