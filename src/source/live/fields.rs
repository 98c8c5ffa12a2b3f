//! Reads a kubeconfig's fields as leniently as kubectl does.

use std::path::Path;

use http::Uri;

/// An empty field is an absent one, and kubectl writes some that way.
pub fn unset_if_empty<const N: usize>(fields: [&mut Option<String>; N]) {
    for field in fields {
        field.take_if(|text| text.is_empty());
    }
}

/// kube has by now turned an empty path into the kubeconfig's own folder.
pub fn unset_if_no_path<const N: usize>(fields: [&mut Option<String>; N]) {
    for field in fields {
        field.take_if(|path| path.is_empty() || Path::new(path).is_dir());
    }
}

/// The `base64` command breaks its output into lines.
pub fn unwrap_base64(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The scheme may be left out.
pub fn url(text: &str, usual_scheme: &str, schemes: &[&str]) -> Option<Uri> {
    let (scheme, rest) = text.trim().split_once("://").unwrap_or((usual_scheme, text.trim()));
    format!("{scheme}://{rest}").parse().ok().filter(|_| schemes.contains(&scheme))
}
