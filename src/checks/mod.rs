//! The checks, one file each, and the one list of them.

mod kit;
mod shared;

mod admission_refused;
mod admission_will_refuse;
mod daemonset_untolerated;
mod node_pinned;
mod node_selector_forbidden;
mod pv_reclaim_failed;
mod pv_recycle_deprecated;
mod pv_recycle_failed;
mod toleration_not_propagated;
mod uid_duplicate;
mod uid_mismatch;
mod uid_missing;
mod uid_range_overlap;
mod uid_root;

pub use kit::{Check, Draft, Facts, Outcome, Settings};

/// Every check, in the order of the manual.
pub const ALL: &[Check] = &[
    uid_duplicate::CHECK,
    uid_missing::CHECK,
    uid_mismatch::CHECK,
    uid_root::CHECK,
    uid_range_overlap::CHECK,
    pv_recycle_failed::CHECK,
    pv_reclaim_failed::CHECK,
    pv_recycle_deprecated::CHECK,
    daemonset_untolerated::CHECK,
    toleration_not_propagated::CHECK,
    node_pinned::CHECK,
    node_selector_forbidden::CHECK,
    admission_refused::CHECK,
    admission_will_refuse::CHECK,
];

pub fn find(id: &str) -> Option<&'static Check> {
    ALL.iter().find(|check| check.id == id)
}
