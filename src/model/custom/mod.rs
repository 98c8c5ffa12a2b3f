//! Objects of kinds that have no model: their identity, owners and tolerations, and what their status reports as wrong.
//!
//! A status can hold anything, so it is read by convention as it arrives, and only the faults are kept.

mod conditions;
mod exceptions;
mod fields;
mod lifecycle;
mod summary;
#[cfg(test)]
mod test_conventions;
mod tolerations;
mod words;

pub(crate) use exceptions::{has_judged_status, is_built_in};
pub(crate) use lifecycle::series_of;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
pub(crate) use summary::{FaultLevel, StatusFault, StatusSummary};
pub(crate) use tolerations::*;

use super::wire::{is_default, null_as_default};
use super::{ObjectMeta, Ref, api_group};

/// An object of any other kind. It may turn out to own a workload, or to have failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "Unread")]
pub(crate) struct Custom {
    pub api_version: String,
    pub kind: String,
    pub metadata: ObjectMeta,
    #[serde(rename = "spec", skip_serializing_if = "is_default")]
    pub tolerations: SpecTolerations,
    /// `None` if it has no status that is judged. In an inventory, only one with faults has it.
    #[serde(rename = "statusSummary", skip_serializing_if = "is_default")]
    pub summary: Option<StatusSummary>,
}

/// A custom resource as a server or a snapshot has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Unread {
    #[serde(deserialize_with = "null_as_default")]
    api_version: String,
    #[serde(deserialize_with = "null_as_default")]
    kind: String,
    #[serde(deserialize_with = "null_as_default")]
    metadata: ObjectMeta,
    spec: Value,
    status: Value,
    status_summary: Option<StatusSummary>,
}

impl From<Unread> for Custom {
    fn from(object: Unread) -> Self {
        let summary = StatusSummary::of(&object).or(object.status_summary).map(StatusSummary::scrubbed);
        let Unread { api_version, kind, metadata, spec, .. } = object;
        Self { api_version, kind, metadata, tolerations: spec.into(), summary }
    }
}

impl Custom {
    /// For an item of a list, which need not repeat its type.
    pub(crate) fn read<'de, D: Deserializer<'de>>(api_version: &str, kind: &str, input: D) -> Result<Self, D::Error> {
        Ok(Unread { api_version: api_version.into(), kind: kind.into(), ..Unread::deserialize(input)? }.into())
    }

    pub(crate) fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    pub(crate) fn reference(&self) -> Ref<'_> {
        Ref { namespace: &self.metadata.namespace, kind: &self.kind, name: &self.metadata.name }
    }

    /// The gravest first.
    pub(crate) fn faults(&self) -> &[StatusFault] {
        self.summary.as_ref().map_or(&[], |summary| &summary.faults)
    }
}
