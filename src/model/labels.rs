//! String maps (labels, annotations, node selectors) and the selectors over them.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Shared;
use super::wire::{json_model, proto_model};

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
pub struct Labels(Vec<Shared<Label>>);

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

impl fmt::Display for Labels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use itertools::Itertools;
        self.pairs().format_with(",", |(key, value), put| put(&format_args!("{key}={value}"))).fmt(out)
    }
}

// prost's derive treats a repeated field as a `Vec`.
impl Deref for Labels {
    type Target = Vec<Shared<Label>>;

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
    type Item = &'a Shared<Label>;
    type IntoIter = std::slice::Iter<'a, Shared<Label>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl From<Vec<Shared<Label>>> for Labels {
    fn from(entries: Vec<Shared<Label>>) -> Self {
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
                    entries.push(Shared::new(Label { key, value: value.unwrap_or_default() }));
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
