//! CEL's values. They are cheap to clone, and the maps of an object are small enough to search in order.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::cel;
use kube_cel::cel::objects::{Key, OptionalValue};

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    String(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<[(Value, Value)]>),
    Optional(Option<Arc<Value>>),
    Type(&'static str),
    /// What only the library works on: doubles, unsigned numbers, bytes, times, quantities, URLs and the like.
    Library(Arc<cel::Value>),
}

impl Value {
    pub(crate) fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// None unless it is a map.
    pub(crate) fn entries(&self) -> &[(Self, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// None unless it is a list.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        self.entries().iter().rev().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
    }

    pub(crate) fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |value, name| value.field(name))
    }

    /// Empty if there is no string at the path.
    pub(crate) fn text(&self, path: &[&str]) -> &str {
        self.at(path).and_then(Self::as_str).unwrap_or_default()
    }

    pub(super) fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::String(_) => "string",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Library(value) => match **value {
                cel::Value::UInt(_) => "uint",
                cel::Value::Float(_) => "double",
                cel::Value::Bytes(_) => "bytes",
                cel::Value::Duration(_) => "duration",
                cel::Value::Timestamp(_) => "timestamp",
                _ => "object",
            },
        }
    }

    /// The cost of going through all of it, in the server's unit of an item or ten characters. Shared parts can make a
    /// small value stand for a vast one, so the count ends soon after `most`.
    pub(super) fn weight(&self, most: usize) -> usize {
        let add = |sum: usize, part: &Self| if sum > most { sum } else { sum + 1 + part.weight(most - sum) };
        match self {
            Self::String(text) => text.len() / 10,
            Self::List(items) => items.iter().fold(0, add),
            Self::Map(entries) => entries.iter().map(|(_, value)| value).fold(0, add),
            Self::Optional(Some(value)) => value.weight(most),
            Self::Library(value) => match &**value {
                cel::Value::Bytes(bytes) => bytes.len() / 10,
                _ => 0,
            },
            _ => 0,
        }
    }

    pub(super) fn to_library(&self) -> cel::Value {
        match self {
            Self::Null => cel::Value::Null,
            Self::Bool(value) => cel::Value::Bool(*value),
            Self::Int(value) => cel::Value::Int(*value),
            Self::String(text) => (&**text).into(),
            Self::Type(name) => (*name).into(),
            Self::List(items) => cel::Value::List(Arc::new(items.iter().map(Self::to_library).collect())),
            Self::Map(entries) => {
                let entry = |(key, value): &(Self, Self)| Some((key.to_library().try_into().ok()?, value.to_library()));
                let map: HashMap<Key, _> = entries.iter().filter_map(entry).collect();
                cel::Value::Map(cel::objects::Map { map: Arc::new(map) })
            }
            Self::Optional(value) => cel::Value::Opaque(Arc::new(
                value.as_ref().map_or_else(OptionalValue::none, |value| OptionalValue::of(value.to_library())),
            )),
            Self::Library(value) => (**value).clone(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<&cel::Value> for Value {
    fn from(value: &cel::Value) -> Self {
        match value {
            cel::Value::Null => Self::Null,
            cel::Value::Bool(value) => Self::Bool(*value),
            cel::Value::Int(value) => Self::Int(*value),
            cel::Value::String(text) => text.as_str().into(),
            cel::Value::List(items) => Self::List(items.iter().map(Self::from).collect()),
            cel::Value::Map(map) => {
                let mut entries: Vec<_> = map.map.iter().collect();
                entries.sort_by_key(|(key, _)| *key);
                Self::Map(
                    entries.into_iter().map(|(key, value)| ((&cel::Value::from(key)).into(), value.into())).collect(),
                )
            }
            other => match <&OptionalValue>::try_from(other) {
                Ok(optional) => Self::optional(optional.value().map(Self::from)),
                Err(_) => Self::Library(Arc::new(other.clone())),
            },
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(entry, beside)| entry == beside || b.contains(entry))
            }
            (Self::Optional(a), Self::Optional(b)) => a == b,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Library(a), Self::Library(b)) => a == b,
            (Self::Library(a), Self::Int(b)) | (Self::Int(b), Self::Library(a)) => **a == cel::Value::Int(*b),
            _ => false,
        }
    }
}
