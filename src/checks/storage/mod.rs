//! Volumes and their claims.

pub(super) mod pv_reclaim_failed;
pub(super) mod pv_recycle_deprecated;
pub(super) mod pv_recycle_failed;
pub(super) mod pvc_pending;
mod released_volume;
mod volume_mismatch;
