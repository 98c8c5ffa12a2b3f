//! Reads saved files: dumps of any collector, kubectl's output, manifests and snapshots.
//!
//! One thread finds the files (`walk`, `reader`) and cuts their text into objects (`split`). Batches of these (`batch`)
//! are parsed on all cores (`decode`) and gathered by `cluster`. Only `layout` knows one collector from another.

mod batch;
mod capture;
mod cluster;
mod custom_workloads;
mod decode;
mod kustomize;
mod layout;
mod limits;
mod list_contents;
mod location;
mod omissions;
mod other_clusters;
mod reader;
mod records;
mod repository;
mod reread;
mod sniff;
mod split;
mod unrendered;
mod variables;
mod walk;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use self::batch::Batch;
use self::cluster::ClusterFiles;
use self::layout::PathHints;
use self::location::{Location, stem};
use self::other_clusters::{OtherClusters, unused_name};
use self::reader::{Loaded, Reader};
use super::lock;
use crate::inventory::{Inventory, Wanted};
use crate::text::text;

/// More cannot be kept busy by the one thread that cuts.
const MAX_PARSING_THREADS: usize = 16;

/// Reads the paths as one cluster, which comes first; clusters nested in them follow.
pub(crate) fn read(paths: &[PathBuf], wanted: &Wanted) -> Result<Vec<Inventory>> {
    let mut loaded = load(paths, wanted, OtherClusters::default())?;
    let mut other_clusters = OtherClusters::default();
    for cluster in loaded.clusters.values() {
        other_clusters.add(&lock(cluster).identities);
    }
    if !other_clusters.is_empty() {
        ensure!(
            !paths.iter().any(|path| is_pipe(path)),
            "the input has dumps of several clusters; scan each by itself"
        );
        drop(loaded);
        loaded = load(paths, wanted, other_clusters)?;
    }

    report_empty_paths(paths, &mut loaded, wanted);
    let first_name = paths.first().map(|path| name_of(path)).unwrap_or_default();
    let mut first_error = loaded.unsupported;
    let (mut inventories, mut has_unrendered) = (Vec::new(), false);
    for (name, cluster) in loaded.clusters {
        let mut cluster = std::mem::take(&mut *lock(&cluster));
        let unrendered = cluster.add_manifests(paths);
        has_unrendered |= !unrendered.is_empty();
        let damage = cluster.first_damage().map(|sentence| sentence.trim_end_matches('.').to_owned());
        first_error = first_error.or(damage).or(Some(unrendered.iter().join(" ")).filter(|all| !all.is_empty()));
        inventories.push(cluster.finish(if name.is_empty() { &first_name } else { &name }));
    }
    if inventories.iter().all(Inventory::is_empty) && loaded.snapshots.is_empty() {
        let given = paths.iter().map(|path| Location::new(path)).join(", ");
        let nothing = || format!("no Kubernetes objects to audit in {given}; {}", sniff::HOW_TO_SAVE);
        bail!(first_error.map_or_else(nothing, |first_error| format!("nothing could be audited: {first_error}")));
    }
    inventories.retain(|inventory| !inventory.is_empty() || has_failures(inventory) || has_unrendered);
    // Real names must not get into a report that says it is redacted.
    if let ([manifests], [snapshot]) = (&mut inventories[..], &mut loaded.snapshots[..])
        && manifests.is_change_to(snapshot)
        && snapshot.origin.redaction.is_none()
    {
        snapshot.apply_all(std::mem::take(manifests));
        inventories.clear();
    }
    for snapshot in loaded.snapshots {
        if !inventories.contains(&snapshot) {
            inventories.push(snapshot);
        }
    }
    // A finding's id depends on its cluster's name.
    for position in 1..inventories.len() {
        let is_taken = |name: &str| inventories[..position].iter().any(|earlier| earlier.origin.name == name);
        inventories[position].origin.name = unused_name(&inventories[position].origin.name, is_taken);
    }
    Ok(inventories)
}

fn load(paths: &[PathBuf], wanted: &Wanted, other_clusters: OtherClusters) -> Result<Loaded> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_PARSING_THREADS);
    let (batches, queue) = mpsc::sync_channel::<Batch>(2 * threads);
    let queue = Arc::new(Mutex::new(queue));
    thread::scope(move |scope| {
        for queue in std::iter::repeat_n(queue, threads) {
            scope.spawn(move || std::iter::from_fn(|| lock(&queue).recv().ok()).for_each(Batch::parse));
        }
        let mut reader = Reader { wanted: wanted.clone(), other_clusters, batches, loaded: Loaded::default() };
        paths.iter().unique().try_for_each(|path| walk::walk(path, &mut reader))?;
        Ok(reader.loaded)
    })
}

/// Among manifests an empty file is common. Beside a dump, it is what a failed command leaves.
fn report_empty_paths(paths: &[PathBuf], loaded: &mut Loaded, wanted: &Wanted) {
    let mut has_dump = !loaded.snapshots.is_empty();
    for cluster in loaded.clusters.values() {
        let mut cluster = lock(cluster);
        has_dump |= cluster.has_dump();
        loaded.paths_with_content.append(&mut cluster.paths_with_content);
    }
    let is_empty = |at: &Location| has_dump && !loaded.paths_with_content.contains(at.path());
    for at in paths.iter().map(|path| Location::new(path)).filter(is_empty) {
        let cluster = loaded.clusters.entry(String::new()).or_insert_with(|| ClusterFiles::shared(wanted));
        let content_kind = PathHints::of(&at).expected_content();
        lock(cluster).fail(&at, content_kind, 1, text!("{} holds no Kubernetes objects.", at));
    }
}

fn has_failures(inventory: &Inventory) -> bool {
    let coverage = &inventory.coverage;
    !coverage.problems.is_empty() || coverage.kinds.values().any(|read| !read.failures.is_empty())
}

fn is_pipe(path: &Path) -> bool {
    path == "-" || !(path.is_file() || path.is_dir())
}

fn name_of(path: &Path) -> String {
    let at = Location::new(path);
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or(at.name());
    if is_pipe(path) { "stdin" } else { stem(name) }.to_owned()
}
