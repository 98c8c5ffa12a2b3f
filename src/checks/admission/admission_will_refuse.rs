use std::collections::BTreeSet;

use itertools::Itertools;

use super::pod_security_fix::{meet_pod_security, provide_account};
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::pod_security::{ENFORCE_LABEL, Level, LevelVersion, Violation};
use crate::diagnosis::failed_create::FAILED_CREATE;

pub(crate) const CHECK: Check = Check {
    id: CheckId::ADMISSION_WILL_REFUSE,
    severity: Severity::High,
    reads: Reads::needs(&[Kind::PODS_AND_WORKLOADS])
        .uses(&[Kind::Namespace, Kind::ServiceAccount])
        .events(&[FAILED_CREATE])
        .flags(&[Flag::AssumePodSecurity]),
    manual: Manual {
        finds: "A workload's next pod would be refused. It violates the Pod Security level and version that its \
                namespace enforces, or its service account no longer exists. `--assume-pod-security LEVEL` judges \
                namespaces without an `enforce` label as if they had one.",
        why: "Admission judges only new pods. The workload runs on until the next drain, rollout or eviction, and \
              the outage comes weeks after its cause.",
        expected: "Every workload can replace its pods.",
        fix: "Bring the template up to the level, move the workload to a namespace that allows it, or create the \
              service account.",
        limits: "The API server's default level and its exemptions cannot be read. What the newest pod shows to be \
                 filled in or injected by a mutating step is taken into account; on OpenShift a workload without pods \
                 is assumed to get what SCC admission fills in. Left out are workloads that are scaled to zero, \
                 suspended or finished, and running pods that nothing would recreate.",
    },
    run,
};

/// What the next pod of a subject will be made from.
struct NextPod<'a> {
    subject: Ref<'a>,
    /// `None` if only a pod of it was read.
    workload: Option<Workload<'a>>,
    annotations: &'a Labels,
    spec: &'a PodSpec,
}

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let assumed = cx.settings.assumed_pod_security;
    let knows = |kind: Kind| cx.inventory.coverage.kinds.contains_key(&kind) || !cx.inventory.of_kind(kind).is_empty();
    if assumed.is_none() && !knows(Kind::Namespace) && !knows(Kind::ServiceAccount) {
        return cx.skip(
            "Neither namespaces nor service accounts were collected; --assume-pod-security names a level to judge by.",
        );
    }
    let no_labels = Labels::default();
    let mut unknown = BTreeSet::new();
    let mut drafts = Vec::new();
    for next in next_pods(cx).filter(|next| !cx.refused().contains_key(&next.subject)) {
        let namespace = cx.inventory.get::<Namespace>("", next.subject.namespace).map(|each| &each.metadata);
        if namespace.is_some_and(ObjectMeta::is_terminating) {
            continue;
        }
        let labels = namespace.map_or(&no_labels, |metadata| &metadata.labels);
        let assumed =
            assumed.filter(|_| namespace.is_some() || cx.inventory.coverage.of(Kind::Namespace).failures.is_empty());
        let policy = LevelVersion::enforced(labels, assumed, cx.inventory.origin.version.as_deref());
        unknown.extend(policy.is_none().then_some(next.subject.namespace));
        let violation = policy.and_then(|policy| pod_security(cx, &next, policy, labels.has(ENFORCE_LABEL)));
        drafts.extend(match (missing_account(cx, &next), violation) {
            (Some(account), Some(violation)) => {
                let faults = [&account.faults[..], &violation.faults].concat();
                // What is certain comes first.
                let (first, other) =
                    if account.max_severity.is_some() { (violation, account) } else { (account, violation) };
                Some(first.with_faults(faults).evidence("it also fails", &other.cause))
            }
            (account, violation) => account.or(violation),
        });
    }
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
    if !unknown.is_empty() {
        cx.note(text!(
            "Pod Security was not judged in {} without a known enforce label, as the server's default cannot be read.",
            count(unknown.len(), "namespace")
        ));
    }
    drafts
}

