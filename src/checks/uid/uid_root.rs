use super::workload_uid;
use crate::checks::framework::prelude::*;
use crate::diagnosis::hosted_uids::UidVerdict;

pub(crate) const CHECK: Check = Check {
    id: CheckId::UID_ROOT,
    severity: Severity::High,
    reads: workload_uid::READS,
    manual: Manual {
        finds: "A container in a hosted control plane runs with UID 0.",
        why: "A process that escapes the container is root on a node that other customers' control planes share.",
        expected: "No container of a hosted control plane runs as root.",
        fix: "Make the operator that deploys the workload set `runAsUser` to the hosted cluster's own UID.",
        limits: "A container that sets no UID, and whose image runs as root, is reported by `uid-missing` instead. \
                 Root inside a user namespace (`hostUsers: false`) is not reported.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    workload_uid::report(cx, UidVerdict::Root, |odd| {
        odd.draft(
            "runs as root",
            "Its runAsUser is UID 0, so a process that escapes the container is root on a shared node.",
        )
        .evidence("runAsUser", 0)
    })
}

#[test]
fn the_containers_uid_overrides_the_pods() {
    let spec = |pod, container| {
        format!(
            "{{securityContext: {{runAsUser: {pod}}}, containers: [{{name: a, securityContext: {{runAsUser: {container}}}}}]}}"
        )
    };
    let cluster = workload_uid::cluster(&[("a", "raised", &spec(1001, 0)), ("a", "lowered", &spec(0, 1001))], "");
    assert_eq!(cluster.subjects(&CHECK), ["Pod/raised"]);
}
