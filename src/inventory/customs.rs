//! Collects custom resources. Most are healthy and own no workload, so of each only a few numbers are held.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::builder::rank;
use super::{custom_key, fingerprint};
use crate::model::{Custom, Interned, Interner, Kind, ObjectMeta, OwnerReference, Time, api_group, series_of};

/// Owners are followed this far from a pod to a resource that has failed.
pub(crate) const MAX_OWNER_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Customs {
    /// The latest copy of each, by a hash of its key.
    seen: HashMap<u64, Trace>,
    owners: Interner<Vec<OwnerReference>>,
    /// Those with faults or tolerations.
    kept: Vec<Custom>,
    /// For each series of runs, when the last one that succeeded was created.
    successes: HashMap<u64, Time>,
    pub counts: BTreeMap<String, u64>,
    /// Where one with a status was seen. The empty name stands for the cluster's scope.
    pub namespaces: BTreeSet<String>,
}

/// With the reference that names it, this is enough to stand for a healthy owner.
#[derive(PartialEq, Eq, Hash)]
struct Trace {
    version: Option<u64>,
    owners: Interned<Vec<OwnerReference>>,
}

impl Customs {
    pub(super) fn add(&mut self, mut custom: Custom) {
        let mut owners = Interned::new(custom.metadata.owner_references.clone());
        self.owners.intern(&mut owners);
        let (key, trace) = (fingerprint(custom_key(&custom)), Trace { version: version(&custom), owners });
        let order = |trace: &Trace| (trace.version, fingerprint(trace));
        if !self.seen.contains_key(&key) {
            *self.counts.entry(counted_name(&custom)).or_default() += 1;
        }
        if self.seen.get(&key).is_none_or(|known| order(known) < order(&trace)) {
            self.seen.insert(key, trace);
        }
        if let Some(summary) = &custom.summary {
            self.namespaces.insert(custom.metadata.namespace.clone());
            if let Some(series) = series(&custom).filter(|_| summary.is_working && summary.faults.is_empty()) {
                let latest = self.successes.entry(series).or_default();
                *latest = custom.metadata.creation_timestamp.max(*latest);
            }
        }
        custom.summary.take_if(|summary| summary.faults.is_empty());
        if custom.summary.is_some() || !custom.tolerations.is_empty() {
            let ObjectMeta { name, generate_name, namespace, resource_version, owner_references, .. } = custom.metadata;
            let created = custom.metadata.creation_timestamp;
            custom.metadata =
                ObjectMeta { name, namespace, resource_version, owner_references, ..ObjectMeta::default() };
            if custom.summary.is_some() {
                (custom.metadata.creation_timestamp, custom.metadata.generate_name) = (created, generate_name);
            }
            self.kept.push(custom);
        }
    }

