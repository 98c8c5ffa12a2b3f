//! What a manifest refers to, among the other manifests and what is stored.
//!
//! A repository can have several manifests of one object, so a reference leads to the nearest of them.

use std::collections::{BTreeSet, HashSet};
use std::ptr;
use std::sync::Arc;

use itertools::Itertools;

use super::intended_backend::is_misspelling;
use super::neighbour_index::NeighbourIndex;
use super::typos::likely_meant;
use crate::inventory::{Inventory, Manifest, Workload};
use crate::model::{Kind, Label, LabelSelector, Labels, Object, OwnerReference, PodSpec};

/// An object, with its manifest unless it is only stored.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour<'a> {
    pub object: &'a Object,
    pub manifest: Option<&'a Manifest>,
}

/// The manifest that refers to something, and the namespace that it is applied to.
#[derive(Clone, Copy)]
pub(crate) struct Referrer<'a> {
    pub manifest: &'a Manifest,
    pub namespace: &'a str,
}

/// A selector that would pick a workload if one of its labels were spelt as the template spells it.
pub(crate) struct NearMiss<'a> {
    pub workload: Neighbour<'a>,
    pub wanted: &'a Label,
    pub meant: &'a Label,
}

pub(crate) struct Neighbours<'a> {
    /// The objects of the inventory, and the addresses of their manifests.
    held: NeighbourIndex<'a>,
    held_manifests: HashSet<usize>,
    /// The other manifests, and perhaps those too.
    others: Arc<NeighbourIndex<'a>>,
}

impl<'a> Neighbour<'a> {
    /// The labels and the spec of a pod, or of a workload's pods.
    pub(crate) fn pod(self) -> Option<(&'a Labels, &'a PodSpec)> {
        match self.object {
            Object::Pod(pod) => Some((&pod.metadata.labels, &pod.spec)),
            other => Workload::new(other).map(|each| (&each.template.metadata.labels, &each.template.spec)),
        }
    }

    /// Whether it is a pod or a ReplicaSet that a workload has made.
    pub(crate) fn is_owned(self) -> bool {
        self.object.metadata().controller().and_then(OwnerReference::modelled_kind).is_some_and(Kind::is_workload)
    }

    pub(super) fn is_selected_by(self, selector: &LabelSelector) -> bool {
        self.pod().is_some_and(|(labels, _)| selector.matches(labels))
    }
}

impl Referrer<'_> {
    /// A manifest without a namespace can end up in any.
    fn may_see(self, other: Neighbour<'_>) -> bool {
        let theirs = &other.object.metadata().namespace;
        self.namespace == theirs || self.namespace.is_empty() || theirs.is_empty()
    }

    /// Where only one of the two names its namespace, they have to be beside each other.
    fn sees(self, other: Neighbour<'_>) -> bool {
        self.namespace == other.object.metadata().namespace
            || !other.object.kind().is_namespaced()
            || (self.may_see(other) && other.manifest.is_some_and(|other| other.is_beside(self.manifest)))
    }
}

impl<'a> Neighbours<'a> {
    /// `manifests` is an index of all the inventory's manifests, if one is at hand.
    pub(super) fn new(inventory: &'a Inventory, manifests: Option<Arc<NeighbourIndex<'a>>>) -> Self {
        let held = Kind::ALL.iter().filter(|kind| **kind != Kind::Event).flat_map(|kind| inventory.of_kind(*kind));
        let held =
            held.map(|object| Neighbour { object, manifest: inventory.manifest_of(object.reference()) }).collect_vec();
        let held_manifests: HashSet<_> = held.iter().filter_map(|each| each.manifest).map(address).collect();
        let others = inventory.manifests.all().iter().filter(|manifest| !held_manifests.contains(&address(manifest)));
        let others = manifests.unwrap_or_else(|| Arc::new(NeighbourIndex::of_manifests(others)));
        Self { held: NeighbourIndex::new(&held), held_manifests, others }
    }

