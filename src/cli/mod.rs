//! Arguments, one file a command, and exit codes.

mod args;
mod completions;
mod config;
mod input;
mod interrupt;
mod manual;
mod output;
mod publish;
mod rbac;
mod render;
mod saved;
mod scan;
mod schema;
mod snapshot;
mod uids;
mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueHint};

const EXIT_CODES: &str = "\
Exit codes:
  0  the scan completed, with or without findings
  1  a finding is at or above --fail-on
  2  wrong usage, or nothing could be audited
  3  a report was written, but something could not be read";

/// A one-shot, read-only audit of a Kubernetes or OpenShift cluster, live or from a saved dump.
#[derive(Parser)]
#[command(name = "cluster-audit", version, max_term_width = 100, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// A TOML file of settings, severities and waivers; flags on the command line win
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Settings")]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Audit the current context, or saved files, folders and archives
    #[command(after_help = EXIT_CODES)]
    Scan(scan::Scan),
    /// Show the UIDs of hosted clusters by workload, with the odd ones marked
    Uids(uids::Uids),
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
    let exit = dispatch().unwrap_or_else(|error| {
        output::tell(&format!("error: {error:#}"));
        Exit::NothingAudited
    });
    ExitCode::from(exit as u8)
}

fn dispatch() -> Result<Exit> {
    let (command, policy) = config::parse_arguments()?;
    match command {
        Command::Scan(command) => command.run(&policy),
        Command::Uids(command) => command.run(),
        Command::Checks(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Render(command) => command.run(&policy),
        Command::Snapshot(command) => command.run(),
        Command::Rbac(command) => command.run(),
        Command::Schema => schema::run(),
        Command::Completions(command) => command.run(),
    }
}

#[test]
fn the_arguments_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
