//! Replaces names with keyed pseudonyms, in reports and snapshots alike: one mapper of whole tokens over a serialised
//! tree, applied last, so that no format and no field needs to know of it.

mod key;
mod mapper;
mod names;
mod public;
mod tree;

use std::cell::RefCell;
use std::io::{self, Write};

use anyhow::Result;
pub use key::Key;
use mapper::Mapper;
pub use names::{Class, Names};

use crate::audit::globs;
use crate::inventory::Inventory;
use crate::report::Report;
use crate::source::snapshot;

/// `names` holds what was learnt from the inventories; the report's own text adds to it.
pub fn report(mut report: Report, mut names: Names, key: &Key) -> Result<Report> {
    for scope in report.clusters.iter_mut().map(|cluster| &mut cluster.scope) {
        for patterns in
            [&mut scope.namespaces, &mut scope.excluded_namespaces].into_iter().filter(|each| !each.is_empty())
        {
            // A glob spells part of a name, so the namespaces that it matches stand in for it.
            let set = globs(&*patterns)?;
            *patterns = names.namespaces().filter(|name| set.is_match(name)).map(str::to_owned).collect();
            if patterns.is_empty() {
                patterns.push("(none)".to_owned());
            }
        }
    }
    let mut tree = serde_json::to_value(report)?;
    names.learn_tree(&tree);
    Mapper::new(&names, key)?.redact(&mut tree);
    let mut report: Report = serde_json::from_value(tree)?;
    // An id is an unkeyed hash of names, against which guesses could be tested.
    report.renew_ids();
    report.redaction = Some(key.fingerprint());
    for matrix in report.clusters.iter_mut().filter_map(|cluster| cluster.uid_matrix.as_mut()) {
        matrix.sort();
    }
    Ok(report)
}

pub fn snapshot(inventories: &mut [Inventory], names: Names, key: &Key, out: &mut dyn Write) -> Result<()> {
    // A name can be mentioned before the field that shows it to be one, so a first pass only learns.
    let names = RefCell::new(names);
    snapshot::write(inventories, Some(&|tree| names.borrow_mut().learn_tree(&tree.take())), &mut io::sink())?;
    let mapper = Mapper::new(&names.into_inner(), key)?;
    for inventory in &mut *inventories {
        inventory.origin.redaction = Some(key.fingerprint());
    }
    snapshot::write(inventories, Some(&|tree| mapper.redact(tree)), out)
}
