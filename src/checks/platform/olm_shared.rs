//! OLM works on a namespace as a whole, and marks every Subscription that shares a step which has failed.

use std::collections::HashSet;

use itertools::Itertools;

use crate::checks::framework::prelude::*;

/// The Subscriptions that one failure holds up.
pub(super) struct Sharers<'a> {
    all: Vec<&'a Subscription>,
    /// Those that may have caused it.
    suspects: Vec<&'a Subscription>,
}

impl<'a> Sharers<'a> {
    /// `message` is what OLM says of the failure.
    pub(super) fn new(all: Vec<&'a Subscription>, message: &str) -> Self {
        let words: HashSet<_> = message.split([' ', '"', '/', '@', ':', ',']).filter(|word| !word.is_empty()).collect();
        let is_named = |each: &Subscription| {
            let images = ["bundle", "operator-bundle"].map(|end| format!("{}-{end}", each.spec.name));
            images.iter().chain([&each.status.current_csv]).any(|name| words.contains(name.as_str()))
        };
        // A plan that waits for approval has not been tried.
        let is_under_way = |each: &Subscription| {
            let plan = each.status.conditions.holding("InstallPlanPending");
            !each.is_settled() && plan.is_none_or(|plan| plan.reason != "RequiresApproval")
        };
        let likelihood = |each: &&Subscription| (is_named(each), is_under_way(each));
        Self { suspects: all.iter().copied().max_set_by_key(likelihood), all }
    }

    pub(super) fn culprit(&self) -> Option<&'a Subscription> {
        self.suspects.iter().copied().exactly_one().ok()
    }

    /// Names those that are held up. Without a culprit, the finding is on an object that they share.
    pub(super) fn explain(&self, draft: Draft) -> Draft {
        if let Some(culprit) = self.culprit() {
            return also_blocked(draft, culprit, &self.all);
        }
        let is_missing = self.suspects.iter().any(|each| each.status.installed_csv.is_empty());
        draft
            .severity(if is_missing { Severity::High } else { Severity::Medium })
            .remark("OLM marks all Subscriptions that share the step, so the conditions do not show which is at fault.")
            .evidence("blocked", list_some(self.all.iter().map(|each| &each.metadata.name), 10))
            .related(self.suspects.iter().map(|each| each.reference()))
    }
}

pub(super) fn also_blocked(draft: Draft, culprit: &Subscription, all: &[&Subscription]) -> Draft {
    let others = all.iter().map(|each| &each.metadata.name).filter(|name| **name != culprit.metadata.name);
    draft.evidence("also blocked", list_some(others, 10))
}
