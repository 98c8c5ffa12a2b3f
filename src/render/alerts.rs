//! What every format says about the alerts that a dump recorded.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::overview::minute;
use super::phrases::{nonzero_counts, prefixed};
use crate::report::{Alert, AlertSeverity, Report};
use crate::text::{count, list_some};

pub(crate) const TITLE: &str = "Firing alerts";
pub(crate) const MEANING: &str = "from the cluster's own monitoring, and not counted as findings";

/// The alerts of one name and severity.
pub(crate) struct AlertGroup<'a> {
    pub severity: AlertSeverity,
    pub name: &'a str,
    /// Each with its cluster, if the report has several.
    alerts: Vec<(Option<&'a str>, &'a Alert)>,
}

/// Worst first.
pub(crate) fn groups(report: &Report) -> Vec<AlertGroup<'_>> {
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for cluster in &report.clusters {
        let place = (report.clusters.len() > 1).then_some(cluster.name.as_str());
        for alert in &cluster.alerts {
            by_name.entry((alert.severity, alert.name.as_str())).or_default().push((place, alert));
        }
    }
    by_name.into_iter().map(|((severity, name), alerts)| AlertGroup { severity, name, alerts }).collect()
}

/// "1 critical, 8 warning".
pub(crate) fn counts(groups: &[AlertGroup<'_>]) -> String {
    let number = |level| groups.iter().filter(|group| group.severity == level).map(|group| group.alerts.len()).sum();
    nonzero_counts([(number(AlertSeverity::Critical), "critical"), (number(AlertSeverity::Warning), "warning")], ", ")
}

impl AlertGroup<'_> {
    /// "6 alerts, in shop, since 2026-12-01 08:00 UTC", as far as it is known.
    pub(crate) fn extent(&self) -> String {
        let alerts = self.alerts.iter().map(|(_, alert)| alert);
        let namespaces = alerts.clone().map(|alert| &alert.namespace).filter(|name| !name.is_empty()).unique();
        let clusters = self.alerts.iter().filter_map(|(cluster, _)| *cluster).unique();
        let parts = [
            if self.alerts.len() > 1 { count(self.alerts.len(), "alert").into() } else { String::new() },
            prefixed("in ", &list_some(namespaces, 3)),
            prefixed("on ", &list_some(clusters, 3)),
            prefixed("since ", &alerts.filter_map(|alert| alert.since).min().map(minute).unwrap_or_default()),
        ];
        parts.iter().filter(|part| !part.is_empty()).join(", ")
    }

    /// Each different one, cut to about `length` bytes.
    pub(crate) fn messages(&self, length: usize) -> impl Iterator<Item = String> {
        let messages = self.alerts.iter().map(|(_, alert)| alert.message.as_str()).filter(|text| !text.is_empty());
        messages.unique().map(move |message| {
            let start = &message[..message.floor_char_boundary(length)];
            if start == message {
                message.to_owned()
            } else {
                format!("{} …", start.rsplit_once(' ').map_or(start, |(words, _)| words))
            }
        })
    }

    /// All of it in a line, with the first message.
    pub(crate) fn line(&self, length: usize) -> String {
        let message = prefixed(": ", &self.messages(length).next().unwrap_or_default());
        format!("[{}] {}{}{message}", self.severity, self.name, prefixed(", ", &self.extent()))
    }
}
