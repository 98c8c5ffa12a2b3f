//! `what-if`: what a change would break, before it is made.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use crate::audit::{Input, Pipeline};
use crate::cli::args::{
    CheckArgs, ClusterArgs, ConnectionArgs, FocusArgs, GateArgs, OutputArgs, PolicyArgs, RedactArgs, ScopeArgs,
    SettingsArgs, SourceArgs,
};
use crate::cli::config::Config;
use crate::cli::outputs::Outputs;
use crate::cli::own_reports::Sort;
use crate::cli::verbs::Verb;
use crate::cli::{Exit, reporting};
use crate::diagnosis::Settings;

/// The flags that mean the same to kubectl or nothing at all, and so may also follow the verb.
const ANYWHERE: [&str; 10] =
    ["from", "kubeconfig", "context", "as", "request-timeout", "output", "report", "fail-on", "object", "finding"];
/// Those of `scan` that have no use here.
const UNUSED: [&str; 4] = ["baseline", "policy", "retire-cluster", "grace"];

#[derive(Args)]
#[command(mut_args = |arg| {
    let is_in = |flags: &[&str]| arg.get_long().is_some_and(|flag| flags.contains(&flag));
    let (is_global, is_hidden) = (is_in(&ANYWHERE), is_in(&UNUSED));
    let arg = if is_in(&["fail-on"]) { arg.help("Exit 1 on a finding at or above this severity") } else { arg };
    arg.global(is_global).hide(is_hidden)
})]
#[command(subcommand_value_name = "VERB", subcommand_help_heading = "Verbs")]
pub(crate) struct WhatIf {
    /// A dump or snapshot to try the change on, instead of the live cluster (repeatable)
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    redact: RedactArgs,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    focus: FocusArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(subcommand)]
    verb: Verb,
}

impl WhatIf {
    pub(crate) fn run(self, mut config: Config) -> Result<Exit> {
        let Self {
            from,
            connection,
            scope,
            cluster,
            redact,
            mut checks,
            focus,
            policies,
            mut settings,
            mut output,
            mut gate,
            verb,
        } = self;
        ensure!(gate.baseline.is_none(), "what-if compares before with after, and takes no --baseline");
        ensure!(
            policies.policy_paths.is_empty(),
            "what-if cannot apply policies to a change; `scan --policy` judges manifests"
        );
        ensure!(from.is_empty() || !connection.all_contexts, "--from and --all-contexts exclude each other");
        let is_piped = |paths: &[PathBuf]| paths.iter().any(|path| path == Path::new("-"));
        ensure!(!(is_piped(&from) && is_piped(verb.files())), "only one of --from and -f can read standard input");
        // As with kubectl, a namespace before the verb is the verb's too.
        let namespace = scope
            .namespaces
            .first()
            .filter(|_| scope.namespaces.len() == 1)
            .filter(|name| !name.contains(['*', '?', '[', '{']));
        let change = verb.change(namespace.cloned())?;

        // The config file's reports and baseline are those of the nightly scan, which this must not replace.
        let (reports, keep_reports) = (std::mem::take(&mut output.reports), output.keep_reports);
        config.gate.min_severity.take_if(|_| focus.is_given());
        let mut source = SourceArgs { paths: from, connection, scope, cluster, redact };
        config.fill([&mut source, &mut checks, &mut settings, &mut output, &mut gate]);
        let (output, gate) = (OutputArgs { reports, keep_reports, ..output }, GateArgs { baseline: None, ..gate });
        let input = Input::Clusters(source.source());
        let pipeline = Pipeline {
            focus: focus.focus(&mut source.scope)?,
            selection: checks.selection(&source.scope)?.for_what_if(),
            // What a change brings has no age.
            settings: Settings { max_grace: Some(0), is_for_what_if: true, ..settings.settings(&source.cluster)? },
            change: Some(change),
            redaction_key: source.redact.key()?,
            overrides: config.overrides,
            ..Pipeline::default()
        };
        reporting::run(pipeline, input, gate, &Outputs::new(&output, Sort::Findings)?, None)
    }
}
