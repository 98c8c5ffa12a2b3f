//! One answer of the API server, in protobuf or JSON. Its outline is read at once, and its objects later.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::api_resource::ApiResource;
use super::failure::Failure;
use crate::model::Custom;
use crate::policy::{Evaluator, Plan, Whole};
use crate::source::Item;

pub(crate) struct ListPage {
    /// The token for the next page; empty on the last.
    pub continue_token: String,
    /// Each object, still encoded.
    pub items: Vec<Bytes>,
    is_protobuf: bool,
}

impl ListPage {
    pub(crate) fn parse(body: &Bytes) -> Result<Self, Failure> {
        let (kind, page) = if let Some(envelope) = Envelope::parse(body) {
            let Envelope { type_meta, raw } = envelope?;
            let ProtobufList { metadata, items } = ProtobufList::decode(raw).map_err(Failure::malformed)?;
            (type_meta.kind, Self { continue_token: metadata.r#continue, items, is_protobuf: true })
        } else {
            let JsonList { kind, metadata, items } = serde_json::from_slice(body).map_err(Failure::malformed)?;
            let items = items.into_iter().flatten().map(|item| body.slice_ref(item.get().as_bytes())).collect();
            (kind, Self { continue_token: metadata.r#continue, items, is_protobuf: false })
        };
        // Any other object would read as an empty list, and so as a clean cluster.
        if kind.ends_with("List") { Ok(page) } else { Err(Failure::malformed("it is not a list")) }
    }

    /// The token for the next page, from the start of a protobuf list: its metadata comes before its items.
    pub(crate) fn peek_continue_token(start: &[u8]) -> Option<String> {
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

    pub(super) fn judge(&self, evaluator: &Evaluator, plan: &Arc<Plan>) -> Result<(), Failure> {
        self.items
            .iter()
            .try_for_each(|item| evaluator.add(plan, Whole::Json(item), || None))
            .map_err(Failure::malformed)
    }

    /// Hands over each object as soon as it is decoded, so that a page's worth is never held in full.
    pub(super) fn decode(self, resource: &ApiResource, mut take: impl FnMut(Item)) -> Result<(), Failure> {
        if self.is_protobuf {
            let decoder = resource.protobuf_decoder().ok_or_else(|| Failure::malformed("it is not JSON"))?;
            let decode = |item| decoder(item).map(|object| take(Item::Modelled(object)));
            self.items.into_iter().try_for_each(decode).map_err(Failure::malformed)
        } else {
            self.items
                .iter()
                .try_for_each(|item| decode_json(item, resource).map(&mut take))
                .map_err(Failure::malformed)
        }
    }
}

fn decode_json(item: &[u8], resource: &ApiResource) -> serde_json::Result<Item> {
    // Files are parsed from a `str` too. Each other kind of input would add a megabyte of code for the model.
    let input = &mut serde_json::Deserializer::from_str(str::from_utf8(item).map_err(serde::de::Error::custom)?);
    if let Some(kind) = resource.model {
        return kind.read(input).map(Item::Modelled);
    }
    // An aggregated API does not repeat these on each item.
    Ok(Item::Custom(Box::new(Custom::read(&resource.api_version, &resource.kind, input)?)))
}

/// Upstream's `Status`.
#[derive(Message, Deserialize)]
#[serde(default)]
pub(crate) struct ErrorBody {
    #[prost(message, required, tag = 1)]
    pub metadata: ListMeta,
    #[prost(string, tag = 3)]
    pub message: String,
}

impl ErrorBody {
    pub(crate) fn parse(body: &Bytes) -> Option<Self> {
        match Envelope::parse(body) {
            Some(envelope) => Self::decode(envelope.ok()?.raw).ok(),
            None => serde_json::from_slice(body).ok(),
        }
    }
}

#[derive(Message, Deserialize)]
#[serde(default)]
pub(crate) struct ListMeta {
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
        Some(Self::decode(body.slice_ref(message)).map_err(Failure::malformed))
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonList<'a> {
    kind: String,
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[test]
fn the_next_token_is_known_before_the_items_and_never_from_half_of_it() {
    let list = ProtobufList { metadata: ListMeta { r#continue: "more".repeat(50) }, items: vec![vec![7; 5000].into()] };
    let envelope = Envelope { type_meta: TypeMeta { kind: "PodList".into() }, raw: list.encode_to_vec().into() };
    let body = [b"k8s\0", &envelope.encode_to_vec()[..]].concat();
    assert_eq!(ListPage::peek_continue_token(&body[..300]), Some(list.metadata.r#continue));
    assert!((0..200).all(|length| ListPage::peek_continue_token(&body[..length]).is_none()));
}
