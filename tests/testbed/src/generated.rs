//! Keeps generated files in the repository equal to what the product prints.

use std::fs;
use std::path::Path;

/// With `UPDATE_GENERATED` set, it rewrites the file instead of failing.
#[track_caller]
pub fn assert_current(path: impl AsRef<Path>, expected: &str) {
    let path = path.as_ref();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(path, expected).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|saved| saved == expected);
    assert!(is_current, "{} is stale: run the tests with UPDATE_GENERATED=1", path.display());
}
