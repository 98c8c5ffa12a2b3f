use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::json;

use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;
use crate::diagnosis::comparison::Comparison;
use crate::diagnosis::pull_error::{PullError, PullFailure, registry_of};

const NO_PULL_SECRET: &str = "FailedToRetrieveImagePullSecret";

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_IMAGE_PULL,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(FailingPods::KINDS).events(&["Failed", NO_PULL_SECRET]),
    manual: Manual {
        finds: "A container's image cannot be pulled. A first failure that may be temporary is listed as pending for a \
                minute. The finding says whether the cause is a wrong image name or platform, a missing pull secret, a \
                rate limit, a certificate, DNS or the network. Images that fail because of the same registry or the \
                same node are grouped under one cause.",
        why: "The pod never starts. Pods that run from a cached copy fail the same way when they move to another node.",
        expected: "Every node can pull the images of its pods.",
        fix: "Correct the image's name or tag, the pull secret, or the nodes' access to the registry.",
        limits: "The check contacts no registry and reads no pull secret. During `ImagePullBackOff`, the registry's \
                 error may be recorded only in an event, and is lost when that event expires.",
    },
    run,
};

#[derive(Clone, Copy, PartialEq)]
enum Blame {
    Image,
    /// It stops all the registry's images, so they share a cause.
    Registry,
    Node,
}

/// Whose fault it is, what it means, and what to do.
fn meaning(error: PullError) -> (Blame, &'static str, &'static str) {
    match error {
        PullError::InvalidName => (Blame::Image, "is not a valid name", "Correct the image's name."),
        PullError::NeverPull => (
            Blame::Image,
            "is not on the node and may not be pulled",
            "Load the image onto the node, or change imagePullPolicy from Never.",
        ),
        PullError::Signature => (
            Blame::Image,
            "is rejected by the nodes' signature policy",
            "Use an image that is signed as the policy demands.",
        ),
        PullError::Refused => (
            Blame::Image,
            "is refused by the registry",
            "Registries deny access to private repositories, and often to ones that do not exist, so check the \
             image's name first.",
        ),
        PullError::Platform => (
            Blame::Image,
            "is not built for the node's platform",
            "Publish the image for this architecture, or keep the pod on nodes of another.",
        ),
        PullError::NotFound => (Blame::Image, "does not exist", "Correct the image's name or tag, or push it."),
        PullError::RateLimit => (
            Blame::Registry,
            "limits the rate of pulls",
            "Pull with an account that has a higher limit, or through a mirror.",
        ),
        PullError::Certificate => (
            Blame::Registry,
            "has no certificate that the nodes trust",
            "Check the registry's name. Then correct its certificate, or add its CA to the nodes.",
        ),
        PullError::Dns => (
            Blame::Registry,
            "cannot be resolved in DNS",
            "Check the spelling of the registry's name. If it is right, look it up on the node: pulls use the node's DNS, and not the cluster's.",
        ),
        PullError::Unreachable => (
            Blame::Registry,
            "cannot be reached",
            "Try the registry from the node, to see whether it is down or a proxy or firewall is in the way.",
        ),
        PullError::ServerError => (
            Blame::Registry,
            "answers with a server error",
            "Look at the registry's own state. The kubelet tries again by itself.",
        ),
        PullError::DiskFull => {
            (Blame::Node, "has no disk space for images", "Free space on the node's image file system, or enlarge it.")
        }
        PullError::Unpack => (
            Blame::Image,
            "cannot be unpacked on the node",
            "It was downloaded. Read the container runtime's log on the node, and try the image on another.",
        ),
        PullError::Proxy => (
            Blame::Registry,
            "is behind a proxy that the nodes do not reach",
            "Try the proxy from the node, and check the container runtime's HTTPS_PROXY and NO_PROXY.",
        ),
        PullError::Download => (
            Blame::Registry,
            "answers, but the layers do not arrive",
            "Layers often come from another host, which the error names. Try that host from the node. If it is only slow, the pull needs more time.",
        ),
        PullError::Throttled => (
            Blame::Node,
            "throttles image pulls",
            "This stops once fewer pods start together. The limit is registryPullQPS in the kubelet.",
        ),
    }
}

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let all: Vec<_> = failing_pods(cx, PodFaultKind::ImagePull).collect();
    let registries = registries(cx, &all);
    all.iter().map(|failing| describe(cx, failing, &registries)).collect()
}

/// Parts of the names of registries that admit a node by its cloud identity.
const CLOUD_REGISTRIES: &[&str] = &[".dkr.ecr.", ".azurecr.io", "-docker.pkg.dev"];

