//! Learns an object's type before it is parsed, so that it is parsed once, straight into its model.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};

use super::Syntax;
use crate::model::Kind;
use crate::source::files::layout::Content;

/// An object's `apiVersion` and `kind`. Either is empty if it is not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TypeMeta {
    pub api_version: String,
    pub kind: String,
}

impl TypeMeta {
    pub(crate) fn of(kind: Kind) -> Self {
        Self { api_version: kind.api_version().to_owned(), kind: kind.name().to_owned() }
    }

    /// Reads no further than it must. The text may be damaged or unfinished.
    pub(crate) fn peek(syntax: Syntax, text: &[u8]) -> Self {
        let mut head = Self::default();
        match syntax {
            Syntax::Json => drop(serde_json::Deserializer::from_slice(text).deserialize_map(&mut head)),
            Syntax::Yaml => head.peek_yaml(text),
        }
        head
    }

    pub(crate) fn is_complete(&self) -> bool {
        !self.api_version.is_empty() && !self.kind.is_empty()
    }

    pub(crate) fn is_list(&self) -> bool {
        self.kind.ends_with("List")
    }

    /// The type of the items, if this is a list of one kind, such as a `PodList`.
    pub(crate) fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.to_owned() })
    }

    /// What the object is, or what the list has.
    pub(crate) fn content_kind(&self) -> Content {
        match self.kind.strip_suffix("List").unwrap_or(&self.kind) {
            "" => Content::Unknown,
            kind => Kind::find(&self.api_version, kind).map_or(Content::Unrelated, Content::Kind),
        }
    }

    /// These are never parsed, so that nothing of them can reach a report.
    pub(crate) fn may_hold_secrets(&self) -> bool {
        ["Secret", "ConfigMap"].contains(&self.kind.as_str())
    }

    fn field(&mut self, key: &[u8]) -> Option<&mut String> {
        match key {
            b"apiVersion" => Some(&mut self.api_version),
            b"kind" => Some(&mut self.kind),
            _ => None,
        }
    }

    /// Knows only plain `key: value` lines, which is how every tool writes them.
    fn peek_yaml(&mut self, text: &[u8]) {
        let mut margin = None;
        for line in text.split(|byte| *byte == b'\n') {
            let content = line.trim_ascii_start();
            let indent = line.len() - content.len();
            if matches!(content, [] | [b'#', ..]) || *margin.get_or_insert(indent) != indent {
                continue;
            }
            let Some(colon) = memchr::memchr(b':', content) else { continue };
            let Some(field) = self.field(&content[..colon]) else { continue };
            let value = String::from_utf8_lossy(&content[colon + 1..]);
            let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
            if value.chars().all(|each| each.is_ascii_alphanumeric() || "./-".contains(each)) {
                value.clone_into(field);
            }
            if self.is_complete() {
                return;
            }
        }
    }
}

impl<'de> Visitor<'de> for &mut TypeMeta {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Cow<str>>()? {
            match self.field(key.as_bytes()) {
                Some(field) => *field = map.next_value()?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
            if self.is_complete() {
                return Err(A::Error::custom("an error is the only way to stop a parser"));
            }
        }
        Ok(())
    }
}
