//! Files that are replaced whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::interrupt;

pub(crate) struct Destination {
    /// With links resolved, so that a link stays a link.
    pub path: PathBuf,
}

impl Destination {
    /// Fails now if the file could not be written later.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let destination = Self { path: resolve(path) };
        let check = || {
            let existing = destination.path.metadata().ok();
            ensure!(existing.is_none_or(|file| file.is_file()), "it is not a regular file");
            // A file that cannot be read cannot be told from someone else's.
            ensure!(
                !destination.path.exists() || File::open(&destination.path).is_ok(),
                "it exists and cannot be read"
            );
            ensure!(destination.folder().is_dir(), "its folder does not exist");
            let _no_signal = interrupt::postpone();
            destination.temporary().map(drop)
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(destination)
    }

    /// Its present content, if it has any.
    pub(crate) fn existing(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0))
    }

    pub(crate) fn is(&self, path: &Path) -> bool {
        self.path == resolve(path)
    }

    /// Replaces every file or, if one cannot be written out, none.
    pub(crate) fn replace_all<'a>(contents: impl IntoIterator<Item = (&'a Self, Vec<u8>)>) -> Result<()> {
        let _no_signal = interrupt::postpone();
        let failed = |destination: &Self| format!("cannot write {}", destination.path.display());
        let mut written = Vec::new();
        for (destination, content) in contents {
            let temporary = destination.temporary().with_context(|| failed(destination))?;
            let mut file = temporary.as_file();
            file.write_all(&content).and_then(|()| file.sync_all()).with_context(|| failed(destination))?;
            written.push((destination, temporary));
        }
        for (destination, temporary) in written {
            temporary.persist(&destination.path).map_err(io::Error::from).with_context(|| failed(destination))?;
        }
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn temporary(&self) -> Result<NamedTempFile> {
        // tempfile's own mode is 0600, and a metrics collector has to read the file as another user.
        let create = |path: &Path| File::create_new(path);
        let temporary = tempfile::Builder::new().prefix(".cluster-audit-").make_in(self.folder(), create)?;
        if let Ok(existing) = self.path.metadata() {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        Ok(temporary)
    }
}

fn resolve(path: &Path) -> PathBuf {
    // A link may lead to a file that does not exist yet.
    let target = path.read_link().map_or(path.to_owned(), |target| path.with_file_name("").join(target));
    target.canonicalize().or_else(|_| std::path::absolute(&target)).unwrap_or(target)
}
