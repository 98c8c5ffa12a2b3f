//! Whether a scan looked where an earlier finding was. Only then does its absence mean that it is resolved.

use std::collections::HashSet;

use anyhow::Result;

use super::Selection;
use crate::checks::{self, Check};
use crate::diagnosis::settings::IGNORE_TAINT;
use crate::model::Kind;
use crate::report::{Cluster, Finding, Status, Subject};
use crate::text::Text;

pub(crate) struct Recheck<'a> {
    now: &'a Cluster,
    /// The same cluster in the baseline.
    before: &'a Cluster,
    selection: Selection,
    /// Whether a finding stands if only further evidence, such as pods for a node, was not collected again.
    pub minds_lost_evidence: bool,
    passed_over: HashSet<(&'a str, &'a Subject)>,
}

impl<'a> Recheck<'a> {
    pub(crate) fn new(now: &'a Cluster, before: &'a Cluster) -> Result<Self> {
        let passed_over =
            now.checks.iter().flat_map(|check| check.passed_over.iter().map(|subject| (&*check.id, subject)));
        Ok(Self {
            now,
            before,
            minds_lost_evidence: true,
            selection: Selection::of(&now.scope)?,
            passed_over: passed_over.collect(),
        })
    }

    /// `flags` are those under which it was found.
    pub(crate) fn covers(&self, finding: &Finding, flags: &[Text]) -> bool {
        let Some(check) = checks::find(&finding.check) else { return false };
        // A comparison between namespaces takes the others too.
        let compared = finding.related.iter().filter(|other| other.as_ref().is(Kind::Namespace));
        self.ran(check)
            && (finding.faults.is_empty() || self.is_as_strict(check, flags))
            && self.selection.includes(&finding.subject)
            && !self.passed_over.contains(&(&*check.id, &finding.subject))
            && compared
                .chain([&finding.subject])
                .all(|place| self.has_evidence(check, finding, place.effective_namespace()))
    }

    /// No flag that adds faults was dropped, and none that takes some away was added.
    fn is_as_strict(&self, check: &Check, before: &[Text]) -> bool {
        let now = self.now.result_of(&check.id).map_or(&[][..], |result| &result.flags);
        let is_among = |flag: &Text, flags: &[Text]| flags.iter().any(|each| **each == **flag);
        let excuses = |flag: &Text| flag.starts_with(IGNORE_TAINT);
        before.iter().all(|flag| excuses(flag) || is_among(flag, now))
            && now.iter().all(|flag| !excuses(flag) || is_among(flag, before))
    }

    pub(crate) fn ran(&self, check: &Check) -> bool {
        match self.now.result_of(&check.id).map(|result| result.status) {
            Some(Status::Passed | Status::Failed) => true,
            // With everything at hand, a check that no longer applies has nothing left to find.
            Some(Status::Skipped) => check.reads.kinds().all(|kind| !self.now.seen_only_in.contains_key(kind.name())),
            Some(Status::Incomplete) | None => false,
        }
    }

    /// The scan saw the kinds that the check needs, and lost none of those that the baseline's scan had.
    fn has_evidence(&self, check: &Check, finding: &Finding, namespace: &str) -> bool {
        let sees = |kind: &Kind| saw(self.now, *kind, namespace);
        let is_lost = |kind: Kind| self.before.is_complete() && saw(self.before, kind, namespace) && !sees(&kind);
        let own_kind =
            Kind::from_name(&finding.subject.kind).filter(|kind| check.reads.kinds().any(|each| each == *kind));
        // Events come and go, so a dump without any says something only about a finding that nothing else confirms.
        let events = finding.only_in_events.then_some(Kind::Event);
        let mut evidence =
            check.reads.uses.iter().copied().filter(|_| self.minds_lost_evidence).chain(own_kind).chain(events);
        check.reads.needs.iter().all(|group| group.iter().any(sees)) && !evidence.any(is_lost)
    }
}

fn saw(cluster: &Cluster, kind: Kind, namespace: &str) -> bool {
    let is_placed = (kind.is_namespaced() || kind == Kind::Namespace) && !namespace.is_empty();
    cluster
        .seen_only_in
        .get(kind.name())
        .is_none_or(|seen| if is_placed { seen.contains(namespace) } else { !seen.is_empty() })
}
