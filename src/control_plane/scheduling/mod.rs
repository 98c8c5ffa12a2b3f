//! Which nodes can take a pod.

pub mod node_match;
pub mod obstacle;
pub mod taints;
