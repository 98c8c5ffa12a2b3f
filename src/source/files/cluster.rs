//! Gathers what the files say of one cluster, in any order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::capture::Capture;
use super::decode::{Damage, Found};
use super::layout::{Holds, Place, Role};
use super::location::Location;
use super::tally::Tally;
use super::{omissions, sniff};
use crate::inventory::{Builder, Inventory, Wanted};
use crate::model::{Kind, Namespace, Object};

/// A file that is being read.
pub struct File {
    pub at: Location,
    pub place: Place,
}

/// One list of a file, or all its documents that are no lists.
#[derive(Clone)]
pub struct Part {
    pub file: Arc<File>,
    pub id: usize,
}

pub struct Cluster<'a> {
    wanted: &'a Wanted,
    builder: Builder,
    pub capture: Capture,
    tallies: BTreeMap<usize, (Arc<File>, Tally)>,
    /// The first damage in each file to each kind, as its line and a sentence.
    damage: BTreeMap<(String, Holds), (usize, String)>,
    /// The kinds of which the collector saves every object, in a file each.
    saved_singly: BTreeSet<Kind>,
    /// The kinds that are known to lack objects or values.
    doubted: BTreeSet<Kind>,
    /// Files with nothing in them but comments. Whether that is damage depends on the other files.
    pub blank_files: Vec<Arc<File>>,
    /// Each file with the namespace `kube-system`, and its uid, which tells clusters apart.
    pub identities: Vec<(String, Location)>,
}

impl<'a> Cluster<'a> {
    pub fn new(wanted: &'a Wanted) -> Self {
        Self {
            wanted,
            builder: Builder::new(wanted),
            capture: Capture::default(),
            tallies: BTreeMap::new(),
            damage: BTreeMap::new(),
            saved_singly: BTreeSet::new(),
            doubted: BTreeSet::new(),
            blank_files: Vec::new(),
            identities: Vec::new(),
        }
    }

    /// Takes items or documents of the part.
    pub fn add(&mut self, part: &Part, found: Vec<Found>) {
        self.with_tally(part, |cluster, tally| {
            for each in found {
                cluster.take(&part.file, tally, each);
            }
        });
    }

    /// Takes what the envelope of the part turned out to be, or `None` at the end of a file's documents.
    pub fn end(&mut self, part: &Part, envelope: Option<Found>) {
        self.with_tally(part, |cluster, tally| match envelope {
            Some(list @ Found::List { .. }) => cluster.end_list(&part.file, tally, list),
            Some(other) => cluster.take(&part.file, tally, other),
            None => tally.end_documents(),
        });
    }

    pub fn note(&mut self, sentence: String) {
        self.builder.coverage.notes.insert(sentence);
    }

    /// The kind is not whole, whatever else suggests so.
    pub fn doubt(&mut self, kind: Kind, why: String) {
        self.doubted.insert(kind);
        if self.wanted.kinds.contains(&kind) {
            self.note(why);
        }
    }

    /// Records a read that failed. `line` only picks which of a file's sentences is kept.
    pub fn fail(&mut self, at: &Location, holds: Holds, line: usize, sentence: String) {
        let first = self.damage.entry((at.to_string(), holds)).or_insert((line, sentence.clone()));
        *first = first.clone().min((line, sentence));
    }

    /// Records a file of which nothing can be audited. That is damage if its path promises a kind.
    pub fn unusable(&mut self, at: &Location, place: &Place, why: &str) {
        let sentence = format!("{at} {why}.");
        match place.promise() {
            holds @ Holds::Kind(_) => self.fail(at, holds, 1, sentence),
            Holds::Unrelated if !at.is_given() => {}
            _ => self.note(sentence),
        }
    }

    /// Takes an error that kubectl or the server wrote in place of objects.
    pub fn error_message(&mut self, File { at, place }: &File, line: usize, message: &[u8]) {
        if omissions::is_not_served(message) {
            return;
        }
        let lost = omissions::lost_to(message, place.promise());
        let what = lost.and_then(Holds::kind).map_or("something".into(), |kind| format!("a list of {}", kind.plural()));
        let sentence = format!("{at}, line {line}, is an error message, so {what} was not collected.");
        // A collector asks for all that it can think of, and some of that always fails.
        let was_asked_for = at.is_given() || (place.holds == Holds::Unknown && place.likely_kind.is_some());
        match (lost, place.holds) {
            (Some(holds), _) if was_asked_for => self.fail(at, holds, line, sentence),
            (_, Holds::Kind(kind)) => self.doubt(kind, sentence),
            (_, Holds::Unknown) => self.note(sentence),
            (_, Holds::Unrelated) => {}
        }
    }

    pub fn first_damage(&self) -> Option<&str> {
        self.damage
            .iter()
            .min_by_key(|((_, holds), _)| *holds == Holds::Unrelated)
            .map(|(_, (_, sentence))| &**sentence)
    }

