//! What the checks of volumes that could not be reclaimed share.

use crate::checks::kit::prelude::*;

/// The text of the newest event with this reason since the volume entered its phase.
pub fn latest_failure<'a>(cx: &Context<'a>, volume: &'a PersistentVolume, reason: &str) -> Option<&'a str> {
    let mut events = cx.index.events_about(Kind::PersistentVolume, &volume.metadata);
    events
        .find(|event| event.reason == reason && event.time() >= volume.status.last_phase_transition_time)
        .map(Event::text)
}

pub fn draft(volume: &PersistentVolume, cause: &str, message: &str) -> Draft {
    let (source, since) = (&volume.spec.source, volume.status.last_phase_transition_time);
    let nfs = source.nfs.as_ref().map(|nfs| format!("NFS {}:{}", nfs.server, nfs.path));
    let storage = nfs.or_else(|| source.host_path.as_ref().map(|host| format!("hostPath {}", host.path)));
    let claim = volume.spec.claim_ref.as_ref().map(|claim| format!("{}/{}", claim.namespace, claim.name));
    let phase = &volume.status.phase;
    Draft::new(volume.reference(), cause, message)
        .evidence("phase", if since.is_set() { format!("{phase} since {since}") } else { phase.clone() })
        .evidence("storage", storage.unwrap_or_default())
        .evidence("last claim", claim.unwrap_or_default())
        .verify(
            Command::get(volume.reference())
                .jsonpath("{.spec.persistentVolumeReclaimPolicy} {.status.phase} {.status.message}"),
        )
}
