//! Compares each port of a Service with what its pods offer.
//!
//! A container can listen on a port that it does not declare, so a number that no pod declares proves nothing alone.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::probes::port_of;
use crate::inventory::{Choices, Index, SelectorIndex, Workload};
use crate::model::{Container, ContainerPort, IntOrString, Pod, Ref, Resource, Service, ServicePort};

/// A selector that picks more sorts of pod than this is not judged.
const MAX_SORTS: usize = 8;
/// Parts of the names of ports that do not carry an application's own traffic.
const AUXILIARY: &[&str] = &[
    "actuator",
    "admin",
    "debug",
    "exporter",
    "health",
    "jmx",
    "live",
    "manage",
    "metric",
    "mgmt",
    "monitor",
    "probe",
    "prom",
    "read",
    "stat",
    "telemetry",
];
/// These pass a connection on to the port that it was made to.
const MESH_PROXIES: &[&str] = &["istio-proxy", "linkerd-proxy"];
/// By convention, a port's name begins with its protocol.
const OVER_TCP: &[&str] = &["grpc", "http", "http2", "https", "tcp", "tls"];

pub(crate) struct PortFault<'a> {
    /// Among the Service's ports.
    pub position: usize,
    pub port: &'a ServicePort,
    /// The pods have the target, but under another protocol.
    pub is_of_protocol: bool,
    pub confidence: Confidence,
    /// The port of the pods that was probably meant.
    pub meant: Option<&'a ContainerPort>,
    /// Whether the kubelet's probes succeed there.
    pub is_meant_probed: bool,
    /// A ready one.
    pub pod: &'a Pod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Confidence {
    Possible,
    Likely,
    Sure,
}

/// The Services that share a selector, and one pod of each sort that it picks.
struct Selection<'a> {
    services: Vec<&'a Service>,
    /// With whether the Service is headless.
    targets: HashSet<(IntOrString, bool)>,
    pods: Vec<&'a Pod>,
}

/// For each Service that has any.
pub(super) fn faults<'a>(owners: &Index<'a>) -> BTreeMap<Ref<'a>, Vec<PortFault<'a>>> {
    let inventory = owners.inventory;
    let selecting =
        inventory.all::<Service>().filter(|each| !each.spec.selector.is_empty() && each.spec.r#type != "ExternalName");
    let by_selector = selecting.into_group_map_by(|each| (&each.metadata.namespace, &each.spec.selector));
    let mut selections = by_selector.into_values().map(Selection::new).collect_vec();
    let mut index = SelectorIndex::default();
    for (position, Service { metadata, spec }) in selections.iter().map(|each| each.services[0]).enumerate() {
        index.add(position, Some(&metadata.namespace), &Choices::of_labels(&spec.selector));
    }
    let is_alike = |a: &Pod, b: &Pod| a.spec.containers == b.spec.containers && a.is_ready() == b.is_ready();
    let is_twin = |a: &&Pod, b: &&Pod| {
        a.metadata.namespace == b.metadata.namespace && a.metadata.labels == b.metadata.labels && is_alike(a, b)
    };
    // Where a manifest replaces the template, the Service is compared with that.
    let is_replaced = |pod| {
        !inventory.manifests.all().is_empty()
            && owners.workload(owners.subject_of(pod)).is_some_and(Workload::is_from_manifest)
    };
    for pod in inventory.all::<Pod>().filter(|pod| pod.is_active() && !is_replaced(pod)).dedup_by(is_twin) {
        for position in index.candidates(&pod.metadata.namespace, &pod.metadata.labels) {
            let selection = &mut selections[position];
            if selection.picks(pod)
                && selection.pods.len() <= MAX_SORTS
                && !selection.pods.iter().any(|seen| is_alike(seen, pod))
            {
                selection.pods.push(pod);
            }
        }
    }
    let mut faults = BTreeMap::new();
    for selection in selections.iter().filter(|each| each.pods.len() <= MAX_SORTS) {
        let Some(pod) = selection.pods.iter().copied().find(|pod| pod.is_ready()) else { continue };
        let is_served = |offered: &ContainerPort, is_headless| {
            let others = index.candidates(&pod.metadata.namespace, &pod.metadata.labels).map(|at| &selections[at]);
            others.filter(|each| each.picks(pod)).any(|each| each.reaches(offered, is_headless))
        };
        for service in &selection.services {
            let comparison = Comparison { service, pods: &selection.pods, pod, is_served: &is_served };
            let found = (0..service.spec.ports.len()).filter_map(|position| comparison.fault(position)).collect_vec();
            faults.extend((!found.is_empty()).then(|| (service.reference(), found)));
        }
    }
    faults
}

impl<'a> Selection<'a> {
    fn new(services: Vec<&'a Service>) -> Self {
        let targets = (services.iter())
            .flat_map(|each| each.spec.ports.iter().map(|port| (port.target(), each.spec.cluster_ip == "None")))
            .collect();
        Self { services, targets, pods: Vec::new() }
    }

    fn picks(&self, pod: &Pod) -> bool {
        pod.metadata.labels.includes(&self.services[0].spec.selector)
    }

    fn reaches(&self, offered: &ContainerPort, is_headless: bool) -> bool {
        let forms = [(offered.container_port, String::new()), (0, offered.name.clone())];
        forms.into_iter().any(|(number, text)| self.targets.contains(&(IntOrString { number, text }, is_headless)))
    }
}

struct Comparison<'c, 'a> {
    service: &'a Service,
    pods: &'c [&'a Pod],
    pod: &'a Pod,
    /// Whether any Service, headless or else ordinary, sends to this port of the pod.
    is_served: &'c dyn Fn(&ContainerPort, bool) -> bool,
}

