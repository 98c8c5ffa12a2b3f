use std::collections::BTreeSet;

use itertools::Itertools;

use super::denial_fix::Denied;
use super::pod_security_fix::meet_pod_security;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::Denial;
use crate::control_plane::admission::pod_security::{
    ENFORCE_LABEL, Level, LevelVersion, ON_BY_DEFAULT_FROM, Violation,
};
use crate::control_plane::admission::quota::Usage;
use crate::control_plane::admission::scc::{SccDenial, Verdict};
use crate::diagnosis::failed_create::FAILED_CREATE;
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::refusal::pod_violating;
use crate::diagnosis::scc_review::Review;
use crate::model::minor_version;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ADMISSION_WILL_REFUSE,
    severity: Severity::High,
    reads: Reads::needs(&[Kind::PODS_AND_WORKLOADS])
        .uses(super::CONSULTED)
        .events(&[FAILED_CREATE])
        .flags(&[Flag::AssumePodSecurity]),
    manual: Manual {
        finds: "If a workload's pods were replaced, the API server would refuse some or all of the new ones. The \
                finding names the reason. That can be a ServiceAccount, PriorityClass or RuntimeClass that no longer \
                exists, or a node selector that conflicts with that of the namespace or RuntimeClass. It can also be a \
                LimitRange, the SCCs, the Pod Security level or a ResourceQuota. The quota that the workload's current \
                pods use is counted as free. With `--assume-pod-security LEVEL`, namespaces without an `enforce` label \
                are checked as if they enforced that level. In a manifest, the name of a ServiceAccount, PriorityClass \
                or RuntimeClass is reported as `medium` if it looks like a typo for one in the input.",
        why: "Admission applies only to new pods. The workload keeps running until the next drain, rollout or \
              eviction, so the outage can come weeks after its cause.",
        expected: "Every workload can replace its pods.",
        fix: "Restore the missing object, change the pod template to meet the policy, or change the policy.",
        limits: "Webhooks, ValidatingAdmissionPolicies and ClusterResourceQuotas are not evaluated. The API server's \
                 default Pod Security level and its exemptions cannot be read. Fields and containers that mutating \
                 admission added to the workload's newest pod are assumed to be added again. If an OpenShift dump \
                 lacks the SCCs or their grants, an unset field is not reported, because an SCC may fill it in. The \
                 check skips workloads that are scaled to zero, suspended or finished, and running pods that nothing \
                 would recreate.",
    },
    run,
};

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let assumed = cx.settings.assumed_pod_security;
    let knows = |kind: &Kind| cx.inventory.coverage.kinds.contains_key(kind) || !cx.inventory.of_kind(*kind).is_empty();
    if assumed.is_none() && !super::CONSULTED.iter().filter(|kind| **kind != Kind::Pod).any(knows) {
        return cx.skip(
            "The input has no Namespaces, ServiceAccounts or other objects that admission consults. To check against \
             a Pod Security level anyway, pass --assume-pod-security.",
        );
    }
    let (usage, mut unknown) = (Usage::new(cx.inventory), BTreeSet::new());
    let mut try_it = |next: &NextPod<'a>| {
        let policy = LevelVersion::of_namespace(cx.inventory, destination(cx, next.subject), assumed);
        unknown.extend(policy.is_none().then_some(next.subject.namespace));
        let draft = judge(cx, &usage, next, policy);
        if draft.is_none() && next.is_applied() && !next.subject.is(Kind::CronJob) {
            usage.replace(next.subject.namespace, &next.mutated(cx).spec, next.copies, &next.replaced);
        }
        draft
    };
    // Manifests share the quota. One that does not fit at first may do so once another has shrunk.
    let (mut drafts, mut again) = (Vec::new(), Vec::new());
    for next in cx.next_pods().filter(|next| !cx.refused().contains_key(&next.subject)) {
        match try_it(&next) {
            Some(_) if next.is_applied() => again.push(next),
            draft => drafts.extend(draft),
        }
    }
    drafts.extend(again.iter().filter_map(try_it));
    drafts.extend(misspelt_pod_references(cx, &[Kind::ServiceAccount, Kind::PriorityClass, Kind::RuntimeClass]));
    let is_laxer = |each: &&Namespace| {
        each.metadata.labels.get(ENFORCE_LABEL).is_some_and(|level| Some(Level::named(level)) < assumed)
    };
    let laxer = list_some(cx.all::<Namespace>().filter(is_laxer).map(|each| each.reference().name_text()), 3);
    if !laxer.is_empty() {
        cx.not_examined(text!(
            "--assume-pod-security {} was not applied to namespaces whose label enforces a lower level: {}.",
            assumed,
            laxer
        ));
    }
    let minor = cx.inventory.origin.version.as_deref().and_then(minor_version);
    if !unknown.is_empty() && minor.is_none_or(|minor| minor >= ON_BY_DEFAULT_FROM) {
        cx.note(text!(
            "Pod Security was not checked in {} for which the input shows no enforce label.",
            count(unknown.len(), "namespace")
        ));
    }
    drafts
}

