//! What a running check can see, and how it says what it had to do without.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::OnceLock;

use globset::GlobSet;

use super::Draft;
use crate::inventory::{Index, Inventory};
use crate::model::{Ref, Resource, Time};
use crate::report::{Subject, count};
use crate::rules::daemon_sets::Pools;
use crate::rules::owner_tolerations::{self, Lost};
use crate::rules::pod_security::Level;
use crate::rules::refused::{self, Refused};
use crate::rules::uids::Hosted;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;

/// The user's choices that change what checks find.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub hosted_namespaces: GlobSet,
    /// Empty unless the user named some.
    pub forbidden_node_labels: Vec<String>,
    /// Report pinning in platform namespaces and by operators too.
    pub all_pins: bool,
    pub ignored_taints: Vec<String>,
    pub assumed_pod_security: Option<Level>,
}

/// One cluster, with the analyses that several checks share. Each is made on first use.
pub struct Facts<'a> {
    pub inventory: &'a Inventory,
    pub index: Index<'a>,
    pub settings: &'a Settings,
    hosted: OnceLock<Hosted<'a>>,
    pools: OnceLock<Pools<'a>>,
    lost_tolerations: OnceLock<BTreeMap<Ref<'a>, Vec<Lost<'a>>>>,
    refused: OnceLock<BTreeMap<Ref<'a>, Refused<'a>>>,
}

impl<'a> Facts<'a> {
    pub fn new(inventory: &'a Inventory, settings: &'a Settings) -> Self {
        Self {
            inventory,
            index: Index::new(inventory),
            settings,
            hosted: OnceLock::new(),
            pools: OnceLock::new(),
            lost_tolerations: OnceLock::new(),
            refused: OnceLock::new(),
        }
    }

    pub fn hosted(&self) -> &Hosted<'a> {
        self.hosted.get_or_init(|| Hosted::new(&self.index, &self.settings.hosted_namespaces))
    }

    pub fn pools(&self) -> &Pools<'a> {
        self.pools.get_or_init(|| Pools::new(self.inventory, &self.settings.ignored_taints))
    }

    pub fn lost_tolerations(&self) -> &BTreeMap<Ref<'a>, Vec<Lost<'a>>> {
        self.lost_tolerations.get_or_init(|| owner_tolerations::lost(&self.index))
    }

    /// The subjects that lack pods now because admission refuses them.
    pub fn refused(&self) -> &BTreeMap<Ref<'a>, Refused<'a>> {
        self.refused.get_or_init(|| refused::all(&self.index))
    }

    pub fn all<T: Resource>(&self) -> impl Iterator<Item = &'a T> + Clone + use<'a, T> {
        self.inventory.all()
    }

    /// Seconds from `since` to the capture time.
    pub fn age(&self, since: Time) -> i64 {
        self.inventory.origin.observed_at.seconds_since(since)
    }
}

/// The [`Facts`], as one check sees them.
pub struct Context<'a> {
    facts: &'a Facts<'a>,
    notes: RefCell<BTreeSet<String>>,
    passed_over: RefCell<BTreeSet<Subject>>,
    skipped: Cell<bool>,
    too_recent: RefCell<BTreeSet<Subject>>,
}

/// What running a check gave.
pub struct Outcome {
    /// At most one for each subject.
    pub drafts: Vec<Draft>,
    /// Whole sentences for the check's `reason`.
    pub notes: Vec<String>,
    /// Each once, and none that has a draft.
    pub passed_over: Vec<Subject>,
    pub skipped: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Self {
        Self {
            facts,
            notes: RefCell::default(),
            passed_over: RefCell::default(),
            skipped: Cell::new(false),
            too_recent: RefCell::default(),
        }
    }

    /// For borrows that must outlive the context.
    pub fn facts(&self) -> &'a Facts<'a> {
        self.facts
    }

    /// Tells the reader, in a whole sentence, what could not be judged.
    pub fn note(&self, sentence: impl Into<String>) {
        self.notes.borrow_mut().insert(sentence.into());
    }

    /// Records a subject that could not be judged, so that an earlier finding about it is not taken for resolved.
    pub fn pass_over(&self, subject: Ref<'_>) {
        self.passed_over.borrow_mut().insert(subject.into());
    }

    /// Ends a check that does not apply to this cluster.
    pub fn skip(&self, sentence: &str) -> Vec<Draft> {
        self.skipped.set(true);
        self.note(sentence);
        Vec::new()
    }

    /// Whether a bad state has outlived its grace period, in seconds. Ask last, once the state is known to be bad:
    /// if it has not, the subject is passed over. A state without a time counts as old, as does any if the files show none.
    pub fn lasted(&self, subject: Ref<'_>, since: Time, grace: i64) -> bool {
        let lasted = !since.is_set() || !self.inventory.origin.observed_at.is_set() || self.age(since) >= grace;
        if !lasted {
            self.pass_over(subject);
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
            self.note(format!("Passed over {objects} as too recent; the files do not say when they were saved."));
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

impl<'a> Deref for Context<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        self.facts
    }
}
