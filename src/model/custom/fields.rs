//! Reads the rest of a status: phases and states, error fields, flags, and the same in its parts.

use serde_json::Value;

use super::conditions::ConditionList;
use super::summary::{FaultLevel, StatusFault, text_at, time_at};
use super::words::{Stop, Words};
use super::{Unread, exceptions};

const MAX_DEPTH: usize = 4;
/// The fields that give the state of the whole.
const MAIN_STATES: &[&str] = &["phase", "state", "status", "printableStatus"];
/// How the name of any field that gives a state ends.
const STATE: &str = "compliant health phase result robustness state status";
/// Sections that tell of the past, or that copy what is not the operator's to judge.
const NOT_ITS_STATE: &str = "annotations attempts conditions config configuration data events failures history inventory \
    labels manifest measurements outputs parameters previous settings spec template values";
/// What is ready and what should be. A rollout leaves some of these ready.
const REPLICA_COUNTS: &[(&str, &str)] = &[("readyReplicas", "replicas"), ("numberReady", "desiredNumberScheduled")];
/// A status with one of these counts ready replicas too. `replicas` alone may be there only for scaling.
const OTHER_COUNTS: &[&str] = &["fullyLabeledReplicas", "updatedReplicas"];
/// The phases of what has never worked yet.
const FIRST_PHASES: &str = "creating initializing installing provisioning";
/// What is healthy and what should be.
const HEALTH_COUNT: (&str, &str) = ("currentHealthy", "expectedMachines");

/// Whether its phase or a flag says that the resource works, or has succeeded.
pub(super) fn says_working(status: &Value) -> bool {
    match text_at(status, MAIN_STATES) {
        "" if status["health"]["status"] == "Healthy" => true,
        "" => ["ready", "readyToUse", "healthy"].iter().any(|flag| status[flag] == true),
        state => Words::of(state).says_good_state(),
    }
}

pub(super) fn says_finished(status: &Value) -> bool {
    Words::of(text_at(status, MAIN_STATES)).is("completed succeeded")
}

pub(super) fn stop(status: &Value) -> Option<Stop> {
    Words::of(text_at(status, MAIN_STATES)).stop()
}

/// A phase that should pass. Few say since when, so one that a working resource may go through is only a warning.
pub(super) fn waiting_phase(object: &Unread, conditions: &ConditionList<'_>, is_working: bool) -> Option<StatusFault> {
    let status = &object.status;
    let (key, phase) = MAIN_STATES.iter().find_map(|key| Some((*key, status[key].as_str()?)))?;
    let (words, is_unfinished) = (Words::of(phase), exceptions::is_unfinished(object));
    if !is_unfinished && (is_working || !words.says_waiting()) {
        return None;
    }
    let mut fault = described(phase, status, FaultLevel::Warning);
    let why = Words::of(text_at(status, &["message", "reason"]));
    let is_held_up =
        words.is("pending waiting") && !why.is_empty() && !why.has("approval queue queued schedule window");
    if is_unfinished || words.is(FIRST_PHASES) || is_held_up {
        fault.level = FaultLevel::Waiting;
    }
    let start_time = fault.start_time.or(time_at(status, &["lastUpdated"])).or(conditions.last_transition());
    Some(StatusFault { steps: vec![key.to_owned()], start_time, is_unspecific: why.is_vague(), ..fault })
}

pub(super) fn faults(status: &Value, conditions: &ConditionList<'_>, is_working: bool) -> Vec<StatusFault> {
    let mut walk = Walk { conditions, is_working, steps: Vec::new(), faults: Vec::new() };
    walk.section(status, 0);
    let empty = REPLICA_COUNTS.iter().filter(|(ready, _)| status[ready] == 0 && !is_working);
    for (ready, wanted) in empty.chain([&HEALTH_COUNT]) {
        if let Some(number) = status[ready].as_i64().filter(|number| Some(*number) < status[wanted].as_i64()) {
            let (steps, value) = (vec![(*ready).to_owned()], number.to_string());
            walk.faults.push(StatusFault { steps, value, is_unspecific: true, ..StatusFault::default() });
        }
    }
    // The fields of the whole come before those of its parts.
    walk.faults.sort_by_key(|fault| fault.steps.len());
    walk.faults
}

