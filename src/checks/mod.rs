//! The checks, one file each, and the one list of them.

mod kit;

mod pv_recycle_deprecated;

pub use kit::{Check, Context, Draft, Facts, Outcome, Reads, Settings};

/// Every check, in the order of the manual.
pub const ALL: &[Check] = &[pv_recycle_deprecated::CHECK];

pub fn find(id: &str) -> Option<&'static Check> {
    ALL.iter().find(|check| check.id == id)
}