impl<'a> Comparison<'_, 'a> {
    fn offered(&self) -> impl Iterator<Item = &'a ContainerPort> + Clone {
        self.pods.iter().flat_map(|pod| pod.spec.lasting_containers()).flat_map(|container| &container.ports)
    }

    fn is_probed(&self, number: i32) -> bool {
        self.pod.spec.lasting_containers().flat_map(probed_ports).contains(&number)
    }

    fn fault(&self, position: usize) -> Option<PortFault<'a>> {
        let ports = &self.service.spec.ports;
        let (port, target) = (&ports[position], ports[position].target());
        let is_named = !target.text.is_empty();
        let at_target = self.offered().filter(|offered| is_target(&target, offered));
        if at_target.clone().any(|offered| offered.protocol() == port.protocol()) {
            return None;
        }
        let fault = |is_of_protocol, confidence, meant: Option<&'a ContainerPort>| {
            let is_meant_probed = meant.is_some_and(|meant| self.is_probed(meant.container_port));
            PortFault { position, port, is_of_protocol, confidence, meant, is_meant_probed, pod: self.pod }
        };
        if let Some(meant) = at_target.clone().next() {
            let has_twin = ports.iter().any(|other| other.target() == target && other.protocol() == meant.protocol());
            // The controller lists no endpoint for a name under another protocol; see upstream's `FindPort`.
            let is_sure = is_named || (!has_twin && self.contradicts_protocol(port, meant));
            return is_sure.then(|| fault(true, Confidence::Sure, Some(meant).filter(|_| !has_twin)));
        }
        let meant = self.meant(port);
        let confidence = if is_named { Confidence::Sure } else { self.doubt_of_number(port, meant?)? };
        Some(fault(false, confidence, meant))
    }

    /// TCP is the default, and is often left standing on a container's UDP port.
    fn contradicts_protocol(&self, port: &ServicePort, offered: &ContainerPort) -> bool {
        let says = |words: &[&str]| {
            [&port.name, &offered.name].iter().flat_map(|name| name.split('-')).any(|word| words.contains(&word))
        };
        let is_probed = self.is_probed(offered.container_port);
        match (port.protocol(), offered.protocol()) {
            ("TCP", _) => !is_probed,
            (_, "TCP") => (is_probed || says(OVER_TCP)) && !says(&["dns", "http3", "quic", "udp"]),
            _ => true,
        }
    }

    /// Among the ports that the Service does not reach yet: one of the same number or name, or else the only one.
    fn meant(&self, port: &ServicePort) -> Option<&'a ContainerPort> {
        let is_spare = |offered: &&ContainerPort| {
            offered.protocol() == port.protocol()
                && !self.service.spec.ports.iter().any(|each| is_target(&each.target(), offered))
        };
        let spare = self.offered().filter(is_spare).unique_by(|offered| offered.container_port).collect_vec();
        let is_for_traffic = !is_auxiliary(&port.name) && !self.service.metadata.name.contains("metric");
        let by_number = spare.iter().find(|offered| offered.container_port == port.port);
        let by_name = spare.iter().find(|offered| !port.name.is_empty() && offered.name == port.name);
        let only = spare.iter().filter(|offered| is_for_traffic && !is_auxiliary(&offered.name)).exactly_one().ok();
        by_number.or(by_name).or(only).copied()
    }

    /// How likely it is that an undeclared number is a slip for `meant`. It is never sure.
    fn doubt_of_number(&self, port: &ServicePort, meant: &ContainerPort) -> Option<Confidence> {
        // A container that declares no port for its traffic, such as a proxy in front of the others, may listen anywhere.
        let may_listen = |each: &Container| {
            !MESH_PROXIES.contains(&&*each.name)
                && !is_exporter(each)
                && each.ports.iter().all(|port| is_auxiliary(&port.name))
        };
        let hides_ports = |pod: &&Pod| pod.spec.host_network || pod.spec.lasting_containers().any(may_listen);
        if self.pods.iter().any(hides_ports)
            || self.is_probed(port.target().number)
            || is_auxiliary(&port.name)
            || is_auxiliary(&meant.name)
        {
            return None;
        }
        // A probe alone shows little, as its port may serve nothing else.
        let is_probed = self.is_probed(meant.container_port);
        let is_namesake = meant.container_port == port.port || (!port.name.is_empty() && meant.name == port.name);
        // Beside another Service for that port, this one may well be for a second. A headless one only names the pods.
        if (self.is_served)(meant, false) {
            (is_probed && is_namesake).then_some(Confidence::Possible)
        } else if !is_namesake && (self.is_served)(meant, true) {
            None
        } else if is_probed && is_namesake {
            Some(Confidence::Likely)
        } else {
            (is_probed || is_namesake || self.service.spec.ports.len() == 1).then_some(Confidence::Possible)
        }
    }
}

fn is_target(target: &IntOrString, offered: &ContainerPort) -> bool {
    if target.text.is_empty() { target.number == offered.container_port } else { target.text == offered.name }
}

pub(super) fn is_auxiliary(name: &str) -> bool {
    AUXILIARY.iter().any(|part| name.contains(part))
}

/// Whether it serves metrics alone, on a port that it declares.
fn is_exporter(container: &Container) -> bool {
    let says = |word| container.name.contains(word) || container.image.contains(word);
    !container.ports.is_empty() && (says("exporter") || says("metrics")) && !says("proxy")
}

/// The TCP ports on which a container of a ready pod is known to listen.
fn probed_ports(container: &Container) -> impl Iterator<Item = i32> {
    let probes =
        [&container.readiness_probe, &container.liveness_probe, &container.startup_probe].into_iter().flatten();
    probes.filter_map(|probe| port_of(container, probe))
}
