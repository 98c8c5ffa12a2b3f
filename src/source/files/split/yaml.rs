//! Cuts one YAML document, by its indentation.

use std::io;

use super::anchors::Anchors;
use super::{CHATTER, ERROR_MESSAGE, LOGS_START, Sink, Window, indent_of, pattern};
use crate::source::files::decode::{Piece, Syntax};

pattern!(ITEMS_KEY = r#"\A *["']?items["']? *:\s*(#.*)?\s*\z"#);

pub fn document(text: &mut Window, sink: &mut dyn Sink) -> io::Result<()> {
    let first_line = text.line_number();
    let margin = indent_of(text.line()?);
    let mut kept = Vec::new();
    let mut is_list = false;
    let mut items_may_follow = true;
    while let Some(line) = next_line(text, sink)? {
        let indent = indent_of(line);
        if items_may_follow && is_item(line, indent) {
            items(text, sink, &kept, indent)?;
            is_list = true;
            items_may_follow = false;
            continue;
        }
        if !is_empty(line) {
            items_may_follow = !is_list && indent == margin && ITEMS_KEY.is_match(line);
        }
        let length = line.len();
        text.take(length, &mut kept)?;
    }
    match (is_list, kept.is_empty()) {
        (true, true) => sink.close_list(Piece::bare_list(first_line)),
        // What goes wrong with an envelope goes wrong at its end.
        (true, false) => {
            let kept_lines = memchr::memchr_iter(b'\n', &kept).count();
            sink.close_list(Piece::new(Syntax::Yaml, text.line_number() - kept_lines, kept));
        }
        (false, _) => sink.piece(Piece::new(Syntax::Yaml, first_line, kept)),
    }
    Ok(())
}

/// Hands over the items of a block sequence whose dashes stand at `margin`.
fn items(text: &mut Window, sink: &mut dyn Sink, start: &[u8], margin: usize) -> io::Result<()> {
    sink.open_list(Syntax::Yaml, start);
    let mut anchors = Anchors::new(start);
    while next_line(text, sink)?.is_some_and(|line| is_item(line, margin)) {
        let first_line = text.line_number();
        let mut item = Vec::new();
        while let Some(line) = next_line(text, sink)? {
            let is_inside = line.len() > margin && line[..=margin].iter().all(|byte| *byte == b' ');
            if !(item.is_empty() || is_inside || is_empty(line) || !ends_item(line, margin)) {
                break;
            }
            let length = line.len();
            text.take(length, &mut item)?;
        }
        sink.piece(anchors.piece(first_line, item, margin)?);
    }
    Ok(())
}

/// Stray text at the margin stays in its item, so that it costs that item and not the rest of the list.
fn ends_item(line: &[u8], margin: usize) -> bool {
    pattern!(KEY = r#"\A *["']?[\w-]+["']? *:(\s|\z)"#);
    is_item(line, margin) || KEY.is_match(line)
}

/// The next line of the document, if it has one.
fn next_line<'a>(text: &'a mut Window, sink: &mut dyn Sink) -> io::Result<Option<&'a [u8]>> {
    loop {
        let number = text.line_number();
        let line = text.line()?;
        if line.starts_with(b" ") {
            break;
        } else if ends_document(line) {
            return Ok(None);
        } else if ERROR_MESSAGE.is_match(line) {
            sink.error_message(number);
        } else if !CHATTER.is_match(line) {
            break;
        }
        text.skip_line()?;
        if text.line()?.starts_with(b"apiVersion:") {
            // The output of the next command.
            return Ok(None);
        }
    }
    text.line().map(Some)
}

fn ends_document(line: &[u8]) -> bool {
    let is_marker = matches!(line, [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..]
        if rest.first().is_none_or(u8::is_ascii_whitespace));
    // Helm prints its notes right after the last manifest.
    let is_foreign = [LOGS_START, b"NOTES:", "\u{feff}".as_bytes()].iter().any(|start| line.starts_with(start));
    line.is_empty() || is_marker || is_foreign
}

fn is_item(line: &[u8], margin: usize) -> bool {
    indent_of(line) == margin
        && line[margin..].starts_with(b"-")
        && line.get(margin + 1).is_none_or(u8::is_ascii_whitespace)
}

fn is_empty(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..])
}
