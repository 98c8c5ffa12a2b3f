//! Says how a volume misses a claim, and what would make them bind.

use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::control_plane::volume_binding::{Mismatch, mismatches};

/// `None` if nothing keeps them apart.
pub(super) fn describe(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Draft> {
    let all = mismatches(claim, volume);
    // A volume that is not to be had makes its other flaws moot.
    let main = all.iter().find(|each| matches!(each, Mismatch::Taken | Mismatch::Deleted)).or(all.first())?;
    let message = join(all.iter().map(|mismatch| difference(*mismatch, claim, volume).1), " ");
    let draft = Draft::new(claim.reference(), difference(*main, claim, volume).0, message)
        .with_faults(["no volume matches"])
        .related([volume.reference()]);
    let draft = if all.len() == 1 { remedy(draft, *main, claim, volume) } else { draft };
    Some(draft.advise(if claim.spec.volume_name.is_empty() {
        text!("A new PersistentVolume will bind to the claim if it has {}.", needs(claim))
    } else {
        text!("The claim binds no other volume while it has this volumeName. To change that, create it again.")
    }))
}

/// What a volume must offer.
pub(super) fn needs(claim: &PersistentVolumeClaim) -> Text {
    let ClaimSpec { resources, access_modes, volume_mode, selector, volume_attributes_class_name, .. } = &claim.spec;
    let parts = [
        Some(class(claim.class())),
        resources.requests.amount().map(|_| text!("at least {}", resources.requests)),
        (!access_modes.is_empty()).then(|| join(access_modes, " and ")),
        (volume_mode == "Block").then(|| text!("volumeMode Block")),
        selector.as_deref().map(|selector| text!("labels that meet {}", terms(selector))),
        (!volume_attributes_class_name.is_empty()).then(|| attributes(volume_attributes_class_name)),
    ];
    join(parts.iter().flatten(), ", ")
}

/// As a cause, and as a sentence.
fn difference(mismatch: Mismatch, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> (Text, Text) {
    let (wanted, offered, name) = (&claim.spec, &volume.spec, &volume.metadata.name);
    let versus = |asked: Text, has: Text| {
        text!("The PersistentVolumeClaim asks for {}, but PersistentVolume {} has {}.", asked, name, has)
    };
    let mode = |mode: &str| if mode == "Block" { text!("volumeMode Block") } else { text!("volumeMode Filesystem") };
    match mismatch {
        Mismatch::Selector => {
            let (labels, terms) = (&volume.metadata.labels, wanted.selector.as_deref().map(terms));
            let has = if labels.is_empty() { text!("no labels") } else { text!("the labels {}", labels) };
            (text!("the claim's selector {} matches no free volume", terms), versus(text!("{}", terms), has))
        }
        Mismatch::Size => (
            text!("PersistentVolume {} is too small", name),
            versus(Text::of(&wanted.resources.requests), text!("a capacity of only {}", offered.capacity)),
        ),
        Mismatch::AccessModes => (
            text!("PersistentVolume {} lacks an access mode", name),
            versus(join(&wanted.access_modes, " and "), text!("only {}", join(&offered.access_modes, " and "))),
        ),
        Mismatch::VolumeMode => (
            text!("PersistentVolume {} has a different volumeMode", name),
            versus(mode(&wanted.volume_mode), mode(&offered.volume_mode)),
        ),
        Mismatch::AttributesClass => (
            text!("PersistentVolume {} has a different VolumeAttributesClass", name),
            versus(attributes(&wanted.volume_attributes_class_name), attributes(&offered.volume_attributes_class_name)),
        ),
        Mismatch::Class => (
            text!("PersistentVolume {} has a different StorageClass", name),
            versus(class(claim.class()), class(volume.class())),
        ),
        Mismatch::Taken => {
            let holder = offered.claim_ref.as_ref().map(|holder| Ref::from(holder).path());
            let (state, relation) = match volume.status.phase.as_str() {
                "Bound" => (text!("is already bound"), text!("to the claim")),
                "Released" | "Failed" => (text!("is still held"), text!("for the deleted claim")),
                _ => (text!("is reserved"), text!("for the claim")),
            };
            (
                text!("PersistentVolume {} {}", name, state),
                text!("The volume that would fit {} {} {}.", state, relation, holder),
            )
        }
        Mismatch::Deleted => (
            text!("PersistentVolume {} is being deleted", name),
            text!("The volume that would fit is being deleted, so it cannot be bound."),
        ),
    }
}

/// A pending claim's spec cannot be edited, but it holds no data, so it is safe to create again.
fn remedy(draft: Draft, mismatch: Mismatch, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Draft {
    let (target, offered) = (volume.reference(), &volume.spec);
    let patch = |spec| Command::on("patch", target).merge_patch(&json!({"spec": spec}));
    let again = |draft: Draft, with: Text| {
        draft.advise(text!("To use PersistentVolume {} as it is, create the claim again with {}.", target.name, with))
    };
    let ObjectMeta { namespace, name, .. } = &claim.metadata;
    // The data of any other claim may be another team's.
    let is_heir = offered.claim_ref.as_ref().is_some_and(|old| (&old.namespace, &old.name) == (namespace, name));
    match mismatch {
        Mismatch::Selector => match claim.spec.selector.as_deref().filter(|each| each.match_expressions.is_empty()) {
            Some(selector) => {
                let label = Command::on("label", target).words("--overwrite --");
                draft
                    .advise("If the volume is meant for this claim, label it. If the selector is wrong, create the claim again.")
                    .command(selector.match_labels.iter().fold(label, |command, each| command.arg(Text::of(each))))
            }
            None => again(draft, "a selector that its labels meet".into()),
        },
        Mismatch::Size => again(draft, text!("a request of at most {}", offered.capacity)),
        Mismatch::AccessModes => again(draft, text!("accessModes out of {}", join(&offered.access_modes, ", ")))
            .advise("Add a mode to the volume only if its storage supports it."),
        Mismatch::VolumeMode => again(draft, "its volumeMode, which the pods must then use too".into()),
        Mismatch::AttributesClass => again(draft, attributes(&offered.volume_attributes_class_name)),
        Mismatch::Class => again(draft, text!("storageClassName \"{}\"", volume.class())),
        Mismatch::Taken if is_heir && volume.status.phase == "Released" && offered.reclaim_policy == "Retain" => {
            let holder = json!({"namespace": namespace, "name": name, "uid": null, "resourceVersion": null});
            draft
                .advise(
                    "The volume still has the deleted claim's data. If this claim is to get that data, point the \
                     volume's claimRef at it.",
                )
                .command(patch(json!({"claimRef": holder})))
        }
        Mismatch::Taken => draft.advise("A volume binds one claim only, so this claim needs one of its own."),
        Mismatch::Deleted => draft,
    }
}

fn class(name: &str) -> Text {
    if name.is_empty() { "no StorageClass".into() } else { text!("StorageClass {}", name) }
}

fn attributes(name: &str) -> Text {
    if name.is_empty() { "no VolumeAttributesClass".into() } else { text!("VolumeAttributesClass {}", name) }
}

fn terms(selector: &LabelSelector) -> Text {
    join(selector.match_labels.iter().map(Text::of).chain(selector.match_expressions.iter().map(Text::of)), ",")
}
