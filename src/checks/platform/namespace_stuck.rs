use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::diagnosis::refusal::{Refusal, RefusedBy};

pub(crate) const CHECK: Check = Check {
    id: CheckId::NAMESPACE_STUCK,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::Namespace]]).uses(&[
        Kind::Pod,
        Kind::Job,
        Kind::APIService,
        Kind::Service,
        Kind::ValidatingWebhookConfiguration,
        Kind::MutatingWebhookConfiguration,
    ]),
    manual: Manual {
        finds: "A namespace is still Terminating 10 minutes after it was deleted.",
        why: "Its name cannot be used again, and what is left in it keeps its volumes, load balancers and quota.",
        expected: "A deleted namespace is gone once its pods have stopped.",
        fix: "Repair what the namespace's conditions name: an unavailable API, an admission or conversion webhook, or \
              the controller that owns a finalizer. Do not remove the namespace's own finalizer, because that leaves \
              its objects behind where nobody sees them. Do not remove `kubernetes.io/pvc-protection` either, which \
              goes away by itself once no pod uses the claim.",
        limits: "The check relies on the namespace's conditions, and does not list the objects that remain. \
                 CustomResourceDefinitions are too large to read in every scan, so where the finding names one, the \
                 name is derived from the kind's usual plural and can be wrong.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    cx.all::<Namespace>()
        .filter(|namespace| namespace.metadata.is_terminating() && cx.age(due(cx, namespace)) >= 0)
        .map(|namespace| describe(cx, namespace).pending_unless(cx.has_lasted(due(cx, namespace), 10 * MINUTE)))
        .collect()
}

/// Pods with a long grace period of their own are worth waiting for.
fn due(cx: &Context<'_>, namespace: &Namespace) -> Time {
    let pods = cx.inventory.in_namespace::<Pod>(&namespace.metadata.name);
    pods.map(|pod| pod.metadata.deletion_timestamp).fold(namespace.metadata.deletion_timestamp, Time::max)
}

const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";

pattern!(CONVERSION = r"conversion webhook for (?<group>[^/ ]+)/[^, ]+, Kind=(?<kind>[^ ]+) ");
pattern!(SERVICE_URL = r"https://(?<name>[^./ ]+)\.(?<namespace>[^./ ]+)\.svc");

/// As apimachinery's `UnsafeGuessKindToResource` and Kubebuilder form it.
fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if kind.ends_with(['s', 'x']) || kind.ends_with("ch") || kind.ends_with("sh") => format!("{kind}es"),
        _ => format!("{kind}s"),
    }
}

