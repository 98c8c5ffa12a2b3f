use super::released_volume::retain_volume;
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::PV_RECYCLE_DEPRECATED,
    severity: Severity::Low,
    reads: Reads::needs(&[&[Kind::PersistentVolume]]),
    manual: Manual {
        finds: "A PersistentVolume uses the deprecated reclaim policy `Recycle`.",
        why: "When its claim is deleted, a recycler pod that runs as root wipes the volume. If an admission policy \
              refuses that pod, the volume is stuck as Failed with its last user's data on it.",
        expected: "Volumes use the policy `Retain` or `Delete`.",
        fix: "Set the policy to `Retain`, or move to dynamically provisioned volumes.",
        limits: "The check does not predict whether recycling would fail. A volume that has already failed is reported \
                 by `pv-recycle-failed` instead.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    cx.all::<PersistentVolume>()
        .filter(|volume| volume.spec.reclaim_policy == "Recycle" && volume.status.phase != "Failed")
        .map(|volume| {
            let subject = volume.reference();
            Draft::new(
                subject,
                "reclaim policy is Recycle",
                "The PersistentVolume uses a deprecated reclaim policy, which wipes its data as soon as its claim is \
                 deleted.",
            )
            .evidence("reclaim policy", &volume.spec.reclaim_policy)
            .evidence("phase", &volume.status.phase)
            .advise("Set the policy to Retain. A released volume then keeps its data until someone scrubs it.")
            .command(retain_volume(subject))
            .verify(Command::get(subject).jsonpath("{.spec.persistentVolumeReclaimPolicy}"))
        })
        .collect()
}

#[test]
fn reports_recycle_unless_already_failed() {
    let cluster = TestCluster::new(
        "
        - {kind: PersistentVolume, metadata: {name: old}, spec: {persistentVolumeReclaimPolicy: Recycle}}
        - {kind: PersistentVolume, metadata: {name: kept}, spec: {persistentVolumeReclaimPolicy: Retain}}
        - {kind: PersistentVolume, metadata: {name: stuck}, spec: {persistentVolumeReclaimPolicy: Recycle},
           status: {phase: Failed}}",
    );
    assert_eq!(cluster.subjects(&CHECK), ["PersistentVolume/old"]);
}
