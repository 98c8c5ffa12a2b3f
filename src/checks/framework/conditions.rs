//! Status conditions as evidence.

use super::prelude::*;

impl Draft {
    pub(crate) fn condition(self, condition: &Condition) -> Self {
        let Condition { r#type, status, reason, message, last_transition_time, .. } = condition;
        // Operators copy one error into several conditions.
        let message = self.unless_quoted(message);
        let since = last_transition_time.if_set().map(|time| text!("since {}", time));
        let said = join([Text::of(since), Text::of(reason), message].iter().filter(|part| !part.is_empty()), ": ");
        self.evidence(text!("{}={}", r#type, status), if said.is_empty() { "no reason is given".into() } else { said })
    }
}

/// Prints an object's conditions, one a line.
pub(crate) fn show_conditions(object: Ref<'_>) -> Command {
    Command::get(object)
        .words(r#"-o 'jsonpath={range .status.conditions[*]}{.type}={.status} {.reason} {.message}{"\n"}{end}'"#)
}

/// The conditions with these bad types and statuses, in that order, and whether they have outlived the grace period.
/// If any has, those that have not are left out.
pub(crate) fn bad_conditions<'a>(
    cx: &Context<'_>,
    conditions: &'a [Condition],
    bad: &[(&str, &str)],
    grace: i64,
) -> (Vec<&'a Condition>, bool) {
    let found = bad.iter().filter_map(|(name, status)| conditions.of_type(name).filter(|each| each.status == *status));
    let (lasting, young): (Vec<_>, Vec<_>) = found.partition(|each| cx.has_lasted(each.last_transition_time, grace));
    if lasting.is_empty() { (young, false) } else { (lasting, true) }
}

/// Each condition's type, as the faults of a finding.
pub(crate) fn types<'a>(conditions: impl IntoIterator<Item = &'a Condition>) -> Vec<Text> {
    conditions.into_iter().map(|condition| Text::of(&condition.r#type)).collect()
}

#[test]
fn an_error_that_several_conditions_share_is_quoted_once() {
    let condition = |name: &str| Condition { r#type: name.into(), message: "no quota".into(), ..Condition::default() };
    let draft = Draft::default().condition(&condition("Failing")).condition(&condition("Degraded"));
    assert_eq!([&*draft.evidence[0].value, &*draft.evidence[1].value], ["no quota", "with the same message"]);
}