/// The strictest Namespace that a kustomization both includes and puts the subject in, or else the subject's own.
fn destination<'a>(cx: &Context<'a>, subject: Ref<'a>) -> &'a str {
    let Some(manifest) = cx.inventory.manifest_of(subject) else { return subject.namespace };
    let named = manifest.source.rendering.namespaces.iter().filter_map(|name| cx.inventory.get::<Namespace>("", name));
    let meets =
        |each: &&Namespace| cx.inventory.manifest_of(each.reference()).is_none_or(|own| own.is_beside(manifest));
    let strictest = named.filter(meets).max_by_key(|each| each.metadata.labels.get(ENFORCE_LABEL).map(Level::named));
    strictest.map_or(subject.namespace, |each| &each.metadata.name)
}

fn judge<'a>(cx: &Context<'a>, usage: &Usage<'a>, next: &NextPod<'a>, policy: Option<LevelVersion>) -> Option<Draft> {
    let review = next.scc_review(cx);
    let verdict = review.as_ref().and_then(Review::certain);
    if verdict.is_none() && next.workload.is_some() && cx.inventory.is_openshift && cx.scc_reviewer().is_some() {
        cx.pass_over(next.subject);
        cx.note(
            "SCC admission was not checked for workloads whose namespace is not in the input, or that depend on a \
             grant which may be missing from it.",
        );
    }
    let admission = next.admitted(cx, usage, verdict);
    let start = |cause: Text, detail| {
        let message = text!("Admission will refuse its next pod. {}", detail);
        Draft::new(next.subject, cause, message)
    };
    let denied = Denied { cx, next, admission: &admission, scc_review: review.as_ref(), start: &start };
    let is_on_amounts = |denial: &Denial<'_>| {
        matches!(denial, Denial::Range(_) | Denial::QuotaUnstated { .. } | Denial::QuotaExceeded(_))
    };
    let denials = admission.denials.iter().filter(|denial| {
        !is_on_amounts(denial) || cx.has_field("resources.requests", "ResourceQuotas were not checked")
    });
    let (early, late): (Vec<_>, Vec<_>) =
        denials.partition(|denial| !matches!(denial, Denial::QuotaUnstated { .. } | Denial::QuotaExceeded(_)));
    let describe =
        |denial: &Denial<'a>| Some(confirm(weigh(cx, next, denied.draft(denial)?, denial)?, next.subject, denial));
    // The newest pod may show a violation that the template does not, so Pod Security is asked in any case.
    let violation = policy.and_then(|policy| pod_security(cx, next, policy, review.as_ref()));
    let mut drafts = early
        .into_iter()
        .filter_map(describe)
        .chain(violation)
        .chain(late.into_iter().filter_map(describe))
        .collect_vec();
    // What is certain comes first.
    drafts.sort_by_key(|draft| draft.max_severity.or(draft.severity).is_some());
    let faults = drafts.iter().flat_map(|draft| draft.faults.clone()).collect_vec();
    let others = join(drafts.iter().skip(1).map(|draft| &draft.cause).unique(), "; ");
    Some(drafts.into_iter().next()?.with_faults(faults).evidence("other obstacles", others))
}

