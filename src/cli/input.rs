//! Reads the clusters that the arguments name, from files or live.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::args::{ClusterArgs, ConnectionArgs, ScopeArgs};
use crate::audit::{self, Plan};
use crate::inventory::{Inventory, Wanted};
use crate::model::Kind;
use crate::redact::{self, Class, Key, Names};
use crate::report::Report;
use crate::source::files;
use crate::source::live::{self, Unreachable};

#[derive(Args)]
pub struct Input {
    /// Files, folders and archives to read as one cluster, or - for standard input. With none, the live cluster is read
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, conflicts_with = "all_contexts")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    /// Replace names and addresses with pseudonyms: random ones, or stable ones if CLUSTER_AUDIT_REDACT_KEY is set
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    #[arg(long, help_heading = "Output")]
    redact: bool,
}

/// An audit whose names are still the real ones.
pub struct Audit {
    pub report: Report,
    names: Names,
}

impl Audit {
    /// A report of a redacted snapshot is left as it is, so that the two go together.
    pub fn redacted(self, key: Option<&Key>) -> Result<Report> {
        match key {
            Some(key) if self.report.redaction.is_none() => redact::report(self.report, self.names, key),
            _ => Ok(self.report),
        }
    }
}

impl Input {
    pub fn redaction_key(&self) -> Result<Option<Key>> {
        self.redact.then(Key::obtain).transpose()
    }

    /// Refuses an output file that would replace something that is being read.
    pub fn protect(&self, is_output: impl Fn(&Path) -> bool) -> Result<()> {
        match self.paths.iter().chain(&self.connection.kubeconfig).find(|path| is_output(path)) {
            Some(path) => bail!("{} is being read, so no output may replace it or a part of it", path.display()),
            None => Ok(()),
        }
    }

    pub fn audit(&self, plan: &Plan) -> Result<Audit> {
        let mut wanted = plan.wanted();
        let mut names = self.names();
        if self.redact {
            // Their names can turn up in any message.
            wanted.kinds.extend([Kind::Node, Kind::Namespace]);
        }
        let digest = |inventory| {
            // The readers' buffers are free now, and the checks' threads could not reuse them.
            mimalloc::collect(true);
            (plan.audit(&inventory), self.redact.then(|| Names::of(&inventory)))
        };
        let mut parts = Vec::new();
        for (part, own_names) in self.read(&wanted, digest)? {
            names.extend(own_names.unwrap_or_default());
            parts.push(part);
        }
        Ok(Audit { report: audit::merge(parts)?, names })
    }

    /// The names that the arguments give away.
    pub fn names(&self) -> Names {
        let mut names = Names::default();
        self.connection.contexts.iter().for_each(|context| names.learn(Class::Cluster, context));
        self.connection.impersonate.iter().for_each(|user| names.learn(Class::User, user));
        names
    }

    /// Hands each cluster to `digest`. It fails if none could be read.
    pub fn read<T: Send>(&self, wanted: &Wanted, digest: impl Fn(Inventory) -> T + Sync) -> Result<Vec<T>> {
        let named = |mut inventory: Inventory| {
            if let Some(name) = &self.cluster.cluster_name {
                inventory.origin.name.clone_from(name);
            }
            digest(inventory)
        };
        if !self.paths.is_empty() {
            let inventories = files::read(&self.paths, &wanted.with_older_kinds())?;
            let mut inventories = inventories.into_iter().update(|inventory| inventory.remember_paths(&self.paths));
            // Clusters nested in a dump keep their own names.
            return Ok(inventories.next().map(named).into_iter().chain(inventories.map(&digest)).collect());
        }
        let several = self.connection.all_contexts || self.connection.contexts.len() > 1;
        ensure!(!several || self.cluster.cluster_name.is_none(), "--cluster-name cannot name several contexts");
        let clusters = live::read(&self.connection.connection(&self.scope.namespaces), wanted, named)?;
        match clusters.iter().filter_map(|cluster| cluster.as_ref().err()).collect_vec().as_slice() {
            failed if failed.len() < clusters.len() => {}
            [only] => bail!("{}", only.reason),
            all => bail!(
                "no cluster could be read\n{}",
                all.iter().map(|cluster| format!("  {}: {}", cluster.name, cluster.reason)).join("\n")
            ),
        }
        let unread = |Unreachable { name, reason }| digest(Inventory::unreadable(name, reason));
        Ok(clusters.into_iter().map(|cluster| cluster.unwrap_or_else(unread)).collect())
    }
}
