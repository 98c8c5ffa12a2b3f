//! Ingresses and OpenShift's Routes. Hosts are left out, and so are TLS settings, which can hold a private key.

use super::wire::json_model;
use super::{IntOrString, ObjectMeta};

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
    }

    pub struct RouteSpec {
        pub to: RouteTarget,
        pub alternate_backends: Vec<RouteTarget>,
        pub port: RoutePort,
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

impl Ingress {
    /// The name and port of each Service that it sends requests to.
    pub(crate) fn backends(&self) -> impl Iterator<Item = (&str, IntOrString)> {
        let by_path = self.spec.rules.iter().flat_map(|rule| &rule.http.paths).map(|path| &path.backend);
        let backends = by_path.chain([&self.spec.default_backend]).map(|backend| match &backend.service {
            IngressService { name, .. } if name.is_empty() => (&*backend.service_name, backend.service_port.clone()),
            IngressService { name, port } => (&**name, IntOrString { number: port.number, text: port.name.clone() }),
        });
        backends.filter(|(name, _)| !name.is_empty())
    }
}

impl Route {
    /// The name of each Service that it sends requests to.
    pub(crate) fn backends(&self) -> impl Iterator<Item = &str> {
        let targets = std::iter::once(&self.spec.to).chain(&self.spec.alternate_backends);
        targets.filter(|target| target.weight != Some(0) && !target.name.is_empty()).map(|target| &*target.name)
    }
}
