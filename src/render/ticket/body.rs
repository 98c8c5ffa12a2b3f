//! A ticket's text, which takes whole blocks until it is full.

use super::Markup;

/// Kept free for the sentence that says what was left out.
const RESERVE: usize = 300;
pub(crate) const CUT: &str = "The text is cut here to fit the tracker. The HTML report has the rest.";

pub(crate) struct Body {
    pub markup: Markup,
    text: String,
    /// In bytes, which are never fewer than the characters that trackers count.
    room: usize,
    /// Whether a block was refused. From then on all are, so that a fix never lacks a step in its middle.
    pub is_full: bool,
}

impl Body {
    pub(crate) fn new(markup: Markup) -> Self {
        Self { markup, text: String::new(), room: Self::room(markup), is_full: false }
    }

    pub(crate) fn room(markup: Markup) -> usize {
        markup.limit() - RESERVE
    }

    pub(crate) fn block(&mut self, markup: &str) {
        if markup.is_empty() {
            return;
        }
        // A browser sends each line end as two characters.
        let size = markup.len() + memchr::memchr_iter(b'\n', markup.as_bytes()).count() + 4;
        self.is_full |= size > self.room;
        if !self.is_full {
            self.room -= size;
            self.text.extend([markup, "\n\n"]);
        }
    }

    pub(crate) fn heading(&mut self, level: usize, text: &str) {
        self.block(&self.markup.heading(level, text));
    }

    pub(crate) fn paragraph(&mut self, text: &str) {
        self.block(&self.markup.text(text));
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.block(&self.markup.list(items));
    }

    pub(crate) fn finish(mut self) -> String {
        if self.is_full {
            self.text.extend([CUT, "\n\n"]);
        }
        self.text.pop();
        self.text
    }
}
