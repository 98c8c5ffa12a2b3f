//! The page's one inline script, joined from the modules in `templates/script/`.

use std::sync::LazyLock;

use regex::Regex;

/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../../../templates/script/packs.js"),
    include_str!("../../../templates/script/ticket.js"),
    include_str!("../../../templates/script/main.js"),
];

/// Joined, the modules share one scope. So their imports go, and no two may declare the same name.
pub(super) static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let import = Regex::new(r"(?m)^import [^;]+;\s*").expect("the pattern is valid");
    import.replace_all(&MODULES.join("\n"), "").into_owned()
});
