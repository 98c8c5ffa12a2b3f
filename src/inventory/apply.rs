//! Gives a stored object the spec of its manifest, as `kubectl apply` would.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::compact::Compactor;
use super::{Inventory, sort_key};
use crate::model::{Interned, Kind, Label, Object};
use crate::text::{Text, list_some, text};

/// The annotation with which we mark an object that a manifest has changed. It holds the replicas that it asks for.
pub(super) const APPLIED: &str = "cluster-audit/applied-manifest";

/// Whether a person or a chart wrote it, and no server stored it.
pub(crate) fn is_manifest(object: &Object) -> bool {
    object.metadata().uid.is_empty() && object.metadata().resource_version.is_empty()
}

/// Records how many pods the manifest of a DaemonSet asks for, which its spec does not say.
pub(crate) fn intend_replicas(manifest: &mut Object, replicas: i32) {
    let annotations = &mut manifest.metadata_mut().annotations;
    annotations.insert(0, Interned::new(Label { key: APPLIED.into(), value: replicas.to_string() }));
}

impl Inventory {
    pub(crate) fn apply(&mut self, manifests: Vec<Object>) {
        self.replace_or_add(manifests);
        let placed = self.place_manifests();
        self.replace_or_add(placed);
    }

    /// Takes out the manifests that name no namespace, as `helm template` gives them, and returns each with the
    /// namespace of the one stored object of its kind and name.
    fn place_manifests(&mut self) -> Vec<Object> {
        let is_stored = |object: &&Object| !is_manifest(object) && !object.metadata().namespace.is_empty();
        let is_unplaced = |object: &Object| is_manifest(object) && object.metadata().namespace.is_empty();
        let kinds = Kind::ALL.iter().filter(|kind| kind.is_namespaced() && **kind != Kind::Event);
        let kinds = kinds.filter(|kind| self.of_kind_in(**kind, "").iter().any(is_unplaced)).collect_vec();
        if kinds.is_empty() || !self.objects.values().flatten().any(|object| is_stored(&object)) {
            return Vec::new();
        }
        let (mut placed, mut new, mut unplaced) = (Vec::new(), Vec::new(), Vec::new());
        for kind in kinds {
            let objects = self.objects.entry(*kind).or_default();
            let manifests = objects.extract_if(.., |object| is_unplaced(object)).collect_vec();
            let count = self.counts.entry(kind.name().to_owned()).or_default();
            *count = count.saturating_sub(manifests.len() as u64);
            let stored = objects.iter().filter(is_stored).map(Object::metadata).into_group_map_by(|each| &each.name);
            for mut manifest in manifests {
                match stored.get(&manifest.metadata().name).map(Vec::as_slice) {
                    // A manifest that does name the namespace has the better claim.
                    Some([only]) if !only.annotations.has(APPLIED) => {
                        manifest.metadata_mut().namespace.clone_from(&only.namespace);
                        placed.push(manifest);
                    }
                    Some(_) => unplaced.push(manifest),
                    None => new.push(manifest),
                }
            }
        }
        let names = |manifests: &[Object]| list_some(manifests.iter().map(Object::reference), 3);
        // A chart goes into one namespace, where its workloads would otherwise miss the account or claim that it adds.
        if let Ok(namespace) = placed.iter().map(|each| &each.metadata().namespace).all_equal_value()
            && !new.is_empty()
        {
            self.coverage.not_examined.insert(text!(
                "Manifests without a namespace match no stored object, and were taken to be new in {}, where the others belong: {}.",
                Text::namespace(namespace),
                names(&new)
            ));
            for manifest in &mut new {
                manifest.metadata_mut().namespace.clone_from(namespace);
            }
        } else {
            unplaced.append(&mut new);
        }
        if !unplaced.is_empty() {
            self.coverage.not_examined.insert(text!(
                "Manifests without a namespace could not be placed, and were not compared with what is stored: {}. Give them one.",
                names(&unplaced)
            ));
        }
        placed.into_iter().chain(new).chain(unplaced).collect()
    }

