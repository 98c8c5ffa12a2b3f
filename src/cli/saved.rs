//! Reads the files that the user keeps for us: saved reports and the config file.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use crate::audit::first_release;
use crate::report::{Report, SCHEMA_VERSION};
use crate::text::pattern;

/// In MiB. A million findings fit.
const MAX_REPORT: u64 = 2048;
const BUFFER_BYTES: usize = 64 << 10;

type Source = Box<dyn Read + Send + Sync>;

pub(crate) fn text(path: &Path, most_mebibytes: u64) -> Result<String> {
    let read = || {
        let (mut source, mut text) = (open(path, most_mebibytes)?, String::new());
        source.read_to_string(&mut text)?;
        ensure!(source.limit() > 0, too_large(most_mebibytes));
        Ok(text)
    };
    read().with_context(|| cannot_read(path))
}

pub(crate) fn report(path: &Path) -> Result<Report> {
    ReportFile::open(path)?.read()
}

/// Reads them side by side. An error is that of the first path that has one.
pub(crate) fn reports(paths: &[PathBuf]) -> Result<Vec<Report>> {
    paths.par_iter().map(|path| report(path)).collect::<Vec<_>>().into_iter().collect()
}

/// A saved report of which only the start has been read. Its text is never held whole, as it can take hundreds of megabytes.
pub(crate) struct ReportFile {
    path: PathBuf,
    start: Vec<u8>,
    rest: io::Take<Source>,
}

impl ReportFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        pattern!(bytes VERSION = r#""schemaVersion"\s*:\s*(\d{1,9})"#);
        let (mut rest, mut start) = (open(path, MAX_REPORT).with_context(|| cannot_read(path))?, Vec::new());
        rest.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut start).with_context(|| cannot_read(path))?;
        ensure!(!start.trim_ascii().is_empty(), "{} is empty, so it is not a report", path.display());
        // A newer report need not fit today's types, and its version is the better explanation.
        if let Some(found) = VERSION.captures(&start) {
            ensure_known(str::from_utf8(&found[1])?.parse()?, path)?;
        }
        Ok(Self { path: path.to_owned(), start, rest })
    }

    pub(crate) fn read(mut self) -> Result<Report> {
        // `jq -S` puts `schemaVersion` last.
        pattern!(bytes REPORT_FIELD = r#""schemaVersion"|"clusters"\s*:\s*\[\s*\{\s*"(alerts|checks)""#);
        let text = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(&self.start).chain(&mut self.rest));
        let (parsed, name) = (serde_json::from_reader::<_, Report>(text), self.path.display());
        ensure!(self.rest.limit() > 0, "{}: {}", cannot_read(&self.path), too_large(MAX_REPORT));
        let mut report = match parsed {
            Ok(report) => report,
            Err(error) if error.is_io() => return Err(error).context(cannot_read(&self.path)),
            Err(error) if REPORT_FIELD.is_match(&self.start) => bail!("{name} is a damaged report: {error}"),
            Err(_) => bail!("{name} is not a report; `cluster-audit scan -o json` writes one"),
        };
        ensure_known(report.schema_version, &self.path)?;
        ensure!(!report.clusters.is_empty(), "{name} is a damaged report: it names no cluster");
        report.restore_spans();
        first_release::upgrade(&mut report);
        Ok(report)
    }
}

fn ensure_known(version: u32, path: &Path) -> Result<()> {
    ensure!(
        version <= SCHEMA_VERSION,
        "{} has schemaVersion {version}, and this release reads up to {SCHEMA_VERSION}; upgrade cluster-audit",
        path.display()
    );
    Ok(())
}

/// `-` is standard input. A byte order mark, as PowerShell and Notepad write one, decides the encoding. The reader's
/// limit reaches zero only if the text is too large.
fn open(path: &Path, most_mebibytes: u64) -> Result<io::Take<Source>> {
    let source: Source = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let most = most_mebibytes << 20;
    ensure!(path.metadata().map_or(true, |file| file.len() <= most), too_large(most_mebibytes));
    let text: Source = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source));
    Ok(text.take(most + 1))
}

fn too_large(most_mebibytes: u64) -> String {
    format!("it is larger than {most_mebibytes} MiB")
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
