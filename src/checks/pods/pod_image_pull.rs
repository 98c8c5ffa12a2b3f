use super::failing_pods::{FailingPods, failing_pods};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_IMAGE_PULL,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Node, Kind::Job]).events(&["Failed"]),
    manual: Manual {
        finds: "A container's image cannot be pulled. A first failure that may pass is pending for a minute. \
                The registry's answer tells a wrong \
                name from missing credentials, a rate limit, a certificate or the network.",
        why: "The pod never starts. Pods that run from a cached copy fail the same way when they move to another node.",
        expected: "Every node can pull the images of its pods.",
        fix: "Correct the image's name or tag, the pull secret, or the nodes' access to the registry.",
        limits: "No registry is contacted and no pull secret is read. While the kubelet backs off, the registry's \
                 answer may be only in an event, which expires.",
    },
    run,
};

/// Parts of a pull error in lower case, what they mean, and what to do. The first that matches counts.
const ERRORS: &[(&[&str], Blame, &str, &str)] = &[
    (&["invalidimagename"], Blame::Image, "is not a valid name", "Correct the image's name."),
    (
        &["errimageneverpull"],
        Blame::Image,
        "is not on the node and may not be pulled",
        "Load the image onto the node, or change imagePullPolicy from Never.",
    ),
    (
        &["toomanyrequests", "too many requests", "rate limit"],
        Blame::Registry,
        "limits the rate of pulls",
        "Pull with an account that has a higher limit, or through a mirror.",
    ),
    (
        &["x509:", "http response to https"],
        Blame::Registry,
        "has no certificate that the nodes trust",
        "Check the registry's name. Then correct its certificate, or add its CA to the nodes.",
    ),
    (
        &[
            "no such host",
            "i/o timeout",
            "connection refused",
            "no route to host",
            "network is unreachable",
            "handshake timeout",
        ],
        Blame::Registry,
        "cannot be reached",
        "Check the registry's name, and the nodes' DNS, proxy and firewall.",
    ),
    (
        &["unauthorized", "denied", "forbidden", "authentication required", "no basic auth"],
        Blame::Image,
        "is refused by its registry",
        "Check the repository's name, then the pull secret of the pod or its service account.",
    ),
    (
        &["no match for platform", "no matching manifest"],
        Blame::Image,
        "is not built for the node's platform",
        "Publish the image for this architecture, or keep the pod on nodes of another.",
    ),
    (
        &["not found", "manifest unknown", "name unknown"],
        Blame::Image,
        "does not exist",
        "Correct the image's name or tag, or push it.",
    ),
];

#[derive(Clone, Copy)]
enum Blame {
    Image,
    /// It stops all the registry's images, so they share a cause.
    Registry,
}

fn run(cx: &Context<'_>) -> Vec<Draft> {
    failing_pods(cx, PodFaultKind::ImagePull).map(|failing| describe(cx, &failing)).collect()
}

fn describe<'a>(cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
    let fault = failing.first();
    let image = fault.container_spec().map_or("", |container| &container.image);
    let about_image = format!("Failed to pull image \"{image}\"");
    let mut events = cx.index.events_about(Kind::Pod, &fault.pod.metadata).map(Event::text);
    let from_event = events.find(|text| text.starts_with(&about_image));
    let error = from_event.filter(|_| fault.message.starts_with("Back-off")).unwrap_or(fault.message);
    // The image's own name must not be taken for the registry's answer.
    let answer = format!("{} {}", fault.waiting_reason(), error.replace(image, "")).to_lowercase();
    let known = ERRORS.iter().find(|(parts, ..)| parts.iter().any(|part| answer.contains(part)));
    let unknown =
        (&[][..], Blame::Image, "cannot be pulled", "Check the image's name, the pull secret and the registry.");
    let (_, blame, meaning, advice) = known.copied().unwrap_or(unknown);
    let cause = match blame {
        Blame::Image => text!("image {} cannot be pulled", image),
        Blame::Registry => text!("registry {} {}", registry_of(image), Text::from(meaning)),
    };
    let culprit = if let Blame::Image = blame { "it" } else { "its registry" };
    let why = known.map(|_| text!(": {} {}", Text::from(culprit), Text::from(meaning))).unwrap_or_default();
    failing
        .draft(cause, text!("{} cannot pull the image {}{}.", failing.pods(), image, why))
        .with_faults(failing.details.iter().map(|each| {
            let name = each.container_spec().map(|spec| spec.image.as_str());
            let detail = known
                .filter(|_| name == Some(&*image))
                .map(|_| text!("{}{}", Text::from(crate::report::Finding::DETAIL), Text::from(meaning)));
            text!("image {}{}", name, detail)
        }))
        .evidence("container", fault.container_name())
        .evidence("state", fault.waiting_reason())
        .evidence("error", error)
        .advise(advice)
}

/// As container runtimes read a name: its first part is a host only if it looks like one.
fn registry_of(image: &str) -> Text {
    let host = image.split_once('/').map(|(first, _)| first);
    host.filter(|host| host.contains(['.', ':']) || *host == "localhost").map_or("docker.io".into(), Text::of)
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
        "typo: image quay.io/denied:1 cannot be pulled",
    ];
    assert_eq!(summary(&cluster, &CHECK), causes);
    assert_eq!(pending(&cluster, &CHECK), ["young"]);
    assert_eq!(cluster.drafts(&CHECK)[2].message, "1 pod cannot pull the image quay.io/denied:1: it does not exist.");
}
