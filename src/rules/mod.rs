//! Kubernetes' own logic, each piece once.

pub mod daemon_sets;
#[cfg(test)]
mod daemon_sets_oracle;
pub mod label_index;
pub mod owner_tolerations;
pub mod placement;
pub mod pod_security;
pub mod quantity;
pub mod refusal;
pub mod refused;
pub mod scheduling;
pub mod taints;
pub mod uids;
