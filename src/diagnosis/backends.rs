//! Whether a Service has anything behind it, and if not, why.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use itertools::Itertools;

use super::Analysis;
use super::absence::Absence;
use super::outage::Outage;
use super::state::webhook_configurations;
use crate::inventory::{LabelIndex, Workload};
use crate::model::{
    EndpointSlice, Endpoints, IntOrString, Kind, Labels, Pod, Ref, Service, ServicePort, ServiceReference, ServiceSpec,
};
use crate::text::{Text, list_some, text};

pub(crate) enum Backend<'a> {
    /// It has a ready endpoint, or nothing shows that it has none.
    Serving,
    /// What would tell was not collected.
    Unknown,
    /// There is no such Service.
    Missing(Absence),
    /// Its list of endpoints has no ready one, and it has no selector or what that selects was not collected.
    Empty,
    /// What it selects is scaled to zero, suspended or finished.
    Idle,
    /// Its selector matches no pod and no workload.
    SelectsNothing(Absence),
    /// Its pods are ready, but declare none of the ports that it names.
    PortUndeclared,
    /// Its pods are not ready, or are not there.
    Down(Box<Outage<'a>>),
}

/// A Service's namespace and selector, whether it takes pods that are not ready, and whether its endpoints were read.
type Selection<'a> = (&'a str, &'a Labels, bool, bool);

type SlicesByService<'a> = HashMap<Option<&'a str>, Vec<&'a EndpointSlice>>;

/// Judges Services, and goes over the pods of each selector once.
pub(crate) struct Backends<'c, 'a> {
    analysis: &'c Analysis<'a>,
    pods: LabelIndex<'a, &'a Pod>,
    templates: LabelIndex<'a, Workload<'a>>,
    /// By namespace, each filled when it is first asked about.
    slices: RefCell<HashMap<&'a str, SlicesByService<'a>>>,
    judged: RefCell<HashMap<Selection<'a>, Rc<Backend<'a>>>>,
}

impl<'c, 'a> Backends<'c, 'a> {
    /// What it reads, besides the events of an [`Outage`].
    pub(crate) const KINDS: &'static [Kind] = &[
        Kind::Service,
        Kind::EndpointSlice,
        Kind::Pod,
        Kind::Node,
        Kind::Namespace,
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::ReplicaSet,
        Kind::ReplicationController,
        Kind::Job,
        Kind::CronJob,
        Kind::DeploymentConfig,
    ];

    pub(crate) fn new(analysis: &'c Analysis<'a>) -> Self {
        let (pods, templates) = (LabelIndex::of_pods(analysis.inventory), LabelIndex::of_templates(analysis.inventory));
        Self { analysis, pods, templates, slices: RefCell::default(), judged: RefCell::default() }
    }

    pub(crate) fn of(&self, namespace: &'a str, name: &'a str) -> Rc<Backend<'a>> {
        let inventory = self.analysis.inventory;
        let Some(Service { spec, .. }) = inventory.get(namespace, name) else {
            return Rc::new(
                self.analysis.absence_of(Kind::Service, namespace, name).map_or(Backend::Unknown, Backend::Missing),
            );
        };
        match self.by_endpoints(namespace, name, spec) {
            listed @ (Backend::Empty | Backend::Unknown) if !spec.selector.is_empty() => {
                let is_listed = matches!(listed, Backend::Empty);
                let selection = (namespace, &spec.selector, spec.publish_not_ready_addresses, is_listed);
                let mut judged = self.judged.borrow_mut();
                Rc::clone(judged.entry(selection).or_insert_with(|| Rc::new(self.by_selector(selection))))
            }
            listed => Rc::new(listed),
        }
    }

    /// Why a call of a webhook at this Service fails, in the words of [`Backend::failure`].
    pub(crate) fn call_failure(
        &self,
        ServiceReference { namespace, name, port }: &'a ServiceReference,
    ) -> Option<Text> {
        let port = IntOrString { number: port.unwrap_or(443), text: String::new() };
        let wrong_port = self.analysis.inventory.get(namespace, name).and_then(|service| other_ports(service, &port));
        self.of(namespace, name).failure().map(Text::from).or(wrong_port.map(|_| text!("has no port {}", port)))
    }

    /// The workloads whose pods the labels would select.
    pub(crate) fn workloads(&self, namespace: &'a str, selector: &Labels) -> Vec<Workload<'a>> {
        self.templates.matching(namespace, selector)
    }

    /// The numbers of the ports at which its endpoints are listed, if all are known.
    pub(crate) fn endpoint_ports(&self, Service { metadata, spec }: &'a Service) -> Option<Vec<i32>> {
        let slices = self.slices_of(&metadata.namespace, &metadata.name);
        let listed =
            slices.iter().flat_map(|slice| &slice.ports).map(|each| each.port).filter(|port| *port > 0).collect_vec();
        let targets = spec.ports.iter().map(|port| port.target().number);
        let is_implied = !spec.selector.is_empty() && !spec.ports.is_empty() && !targets.clone().contains(&0);
        let ports = targets.filter(|_| is_implied).chain(listed).sorted_unstable().dedup().collect_vec();
        (spec.r#type != "ExternalName" && !ports.is_empty()).then_some(ports)
    }

    fn slices_of(&self, namespace: &'a str, name: &'a str) -> Vec<&'a EndpointSlice> {
        let mut by_namespace = self.slices.borrow_mut();
        let by_service = by_namespace.entry(namespace).or_insert_with(|| {
            let slices = self.analysis.inventory.in_namespace::<EndpointSlice>(namespace);
            slices.into_group_map_by(|slice| slice.metadata.labels.get(EndpointSlice::SERVICE_LABEL))
        });
        by_service.get(&Some(name)).cloned().unwrap_or_default()
    }

    fn by_endpoints(&self, namespace: &'a str, name: &'a str, spec: &ServiceSpec) -> Backend<'a> {
        if spec.r#type == "ExternalName" {
            return Backend::Serving;
        }
        let slices = self.slices_of(namespace, name);
        if slices.is_empty() {
            return match self.analysis.inventory.get::<Endpoints>(namespace, name) {
                Some(old) if old.subsets.iter().all(|subset| subset.addresses.is_empty()) => Backend::Empty,
                Some(_) => Backend::Serving,
                None => Backend::Unknown,
            };
        }
        // The controller lists a pod even if it lacks a named port, but then lists no port.
        let names_ports = !spec.ports.is_empty() && spec.ports.iter().all(|port| !port.target_port.text.is_empty());
        let mut ready = slices.iter().filter(|slice| !slice.endpoints.is_empty()).peekable();
        if ready.peek().is_none() {
            Backend::Empty
        } else if names_ports && ready.all(|slice| slice.ports.is_empty()) {
            Backend::PortUndeclared
        } else {
            Backend::Serving
        }
    }

    fn by_selector(&self, (namespace, selector, takes_unready, is_listed): Selection<'a>) -> Backend<'a> {
        let pods = self.pods.matching(namespace, selector);
        let absence = self.analysis.absence(Kind::Pod, namespace);
        // Lists are not read at one instant, so a ready pod outweighs an empty list of endpoints.
        if pods
            .iter()
            .any(|pod| pod.is_active() && (pod.is_ready() || (takes_unready && pod.status.phase == "Running")))
        {
            return Backend::Serving;
        } else if !is_listed && absence.is_none() {
            return Backend::Unknown;
        }
        let (idle, serving): (Vec<_>, Vec<_>) = self
            .templates
            .matching(namespace, selector)
            .into_iter()
            .partition(|workload| workload.is_dormant() || matches!(workload.kind(), Kind::Job | Kind::CronJob));
        let outage = Outage::of(self.analysis, &pods, &serving);
        let has_none_ready = |workload: &Workload<'_>| {
            workload.replicas().observed && workload.replicas().ready == 0 && !workload.is_from_manifest()
        };
        if serving.is_empty() && !idle.is_empty() {
            Backend::Idle
        } else if outage.is_seen() || serving.iter().any(has_none_ready) {
            Backend::Down(outage.into())
        } else if !serving.is_empty() {
            Backend::Unknown
        } else if !pods.is_empty() {
            Backend::Idle
        } else if let Some(absence) = absence {
            // Its own empty list of endpoints is evidence enough.
            Backend::SelectsNothing(if is_listed { Absence::Proven } else { absence })
        } else {
            Backend::Empty
        }
    }
}

