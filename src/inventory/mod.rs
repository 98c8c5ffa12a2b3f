//! The objects of one cluster, what was and was not read, and indexes over them.

mod apply;
mod builder;
mod by_label;
mod compact;
mod coverage;
mod customs;
mod edit;
mod field_lines;
mod index;
mod label_index;
mod layers;
mod manifests;
mod positions;
mod probe_message;
mod selector_index;
mod trim;
mod trim_grants;
mod workload;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub(crate) use apply::{intend_replicas, is_manifest};
pub(crate) use builder::{Builder, fingerprint};
#[cfg(test)]
pub(crate) use by_label::samples;
pub(crate) use by_label::{ByLabel, Choices};
pub(crate) use coverage::{Coverage, KindCoverage, Wanted, optional_fields};
pub(crate) use customs::MAX_OWNER_DEPTH;
pub(crate) use field_lines::{FieldLines, pointer_step, pointer_steps};
pub(crate) use index::Index;
use itertools::Itertools;
pub(crate) use label_index::LabelIndex;
pub(crate) use manifests::{Manifest, ManifestSource, Manifests, Rendering, is_unapplied};
pub(crate) use positions::{Position, Positions, Span};
pub(crate) use probe_message::{Answer, ProbeKind, ProbeMessage};
pub(crate) use selector_index::SelectorIndex;
use serde::{Deserialize, Serialize};
pub(crate) use workload::{Replicas, Workload};

use crate::model::{Custom, Interned, Kind, Object, ObjectMeta, OwnerReference, Ref, Resource, Time};
use crate::text::Text;

/// One cluster as a source read it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Inventory {
    pub origin: Origin,
    pub coverage: Coverage,
    /// How many distinct objects were read, by kind, whether or not they were kept.
    pub counts: BTreeMap<String, u64>,
    /// Whether anything shows that SCC admission and OpenShift's controllers are at work here.
    pub is_openshift: bool,
    pub manifests: Manifests,
    /// Empty unless the objects come from files.
    pub positions: Positions,
    /// What the policies made of the whole objects. A snapshot has none.
    pub verdicts: crate::policy::Verdicts,
    /// Each list is sorted by namespace and name.
    objects: BTreeMap<Kind, Vec<Object>>,
    /// Those that have faults or own a workload, directly or not; sorted by namespace, name and kind.
    customs: Vec<Custom>,
}

/// Which cluster was read, and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Origin {
    /// The name that the cluster gives itself; until then, the source's name for it.
    pub name: String,
    /// The uid of the namespace `kube-system`.
    pub uid: Option<String>,
    /// The Kubernetes version, such as `v1.34.3`.
    pub version: Option<String>,
    pub openshift_version: Option<String>,
    /// The time against which ages are measured. Unset for manifests.
    pub observed_at: Time,
    /// The time is the newest one among the objects, so the capture may have been later.
    pub time_is_lower_bound: bool,
    /// The paths that its problems and notes repeat. Dumps are filed under their customer's name, so redaction needs them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Of a live cluster: where kubectl would put an object that names no namespace.
    #[serde(skip)]
    pub context_namespace: Option<String>,
    /// Set if the names are pseudonyms already: the fingerprint of their key.
    pub redaction: Option<String>,
    /// In a redacted snapshot: for each name that can be a subject's, a keyed hash of the real one. Ids derive from it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub name_digests: BTreeMap<String, String>,
}

impl Inventory {
    /// A cluster of which nothing could be read.
    pub(crate) fn unreadable(name: String, reason: Text) -> Self {
        let coverage = Coverage { problems: [reason].into(), ..Coverage::default() };
        Self { origin: Origin { name, ..Origin::default() }, coverage, ..Self::default() }
    }

