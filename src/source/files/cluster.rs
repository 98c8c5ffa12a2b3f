//! Gathers what the files say of one cluster, in any order.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::capture::Capture;
use super::decode::{Damage, Decoded, Place};
use super::layout::{Content, PathHints, Role};
use super::list_contents::{ListContents, Shape};
use super::location::Location;
use super::records::{EtcdFile, EtcdInfo};
use super::repository::{Repository, Sorted, Written};
use super::reread::reread;
use super::{omissions, sniff};
use crate::inventory::{Builder, Coverage, Inventory, Positions, Span, Wanted};
use crate::model::{Custom, FiringAlert, Kind, Namespace, Object, Ref};
use crate::text::{Text, text};

/// A file that is being read.
pub(crate) struct InputFile {
    pub at: Location,
    pub place: PathHints,
}

/// One list of a file, or all its documents that are no lists.
#[derive(Clone)]
pub(crate) struct Part {
    pub file: Arc<InputFile>,
    pub id: usize,
}

pub(crate) type SharedCluster = Arc<Mutex<ClusterFiles>>;

#[derive(Default)]
pub(crate) struct ClusterFiles {
    wanted: BTreeSet<Kind>,
    builder: Builder,
    pub evaluator: Option<Arc<crate::policy::Evaluator>>,
    pub capture: Capture,
    pub repository: Repository,
    /// The PATHs of dumps whose uids were stripped, so that an object without a status is no manifest there.
    dump_paths: BTreeSet<String>,
    positions: Positions,
    /// The paths that the positions refer to.
    paths: Vec<Box<str>>,
    /// The file that the last of them is of.
    last_file: Option<Arc<Location>>,
    /// The files that hold nothing to audit, each with a sentence that says so.
    unusable: Vec<(Location, Text)>,
    /// The manifests that turned out to be patches or parts of a chart.
    left_out: BTreeSet<crate::policy::Place>,
    etcd: EtcdInfo,
    lists: BTreeMap<usize, (Arc<InputFile>, ListContents)>,
    /// What the lists cover that no collector vouches for.
    presumed: Coverage,
    /// The PATHs under which there was an object, a list or a sign of why not.
    pub paths_with_content: BTreeSet<String>,
    /// The first damage in each file to each kind, as its line and a sentence.
    damage: BTreeMap<(String, Content), (usize, Text)>,
    damaged_files: BTreeMap<String, Location>,
    /// The kinds of which the collector saves every object, in a file each.
    saved_singly: BTreeSet<Kind>,
    /// The kinds that are known to lack objects or values.
    partial_kinds: BTreeSet<Kind>,
    /// Files with nothing in them but comments. Whether that is damage depends on the other files.
    pub blank_files: Vec<Arc<InputFile>>,
    /// Each file with the namespace `kube-system`, and its uid, which tells clusters apart.
    pub identities: Vec<(String, Location)>,
}

impl ClusterFiles {
    pub(crate) fn shared(wanted: &Wanted) -> SharedCluster {
        let (builder, evaluator) = (Builder::new(wanted), crate::policy::Evaluator::new(&wanted.policies));
        Arc::new(Mutex::new(Self { wanted: wanted.kinds.clone(), builder, evaluator, ..Self::default() }))
    }

    /// Takes items or documents of the part and, at the end of a list, what its envelope turned out to be.
    pub(crate) fn add(&mut self, Part { file, id }: &Part, found: Vec<Decoded>, envelope: Option<Decoded>) {
        if found.iter().chain(&envelope).any(|each| !matches!(each, Decoded::Nothing | Decoded::Operation(_))) {
            self.paths_with_content.insert(file.at.path().to_owned());
        }
        let mut contents = self.lists.remove(id).map(|(_, contents)| contents).unwrap_or_default();
        for each in found {
            self.take(file, &mut contents, each);
        }
        match envelope {
            Some(list @ Decoded::List { .. }) => self.end_list(file, &mut contents, list),
            Some(other) => self.take(file, &mut contents, other),
            None => {}
        }
        self.lists.insert(*id, (file.clone(), contents));
    }

    pub(crate) fn end_documents(&mut self, Part { file, id }: &Part) {
        self.lists.entry(*id).or_insert_with(|| (file.clone(), ListContents::default())).1.shape = Shape::Documents;
    }