struct Walk<'a> {
    conditions: &'a ConditionList<'a>,
    is_working: bool,
    steps: Vec<&'a str>,
    faults: Vec<StatusFault>,
}

impl<'a> Walk<'a> {
    fn section(&mut self, section: &'a Value, depth: usize) {
        if !self.is_working && omits_ready_replicas(section) {
            let (steps, value) = (vec!["readyReplicas".to_owned()], "0".to_owned());
            self.add(StatusFault { steps, value, is_unspecific: true, ..StatusFault::default() });
        }
        for (key, value) in section.as_object().into_iter().flatten() {
            // Most fields are numbers, and by itself none tells of a fault.
            if value.is_number() || value.is_null() {
                continue;
            }
            let words = Words::of_key(key);
            self.steps.push(key);
            let found = state(&words, value, section).or_else(|| error(&words, value)).or_else(|| flag(&words, value));
            let found = found.or_else(|| error_among_messages(&words, value));
            if let Some(fault) = found {
                let level = fault.level.min(self.ceiling(key, &words, depth));
                self.add(StatusFault { level, ..fault });
            } else if depth < MAX_DEPTH && !value.is_string() && !words.has(NOT_ITS_STATE) && !words.is("at_provider") {
                self.parts(value, depth + 1);
            }
            self.steps.pop();
        }
    }

    fn parts(&mut self, value: &'a Value, depth: usize) {
        let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for part in parts.iter().filter(|part| part.is_object()) {
            let name = part["name"].as_str().filter(|_| value.is_array());
            self.steps.extend(name);
            let conditions = ConditionList::of(part, self.conditions.generation);
            let faults = conditions.faults(conditions.says_working() == Some(true));
            // A part's old conditions stay behind when the spec no longer has that part.
            for fault in faults.into_iter().filter(|fault| fault.level > FaultLevel::Waiting) {
                // One of many parts that did not do some task, as a collector that gathered nothing, is not the whole.
                let is_aside =
                    value.is_array() && !fault.steps.iter().any(|name| is_about_health(&Words::of_key(name)));
                let level = if self.is_working || is_aside { FaultLevel::Warning } else { fault.level };
                self.add(StatusFault { level, ..fault });
            }
            self.section(part, depth);
            name.inspect(|_| _ = self.steps.pop());
        }
    }

    /// While the whole is said to work, only its own phase or health can say that it has failed.
    fn ceiling(&self, key: &str, words: &Words, depth: usize) -> FaultLevel {
        let is_main = depth == 0 && MAIN_STATES.contains(&key) && !self.conditions.is_ready_now();
        let is_health = depth <= 1 && words.has("health healthy robustness");
        let is_of_the_past = words.starts_with("last") && words.ends_with("error errors failure message reason");
        if (self.is_working && !is_main && !is_health) || is_of_the_past {
            FaultLevel::Warning
        } else {
            FaultLevel::Failed
        }
    }

    fn add(&mut self, mut fault: StatusFault) {
        // A key or a name can be any text, and only what looks like a name is kept.
        let steps = self.steps.iter().filter(|step| is_identifier(step));
        fault.steps.splice(..0, steps.map(|step| (*step).to_owned()));
        self.faults.push(fault);
    }
}

fn is_about_health(name: &Words) -> bool {
    name.says_working() || name.says_trouble() || name.denies_working() || name.ends_with("applied deployed installed")
}

/// Go leaves out a count of zero.
fn omits_ready_replicas(section: &Value) -> bool {
    let mut keys = section.as_object().into_iter().flat_map(|fields| fields.keys());
    section["replicas"].as_i64() > Some(0)
        && OTHER_COUNTS.iter().any(|count| section[count].is_number())
        && !keys.any(|key| Words::of(key).has("available ready"))
}

