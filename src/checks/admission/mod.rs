//! Pods that admission refuses, or will refuse.

pub(super) mod admission_refused;
pub(super) mod admission_will_refuse;
mod pod_security_fix;
pub(super) mod quota_exhausted;
mod quota_fix;
mod refusal_fix;
pub(super) mod webhook_no_backend;
