use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;
use crate::diagnosis::comparison::Comparison;
use crate::diagnosis::scc_effects::Effect;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_CONFIG_MISSING,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(FailingPods::KINDS_AND_SCCS).events(PodFault::EVENTS),
    manual: Manual {
        finds: "A pod has waited 2 minutes or more for a missing Secret, ConfigMap, key or host path. Other errors in \
                a container's configuration are reported here too.",
        why: "The kubelet does not start a container until everything that the container refers to exists.",
        expected: "Every Secret, ConfigMap, key and host path that a pod requires exists.",
        fix: "Create what is missing, correct the reference, or mark it `optional`. The pod then starts by itself.",
        limits: "Secrets and ConfigMaps are never read, so the check relies on the pod's status and events. It does \
                 not find a running pod whose Secret has since been deleted. It finds a volume that cannot be mounted \
                 only if the input has the pod's events.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::ConfigMissing).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let fault = failing.first();
    let (cause, advice) = decode(fault.message, failing.subject);
    let draft = failing
        .draft(cause, text!("{} cannot start. The kubelet keeps retrying.", failing.named()))
        .with_faults(failing.details.iter().map(|each| {
            // Redaction finds a namespace within a message only by its form, so a snapshot may spell it otherwise.
            let cause = decode(each.message, failing.subject).0;
            cause.slice(0..cause.find(" in namespace ").unwrap_or(cause.len()))
        }))
        .evidence("container", fault.container_name())
        .evidence("error", fault.message)
        .evidence("node", Text::node(&fault.pod.spec.node_name));
    let by_scc = || {
        let takes_the_uid = |effect: &Effect| matches!(effect, Effect::NonRootWithoutUid | Effect::Uid(_, None));
        draft.blaming_scc(cx, fault.pod, &Comparison::of(cx, fault.pod), takes_the_uid)
    };
    (fault.message.contains("runAsNonRoot").then(by_scc).flatten())
        .unwrap_or_else(|| draft.advise(advice).command(Command::events(fault.pod.reference())))
}

/// The cause and the fix.
fn decode(error: &str, subject: Ref<'_>) -> (Text, Text) {
    pattern!(
        FORMS = &[
            r#"(?<kind>secret|configmap)s? "(?<name>[^"]*)" not found"#,
            r"couldn't find key (?<key>\S+) in (?<holder>Secret|ConfigMap) [^/]*/(?<holder_name>\S+)",
            r#"volume "(?<volume>[^"]*)".*references non-existent \w+ key:? ?(?<item>\S*)"#,
            r"hostPath type check failed: (?<path>.*)",
        ]
        .join("|")
    );
    let parts = FORMS.captures(error);
    let part = |name| parts.as_ref().and_then(|parts| parts.name(name)).map(|part| part.as_str());
    let Ref { namespace, name: workload, .. } = subject;
    let add_key = "Add the key, or correct the reference to it.".into();
    if let Some((kind, name)) = part("kind").zip(part("name")) {
        let kind = Text::from(if kind == "secret" { "Secret" } else { "ConfigMap" });
        match namespace_of(error, name, namespace) {
            Some(own) if own == namespace => (
                text!("{} {} does not exist", kind, name),
                text!(
                    "Create the {} {} in namespace {}, or correct the reference to it.",
                    kind,
                    name,
                    Text::namespace(own)
                ),
            ),
            other => {
                let place = other.map(|other| text!(" in namespace {}", Text::namespace(other)));
                (
                    text!("{} {} of a storage driver does not exist{}", kind, name, place),
                    text!(
                        "The volume's driver needs it, and the pod does not. Have the storage's administrator restore the {} {}{}, where the PersistentVolume or the driver refers to it.",
                        kind,
                        name,
                        place
                    ),
                )
            }
        }
    } else if let (Some(key), Some(kind), Some(name)) = (part("key"), part("holder"), part("holder_name")) {
        (
            text!("{} {} has no key {}", Text::from(if kind == "Secret" { "Secret" } else { "ConfigMap" }), name, key),
            add_key,
        )
    } else if let Some((volume, key)) = part("volume").zip(part("item")) {
        (text!("the source of volume {} has no key {}", volume, key), add_key)
    } else if let Some(problem) = part("path") {
        (text!("host path {}", problem), "Create the path on the node, or correct the volume's path or type.".into())
    } else if error.contains("runAsNonRoot") {
        let advice = "Set a numeric runAsUser other than 0, or build the image with such a user.";
        (text!("a container of {} sets runAsNonRoot, but may run as root", workload), advice.into())
    } else {
        (
            text!("the kubelet cannot prepare a container of {}", workload),
            "This error is not one that cluster-audit recognises. The pod's events have more.".into(),
        )
    }
}

