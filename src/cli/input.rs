//! Reads the clusters that the arguments name, from files or live.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::args::{ClusterArgs, ConnectionArgs, ScopeArgs};
use crate::inventory::{Inventory, Wanted};
use crate::source::files;
use crate::source::live::{self, Unreachable};

#[derive(Args)]
pub struct Input {
    /// Files, folders and archives to read as one cluster, or - for standard input. With none, the live cluster is read
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

impl Input {
    /// Hands each cluster to `digest`. It fails if none could be read.
    pub fn read<T: Send>(
        &self,
        wanted: &Wanted,
        digest: impl Fn(Inventory) -> T + Sync,
    ) -> Result<Vec<Result<T, Unreachable>>> {
        let named = |mut inventory: Inventory| {
            if let Some(name) = &self.cluster.cluster_name {
                inventory.origin.name.clone_from(name);
            }
            digest(inventory)
        };
        let several = self.connection.all_contexts || self.connection.contexts.len() > 1;
        if !self.paths.is_empty() {
            ensure!(!several, "give either a PATH or several contexts, not both");
            let mut inventories = files::read(&self.paths, &wanted.with_older_kinds())?.into_iter();
            // Clusters nested in a dump keep their own names.
            return Ok(inventories.next().map(named).into_iter().chain(inventories.map(&digest)).map(Ok).collect());
        }
        ensure!(!several || self.cluster.cluster_name.is_none(), "--cluster-name cannot name several contexts");
        let clusters = live::read(&self.connection.connection(&self.scope.namespaces), wanted, named)?;
        match clusters.iter().filter_map(|cluster| cluster.as_ref().err()).collect_vec().as_slice() {
            failed if failed.len() < clusters.len() => Ok(clusters),
            [only] => bail!("{}", only.reason),
            all => bail!(
                "no cluster could be read\n{}",
                all.iter().map(|cluster| format!("  {}: {}", cluster.name, cluster.reason)).join("\n")
            ),
        }
    }
}
