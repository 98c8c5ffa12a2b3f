//! What a running check can see, and how it says what it had to do without.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use derive_more::Deref;

use super::Draft;
use crate::diagnosis::Analysis;
use crate::model::Ref;
use crate::report::{CheckResult, Subject};
use crate::text::{Text, text};

/// The [`Analysis`], as one check sees them.
#[derive(Deref)]
pub(crate) struct Context<'a> {
    #[deref(forward)]
    analysis: &'a Analysis<'a>,
    notes: RefCell<BTreeSet<Text>>,
    not_judged: RefCell<BTreeSet<Text>>,
    passed_over: RefCell<BTreeSet<Subject>>,
    skipped: Cell<bool>,
    not_examined: RefCell<BTreeSet<Text>>,
}

/// What running a check gave.
#[derive(Default)]
pub(crate) struct Outcome {
    /// At most one for each subject.
    pub drafts: Vec<Draft>,
    /// Those that are still inside their grace period, of other subjects.
    pub pending: Vec<Draft>,
    pub not_examined: BTreeSet<Text>,
    /// Whole sentences for the check's `reason`.
    pub notes: Vec<Text>,
    /// Those that also stand below the findings.
    pub not_judged: Vec<Text>,
    /// Each once, and none that has a draft.
    pub passed_over: Vec<Subject>,
    pub skipped: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            notes: RefCell::default(),
            not_judged: RefCell::default(),
            passed_over: RefCell::default(),
            skipped: Cell::new(false),
            not_examined: RefCell::default(),
        }
    }

    /// For borrows that must outlive the context.
    pub(crate) fn analysis(&self) -> &'a Analysis<'a> {
        self.analysis
    }

    /// Tells the reader, in a whole sentence, what could not be judged.
    pub(crate) fn note(&self, sentence: impl Into<Text>) {
        let sentence = sentence.into();
        self.not_judged.borrow_mut().insert(sentence.clone());
        self.notes.borrow_mut().insert(sentence);
    }

    /// Records a subject that could not be judged, so that an earlier finding about it is not taken for resolved.
    pub(crate) fn pass_over(&self, subject: Ref<'_>) {
        self.passed_over.borrow_mut().insert(subject.into());
    }

    /// Marks a check that does not apply to this cluster, or that cannot be said to have passed.
    pub(crate) fn skip(&self, sentence: &'static str) -> Vec<Draft> {
        self.skipped.set(true);
        self.notes.borrow_mut().insert(sentence.into());
        Vec::new()
    }

    /// Tells the reader, on top of the report, of something that the audit left out.
    pub(crate) fn not_examined(&self, sentence: Text) {
        self.not_examined.borrow_mut().insert(sentence);
    }

    /// Whether the input has the field, which an old snapshot may not. If not, the reader is told what was left out.
    pub(crate) fn has_field(&self, field: &'static str, left_out: &'static str) -> bool {
        let has_field = self.inventory.coverage.has_field(field);
        if !has_field {
            self.not_judged.borrow_mut().insert(CheckResult::OLD_SNAPSHOT.into());
            self.notes.borrow_mut().insert(text!(
                "The snapshot was taken by an older release that did not save {}, so {}.",
                Text::from(field),
                Text::from(left_out)
            ));
        }
        has_field
    }

    pub(super) fn conclude(self, mut drafts: Vec<Draft>) -> Outcome {
        let mut passed_over = self.passed_over.take();
        // The sort is stable, so among a subject's equally severe drafts the check's first one stays.
        drafts.sort_by(|a, b| {
            (&a.subject, a.is_pending).cmp(&(&b.subject, b.is_pending)).then(b.severity.cmp(&a.severity))
        });
        drafts.dedup_by(|other, kept| {
            let is_same = other.subject == kept.subject;
            if is_same && other.is_pending == kept.is_pending {
                kept.faults.append(&mut other.faults);
            }
            is_same
        });
        for draft in &mut drafts {
            passed_over.remove(&draft.subject);
            draft.faults.sort_unstable();
            draft.faults.dedup();
        }
        let pending = drafts.extract_if(.., |draft| draft.is_pending).collect();
        Outcome {
            drafts,
            pending,
            notes: self.notes.into_inner().into_iter().collect(),
            not_judged: self.not_judged.into_inner().into_iter().collect(),
            not_examined: self.not_examined.into_inner(),
            passed_over: passed_over.into_iter().collect(),
            skipped: self.skipped.get(),
        }
    }
}
