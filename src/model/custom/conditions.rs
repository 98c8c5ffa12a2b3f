//! Reads one list of conditions. A type's words give its polarity: `Ready` is bad if false, and `Degraded` if true.

use itertools::Itertools;
use serde_json::Value;

use super::summary::{FaultLevel, StatusFault, is_outdated, text_at, time_at};
use super::words::{Stop, Words};
use crate::model::Time;

/// The types that say whether the whole resource works.
const OVERALL: &str = "available healthy ready succeeded";
/// Those that say whether its spec was taken and applied. It can work on an earlier one.
const APPLIED: &str = "accepted admitted established installed programmed reconciled resolved_refs synced valid";
/// How a type starts that stands in for those, as `ClusterAvailable` does.
const WHOLE: &str = "all app cluster deployment replicas";
/// These forbid an action, or pass a remark.
const ADVISORY: &str = "deprecated upgradable upgradeable migratable warning warnings";
/// These end a type that is bad if it is true, but name no fault in a reason.
const BAD_ENDINGS: &str = "disconnected terminal unsupported";
const PAUSED: &str = "paused hibernated hibernating hibernation";

pub(super) struct ConditionList<'a> {
    /// The last of each type, as some operators keep a history.
    conditions: Vec<Entry<'a>>,
    pub generation: i64,
}

struct Entry<'a> {
    fields: &'a Value,
    name: &'a str,
    words: Words,
    reason: Words,
    /// `None` for `Unknown`, and for whatever else an operator puts there.
    holds: Option<bool>,
}

impl<'a> ConditionList<'a> {
    /// Takes the conditions of a status or of a part of it. They may be a map by type.
    pub(super) fn of(holder: &'a Value, generation: i64) -> Self {
        let listed = holder["conditions"].as_array().into_iter().flatten();
        let mapped = holder["conditions"].as_object().into_iter().flat_map(|by_type| by_type.values());
        let latest = listed.chain(mapped).rev().filter_map(Entry::new).unique_by(|entry| entry.name);
        let mut conditions = latest.collect_vec();
        conditions.reverse();
        Self { conditions, generation }
    }

    /// `None` if no condition speaks for the whole. The most general one decides.
    pub(super) fn says_working(&self) -> Option<bool> {
        let of_type = |name| self.conditions.iter().find(|entry| entry.words.is(name));
        let overall = ["ready", "available", "healthy", "succeeded"].into_iter().find_map(of_type)?;
        Some(overall.holds == Some(true))
    }

    /// Whether the operator has declared the present spec ready, which outweighs a field that says otherwise.
    pub(super) fn is_ready_now(&self) -> bool {
        self.conditions.iter().any(|entry| entry.words.is("ready") && entry.holds == Some(true) && self.is_new(entry))
    }

    pub(super) fn is_current(&self) -> bool {
        self.conditions.iter().any(|entry| self.is_new(entry))
    }

