//! Reads saved reports. A file's text is never held whole, as it can take hundreds of megabytes.

use std::fmt;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::text_file::{self, cannot_read};
use crate::audit::first_release;
use crate::report::{Abridge, Report, SCHEMA_VERSION};

/// In MiB. A million findings fit.
const MAX_REPORT: u64 = 2048;
const BUFFER_BYTES: usize = 64 << 10;

pub(crate) fn report(path: &Path) -> Result<Report> {
    ReportFile::open(path)?.read(&|_| {})
}

/// Parses them side by side. An error is that of the first path that has one.
pub(crate) fn reports(paths: &[PathBuf]) -> Result<Vec<Report>> {
    ensure!(paths.iter().filter(|path| *path == "-").count() < 2, "standard input can be read only once");
    // One after the other, since two names may lead to the same pipe.
    let files = paths.iter().map(|path| ReportFile::open(path)).collect_vec();
    files.into_par_iter().map(|file| file?.read(&|_| {})).collect::<Vec<_>>().into_iter().collect()
}

/// A saved report that has not been parsed yet.
pub(crate) struct ReportFile {
    path: PathBuf,
    /// The text of a pipe, which cannot be read twice.
    piped: Option<Vec<u8>>,
}

impl ReportFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let piped = (path == "-" || !path.is_file()).then(|| text_file::bytes(path, MAX_REPORT)).transpose()?;
        Ok(Self { path: path.to_owned(), piped })
    }

    /// Fails unless it is whole JSON with a `schemaVersion` that this release reads. Nothing of it is kept.
    pub(crate) fn verify(&self) -> Result<()> {
        let (mut json, mut version) = (serde_json::Deserializer::from_reader(self.text()?), None);
        let syntax = json.deserialize_map(FindVersion(&mut version)).and_then(|()| json.end());
        version.map(|version| self.ensure_known(version)).transpose()?;
        let name = self.path.display();
        match (syntax, version) {
            (Ok(()), Some(_)) => Ok(()),
            (Err(error), _) if error.is_io() => Err(error).context(cannot_read(&self.path)),
            (Err(error), Some(_)) => bail!("{name} is a damaged report: {error}"),
            _ if self.is_blank()? => bail!("{name} is empty, so it is not a report"),
            // `jq -S` puts `schemaVersion` last.
            (Err(error), None) if error.is_eof() => bail!("{name} is a damaged report, or not a report: {error}"),
            _ => bail!("{name} is not a report; `cluster-audit scan -o json` writes one"),
        }
    }

    pub(crate) fn read(&self, abridge: Abridge<'_>) -> Result<Report> {
        let name = self.path.display();
        let mut json = serde_json::Deserializer::from_reader(self.text()?);
        let mut report = match Report::read(&mut json, abridge).and_then(|report| json.end().map(|()| report)) {
            Ok(report) => report,
            Err(error) => {
                // A newer report need not fit today's types, and its version is the better explanation.
                self.verify()?;
                bail!("{name} is a damaged report: {error}");
            }
        };
        self.ensure_known(report.schema_version)?;
        ensure!(!report.clusters.is_empty(), "{name} is a damaged report: it names no cluster");
        first_release::upgrade(&mut report);
        Ok(report)
    }

    fn text(&self) -> Result<BufReader<Box<dyn Read + '_>>> {
        let text: Box<dyn Read> = match &self.piped {
            Some(bytes) => Box::new(&bytes[..]),
            None => Box::new(text_file::stream(&self.path, MAX_REPORT)?),
        };
        Ok(BufReader::with_capacity(BUFFER_BYTES, text))
    }

    fn is_blank(&self) -> Result<bool> {
        Ok(self.text()?.bytes().all(|byte| byte.is_ok_and(|byte| byte.is_ascii_whitespace())))
    }

    fn ensure_known(&self, version: u32) -> Result<()> {
        ensure!(
            version <= SCHEMA_VERSION,
            "{} has schemaVersion {version}, and this release reads up to {SCHEMA_VERSION}; upgrade cluster-audit",
            self.path.display()
        );
        Ok(())
    }
}

/// Notes the top-level `schemaVersion` as it passes, so that it is known even if the text breaks off later.
struct FindVersion<'a>(&'a mut Option<u32>);

impl<'de> Visitor<'de> for FindVersion<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "schemaVersion" {
                *self.0 = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