/// Fewer images of one registry can be refused by chance.
const MANY_IMAGES: usize = 3;

/// What the pulls from one registry show.
#[derive(Default)]
struct Registry<'a> {
    /// The nodes that get no connection to it.
    cut_off: HashSet<&'a str>,
    cut_off_subjects: HashSet<Ref<'a>>,
    refused_images: HashSet<&'a str>,
    /// The nodes with a ready pod that has one of its images.
    running: HashSet<&'a str>,
}

/// By host.
fn registries<'a>(cx: &Context<'a>, all: &[FailingPods<'a>]) -> HashMap<Option<&'a str>, Registry<'a>> {
    let mut registries: HashMap<_, Registry<'a>> = HashMap::new();
    for (subject, fault) in all.iter().flat_map(|failing| failing.details.iter().map(|fault| (failing.subject, fault)))
    {
        let PullFailure { image, error, .. } = PullFailure::of(cx, fault);
        let registry = registries.entry(registry_of(image)).or_default();
        if error.is_some_and(PullError::is_of_connection) {
            registry.cut_off.insert(&fault.pod.spec.node_name);
            registry.cut_off_subjects.insert(subject);
        }
        registry.refused_images.extend((error == Some(PullError::Refused)).then_some(image));
    }
    for pod in cx.all::<Pod>().take_while(|_| !all.is_empty()).filter(|pod| pod.is_ready()) {
        for container in pod.spec.all_containers() {
            registries
                .entry(registry_of(&container.image))
                .and_modify(|each| _ = each.running.insert(&pod.spec.node_name));
        }
    }
    registries
}

impl Registry<'_> {
    /// Tells a registry that is down from a wrong name, and from one node's trouble.
    fn explain_connection(&self, draft: Draft, registry: &Text) -> Draft {
        let only =
            self.cut_off.iter().exactly_one().ok().filter(|node| self.running.iter().any(|other| other != *node));
        let detail = "Pulls from it fail on this node only. Others run its images, though perhaps from their cache.";
        match only {
            Some(node) if self.cut_off_subjects.len() > 1 => {
                draft.because(text!("node {} gets no connection to {}", Text::node(node), registry), detail)
            }
            Some(_) => draft.remark(detail),
            None if self.running.is_empty() => draft.remark("No ready pod in this input has an image from it."),
            None => draft,
        }
    }
}

fn describe<'a>(
    cx: &Context<'a>,
    failing: &FailingPods<'a>,
    registries: &HashMap<Option<&'a str>, Registry<'a>>,
) -> Draft {
    let fault = failing.first();
    let PullFailure { image, message, error } = PullFailure::of(cx, &fault);
    let (known, comparison) = (error.map(meaning), Comparison::of(cx, fault.pod));
    let (registry, node) = (registry_of(image), Ref::new(Kind::Node, "", &fault.pod.spec.node_name));
    let host = text!("registry {}", registry.map_or("docker.io".into(), Text::of));
    let culprit = match known.map_or(Blame::Image, |(blame, ..)| blame) {
        Blame::Image => text!("image {}", image),
        Blame::Registry => host.clone(),
        Blame::Node => text!("node {}", node.name_text()),
    };
    let what = known.map(|(_, what, _)| Text::from(what));

    let draft = failing
        .draft(
            text!("{} {}", culprit, what.unwrap_or("cannot be pulled".into())),
            text!("{} cannot start, because the kubelet cannot pull the image {}.", failing.named(), image),
        )
        .with_faults(failing.details.iter().map(|each| {
            let name = each.container_spec().map(|spec| spec.image.as_str());
            // A baseline knows a failure of DNS as a registry that cannot be reached.
            let error = error.map(|error| if error == PullError::Dns { PullError::Unreachable } else { error });
            let detail = error
                .filter(|_| name == Some(image))
                .map(|error| text!("{}{}", Text::from(crate::report::Finding::DETAIL), Text::from(meaning(error).1)));
            text!("image {}{}", name, detail)
        }))
        .evidence("container", fault.container_name())
        .evidence("state", fault.waiting_reason())
        .evidence("node", node.name_text())
        .evidence("error", message)
        .compared(&comparison);
    let rewritten = comparison.in_template(fault.container_name(), "image").filter(|_| !comparison.is_outdated);
    let draft = rewritten.into_iter().fold(draft, |draft, image| {
        draft.remark(text!("Admission has substituted it for the template's image {}.", image.before))
    });
    match (error, known) {
        (Some(PullError::Refused), Some((.., advice))) => {
            let draft = match registries[&registry].refused_images.len() {
                ..MANY_IMAGES => draft,
                images => draft.because(
                    text!("{} refuses the credentials of pulls", host),
                    text!("The registry denies access to {} in total.", count(images, "image")),
                ),
            };
            explain_refusal(cx, draft, fault.pod, registry, advice)
        }
        (Some(PullError::InvalidName | PullError::NotFound), Some((.., advice))) if rewritten.is_none() => {
            correct_image(cx, draft, fault, advice, &comparison)
        }
        (Some(error), Some((.., advice))) if error.is_of_connection() => {
            registries[&registry].explain_connection(draft, &host).advise(advice)
        }
        (Some(PullError::DiskFull), Some((.., advice))) => draft.caused_by(CheckId::NODE_PRESSURE, node).advise(advice),
        (_, Some((.., advice))) => draft.advise(advice),
        (_, None) if message.contains("ailed to") => draft
            .advise(
                "This error is not one that cluster-audit recognises. Pull the image by hand on the node, and read \
                 the container runtime's log there.",
            )
            .command(Command::events(fault.pod.reference())),
        (_, None) => draft
            .advise(
                "The registry's answer is not known. The pod's events have it after the next try, within 5 minutes.",
            )
            .command(Command::events(fault.pod.reference())),
    }
}

