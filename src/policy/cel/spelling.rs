//! Respells what the parser would get wrong: it takes `!!a` for `!a` and `--1` for `-1`, keeps the backslash in `'\"'`,
//! and drops quotation marks between triple ones.

use std::borrow::Cow;

use regex::Captures;

use crate::text::pattern;

pattern!(
    TOKEN = r#"(?xs)
        (?<kept> //[^\n]* )
        | (?<bytes> \b[bB] )? (?:
            [rR] (?<raw> """.*?""" | '''.*?''' | "[^"\n]*" | '[^'\n]*' )
            | (?<escaped> """(?:\\.|[^\\])*?""" | '''(?:\\.|[^\\])*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' )
        )
        | !\s*!
        | (?<before> (?: \A | [(\[{,:?=<>&|*/%+] ) \s* ) -\s*- (?:\s*-\s*-)*"#
);
pattern!(ESCAPE_OR_QUOTE = r#"(?s)\\.|["\n]"#);

pub(super) fn respelt(source: &str) -> Cow<'_, str> {
    TOKEN.replace_all(source, |token: &Captures<'_>| {
        let literal = token.name("raw").or(token.name("escaped"));
        match literal.map(|literal| literal.as_str()) {
            _ if token.name("kept").or(token.name("bytes")).is_some() => token[0].to_owned(),
            Some(literal) => {
                let quotes = if literal.starts_with("'''") || literal.starts_with(r#"""""#) { 3 } else { 1 };
                let content = literal.get(quotes..literal.len() - quotes).unwrap_or_default();
                double_quoted(&if token.name("raw").is_some() { content.replace('\\', r"\\") } else { content.into() })
            }
            None => format!("{}  ", token.name("before").map_or("", |before| before.as_str())),
        }
    })
}

fn double_quoted(content: &str) -> String {
    let content = ESCAPE_OR_QUOTE.replace_all(content, |found: &Captures<'_>| {
        match &found[0] {
            r"\'" => "'",
            "\"" => "\\\"",
            "\n" => r"\n",
            other => other,
        }
        .to_owned()
    });
    format!("\"{content}\"")
}
