//! The written pages: their examples show what the commands print, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

fn pages() -> Vec<(PathBuf, String)> {
    let folders = [".", "docs", "deploy"].map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// As GitHub derives them from headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut events, mut anchors) = (Parser::new(page), Vec::new());
    while events.any(|event| matches!(event, Event::Start(Tag::Heading { .. }))) {
        let heading = events.by_ref().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
        let words = heading.filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.to_lowercase()),
            _ => None,
        });
        let heading = words.collect::<String>().replace(' ', "-");
        anchors.push(heading.replace(|sign: char| !sign.is_alphanumeric() && !"-_".contains(sign), ""));
    }
    anchors
}

#[test]
fn examples_show_what_their_commands_print() {
    let mut tried = 0;
    for (path, page) in pages() {
        for example in page.split("```console\n$ cluster-audit ").skip(1) {
            let (line, shown) = example.split("\n```\n").next().unwrap().split_once('\n').unwrap();
            let needs_a_shell_or_writes = line.contains(['|', '<']) || line.starts_with("snapshot");
            if line.contains("samples/") && !needs_a_shell_or_writes {
                let printed = testbed::run(shlex::split(line).unwrap()).exits(0).stdout;
                assert!(printed.starts_with(shown.trim_end_matches('…')), "{}: {line}\n{printed}", path.display());
                tried += 1;
            }
        }
    }
    assert!(tried >= 10);
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            if !(link.starts_with("https://") || target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
