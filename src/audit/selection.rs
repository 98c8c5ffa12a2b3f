//! Which checks and namespaces the user asked for.

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::checks::{self, Check};
use crate::model::Kind;
use crate::report::{Scope, Subject};

pub struct Selection {
    chosen_checks: GlobSet,
    skipped_checks: GlobSet,
    scope: Scope,
    namespaces: GlobSet,
    excluded_namespaces: GlobSet,
}

impl Selection {
    /// No `chosen` glob means every check.
    pub fn new(chosen: &[String], skipped: &[String], scope: Scope) -> Result<Self> {
        for pattern in chosen.iter().chain(skipped) {
            let glob = globs([pattern])?;
            ensure!(
                checks::ALL.iter().any(|check| glob.is_match(check.id)),
                "no check matches `{pattern}`; `cluster-audit checks` lists them"
            );
        }
        let selection = Self {
            chosen_checks: globs(chosen)?,
            skipped_checks: globs(skipped)?,
            namespaces: globs(&scope.namespaces)?,
            excluded_namespaces: globs(&scope.excluded_namespaces)?,
            scope,
        };
        ensure!(selection.checks().next().is_some(), "every chosen check is also skipped");
        Ok(selection)
    }

    /// Every check, in the namespaces that a report was asked for.
    pub fn of(scope: &Scope) -> Result<Self> {
        Self::new(&[], &[], scope.clone())
    }

    pub fn shows_uid_matrix(&self) -> bool {
        self.checks().any(|check| check.id.starts_with("uid-"))
    }

    pub fn shows_taint_matrix(&self) -> bool {
        self.includes_check("daemonset-untolerated")
    }

    pub fn checks(&self) -> impl Iterator<Item = &'static Check> {
        checks::ALL.iter().filter(|check| self.includes_check(check.id))
    }

    pub fn includes_check(&self, id: &str) -> bool {
        (self.chosen_checks.is_empty() || self.chosen_checks.is_match(id)) && !self.skipped_checks.is_match(id)
    }

    /// False if only namespaces are asked for, and the check's subjects are in none.
    pub fn can_report(&self, check: &Check) -> bool {
        let has_home = |kind: &Kind| kind.is_namespaced() || *kind == Kind::Namespace;
        self.namespaces.is_empty() || check.reads.needs.first().is_none_or(|subjects| subjects.iter().any(has_home))
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn includes(&self, subject: &Subject) -> bool {
        self.includes_namespace(subject.home())
    }

    /// The empty name stands for cluster-scoped objects, which naming any namespace leaves out.
    pub fn includes_namespace(&self, name: &str) -> bool {
        if name.is_empty() {
            return self.namespaces.is_empty();
        }
        (self.namespaces.is_empty() || self.namespaces.is_match(name)) && !self.excluded_namespaces.is_match(name)
    }
}

pub fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern.as_ref().trim())?);
    }
    set.build().context("the globs are too large")
}