    pub(crate) fn read_etcd(&mut self, at: &Location, file: EtcdFile, text: impl Read) {
        if self.etcd.read(file, text).is_err() {
            self.fail(at, Content::Kind(Kind::EtcdMember), 1, text!("{} is not the JSON that etcdctl writes.", at));
        }
    }

    /// `None` if the file could not be read. No check loses anything by that.
    pub(crate) fn add_alerts(&mut self, at: &Location, alerts: Option<Vec<FiringAlert>>) {
        if alerts.is_none() {
            self.note(text!("{} holds no readable list of alerts, so none from it is shown.", at));
        }
        alerts.into_iter().flatten().for_each(|alert| self.builder.add(Object::FiringAlert(Box::new(alert))));
    }

    pub(crate) fn note(&mut self, sentence: Text) {
        self.builder.coverage.notes.insert(sentence);
    }

    pub(crate) fn not_examined(&mut self, sentence: Text) {
        self.builder.coverage.not_examined.insert(sentence);
    }

    pub(crate) fn has_dump(&self) -> bool {
        self.lists.values().any(|(_, contents)| contents.is_of_dump())
    }

    /// The kind is not whole, whatever else suggests so.
    pub(crate) fn mark_partial(&mut self, kind: Kind, why: Text) {
        self.partial_kinds.insert(kind);
        if self.wanted.contains(&kind) {
            self.note(why);
        }
    }

    /// Records a read that failed. `line` only picks which of a file's sentences is kept.
    pub(crate) fn fail(&mut self, at: &Location, content_kind: Content, line: usize, sentence: Text) {
        self.paths_with_content.insert(at.path().to_owned());
        self.damaged_files.entry(at.to_string()).or_insert_with(|| at.clone());
        let first = self.damage.entry((at.to_string(), content_kind)).or_insert((line, sentence.clone()));
        *first = first.clone().min((line, sentence));
    }

    /// Records a file of which nothing can be audited. That is damage if its path promises a kind.
    pub(crate) fn unusable(&mut self, at: &Location, place: &PathHints, why: &str) {
        let sentence = text!("{} {}.", at, Text::wording(why));
        match place.expected_content() {
            content_kind @ Content::Kind(_) => self.fail(at, content_kind, 1, sentence),
            Content::Unrelated if !at.is_given() => {}
            _ => self.unusable.push((at.clone(), sentence)),
        }
    }

    /// Takes an error that kubectl or the server wrote in place of objects.
    pub(crate) fn error_message(&mut self, InputFile { at, place }: &InputFile, line: usize, message: &[u8]) {
        self.paths_with_content.insert(at.path().to_owned());
        if omissions::is_not_served(message) {
            return;
        }
        let lost = omissions::lost_to(message, place.expected_content());
        let what = lost
            .and_then(Content::kind)
            .map_or("something".into(), |kind| text!("a list of {}", Text::from(kind.plural())));
        let sentence = text!("{}, line {}, is an error message, so {} was not collected.", at, line, what);
        // A collector asks for all that it can think of, and some of that always fails.
        let was_asked_for = at.is_given() || (place.content_kind == Content::Unknown && place.likely_kind.is_some());
        match (lost, place.content_kind) {
            (Some(content_kind), _) if was_asked_for => self.fail(at, content_kind, line, sentence),
            (_, Content::Kind(kind)) => self.mark_partial(kind, sentence),
            (_, Content::Unknown) => self.note(sentence),
            (_, Content::Unrelated) => {}
        }
    }

    pub(crate) fn first_damage(&self) -> Option<&str> {
        self.damage
            .iter()
            .min_by_key(|((_, content_kind), _)| *content_kind == Content::Unrelated)
            .map(|(_, (_, sentence))| &**sentence)
    }

