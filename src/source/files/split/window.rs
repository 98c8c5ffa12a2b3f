//! A view of a stream that slides forward, and grows only to the size of one object.

use std::io::{self, Read};

use memchr::{memchr, memchr_iter};

use crate::source::files::limits::OBJECT_BYTES;

/// Small enough to stay in the processor's cache.
const BLOCK: usize = 256 << 10;

pub(crate) struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    line: usize,
    offset: usize,
    /// A failed read is held back until the text before it is used up.
    end: Option<io::Result<()>>,
}

impl<'a> Window<'a> {
    pub(crate) fn new(source: &'a mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), start: 0, line: 1, offset: 0, end: None }
    }

    /// The number of the line on which the view starts.
    pub(crate) fn line_number(&self) -> usize {
        self.line
    }

    /// How many bytes lie before the view.
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    pub(crate) fn view(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub(crate) fn advance(&mut self, length: usize) {
        self.line += memchr_iter(b'\n', &self.view()[..length]).count();
        self.start += length;
        self.offset += length;
    }

    /// Moves text from the view to the end of `text`.
    pub(crate) fn take(&mut self, length: usize, text: &mut Vec<u8>) -> io::Result<()> {
        text.extend_from_slice(&self.view()[..length]);
        self.advance(length);
        within_limit(text.len())
    }

    /// Makes the view longer, at least twice as long if it can; false at the end of the stream.
    pub(crate) fn grow(&mut self) -> io::Result<bool> {
        within_limit(self.view().len())?;
        if self.end.is_none() {
            self.buffer.drain(..std::mem::take(&mut self.start));
            let before = self.buffer.len();
            let wanted = before.max(BLOCK);
            self.end = match self.source.take(wanted as u64).read_to_end(&mut self.buffer) {
                Ok(length) if length == wanted => None,
                outcome => Some(outcome.map(drop)),
            };
            if self.buffer.len() > before {
                return Ok(true);
            }
        }
        self.end.replace(Ok(())).unwrap_or(Ok(())).map(|()| false)
    }

    /// The next `length` bytes, or as many as there are.
    pub(crate) fn ahead(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.view().len() < length && (self.end.is_none() || self.view().is_empty()) && self.grow()? {}
        Ok(&self.view()[..length.min(self.view().len())])
    }

    /// The rest of the line, with its end. It is empty only at the end of the stream.
    pub(crate) fn line(&mut self) -> io::Result<&[u8]> {
        loop {
            if let Some(end) = memchr(b'\n', self.view()) {
                return Ok(&self.view()[..=end]);
            }
            if !self.grow()? {
                return Ok(self.view());
            }
        }
    }

    /// Passes the rest of the line, however long.
    pub(crate) fn skip_line(&mut self) -> io::Result<()> {
        loop {
            let end = memchr(b'\n', self.view());
            self.advance(end.map_or(self.view().len(), |end| end + 1));
            if end.is_some() || !self.grow()? {
                return Ok(());
            }
        }
    }
}

fn within_limit(length: usize) -> io::Result<()> {
    if length > OBJECT_BYTES {
        return Err(io::Error::other(format!("one object is larger than the limit of {} MiB", OBJECT_BYTES >> 20)));
    }
    Ok(())
}
