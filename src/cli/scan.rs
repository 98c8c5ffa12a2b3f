//! `scan`: the main job.

use anyhow::{Result, ensure};
use clap::Args;

use super::Exit;
use super::args::{CheckArgs, OutputArgs, PolicyArgs, VerdictArgs};
use super::input::Input;
use super::verdict::Verdict;
use crate::audit::{Plan, Policy};
use crate::redact::Key;

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

impl Scan {
    pub fn plan(&self) -> Result<Plan> {
        Ok(Plan {
            selection: self.checks.selection(&self.input.scope)?,
            settings: self.policy.settings(&self.input.cluster)?,
            lists_pods: false,
        })
    }

    pub fn run(self, policy: &Policy) -> Result<Exit> {
        let (plan, key) = (self.plan()?, self.input.redaction_key()?);
        ensure!(
            self.verdict.baseline.is_none() || key.as_ref().is_none_or(|key| key.is_stable),
            "--redact with --baseline needs the same key in every run: set {}",
            Key::VARIABLE
        );
        let verdict = Verdict::new(&self.output, self.verdict)?;
        self.input.protect(|path| verdict.outlets.harms(path))?;
        let mut audit = self.input.audit(&plan)?;
        // Waivers go by the real names, and the baseline by the pseudonyms.
        policy.apply(&mut audit.report, jiff::Zoned::now().date(), key.is_some())?;
        verdict.deliver(audit.redacted(key.as_ref())?)
    }
}
