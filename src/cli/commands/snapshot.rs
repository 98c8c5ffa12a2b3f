//! `snapshot`: saves what checks read.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use crate::checks::{self, Check};
use crate::cli::args::{CheckArgs, SourceArgs};
use crate::cli::config::Config;
use crate::cli::destination::{Destination, Staged};
use crate::cli::{Exit, console};
use crate::inventory::{Wanted, optional_fields};
use crate::model::Kind;
use crate::redact::{self, Names};
use crate::report::Cluster;
use crate::source::snapshot;
use crate::text::count;

#[derive(Args)]
#[command(mut_arg("namespaces", |flag| flag.help("Save only these namespaces, and cluster-scoped objects (repeatable)")))]
pub(crate) struct Snapshot {
    /// The file to write, or - for standard output
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    checks: CheckArgs,
}

impl Snapshot {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.source, &mut self.checks]);
        let destination = (self.file.as_os_str() != "-").then(|| Destination::new(&self.file)).transpose()?;
        // `snapshot a.json b.json` is an easy slip for someone who is used to `scan`.
        ensure!(
            destination.as_ref().and_then(Destination::existing).is_none_or(snapshot::is_snapshot_file),
            "{} exists and is not a snapshot; the file to write comes first",
            self.file.display()
        );
        let (selection, key) = (self.checks.selection(&self.source.scope)?, self.source.redact.key()?);
        ensure!(selection.checks().next().is_some(), "a snapshot does not hold the whole objects that policies need");
        // Any check may be run on it later, and would take events that were left out for absent.
        let mut wanted = Wanted {
            event_reasons: Check::wanted_by(checks::ALL).event_reasons,
            ..Check::wanted_by(selection.checks())
        };

        // The name of a node can turn up in any object.
        wanted.kinds.extend(key.is_some().then_some(Kind::Node));

        let (source, mut names, mut inventories) = (self.source.source(), Names::default(), Vec::new());
        let mut clusters = Vec::new();
        for mut inventory in source.read(&wanted, |inventory| inventory)? {
            names = names.with(key.as_ref().map(|_| Names::of(&inventory, &source.connection)).unwrap_or_default());
            inventory.coverage.fields.get_or_insert_with(|| optional_fields(&wanted));
            let problems = inventory.coverage.failed_reads(wanted.kinds.iter().copied());
            clusters.push(Cluster {
                namespaces: inventory.namespaces(),
                objects: inventory.counts.clone(),
                problems,
                ..Cluster::default()
            });
            if !selection.scope().is_all() {
                inventory.narrow(|namespace| selection.includes_namespace(namespace));
            }
            inventories.push(inventory);
        }
        selection.ensure_namespaces_exist(&mut clusters)?;
        let mut content = Vec::new();
        match key.filter(|_| inventories.iter().any(|inventory| inventory.origin.redaction.is_none())) {
            Some(key) => redact::snapshot(&mut inventories, names, &key, &mut content)?,
            None => snapshot::write(&inventories, None, &mut content)?,
        }
        match &destination {
            Some(destination) => Staged::commit_all([destination.stage(|out| Ok(out.write_all(&content)?))?])?,
            None => console::print(|out| Ok(out.write_all(&content)?))?,
        }

        let problems = clusters.iter().flat_map(|cluster| &cluster.problems);
        let problems = problems.inspect(|problem| console::tell(&format!("warning: {problem}"))).count();
        let objects: u64 = inventories.iter().flat_map(|inventory| inventory.counts.values()).sum();
        console::tell(&format!("Saved a snapshot of {} to {}.", count(objects, "object"), self.file.display()));
        Ok(if problems == 0 { Exit::Completed } else { Exit::Incomplete })
    }
}
