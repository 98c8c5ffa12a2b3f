//! What checks are made of.

mod check;
mod conditions;
mod context;
mod draft;
mod edit;
mod kubectl;
mod symptoms;
#[cfg(test)]
mod test_cluster;
#[cfg(test)]
mod test_objects;

pub use check::{Check, Manual, Reads};
pub use context::{Context, Outcome};
pub use draft::Draft;

/// What nearly every check imports.
pub mod prelude {
    pub use super::conditions::{lasting_conditions, show_conditions};
    pub use super::edit::{add_tolerations, at_pod_spec, pod_spec_field, pointer, pointer_step};
    pub use super::symptoms::under_webhook;
    pub use super::{Check, Context, Draft, Manual, Reads};
    #[cfg(test)]
    pub use super::{test_cluster::TestCluster, test_objects::*};
    pub use crate::diagnosis::backends::{Backend, Backends, other_ports};
    pub use crate::diagnosis::outage::Outage;
    pub use crate::diagnosis::pod_fault::{PodFault, PodFaultKind, is_being_created};
    pub use crate::diagnosis::state::*;
    pub use crate::inventory::Workload;
    pub use crate::model::*;
    pub use crate::report::{CheckId, Command, Severity};
    pub(crate) use crate::text::{Class, Text, count, join, list_some, pattern, text};
}
