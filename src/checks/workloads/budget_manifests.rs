//! What the manifest of a budget shows: that it demands every replica, or just misses its workload.

use itertools::Itertools;
use serde_json::json;

use super::pdb_blocks_drain::{demand, enough_replicas};
use crate::checks::framework::prelude::*;
use crate::control_plane::eviction::desired_healthy;
use crate::diagnosis::neighbours::{Neighbour, Referrer};

const SCALABLE: &[Kind] =
    &[Kind::Deployment, Kind::StatefulSet, Kind::ReplicaSet, Kind::ReplicationController, Kind::DeploymentConfig];

pub(super) fn judge(cx: &Context<'_>) -> Vec<Draft> {
    cx.manifests().filter_map(|(budget, manifest)| judge_one(cx, budget, manifest)).collect()
}

/// What the manifests of workloads do to the budgets that are only stored.
pub(super) fn judge_stored(cx: &Context<'_>) -> Vec<Draft> {
    let budgets = stored_over_manifests(cx, |budget: &PodDisruptionBudget| budget.spec.selector.clone());
    budgets.into_iter().filter_map(|(budget, manifest)| judge_one(cx, budget, manifest)).collect()
}

fn judge_one<'a>(cx: &Context<'a>, budget: &'a PodDisruptionBudget, manifest: &'a Manifest) -> Option<Draft> {
    let (subject, spec, selector) = (budget.reference(), &budget.spec, budget.spec.selector.as_ref()?);
    let from = Referrer { manifest, namespace: subject.namespace };
    let mut selected = cx.neighbours().selected(from, selector);
    if let Some(near) = selected.is_empty().then(|| cx.neighbours().near_miss(from, &selector.match_labels)).flatten() {
        let draft = misspelt_selector(manifest, subject, &near, "/spec/selector/matchLabels");
        return Some(draft.remark("As it is, the PodDisruptionBudget protects none of those pods."));
    }
    // A stored pod or ReplicaSet is counted with the workload that owns it.
    selected.retain(|copies| !copies[0].is_owned());
    let smallest =
        selected.iter().filter_map(|copies| copies.iter().copied().min_by_key(|copy| replicas(cx, from, *copy)));
    let workloads = smallest.collect_vec();
    let size = workloads.iter().map(|each| replicas(cx, from, *each)).fold_options(0, i32::saturating_add);
    let size = size.filter(|_| !workloads.is_empty());
    // A drain leaves out the pods of DaemonSets, and a Job's budget is there to let it finish.
    let is_drained = |each: &Neighbour<'_>| each.object.kind() == Kind::Pod || SCALABLE.contains(&each.object.kind());
    let is_spared = !workloads.is_empty() && !workloads.iter().any(is_drained);
    let is_absolute = spec.max_unavailable.iter().any(|most| most.number == 0 && ["", "0%"].contains(&&*most.text))
        || spec.min_available.iter().any(|least| least.text == "100%");
    if is_spared || size == Some(0) || !(is_absolute || size.is_some_and(|size| desired_healthy(spec, size) >= size)) {
        return None;
    }
    let replicas = size.filter(|_| !is_absolute).map(|size| text!(" and {}", count(size, "replica")));
    let message = text!(
        "With {}{}, all of its pods must stay available, so it allows 0 disruptions and blocks node drains.",
        demand(spec),
        replicas
    );
    let advice = match size.filter(|_| !is_absolute).and_then(|size| enough_replicas(spec, size)) {
        Some(enough) => text!("With {}, it would allow one eviction.", count(enough, "replica")),
        None => "More replicas would not help.".into(),
    };
    let draft = Draft::new(subject, text!("PodDisruptionBudget {} never allows an eviction", subject.name), message)
        .at(if spec.min_available.is_some() { "/spec/minAvailable" } else { "/spec/maxUnavailable" })
        .evidence("disruption budget", demand(spec))
        .unless_patched(manifest, &["minAvailable", "maxUnavailable"])
        .advise(advice)
        .advise("If one pod may be down during a drain, relax the PodDisruptionBudget.")
        .verify_manifest();
    let draft = workloads.iter().take(5).fold(draft, |draft, workload| {
        if is_absolute {
            draft.related([workload.object.reference()])
        } else {
            draft.against(manifest, *workload, &["replicas"])
        }
    });
    let draft = if is_platform_namespace(subject.namespace) { draft.severity(Severity::Low) } else { draft };
    // The controller cannot count pods against maxUnavailable unless their owners can be scaled.
    let is_relative = workloads.iter().all(|each| SCALABLE.contains(&each.object.kind()));
    let lowered = json!({"spec": {"minAvailable": null, "maxUnavailable": 1}});
    Some(if is_relative { draft.command(Command::on("patch", subject).merge_patch(&lowered)) } else { draft })
}