    pub fn finish(mut self, name: &str) -> Inventory {
        self.judge_blank_files();
        let coverage = &mut self.builder.coverage;
        for (file, tally) in self.tallies.values() {
            tally.cover(&file.at, &file.place, coverage);
        }
        for ((_, holds), (_, sentence)) in self.damage {
            self.doubted.extend(holds.kind());
            match holds {
                Holds::Kind(kind) if self.wanted.kinds.contains(&kind) => {
                    coverage.of_mut(kind).failures.insert(sentence)
                }
                Holds::Unknown => coverage.problems.insert(sentence),
                _ => coverage.notes.insert(sentence),
            };
        }
        // A cut archive may have lost any of the files.
        if coverage.problems.is_empty() {
            self.saved_singly.iter().for_each(|kind| coverage.of_mut(*kind).whole = true);
        }
        name.clone_into(&mut self.builder.origin.name);
        let mut inventory = self.builder.finish();
        join_namespaces(&mut inventory);
        for kind in self.doubted {
            inventory.coverage.of_mut(kind).whole = false;
        }
        self.capture.describe(&mut inventory.origin);
        inventory
    }

    fn judge_blank_files(&mut self) {
        let stored = self.tallies.values().filter(|(_, tally)| tally.has_only_stored_objects());
        let dump_folders: BTreeSet<_> = stored.map(|(file, _)| file.at.folder()).collect();
        let is_expected = |file: &Arc<File>| {
            // troubleshoot.sh leaves one beside its record of the error, and Helm and Kustomize among manifests.
            let is_explained = file.place.holds.kind().is_some_and(|kind| self.doubted.contains(&kind));
            let is_in_dump = file.place.holds != Holds::Unknown || dump_folders.contains(file.at.folder());
            is_explained || (file.at.is_yaml() && !is_in_dump)
        };
        self.blank_files.retain(|file| !is_expected(file));
        for file in std::mem::take(&mut self.blank_files) {
            self.unusable(&file.at, &file.place, sniff::NO_SYNTAX);
        }
    }

    fn with_tally(&mut self, part: &Part, work: impl FnOnce(&mut Self, &mut Tally)) {
        let mut tally = self.tallies.remove(&part.id).map(|(_, tally)| tally).unwrap_or_default();
        work(self, &mut tally);
        self.tallies.insert(part.id, (part.file.clone(), tally));
    }

    fn take(&mut self, file: &File, tally: &mut Tally, found: Found) {
        match found {
            Found::Object(object) => {
                tally.count(&object);
                self.add_object(file, object);
            }
            Found::Custom(custom) => {
                if let Some(why) = omissions::hidden_in(&custom) {
                    self.note(format!("{} {why}.", file.at));
                }
                self.builder.add_custom(*custom);
            }
            Found::Failure { line, message } => self.error_message(file, line, message.as_bytes()),
            Found::Deletion => {
                self.note(format!("{} records deletions; those objects were audited as last seen.", file.at));
            }
            Found::List { .. } => {
                let mut inner = Tally::default();
                self.end_list(file, &mut inner, found);
                inner.cover(&file.at, &file.place, &mut self.builder.coverage);
            }
            Found::Damage(Damage { line, what, holds, resembles_object }) => {
                let matters = resembles_object || file.at.is_given() || file.place.likely_kind.is_some();
                let holds = holds.or(file.place.holds).or(if matters { Holds::Unknown } else { Holds::Unrelated });
                tally.lose(holds);
                self.fail(&file.at, holds, line, format!("{}, line {line}, {what}.", file.at));
            }
            Found::Nothing => {}
        }
    }

    fn end_list(&mut self, file: &File, tally: &mut Tally, list: Found) {
        let Found::List { head, is_one_page, items } = list else { return };
        for item in items {
            self.take(file, tally, item);
        }
        if is_one_page {
            self.note(format!("{} has a list that goes on in another page.", file.at));
            self.doubted.extend(head.holds().kind());
        } else {
            tally.end_list(head);
        }
    }

    fn add_object(&mut self, file: &File, mut object: Object) {
        let kind = object.kind();
        let metadata = object.metadata_mut();
        let is_stored = !metadata.uid.is_empty();
        if is_stored && file.place.role == Role::OneOfAll && file.place.holds == Holds::Kind(kind) {
            self.saved_singly.insert(kind);
        }
        if is_stored && kind == Kind::Namespace && metadata.name == "kube-system" {
            self.identities.push((metadata.uid.clone(), file.at.clone()));
        }
        if kind == Kind::Node && metadata.labels.extract_if(.., |label| is_masked(&label.value)).count() > 0 {
            self.doubt(kind, "The collector masked some node labels; they were left out.".to_owned());
        }
        if let Object::Infrastructure(infrastructure) = &mut object
            && is_masked(&infrastructure.status.infrastructure_name.replace('-', ""))
        {
            infrastructure.status.infrastructure_name.clear();
        }
        self.builder.add(object);
    }
}

/// Insights overwrites a value with `x`s, and troubleshoot.sh with a marker.
fn is_masked(value: &str) -> bool {
    value.contains("***HIDDEN***") || (value.len() > 2 && value.bytes().all(|byte| byte == b'x'))
}

/// A kind that was collected in every namespace of the cluster is whole.
fn join_namespaces(inventory: &mut Inventory) {
    let all: BTreeSet<_> = inventory.all::<Namespace>().map(|namespace| namespace.metadata.name.clone()).collect();
    // A collector that is held to some namespaces lists only those; every cluster has these two.
    if inventory.coverage.covers(Kind::Namespace, "") && all.contains("default") && all.contains("kube-public") {
        for read in inventory.coverage.kinds.values_mut() {
            read.whole |= read.namespaces.is_superset(&all);
        }
    }
}
