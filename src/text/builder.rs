//! Puts a [`Text`] together from its pieces.

use super::{Class, Span, Text};

/// Most texts fit, and so are copied only once, when they are finished.
const USUAL_BYTES: usize = 256;

pub(crate) struct TextBuilder {
    string: String,
    spans: Vec<Span>,
}

impl TextBuilder {
    pub(super) fn new() -> Self {
        Self { string: String::with_capacity(USUAL_BYTES), spans: Vec::new() }
    }

    pub(super) fn push(&mut self, piece: &str, class: Option<Class>) {
        let range = self.string.len()..self.string.len() + piece.len();
        self.spans.extend(class.filter(|_| !piece.is_empty()).map(|class| Span::new(range, class)));
        self.string.push_str(piece);
    }

    /// Copies, since the allocator gives nothing back when it shrinks a block by less than half.
    pub(super) fn finish(self) -> Text {
        Text { string: self.string.as_str().to_owned().into(), spans: self.spans.as_slice().into() }
    }
}
