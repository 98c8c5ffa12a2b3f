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
