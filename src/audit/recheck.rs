//! Whether a scan looked where an earlier finding was. Only then does its absence mean that it is resolved.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::Selection;
use crate::checks::{self, Check};
use crate::diagnosis::settings::IGNORE_TAINT;
use crate::model::Kind;
use crate::report::{CheckResult, Cluster, Finding, Status, Subject};
use crate::text::Text;

/// Stands among a check's flags if its input seems to be narrowed.
pub(super) const SELECTOR: &str = "--selector";

/// Stands in `seenOnlyIn` for all custom kinds, unless a server named them.
pub(super) const CUSTOM_RESOURCES: &str = "CustomResource";

pub(crate) struct Recheck<'a> {
    pub now: &'a Cluster,
    /// The same cluster in the baseline.
    pub before: &'a Cluster,
    selection: Selection,
    passed_over: HashSet<(&'a str, &'a Subject)>,
}

impl<'a> Recheck<'a> {
    pub(crate) fn new(now: &'a Cluster, before: &'a Cluster) -> Result<Self> {
        let passed_over =
            now.checks.iter().flat_map(|check| check.passed_over.iter().map(|subject| (&*check.id, subject)));
        Ok(Self { now, before, selection: Selection::of(&now.scope)?, passed_over: passed_over.collect() })
    }

    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        if finding.check.policy_name().is_some() {
            return self.covers_policy(finding);
        }
        let Some(check) = checks::find(&finding.check) else { return false };
        let own_kind = Kind::from_name(&finding.subject.kind).filter(|kind| check.reads.kinds().contains(kind));
        // Events come and go, so a dump without any says something only about a finding that nothing else confirms.
        let events = finding.only_in_events.then_some(Kind::Event);
        let is_seen = |group: &&[Kind]| places(finding).all(|at| group.iter().any(|kind| saw(self.now, *kind, at)));
        let has_looked =
            if check.reads.custom_resources { self.saw_custom_kind(check, &finding.subject) } else { self.ran(check) };
        has_looked
            && self.selection.includes(&finding.subject)
            && !self.passed_over.contains(&(&*check.id, &finding.subject))
            && check.reads.needs.iter().all(is_seen)
            && !own_kind.into_iter().chain(events).any(|kind| self.has_lost(kind, finding))
    }

    /// It goes by the report alone, as the policy may not be at hand.
    fn covers_policy(&self, finding @ Finding { check, subject, .. }: &Finding) -> bool {
        let is_passed_over = |subject| self.passed_over.contains(&(&**check, subject));
        let counts =
            |cluster: &Cluster| cluster.objects.keys().any(|name| name.split('.').next() == Some(&subject.kind));
        // A finding about a template may rest on its pods. Only files count the kinds that have no model.
        let mut kinds = finding.related.iter().chain([subject]).map(|each| Kind::from_name(&each.kind));
        let is_lost = |kind: Option<Kind>| {
            kind.map_or_else(|| counts(self.before) && !counts(self.now), |kind| self.has_lost(kind, finding))
        };
        // One that had objects to look at, and could not judge them all, names those.
        let has_looked = |result: &CheckResult| match result.status {
            Status::Passed | Status::Failed => true,
            Status::Skipped => result.passed_over.iter().any(|each| !each.name.is_empty()),
            Status::Incomplete => false,
        };
        self.now.result_of(check).is_some_and(has_looked)
            && self.selection.includes(subject)
            && !is_passed_over(subject)
            && !is_passed_over(&Subject { kind: subject.kind.clone(), ..Subject::default() })
            && !kinds.any(is_lost)
    }

    /// Whether further evidence that the earlier scan had, such as pods for a node, was not collected again.
    pub(crate) fn lacks_evidence(&self, finding: &Finding) -> bool {
        checks::find(&finding.check)
            .is_some_and(|check| check.reads.uses.iter().any(|kind| self.has_lost(*kind, finding)))
    }

    /// Whether no flag that adds faults was dropped, and none that takes some away was added.
    pub(crate) fn is_as_strict(&self, finding: &Finding, before: &[Text]) -> bool {
        let now = self.now.flags_of(&finding.check);
        before.iter().all(|flag| excuses(flag) || now.contains(flag))
            && now.iter().all(|flag| !excuses(flag) || before.contains(flag))
    }

    pub(crate) fn ran(&self, check: &Check) -> bool {
        match self.now.result_of(&check.id).map(|result| result.status) {
            Some(Status::Passed | Status::Failed) => true,
            Some(Status::Skipped) if check.reads.custom_resources => false,
            // With everything at hand, a check that no longer applies has nothing left to find.
            Some(Status::Skipped) => check.reads.kinds().all(|kind| !self.now.seen_only_in.contains_key(kind.name())),
            Some(Status::Incomplete) | None => false,
        }
    }

    /// One kind that is forbidden must not keep the findings about all others from being resolved.
    fn saw_custom_kind(&self, check: &Check, subject: &Subject) -> bool {
        let whole_kind = Subject { kind: subject.kind.clone(), ..Subject::default() };
        let has_kind = || self.now.objects.keys().any(|name| name.split('.').next() == Some(&subject.kind));
        let is_seen = |namespaces: &BTreeSet<String>| namespaces.contains(&subject.namespace) && has_kind();
        self.now.result_of(&check.id).is_some_and(|result| result.status != Status::Incomplete)
            && !self.passed_over.contains(&(&*check.id, &whole_kind))
            && self.now.seen_only_in.get(CUSTOM_RESOURCES).is_none_or(is_seen)
    }

    fn has_lost(&self, kind: Kind, finding: &Finding) -> bool {
        self.before.is_fully_read() && places(finding).any(|at| saw(self.before, kind, at) && !saw(self.now, kind, at))
    }
}

/// Whether the flag takes faults away.
pub(super) fn excuses(flag: &Text) -> bool {
    flag.starts_with(IGNORE_TAINT) || flag.starts_with(SELECTOR)
}

/// Its own namespace, and those that it was compared with.
fn places(finding: &Finding) -> impl Iterator<Item = &str> {
    let compared = finding.related.iter().filter(|other| other.as_ref().is(Kind::Namespace));
    compared.chain([&finding.subject]).map(Subject::effective_namespace)
}

fn saw(cluster: &Cluster, kind: Kind, namespace: &str) -> bool {
    let is_placed = (kind.is_namespaced() || kind == Kind::Namespace) && !namespace.is_empty();
    let is_left_out = kind.is_namespaced() && cluster.left_out_namespaces.contains(namespace);
    !is_left_out
        && cluster
            .seen_only_in
            .get(kind.name())
            .is_none_or(|seen| if is_placed { seen.contains(namespace) } else { !seen.is_empty() })
}
