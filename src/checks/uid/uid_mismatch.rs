use super::workload_uid;
use crate::checks::framework::prelude::*;
use crate::diagnosis::hosted_uids::UidVerdict;

pub(crate) const CHECK: Check = Check {
    id: CheckId::UID_MISMATCH,
    severity: Severity::Low,
    reads: workload_uid::READS,
    manual: Manual {
        finds: "A workload in a hosted control plane runs with a UID that is not its own cluster's. No other hosted \
                cluster has that UID yet.",
        why: "The UID is probably a constant, which becomes a duplicate once a second hosted cluster runs the workload.",
        expected: "Every container of a hosted control plane has its hosted cluster's own UID.",
        fix: "Make the operator that deploys the workload take the UID from its hosted cluster.",
        limits: "A hosted cluster whose own UID cannot be determined is not checked. In a dump of a single hosted \
                 cluster there is nothing to compare with, so a duplicate UID is reported by this check and not by \
                 `uid-duplicate`.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    workload_uid::report(cx, UidVerdict::Mismatch, |odd| {
        let uid = odd.uid;
        odd.draft(
            text!("runs as UID {}", uid),
            text!("It uses UID {}, which is not the one that belongs to its hosted cluster.", uid),
        )
        .evidence("runAsUser", uid)
    })
}

#[test]
fn reports_a_stray_uid_unless_there_is_no_majority() {
    let pods =
        [("a", "api", "1001"), ("a", "etcd", "1001"), ("a", "router", "65532"), ("tie", "x", "7"), ("tie", "y", "8")];
    let cluster = workload_uid::cluster(&pods, "");
    assert_eq!(cluster.subjects(&CHECK), ["Pod/router"]);
    assert_eq!(cluster.outcome(&CHECK).notes, ["The input does not show which UID belongs to tie."]);
}
