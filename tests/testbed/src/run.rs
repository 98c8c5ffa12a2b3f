//! Runs the real binary, cut off from the user's clusters and settings.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The binary, with an empty environment and no home, so that it finds no kubeconfig but one that it is given.
pub fn command(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let binary = std::env::var_os("CARGO_BIN_EXE_cluster-audit").expect("only integration tests have the binary");
    let mut command = Command::new(binary);
    command
        .arg0("cluster-audit")
        .env_clear()
        .env("HOME", "/nonexistent")
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .args(args);
    command
}

pub fn run(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
    command(args).output().unwrap().into()
}

/// A path under `samples/`.
pub fn samples(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("samples").join(name)
}

#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        self
    }

    /// What `-o json` printed.
    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    /// The findings of a JSON report, as `check Kind namespace/name`, sorted.
    #[track_caller]
    pub fn rows(&self) -> Vec<String> {
        let row = |finding: &Value| {
            let field = |path| finding.pointer(path).and_then(Value::as_str).unwrap_or_default();
            let [check, kind, namespace, name] =
                ["/check", "/subject/kind", "/subject/namespace", "/subject/name"].map(field);
            format!("{check} {kind} {namespace}/{name}")
        };
        let mut rows: Vec<_> = self.report()["findings"].as_array().unwrap().iter().map(row).collect();
        rows.sort();
        rows
    }

    /// The status of a check in the first cluster of a JSON report, and its reason.
    #[track_caller]
    pub fn status(&self, check: &str) -> (String, String) {
        let report = self.report();
        let entry =
            report["clusters"][0]["checks"].as_array().unwrap().iter().find(|each| each["id"] == check).unwrap();
        let text = |key: &str| entry[key].as_str().unwrap_or_default().to_owned();
        (text("status"), text("reason"))
    }
}
