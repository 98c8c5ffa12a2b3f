//! Rewrites a serialised report or object, and leaves its structure readable.

use rayon::prelude::*;
use serde_json::Value;

use super::Mapper;
use crate::model::Kind;

/// Fields whose values come from a fixed vocabulary, which a name can equal only by chance.
const FIXED: &[&str] = &[
    "about",
    "cells",
    "change",
    "check",
    "effect",
    "id",
    "kind",
    "kubeletVersion",
    "openshiftVersion",
    "operator",
    "persistentVolumeReclaimPolicy",
    "phase",
    "redaction",
    "severity",
    "source",
    "status",
    "type",
    "verdict",
    "version",
];

/// Maps whose keys are a cluster's text.
const FREE: &[&str] = &["annotations", "labels", "matchLabels", "nodeSelector", "selector"];

/// Long lists, such as findings, are worth sharing among the cores.
const PARALLEL_FROM: usize = 256;

impl Mapper<'_> {
    pub fn redact(&self, tree: &mut Value) {
        // The sections of a custom resource's spec are named after its components, as its workloads are.
        let is_custom = tree["kind"]
            .as_str()
            .is_some_and(|kind| Kind::find(tree["apiVersion"].as_str().unwrap_or_default(), kind).is_none());
        match tree.get_mut("spec").filter(|_| is_custom).map(Value::take) {
            Some(mut spec) => {
                self.walk(tree, false);
                self.walk(&mut spec, true);
                tree["spec"] = spec;
            }
            None => self.walk(tree, false),
        }
    }

    fn walk(&self, tree: &mut Value, is_free: bool) {
        match tree {
            Value::String(text) => {
                if let std::borrow::Cow::Owned(redacted) = self.text(text) {
                    *text = redacted;
                }
            }
            Value::Array(elements) if elements.len() >= PARALLEL_FROM => {
                elements.par_iter_mut().for_each(|element| self.walk(element, is_free));
            }
            Value::Array(elements) => elements.iter_mut().for_each(|element| self.walk(element, is_free)),
            Value::Object(fields) => {
                let field = |(key, mut value): (String, Value)| {
                    if is_free || !is_fixed(&key, &value) {
                        self.walk(&mut value, is_free || FREE.contains(&key.as_str()));
                    }
                    let key = if is_free || key.contains(['.', '/']) { self.text(&key).into_owned() } else { key };
                    (key, value)
                };
                *fields = std::mem::take(fields).into_iter().map(field).collect();
            }
            _ => {}
        }
    }
}

fn is_fixed(key: &str, value: &Value) -> bool {
    match (key, value) {
        // An object's reason is a word such as `Failed`; a check's is a sentence.
        ("reason", Value::String(text)) => {
            text.starts_with(char::is_uppercase) && text.chars().all(char::is_alphabetic)
        }
        ("status" | "source", Value::Object(_)) => false,
        _ => FIXED.contains(&key),
    }
}