/// `None` if the denial may be the input's, or passes by itself.
fn weigh<'a>(cx: &Context<'a>, next: &NextPod<'a>, draft: Draft, denial: &Denial<'_>) -> Option<Draft> {
    let is_stored = next.workload.is_some() && !next.is_applied();
    match denial {
        Denial::QuotaExceeded(_) if next.lacks_its_pods() => {
            cx.pass_over(next.subject);
            None
        }
        // What uses the quota now may have ended by its next run.
        Denial::QuotaExceeded(excess) if next.subject.is(Kind::CronJob) => {
            let is_lasting = excess.resources.iter().any(|over| over.each > over.hard);
            Some(if is_lasting { draft } else { draft.severity(Severity::Low) })
        }
        // No pod shows whether a webhook fills them in.
        Denial::QuotaUnstated { .. } if is_stored && next.current.is_none() => Some(draft.severity(Severity::Medium)),
        Denial::SelectorConflict { by, .. } if by.is(Kind::Namespace) && next.doubts_namespace_selector(cx) => {
            Some(draft.doubting_namespace_selector())
        }
        _ => Some(draft),
    }
}

/// Adds the object that denies as evidence, and a command that shows both sides.
fn confirm(draft: Draft, subject: Ref<'_>, denial: &Denial<'_>) -> Draft {
    let draft = match denial {
        Denial::Missing(Kind::PriorityClass, _) => draft.at_pod_field("priorityClassName"),
        Denial::Missing(Kind::RuntimeClass, _) => draft.at_pod_field("runtimeClassName"),
        Denial::Missing(..) => draft.at_pod_field("serviceAccountName"),
        Denial::SelectorConflict { .. } => draft.at_pod_field("nodeSelector"),
        Denial::Range(_) | Denial::QuotaUnstated { .. } | Denial::QuotaExceeded(_) => {
            draft.at_pod_field("containers/*/resources")
        }
        Denial::Scc(_) | Denial::PodSecurity => draft,
    };
    let (object, columns) = match denial {
        Denial::Missing(Kind::PriorityClass, name) => {
            (Ref::new(Kind::PriorityClass, "", name), "NEEDS:..priorityClassName")
        }
        Denial::Missing(Kind::RuntimeClass, name) => {
            (Ref::new(Kind::RuntimeClass, "", name), "NEEDS:..runtimeClassName")
        }
        Denial::Missing(kind, name) => (Ref::new(*kind, subject.namespace, name), "NEEDS_ACCOUNT:..serviceAccountName"),
        Denial::SelectorConflict { by, .. } => (*by, "SELECTOR:..nodeSelector,ANNOTATIONS:.metadata.annotations"),
        Denial::Range(fault) => (fault.range, "ASKS:..resources,ALLOWS:.spec.limits"),
        Denial::QuotaUnstated { quota, .. } => (quota.reference(), "ASKS:..resources,COUNTS:.spec.hard"),
        Denial::QuotaExceeded(excess) => {
            (excess.quota.reference(), "ASKS:..resources,ALLOWS:.spec.hard,USED:.status.used")
        }
        Denial::Scc(denial) => return confirm_scc(draft, subject, denial),
        Denial::PodSecurity => return draft,
    };
    draft
        .evidence("depends on", object)
        .verify(Command::get(subject).and(object).columns(columns).words("--ignore-not-found"))
}

fn confirm_scc(draft: Draft, subject: Ref<'_>, denial: &SccDenial<'_>) -> Draft {
    let scc = |name| Ref::new(Kind::SecurityContextConstraints, "", name);
    let (object, columns): (_, Text) = match denial {
        SccDenial::Annotation(_) => {
            (Ref::new(Kind::Namespace, "", subject.namespace), "ANNOTATIONS:.metadata.annotations".into())
        }
        SccDenial::Broken(broken, _) => (scc(broken.name()), "USER:.runAsUser,SELINUX:.seLinuxContext".into()),
        SccDenial::Rejected(_, rejections) => {
            let columns = rejections
                .iter()
                .map(|each| format!("{}:..{}", each.field.to_uppercase(), each.field))
                .unique()
                .join(",");
            (subject, text!("ACCOUNT:..serviceAccountName,{}", Text::wording(&columns)))
        }
        SccDenial::RequiredMissing(_) | SccDenial::NoneUsable(_) => {
            (subject, r"ACCOUNT:..serviceAccountName,REQUIRES:..openshift\.io/required-scc".into())
        }
    };
    let shown = if object == subject {
        Command::beside_grants(subject, &columns)
    } else {
        Command::get(object).columns(columns)
    };
    draft.evidence("depends on", object).verify(shown)
}

