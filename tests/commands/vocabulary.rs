//! Redaction must leave the words by which checks read labels and messages, so they are collected from the source.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::Regex;

#[test]
fn the_vocabulary_has_every_word_that_checks_look_for() {
    let not_matched =
        Regex::new(r"(?sm)^\s*//.*?$|^#\[(test|cfg\(test\))\]\n(fn|mod tests|pub).*|manual: Manual \{.*?^    \}")
            .unwrap();
    let literal = Regex::new(r##"'"'|r#"(.*?)"#|"((?:[^"\\]|\\[\s\S])*)""##).unwrap();
    let variant = Regex::new(r"(?m)^    ([A-Z][a-z]+),$").unwrap();
    let syntax = Regex::new(r"\\.|\(\?<\w+>").unwrap();
    let mut words = BTreeSet::new();
    for folder in ["model", "inventory", "control_plane", "diagnosis", "checks"] {
        let files = walkdir::WalkDir::new(format!("{}/src/{folder}", env!("CARGO_MANIFEST_DIR"))).into_iter().flatten();
        for file in files.filter(|file| {
            file.path().is_file()
                && !["test", "oracle"].iter().any(|mark| file.file_name().to_string_lossy().contains(mark))
        }) {
            let source = std::fs::read_to_string(file.path()).unwrap().replace('\r', "");
            let source = not_matched.replace_all(&source, "");
            let literals = literal.captures_iter(&source).filter_map(|parts| parts.get(1).or(parts.get(2)));
            // Labels and messages are parsed into enums by the names of their variants.
            let literals = literals.chain(variant.captures_iter(&source).filter_map(|parts| parts.get(1)));
            // A whole sentence is one that we write, and not one that we look for.
            let is_ours = |text: &str| {
                text.starts_with(|first: char| first.is_uppercase() || first == '{') && text.ends_with(['.', ':'])
            };
            for text in literals.map(|found| found.as_str()).filter(|text| !is_ours(text)) {
                let text = syntax.replace_all(text, " ").to_lowercase();
                let found = text.split(|each: char| !each.is_ascii_alphanumeric());
                words.extend(found.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned));
            }
        }
    }
    assert!(
        ["found", "batch", "launcher", "baseline", "restricted", "minimum"].iter().all(|word| words.contains(*word))
    );
    testbed::assert_current(
        concat!(env!("CARGO_MANIFEST_DIR"), "/src/redact/vocabulary.txt"),
        &(textwrap::fill(&words.iter().join(" "), 120) + "\n"),
    );
}
