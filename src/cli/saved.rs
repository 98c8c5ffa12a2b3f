//! Reads the files that the user keeps for us: saved reports and the config file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use crate::audit::first_release;
use crate::report::{Report, SCHEMA_VERSION};

/// In MiB. A million findings fit.
const MAX_REPORT: u64 = 2048;

/// `-` is standard input. A byte order mark, as PowerShell and Notepad write one, decides the encoding.
pub(crate) fn text(path: &Path, most_mebibytes: u64) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let most = most_mebibytes << 20;
        let too_large = || format!("it is larger than {most_mebibytes} MiB");
        ensure!(path.metadata().map_or(true, |file| file.len() <= most), too_large());
        let mut text = String::new();
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        ensure!(decoder.take(most + 1).read_to_string(&mut text)? as u64 <= most, too_large());
        Ok(text)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn report(path: &Path) -> Result<Report> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Versioned {
        schema_version: Option<u32>,
    }
    let (text, name) = (text(path, MAX_REPORT)?, path.display());
    let parsed = serde_json::from_str::<Report>(&text);
    // A newer report need not fit today's types, and its version is the better explanation.
    let version = match &parsed {
        Ok(report) => Ok(Some(report.schema_version)),
        Err(_) => serde_json::from_str::<Versioned>(&text).map(|head| head.schema_version),
    };
    match version {
        Ok(Some(version)) if version > SCHEMA_VERSION => {
            bail!(
                "{name} has schemaVersion {version}, and this release reads up to {SCHEMA_VERSION}; upgrade cluster-audit"
            )
        }
        Ok(Some(_)) => {
            let mut report = parsed.with_context(|| format!("{name} is a damaged report"))?;
            ensure!(!report.clusters.is_empty(), "{name} is a damaged report: it names no cluster");
            report.restore_spans();
            first_release::upgrade(&mut report);
            Ok(report)
        }
        Err(_) if text.trim().is_empty() => bail!("{name} is empty, so it is not a report"),
        Err(error) if text.contains("\"schemaVersion\"") => bail!("{name} is a damaged report: {error}"),
        _ => bail!("{name} is not a report; `cluster-audit scan -o json` writes one"),
    }
}
