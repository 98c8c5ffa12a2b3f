use crate::checks::framework::prelude::*;
use crate::diagnosis::outage::Cause;
use crate::diagnosis::refusal::Refusal;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ROLLOUT_STALLED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::DeploymentConfig]])
        .uses(&[Kind::Pod, Kind::Node, Kind::PersistentVolumeClaim, Kind::Namespace, Kind::SecurityContextConstraints])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A rollout does not finish. A Deployment is reported if it has passed its progress deadline, if the API \
                server refuses its new ReplicaSet, or if its new pods have a fault that will not go away by itself. A \
                StatefulSet or DaemonSet is reported once its rollout has waited 10 minutes for a pod.",
        why: "Old pods may still serve requests, so the workload looks healthy although the change has not taken \
              effect. Each old pod that is lost may be replaced by a broken one.",
        expected: "Every pod runs the current template.",
        fix: "Fix the new pods, or roll back.",
        limits: "Paused rollouts, the update strategy `OnDelete` and a StatefulSet's `partition` hold back updates on \
                 purpose, and are not reported. A rollout that has created a healthy pod in the last 10 minutes counts \
                 as progressing.",
    },
    run,
};

const GRACE: i64 = 10 * MINUTE;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let live = cx.index.top_workloads().filter(|workload| workload.replicas().observed && !workload.is_dormant());
    live.filter_map(|workload| judge(cx, workload)).collect()
}

/// Under `what-if`, for a Deployment that waits for an extra pod. `obstacle` is the phrase for what stops that one.
pub(crate) fn without_surge(workload: Workload<'_>, obstacle: &Text) -> Draft {
    let (subject, replicas) = (workload.reference(), count(workload.intended_replicas(), "replica"));
    let message = text!(
        "With {}, its strategy removes no old pod before a new one is ready, but the new one cannot start while the \
         old ones run: {}. The old pods keep running.",
        replicas,
        obstacle
    );
    let strategy = serde_json::json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}});
    Draft::new(subject, "the rolling update has no room for a surge pod", message)
        .severity(Severity::High)
        .evidence("replicas", workload.intended_replicas())
        .change(
            workload,
            "Make room for one more pod. Alternatively, if one pod may be down during a rollout, set maxUnavailable \
             to 1.",
            Some(Command::on("patch", subject).merge_patch(&strategy)),
        )
        .verify(
            Command::get(subject)
                .columns("STRATEGY:.spec.strategy,WANTED:.spec.replicas,UPDATED:.status.updatedReplicas"),
        )
}

fn judge<'a>(cx: &Context<'a>, workload: Workload<'a>) -> Option<Draft> {
    let (subject, replicas) = (workload.reference(), workload.replicas());
    let old_pods = replicas.existing.saturating_sub(replicas.updated).max(0);
    let has_old_pods = old_pods > 0;
    let is_done = !has_old_pods && replicas.updated.min(replicas.ready) >= replicas.wanted;
    let timed_out = workload
        .condition("Progressing")
        .filter(|progress| progress.is_false() && progress.reason != "RolloutCancelled");
    // The controller then leaves the counts as they were, so they look finished.
    if let Some(failure) = timed_out.filter(|progress| progress.reason == "ReplicaSetCreateError") {
        return Some(describe_refusal(cx, subject, failure));
    }
    if is_done || !is_rolling(workload, timed_out.is_some() || has_old_pods) {
        return None;
    }
    let awaited = awaited_by_rollout(cx, workload);
    let outage = Outage::of(cx, &awaited, &[workload]);
    let is_waiting = match workload.kind() {
        Kind::Deployment | Kind::DeploymentConfig => outage.has_confirmed_cause,
        _ => !outage.down.is_empty() && outage.has_lasted(cx, Time::default(), GRACE),
    };
    if timed_out.is_none() && (!is_waiting || is_advancing(cx, workload, &awaited)) {
        cx.pass_over(subject);
        return None;
    }
    let created = if replicas.updated == 0 { "no new pod".into() } else { count(replicas.updated, "new pod") };
    let left = has_old_pods.then(|| text!(", and has yet to replace {}", count(old_pods, "old pod")));
    let message = text!("The rollout is stuck. It has created {}{}.", created, left);
    let draft = outage
        .draft(cx, subject, text!("the rollout of {} does not finish", subject.name), message)
        .evidence("pods", text!("{} wanted, {} ready", replicas.wanted, replicas.ready));
    Some(with_fix(timed_out.into_iter().fold(draft, Draft::condition), workload, has_old_pods, &outage))
}

