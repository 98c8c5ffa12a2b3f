//! Which checks and namespaces the user asked for.

use anyhow::{Result, ensure};
use globset::GlobSet;

use crate::checks::{self, Check, PolicyCheck};
use crate::inventory::Wanted;
use crate::model::Kind;
use crate::policy::Policy;
use crate::report::{CheckId, Scope, Subject, globs};

/// The default is everything.
#[derive(Default)]
pub(crate) struct Selection {
    chosen_checks: GlobSet,
    skipped_checks: GlobSet,
    scope: Scope,
    namespaces: GlobSet,
    excluded_namespaces: GlobSet,
    is_for_what_if: bool,
    policies: &'static [PolicyCheck],
}

fn all_checks(policies: &'static [PolicyCheck]) -> impl Iterator<Item = &'static Check> {
    checks::ALL.iter().chain(policies.iter().map(|each| &each.check))
}

impl Selection {
    /// No `chosen` glob means every check. Which policies there are is left open, as for a saved report.
    pub(crate) fn new(chosen: &[String], skipped: &[String], scope: Scope) -> Result<Self> {
        Self::among(None, chosen, skipped, scope)
    }

    /// The same where the policies are known.
    pub(crate) fn among(
        policies: Option<&'static [PolicyCheck]>,
        chosen: &[String],
        skipped: &[String],
        scope: Scope,
    ) -> Result<Self> {
        let (is_open, policies) = (policies.is_none(), policies.unwrap_or_default());
        let is_for_policies = |pattern: &String| pattern.trim().starts_with(CheckId::POLICY_PREFIX);
        // To skip a policy that is not loaded does no harm.
        let required = chosen.iter().filter(|each| !is_open || !is_for_policies(each));
        for pattern in required.chain(skipped.iter().filter(|each| !is_for_policies(each))) {
            let glob = globs([pattern])?;
            let hint = if is_for_policies(pattern) { " with the same --policy" } else { "" };
            ensure!(
                all_checks(policies).any(|check| glob.is_match(&*check.id)),
                "no check matches `{pattern}`; `cluster-audit checks`{hint} lists them"
            );
        }
        let selection = Self {
            chosen_checks: globs(chosen)?,
            skipped_checks: globs(skipped)?,
            namespaces: globs(&scope.namespaces)?,
            excluded_namespaces: globs(&scope.excluded_namespaces)?,
            scope,
            is_for_what_if: false,
            policies,
        };
        let may_have_policies = is_open && chosen.iter().any(is_for_policies);
        ensure!(may_have_policies || selection.chosen().next().is_some(), "every chosen check is also skipped");
        Ok(selection)
    }

    pub(crate) fn for_what_if(self) -> Self {
        Self { is_for_what_if: true, ..self }
    }

    /// Every check, in the namespaces that a report was asked for.
    pub(crate) fn of(scope: &Scope) -> Result<Self> {
        Self::new(&[], &[], scope.clone())
    }

    pub(crate) fn wanted(&self) -> Wanted {
        Wanted { policies: self.policies(), ..Check::wanted_by(self.checks().filter(|check| self.can_report(check))) }
    }

    /// Whether or not they are chosen.
    pub(crate) fn loaded_policies(&self) -> Vec<&'static CheckId> {
        self.policies.iter().map(|each| &each.check.id).collect()
    }

    fn policies(&self) -> Vec<&'static Policy> {
        self.policies.iter().filter(|each| self.includes_check(&each.check.id)).map(|each| each.policy).collect()
    }

    pub(crate) fn shows_uid_matrix(&self) -> bool {
        self.checks().any(|check| check.id.starts_with("uid-"))
    }

    pub(crate) fn shows_taint_matrix(&self) -> bool {
        self.includes_check(&CheckId::DAEMONSET_UNTOLERATED)
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &'static Check> {
        // One check has nothing to say without a change, and no change tells what an operator would write.
        let suits = |check: &Check| {
            if self.is_for_what_if { !check.reads.custom_resources } else { check.id != CheckId::POD_WILL_BE_LOST }
        };
        self.chosen().filter(move |check| suits(check))
    }

    /// Those of every command.
    pub(crate) fn chosen(&self) -> impl Iterator<Item = &'static Check> {
        all_checks(self.policies).filter(|check| self.includes_check(&check.id))
    }

    pub(crate) fn has_chosen_checks(&self) -> bool {
        !self.chosen_checks.is_empty()
    }

    pub(crate) fn includes_check(&self, id: &str) -> bool {
        (self.chosen_checks.is_empty() || self.chosen_checks.is_match(id)) && !self.skipped_checks.is_match(id)
    }

    /// False if only namespaces are asked for, and the check's subjects are in none.
    pub(crate) fn can_report(&self, check: &Check) -> bool {
        let has_namespace = |kind: &Kind| kind.is_namespaced() || *kind == Kind::Namespace;
        self.namespaces.is_empty()
            || check.reads.needs.first().is_none_or(|subjects| subjects.iter().any(has_namespace))
    }

    pub(crate) fn scope(&self) -> &Scope {
        &self.scope
    }

    /// A subject without a name stands for every object of its kind, in any namespace.
    pub(crate) fn includes(&self, subject: &Subject) -> bool {
        subject.name.is_empty() || self.includes_namespace(subject.effective_namespace())
    }

    /// The empty name stands for cluster-scoped objects, which naming any namespace leaves out.
    pub(crate) fn includes_namespace(&self, name: &str) -> bool {
        if name.is_empty() {
            return self.namespaces.is_empty();
        }
        (self.namespaces.is_empty() || self.namespaces.is_match(name)) && !self.excluded_namespaces.is_match(name)
    }
}
