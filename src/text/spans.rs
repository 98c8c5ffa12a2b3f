//! Saves where the cluster's parts are, so that a saved report can be redacted.
//!
//! Each text gives its length and then a `start-end` with a letter for each part, as in `27 3-7n 8-11o`. Semicolons
//! separate the texts.

use std::fmt::Write;

use super::Class::{self, Account, Cluster, Host, Namespace, Node, Opaque, Other, Uid, User};
use super::{Span, Text};

const LETTERS: [(char, Class); 9] = [
    ('n', Namespace),
    ('d', Node),
    ('c', Cluster),
    ('h', Host),
    ('u', User),
    ('a', Account),
    ('i', Uid),
    ('x', Opaque),
    ('o', Other),
];

pub(crate) fn save<'a>(texts: impl IntoIterator<Item = &'a mut Text>) -> String {
    let letter = |class| LETTERS.iter().find(|(_, each)| *each == class).map_or('o', |(letter, _)| *letter);
    let mut saved = String::with_capacity(1024);
    for text in texts {
        _ = write!(saved, "{}{}", if saved.is_empty() { "" } else { ";" }, text.len());
        for Span { start, end, class } in &text.spans {
            _ = write!(saved, " {start}-{end}{}", letter(*class));
        }
    }
    saved.as_str().into()
}

/// A text that was edited since stays the cluster's as a whole, which is the safe side.
pub(crate) fn restore<'a>(texts: impl IntoIterator<Item = &'a mut Text>, saved: &str) {
    for (text, saved) in texts.into_iter().zip(saved.split(';')) {
        let (mut words, mut done) = (saved.split(' '), 0);
        let fits = words.next().and_then(|length| length.parse().ok()) == Some(text.len());
        let span = |word: &str| {
            let (range, class) =
                LETTERS.iter().find_map(|(letter, class)| Some((word.strip_suffix(*letter)?, *class)))?;
            let (start, end) = range.split_once('-')?;
            let range = start.parse().ok().filter(|start| *start >= done)?..end.parse().ok()?;
            done = range.end;
            text.get(range.clone()).map(|_| Span::new(range, class))
        };
        if let Some(spans) = words.map(span).collect::<Option<Vec<_>>>().filter(|_| fits) {
            text.spans = spans.as_slice().into();
        }
    }
}

#[test]
fn spans_survive_saving_unless_the_text_was_edited() {
    use itertools::Itertools;
    let mut original = super::text!("Pod {}/{} ré {}", Text::namespace("logs"), "é", 3);
    let saved = save([&mut original]);
    let [mut same, mut edited] = ["", "x"].map(|start| Text::from(format!("{start}{original}")));
    restore([&mut same, &mut edited], &format!("{saved};{saved}"));
    assert_eq!(same.parts().collect_vec(), original.parts().collect_vec());
    assert_eq!(edited.parts().collect_vec(), [("xPod logs/é ré 3", Some(Other))]);
}