    /// The nearest copies of the object. There are several where a base is shared by overlays that each have one.
    pub(crate) fn named(&self, from: Referrer<'_>, kind: Kind, name: &str) -> Vec<Neighbour<'a>> {
        let seen = self.copies(kind, name).filter(|each| from.sees(*each));
        from.manifest.nearest(seen.collect(), |each| each.manifest)
    }

    /// The copies of an object other than this one, unless this one is stored or is beside the referrer.
    pub(crate) fn rivals(&self, from: Referrer<'_>, copy: Neighbour<'_>) -> Vec<Neighbour<'a>> {
        if copy.manifest.is_none_or(|manifest| manifest.is_beside(from.manifest)) {
            return Vec::new();
        }
        let copies = self.copies(copy.object.kind(), &copy.object.metadata().name);
        // `dev/services/web.yaml` is no rival of `prod/services/web.yaml` for a referrer in `prod`.
        let is_of_other_environment = |rival: &Neighbour<'_>| {
            let Some([own, other]) = copy.manifest.zip(rival.manifest).map(|(a, b)| [&a.source.steps, &b.source.steps])
            else {
                return false;
            };
            let differing = own.iter().zip(other).positions(|(a, b)| a != b).exactly_one().ok();
            own.len() == other.len()
                && differing.is_some_and(|step| from.manifest.source.steps.starts_with(&own[..=step]))
        };
        copies
            .filter(|each| from.may_see(*each) && !ptr::eq(each.object, copy.object) && !is_of_other_environment(each))
            .collect()
    }

    /// The manifests of the workloads that the selector of a stored object picks, from each of which that object is to
    /// be judged. Of those that would give the same verdict, only the first is listed.
    pub(crate) fn manifests_under(&self, namespace: &str, selector: &LabelSelector) -> Vec<&'a Manifest> {
        let is_in = |each: &Neighbour<'_>, places: &[&str]| places.contains(&&*each.object.metadata().namespace);
        let copies = |each: &Neighbour<'a>| {
            let all = self.copies(each.object.kind(), &each.object.metadata().name);
            all.filter(|copy| is_in(copy, &[namespace, ""]))
        };
        let matching = self.matching(selector).filter(|each| is_in(each, &[namespace, ""])).collect_vec();
        let applied = matching.iter().filter(|each| each.manifest.is_some() && is_in(each, &[namespace]));
        let manifests = applied
            .unique_by(|each| (each.object.kind(), &each.object.metadata().name))
            .flat_map(copies)
            .filter_map(|each| each.manifest)
            .filter(|each| {
                each.source.rendering.namespaces.is_empty() || each.source.rendering.namespaces.contains(namespace)
            });
        // Where a manifest stands matters only in choosing among copies, and among those that name no namespace.
        if matching.iter().any(|each| is_in(each, &[""]) || copies(each).nth(1).is_some()) {
            return manifests.collect();
        }
        manifests.unique_by(|each| (&each.source.rendering.patched, &each.source.rendering.included_by)).collect()
    }

    /// For each pod and workload that the selector picks, its nearest copies.
    pub(crate) fn selected(&self, from: Referrer<'_>, selector: &LabelSelector) -> Vec<Vec<Neighbour<'a>>> {
        let names = self.matching(selector).filter(|each| from.sees(*each));
        let names = names.map(|each| (each.object.kind(), &each.object.metadata().name)).dedup().unique();
        let copies = names.map(|(kind, name)| self.named(from, kind, name));
        let copies = copies.update(|copies| copies.retain(|copy| copy.is_selected_by(selector)));
        copies.filter(|copies| !copies.is_empty()).collect()
    }

    /// The name that was likely meant, if no object has this one.
    pub(crate) fn meant_name(&self, from: Referrer<'_>, kind: Kind, name: &str) -> Option<&str> {
        (!self.copies(kind, name).any(|each| from.may_see(each))).then_some(())?;
        let near = self.spelt_like(name).into_iter().filter(|other| likely_meant(name, [*other]).is_some());
        near.filter(|other| self.copies(kind, other).any(|each| from.sees(each))).exactly_one().ok()
    }

    /// The only workload that the selector misses by a slip, if it picks nothing.
    pub(crate) fn near_miss(&self, from: Referrer<'_>, wanted: &'a Labels) -> Option<NearMiss<'a>> {
        let selector = LabelSelector { match_labels: wanted.clone(), ..LabelSelector::default() };
        (!self.matching(&selector).any(|each| from.may_see(each))).then_some(())?;
        let alike = wanted.pairs().flat_map(|(key, value)| {
            let values = self.spelt_like(value).into_iter().map(move |other| (key, other));
            values.chain(self.spelt_like(key).into_iter().map(move |other| (other, value)))
        });
        let holders = alike.flat_map(|label| self.find(move |index| index.holders(label)));
        let near = holders.filter(|each| from.sees(*each)).filter_map(|workload| {
            let (labels, _) = workload.pod()?;
            let wanted = wanted.iter().filter(|each| labels.get(&each.key) != Some(&each.value)).exactly_one().ok()?;
            let meant = labels.iter().find(|own| {
                (own.key == wanted.key && is_misspelling(&wanted.value, &own.value))
                    || (own.value == wanted.value && !labels.has(&wanted.key) && is_misspelling(&wanted.key, &own.key))
            })?;
            Some(NearMiss { workload, wanted, meant })
        });
        let near = from.manifest.nearest(near.collect(), |near| near.workload.manifest);
        near.iter().map(|near| near.meant).all_equal().then_some(())?;
        near.into_iter().next()
    }

    /// Whether this copy of a workload is the nearest to an autoscaler that can be applied with the referrer.
    pub(crate) fn is_autoscaled(&self, from: Referrer<'_>, workload: Neighbour<'a>) -> bool {
        let (kind, own) = (workload.object.kind(), workload.object.metadata());
        // One that is rendered with the workload, and never with the referrer, belongs to another overlay.
        let is_of_other_overlay = |included_by: &BTreeSet<usize>| {
            from.manifest.is_apart_from(included_by)
                && !workload.manifest.is_some_and(|own| own.is_apart_from(included_by))
        };
        let scales = |scaler: Neighbour<'_>| {
            let namespace = &*scaler.object.metadata().namespace;
            let Some(manifest) = scaler.manifest else { return own.namespace.is_empty() || own.namespace == namespace };
            // An overlay's autoscaler often names another namespace than its base does.
            let is_target = |copy: &Neighbour<'_>| {
                Referrer { manifest, namespace }.may_see(*copy)
                    || copy.manifest.is_some_and(|copy| copy.is_beside(manifest))
            };
            let nearest =
                || manifest.nearest(self.copies(kind, &own.name).filter(is_target).collect(), |copy| copy.manifest);
            !is_of_other_overlay(&manifest.source.rendering.included_by)
                && is_target(&workload)
                && nearest().iter().any(|copy| ptr::eq(copy.object, workload.object))
        };
        workload.manifest.is_some_and(|manifest| !manifest.source.rendering.scaled_in.iter().all(is_of_other_overlay))
            || self.find(|index| index.autoscalers_of(kind, &own.name)).any(scales)
    }

    /// The other words that may be a slip away from this one, sorted.
    fn spelt_like(&self, word: &str) -> Vec<&str> {
        let near = self.held.spelt_like(word).chain(self.others.spelt_like(word));
        near.filter(|other| *other != word).sorted_unstable().dedup().collect()
    }

    fn copies<'s>(&'s self, kind: Kind, name: &'s str) -> impl Iterator<Item = Neighbour<'a>> {
        self.find(move |index| index.named(kind, name))
    }

    fn matching<'s>(&'s self, selector: &'s LabelSelector) -> impl Iterator<Item = Neighbour<'a>> {
        self.find(move |index| index.matching(selector))
    }

    /// What the inventory holds, and then the other manifests.
    fn find<'s, I: Iterator<Item = Neighbour<'a>>, F: Fn(&'s NeighbourIndex<'a>) -> I>(
        &'s self,
        look: F,
    ) -> impl Iterator<Item = Neighbour<'a>> {
        let is_held = |manifest| self.held_manifests.contains(&address(manifest));
        look(&self.held).chain(look(&self.others).filter(move |each| !each.manifest.is_some_and(is_held)))
    }
}

fn address(manifest: &Manifest) -> usize {
    ptr::from_ref(manifest).addr()
}

#[test]
fn a_stored_object_is_judged_once_unless_a_workload_has_several_manifests() {
    use crate::inventory::{Builder, ManifestSource};

    for (names, expected) in [(["a", "b", "c"], 1), (["a", "b", "b"], 3)] {
        let manifest = |(line, name)| {
            let object = serde_json::json!({"metadata": {"namespace": "shop", "name": name}});
            (Kind::Deployment.read(object).unwrap(), ManifestSource { line, ..ManifestSource::default() })
        };
        let (all, mut inventory) =
            (names.into_iter().enumerate().map(manifest).collect_vec(), Builder::default().finish());
        inventory.apply(all[..].iter().map(|(object, _)| object.clone()).dedup().collect());
        inventory.manifests = inventory.manifests.with(all);
        let manifests = Neighbours::new(&inventory, None).manifests_under("shop", &LabelSelector::default());
        assert_eq!(manifests.len(), expected);
    }
}
