//! Ingresses and OpenShift's Routes. Certificates and keys are left out, and so are an Ingress's hosts.

use super::wire::json_model;
use super::{Condition, Conditions, IntOrString, ObjectMeta};

json_model! {
    pub struct Ingress {
        pub metadata: ObjectMeta,
        pub spec: IngressSpec,
    }

    pub struct IngressSpec {
        #[serde(alias = "backend")]
        pub default_backend: IngressBackend,
        pub rules: Vec<IngressRule>,
    }

    pub struct IngressRule {
        pub http: IngressPaths,
    }

    pub struct IngressPaths {
        pub paths: Vec<IngressPath>,
    }

    pub struct IngressPath {
        pub backend: IngressBackend,
    }

    /// `v1` has `service`; the beta versions have the other two fields.
    pub struct IngressBackend {
        pub service: IngressService,
        pub service_name: String,
        pub service_port: IntOrString,
    }

    pub struct IngressService {
        pub name: String,
        pub port: IngressPort,
    }

    pub struct IngressPort {
        pub name: String,
        pub number: i32,
    }

    pub struct Route {
        pub metadata: ObjectMeta,
        pub spec: RouteSpec,
        pub status: RouteStatus,
    }

    pub struct RouteSpec {
        pub host: String,
        pub path: String,
        pub tls: Option<RouteTls>,
        pub to: RouteTarget,
        pub alternate_backends: Vec<RouteTarget>,
        pub port: RoutePort,
    }

    pub struct RouteTls {
        pub termination: String,
    }

    pub struct RouteStatus {
        pub ingress: Vec<RouteIngress>,
    }

    /// The verdict of one router.
    pub struct RouteIngress {
        pub host: String,
        pub router_name: String,
        /// Dropped on arrival.
        pub router_canonical_hostname: String,
        /// Derived from the two names on arrival, since their pseudonyms would not show it.
        pub is_in_router_domain: bool,
        pub conditions: Vec<Condition>,
    }

    pub struct RouteTarget {
        pub name: String,
        pub weight: Option<i32>,
    }

    pub struct RoutePort {
        /// The name of a port of the Service, or the number of a port of its pods.
        pub target_port: IntOrString,
    }
}

/// One place in an Ingress that names a Service.
pub(crate) struct IngressTarget<'a> {
    pub service: &'a str,
    pub port: IntOrString,
    /// The positions of its rule and path. The default backend has none.
    position: Option<(usize, usize)>,
    is_beta: bool,
}

impl Ingress {
    /// Each Service that it sends requests to.
    pub(crate) fn backends(&self) -> impl Iterator<Item = IngressTarget<'_>> {
        let by_path = self.spec.rules.iter().enumerate().flat_map(|(rule, each)| {
            each.http.paths.iter().enumerate().map(move |(path, each)| (Some((rule, path)), &each.backend))
        });
        let targets = by_path.chain([(None, &self.spec.default_backend)]).map(|(position, backend)| {
            let IngressService { name, port } = &backend.service;
            let (service, port) = match name.as_str() {
                "" => (&*backend.service_name, backend.service_port.clone()),
                name => (name, IntOrString { number: port.number, text: port.name.clone() }),
            };
            IngressTarget { service, port, position, is_beta: name.is_empty() }
        });
        // The AWS load balancer controller takes this port name to mean an action, not a Service.
        targets.filter(|target| !target.service.is_empty() && target.port.text != "use-annotation")
    }
}

impl IngressTarget<'_> {
    pub(crate) fn service_pointer(&self) -> String {
        self.pointer(if self.is_beta { "serviceName" } else { "service/name" })
    }

    pub(crate) fn port_pointer(&self) -> String {
        self.pointer(match (self.is_beta, self.port.text.is_empty()) {
            (true, _) => "servicePort",
            (false, true) => "service/port/number",
            (false, false) => "service/port/name",
        })
    }

    fn pointer(&self, field: &str) -> String {
        match self.position {
            Some((rule, path)) => format!("/spec/rules/{rule}/http/paths/{path}/backend/{field}"),
            None if self.is_beta => format!("/spec/backend/{field}"),
            None => format!("/spec/defaultBackend/{field}"),
        }
    }
}

impl RouteIngress {
    pub(crate) fn is_admitted(&self) -> bool {
        self.conditions.holding("Admitted").is_some()
    }

    pub(crate) fn rejection(&self) -> Option<&Condition> {
        self.conditions.of_type("Admitted").filter(|condition| condition.is_false())
    }
}

impl Route {
    pub(crate) fn is_passthrough(&self) -> bool {
        self.spec.tls.as_ref().is_some_and(|tls| tls.termination == "passthrough")
    }

    /// The name of each Service that it sends requests to.
    pub(crate) fn backends(&self) -> impl Iterator<Item = &str> {
        let targets = std::iter::once(&self.spec.to).chain(&self.spec.alternate_backends);
        targets.filter(|target| target.weight != Some(0) && !target.name.is_empty()).map(|target| &*target.name)
    }
}
