//! Why a node is not ready.

use super::state::not_ready_condition;
use crate::model::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeFault {
    /// The node controller has stopped hearing from the kubelet.
    Silent,
    NeverReported,
    ShuttingDown,
    RuntimeDown,
    RuntimeHangs,
    NoNetworkPlugin,
    Other,
}

/// The kubelet's `ReadyCondition` joins all its errors. A runtime that is down brings the later ones with it.
const ERRORS: &[(NodeFault, &[&str])] = &[
    (NodeFault::ShuttingDown, &["node is shutting down"]),
    (NodeFault::RuntimeDown, &["container runtime is down", "container runtime not ready", "runtime status check"]),
    (NodeFault::RuntimeHangs, &["PLEG is not healthy"]),
    (NodeFault::NoNetworkPlugin, &["network not ready", "NetworkPluginNotReady"]),
];

impl NodeFault {
    /// `None` for a node that is ready.
    pub(crate) fn of(node: &Node) -> Option<Self> {
        let ready = not_ready_condition(node)?;
        let known = ERRORS.iter().find(|(_, words)| words.iter().any(|words| ready.message.contains(words)));
        Some(match known {
            _ if ready.reason == "NodeStatusNeverUpdated" => Self::NeverReported,
            _ if !ready.is_false() => Self::Silent,
            Some((fault, _)) => *fault,
            None => Self::Other,
        })
    }
}