fn correct_image<'a>(
    cx: &Context<'a>,
    draft: Draft,
    fault: PodFault<'a>,
    advice: &'static str,
    comparison: &Comparison<'a>,
) -> Draft {
    let (name, own) = (fault.container_name(), fault.container_spec().map(|spec| &spec.image));
    let earlier = comparison.predecessor.and_then(|other| other.spec.container(name)).map(|spec| &spec.image);
    match earlier.filter(|earlier| Some(*earlier) != own) {
        Some(image) => {
            let advice = text!(
                "{} Alternatively, go back to {}, with which the previous revision is ready.",
                Text::from(advice),
                image
            );
            draft.change_container(cx, fault.pod, name, advice, Some(json!({"image": image})))
        }
        None => draft.change_container(cx, fault.pod, name, advice, None),
    }
}

fn explain_refusal<'a>(
    cx: &Context<'a>,
    draft: Draft,
    pod: &'a Pod,
    registry: Option<&str>,
    advice: &'static str,
) -> Draft {
    // The kubelet lists them between brackets.
    let missing = last_event(cx, pod, &[NO_PULL_SECRET]).and_then(|event| event.text().split(['(', ')']).nth(1));
    let secrets = join(pod.spec.image_pull_secrets.iter().map(|secret| &secret.name), ", ");
    let namespace = Text::namespace(&pod.metadata.namespace);
    if let Some(missing) = missing {
        draft
            .because(text!("pull secret {} does not exist", missing), text!("The kubelet cannot find the pull secret {}, and so lacks its credentials.", missing))
            .advise(text!("Create it in namespace {} with `kubectl create secret docker-registry`, or correct its name in imagePullSecrets.", namespace))
    } else if !secrets.is_empty() {
        draft
            .remark(text!("No credentials in its pull secrets ({}) are accepted for it.", secrets))
            .advise(advice)
            .advise(
                "Then check that a pull secret is for this exact registry, has not expired, and may read the \
                 repository.",
            )
    } else if registry.is_some_and(|host| CLOUD_REGISTRIES.iter().any(|part| host.contains(part))) {
        draft
            .remark("The pod has no pull secret, so it has only the node's credentials, if any.")
            .advise(advice)
            .advise(
                "On that registry's own cloud, let the nodes' identity read the repository. Elsewhere, the pod needs \
                 a pull secret.",
            )
    } else if cx.has_field("imagePullSecrets", "a refused pull is not compared with the pod's pull secrets") {
        draft.remark("The pod has no pull secret, so it has only the node's credentials, if any.").advise(advice).advise(
            text!("If it is private, create a pull secret in namespace {}, and name it in the template's imagePullSecrets.", namespace),
        )
    } else {
        draft.advise(advice).advise("Then check the pull secret of the pod or its ServiceAccount.")
    }
}

#[test]
fn blames_the_node_or_the_registry_that_failures_share() {
    let with = |name, image, error| {
        let status = format!("{{name: app, state: {{waiting: {{reason: ErrImagePull, message: {error}}}}}}}");
        let spec = format!("spec: {{nodeName: new, containers: [{{name: app, image: {image}}}]}}");
        pod(name, &format!("{spec}, status: {{phase: Pending, containerStatuses: [{status}]}}"))
    };
    let cluster = cluster_of(&[
        &with("a-0", "a.io/a", "connection refused"),
        &with("b-0", "a.io/b", "connection refused"),
        &pod("b-1", &format!("spec: {{nodeName: old, containers: [{{image: a.io/b}}]}}, {READY}")),
        &[("c-0", "b.io/c"), ("d-0", "b.io/d"), ("e-0", "b.io/e")]
            .map(|(name, image)| with(name, image, "denied"))
            .join(", "),
    ]);
    let causes: Vec<_> = cluster.drafts(&CHECK).iter().map(|draft| draft.cause.to_string()).dedup().collect();
    assert_eq!(
        causes,
        ["node new gets no connection to registry a.io", "registry b.io refuses the credentials of pulls"]
    );
}

