use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ETCD_UNHEALTHY,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::EtcdMember]]).uses(&[Kind::Pod, Kind::Node]).events(Outage::EVENTS),
    manual: Manual {
        finds: "A must-gather records an etcd alarm or a member that fails its health check. The finding is `critical` \
                for an alarm, or if too few members are healthy for a quorum.",
        why: "Under an alarm or without a quorum, the cluster accepts no change. With one of three members down, the \
              next failure stops it.",
        expected: "No alarm is raised, and every voting member is healthy.",
        fix: "Take a backup first. For a `NOSPACE` alarm, free space and then disarm the alarm. Replace a member that \
              is corrupt. For a member that is unhealthy, bring back its node or pod.",
        limits: "The check reads the folder `etcd_info` of a must-gather, so a live scan skips it. It ignores \
                 learners, endpoints that belong to no member, and the `unixs://` endpoints of old releases, which \
                 never answer. If the must-gather lacks the list of alarms, the check cannot tell which member has \
                 raised one.",
    },
    run,
};

const NAMESPACE: &str = "openshift-etcd";

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let members = cx.all::<EtcdMember>();
    let voters =
        members.clone().filter(|each| !each.is_learner && (each.is_healthy.is_some() || !each.node_name.is_empty()));
    let down: Vec<_> = voters.clone().filter(|member| member.is_healthy == Some(false)).collect();
    let pod = members.clone().find(|each| each.is_healthy == Some(true) && !each.node_name.is_empty()).map(pod_name);
    let client =
        pod.as_ref().map_or(Ref::new(Kind::Service, NAMESPACE, "etcd"), |pod| Ref::new(Kind::Pod, NAMESPACE, pod));
    let etcdctl = Command::on("exec", client).words("-c etcdctl -- etcdctl");
    let mut drafts = Vec::new();
    for member in members.clone() {
        drafts.extend(member.alarms.iter().map(|name| alarm(Some(member), name, client, &etcdctl)));
    }
    let sole = members.clone().exactly_one().ok();
    let unattributed = members.flat_map(|member| &member.cluster_alarms).sorted().dedup();
    drafts.extend(unattributed.map(|name| alarm(sole, name, client, &etcdctl)));
    let voters = voters.count();
    drafts.extend(down.iter().map(|member| unhealthy(cx, member, down.len(), voters, &etcdctl)));
    if drafts.is_empty() && !cx.inventory.coverage.covers(Kind::EtcdMember, "") {
        return cx.skip("The input does not record both etcd's alarms and its members' health.");
    }
    drafts
}

/// `member` is `None` if it is not known which has raised it.
fn alarm(member: Option<&EtcdMember>, name: &str, client: Ref<'_>, etcdctl: &Command) -> Draft {
    let mebibytes = |bytes: i64| (bytes > 0).then(|| text!("{} MiB", bytes >> 20));
    let draft = |cause: Text, message: &'static str| {
        let subject = member.map_or(Ref::new(Kind::EtcdMember, "", "unknown"), Resource::reference);
        let draft = Draft::new(subject, cause, message)
            .severity(Severity::Critical)
            .evidence("alarm", name)
            .verify(etcdctl.clone().words("alarm list"));
        match member {
            Some(member) => draft
                .evidence("database size", mebibytes(member.db_size))
                .evidence("database size in use", mebibytes(member.db_size_in_use)),
            None => draft
                .remark(
                    "The input does not show which member raised it: every member's health check names the alarm, but \
                     the list of alarms does not.",
                )
                .advise("Find out which member has raised it.")
                .command(etcdctl.clone().words("alarm list")),
        }
    };
    let own_pod = member.filter(|member| !member.node_name.is_empty()).map(pod_name);
    // The container's environment names all members, and etcdctl refuses a flag that contradicts it.
    let defragment = Command::on("exec", own_pod.as_ref().map_or(client, |pod| Ref::new(Kind::Pod, NAMESPACE, pod)))
        .words("-c etcdctl -- env -u ETCDCTL_ENDPOINTS etcdctl --command-timeout=30s --endpoints=https://localhost:2379 defrag");
    match name {
        "NOSPACE" => draft(
            text!("the etcd database is out of space"),
            "The member's database has reached its quota, so etcd accepts only reads and deletions.",
        )
        .advise("Take a backup, and compare each database's size with the part in use. If nearly all is in use, first delete the objects that fill it.")
        .command(etcdctl.clone().words("endpoint status -w table"))
        .advise("Defragment one member at a time, the leader last, as each stops answering meanwhile. This command \
             defragments one member. Repeat it in each member's pod, at least a minute apart.")
        .command(defragment)
        .advise("Only then disarm the alarm.")
        .command(etcdctl.clone().words("alarm disarm")),
        "CORRUPT" => draft(
            text!("an etcd member's data is corrupt"),
            "The member's data differs from that of the others, so etcd refuses requests.",
        )
        .advise("Do not just disarm the alarm. Keep a copy of every member's data, and compare their hashes.")
        .command(etcdctl.clone().words("endpoint hashkv -w table"))
        .advise("Then replace the member that differs, or restore a backup, as OpenShift's manual describes. Both discard data."),
        _ => draft(text!("an etcd member has raised the alarm {}", name), "While an alarm is raised, etcd may refuse requests.")
            .advise("Read the member's log to learn why, before you disarm it."),
    }
}

