//! What a running check can see, and how it says what it had to do without.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use derive_more::Deref;

use super::Draft;
use crate::diagnosis::Analysis;
use crate::model::{Ref, Time};
use crate::report::Subject;
use crate::text::{Text, count, text};

/// The [`Analysis`], as one check sees them.
#[derive(Deref)]
pub(crate) struct Context<'a> {
    #[deref(forward)]
    analysis: &'a Analysis<'a>,
    notes: RefCell<BTreeSet<Text>>,
    passed_over: RefCell<BTreeSet<Subject>>,
    skipped: Cell<bool>,
    too_recent: RefCell<BTreeSet<Subject>>,
}

/// What running a check gave.
pub(crate) struct Outcome {
    /// At most one for each subject.
    pub drafts: Vec<Draft>,
    /// Whole sentences for the check's `reason`.
    pub notes: Vec<Text>,
    /// Each once, and none that has a draft.
    pub passed_over: Vec<Subject>,
    pub skipped: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            notes: RefCell::default(),
            passed_over: RefCell::default(),
            skipped: Cell::new(false),
            too_recent: RefCell::default(),
        }
    }

    /// For borrows that must outlive the context.
    pub(crate) fn analysis(&self) -> &'a Analysis<'a> {
        self.analysis
    }

    /// Tells the reader, in a whole sentence, what could not be judged.
    pub(crate) fn note(&self, sentence: impl Into<Text>) {
        self.notes.borrow_mut().insert(sentence.into());
    }

    /// Records a subject that could not be judged, so that an earlier finding about it is not taken for resolved.
    pub(crate) fn leave_unjudged(&self, subject: Ref<'_>) {
        self.passed_over.borrow_mut().insert(subject.into());
    }

    /// Ends a check that does not apply to this cluster.
    pub(crate) fn skip(&self, sentence: &'static str) -> Vec<Draft> {
        self.skipped.set(true);
        self.note(sentence);
        Vec::new()
    }

    /// Whether a bad state has outlived its grace period, in seconds. Ask last, once the state is known to be bad:
    /// if it has not, the subject is passed over. A state without a time counts as old, as does any if the files show none.
    pub(crate) fn lasted(&self, subject: Ref<'_>, since: Time, grace: i64) -> bool {
        let lasted = self.has_lasted(since, grace);
        if !lasted {
            self.leave_unjudged(subject);
            self.too_recent.borrow_mut().insert(subject.into());
        }
        lasted
    }

    pub(super) fn conclude(self, mut drafts: Vec<Draft>) -> Outcome {
        let (mut passed_over, too_recent) = (self.passed_over.take(), self.too_recent.take());
        for draft in &drafts {
            passed_over.remove(&draft.subject);
        }
        let too_recent = too_recent.intersection(&passed_over).count();
        if too_recent > 0 && self.inventory.origin.time_is_lower_bound {
            let objects = count(too_recent, "object");
            self.note(text!("Passed over {} as too recent; the files do not say when they were saved.", objects));
        }
        // The sort is stable, so among a subject's equally severe drafts the check's first one stays.
        drafts.sort_by(|a, b| a.subject.cmp(&b.subject).then(b.severity.cmp(&a.severity)));
        drafts.dedup_by(|a, b| a.subject == b.subject);
        Outcome {
            drafts,
            notes: self.notes.into_inner().into_iter().collect(),
            passed_over: passed_over.into_iter().collect(),
            skipped: self.skipped.get(),
        }
    }
}
