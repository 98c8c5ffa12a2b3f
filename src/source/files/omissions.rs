//! Tells what the text of a file shows to be missing from the audit.

use super::layout::Content;
use crate::model::{Custom, Kind};
use crate::text::pattern;

pattern!(bytes NOT_SERVED = "the server doesn't have a resource type");
pattern!(bytes NOT_FOUND = r"\(NotFound\)");
pattern!(bytes RESOURCE = r#"([\w.-]+) is forbidden|resource "([\w/-]+)"|\(get ([\w.-]+)\)"#);
pattern!(bytes FROM_REQUEST = r"\bserver\b");

/// Whether the error message says that there was nothing to collect.
pub(crate) fn is_not_served(message: &[u8]) -> bool {
    NOT_SERVED.is_match(message)
}

/// What could not be read, given an error message and what its file should hold. `None` if it tells of no failed read.
pub(crate) fn lost_to(message: &[u8], expected: Content) -> Option<Content> {
    if NOT_FOUND.is_match(message) {
        return None;
    }
    let named = RESOURCE.captures(message).map(|found| {
        let (_, [resource]) = found.extract();
        Content::of_resource(&String::from_utf8_lossy(resource))
    });
    named.or_else(|| (expected != Content::Unknown || FROM_REQUEST.is_match(message)).then_some(expected))
}

/// For a manifest that passes as a custom resource but was written to make built-in objects: why they go unaudited.
pub(crate) fn hidden_in(custom: &Custom) -> Option<String> {
    if !custom.metadata.uid.is_empty() {
        return None;
    }
    // The group of a real custom resource has a dot.
    let is_in = |home: &str| custom.group() == home || !custom.group().contains('.');
    let meant = Kind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(&custom.kind) && is_in(kind.group()))?;
    let (api_version, kind) = (meant.api_version(), meant.name());
    Some(format!("has an object that was not audited; it needs `apiVersion: {api_version}` and `kind: {kind}`"))
}