    /// Events' own names serve only to tell copies apart, and in an outage they take a fifth of the objects' memory. The
    /// inventory can then no longer be saved or changed.
    pub(crate) fn forget_event_names(&mut self) {
        let mut shared = Interned::<ObjectMeta>::default();
        for object in self.objects.get_mut(&Kind::Event).into_iter().flatten() {
            let Object::Event(event) = object else { continue };
            if shared.namespace != event.metadata.namespace {
                shared =
                    Interned::new(ObjectMeta { namespace: event.metadata.namespace.clone(), ..ObjectMeta::default() });
            }
            event.last_timestamp = event.time();
            event.metadata = shared.clone();
        }
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> &[Object] {
        self.objects.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn all<T: Resource>(&self) -> impl Iterator<Item = &T> + Clone {
        self.of_kind(T::KIND).iter().filter_map(T::from_object)
    }

    pub(crate) fn in_namespace<'a, T: Resource>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = &'a T> + Clone + use<'a, T> {
        self.of_kind_in(T::KIND, namespace).iter().filter_map(T::from_object)
    }

    pub(crate) fn of_kind_in(&self, kind: Kind, namespace: &str) -> &[Object] {
        let objects = self.of_kind(kind);
        let start = objects.partition_point(|object| object.metadata().namespace.as_str() < namespace);
        let length = objects[start..].partition_point(|object| object.metadata().namespace == namespace);
        &objects[start..start + length]
    }

    /// The namespace of a cluster-scoped object is empty.
    pub(crate) fn get<T: Resource>(&self, namespace: &str, name: &str) -> Option<&T> {
        self.object(T::KIND, namespace, name).and_then(T::from_object)
    }

    pub(crate) fn object(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Object> {
        let objects = self.of_kind(kind);
        // To compare two empty strings takes many times as long as to compare two names.
        let found = if kind.is_namespaced() || !namespace.is_empty() {
            objects.binary_search_by_key(&(namespace, name), sort_key)
        } else {
            objects.binary_search_by_key(&name, |object| &object.metadata().name)
        };
        found.ok().map(|position| &objects[position])
    }

    /// Those that were listed, or that an object is in.
    pub(crate) fn namespaces(&self) -> BTreeSet<String> {
        let names = self.objects.values().flatten().map(Object::effective_namespace).dedup();
        let names = names.chain(self.coverage.custom.namespaces.iter().map(|name| &**name));
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    pub(crate) fn customs(&self) -> &[Custom] {
        &self.customs
    }

    pub(crate) fn custom(&self, object: Ref<'_>) -> Option<&Custom> {
        let key = (object.namespace, object.name, object.kind);
        let found = self
            .customs
            .binary_search_by(|each| (&*each.metadata.namespace, &*each.metadata.name, &*each.kind).cmp(&key));
        found.ok().map(|position| &self.customs[position])
    }

    /// Those whose status has a fault.
    pub(crate) fn failed_customs(&self) -> impl Iterator<Item = &Custom> {
        self.customs.iter().filter(|custom| !custom.faults().is_empty())
    }

    /// The custom resource that `owner` names, for a child in `namespace`.
    pub(crate) fn custom_owner(&self, namespace: &str, owner: &OwnerReference) -> Option<&Custom> {
        find_custom(&self.customs, namespace, owner).map(|position| &self.customs[position])
    }

    pub(crate) fn remember_paths(&mut self, paths: &[PathBuf]) {
        let failures = self.coverage.failed_reads(Kind::ALL.iter().copied());
        let is_repeated =
            |path: &String| failures.iter().chain(&self.coverage.notes).any(|sentence| sentence.contains(path));
        let typed = paths.iter().map(|path| path.to_string_lossy().trim_end_matches('/').to_owned());
        self.origin.paths.extend(typed.filter(is_repeated));
    }

    /// Forgets the namespaces that `is_kept` refuses, and all that is in them.
    pub(crate) fn narrow(&mut self, is_kept: impl Fn(&str) -> bool) {
        let is_kept = |namespace: &str| namespace.is_empty() || is_kept(namespace);
        let all = self.objects.values().flatten().map(Object::effective_namespace);
        let kept: BTreeSet<String> = all.filter(|name| !name.is_empty() && is_kept(name)).map(str::to_owned).collect();
        for (kind, read) in &mut self.coverage.kinds {
            if kind.is_namespaced() && read.whole {
                read.namespaces.clone_from(&kept);
            }
            read.whole &= !kind.is_namespaced() && *kind != Kind::Namespace;
            read.namespaces.retain(|name| is_kept(name));
        }
        self.objects.values_mut().for_each(|objects| objects.retain(|object| is_kept(object.effective_namespace())));
        self.coverage.notes.insert("Only some namespaces were saved, so nothing is compared with the others.".into());
        self.customs.retain(|custom| is_kept(&custom.metadata.namespace));
        self.coverage.custom.namespaces.retain(|name| is_kept(name));
        self.coverage.custom.whole = false;
        let present = self.objects.iter().filter(|(_, objects)| !objects.is_empty());
        self.counts = present.map(|(kind, objects)| (kind.name().to_owned(), objects.len() as u64)).collect();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }
}

fn sort_key(object: &Object) -> (&str, &str) {
    (&object.metadata().namespace, &object.metadata().name)
}

fn custom_key(custom: &Custom) -> (&str, &str, &str, &str) {
    (&custom.metadata.namespace, &custom.metadata.name, &custom.kind, custom.group())
}

/// An owner is in its child's namespace, or is cluster-scoped.
fn find_custom(sorted: &[Custom], namespace: &str, owner: &OwnerReference) -> Option<usize> {
    [namespace, ""]
        .into_iter()
        .find_map(|namespace| sorted.binary_search_by_key(&customs::key_of(namespace, owner), custom_key).ok())
}
