//! What the failures of different workloads have in common.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::Analysis;
use super::comparison::revision;
use super::pod_setup::SetupFailure;
use super::state::{STARTUP_GRACE, unready_node, unready_since};
use crate::model::{ContainerStatus, Pod, Ref};

/// Two workloads can fail on one node by chance.
const MANY: usize = 3;

/// The subjects that fail on each node.
#[derive(Default)]
pub(crate) struct NodeFactors<'a> {
    without_sandbox: BTreeMap<&'a str, BTreeSet<Ref<'a>>>,
    /// Their containers start and fail there, and the same revision is ready elsewhere and fails nowhere else.
    confined: BTreeMap<&'a str, BTreeSet<Ref<'a>>>,
}

impl<'a> NodeFactors<'a> {
    pub(super) fn new(analysis: &Analysis<'a>) -> Self {
        let mut factors = Self::default();
        for (subject, pods) in analysis.index.pods_by_subject() {
            let placed = pods.iter().copied().filter(|pod| pod.is_active() && !pod.spec.node_name.is_empty());
            let down =
                placed.clone().filter(|pod| !pod.is_ready() && unready_node(analysis, &pod.spec.node_name).is_none());
            for pod in
                down.clone().filter(|pod| SetupFailure::of(analysis, pod).and_then(SetupFailure::node_error).is_some())
            {
                factors.without_sandbox.entry(&pod.spec.node_name).or_default().insert(*subject);
            }
            let has_failed = |pod: &&'a Pod| {
                let has_restarted = pod.statuses().any(|status| !status.ready && status.restart_count > 0);
                has_restarted
                    || (pod.status.phase == "Running" && analysis.age(unready_since(analysis, pod)) >= STARTUP_GRACE)
            };
            // A container's own memory limit is the same on every node.
            let is_out_of_memory = |pod: &&'a Pod| {
                pod.statuses().filter_map(ContainerStatus::last_exit).any(|exit| exit.reason == "OOMKilled")
            };
            let failed = down.filter(has_failed).filter(|pod| !is_out_of_memory(pod));
            let Ok(node) = failed.clone().map(|pod| pod.spec.node_name.as_str()).all_equal_value() else { continue };
            let revisions: HashSet<_> = failed.map(revision).collect();
            if placed
                .clone()
                .any(|pod| pod.is_ready() && pod.spec.node_name != node && revisions.contains(revision(pod)))
            {
                factors.confined.entry(node).or_default().insert(*subject);
            }
        }
        factors
    }

    /// Whether the pods of more than one subject get no sandbox there.
    pub(crate) fn refuses_sandboxes(&self, node: &str) -> bool {
        self.without_sandbox.get(node).is_some_and(|subjects| subjects.len() > 1)
    }

    /// The subjects that fail on that node alone, if they are many and this is one of them.
    pub(crate) fn shared_by(&self, node: &str, subject: Ref<'a>) -> Option<&BTreeSet<Ref<'a>>> {
        self.confined.get(node).filter(|subjects| subjects.len() >= MANY && subjects.contains(&subject))
    }
}
