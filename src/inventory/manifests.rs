//! The objects that people and charts wrote, with every copy of each.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::field_lines::FieldLines;
use super::{is_manifest, layers};
use crate::model::{Object, Ref};

/// Among more copies than this, which are all equally far, their paths are not compared word by word.
const MAX_COMPARED: usize = 64;

#[derive(Debug)]
pub(crate) struct Manifest {
    pub object: Object,
    /// Empty for the manifest in a snapshot.
    pub source: ManifestSource,
    /// Tells it from the other manifests of the object, in a way that lasts. Empty for the only one.
    pub variant: String,
    /// Whether the manifests of the object are not all equal.
    pub(super) has_rivals: bool,
    /// Its number among the manifests of the object in its file, if that has several.
    ordinal: Option<usize>,
    /// The layer in which it is judged.
    pub(super) layer: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ManifestSource {
    /// As reports show it.
    pub path: String,
    /// The part of the path that does not depend on where the repository was checked out.
    pub inner_path: String,
    /// The names from the root of the file system down to the file.
    pub steps: Vec<String>,
    /// Whether the path can be opened, which that of a pipe or of a file in an archive cannot.
    pub is_on_disk: bool,
    /// The line on which `text` begins.
    pub line: usize,
    pub text: Arc<str>,
    /// The JSON pointer of the object within the text, if that is a list.
    pub root: String,
    pub rendering: Rendering,
}

/// What is still to happen to a manifest before it is applied.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rendering {
    /// The names of the fields and labels that a kustomization may change.
    pub patched: BTreeSet<String>,
    /// The prefixes and suffixes that one may give to names.
    pub affixes: BTreeSet<String>,
    /// Objects that are not in the input are generated or fetched beside it.
    pub gains_neighbours: bool,
    /// The kustomizations that include it, directly or not, each by a number.
    pub included_by: BTreeSet<usize>,
    /// The namespaces that those put it in.
    pub namespaces: BTreeSet<String>,
    /// Of a workload: for each KEDA `ScaledObject` that sets its replicas, the kustomizations that include that.
    pub scaled_in: Vec<BTreeSet<usize>>,
    /// Of a Service: it selects the pods of a custom workload, such as an Argo Rollout.
    pub selects_custom_pods: bool,
}

/// Every manifest, and which copy of each object an inventory holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Manifests {
    /// Sorted by object, path and line.
    all: Arc<[Manifest]>,
    /// For each layer, the copies that it has to hold. Of any other object it holds the first.
    layers: Arc<[BTreeSet<usize>]>,
    pub(super) layer: usize,
}

/// Whether nothing shows that a server has seen it. An export can lack a uid, and still have its status.
pub(crate) fn is_unapplied(object: &Object) -> bool {
    is_manifest(object)
        && object.kind().has_api()
        && !object.metadata().creation_timestamp.is_set()
        && object.metadata().owner_references.is_empty()
        && json!(object).get("status").is_none()
}

impl Manifest {
    /// What a finding says if [`Self::is_patched`] holds for a field that it rests on.
    pub(crate) const PATCHED: &str =
        "A kustomization or a variable may change that, so confirm this in the rendered output.";

    /// Stands for every field among those that are patched, as when the object is deleted.
    pub(crate) const ANY_FIELD: &str = "*";

    pub(super) fn new(object: Object, source: ManifestSource) -> Self {
        Self { object, source, variant: String::new(), has_rivals: false, ordinal: None, layer: 0 }
    }

    pub(crate) fn lines(&self) -> Option<FieldLines<'_>> {
        FieldLines::new(&self.source.text, &self.source.root)
    }

    /// Whether they are in one folder, or one kustomization includes both.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|each| each.source.steps.split_last().map(|(_, folder)| folder));
        own == others || !self.source.rendering.included_by.is_disjoint(&other.source.rendering.included_by)
    }

    /// Whether both are rendered by kustomizations, but never by the same.
    pub(crate) fn is_rendered_apart_from(&self, other: &Self) -> bool {
        self.is_apart_from(&other.source.rendering.included_by)
    }

    /// The same for whatever these kustomizations include.
    pub(crate) fn is_apart_from(&self, others: &BTreeSet<usize>) -> bool {
        let own = &self.source.rendering.included_by;
        !own.is_empty() && !others.is_empty() && own.is_disjoint(others)
    }

    /// Whether nearly every patch has it on the way to what it changes.
    pub(crate) fn is_common_field(field: &str) -> bool {
        ["containers", "initContainers", "jobTemplate", "metadata", "name", "spec", "template"].contains(&field)
    }

    pub(crate) fn is_patched(&self, fields: &[&str]) -> bool {
        fields.iter().chain([&Self::ANY_FIELD]).any(|field| self.source.rendering.patched.contains(*field))
    }

    /// The copies of an object that are most likely applied together with this manifest: those of its file, else of
    /// the nearest folder, and among these the ones whose path shares most words with its own, such as `prod`.
    pub(crate) fn nearest<'a, T>(&self, copies: Vec<T>, manifest_of: impl Fn(&T) -> Option<&'a Self>) -> Vec<T> {
        let own = &self.source.steps;
        let by_folder = |other: &Self| {
            let shared = own.iter().zip(&other.source.steps).take_while(|(a, b)| a == b).count();
            (!self.is_rendered_apart_from(other), shared, shared == own.len() && other.ordinal == self.ordinal)
        };
        let nearest = copies.into_iter().max_set_by_key(|copy| manifest_of(copy).map(by_folder));
        if !(2..=MAX_COMPARED).contains(&nearest.len()) {
            return nearest;
        }
        let words = self.path_words();
        let by_words = |other: &Self| other.path_words().intersection(&words).count();
        nearest.into_iter().max_set_by_key(|copy| manifest_of(copy).map(by_words))
    }

    fn path_words(&self) -> BTreeSet<&str> {
        let stem = self.source.path.rsplit_once('.').map_or(&*self.source.path, |(stem, _)| stem);
        stem.split(|each: char| !each.is_alphanumeric()).collect()
    }
}

