//! Pods that admission refuses, or will refuse.

pub(super) mod admission_refused;
pub(super) mod admission_will_refuse;
mod denial_fix;
mod limit_range_fix;
mod pod_security_fix;
pub(super) mod quota_exhausted;
mod quota_fix;
mod refusal_fix;
pub(super) mod webhook_no_backend;

use crate::model::Kind;

/// What the built-in admission plugins read, and the pods that show what webhooks add.
const CONSULTED: &[Kind] = &[
    Kind::Pod,
    Kind::Namespace,
    Kind::ServiceAccount,
    Kind::PriorityClass,
    Kind::RuntimeClass,
    Kind::LimitRange,
    Kind::ResourceQuota,
    Kind::Scheduler,
];
