use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::HOSTEDCLUSTER_DEGRADED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::HostedCluster, Kind::NodePool]]),
    manual: Manual {
        finds: "A HyperShift HostedCluster has been unavailable or degraded, or a NodePool has not been ready, for 10 \
                minutes. The finding is `critical` if the HostedCluster is unavailable. A newly created HostedCluster \
                or NodePool is reported only after 30 minutes.",
        why: "The hosted cluster's users have lost its API, a part of its control plane, or workers.",
        expected: "HostedClusters are available and not degraded, and NodePools are ready.",
        fix: "Correct what the conditions report: a control plane workload, the release image, or the cloud's \
              credentials, quota or network.",
        limits: "The check does not look inside the hosted cluster. It skips HostedClusters and NodePools that are \
                 being deleted, and NodePools that are scaled to zero by hand or by their autoscaler. A NodePool that \
                 has had workers before, and is now updating with a valid configuration, is reported only after 6 \
                 hours.",
    },
    run,
};

const GRACE: i64 = 10 * MINUTE;
const INSTALLATION: i64 = 30 * MINUTE;
/// A large pool replaces its machines for hours, and one of them is not ready all that time.
const UPDATE: i64 = 6 * HOUR;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let clusters = cx.all::<HostedCluster>().filter_map(|cluster| judge_cluster(cx, cluster));
    clusters.chain(cx.all::<NodePool>().filter_map(|pool| judge_pool(cx, pool))).collect()
}

