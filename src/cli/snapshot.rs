//! `snapshot`: saves what checks read.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::Exit;
use super::args::CheckArgs;
use super::input::Input;
use super::output::{self, Destination};
use crate::checks::{self, Check};
use crate::inventory::{Inventory, Wanted};
use crate::redact::{Key, Mapper, Names};
use crate::report::count;
use crate::source::snapshot;

#[derive(Args)]
pub struct Snapshot {
    /// The file to write, or - for standard output
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    checks: CheckArgs,
}

impl Snapshot {
    pub fn run(self) -> Result<Exit> {
        let destination = (self.file.as_os_str() != "-").then(|| Destination::new(&self.file)).transpose()?;
        self.input.protect(|path| destination.as_ref().is_some_and(|destination| destination.is(path)))?;
        let (selection, key) = (self.checks.selection(&self.input.scope)?, self.input.redaction_key()?);
        // Any check may be run on it later, and would take events that were left out for absent.
        let wanted = Wanted {
            event_reasons: Check::wanted_by(checks::ALL).event_reasons,
            ..Check::wanted_by(selection.checks())
        };

        let mut names = self.input.names();
        let mut inventories = Vec::new();
        for mut inventory in self.input.read(&wanted, |inventory| inventory)? {
            names.extend(key.as_ref().map(|_| Names::of(&inventory)).unwrap_or_default());
            if !selection.scope().is_all() {
                inventory.narrow(|namespace| selection.includes_namespace(namespace));
            }
            inventories.push(inventory);
        }
        let content = encode(&mut inventories, names, key.as_ref())?;
        match &destination {
            Some(destination) => Destination::replace_all([(destination, content)])?,
            None => output::print(|out| Ok(out.write_all(&content)?))?,
        }

        let problems = inventories.iter().flat_map(|each| each.coverage.failed_reads(wanted.kinds.iter().copied()));
        let problems = problems.inspect(|problem| output::tell(&format!("warning: {problem}"))).count();
        let objects: u64 = inventories.iter().flat_map(|inventory| inventory.counts.values()).sum();
        output::tell(&format!("Saved what checks read of {} to {}.", count(objects, "object"), self.file.display()));
        Ok(if problems == 0 { Exit::Completed } else { Exit::Incomplete })
    }
}

fn encode(inventories: &mut [Inventory], names: Names, key: Option<&Key>) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let Some(key) = key.filter(|_| inventories.iter().any(|inventory| inventory.origin.redaction.is_none())) else {
        return snapshot::write(inventories, None, &mut content).map(|()| content);
    };
    // A name can be mentioned before the field that shows it to be one, so a first pass only learns.
    let names = RefCell::new(names);
    snapshot::write(inventories, Some(&|tree| names.borrow_mut().learn_tree(&tree.take())), &mut std::io::sink())?;
    let mapper = Mapper::new(&names.into_inner(), key)?;
    for inventory in &mut *inventories {
        inventory.origin.redaction = Some(key.fingerprint());
    }
    snapshot::write(inventories, Some(&|tree| mapper.redact(tree)), &mut content).map(|()| content)
}
