//! Reads live clusters.
//!
//! `kubeconfig`, `credentials`, `proxy` and `transport` say how to reach each one. `server` sends one request and
//! retries it, `page` decodes one answer, `list` pages through one list, and `cluster` runs the lists and records what
//! they covered.

mod cluster;
mod credentials;
mod discovery;
mod failure;
mod fetch;
mod fields;
mod kubeconfig;
mod list;
mod namespaces;
mod page;
mod proxy;
mod resource;
mod server;
mod transport;
#[cfg(test)]
mod wire_test;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;
use std::{iter, panic, thread};

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use crate::inventory::{Inventory, Wanted};
use crate::model::Kind;
use cluster::Contents;
use credentials::Plugins;
use kubeconfig::Target;
use namespaces::Patterns;
use server::Server;

/// Read by every scan, to name the cluster. Unless a check wants one too, a failure to read it is no problem.
pub const IDENTITY: &[Kind] = &[Kind::Namespace, Kind::Infrastructure, Kind::ClusterVersion];

/// Each is held in memory until it is digested.
const CLUSTERS_AT_ONCE: usize = 4;

/// How to reach the clusters, as kubectl's flags say it.
#[derive(Clone, Debug, Default)]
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
    connection: &Connection,
    wanted: &Wanted,
    digest: impl Fn(Inventory) -> T + Sync,
) -> Result<Vec<Result<T, Unreachable>>> {
    read_contents(connection, wanted, |contents| digest(contents.inventory))
}

/// The group and plural of each custom kind that owns workloads, directly or not, in the chosen clusters.
pub fn owner_resources(connection: &Connection) -> Result<BTreeSet<(String, String)>> {
    let wanted = Wanted { kinds: Kind::WORKLOADS.iter().copied().collect(), custom_owners: true, ..Wanted::default() };
    let owners = |Contents { inventory, owners }| {
        if let Some(failure) = inventory.coverage.kinds.values().flat_map(|kind| &kind.failures).next() {
            bail!("the owners of workloads are unknown. {failure}");
        }
        Ok(owners.into_iter().map(|owner| (owner.group().to_owned(), owner.plural)))
    };
    let clusters = read_contents(connection, &wanted, owners)?;
    clusters.into_iter().map(|cluster| cluster.map_err(|lost| anyhow!(lost.reason))?).flatten_ok().collect()
}

fn read_contents<T: Send>(
    connection: &Connection,
    wanted: &Wanted,
    digest: impl Fn(Contents) -> T + Sync,
) -> Result<Vec<Result<T, Unreachable>>> {
    let targets = kubeconfig::targets(connection)?;
    let patterns = Patterns::new(&connection.namespaces)?;
    let progress = progress_line()?;
    let plugins = Plugins::new(connection.request_timeout, progress.clone());
    let read_one = |target: Target| {
        let lost = |reason| Unreachable { name: target.name.clone(), reason };
        let unusable = |error: anyhow::Error| lost(format!("Cannot use {}: {error:#}.", target.source));
        // A runtime for each cluster, so that a slow one holds up no other.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| unusable(error.into()))?;
        let contents = runtime.block_on(async {
            let server =
                target.config.and_then(|config| Server::new(config, connection, &plugins)).map_err(unusable)?;
            let contents = cluster::read(&server, &target.name, wanted, &patterns, &progress).await;
            contents.map_err(|failure| lost(format!("Cannot read the cluster at {}: {failure}.", server.address)))
        });
        // A name lookup that hangs cannot be cancelled.
        runtime.shutdown_background();
        let mut contents = contents?;
        if target.is_shared {
            contents.inventory.origin.name = target.name;
        }
        Ok(digest(contents))
    };
    Ok(side_by_side(targets, read_one))
}

/// Hidden unless standard error is a terminal.
fn progress_line() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} Reading: {human_pos} objects in {elapsed}")?;
    let line = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    if !line.is_hidden() {
        line.enable_steady_tick(Duration::from_millis(100));
    }
    Ok(line)
}

/// Not rayon: a thread that waits there takes on further jobs, which would lift the bound on memory.
fn side_by_side<T: Send, R: Send>(jobs: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = jobs.len().min(CLUSTERS_AT_ONCE);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let worker = || iter::from_fn(|| queue.lock().ok()?.next()).map(|(place, job)| (place, work(job))).collect_vec();
    thread::scope(|scope| {
        let workers = (0..threads).map(|_| scope.spawn(worker)).collect_vec();
        let done = workers.into_iter().flat_map(|each| each.join().unwrap_or_else(|why| panic::resume_unwind(why)));
        done.sorted_by_key(|(place, _)| *place).map(|(_, result)| result).collect()
    })
}
