//! `delete`, with what the garbage collector removes after it.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::{Edited, Targets, statuses};
use crate::inventory::{Index, Inventory};
use crate::model::{Kind, Object, PersistentVolume, Pod, Ref, Resource};
use crate::report::Subject;
use crate::text::{count, list_some, text};

impl Edited {
    pub(super) fn delete(&mut self, inventory: &mut Inventory, targets: &Targets, cascades: bool) -> Result<()> {
        let chosen = targets.find(inventory, self)?;
        self.action = text!("Deleting {}", chosen.phrase());
        let named: HashSet<_> = chosen.0.iter().map(Subject::as_ref).collect();
        for name in ["default", "kube-system", "kube-public"] {
            ensure!(
                !named.contains(&Ref::new(Kind::Namespace, "", name)),
                "the server refuses to delete namespace {name}"
            );
        }
        let is_in_deleted = |object: Ref<'_>| named.contains(&Ref::new(Kind::Namespace, "", object.namespace));
        let index = Index::new(inventory);
        let has_deleted_owner = |object| {
            let own = Object::metadata(object);
            let direct = own.controller().map(|owner| Ref { namespace: &own.namespace, ..owner.reference() });
            let top =
                Pod::from_object(object).map(|pod| index.subject_of(pod)).filter(|top| *top != object.reference());
            cascades && direct.into_iter().chain(top).any(|owner| named.contains(&owner))
        };
        let (mut gone, mut restored) = (HashSet::new(), Vec::new());
        for object in Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind)) {
            let reference = object.reference();
            match object {
                _ if is_in_deleted(reference) || has_deleted_owner(object) => _ = gone.insert(Subject::from(reference)),
                _ if !named.contains(&reference) => {}
                Object::Pod(pod) if pod.is_active() && pod.metadata.controller().is_some() => {
                    self.deleted_pods.push(reference.into());
                }
                Object::ServiceAccount(_) if reference.name == "default" => {
                    self.consequences.push(text!("A controller creates {} again at once.", reference));
                }
                _ => {
                    restored.extend(object.metadata().custom_owner().map(|_| reference));
                    gone.insert(reference.into());
                }
            }
        }
        if !restored.is_empty() {
            self.not_examined.push(text!("An operator owns {}, and may create it again.", list_some(restored, 3)));
        }
        let references: HashSet<_> = gone.iter().map(Subject::as_ref).collect();
        let deleted =
            Kind::ALL.iter().flat_map(|kind| inventory.delete(*kind, |each| references.contains(&each.reference())));
        let deleted: Vec<_> = deleted.collect();
        self.tell_of_losses(inventory, &deleted);
        let pods = deleted.iter().filter(|each| each.kind() == Kind::Pod).map(Object::metadata);
        statuses::forget_endpoints(
            inventory,
            &pods.map(|pod| (pod.namespace.clone(), pod.labels.clone())).collect::<Vec<_>>(),
        );
        Ok(())
    }

    fn tell_of_losses(&mut self, inventory: &Inventory, deleted: &[Object]) {
        let (mut running, mut erased) = (0, Vec::new());
        for object in deleted {
            match object {
                Object::Node(node) => self.remember(node),
                Object::Pod(pod) => running += usize::from(pod.is_active() && pod.status.phase == "Running"),
                Object::PersistentVolumeClaim(claim) if !claim.spec.volume_name.is_empty() => {
                    let volume = inventory.get::<PersistentVolume>("", &claim.spec.volume_name);
                    let is_kept = volume.is_some_and(|each| each.spec.reclaim_policy == "Retain");
                    erased.extend((!is_kept).then(|| claim.reference().path()));
                }
                Object::PersistentVolume(volume) if volume.status.phase == "Bound" => {
                    self.not_examined.push(text!(
                        "{} is bound, and is deleted only after its PersistentVolumeClaim.",
                        volume.reference()
                    ));
                }
                _ => {}
            }
        }
        if running > 0 {
            self.consequences.push(text!("It ends {} for good.", count(running, "running pod")));
        }
        if !erased.is_empty() {
            let claims = list_some(erased, 5);
            self.consequences.push(text!(
                "No Retain policy is known to keep the data of these PersistentVolumeClaims, so it would be lost: {}.",
                claims
            ));
        }
    }
}
