//! Tells which findings a change brings, worsens and cures.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::checks::daemonset_untolerated::SURVIVORS;
use crate::diagnosis::Analysis;
use crate::model::Kind;
use crate::report::{CheckId, Finding, Report, Severity, Status, When};
use crate::text::{Text, text};
use crate::what_if::{Change, Effects};

/// The checks whose findings follow from specs. The others report what controllers and kubelets have written, which
/// for the changed cluster nobody has.
pub(super) const PREDICTIVE: [CheckId; 21] = [
    CheckId::ADMISSION_REFUSED,
    CheckId::ADMISSION_WILL_REFUSE,
    CheckId::DAEMONSET_UNTOLERATED,
    CheckId::HPA_BROKEN,
    CheckId::INGRESS_BACKEND_MISSING,
    CheckId::NODE_PINNED,
    CheckId::NODE_SELECTOR_FORBIDDEN,
    CheckId::PDB_BLOCKS_DRAIN,
    CheckId::POD_WILL_BE_LOST,
    CheckId::PV_RECYCLE_DEPRECATED,
    CheckId::ROLLOUT_STALLED,
    CheckId::ROUTE_NOT_ADMITTED,
    CheckId::SCC_DEFAULT_MODIFIED,
    CheckId::SCC_GRANTED_BROADLY,
    CheckId::SCC_WILL_CHANGE,
    CheckId::SCHEDULING_WILL_FAIL,
    CheckId::SERVICE_NO_ENDPOINTS,
    CheckId::TOLERATION_NOT_PROPAGATED,
    CheckId::UID_RANGE_OVERLAP,
    CheckId::WEBHOOK_NO_BACKEND,
    CheckId::WORKLOAD_UNAVAILABLE,
];

/// Of those, the ones that after the change report only what the simulation finds, so that their silence cures nothing.
const SIMULATED: [CheckId; 2] = [CheckId::ROLLOUT_STALLED, CheckId::WORKLOAD_UNAVAILABLE];

/// The faults that lie in wait until a pod is replaced.
const AT_RESTART: [CheckId; 3] = [CheckId::ADMISSION_REFUSED, CheckId::ADMISSION_WILL_REFUSE, CheckId::SCC_WILL_CHANGE];

pub(super) struct Comparison<'c, 'a> {
    pub change: &'c Change,
    pub effects: &'c Effects<'a>,
    /// Of the changed cluster.
    pub analysis: &'c Analysis<'a>,
}

impl Comparison<'_, '_> {
    /// Leaves the report with what the change brings, worsens and cures. Returns how many findings it does not touch.
    pub(super) fn keep_difference(&self, before: Vec<Finding>, after: &mut Report) -> usize {
        let is_cured = self.cured(&before, after);
        let earlier: HashMap<_, _> = before.iter().map(|finding| (&finding.id, finding)).collect();
        after.pending.clear();
        after.findings.retain_mut(|finding| {
            !is_cured.contains(&finding.id) && self.judge(finding, earlier.get(&finding.id).copied())
        });
        let kept: HashSet<_> = after.findings.iter().map(|finding| finding.id.clone()).collect();
        for finding in &mut after.findings {
            finding.caused_by.take_if(|cause| !kept.contains(cause));
            finding.other_causes.retain(|cause| kept.contains(cause));
        }
        let (resolved, rest): (Vec<_>, Vec<_>) = before.into_iter().partition(|finding| is_cured.contains(&finding.id));
        after.resolved = Some(resolved);
        rest.iter().filter(|finding| !kept.contains(&finding.id) && PREDICTIVE.contains(&finding.check)).count()
    }