fn describe<'a>(cx: &Context<'a>, namespace: &'a Namespace) -> Draft {
    let (subject, Namespace { metadata, status }) = (namespace.reference(), namespace);
    let said = |name| status.conditions.holding(name).map(|condition| condition.message.as_str());
    let draft = |cause: Text, advice: &'static str| {
        let draft = Draft::new(
            subject,
            cause,
            text!("The namespace was deleted at {} and is still Terminating.", metadata.deletion_timestamp),
        )
        .evidence("deletionTimestamp", metadata.deletion_timestamp)
        .evidence("finalizers", metadata.finalizers.join(", "))
        .advise(advice)
        .verify(show_conditions(subject));
        status.conditions.iter().filter(|condition| condition.is_true()).fold(draft, Draft::condition)
    };
    let failure = said("NamespaceDeletionContentFailure");
    let refusal = failure.map(Refusal::decode).filter(|refusal| refusal.by == RefusedBy::WebhookUnreachable);
    let has_claims = said("NamespaceFinalizersRemaining").is_some_and(|left| left.contains(CLAIM_PROTECTION));
    let with_claims = |draft| if has_claims { claims_in_use(cx, subject.name, draft) } else { draft };
    if let Some(error) = said("NamespaceDeletionDiscoveryFailure") {
        // The error names `group/version`, and an APIService is named `version.group`.
        let apis = error.split([' ', ':', ',']).filter_map(|word| word.split_once('/'));
        let apis =
            apis.filter_map(|(group, version)| cx.inventory.get::<APIService>("", &format!("{version}.{group}")));
        let draft = draft(
            "an unavailable API stops namespace deletion".into(),
            "Restore the API that the condition names, or delete its APIService.",
        );
        apis.fold(draft, |draft, api| draft.caused_by(CheckId::APISERVICE_UNAVAILABLE, api.reference()))
    } else if let Some(refusal) = refusal {
        let draft = draft(refusal.cause(), "Restore the webhook's backend, or remove the webhook.");
        under_webhook(cx, draft, refusal.name)
    } else if let Some(parts) = failure.and_then(|failure| CONVERSION.captures(failure)) {
        let (group, kind) = (&parts["group"], &parts["kind"]);
        let definition = text!("{}.{}", plural(kind), group);
        let draft = draft(
            text!("the conversion webhook of CRD {} fails", definition),
            "Restore the webhook's Service and its pods.",
        )
        .remark(text!("Its {} objects cannot be read, so they cannot be deleted.", kind));
        let backend = failure.and_then(|failure| SERVICE_URL.captures(failure));
        let draft = backend.iter().fold(draft, |draft, at| {
            draft.caused_by(CheckId::SERVICE_NO_ENDPOINTS, Ref::new(Kind::Service, &at["namespace"], &at["name"]))
        });
        let patch = Command::fixed("kubectl patch").arg(text!("customresourcedefinition/{}", definition));
        draft
            .advise("If its software was uninstalled for good, set the CRD's conversion strategy to None instead. Its objects are then served unconverted, in every namespace.")
            .command(patch.words(r#"--type=merge -p '{"spec":{"conversion":{"strategy":"None","webhook":null}}}'"#))
    } else if said("NamespaceContentRemaining").is_some_and(|left| left.contains(" pods. has ")) {
        let draft = draft(
            text!("pods in {} do not go away", subject.name_text()),
            "Find out what keeps its pods from terminating.",
        );
        let draft = with_claims(draft.command(Command::fixed("kubectl get pods -o wide").namespace(subject.name)));
        let stuck = cx.inventory.in_namespace::<Pod>(subject.name).find(|pod| pod.metadata.is_terminating());
        stuck
            .into_iter()
            .fold(draft, |draft, pod| draft.caused_by(CheckId::POD_STUCK_TERMINATING, cx.index.subject_of(pod)))
    } else {
        // "Some content in the namespace has finalizers remaining: a in 1 resource instances, b in 2 resource instances"
        let listed = said("NamespaceFinalizersRemaining").and_then(|message| message.split_once(": "));
        let of_content =
            listed.into_iter().flat_map(|(_, list)| list.split(", ")).filter_map(|entry| entry.split(' ').next());
        let all = of_content.chain(metadata.finalizers.iter().map(String::as_str));
        let draft = match list_some(all.filter(|name| *name != CLAIM_PROTECTION), 3) {
            finalizers if !finalizers.is_empty() && (listed.is_some() || failure.is_none()) => draft(
                text!("finalizer {} is not removed", finalizers),
                "Repair the controller that owns the finalizer on the remaining objects. If it is gone for good, \
                 remove its finalizer from those objects, which skips their clean-up.",
            ),
            _ if has_claims => draft(
                text!("PersistentVolumeClaims in {} are still in use", subject.name_text()),
                "The namespace is deleted once its PersistentVolumeClaims are gone.",
            ),
            _ => draft(
                text!("the content of {} is not deleted", subject.name_text()),
                failure.map_or("No condition names a finalizer or an error. Read the log of kube-controller-manager.", |_| {
                    "Correct what refuses the deletion, as the condition quotes it. The controller tries again by itself."
                }),
            ),
        };
        with_claims(draft).with_faults(["content remains"])
    }
}

/// Upstream's PVC protection controller waits for each pod that mounts the claim and has a node, even a finished one.
fn claims_in_use<'a>(cx: &Context<'a>, namespace: &'a str, draft: Draft) -> Draft {
    let pods = cx.inventory.in_namespace::<Pod>(namespace);
    let users = pods.filter(|pod| !pod.spec.node_name.is_empty() && claim_names(pod).next().is_some()).collect_vec();
    let draft =
        draft.evidence("pods that use claims", list_some(users.iter().map(|pod| &pod.metadata.name), 5)).advise(
            "Leave the finalizer kubernetes.io/pvc-protection in place: it means that a pod still uses the claim, and \
             it is lifted when that pod is gone.",
        );
    let draft = if users.is_empty() {
        draft.advise(
            "This input shows no such pod. If the cluster has none either, read the log of kube-controller-manager.",
        )
    } else {
        draft
    };
    let columns = "-o 'custom-columns=NAME:.metadata.name,CLAIMS:.spec.volumes[*].persistentVolumeClaim.claimName'";
    draft.command(Command::fixed("kubectl get pods").namespace(namespace).words(columns))
}

