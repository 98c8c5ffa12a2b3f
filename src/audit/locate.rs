//! Gives each finding about an object from a file its path and line.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::manifest_fix::{self, patched_fields};
use crate::inventory::{FieldLines, Index, Inventory, Manifest, Position, pointer_steps};
use crate::model::{Kind, Object, Ref, Resource};
use crate::report::{Evidence, Finding, Location, Report, Severity};
use crate::text::{Text, list_some, text};

pub(super) fn locate(report: &mut Report, index: &Index<'_>) {
    let inventory = index.inventory;
    let mut findings = report.findings.iter_mut().chain(&mut report.pending).collect_vec();
    let in_dumps = findings.par_iter_mut().filter_map(|finding| {
        let field = std::mem::take(&mut finding.field);
        let manifest = inventory.manifest_of(finding.subject.as_ref()).filter(|manifest| manifest.source.line > 0);
        let subject = finding.subject.as_ref();
        // A workload that was not collected shows only in its pods.
        let of_a_pod = || {
            let pods: &BTreeMap<Ref<'_>, _> = index.pods_by_subject();
            position_of(inventory, pods.get(&subject)?.first()?.reference())
        };
        let position = position_of(inventory, subject).or_else(|| (!inventory.positions.is_empty()).then(of_a_pod)?);
        (manifest.is_some() || position.is_some()).then_some(())?;
        let fields = if field.is_empty() { patched_fields(finding) } else { vec![field] };
        if let Some(manifest) = manifest {
            in_manifest(finding, manifest, &fields);
            return None;
        }
        let position = position?;
        finding.location = Some(Location { path: position.path.to_owned(), line: position.span.line as usize });
        (!fields.is_empty() && position.span.length > 0).then_some((position, &mut **finding, fields))
    });
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in in_dumps.collect::<Vec<_>>() {
        by_file.entry(entry.0.path).or_default().push(entry);
    }
    by_file.into_par_iter().for_each(|(path, entries)| in_dump(inventory, path, entries));
    if !(inventory.manifests.all().is_empty() && inventory.positions.is_empty()) {
        findings.into_par_iter().for_each(|finding| manifest_fix::aim_at_files(finding, inventory));
    }
    if report.findings.iter().chain(&report.pending).any(|finding| !finding.variant.is_empty()) {
        report.renew_ids();
    }
}

/// Equal manifests in one file give one finding, which names the others.
pub(super) fn join_equal_copies(findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| (&a.id, b.severity, &a.location).cmp(&(&b.id, a.severity, &b.location)));
    for copies in findings.chunk_by_mut(|a, b| a.id == b.id).filter(|copies| copies.len() > 1) {
        let value = list_some(copies[1..].iter().filter_map(|copy| copy.location.as_ref()), 10);
        copies[0].evidence.extend((!value.is_empty()).then(|| Evidence {
            label: "also in".into(),
            value,
            verbatim: false,
        }));
    }
    findings.dedup_by(|a, b| a.id == b.id);
}

pub(super) fn position_of<'a>(inventory: &'a Inventory, object: Ref<'_>) -> Option<Position<'a>> {
    (!inventory.positions.is_empty()).then_some(())?;
    let metadata = match Kind::from_name(object.kind) {
        Some(kind) => inventory.object(kind, object.namespace, object.name).map(Object::metadata),
        None => inventory.custom(object).map(|custom| &custom.metadata),
    };
    inventory.positions.find(object, metadata.map(|metadata| &*metadata.resource_version))
}

/// The first of the fields that the object has, or else the first.
fn chosen<'a>(lines: Option<&FieldLines<'_>>, fields: &'a [String]) -> &'a str {
    fields.iter().find(|field| lines.is_some_and(|lines| lines.has(field))).or(fields.first()).map_or("", |field| field)
}

fn in_manifest(finding: &mut Finding, manifest: &Manifest, fields: &[String]) {
    let lines = manifest.lines();
    let field = chosen(lines.as_ref(), fields);
    let offset = lines.and_then(|lines| lines.offset_of(field)).unwrap_or_default();
    finding.location = Some(Location { path: manifest.source.path.clone(), line: manifest.source.line + offset });
    finding.variant.clone_from(&manifest.variant);
    let keys = pointer_steps(field).filter(|step| step.starts_with(char::is_alphabetic)).collect_vec();
    let last_keys = keys.iter().rev().take(2).map(String::as_str).filter(|key| !Manifest::is_common_field(key));
    if finding.severity > Severity::Low && manifest.is_patched(&last_keys.collect_vec()) {
        finding.severity = Severity::Low;
        finding.message = text!("{} {}", finding.message, Text::from(Manifest::PATCHED));
    }
}

fn in_dump(inventory: &Inventory, path: &str, mut entries: Vec<(Position<'_>, &mut Finding, Vec<String>)>) {
    entries.sort_by_key(|(position, ..)| position.span.start);
    let objects = entries.chunk_by_mut(|a, b| a.0.span.start == b.0.span.start).collect_vec();
    let texts = inventory.positions.reread(path, objects.iter().map(|entries| entries[0].0.span).collect());
    for (entries, text) in objects.into_iter().zip(texts) {
        let fields = entries.iter().flat_map(|(.., fields)| fields).map(String::as_str);
        // The file may be compressed, or have changed since.
        let is_same = |lines: &FieldLines<'_>| lines.object()["metadata"]["name"] == *entries[0].1.subject.name;
        let Some(lines) = FieldLines::of_fields(&text, fields).filter(is_same) else { continue };
        for (_, finding, fields) in entries {
            let offset = lines.offset_of(chosen(Some(&lines), fields)).unwrap_or_default();
            finding.location.iter_mut().for_each(|location| location.line += offset);
        }
    }
}
