//! Finds the files under a PATH, through folders, archives and compression. Nothing is written to disk.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::limits::{self, ExpansionBudget};
use super::location::{Location, Naming};
use super::reader::{Reader, is_wanted};

const TAR_BLOCK: u64 = 512;

pub(crate) fn walk(path: &Path, reader: &mut Reader) -> Result<()> {
    let root = Location::new(path);
    if path == "-" {
        let budget = &ExpansionBudget::new();
        return Unpacker { reader, budget }.open(&root, &mut budget.earn(io::stdin().lock()), 0);
    }
    let unreadable = || format!("cannot read {root}");
    if !path.is_dir() {
        return stored_file(&root, File::open(path).with_context(unreadable)?, reader);
    }
    path.read_dir().with_context(unreadable)?;
    let real_path = path.canonicalize().with_context(unreadable)?;
    let locate = |inner: &Path| root.join(inner.strip_prefix(path).unwrap_or(inner));
    for entry in WalkDir::new(path).min_depth(1).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let at = locate(error.path().unwrap_or(path));
                if is_wanted(&at) || at.naming() == Naming::Other {
                    reader.unreadable(&at, &error.into_io_error().unwrap_or_else(|| ErrorKind::Other.into()));
                }
                continue;
            }
        };
        let at = locate(entry.path());
        if entry.file_type().is_symlink() {
            // What a link leads to within the folder is read where it lies.
            let target = entry.path().canonicalize().ok();
            let inner =
                target.as_ref().and_then(|target| target.strip_prefix(&real_path).ok()).map(|inner| root.join(inner));
            let is_folder = entry.path().is_dir();
            if !inner.is_some_and(|inner| is_wanted(&if is_folder { inner.join("any.yaml".as_ref()) } else { inner })) {
                reader.link(&at, is_folder);
            }
        } else if entry.file_type().is_file() && is_wanted(&at) {
            match File::open(entry.path()) {
                Ok(file) => stored_file(&at, file, reader)?,
                Err(error) => reader.unreadable(&at, &error),
            }
        }
    }
    Ok(())
}

fn stored_file(at: &Location, file: File, reader: &mut Reader) -> Result<()> {
    let budget = &ExpansionBudget::new();
    let mut unpacker = Unpacker { reader, budget };
    let mut file = budget.earn(file);
    let (head, _) = read_head(&mut file);
    // A zip file has its index at the end. One on disk is read in place.
    if Container::of(&head) == Container::Zip && file.rewind().is_ok() {
        let outcome = unpacker.zip(at, file, 1);
        return unpacker.report_damage(at, outcome);
    }
    unpacker.open(at, &mut head.chain(file), 0)
}

#[derive(PartialEq)]
enum Container {
    Gzip,
    Xz,
    Zip,
    Tar,
    Unsupported(&'static str),
    None,
}

impl Container {
    fn of(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Unsupported("zstd"),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Unsupported("bzip2"),
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unsupported("7-Zip"),
            [b'R', b'a', b'r', b'!', ..] => Self::Unsupported("RAR"),
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) => Self::Tar,
            _ => Self::None,
        }
    }
}

fn read_head(content: &mut dyn Read) -> (Vec<u8>, io::Result<usize>) {
    let mut head = Vec::new();
    let outcome = content.take(TAR_BLOCK).read_to_end(&mut head);
    (head, outcome)
}

/// The crate's own messages quote the bytes that it took for a header.
fn broken_tar() -> io::Error {
    io::Error::other("the archive is cut short or corrupt")
}

/// Opens the layers of one stored file. An `io::Error` is damage to a layer; any other error ends the scan.
struct Unpacker<'a> {
    reader: &'a mut Reader,
    budget: &'a ExpansionBudget,
}

