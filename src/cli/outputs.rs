//! Sends a report to standard output and to the files of `--report`.

use std::fs;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use jiff::civil::Date;

use super::args::OutputArgs;
use super::console;
use super::dated_reports::DatedPath;
use super::destination::{Destination, Staged, resolve};
use super::own_reports::{Sort, is_blank_or_zeroed, is_own_report};
use crate::render::{Format, Terminal};
use crate::text::count;

pub(crate) struct Outputs {
    format: Format,
    files: Vec<(Destination, Format)>,
    sort: Sort,
    today: Date,
    dated: Vec<DatedPath>,
    days_to_keep: Option<NonZeroUsize>,
    /// What this run reads, with links resolved.
    inputs: Vec<PathBuf>,
}

/// Writes the report in one format.
pub(crate) trait Render: Fn(Format, Terminal, &mut dyn Write) -> Result<()> {}

impl<F: Fn(Format, Terminal, &mut dyn Write) -> Result<()>> Render for F {}

impl Outputs {
    /// Refuses a bad path before any work is done.
    pub(crate) fn new(args: &OutputArgs, sort: Sort) -> Result<Self> {
        let (today, dated) = (jiff::Zoned::now().date(), args.dated_reports().collect_vec());
        ensure!(
            args.keep_reports.is_none() || !dated.is_empty(),
            "--keep-reports needs a --report with {{date}} in its name"
        );
        // A rerun leaves the day's earlier reports, which may be the ones that alarmed.
        let is_free =
            |run: &u32| dated.iter().all(|path| !path.on(today, *run).metadata().is_ok_and(|file| file.len() > 0));
        let run = (1..u32::MAX).find(is_free).unwrap_or(1);
        let file = |path: &Path| {
            let path = DatedPath::new(path).map_or(path.to_owned(), |dated| dated.on(today, run));
            let (format, destination) = (format_of(&path)?, Destination::new(&path)?);
            ensure!(
                destination.existing().is_none() || is_own_report(&path, format, sort) || is_blank_or_zeroed(&path),
                "{} exists and is not a report of this command, so it is not replaced; name another file, or delete it",
                path.display()
            );
            Ok((destination, format))
        };
        let files = args.reports.iter().map(|path| file(path)).collect::<Result<_>>()?;
        let (format, days_to_keep) = (args.format.unwrap_or_default(), args.keep_reports);
        Ok(Self { format, files, sort, today, dated, days_to_keep, inputs: Vec::new() })
    }

    /// `--keep-reports` will not remove these.
    pub(crate) fn sparing<'a>(self, inputs: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.map(|path| resolve(path)).collect(), ..self }
    }

    pub(crate) fn paths(&self) -> Vec<&Path> {
        self.files.iter().map(|(destination, _)| &*destination.path).collect()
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

    pub(crate) fn publish(&self, render: impl Render) -> Result<()> {
        self.make_room();
        self.commit(self.stage(&render)?, &render)
    }

    /// Removes what has expired before anything is written, or a full disk would stay full. The newest earlier day stays,
    /// in case today's reports cannot be written.
    pub(crate) fn make_room(&self) {
        if let Some(days) = self.days_to_keep {
            self.remove_expired(days.get().max(2));
        }
    }

    /// Writes every file out in full, and replaces none yet.
    pub(crate) fn stage(&self, render: impl Render) -> Result<Vec<Staged<'_>>> {
        let files = self.files.iter();
        files.map(|(destination, format)| destination.stage(|out| render(*format, Terminal::default(), out))).collect()
    }

    /// Files are replaced last, so that after any error they are all as they were.
    pub(crate) fn commit(&self, files: Vec<Staged>, render: impl Render) -> Result<()> {
        console::print(|out| render(self.format, console::terminal(), out))?;
        Staged::commit_all(files)?;
        if self.days_to_keep == Some(NonZeroUsize::MIN) {
            self.remove_expired(1);
        }
        Ok(())
    }

    /// The new reports do not depend on it, so a failure here is only a warning.
    fn remove_expired(&self, days: usize) {
        let is_report = |path: &Path| format_of(path).is_ok_and(|format| is_own_report(path, format, self.sort));
        let expired = self.dated.iter().flat_map(|dated| dated.expired(self.today, days, is_report));
        let mut removed = 0_usize;
        for path in expired.filter(|path| !self.writes(path) && !self.inputs.contains(&resolve(path))) {
            match fs::remove_file(&path) {
                Ok(()) => removed += 1,
                Err(error) => {
                    console::tell(&format!("warning: cannot remove the old report {}: {error}", path.display()));
                }
            }
        }
        if removed > 0 {
            console::tell(&format!("note: --keep-reports removed {}.", count(removed, "old report")));
        }
    }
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
