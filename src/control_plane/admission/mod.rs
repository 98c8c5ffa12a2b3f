//! What admission does with a pod.

pub mod node_selector;
pub mod pod_security;
