//! Which volumes can bind a claim, as the PersistentVolume controller and the scheduler decide it.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use crate::inventory::Inventory;
use crate::model::{ObjectReference, PersistentVolume, PersistentVolumeClaim};

/// Why a volume cannot bind a claim, from what is easiest to mend to what is hardest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mismatch {
    Selector,
    Size,
    AccessModes,
    VolumeMode,
    AttributesClass,
    /// It is bound to, reserved for or released by another claim, which can be an earlier one of the same name.
    Taken,
    Class,
    Deleted,
}

/// In the order of [`Mismatch`].
pub(crate) fn mismatches(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Vec<Mismatch> {
    failed_tests(claim, volume).sorted().collect()
}

/// Upstream's `FindMatchingVolume`, or `checkVolumeSatisfyClaim` for a claim that names its volume.
fn failed_tests(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> impl Iterator<Item = Mismatch> {
    use Mismatch::{AccessModes, AttributesClass, Class, Deleted, Selector, Size, Taken, VolumeMode};
    let (wanted, offered) = (&claim.spec, &volume.spec);
    let is_named = !wanted.volume_name.is_empty();
    let is_reserved = offered.claim_ref.as_ref().is_some_and(|holder| names(holder, claim));
    let fails = move |test: &Mismatch| match test {
        _ if is_named && is_reserved => false,
        Selector | Class | Taken if is_reserved => false,
        Selector => !is_named && wanted.selector.as_ref().is_some_and(|each| !each.matches(&volume.metadata.labels)),
        Size => offered.capacity.amount().is_some_and(|capacity| Some(capacity) < wanted.resources.requests.amount()),
        AccessModes => !wanted.access_modes.iter().all(|mode| offered.access_modes.contains(mode)),
        VolumeMode => (wanted.volume_mode == "Block") != (offered.volume_mode == "Block"),
        AttributesClass => wanted.volume_attributes_class_name != offered.volume_attributes_class_name,
        Taken => offered.claim_ref.is_some(),
        Class => claim.class() != volume.class(),
        Deleted => volume.metadata.is_terminating(),
    };
    // Sizes have to be parsed, so they come last.
    [AccessModes, VolumeMode, Selector, AttributesClass, Taken, Class, Deleted, Size].into_iter().filter(fails)
}

fn names(holder: &ObjectReference, claim: &PersistentVolumeClaim) -> bool {
    let metadata = &claim.metadata;
    (&holder.namespace, &holder.name) == (&metadata.namespace, &metadata.name)
        && (holder.uid.is_empty() || holder.uid == metadata.uid)
}

/// The volumes, by the ways in which a claim can reach them.
pub(crate) struct Volumes<'a> {
    inventory: &'a Inventory,
    by_class: HashMap<(&'a str, bool), Vec<&'a PersistentVolume>>,
    by_holder: HashMap<(&'a str, &'a str), Vec<&'a PersistentVolume>>,
}

impl<'a> Volumes<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let all = inventory.all::<PersistentVolume>();
        let largest_first =
            all.clone().sorted_by_cached_key(|volume| Reverse(volume.spec.capacity.amount().unwrap_or(i128::MAX)));
        let holder = |volume: &'a PersistentVolume| {
            volume.spec.claim_ref.as_ref().map(|holder| ((&*holder.namespace, &*holder.name), volume))
        };
        Self {
            inventory,
            by_class: largest_first.into_group_map_by(|volume| (volume.class(), volume.spec.claim_ref.is_some())),
            by_holder: all.filter_map(holder).into_group_map(),
        }
    }

    /// The volumes that could bind a claim that is not bound yet, whatever their node affinity. One that the claim
    /// names, or that is reserved for it, excludes all others.
    pub(crate) fn candidates(&self, claim: &'a PersistentVolumeClaim) -> impl Iterator<Item = &'a PersistentVolume> {
        let fits = |volume: &&PersistentVolume| failed_tests(claim, volume).next().is_none();
        let (chosen, is_open) = if claim.spec.volume_name.is_empty() {
            let reserved = self.held_under_name_of(claim).iter().copied().find(fits);
            (reserved, reserved.is_none())
        } else {
            (self.inventory.get("", &claim.spec.volume_name).filter(fits), false)
        };
        let free = if is_open { self.of_class(claim.class(), false) } else { &[] };
        let request = claim.spec.resources.requests.amount();
        let large =
            free.partition_point(|volume| volume.spec.capacity.amount().is_none_or(|size| Some(size) >= request));
        chosen.into_iter().chain(free[..large].iter().copied().filter(fits))
    }

    /// Those of the class that have a claim, or those that have none; the largest first.
    pub(crate) fn of_class(&self, class: &'a str, is_taken: bool) -> &[&'a PersistentVolume] {
        self.by_class.get(&(class, is_taken)).map_or(&[], Vec::as_slice)
    }

    /// Those that are reserved for the claim, or that an earlier one of its name has left.
    pub(crate) fn held_under_name_of(&self, claim: &'a PersistentVolumeClaim) -> &[&'a PersistentVolume] {
        self.by_holder.get(&(&*claim.metadata.namespace, &*claim.metadata.name)).map_or(&[], Vec::as_slice)
    }
}
