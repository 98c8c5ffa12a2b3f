//! What checks are made of.

mod check;
mod context;
mod draft;
mod edit;
mod kubectl;
#[cfg(test)]
pub mod testing;

pub use check::{Check, Manual, Reads};
pub use context::{Context, Facts, Outcome, Settings};
pub use draft::Draft;

/// What nearly every check imports.
pub mod prelude {
    pub use super::context::{HOUR, MINUTE};
    pub use super::edit::{add_tolerations, at_pod_spec, pod_spec_field, pointer, pointer_step, retain_volume};
    pub use super::kubectl::Command;
    #[cfg(test)]
    pub use super::testing::Scene;
    pub use super::{Check, Context, Draft, Manual, Reads};
    pub use crate::inventory::Workload;
    pub use crate::model::*;
    pub use crate::report::{Severity, count, list_some};
}