/// `None` if something other than the manifest decides.
fn replicas<'a>(cx: &Context<'a>, from: Referrer<'_>, copy: Neighbour<'a>) -> Option<i32> {
    let Some(workload) = Workload::new(copy.object) else {
        return copy.object.metadata().controller().is_none().then_some(1);
    };
    // A stored ScaledObject shows its target only by the autoscaler that KEDA makes of it.
    let may_be_of_keda = !crate::inventory::is_manifest(copy.object)
        && cx.inventory.counts.contains_key("ScaledObject")
        && cx.inventory.of_kind(Kind::HorizontalPodAutoscaler).is_empty();
    let is_scaled = may_be_of_keda || cx.neighbours().is_autoscaled(from, copy);
    (SCALABLE.contains(&workload.kind()) && !is_scaled).then(|| workload.intended_replicas())
}

#[test]
fn reports_a_budget_that_demands_every_replica_unless_their_number_is_open() {
    // Files are read whole, whatever a check declares.
    let check = Check { reads: Reads::needs(&[]).uses(Kind::ALL), ..super::pdb_blocks_drain::CHECK };
    let scaler =
        "- {kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {kind: Deployment, name: web}}}";
    for (demand, app, kind, replicas, more, expected) in [
        ("maxUnavailable: 0", "web", "Deployment", 3, scaler, "PodDisruptionBudget web never allows an eviction"),
        ("minAvailable: 100%", "other", "Deployment", 3, "", "PodDisruptionBudget web never allows an eviction"),
        ("minAvailable: 1", "web", "Deployment", 1, "", "PodDisruptionBudget web never allows an eviction"),
        ("minAvailable: 80%", "web", "StatefulSet", 3, "", "PodDisruptionBudget web never allows an eviction"),
        ("minAvailable: 1", "wbe", "Deployment", 2, "", "selector app=wbe is a likely typo for app=web"),
        ("minAvailable: 1", "web", "Deployment", 2, "", ""),
        ("minAvailable: 1", "web", "Deployment", 1, scaler, ""),
        ("minAvailable: 1", "other", "Deployment", 1, "", ""),
        ("maxUnavailable: 10%", "web", "Deployment", 1, "", ""),
        ("maxUnavailable: 0", "web", "Deployment", 0, "", ""),
        ("maxUnavailable: 0", "web", "DaemonSet", 1, "", ""),
    ] {
        let cluster = TestCluster::new(&format!(
            "
            - {{kind: PodDisruptionBudget, metadata: {{name: web}}, spec: {{{demand}, selector: {{matchLabels: {{app: {app}}}}}}}}}
            - {{kind: {kind}, metadata: {{name: web}}, spec: {{replicas: {replicas}, template: {{metadata: {{labels: {{app: web}}}}}}}}}}
            {more}"
        ));
        let said = cluster.drafts(&check).iter().map(|draft| &draft.cause).join("");
        assert_eq!(said, expected, "{demand} {app} {kind} {replicas} {more}");
    }
}