    /// The references from these workloads to custom resources, and from those that were added to theirs.
    pub(super) fn references<'a>(
        &'a self,
        workloads: impl Iterator<Item = &'a ObjectMeta>,
    ) -> Vec<(&'a str, &'a OwnerReference)> {
        let (mut visited, mut found) = (BTreeSet::new(), Vec::new());
        let mut children = workloads.map(|each| (each.namespace.as_str(), &each.owner_references)).collect_vec();
        while let Some((namespace, owners)) = children.pop() {
            for owner in owners.iter().filter(|owner| owner.is_custom()) {
                if visited.insert(key_of(namespace, owner)) {
                    found.push((namespace, owner));
                    children.extend(self.find(namespace, owner).map(|(namespace, trace)| (namespace, &*trace.owners)));
                }
            }
        }
        found
    }

    /// Gives, sorted, those that have faults, that own a workload, or that stand between a fault and what it owns.
    pub(super) fn finish<'a>(
        mut self,
        workloads: impl Iterator<Item = &'a ObjectMeta>,
        pods: impl Iterator<Item = &'a ObjectMeta>,
    ) -> Vec<Custom> {
        let mut kept = self.latest_copies();
        let failing = kept.iter().filter(|custom| custom.summary.is_some());
        let failing_keys: BTreeSet<_> = failing.clone().map(custom_key).collect();
        let mut needed = self.references(workloads.map(|workload| -> &ObjectMeta { workload }));
        if !failing_keys.is_empty() {
            for child in pods.map(|pod| -> &ObjectMeta { pod }).chain(failing.map(|custom| &custom.metadata)) {
                let mut chain = self.chain(child);
                let has_faults =
                    |(namespace, owner): &(&str, &OwnerReference)| failing_keys.contains(&key_of(namespace, owner));
                chain.truncate(chain.iter().position(has_faults).unwrap_or(0));
                needed.extend(chain);
            }
        }
        let needed = needed.into_iter().filter_map(|(namespace, owner)| {
            let (namespace, trace) = self.find(namespace, owner)?;
            Some((fingerprint(key_of(namespace, owner)), (namespace, owner, trace)))
        });
        let needed: BTreeMap<_, _> = needed.collect();
        let stand_ins = needed.values().map(|(namespace, owner, trace)| trace.stand_in(namespace, owner)).collect_vec();
        let needed: BTreeSet<_> = needed.into_keys().collect();
        kept.retain(|custom| custom.summary.is_some() || needed.contains(&fingerprint(custom_key(custom))));
        // The sort is stable, so a resource that was kept wins over its stand-in.
        kept.extend(stand_ins);
        kept.sort_by(|a, b| custom_key(a).cmp(&custom_key(b)));
        kept.dedup_by(|a, b| custom_key(a) == custom_key(b));
        kept
    }

    /// Takes the kept ones. A later copy that is healthy, or a later run that succeeded, puts an end to a fault.
    fn latest_copies(&mut self) -> Vec<Custom> {
        let mut kept = std::mem::take(&mut self.kept);
        let latest = |custom: &Custom| self.seen.get(&fingerprint(custom_key(custom))).and_then(|trace| trace.version);
        kept.retain(|custom| version(custom) >= latest(custom));
        kept.sort_by(|a, b| {
            custom_key(a).cmp(&custom_key(b)).then_with(|| rank(&a.metadata, a).cmp(&rank(&b.metadata, b)))
        });
        kept.dedup_by(|a, b| custom_key(a) == custom_key(b));
        let is_superseded = |custom: &&Custom| {
            let success = series(custom).and_then(|series| self.successes.get(&series));
            success.is_some_and(|success| *success > custom.metadata.creation_timestamp)
        };
        let superseded: BTreeSet<_> = kept.iter().filter(is_superseded).map(custom_key).map(fingerprint).collect();
        for custom in &mut kept {
            // The steps of a run go with it.
            let owners = self.chain(&custom.metadata).into_iter().map(|(namespace, owner)| key_of(namespace, owner));
            if owners.chain([custom_key(custom)]).any(|key| superseded.contains(&fingerprint(key))) {
                custom.summary = None;
            }
            if let Some(summary) = &mut custom.summary {
                summary.targets.clear();
            }
            custom.metadata.generate_name.edit(String::clear);
        }
        kept
    }

    /// The custom resource that manages the child, the one that manages that, and so on, each with its namespace.
    fn chain<'a>(&'a self, child: &'a ObjectMeta) -> Vec<(&'a str, &'a OwnerReference)> {
        let (mut chain, mut next) = (Vec::new(), child.custom_owner().map(|owner| (child.namespace.as_str(), owner)));
        while let Some((namespace, owner)) = next.filter(|_| chain.len() < MAX_OWNER_DEPTH) {
            let Some((namespace, trace)) = self.find(namespace, owner) else { break };
            chain.push((namespace, owner));
            let owners = trace.owners.iter().filter(|owner| owner.is_custom());
            next = owners.min_by_key(|owner| !owner.controller).map(|owner| (namespace, owner));
        }
        chain
    }

    /// An owner is in its child's namespace, or is cluster-scoped.
    fn find<'a>(&self, namespace: &'a str, owner: &OwnerReference) -> Option<(&'a str, &Trace)> {
        [namespace, ""].into_iter().find_map(|place| Some((place, self.seen.get(&fingerprint(key_of(place, owner)))?)))
    }
}

