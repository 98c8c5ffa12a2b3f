//! Reads the text of single objects again, so that only those with a finding are searched for a field's line.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::inventory::Span;

/// What cannot be read leaves its findings at the first line of their object.
pub(super) fn reread(path: &str, spans: Vec<Span>) -> Box<dyn Iterator<Item = String>> {
    let mut text = Text::open(Path::new(path));
    Box::new(spans.into_iter().map_while(move |span| text.as_mut()?.read(span).ok()))
}

pub(super) fn decoded<R: Read>(content: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(content)
}

enum Text {
    Plain(File),
    /// After a byte order mark, positions in the text are not those in the file.
    Marked {
        content: Box<dyn Read>,
        done: u64,
    },
}

impl Text {
    fn open(path: &Path) -> Option<Self> {
        // To open a named pipe again would wait forever.
        path.is_file().then_some(())?;
        let (mut file, mut first) = (File::open(path).ok()?, [0]);
        file.read_exact(&mut first).and_then(|()| file.rewind()).ok()?;
        Some(if first[0] < 0xef {
            Self::Plain(file)
        } else {
            Self::Marked { content: Box::new(decoded(file)), done: 0 }
        })
    }

    fn read(&mut self, span: Span) -> io::Result<String> {
        let (start, length, mut text) = (u64::from(span.start), u64::from(span.length), Vec::new());
        match self {
            Self::Plain(file) => {
                file.seek(SeekFrom::Start(start))?;
                file.take(length).read_to_end(&mut text)?;
            }
            Self::Marked { content, done } => {
                io::copy(&mut content.take(start.saturating_sub(*done)), &mut io::sink())?;
                content.take(length).read_to_end(&mut text)?;
                *done = start + length;
            }
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}
