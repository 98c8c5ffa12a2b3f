//! The `${NAME}` that Flux or `envsubst` replaces before a manifest is applied.

use serde_json::Value;

/// A variable in these is a shell's, or is nothing that a check reads.
const FREE_TEXT: &[&str] = &["annotations", "args", "command", "data", "env"];

/// The names of the fields that hold one.
pub(super) fn fields(tree: &Value) -> Vec<String> {
    let mut found = Vec::new();
    add_fields(tree, "", &mut found);
    found
}

fn add_fields(value: &Value, field: &str, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.contains("${") => found.push(field.to_owned()),
        Value::Array(items) => items.iter().for_each(|item| add_fields(item, field, found)),
        Value::Object(fields) => {
            for (key, inner) in fields.iter().filter(|(key, _)| !FREE_TEXT.contains(&key.as_str())) {
                // These say nothing without the field that holds them.
                add_fields(inner, if ["name", "number"].contains(&&**key) { field } else { key }, found);
            }
        }
        _ => {}
    }
}

/// For a tree that cannot be read as it is. A field that is one variable gets its default, or is left out.
pub(super) fn with_defaults(tree: &Value) -> Value {
    let field = |(key, value): (&String, &Value)| {
        let variable = value.as_str().and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
        let value = match variable.filter(|_| !["name", "namespace", "image"].contains(&&**key)) {
            Some(variable) => variable.split_once(['=', '-'])?.1.into(),
            None => with_defaults(value),
        };
        Some((key.clone(), value))
    };
    match tree {
        Value::Array(items) => items.iter().map(with_defaults).collect(),
        Value::Object(fields) => Value::Object(fields.iter().filter_map(field).collect()),
        other => other.clone(),
    }
}