impl Trace {
    fn stand_in(&self, namespace: &str, owner: &OwnerReference) -> Custom {
        let metadata = ObjectMeta {
            name: owner.name.clone(),
            namespace: namespace.to_owned(),
            resource_version: self.version.map(|version| version.to_string()).unwrap_or_default(),
            owner_references: self.owners.to_vec(),
            ..ObjectMeta::default()
        };
        Custom { api_version: owner.api_version.clone(), kind: owner.kind.clone(), metadata, ..Custom::default() }
    }
}

/// The key that the owner has if it is in this namespace.
pub(super) fn key_of<'a>(namespace: &'a str, owner: &'a OwnerReference) -> (&'a str, &'a str, &'a str, &'a str) {
    (namespace, &owner.name, &owner.kind, api_group(&owner.api_version))
}

fn version(custom: &Custom) -> Option<u64> {
    custom.metadata.resource_version.parse().ok()
}

fn series(custom: &Custom) -> Option<u64> {
    let run = custom.summary.as_ref().filter(|summary| summary.is_run)?;
    let series = (series_of(&custom.metadata)?, &run.targets);
    Some(fingerprint((&custom.metadata.namespace, &custom.kind, custom.group(), series)))
}

/// Its kind, with the group if a modelled kind has that name too.
fn counted_name(custom: &Custom) -> String {
    match Kind::from_name(&custom.kind) {
        Some(_) => format!("{}.{}", custom.kind, custom.group()),
        None => custom.kind.clone(),
    }
}

#[test]
fn keeps_only_what_has_failed_last_and_what_leads_to_it() {
    let mut customs = Customs::default();
    for (kind, metadata, phase) in [
        ("Store", "name: mended, resourceVersion: '2'", "Ready"),
        ("Store", "name: mended, resourceVersion: '1'", "Failed"),
        ("Store", "name: broken, resourceVersion: '1'", "Ready"),
        ("Store", "name: broken, resourceVersion: '2'", "Failed"),
        ("Shelf", "name: between, ownerReferences: [{apiVersion: a.io/v1, kind: Store, name: broken}]", "Ready"),
        ("Shelf", "name: aside, ownerReferences: [{apiVersion: a.io/v1, kind: Store, name: mended}]", "Ready"),
        ("Backup", "name: daily-20261101, creationTimestamp: 2026-11-01T00:00:00Z", "Failed"),
        ("Backup", "name: daily-20261102, creationTimestamp: 2026-11-02T00:00:00Z", "Completed"),
        ("Backup", "name: daily-20261103, creationTimestamp: 2026-11-03T00:00:00Z", "Failed"),
    ] {
        let text = format!(
            "{{apiVersion: a.io/v1, kind: {kind}, metadata: {{uid: a, {metadata}}}, status: {{phase: {phase}}}}}"
        );
        customs.add(yaml_serde::from_str(&text).unwrap());
    }
    assert_eq!(customs.counts["Store"], 2);
    let pod = |owner| format!("ownerReferences: [{{apiVersion: a.io/v1, kind: Shelf, name: {owner}}}]");
    let pods = ["between", "aside"].map(|owner| yaml_serde::from_str::<ObjectMeta>(&pod(owner)).unwrap());
    let kept = customs.finish([].iter(), pods.iter());
    assert_eq!(kept.iter().map(|custom| &custom.metadata.name).collect_vec(), ["between", "broken", "daily-20261103"]);
}

#[test]
fn a_success_ends_the_failures_of_its_own_target_with_their_steps() {
    let mut customs = Customs::default();
    for (name, owner, target, day, phase) in [
        ("move-a", "", "db", 1, "Failed"),
        ("move-b", "", "web", 1, "Failed"),
        ("step", "{apiVersion: a.io/v1, kind: Migration, name: move-b}", "disk", 1, "Failed"),
        ("move-c", "", "web", 2, "Succeeded"),
    ] {
        let text = format!(
            "{{apiVersion: a.io/v1, kind: Migration, spec: {{vmName: {target}}}, status: {{phase: {phase}}}, metadata:
            {{name: {name}, generateName: move-, ownerReferences: [{owner}], creationTimestamp: 2026-11-0{day}T00:00:00Z}}}}"
        );
        customs.add(yaml_serde::from_str(&text).unwrap());
    }
    let kept = customs.finish([].iter(), [].iter());
    assert_eq!(kept.iter().map(|custom| &custom.metadata.name).collect_vec(), ["move-a"]);
}
