//! Cuts one YAML document, by its indentation.

use std::io;

use memchr::memchr_iter;

use super::anchors::Anchors;
use super::{ERROR_MESSAGE, HELM_NOTES, JSON_START, LOGS_START, TERMINAL_NOISE, Window, indent_of};
use crate::source::files::batch::Batcher;
use crate::source::files::decode::{ObjectText, Syntax};
use crate::text::pattern;

pattern!(bytes KEY = r#"\A *["']?[\w-]+["']? *:(\s|\z)"#);
pattern!(bytes ITEMS_KEY = r#"\A *["']?items["']? *:\s*(#.*)?\s*\z"#);
// Only a custom resource can have a field named `error`.
pattern!(bytes CUSTOM_API = r#"\A *apiVersion: *["']?[\w-]+\.[\w.-]+/"#);
pattern!(bytes KUBECTL_ERROR = r"\Aerror: (You must be logged in|the server (doesn't|is currently|was unable|has asked)|unexpected error when reading)");

pub(crate) fn document(text: &mut Window, sink: &mut Batcher) -> io::Result<()> {
    Splitter { first_line: text.line_number(), margin: indent_of(text.line()?), text, sink, error_is_field: false }
        .document()
}

struct Splitter<'a, 'b> {
    text: &'a mut Window<'b>,
    sink: &'a mut Batcher,
    first_line: usize,
    /// Text pasted from a ticket is often indented as a whole.
    margin: usize,
    /// Whether a line that starts with `error:` belongs to the object, unless it has kubectl's own words.
    error_is_field: bool,
}

impl Splitter<'_, '_> {
    fn document(&mut self) -> io::Result<()> {
        let margin = self.margin;
        let mut kept = Vec::new();
        let mut keys = TopKeys::default();
        let mut is_list = false;
        let mut items_may_follow = true;
        while let Some(line) = self.next_line()? {
            let indent = indent_of(line);
            if items_may_follow && is_item(line, indent) {
                self.error_is_field = false;
                self.items(&kept, indent)?;
                (is_list, items_may_follow) = (true, false);
                continue;
            }
            if indent == margin
                && (keys.start_again(&line[margin..]) || (!kept.is_empty() && JSON_START.is_match(line)))
            {
                break;
            }
            if !is_empty(line) {
                items_may_follow = !is_list && indent == margin && ITEMS_KEY.is_match(line);
            }
            let (length, is_custom) = (line.len(), indent == margin && CUSTOM_API.is_match(line));
            self.error_is_field |= is_custom;
            self.text.take(length, &mut kept)?;
        }
        if !is_list {
            self.sink.object_text(ObjectText::new(Syntax::Yaml, self.first_line, kept).ending_at(self.text.offset()));
        } else if kept.is_empty() {
            self.sink.close_list(ObjectText::bare_list(self.first_line));
        } else {
            // Its lines are numbered from the end, which is where an envelope goes wrong.
            let line = self.text.line_number() - memchr_iter(b'\n', &kept).count();
            self.sink.close_list(ObjectText::new(Syntax::Yaml, line, kept));
        }
        Ok(())
    }

    /// Hands over the items of a block sequence whose dashes stand in `column`.
    fn items(&mut self, start: &[u8], column: usize) -> io::Result<()> {
        self.sink.open_list(Syntax::Yaml, start);
        let mut anchors = Anchors::new(start);
        while self.next_line()?.is_some_and(|line| is_item(line, column)) {
            let first_line = self.text.line_number();
            let mut item = Vec::new();
            while let Some(line) = self.next_line()? {
                // Stray text stays in its item, so that it costs that item and not the rest of the list.
                if !item.is_empty() && indent_of(line) <= column && (is_item(line, column) || KEY.is_match(line)) {
                    break;
                }
                let length = line.len();
                self.text.take(length, &mut item)?;
            }
            self.sink.object_text(anchors.object_text(first_line, item, column)?.ending_at(self.text.offset()));
        }
        Ok(())
    }

    /// The next line of the document, if it has one.
    fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            let number = self.text.line_number();
            let line = self.text.line()?;
            let line = &line[indent_of(line).min(self.margin)..];
            if line.is_empty() {
                self.text.skip_line()?;
                return Ok(None);
            } else if line.starts_with(b" ") || number == self.first_line {
                break;
            } else if ends_document(line) {
                return Ok(None);
            } else if ERROR_MESSAGE.is_match(line)
                && !(self.error_is_field && KEY.is_match(line) && !KUBECTL_ERROR.is_match(line))
            {
                self.sink.error_message(number, line);
            } else if !TERMINAL_NOISE.is_match(line) {
                break;
            }
            self.text.skip_line()?;
        }
        self.text.line().map(Some)
    }
}

/// Finds where one command's output was appended to another's with no `---` between them.
#[derive(Default)]
struct TopKeys([bool; 3]);

impl TopKeys {
    fn start_again(&mut self, line: &[u8]) -> bool {
        let position = ["apiVersion:", "kind:", "metadata:"].iter().position(|key| line.starts_with(key.as_bytes()));
        let Some(position) = position else { return false };
        let is_again = self.0 == [true; 3] && position < 2;
        self.0[position] = true;
        is_again
    }
}

fn ends_document(line: &[u8]) -> bool {
    let is_marker = matches!(line, [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..]
        if rest.first().is_none_or(u8::is_ascii_whitespace));
    is_marker || [LOGS_START, HELM_NOTES, "\u{feff}".as_bytes()].iter().any(|start| line.starts_with(start))
}

fn is_item(line: &[u8], column: usize) -> bool {
    indent_of(line) == column && matches!(line[column..], [b'-'] | [b'-', b' ' | b'\t' | b'\r' | b'\n', ..])
}

fn is_empty(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..])
}
