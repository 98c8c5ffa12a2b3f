//! The real binary against a real API server.

#![expect(clippy::unwrap_used, reason = "in a test's helpers, a panic is how a failure is reported")]

mod archive;
mod deploy;
mod image;
mod operators;
mod permissions;
mod policies;
mod reading;