    /// Adds what was held back. Returns the sentences about what has to be rendered first.
    pub(crate) fn add_manifests(&mut self, paths: &[PathBuf]) -> Vec<Text> {
        let repository = std::mem::take(&mut self.repository);
        let written =
            repository.objects.iter().map(Written::start).chain(repository.customs.iter().map(Written::start));
        self.left_out = written.collect();
        let Sorted { manifests, customs, set_aside, not_examined } = repository.sort(paths);
        for kept in manifests.iter().map(|(each, _)| each.start()).chain(customs.iter().map(Written::start)) {
            self.left_out.remove(&kept);
        }
        for (Written { object, at, place }, source) in manifests {
            if self.dump_paths.contains(at.path()) {
                self.record(&at, object.reference(), Some(""), place.span);
                self.builder.add(object);
            } else {
                self.record(&at, object.reference(), None, place.span);
                self.builder.add_from(object, Some(source));
            }
        }
        for Written { object, at, place } in customs {
            self.add_custom(&at, object, &place);
        }
        self.damage.retain(|(file, _), _| !self.damaged_files.get(file).is_some_and(|at| set_aside.has(at)));
        self.unusable.retain(|(at, _)| !set_aside.has(at));
        self.blank_files.retain(|file| !set_aside.has(&file.at));
        self.lists.retain(|_, (file, _)| !set_aside.has(&file.at));
        self.builder.coverage.not_examined.extend(not_examined.iter().cloned());
        not_examined
    }

    pub(crate) fn finish(mut self, name: &str) -> Inventory {
        self.judge_blank_files();
        self.builder.coverage.not_examined.extend(self.unusable.into_iter().map(|(_, sentence)| sentence));
        if self.etcd.is_whole() {
            self.builder.coverage.of_mut(Kind::EtcdMember).whole = true;
        }
        self.etcd.into_members().for_each(|member| self.builder.add(Object::EtcdMember(Box::new(member))));
        let coverage = &mut self.builder.coverage;
        for (file, contents) in self.lists.values() {
            let covered = if contents.is_recorded(&file.place) { &mut *coverage } else { &mut self.presumed };
            contents.cover(&file.at, &file.place, covered);
        }
        for ((_, content_kind), (_, sentence)) in self.damage {
            self.partial_kinds.extend(content_kind.kind());
            match content_kind {
                Content::Kind(kind) if self.wanted.contains(&kind) => coverage.of_mut(kind).failures.insert(sentence),
                Content::Unknown => coverage.problems.insert(sentence),
                _ => coverage.notes.insert(sentence),
            };
        }
        // A cut archive may have lost any of the files.
        if coverage.problems.is_empty() {
            // `oc adm inspect node/NAME` has the layout of a must-gather, but none of its ClusterOperators.
            let is_gathered = self.saved_singly.contains(&Kind::ClusterOperator);
            let coverage = if is_gathered { &mut *coverage } else { &mut self.presumed };
            self.saved_singly.iter().for_each(|kind| coverage.of_mut(*kind).whole = true);
        }
        coverage.presume(self.presumed);
        name.clone_into(&mut self.builder.origin.name);
        let mut inventory = self.builder.finish();
        inventory.positions = self.positions.finish(self.paths, reread);
        let is_whole = |at: &crate::policy::Place| !self.left_out.contains(at);
        inventory.verdicts = self.evaluator.map(|evaluator| evaluator.finish(is_whole)).unwrap_or_default();
        join_namespaces(&mut inventory);
        for kind in self.partial_kinds {
            inventory.coverage.of_mut(kind).whole = false;
        }
        self.capture.describe(&mut inventory.origin);
        inventory
    }

    fn judge_blank_files(&mut self) {
        let stored = self.lists.values().filter(|(_, contents)| contents.has_only_stored_objects());
        let dump_folders: BTreeSet<_> = stored.map(|(file, _)| file.at.folder()).collect();
        let is_expected = |file: &Arc<InputFile>| {
            // troubleshoot.sh leaves one beside its record of the error, and Helm and Kustomize among manifests.
            let is_explained = file.place.content_kind.kind().is_some_and(|kind| self.partial_kinds.contains(&kind));
            let is_in_dump = file.place.content_kind != Content::Unknown || dump_folders.contains(file.at.folder());
            is_explained || (file.at.is_yaml() && !is_in_dump)
        };
        self.blank_files.retain(|file| !is_expected(file));
        for file in std::mem::take(&mut self.blank_files) {
            self.unusable(&file.at, &file.place, sniff::NO_SYNTAX);
        }
    }