impl Manifests {
    pub(super) fn new(mut all: Vec<Manifest>) -> Self {
        all.sort_by(|a, b| order(a).cmp(&order(b)));
        // The same file can be reached through two of the paths that were given.
        all.dedup_by(|a, b| order(a) == order(b) && a.object == b.object);
        all.chunk_by_mut(|a, b| a.object.reference() == b.object.reference()).for_each(name_variants);
        let layers = layers::assign(&mut all).into();
        Self { all: all.into(), layers, layer: 0 }
    }

    pub(crate) fn all(&self) -> &[Manifest] {
        &self.all
    }

    /// With these in place of the earlier manifests of their objects.
    pub(crate) fn with(&self, newer: Vec<(Object, ManifestSource)>) -> Self {
        let replaced: BTreeSet<_> = newer.iter().map(|(object, _)| object.reference()).collect();
        let kept = self.all.iter().filter(|each| !replaced.contains(&each.object.reference()));
        let kept = kept.map(|each| (each.object.clone(), each.source.clone())).collect_vec();
        Self::new(kept.into_iter().chain(newer).map(|(object, source)| Manifest::new(object, source)).collect())
    }

    /// The copy of the object that the inventory holds.
    pub(super) fn held(&self, object: Ref<'_>) -> Option<&Manifest> {
        let copies = copies(&self.all, object);
        let chosen = self.layers.get(self.layer)?.range(copies.clone()).next().copied();
        chosen.or(copies.into_iter().next()).map(|position| &self.all[position])
    }

    pub(super) fn all_held(&self) -> impl Iterator<Item = &Manifest> {
        self.all.iter().map(|manifest| manifest.object.reference()).dedup().filter_map(|object| self.held(object))
    }

    pub(super) fn other_layers(&self) -> impl Iterator<Item = Self> {
        (1..self.layers.len()).map(|layer| Self { layer, ..self.clone() })
    }
}

/// The inventory has their objects too, and compares those.
impl PartialEq for Manifests {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

pub(super) fn copies(sorted: &[Manifest], object: Ref<'_>) -> Range<usize> {
    let start = sorted.partition_point(|manifest| manifest.object.reference() < object);
    start..start + sorted[start..].partition_point(|manifest| manifest.object.reference() == object)
}

fn order(Manifest { object, source, .. }: &Manifest) -> impl Ord {
    (object.reference(), &source.steps, source.line, source.root.len(), &source.root)
}

fn name_variants(copies: &mut [Manifest]) {
    // The model leaves most fields out, so the texts are compared too.
    let content = |manifest: &Manifest| manifest.lines().map(|lines| lines.object().clone());
    let has_rivals = copies.len() > 1 && !copies.iter().map(|copy| (&copy.object, content(copy))).all_equal();
    if !has_rivals && copies.iter().map(|copy| &copy.source.steps).all_equal() {
        return;
    }
    let files = copies.iter().map(|copy| &copy.source).dedup_by(|a, b| a.steps == b.steps);
    let is_ambiguous = !files.map(|source| &source.inner_path).all_unique();
    for file in copies.chunk_by_mut(|a, b| a.source.steps == b.source.steps) {
        let has_several = has_rivals && file.len() > 1;
        for (position, copy) in file.iter_mut().enumerate() {
            let path = if is_ambiguous { &copy.source.path } else { &copy.source.inner_path };
            copy.variant = if position == 0 || !has_rivals { path.clone() } else { format!("{path}#{}", position + 1) };
            copy.has_rivals = has_rivals;
            copy.ordinal = has_several.then_some(position);
        }
    }
}
