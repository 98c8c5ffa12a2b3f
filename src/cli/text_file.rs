//! Reads a text file that the user names, in the encoding that it has and up to a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(super) fn text(path: &Path, most_mebibytes: u64) -> Result<String> {
    String::from_utf8(bytes(path, most_mebibytes)?).with_context(|| cannot_read(path))
}

/// `-` is standard input.
pub(super) fn bytes(path: &Path, most_mebibytes: u64) -> Result<Vec<u8>> {
    let read = || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        decoded(source).take((most_mebibytes << 20) + 1).read_to_end(&mut bytes)?;
        ensure_fits(bytes.len() as u64, most_mebibytes).map(|()| bytes)
    };
    read().with_context(|| cannot_read(path))
}

/// For a regular file that is too large to hold.
pub(super) fn stream(path: &Path, most_mebibytes: u64) -> Result<impl Read> {
    let open = || {
        let mut file = File::open(path)?;
        ensure_fits(file.metadata()?.len(), most_mebibytes)?;
        // On macOS, all that open /dev/stdin share one position.
        io::Seek::rewind(&mut file)?;
        anyhow::Ok(decoded(file))
    };
    open().with_context(|| cannot_read(path))
}

pub(super) fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// A byte order mark, as PowerShell and Notepad write one, decides the encoding.
fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn ensure_fits(bytes: u64, most_mebibytes: u64) -> Result<()> {
    ensure!(bytes <= most_mebibytes << 20, "it is larger than {most_mebibytes} MiB");
    Ok(())
}
