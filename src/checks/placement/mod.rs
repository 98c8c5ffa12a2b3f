//! Which nodes workloads run on.

pub(crate) mod daemonset_untolerated;
mod neighbour_fix;
pub(super) mod node_pinned;
pub(super) mod node_selector_forbidden;
mod obstacle_fix;
mod pinning;
pub(super) mod pod_unschedulable;
mod room_fix;
mod scheduler_down;
mod scheduler_message;
pub(crate) mod scheduling_will_fail;
pub(super) mod toleration_not_propagated;
