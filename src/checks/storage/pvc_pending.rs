use std::cell::LazyCell;
use std::collections::HashMap;

use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::PVC_PENDING,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::PersistentVolumeClaim]])
        .uses(&[Kind::StorageClass, Kind::PersistentVolume, Kind::Pod])
        .events(&["ProvisioningFailed", "FailedBinding"]),
    manual: Manual {
        finds: "A PersistentVolumeClaim has had no volume for 5 minutes, or has lost the one that it had.",
        why: "No pod that mounts it can be scheduled.",
        expected: "Claims are bound, or wait for the first pod that uses them.",
        fix: "Create or correct the StorageClass, repair its provisioner, or create a matching PersistentVolume.",
        limits: "A claim whose class binds on first use is reported only once a node has been chosen for it. If classes \
                 were not collected, a claim is reported only if an event or annotation shows that binding has begun.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let claims = cx.all::<PersistentVolumeClaim>().filter(|claim| !claim.metadata.is_terminating());
    let users = LazyCell::new(|| first_users(cx));
    claims
        .filter_map(|claim| {
            let draft = match claim.status.phase.as_str() {
                "Pending" if !is_taken_up(cx, claim) => unbound(cx, claim, || {
                    users.get(&(&*claim.metadata.namespace, claim.metadata.name.clone())).copied()
                })?,
                "Lost" => lost(claim),
                _ => return None,
            };
            Some(draft.evidence("phase", &claim.status.phase).verify(Command::on("describe", claim.reference())))
        })
        .collect()
}

/// The controller marks the volume as bound first, and the claim after it.
fn is_taken_up(cx: &Context<'_>, claim: &PersistentVolumeClaim) -> bool {
    let volume = cx
        .inventory
        .get::<PersistentVolume>("", &claim.spec.volume_name)
        .filter(|volume| volume.status.phase == "Bound");
    volume.and_then(|volume| volume.spec.claim_ref.as_ref()).is_some_and(|holder| holder.uid == claim.metadata.uid)
}

/// When each claim was first mounted by a pod that is still pending.
fn first_users<'a>(cx: &Context<'a>) -> HashMap<(&'a str, String), Time> {
    let pending = cx.all::<Pod>().filter(|pod| pod.status.phase == "Pending");
    let uses = pending.flat_map(|pod| {
        claim_names(pod).map(|claim| ((&*pod.metadata.namespace, claim), pod.metadata.creation_timestamp))
    });
    uses.into_grouping_map().min()
}

fn lost(claim: &PersistentVolumeClaim) -> Draft {
    let volume = &claim.spec.volume_name;
    Draft::new(claim.reference(), text!("volume {} is gone", volume), "The claim has lost its volume.")
        .severity(Severity::High)
        .advise("If the storage still exists, create the PersistentVolume again under its old name. Otherwise restore from a backup.")
}

