//! Whether a Service has anything behind it, and if not, why.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::label_index::LabelIndex;
use super::outage::Outage;
use crate::checks::kit::prelude::*;

pub enum Backend<'a> {
    /// It has a ready endpoint, or nothing shows that it has none.
    Serving,
    /// What would tell was not collected.
    Unknown,
    /// There is no such Service.
    Missing,
    /// It has no selector, and nobody has listed an endpoint for it.
    Unlisted,
    /// What it selects is scaled to zero, suspended or finished.
    Idle,
    /// Its selector matches no pod and no workload.
    SelectsNothing,
    /// Its pods are ready, but declare none of the ports that it names.
    PortUndeclared,
    /// Its pods are not ready, or are not there.
    Down(Outage<'a>),
}

/// Judges each Service once.
pub struct Backends<'c, 'a> {
    cx: &'c Context<'a>,
    pods: LabelIndex<'a, &'a Pod>,
    templates: LabelIndex<'a, Workload<'a>>,
    slices: OnceCell<HashMap<(&'a str, &'a str), Vec<&'a EndpointSlice>>>,
    judged: RefCell<HashMap<(&'a str, &'a str), Rc<Backend<'a>>>>,
}

impl<'c, 'a> Backends<'c, 'a> {
    /// What it reads, besides the events of an [`Outage`].
    pub const KINDS: &'static [Kind] = &[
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

    pub fn new(cx: &'c Context<'a>) -> Self {
        let (pods, templates) = (LabelIndex::of_pods(cx.inventory), LabelIndex::of_templates(cx.inventory));
        Self { cx, pods, templates, slices: OnceCell::new(), judged: RefCell::default() }
    }

    pub fn of(&self, namespace: &'a str, name: &'a str) -> Rc<Backend<'a>> {
        let judge = || match self.cx.inventory.get(namespace, name) {
            Some(service) => self.judge(service),
            None if self.cx.inventory.lacks(Kind::Service, namespace, name) => Backend::Missing,
            None => Backend::Unknown,
        };
        Rc::clone(self.judged.borrow_mut().entry((namespace, name)).or_insert_with(|| Rc::new(judge())))
    }

    fn judge(&self, service: &'a Service) -> Backend<'a> {
        let (Service { metadata, spec }, inventory) = (service, self.cx.inventory);
        let covers = |kind| inventory.coverage.covers(kind, &metadata.namespace);
        let slices = self.slices().get(&(&*metadata.namespace, &*metadata.name)).map_or(&[][..], Vec::as_slice);
        let old_form = inventory.get::<Endpoints>(&metadata.namespace, &metadata.name).filter(|_| slices.is_empty());
        let is_listed = !slices.is_empty() || old_form.is_some();
        let mut ready = slices.iter().filter(|slice| !slice.endpoints.is_empty()).peekable();
        if ready.peek().is_some() {
            // The controller lists a pod even if it lacks a named port, but then lists no port.
            let names_ports = !spec.ports.is_empty() && spec.ports.iter().all(|port| !port.target_port.text.is_empty());
            let is_portless = names_ports && ready.all(|slice| slice.ports.is_empty());
            return if is_portless { Backend::PortUndeclared } else { Backend::Serving };
        }
        if spec.r#type == "ExternalName"
            || old_form.is_some_and(|old| old.subsets.iter().any(|each| !each.addresses.is_empty()))
        {
            return Backend::Serving;
        }
        if spec.selector.is_empty() {
            return if is_listed { Backend::Unlisted } else { Backend::Unknown };
        }
        let pods = self.pods.matching(&metadata.namespace, &spec.selector);
        let serves = |pod: &&Pod| pod.is_ready() || (spec.publish_not_ready_addresses && pod.status.phase == "Running");
        // Lists are not read at one instant, so a ready pod outweighs an empty list of endpoints.
        if pods.iter().any(|pod| pod.is_active() && serves(pod)) {
            return Backend::Serving;
        }
        if !is_listed && !covers(Kind::Pod) {
            return Backend::Unknown;
        }
        let workloads = self.templates.matching(&metadata.namespace, &spec.selector);
        let is_meant_to_serve =
            |workload: &&Workload<'_>| !workload.is_dormant() && !matches!(workload.kind(), Kind::Job | Kind::CronJob);
        let serving: Vec<_> = workloads.iter().filter(is_meant_to_serve).copied().collect();
        let outage = Outage::of(self.cx, &pods, &serving);
        let is_scaled_down = !workloads.is_empty() && serving.is_empty();
        let has_none_ready = |workload: &Workload<'_>| workload.replicas().observed && workload.replicas().ready == 0;
        match () {
            () if is_scaled_down && !pods.iter().any(|pod| pod.is_active()) => Backend::Idle,
            () if outage.is_seen() || serving.iter().any(has_none_ready) => Backend::Down(outage),
            () if !pods.is_empty() => Backend::Idle,
            () if serving.is_empty() && [Kind::Pod, Kind::Deployment, Kind::StatefulSet].into_iter().all(covers) => {
                Backend::SelectsNothing
            }
            () => Backend::Unknown,
        }
    }

    fn slices(&self) -> &HashMap<(&'a str, &'a str), Vec<&'a EndpointSlice>> {
        self.slices.get_or_init(|| {
            let keyed = self.cx.all::<EndpointSlice>().filter_map(|slice| {
                let service = slice.metadata.labels.get(EndpointSlice::SERVICE_LABEL)?;
                Some(((slice.metadata.namespace.as_str(), service), slice))
            });
            itertools::Itertools::into_group_map(keyed)
        })
    }
}

impl<'a> Backend<'a> {
    /// Why a request to the Service fails, as the end of a sentence about it; `None` if it may succeed.
    pub fn failure(&self) -> Option<&'static str> {
        Some(match self {
            Self::Serving | Self::Unknown => return None,
            Self::Missing => "does not exist",
            Self::Unlisted => "has no selector and no endpoints",
            Self::Idle => "has no endpoints, as its workload is scaled to zero",
            Self::SelectsNothing => "selects no pod",
            Self::PortUndeclared => "names a port that its pods do not declare",
            Self::Down(_) => "has no ready pod",
        })
    }

    /// Whether the failure has outlived the grace period of something that was created at that time.
    pub fn lasted(&self, cx: &Context<'a>, created: Time, grace: i64) -> bool {
        match self {
            Self::Down(outage) => outage.lasted(cx, created, grace),
            _ => cx.lasted(created, grace),
        }
    }

    /// Links a finding about a client of the Service to the Service's own, or else to its pods'.
    pub fn explain(&self, draft: Draft, service: Ref<'a>) -> Draft {
        match self {
            Self::Down(outage) => outage.explain(draft.caused_by("service-no-endpoints", service)),
            Self::SelectsNothing | Self::PortUndeclared => draft.caused_by("service-no-endpoints", service),
            _ => draft,
        }
    }
}

/// The ports that the Service has, if the wanted one is not among them. An empty port means any.
pub fn other_ports(service: &Service, wanted: &IntOrString) -> Option<String> {
    let ServiceSpec { ports, r#type, .. } = &service.spec;
    let is_wanted = |port: &ServicePort| match wanted.text.as_str() {
        "" => wanted.number == 0 || wanted.number == port.port,
        name => name == port.name || name.parse() == Ok(port.port),
    };
    let shown = ports.iter().map(|port| format!("{} {}", port.port, port.name).trim_end().to_owned());
    (r#type != "ExternalName" && !ports.is_empty() && !ports.iter().any(is_wanted)).then(|| list_some(shown, 5))
}
