//! Whether a custom resource is meant to be running: it may be stopped on purpose, or be a run that ends.

use serde_json::Value;

use super::conditions::ConditionList;
use super::summary::time_at;
use super::words::{Stop, Words};
use super::{Unread, fields};
use crate::model::{ObjectMeta, Time};

/// How the kinds of one-off runs end.
const RUNS: &str = "analysis backup build experiment job migration order restore run snapshot workflow";
/// Words in the kinds that repeat them, or that run for good.
const LASTING: &str = "continuous cron periodic recurring scaled scheduled session stream streaming";
const STOPPING: &str = "hibernate hibernated hibernation pause paused stop stopped suspend suspended";
const END_TIMES: &[&str] = &["completionTime", "completionTimestamp", "finishedAt", "endTime", "terminationTime"];
/// The sections of a spec that speak for the whole.
const SECTIONS: &[&str] = &["job", "lifecycle", "strategy", "updateStrategy"];

pub(super) fn stop(object: &Unread, conditions: &ConditionList<'_>) -> Option<Stop> {
    let sections = SECTIONS.iter().map(|section| &object.spec[section]).chain([&object.spec]);
    if sections.filter_map(Value::as_object).flatten().any(|(key, value)| is_switched_off(key, value)) {
        return Some(Stop::Deliberate);
    }
    let annotated = object.metadata.annotations.pairs().filter_map(stop_by_annotation).max();
    annotated.max(conditions.stop()).max(fields::stop(&object.status))
}

fn stop_by_annotation((key, value): (&str, &str)) -> Option<Stop> {
    let name = Words::of_key(key);
    // Such as `stop-timeout` and `last-suspended-at`.
    let is_about_stopping = name.has("after delay grace last period policy schedule seconds timeout");
    if !name.has(STOPPING) || is_about_stopping || Words::of(value).is("0 disabled false no off") {
        return None;
    }
    // Kubeflow has its own name where others have a prefix.
    Some(if name.has_phrase("resource_stopped") { Stop::Deliberate } else { name.stop_by(STOPPING) })
}

fn is_switched_off(key: &str, value: &Value) -> bool {
    match (key, value) {
        ("active" | "enabled" | "running", Value::Bool(on)) => !on,
        (_, Value::Bool(true)) => Words::of(key).is(STOPPING) || ["disabled", "halted", "shutdown"].contains(&key),
        ("hibernation", _) => value["enabled"] == true,
        (
            "desiredPhase" | "desiredState" | "managementState" | "powerState" | "runStrategy" | "state" | "status",
            Value::String(state),
        ) => state == "Removed" || Words::of(state).says_on_purpose(),
        _ => false,
    }
}

pub(super) fn is_run(object: &Unread) -> bool {
    let kind = Words::of(&object.kind);
    let repeats = kind.has(LASTING) || ["schedule", "triggers"].iter().any(|key| !object.spec[key].is_null());
    !repeats && (end_time(&object.status).is_set() || kind.ends_with(RUNS) || kind.is("certificate_request"))
}

pub(super) fn end_time(status: &Value) -> Time {
    time_at(status, END_TIMES)
}

/// The names of what a run acts on, as in `vmiName`, `cluster.name` and `source.persistentVolumeClaimName`.
pub(super) fn targets(spec: &Value) -> Vec<String> {
    let inner = spec.as_object().into_iter().flat_map(|fields| fields.values());
    let fields = inner.chain([spec]).filter_map(Value::as_object).flatten();
    // A run's own output has a new name each time.
    let is_target = |key: &str| key == "name" || key.ends_with("Name") && !Words::of(key).has(RUNS);
    fields.filter(|(key, _)| is_target(key)).filter_map(|(_, name)| name.as_str()).map(str::to_owned).collect()
}

/// What the runs of one pipeline or schedule have in common: a generated name's start, or all before a timestamp.
pub(crate) fn series_of(metadata: &ObjectMeta) -> Option<&str> {
    let stem = metadata.name.trim_end_matches(|each: char| each.is_ascii_digit());
    let before_time = (metadata.name.len() - stem.len() >= 8).then_some(stem);
    Some(metadata.generate_name.as_str()).filter(|start| !start.is_empty()).or(before_time)
}
