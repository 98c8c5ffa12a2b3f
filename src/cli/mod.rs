//! Arguments, one file a command, and exit codes.

mod args;
mod commands;
mod config;
mod config_values;
mod console;
mod dated_reports;
mod destination;
mod interrupt;
mod notify;
mod outputs;
mod own_reports;
mod reporting;
mod rerun;
mod saved;
mod text_file;
mod verbs;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueHint};

use self::commands::{completions, manual, rbac, render, scan, scc, schema, snapshot, uids, what_if};
use self::config::Config;
use self::notify::{NeedsFailOn, Notifier, RawArgs};

const EXIT_CODES: &str = "\
Exit codes:
  0  the scan completed, with or without findings
  1  a finding is at or above --fail-on
  2  wrong usage, or nothing could be audited
  3  a report was written, but something could not be read";

fn scan_exit_codes() -> String {
    format!("{EXIT_CODES}, a cluster is missing, or --notify failed")
}

/// A one-shot, read-only audit of a Kubernetes or OpenShift cluster, live or from a saved dump.
#[derive(Parser)]
#[command(name = "cluster-audit", version, max_term_width = 100, after_help = scan_exit_codes())]
struct Cli {
    #[command(subcommand)]
    command: Subcommands,
    /// A TOML file of settings, severities and waivers; flags on the command line win
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Settings")]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Audit the current context, or saved files, folders and archives
    #[command(after_help = scan_exit_codes())]
    Scan(Box<scan::Scan>),
    /// Tell what a taint, drain, label, apply or delete would break, without making it
    #[command(after_help = EXIT_CODES)]
    WhatIf(Box<what_if::WhatIf>),
    /// Show the UIDs of hosted clusters by workload, with the wrong or missing ones marked
    Uids(uids::Uids),
    /// Show each OpenShift workload's SCC and UID, now and at its next start
    Scc(scc::Scc),
    /// List the checks
    Checks(manual::Checks),
    /// Print a check's manual page
    Explain(manual::Explain),
    /// Merge saved JSON reports and print them in any format
    Render(render::Render),
    /// Save just the fields that checks read, to scan later or attach to a ticket
    Snapshot(snapshot::Snapshot),
    /// Print the least ClusterRole that the chosen checks need
    Rbac(rbac::Rbac),
    /// Print the JSON Schema of the JSON report
    Schema,
    /// Print a shell completion script
    Completions(completions::Completions),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Completed = 0,
    Findings = 1,
    NothingAudited = 2,
    Incomplete = 3,
}

/// Runs the command line of this process, and returns its exit code.
#[must_use]
pub fn run() -> ExitCode {
    interrupt::watch();
    let (parsed, args) = (Cli::try_parse(), RawArgs::of_this_run());
    let config_path = match &parsed {
        Ok(cli) => cli.config.clone(),
        Err(error) if error.use_stderr() => args.value("--config").map(PathBuf::from),
        Err(help) => help.exit(),
    };
    let (config, configured) =
        config_path.map_or_else(|| (Ok(Config::default()), notify::Configured::default()), |path| Config::load(&path));
    let (notifier, usable) = match Notifier::new(&args, &configured) {
        Ok(notifier) => (notifier, Ok(())),
        Err(error) => (None, Err(error)),
    };
    let outcome = parsed.map_err(anyhow::Error::from).and_then(|cli| {
        let config = config?;
        usable?;
        dispatch(cli.command, config, notifier.as_ref())
    });
    ExitCode::from(outcome.unwrap_or_else(|error| fail(&error, &args, &configured, notifier.as_ref())) as u8)
}

fn fail(error: &anyhow::Error, args: &RawArgs, config: &notify::Configured, notifier: Option<&Notifier>) -> Exit {
    let usage = error.downcast_ref::<clap::Error>();
    let text = usage.map_or_else(|| format!("error: {error:#}"), ToString::to_string);
    let message = if usage.is_some() {
        notify::without_urls(&text).into_owned()
    } else {
        notify::without_urls_of(args, config, &text)
    };
    match usage {
        // Only clap has the colours.
        Some(usage) if message == text => drop(usage.print()),
        _ => console::tell(&message),
    }
    if let Some(notifier) = notifier.filter(|_| !error.is::<NeedsFailOn>()) {
        notifier.announce_error(&message);
    }
    Exit::NothingAudited
}

fn dispatch(command: Subcommands, config: Config, notifier: Option<&Notifier>) -> Result<Exit> {
    match command {
        Subcommands::Scan(command) => command.run(config, notifier),
        Subcommands::WhatIf(command) => command.run(config),
        Subcommands::Uids(command) => command.run(&config),
        Subcommands::Scc(command) => command.run(&config),
        Subcommands::Checks(command) => command.run(&config),
        Subcommands::Explain(command) => command.run(&config),
        Subcommands::Render(command) => command.run(config, notifier),
        Subcommands::Snapshot(command) => command.run(&config),
        Subcommands::Rbac(command) => command.run(&config),
        Subcommands::Schema => schema::run(),
        Subcommands::Completions(command) => command.run(),
    }
}

#[test]
fn the_arguments_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
