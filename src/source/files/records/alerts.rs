//! Reads Prometheus' answer about its rules or alerts, and Alertmanager's list of alerts.

use std::collections::BTreeMap;
use std::io::Read;

use itertools::Itertools;
use serde::Deserialize;

use super::metadata;
use crate::model::{FiringAlert, Time};

const HOST_LABELS: [&str; 6] = ["instance", "exported_instance", "host", "hostname", "node", "nodename"];

#[derive(Deserialize)]
struct Answer {
    data: Node,
}

/// Prometheus nests alerts in rules, and those in groups.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    #[serde(alias = "groups")]
    rules: Option<Vec<Node>>,
    alerts: Option<Vec<Alert>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    labels: BTreeMap<String, String>,
    annotations: Option<BTreeMap<String, String>>,
    #[serde(default, alias = "startsAt")]
    active_at: Time,
    /// Prometheus' word for it.
    state: Option<String>,
    /// Alertmanager's.
    status: Option<AlertStatus>,
}

#[derive(Deserialize)]
struct AlertStatus {
    state: String,
}

/// Those that fire and are critical or a warning. `start` is how the text begins.
pub(crate) fn read_alerts(start: &[u8], text: impl Read) -> serde_json::Result<Vec<FiringAlert>> {
    let all = if start.trim_ascii_start().starts_with(b"[") {
        serde_json::from_reader(text)?
    } else {
        serde_json::from_reader::<_, Answer>(text)?.data.into_alerts()
    };
    let mut firing: Vec<_> = all.into_iter().filter_map(Alert::if_firing).collect();
    // Numbered among their namesakes, those of two copies of one file are the same objects.
    firing.sort_by(|a, b| (&a.alert_name, &a.message).cmp(&(&b.alert_name, &b.message)));
    for namesakes in firing.chunk_by_mut(|a, b| a.alert_name == b.alert_name) {
        for (number, alert) in namesakes.iter_mut().enumerate() {
            alert.metadata.name = format!("{}-{number}", alert.alert_name);
        }
    }
    Ok(firing)
}

impl Node {
    fn into_alerts(self) -> Vec<Alert> {
        let nested = self.rules.into_iter().flatten().flat_map(Self::into_alerts);
        self.alerts.into_iter().flatten().chain(nested).collect()
    }
}

impl Alert {
    fn if_firing(mut self) -> Option<FiringAlert> {
        let state = self.state.or(self.status.map(|status| status.state))?;
        let severity = self.labels.get("severity")?.to_ascii_lowercase();
        if !matches!((state.as_str(), severity.as_str()), ("firing" | "active", "critical" | "warning")) {
            return None;
        }
        let first = |map: &mut BTreeMap<String, String>, keys: &[&str]| {
            keys.iter().find_map(|key| map.remove(*key)).unwrap_or_default()
        };
        let mut message = first(&mut self.annotations.unwrap_or_default(), &["description", "message", "summary"]);
        // Labels are not kept, and nothing else shows redaction that a bare word is a host's name.
        let values = HOST_LABELS.iter().filter_map(|label| self.labels.get(*label)?.split(':').next());
        let is_bare = |host: &&str| !host.is_empty() && !host.contains('.');
        let is_mentioned =
            |host: &&str| message.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).contains(host);
        let notes: String =
            values.filter(is_bare).filter(is_mentioned).unique().map(|host| [" (host: ", host, ")"].concat()).collect();
        message += &notes;
        Some(FiringAlert {
            // Where a metric has a namespace of its own, `namespace` is only that of the exporter.
            metadata: metadata(first(&mut self.labels, &["exported_namespace", "namespace"]), String::new()),
            alert_name: self.labels.remove("alertname")?,
            is_critical: severity == "critical",
            active_at: self.active_at,
            message,
        })
    }
}
