//! One answer of the API server, in protobuf or JSON. Its outline is read at once, and its objects later.

use std::fmt;

use bytes::Bytes;
use prost::Message;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::failure::Failure;
use super::resource::Resource;
use crate::inventory::fingerprint;
use crate::model::{Custom, Object};

pub struct Page {
    /// The token for the next page; empty on the last.
    pub next: String,
    pub length: usize,
    /// Stands for the first object, so that a page that comes again is recognised.
    pub first: Option<u64>,
    content: Content,
}

enum Content {
    Protobuf(Vec<Bytes>),
    Json(Bytes),
}

pub enum Item {
    Modelled(Object),
    Custom(Box<Custom>),
}

impl Page {
    pub fn parse(body: Bytes) -> Result<Self, Failure> {
        let (kind, page) = if let Some(envelope) = Envelope::parse(&body) {
            let Envelope { type_meta, raw } = envelope?;
            let ProtobufList { metadata, items } = ProtobufList::decode(raw).map_err(Failure::garbled)?;
            let (length, first) = (items.len(), items.first().map(fingerprint));
            (type_meta.kind, Self { next: metadata.r#continue, length, first, content: Content::Protobuf(items) })
        } else {
            let JsonList { kind, metadata, items } = serde_json::from_slice(&body).map_err(Failure::garbled)?;
            let items = items.unwrap_or_default();
            let (length, first) = (items.len(), items.first().map(fingerprint));
            (kind, Self { next: metadata.r#continue, length, first, content: Content::Json(body) })
        };
        // Any other object would read as an empty list, and so as a clean cluster.
        if kind.ends_with("List") { Ok(page) } else { Err(Failure::garbled("it is not a list")) }
    }

    /// The token for the next page, from the start of a protobuf list: its metadata comes before its items.
    pub fn peek_next(start: &[u8]) -> Option<String> {
        // Each step is a field's one-byte key, then its length.
        let after_type = start.strip_prefix(b"k8s\0\x0a").and_then(|mut rest| {
            let length = prost::decode_length_delimiter(&mut rest).ok()?;
            rest.get(length..)
        });
        let mut list = after_type?.strip_prefix(b"\x12")?;
        prost::decode_length_delimiter(&mut list).ok()?;
        let metadata = ListMeta::decode_length_delimited(list.strip_prefix(b"\x0a")?).ok()?;
        Some(metadata.r#continue).filter(|token| !token.is_empty())
    }

    /// Hands over each object as soon as it is decoded, so that a page's worth is never held in full.
    pub fn decode(self, resource: &Resource, mut take: impl FnMut(Item)) -> Result<(), Failure> {
        match self.content {
            Content::Protobuf(items) => {
                let decoder = resource.protobuf_decoder().ok_or_else(|| Failure::garbled("it is not JSON"))?;
                let decode = |item| decoder(item).map(|object| take(Item::Modelled(object)));
                items.into_iter().try_for_each(decode).map_err(Failure::garbled)
            }
            Content::Json(body) => {
                let items = Items { resource, take: &mut take };
                serde_json::Deserializer::from_slice(&body).deserialize_map(items).map_err(Failure::garbled)
            }
        }
    }
}

/// The body of an error.
#[derive(Message, Deserialize)]
#[serde(default)]
pub struct Status {
    #[prost(message, required, tag = 1)]
    pub metadata: ListMeta,
    #[prost(string, tag = 3)]
    pub message: String,
}

impl Status {
    pub fn parse(body: &Bytes) -> Option<Self> {
        match Envelope::parse(body) {
            Some(envelope) => Self::decode(envelope.ok()?.raw).ok(),
            None => serde_json::from_slice(body).ok(),
        }
    }
}

#[derive(Message, Deserialize)]
#[serde(default)]
pub struct ListMeta {
    #[prost(string, tag = 3)]
    pub r#continue: String,
}

/// Upstream's `runtime.Unknown`, which wraps every protobuf answer.
#[derive(Message)]
struct Envelope {
    #[prost(message, required, tag = 1)]
    type_meta: TypeMeta,
    #[prost(bytes = "bytes", tag = 2)]
    raw: Bytes,
}

impl Envelope {
    /// `None` if the body is not protobuf.
    fn parse(body: &Bytes) -> Option<Result<Self, Failure>> {
        let message = body.strip_prefix(b"k8s\0")?;
        Some(Self::decode(body.slice_ref(message)).map_err(Failure::garbled))
    }
}

#[derive(Message)]
struct TypeMeta {
    #[prost(string, tag = 2)]
    kind: String,
}

#[derive(Message)]
struct ProtobufList {
    #[prost(message, required, tag = 1)]
    metadata: ListMeta,
    #[prost(bytes = "bytes", repeated, tag = 2)]
    items: Vec<Bytes>,
}

/// A list with only the names of its objects.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JsonList {
    kind: String,
    metadata: ListMeta,
    pub items: Option<Vec<Named>>,
}

#[derive(Hash, Deserialize)]
pub struct Named {
    pub metadata: Name,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default)]
pub struct Name {
    namespace: String,
    pub name: String,
}

/// Walks a JSON list down to its items.
struct Items<'a> {
    resource: &'a Resource,
    take: &'a mut dyn FnMut(Item),
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(key) = list.next_key::<String>()? {
            if key == "items" {
                list.next_value_seed(Items { resource: self.resource, take: self.take })?;
            } else {
                list.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element_seed(self.resource)? {
            (self.take)(item);
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> DeserializeSeed<'de> for &Resource {
    type Value = Item;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Item, D::Error> {
        if let Some(kind) = self.model {
            return kind.read(input).map(Item::Modelled);
        }
        // An aggregated API does not repeat these on each item.
        let (api_version, kind) = (self.api_version.clone(), self.kind.clone());
        Ok(Item::Custom(Box::new(Custom { api_version, kind, ..Custom::deserialize(input)? })))
    }
}

#[test]
fn the_next_token_is_known_before_the_items_and_never_from_half_of_it() {
    let list = ProtobufList { metadata: ListMeta { r#continue: "more".repeat(50) }, items: vec![vec![7; 5000].into()] };
    let envelope = Envelope { type_meta: TypeMeta { kind: "PodList".into() }, raw: list.encode_to_vec().into() };
    let body = [b"k8s\0", &envelope.encode_to_vec()[..]].concat();
    assert_eq!(Page::peek_next(&body[..300]), Some(list.metadata.r#continue));
    assert!((0..200).all(|length| Page::peek_next(&body[..length]).is_none()));
}
