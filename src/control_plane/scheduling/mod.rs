//! Which nodes can take a pod.

pub(crate) mod node_match;
pub(crate) mod obstacle;
pub(crate) mod taints;
