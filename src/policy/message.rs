//! Keeps environment values and arguments out of the messages that expressions make.

use super::cel::{Activation, Evaluation, Node, Value};
use crate::model::without_credentials;

const MASK: &str = "***";
/// Upstream's `MaxEvaluatedMessageExpressionSizeBytes`.
const MAX_LENGTH: usize = 5 * 1024;

/// `None` where the policy's fixed message has to stand in, as on the server for one that is empty, long or broken.
///
/// A credential need not look like one, and an expression can cut it up or encode it. So what is shown is the message
/// for the object with those values masked, provided that it reads like the true one around the masks.
pub(super) fn scrubbed(truth: &Value, expression: &Node, activation: &Activation<'_>) -> Option<Box<str>> {
    let truth = truth.as_str()?.trim();
    if truth.is_empty() || truth.len() > MAX_LENGTH || truth.contains('\n') {
        return None;
    }
    let object = masked("", activation.object);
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

fn masked(field: &str, value: &Value) -> Value {
    let entry = |(key, inner): &(Value, Value)| match (field, key.as_str().unwrap_or_default()) {
        ("env" | "httpHeaders", "value") | (_, "kubectl.kubernetes.io/last-applied-configuration") => {
            (key.clone(), MASK.into())
        }
        (_, name) => (key.clone(), masked(name, inner)),
    };
    match value {
        Value::String(_) if matches!(field, "args" | "command") => MASK.into(),
        Value::List(items) => Value::List(items.iter().map(|item| masked(field, item)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        _ => value.clone(),
    }
}
