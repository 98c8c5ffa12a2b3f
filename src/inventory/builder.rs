//! Collects objects from any source into an [`Inventory`].

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use itertools::Itertools;

use super::compact::{Compactor, newest_time};
use super::customs::Customs;
use super::trim_grants::binds_only_people;
use super::{
    Coverage, Inventory, Manifest, ManifestSource, Manifests, Origin, Positions, Wanted, Workload, is_manifest,
    is_unapplied, sort_key,
};
use crate::model::{
    ClusterVersion, Custom, Infrastructure, Kind, Namespace, Node, Object, ObjectMeta, OwnerReference, Ref,
    SCC_ANNOTATION, Time, UID_RANGE, minor_version,
};
use crate::text::{Text, text};

/// Takes objects in any order, any number of times each, and keeps what checks read.
#[derive(Default)]
pub(crate) struct Builder {
    /// The source fills in what it knows; `finish` adds what the objects tell.
    pub origin: Origin,
    pub coverage: Coverage,
    event_reasons: BTreeSet<&'static str>,
    compactor: Compactor,
    objects: BTreeMap<Kind, Vec<Object>>,
    manifests: Vec<Manifest>,
    customs: Customs,
    /// Hashes of namespace and name, by kind, to count objects that are not kept.
    seen: BTreeMap<Kind, HashSet<u64>>,
    newest: Time,
}

impl Builder {
    pub(crate) fn new(wanted: &Wanted) -> Self {
        Self { event_reasons: wanted.event_reasons.clone(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, object: Object) {
        let source = is_unapplied(&object).then(ManifestSource::default);
        self.add_from(object, source);
    }

    /// Only a manifest has a `source`.
    pub(crate) fn add_from(&mut self, mut object: Object, source: Option<ManifestSource>) {
        let kind = object.kind();
        object.settle_name();
        self.seen.entry(kind).or_default().insert(fingerprint(sort_key(&object)));
        self.newest = self.newest.max(newest_time(&object));
        if self.is_read_by_a_check(&object) {
            self.compactor.compact(&mut object);
            match source {
                Some(source) => self.manifests.push(Manifest::new(object, source)),
                None => self.objects.entry(kind).or_default().push(object),
            }
        }
    }

    pub(crate) fn add_custom(&mut self, mut custom: Custom) {
        let written = custom.summary.as_mut().map(|summary| std::mem::take(&mut summary.newest_time));
        // Only what has a status is known to come from a server.
        self.newest =
            self.newest.max(written.map(|time| time.max(custom.metadata.creation_timestamp)).unwrap_or_default());
        self.customs.add(custom);
    }

    /// Drops what was added of a kind, for a list that has to start again.
    pub(crate) fn forget(&mut self, kind: Kind, namespace: Option<&str>) {
        let (Some(objects), Some(seen)) = (self.objects.get_mut(&kind), self.seen.get_mut(&kind)) else { return };
        for dropped in objects.extract_if(.., |object| namespace.is_none_or(|only| object.metadata().namespace == only))
        {
            seen.remove(&fingerprint(sort_key(&dropped)));
        }
    }

    /// The references to the custom resources that own the workloads added so far, directly or not.
    pub(crate) fn custom_owner_references(&self) -> Vec<(&str, &OwnerReference)> {
        self.customs.references(metadata_of(&self.objects, Kind::WORKLOADS))
    }

    pub(crate) fn finish(mut self) -> Inventory {
        let written = Manifests::new(std::mem::take(&mut self.manifests));
        for Manifest { object, .. } in written.all_held() {
            self.objects.entry(object.kind()).or_default().push(object.clone());
        }
        let mut manifests = Vec::new();
        for objects in self.objects.values_mut() {
            objects.sort_by(|a, b| {
                sort_key(a).cmp(&sort_key(b)).then_with(|| rank(a.metadata(), a).cmp(&rank(b.metadata(), b)))
            });
            self.coverage.not_examined.extend(note_rival_manifests(objects));
            let copies = objects.chunk_by(|a, b| sort_key(a) == sort_key(b)).filter(|copies| !is_manifest(&copies[0]));
            manifests.extend(copies.filter_map(|copies| copies.iter().find(|copy| is_manifest(copy))).cloned());
            objects.dedup_by(|a, b| sort_key(a) == sort_key(b));
        }

        let counts = self.counts();
        self.coverage.custom.namespaces.extend(self.customs.namespaces.iter().map(|name| Text::namespace(name)));
        let customs =
            self.customs.finish(metadata_of(&self.objects, Kind::WORKLOADS), metadata_of(&self.objects, &[Kind::Pod]));
        let mut inventory = Inventory {
            origin: self.origin,
            coverage: self.coverage,
            counts,
            is_openshift: false,
            manifests: written,
            positions: Positions::default(),
            verdicts: crate::policy::Verdicts::default(),
            objects: self.objects,
            customs,
        };
        inventory.apply(manifests);
        inventory.origin = complete_origin(&inventory, self.newest);
        inventory.is_openshift = shows_openshift(&inventory);
        inventory
    }

    fn is_read_by_a_check(&self, object: &Object) -> bool {
        match object {
            Object::Event(event) => event.r#type != "Normal" && self.event_reasons.contains(event.reason.as_str()),
            Object::ClusterServiceVersion(version) => !version.is_copy(),
            // Its Deployment tells the same story, and a live scan does not even list it.
            Object::ReplicaSet(set) => {
                let owned = set.metadata.controller().and_then(OwnerReference::modelled_kind) == Some(Kind::Deployment);
                !owned || set.status.ready_replicas < set.spec.replicas.unwrap_or(1)
            }
            other => !binds_only_people(other),
        }
    }

    fn counts(&self) -> BTreeMap<String, u64> {
        let mut counts: BTreeMap<_, _> =
            self.seen.iter().map(|(kind, seen)| (kind.name().to_owned(), seen.len() as u64)).collect();
        counts.extend(self.customs.counts.clone());
        counts.retain(|_, count| *count > 0);
        counts
    }
}

fn metadata_of<'a>(
    objects: &'a BTreeMap<Kind, Vec<Object>>,
    kinds: &'static [Kind],
) -> impl Iterator<Item = &'a ObjectMeta> {
    kinds.iter().filter_map(|kind| objects.get(kind)).flatten().map(Object::metadata)
}

