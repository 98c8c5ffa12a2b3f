use super::released_volume::{self, retain_volume};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::PV_RECLAIM_FAILED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::PersistentVolume]]).events(&[FAILED_DELETE]),
    manual: Manual {
        finds: "A PersistentVolume with the reclaim policy `Delete` is not being deleted. It is reported if its phase \
                is Failed, if it is Released and has current `VolumeFailedDelete` events, or if it has been Released \
                for over an hour. A Failed volume is still reported after you set its policy to `Retain`.",
        why: "The storage behind it is still paid for, and still holds its last user's data.",
        expected: "A released volume with the policy `Delete` is gone within minutes.",
        fix: "If the data matters, set the policy to `Retain` first. Then remove what stops the deletion, or start \
              the provisioner that should carry it out.",
        limits: "Before Kubernetes 1.29, a volume does not record when it was released. On such a cluster, a volume \
                 that no provisioner even tries to delete is listed as pending and never becomes a finding, unless you \
                 pass `--grace 0s`.",
    },
    run,
};

const FAILED_DELETE: &str = "VolumeFailedDelete";

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let judged = |volume: &'a PersistentVolume| match &*volume.spec.reclaim_policy {
        "Delete" => judge(cx, volume),
        "Retain" if volume.status.phase == "Failed" && !released_volume::failed_to_recycle(volume) => {
            Some(released_volume::retained(volume, "a retained PersistentVolume is still Failed"))
        }
        _ => None,
    };
    cx.all().filter_map(judged).collect()
}

fn judge<'a>(cx: &Context<'a>, volume: &'a PersistentVolume) -> Option<Draft> {
    let (status, subject) = (&volume.status, volume.reference());
    let error = match (status.phase.as_str(), released_volume::latest_failure(cx, volume, FAILED_DELETE)) {
        ("Failed", event) => Some(event.unwrap_or(&status.message)),
        ("Released", Some(event)) => Some(event),
        ("Released", None) => None,
        _ => return None,
    };
    let driver = volume.spec.source.csi.as_ref().map(|csi| csi.driver.as_str());
    let provisioner = volume.metadata.annotations.get("pv.kubernetes.io/provisioned-by").or(driver);
    let deleter = provisioner.map_or("the volume controller".into(), |name| text!("provisioner {}", name));
    let draft = if let Some(error) = error {
        let cause = text!("{} fails to delete volumes", deleter);
        released_volume::draft(
            volume,
            cause,
            "Its PersistentVolumeClaim is gone, but every attempt to delete the PersistentVolume fails.",
        )
        .evidence("error", error)
    } else {
        let released = status.last_phase_transition_time;
        let message = match released.if_set() {
            Some(time) => text!("It has been Released since {}, and has not been deleted.", time),
            None => "It is Released and has not been deleted. Its status does not say since when.".into(),
        };
        let since = released.max(volume.metadata.deletion_timestamp).or(cx.inventory.origin.observed_at);
        released_volume::draft(volume, text!("{} does not delete released volumes", deleter), message)
            .pending_unless(cx.has_lasted(since, HOUR))
    };
    let is_only_in_events = error.is_some() && status.phase == "Released";
    let draft = if is_only_in_events { draft.only_in_events() } else { draft };
    let draft = draft
        .advise(
            "The data is destroyed as soon as the deletion works. If it matters, first set the reclaim policy to \
             Retain.",
        )
        .command(retain_volume(subject));
    Some(match error {
        Some(error) if error.contains("attached") => draft
            .advise(
                "The volume is still attached. Find its VolumeAttachment, and delete that if its node is gone for \
                 good.",
            )
            .command(
                Command::fixed("kubectl get volumeattachments --no-headers | grep -F -e").arg(subject.name_text()),
            ),
        Some(error) if error.contains("deleter") => draft.advise(
            "Nothing can delete this type of volume. Remove the storage by hand, then delete the PersistentVolume.",
        ),
        Some(_) => draft.advise(text!(
            "Correct what the error reports. The deletion is retried by {}, whose log has the details.",
            deleter
        )),
        None => draft.advise(text!(
            "Check that {} is running. If it was removed, delete the storage by hand, then the PersistentVolume.",
            deleter
        )),
    })
}

#[test]
fn reports_failed_failing_and_forgotten_deletions() {
    let volume = |name, policy, phase, since| {
        format!(
            "- {{kind: PersistentVolume, metadata: {{name: {name}}}, spec: {{persistentVolumeReclaimPolicy: {policy}}},
                 status: {{phase: {phase}, lastPhaseTransitionTime: '2026-12-01T{since}:00Z'}}}}\n"
        )
    };
    let event = |name, time| {
        format!(
            "- {{kind: Event, metadata: {{name: {name}}}, type: Warning, reason: VolumeFailedDelete, message: busy,
                 involvedObject: {{kind: PersistentVolume, name: {name}}}, lastTimestamp: '2026-12-01T{time}:00Z'}}\n"
        )
    };
    let objects = [
        volume("failed", "Delete", "Failed", "11:59"),
        volume("failing", "Delete", "Released", "11:50") + &event("failing", "11:55"),
        volume("forgotten", "Delete", "Released", "10:00"),
        volume("fresh", "Delete", "Released", "11:50") + &event("fresh", "11:20"),
        volume("kept", "Retain", "Released", "10:00") + &event("kept", "11:55"),
    ];
    let found = TestCluster::new(&objects.concat()).subjects(&CHECK);
    assert_eq!(found, ["PersistentVolume/failed", "PersistentVolume/failing", "PersistentVolume/forgotten"]);
}

#[test]
fn a_released_volume_without_a_time_is_pending() {
    let volume = "- {kind: PersistentVolume, metadata: {name: old}, spec: {persistentVolumeReclaimPolicy: Delete}, status: {phase: Released}}";
    let outcome = TestCluster::new(volume).outcome(&CHECK);
    assert_eq!((outcome.drafts.len(), outcome.pending.len()), (0, 1));
}
