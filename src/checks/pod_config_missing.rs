use std::sync::LazyLock;

use regex::Regex;

use super::health::prelude::*;

pub const CHECK: Check = Check {
    id: "pod-config-missing",
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(&["FailedMount"]),
    manual: Manual {
        finds: "A pod has waited 2 minutes or more for a Secret, a ConfigMap, a key in one, or a host path. Other \
                errors in a container's configuration are reported here too.",
        why: "The kubelet does not start a container until all that it refers to is there.",
        expected: "Every Secret, ConfigMap, key and host path that a pod requires exists.",
        fix: "Create what is missing, correct the reference, or mark it `optional`. The pod then starts by itself.",
        limits: "Secrets and ConfigMaps are never read: the evidence is the pod's status and events. So a running pod \
                 whose Secret has been deleted is not found, nor is a missing volume without its events.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    ailing(cx, FaultKind::ConfigMissing).map(|ailing| describe(&ailing)).collect()
}

fn describe(ailing: &Ailing<'_>) -> Draft {
    let fault = ailing.first();
    let (cause, advice) = decode(fault.message, ailing.subject);
    ailing
        .draft(&cause, format_args!("{} cannot start: {cause}.", ailing.pods()))
        .evidence("container", fault.container_name())
        .evidence("error", fault.message)
        .evidence("node", &fault.pod.spec.node_name)
        .advise(advice)
}

/// The cause and the fix.
fn decode(error: &str, subject: Ref<'_>) -> (String, String) {
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r#"(?<kind>secret|configmap)s? "(?<name>[^"]*)" not found"#,
            r"couldn't find key (?<key>\S+) in (?<holder>Secret|ConfigMap) [^/]*/(?<holder_name>\S+)",
            r#"volume "(?<volume>[^"]*)".*references non-existent \w+ key:? ?(?<item>\S*)"#,
            r"hostPath type check failed: (?<path>.*)",
        ];
        Regex::new(&forms.join("|")).expect("the pattern is valid")
    });
    let parts = FORMS.captures(error);
    let part = |name| parts.as_ref().and_then(|parts| parts.name(name)).map(|part| part.as_str());
    let Ref { namespace, name: workload, .. } = subject;
    let add_key = "Add the key, or correct the reference to it.".to_owned();
    if let Some((kind, name)) = part("kind").zip(part("name")) {
        let kind = if kind == "secret" { "Secret" } else { "ConfigMap" };
        let advice = format!("Create the {kind} {name} in namespace {namespace}, or correct the reference to it.");
        (format!("{kind} {name} does not exist"), advice)
    } else if let (Some(key), Some(kind), Some(name)) = (part("key"), part("holder"), part("holder_name")) {
        (format!("{kind} {name} has no key {key}"), add_key)
    } else if let Some((volume, key)) = part("volume").zip(part("item")) {
        (format!("the source of volume {volume} has no key {key}"), add_key)
    } else if let Some(problem) = part("path") {
        (
            format!("host path {problem}"),
            "Create the path on the node, or correct the volume's path or type.".to_owned(),
        )
    } else if error.contains("runAsNonRoot") {
        let advice = "Set a numeric runAsUser other than 0, or build the image with such a user.";
        (format!("{workload} sets runAsNonRoot, which its user does not satisfy"), advice.to_owned())
    } else {
        (format!("the configuration of {workload} is not valid"), "Correct what the error names.".to_owned())
    }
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
    let scene = scene_of(&[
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
    assert_eq!(summary(&scene, &CHECK), causes);
}
