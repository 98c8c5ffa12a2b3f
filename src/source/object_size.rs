//! The limits on how many values one text may hold. A value of three bytes, `{},`, can take 600 in memory, so a limit on
//! bytes is not enough.

use serde_json::Value;

/// In one object. The largest that an API server stores, 1.5 MiB, has about a fifth of that.
pub(super) const OBJECT_VALUES: usize = 500_000;
/// In a text that has to be parsed whole and may be a list.
pub(super) const TEXT_VALUES: usize = 2_000_000;

/// Judges without parsing, since the YAML parser holds all its events before it hands out the first. Nearly every key and
/// value follows one of these signs; those within strings count too.
pub(super) fn text_has_more(text: &[u8], values: usize) -> bool {
    let is_sign =
        |pair: &&[u8]| matches!(pair, [b',' | b':' | b'[' | b'{', _] | [b'-' | b'?', b' ' | b'\t' | b'\r' | b'\n']);
    text.len() > values && text.windows(2).filter(is_sign).nth(values).is_some()
}

/// The same for a tree, in which aliases are expanded. A map counts twice, as its text has two signs.
pub(super) fn tree_has_more(tree: &Value, values: usize) -> bool {
    fn count(tree: &Value) -> usize {
        match tree {
            Value::Array(items) => 1 + items.iter().map(count).sum::<usize>(),
            Value::Object(fields) => 2 + fields.values().map(count).sum::<usize>(),
            _ => 1,
        }
    }
    count(tree) > values
}
