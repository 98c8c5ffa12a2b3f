//! Reads only the parts of an object that some expression can reach. The parser passes over the rest.

use std::fmt;
use std::sync::Arc;

use kube_cel::cel;
use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Value;

/// The default keeps that a value is there, and its type, and all of it only if it is no list or map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Projection {
    is_whole: bool,
    fields: Vec<(String, Projection)>,
    /// What is kept of a list's items. If the value turns out to be a map, all of it is.
    items: Option<Box<Projection>>,
}

impl Projection {
    pub(crate) const WHOLE: &Self = &Self { is_whole: true, fields: Vec::new(), items: None };

    pub(crate) fn field(&mut self, name: &str) -> &mut Self {
        let position = self.fields.iter().position(|(each, _)| each == name).unwrap_or_else(|| {
            self.fields.push((name.to_owned(), Self::default()));
            self.fields.len() - 1
        });
        &mut self.fields[position].1
    }

    pub(crate) fn items(&mut self) -> &mut Self {
        self.items.get_or_insert_default()
    }

    pub(crate) fn keep_whole(&mut self) {
        self.is_whole = true;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        for (name, inner) in &other.fields {
            self.field(name).add(inner);
        }
        if let Some(inner) = &other.items {
            self.items().add(inner);
        }
    }

    /// Whether it names such a field, at any depth.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.fields.iter().any(|(each, inner)| each == name || inner.mentions(name))
            || self.items.as_ref().is_some_and(|inner| inner.mentions(name))
    }

    pub(crate) fn of_field(&self, name: &str) -> Option<&Self> {
        if self.is_whole || self.items.is_some() {
            return Some(Self::WHOLE);
        }
        self.fields.iter().find(|(each, _)| each == name).map(|(_, inner)| inner)
    }

    /// False at the end of the map.
    fn next_entry<'de, A: MapAccess<'de>>(
        &self,
        entries: &mut A,
        kept: &mut Vec<(Value, Value)>,
    ) -> Result<bool, A::Error> {
        match entries.next_key_seed(Key(self))? {
            Some(Some((key, inner))) => kept.push((key, entries.next_value_seed(inner)?)),
            Some(None) => _ = entries.next_value::<IgnoredAny>()?,
            None => return Ok(false),
        }
        Ok(true)
    }

    fn of_items(&self) -> Option<&Self> {
        if self.is_whole { Some(self) } else { self.items.as_deref() }
    }

    /// Reads an object, and stops after the last field that is kept: its status, which is large, mostly follows. Its
    /// `apiVersion` and `kind` are not waited for, as the items of a list lack them.
    pub(crate) fn read_json(&self, text: &str) -> serde_json::Result<Value> {
        let mut input = serde_json::Deserializer::from_str(text);
        if self.is_whole || self.items.is_some() {
            return self.deserialize(&mut input);
        }
        let awaited = self.fields.iter().map(|(name, _)| &**name).filter(|name| !["apiVersion", "kind"].contains(name));
        let mut start = Start { projection: self, awaited: awaited.collect(), kept: Vec::new() };
        match input.deserialize_map(&mut start) {
            // The parser objects to being left in the middle.
            Err(error) if !start.awaited.is_empty() => Err(error),
            _ => Ok(Value::Map(start.kept.into())),
        }
    }

    /// Cuts down a value that was read for a wider projection.
    pub(crate) fn narrow(&self, value: &Value) -> Value {
        let entry = |(key, inner): &(Value, Value)| Some((key.clone(), self.of_field(key.as_str()?)?.narrow(inner)));
        match value {
            _ if self.is_whole => value.clone(),
            Value::Map(entries) => Value::Map(entries.iter().filter_map(entry).collect()),
            Value::List(items) => {
                Value::List(items.iter().filter_map(|item| Some(self.of_items()?.narrow(item))).collect())
            }
            _ => value.clone(),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &Projection {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Projection {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.try_into().map_or_else(|_| Value::Library(Arc::new(cel::Value::UInt(value))), Value::Int))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Library(Arc::new(cel::Value::Float(value))))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let Some(inner) = self.of_items() else {
            return IgnoredAny.visit_seq(items).map(|_| Value::List(Arc::default()));
        };
        std::iter::from_fn(|| items.next_element_seed(inner).transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Vec::with_capacity(self.fields.len());
        while self.next_entry(&mut entries, &mut kept)? {}
        Ok(Value::Map(kept.into()))
    }
}

struct Start<'a> {
    projection: &'a Projection,
    awaited: Vec<&'a str>,
    kept: Vec<(Value, Value)>,
}

impl<'de> Visitor<'de> for &mut Start<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while !self.awaited.is_empty() && self.projection.next_entry(&mut entries, &mut self.kept)? {
            self.awaited.retain(|name| self.kept.last().is_none_or(|(key, _)| key.as_str() != Some(name)));
        }
        Ok(())
    }
}

/// Copies a key only if its value is kept.
struct Key<'a>(&'a Projection);

impl<'de, 'a> DeserializeSeed<'de> for Key<'a> {
    type Value = Option<(Value, &'a Projection)>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a> {
    type Value = Option<(Value, &'a Projection)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.of_field(name).map(|inner| (name.into(), inner)))
    }
}
