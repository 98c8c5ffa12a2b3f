use super::health::prelude::*;

pub const CHECK: Check = Check {
    id: "rollout-stalled",
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::DeploymentConfig]])
        .uses(&[Kind::Pod, Kind::Node])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A rollout does not finish. A Deployment has passed its progress deadline, or its new pods have a fault \
                that is reported. A StatefulSet or DaemonSet has waited 10 minutes for a pod.",
        why: "Old pods may still serve, so the workload looks healthy while the change has not taken effect, and each \
              old pod that is lost may come back as a broken one.",
        expected: "Every pod runs the current template.",
        fix: "Fix the new pods, or roll back.",
        limits: "Paused rollouts and the strategy `OnDelete` are deliberate, and so is a StatefulSet's partition.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let live = cx.index.top_workloads().filter(|workload| workload.replicas().observed && !workload.is_dormant());
    live.filter_map(|workload| judge(cx, workload)).collect()
}

fn judge<'a>(cx: &Context<'a>, workload: Workload<'a>) -> Option<Draft> {
    let (subject, replicas) = (workload.reference(), workload.replicas());
    let old_pods = replicas.existing.saturating_sub(replicas.updated).max(0);
    let has_old_pods = old_pods > 0;
    let is_done = !has_old_pods && replicas.updated.min(replicas.ready) >= replicas.wanted;
    let timed_out = workload
        .condition("Progressing")
        .filter(|progress| progress.is_false() && progress.reason != "RolloutCancelled");
    if is_done || !is_rolling(workload, timed_out.is_some() || has_old_pods) {
        return None;
    }
    let outage = Outage::of(cx, &awaited_by_rollout(cx, workload), &[workload]);
    let has_stalled = match workload.kind() {
        Kind::Deployment | Kind::DeploymentConfig => timed_out.is_some() || outage.is_settled(),
        _ => !outage.down.is_empty() && outage.lasted(cx, Time::default(), 10 * MINUTE),
    };
    has_stalled.then(|| {
        let message = format!(
            "The rollout is stuck with {} and {}.",
            count(replicas.updated, "new pod"),
            count(old_pods, "old pod")
        );
        let draft = outage
            .draft(cx, subject, format_args!("the rollout of {} does not finish", subject.name), message)
            .evidence("pods", format_args!("{} wanted, {} ready", replicas.wanted, replicas.ready))
            .verify(Command::on("rollout status", subject).words("--watch=false"));
        let draft = timed_out.into_iter().fold(draft, Draft::condition);
        match workload.metadata().custom_owner() {
            Some(owner) => draft.advise(format_args!(
                "Make any change in {} {}: its operator reverts edits here.",
                owner.kind, owner.name
            )),
            None if has_old_pods => draft
                .advise(
                    "To go back to the previous template, undo the rollout, and revert the change at its source too.",
                )
                .command(Command::on("rollout undo", subject)),
            None => draft.advise("No old pod is left to serve, so correct the template."),
        }
    })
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
    let scene = scene_of(&[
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
    ]);
    let expected = [
        "broken: its pods crash <- pod-crashloop broken",
        "late: the rollout of late does not finish",
        "db: the rollout of db does not finish",
    ];
    assert_eq!(summary(&scene, &CHECK), expected);
}
