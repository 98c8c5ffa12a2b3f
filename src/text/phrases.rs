//! Wording that findings and every format share.

use std::borrow::Cow;
use std::fmt::Display;

use super::{Fragment, Text, TextBuilder, text};

/// Text on one line, with nothing that a terminal would obey or that would reorder what follows.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |each: char| each.is_control() || matches!(each, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let shown = |each: char| match each {
        _ if !is_unsafe(each) => each,
        _ if each.is_whitespace() => ' ',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(shown).collect()
}

/// One argument as a POSIX shell needs it.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |each: char| each.is_ascii_alphanumeric() || "-_./:=,@".contains(each);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.into();
    }
    // Always single quotes, as people write them: shlex turns a JSON patch into a thicket of backslashes.
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// "1 node", "3 nodes", and likewise for kinds such as Ingress, Endpoints and `NetworkPolicy`.
pub(crate) fn count(number: impl Display, noun: &str) -> Text {
    let number = number.to_string();
    Text::wording(&if number == "1" { format!("1 {noun}") } else { format!("{number} {}", plural(noun)) })
}

pub(crate) fn plural(noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with("ss") => format!("{noun}es"),
        None => format!("{}s", noun.trim_end_matches('s')),
    }
}

pub(crate) fn join(items: impl IntoIterator<Item = impl Fragment>, separator: &'static str) -> Text {
    let mut text = TextBuilder::new();
    for (position, item) in items.into_iter().enumerate() {
        text.push(if position == 0 { "" } else { separator }, None);
        item.append_to(&mut text);
    }
    text.finish()
}

/// "a, b and 7 more", with at most `max` items named.
pub(crate) fn list_some(items: impl IntoIterator<Item = impl Fragment>, max: usize) -> Text {
    let mut items = items.into_iter();
    let named = join(items.by_ref().take(max), ", ");
    match items.count() {
        0 => named,
        more => text!("{} and {} more", named, more),
    }
}

#[test]
fn printable_text_has_no_escapes_or_line_breaks() {
    assert_eq!(printable("a\x1b[2J\nb\u{202e}é"), "a\u{fffd}[2J b\u{fffd}é");
}

#[test]
fn counts_take_the_right_plural() {
    let counted = ["node", "Ingress", "Endpoints", "NetworkPolicy", "day"].map(|noun| count(2, noun));
    assert_eq!(counted, ["2 nodes", "2 Ingresses", "2 Endpoints", "2 NetworkPolicies", "2 days"]);
    assert_eq!(count(1, "Ingress"), "1 Ingress");
}
