//! The volume that a pending claim was most likely meant to get.

use std::cmp::Reverse;

use crate::control_plane::volume_binding::{Mismatch, Volumes, mismatches};
use crate::inventory::Inventory;
use crate::model::{PersistentVolume, PersistentVolumeClaim};

/// Of each sort of volume only so many are compared, so that time does not grow with claims times volumes.
const MAX_COMPARED: usize = 50;

pub(crate) struct NearestVolumes<'a> {
    pub volumes: Volumes<'a>,
    free: Vec<&'a PersistentVolume>,
}

impl<'a> NearestVolumes<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let free = inventory.all::<PersistentVolume>().filter(|volume| volume.spec.claim_ref.is_none());
        Self { volumes: Volumes::new(inventory), free: free.take(MAX_COMPARED).collect() }
    }

    /// For a claim that no volume can bind. A volume that is taken, or of another class, counts only if nothing else
    /// is wrong with it.
    pub(crate) fn to(&self, claim: &'a PersistentVolumeClaim) -> Option<&'a PersistentVolume> {
        let of_class = |is_taken| self.volumes.of_class(claim.class(), is_taken).iter().take(MAX_COMPARED);
        // A claim that leaves its class open asks for the default one, and not for whichever has a free volume.
        let of_any_class = if awaits_default_class(claim) { &[][..] } else { &self.free };
        let compared = of_class(false).chain(of_class(true)).chain(of_any_class).filter_map(|volume| {
            let all = mismatches(claim, volume);
            let worst = *all.last().filter(|worst| all.len() == 1 || **worst < Mismatch::Taken)?;
            let is_in_use = volume.status.phase == "Bound";
            Some(((all.len(), worst, is_in_use, Reverse(volume.spec.capacity.amount())), *volume))
        });
        let own = self.volumes.held_under_name_of(claim).iter().copied();
        own.min_by_key(|volume| mismatches(claim, volume).len())
            .or_else(|| compared.min_by_key(|(distance, _)| *distance).map(|(_, volume)| volume))
    }

    /// A free volume that would bind the claim but for its class.
    pub(crate) fn of_another_class(&self, claim: &'a PersistentVolumeClaim) -> Option<&'a PersistentVolume> {
        let fitting = self.free.iter().copied().filter(|volume| mismatches(claim, volume) == [Mismatch::Class]);
        fitting.min_by_key(|volume| volume.spec.capacity.amount())
    }
}

/// It would have been given the default class, had there been one. An empty name declines that.
pub(crate) fn awaits_default_class(claim: &PersistentVolumeClaim) -> bool {
    claim.class().is_empty() && claim.spec.storage_class_name.is_none()
}