impl Unpacker<'_> {
    fn open(&mut self, at: &Location, content: &mut dyn Read, layers: usize) -> Result<()> {
        let outcome = self.unpack(at, content, layers);
        self.report_damage(at, outcome)
    }

    fn report_damage(&mut self, at: &Location, outcome: Result<()>) -> Result<()> {
        if let Err(excess) = self.budget.check() {
            bail!("{at} is refused: {excess}; unpack it yourself if you trust it");
        }
        outcome.or_else(|error| error.downcast().map(|damage| self.reader.unreadable(at, &damage)))
    }

    fn unpack(&mut self, at: &Location, content: &mut dyn Read, layers: usize) -> Result<()> {
        let limit = limits::LAYERS;
        ensure!(layers <= limit, "{at} is refused: it lies under more than {limit} layers of archives and compression");
        let (head, outcome) = read_head(content);
        outcome?;
        let mut content = head.chain(content);
        let budget = self.budget;
        match Container::of(&head) {
            Container::Gzip => self.unpack(at, &mut budget.spend(MultiGzDecoder::new(content)), layers + 1),
            Container::Xz => {
                let expanded = XzReader::new_mem_limit(io::BufReader::new(content), true, limits::XZ_MEMORY_KIB);
                self.unpack(at, &mut budget.spend(expanded), layers + 1)
            }
            Container::Tar => self.tar(at, &mut content, layers + 1),
            Container::Zip => {
                let mut whole = Vec::new();
                let length = content.take(limits::HELD_ZIP_BYTES).read_to_end(&mut whole)? as u64;
                ensure!(
                    length < limits::HELD_ZIP_BYTES,
                    "{at} is too large a zip file to read there; save it as a file"
                );
                self.zip(at, Cursor::new(whole), layers + 1)
            }
            Container::Unsupported(format) if at.is_given() => bail!("{at} is packed with {format}; unpack it first"),
            Container::Unsupported(format) => Err(io::Error::other(format!("it is packed with {format}")).into()),
            Container::None => self.reader.file(at, &mut content),
        }
    }

    fn tar(&mut self, at: &Location, content: &mut dyn Read, layers: usize) -> Result<()> {
        let mut head = Vec::new();
        loop {
            self.tar_entries(at, &mut head.chain(&mut *content), layers)?;
            // An archive ends with two empty blocks, of which one is left. After its padding, another may follow.
            let mut padding = 0;
            head = loop {
                let (block, length) = read_head(content);
                if length? == 0 || block.iter().any(|byte| *byte != 0) {
                    break block;
                }
                padding += block.len() as u64;
            };
            if padding < TAR_BLOCK {
                return Err(broken_tar().into());
            } else if Container::of(&head) != Container::Tar {
                // Reading on verifies a checksum around it.
                return Ok(io::copy(content, &mut io::sink()).map(drop)?);
            }
        }
    }

    fn tar_entries(&mut self, at: &Location, content: &mut dyn Read, layers: usize) -> Result<()> {
        let mut archive = tar::Archive::new(content);
        for entry in archive.entries()? {
            let mut entry = entry.map_err(|_| broken_tar())?;
            let inner = at.join(&entry.path()?);
            let entry_type = entry.header().entry_type();
            let is_of_mount = entry.link_name()?.is_some_and(|target| target.starts_with("..data"));
            if (entry_type.is_symlink() || entry_type.is_hard_link()) && !is_of_mount {
                self.reader.link(&inner, false);
            } else if entry_type.is_file() && is_wanted(&inner) {
                self.open(&inner, &mut entry, layers)?;
            }
        }
        Ok(())
    }

    fn zip(&mut self, at: &Location, content: impl Read + Seek, layers: usize) -> Result<()> {
        let mut archive = ZipArchive::new(io::BufReader::new(content)).map_err(io::Error::from)?;
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(io::Error::from)?;
            // Older PowerShell writes backslashes.
            let inner = at.join(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/").as_ref());
            if entry.is_symlink() {
                self.reader.link(&inner, false);
            } else if entry.is_file() && is_wanted(&inner) {
                match archive.by_index(index) {
                    Ok(entry) => self.open(&inner, &mut self.budget.spend(entry), layers)?,
                    Err(error) => self.reader.unreadable(&inner, &error.into()),
                }
            }
        }
        Ok(())
    }
}