    pub(super) fn stop(&self) -> Option<Stop> {
        let stop = |entry: &Entry<'_>| match entry.holds? {
            true if entry.says_stopped() && !entry.reason.says_failed() => {
                Some(if entry.words.ends_with("paused") { entry.words.stop_by(PAUSED) } else { Stop::Deliberate })
            }
            false if entry.is_of_the_whole() => entry.stop(),
            _ => None,
        };
        self.conditions.iter().filter_map(stop).max()
    }

    /// The times at which the conditions were written.
    pub(super) fn times(&self) -> impl Iterator<Item = Time> {
        let keys = ["lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime"];
        self.conditions.iter().flat_map(move |entry| keys.map(|key| time_at(entry.fields, &[key])))
    }

    pub(super) fn last_transition(&self) -> Time {
        self.conditions.iter().map(Entry::time).max().unwrap_or_default()
    }

    pub(super) fn faults(&self, is_working: bool) -> Vec<StatusFault> {
        let successes = self.conditions.iter().filter(|entry| entry.holds == Some(true) && entry.words.says_working());
        let last_success = successes.map(Entry::time).max().unwrap_or_default();
        let has_overall = self.says_working().is_some();
        let fault = |entry: &Entry<'_>| {
            let mut level = entry.level(is_working, has_overall).or_else(|| self.trailing_error(entry))?;
            // An operator that only appends conditions never takes a failure back.
            if entry.words.is("failed failure") && entry.time().is_set() && entry.time() < last_success {
                level = level.min(FaultLevel::Warning);
            }
            if is_outdated(entry.fields, self.generation) == Some(true) {
                level = FaultLevel::Outdated;
            }
            Some(entry.fault(level))
        };
        // Of equally grave ones, that which speaks for the whole comes first.
        self.conditions.iter().sorted_by_key(|entry| !entry.words.is(OVERALL)).filter_map(fault).collect()
    }

    fn is_new(&self, entry: &Entry<'_>) -> bool {
        is_outdated(entry.fields, self.generation) == Some(false)
    }

    /// The Machine Config Operator appends a `Failure` that is false, with the error as its message.
    fn trailing_error(&self, entry: &Entry<'_>) -> Option<FaultLevel> {
        let is_last = self.conditions.last().is_some_and(|last| last.name == entry.name);
        let is_error = entry.words.is("failure") && text_at(entry.fields, &["message"]).starts_with("Error");
        (is_last && is_error).then_some(FaultLevel::Failed)
    }
}

impl<'a> Entry<'a> {
    fn new(fields: &'a Value) -> Option<Self> {
        let name = fields["type"].as_str()?;
        let words = Words::of_key(name);
        let holds = match &fields["status"] {
            Value::Bool(holds) => Some(*holds),
            Value::String(text) => text.to_ascii_lowercase().parse().ok(),
            // Some list only the errors that hold.
            _ => (words.says_failed() && fields["message"].is_string()).then_some(true),
        };
        Some(Self { fields, name, words, reason: Words::of(text_at(fields, &["reason"])), holds })
    }

    /// Not `lastUpdateTime`, which every retry may renew.
    fn time(&self) -> Time {
        time_at(self.fields, &["lastTransitionTime"])
    }

    /// As `Paused` and `ReconciliationPaused` do, and `MonitoringDisabled` does not.
    fn says_stopped(&self) -> bool {
        self.words.is("disabled ignored stopped suspended") || self.words.ends_with(PAUSED)
    }

    fn is_of_the_whole(&self) -> bool {
        self.words.is(OVERALL) || self.words.is(APPLIED)
    }

    fn message(&self) -> Words {
        Words::of(text_at(self.fields, &["message"]))
    }

    fn stop(&self) -> Option<Stop> {
        self.reason.stop().filter(|_| !self.message().has("crashed unexpected unexpectedly"))
    }

    fn is_bad_if_true(&self) -> bool {
        let words = &self.words;
        // The controllers for AWS call an error that they will retry recoverable.
        let is_error = words.ends_with(BAD_ENDINGS) || words.is("ack_recoverable");
        !words.says_working() && (words.says_trouble() || words.denies_working() || is_error)
    }