    fn replace_or_add(&mut self, manifests: Vec<Object>) {
        let (mut compactor, mut replaced, mut added) = (Compactor::default(), Vec::new(), Vec::new());
        for manifest in manifests {
            let objects = self.objects.entry(manifest.kind()).or_default();
            match objects.binary_search_by_key(&sort_key(&manifest), sort_key) {
                Ok(position) => {
                    objects[position] = applied(&objects[position], &manifest).unwrap_or(manifest.clone());
                    compactor.compact(&mut objects[position]);
                    replaced.push(manifest);
                }
                Err(_) => added.push(manifest),
            }
        }
        let grown: BTreeSet<_> = added.iter().map(Object::kind).collect();
        for manifest in added {
            *self.counts.entry(manifest.kind().name().to_owned()).or_default() += 1;
            self.objects.entry(manifest.kind()).or_default().push(manifest);
        }
        for kind in grown {
            self.objects.entry(kind).or_default().sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        }
        if !replaced.is_empty() {
            let names = list_some(replaced.iter().map(Object::reference), 3);
            self.coverage.notes.insert(text!("Manifests were audited in place of what is stored: {}.", names));
        }
    }

    /// Whether it has only manifests, and edited exports of the very versions that the other has.
    pub(crate) fn is_change_to(&self, other: &Self) -> bool {
        let is_export = |object: &Object| {
            let own = object.metadata();
            let stored = other.object(object.kind(), &own.namespace, &own.name).map(Object::metadata);
            stored.is_some_and(|stored| (&stored.uid, &stored.resource_version) == (&own.uid, &own.resource_version))
        };
        self.origin.uid.is_none()
            && self.objects.values().flatten().all(|object| is_manifest(object) || is_export(object))
    }

    /// Takes the manifests of another inventory, and what went wrong in reading them.
    pub(crate) fn apply_all(&mut self, other: Self) {
        self.manifests = other.manifests;
        self.apply(other.objects.into_values().flatten().collect());
        self.verdicts = other.verdicts;
        self.coverage.problems.extend(other.coverage.problems);
        self.coverage.notes.extend(other.coverage.notes);
        self.coverage.not_examined.extend(other.coverage.not_examined);
        for (kind, read) in other.coverage.kinds {
            self.coverage.of_mut(kind).failures.extend(read.failures);
        }
    }
}

/// Identity and status stay, and so do the labels and the fields of the spec that the manifest does not mention.
fn applied(stored: &Object, manifest: &Object) -> Option<Object> {
    let (mut object, mut manifest) = (json!(stored), json!(manifest));
    let mut replicas = None;
    for (field, value) in manifest.as_object_mut()?.iter_mut() {
        match field.as_str() {
            "status" => {}
            "spec" => {
                // The status counts pods against the stored number.
                replicas = value.as_object_mut()?.remove("replicas");
                // A template without containers is a patch.
                if value["template"].is_object() && value["template"]["spec"]["containers"][0].is_null() {
                    let mut patch = value.as_object_mut()?.remove("template")?;
                    overlay(&mut object["spec"]["template"]["spec"], &mut patch["spec"]);
                    overlay(&mut object["spec"]["template"]["metadata"]["labels"], &mut patch["metadata"]["labels"]);
                }
                overlay(&mut object["spec"], value);
            }
            "metadata" => {
                for map in ["labels", "annotations"] {
                    overlay(&mut object["metadata"][map], &mut value[map]);
                }
            }
            _ => object[field] = value.take(),
        }
    }
    object["metadata"]["annotations"][APPLIED] = replicas.map_or("true".into(), |count| count.to_string()).into();
    stored.kind().read(&mut serde_json::Deserializer::from_str(&object.to_string())).ok()
}

fn overlay(map: &mut Value, more: &mut Value) {
    more.as_object_mut().into_iter().flatten().for_each(|(key, value)| map[key] = value.take());
}
