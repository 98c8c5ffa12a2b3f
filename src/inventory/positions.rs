//! Where in its file each object stands. A dump has many, so of each only a few numbers are held.

use super::fingerprint;
use crate::model::Ref;

/// The text of one object within its file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub line: u32,
    /// In bytes of decoded text. The length is 0 where the text cannot be cut out again.
    pub start: u32,
    pub length: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Position<'a> {
    pub path: &'a str,
    pub span: Span,
    pub is_manifest: bool,
}

/// Reads the spans of a file again, which come in the file's order. It stops at the first that it cannot read.
pub(crate) type Reread = fn(&str, Vec<Span>) -> Texts;
type Texts = Box<dyn Iterator<Item = String>>;

#[derive(Debug, Default)]
pub(crate) struct Positions {
    entries: Vec<Entry>,
    paths: Vec<Box<str>>,
    reread: Option<Reread>,
}

#[derive(Debug)]
struct Entry {
    /// A hash of the object's name and, in the lowest bits, one of its version. For a manifest those are 0.
    key: u64,
    file: u32,
    span: Span,
}

const VERSION_BITS: u64 = 0xffff;

impl Positions {
    /// A manifest has no `version`. `file` is a position in the paths that `finish` takes.
    pub(crate) fn add(&mut self, object: Ref<'_>, version: Option<&str>, file: usize, span: Span) {
        if let Ok(file) = u32::try_from(file) {
            self.entries.push(Entry { key: key(object, version), file, span });
        }
    }

    pub(crate) fn finish(mut self, paths: Vec<Box<str>>, reread: Reread) -> Self {
        self.entries.sort_unstable_by_key(|entry| entry.key);
        self.entries.shrink_to_fit();
        Self { paths, reread: Some(reread), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Of several copies, the first of that version, so that the answer does not depend on the order of arrival.
    pub(crate) fn find(&self, object: Ref<'_>, version: Option<&str>) -> Option<Position<'_>> {
        let key = key(object, version);
        let first = self.entries.partition_point(|entry| entry.key < key & !VERSION_BITS);
        let copies = self.entries[first..].iter().take_while(|entry| entry.key <= key | VERSION_BITS);
        let path = |entry: &Entry| &*self.paths[entry.file as usize];
        let entry = copies.min_by_key(|entry| (entry.key != key, path(entry), entry.span.line))?;
        Some(Position { path: path(entry), span: entry.span, is_manifest: entry.key & VERSION_BITS == 0 })
    }

    pub(crate) fn reread(&self, path: &str, spans: Vec<Span>) -> impl Iterator<Item = String> + use<> {
        self.reread.map(|reread| reread(path, spans)).into_iter().flatten()
    }
}

/// A dump and its snapshot are the same cluster.
impl PartialEq for Positions {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

fn key(object: Ref<'_>, version: Option<&str>) -> u64 {
    fingerprint(object) & !VERSION_BITS | version.map_or(0, |version| fingerprint(version) & VERSION_BITS | 1)
}
