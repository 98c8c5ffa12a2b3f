use itertools::Itertools;

use super::quota_fix::{Shortage, demands, pods_lacking, raise_quota};
use crate::checks::framework::prelude::*;
use crate::diagnosis::failed_create::FailedCreate;
use crate::diagnosis::refusal::RefusedBy;

pub(crate) const CHECK: Check = Check {
    id: CheckId::QUOTA_EXHAUSTED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::ResourceQuota]]),
    manual: Manual {
        finds: "A ResourceQuota is used up. The finding is `medium` for the number of pods and for the resources that \
                pods consume. It is `low` for storage and for counts of other objects, because those quotas are often \
                set to exactly what is needed.",
        why: "The next pod or object is refused, and that includes the surge pod of a rolling update.",
        expected: "Every ResourceQuota leaves room for a rollout.",
        fix: "Raise the ResourceQuota, or remove what is no longer needed.",
        limits: "A quota of zero is a deliberate ban, and is not reported. A ResourceQuota does not record when it \
                 became full, so there is no grace period. A quota that has some room left, but too little for a pod, \
                 is reported by `admission-refused` instead.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    // Workloads are not declared: they matter only if the check that reports their refusal runs, and that has them read.
    let by_quota = cx.analysis().refused().values().filter(|each| each.refusal.by == RefusedBy::QuotaExceeded);
    let by_quota = by_quota.into_group_map_by(|each| {
        Ref::new(Kind::ResourceQuota, &each.workload.metadata().namespace, each.refusal.name)
    });
    let full = cx.all::<ResourceQuota>().filter(|quota| exhausted(quota).next().is_some());
    full.map(|quota| advise(cx, describe(quota), quota, by_quota.get(&quota.reference()).map_or(&[], Vec::as_slice)))
        .collect()
}

/// One patch makes room for all the workloads that are refused.
fn advise<'a>(cx: &Context<'a>, draft: Draft, quota: &ResourceQuota, refused: &[&FailedCreate<'a>]) -> Draft {
    // A resource that has room for each of them may have none for all.
    let by_resource =
        refused.iter().flat_map(|each| demands(cx, each)).flatten().into_grouping_map_by(|each| each.resource);
    let sums = by_resource.reduce(|sum, _, more| Shortage { needed: sum.needed.saturating_add(more.needed), ..sum });
    let sums = sums.into_values().sorted_by_key(|each| each.resource).collect_vec();
    if sums.is_empty() {
        let names = join(exhausted(quota).map(|(name, ..)| name), ", ");
        let namespace = Text::namespace(&quota.metadata.namespace);
        return draft.advise(text!(
            "Raise {} in spec.hard of the ResourceQuota, or remove what namespace {} no longer needs.",
            names,
            namespace
        ));
    }
    let pods = refused.iter().map(|each| pods_lacking(each.workload)).fold(0, i32::saturating_add);
    raise_quota(draft, Command::on("patch", quota.reference()), "/spec/hard", &sums, pods)
}

fn describe(quota: &ResourceQuota) -> Draft {
    let subject = quota.reference();
    let names = join(exhausted(quota).map(|(name, ..)| name), ", ");
    let stops_pods = exhausted(quota).any(|(name, ..)| {
        let is_consumed = name.starts_with("requests.") || name.starts_with("limits.");
        matches!(name, "pods" | "count/pods" | "cpu" | "memory") || (is_consumed && name != "requests.storage")
    });
    let draft = Draft::new(
        subject,
        text!("ResourceQuota {} has no {} left", subject.name, names),
        join(
            exhausted(quota).map(|(name, used, hard)| {
                let allowed = match name {
                    _ if name.contains(['.', '/']) || matches!(name, "cpu" | "memory") => {
                        text!("{} of {}", hard.text, name)
                    }
                    _ => text!("{} {}", hard.text, name),
                };
                text!("The quota allows {}, and usage is at {}.", allowed, used.text)
            }),
            " ",
        ),
    )
    .with_faults(exhausted(quota).map(|(name, ..)| Text::of(name)))
    .severity(if stops_pods { Severity::Medium } else { Severity::Low })
    .verify(Command::on("describe", subject));
    exhausted(quota).fold(draft, |draft, (name, used, hard)| {
        draft.evidence(Text::of(name), text!("{} of {}", used.text, hard.text))
    })
}

#[test]
fn reports_a_full_quota_but_not_a_ban_or_one_with_room() {
    let cluster = cluster(
        "
        - {kind: ResourceQuota, metadata: full, status: {hard: {pods: 9, requests.cpu: 2}, used: {pods: 4, requests.cpu: 2000m}}}
        - {kind: ResourceQuota, metadata: ban, status: {hard: {services.nodeports: 0}, used: {services.nodeports: 0}}}
        - {kind: ResourceQuota, metadata: roomy, status: {hard: {limits.memory: 1Gi}, used: {limits.memory: 1000Mi}}}
        - {kind: ResourceQuota, metadata: manifest, spec: {hard: {pods: 1}}}",
    );
    assert_eq!(summary(&cluster, &CHECK), ["full: ResourceQuota full has no requests.cpu left"]);
}

#[test]
fn one_patch_fits_all_refused_workloads_however_much_they_ask() {
    let refused = |name, cpu, replicas| {
        let refusal = "is forbidden: exceeded quota: q, requested: pods=1, used: pods=3, limited: pods=3";
        format!(
            "{{kind: Deployment, metadata: {name},
              spec: {{replicas: {replicas}, template: {{spec: {{containers: [{{resources: {{requests: {{cpu: '{cpu}'}}}}}}]}}}}}},
              status: {{conditions: [{{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: '{refusal}'}}]}}}}"
        )
    };
    let with_workloads = Check { reads: CHECK.reads.uses(&[Kind::Deployment]), ..CHECK };
    let quota = "{kind: ResourceQuota, metadata: q, status: {hard: {pods: 3, requests.cpu: 4}, used: {pods: 3, requests.cpu: 3}}}";
    for (cpu, replicas, raised) in [("1", 1, "5"), ("2", 1, "6"), ("1e27", i32::MAX, "19807040619342712359383728133")] {
        let cluster = cluster_of(&[quota, &refused("a", cpu, replicas), &refused("b", "1", 1)]);
        let fix = cluster.drafts(&with_workloads)[0].fix.to_string();
        assert!(fix.contains(&format!(r#""replace","path":"/spec/hard/requests.cpu","value":"{raised}""#)), "{fix}");
    }
}
