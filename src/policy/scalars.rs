//! kubectl reads YAML 1.1, where `yes` is true and `0400` is 256. Our parser reads 1.2, where both are strings.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use crate::text::pattern;

pattern!(bytes CANDIDATE = r"(?mi-u)(^|[\s\[{,])(y|n|yes|no|on|off|[-+]?(0|[0-9]+_)[0-9_]+)[ \t]*($|[\r,\]}#:])");

/// A quick look, which errs towards yes.
pub(crate) fn may_differ(yaml: &[u8]) -> bool {
    CANDIDATE.is_match(yaml)
}

/// The same lines, spelt so that YAML 1.2 reads them as kubectl reads the original.
pub(crate) fn respelt(yaml: &str) -> String {
    let edits = RefCell::default();
    // Whoever reads the result reports what is not valid.
    let _ =
        yaml_serde::Deserializer::from_str(yaml).try_for_each(|each| Scalars { yaml, edits: &edits }.deserialize(each));
    let (mut result, mut done) = (String::new(), 0);
    for (start, (length, spelling)) in edits.into_inner() {
        result.extend([&yaml[done..start], &spelling]);
        done = start + length;
    }
    result + &yaml[done..]
}

fn spelling(plain: &str) -> Option<String> {
    match plain {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some("true".into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some("false".into()),
        _ if plain.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first)) => {
            let digits = plain.replace('_', "");
            let radix = if digits.trim_start_matches(['+', '-']).starts_with('0') { 8 } else { 10 };
            i64::from_str_radix(&digits, radix).or_else(|_| digits.parse()).ok().map(|number| number.to_string())
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Scalars<'a> {
    yaml: &'a str,
    /// By where a scalar starts, its length and its new spelling.
    edits: &'a RefCell<BTreeMap<usize, (usize, String)>>,
}

impl<'de> DeserializeSeed<'de> for Scalars<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! passed_over {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Scalars<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    passed_over!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));
    passed_over!(visit_f64(f64), visit_str(&str), visit_unit(), visit_none());

    /// The parser does not tell whether a string was quoted, but one that it lends shows where it stands.
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        let start = text.as_ptr().addr().checked_sub(self.yaml.as_ptr().addr());
        if let Some(before) = start.and_then(|start| self.yaml.get(..start))
            && let Some(spelling) = spelling(text)
            && !before.ends_with(['"', '\''])
            && !before.trim_end().ends_with("!!str")
        {
            self.edits.borrow_mut().insert(before.len(), (text.len(), spelling));
        }
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant::<serde::de::IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }
}