#[test]
fn a_protected_claim_is_held_by_its_pods_and_keeps_its_finalizer() {
    let namespace = "{kind: Namespace, metadata: {name: shop, deletionTimestamp: OLD}, status: {conditions: [{status: 'True',
        type: NamespaceFinalizersRemaining, message: 'remaining: kubernetes.io/pvc-protection in 1 resource instances'}]}}";
    let user =
        "{kind: Pod, metadata: user, spec: {nodeName: a, volumes: [{persistentVolumeClaim: {claimName: data}}]}}";
    for (pod, is_unseen) in [(user, false), ("{kind: Pod, metadata: other, spec: {nodeName: a}}", true)] {
        let fix = cluster_of(&[namespace, pod]).drafts(&CHECK)[0].fix.to_string();
        assert!(fix.contains("a pod still uses the claim") && !fix.contains("remove"), "{fix}");
        assert_eq!(fix.contains("no such pod"), is_unseen);
    }
}

#[test]
fn a_failing_conversion_is_the_fault_of_its_crd_and_of_no_finalizer() {
    let cluster = cluster(
        r#"
        - kind: Namespace
          metadata: {name: mesh, deletionTimestamp: OLD, labels: {about: policies}}
          status: {conditions: [{type: NamespaceDeletionContentFailure, status: 'True', message:
            'conversion webhook for example.com/v1, Kind=Policy failed: Post "https://convert.tools.svc:443/": EOF'}]}"#,
    );
    let expected = "mesh: the conversion webhook of CRD policies.example.com fails <- service-no-endpoints convert";
    assert_eq!(summary(&cluster, &CHECK), [expected]);
    assert!(!cluster.drafts(&CHECK)[0].fix.to_string().contains("finalizer"));
}

#[test]
fn names_what_holds_a_deleted_namespace() {
    let deleted = |name, at, condition, message| {
        let conditions = format!("conditions: [{{type: {condition}, status: 'True', message: '{message}'}}]");
        format!("{{kind: Namespace, metadata: {{name: {name}, deletionTimestamp: {at}}}, status: {{{conditions}}}}}")
    };
    let pods_left = "Some resources are remaining: pods. has 1 resource instances";
    let cluster = cluster_of(&[
        &deleted(
            "api",
            OLD,
            "NamespaceDeletionDiscoveryFailure",
            "1 failing: metrics.k8s.io/v1beta1: stale GroupVersion discovery",
        ),
        "{kind: APIService, metadata: v1beta1.metrics.k8s.io}",
        &deleted(
            "held",
            OLD,
            "NamespaceFinalizersRemaining",
            "finalizers remaining: example.com/keep in 2 resource instances",
        ),
        &deleted(
            "hook",
            OLD,
            "NamespaceDeletionContentFailure",
            r#"Failed to delete: failed calling webhook "gate.example.com": EOF"#,
        ),
        "{kind: MutatingWebhookConfiguration, metadata: gate, webhooks: [{name: by-url.example.com},
          {name: gate.example.com, clientConfig: {service: {namespace: shop, name: gone}}}]}",
        &deleted(
            "other",
            OLD,
            "NamespaceDeletionContentFailure",
            r#"failed calling webhook "by-url.example.com": EOF"#,
        ),
        &deleted("shop", OLD, "NamespaceContentRemaining", pods_left),
        "{kind: Pod, metadata: {name: hung, deletionTimestamp: OLD}}",
        &deleted("patient", OLD, "NamespaceContentRemaining", pods_left),
        "{kind: Pod, metadata: {name: draining, namespace: patient, deletionTimestamp: '2026-12-01T13:00:00Z'}}",
        &deleted("young", NEW, "NamespaceContentRemaining", pods_left),
        "{kind: Namespace, metadata: active}",
    ]);
    let expected = [
        "api: an unavailable API stops namespace deletion <- apiservice-unavailable v1beta1.metrics.k8s.io",
        "held: finalizer example.com/keep is not removed",
        "hook: webhook gate.example.com cannot be reached <- webhook-no-backend gate",
        "other: webhook by-url.example.com cannot be reached",
        "shop: pods in shop do not go away <- pod-stuck-terminating hung",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
