//! Carries the objects of one file, in batches, to the threads that parse them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::SyncSender;

use super::cluster::{InputFile, Part, SharedCluster};
use super::decode::{Damage, Decoded, Hints, ObjectText, Syntax, TypeMeta};
use super::layout::Content;
use super::lock;
use crate::policy::{Evaluator, Place, Whole, scalars};
use crate::text::text;

const BATCH_BYTES: usize = 256 << 10;

/// Objects of one part, to be parsed together.
pub(crate) struct Batch {
    cluster: SharedCluster,
    evaluator: Option<Arc<Evaluator>>,
    part: Part,
    listed_as: Option<TypeMeta>,
    texts: Vec<ObjectText>,
    envelope: Option<ObjectText>,
}

impl Batch {
    pub(crate) fn parse(self) {
        let file = &*self.part.file;
        let policies = self.evaluator.as_deref().map(|evaluator| Policies { evaluator, path: file.at.shown().into() });
        let policies = policies.as_ref();
        let hints = Hints { listed_as: self.listed_as.as_ref(), likely_kind: file.place.likely_kind, policies };
        let found = self.texts.into_iter().map(|object_text| decode(&object_text, hints)).collect();
        let envelope = self.envelope.map(|object_text| decode(&object_text, Hints { policies, ..Hints::default() }));
        lock(&self.cluster).add(&self.part, found, envelope);
    }
}

/// Policies get YAML as kubectl would send it. What is kept is read as without them, and points into the true text.
fn decode(object_text: &ObjectText, hints: Hints) -> Decoded {
    let ObjectText { syntax, line, text, context, end } = object_text;
    if hints.policies.is_none()
        || *syntax == Syntax::Json
        || !(scalars::may_differ(text) || scalars::may_differ(context))
    {
        return object_text.decode(hints);
    }
    let found = object_text.decode(Hints { policies: None, ..hints });
    if matches!(found, Decoded::Object(..) | Decoded::Custom(..) | Decoded::List { .. }) {
        let mut whole = scalars::respelt(&String::from_utf8_lossy(&[&context[..], text].concat())).into_bytes();
        let lines = whole.split_inclusive(|byte| *byte == b'\n').take(memchr::memchr_iter(b'\n', context).count());
        let start = lines.map(<[u8]>::len).sum();
        let text = whole.split_off(start);
        ObjectText { syntax: *syntax, line: *line, text, context: whole, end: *end }.decode(hints);
    }
    found
}

/// Shows the objects of one file to the policies, while they are whole.
pub(crate) struct Policies<'a> {
    evaluator: &'a Evaluator,
    path: Arc<str>,
}

impl Policies<'_> {
    pub(crate) fn need(&self, head: &TypeMeta) -> bool {
        self.evaluator.plan(&head.api_version, &head.kind).is_some()
    }

    pub(crate) fn judge(&self, head: &TypeMeta, whole: Whole<'_>, line: usize) {
        let Some(plan) = self.evaluator.plan(&head.api_version, &head.kind) else { return };
        if self.evaluator.add(&plan, whole, || Some(Place { path: self.path.clone(), line })).is_err() {
            let sentence = text!(
                "{}, line {}, could not be read in full for policies.",
                crate::report::Location::path_text(&self.path),
                line
            );
            self.evaluator.record(&plan, |result| _ = result.failures.insert(sentence.clone()));
        }
    }
}

/// A part whose objects are still coming.
struct OpenList {
    part: Part,
    /// What the list has said of itself so far.
    head: TypeMeta,
    texts: Vec<ObjectText>,
    bytes: usize,
    /// Whether the items name no kind, and so wait for the list's, which sorted keys put last. The first item decides.
    waits: Option<bool>,
}

impl OpenList {
    fn new(file: Arc<InputFile>, head: TypeMeta, waits: Option<bool>) -> Self {
        static PARTS: AtomicUsize = AtomicUsize::new(0);
        let part = Part { file, id: PARTS.fetch_add(1, Ordering::Relaxed) };
        Self { part, head, texts: Vec::new(), bytes: 0, waits }
    }
}

/// Takes what a file's text is cut into, in order.
pub(crate) struct Batcher {
    cluster: SharedCluster,
    evaluator: Option<Arc<Evaluator>>,
    batches: SyncSender<Batch>,
    documents: OpenList,
    list: Option<OpenList>,
    /// How many documents, lists, damaged parts and error messages have ended.
    seen: usize,
}

