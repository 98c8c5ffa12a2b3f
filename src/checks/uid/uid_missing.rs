use super::workload_uid;
use crate::checks::framework::prelude::*;
use crate::diagnosis::hosted_uids::UidVerdict;

pub(crate) const CHECK: Check = Check {
    id: CheckId::UID_MISSING,
    severity: Severity::Medium,
    reads: workload_uid::READS,
    manual: Manual {
        finds: "A container in a hosted control plane has no `runAsUser`, at pod or container level.",
        why: "It runs as its image's user, which is the same in every hosted cluster and may be root.",
        expected: "Every container of a hosted control plane has its hosted cluster's own UID.",
        fix: "Make the operator that deploys the workload set `runAsUser` to the hosted cluster's own UID.",
        limits: "The API does not show which user an image runs as. The check skips the same pods as `uid-duplicate`.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    workload_uid::report(cx, UidVerdict::Missing, |odd| {
        odd.draft("sets no UID", "It sets no runAsUser, so it runs as its image's user in every hosted cluster.")
    })
}

#[test]
fn a_uid_at_either_level_will_do_but_every_container_needs_one() {
    let own = "{name: main, securityContext: {runAsUser: 1001}}";
    let (by_container, half) =
        (format!("{{containers: [{own}]}}"), format!("{{containers: [{own}], initContainers: [{{name: init}}]}}"));
    let elsewhere = "- {kind: Pod, metadata: {namespace: shop, name: web}, spec: {containers: [{name: main}]}}";
    let cluster = workload_uid::cluster(
        &[("a", "by-pod", "1001"), ("a", "by-container", &by_container), ("a", "half", &half)],
        elsewhere,
    );
    assert_eq!(cluster.subjects(&CHECK), ["Pod/half"]);
}