fn next_pods<'a>(cx: &Context<'a>) -> impl Iterator<Item = NextPod<'a>> {
    let templates =
        cx.index.templates().filter(|(_, workload)| !workload.is_dormant()).map(|(subject, workload)| NextPod {
            subject,
            workload: Some(workload),
            annotations: &workload.template.metadata.annotations,
            spec: &workload.template.spec,
        });
    let pods = cx.index.pods_by_subject().iter().filter(|(subject, _)| cx.index.workload(**subject).is_none());
    let pods = pods.filter_map(|(subject, pods)| {
        let pod = pods.iter().filter(|pod| pod.is_active()).max_by_key(|pod| pod.metadata.creation_timestamp)?;
        let has_successor = pod.is_manifest() || (pod.metadata.controller().is_some() && !pod.is_mirror());
        has_successor.then_some(NextPod {
            subject: *subject,
            workload: None,
            annotations: &pod.metadata.annotations,
            spec: &pod.spec,
        })
    });
    templates.chain(pods)
}

fn missing_account(cx: &Context<'_>, next: &NextPod<'_>) -> Option<Draft> {
    let (namespace, account) = (next.subject.namespace, next.spec.account());
    // A controller puts `default` back at once.
    let absence = cx
        .absence_of(Kind::ServiceAccount, namespace, account)
        .filter(|_| account != "default" && !namespace.is_empty())?;
    let cause = text!("service account {} {}", account, Text::from(absence.phrase()));
    let draft = Draft::new(next.subject, cause.clone(), text!("Its next pod will be refused, because its {}.", cause))
        .with_faults([text!("service account {}", account)])
        .by_absence(absence)
        .evidence("service account", account)
        .verify(
            Command::get(next.subject)
                .and(Ref::new(Kind::ServiceAccount, namespace, account))
                .columns("NEEDS_ACCOUNT:..serviceAccountName")
                .words("--ignore-not-found"),
        );
    Some(provide_account(draft, namespace, account))
}

fn pod_security<'a>(cx: &Context<'a>, next: &NextPod<'a>, policy: LevelVersion, is_enforced: bool) -> Option<Draft> {
    let violations = after_mutation(cx, next, policy);
    let fields = join(violations.iter().map(|violation| violation.field).sorted().dedup().map(Text::from), ", ");
    if fields.is_empty() {
        return None;
    }
    let level = policy.level;
    let message = if is_enforced {
        text!("Its namespace enforces Pod Security {}, so its next pod will be refused for {}.", level, fields)
    } else {
        text!("If its namespace enforced Pod Security {}, its next pod would be refused for {}.", level, fields)
    };
    let shown = next.workload.map_or(next.subject, Workload::reference);
    let draft = Draft::new(next.subject, text!("Pod Security {} will refuse {}", level, fields), message)
        .with_faults(violations.iter().map(|violation| violation.field))
        .evidence("violations", list_some(&violations, 10))
        .verify(show_fields(shown, &violations));
    Some(match next.workload {
        Some(workload) => meet_pod_security(draft, workload, &violations),
        None => draft.advise(text!(
            "Correct {} where the pod is defined, or run it in a namespace whose label {} allows it.",
            fields,
            Text::from(ENFORCE_LABEL)
        )),
    })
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
        (Some(workload), Some(pod)) => {
            let of_pod = policy.violations(&pod.metadata.annotations, &pod.spec);
            let replicas = workload.replicas();
            let is_current =
                replicas.existing > 0 && replicas.updated >= replicas.existing && !workload.is_from_manifest();
            if is_current && pod.is_active() {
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
    fn a_service_account_is_missing_only_if_all_were_read() {
        let cluster = cluster("labels: {}", "{serviceAccountName: runner}", None);
        assert_eq!(cluster.drafts(&CHECK)[0].cause, "service account runner does not exist");
        assert!(cluster.partial(Kind::ServiceAccount).drafts(&CHECK).is_empty());
    }
}
