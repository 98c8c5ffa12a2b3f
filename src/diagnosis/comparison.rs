//! Compares a failing pod with its template and with pods that work. What differs is the first suspect.

use itertools::Itertools;

use super::Analysis;
use super::probes::{Protocol, probe_of, protocol_of};
use crate::inventory::{ProbeKind, Workload};
use crate::model::{Container, Kind, Object, Pod, PodSpec, Probe, Ref, ResourceList, thousandths};
use crate::text::{Text, fragment, join, text};

/// A field with two values. An empty one is not set.
#[derive(Debug)]
pub(crate) struct Difference<'a> {
    /// Empty for a field of the whole pod.
    pub container: &'a str,
    pub field: Text,
    pub before: Text,
    pub after: Text,
}

/// The field of a [`Difference`] in which a whole container is there or not.
const CONTAINER: &str = "container";
/// Only a CronJob has more with a ready pod.
const MAX_REVISIONS: usize = 20;

pub(crate) struct Comparison<'a> {
    /// Whether the template has changed since the pod was made.
    pub is_outdated: bool,
    /// From the template to the pod. Unless the pod is outdated, admission made them.
    pub from_template: Vec<Difference<'a>>,
    /// A ready pod of the latest revision before its own.
    pub predecessor: Option<&'a Pod>,
    pub from_predecessor: Vec<Difference<'a>>,
    /// A ready pod of the same revision.
    pub twin: Option<&'a Pod>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn of(analysis: &Analysis<'a>, pod: &'a Pod) -> Self {
        let revisions = Revisions::of(analysis, pod);
        let is_earlier = |other: &&Pod| {
            revision(other) != revision(pod) && other.metadata.creation_timestamp <= pod.metadata.creation_timestamp
        };
        let workload = analysis.index.workload(analysis.index.subject_of(pod));
        let is_outdated = workload.zip(revisions).is_some_and(|(workload, all)| is_outdated(workload, all.newest, pod));
        let predecessor = revisions.and_then(|all| all.ready.iter().copied().rfind(is_earlier));
        let from_template = template_of(analysis, pod).map(|template| differences(template, &pod.spec));
        Self {
            is_outdated,
            // The server gives a pod, but not a template, requests that equal its limits.
            from_template: (from_template.into_iter().flatten())
                .filter(|each| !(each.field.starts_with("requests.") && each.before.is_empty()))
                .collect(),
            predecessor,
            from_predecessor: predecessor.map(|other| differences(&other.spec, &pod.spec)).unwrap_or_default(),
            twin: twin_of(analysis, pod),
        }
    }

    /// Whether admission added the container to the pod.
    pub(crate) fn is_injected(&self, container: &str) -> bool {
        !self.is_outdated && self.in_template(container, CONTAINER).is_some()
    }

    /// How the template differs from the pod in that field, if it does.
    pub(crate) fn in_template(&self, container: &str, field: &str) -> Option<&Difference<'a>> {
        self.from_template.iter().find(|each| each.container == container && *each.field == *field)
    }
}

/// What a subject's pods show of its revisions.
pub(super) struct Revisions<'a> {
    newest: &'a str,
    /// The oldest ready pod of each, in the order of their creation.
    ready: Vec<&'a Pod>,
}

impl<'a> Revisions<'a> {
    /// Only subjects with a pod that is not healthy are indexed.
    fn of<'b>(analysis: &'b Analysis<'a>, pod: &'a Pod) -> Option<&'b Self> {
        let all = analysis.revisions.get_or_init(|| {
            let is_unhealthy = |pod: &&Pod| !pod.is_ready() || pod.statuses().next().is_some();
            let subjects = analysis.index.pods_by_subject().iter().filter(|(_, pods)| pods.iter().any(is_unhealthy));
            subjects.map(|(subject, pods)| (*subject, Self::new(pods))).collect()
        });
        all.get(&analysis.index.subject_of(pod))
    }

    fn new(pods: &[&'a Pod]) -> Self {
        let oldest_first = pods.iter().copied().sorted_by_key(|pod| pod.metadata.creation_timestamp).collect_vec();
        let ready = oldest_first.iter().copied().filter(|pod| pod.is_active() && pod.is_ready());
        Self {
            newest: oldest_first.last().map_or("", |pod| revision(pod)),
            ready: ready.unique_by(|pod| revision(pod)).take(MAX_REVISIONS).collect(),
        }
    }
}

/// Another pod of the same revision that is ready.
pub(super) fn twin_of<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<&'a Pod> {
    let mut ready = Revisions::of(analysis, pod)?.ready.iter().copied();
    ready.find(|other| revision(other) == revision(pod) && !std::ptr::eq(*other, pod))
}

/// What tells the pods of one template from those of another.
pub(crate) fn revision(pod: &Pod) -> &str {
    let hash = ["pod-template-hash", "controller-revision-hash"].iter().find_map(|key| pod.metadata.labels.get(key));
    hash.or(pod.metadata.controller().map(|owner| &*owner.name)).unwrap_or_default()
}

/// The template of the pod's Job or other workload, as it is now.
pub(crate) fn template_of<'a>(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<&'a PodSpec> {
    let job = pod.metadata.controller().filter(|owner| owner.modelled_kind() == Some(Kind::Job));
    let owner = job
        .map_or_else(|| analysis.index.subject_of(pod), |job| Ref::new(Kind::Job, &pod.metadata.namespace, &job.name));
    Some(&analysis.index.workload(owner)?.template.spec).filter(|spec| !spec.containers.is_empty())
}