fn pod_security<'a>(
    cx: &Context<'a>,
    next: &NextPod<'a>,
    policy: LevelVersion,
    review: Option<&Review<'a>>,
) -> Option<Draft> {
    let namespace = cx.inventory.get::<Namespace>("", destination(cx, next.subject));
    let is_enforced = namespace.is_some_and(|each| each.metadata.labels.has(ENFORCE_LABEL));
    // A pod under the same SCC also shows what webhooks do after it.
    let is_new = |scc: &Scc| cx.index.pods_of(next.subject).iter().all(|pod| pod.scc() != Some(scc.name()));
    let (violations, next_scc) = match review.filter(|each| each.knows_all_grants).map(|each| &each.verdict) {
        Some(Verdict::Admitted(scc, filled))
            if is_new(scc) || next.current.is_some_and(|pod| pod.scc() != Some(scc.name())) =>
        {
            (policy.violations(next.annotations, filled), Some(scc.name()))
        }
        Some(Verdict::Exempt) if cx.index.pods_of(next.subject).is_empty() => {
            (policy.violations(next.annotations, next.spec), None)
        }
        _ => (after_mutation(cx, next, policy), None),
    };
    let fields = violations.iter().map(|violation| violation.field).sorted().dedup();
    let pod = pod_violating(fields.map(Text::from));
    if violations.is_empty() {
        return None;
    }
    let level = policy.level;
    let message = if is_enforced {
        text!("Its namespace enforces Pod Security {}, so its next pod will be refused.", level)
    } else {
        text!("If its namespace enforced Pod Security {}, its next pod would be refused.", level)
    };
    let shown = next.workload.map_or(next.subject, Workload::reference);
    let draft = Draft::new(next.subject, text!("Pod Security {} will refuse {}", level, pod), message)
        .with_faults(violations.iter().map(|violation| violation.field))
        .evidence("violations", list_some(&violations, 20))
        .at_pod_field(&field_of(next.spec, violations.iter().min_by_key(|violation| violation.value.is_none())?))
        .verify(show_fields(shown, &violations));
    let written = namespace.and_then(|each| cx.inventory.manifest_of(each.reference()));
    let draft = written.into_iter().fold(draft, |draft, manifest| draft.unless_patched(manifest, &[ENFORCE_LABEL]));
    let left_unset = next_scc.filter(|_| violations.iter().any(|violation| violation.value.is_none()));
    let draft = left_unset.into_iter().fold(draft, |draft, scc| {
        (draft.remark(text!("It will get SCC {}, which does not fill in the fields that the level requires.", scc)))
            .caused_by(CheckId::SCC_WILL_CHANGE, next.subject)
    });
    Some(match next.workload {
        Some(workload) => meet_pod_security(draft, workload, &violations),
        None => draft.advise(text!(
            "Correct the listed violations in the pod's manifest, or run it in a namespace whose label {} allows them.",
            Text::from(ENFORCE_LABEL)
        )),
    })
}

/// Where in the pod's spec the violation is.
fn field_of(spec: &PodSpec, Violation { field, container, .. }: &Violation<'_>) -> String {
    let holder = container.map_or_else(String::new, |name| {
        let is_init = spec.init_containers.iter().any(|each| each.name == name);
        format!("{}/{name}/", if is_init { "initContainers" } else { "containers" })
    });
    match *field {
        "hostNetwork" | "hostPID" | "hostIPC" => (*field).to_owned(),
        "hostPath" | "volume type" => "volumes".to_owned(),
        "hostPort" => format!("{holder}ports"),
        _ => format!("{holder}securityContext/{field}"),
    }
}

/// Prints the level that the namespace enforces, and every value that the object has for the fields at fault.
fn show_fields(object: Ref<'_>, violations: &[Violation<'_>]) -> Command {
    let column = |field| match field {
        "probe or lifecycle host" => "HOST:..host".to_owned(),
        "volume type" => "VOLUMES:..volumes".into(),
        _ => format!("{}:..{field}", field.to_uppercase()),
    };
    let columns = violations.iter().map(|violation| violation.field).unique().map(column).join(",");
    let level = format!("ENFORCED:.metadata.labels.{}", ENFORCE_LABEL.replace('.', r"\."));
    let namespace = if object.namespace.is_empty() { "default" } else { object.namespace };
    Command::get(object)
        .and(Ref::new(Kind::Namespace, "", namespace))
        .columns(Text::wording(&format!("{level},{columns}")))
}