fn describe_refusal(cx: &Context<'_>, subject: Ref<'_>, failure: &Condition) -> Draft {
    let refusal = Refusal::decode(&failure.message);
    let cause = match refusal.name {
        "" => text!("the new ReplicaSet of {} cannot be created", subject.name),
        name => text!("admission by {} refuses new ReplicaSets", name),
    };
    let draft = Draft::new(subject, cause, "Its new ReplicaSet cannot be created, so no pod has the current template.")
        .with_faults(["the ReplicaSet is not created"])
        .condition(failure)
        .advise("Meet the rule that the condition quotes, or have its owner change it. The controller tries again by itself.")
        .verify(show_conditions(subject));
    under_webhook(cx, draft, refusal.name)
}

/// A rollout that has lately made a pod goes on past those that are down, unless that pod or the next has failed too.
fn is_advancing<'a>(cx: &Context<'a>, workload: Workload<'a>, pods: &[&'a Pod]) -> bool {
    pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp).is_some_and(|newest| {
        !Outage::of(cx, &[newest], &[workload]).has_confirmed_cause
            && !cx.has_lasted(newest.metadata.creation_timestamp, GRACE)
    })
}

fn with_fix(draft: Draft, workload: Workload<'_>, has_old_pods: bool, outage: &Outage<'_>) -> Draft {
    let subject = workload.reference();
    // `kubectl rollout` does not know DeploymentConfigs.
    let (undo, status) = if subject.is(Kind::DeploymentConfig) {
        let undo = Command::fixed("oc rollout undo").arg(text!("dc/{}", subject.name));
        (undo.namespace(subject.namespace), show_conditions(subject))
    } else {
        (Command::on("rollout undo", subject), Command::on("rollout status", subject).words("--watch=false"))
    };
    // Going back does nothing for pods that their node fails.
    let is_of_nodes =
        |(cause, _): &(Cause, _)| matches!(cause, Cause::NodeNotReady | Cause::Pod(PodFaultKind::NoSandbox));
    if outage.unexplained.is_none() && !outage.causes.is_empty() && outage.causes.iter().all(is_of_nodes) {
        return draft.advise("The rollout continues by itself once its pods' nodes work.").verify(status);
    }
    let draft = match workload.metadata().custom_owner() {
        Some(owner) => {
            draft.advise(text!("Make any change in {}: its operator reverts edits here.", owner.reference()))
        }
        None if has_old_pods => draft
            .advise("To go back to the previous template, undo the rollout, and revert the change at its source too.")
            .command(undo),
        None => draft.advise("No pod of an earlier template is left to serve."),
    };
    match outage.down.first().filter(|_| subject.is(Kind::StatefulSet)) {
        Some(pod) => draft.advise(text!(
            "After changing the template, delete pod {} too: a StatefulSet does not replace a pod that is not ready.",
            pod.metadata.name
        )),
        None => draft,
    }
    .verify(status)
}

/// Whether the controller is replacing pods on its own. `is_under_way` is what the counts and conditions suggest.
fn is_rolling(workload: Workload<'_>, is_under_way: bool) -> bool {
    match workload.object {
        Object::Deployment(each) => is_under_way && !each.spec.paused,
        Object::DeploymentConfig(each) => is_under_way && !each.spec.paused,
        Object::DaemonSet(set) => {
            is_under_way && set.metadata.generation > 1 && set.spec.update_strategy.r#type != "OnDelete"
        }
        Object::StatefulSet(set) => {
            set.status.current_revision != set.status.update_revision && set.spec.update_strategy.r#type != "OnDelete"
        }
        _ => false,
    }
}

