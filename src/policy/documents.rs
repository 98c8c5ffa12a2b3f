//! Finds the objects under the paths of `--policy`, and the line of any of their fields.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{Place, scalars};

/// In MiB. The largest public libraries have less than one.
const MAX_FILE: u64 = 16;
const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

pub(super) struct Document {
    pub object: Value,
    file: Rc<(PathBuf, String)>,
    position: usize,
    /// The steps to it within a list.
    within: String,
}

pub(super) fn read(path: &Path) -> Result<Vec<Document>> {
    if !path.is_dir() {
        return documents(path, text(path)?);
    }
    // A mounted ConfigMap has links to its files, which lie in a hidden folder.
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut all = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        let has_extension =
            |known: &&str| entry.path().extension().is_some_and(|each| each.eq_ignore_ascii_case(known));
        if entry.file_type().is_file() && EXTENSIONS.iter().any(has_extension) {
            let text = text(entry.path())?;
            let has_policy = text.contains("ValidatingAdmissionPolicy");
            match documents(entry.path(), text) {
                Ok(found) => all.extend(found),
                Err(error) if has_policy => return Err(error),
                // Templates and test data lie beside policies.
                Err(_) => {}
            }
        }
    }
    Ok(all)
}

fn text(path: &Path) -> Result<String> {
    let read = || {
        let decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?);
        let mut bytes = Vec::new();
        ensure!(
            decoder.take(MAX_FILE << 20).read_to_end(&mut bytes)? as u64 != MAX_FILE << 20,
            "it is larger than {MAX_FILE} MiB"
        );
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn documents(path: &Path, text: String) -> Result<Vec<Document>> {
    let text = if scalars::may_differ(text.as_bytes()) { scalars::respelt(&text) } else { text };
    let (file, mut all) = (Rc::new((path.to_owned(), text)), Vec::new());
    for (position, input) in yaml_serde::Deserializer::from_str(&file.1).enumerate() {
        // The parser's message can quote the file, which may hold secrets.
        let invalid = |error: yaml_serde::Error| {
            anyhow!("{}:{}: this is not valid YAML", path.display(), error.location().map_or(1, |at| at.line()))
        };
        let mut tree = yaml_serde::Value::deserialize(input).map_err(invalid)?;
        tree.apply_merge().map_err(invalid)?;
        let Ok(mut object) = serde_json::to_value(tree) else { bail!("{}: a key is not text", path.display()) };
        let document = |object, within| Document { object, file: file.clone(), position, within };
        let item_kind = object["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        let api_version = object["apiVersion"].clone();
        match (item_kind, object.get_mut("items").and_then(Value::as_array_mut)) {
            (Some(kind), Some(items)) => {
                for (index, mut item) in items.drain(..).enumerate().filter(|(_, item)| item.is_object()) {
                    if item["kind"].is_null() {
                        (item["kind"], item["apiVersion"]) = (kind.as_str().into(), api_version.clone());
                    }
                    all.push(document(item, format!("items.{index}")));
                }
            }
            _ => all.push(document(object, String::new())),
        }
    }
    Ok(all)
}

impl Document {
    pub(super) fn text(&self, pointer: &str) -> &str {
        self.object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// Where a field such as `spec.validations.0` is, or the nearest one above it.
    pub(super) fn place(&self, field: &str) -> Place {
        let (path, text) = &*self.file;
        let steps: Vec<_> = self.within.split('.').chain(field.split('.')).filter(|step| !step.is_empty()).collect();
        let line_of = |depth| {
            let input = yaml_serde::Deserializer::from_str(text).nth(self.position)?;
            Some(Stop(&steps[..depth]).deserialize(input).err()?.location()?.line())
        };
        Place { path: path.display().to_string().into(), line: (0..=steps.len()).rev().find_map(line_of).unwrap_or(1) }
    }
}

/// Fails at the value that the steps lead to, since only an error tells where the parser is.
#[derive(Clone, Copy)]
struct Stop<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Stop<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Stop<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("nothing")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (step, rest) = self.0.split_first().ok_or_else(|| serde::de::Error::custom("here"))?;
        while let Some(key) = entries.next_key::<String>()? {
            if key == *step { entries.next_value_seed(Stop(rest))? } else { _ = entries.next_value::<IgnoredAny>()? }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (step, rest) = self.0.split_first().ok_or_else(|| serde::de::Error::custom("here"))?;
        for _ in 0..step.parse().unwrap_or(0) {
            items.next_element::<IgnoredAny>()?;
        }
        items.next_element_seed(Stop(rest))?;
        IgnoredAny.visit_seq(items).map(drop)
    }
}
