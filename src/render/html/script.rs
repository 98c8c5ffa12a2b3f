//! The page's one inline script, joined from the modules in `templates/script/`.

use std::sync::LazyLock;

use regex::Regex;

/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../../../templates/script/dom.js"),
    include_str!("../../../templates/script/packs.js"),
    include_str!("../../../templates/script/data.js"),
    include_str!("../../../templates/script/ticket.js"),
    include_str!("../../../templates/script/clipboard.js"),
    include_str!("../../../templates/script/pager.js"),
    include_str!("../../../templates/script/filters.js"),
    include_str!("../../../templates/script/gaps.js"),
    include_str!("../../../templates/script/selection.js"),
    include_str!("../../../templates/script/chain.js"),
    include_str!("../../../templates/script/cause.js"),
    include_str!("../../../templates/script/overview.js"),
    include_str!("../../../templates/script/listing.js"),
    include_str!("../../../templates/script/links.js"),
    include_str!("../../../templates/script/print.js"),
    include_str!("../../../templates/script/main.js"),
];

/// Joined, the modules share one scope. So their imports go, and no two may declare the same name.
pub(super) static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let import = Regex::new(r"(?m)^import [^;]+;\s*").expect("the pattern is valid");
    import.replace_all(&MODULES.join("\n"), "").into_owned()
});
