//! Drains, taints, cordons and labels of nodes.

use super::cluster::Cluster;
use super::{APART, NONE, cpus};

#[test]
fn evicted_pods_compete_for_the_room_that_is_left() {
    let cluster = Cluster::new().deployment("full", "c", &cpus(4)).deployment("half", "b", &cpus(1));
    let cluster = cluster.deployment("one", "a", &cpus(2)).pod("debug", "a", "");
    assert_eq!(cluster.what_if("drain a").findings(), ["debug pod-will-be-lost atOnce"]);
    let answer = cluster.deployment("two", "a", &cpus(2)).what_if("drain a --ignore-daemonsets --force --timeout 5m");
    assert_eq!(answer.sentence(), "Draining node a evicts 3 pods: 1 finds a node, 1 does not, 1 is lost.");
    assert_eq!(answer.findings(), ["debug pod-will-be-lost atOnce", "two scheduling-will-fail atOnce"]);
    answer.assert_says("no ready pod while their pods move: Deployment shop/one.");
}

#[test]
fn a_budget_blocks_only_while_another_of_its_pods_awaits_eviction() {
    let cluster = Cluster::new().deployment("web", "abc", APART).budget("web", "maxUnavailable: 1");
    assert_eq!(cluster.what_if("drain a").findings(), ["web scheduling-will-fail atOnce"]);
    let answer = cluster.what_if("drain a b");
    assert_eq!(answer.findings(), ["web pdb-blocks-drain atOnce", "web scheduling-will-fail atOnce"]);
    assert!(answer.0["findings"].as_array().unwrap().iter().any(|each| each["causedBy"].is_string()));
    assert_eq!(cluster.what_if("drain a b --disable-eviction").findings(), ["web scheduling-will-fail atOnce"]);

    let answer = Cluster::new().deployment("web", "aaa", "").budget("web", "maxUnavailable: 1").what_if("drain a");
    assert_eq!(answer.sentence(), "Draining node a evicts 3 pods: 3 find a node.");
    assert!(!answer.says("no ready pod"));
}

#[test]
fn a_pod_that_is_not_ready_stays_so_on_its_new_node() {
    let cluster = Cluster::new().deployment("web", "aa", "").budget("web", "minAvailable: 1");
    let answer = cluster.edit("web-0", "status: {conditions: [{type: Ready, status: 'False'}]}").what_if("drain a");
    assert_eq!(
        answer.sentence(),
        "Draining node a evicts 1 pod: 1 finds a node. It would hang on a, because PodDisruptionBudgets block the eviction of 1 pod."
    );
}

#[test]
fn one_node_at_a_time_has_the_room_of_those_that_are_back() {
    let cluster = Cluster::new().deployment("big", "bc", &cpus(3)).deployment("small", "a", &cpus(1));
    assert_eq!(cluster.what_if("drain --all --each").findings(), NONE);
    let cluster = cluster.deployment("single", "c", "").budget("single", "minAvailable: 1");
    let answer = cluster.what_if("drain a b c --each");
    assert_eq!(answer.findings(), ["single pdb-blocks-drain atOnce"]);
    assert_eq!(answer.0["clusters"][0]["whatIf"]["hangingNodes"], serde_json::json!(["c"]));

    let answer =
        Cluster::new().deployment("web", "abc", APART).budget("web", "maxUnavailable: 1").what_if("drain --all --each");
    assert_eq!(answer.sentence(), "Draining 3 nodes one at a time evicts 3 pods: 3 wait until their node is back.");
    assert_eq!(answer.0["findings"][0]["severity"], "medium");
}

#[test]
fn a_drained_zone_counts_for_spreading_unless_taints_are_honoured() {
    for (policy, expected) in [("Ignore", &["web scheduling-will-fail atOnce"][..]), ("Honor", &[])] {
        let spread = format!(
            "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule,
             nodeTaintsPolicy: {policy}, labelSelector: {{matchLabels: {{app: web}}}}}}]"
        );
        for change in ["drain -l zone=a", "drain -l zone=a --each"] {
            assert_eq!(
                Cluster::new().deployment("web", "abc", &spread).what_if(change).findings(),
                expected,
                "{policy} {change}"
            );
        }
    }
}