/// Where the object was looked for. A storage driver's Secret can be anywhere, and its errors do not always say where.
fn namespace_of<'a>(error: &'a str, name: &str, own: &'a str) -> Option<&'a str> {
    pattern!(IN_WORDS = r#"(?:in|from) (?:the )?namespace[ (]"?([a-z0-9-]+)"#);
    pattern!(AS_PATH = r#"([a-z0-9-]+)"?/"?([a-z0-9.-]+)"#);
    let as_path = AS_PATH.captures_iter(error).find(|parts| parts[2] == *name);
    let named = as_path.or_else(|| IN_WORDS.captures(error)).and_then(|parts| parts.get(1));
    let is_of_driver =
        ["rpc error", "kubernetes.io/csi", "MountDevice", "AttachVolume"].iter().any(|words| error.contains(words));
    named.map(|found| found.as_str()).or((!is_of_driver).then_some(own))
}

#[test]
fn looks_for_a_drivers_secret_where_the_driver_does_and_drops_one_that_has_arrived() {
    let stuck = |name, reason, error| format!("{}, {}", pod(name, &creating("a")), warning(name, reason, OLD, error));
    let cluster = cluster_of(&[
        &stuck("stage-0", "FailedMount", r#"fetching NodeStageSecretRef storage/key failed: secrets "key" not found"#),
        &stuck("attach-0", "FailedAttachVolume", r#"AttachVolume.Attach failed: rpc error: secrets "key" not found"#),
        &stuck(
            "inline-0",
            "FailedMount",
            r#"kubernetes.io/csi: no key in the namespace shop: secrets "key" not found"#,
        ),
        &stuck("arrived-0", "FailedMount", r#"secret "tls" not found"#),
        &warning("arrived-0", "FailedCreatePodSandBox", NEW, "no IP addresses available"),
    ]);
    let expected = [
        "attach: Secret key of a storage driver does not exist",
        "inline: Secret key does not exist",
        "stage: Secret key of a storage driver does not exist in namespace storage",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}

#[test]
fn names_what_is_missing_and_ignores_events_that_outlived_their_fault() {
    let waiting = |name, state| {
        let status =
            format!("status: {{phase: Pending, containerStatuses: [{{name: app, state: {{waiting: {state}}}}}]}}");
        pod(name, &format!("spec: {{containers: [{{name: app}}]}}, {status}"))
    };
    let mount = |name, error| {
        let about = format!("involvedObject: {{kind: Pod, namespace: shop, name: {name}}}");
        format!("{{kind: Event, metadata: {name}, type: Warning, reason: FailedMount, {about}, message: '{error}'}}")
    };
    let no_secret = r#"MountVolume.SetUp failed for volume "tls" : secret "tls" not found"#;
    let cluster = cluster_of(&[
        &waiting("env-0", r#"{reason: CreateContainerConfigError, message: 'configmap "settings" not found'}"#),
        &waiting(
            "key-0",
            r#"{reason: CreateContainerConfigError, message: "couldn't find key url in Secret shop/db"}"#,
        ),
        &waiting("mount-0", "{reason: ContainerCreating}"),
        &mount("mount-0", no_secret),
        &waiting("mended-0", "{reason: ImagePullBackOff}"),
        &mount("mended-0", no_secret),
        &waiting("slow-0", "{reason: ContainerCreating}"),
        &mount("slow-0", "failed to sync secret cache: timed out waiting for the condition"),
    ]);
    let causes =
        ["env: ConfigMap settings does not exist", "key: Secret db has no key url", "mount: Secret tls does not exist"];
    assert_eq!(summary(&cluster, &CHECK), causes);
}
