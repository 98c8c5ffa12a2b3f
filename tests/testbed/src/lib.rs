//! What the tests and the benchmark share.

#![allow(
    missing_docs,
    clippy::missing_panics_doc,
    clippy::must_use_candidate,
    clippy::return_self_not_must_use,
    clippy::unwrap_used,
    reason = "this is test code, where a panic is how a failure is reported"
)]

mod run;

pub use run::{Run, command, run, samples};
