//! Finds the line of a field in the text of an object.
//!
//! Neither parser tells where a value stands, but both tell where an error arose. So the text is parsed up to the
//! field, and an error is raised there.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::text::pattern;

pattern!(ALIAS = r"([ \[{,])\*[0-9A-Za-z_.-]+");

/// Each finding parses its object again, so a text of very many objects is not searched.
const MAX_BYTES: usize = 1 << 20;
const FOUND: &str = "the field is here";

pub(crate) struct FieldLines<'a> {
    text: Cow<'a, str>,
    is_json: bool,
    tree: Value,
    /// Leads from the root of the text to the object.
    root: &'a str,
}

#[derive(Debug)]
enum Step {
    Key(String),
    Item(usize),
}

/// A map's key as one step of a JSON pointer.
pub(crate) fn pointer_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The keys of a JSON pointer.
pub(crate) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"))
}

impl<'a> FieldLines<'a> {
    pub(crate) fn new(text: &'a str, root: &'a str) -> Option<Self> {
        Self::parse(text, root, PhantomData)
    }

    /// Knows only these fields and the object's name, which for a stored object is several times as fast.
    pub(crate) fn of_fields<'f>(text: &'a str, pointers: impl Iterator<Item = &'f str>) -> Option<Self> {
        let keys: Vec<_> = pointers.chain(["/metadata/name"]).flat_map(pointer_steps).collect();
        Self::parse(text, "", Pruned(&keys))
    }

    fn parse(
        text: &'a str,
        root: &'a str,
        seed: impl for<'de> DeserializeSeed<'de, Value = Value> + Copy,
    ) -> Option<Self> {
        (text.len() <= MAX_BYTES).then_some(())?;
        let json = seed.deserialize(&mut serde_json::Deserializer::from_str(text)).ok().filter(Value::is_object);
        let is_json = json.is_some();
        let from_yaml = |text: &str| seed.deserialize(yaml_serde::Deserializer::from_str(text)).ok();
        let (text, tree) = if let Some(tree) = json.or_else(|| from_yaml(text)) {
            (text.into(), tree)
        } else {
            // An item of a list can use the anchors of other items. A field behind such an alias is where that is.
            let text = ALIAS.replace_all(text, "$1~");
            let tree = from_yaml(&text)?;
            (text, tree)
        };
        // An item of a YAML list still has its dash.
        let root = if root.is_empty() && tree.is_array() { "/0" } else { root };
        Some(Self { text, is_json, tree, root })
    }

    pub(crate) fn object(&self) -> &Value {
        self.tree.pointer(self.root).unwrap_or(&Value::Null)
    }

    pub(crate) fn has(&self, pointer: &str) -> bool {
        self.resolve(pointer).1
    }

    /// By how many lines the field, or else the nearest one that would hold it, lies below the first. A step of the
    /// JSON pointer may also be the `name` of an item.
    pub(crate) fn offset_of(&self, pointer: &str) -> Option<usize> {
        let (steps, _) = self.resolve(pointer);
        let (message, line) = if self.is_json {
            let error = Seek(&steps).deserialize(&mut serde_json::Deserializer::from_str(&self.text)).err()?;
            (error.to_string(), error.line())
        } else {
            let error = Seek(&steps).deserialize(yaml_serde::Deserializer::from_str(&self.text)).err()?;
            (error.to_string(), error.location()?.line())
        };
        message.contains(FOUND).then(|| line.saturating_sub(1))
    }

    /// The steps that exist, and whether those are all.
    fn resolve(&self, pointer: &str) -> (Vec<Step>, bool) {
        let (mut steps, mut node) = (Vec::new(), &self.tree);
        for key in pointer_steps(self.root).chain(pointer_steps(pointer)) {
            let next = match node {
                Value::Array(items) => (key.parse().ok())
                    .or_else(|| items.iter().position(|item| item["name"] == *key))
                    .and_then(|position: usize| Some((items.get(position)?, Step::Item(position)))),
                _ => node.get(&key).map(|inner| (inner, Step::Key(key))),
            };
            let Some((inner, step)) = next else { return (steps, false) };
            steps.push(step);
            node = inner;
        }
        (steps, true)
    }
}

/// Makes a tree that has only these keys, at any depth, and of the scalars only strings.
#[derive(Clone, Copy)]
struct Pruned<'a>(&'a [String]);

impl<'de> DeserializeSeed<'de> for Pruned<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! as_null {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Value, E> {
            Ok(Value::Null)
        })*
    };
}

impl<'de> Visitor<'de> for Pruned<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    as_null!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = serde_json::Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            if self.0.contains(&key) {
                kept.insert(key, fields.next_value_seed(self)?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}

/// Fails at the end of its steps.
struct Seek<'a>(&'a [Step]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    /// A scalar is refused with these words.
    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(FOUND)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let [Step::Item(position), rest @ ..] = self.0 else { return Err(A::Error::custom(FOUND)) };
        for _ in 0..*position {
            items.next_element::<IgnoredAny>()?;
        }
        items.next_element_seed(Seek(rest)).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let [Step::Key(key), rest @ ..] = self.0 else { return Err(A::Error::custom(FOUND)) };
        while let Some(is_wanted) = fields.next_key_seed(SeekKey { key, is_last: rest.is_empty() })? {
            if is_wanted {
                return fields.next_value_seed(Seek(rest));
            }
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// A value can begin on a later line than its key, so the last step fails at the key.
struct SeekKey<'a> {
    key: &'a str,
    is_last: bool,
}

impl<'de> DeserializeSeed<'de> for SeekKey<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<bool, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for SeekKey<'_> {
    type Value = bool;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<bool, E> {
        if key == self.key && self.is_last { Err(E::custom(FOUND)) } else { Ok(key == self.key) }
    }
}

#[test]
fn finds_a_field_or_what_would_hold_it_in_either_syntax() {
    let yaml =
        "kind: Pod\nspec:\n  containers:\n  - name: a\n  - name: b\n    ports:\n      [{name: x},\n       {a/b: 1}]\n";
    let json = "{\"kind\": \"Pod\",\n\"spec\":\n{\"containers\": [\n{\"name\": \"a\"},\n{\"name\": \"b\",\n\"ports\":\n[{},\n{\"a/b\": 1}]}]}}";
    for text in [yaml, json, &yaml.replace("Pod", "*elsewhere"), &yaml.replace('\n', "\r\n")] {
        let lines = FieldLines::new(text, "").unwrap();
        let fields =
            ["", "/spec/nodeName", "/spec/containers/0", "/spec/containers/b/ports", "/spec/containers/1/ports/1/a~1b"];
        assert_eq!(fields.map(|field| lines.offset_of(field).unwrap()), [0, 1, 3, 5, 7], "{text}");
        assert_eq!(fields.map(|field| lines.has(field)), [true, false, true, true, true]);
    }
}
