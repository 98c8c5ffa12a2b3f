//! String maps (labels, annotations, node selectors) and the selectors over them.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Interned;
use super::wire::{json_model, proto_model};
use crate::text::{Class, Fragment, Text, join, text};

/// One entry of a string map, which is how protobuf sends maps.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, prost::Message)]
pub struct Label {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

/// A string map. It is a list of shared entries because most entries recur in thousands of objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Vec<Interned<Label>>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|(each, _)| *each == key).map(|(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|label| (label.key.as_str(), label.value.as_str()))
    }

    /// Whether every entry of `wanted` is here.
    pub fn includes(&self, wanted: &Self) -> bool {
        wanted.pairs().all(|(key, value)| self.get(key) == Some(value))
    }
}

/// What the values of this label, or of this field of a selector, name.
pub fn value_class(key: &str) -> Class {
    match key {
        "kubernetes.io/hostname" | "metadata.name" | "volume.kubernetes.io/selected-node" => Class::Node,
        "kubernetes.io/metadata.name" => Class::Namespace,
        _ => Class::Other,
    }
}

impl Fragment for Label {
    fn append_to(&self, text: &mut Text) {
        text!("{}={}", self.key, Text::named(value_class(&self.key), &self.value)).append_to(text);
    }
}

impl Fragment for Labels {
    fn append_to(&self, text: &mut Text) {
        join(self, ",").append_to(text);
    }
}

// prost's derive treats a repeated field as a `Vec`.
impl Deref for Labels {
    type Target = Vec<Interned<Label>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Labels {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'a> IntoIterator for &'a Labels {
    type Item = &'a Interned<Label>;
    type IntoIter = std::slice::Iter<'a, Interned<Label>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl From<Vec<Interned<Label>>> for Labels {
    fn from(entries: Vec<Interned<Label>>) -> Self {
        Self(entries)
    }
}

impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.pairs())
    }
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Labels;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a map of strings")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Labels, A::Error> {
                let mut entries = Vec::new();
                while let Some((key, value)) = map.next_entry::<String, Option<String>>()? {
                    entries.push(Interned::new(Label { key, value: value.unwrap_or_default() }));
                }
                Ok(Labels(entries))
            }
        }
        input.deserialize_map(Entries)
    }
}

proto_model! {
    /// One test of a label, in a label selector or a node selector term.
    pub struct Requirement {
        #[prost(string, tag = 1)] pub key: String,
        #[prost(string, tag = 2)] pub operator: String,
        #[prost(string, repeated, tag = 3)] pub values: Vec<String>,
    }
}

json_model! {
    pub struct LabelSelector {
        pub match_labels: Labels,
        pub match_expressions: Vec<Requirement>,
    }
}

impl Requirement {
    /// A requirement that upstream could not parse holds for nothing.
    pub fn holds(&self, actual: Option<&str>) -> bool {
        let is_listed = || actual.is_some_and(|actual| self.values.iter().any(|value| value == actual));
        let compare = |bound: &str| Some(actual?.parse::<i64>().ok()?.cmp(&bound.parse().ok()?));
        match (self.operator.as_str(), self.values.as_slice()) {
            ("In", [_, ..]) => is_listed(),
            ("NotIn", [_, ..]) => !is_listed(),
            ("Exists", []) => actual.is_some(),
            ("DoesNotExist", []) => actual.is_none(),
            ("Gt", [bound]) => compare(bound).is_some_and(std::cmp::Ordering::is_gt),
            ("Lt", [bound]) => compare(bound).is_some_and(std::cmp::Ordering::is_lt),
            _ => false,
        }
    }
}

impl Fragment for Requirement {
    fn append_to(&self, text: &mut Text) {
        let values = self.values.iter().map(|value| Text::named(value_class(&self.key), value));
        text!("{} {} ({})", self.key, self.operator, join(values, ", ")).append_to(text);
    }
}

impl LabelSelector {
    /// An empty selector matches everything.
    pub fn matches(&self, labels: &Labels) -> bool {
        labels.includes(&self.match_labels)
            && self.match_expressions.iter().all(|each| each.holds(labels.get(&each.key)))
    }
}