/// Pod Security sees a pod after SCCs and webhooks have changed it. The newest pod shows what they do.
fn after_mutation<'a>(cx: &Context<'a>, next: &NextPod<'a>, policy: LevelVersion) -> Vec<Violation<'a>> {
    let mut violations = policy.violations(next.annotations, next.spec);
    let newest = cx.index.pods_of(next.subject).iter().max_by_key(|pod| pod.metadata.creation_timestamp);
    match (next.workload, newest) {
        (Some(_), Some(pod)) => {
            let of_pod = policy.violations(&pod.metadata.annotations, &pod.spec);
            if next.current.is_some_and(|current| std::ptr::eq(current, *pod)) {
                return of_pod;
            }
            // The pod may come from an older template, so it can vouch only for what gets filled in.
            violations.retain(|violation| violation.value.is_some() || of_pod.contains(violation));
        }
        (_, newest) if cx.inventory.is_openshift && newest.is_none_or(|pod| pod.is_manifest()) => {
            violations.retain(|violation| violation.value.is_some());
        }
        _ => {}
    }
    violations
}

#[cfg(test)]
mod tests {
    use super::*;

    const HARDENED: &str = "{securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
        containers: [{name: main, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}";
    const PLAIN: &str = "{containers: [{name: main}]}";

    fn cluster(namespace: &str, template: &str, pod: Option<&str>) -> TestCluster {
        let pod = pod.map(|spec| {
            format!(
                "- {{kind: Pod, spec: {spec}, metadata: {{namespace: shop, name: db-0, uid: a,
                     ownerReferences: [{{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}}]}}}}"
            )
        });
        TestCluster::new(&format!(
            "- {{kind: Namespace, metadata: {{name: shop, {namespace}}}}}\n\
             - {{kind: StatefulSet, metadata: {{namespace: shop, name: db}}, spec: {{template: {{spec: {template}}}}},
                 status: {{replicas: 1, updatedReplicas: 1}}}}\n{}",
            pod.unwrap_or_default()
        ))
    }

    #[test]
    fn judges_the_pod_as_mutation_leaves_it() {
        let restricted = "labels: {pod-security.kubernetes.io/enforce: restricted}";
        let on_openshift = format!("{restricted}, annotations: {{openshift.io/sa.scc.uid-range: 5000/10}}");
        for (namespace, template, pod, is_refused) in [
            (restricted, PLAIN, Some(PLAIN), true),
            (restricted, PLAIN, None, true),
            (restricted, HARDENED, Some(PLAIN), true),
            (restricted, PLAIN, Some(HARDENED), false),
            (&on_openshift, PLAIN, None, false),
            (&on_openshift, "{hostPID: true}", None, true),
            ("labels: {pod-security.kubernetes.io/warn: restricted}", PLAIN, Some(PLAIN), false),
        ] {
            assert_eq!(
                cluster(namespace, template, pod).drafts(&CHECK).len(),
                usize::from(is_refused),
                "{template} {pod:?}"
            );
        }
    }

    #[test]
    fn an_assumed_level_applies_only_where_none_is_enforced() {
        for (labels, expected) in [("labels: {}", 1), ("labels: {pod-security.kubernetes.io/enforce: privileged}", 0)] {
            let mut cluster = cluster(labels, "{hostNetwork: true}", None);
            cluster.settings.assumed_pod_security = Some(Level::Baseline);
            assert_eq!(cluster.drafts(&CHECK).len(), expected);
            assert_eq!(cluster.outcome(&CHECK).not_examined.len(), 1 - expected);
        }
    }

    #[test]
    fn each_step_of_the_chain_is_told_from_its_look_alike() {
        let requesting = "containers: [{name: main, resources: {requests: {memory: 2Gi}}}]";
        let range =
            |item| format!("{{kind: LimitRange, metadata: bounds, spec: {{limits: [{{type: Container, {item}}}]}}}}");
        let quota = |spec| format!("{{kind: ResourceQuota, metadata: budget, spec: {{{spec}}}}}");
        let class = |kind, name, more| format!("{{kind: {kind}, metadata: {name}, {more}}}");
        let runtime = |pool| class("RuntimeClass", "vm", format!("scheduling: {{nodeSelector: {{pool: {pool}}}}}"));
        let priority = |name| class("PriorityClass", name, String::new());
        for (template, refusing, admitting, cause) in [
            ("priorityClassName: gold", priority("silver"), priority("gold"), "PriorityClass gold does not exist"),
            ("runtimeClassName: vm", priority("vm"), runtime("vm"), "RuntimeClass vm does not exist"),
            (
                "runtimeClassName: vm, nodeSelector: {pool: a}",
                runtime("vm"),
                runtime("a"),
                "the node selector conflicts with that of RuntimeClass vm",
            ),
            (
                requesting,
                range("default: {memory: 1Gi}"),
                range("default: {memory: 2Gi}"),
                "the default memory limit of LimitRange bounds is below the request",
            ),
            (
                requesting,
                range("min: {memory: 3Gi}"),
                range("min: {memory: 1Gi}"),
                "the pod is below the memory minimum of LimitRange bounds",
            ),
            (
                requesting,
                quota("hard: {limits.memory: 9Gi}"),
                quota("hard: {limits.memory: 9Gi}, scopes: [Terminating]"),
                "ResourceQuota budget requires requests or limits that are not set",
            ),
            (
                requesting,
                quota("hard: {memory: 3Gi}"),
                quota("hard: {memory: 4Gi}"),
                "ResourceQuota budget has no room for more pods",
            ),
        ] {
            let set = format!(
                "{{kind: StatefulSet, metadata: db, spec: {{replicas: 2, template: {{spec: {{{template}}}}}}}}}"
            );
            let pods = ["db-0", "db-1"].map(|name| pod(name, &format!("spec: {{{template}}}, {READY}"))).join(", ");
            assert_eq!(summary(&cluster_of(&[&set, &pods, &refusing]), &CHECK), [format!("db: {cause}")]);
            assert_eq!(summary(&cluster_of(&[&set, &pods, &admitting]), &CHECK), [""; 0], "{admitting}");
        }
    }

    #[test]
    fn a_quota_is_not_judged_without_the_pods_that_use_it() {
        let set = "{kind: StatefulSet, metadata: db, spec: {replicas: 3}, status: {replicas: 3, updatedReplicas: 3}}";
        let cluster =
            cluster_of(&[set, "{kind: ResourceQuota, metadata: budget, status: {hard: {pods: 5}, used: {pods: 3}}}"]);
        assert!(cluster.drafts(&CHECK).is_empty() && passed_over(&cluster, &CHECK) == ["db"]);
    }

    #[test]
    fn an_injected_container_is_not_corrected_in_the_template() {
        let stated = "{name: main, resources: {limits: {cpu: 1}}}";
        let cluster = cluster_of(&[
            &format!(
                "{{kind: StatefulSet, metadata: db, spec: {{template: {{spec: {{containers: [{stated}]}}}}}}, status: {{replicas: 1, updatedReplicas: 1}}}}"
            ),
            &pod(
                "db-0",
                &format!(
                    "spec: {{containers: [{stated}, {{name: proxy, resources: {{limits: {{cpu: 2}}}}}}]}}, {READY}"
                ),
            ),
            "{kind: LimitRange, metadata: bounds, spec: {limits: [{type: Container, max: {cpu: 1}}]}}",
        ]);
        let draft = &cluster.drafts(&CHECK)[0];
        assert!(
            draft.message.contains("Container proxy is not in the template")
                && !draft.fix.to_string().contains("kubectl"),
            "{draft:#?}"
        );
    }

    #[test]
    fn pod_security_is_not_missed_on_a_server_that_predates_it() {
        let is_noted = |version| {
            let notes = cluster("labels: {}", "{}", None).version(version).outcome(&CHECK).notes;
            notes.iter().any(|note| note.contains("Pod Security"))
        };
        assert_eq!(["v1.21.1+38b3ecc", "v1.23.0"].map(is_noted), [false, true]);
    }

    #[test]
    fn a_service_account_is_missing_only_if_all_were_read() {
        let cluster = cluster("labels: {}", "{serviceAccountName: runner}", None);
        assert_eq!(cluster.drafts(&CHECK)[0].cause, "ServiceAccount runner does not exist");
        assert!(cluster.partial(Kind::ServiceAccount).drafts(&CHECK).is_empty());
    }
}
