//! Replaces names with keyed pseudonyms, in the cluster's text only.
//!
//! A field that holds a namespace, node, cluster, host or user is replaced whole. In other text of the cluster, the
//! `mapper` finds names by their form, by the words around them, and by knowing them from such fields.

mod key;
mod mapper;
mod mentions;
mod names;
mod objects;
mod public;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Mutex;

use anyhow::{Context, Result};
pub(crate) use key::Key;
use mapper::Mapper;
use names::NameIndex;
pub(crate) use names::Names;

use crate::inventory::{Index, Inventory, Workload};
use crate::model::{Custom, Kind, Object, Ref};
use crate::report::{Finding, Report, Rewrite, globs, qualified_kind, rewritten};
use crate::source::{lock, snapshot};
use crate::text::{Class, Text};

pub(crate) fn report(report: &mut Report, key: &Key) -> Result<()> {
    let names = Mutex::new(Names(report.names.take().context("the report lacks the names to redact")?));
    let mut scopes: Vec<_> = report.clusters.iter_mut().map(|cluster| std::mem::take(&mut cluster.scope)).collect();
    report.rewrite(&learning(&names));
    let names = lock(&names);
    for patterns in scopes.iter_mut().flat_map(|scope| [&mut scope.namespaces, &mut scope.excluded_namespaces]) {
        // A glob spells part of a name, so the namespaces that it matches stand in for it.
        let set = globs(&*patterns)?;
        let matched: Vec<_> = names.namespaces().filter(|name| set.is_match(name)).map(str::to_owned).collect();
        if !matched.is_empty() {
            *patterns = matched;
        }
    }
    report.clusters.iter_mut().zip(scopes).for_each(|(cluster, scope)| cluster.scope = scope);
    for finding in report.lists_mut().flatten() {
        // Guesses could be tested against an unkeyed hash of a real name.
        finding.name_digest = Some(key.name_digest(&finding.subject.name));
        // Faults read as in a scan of a redacted snapshot. Other names can change that, but not their digests.
        finding.fault_digests =
            finding.faults.iter().map(|each| key.name_digest(Finding::without_detail(each))).collect();
        let readable = |class| if class == Class::Opaque { Class::Other } else { class };
        for fault in finding.faults.iter_mut().chain(finding.last_reported.iter_mut().flat_map(|last| &mut last.faults))
        {
            *fault = Text::from_parts(fault.parts().map(|(piece, class)| (piece, class.map(readable))));
        }
    }
    let mapper = Mapper::new(&names, key);
    report.rewrite(&|class, text| mapper.rewrite(class, text));
    report.renew_ids();
    report.redaction = Some(key.fingerprint());
    Ok(())
}

pub(crate) fn cluster_name(name: &str, key: &Key) -> Option<String> {
    Mapper::new(&Names::default(), key).rewrite(Class::Cluster, name)
}

/// Drops the names that stand nowhere in the report, so that it tells of no other namespace or node than it did.
pub(crate) fn keep_mentioned_names(report: &mut Report) {
    let Some(names) = report.names.take().map(Names) else { return };
    let (index, mentioned) = (NameIndex::new(names.distinctive()), Mutex::new(BTreeMap::new()));
    report.rewrite(&|class, text| {
        for (_, name, class) in
            matches!(class, Class::Opaque | Class::Other).then(|| index.find(text)).into_iter().flatten()
        {
            lock(&mentioned).insert(name, class);
        }
        None
    });
    report.names = Some(lock(&mentioned).iter().map(|(name, class)| ((*name).to_owned(), *class)).collect());
}

pub(crate) fn snapshot(inventories: &mut [Inventory], names: Names, key: &Key, out: &mut dyn Write) -> Result<()> {
    // A name can be mentioned before the field that shows it to be one, so a first pass only learns.
    let names = Mutex::new(names);
    for inventory in &mut *inventories {
        rewrite_header(inventory, &learning(&names));
    }
    snapshot::write(inventories, Some(&|object| objects::rewrite(object, &learning(&names))), &mut io::sink())?;
    let names = lock(&names);
    let mapper = Mapper::new(&names, key);
    let rewrite = |class, text: &str| mapper.rewrite(class, text);
    for inventory in &mut *inventories {
        let kinds = Kind::ALL.iter().filter(|kind| ![Kind::Pod, Kind::Event, Kind::EndpointSlice].contains(kind));
        let objects = kinds.flat_map(|kind| inventory.of_kind(*kind)).map(Object::reference);
        let index = Index::new(inventory);
        // An owner that is not in the input can be a subject too.
        let owners = index.all_workloads().flat_map(|child| &child.metadata().owner_references);
        let owners = owners.map(|owner| Ref { kind: &owner.kind, namespace: "", name: &owner.name });
        let subjects = index.all_workloads().map(Workload::subject).chain(index.pods_by_subject().keys().copied());
        let digests =
            objects.chain(inventory.failed_customs().map(Custom::reference)).chain(owners).chain(subjects).map(
                |subject| {
                    let shown = rewrite(subject.name_class(), subject.name).unwrap_or_else(|| subject.name.to_owned());
                    (shown, key.name_digest(subject.name))
                },
            );
        inventory.origin.name_digests = digests.collect();
        inventory.origin.redaction = Some(key.fingerprint());
        rewrite_header(inventory, &rewrite);
    }
    snapshot::write(inventories, Some(&|object| objects::rewrite(object, &rewrite)), out)
}

fn learning(names: &Mutex<Names>) -> impl Fn(Class, &str) -> Option<String> + Sync {
    |class, text| {
        let whole = (class != Class::Other).then_some((0..text.len(), class));
        for (range, class) in mentions::find(text).into_iter().chain(whole) {
            lock(names).learn(class, &text[range]);
        }
        None
    }
}

fn rewrite_header(Inventory { origin, coverage, counts, .. }: &mut Inventory, rewrite: Rewrite<'_>) {
    origin.name = rewritten(rewrite, Class::Cluster, &origin.name);
    origin.uid = origin.uid.as_ref().map(|uid| rewritten(rewrite, Class::Uid, uid));
    for version in origin.version.iter_mut().chain(&mut origin.openshift_version) {
        *version = rewritten(rewrite, Class::Other, version);
    }
    origin.paths.clear();
    for read in coverage.kinds.values_mut() {
        read.namespaces = read.namespaces.iter().map(|name| rewritten(rewrite, Class::Namespace, name)).collect();
    }
    coverage.edit_texts(|text| text.rewrite(rewrite));
    let owners = std::mem::take(&mut coverage.unread_owners).into_iter();
    coverage.unread_owners = owners.map(|(kind, why)| (qualified_kind(&kind, rewrite), why)).collect();
    *counts = counts.iter().map(|(kind, number)| (qualified_kind(kind, rewrite), *number)).collect();
}