impl Batcher {
    pub(crate) fn new(file: InputFile, cluster: SharedCluster, batches: SyncSender<Batch>) -> Self {
        let documents = OpenList::new(Arc::new(file), TypeMeta::default(), Some(false));
        let evaluator = lock(&cluster).evaluator.clone();
        Self { cluster, evaluator, batches, documents, list: None, seen: 0 }
    }

    /// Reports damage that takes the rest of the file with it.
    pub(crate) fn stop(&mut self, line: usize, what: &str, start: &[u8]) {
        // Only a file's first document can speak for what was lost after it.
        let head = self.list.as_ref().map_or_else(|| TypeMeta::peek(Syntax::Json, start), |list| list.head.clone());
        let content_kind = if self.seen == 0 { head.content_kind() } else { Content::Unknown };
        let mut damage = Damage::new(line, what, content_kind, start);
        damage.resembles_object |= !head.api_version.is_empty() || (self.seen > 0 && start.is_empty());
        self.damage(damage);
    }

    /// Returns the file if it had no JSON, YAML or error message in it.
    pub(crate) fn finish(mut self) -> Option<Arc<InputFile>> {
        let is_empty = self.seen == 0 && self.list.is_none();
        self.abandon_list();
        if self.documents.bytes > 0 {
            self.send(None);
            lock(&self.cluster).end_documents(&self.documents.part);
        }
        is_empty.then_some(self.documents.part.file)
    }

    fn open(&mut self) -> &mut OpenList {
        self.list.as_mut().unwrap_or(&mut self.documents)
    }

    fn send(&mut self, envelope: Option<ObjectText>) {
        let (cluster, evaluator) = (self.cluster.clone(), self.evaluator.clone());
        let open = self.open();
        let texts = std::mem::take(&mut open.texts);
        let batch =
            Batch { cluster, evaluator, part: open.part.clone(), listed_as: open.head.of_items(), texts, envelope };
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
        lock(&self.cluster).add(&part, vec![Decoded::Damage(damage)], None);
    }

    /// A document, or an item of the open list.
    pub(crate) fn object_text(&mut self, object_text: ObjectText) {
        if self.list.is_none()
            && self.documents.part.file.place.content_kind.kind().is_some()
            && object_text.stops_mid_line()
        {
            return self.cut_short(object_text.last_line(), &object_text.text);
        }

        self.seen += usize::from(self.list.is_none());
        let open = self.open();
        let waits =
            *open.waits.get_or_insert_with(|| TypeMeta::peek(object_text.syntax, &object_text.text).kind.is_empty());
        let batches_before = open.bytes / BATCH_BYTES;
        open.bytes += object_text.text.len() + object_text.context.len() + size_of::<ObjectText>();
        open.texts.push(object_text);
        if !waits && open.bytes / BATCH_BYTES > batches_before {
            self.send(None);
        }
    }

    /// A list begins. `start` is its text up to the items.
    pub(crate) fn open_list(&mut self, syntax: Syntax, start: &[u8]) {
        let head = TypeMeta::peek(syntax, start);
        let kind_may_follow = head.kind.is_empty() && !start.is_empty();
        self.list = Some(OpenList::new(self.documents.part.file.clone(), head, (!kind_may_follow).then_some(false)));
    }

    /// The open list ends. `envelope` is its text without the items.
    pub(crate) fn close_list(&mut self, envelope: ObjectText) {
        self.open().head = TypeMeta::peek(envelope.syntax, &envelope.text);
        self.send(Some(envelope));
        self.list = None;
        self.seen += 1;
    }

    /// An item of the open list is not valid JSON at `line`, and was passed over. `start` is how it began.
    pub(crate) fn invalid_item(&mut self, line: usize, start: &[u8]) {
        let content_kind = TypeMeta::peek(Syntax::Json, start).content_kind().or(self.open().head.content_kind());
        let mut damage = Damage::new(line, "is not valid JSON", content_kind, start);
        damage.resembles_object |= !self.open().head.api_version.is_empty();
        self.damage(damage);
    }

    /// The same for a document. It ends the open list.
    pub(crate) fn invalid(&mut self, line: usize, start: &[u8]) {
        self.damage(Damage::new(line, "is not valid JSON", TypeMeta::peek(Syntax::Json, start).content_kind(), start));
        self.abandon_list();
    }

    /// The text ends at `line`, before the end of the document that began with `start`.
    pub(crate) fn cut_short(&mut self, line: usize, start: &[u8]) {
        self.stop(line, "is cut short", start);
    }

    /// The line is an error message from the program that wrote the text.
    pub(crate) fn error_message(&mut self, line: usize, message: &[u8]) {
        self.seen += 1;
        lock(&self.cluster).error_message(&self.documents.part.file, line, message);
    }
}
