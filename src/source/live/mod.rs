//! Reads live clusters.
//!
//! `kubeconfig`, `credentials`, `proxy` and `client` say how to reach each one. `api_server` sends one request and
//! retries it, `list_page` decodes one answer, `list` pages through one list, and `cluster` runs the lists and records
//! what they covered. `discovery` and `custom_kinds` say which custom kinds there are to read, and `custom_lists` reads
//! them. `policy_lists` does both for the kinds that policies match.

mod api_resource;
mod api_server;
mod buffers;
mod client;
mod cluster;
mod credentials;
mod custom_kinds;
mod custom_lists;
mod discovery;
mod exec_plugin;
mod failure;
mod kubeconfig;
mod kubeconfig_file;
mod list;
mod list_page;
mod namespaces;
mod page_request;
mod policy_lists;
mod proxy;
#[cfg(test)]
#[path = "../../../tests/internal/wire_formats.rs"]
mod wire_test;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{iter, panic, thread};

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use crate::inventory::Wanted;
use crate::model::Kind;
use api_server::ApiServer;
pub(crate) use client::anonymous_client;
use cluster::ClusterData;
pub(crate) use custom_kinds::WELL_KNOWN;
use exec_plugin::ExecPlugins;
pub(crate) use exec_plugin::{NOTIFY_URL_VARIABLE, REDACT_KEY_VARIABLE};
pub(crate) use failure::{ErrorResponse, Failure};
use kubeconfig::Target;
use namespaces::NamespacePatterns;

/// Read by every scan, to name the cluster. Unless a check wants one too, a failure to read it is no problem.
pub(crate) const IDENTITY: &[Kind] = &[Kind::Namespace, Kind::Infrastructure, Kind::ClusterVersion];

/// Each is held in memory until it has been processed.
const MAX_CONCURRENT_CLUSTERS: usize = 4;

/// How to reach the clusters, as kubectl's flags say it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Connection {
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
pub(crate) struct Unreachable {
    pub name: String,
    /// One whole sentence.
    pub reason: String,
}

/// The group and plural of each custom kind that a scan for `wanted` would list in the chosen clusters. `warn` is
/// told why some may be missing.
pub(crate) fn custom_resources(
    connection: &Connection,
    wanted: &Wanted,
    warn: impl Fn(&str) + Sync,
) -> Result<BTreeSet<(String, String)>> {
    let kinds = Kind::WORKLOADS.iter().copied().filter(|_| wanted.custom_owners).collect();
    let wanted = Wanted { kinds, event_reasons: BTreeSet::new(), ..wanted.clone() };
    let resources = |ClusterData { inventory, custom_kinds }| {
        if let Some(failure) = inventory.coverage.kinds.values().flat_map(|kind| &kind.failures).next() {
            bail!("the owners of workloads are unknown. {failure}");
        }
        let custom = &inventory.coverage.custom;
        custom.failures.iter().filter(|_| !custom.whole).for_each(|failure| warn(failure));
        Ok(custom_kinds.into_iter().map(|resource| (resource.group().to_owned(), resource.plural)))
    };
    let clusters = read(connection, &wanted, resources)?;
    clusters.into_iter().map(|cluster| cluster.map_err(|lost| anyhow!(lost.reason))?).flatten_ok().collect()
}

/// Reads each chosen cluster and hands it to `process` at once, so that only a few are in memory at a time.
/// Results are in the order of the contexts. It fails if the kubeconfig itself is unusable.
pub(super) fn read<T: Send>(
    connection: &Connection,
    wanted: &Wanted,
    process: impl Fn(ClusterData) -> T + Sync,
) -> Result<Vec<Result<T, Unreachable>>> {
    let targets = kubeconfig::targets(connection)?;
    let patterns = NamespacePatterns::new(&connection.namespaces)?;
    let progress = progress_line()?;
    let plugins = Arc::new(ExecPlugins::new(connection.request_timeout, progress.clone()));
    let read_one = |target: Target| {
        let lost = |reason| Unreachable { name: target.name.clone(), reason };
        let unusable = |error: anyhow::Error| lost(format!("Cannot use {}: {error:#}.", target.source));
        // A runtime for each cluster, so that a slow one holds up no other.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| unusable(error.into()))?;
        let context_namespace = target.config.as_ref().ok().map(|config| config.default_namespace.clone());
        let data = runtime.block_on(async {
            let server = target
                .config
                .and_then(|config| ApiServer::new(config, connection, Arc::clone(&plugins)))
                .map_err(unusable)?;
            let data = cluster::read(&server, &target.name, wanted, &patterns, &progress).await;
            data.map_err(|failure| lost(format!("Cannot read the cluster at {}: {failure}.", server.address)))
        });
        // A name lookup that hangs cannot be cancelled.
        runtime.shutdown_background();
        let mut data = data?;
        data.inventory.origin.context_namespace = context_namespace;
        if target.is_shared {
            data.inventory.origin.name = target.name;
        }
        Ok(process(data))
    };
    Ok(parallel_map(targets, read_one))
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
fn parallel_map<T: Send, R: Send>(jobs: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = jobs.len().min(MAX_CONCURRENT_CLUSTERS);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let worker = || iter::from_fn(|| queue.lock().ok()?.next()).map(|(place, job)| (place, work(job))).collect_vec();
    thread::scope(|scope| {
        let workers = (0..threads).map(|_| scope.spawn(worker)).collect_vec();
        let done = workers.into_iter().flat_map(|each| each.join().unwrap_or_else(|why| panic::resume_unwind(why)));
        done.sorted_by_key(|(place, _)| *place).map(|(_, result)| result).collect()
    })
}
