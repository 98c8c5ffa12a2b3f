//! What the tests and the benchmark share.

#![allow(
    missing_docs,
    clippy::missing_panics_doc,
    clippy::must_use_candidate,
    clippy::return_self_not_must_use,
    clippy::unwrap_used,
    reason = "this is test code, where a panic is how a failure is reported"
)]

mod closed_port;
mod control_plane;
mod credentials;
mod definition;
mod generated;
pub mod reports;
mod run;
mod signing_request;
mod wait;

pub use closed_port::ClosedPort;
pub use control_plane::{ControlPlane, Options, objects};
pub use credentials::{Authority, Identity, kubeconfig};
pub use definition::definition;
pub use generated::assert_current;
pub use run::{Run, command, run, samples};
pub use signing_request::signing_request;
pub use wait::wait_until;
