//! Arguments, one file a command, and exit codes.

mod args;
mod completions;
mod input;
mod interrupt;
mod manual;
mod output;
mod publish;
mod rbac;
mod render;
mod scan;
mod snapshot;
mod uids;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    let command = Cli::parse().command;
    interrupt::watch();
    let result = match command {
        Command::Scan(command) => command.run(),
        Command::Uids(command) => command.run(),
        Command::Checks(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Snapshot(command) => command.run(),
        Command::Rbac(command) => command.run(),
        Command::Completions(command) => command.run(),
    };
    let exit = result.unwrap_or_else(|error| {
        output::tell(&format!("error: {error:#}"));
        Exit::NothingAudited
    });
    ExitCode::from(exit as u8)
}

#[test]
fn the_arguments_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