    fn level(&self, is_working: bool, has_overall: bool) -> Option<FaultLevel> {
        let (words, reason) = (&self.words, &self.reason);
        // Knative and Cluster API mark what is no fault.
        let is_remark = self.fields["severity"] == "Info" && !words.is(OVERALL);
        let is_advice = words.has(ADVISORY) || words.is("update_available upgrade_available");
        if is_remark || is_advice {
            return None;
        }
        if let Some((stop, holds)) = self.stop().zip(self.holds) {
            let is_bad = if holds { self.is_bad_if_true() } else { self.is_of_the_whole() };
            return (stop == Stop::Doubtful && is_bad).then_some(FaultLevel::Warning);
        }
        match self.holds {
            Some(true) if self.is_bad_if_true() => Some(match () {
                () if words.denies_working() => self.unready_level(),
                () if is_working && !words.says_failed() && !words.has("degraded stalled invalid") => {
                    FaultLevel::Warning
                }
                () => FaultLevel::Failed,
            }),
            Some(true) => {
                let has_ended = self.says_stopped() || words.is("complete completed finished");
                (has_ended && reason.says_failed()).then_some(FaultLevel::Failed)
            }
            _ if self.is_bad_if_true() => None,
            Some(false) if words.is(APPLIED) || (words.is(OVERALL) && !is_working) => Some(self.unready_level()),
            Some(false) if reason.says_failed() || words.is("progressing") && reason.says_trouble() => {
                Some(FaultLevel::Failed)
            }
            Some(false) if words.is("connected reachable up_to_date") => Some(match () {
                () if has_overall || is_working => FaultLevel::Warning,
                () if words.is("up_to_date") => self.unready_level().min(FaultLevel::Waiting),
                () => self.unready_level(),
            }),
            Some(false) if is_working => (words.says_working() && reason.says_trouble()).then_some(FaultLevel::Warning),
            Some(false) if self.is_grave() => Some(FaultLevel::Failed),
            Some(false) if words.says_working() && reason.says_trouble() => Some(FaultLevel::Failed),
            Some(false) if !has_overall && words.ends_with("available ready") && words.starts_with(WHOLE) => {
                Some(self.unready_level())
            }
            Some(false) if words.says_working() || reason.says_trouble() => {
                (!has_overall || reason.says_trouble()).then_some(FaultLevel::Warning)
            }
            None if words.is("ready available healthy") && !is_working => {
                Some(self.unready_level().max(FaultLevel::Waiting))
            }
            None if words.ends_with("available") && !has_overall && !is_working => Some(FaultLevel::Waiting),
            _ => None,
        }
    }

    fn is_grave(&self) -> bool {
        self.fields["severity"] == "Error" || self.fields["severity"] == "Warning" && self.words.says_working()
    }

    /// For a condition that says that the resource is not ready.
    fn unready_level(&self) -> FaultLevel {
        let reason = &self.reason;
        let status = Words::of(text_at(self.fields, &["status"]));
        if reason.says_trouble() || status.says_trouble() || self.is_grave() || self.words.is("succeeded") {
            FaultLevel::Failed
        } else if reason.has("dependency dependencies") {
            // The fault, if there is one, is another resource's.
            FaultLevel::Warning
        } else if reason.has_phrase("not_started not_yet_started not_requested on_hold") || reason.has("approval") {
            // Nobody may have asked for it yet.
            FaultLevel::Warning
        } else if reason.says_waiting() || self.holds.is_none() || self.fields["severity"] == "Info" {
            FaultLevel::Waiting
        } else {
            FaultLevel::Unready
        }
    }

    fn names_no_cause(&self) -> bool {
        let (reason, message) = (&self.reason, self.message());
        match () {
            // A run fails when one of its steps does.
            () if reason.is("failed") && self.words.is("succeeded") => true,
            () if reason.says_trouble() && !reason.is("failed") => reason.says_down(),
            () if message.says_trouble() || message.has("expired revoked") => message.says_down(),
            () if reason.is_empty() || reason.is("failed") => message.is_vague(),
            () => reason.is_vague() || !message.is_empty() && message.is_vague(),
        }
    }

    fn fault(&self, level: FaultLevel) -> StatusFault {
        let is_about_running =
            self.words.says_down() || self.words.has("available healthy progressing ready succeeded");
        let value = match self.holds {
            Some(true) => "True",
            Some(false) => "False",
            None => text_at(self.fields, &["status"]),
        };
        StatusFault {
            level,
            steps: vec![self.name.to_owned()],
            value: value.to_owned(),
            reason: text_at(self.fields, &["reason"]).to_owned(),
            message: text_at(self.fields, &["message"]).to_owned(),
            start_time: self.time(),
            is_unspecific: is_about_running && self.names_no_cause(),
        }
    }
}
