use itertools::Itertools;

use super::denial_fix::Denied;
use super::refusal_fix::RefusalFixes;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::quota::Usage;
use crate::control_plane::admission::scc::Verdict;
use crate::diagnosis::failed_create::{FAILED_CREATE, FailedCreate};
use crate::diagnosis::refusal::{Refusal, RefusedBy};
use crate::inventory::Replicas;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ADMISSION_REFUSED,
    severity: Severity::High,
    reads: Reads::needs(&[Kind::WORKLOADS]).uses(super::CONSULTED).events(&[FAILED_CREATE]),
    manual: Manual {
        finds: "A workload has too few pods, or its rollout is stuck, because the API server refuses to create its \
                pods. The finding names the policy, the refused fields and the ServiceAccount. It recognises refusals \
                by Pod Security, PodSecurityPolicies, SCCs, ResourceQuotas, LimitRanges, webhooks and \
                ValidatingAdmissionPolicies. It also recognises conflicting node selectors, and a missing \
                ServiceAccount, PriorityClass or RuntimeClass. It is `critical` if the workload has no pod left.",
        why: "A refused pod never exists, so there is nothing to describe and no log. The only trace is a condition or \
              a short-lived event on its controller.",
        expected: "Every workload has the pods that it asks for.",
        fix: "Change the template so that the policy admits it, or change what the policy allows for its \
              ServiceAccount or namespace.",
        limits: "StatefulSets, DaemonSets, Jobs and CronJobs record refusals only in events, so nothing is found for \
                 them if the input has no events. A controller waits up to 17 minutes between retries, so a workload \
                 can still be short of pods, and be reported, for that long after you fix the cause. A refused pod \
                 that has no controller leaves no trace, and cannot be found.",
    },
    run,
};

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let (fixes, usage) = (RefusalFixes::new(cx), Usage::new(cx.inventory));
    let draft = |(subject, refused): (&Ref<'a>, &FailedCreate<'a>)| {
        let (top, refusal) = (cx.index.workload(*subject).unwrap_or(refused.workload), &refused.refusal);
        let start = |cause, detail| start(*subject, top, refused, cause, detail);
        let next = cx.next_pod(*subject, top);
        let review = next.scc_review(cx);
        // The refusal itself proves that no grant is missing from the input.
        let verdict = review
            .as_ref()
            .and_then(|each| if refusal.by == RefusedBy::Scc { Some(&each.verdict) } else { each.certain() });
        let admission = next.admitted(cx, &usage, verdict);
        let denied = Denied { cx, next: &next, admission: &admission, scc_review: review.as_ref(), start: &start };
        let draft = worked_out(&denied, refusal).unwrap_or_else(|| {
            fixes.add(link(cx, start(refusal.cause(), Text::default()), subject.namespace, refusal), top, refused)
        });
        // The server stops at the first denial, so these would come to light only one by one.
        let later = admission
            .denials
            .iter()
            .filter(|denial| RefusedBy::from(*denial) != refusal.by)
            .filter_map(|denial| denied.draft(denial));
        let later =
            later.filter(|each| each.max_severity.is_none() && cx.inventory.coverage.has_field("resources.requests"));
        draft
            .with_faults(refusal.faults())
            .evidence("next obstacle", join(later.map(|each| each.finding.cause).unique(), "; "))
    };
    cx.analysis().refused().iter().map(draft).collect()
}

fn start<'a>(subject: Ref<'a>, top: Workload<'a>, refused: &FailedCreate<'a>, cause: Text, detail: Text) -> Draft {
    let FailedCreate { workload, refusal, time, event_about } = refused;
    let replicas = if subject.is(Kind::CronJob) { workload.replicas() } else { top.replicas() };
    let account = workload.template.spec.account();
    // Only these policies are granted to an account.
    let is_by_account = matches!(refusal.by, RefusedBy::Scc | RefusedBy::PodSecurityPolicy);
    let detail =
        if is_by_account && detail.is_empty() { text!("Its pods run as ServiceAccount {}.", account) } else { detail };
    let message = text!("{}. {}", symptom(*workload, replicas), detail);
    let condition = r#"{.status.conditions[?(@.type=="ReplicaFailure")].message}"#;
    let draft = Draft::new(subject, cause, message)
        .severity(if replicas.existing == 0 { Severity::Critical } else { Severity::High })
        .evidence("error", refusal.message)
        .evidence("service account", account)
        .evidence("last seen", time.if_set())
        .related(Some(workload.reference()).filter(|child| *child != subject))
        .verify(Command::get(workload.reference()).jsonpath(condition));
    if event_about.is_some() { draft.only_in_events().verify(Command::pod_counts(workload.reference())) } else { draft }
}

