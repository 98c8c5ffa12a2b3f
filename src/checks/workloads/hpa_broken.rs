use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::HPA_BROKEN,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::HorizontalPodAutoscaler]])
        .uses(&[Kind::APIService, Kind::Pod, Kind::Node])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "A HorizontalPodAutoscaler has been unable to read its metrics or to scale its target for 5 minutes. In \
                a manifest, the check reports a target whose name looks like a typo for a workload in the input.",
        why: "The workload stays at its present size, whatever the load.",
        expected: "The conditions `AbleToScale` and `ScalingActive` are true.",
        fix: "Correct `scaleTargetRef`, give every container a request for the measured resource, or repair the \
              metrics API.",
        limits: "A HorizontalPodAutoscaler is not reported if its target is scaled to zero, which switches it off on \
                 purpose, or merely because it has reached `maxReplicas`. Missing metrics are not reported while the \
                 pods are less than 5 minutes old.",
    },
    run,
};

/// How the controller names each metrics API in its errors, and the API's group.
const METRICS_APIS: [(&str, &str); 3] = [
    ("resource metrics API", "metrics.k8s.io"),
    ("custom metrics API", "custom.metrics.k8s.io"),
    ("external metrics API", "external.metrics.k8s.io"),
];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let is_failure =
        |each: &&Condition| each.is_false() && each.reason != "ScalingDisabled" && !each.reason.starts_with("Backoff");
    cx.all::<HorizontalPodAutoscaler>()
        .filter_map(|scaler| {
            let conditions = ["AbleToScale", "ScalingActive"].map(|name| scaler.status.conditions.of_type(name));
            let failure = conditions.into_iter().flatten().find(is_failure)?;
            let since = failing_since(cx, scaler, failure);
            let is_final = failure.message.contains("missing request for");
            Some(describe(cx, scaler, failure).pending_unless(is_final || cx.has_lasted(since, 5 * MINUTE)))
        })
        .chain(misspelt_targets(cx))
        .collect()
}

fn misspelt_targets(cx: &Context<'_>) -> Vec<Draft> {
    let misspelt = |(scaler, manifest): (&HorizontalPodAutoscaler, _)| {
        let target = target_of(scaler);
        Kind::from_name(target.kind).filter(|kind| kind.is_workload())?;
        misspelt_name(cx, manifest, scaler.reference(), target, "/spec/scaleTargetRef/name")
    };
    cx.manifests().filter_map(misspelt).collect()
}

/// `ScalingActive` stays false while the target wakes from zero, so a lack of samples is no older than the pods.
fn failing_since<'a>(cx: &Context<'a>, scaler: &'a HorizontalPodAutoscaler, failure: &Condition) -> Time {
    let pods = cx.index.pods_of(target_of(scaler)).iter().filter(|pod| pod.is_active() && lacks_samples(failure));
    pods.map(|pod| pod.metadata.creation_timestamp).min().unwrap_or_default().max(failure.last_transition_time)
}

fn lacks_samples(failure: &Condition) -> bool {
    ["no metrics returned", "did not receive metrics"].iter().any(|words| failure.message.contains(words))
}

fn target_of(scaler: &HorizontalPodAutoscaler) -> Ref<'_> {
    let ScaleTarget { kind, name } = &scaler.spec.scale_target_ref;
    Ref { namespace: &scaler.metadata.namespace, kind, name }
}

fn describe<'a>(cx: &Context<'a>, scaler: &'a HorizontalPodAutoscaler, failure: &Condition) -> Draft {
    let (subject, target @ Ref { kind, name, .. }) = (scaler.reference(), target_of(scaler));
    let error = &failure.message;
    let draft = |cause: Text, advice: Text| {
        Draft::new(subject, cause, text!("The HorizontalPodAutoscaler cannot scale {} {}.", kind, name))
            .condition(failure)
            .related([target])
            .advise(advice)
            .verify(show_conditions(subject))
    };
    let unreachable = |(api, _): &(&str, &str)| error.contains(&format!("unable to fetch metrics from {api}"));
    if let Some((api, group)) = METRICS_APIS.into_iter().find(unreachable) {
        let backends =
            cx.all::<APIService>().filter(|each| each.metadata.name.split_once('.').is_some_and(|(_, of)| of == group));
        let draft = draft(
            text!("the {} does not respond", Text::from(api)),
            text!("Install or repair what serves {}, and check that it has this metric.", Text::from(group)),
        );
        backends.fold(draft, |draft, backend| draft.caused_by(CheckId::APISERVICE_UNAVAILABLE, backend.reference()))
    } else if failure.reason == "FailedGetScale" {
        draft(
            text!("the target {} {} cannot be read", kind, name),
            "Correct scaleTargetRef, or delete the HorizontalPodAutoscaler if its workload is gone.".into(),
        )
    } else if error.contains("missing request for") {
        draft(
            text!("a container of {} lacks a resource request", name),
            "Give every container of the pods a request for the measured resource, including native and injected \
             sidecars. Alternatively, measure one container, with a metric of the type ContainerResource."
                .into(),
        )
    } else {
        let draft = draft(
            text!("the HorizontalPodAutoscaler of {} fails with {}", name, failure.reason),
            "This error is not one that cluster-audit recognises. The HorizontalPodAutoscaler's events have the error \
             for each metric."
                .into(),
        )
        .command(Command::events(subject));
        // Only ready pods are measured.
        let pods = cx.index.pods_of(target);
        if lacks_samples(failure) && !pods.iter().any(|pod| pod.is_ready()) {
            Outage::of(cx, pods, &[]).explain(cx, draft)
        } else {
            draft
        }
    }
}

#[test]
fn reports_lasting_failures_in_either_api_version_but_not_a_target_at_zero() {
    let scaler = |name, reason, since, message| {
        let condition = format!(
            "{{type: ScalingActive, status: 'False', reason: {reason}, lastTransitionTime: {since}, message: {message}}}"
        );
        let spec = format!("{{scaleTargetRef: {{kind: StatefulSet, name: {name}}}}}");
        format!(
            "{{kind: HorizontalPodAutoscaler, metadata: {name}, spec: {spec}, status: {{conditions: [{condition}]}}}}"
        )
    };
    let cluster = cluster_of(&[
        &scaler("blind", "FailedGetResourceMetric", OLD, "unable to fetch metrics from resource metrics API"),
        "{kind: APIService, metadata: v1beta1.external.metrics.k8s.io}, {kind: APIService, metadata: v1beta1.metrics.k8s.io}",
        &scaler("down", "FailedGetResourceMetric", OLD, "did not receive metrics for targeted pods"),
        &pod("down-0", CRASHING),
        r#"{kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {kind: Deployment, name: gone}}, metadata: {name: old, annotations:
            {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "False", "reason": "FailedGetScale"}]'}}}"#,
        &scaler("off", "ScalingDisabled", OLD, "zero"),
        &scaler("woken", "FailedGetResourceMetric", OLD, "no metrics returned"),
        &pod("woken-0", STARTING).replace("labels:", "creationTimestamp: NEW, labels:"),
        &scaler("young", "FailedGetResourceMetric", NEW, "no metrics returned"),
    ]);
    let expected = [
        "blind: the resource metrics API does not respond <- apiservice-unavailable v1beta1.metrics.k8s.io",
        "down: the HorizontalPodAutoscaler of down fails with FailedGetResourceMetric <- pod-crashloop down",
        "old: the target Deployment gone cannot be read",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
