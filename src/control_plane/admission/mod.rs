//! What admission does with a pod.

pub(crate) mod node_selector;
pub(crate) mod pod_security;
