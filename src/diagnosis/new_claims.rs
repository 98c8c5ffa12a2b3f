//! Whether the claims that a workload's new pods need would get a volume.

use std::collections::HashSet;

use super::Analysis;
use super::absence::Absence;
use super::nearest_volume::awaits_default_class;
use super::next_pod::NextPod;
use crate::control_plane::volume_binding::Volumes;
use crate::inventory::is_manifest;
use crate::model::{Kind, Object, ObjectMeta, PersistentVolumeClaim, Resource, StorageClass};

/// A StatefulSet's claims are made up for no more pods than this.
const MAX_ORDINALS: i32 = 10_000;

pub(crate) struct ClaimFault {
    pub claim: String,
    pub class: String,
    pub lack: Lack,
    pub absence: Absence,
    /// How many pods it strikes.
    pub pods: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lack {
    Claim,
    Class,
    /// Its class makes none, and no free one matches.
    Volume,
}

impl<'a> NextPod<'a> {
    /// For a claim that is new or was deleted. What is stored has a status that says more.
    pub(crate) fn claim_fault(&self, analysis: &Analysis<'a>) -> Option<ClaimFault> {
        let (inventory, kind, namespace) = (analysis.inventory, Kind::PersistentVolumeClaim, self.subject.namespace);
        let (all, mut new) = (usize::try_from(self.copies).ok()?, Vec::new());
        for name in self.spec.volumes.iter().map(|each| &each.source.claim.claim_name).filter(|name| !name.is_empty()) {
            let is_unsure = self.is_applied() || inventory.coverage.is_deleted(kind, namespace, name);
            if let Some(absence) = is_unsure.then(|| analysis.absence_of(kind, namespace, name)).flatten() {
                return Some(ClaimFault {
                    claim: name.clone(),
                    class: String::new(),
                    lack: Lack::Claim,
                    absence,
                    pods: all,
                });
            }
            let manifest = inventory.object(kind, namespace, name).filter(|claim| is_unsure && is_manifest(claim));
            new.extend(manifest.and_then(PersistentVolumeClaim::from_object).map(|claim| (claim.clone(), all)));
        }
        if let Some(Object::StatefulSet(set)) = self.workload.map(|each| each.object).filter(|_| self.is_applied()) {
            for template in &set.spec.volume_claim_templates {
                let ordinals = i32::try_from(self.replaced.len()).ok()?..self.copies.min(MAX_ORDINALS);
                let names =
                    ordinals.map(|ordinal| format!("{}-{}-{ordinal}", template.metadata.name, self.subject.name));
                new.extend(names.filter(|name| inventory.object(kind, namespace, name).is_none()).map(|name| {
                    let metadata = ObjectMeta { namespace: namespace.into(), name, ..ObjectMeta::default() };
                    (
                        PersistentVolumeClaim {
                            metadata,
                            spec: template.spec.clone(),
                            ..PersistentVolumeClaim::default()
                        },
                        1,
                    )
                }));
            }
        }
        first_unbound(analysis, &new).map(|fault| ClaimFault { pods: fault.pods.min(all), ..fault })
    }
}

/// Each claim comes with the number of pods that mount it, and takes its volume from those after it.
fn first_unbound(analysis: &Analysis<'_>, claims: &[(PersistentVolumeClaim, usize)]) -> Option<ClaimFault> {
    let (inventory, mut taken) = (analysis.inventory, HashSet::new());
    let volumes = std::cell::LazyCell::new(|| Volumes::new(inventory));
    let undecided = claims.iter().filter(|(claim, _)| !awaits_default_class(claim) && claim.status.phase != "Bound");
    let mut faults = undecided.filter_map(|(claim, pods)| {
        let class = inventory.get::<StorageClass>("", claim.class());
        if class.is_some_and(StorageClass::provisions)
            || volumes.candidates(claim).any(|each| taken.insert(each.reference()))
        {
            return None;
        }
        let (lack, absence) = match class {
            None if !claim.class().is_empty() => {
                (Lack::Class, analysis.absence_of(Kind::StorageClass, "", claim.class())?)
            }
            _ => (Lack::Volume, analysis.absence(Kind::PersistentVolume, "")?),
        };
        Some(ClaimFault { claim: claim.metadata.name.clone(), class: claim.class().into(), lack, absence, pods: *pods })
    });
    let first = faults.next()?;
    Some(ClaimFault { pods: faults.fold(first.pods, |pods, other| pods + other.pods), ..first })
}
