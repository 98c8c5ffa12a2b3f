//! Services, and what sends requests to them.

pub(super) mod ingress_backend_missing;
pub(super) mod service_no_endpoints;
mod wrong_port;
