//! SCCs that will change a workload's pods, were edited, or are granted to all.

mod change;
pub(super) mod scc_default_modified;
pub(super) mod scc_granted_broadly;
pub(super) mod scc_will_change;

use super::framework::prelude::*;

/// The workloads with an active pod under the SCC of which `relies` holds.
fn running_under<'a>(cx: &Context<'a>, scc: &str, relies: impl Fn(&'a Pod) -> bool) -> Vec<Ref<'a>> {
    let has_one = |pods: &[&'a Pod]| pods.iter().any(|pod| pod.scc() == Some(scc) && pod.is_active() && relies(pod));
    cx.index.pods_by_subject().iter().filter(|(_, pods)| has_one(pods)).map(|(subject, _)| *subject).collect()
}
