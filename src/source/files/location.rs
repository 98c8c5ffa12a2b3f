//! Where a file lies: under which PATH, and in which folders and archives.

use std::fmt;
use std::path::{Component, Path};

use itertools::Itertools;

use crate::report::Location as Line;
use crate::text::fragment;

const STANDARD_INPUT: &str = "standard input";
const TEXT_EXTENSIONS: &[&str] = &["json", "yaml", "yml", "jsonl", "ndjson"];
const COMPRESSED_EXTENSIONS: &[&str] = &["gz", "xz", "bz2", "zst"];
const ARCHIVE_EXTENSIONS: &[&str] = &["tar", "tgz", "txz", "zip", "7z", "rar"];
/// People save anything under these, so the content decides.
const GENERIC_EXTENSIONS: &[&str] = &["", "txt", "out", "dump", "snapshot", "snap"];
/// Logs, documents, sources, templates and backups can quote objects that are not the cluster's.
#[rustfmt::skip]
const OTHER_EXTENSIONS: &[&str] = &[
    "log", "logs", "journal", "md", "rst", "adoc", "html", "htm", "xml", "csv", "jira", "prom", "sarif", "pdf", "docx", "xlsx", "pptx", "odt",
    "ods", "jar", "whl", "sh", "py", "go", "rs", "js", "ts", "tf", "tpl", "tmpl", "gotmpl", "j2", "in", "example", "sample",
    "patch", "diff", "bak", "backup", "old", "orig", "rej", "swp", "tmp", "disabled",
];

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// The PATH as the user gave it.
    given: String,
    /// The names from the root of the file system down to the file. An archive counts as a folder.
    steps: Vec<String>,
    /// How many of them belong to the PATH.
    given_steps: usize,
}

/// What a file's name promises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Naming {
    JsonOrYaml,
    Archive,
    Generic,
    /// An ending that means nothing to us, as in `prod.2026-12-01`.
    Unknown,
    Other,
}

impl Location {
    pub(crate) fn new(path: &Path) -> Self {
        if path == "-" {
            return Self { given: STANDARD_INPUT.to_owned(), steps: vec!["stdin".to_owned()], given_steps: 1 };
        }
        let steps = steps_of(&path.canonicalize().unwrap_or_else(|_| path.to_owned())).collect_vec();
        Self { given: path.display().to_string(), given_steps: steps.len(), steps }
    }

    pub(crate) fn join(&self, inner: &Path) -> Self {
        let mut joined = self.clone();
        joined.steps.extend(steps_of(inner));
        joined
    }

    /// The PATH that it lies under.
    pub(crate) fn path(&self) -> &str {
        &self.given
    }

    pub(crate) fn steps(&self) -> &[String] {
        &self.steps
    }

    /// The steps below the PATH.
    pub(crate) fn inner_steps(&self) -> &[String] {
        &self.steps[self.given_steps..]
    }

    /// Whether the user named this very file.
    pub(crate) fn is_given(&self) -> bool {
        self.inner_steps().is_empty()
    }

    pub(crate) fn name(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    pub(crate) fn folder(&self) -> &[String] {
        self.steps.split_last().map_or(&[], |(_, folder)| folder)
    }

    /// The path of a finding's location.
    pub(crate) fn shown(&self) -> String {
        if self.is_standard_input() {
            return self.steps.join("/");
        }
        let path = self.to_string();
        // No command must take it for a flag.
        match path.trim_start_matches("./") {
            flag if flag.starts_with('-') => format!("./{flag}"),
            short => short.to_owned(),
        }
    }

    pub(crate) fn shown_folder(&self) -> String {
        self.shown().rsplit_once('/').map_or("./", |(folder, _)| folder).to_owned()
    }

    pub(crate) fn is_standard_input(&self) -> bool {
        self.given == STANDARD_INPUT
    }

    pub(crate) fn is_plain_text(&self) -> bool {
        !is_among(split_extension(self.name()).1, COMPRESSED_EXTENSIONS)
    }

    pub(crate) fn is_yaml(&self) -> bool {
        is_among(split_extension(self.name()).1, &["yaml", "yml"])
    }

    pub(crate) fn naming(&self) -> Naming {
        let (rest, last) = split_extension(self.name());
        let extension = if is_among(last, COMPRESSED_EXTENSIONS) { split_extension(rest).1 } else { last };
        [
            (TEXT_EXTENSIONS, Naming::JsonOrYaml),
            (ARCHIVE_EXTENSIONS, Naming::Archive),
            (GENERIC_EXTENSIONS, Naming::Generic),
        ]
        .into_iter()
        .find_map(|(known, naming)| is_among(extension, known).then_some(naming))
        .unwrap_or_else(|| {
            let is_other = self.name().ends_with('~')
                || self.name().split('.').skip(1).any(|part| is_among(part, OTHER_EXTENSIONS));
            if is_other { Naming::Other } else { Naming::Unknown }
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.inner_steps() {
            [] => out.write_str(&self.given),
            inner => write!(out, "{}/{}", self.given.trim_end_matches('/'), inner.iter().format("/")),
        }
    }
}

fragment!(Location, |location| Line::path_text(&location.to_string()));

/// The name without the extensions of archives and text files.
pub(crate) fn stem(name: &str) -> &str {
    let (rest, extension) = split_extension(name);
    let known = [TEXT_EXTENSIONS, COMPRESSED_EXTENSIONS, ARCHIVE_EXTENSIONS, GENERIC_EXTENSIONS];
    let is_known = !extension.is_empty() && known.iter().any(|known| is_among(extension, known));
    if is_known && !rest.is_empty() { stem(rest) } else { name }
}

fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

fn is_among(extension: &str, known: &[&str]) -> bool {
    known.iter().any(|each| each.eq_ignore_ascii_case(extension))
}

fn steps_of(path: &Path) -> impl Iterator<Item = String> {
    path.components().filter_map(|component| match component {
        Component::Normal(name) => Some(name.to_string_lossy().into_owned()),
        _ => None,
    })
}

#[test]
fn stems_lose_only_known_extensions() {
    let names = ["prod.tar.gz", "pods.JSON", "must-gather.local.123", "api.example.com.yaml", ".json"];
    assert_eq!(names.map(stem), ["prod", "pods", "must-gather.local.123", "api.example.com", ".json"]);
}
