//! Reads a kubeconfig file as leniently as kubectl does.
//!
//! kube's reader refuses a null in a plugin's `env`, takes an empty field for a set one, and cannot decode base64 that
//! is broken into lines. So the file is normalised before kube sees it.

use std::fs::File;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Context, Result, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;
use kube::config::Kubeconfig;
use serde_json::Value;

pub(crate) fn read(path: &Path) -> Result<Kubeconfig> {
    let text = File::open(path)
        .and_then(|file| io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(file)))
        .with_context(|| format!("cannot read the kubeconfig {}", path.display()))?;
    // The parsers' own errors may quote the file, which holds tokens.
    let invalid = |error: Option<serde_saphyr::Error>| {
        let line = error.and_then(|error| error.location()).map(|place| format!(" at line {}", place.line()));
        anyhow!("{} is not a valid kubeconfig{}", path.display(), line.unwrap_or_default())
    };
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text).map_err(|error| invalid(Some(error)))?;
    documents.into_iter().try_fold(Kubeconfig::default(), |merged, mut document| {
        normalise(&mut document, path.parent().unwrap_or(path));
        let merged = Kubeconfig::from_yaml(&document.to_string()).and_then(|next| merged.merge(next));
        // Only the file's own text has lines.
        merged.map_err(|_| invalid(serde_saphyr::from_multiple::<Kubeconfig>(&text).err()))
    })
}

fn normalise(value: &mut Value, folder: &Path) {
    for item in value.as_array_mut().into_iter().flatten() {
        normalise(item, folder);
    }
    let Value::Object(fields) = value else { return };
    // kube requires `name` and `cluster`, even if they are empty.
    fields.retain(|key, value| !value.is_null() && (value != "" || key == "name" || key == "cluster"));
    let is_tls = ["certificate-authority", "certificate-authority-data"].iter().any(|key| fields.contains_key(*key))
        || fields.get("insecure-skip-tls-verify") == Some(&Value::Bool(true));
    let resolve = |path: &str| folder.join(path).display().to_string();
    for (key, value) in fields {
        match (key.as_str(), value) {
            // These are passed on unread, to a plugin or an auth provider.
            ("extensions" | "auth-provider", _) => {}
            ("server", Value::String(url)) => *url = with_scheme(url, if is_tls { "https" } else { "http" }),
            ("certificate-authority" | "client-certificate" | "client-key" | "tokenFile", Value::String(path)) => {
                *path = resolve(path);
            }
            ("command", Value::String(path)) if path.contains(MAIN_SEPARATOR) => *path = resolve(path),
            (_, Value::String(base64)) if key.ends_with("-data") => base64.retain(|each| !each.is_whitespace()),
            (_, other) => normalise(other, folder),
        }
    }
}

/// A URL's scheme may be left out, or written in capitals.
pub(crate) fn with_scheme(url: &str, default: &str) -> String {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or((default, url.trim()));
    format!("{}://{rest}", scheme.to_ascii_lowercase())
}
