//! Services, and what sends requests to them.

mod backend_manifests;
mod gateway_refusal;
pub(super) mod ingress_backend_missing;
pub(super) mod route_not_admitted;
mod service_manifests;
pub(super) mod service_no_endpoints;
mod wrong_port;
