//! Finds what a baseline said of the same check and subject.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::model::Ref;
use crate::report::{Finding, Report};
use crate::text::pattern;

pattern!(PSEUDONYM = r"[a-z]+-[0-9a-f]{10}(?:\.example)?");

/// So many subjects of one check, kind and namespace are compared by the shape of their names.
const MAX_COMPARED: usize = 100;

pub(super) struct EarlierFindings {
    /// Those that were taken leave a gap. A map that held them would be a second, larger copy.
    findings: Vec<Option<Finding>>,
    positions: HashMap<String, usize>,
    /// The first release derived the ids of a redacted report from its pseudonyms, of which it had fewer. These are the
    /// ids by pseudonym, and then those of the first release by all but the name.
    ids_by_pseudonym: HashMap<String, String>,
    ids_by_place: HashMap<String, Vec<String>>,
    /// The ids of those that have a variant, by the id that they would have without.
    variants: HashMap<String, Vec<String>>,
}

impl EarlierFindings {
    pub(super) fn new(findings: Vec<Finding>, report: &Report) -> Self {
        let now = report.findings.iter().chain(&report.waived).filter(|_| report.redaction.is_some());
        let unchanged: HashSet<_> = now.map(|finding| id_as(finding, &finding.subject.name)).collect();
        let (mut ids_by_pseudonym, mut ids_by_place) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for finding in findings.iter().filter(|_| report.redaction.is_some()) {
            ids_by_pseudonym.insert(id_as(finding, &finding.subject.name), finding.id.clone());
            ids_by_place.entry(id_as(finding, "")).or_default().extend(
                (finding.name_digest.is_none() && !unchanged.contains(&finding.id)).then(|| finding.id.clone()),
            );
        }
        let variants = findings.iter().filter(|finding| !finding.variant.is_empty());
        let variants = variants.map(|each| (each.id_without_variant(&each.cluster), each.id.clone())).into_group_map();
        let positions = findings.iter().enumerate().map(|(position, each)| (each.id.clone(), position)).collect();
        Self { findings: findings.into_iter().map(Some).collect(), positions, ids_by_pseudonym, ids_by_place, variants }
    }

    pub(super) fn take(&mut self, finding: &Finding) -> Option<Finding> {
        let name = &finding.subject.name;
        self.remove(&finding.id).or_else(|| self.take_of_same_file(finding)).or_else(|| {
            let is_less_redacted = |id: &&String| self.get(id).is_some_and(|old| hides_more(name, &old.subject.name));
            let alike = || self.ids_by_place.get(&id_as(finding, ""))?.iter().take(MAX_COMPARED).find(is_less_redacted);
            let id = self.ids_by_pseudonym.get(&id_as(finding, name)).or_else(alike)?;
            self.get(id).filter(|old| is_of_same_file(old, finding))?;
            self.remove(&id.clone())
        })
    }

    /// A finding gains its variant with the second manifest of its subject, and loses it with that.
    fn take_of_same_file(&mut self, finding: &Finding) -> Option<Finding> {
        let bare = finding.id_without_variant(&finding.cluster);
        let ids = if finding.variant.is_empty() { self.variants.get(&bare)? } else { std::slice::from_ref(&bare) };
        let id = ids.iter().find(|id| self.get(id).is_some_and(|old| is_of_same_file(old, finding)))?;
        self.remove(&id.clone())
    }

    pub(super) fn into_rest(self) -> impl Iterator<Item = Finding> {
        let mut findings = self.findings;
        self.positions.into_values().sorted_unstable().filter_map(move |position| findings[position].take())
    }

    fn get(&self, id: &str) -> Option<&Finding> {
        self.findings[*self.positions.get(id)?].as_ref()
    }

    fn remove(&mut self, id: &str) -> Option<Finding> {
        self.findings[*self.positions.get(id)?].take()
    }
}

/// Earlier releases recorded no location, and a checkout can move.
fn is_of_same_file(old: &Finding, new: &Finding) -> bool {
    let Some((before, now)) = old.location.as_ref().zip(new.location.as_ref()) else { return true };
    let ends_with = |path: &str, variant: &str| !variant.is_empty() && std::path::Path::new(path).ends_with(variant);
    old.variant == new.variant
        || before.path == now.path
        || ends_with(&before.path, &new.variant)
        || ends_with(&now.path, &old.variant)
}

fn id_as(finding: &Finding, name: &str) -> String {
    Finding::id_of(&finding.cluster, &finding.check, Ref { name, ..finding.subject.as_ref() })
}

/// Whether `new` can be `old` with one more part replaced.
fn hides_more(new: &str, old: &str) -> bool {
    PSEUDONYM.find_iter(new).any(|found| {
        let hidden = old.strip_prefix(&new[..found.start()]).and_then(|rest| rest.strip_suffix(&new[found.end()..]));
        hidden.is_some_and(|hidden| !hidden.is_empty() && !PSEUDONYM.is_match(hidden))
    })
}

#[test]
fn a_name_is_recognised_with_one_more_pseudonym_and_not_with_another() {
    assert!(hides_more("pull-host-0123456789", "pull-proxy"));
    assert!(!hides_more("pull-host-0123456789", "push-proxy"));
    assert!(!hides_more("node-0123456789", "node-abcdef0123"));
}