#[test]
fn guard_pods_come_back_with_their_nodes() {
    let guard = "metadata: {namespace: openshift-etcd, labels: {app: guard}}";
    let cluster =
        ["a", "b", "c"].iter().fold(Cluster::new(), |all, node| all.pod(&format!("etcd-guard-{node}"), node, guard));
    let cluster = cluster.budget("guard", "minAvailable: 2").and("metadata: {namespace: openshift-etcd}");
    let cluster = cluster.with("kind: ServiceAccount, metadata: {namespace: openshift-etcd, name: default}");
    assert_eq!(cluster.what_if("drain --all --each").findings(), NONE);
    assert_eq!(cluster.what_if("drain a b").findings(), ["guard pdb-blocks-drain atOnce"]);
}

#[test]
fn an_eviction_sets_off_a_refusal_that_lay_in_wait() {
    let cluster = Cluster::new().deployment("web", "a", "hostPID: true");
    let cluster = cluster.edit("shop", "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}");
    let answer = cluster.what_if("drain b");
    assert!(answer.findings().is_empty() && answer.0["clusters"][0]["whatIf"]["unchangedFindings"] == 1);
    let answer = cluster.what_if("drain a");
    assert_eq!(answer.sentence(), "Draining node a evicts 1 pod: 1 is refused by admission.");
    assert_eq!(answer.findings(), ["web admission-will-refuse atOnce"]);
}