/// The finding, if the objects say more of this refusal than its message does.
fn worked_out(denied: &Denied<'_, '_>, refusal: &Refusal<'_>) -> Option<Draft> {
    let kind = match refusal.by {
        RefusedBy::MissingAccount => Kind::ServiceAccount,
        RefusedBy::MissingPriorityClass => Kind::PriorityClass,
        RefusedBy::MissingRuntimeClass => Kind::RuntimeClass,
        // Its message has the figures, and may be about the extra pod of a rollout.
        RefusedBy::QuotaExceeded => return None,
        RefusedBy::Scc if let Some(Verdict::Admitted(scc, _)) = denied.scc_review.map(|each| &each.verdict) => {
            let draft =
                (denied.start)(refusal.cause(), text!("SCC {} would admit its pod template as it is now.", scc.name()));
            return Some(draft.advise(
                "If the template or a grant has just been corrected, its controller tries again within 17 minutes. \
                 Otherwise a webhook adds the refused fields: look at sidecar injection.",
            ));
        }
        by => return denied.draft(denied.admission.denials.iter().find(|denial| RefusedBy::from(*denial) == by)?),
    };
    let namespace = if kind.is_namespaced() { denied.next.subject.namespace } else { "" };
    let is_missing = denied.cx.inventory.object(kind, namespace, refusal.name).is_none();
    is_missing.then(|| denied.for_missing(Ref::new(kind, namespace, refusal.name), Absence::Proven))
}

/// The refusal names its webhook or quota. A quota is its cause only if it is used up in a resource that was asked for.
/// Webhooks are not declared: they matter only if the check that reports them runs, and that has them read.
fn link(cx: &Context<'_>, draft: Draft, namespace: &str, refusal: &Refusal<'_>) -> Draft {
    match refusal.by {
        RefusedBy::WebhookUnreachable => under_webhook(cx, draft, refusal.name),
        RefusedBy::QuotaExceeded => {
            let is_named = |resource: &str| refusal.detail.split([' ', ',', '=']).any(|word| word == resource);
            let quota = cx.inventory.get::<ResourceQuota>(namespace, refusal.name);
            let full = quota.filter(|quota| exhausted(quota).any(|(resource, ..)| is_named(resource)));
            full.into_iter().fold(draft, |draft, quota| draft.caused_by(CheckId::QUOTA_EXHAUSTED, quota.reference()))
        }
        _ => draft,
    }
}

