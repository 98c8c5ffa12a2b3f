//! An inventory holds one copy of each object, so differing manifests are audited in layers, one after the other.
//!
//! Each manifest is judged in one layer, which also has the nearest manifests of its Namespace, quotas and limits.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::apply::APPLIED;
use super::manifests::copies;
use super::{Inventory, Manifest, is_manifest};
use crate::model::{Kind, Object, Ref};
use crate::text::Text;

/// What decides whether the pods of a namespace are admitted.
const SETTINGS: &[Kind] = &[Kind::Namespace, Kind::LimitRange, Kind::ResourceQuota];
/// Checks find these through [`super::Manifests`], so a layer needs only those that it judges.
const LEAVES: &[Kind] = &[Kind::Service, Kind::Ingress, Kind::PodDisruptionBudget, Kind::HorizontalPodAutoscaler];

/// Gives each manifest its layer, and returns the copies that each layer has to hold.
pub(super) fn assign(sorted: &mut [Manifest]) -> Vec<BTreeSet<usize>> {
    let differing = sorted.iter().filter(|each| SETTINGS.contains(&each.object.kind()) && each.has_rivals);
    let settings = differing.map(|each| (each.object.effective_namespace(), each.object.reference())).dedup();
    let settings = settings.into_group_map();
    // Namespaces do not affect each other, so each fills the layers from the first.
    let mut slots: BTreeMap<&str, BTreeMap<(Vec<usize>, usize), usize>> = BTreeMap::new();
    let (mut layers, mut assigned) = (Vec::<BTreeSet<usize>>::new(), Vec::new());
    for same_object in sorted.chunk_by(|a, b| a.object.reference() == b.object.reference()) {
        let mut earlier: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
        for manifest in same_object {
            let (position, namespace) = (assigned.len(), manifest.object.effective_namespace());
            let nearest = |object: &Ref<'_>| match copies(sorted, *object) {
                own if own.contains(&position) => position,
                others => manifest.nearest(others.collect(), |copy| Some(&sorted[*copy]))[0],
            };
            let needed = settings.get(namespace).into_iter().flatten().map(nearest).collect_vec();
            let rank = *earlier.entry(needed.clone()).and_modify(|rank| *rank += 1).or_default();
            let slots = slots.entry(namespace).or_default();
            let free = slots.len();
            let layer = *slots.entry((needed.clone(), rank)).or_insert(free);
            layers.resize_with(layers.len().max(layer + 1), BTreeSet::new);
            layers[layer].extend(needed.into_iter().chain([position]));
            assigned.push(layer);
        }
    }
    sorted.iter_mut().zip(assigned).for_each(|(manifest, layer)| manifest.layer = layer);
    layers
}

impl Inventory {
    /// The manifest that the object comes from, or that was applied to it.
    pub(crate) fn manifest_of(&self, object: Ref<'_>) -> Option<&Manifest> {
        (!self.manifests.all().is_empty()).then_some(())?;
        let held = self.object(Kind::from_name(object.kind)?, object.namespace, object.name)?;
        (is_manifest(held) || held.metadata().annotations.has(APPLIED)).then_some(())?;
        // One that names no namespace may have been placed in one.
        self.manifests.held(object).or_else(|| self.manifests.held(Ref { namespace: "", ..object }))
    }

    /// Whether findings about the object belong to this layer.
    pub(crate) fn judges(&self, object: Ref<'_>) -> bool {
        self.manifest_of(object).map_or(0, |manifest| manifest.layer) == self.manifests.layer
    }

    /// The same cluster, once for each further layer of manifests.
    pub(crate) fn other_layers(&self) -> impl Iterator<Item = Self> {
        self.manifests.other_layers().map(|manifests| {
            let is_stored = |object: &&Object| !is_manifest(object) || self.manifest_of(object.reference()).is_none();
            let unmark = |object: &mut Object| object.metadata_mut().annotations.retain(|each| each.key != APPLIED);
            let stored = |all: &[Object]| all.iter().filter(is_stored).cloned().update(unmark).collect();
            let is_needed = |manifest: &&Manifest| {
                let kind = manifest.object.kind();
                manifest.layer == manifests.layer || !(kind.is_workload() || LEAVES.contains(&kind))
            };
            let held = manifests.all_held().filter(is_needed).map(|manifest| manifest.object.clone()).collect();
            let mut layer = Self {
                origin: self.origin.clone(),
                coverage: self.coverage.clone(),
                counts: self.counts.clone(),
                is_openshift: self.is_openshift,
                objects: self.objects.iter().map(|(kind, all)| (*kind, stored(all))).collect(),
                customs: self.customs.clone(),
                verdicts: self.verdicts.clone(),
                manifests,
                ..Self::default()
            };
            layer.apply(held);
            layer
        })
    }

    /// What a copy of the first layer alone, such as a snapshot, has to say of the others.
    pub(crate) fn other_layers_notice(&self) -> Option<Text> {
        let differing = self.manifests.all().iter().filter(|manifest| manifest.has_rivals);
        super::builder::only_one_audited(differing.map(|manifest| manifest.object.reference()).dedup())
    }
}
