//! A folder to work in, and small clusters to put there.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::{Run, command, samples};

pub(crate) struct Workdir(TempDir);

impl Workdir {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    pub(crate) fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The word `DEMO` stands for the demo cluster's folder.
    pub(crate) fn run(&self, line: &str) -> Run {
        self.run_with_key(line, "")
    }

    pub(crate) fn run_with_key(&self, line: &str, key: &str) -> Run {
        self.command(line).env("CLUSTER_AUDIT_REDACT_KEY", key).output().unwrap().into()
    }

    pub(crate) fn command(&self, line: &str) -> std::process::Command {
        let words = line.split_whitespace().map(|word| if word == "DEMO" { samples("demo") } else { word.into() });
        let mut command = command(words);
        command.current_dir(self.0.path());
        command
    }
}

/// A cluster with this uid, captured on this day of December 2026, in which each `namespace/name` is a Deployment. One
/// whose name starts with `pinned` is a `node-pinned` finding.
pub(crate) fn cluster(uid: &str, day: u8, deployments: &[&str]) -> String {
    let deployment = |path: &&str| {
        let (namespace, name) = path.split_once('/').unwrap();
        let spec = if name.starts_with("pinned") { json!({"nodeName": "worker-1"}) } else { json!({}) };
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": namespace, "name": name}, "spec": {"template": {"spec": spec}}})
    };
    let mut items = vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system", "uid": uid}}),
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker-1", "creationTimestamp": format!("2026-12-{day:02}T00:00:00Z")}}),
    ];
    items.extend(deployments.iter().chain(&["kube-system/dns", "kube-public/info"]).map(deployment));
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// Each finding of a list, as its subject's name followed by the given fields.
pub(crate) fn listed(report: &Value, list: &str, fields: &[&str]) -> Vec<String> {
    let row = |finding: &Value| {
        let values = fields.iter().map(|field| &finding[field]);
        [&finding["subject"]["name"]].into_iter().chain(values).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    report[list].as_array().unwrap().iter().map(row).collect()
}

/// A table without the commands that it offers, which repeat the command line.
pub(crate) fn without_commands(table: &str) -> Vec<&str> {
    table.lines().filter(|line| !line.starts_with("  cluster-audit ")).collect()
}

/// Asserts exit 2 with nothing on standard output, and a message that has these words.
#[track_caller]
pub(crate) fn assert_refused(run: Run, words: &str) {
    let run = run.exits(2);
    assert!(run.stdout.is_empty() && run.stderr.contains(words), "{run:?}");
}
