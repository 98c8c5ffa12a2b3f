//! Keeps environment values and arguments out of the messages that expressions make.

use super::cel::{Activation, Evaluation, Node, Value};
use crate::model::without_credentials;
use crate::text::pattern;

const MASK: &str = "***";
/// Upstream's `MaxEvaluatedMessageExpressionSizeBytes`.
const MAX_LENGTH: usize = 5 * 1024;
/// Maps whose keys are not fields, so that a label `env` is no environment.
const LABELS: &[&str] = &["labels", "matchLabels", "nodeSelector"];

// Charts and operators have their own names for these: `extraEnv`, `env_vars`, `additionalArguments`, `adminPassword`.
pattern!(
    PRIVATE_FIELD = r"(?i)env(s|iron(ment)?)?($|[^a-z]|(?-i:[A-Z])|var)|passw(or)?d|token|secret(data|value)|stringdata|(vars|variables|args|arguments|flags|opts|options|commands?|cmd|entrypoint|scripts?|headers|pass|passphrase|pwd|secrets?|credentials?|(api|access|secret|private|license)[-_]?key|last-applied-configuration)$"
);

/// `None` where the policy's fixed message has to stand in, as on the server for one that is empty, long or broken.
///
/// A credential need not look like one, and an expression can cut it up or encode it. So what is shown is the message
/// for the object with those values masked, provided that it reads like the true one around the masks.
pub(super) fn scrubbed(truth: &Value, expression: &Node, activation: &Activation<'_>) -> Option<Box<str>> {
    let truth = truth.as_str()?.trim();
    if truth.is_empty() || truth.len() > MAX_LENGTH || truth.contains('\n') {
        return None;
    }
    let object = masked("", activation.object, false);
    let old_object = if *activation.old_object == Value::Null { &Value::Null } else { &object };
    let activation = Activation { object: &object, old_object, ..*activation };
    let shown = Evaluation::new(&activation).run(expression).ok()?;
    let shown = shown.as_str()?.trim();
    is_masked_form(shown, truth).then(|| without_credentials(shown).into())
}

fn is_masked_form(shown: &str, truth: &str) -> bool {
    let Some((start, last)) = shown.rsplit_once(MASK) else { return shown == truth };
    let mut pieces = start.split(MASK);
    let rest = pieces.next().and_then(|first| truth.strip_prefix(first));
    pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

fn masked(field: &str, value: &Value, is_private: bool) -> Value {
    match value {
        Value::List(items) => {
            Value::List(items.iter().map(|item| masked_part(field, item, is_private, true)).collect())
        }
        _ => masked_part(field, value, is_private, false),
    }
}

/// All that is below a private field is private, except the names of a list's items and references to other objects.
fn masked_part(field: &str, value: &Value, is_private: bool, is_item: bool) -> Value {
    let entry = |(key, inner): &(Value, Value)| {
        let name = key.as_str().unwrap_or_default();
        let is_private = match name {
            "name" if is_item => false,
            "secretName" | "valueFrom" | "secretRef" | "configMapRef" | "seLinuxOptions" => false,
            "value" if is_item && !["sysctls", "taints", "tolerations"].contains(&field) => true,
            // A chart's values as one text.
            "values" | "valuesContent" if inner.as_str().is_some() => true,
            _ => is_private || (!LABELS.contains(&field) && PRIVATE_FIELD.is_match(name)),
        };
        (key.clone(), masked(name, inner, is_private))
    };
    match value {
        Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        Value::List(_) => masked(field, value, is_private),
        Value::String(_) | Value::Int(_) | Value::Library(_) if is_private => MASK.into(),
        _ => value.clone(),
    }
}
