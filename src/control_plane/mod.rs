//! The control plane's decisions, each once, as pure functions.

pub(crate) mod admission;
pub(crate) mod cron_schedule;
pub(crate) mod daemon_sets;
#[cfg(test)]
#[path = "../../tests/internal/daemon_sets.rs"]
mod daemon_sets_oracle;
pub(crate) mod eviction;
#[cfg(test)]
#[path = "../../tests/internal/eviction.rs"]
mod eviction_oracle;
pub(crate) mod rbac;
pub(crate) mod resources;
pub(crate) mod rollouts;
pub(crate) mod scheduling;
pub(crate) mod volume_binding;
#[cfg(test)]
#[path = "../../tests/internal/volume_binding.rs"]
mod volume_binding_oracle;