    fn take(&mut self, file: &InputFile, contents: &mut ListContents, found: Decoded) {
        match found {
            Decoded::Object(object, place) => {
                contents.count(&object);
                self.add_object(file, object, place);
            }
            Decoded::Custom(custom, place) if place.text.is_some() => {
                let at = self.shared_location(&file.at);
                self.repository.customs.push(Written { object: *custom, at, place });
            }
            Decoded::Custom(custom, place) => self.add_custom(&file.at, *custom, &place),
            Decoded::Operation(text) => {
                let at = self.shared_location(&file.at);
                self.repository.other_texts.push((at, text));
            }
            Decoded::Failure { line, message } => self.error_message(file, line, message.as_bytes()),
            Decoded::Deletion => {
                self.note(text!("{} records deletions; those objects were audited as last seen.", file.at));
            }
            Decoded::List { .. } => {
                let mut inner = ListContents::default();
                self.end_list(file, &mut inner, found);
                inner.cover(&file.at, &file.place, &mut self.presumed);
            }
            Decoded::Damage(Damage { line, what, content_kind, resembles_object }) => {
                let matters = resembles_object || file.at.is_given() || file.place.likely_kind.is_some();
                let content_kind = content_kind.or(file.place.content_kind).or(if matters {
                    Content::Unknown
                } else {
                    Content::Unrelated
                });
                contents.damaged.insert(content_kind);
                self.fail(&file.at, content_kind, line, text!("{}, line {}, {}.", file.at, line, Text::wording(&what)));
            }
            Decoded::Nothing | Decoded::Unread => {}
        }
    }

    fn end_list(&mut self, file: &InputFile, contents: &mut ListContents, list: Decoded) {
        let Decoded::List { head, is_one_page, items } = list else { return };
        for item in items {
            self.take(file, contents, item);
        }
        if is_one_page {
            self.note(text!("{} has a list that goes on in another page.", file.at));
            self.partial_kinds.extend(head.content_kind().kind());
        } else {
            contents.shape = Shape::List(head);
        }
    }

    /// Objects arrive in batches of one file, so its path is held once for each batch.
    fn shared_location(&mut self, at: &Location) -> Arc<Location> {
        self.last_file.take_if(|last| last.steps() != at.steps());
        let first_use = || {
            self.paths.push(at.shown().into());
            Arc::new(at.clone())
        };
        self.last_file.get_or_insert_with(first_use).clone()
    }

    fn record(&mut self, at: &Location, object: Ref<'_>, version: Option<&str>, span: Span) {
        self.shared_location(at);
        self.positions.add(object, version, self.paths.len() - 1, span);
    }

    fn add_custom(&mut self, at: &Location, custom: Custom, place: &Place) {
        if let Some(why) = omissions::hidden_in(&custom) {
            self.not_examined(text!("{} {}.", at, Text::wording(&why)));
        }
        let is_stored = place.text.is_none() || self.dump_paths.contains(at.path());
        let version = is_stored.then_some(&*custom.metadata.resource_version);
        self.record(at, custom.reference(), version, place.span);
        self.builder.add_custom(custom);
    }

    fn add_object(&mut self, file: &InputFile, mut object: Object, place: Place) {
        object.settle_name();
        let kind = object.kind();
        let metadata = object.metadata_mut();
        let is_stored = !metadata.uid.is_empty();
        if is_stored && file.place.role == Role::OneOfAll && file.place.content_kind == Content::Kind(kind) {
            self.saved_singly.insert(kind);
        }
        if is_stored && kind == Kind::Namespace && metadata.name == "kube-system" {
            self.identities.push((metadata.uid.clone(), file.at.clone()));
        }
        if kind == Kind::Node && metadata.labels.extract_if(.., |label| is_masked(&label.value)).count() > 0 {
            self.mark_partial(kind, "The collector masked some node labels; they were left out.".into());
        }
        if let Object::Infrastructure(infrastructure) = &mut object
            && is_masked(&infrastructure.status.infrastructure_name.replace('-', ""))
        {
            infrastructure.status.infrastructure_name.clear();
        }
        if place.text.is_some() {
            let at = self.shared_location(&file.at);
            return self.repository.objects.push(Written { object, at, place });
        }
        if kind == Kind::Node && !is_stored {
            self.dump_paths.insert(file.at.path().to_owned());
        }
        // These are many, and no finding is about one.
        if ![Kind::Event, Kind::EndpointSlice, Kind::Endpoints].contains(&kind) {
            self.record(&file.at, object.reference(), Some(&object.metadata().resource_version), place.span);
        }
        self.builder.add_from(object, None);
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
