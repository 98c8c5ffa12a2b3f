//! The embedded templates, and the shell that every page shares.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use handlebars::Handlebars;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::text::printable;

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../templates/", $name, ".hbs")))),*] };
}

const STYLE: &str = include_str!("../../../templates/report.css");
const SCRIPT: &str = include_str!("../../../templates/report.js");

pub struct Templates(Handlebars<'static>);

impl Templates {
    pub fn new() -> Result<Self> {
        let mut registry = Handlebars::new();
        registry.set_strict_mode(true);
        registry.set_prevent_indent(true);
        registry.register_escape_fn(escape);
        for (name, text) in
            embedded!("page", "top", "report", "entry", "cause", "finding", "grid", "heading", "appendix", "uids")
        {
            // Indentation is for those who read the templates; on the page it would be repeated for every finding.
            registry
                .register_template_string(name, text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"))?;
        }
        Ok(Self(registry))
    }

    pub fn render(&self, name: &str, data: &impl Serialize) -> Result<String> {
        Ok(self.0.render(name, data)?)
    }

    /// A whole page around `body`, which is markup. It has the script only if there are packs for it.
    pub fn page(&self, title: &str, body: &str, packs: Option<&Value>) -> Result<String> {
        // A browser hashes them after it has turned a Windows checkout's line ends into plain ones.
        let [style, script] = [STYLE, SCRIPT].map(|text| text.replace('\r', ""));
        let [style_hash, script_hash] = [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
        let page = json!({
            "title": title, "body": body, "packs": packs,
            "style": style, "styleHash": style_hash, "script": script, "scriptHash": script_hash,
        });
        Ok(self.render("page", &page)? + "\n")
    }
}

/// For element content and for attributes in double quotes. Handlebars' own lets control characters through.
pub fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
