//! Fills inventories from live clusters, saved files and snapshots. Nothing else reads a cluster or a dump.

mod files;
pub(crate) mod live;
mod object_size;
pub(crate) mod snapshot;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use self::live::{Connection, Unreachable};
use crate::inventory::{Builder, Inventory, Wanted};
use crate::model::{Custom, Object};

/// Where the clusters are.
pub(crate) struct Source {
    /// With none, the live clusters are read.
    pub paths: Vec<PathBuf>,
    pub connection: Connection,
    /// Replaces the name of the cluster that was asked for.
    pub cluster_name: Option<String>,
}

impl Source {
    /// Hands each cluster to `process`. It fails if none could be read.
    pub(crate) fn read<T: Send>(&self, wanted: &Wanted, process: impl Fn(Inventory) -> T + Sync) -> Result<Vec<T>> {
        let named = |mut inventory: Inventory| {
            if let Some(name) = &self.cluster_name {
                inventory.origin.name.clone_from(name);
            }
            process(inventory)
        };
        if !self.paths.is_empty() {
            let inventories = files::read(&self.paths, &wanted.with_older_kinds())?;
            let mut inventories = inventories.into_iter().update(|inventory| inventory.remember_paths(&self.paths));
            // Clusters nested in a dump keep their own names.
            return Ok(inventories.next().map(named).into_iter().chain(inventories.map(&process)).collect());
        }
        let several = self.connection.all_contexts || self.connection.contexts.len() > 1;
        ensure!(!several || self.cluster_name.is_none(), "--cluster-name cannot name several contexts");
        let clusters = live::read(&self.connection, wanted, |data| named(data.inventory))?;
        match clusters.iter().filter_map(|cluster| cluster.as_ref().err()).collect_vec().as_slice() {
            failed if failed.len() < clusters.len() => {}
            [only] => bail!("{}", only.reason),
            all => bail!(
                "no cluster could be read\n{}",
                all.iter().map(|cluster| format!("  {}: {}", cluster.name, cluster.reason)).join("\n")
            ),
        }
        let unread = |Unreachable { name, reason }| process(Inventory::unreadable(name, reason.into()));
        Ok(clusters.into_iter().map(|cluster| cluster.unwrap_or_else(unread)).collect())
    }
}

/// A decoded object of any kind.
enum Item {
    Modelled(Object),
    Custom(Box<Custom>),
}

impl Item {
    fn add_to(self, builder: &mut Builder) {
        match self {
            Self::Modelled(object) => builder.add(object),
            Self::Custom(custom) => builder.add_custom(*custom),
        }
    }
}

/// A panic on another thread is reported there, or when that thread is joined.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
