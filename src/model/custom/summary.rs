//! All that is kept of a custom resource's status: a few faults, scrubbed.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conditions::ConditionList;
use super::words::Stop;
use super::{Unread, exceptions, fields, lifecycle};
use crate::model::wire::is_default;
use crate::model::{Time, without_credentials};

const MAX_FAULTS: usize = 5;
/// In bytes. A message can be a whole stack trace.
const MAX_TEXT: usize = 1000;
/// The longest name of an object or a host.
const MAX_NAME: usize = 253;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StatusSummary {
    /// The gravest first.
    pub faults: Vec<StatusFault>,
    /// It runs once and ends, as a backup or a build does.
    #[serde(skip_serializing_if = "is_default")]
    pub is_run: bool,
    /// Its status says outright that it works, or has succeeded.
    #[serde(skip_serializing_if = "is_default")]
    pub is_working: bool,
    /// What a run acts on. It serves to collect the inventory, which does not keep it.
    #[serde(skip)]
    pub targets: Vec<String>,
    /// When its conditions were last written. It is not kept either.
    #[serde(skip)]
    pub newest_time: Time,
}

/// One condition or field that tells of a fault.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StatusFault {
    pub level: FaultLevel,
    /// The steps from `status` to the field. A condition's last step is its type.
    pub steps: Vec<String>,
    /// Empty where the field holds a message.
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub reason: String,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub start_time: Time,
    /// It says no more than that something does not run, which a fault of what the resource owns would explain.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unspecific: bool,
}

/// How plainly a status says that something is wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum FaultLevel {
    /// It is about an earlier generation of the spec.
    Outdated,
    /// A warning, or the fault of a part while the whole is said to work.
    #[default]
    Warning,
    /// It is not ready, and says that it is on its way.
    Waiting,
    /// It is not ready, and names no failure.
    Unready,
    Failed,
}

impl StatusSummary {
    /// `None` for what has no status, or none that is judged.
    pub(super) fn of(object: &Unread) -> Option<Self> {
        let (status, metadata) = (&object.status, &object.metadata);
        if !status.is_object() || !exceptions::has_judged_status(&object.api_version, &object.kind) {
            return None;
        }
        let conditions = ConditionList::of(status, metadata.generation);
        let is_run = lifecycle::is_run(object);
        let is_working = conditions.says_working().unwrap_or_else(|| fields::says_working(status));
        // An operator can write any time, and one in the future would make every other fault look old.
        let now = Time::from(jiff::Timestamp::now());
        let newest_time = conditions.times().filter(|time| *time <= now).max().unwrap_or_default();
        let stop = lifecycle::stop(object, &conditions);
        if stop == Some(Stop::Deliberate) || exceptions::is_unconfigured(object) {
            return Some(Self { newest_time, ..Self::default() });
        }
        let mut faults = conditions.faults(is_working);
        faults.extend(fields::faults(status, &conditions, is_working));
        if faults.iter().all(|fault| fault.level <= FaultLevel::Warning) {
            faults.extend(fields::waiting_phase(object, &conditions, is_working));
        }
        for fault in &mut faults {
            let may_be_meant = stop.is_some() && (fault.level < FaultLevel::Failed || fault.is_unspecific);
            if may_be_meant || exceptions::is_stock(object, fault) {
                fault.level = fault.level.min(FaultLevel::Warning);
            }
        }
        if is_outdated(status, metadata.generation) == Some(true) && !conditions.is_current() {
            for fault in &mut faults {
                fault.level = FaultLevel::Outdated;
            }
        }
        let (is_scaled_to_zero, has_finished) = (object.spec["replicas"] == 0, fields::says_finished(status));
        faults.retain(|fault| match fault.level {
            FaultLevel::Failed => !(is_scaled_to_zero && fault.is_unspecific),
            _ if is_scaled_to_zero || has_finished => false,
            FaultLevel::Unready => true,
            // A run takes as long as it takes.
            _ => !is_run,
        });
        // What is being deleted is not meant to be ready, but it is meant to go.
        for fault in faults.iter_mut().filter(|fault| metadata.is_terminating() && fault.level < FaultLevel::Failed) {
            fault.level = fault.level.min(FaultLevel::Warning);
            fault.start_time = fault.start_time.max(metadata.deletion_timestamp);
        }
        // The fixtures of an operator's tests have a status that no server stored.
        let is_stored = metadata.creation_timestamp.is_set() || !metadata.uid.is_empty();
        faults.retain(|fault| is_stored || fault.start_time.is_set());
        faults.sort_by_key(|fault| Reverse(fault.level));
        let end = lifecycle::end_time(status);
        for fault in &mut faults {
            fault.start_time = fault.start_time.or(end);
        }
        let targets = if is_run { lifecycle::targets(&object.spec) } else { Vec::new() };
        Some(Self { faults, is_run, is_working, targets, newest_time })
    }

    pub(super) fn scrubbed(mut self) -> Self {
        self.faults = self.faults.into_iter().unique_by(|fault| fault.steps.clone()).take(MAX_FAULTS).collect();
        for StatusFault { steps, value, reason, message, .. } in &mut self.faults {
            for text in steps.iter_mut().chain([value, reason, message]) {
                *text = shortened(&without_credentials(text)).to_owned();
            }
        }
        self
    }
}

/// Cutting between words leaves no half of a name, which redaction would not recognise.
fn shortened(text: &str) -> &str {
    if text.len() <= MAX_TEXT {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MAX_TEXT)];
    let last = |is_gap: fn(char) -> bool| start.rfind(is_gap).filter(|at| start.len() - at <= MAX_NAME + 1);
    let between_names = || last(|each| !each.is_alphanumeric() && !"-._".contains(each));
    &start[..last(char::is_whitespace).or_else(between_names).unwrap_or(start.len())]
}

/// Whether a status or condition is about an earlier spec, if it tells. Some operators count from their first success.
pub(super) fn is_outdated(holder: &Value, generation: i64) -> Option<bool> {
    let observed = holder["observedGeneration"].as_i64().filter(|observed| *observed > 0 && generation > 0)?;
    Some(observed < generation)
}

/// The first of these fields that holds text.
pub(super) fn text_at<'a>(holder: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter().filter_map(|key| holder[key].as_str()).find(|text| !text.is_empty()).unwrap_or_default()
}

pub(super) fn time_at(holder: &Value, keys: &[&str]) -> Time {
    text_at(holder, keys).parse::<jiff::Timestamp>().map(Time::from).unwrap_or_default()
}