/// The conditions that say which setting is wrong.
fn invalid(conditions: &[Condition]) -> impl Iterator<Item = &Condition> {
    conditions.iter().filter(|condition| condition.r#type.starts_with("Valid") && condition.is_false())
}

fn judge_cluster(cx: &Context<'_>, cluster: &HostedCluster) -> Option<Draft> {
    let (subject, conditions) = (cluster.reference(), &cluster.status.conditions);
    let (bad, has_lasted) = bad_conditions(cx, conditions, &[("Available", "False"), ("Degraded", "True")], GRACE);
    let worst = bad.first().filter(|_| !cluster.metadata.is_terminating())?;
    let (severity, state) =
        if worst.is_false() { (Severity::Critical, text!("unavailable")) } else { (Severity::High, text!("degraded")) };
    let control_plane = &cluster.control_plane_namespace;
    let mut draft = Draft::new(
        subject,
        text!("HostedCluster {} is {}", subject.name, state),
        text!("The hosted cluster has been {} since {}.", state, worst.last_transition_time),
    )
    .severity(severity)
    .with_faults(types(bad.iter().copied()))
    .pending_unless(has_lasted && cx.has_lasted(cluster.metadata.creation_timestamp, INSTALLATION))
    .advise("Correct what the conditions report, starting with the control plane's workloads that are not ready.")
    .command(Command::fixed("kubectl get deployments,statefulsets,pods").namespace(control_plane))
    .verify(show_conditions(subject));
    // "kube-apiserver deployment has 1 unavailable replicas"
    for (name, _) in
        bad.iter().flat_map(|each| names_in(&each.message).tuple_windows()).filter(|(_, next)| *next == "deployment")
    {
        let deployment = Ref::new(Kind::Deployment, control_plane, name);
        draft =
            draft.caused_by(CheckId::WORKLOAD_UNAVAILABLE, deployment).caused_by(CheckId::ROLLOUT_STALLED, deployment);
    }
    Some(bad.iter().copied().chain(invalid(conditions)).fold(draft, Draft::condition))
}

fn judge_pool(cx: &Context<'_>, pool: &NodePool) -> Option<Draft> {
    let (subject, conditions) = (pool.reference(), &pool.status.conditions);
    // HyperShift calls a pool updating from its creation until its first rollout is complete.
    let is_new = pool.status.version.is_empty()
        && cx.has_field("NodePool.status.version", "NodePools that never came up were taken to be updating");
    let update = conditions.iter().filter(|each| each.r#type.starts_with("Updating") && each.is_true());
    let is_updating = update.map(|each| each.last_transition_time).max().is_some_and(|since| cx.age(since) < UPDATE);
    let is_valid = invalid(conditions).next().is_none();
    let may_be_empty = pool.spec.auto_scaling.as_ref().is_some_and(|scaling| scaling.min == 0);
    let is_empty = conditions.of_type("AllMachinesReady").is_some_and(|machines| machines.reason == "NotFound");
    if pool.spec.replicas == Some(0) || (may_be_empty && is_empty && is_valid) {
        return None;
    } else if is_updating && is_valid && !is_new {
        cx.pass_over(subject);
        return None;
    }
    let refused = invalid(conditions).filter(|_| is_new).map(|condition| condition.r#type.as_str());
    let states = ["Ready", "AllMachinesReady", "AllNodesHealthy"].into_iter().chain(refused);
    let (bad, has_lasted) = bad_conditions(cx, conditions, &states.map(|name| (name, "False")).collect_vec(), GRACE);
    // The other conditions are false while it is empty too, so they do not tell since when it has wanted machines.
    let ready = conditions.of_type("Ready").filter(|_| may_be_empty);
    let has_lasted = has_lasted && ready.is_none_or(|ready| cx.has_lasted(ready.last_transition_time, GRACE));
    let worst = bad.first().filter(|_| !pool.metadata.is_terminating())?;
    let message = text!(
        "The workers of HostedCluster {} have not been ready since {}.",
        pool.spec.cluster_name,
        worst.last_transition_time
    );
    let draft = Draft::new(subject, text!("NodePool {} is not ready", subject.name), message)
        .severity(if worst.r#type == "Ready" || is_new { Severity::High } else { Severity::Medium })
        .with_faults(types(bad.iter().copied()))
        .pending_unless(has_lasted && cx.has_lasted(pool.metadata.creation_timestamp, INSTALLATION))
        .related([Ref::new(Kind::HostedCluster, subject.namespace, &pool.spec.cluster_name)])
        .advise("Correct what the conditions report. The pool's Machines have the details.")
        .command(Command::fixed("kubectl get machines.cluster.x-k8s.io --all-namespaces"))
        .verify(show_conditions(subject));
    let unreached = conditions.of_type("ReachedIgnitionEndpoint").filter(|reached| reached.is_false());
    Some(bad.iter().copied().chain(invalid(conditions)).chain(unreached).unique().fold(draft, Draft::condition))
}

#[test]
fn tells_a_pool_that_never_came_up_from_one_that_is_idle_or_updating() {
    let updating =
        "{type: UpdatingVersion, status: 'True', lastTransitionTime: OLD}, {type: AllMachinesReady, status: 'False'}";
    let empty = "{type: AllMachinesReady, status: 'False', reason: NotFound}";
    let (elastic, starting) = (
        "autoScaling: {min: 0}",
        "{type: AllMachinesReady, status: 'False'}, {type: Ready, status: 'False', lastTransitionTime: NEW}",
    );
    for (spec, version, conditions, is_reported) in [
        ("", "''", updating, true),
        ("", "4.20.1", updating, false),
        ("", "4.20.1", &updating.replace("OLD", "2026-11-01T00:00:00Z"), true),
        ("", "''", "{type: ValidReleaseImage, status: 'False'}", true),
        (elastic, "4.20.1", empty, false),
        (elastic, "4.20.1", starting, false),
        (elastic, "4.20.1", &starting.replace("NEW", "OLD"), true),
        ("autoScaling: {min: 2}", "4.20.1", empty, true),
    ] {
        let pool = format!(
            "{{kind: NodePool, metadata: pool, spec: {{{spec}}}, status: {{version: {version}, conditions: [{conditions}]}}}}"
        );
        assert_eq!(!cluster_of(&[&pool]).drafts(&CHECK).is_empty(), is_reported, "{pool}");
    }
}

#[test]
fn reports_established_clusters_and_pools_under_the_workload_that_they_name() {
    let cluster = cluster(
        "
        - kind: HostedCluster
          metadata: east
          status: {conditions: [{type: Degraded, status: 'True', message: '[router deployment has 1 unavailable replicas]'}]}
        - {kind: HostedCluster, metadata: fine, status: {conditions: [{type: Available, status: 'True'}]}}
        - {kind: HostedCluster, metadata: {name: installing, creationTimestamp: NEW}, status: {conditions: [{type: Available, status: 'False'}]}}
        - {kind: NodePool, metadata: workers, status: {conditions: [{type: Ready, status: 'False'}]}}
        - {kind: NodePool, metadata: parked, spec: {replicas: 0}, status: {conditions: [{type: Ready, status: 'False'}]}}
        - {kind: NodePool, metadata: busy, status: {version: 4.20.1, conditions: [{type: Ready, status: 'False'}, {type: UpdatingVersion, status: 'True', lastTransitionTime: OLD}]}}
        - {kind: NodePool, apiVersion: karpenter.sh/v1, metadata: other, status: {conditions: [{type: Ready, status: 'False'}]}}",
    );
    let expected = [
        "east: HostedCluster east is degraded <- workload-unavailable router",
        "workers: NodePool workers is not ready",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert_eq!(cluster.drafts(&CHECK)[0].causes[0].1.namespace, "shop-east");
}
