//! Which nodes workloads run on.

pub(super) mod daemonset_untolerated;
pub(super) mod node_pinned;
pub(super) mod node_selector_forbidden;
mod pinning;
pub(super) mod toleration_not_propagated;