fn symptom(workload: Workload<'_>, Replicas { wanted, existing, .. }: Replicas) -> Text {
    match workload.kind() {
        Kind::CronJob => "Admission refuses the Jobs that it tries to create".into(),
        _ if existing == 0 && wanted > 0 => {
            text!("It wants {} but has none, because admission refuses to create any", count(wanted, "pod"))
        }
        _ if existing < wanted => {
            text!(
                "It wants {} but has only {}, because admission refuses to create more",
                count(wanted, "pod"),
                existing
            )
        }
        _ => "Its rollout is stuck, because admission refuses to create the new pods".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUOTA: &str = "exceeded quota: budget, requested: limits.memory=512Mi,pods=1, used: limits.memory=1Gi,pods=2, limited: limits.memory=1Gi,pods=2";

    fn event(kind: &str, name: &str, text: &str) -> String {
        format!(
            "- {{apiVersion: events.k8s.io/v1, kind: Event, metadata: {{name: {name}.1}}, type: Warning, reason: FailedCreate,
                 regarding: {{kind: {kind}, name: {name}, uid: now}}, note: '{text}', eventTime: '2026-12-01T11:50:00.000000Z'}}\n"
        )
    }

    fn refused_deployment(name: &str, template: &str, status: &str, text: &str) -> String {
        format!(
            "- {{kind: Deployment, metadata: {{name: {name}}}, spec: {{replicas: 4, template: {{spec: {template}}}}},
                 status: {{{status}, conditions: [{{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: '{text}'}}]}}}}\n"
        )
    }

    #[test]
    fn severity_and_fix_follow_what_is_missing() {
        let objects = refused_deployment("half", "{}", "replicas: 2", QUOTA)
            + &refused_deployment("none", "{}", "replicas: 0", "odd");
        let drafts = TestCluster::new(&objects).partial(Kind::ResourceQuota).drafts(&CHECK);
        assert_eq!([drafts[0].severity, drafts[1].severity], [Some(Severity::High), Some(Severity::Critical)]);
        assert!(
            drafts[0].fix.to_string().contains(r#"{"op":"replace","path":"/spec/hard/limits.memory","value":"2Gi"}"#)
        );
    }

    #[test]
    fn the_controllers_error_is_quoted_once_and_whole() {
        let error = r#"pods "web-" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true), hostPort (container "a" uses hostPort 1), privileged (container "a")"#;
        let draft = TestCluster::new(&refused_deployment("web", "{}", "replicas: 0", error)).drafts(&CHECK).remove(0);
        assert_eq!(
            draft.cause,
            "Pod Security baseline refuses the pod (violations: host namespaces, hostPort and 1 more)"
        );
        assert_eq!(draft.message, "It wants 4 pods but has none, because admission refuses to create any.");
        assert_eq!(draft.evidence[0].value, error);
    }

    #[test]
    fn a_quota_that_has_been_raised_since_is_never_lowered() {
        let quota = "- {kind: ResourceQuota, metadata: {name: budget}, status: {hard: {limits.memory: 9Gi, pods: '50'}, used: {limits.memory: 1Gi, pods: '30'}}}";
        let draft =
            &TestCluster::new(&(refused_deployment("half", "{}", "replicas: 2", QUOTA) + quota)).drafts(&CHECK)[0];
        assert!(
            draft.fix.to_string().starts_with("The ResourceQuota has room now.")
                && !draft.fix.to_string().contains("kubectl")
        );
    }

    #[test]
    fn a_quota_that_the_namespace_lacks_is_not_patched_there() {
        let fix =
            TestCluster::new(&refused_deployment("half", "{}", "replicas: 2", QUOTA)).drafts(&CHECK)[0].fix.to_string();
        assert!(
            fix.contains("kubectl patch clusterresourcequota/budget") && fix.contains("/spec/quota/hard/pods"),
            "{fix}"
        );
    }

    #[test]
    fn a_sibling_without_the_refused_access_does_not_lend_its_account() {
        let text = "unable to validate against any security context constraint: [provider restricted: .spec.securityContext.hostNetwork: Invalid value]";
        let objects = refused_deployment("web", "{hostNetwork: true, hostPID: true}", "replicas: 0", text)
            + "- {kind: Deployment, metadata: {name: vault}, spec: {template: {spec: {serviceAccountName: vault, hostPID: true}}},
                  status: {replicas: 1, updatedReplicas: 1}}";
        assert!(!TestCluster::new(&objects).drafts(&CHECK)[0].fix.to_string().contains("vault"));
    }

    #[test]
    fn names_a_healthy_sibling_that_has_the_same_access_under_another_account() {
        let text = "unable to validate against any pod security policy: [spec.securityContext.hostNetwork: Invalid value: true]";
        let objects = refused_deployment("hook", "{hostNetwork: true}", "replicas: 0", text)
            + "- {kind: Deployment, metadata: {name: idle}, spec: {template: {spec: {serviceAccountName: idle}}}, status: {replicas: 1, updatedReplicas: 1}}\n\
               - {kind: Deployment, metadata: {name: scheduler}, spec: {template: {spec: {serviceAccountName: admin, hostNetwork: true}}},
                  status: {replicas: 1, updatedReplicas: 1}}";
        let draft = &TestCluster::new(&objects).drafts(&CHECK)[0];
        assert!(draft.message.contains("Its pods run as ServiceAccount default."));
        assert!(
            draft.message.contains("Deployment scheduler")
                && draft.fix.to_string().contains(r#""serviceAccountName":"admin""#),
            "{draft:#?}"
        );
    }

    #[test]
    fn an_event_counts_only_while_nothing_disproves_it() {
        let set = |name: &str, uid: &str, replicas: u8| {
            format!(
                "- {{kind: StatefulSet, metadata: {{name: {name}, uid: {uid}}}, spec: {{replicas: 3}}, status: {{replicas: {replicas}}}}}\n"
            ) + &event("StatefulSet", name, &format!("create Pod {name}-0 in StatefulSet {name} failed error: {QUOTA}"))
        };
        let pod = "- {kind: Pod, metadata: {name: starting-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: starting}]}}";
        let objects = [
            set("short", "now", 0),
            set("recovered", "now", 3),
            set("recreated", "later", 0),
            set("starting", "now", 1),
        ];
        assert_eq!(TestCluster::new(&(objects.concat() + pod)).subjects(&CHECK), ["StatefulSet/short"]);
    }

    #[test]
    fn a_childs_refusal_is_reported_on_its_top_owner() {
        let objects = "\
- {kind: CronJob, metadata: {name: backup}}
- {kind: Job, metadata: {name: backup-1, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup}]}}
- {kind: DeploymentConfig, metadata: {name: shop}, status: {replicas: 1}}
- {kind: ReplicationController, metadata: {name: shop-2, annotations: {openshift.io/deployment-config.name: shop}}}
"
        .to_owned()
            + &event("Job", "backup-1", QUOTA)
            + &event("ReplicationController", "shop-2", QUOTA);
        assert_eq!(TestCluster::new(&objects).subjects(&CHECK), ["CronJob/backup", "DeploymentConfig/shop"]);
    }
}
