//! The UIDs of hosted control planes and namespaces.

pub(super) mod uid_duplicate;
pub(super) mod uid_mismatch;
pub(super) mod uid_missing;
pub(super) mod uid_range_overlap;
pub(super) mod uid_root;
mod workload_uid;
