//! Nodes, and their certificates.

pub(super) mod csr_pending;
mod node_agents;
pub(super) mod node_not_ready;
pub(super) mod node_pressure;
pub(super) mod pod_network_failed;
