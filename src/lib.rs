//! A one-shot, read-only audit scanner for Kubernetes and OpenShift clusters and their dumps.
//!
//! The product is the `cluster-audit` command and its JSON report; the library only hosts it. Data flows one way
//! through the modules below, and each imports only from those listed before it.

mod text;
mod what_if;

mod model;

mod policy;

mod inventory;

mod source;

mod control_plane;

mod diagnosis;

mod report;

mod checks;

mod redact;

mod audit;

mod render;

mod cli;

pub use cli::run;
