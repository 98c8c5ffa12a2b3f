//! Parses YAML into a tree as Kubernetes does: merge keys are applied, and the last of two equal keys wins.

use std::cell::Cell;
use std::fmt;

use memchr::memchr_iter;
use serde::Deserializer;
use serde::de::{DeserializeSeed, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::{Map, Value};

use crate::source::object_size::{TEXT_VALUES, text_has_more};

/// The parser's words for its own limits, used for ours too.
const LIMIT_EXCEEDED: &str = "limit exceeded";

/// Far past the 128 levels that the parser accepts.
const SUSPECT_BRACKETS: usize = 2000;

pub(crate) fn from_yaml(text: &str) -> Result<Value, yaml_serde::Error> {
    if text_has_more(text.as_bytes(), TEXT_VALUES) {
        return Err(Error::custom(LIMIT_EXCEEDED));
    }
    let parse = |text| Node { left: &Cell::new(TEXT_VALUES) }.deserialize(yaml_serde::Deserializer::from_str(text));
    match deep_start(text).map(parse) {
        Some(Err(error)) if is_past_limit(&error) => Err(error),
        _ => parse(text),
    }
}

pub(crate) fn is_past_limit(error: &yaml_serde::Error) -> bool {
    error.to_string().contains(LIMIT_EXCEEDED)
}

/// The text up to where very many brackets are open, if they ever are; they may only be part of a string. The parser
/// would take quadratic time over all the text before it refused the depth, so this much is tried first.
pub(crate) fn deep_start(text: &str) -> Option<&str> {
    if memchr_iter(b'[', text.as_bytes()).count() + memchr_iter(b'{', text.as_bytes()).count() < SUSPECT_BRACKETS {
        return None;
    }
    let mut open = 0_usize;
    let end = text.bytes().position(|byte| {
        open = (open + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        open == SUSPECT_BRACKETS
    })?;
    Some(&text[..end])
}

#[derive(Clone, Copy)]
struct Node<'a> {
    /// How many more values there may be. A long string counts for several.
    left: &'a Cell<usize>,
}

impl Node<'_> {
    fn count<E: Error>(self, values: usize) -> Result<(), E> {
        self.left.set(self.left.get().checked_sub(values).ok_or_else(|| E::custom(LIMIT_EXCEEDED))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        self.count(1)?;
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()))
        })*
    };
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.count(text.len() / 64).map(|()| text.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// A tag, which changes nothing here.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| elements.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        let mut bases = Vec::new();
        while let Some((key, value)) = entries.next_entry_seed(self, self)? {
            match (key, value) {
                (key, Value::Array(several)) if key == "<<" => bases.extend(several),
                (key, one) if key == "<<" => bases.push(one),
                // Two objects ran together, and the last one must not hide the first.
                (key, _) if key == "kind" && fields.contains_key("kind") && fields.contains_key("metadata") => {
                    return Err(A::Error::duplicate_field("kind"));
                }
                (Value::String(key), value) => drop(fields.insert(key, value)),
                (key, value) => drop(fields.insert(key.to_string(), value)),
            }
        }
        for base in bases {
            let Value::Object(base) = base else { return Err(A::Error::custom("only maps can be merged")) };
            for (key, value) in base {
                fields.entry(key).or_insert(value);
            }
        }
        Ok(Value::Object(fields))
    }
}
