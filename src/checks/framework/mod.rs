//! What checks are made of.

mod backend_reference;
mod check;
mod conditions;
mod context;
mod draft;
mod edit;
mod kubectl;
mod manifests;
mod probe_fix;
mod scc_fix;
mod scc_suspect;
mod suspects;
mod symptoms;
#[cfg(test)]
mod test_cluster;
#[cfg(test)]
mod test_objects;
#[cfg(test)]
mod test_openshift;
mod unready_pod;

pub(crate) use check::{Check, Manual, Reads};
pub(crate) use context::{Context, Outcome};
pub(crate) use draft::Draft;

/// What nearly every check imports.
pub(crate) mod prelude {
    pub(crate) use super::backend_reference::BackendReference;
    pub(crate) use super::check::joined;
    pub(crate) use super::conditions::{bad_conditions, show_conditions, types};
    pub(crate) use super::edit::{add_tolerations, at_pod_spec, patch_container, patch_spec, pod_spec_field, pointer};
    pub(crate) use super::manifests::{
        misspelt_name, misspelt_pod_references, misspelt_selector, preferring, replace_field, stored_over_manifests,
    };
    pub(crate) use super::symptoms::under_webhook;
    pub(crate) use super::{Check, Context, Draft, Manual, Reads};
    #[cfg(test)]
    pub(crate) use super::{test_cluster::TestCluster, test_objects::*, test_openshift::*};
    pub(crate) use crate::diagnosis::absence::Absence;
    pub(crate) use crate::diagnosis::backends::{Backend, Backends, other_ports};
    pub(crate) use crate::diagnosis::outage::Outage;
    pub(crate) use crate::diagnosis::pod_fault::{PodFault, PodFaultKind};
    pub(crate) use crate::diagnosis::settings::Flag;
    pub(crate) use crate::diagnosis::state::*;
    pub(crate) use crate::inventory::{Manifest, Workload, pointer_step};
    pub(crate) use crate::model::*;
    pub(crate) use crate::report::{CheckId, Command, Severity};
    pub(crate) use crate::text::{Class, Text, count, join, list_some, pattern, text};
}