#[test]
fn no_execute_evicts_at_once_and_no_schedule_waits_for_a_restart() {
    let cluster =
        Cluster::new().workload("DaemonSet", "agent", "abc", "").deployment("web", "a", "nodeSelector: {zone: a}");
    let later = cluster.what_if("taint nodes a disks=local:NoSchedule");
    assert_eq!(later.findings(), ["agent daemonset-untolerated nextRestart", "web scheduling-will-fail nextRestart"]);
    assert!(!later.says("leftover") && !later.says(r#""severity":"low""#));
    let now = cluster.what_if("taint node/a disks=local:NoExecute");
    assert_eq!(now.findings(), ["agent daemonset-untolerated atOnce", "web scheduling-will-fail atOnce"]);
    assert_eq!(now.sentence(), "Tainting node a evicts 2 pods: 1 finds no node, 1 is not replaced.");
    assert_eq!(cluster.what_if("taint nodes --all disks=local:PreferNoSchedule").findings(), NONE);
}

#[test]
fn a_known_taint_on_one_more_node_is_worse() {
    let cluster = Cluster::new()
        .workload("DaemonSet", "agent", "bc", "")
        .edit("a", "spec: {taints: [{key: disks, effect: NoSchedule}]}");
    assert_eq!(
        cluster.what_if("taint nodes b disks:NoSchedule").findings(),
        ["agent daemonset-untolerated nextRestart"]
    );
    assert_eq!(cluster.what_if("label nodes b disks=fast").findings(), NONE);
    let answer = cluster.what_if("taint nodes a disks-");
    assert_eq!(answer.resolved(), ["agent daemonset-untolerated"]);
    assert_eq!(answer.sentence(), "Removing the taint from node a would create 1 pod: 1 finds a node.");
    let full =
        cluster.deployment("full", "a", &format!("{}, tolerations: [{{key: disks, operator: Exists}}]", cpus(4)));
    assert_eq!(full.what_if("taint nodes a disks-").findings(), ["agent scheduling-will-fail atOnce"]);
}

#[test]
fn toleration_seconds_lose_a_bare_pod_and_not_a_replacement() {
    let tolerate = |more| format!("tolerations: [{{key: old, operator: Exists, effect: NoExecute{more}}}]");
    let cluster = Cluster::new()
        .pod("brief", "a", &format!("spec: {{{}}}", tolerate(", tolerationSeconds: 60")))
        .pod("lasting", "a", &format!("spec: {{{}}}", tolerate("")))
        .deployment("web", "a", &format!("nodeSelector: {{zone: a}}, {}", tolerate(", tolerationSeconds: 60")));
    let answer = cluster.what_if("taint nodes a old:NoExecute");
    assert_eq!(answer.findings(), ["brief pod-will-be-lost atOnce"]);
    answer.assert_says("after the 60 seconds");
}

#[test]
fn a_pod_of_higher_priority_pushes_out_another() {
    let cluster = Cluster::new().deployment("batch", "bc", &cpus(4)).deployment(
        "web",
        "a",
        &format!("priority: 10, {}", cpus(2)),
    );
    let answer = cluster.what_if("drain a");
    assert_eq!(answer.findings(), ["batch scheduling-will-fail atOnce"]);
    answer.assert_says("are preempted");
}

#[test]
fn what_is_not_modelled_is_said_only_when_it_matters() {
    let hook =
        "apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: mesh},
                webhooks: [{name: inject, rules: [{apiGroups: [''], resources: [pods]}]}]";
    let cluster = Cluster::new().deployment("full", "bc", &cpus(4)).deployment(
        "web",
        "a",
        "schedulerName: own, volumes: [{name: cache, emptyDir: {}}]",
    );
    let cluster = cluster.with(hook).edit("a", "metadata: {labels: {karpenter.sh/nodepool: main}}");
    let (drain, label) = (cluster.what_if("drain a"), cluster.what_if("label node a team=shop"));
    for words in ["autoscaler", "Webhooks are not called", "Another scheduler", "emptyDir", "PodDisruptionBudget,"] {
        drain.assert_says(words);
        assert!(!label.0["clusters"][0]["notExamined"].to_string().contains(words), "{words}");
    }
}

#[test]
fn pending_pods_are_cured_with_their_symptoms() {
    let cluster = Cluster::new().deployment("web", "-", "nodeSelector: {disk: ssd}");
    let answer = cluster.what_if("label node a disk=ssd");
    assert_eq!(answer.resolved(), ["web pod-unschedulable", "web workload-unavailable"]);
    assert_eq!(cluster.what_if("label node a disk=hdd").resolved(), NONE);
    // Our rules see no obstacle here, so nothing can be said to remove it.
    assert_eq!(Cluster::new().deployment("web", "-", "").what_if("label node a disk=ssd").resolved(), NONE);
}

#[test]
fn a_deleted_node_takes_its_pods_whatever_their_budgets() {
    let cluster =
        Cluster::new().deployment("web", "abc", APART).budget("web", "maxUnavailable: 0").pod("debug", "a", "");
    assert_eq!(
        cluster.what_if("delete node a").findings(),
        ["debug pod-will-be-lost atOnce", "web scheduling-will-fail atOnce"]
    );
}

#[test]
fn a_pod_that_waits_for_its_node_frees_the_budget_when_it_is_back() {
    let cluster = Cluster::new().deployment("one", "a", "nodeSelector: {zone: a}").deployment(
        "two",
        "b",
        "nodeSelector: {zone: b}",
    );
    let cluster = cluster.with(
        "apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all},
         spec: {maxUnavailable: 1, selector: {matchExpressions: [{key: app, operator: Exists}]}}",
    );
    assert!(!cluster.what_if("drain a b --each").says("would hang"));
    cluster.what_if("drain a b").assert_says("would hang");
}

#[test]
fn an_eviction_ends_a_job_that_allows_no_failure() {
    let drain = |spec: &str| {
        let job = Cluster::new().workload("Job", "import", "a", "restartPolicy: Never");
        let job = job.and(&format!("apiVersion: batch/v1, spec: {{{spec}}}, status: {{active: 1, failed: 1}}"));
        job.edit(
            "import-0",
            "metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: import, controller: true}]}",
        )
        .what_if("drain a")
    };
    assert_eq!(drain("backoffLimit: 1").findings(), ["import-0 pod-will-be-lost atOnce"]);
    assert_eq!(drain("backoffLimitPerIndex: 0").findings(), ["import-0 pod-will-be-lost atOnce"]);
    assert_eq!(drain("backoffLimit: 2").findings(), NONE);
    assert_eq!(drain("backoffLimit: 1, podFailurePolicy: {rules: []}").findings(), NONE);
}

#[test]
fn in_a_stuck_rollout_the_old_revision_replaces_its_own_pods() {
    let stuck = "spec: {template: {spec: {serviceAccountName: missing}}}, status: {updatedReplicas: 0}";
    let answer = Cluster::new().deployment("web", "aa", "").and(stuck).what_if("drain a");
    assert_eq!(answer.sentence(), "Draining node a evicts 2 pods: 2 find a node.");
    assert_eq!(answer.findings(), NONE);
}

#[test]
fn a_pending_pod_does_not_hide_what_strikes_the_others() {
    let cluster = Cluster::new().deployment("web", "a-", "nodeSelector: {zone: a}");
    assert_eq!(cluster.what_if("label node a zone-").findings(), ["web scheduling-will-fail nextRestart"]);
    assert_eq!(cluster.what_if("label node b zone-").findings(), NONE);
}
