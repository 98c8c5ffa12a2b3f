//! What a few related checks have in common.

pub mod admission;
pub mod pinning;
mod quota_fix;
pub mod refusal_fix;
pub mod uid;
pub mod volume;
