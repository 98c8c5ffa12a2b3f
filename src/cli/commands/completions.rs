//! `completions`: a script for the user's shell.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::{Cli, Exit, console};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<Exit> {
        // The generator panics on a failed write, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "cluster-audit", &mut script);
        console::print(|out| Ok(out.write_all(&script)?))?;
        Ok(Exit::Completed)
    }
}