impl Backend<'_> {
    /// Why a request to the Service fails, as the end of a sentence about it; `None` if it may succeed.
    pub(crate) fn failure(&self) -> Option<&'static str> {
        Some(match self {
            Self::Serving | Self::Unknown => return None,
            Self::Missing(absence) => absence.phrase(),
            Self::Empty => "has no ready endpoint",
            Self::Idle => "has no endpoints, because the workload is scaled to zero",
            Self::SelectsNothing(Absence::Proven) => "selects no pod",
            Self::SelectsNothing(_) => "selects no pod in this input",
            Self::PortUndeclared => "names a port that the pods do not declare",
            Self::Down(_) => "has no ready pod",
        })
    }

    /// How sure its failure is, where that is the lack of an object.
    pub(crate) fn absence(&self) -> Absence {
        if let Self::Missing(absence) | Self::SelectsNothing(absence) = self { *absence } else { Absence::Proven }
    }

    /// The kind of its failure, which does not change with its pods.
    pub(crate) fn fault(&self) -> &'static str {
        if let Self::Missing(_) = self { "is missing" } else { "has no endpoints" }
    }
}

/// By the name of a webhook that cannot be called, the configurations that hold it.
pub(super) fn failing_webhooks<'a>(analysis: &Analysis<'a>) -> BTreeMap<&'a str, Vec<Ref<'a>>> {
    let (backends, mut failing) = (Backends::new(analysis), BTreeMap::<_, Vec<_>>::new());
    for (configuration, _, webhooks) in webhook_configurations(analysis) {
        for webhook in webhooks {
            if webhook.client_config.service.as_ref().is_some_and(|at| backends.call_failure(at).is_some()) {
                failing.entry(&*webhook.name).or_default().push(configuration);
            }
        }
    }
    failing
}

/// The ports that the Service has, if none of them takes HTTP at the wanted one. An empty port means any.
pub(crate) fn other_ports(service: &Service, wanted: &IntOrString) -> Option<Text> {
    let ServiceSpec { ports, r#type, .. } = &service.spec;
    let shown = ports.iter().map(|port| {
        let protocol = (port.protocol() != "TCP").then(|| text!("/{}", port.protocol));
        text!("{}{}{}", port.port, protocol, (!port.name.is_empty()).then(|| text!(" {}", port.name)))
    });
    let has_it = ports.iter().any(|port| is_wanted(port, wanted) && port.protocol() == "TCP");
    (r#type != "ExternalName" && !ports.is_empty() && !has_it).then(|| list_some(shown, 5))
}

/// Whether a client that asks for `wanted` may get this port.
pub(crate) fn is_wanted(port: &ServicePort, wanted: &IntOrString) -> bool {
    match wanted.text.as_str() {
        "" => wanted.number == 0 || wanted.number == port.port,
        name => name == port.name || name.parse() == Ok(port.port),
    }
}