/// Stored copies have a version that says which is current. An export that was edited still has the old one, or none.
fn note_rival_manifests(sorted: &[Object]) -> Option<Text> {
    let differ = |copies: &&[Object]| {
        let (manifests, stored): (Vec<_>, Vec<_>) = copies.iter().partition(|copy| is_manifest(copy));
        let latest =
            stored.iter().filter(|copy| copy.metadata().resource_version == stored[0].metadata().resource_version);
        !manifests.iter().all_equal()
            || !latest.filter_map(|copy| Workload::new(copy)).map(|each| each.template).all_equal()
    };
    let rivals = sorted.chunk_by(|a, b| sort_key(a) == sort_key(b)).filter(|copies| copies.len() > 1).filter(differ);
    only_one_audited(rivals.map(|copies| copies[0].reference()))
}

pub(super) fn only_one_audited<'a>(mut rivals: impl Iterator<Item = Ref<'a>>) -> Option<Text> {
    let first = rivals.next()?;
    let others = match rivals.count() {
        0 => "has".into(),
        more => text!("and {} more have", more),
    };
    Some(text!(
        "{} {} several differing manifests, of which only one was audited; scan them one at a time.",
        first,
        others
    ))
}

/// Orders copies of one object: the latest first, and otherwise in a way that does not depend on the order of arrival.
pub(super) fn rank(metadata: &ObjectMeta, object: impl Hash) -> impl Ord {
    let version = metadata.resource_version.parse::<u64>().ok();
    Reverse((version, !metadata.uid.is_empty(), metadata.managed_fields.len(), fingerprint(object)))
}

/// Equal for equal values, within one build.
pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn complete_origin(inventory: &Inventory, newest: Time) -> Origin {
    let mut origin = inventory.origin.clone();
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    if let Some(name) = inventory.all::<Infrastructure>().find_map(|each| given(&each.status.infrastructure_name)) {
        origin.name = name;
    }
    let uid = inventory.get::<Namespace>("", "kube-system").and_then(|namespace| given(&namespace.metadata.uid));
    origin.uid = origin.uid.or(uid);
    let release = inventory.all::<ClusterVersion>().find_map(|each| given(&each.status.desired.version));
    origin.openshift_version = origin.openshift_version.or(release);
    // No kubelet is newer than its API server, and nearly always one is of the same release.
    let kubelets = inventory.all::<Node>().filter_map(|node| given(&node.status.node_info.kubelet_version));
    origin.version = origin.version.or_else(|| kubelets.max_by_key(|version| minor_version(version)));
    if !origin.observed_at.is_set() {
        origin.observed_at = newest;
        origin.time_is_lower_bound = true;
    }
    origin
}

fn shows_openshift(inventory: &Inventory) -> bool {
    let annotated = |kind, key| inventory.of_kind(kind).iter().any(|object| object.metadata().annotations.has(key));
    inventory.origin.openshift_version.is_some()
        || annotated(Kind::Namespace, UID_RANGE)
        || annotated(Kind::Pod, SCC_ANNOTATION)
        || inventory.of_kind(Kind::SecurityContextConstraints).iter().any(|scc| !is_manifest(scc))
}

#[test]
fn custom_resources_tell_the_time_but_not_by_what_lies_ahead() {
    let mut builder = Builder::default();
    let text = "{apiVersion: a.io/v1, kind: Store, metadata: {name: a, creationTimestamp: 2020-01-01T00:00:00Z},
        status: {notAfter: 2021-01-01T00:00:00Z, conditions: [
            {type: Ready, status: 'True', lastTransitionTime: 2020-02-01T00:00:00Z},
            {type: Expiring, status: 'False', lastTransitionTime: 2999-01-01T00:00:00Z}]}}";
    builder.add_custom(yaml_serde::from_str(text).unwrap());
    assert_eq!(builder.finish().origin.observed_at.to_string(), "2020-02-01T00:00:00Z");
}
