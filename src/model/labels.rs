//! String maps (labels, annotations, node selectors) and the selectors over them.

use std::fmt;

use derive_more::{Deref, DerefMut, From, IntoIterator};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Interned;
use super::wire::proto_model;
use crate::text::{Class, Text, fragment, join, text};

/// One entry of a string map, which is how protobuf sends maps.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, prost::Message)]
pub(crate) struct Label {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

/// A string map. It is a list of shared entries because most entries recur in thousands of objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deref, DerefMut, From, IntoIterator)]
#[into_iterator(ref)]
pub(crate) struct Labels(Vec<Interned<Label>>);

impl Labels {
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|(each, _)| *each == key).map(|(_, value)| value)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|label| (label.key.as_str(), label.value.as_str()))
    }

    /// Whether every entry of `wanted` is here.
    pub(crate) fn includes(&self, wanted: &Self) -> bool {
        wanted.pairs().all(|(key, value)| self.get(key) == Some(value))
    }
}

/// What the values of this label, or of this field of a selector, name.
pub(crate) fn value_class(key: &str) -> Class {
    match key {
        "kubernetes.io/hostname" | "metadata.name" | "volume.kubernetes.io/selected-node" => Class::Node,
        "kubernetes.io/metadata.name" => Class::Namespace,
        _ => Class::Other,
    }
}

fragment!(Label, |label| text!("{}={}", label.key, Text::named(value_class(&label.key), &label.value)));

fragment!(Labels, |labels| join(labels, ","));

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

    pub struct LabelSelector {
        #[prost(message, repeated, tag = 1)] pub match_labels: Labels,
        #[prost(message, repeated, tag = 2)] pub match_expressions: Vec<Requirement>,
    }
}

impl Requirement {
    /// A requirement that upstream could not parse holds for nothing.
    pub(crate) fn holds(&self, actual: Option<&str>) -> bool {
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

fragment!(Requirement, |requirement| {
    let values = requirement.values.iter().map(|value| Text::named(value_class(&requirement.key), value));
    let values = (!requirement.values.is_empty()).then(|| text!(" ({})", join(values, ", ")));
    text!("{} {}{}", requirement.key, requirement.operator, values)
});

impl LabelSelector {
    /// An empty selector matches everything.
    pub(crate) fn matches(&self, labels: &Labels) -> bool {
        labels.includes(&self.match_labels)
            && self.match_expressions.iter().all(|each| each.holds(labels.get(&each.key)))
    }
}

fragment!(LabelSelector, |selector| {
    let parts = selector.match_labels.iter().map(Text::of).chain(selector.match_expressions.iter().map(Text::of));
    Some(join(parts, ",")).filter(|parts| !parts.is_empty()).unwrap_or("any labels".into())
});
