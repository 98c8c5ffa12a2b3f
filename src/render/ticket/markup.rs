//! The few blocks that a ticket needs, in each tracker's markup, with cluster text kept inert.

use itertools::Itertools;

use crate::render::phrases::spans;
use crate::report::Command;
use crate::text::{pattern, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Markup {
    Markdown,
    Jira,
}

impl Markup {
    /// The most characters that GitHub and Jira take in a description.
    pub(crate) fn limit(self) -> usize {
        match self {
            Self::Markdown => 65_536,
            Self::Jira => 32_767,
        }
    }

    pub(crate) fn heading(self, level: usize, text: &str) -> String {
        match self {
            Self::Markdown => format!("{} {}", "#".repeat(level), self.text(text)),
            Self::Jira => format!("h{level}. {}", self.text(text)),
        }
    }

    pub(crate) fn list(self, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        items.into_iter().map(|item| self.bullet(&self.text(item.as_ref()))).join("\n")
    }

    /// Takes markup.
    pub(crate) fn bullet(self, content: &str) -> String {
        format!("{} {content}", if self == Self::Markdown { '-' } else { '*' })
    }

    /// Takes our own words.
    pub(crate) fn strong(self, words: &'static str) -> String {
        let mark = if self == Self::Markdown { "**" } else { "*" };
        format!("{mark}{words}{mark}")
    }

    /// A block of one shell command.
    pub(crate) fn command(self, command: &Command) -> String {
        self.block("sh", &command.to_string())
    }

    /// A block in which a message needs no escapes, so that a search for it finds the ticket.
    pub(crate) fn verbatim(self, message: &str) -> String {
        self.block("text", message)
    }

    fn block(self, language: &str, text: &str) -> String {
        pattern!(CLOSER = r"(?i)\{(noformat)");
        let text = printable(text);
        match self {
            Self::Markdown => format!("{0}{language}\n{text}\n{0}", fence(&text, 3)),
            // Nothing escapes in this block. A command has braces only inside single quotes, where a shell drops `''`.
            Self::Jira => format!("{{noformat}}\n{}\n{{noformat}}", CLOSER.replace_all(&text, "{''$1")),
        }
    }

    /// A manual's text, in which backticks mark code.
    pub(crate) fn prose(self, text: &str) -> String {
        let span = |(piece, is_code): (&str, bool)| match self {
            _ if !is_code => self.words(&printable(piece)),
            _ if piece.trim().is_empty() => String::new(),
            Self::Markdown => code_span(&printable(piece)),
            Self::Jira => format!("{{{{{}}}}}", self.text(piece)),
        };
        spans(text.replace("``", "").trim()).map(span).collect()
    }

    /// Text that shows as it is, wherever in a line it stands.
    pub(crate) fn text(self, text: &str) -> String {
        self.words(printable(text).trim())
    }

    fn words(self, text: &str) -> String {
        let mut markup = String::with_capacity(text.len() + 16);
        let mut is_first = true;
        for word in text.split_inclusive(' ') {
            let (word, space) = word.strip_suffix(' ').map_or((word, ""), |word| (word, " "));
            match self {
                _ if is_plain(word) && !(is_first && opens_block(word)) => markup.push_str(word),
                // A backslash would stop the markup, but not GitHub's mentions, issue references and links.
                Self::Markdown => {
                    let core = word.trim_end_matches([',', '.', ';', ':']);
                    let (core, tail) = word.split_at(if core.is_empty() { word.len() } else { core.len() });
                    markup.extend([&code_span(core), tail]);
                }
                Self::Jira => escape_jira(word, &mut markup),
            }
            markup.push_str(space);
            is_first &= word.is_empty();
        }
        markup
    }
}

/// Whether both trackers leave a word alone: it is no markup, link, mention or emoticon.
fn is_plain(word: &str) -> bool {
    let core = word.trim_start_matches(['(', '"', '\'']).trim_end_matches([')', '"', '\'', ',', '.', ';', ':']);
    let bytes = core.as_bytes();
    let is_harmless = |(position, byte): (usize, &u8)| {
        let before = &bytes[..position];
        match byte {
            // After anything else, Jira starts to strike text through.
            b'-' => before.last().is_some_and(u8::is_ascii_alphanumeric),
            // A time of day.
            b':' => !before.is_empty() && before.iter().all(u8::is_ascii_digit),
            b'.' => !before.last_chunk::<3>().is_some_and(|last| last.eq_ignore_ascii_case(b"www")),
            b'/' | b'=' | b'%' | b',' | b'\'' | b'"' => true,
            _ => byte.is_ascii_alphanumeric() || !byte.is_ascii(),
        }
    };
    let is_emoticon =
        || word.contains(":)") || word.contains(";)") || (word.contains('(') && EMOTICONS.contains(&core));
    bytes.iter().enumerate().all(is_harmless) && (core.len() == word.len() || !is_emoticon())
}

/// What Jira draws as a picture when it stands in round brackets.
const EMOTICONS: [&str; 7] = ["x", "i", "y", "n", "/", "on", "off"];

/// Whether a word would start a list, a heading or a quotation at the start of a line.
fn opens_block(word: &str) -> bool {
    let is_number = |label: &str| label.strip_prefix('h').unwrap_or(label).parse::<u64>().is_ok();
    let label = word.strip_suffix(['.', ')']);
    word.starts_with('=') || label.is_some_and(|label| label == "bq" || is_number(label))
}

fn code_span(text: &str) -> String {
    let padding = if text.contains('`') { " " } else { "" };
    format!("{0}{padding}{text}{padding}{0}", fence(text, 1))
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

/// Asked of a colon or semicolon.
fn starts_link_or_emoticon(word: &str, position: usize) -> bool {
    let scheme = word[..position].to_ascii_lowercase();
    word[position + 1..].starts_with(['/', ')', '(', 'D', 'P', 'p'])
        || scheme.ends_with("mailto")
        || scheme.ends_with("file")
}

fn escape_jira(word: &str, markup: &mut String) {
    let bytes = word.as_bytes();
    let is_alphanumeric = |position: usize| bytes.get(position).is_some_and(u8::is_ascii_alphanumeric);
    for (position, character) in word.char_indices() {
        let is_inner = is_alphanumeric(position.wrapping_sub(1)) && is_alphanumeric(position + 1);
        match character {
            '-' | '.' if is_inner => markup.push(character),
            '{' | '}' | '[' | ']' | '*' | '_' | '|' | '!' | '^' | '~' | '+' | '-' | '?' | '#' | '(' => {
                markup.extend(['\\', character]);
            }
            ':' | ';' if !starts_link_or_emoticon(word, position) => markup.push(character),
            // These have no backslash escape.
            '\\' | '&' | ':' | ';' | '@' => markup.extend([format!("&#{};", u32::from(character))]),
            '.' if opens_block(word) => markup.push_str("&#46;"),
            _ => markup.push(character),
        }
    }
}
