//! Cuts one JSON document.

use std::io;

use memchr::{memchr_iter, memrchr};
use serde::de::IgnoredAny;

use super::{LOGS_START, Window, indent_of, resume};
use crate::source::files::batch::Batcher;
use crate::source::files::decode::{ObjectText, Syntax};

/// Why a value could not be cut out.
enum Stop {
    Invalid { line: usize },
    CutShort,
    Unreadable(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

pub(crate) fn document(text: &mut Window, sink: &mut Batcher) -> io::Result<()> {
    let indent = indent_of(text.view());
    text.advance(indent);
    let mut splitter = Splitter { line: text.line_number(), text, sink, kept: Vec::new() };
    let outcome = if splitter.text.view().starts_with(b"[") { splitter.array() } else { splitter.object() };
    let start = [&splitter.kept, splitter.text.ahead(4096)?].concat();
    let line = match outcome {
        Ok(()) => return Ok(()),
        Err(Stop::Unreadable(error)) => return Err(error),
        Err(Stop::Invalid { line }) => line,
        // In JSON Lines, a line that was cut takes the following ones for its own values.
        Err(Stop::CutShort) => splitter.line,
    };
    let goes_on = resume(text, |at, line| (at == indent && line.starts_with(b"{")) || line.starts_with(LOGS_START))?;
    match outcome {
        Err(Stop::CutShort) if !goes_on => sink.cut_short(text.line_number(), &start),
        _ => sink.invalid(line, &start),
    }
    Ok(())
}

struct Splitter<'a, 'b> {
    text: &'a mut Window<'b>,
    sink: &'a mut Batcher,
    line: usize,
    /// The document so far, without its items.
    kept: Vec<u8>,
}

impl Splitter<'_, '_> {
    fn array(&mut self) -> Result<(), Stop> {
        self.items()?;
        self.sink.close_list(ObjectText::bare_list(self.line));
        Ok(())
    }

    /// Goes member by member, as any object may turn out to be a list.
    fn object(&mut self) -> Result<(), Stop> {
        let mut is_list = false;
        self.keep(b'{')?;
        while self.keep_blanks()? != b'}' {
            let is_items = self.keep_value()? == br#""items""#;
            self.keep(b':')?;
            if self.keep_blanks()? == b'[' && is_items && !is_list {
                is_list = true;
                self.items()?;
                self.kept.extend(b"[]");
            } else {
                self.keep_value()?;
            }
            if self.keep_blanks()? != b'}' {
                self.keep(b',')?;
            }
        }
        self.keep(b'}')?;
        let object_text = ObjectText::new(Syntax::Json, self.line, std::mem::take(&mut self.kept));
        if is_list {
            self.sink.close_list(object_text);
        } else {
            self.sink.object_text(object_text.ending_at(self.text.offset()));
        }
        Ok(())
    }

    fn items(&mut self) -> Result<(), Stop> {
        self.sink.open_list(Syntax::Json, &self.kept);
        self.text.advance(1);
        let mut list_indent = None;
        loop {
            let (first, indent) = self.skip_separators()?;
            if first == b']' {
                self.text.advance(1);
                return Ok(());
            }
            list_indent = list_indent.or(indent);
            let line = self.text.line_number();
            match (self.item_length(indent), list_indent) {
                (Ok(length), _) => {
                    let mut item = Vec::new();
                    self.text.take(length, &mut item)?;
                    self.sink.object_text(ObjectText::new(Syntax::Json, line, item).ending_at(self.text.offset()));
                }
                (Err(Stop::Invalid { line }), Some(indent)) => self.skip_invalid_item(line, indent)?,
                (Err(stop), _) => return Err(stop),
            }
        }
    }

    fn item_length(&mut self, indent: Option<usize>) -> Result<usize, Stop> {
        if let Some(indent) = indent {
            self.text.ahead(64 << 10)?;
            if let Some(length) = length_by_indent(self.text.view(), indent) {
                return Ok(length);
            }
        }
        self.value_length()
    }

    fn skip_invalid_item(&mut self, line: usize, indent: usize) -> Result<(), Stop> {
        self.sink.invalid_item(line, self.text.ahead(4096)?);
        let is_next = |at, line: &[u8]| match line.first() {
            Some(b'{') => at == indent,
            Some(b']') => at <= indent,
            _ => false,
        };
        if resume(self.text, is_next)? { Ok(()) } else { Err(Stop::CutShort) }
    }

    /// The next byte that is no blank or comma, and its column if it begins a line.
    fn skip_separators(&mut self) -> Result<(u8, Option<usize>), Stop> {
        let length = self.run_length(|byte| byte.is_ascii_whitespace() || byte == b',')?;
        let view = self.text.view();
        let next = (view[length], memrchr(b'\n', &view[..length]).map(|end| length - end - 1));
        self.text.advance(length);
        Ok(next)
    }

    /// Returns the byte after them.
    fn keep_blanks(&mut self) -> Result<u8, Stop> {
        let length = self.run_length(|byte| byte.is_ascii_whitespace())?;
        self.text.take(length, &mut self.kept)?;
        Ok(self.text.view()[0])
    }

    fn keep(&mut self, expected: u8) -> Result<(), Stop> {
        if self.keep_blanks()? != expected {
            return Err(Stop::Invalid { line: self.text.line_number() });
        }
        Ok(self.text.take(1, &mut self.kept)?)
    }

    fn keep_value(&mut self) -> Result<&[u8], Stop> {
        let length = self.value_length()?;
        self.text.take(length, &mut self.kept)?;
        Ok(&self.kept[self.kept.len() - length..])
    }

    /// How many bytes pass the test. One that does not follows them in the view.
    fn run_length(&mut self, test: impl Fn(u8) -> bool) -> Result<usize, Stop> {
        loop {
            if let Some(length) = self.text.view().iter().position(|byte| !test(*byte)) {
                return Ok(length);
            }
            if !self.text.grow()? {
                return Err(Stop::CutShort);
            }
        }
    }

    fn value_length(&mut self) -> Result<usize, Stop> {
        loop {
            let view = self.text.view();
            let mut values = serde_json::Deserializer::from_slice(view).into_iter::<IgnoredAny>();
            match values.next() {
                // A number at the edge of the view may go on.
                Some(Ok(_)) if values.byte_offset() < view.len() => return Ok(values.byte_offset()),
                Some(Err(error)) if !error.is_eof() && !is_at_end(&error, view) => {
                    // The parser counts a line break that it stumbles over to the next line.
                    let lines = error.line() - usize::from(error.column() == 0);
                    return Err(Stop::Invalid { line: self.text.line_number() + lines.saturating_sub(1) });
                }
                _ if self.text.grow()? => {}
                _ => return Err(Stop::CutShort),
            }
        }
    }
}

/// The parser calls a number that stops after `-` or `.` invalid, although more text could mend it.
fn is_at_end(error: &serde_json::Error, view: &[u8]) -> bool {
    let last_line = memrchr(b'\n', view).map_or(0, |end| end + 1);
    error.column() >= view.len() - last_line && error.line() > memchr_iter(b'\n', view).count()
}

/// Finds the end of an indented object many times faster than a parser could. No JSON string holds a line break, so
/// the object ends on the first line that is no further in than its start. `None` if the text is laid out otherwise.
fn length_by_indent(view: &[u8], indent: usize) -> Option<usize> {
    if !matches!(view, [b'{', b'\n' | b'\r', ..]) {
        return None;
    }
    let mut line_starts = memchr_iter(b'\n', view).map(|end| end + 1);
    let last = line_starts.find(|start| !matches!(view.get(start + indent), Some(b' ' | b'\t')))?;
    let object = view.get(..=last + indent)?;
    let count = |brace| memchr_iter(brace, object).count();
    let closes = indent_of(&object[last..]) == indent && object.ends_with(b"}") && count(b'{') == count(b'}');
    closes.then_some(object.len())
}
