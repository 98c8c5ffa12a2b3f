//! Reads saved files.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::inventory::{Builder, Inventory, Wanted};
use crate::model::{Custom, Kind};

/// Reads the paths as one cluster, which comes first; clusters nested in them follow.
pub fn read(paths: &[PathBuf], wanted: &Wanted) -> Result<Vec<Inventory>> {
    let mut builder = Builder::new(wanted);
    for entry in paths.iter().flat_map(walkdir::WalkDir::new) {
        let path = entry?.into_path();
        if !path.extension().is_some_and(|extension| extension == "json" || extension == "yaml") {
            continue;
        }
        let text = std::fs::read_to_string(&path)?;
        let list: Value = serde_json::from_str(&text).or_else(|_| yaml_serde::from_str(&text))?;
        for item in list["items"].as_array().context("not a list")? {
            match Kind::find(item["apiVersion"].as_str().unwrap_or(""), item["kind"].as_str().unwrap_or("")) {
                Some(kind) => {
                    builder.coverage.of_mut(kind).whole = true;
                    builder.add(kind.read(item)?);
                }
                None => builder.add_custom(Custom::deserialize(item)?),
            }
        }
    }
    builder.origin.name = paths[0].file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(vec![builder.finish()])
}
