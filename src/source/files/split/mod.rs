//! Cuts a stream of text into objects without parsing them, so that they can be parsed side by side and a list of any
//! size takes little memory.

mod anchors;
mod json;
mod window;
mod yaml;

use std::io;

use memchr::memmem;
pub(crate) use window::Window;

use super::batch::Batcher;
use super::decode::{ObjectText, Syntax};
use crate::text::pattern;

const LOGS_START: &[u8] = b"==== START logs for ";
const LOGS_END: &[u8] = b"==== END logs for ";
/// `helm install --dry-run` prints free text after this, right after the last manifest.
const HELM_NOTES: &[u8] = b"NOTES:";

// YAML's flow style, templates and shell prompts also begin with brackets.
pattern!(bytes JSON_START = r#"\A[ \t]*(\{\s*("|\}|\z)|\[\s*(\]|\z|\{\s*("|\}|\z)))"#);
pattern!(bytes YAML_START = r#"\A(#.*\r)?\s*(-(\s|\z)|["']?[\w./<-]+["']? *:(\s|\z)|\{|\[\s*(\{|\z)|[&!]\S)"#);
pattern!(bytes ERROR_MESSAGE = r"\A(Error from server|error: |Error: |Unable to connect to|The connection to the server )");
// `apiVersion` in UTF-16 that is read as UTF-8, and the reverse, in either byte order and at either offset.
pattern!(bytes OTHER_ENCODING = r"a\x00p\x00i\x00V\x00|(?u:\u7061\u5669\u7265|\u6970\u6556\u7372|\u6170\u6956\u6572|\u7069\u5665\u7273)");
// What a terminal, a chat message or `2>&1` puts around the output.
pattern!(
    bytes TERMINAL_NOISE = r"(?x) \A(
        (?i:warning):\x20 | [IWEF]\d{4}\x20\d\d: | Cluster\x20info\x20dumped | No\x20resources\x20found
        # The fences of Markdown and Jira.
        | ``` | ~~~ | \{(code|noformat)(:\w[^}]*)?\}
        # Prompts: a sign, perhaps after a shell, a folder or a user and host; then those of themes and of Windows.
        | (\(\S+\)\x20)? ( [$%] | ([a-zA-Z][\w.-]* | [/~][^:]* | \[?[\w.-]+@[\w.-]+([:\x20].*|\])?) [$\#%] ) (\s|\z)
        | (?u:[❯➜›λ]) | PS\x20(\w:|/) | [A-Z]:\\.*>
    )"
);

pub(crate) fn split(text: &mut Window, sink: &mut Batcher) -> io::Result<()> {
    loop {
        let ahead = text.ahead(256)?;
        if ahead.is_empty() {
            return Ok(());
        } else if let Some(mark) = ["\u{feff}", "--- ", "\r"].iter().find(|mark| ahead.starts_with(mark.as_bytes())) {
            text.advance(mark.len());
        } else if JSON_START.is_match(ahead) {
            json::document(text, sink)?;
        } else if ahead.starts_with(LOGS_START) {
            skip_logs(text, sink)?;
        } else if ahead.starts_with(HELM_NOTES) {
            resume(text, |indent, line| indent == 0 && line.starts_with(b"---"))?;
        } else {
            other_line(text, sink)?;
        }
    }
}

fn other_line(text: &mut Window, sink: &mut Batcher) -> io::Result<()> {
    let number = text.line_number();
    let line = text.line()?;
    let content = line.trim_ascii();
    if OTHER_ENCODING.is_match(line) {
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "its encoding changes, as when output is appended to a UTF-16 file",
        ));
    } else if ERROR_MESSAGE.is_match(line) {
        sink.error_message(number, line);
    } else if TERMINAL_NOISE.is_match(line) {
        // It can look like YAML, or end like JSON.
    } else if YAML_START.is_match(line) {
        return yaml::document(text, sink);
    } else if content == b"null" {
        // Go writes an empty list so.
        sink.open_list(Syntax::Json, b"");
        sink.close_list(ObjectText::bare_list(number));
    } else if !content.starts_with(b"#") && content.ends_with(b"}") && memmem::find(content, b"\":").is_some() {
        sink.invalid(number, line);
    }
    text.skip_line()
}

/// `cluster-info dump` puts raw logs between its lists, and no line break before the end marker.
fn skip_logs(text: &mut Window, sink: &mut Batcher) -> io::Result<()> {
    loop {
        if let Some(end) = memmem::find(text.view(), LOGS_END) {
            text.advance(end);
            return text.skip_line();
        }
        text.advance(text.view().len().saturating_sub(LOGS_END.len()));
        if !text.grow()? {
            text.advance(text.view().len());
            sink.cut_short(text.line_number(), b"");
            return Ok(());
        }
    }
}

/// Passes lines up to one that `is_next` accepts, given its indent and what follows that. False if there is none.
fn resume(text: &mut Window, is_next: impl Fn(usize, &[u8]) -> bool) -> io::Result<bool> {
    loop {
        text.skip_line()?;
        let ahead = text.ahead(256)?;
        let indent = indent_of(ahead);
        if ahead.is_empty() || is_next(indent, &ahead[indent..]) {
            return Ok(!ahead.is_empty());
        }
    }
}

/// How many blanks the line begins with.
fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}
