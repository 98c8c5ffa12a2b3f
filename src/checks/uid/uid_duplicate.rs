use super::workload_uid;
use crate::checks::framework::prelude::*;
use crate::diagnosis::hosted_uids::UidVerdict;

pub(crate) const CHECK: Check = Check {
    id: CheckId::UID_DUPLICATE,
    severity: Severity::High,
    reads: workload_uid::READS,
    manual: Manual {
        finds: "A workload in a hosted control plane runs with a UID that another hosted cluster owns or also uses. A \
                namespace counts as a hosted control plane if it or its pods have the label \
                `hypershift.openshift.io/hosted-control-plane`, or if you name it with `--hosted-namespaces`. A hosted \
                cluster's own UID comes from the namespace's HyperShift UID annotation. Without that, it comes from \
                the namespace's SCC UID range, and without that, it is the UID that most of its workloads use. If two \
                UIDs are equally common, the hosted cluster has no UID of its own.",
        why: "Control planes of different customers share nodes. A process that escapes its container can signal and \
              read any other that has the same UID.",
        expected: "Each hosted control plane runs under a UID of its own.",
        fix: "Make the operator that deploys the workload take the UID from its hosted cluster, not from a constant.",
        limits: "The hosted cluster that owns the UID is not reported. The check reads UIDs from pods, because SCC \
                 admission writes them there, so a workload without pods is not checked. It skips pods with \
                 `hostUsers: false`, KubeVirt's launcher pods, ephemeral containers, and finished pods other than \
                 those of a CronJob's last run.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    workload_uid::report(cx, UidVerdict::Duplicate, |odd| {
        let uid = odd.uid;
        let others = cx.analysis().hosted().others(odd.plane, uid).unwrap_or_default();
        let (holders, verb) =
            if others.owners.is_empty() { (others.users, "also uses") } else { (others.owners, "owns") };
        let holder = holders.first().map(|name| Text::namespace(name));
        odd.draft(
            text!("runs as UID {}", uid),
            text!(
                "It uses UID {}, which hosted cluster {} {}, so the two control planes are not isolated from each other \
                 on a node.",
                uid,
                holder,
                Text::from(verb)
            ),
        )
        .evidence("runAsUser", uid)
        .related(holders.iter().map(|name| Ref::new(Kind::Namespace, "", name)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_the_borrower_and_not_the_owner() {
        let pods = [
            ("a", "api", "1001"),
            ("a", "csi", "1001"),
            ("b", "api", "1002"),
            ("b", "etcd", "1002"),
            ("b", "csi", "1001"),
        ];
        let drafts = workload_uid::cluster(&pods, "").drafts(&CHECK);
        assert_eq!(drafts.iter().map(|draft| draft.subject.to_string()).collect::<Vec<_>>(), ["Pod b/csi"]);
        assert_eq!(
            drafts[0].message,
            "It uses UID 1001, which hosted cluster a owns, so the two control planes are not isolated from each other on a node."
        );
    }

    #[test]
    fn an_annotation_outranks_the_majority_and_a_range_holds_many_uids() {
        let namespaces = "\
- {kind: Namespace, metadata: {name: a, annotations: {hypershift.openshift.io/default-security-context-uid: '1001'}}}
- {kind: Namespace, metadata: {name: b, annotations: {openshift.io/sa.scc.uid-range: 5000/10}}}";
        let pods = [("a", "one", "5009"), ("a", "two", "5009"), ("a", "own", "1001"), ("b", "api", "5003")];
        assert_eq!(workload_uid::cluster(&pods, namespaces).subjects(&CHECK), ["Pod/one", "Pod/two"]);
    }

    #[test]
    fn equal_uids_in_user_namespaces_are_not_shared() {
        let isolated = "{hostUsers: false, containers: [{name: main, securityContext: {runAsUser: 1000}}]}";
        let pods = [("a", "api", "1001"), ("a", "x", isolated), ("b", "api", "1002"), ("b", "x", isolated)];
        assert!(workload_uid::cluster(&pods, "").subjects(&CHECK).is_empty());
    }
}
