//! Carries the pieces of one file, in batches, to the threads that parse them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::SyncSender;

use super::cluster::{File, Part};
use super::decode::{Damage, Found, Head, Hints, Piece, Syntax};
use super::layout::Holds;
use super::split::Sink;
use super::{Shared, lock};

const BATCH_BYTES: usize = 256 << 10;

/// Pieces of one part, to be parsed together.
pub struct Batch<'a> {
    cluster: Shared<'a>,
    part: Part,
    listed_as: Option<Head>,
    pieces: Vec<Piece>,
    envelope: Option<Piece>,
}

impl Batch<'_> {
    pub fn parse(self) {
        let hints = Hints { listed_as: self.listed_as.as_ref(), likely_kind: self.part.file.place.likely_kind };
        let found = self.pieces.into_iter().map(|piece| piece.decode(hints)).collect();
        let envelope = self.envelope.map(|piece| piece.decode(Hints::default()));
        let mut cluster = lock(&self.cluster);
        cluster.add(&self.part, found);
        if envelope.is_some() {
            cluster.end(&self.part, envelope);
        }
    }
}

/// A part whose pieces are still coming.
struct Open {
    part: Part,
    /// What the list has said of itself so far.
    head: Head,
    pieces: Vec<Piece>,
    bytes: usize,
    /// Whether the items name no kind, and so wait for the list's, which sorted keys put last. The first item decides.
    waits: Option<bool>,
}

impl Open {
    fn new(file: Arc<File>, head: Head, waits: Option<bool>) -> Self {
        static PARTS: AtomicUsize = AtomicUsize::new(0);
        Self {
            part: Part { file, id: PARTS.fetch_add(1, Ordering::Relaxed) },
            head,
            pieces: Vec::new(),
            bytes: 0,
            waits,
        }
    }
}

pub struct Feed<'a, 'b> {
    cluster: Shared<'a>,
    batches: &'b SyncSender<Batch<'a>>,
    documents: Open,
    list: Option<Open>,
    /// How many documents, lists, damaged parts and error messages have ended.
    seen: usize,
}

impl<'a, 'b> Feed<'a, 'b> {
    pub fn new(file: File, cluster: Shared<'a>, batches: &'b SyncSender<Batch<'a>>) -> Self {
        let documents = Open::new(Arc::new(file), Head::default(), Some(false));
        Self { cluster, batches, documents, list: None, seen: 0 }
    }

    /// Reports damage that takes the rest of the file with it.
    pub fn stop(&mut self, line: usize, what: &str, start: &[u8]) {
        // Only a file's first document can speak for what was lost after it.
        let head = self.list.as_ref().map_or_else(|| Head::peek(Syntax::Json, start), |list| list.head.clone());
        let holds = if self.seen == 0 { head.holds() } else { Holds::Unknown };
        let mut damage = Damage::new(line, what, holds, start);
        damage.resembles_object |= !head.api_version.is_empty() || (self.seen > 0 && start.is_empty());
        self.damage(damage);
    }

    /// Returns the file if it had no JSON, YAML or error message in it.
    pub fn finish(mut self) -> Option<Arc<File>> {
        let is_empty = self.seen == 0 && self.list.is_none();
        self.abandon_list();
        if self.documents.bytes > 0 {
            self.send(None);
            lock(&self.cluster).end(&self.documents.part, None);
        }
        is_empty.then_some(self.documents.part.file)
    }

    fn open(&mut self) -> &mut Open {
        self.list.as_mut().unwrap_or(&mut self.documents)
    }

    fn send(&mut self, envelope: Option<Piece>) {
        let cluster = self.cluster.clone();
        let open = self.open();
        let pieces = std::mem::take(&mut open.pieces);
        let batch = Batch { cluster, part: open.part.clone(), listed_as: open.head.of_items(), pieces, envelope };
        // It fails only if every parsing thread has panicked, which the scope then reports.
        let _ = self.batches.send(batch);
    }

    /// The items so far still count, but the list proves nothing.
    fn abandon_list(&mut self) {
        if self.list.is_some() {
            self.send(None);
            self.list = None;
        }
    }

    fn damage(&mut self, damage: Damage) {
        self.seen += usize::from(self.list.is_none());
        let part = self.open().part.clone();
        lock(&self.cluster).add(&part, vec![Found::Damage(damage)]);
    }
}

impl Sink for Feed<'_, '_> {
    fn piece(&mut self, piece: Piece) {
        if self.list.is_none() && self.documents.part.file.place.holds.kind().is_some() && piece.stops_mid_line() {
            return self.cut_short(piece.last_line(), &piece.text);
        }

        self.seen += usize::from(self.list.is_none());
        let open = self.open();
        let waits = *open.waits.get_or_insert_with(|| Head::peek(piece.syntax, &piece.text).kind.is_empty());
        let batches_before = open.bytes / BATCH_BYTES;
        open.bytes += piece.text.len() + piece.context.len() + size_of::<Piece>();
        open.pieces.push(piece);
        if !waits && open.bytes / BATCH_BYTES > batches_before {
            self.send(None);
        }
    }

    fn open_list(&mut self, syntax: Syntax, start: &[u8]) {
        let head = Head::peek(syntax, start);
        let kind_may_follow = head.kind.is_empty() && !start.is_empty();
        self.list = Some(Open::new(self.documents.part.file.clone(), head, (!kind_may_follow).then_some(false)));
    }

    fn close_list(&mut self, envelope: Piece) {
        self.open().head = Head::peek(envelope.syntax, &envelope.text);
        self.send(Some(envelope));
        self.list = None;
        self.seen += 1;
    }

    fn invalid_item(&mut self, line: usize, start: &[u8]) {
        let holds = Head::peek(Syntax::Json, start).holds().or(self.open().head.holds());
        let mut damage = Damage::new(line, "is not valid JSON", holds, start);
        damage.resembles_object |= !self.open().head.api_version.is_empty();
        self.damage(damage);
    }

    fn invalid(&mut self, line: usize, start: &[u8]) {
        self.damage(Damage::new(line, "is not valid JSON", Head::peek(Syntax::Json, start).holds(), start));
        self.abandon_list();
    }

    fn cut_short(&mut self, line: usize, start: &[u8]) {
        self.stop(line, "is cut short", start);
    }

    fn error_message(&mut self, line: usize, message: &[u8]) {
        self.seen += 1;
        lock(&self.cluster).error_message(&self.documents.part.file, line, message);
    }
}