pub(super) fn is_outdated(workload: Workload<'_>, newest: &str, pod: &Pod) -> bool {
    let replicas = workload.replicas();
    match workload.object {
        _ if workload.is_from_manifest() => true,
        Object::StatefulSet(set) => {
            !set.status.update_revision.is_empty() && revision(pod) != set.status.update_revision
        }
        // It has not acted on its latest template.
        Object::Deployment(each) if each.spec.paused || each.status.observed_generation < each.metadata.generation => {
            true
        }
        _ => replicas.updated < replicas.existing && (replicas.updated == 0 || newest != revision(pod)),
    }
}

/// Every difference in the fields that decide whether a program starts and serves.
pub(crate) fn differences<'a>(before: &'a PodSpec, after: &'a PodSpec) -> Vec<Difference<'a>> {
    let mut found = between("", pod_fields(before), pod_fields(after));
    for name in after.all_containers().chain(before.all_containers()).map(|each| each.name.as_str()).unique() {
        let (old, new) = (before.container(name), after.container(name));
        if let (Some(old), Some(new)) = (old, new) {
            found.extend(between(name, container_fields(before, old), container_fields(after, new)));
        } else {
            let [before, after] = [old, new].map(|each| Text::of(each.map(|container| &container.name)));
            found.push(Difference { container: name, field: CONTAINER.into(), before, after });
        }
    }
    found
}

type Fields = Vec<(Text, Text)>;

fn between(container: &str, before: Fields, after: Fields) -> Vec<Difference<'_>> {
    // A pod's amounts are stored in their canonical form, and a manifest's are not.
    let is_same = |field: &str, a: &str, b: &str| {
        a == b || (field.contains('.') && thousandths(a).is_some_and(|amount| thousandths(b) == Some(amount)))
    };
    let pairs = before.into_iter().zip(after).filter(|((field, before), (_, after))| !is_same(field, before, after));
    pairs.map(|((field, before), (_, after))| Difference { container, field, before, after }).collect()
}

fn pod_fields(spec: &PodSpec) -> Fields {
    let claims = spec.volumes.iter().map(|volume| &volume.source.claim.claim_name).filter(|name| !name.is_empty());
    let mut fields = vec![
        ("serviceAccountName".into(), Text::of(spec.account())),
        ("hostNetwork".into(), if spec.host_network { "true" } else { "" }.into()),
        ("dnsPolicy".into(), Text::of(&spec.dns_policy)),
        ("nameservers".into(), join(spec.dns_config.iter().flat_map(|dns| &dns.nameservers), " ")),
        ("runtimeClassName".into(), Text::of(&spec.runtime_class_name)),
        ("imagePullSecrets".into(), join(spec.image_pull_secrets.iter().map(|secret| &secret.name), " ")),
    ];
    // A StatefulSet gives each pod claims of its own.
    fields
        .push(("claims".into(), join(claims.filter(|name| !name.ends_with(|last: char| last.is_ascii_digit())), " ")));
    fields.extend(amounts("limits", spec.resources.as_ref().map(|resources| &resources.limits)));
    fields
}

fn container_fields(spec: &PodSpec, container: &Container) -> Fields {
    let mut fields = vec![
        ("image".into(), Text::of(&container.image)),
        ("ports".into(), join(container.ports.iter().map(|port| port.container_port), " ")),
        ("runAsUser".into(), Text::of(spec.uid_of(container))),
        ("privileged".into(), if container.security_context.privileged { "true" } else { "" }.into()),
    ];
    fields.extend(amounts("limits", Some(&container.resources.limits)));
    fields.extend(amounts("requests", Some(&container.resources.requests)));
    fields.extend(ProbeKind::ALL.map(|kind| (text!("{}Probe", kind), Text::of(probe_of(container, kind)))));
    fields
}

fn amounts(list: &'static str, amounts: Option<&ResourceList>) -> [(Text, Text); 2] {
    ["memory", "cpu"].map(|resource| {
        let amount = amounts.and_then(|amounts| amounts.get(resource)).map(|amount| &amount.text);
        (text!("{}.{}", Text::from(list), Text::from(resource)), Text::of(amount))
    })
}

fragment!(Protocol, |protocol| Text::from(match protocol {
    Protocol::Http => "HTTP",
    Protocol::Https => "HTTPS",
    Protocol::Grpc => "gRPC",
    Protocol::Tcp => "TCP",
}));

fragment!(Probe, |probe| {
    let call = protocol_of(probe).map_or("a command".into(), |protocol| text!("{} on port {}", protocol, probe.port()));
    let (delay, period, timeout) = (probe.delay(), probe.period(), probe.timeout());
    text!("{} (delay {}s, period {}s, timeout {}s, threshold {})", call, delay, period, timeout, probe.threshold())
});

fragment!(Difference<'_>, |Difference { container, field, before, after }| {
    let place = (!container.is_empty()).then(|| text!(" of container {}", container));
    match (before.is_empty(), after.is_empty()) {
        (true, _) if **field == *CONTAINER => text!("container {} is added", container),
        (_, true) if **field == *CONTAINER => text!("container {} is left out", container),
        (true, _) => text!("{}{} is set to {}", field, place, after),
        (_, true) => text!("{}{} is unset, and was {}", field, place, before),
        _ => text!("{}{} is {}, and was {}", field, place, after, before),
    }
});
