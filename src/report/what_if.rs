//! What `what-if` adds to a report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::Text;

/// What a change would do to one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WhatIf {
    /// The change and what becomes of the pods, in a sentence or two.
    pub answer: Text,
    pub pods: PodCounts,
    /// The nodes whose drain would not finish.
    pub hanging_nodes: Vec<String>,
    /// One sentence for each further thing that would happen, such as a short outage or the loss of local data.
    pub consequences: Vec<Text>,
    /// How many findings the cluster has already that the change neither worsens nor resolves. They are left out.
    pub unchanged_findings: usize,
}

/// What becomes of the pods that a change evicts or creates, in all namespaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PodCounts {
    /// They, or their replacements, find a node.
    pub placed: usize,
    /// They find none.
    pub pending: usize,
    /// Admission refuses them.
    pub refused: usize,
    /// They have no controller.
    pub lost: usize,
    /// Their controller wants no replacement, as a DaemonSet on a node that it has to leave.
    pub removed: usize,
    /// A disruption budget prevents their eviction.
    pub blocked: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum When {
    /// As the change takes effect.
    AtOnce,
    /// When a pod is next replaced.
    NextRestart,
}
