//! Standard output, standard error and files.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::interrupt;
use crate::render::Screen;
use crate::report::printable;

/// Writes to standard output. A reader that leaves early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, UntilClosed(io::stdout().lock()));
    write(&mut out)?;
    out.flush().context("cannot write to standard output")
}

/// Writes to standard error, where a failure can be reported to no one.
pub fn tell(text: &str) {
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

pub fn screen() -> Screen {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
    Screen {
        width: terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0),
        color: io::stdout().is_terminal() && !is_set("NO_COLOR") && !is_dumb,
    }
}

struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| unless_closed(error, bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| unless_closed(error, ()))
    }
}

fn unless_closed<T>(error: io::Error, as_if_written: T) -> io::Result<T> {
    if error.kind() == ErrorKind::BrokenPipe { Ok(as_if_written) } else { Err(error) }
}

/// A file that will be replaced whole or not at all.
pub struct Destination {
    /// With links resolved, so that a link stays a link.
    path: PathBuf,
}

impl Destination {
    /// Fails now if the file could not be written later.
    pub fn new(path: &Path) -> Result<Self> {
        let destination = Self { path: resolve(path) };
        let check = || {
            let existing = destination.path.metadata().ok();
            ensure!(existing.is_none_or(|file| file.is_file()), "it is not a regular file");
            ensure!(destination.folder().is_dir(), "its folder does not exist");
            let _no_signal = interrupt::postpone();
            destination.draft().map(drop)
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(destination)
    }

    /// Its present content, if it has any.
    pub fn existing(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0))
    }

    pub fn is_within(&self, folder: &Path) -> bool {
        self.path.starts_with(resolve(folder))
    }

    pub fn is(&self, path: &Path) -> bool {
        self.path == resolve(path)
    }

    /// Replaces every file or, if one cannot be written out, none.
    pub fn replace_all<'a>(contents: impl IntoIterator<Item = (&'a Self, Vec<u8>)>) -> Result<()> {
        let _no_signal = interrupt::postpone();
        let failed = |destination: &Self| format!("cannot write {}", destination.path.display());
        let mut drafts = Vec::new();
        for (destination, content) in contents {
            let draft = destination.draft().with_context(|| failed(destination))?;
            let mut file = draft.as_file();
            file.write_all(&content).and_then(|()| file.sync_all()).with_context(|| failed(destination))?;
            drafts.push((destination, draft));
        }
        for (destination, draft) in drafts {
            draft.persist(&destination.path).map_err(|failure| failure.error).with_context(|| failed(destination))?;
        }
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn draft(&self) -> Result<NamedTempFile> {
        // tempfile's own mode is 0600, and a metrics collector has to read the file as another user.
        let create = |path: &Path| File::create_new(path);
        let draft = tempfile::Builder::new().prefix(".cluster-audit-").make_in(self.folder(), create)?;
        if let Ok(existing) = self.path.metadata() {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }
}

fn resolve(path: &Path) -> PathBuf {
    // A link may lead to a file that does not exist yet.
    let target = path.read_link().map_or(path.to_owned(), |target| path.with_file_name("").join(target));
    target.canonicalize().or_else(|_| std::path::absolute(&target)).unwrap_or(target)
}
