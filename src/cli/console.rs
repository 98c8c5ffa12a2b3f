//! Standard output and standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};

use crate::render::Terminal;
use crate::text::printable;

/// Writes to standard output. A reader that leaves early, as `head` does, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, UntilClosed(io::stdout().lock()));
    write(&mut out)?;
    out.flush().context("cannot write to standard output")
}

/// Writes to standard error, where a failure can be reported to no one.
pub(crate) fn tell(text: &str) {
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

pub(crate) fn terminal() -> Terminal {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
    Terminal {
        width: terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0),
        color: io::stdout().is_terminal() && !is_set("NO_COLOR") && !is_dumb,
    }
}

struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| unless_closed(error, bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| unless_closed(error, ()))
    }
}

fn unless_closed<T>(error: io::Error, as_if_written: T) -> io::Result<T> {
    if error.kind() == ErrorKind::BrokenPipe { Ok(as_if_written) } else { Err(error) }
}
