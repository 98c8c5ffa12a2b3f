//! The real binary against a scripted API server on loopback, which misbehaves on cue.

#![expect(clippy::unwrap_used, reason = "in a test's helpers, a panic is how a failure is reported")]

mod cluster;
mod coverage;
mod credentials;
mod custom_kinds;
mod fleet;
mod kubeconfig;
mod lists;
mod notify;
mod proxy;
mod server;
