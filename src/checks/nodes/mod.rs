//! Nodes, and their certificates.

pub(super) mod csr_pending;
pub(super) mod node_not_ready;
pub(super) mod node_pressure;
