//! Puts any text into the markup that Slack and Mattermost share, so that neither acts on it.
//!
//! The text stands in code, where Mattermost looks for neither mentions, keywords nor links. That is not enough: both
//! act on `<…>` before they read the markup, Mattermost collects `~channel` and `#tag` from the raw text, and Slack
//! links addresses even in code. `inert` sees to those.

use itertools::Itertools;
use regex::Captures;

use crate::text::{pattern, printable};

/// In characters. A word is not made shorter than this.
const SHORTEST_WORD: usize = 24;

pub(super) fn code(text: &str, most_bytes: usize) -> String {
    // Two backticks in a row would open a span instead of closing one.
    format!("`{}`", line(Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("?"), most_bytes))
}

pub(super) fn block(lines: impl IntoIterator<Item = String>, line_bytes: usize) -> String {
    format!("```\n{}\n```", lines.into_iter().map(|text| line(&text, line_bytes)).join("\n"))
}

/// A line for a block, which leaves it as it is. If it is too long, digests and long words give way before its end does,
/// since that is where a sentence has its verdict.
pub(super) fn line(text: &str, most_bytes: usize) -> String {
    pattern!(DIGEST = r"([0-9a-f]{8})[0-9a-f]{24,}");
    let whole = inert(text);
    if whole.len() <= most_bytes {
        return whole;
    }
    let text = DIGEST.replace_all(text, "$1…");
    let with_words_of = |length| inert(&text.split(' ').map(|word| shortened(word, length)).join(" "));
    let lengths = (SHORTEST_WORD + 1..=most_bytes).collect_vec();
    let fitting = lengths.partition_point(|length| with_words_of(*length).len() <= most_bytes);
    let line = with_words_of(SHORTEST_WORD + fitting);
    if line.len() <= most_bytes {
        return line;
    }
    // The cut could leave `.in` of `.internal`.
    let start = &line[..line.floor_char_boundary(most_bytes - '…'.len_utf8())];
    format!("{}…", start.trim_end_matches(|each: char| each.is_ascii_lowercase()).trim_end_matches('.'))
}

/// Keeps more of its end, which tells one image or path from another.
fn shortened(word: &str, length: usize) -> String {
    let letters = word.chars().collect_vec();
    if letters.len() <= length {
        return word.to_owned();
    }
    let (start, end) = (length / 4, length - length / 4 - 1);
    letters[..start].iter().chain(&['…']).chain(&letters[letters.len() - end..]).collect()
}

/// One line with nothing that either service acts on. The changes are visible, since a name with a hidden character in
/// it would fail in kubectl for no apparent reason.
fn inert(text: &str) -> String {
    /// Common endings that are no top-level domain.
    const NO_DOMAIN: [&str; 12] =
        ["csv", "html", "internal", "jira", "json", "local", "prom", "sarif", "toml", "xml", "yaml", "yml"];
    pattern!(LABEL = r"[.。．｡](\p{L}{2,})");
    // Entities would not do, as Mattermost shows them as they are in code.
    let full_width = |each| match each {
        '`' => '\'',
        '<' => '＜',
        '>' => '＞',
        '&' => '＆',
        '@' => '＠',
        '~' => '～',
        '#' => '＃',
        other => other,
    };
    let text = printable(text).chars().map(full_width).collect::<String>().replace("://", "[:]//");
    let defanged = LABEL.replace_all(&text, |parts: &Captures| match &parts[1] {
        label if NO_DOMAIN.contains(&label) => format!(".{label}"),
        label => format!("[.]{label}"),
    });
    defanged.into_owned()
}

#[test]
fn ordinary_names_stay_readable() {
    let plain = "v1.33.5 on ip-10-0-1-2.internal (10.0.1.2) in last.json";
    assert_eq!(line(plain, 100), plain);
    assert_eq!(line("https://quay.io/a@sha256", 100), "https[:]//quay[.]io/a＠sha256");
}

#[test]
fn a_long_line_loses_its_digest_and_then_the_middle_of_long_words() {
    let text = format!("Image registry.example/team/payments/gateway@sha256:{} does not exist", "0a".repeat(32));
    assert_eq!(line(&text, 100), "Image registry[.]example/team/payments/gateway＠sha256:0a0a0a0a… does not exist");
    let short = line(&text, 70);
    assert!(short.len() <= 70 && short.starts_with("Image registry"), "{short}");
    assert!(short.ends_with("/gateway＠sha256:0a0a0a0a… does not exist"), "{short}");
}