fn is_identifier(text: &str) -> bool {
    text.len() <= 63 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
}

fn state(key: &Words, value: &Value, section: &Value) -> Option<StatusFault> {
    let text = value.as_str().filter(|_| key.ends_with(STATE) && !key.starts_with("desired previous target"))?;
    let words = Words::of(text);
    let level = match () {
        () if words.says_on_purpose() => return None,
        () if words.says_trouble() && !words.says_waiting() || words.says_failed() => FaultLevel::Failed,
        () if words.denies_working() => FaultLevel::Unready,
        () if words.says_trouble() || words.has("warn warning yellow") => FaultLevel::Warning,
        () => return None,
    };
    Some(StatusFault { is_unspecific: words.says_down(), ..described(text, section, level) })
}

/// A state, with what the fields beside it say of it.
fn described(text: &str, section: &Value, level: FaultLevel) -> StatusFault {
    // Some put a whole sentence there.
    let (value, message) = match text {
        _ if is_identifier(text) => (text, text_at(section, &["message", "description", "phaseReason", "lastMessage"])),
        _ => ("", text),
    };
    StatusFault {
        level,
        value: value.to_owned(),
        reason: text_at(section, &["reason", "errorReason", "failureReason"]).to_owned(),
        message: message.to_owned(),
        start_time: time_at(section, &["lastTransitionTime"]),
        ..StatusFault::default()
    }
}

/// A field such as `error`, `failureMessage` or `validationErrors`, with text, an object or a list of either.
fn error(key: &Words, value: &Value) -> Option<StatusFault> {
    let is_described = key.has("err error failure") && key.ends_with("description details message msg reason");
    let is_setting = key.has_phrase("on_err on_failure") || key.starts_with("allow ignore max");
    if is_setting || !is_described && !key.ends_with("error errors") {
        return None;
    }
    let first = value.as_array().map_or(Some(value), |errors| errors.first())?;
    let message = first.as_str().unwrap_or_else(|| text_at(first, &["message", "description"]));
    let is_none =
        message.is_empty() || Words::of(message).is("0 disabled enabled false nil no_error no_errors none null");
    (!is_none).then(|| StatusFault { level: FaultLevel::Failed, message: message.to_owned(), ..StatusFault::default() })
}

/// A list of messages, each with its level.
fn error_among_messages(key: &Words, value: &Value) -> Option<StatusFault> {
    let messages = value.as_array().filter(|_| key.ends_with("diagnostics issues messages problems"))?;
    let error =
        messages.iter().find(|each| Words::of(text_at(each, &["level", "severity", "type"])).is("error fatal"))?;
    Some(StatusFault {
        level: FaultLevel::Failed,
        reason: text_at(error, &["reason", "code"]).to_owned() + text_at(&error["type"], &["name", "code"]),
        message: text_at(error, &["message", "description"]).to_owned(),
        ..StatusFault::default()
    })
}

fn flag(key: &Words, value: &Value) -> Option<StatusFault> {
    let (level, is_unspecific) = match value {
        Value::Bool(true) if key.is("failed") => (FaultLevel::Failed, false),
        Value::Bool(false) if key.is("healthy") => (FaultLevel::Unready, true),
        Value::Bool(false) if key.is("pass success") => (FaultLevel::Warning, false),
        Value::String(ratio) if key.ends_with("ready replicas") && is_none_of_some(ratio) => {
            (FaultLevel::Warning, true)
        }
        _ => return None,
    };
    let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Some(StatusFault { level, value, is_unspecific, ..StatusFault::default() })
}

/// Such as `0/3`.
fn is_none_of_some(ratio: &str) -> bool {
    ratio.strip_prefix("0/").and_then(|wanted| wanted.parse::<u32>().ok()) > Some(0)
}
