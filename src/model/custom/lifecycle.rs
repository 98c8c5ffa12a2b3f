//! Whether a custom resource is meant to be running: it may be stopped on purpose, or be a run that ends.

use serde_json::Value;

use super::conditions::ConditionList;
use super::summary::time_at;
use super::words::Words;
use super::{Unread, fields};
use crate::model::{ObjectMeta, Time};

/// How the kinds of one-off runs end.
const RUNS: &str = "analysis backup build experiment job migration order restore run snapshot workflow";
/// And how those that repeat them start.
const SCHEDULES: &str = "cron scheduled recurring";
const END_TIMES: &[&str] = &["completionTime", "completionTimestamp", "finishedAt", "endTime", "terminationTime"];
/// The sections of a spec that speak for the whole.
const SECTIONS: &[&str] = &["job", "lifecycle", "strategy", "updateStrategy"];

pub(super) fn is_stopped_on_purpose(object: &Unread, conditions: &ConditionList<'_>) -> bool {
    let is_pause = |(key, value): (&str, &str)| value != "false" && key.contains("pause") && !key.contains("unpause");
    let sections = SECTIONS.iter().map(|section| &object.spec[section]).chain([&object.spec]);
    sections.filter_map(Value::as_object).flatten().any(|(key, value)| is_switched_off(key, value))
        || object.metadata.annotations.pairs().map(without_prefix).any(is_pause)
        || conditions.says_stopped_on_purpose()
        || fields::says_stopped_on_purpose(&object.status)
}

fn without_prefix<'a>((key, value): (&'a str, &'a str)) -> (&'a str, &'a str) {
    (key.rsplit('/').next().unwrap_or_default(), value)
}

fn is_switched_off(key: &str, value: &Value) -> bool {
    match (key, value) {
        ("disabled" | "hibernate" | "pause" | "paused" | "stopped" | "suspend" | "suspended", Value::Bool(on)) => *on,
        ("active" | "enabled" | "running", Value::Bool(on)) => !on,
        (
            "desiredPhase" | "desiredState" | "managementState" | "powerState" | "runStrategy" | "state" | "status",
            Value::String(state),
        ) => state == "Removed" || Words::of(state).says_on_purpose(),
        _ => false,
    }
}

pub(super) fn is_run(object: &Unread) -> bool {
    let kind = Words::of(&object.kind);
    let repeats = kind.has(SCHEDULES) || !object.spec["schedule"].is_null();
    !repeats && (end_time(&object.status).is_set() || kind.ends_with(RUNS) || kind.is("certificate_request"))
}

pub(super) fn end_time(status: &Value) -> Time {
    time_at(status, END_TIMES)
}

/// What the runs of one pipeline or schedule have in common: a generated name's start, or all before a timestamp.
pub(crate) fn series_of(metadata: &ObjectMeta) -> Option<&str> {
    let stem = metadata.name.trim_end_matches(|each: char| each.is_ascii_digit());
    let before_time = (metadata.name.len() - stem.len() >= 8).then_some(stem);
    Some(metadata.generate_name.as_str()).filter(|start| !start.is_empty()).or(before_time)
}
