//! Tells from the start of a file what it is, where its name does not.

use crate::text::pattern;

pattern!(bytes OBJECTS = r#"(?m)^[ \t-]*(apiVersion|kind): |^[\s\[]*\{\s*"(apiVersion|kind|items|metadata)" *:"#);
pattern!(bytes STORED = r#"(?m)(^|[\s{,])"?(uid|resourceVersion|items)"? *:"#);
pattern!(bytes TABLE = r"\A(.*\n){0,3}(NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]");
pattern!(bytes DESCRIPTION = r"\A(.*\n){0,3}Name:(\t| {2,})\S+\s*\n[A-Z]");
pattern!(bytes REPORT = r#"(?s)\A\s*\{\s*("schemaVersion" *:.*"clusters" *:|"(about|clusters)" *:.*"checks" *:)"#);
pattern!(bytes INTERNAL_TYPES = r#"\A\s*\{\s*"selfLink" *:[^\[]*"Items" *:"#);
pattern!(bytes COLOURED = r#"\x1b\[[\d;]*m"?(apiVersion|kind|items)"?\x1b"#);
pattern!(bytes BLANK = r"\A(\s|#.*|---|\.\.\.)*\z");

/// How much of a file is looked at.
pub(crate) const LENGTH: usize = 4096;

pub(crate) const HOW_TO_SAVE: &str = "save objects with `kubectl get KINDS -A -o json`";

pub(crate) const NO_SYNTAX: &str = "holds no JSON or YAML";

/// Whether it has nothing but comments and marks between documents.
pub(crate) fn is_blank(start: &[u8]) -> bool {
    BLANK.is_match(start)
}

pub(crate) fn resembles_objects(start: &[u8]) -> bool {
    OBJECTS.is_match(start)
}

pub(crate) fn resembles_dump(start: &[u8]) -> bool {
    resembles_objects(start) && STORED.is_match(start)
}

/// For text that people take for a dump but that cannot be audited: what it is, and what to do instead.
pub(crate) fn unsupported(start: &[u8]) -> Option<String> {
    let what = if REPORT.is_match(start) {
        return Some("is a report, not a dump; show it with `cluster-audit render`".to_owned());
    } else if INTERNAL_TYPES.is_match(start) {
        "has the internal types that only a very old kubectl wrote"
    } else if resembles_objects(start) && !DESCRIPTION.is_match(start) {
        return None;
    } else if COLOURED.is_match(start) {
        "has a terminal's colour codes in it"
    } else if TABLE.is_match(start) {
        "is a table from `kubectl get`, which lacks the fields that checks read"
    } else if DESCRIPTION.is_match(start) {
        "is text from `kubectl describe`, which lacks the fields that checks read"
    } else {
        return None;
    };
    Some(format!("{what}; {HOW_TO_SAVE}"))
}
