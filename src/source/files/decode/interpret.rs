//! Decides what a tree is: a list, an object, damage, or some other document.

use serde_json::Value;

use super::lenient::Lenient;
use super::{Damage, Decoded, Hints, ObjectText, Syntax, TypeMeta, read, too_many_values};
use crate::model::Kind;
use crate::source::files::layout::Content;
use crate::source::files::variables;
use crate::source::object_size::{OBJECT_VALUES, tree_has_more};

pub(crate) struct Interpreter<'a> {
    pub object_text: &'a ObjectText,
    /// The best guess at where a fault lies, as a tree has no lines.
    pub line: usize,
}

impl Interpreter<'_> {
    pub(crate) fn interpret(&self, tree: &Value, hints: Hints) -> Decoded {
        let stated = TypeMeta { api_version: text_of(&tree["apiVersion"]), kind: text_of(&tree["kind"]) };
        if stated.kind == "Status" && tree["status"] == "Failure" {
            let message = format!("Error from server ({}): {}", text_of(&tree["reason"]), text_of(&tree["message"]));
            return Decoded::Failure { line: self.line, message };
        }
        // `kubectl get --output-watch-events` wraps each object.
        if stated.kind.is_empty() && tree["object"].is_object() {
            match tree["type"].as_str() {
                Some("ADDED" | "MODIFIED" | "ERROR") => return self.interpret(&tree["object"], hints),
                Some("DELETED") => return Decoded::Deletion,
                _ => {}
            }
        }
        let is_list = tree.get("items").is_some() && (stated.is_list() || !is_named(tree));
        if is_list || tree.is_array() { self.list(tree, stated, hints) } else { self.object(tree, stated, hints) }
    }

    fn list(&self, tree: &Value, head: TypeMeta, hints: Hints) -> Decoded {
        // kubectl sorts the keys, so a YAML list that lost its end also lost its kind.
        if self.object_text.syntax == Syntax::Yaml && !head.api_version.is_empty() && !head.is_list() {
            let what = "ends a list without `kind: List`, so it is probably cut short";
            return Self { line: self.object_text.last_line(), ..*self }.damage(what, Content::Unknown);
        }
        let of_items = head.of_items();
        let hints = Hints { listed_as: of_items.as_ref(), ..hints };
        let items = tree.get("items").unwrap_or(tree).as_array().into_iter().flatten();
        let items = items.map(|item| self.interpret(item, hints)).collect();
        Decoded::List { head, is_one_page: !text_of(&tree["metadata"]["continue"]).is_empty(), items }
    }

    fn object(&self, tree: &Value, stated: TypeMeta, hints: Hints) -> Decoded {
        let is_named = is_named(tree);
        let fits = |kind: &Kind| is_named && Kind::find(&stated.api_version, kind.name()).is_some();
        let head = match hints.listed_as.cloned().or(hints.likely_kind.filter(fits).map(TypeMeta::of)) {
            _ if !stated.kind.is_empty() => stated,
            Some(hinted) => hinted,
            None if is_named && !stated.api_version.is_empty() && tree["spec"].is_object() => {
                return self.damage("has an object without a kind", Content::Unknown);
            }
            None => return Decoded::Nothing,
        };
        if head.may_hold_secrets() || (head.is_list() && !is_named) {
            return Decoded::Unread;
        }
        if tree_has_more(tree, OBJECT_VALUES) {
            return self.damage(&too_many_values(OBJECT_VALUES), head.content_kind());
        }
        // A reference to an object has a type too, and its name at the top.
        let claims_to_be_one =
            head.is_complete() && head.content_kind() != Content::Unrelated && tree.get("name").is_none();
        let with_defaults = |error| {
            let is_written = tree["metadata"]["uid"].is_null() && !variables::fields(tree).is_empty();
            if is_written { read(&head, Lenient(&variables::with_defaults(tree))) } else { Err(error) }
        };
        match read(&head, Lenient(tree)).or_else(with_defaults) {
            Ok(Some(found)) => {
                let whole = crate::policy::Whole::Tree(tree);
                hints.policies.inspect(|policies| policies.judge(&head, whole, self.object_text.line));
                found
            }
            Ok(None) if claims_to_be_one => {
                self.damage(&format!("has a {} without a name", head.kind), head.content_kind())
            }
            Err(error) if is_named || claims_to_be_one => self.damage(&wrong_value(&error), head.content_kind()),
            _ if !head.api_version.is_empty() => Decoded::Unread,
            _ => Decoded::Nothing,
        }
    }

    fn damage(&self, what: &str, content_kind: Content) -> Decoded {
        Decoded::Damage(Damage::new(self.line, what, content_kind, &self.object_text.text))
    }
}

fn is_named(tree: &Value) -> bool {
    !tree["metadata"]["name"].is_null()
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Keeps only the end of serde's message, as its start quotes the value.
fn wrong_value(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let expected = message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid "));
    let expected = match expected.map(|(_, expected)| expected) {
        Some("i32" | "i64") => "a whole number",
        Some("a sequence") => "a list",
        Some(model) if model.starts_with("struct ") => "a map",
        Some(other) => other,
        None => return "has a value that is not valid for its field".to_owned(),
    };
    format!("has another value where {expected} belongs")
}
