//! Sends a report to standard output and to the files of `--report`.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Result, bail};

use super::args::OutputArgs;
use super::console;
use super::destination::Destination;
use crate::render::{Format, Terminal};
use crate::source::Source;

pub(crate) struct Outputs {
    format: Format,
    files: Vec<(Destination, Format)>,
}

impl Outputs {
    /// Refuses a bad path before any work is done.
    pub(crate) fn new(args: &OutputArgs) -> Result<Self> {
        let today = jiff::Zoned::now().date().to_string();
        let file = |path: &Path| {
            let dated = path.to_str().map_or(path.to_owned(), |text| text.replace("{date}", &today).into());
            let format = format_of(&dated)?;
            Ok((Destination::new(&dated)?, format))
        };
        let files = args.reports.iter().map(|path| file(path)).collect::<Result<_>>()?;
        Ok(Self { format: args.format.unwrap_or_default(), files })
    }

    pub(crate) fn writes(&self, path: &Path) -> bool {
        self.files.iter().any(|(destination, _)| destination.is(path))
    }

    /// Refuses an output file that would replace something that is being read.
    pub(crate) fn protect(&self, source: &Source) -> Result<()> {
        match source.paths.iter().chain(&source.connection.kubeconfig).find(|path| self.harms(path)) {
            Some(path) => bail!("{} is being read, so no output may replace it or a part of it", path.display()),
            None => Ok(()),
        }
    }

    /// Whether it would replace this file, or a JSON file under this folder that is not a report.
    fn harms(&self, input: &Path) -> bool {
        let is_dump = |file: File| {
            let mut start = Vec::new();
            file.take(256).read_to_end(&mut start).is_err()
                || !String::from_utf8_lossy(&start).contains("\"schemaVersion\"")
        };
        let mut within =
            self.files.iter().filter(|(destination, format)| *format == Format::Json && destination.is_within(input));
        self.writes(input) || within.any(|(destination, _)| destination.existing().is_some_and(is_dump))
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

fn format_of(path: &Path) -> Result<Format> {
    Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "csv" => Format::Csv,
        "html" | "htm" => Format::Html,
        "json" => Format::Json,
        "md" => Format::Markdown,
        "jira" => Format::Jira,
        "xml" => Format::Junit,
        "prom" => Format::Prometheus,
        _ => bail!(
            "cannot tell the format of {}: end it in .csv, .html, .json, .md, .jira, .xml or .prom",
            path.display()
        ),
    })
}