fn unbound<'a>(
    cx: &Context<'a>,
    claim: &'a PersistentVolumeClaim,
    first_use: impl Fn() -> Option<Time>,
) -> Option<Draft> {
    let PersistentVolumeClaim { metadata, spec, .. } = claim;
    let annotation = |key| metadata.annotations.get(key);
    let class_name = annotation("volume.beta.kubernetes.io/storage-class").unwrap_or(&spec.storage_class_name);
    let class = cx.inventory.get::<StorageClass>("", class_name);
    let provisioner = annotation("volume.kubernetes.io/storage-provisioner")
        .or(annotation("volume.beta.kubernetes.io/storage-provisioner"));
    let error = last_event(cx, claim, &["ProvisioningFailed", "FailedBinding"]).map(Event::text);
    let absence = cx.absence_of(Kind::StorageClass, "", class_name).filter(|_| !class_name.is_empty());
    let is_confirmed = error.is_some_and(|error| error.contains(&format!("{class_name}\" not found")));
    let absence = absence.map(|absence| if is_confirmed { Absence::Proven } else { absence });
    // With a provisioner at work, the class is only missing from the list.
    let absence = absence.filter(|absence| *absence == Absence::Proven || provisioner.is_none());
    let has_node = annotation("volume.kubernetes.io/selected-node").is_some();
    let binds_at_once = class.map_or(class_name.is_empty() || absence.is_some(), |class| {
        class.volume_binding_mode != "WaitForFirstConsumer"
    });
    let has_begun =
        has_node || !spec.volume_name.is_empty() || error.is_some() || (class.is_none() && provisioner.is_some());
    // A claim that waited for its first pod is timed from that pod.
    let since = if binds_at_once { None } else { first_use() }.unwrap_or_default().max(metadata.creation_timestamp);
    if class.is_none() && !binds_at_once {
        cx.pass_over(claim.reference());
    }
    if !(binds_at_once || has_begun) {
        return None;
    }
    let (cause, advice) = match class.map(|class| &*class.provisioner).or(provisioner) {
        _ if !spec.volume_name.is_empty() => (
            text!("volume {} does not bind", spec.volume_name),
            "Check that the volume exists, is not reserved for another claim, and matches this one.",
        ),
        _ if let Some(absence) = absence => (
            text!("StorageClass {} {}", class_name, Text::from(absence.phrase())),
            "Create the class, or create the claim again with one that exists.",
        ),
        _ if class_name.is_empty() => (
            "no volume matches a claim without a class".into(),
            "Mark a StorageClass as the default, or create a matching PersistentVolume.",
        ),
        Some("kubernetes.io/no-provisioner") => (
            text!("StorageClass {} has no free volume", class_name),
            "Create a PersistentVolume of this class, size and access mode.",
        ),
        _ => (
            text!("StorageClass {} provisions no volume", class_name),
            "Check that its provisioner runs, and correct what its events and log report.",
        ),
    };
    let draft = Draft::new(claim.reference(), cause, text!("The claim has waited for a volume since {}.", since))
        .evidence("class", class_name)
        .evidence("provisioner", class.map(|class| &*class.provisioner).or(provisioner))
        .evidence("error", error);
    let draft = draft.by_absence(absence.unwrap_or(Absence::Proven)).pending_unless(cx.has_lasted(since, 5 * MINUTE));
    Some(draft.advise(advice).command(Command::events(claim.reference())))
}

#[test]
fn reports_claims_that_should_have_bound_but_not_those_waiting_for_a_pod() {
    let claim = |metadata, class, phase| {
        format!(
            "{{kind: PersistentVolumeClaim, metadata: {metadata}, spec: {{storageClassName: {class}}}, status: {{phase: {phase}}}}}"
        )
    };
    let chosen = "annotations: {volume.kubernetes.io/selected-node: a}";
    let objects = [
        "{kind: StorageClass, metadata: lazy, provisioner: disks.example.com, volumeBindingMode: WaitForFirstConsumer}",
        &claim(format!("{{name: chosen, {chosen}}}"), "lazy", "Pending"),
        &claim("typo".into(), "fsat", "Pending"),
        &claim("unused".into(), "lazy", "Pending"),
        &claim(format!("{{name: just-used, {chosen}}}"), "lazy", "Pending"),
        "{kind: Pod, metadata: {name: user, creationTimestamp: NEW}, status: {phase: Pending},
          spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: just-used}}]}}",
        &claim("{name: young, creationTimestamp: NEW}".into(), "fsat", "Pending"),
        &claim("bound".into(), "fsat", "Bound"),
    ];
    let expected = ["chosen: StorageClass lazy provisions no volume", "typo: StorageClass fsat does not exist"];
    assert_eq!(summary(&cluster_of(&objects), &CHECK), expected);
    assert_eq!(summary(&cluster_of(&objects[1..]).partial(Kind::StorageClass), &CHECK), expected[..1]);
}
