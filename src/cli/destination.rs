//! Files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::interrupt;

const TEMPORARY_PREFIX: &str = ".cluster-audit-";
const TEMPORARY_SUFFIX: &str = ".partial";
/// No run that is still alive leaves its temporary file untouched for so long.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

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
            match destination.temporary() {
                // `--keep-reports` may yet make room.
                Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => Ok(()),
                outcome => Ok(outcome.map(drop)?),
            }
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

    /// Writes the new content beside the file, which stays as it is until that is committed.
    pub(crate) fn stage(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Staged<'_>> {
        self.remove_abandoned();
        let stage = || {
            let temporary = self.temporary()?;
            let mut out = BufWriter::with_capacity(1 << 16, temporary.as_file());
            write(&mut out)?;
            out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
            anyhow::Ok(Staged { destination: self, temporary })
        };
        stage().with_context(|| self.failure())
    }

    /// A run that is killed for its memory leaves its temporary files, which night after night would fill the disk.
    fn remove_abandoned(&self) {
        for entry in self.folder().read_dir().into_iter().flatten().flatten() {
            let is_ours = |name: &str| name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX);
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().to_str().is_some_and(is_ours) && age() > Some(ABANDONED_AFTER) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        // tempfile's own mode is 0600, and a metrics collector has to read the file as another user.
        let create = |path: &Path| File::create_new(path);
        let mut temporary_files = interrupt::postpone();
        let temporary = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .suffix(TEMPORARY_SUFFIX)
            .make_in(self.folder(), create)?;
        temporary_files.push(temporary.path().to_owned());
        if let Ok(existing) = self.path.metadata() {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        Ok(temporary)
    }
}

/// New content that is on the disk in full. Dropping it leaves no trace.
pub(crate) struct Staged<'a> {
    destination: &'a Destination,
    temporary: NamedTempFile,
}

impl Staged<'_> {
    /// Replaces the files in one go.
    pub(crate) fn commit_all(files: impl IntoIterator<Item = Self>) -> Result<()> {
        let _no_signal = interrupt::postpone();
        for Self { destination, temporary } in files {
            temporary.persist(&destination.path).map_err(io::Error::from).with_context(|| destination.failure())?;
        }
        Ok(())
    }
}

pub(crate) fn resolve(path: &Path) -> PathBuf {
    // A link may lead to a file that does not exist yet.
    let target = path.read_link().map_or(path.to_owned(), |target| path.with_file_name("").join(target));
    target.canonicalize().or_else(|_| std::path::absolute(&target)).unwrap_or(target)
}