    /// Whether the change brings the finding or makes it worse. If so, says when.
    fn judge(&self, finding: &mut Finding, before: Option<&Finding>) -> bool {
        let (check, subject, effects) = (&finding.check, finding.subject.as_ref(), self.effects);
        let is_daemon_set = *check == CheckId::DAEMONSET_UNTOLERATED;
        let is_triggered = match check {
            _ if SIMULATED.contains(check) => true,
            _ if *check == CheckId::SCC_WILL_CHANGE => effects.restarted.contains(&subject),
            _ if AT_RESTART.contains(check) => effects.refused.contains(&subject),
            _ if *check == CheckId::SCHEDULING_WILL_FAIL => effects.short.contains(&subject),
            _ if *check == CheckId::PDB_BLOCKS_DRAIN => self.change.cordons(),
            _ => is_daemon_set && effects.displaced.contains(&subject),
        };
        let is_worse = |before: &Finding| {
            finding.severity > before.severity
                || finding.extent > before.extent
                || finding.faults.iter().any(|fault| !before.faults.contains(fault))
        };
        if !is_triggered && before.is_some_and(|before| !is_worse(before)) {
            return false;
        }
        let waits = AT_RESTART.contains(check)
            || *check == CheckId::SCHEDULING_WILL_FAIL
            || (is_daemon_set && finding.evidence.iter().any(|each| each.label == SURVIVORS));
        finding.when = Some(if waits && !is_triggered { When::NextRestart } else { When::AtOnce });
        // A scan takes a cordon, or a taint whose pods are still there, to be deliberate and under watch.
        let is_by_cordon =
            self.change.cordons() && *check == CheckId::SCHEDULING_WILL_FAIL && !self.analysis.may_gain_nodes();
        let least = match (is_daemon_set, is_triggered) {
            (true, true) => Severity::High,
            _ if is_daemon_set || is_by_cordon => Severity::Medium,
            _ => Severity::Low,
        };
        finding.severity = finding.severity.max(least);
        if let Some(before) = before {
            finding.previous_severity = Some(before.severity).filter(|earlier| *earlier < finding.severity);
            let verb = if is_triggered { "triggers it" } else { "adds to it" };
            finding.message =
                text!("{} The fault is there already, and the change {}.", finding.message, Text::from(verb));
        }
        true
    }

    /// The ids of the earlier findings that the change ends, with their symptoms.
    fn cured(&self, before: &[Finding], after: &Report) -> HashSet<String> {
        if self.change.cordons() {
            return HashSet::new();
        }
        let (cluster, coverage) = (&after.clusters[0], &self.analysis.inventory.coverage);
        let ids: HashSet<_> = after.findings.iter().chain(&after.pending).map(|finding| &finding.id).collect();
        let earlier: HashSet<_> = before.iter().map(|finding| &finding.id).collect();
        let brought =
            after.findings.iter().filter(|finding| !earlier.contains(&finding.id) && finding.check.contains("-will-"));
        // A workload whose pods are now refused is no longer tried on the nodes, and is none the better for it.
        let struck: HashSet<_> = brought.map(|finding| &finding.subject).collect();
        let passed_over: HashSet<_> =
            cluster.checks.iter().flat_map(|check| check.passed_over.iter().map(|each| (&check.id, each))).collect();
        let ended: HashSet<_> = self.effects.cured.iter().map(|(check, subject)| (check, subject)).collect();
        let is_gone = |Finding { id, check, subject, .. }: &Finding| {
            let is_deleted = |kind, namespace, name| coverage.is_deleted(kind, namespace, name);
            let has_run =
                cluster.result_of(check).is_some_and(|result| matches!(result.status, Status::Passed | Status::Failed));
            Kind::from_name(&subject.kind).is_some_and(|kind| is_deleted(kind, &subject.namespace, &subject.name))
                || (!struck.contains(subject)
                    && (ended.contains(&(check, subject))
                        || (PREDICTIVE.contains(check)
                            && !SIMULATED.contains(check)
                            && has_run
                            && !ids.contains(id)
                            && !passed_over.contains(&(check, subject)))))
        };
        let symptoms =
            before.iter().filter(|each| each.other_causes.is_empty()).into_group_map_by(|each| each.caused_by.as_ref());
        // To delete what is down does not bring back what depends on it, so only pods that start cure their symptoms.
        let (mut open, others): (Vec<_>, Vec<_>) =
            before.iter().filter(|each| is_gone(each)).partition(|each| ended.contains(&(&each.check, &each.subject)));
        let mut cured = HashSet::new();
        while let Some(finding) = open.pop() {
            if cured.insert(finding.id.clone()) {
                open.extend(symptoms.get(&Some(&finding.id)).into_iter().flatten());
            }
        }
        cured.extend(others.into_iter().map(|finding| finding.id.clone()));
        cured
    }
}