fn unhealthy(cx: &Context<'_>, member: &EtcdMember, down: usize, voters: usize, etcdctl: &Command) -> Draft {
    let failing = text!("The health check failed on {} of {}.", down, count(voters, "voting member"));
    let draft = if 2 * down >= voters {
        Draft::new(member.reference(), "too few etcd members are healthy for a quorum", failing)
            .severity(Severity::Critical)
    } else {
        Draft::new(member.reference(), "an etcd member is unhealthy", failing)
    };
    let draft = draft
        .with_faults(["unhealthy"])
        .evidence("member", &member.metadata.name)
        .evidence("error", &member.message)
        .advise("Bring back its node or its pod. Until then, do not drain or reboot another node of the control plane.")
        .command(Command::fixed("kubectl get pods -l app=etcd -o wide").namespace(NAMESPACE))
        .verify(etcdctl.clone().words("endpoint health"));
    let node = unready_node(cx, &member.node_name);
    let draft = node.into_iter().fold(draft, Draft::under_unready_node);
    let pods = cx.inventory.in_namespace::<Pod>(NAMESPACE).filter(|pod| pod.metadata.name == pod_name(member));
    Outage::of(cx, &pods.collect::<Vec<_>>(), &[]).explain(cx, draft)
}

fn pod_name(member: &EtcdMember) -> String {
    format!("etcd-{}", member.metadata.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(states: [&str; 3]) -> TestCluster {
        let member = |(name, state)| format!("{{kind: EtcdMember, metadata: {name}, nodeName: {name}, {state}}}");
        let [a, b, c] = [("a", states[0]), ("b", states[1]), ("dead", states[2])].map(member);
        cluster_of(&[&a, &b, &c, DEAD_NODE])
    }

    #[test]
    fn reports_alarms_and_members_that_are_down_but_no_learner() {
        let (up, down) = ("isHealthy: true", "isHealthy: false");
        let found = |states| summary(&members(states), &CHECK);
        assert!(found([up, up, "isHealthy: false, isLearner: true"]).is_empty());
        assert_eq!(found([up, up, down]), ["dead: an etcd member is unhealthy <- node-not-ready dead"]);
        assert_eq!(found([up, down, down])[0], "b: too few etcd members are healthy for a quorum");
        assert_eq!(found(["alarms: [NOSPACE]", up, up]), ["a: the etcd database is out of space"]);
        let corrupt = members(["alarms: [CORRUPT]", up, up]).drafts(&CHECK)[0].fix.to_string();
        assert!(corrupt.contains("exec pod/etcd-b") && !corrupt.contains("alarm disarm"), "{corrupt}");
    }

    #[test]
    fn does_not_pass_on_half_a_record() {
        assert!(members(["isHealthy: true"; 3]).partial(Kind::EtcdMember).outcome(&CHECK).skipped);
    }

    #[test]
    fn defragments_only_the_member_itself_before_disarming() {
        let fix =
            members(["isHealthy: true", "alarms: [NOSPACE]", "isHealthy: true"]).drafts(&CHECK)[0].fix.to_string();
        let line = fix.lines().take_while(|line| !line.contains("alarm disarm")).find(|line| line.ends_with(" defrag"));
        assert!(
            ["pod/etcd-b", "-u ETCDCTL_ENDPOINTS", "localhost:2379"].iter().all(|part| line.unwrap().contains(part))
        );
    }
}
