//! What a few related checks have in common.

pub mod admission;
pub mod pinning;
pub mod refusal_fix;
pub mod uid;
pub mod volume;
