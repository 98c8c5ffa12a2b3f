//! The escaper that `askama.toml` names for every template.

use std::fmt::{self, Write};

use askama::filters::Escaper;

use crate::text::printable;

/// askama's own lets control characters through.
#[derive(Clone, Copy)]
pub(crate) struct Html;

impl Escaper for Html {
    fn write_escaped_str<W: Write>(&self, out: W, text: &str) -> fmt::Result {
        // Nearly all text is plain ASCII, and bytes are far quicker to check than characters.
        let is_plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
        askama::filters::Html.write_escaped_str(out, &if is_plain { text.into() } else { printable(text) })
    }
}
