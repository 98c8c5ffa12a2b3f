//! Pods that admission refuses, or will refuse.

pub(super) mod admission_refused;
pub(crate) mod admission_will_refuse;
mod denial_fix;
mod limit_range_fix;
mod pod_security_fix;
pub(super) mod quota_exhausted;
mod quota_fix;
mod refusal_fix;
mod scc_denial_fix;
mod scc_template_fix;
pub(super) mod webhook_no_backend;

use super::framework::prelude::{Kind, joined};
use crate::diagnosis::scc_review::SCC_KINDS;

/// What the built-in admission plugins read, and the pods that show what webhooks add.
const CONSULTED: &[Kind] = &joined::<_, 13>(
    SCC_KINDS,
    &[Kind::PriorityClass, Kind::RuntimeClass, Kind::LimitRange, Kind::ResourceQuota, Kind::Scheduler],
);
