//! Turns the text of one object into its model.
//!
//! What a tool wrote is parsed once, straight into the model. Anything else, and whatever fails on that path, goes
//! through a tree, which is slower and forgives more.

mod interpret;
mod lenient;
mod tree;
mod type_meta;

use std::borrow::Cow;
use std::sync::Arc;

use interpret::Interpreter;
use memchr::{memchr_iter, memmem};
use serde::Deserializer;
use serde_json::Value;
pub(crate) use tree::from_yaml as yaml_tree;
pub(crate) use type_meta::TypeMeta;

use super::layout::Content;
use crate::inventory::{Span, is_unapplied};
use crate::model::{Custom, Kind, Object};
use crate::source::object_size::{OBJECT_VALUES, TEXT_VALUES, text_has_more};
use crate::text::pattern;

/// Signs in damaged YAML, and what they suggest.
const LIKELY_CAUSES: [(&str, &str); 2] =
    [(" {{", "a template has to be rendered first"), ("\n\t", "tabs cannot indent YAML")];

const MAX_OPERATION_BYTES: usize = 64 << 10;

pattern!(bytes ANCHOR_OR_MERGE = r"[\s\[{,]&[\w.-]|<< *:");
pattern!(bytes JSON_MEMBER = r#""(metadata|items)""#);
pattern!(bytes PATCH_FIELD = r#"(?m)(^|[{,])[ \t-]*"?(op|fieldPaths)"? *:"#);
pattern!(bytes OBJECT_FIELD = r#"\b(apiVersion|resourceVersion|ownerReferences)["']? *:"#);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax {
    Json,
    Yaml,
}

/// The text of one document, or of one item of a list.
pub(crate) struct ObjectText {
    pub syntax: Syntax,
    pub line: usize,
    pub text: Vec<u8>,
    /// For a YAML item that uses earlier anchors: a list that defines them, and that `text` continues.
    pub context: Vec<u8>,
    /// Where in its file it ends.
    pub end: usize,
}

/// Where an object stands in its file.
#[derive(Default)]
pub(crate) struct Place {
    pub span: Span,
    /// Kept only of a manifest, which may come from a pipe.
    pub text: Option<Arc<str>>,
    /// The JSON pointer of the object within the text, if that is a list.
    pub root: String,
}

pub(crate) enum Decoded {
    Object(Object, Place),
    Custom(Box<Custom>, Place),
    /// No object, but perhaps a part of a JSON patch, or a replacement of Kustomize.
    Operation(Arc<str>),
    /// With the items that were not cut out of it.
    List {
        head: TypeMeta,
        is_one_page: bool,
        items: Vec<Decoded>,
    },
    Damage(Damage),
    /// The server's answer to a request that failed, in kubectl's words.
    Failure {
        line: usize,
        message: String,
    },
    /// The watch event for an object that is gone.
    Deletion,
    Nothing,
    /// An object that is never opened, such as a Secret.
    Unread,
}

#[derive(Debug)]
pub(crate) struct Damage {
    pub line: usize,
    /// Completes "FILE, line 3, ...". It never quotes the file, which may hold secrets.
    pub what: String,
    pub content_kind: Content,
    /// Whether the text shows any sign of being a Kubernetes object.
    pub resembles_object: bool,
}

impl Damage {
    pub(crate) fn new(line: usize, what: impl Into<String>, content_kind: Content, text: &[u8]) -> Self {
        Self { line, what: what.into(), content_kind, resembles_object: OBJECT_FIELD.is_match(text) }
    }
}

/// What the surroundings of an object say about it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    /// The type that its list gives to all items.
    pub listed_as: Option<&'a TypeMeta>,
    /// The kind that its path suggests, should it name none.
    pub likely_kind: Option<Kind>,
    pub policies: Option<&'a super::batch::Policies<'a>>,
}

impl ObjectText {
    pub(crate) fn new(syntax: Syntax, line: usize, text: Vec<u8>) -> Self {
        Self { syntax, line, text, context: Vec::new(), end: 0 }
    }

    pub(crate) fn ending_at(self, end: usize) -> Self {
        Self { end, ..self }
    }

    /// Stands for the envelope that a bare array lacks.
    pub(crate) fn bare_list(line: usize) -> Self {
        Self::new(Syntax::Json, line, br#"{"items": []}"#.to_vec())
    }

    pub(crate) fn last_line(&self) -> usize {
        self.line + memchr_iter(b'\n', self.text.trim_ascii_end()).count()
    }

    /// Whether it is YAML from a server without the line end that every collector writes.
    pub(crate) fn stops_mid_line(&self) -> bool {
        self.syntax == Syntax::Yaml
            && !self.text.ends_with(b"\n")
            && memmem::find(&self.text, b"resourceVersion:").is_some()
    }

    pub(crate) fn decode(&self, hints: Hints) -> Decoded {
        let mut found = self.parse(hints);
        if let Decoded::Damage(damage) = &mut found
            && self.syntax == Syntax::Yaml
        {
            let cause = LIKELY_CAUSES.iter().find(|(sign, _)| memmem::find(&self.text, sign.as_bytes()).is_some());
            damage.what.extend(cause.map(|(_, cause)| format!(" ({cause})")));
        }
        if matches!(found, Decoded::Nothing)
            && self.text.len() < MAX_OPERATION_BYTES
            && PATCH_FIELD.is_match(&self.text)
        {
            return Decoded::Operation(String::from_utf8_lossy(&self.text).into());
        }
        self.place(&mut found, String::new(), &mut None);
        found
    }

    /// The objects of one text share their `copy` of it.
    fn place(&self, found: &mut Decoded, root: String, copy: &mut Option<Arc<str>>) {
        let (is_manifest, place) = match found {
            Decoded::Object(object, place) => (is_unapplied(object), place),
            Decoded::Custom(custom, place) => (custom.metadata.uid.is_empty() && custom.summary.is_none(), place),
            Decoded::List { items, .. } => {
                for (position, item) in items.iter_mut().enumerate() {
                    self.place(item, format!("{root}/items/{position}"), copy);
                }
                return;
            }
            _ => return,
        };
        let start = self.end.checked_sub(self.text.len()).filter(|_| root.is_empty());
        let range = start.and_then(|start| start.try_into().ok().zip(self.text.len().try_into().ok()));
        let (start, length) = range.unwrap_or_default();
        let text = is_manifest.then(|| copy.get_or_insert_with(|| String::from_utf8_lossy(&self.text).into()).clone());
        *place = Place { span: Span { line: self.line.try_into().unwrap_or(u32::MAX), start, length }, text, root };
    }

    fn parse(&self, hints: Hints) -> Decoded {
        let head = hints.listed_as.map_or_else(|| Cow::Owned(TypeMeta::peek(self.syntax, &self.text)), Cow::Borrowed);
        // Dumps have large JSON files of other things, such as metrics, which are not worth a tree.
        let is_other_json = self.syntax == Syntax::Json && head.kind.is_empty() && !JSON_MEMBER.is_match(&self.text);
        if head.may_hold_secrets() {
            return Decoded::Unread;
        } else if is_other_json {
            return Decoded::Nothing;
        }
        let most = if head.is_complete() && !head.is_list() { OBJECT_VALUES } else { TEXT_VALUES };
        if text_has_more(&self.text, most) {
            return Decoded::Damage(Damage::new(self.line, too_many_values(most), head.content_kind(), &self.text));
        }
        // Checking first is much faster than a lossy conversion that finds nothing to do.
        let text = str::from_utf8(&self.text).map_or_else(|_| String::from_utf8_lossy(&self.text), Cow::Borrowed);
        let mut line = self.line;
        // Policies need a YAML object as a tree, and one pass can serve both.
        let policies = hints.policies.filter(|policies| head.is_complete() && policies.need(&head));
        if self.is_plain(&head, &text) && (policies.is_none() || self.syntax == Syntax::Json) {
            let outcome = match self.syntax {
                Syntax::Json => {
                    read(&head, &mut serde_json::Deserializer::from_str(&text)).map_err(|error| error.line())
                }
                Syntax::Yaml => read(&head, yaml_serde::Deserializer::from_str(&text)).map_err(|error| line_of(&error)),
            };
            match outcome {
                Ok(Some(found)) => {
                    policies
                        .inspect(|policies| policies.judge(&head, crate::policy::Whole::Json(&self.text), self.line));
                    return found;
                }
                Ok(None) => {}
                Err(inner_line) => line += inner_line.saturating_sub(1),
            }
        }
        match self.tree(&text) {
            Ok(tree) => Interpreter { object_text: self, line }.interpret(&tree, hints),
            Err((inner_line, what)) => Decoded::Damage(Damage::new(
                self.line + inner_line.saturating_sub(1),
                what,
                head.content_kind(),
                &self.text,
            )),
        }
    }

    fn is_plain(&self, head: &TypeMeta, text: &str) -> bool {
        let needs_tree =
            || !self.context.is_empty() || ANCHOR_OR_MERGE.is_match(&self.text) || tree::deep_start(text).is_some();
        head.is_complete() && !head.is_list() && (self.syntax == Syntax::Json || !needs_tree())
    }

    /// Fails with a line within the text, and what is wrong there.
    fn tree(&self, text: &str) -> Result<Value, (usize, &'static str)> {
        if self.syntax == Syntax::Json {
            return serde_json::from_str(text).map_err(|error| (error.line(), "is not valid JSON"));
        }
        let mut tree = tree::from_yaml(&(String::from_utf8_lossy(&self.context) + text)).map_err(|error| {
            let what = if tree::is_past_limit(&error) {
                "nests or repeats values past the limit"
            } else {
                "is not valid YAML"
            };
            (line_of(&error).saturating_sub(memchr_iter(b'\n', &self.context).count()), what)
        })?;
        if self.context.is_empty() {
            return Ok(tree);
        }
        let items = if tree.is_array() { Some(&mut tree) } else { tree.get_mut("items") };
        Ok(items.and_then(|items| items.as_array_mut()?.pop()).unwrap_or_default())
    }
}

/// `None` if it has no name, as a kustomization or a kubeconfig has none.
fn read<'de, D: Deserializer<'de>>(head: &TypeMeta, input: D) -> Result<Option<Decoded>, D::Error> {
    if let Some(kind) = Kind::find(&head.api_version, &head.kind) {
        let object = kind.read(input)?;
        let is_named = !(object.metadata().name.is_empty() && object.metadata().generate_name.is_empty());
        return Ok(is_named.then_some(Decoded::Object(object, Place::default())));
    }
    let custom = Custom::read(&head.api_version, &head.kind, input)?;
    Ok((!custom.metadata.name.is_empty()).then(|| Decoded::Custom(Box::new(custom), Place::default())))
}

fn too_many_values(most: usize) -> String {
    format!("has more keys and values than the limit of {most}")
}

fn line_of(error: &yaml_serde::Error) -> usize {
    error.location().map_or(1, |location| location.line())
}
