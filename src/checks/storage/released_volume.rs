//! What the checks of volumes that could not be reclaimed share.

use crate::checks::framework::prelude::*;

/// The text of the newest event with this reason since the volume entered its phase.
pub(crate) fn latest_failure<'a>(cx: &Context<'a>, volume: &'a PersistentVolume, reason: &str) -> Option<&'a str> {
    let mut events = cx.index.events_about(Kind::PersistentVolume, &volume.metadata);
    events
        .find(|event| event.reason == reason && event.time() >= volume.status.last_phase_transition_time)
        .map(Event::text)
}

pub(crate) fn draft(volume: &PersistentVolume, cause: Text, message: impl Into<Text>) -> Draft {
    let (source, since) = (&volume.spec.source, volume.status.last_phase_transition_time);
    let nfs = source.nfs.as_ref().map(|nfs| text!("NFS {}:{}", Text::named(Class::Host, &nfs.server), nfs.path));
    let storage = nfs.or_else(|| source.host_path.as_ref().map(|host| text!("hostPath {}", host.path)));
    let claim = volume.spec.claim_ref.as_ref().map(|claim| Ref::from(claim).path());
    let phase = &volume.status.phase;
    Draft::new(volume.reference(), cause, message)
        // Its cause changes as events come and go.
        .with_faults(["the volume is not reclaimed"])
        .evidence("phase", if since.is_set() { text!("{} since {}", phase, since) } else { Text::of(phase) })
        .evidence("storage", storage)
        .evidence("last claim", claim)
        .verify(
            Command::get(volume.reference())
                .jsonpath("{.spec.persistentVolumeReclaimPolicy} {.status.phase} {.status.message}"),
        )
}

pub(crate) fn retain_volume(volume: Ref<'_>) -> Command {
    Command::on("patch", volume).merge_patch(&serde_json::json!({"spec": {"persistentVolumeReclaimPolicy": "Retain"}}))
}

/// Whether it was recycling, and not a deletion, that left a volume Failed which has since been set to `Retain`.
pub(crate) fn failed_to_recycle(volume: &PersistentVolume) -> bool {
    volume.status.message.to_lowercase().contains("recycl")
}

/// `Retain` keeps the data safe, and leaves the volume Failed for good.
pub(crate) fn retained(volume: &PersistentVolume, cause: &'static str) -> Draft {
    let release = serde_json::json!({"spec": {"claimRef": null}});
    draft(volume, cause.into(), "Its reclaim policy is Retain now, so nothing more is removed from it, but it stays Failed and cannot be \
         claimed.")
        .evidence("error", &volume.status.message)
        .advise("Its spec says where the storage is.")
        .command(Command::get(volume.reference()).words("-o yaml"))
        .advise("The failed attempt may have removed some of its data. Copy what is worth keeping, and scrub the storage by hand: the next claim gets whatever is left on it.")
        .advise("Then remove the reference to its last claim, which makes it Available. If it is not needed, delete it instead.")
        .command(Command::on("patch", volume.reference()).merge_patch(&release))
}
