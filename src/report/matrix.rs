//! The two comparisons that read best as a grid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use crate::diagnosis::hosted_uids::UidVerdict;

/// Hosted control planes by workloads. Cells that hold their row's own UID are implied, which keeps it small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct UidMatrix {
    /// The distinct sets of workload names, each sorted.
    pub layouts: Vec<Vec<String>>,
    /// Sorted by namespace.
    pub rows: Vec<UidRow>,
    /// Filled only by `uids --pods`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<PodUid>,
}

/// One hosted control plane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UidRow {
    pub namespace: String,
    /// Its own UID, or the first of its range. Absent if it cannot be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_uid: Option<i64>,
    /// How the own UID is known: `annotation`, `SCC range`, `majority` or `unknown`.
    pub source: String,
    /// The position in `layouts` of the workloads that it runs.
    pub layout: usize,
    /// The workloads that do not run with just `ownUid`, sorted by name.
    pub exceptions: Vec<UidCell>,
    /// Whether all its pods were read. If not, it may run workloads that its layout lacks. The first release did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_read: Option<bool>,
}

/// The UIDs of one workload.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct UidCell {
    pub workload: String,
    /// Each distinct UID among its containers; `null` stands for a container that sets none.
    pub uids: Vec<Option<i64>>,
    /// The worst among its containers.
    pub verdict: UidVerdict,
}

/// One pod of a hosted control plane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PodUid {
    pub namespace: String,
    pub pod: String,
    #[serde(flatten)]
    pub cell: UidCell,
}

/// DaemonSets by groups of tainted nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TaintMatrix {
    /// The columns, largest first.
    pub groups: Vec<NodeGroup>,
    /// Those that are kept off somewhere come first.
    pub rows: Vec<TaintRow>,
}

/// Nodes that have the same taints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeGroup {
    /// As `key=value:Effect`.
    pub taints: Vec<String>,
    pub nodes: usize,
    /// The first few node names.
    pub examples: Vec<String>,
}

/// DaemonSets that fare the same in every group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TaintRow {
    /// As `namespace/name`.
    pub daemon_sets: Vec<String>,
    /// One for each group.
    pub cells: Vec<TaintCell>,
}

/// From harmless to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TaintCell {
    /// Its selectors pick no node of the group.
    NotSelected,
    /// A taint keeps it off, as that taint is meant to.
    Intended,
    Runs,
    KeptOff,
}

impl UidMatrix {
    /// Restores the promised order after names have changed.
    pub(crate) fn sort(&mut self) {
        self.layouts.iter_mut().for_each(|names| names.sort_unstable());
        self.rows.sort_by(|a, b| a.namespace.cmp(&b.namespace));
        self.rows.iter_mut().for_each(|row| row.exceptions.sort_by(|a, b| a.workload.cmp(&b.workload)));
        self.pods.sort_by(|a, b| (&a.namespace, &a.pod).cmp(&(&b.namespace, &b.pod)));
    }
}
