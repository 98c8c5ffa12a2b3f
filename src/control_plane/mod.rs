//! The control plane's decisions, each once, as pure functions.

pub mod admission;
pub mod daemon_sets;
#[cfg(test)]
mod daemon_sets_oracle;
pub mod scheduling;