#[test]
fn reports_a_missed_deadline_or_a_broken_new_pod_but_not_a_slow_or_paused_rollout() {
    let deployment = |name, spec, progressing| {
        let status = format!(
            "replicas: 2, updatedReplicas: 1, readyReplicas: 1, conditions: [{{type: Progressing, status: '{progressing}'}}]"
        );
        format!("{{kind: Deployment, metadata: {name}, spec: {{{spec}}}, status: {{{status}}}}}")
    };
    let new_pod = |name, status| {
        let owner = format!("{{apiVersion: apps/v1, kind: ReplicaSet, name: {name}-b, controller: true}}");
        format!(
            "{{kind: Pod, metadata: {{name: {name}-b-1, labels: {{pod-template-hash: b}}, ownerReferences: [{owner}]}}, {status}}}"
        )
    };
    let updating = |name| set(name, 2, 2, 1).replace("status: {", "status: {currentRevision: a, updateRevision: b, ");
    let of_revision = |name, revision| {
        pod(name, UNREADY).replace("labels: {", &format!("labels: {{controller-revision-hash: {revision}, "))
    };
    let cluster = cluster_of(&[
        &deployment("broken", "", "True"),
        &new_pod("broken", CRASHING),
        &deployment("late", "", "False"),
        &deployment("slow", "", "True"),
        &new_pod("slow", UNREADY),
        &deployment("paused", "paused: true", "False"),
        &updating("db"),
        &of_revision("db-1", "b"),
        &updating("partitioned"),
        &of_revision("partitioned-0", "a"),
        &deployment("classic", "", "False").replace("Deployment", "DeploymentConfig"),
    ]);
    let expected = [
        "broken: pods crash <- pod-crashloop broken",
        "late: the rollout of late does not finish",
        "classic: the rollout of classic does not finish",
        "db: the rollout of db does not finish",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    let drafts = cluster.drafts(&CHECK);
    assert!(
        drafts[2].fix.to_string().contains("oc rollout undo dc/classic -n shop")
            && !drafts[2].verify.to_string().contains("rollout")
    );
    assert_eq!(drafts[1].message, "The rollout is stuck. It has created 1 new pod, and has yet to replace 1 old pod.");
    assert!(drafts[3].fix.to_string().contains("delete pod db-1"));
}

#[test]
fn a_daemon_set_that_still_makes_pods_is_not_stalled_by_one_dead_node() {
    let stalls = |created, status| {
        let daemon = |name, fields| pod(name, fields).replace("StatefulSet", "DaemonSet");
        let cluster = cluster_of(&[
            "{kind: DaemonSet, metadata: {name: agent, generation: 2},
              status: {desiredNumberScheduled: 9, currentNumberScheduled: 9, updatedNumberScheduled: 4}}",
            DEAD_NODE,
            &daemon("agent-0", ON_DEAD_NODE),
            &daemon("agent-1", status).replace("labels:", &format!("creationTimestamp: {created}, labels:")),
        ]);
        !cluster.drafts(&CHECK).is_empty()
    };
    assert_eq!([stalls(NEW, STARTING), stalls(NEW, CRASHING), stalls(OLD, READY)], [false, true, true]);
}

#[test]
fn a_refused_replica_set_stalls_a_rollout_whose_counts_look_finished() {
    let deployment = |name, progress| {
        format!(
            "{{kind: Deployment, metadata: {name}, status: {{replicas: 1, updatedReplicas: 1, readyReplicas: 1, conditions: [{{type: Progressing, {progress}}}]}}}}"
        )
    };
    let refused =
        r#"status: 'False', reason: ReplicaSetCreateError, message: "ValidatingAdmissionPolicy 'tags' denied request""#;
    let cluster = cluster_of(&[&deployment("web", refused), &deployment("cart", "status: 'True'")]);
    assert_eq!(summary(&cluster, &CHECK), ["web: admission by tags refuses new ReplicaSets"]);
}
