//! The checks of what is broken now, on faults that real controllers and the real scheduler play out.

#![allow(clippy::unwrap_used, reason = "this is test code, where a panic is how a failure is reported")]

mod causes;
mod every_check;
mod platform;
mod report;
mod secrets;
mod stage;
