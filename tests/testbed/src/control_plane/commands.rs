//! Runs kubectl, a shell or the scanner against a control plane, as its administrator.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::Command;

use super::{ControlPlane, search_path};
use crate::{Run, command, wait_until};

impl ControlPlane {
    /// Any program, with this cluster's kubectl on its `PATH`, and no kubeconfig or proxy but this cluster's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", search_path()).env("HOME", self.folder()).env("KUBECONFIG", self.kubeconfig());
        command
    }

    pub fn kubectl(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        self.kubectl_stdin(args, "")
    }

    pub fn kubectl_stdin(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, stdin: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(stdin.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.command("kubectl").args(args).stdin(file).output().expect("kubectl is installed").into()
    }

    /// `kubectl apply`, which must succeed.
    #[track_caller]
    pub fn apply(&self, yaml: &str) {
        self.kubectl_stdin(["apply", "-f", "-"], yaml).exits(0);
    }

    /// Runs bash, which stops at the first failure.
    pub fn shell(&self, script: &str) -> Run {
        self.command("bash").args(["-e", "-o", "pipefail", "-c", script]).output().unwrap().into()
    }

    /// A change of roles takes a moment to reach the authoriser. `action` is such as `list pods -A`.
    #[track_caller]
    pub fn wait_for_permission(&self, user: &str, action: &str, is_allowed: bool) {
        let ask = || self.kubectl(["auth", "can-i", "--as", user].into_iter().chain(action.split(' ')));
        wait_until(&format!("the right of {user} to {action} changes"), || (ask().code == 0) == is_allowed);
    }

    /// `cluster-audit scan -o json ARGS`.
    pub fn scan(&self, args: &[&str]) -> Run {
        command(["scan", "-o", "json"]).args(args).env("KUBECONFIG", self.kubeconfig()).output().unwrap().into()
    }
}
