//! Turns a dump back into a live cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::ControlPlane;
use super::api::accepted;

/// What other objects cannot be created without.
const FOUNDATIONS: [&str; 5] =
    ["CustomResourceDefinition", "PriorityClass", "RuntimeClass", "Namespace", "ServiceAccount"];

/// The objects in YAML or JSON text: each document is an object, a sequence of them or a `List`.
pub fn objects(text: &str) -> Vec<Value> {
    let documents = yaml_serde::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap());
    documents
        .filter(|document| !document.is_null())
        .flat_map(|document| document.get("items").unwrap_or(&document).as_array().cloned().unwrap_or(vec![document]))
        .collect()
}

impl ControlPlane {
    pub fn load_file(&self, path: impl AsRef<Path>) {
        self.load(objects(&std::fs::read_to_string(path).unwrap()));
    }

    /// Stores the objects with their status, owners before their children, whose references get the new uids.
    /// Namespaces that exist are updated. A pod is bound to its node as the scheduler does it, unless its
    /// `managedFields` say who set `nodeName`. Controllers would undo much of this, so run none.
    pub fn load(&self, mut waiting: Vec<Value>) {
        let mut uids = BTreeMap::new();
        for kind in FOUNDATIONS {
            let wave = waiting.extract_if(.., |object| object["kind"] == kind).collect::<Vec<_>>();
            self.store(&wave, &mut uids);
        }
        while !waiting.is_empty() {
            let unborn: BTreeSet<_> = waiting.iter().filter_map(|object| uid(&object["metadata"])).collect();
            let ready =
                |object: &mut Value| owners(object).filter_map(|each| uid(each)).all(|id| !unborn.contains(&id));
            let wave: Vec<_> = waiting.extract_if(.., ready).collect();
            assert!(!wave.is_empty(), "owners form a cycle");
            for batch in wave.chunks(500) {
                self.store(batch, &mut uids);
            }
        }
    }

    fn store(&self, objects: &[Value], uids: &mut BTreeMap<String, Value>) {
        let mut bindings = Vec::new();
        let mut calls = Vec::new();
        for mut object in objects.iter().cloned() {
            for owner in owners(&mut object) {
                if let Some(new) = uid(owner).and_then(|old| uids.get(&old)) {
                    owner["uid"] = new.clone();
                }
            }
            if let Some(node) = unbind(&mut object) {
                let binding = json!({"metadata": {"name": object["metadata"]["name"]}, "target": {"name": node}});
                bindings.push((format!("{}/binding", self.api.path(&object)), binding));
            }
            if object["kind"] == "Job" && object["spec"]["selector"].is_object() {
                // The selector names the old uid.
                object["spec"]["manualSelector"] = true.into();
            }
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| !["uid", "resourceVersion", "managedFields"].contains(&key.as_str()));
            calls.push((format!("{}?fieldManager=operator", self.api.collection(&object)), object));
        }
        for (object, answer) in objects.iter().zip(self.api.send(&Method::POST, calls)) {
            let stored = answer.unwrap_or_else(|message| self.update_namespace(object, &message));
            uids.extend(uid(&object["metadata"]).map(|old| (old, stored["metadata"]["uid"].clone())));
        }
        accepted(self.api.send(&Method::POST, bindings));
        let with_status = objects.iter().filter(|each| each["status"].is_object() && each["kind"] != FOUNDATIONS[0]);
        for message in self.patch_status(with_status).into_iter().filter_map(Result::err) {
            // A custom resource with no status subresource got its status when it was created.
            assert!(message.ends_with("not found"), "{message}");
        }
    }

    fn update_namespace(&self, object: &Value, refusal: &str) -> Value {
        assert!(object["kind"] == "Namespace" && refusal.ends_with("already exists"), "{refusal}");
        let kept = |key| object["metadata"].get(key).cloned().unwrap_or(json!({}));
        let patch = json!({"metadata": {"labels": kept("labels"), "annotations": kept("annotations")}});
        accepted(self.api.send(&Method::PATCH, vec![(self.api.path(object), patch)])).remove(0)
    }
}

fn uid(holder: &Value) -> Option<String> {
    holder["uid"].as_str().map(str::to_owned)
}

fn owners(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut).into_iter().flatten()
}

/// Takes away the `nodeName` of a pod whose author did not set it.
fn unbind(object: &mut Value) -> Option<Value> {
    let scheduled = object["kind"] == "Pod" && !object["metadata"]["managedFields"].to_string().contains("f:nodeName");
    object.get_mut("spec")?.as_object_mut().filter(|_| scheduled)?.remove("nodeName")
}