#[test]
fn tells_a_missing_pull_secret_from_none_and_dns_from_the_network() {
    let with = |name, secrets, error| {
        let status = format!("{{name: app, state: {{waiting: {{reason: ErrImagePull, message: '{error}'}}}}}}");
        let spec = format!("spec: {{imagePullSecrets: [{secrets}], containers: [{{name: app, image: a.io/web}}]}}");
        pod(name, &format!("{spec}, status: {{phase: Pending, containerStatuses: [{status}]}}"))
    };
    let lost =
        |name| warning(name, NO_PULL_SECRET, NEW, "Unable to retrieve some image pull secrets (key); attempting");
    let cluster = cluster_of(&[
        &with("anonymous-0", "", "401 Unauthorized"),
        &with("dns-0", "", "dial tcp: lookup a.io: no such host"),
        &with("lost-0", "{name: key}", "401 Unauthorized"),
        &lost("lost-0"),
        &with("public-0", "{name: key}", "manifest unknown"),
        &lost("public-0"),
    ]);
    let expected = [
        "anonymous: image a.io/web is refused by the registry",
        "dns: registry a.io cannot be resolved in DNS",
        "lost: pull secret key does not exist",
        "public: image a.io/web does not exist",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
    assert!(cluster.drafts(&CHECK)[0].message.contains("has no pull secret"));
}

#[test]
fn blames_the_image_or_its_registry_and_waits_for_a_first_pull() {
    let with = |name, image, since, reason, message| {
        let unready = format!("{{type: Ready, status: 'False', lastTransitionTime: {since}}}");
        let status = format!("{{name: app, state: {{waiting: {{reason: {reason}, message: '{message}'}}}}}}");
        let spec = format!("spec: {{containers: [{{name: app, image: '{image}'}}]}}");
        pod(
            name,
            &format!("{spec}, status: {{phase: Pending, conditions: [{unready}], containerStatuses: [{status}]}}"),
        )
    };
    let cluster = cluster_of(&[
        &with("limited-0", "ubuntu:24.04", OLD, "ImagePullBackOff", "Back-off pulling image"),
        r#"{kind: Event, metadata: e, type: Warning, reason: Failed, involvedObject: {kind: Pod, namespace: shop, name: limited-0},
            message: 'Failed to pull image "ubuntu:24.04": 429 Too Many Requests'}"#,
        &with("typo-0", "quay.io/denied:1", OLD, "ErrImagePull", "quay.io/denied:1: manifest unknown"),
        &with("young-0", "web:1", NEW, "ErrImagePull", "i/o timeout"),
        &with("again-0", "web:2", NEW, "ImagePullBackOff", "Back-off pulling image"),
        &with("pulling-0", "big:1", OLD, "ContainerCreating", ""),
    ]);
    let causes = [
        "again: image web:2 cannot be pulled",
        "limited: registry docker.io limits the rate of pulls",
        "typo: image quay.io/denied:1 does not exist",
    ];
    assert_eq!(summary(&cluster, &CHECK), causes);
    assert_eq!(pending(&cluster, &CHECK), ["young"]);
    assert_eq!(
        cluster.drafts(&CHECK)[2].message,
        "Pod typo-0 cannot start, because the kubelet cannot pull the image quay.io/denied:1."
    );
}

#[test]
fn only_the_refused_image_shows_a_clouds_registry() {
    let blames_identity = |refused: &str, sidecar: &str| {
        let status = "{name: app, state: {waiting: {reason: ErrImagePull, message: 401 Unauthorized}}}";
        let spec =
            format!("spec: {{containers: [{{name: app, image: {refused}}}, {{name: agent, image: {sidecar}}}]}}");
        let pod = pod("web-0", &format!("{spec}, status: {{phase: Pending, containerStatuses: [{status}]}}"));
        cluster_of(&[&pod]).drafts(&CHECK)[0].fix.to_string().contains("the nodes' identity")
    };
    let (cloud, other) = ("acme.azurecr.io/a", "ghcr.io/acme/b");
    assert!(blames_identity(cloud, other) && !blames_identity(other, cloud));
}
