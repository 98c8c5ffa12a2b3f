//! Lets an item of a YAML list use the anchors of earlier items, although each is parsed by itself.

use std::collections::{BTreeSet, HashMap};
use std::io;

use crate::source::files::decode::{ObjectText, Syntax};
use crate::source::files::limits::ANCHOR_BYTES;
use crate::text::pattern;

// These also match within strings, which costs a little time and changes no result.
pattern!(bytes ANCHOR = r"[\s\[{,]&[\w.-]+");
pattern!(bytes ALIAS = r"[\s\[{,]\*[\w.-]+");

pub(crate) struct Anchors<'a> {
    /// The list's text up to its items.
    start: &'a [u8],
    /// The items that define an anchor, each with the earlier ones that it needs.
    definers: Vec<(Vec<u8>, BTreeSet<usize>)>,
    /// The latest definer of each name. `None` stands for the list's start.
    by_name: HashMap<Vec<u8>, Option<usize>>,
}

impl<'a> Anchors<'a> {
    pub(crate) fn new(start: &'a [u8]) -> Self {
        Self { start, definers: Vec::new(), by_name: names(&ANCHOR, start).map(|name| (name.to_vec(), None)).collect() }
    }

    /// Prepares the next item, whose dash is in column `margin`.
    pub(crate) fn object_text(&mut self, line: usize, mut item: Vec<u8>, margin: usize) -> io::Result<ObjectText> {
        let used: Vec<_> = names(&ALIAS, &item).filter_map(|name| self.by_name.get(name).copied()).collect();
        let with_needs = |definer: usize| self.definers[definer].1.iter().copied().chain([definer]);
        let needed: BTreeSet<_> = used.iter().copied().flatten().flat_map(with_needs).collect();
        let mut context = Vec::new();
        if !used.is_empty() {
            context.extend(self.start);
            context.extend(needed.iter().flat_map(|definer| &self.definers[*definer].0));
        }
        if context.len() > ANCHOR_BYTES {
            let limit = ANCHOR_BYTES >> 20;
            return Err(io::Error::other(format!(
                "one item takes its anchors from more than {limit} MiB of other items"
            )));
        }
        let defined: Vec<_> = names(&ANCHOR, &item).map(|name| (name.to_vec(), Some(self.definers.len()))).collect();
        if !defined.is_empty() {
            self.by_name.extend(defined);
            self.definers.push((item.clone(), needed));
        }
        if context.is_empty() {
            // Without its dash, an item is an indented document.
            item[margin] = b' ';
        }
        Ok(ObjectText { context, ..ObjectText::new(Syntax::Yaml, line, item) })
    }
}

fn names<'t>(pattern: &regex::bytes::Regex, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
    pattern.find_iter(text).map(|found| &found.as_bytes()[2..])
}
