//! What the cluster's own monitoring said when a dump was made.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::FiringAlert;
use crate::text::Text;

/// An alert that was firing. It is no finding, and changes no exit code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Alert {
    pub severity: AlertSeverity,
    pub name: String,
    /// Absent if the alert names none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// Its description, or else its summary.
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, derive_more::Display,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AlertSeverity {
    #[display("critical")]
    Critical,
    #[display("warning")]
    Warning,
}

impl From<&FiringAlert> for Alert {
    fn from(alert: &FiringAlert) -> Self {
        Self {
            severity: if alert.is_critical { AlertSeverity::Critical } else { AlertSeverity::Warning },
            name: alert.alert_name.clone(),
            namespace: alert.metadata.namespace.clone(),
            message: Text::of(alert.message.trim()).into(),
            since: alert.active_at.timestamp(),
        }
    }
}
