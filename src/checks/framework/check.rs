//! What a check declares. What is fetched, `rbac`, statuses and the manual all derive from it.

use super::{Context, Draft, Outcome};
use crate::checks::policies;
use crate::diagnosis::Analysis;
use crate::diagnosis::settings::Flag;
use crate::inventory::Wanted;
use crate::model::Kind;
use crate::report::{CheckId, Severity};

pub(crate) struct Check {
    pub id: CheckId,
    /// The severity of its findings, unless one states its own.
    pub severity: Severity,
    pub reads: Reads,
    pub manual: Manual,
    /// It cannot fail: bad input is the sources' business.
    pub run: fn(&Context<'_>) -> Vec<Draft>,
}

/// Whole sentences, in Markdown that also reads as plain text.
pub(crate) struct Manual {
    /// What is reported. Its first sentence stands alone in the list of checks.
    pub finds: &'static str,
    pub why: &'static str,
    /// What a healthy cluster looks like: a ticket's "expected result".
    pub expected: &'static str,
    pub fix: &'static str,
    /// What is left out on purpose, and where the check can be wrong.
    pub limits: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) struct Reads {
    /// The check is skipped unless one kind of each group was collected. The first group leads to its subjects.
    pub needs: &'static [&'static [Kind]],
    /// Further evidence.
    pub uses: &'static [Kind],
    /// The reasons of the Warning events that it reads.
    pub events: &'static [&'static str],
    pub custom_owners: bool,
    /// Whether its subjects are custom resources of any kind.
    pub custom_resources: bool,
    /// The flags that change what it finds.
    pub flags: &'static [Flag],
}

impl Reads {
    pub(crate) const fn needs(needs: &'static [&'static [Kind]]) -> Self {
        Self { needs, uses: &[], events: &[], custom_owners: false, custom_resources: false, flags: &[] }
    }

    pub(crate) const fn uses(self, uses: &'static [Kind]) -> Self {
        Self { uses, ..self }
    }

    pub(crate) const fn events(self, events: &'static [&'static str]) -> Self {
        Self { events, ..self }
    }

    pub(crate) const fn custom_owners(self) -> Self {
        Self { custom_owners: true, ..self }
    }

    pub(crate) const fn custom_resources(self) -> Self {
        Self { custom_resources: true, ..self }
    }

    pub(crate) const fn flags(self, flags: &'static [Flag]) -> Self {
        Self { flags, ..self }
    }

    /// The kinds that it needs or uses.
    pub(crate) fn kinds(self) -> impl Iterator<Item = Kind> {
        let events = (!self.events.is_empty()).then_some(Kind::Event);
        self.needs.iter().copied().flatten().chain(self.uses).copied().chain(events)
    }
}

/// Two lists as one, for a check that reads more than a shared analysis does.
pub(crate) const fn joined<T: Copy, const LENGTH: usize>(first: &[T], second: &[T]) -> [T; LENGTH] {
    let mut all = [first[0]; LENGTH];
    let (head, tail) = all.split_at_mut(first.len());
    head.copy_from_slice(first);
    tail.copy_from_slice(second);
    all
}

impl Check {
    /// What a source has to read for these checks.
    pub(crate) fn wanted_by<'a>(checks: impl IntoIterator<Item = &'a Self>) -> Wanted {
        let mut wanted = Wanted::default();
        for Self { reads, .. } in checks {
            wanted.kinds.extend(reads.kinds());
            // The one owner that lists tolerations and has a model.
            wanted.kinds.extend(reads.custom_owners.then_some(Kind::ClusterServiceVersion));
            wanted.event_reasons.extend(reads.events);
            wanted.custom_owners |= reads.custom_owners;
            wanted.custom_resources |= reads.custom_resources;
        }
        wanted
    }

    pub(crate) fn apply<'a>(&self, analysis: &'a Analysis<'a>) -> Outcome {
        self.apply_with(analysis, |cx| {
            self.id.policy_name().map_or_else(|| (self.run)(cx), |name| policies::run(cx, name))
        })
    }

    /// With the findings that `run` gives in place of its own.
    pub(crate) fn apply_with<'a>(
        &self,
        analysis: &'a Analysis<'a>,
        run: impl FnOnce(&Context<'a>) -> Vec<Draft>,
    ) -> Outcome {
        let context = Context::new(analysis);
        let mut drafts = run(&context);
        for draft in &mut drafts {
            let severity = draft.severity.unwrap_or(self.severity);
            draft.severity = Some(draft.max_severity.map_or(severity, |max| severity.min(max)));
        }
        context.conclude(drafts)
    }
}
