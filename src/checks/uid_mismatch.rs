use super::kit::prelude::*;
use super::shared::uid;
use crate::rules::uids::Verdict;

pub const CHECK: Check = Check {
    id: "uid-mismatch",
    severity: Severity::Low,
    reads: uid::READS,
    manual: Manual {
        finds: "A workload in a hosted control plane runs with a UID that is not its own cluster's. No other hosted \
                cluster has that UID yet.",
        why: "The UID is probably a constant, which becomes a duplicate once a second hosted cluster runs the workload.",
        expected: "Every container of a hosted control plane has its hosted cluster's own UID.",
        fix: "Make the operator that deploys the workload take the UID from its hosted cluster.",
        limits: "A hosted cluster whose own UID cannot be told is not judged. A dump of one hosted cluster shows a \
                 duplicate only as a mismatch.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    uid::report(cx, Verdict::Mismatch, |offence| {
        let uid = offence.uid;
        offence
            .draft(
                &format!("runs as UID {uid}"),
                &format!("It runs as UID {uid}, which is not its hosted cluster's own."),
            )
            .evidence("runAsUser", uid)
    })
}

#[test]
fn reports_a_stray_uid_unless_there_is_no_majority() {
    let pods =
        [("a", "api", "1001"), ("a", "etcd", "1001"), ("a", "router", "65532"), ("tie", "x", "7"), ("tie", "y", "8")];
    let scene = uid::scene(&pods, "");
    assert_eq!(scene.subjects(&CHECK), ["Pod/router"]);
    assert_eq!(scene.outcome(&CHECK).notes, ["No own UID can be told for tie."]);
}
