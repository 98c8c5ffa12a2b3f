//! Reads live clusters.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::inventory::{Inventory, Wanted};
use crate::model::Kind;

/// Read by every scan, to name the cluster. Unless a check wants one too, a failure to read it is no problem.
pub const IDENTITY: &[Kind] = &[Kind::Namespace, Kind::Infrastructure, Kind::ClusterVersion];

/// How to reach the clusters, as kubectl's flags say it.
#[derive(Clone, Debug)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    /// None means the current one.
    pub contexts: Vec<String>,
    pub all_contexts: bool,
    pub impersonate: Option<String>,
    /// How long a server may stay silent; zero means for ever.
    pub request_timeout: Duration,
    /// The globs of `--namespace`: where to look if a cluster-wide list is forbidden.
    pub namespaces: Vec<String>,
}

/// A cluster of which nothing could be read.
#[derive(Debug)]
pub struct Unreachable {
    pub name: String,
    /// One whole sentence.
    pub reason: String,
}

/// Reads each chosen cluster and hands it to `digest` at once, so that only a few are in memory at a time.
/// Results are in the order of the contexts. It fails if the kubeconfig itself is unusable.
pub fn read<T: Send>(
    _connection: &Connection,
    _wanted: &Wanted,
    _digest: impl Fn(Inventory) -> T + Sync,
) -> Result<Vec<Result<T, Unreachable>>> {
    bail!("live scans are not built yet")
}

/// The group and plural of each custom kind that owns workloads, directly or not, in the chosen clusters.
pub fn owner_resources(_connection: &Connection) -> Result<BTreeSet<(String, String)>> {
    bail!("live scans are not built yet")
}
