//! Small objects, and a folder of files to scan.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Stdio;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::Run;

pub(crate) const PASSWORD: &str = "hunter2-planted";

/// A stored object, in the core group.
pub(crate) fn object(kind: &str, namespace: &str, name: &str) -> Value {
    let mut metadata = json!({"name": name, "uid": format!("uid-{namespace}-{name}")});
    if !namespace.is_empty() {
        metadata["namespace"] = namespace.into();
    }
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})
}

pub(crate) fn pod(namespace: &str, name: &str) -> Value {
    with(object("Pod", namespace, name), json!({"spec": {"containers": [{"name": "main", "image": "app:1"}]}}))
}

/// It trips `pv-recycle-deprecated`.
pub(crate) fn volume(name: &str) -> Value {
    let spec = json!({
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/srv"},
        "persistentVolumeReclaimPolicy": "Recycle",
    });
    with(object("PersistentVolume", "", name), json!({"spec": spec}))
}

/// The value with `extra` merged into it, at any depth.
pub(crate) fn with(mut value: Value, extra: Value) -> Value {
    let Value::Object(fields) = extra else { return extra };
    for (key, field) in fields {
        value[&key] = with(value[&key].take(), field);
    }
    value
}

pub(crate) fn without_type(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    object
}

/// Its keys are in kubectl's order, which puts `kind` after `items`.
pub(crate) fn list(kind: &str, items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": kind, "metadata": {"resourceVersion": ""}})
}

pub(crate) fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

pub(crate) fn yaml(value: &Value) -> String {
    yaml_serde::to_string(value).unwrap()
}

pub(crate) fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(content.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub(crate) fn gunzip(content: &[u8]) -> String {
    let mut text = String::new();
    GzDecoder::new(content).read_to_string(&mut text).unwrap();
    text
}

/// Commands run in the folder, so paths are relative to it.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
        self
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn read(&self, path: &str) -> Vec<u8> {
        std::fs::read(self.path(path)).unwrap()
    }

    pub(crate) fn run(&self, args: &[&str]) -> Run {
        testbed::command(args).current_dir(&self.0).output().unwrap().into()
    }

    pub(crate) fn scan(&self, args: &[&str]) -> Run {
        self.run(&[&["scan", "-o", "json"], args].concat())
    }

    /// For each kind: `whole`, or the namespaces in which every object was read.
    pub(crate) fn coverage<const N: usize>(&self, path: &str, kinds: [&str; N]) -> [String; N] {
        self.run(&["snapshot", ".snapshot", path]);
        let header: Value = serde_json::from_str(gunzip(&self.read(".snapshot")).lines().nth(1).unwrap()).unwrap();
        kinds.map(|kind| match &header["coverage"]["kinds"][kind] {
            read if read["whole"] == true => "whole".to_owned(),
            read => texts(&read["namespaces"]).join(","),
        })
    }
}

/// Scans one file.
pub(crate) fn scan(name: &str, content: impl AsRef<[u8]>) -> Run {
    Folder::new().with(name, content).scan(&["--cluster-name", "test", name])
}

pub(crate) fn scan_stdin(content: &[u8]) -> Run {
    let mut command = testbed::command(["scan", "-o", "json", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(content).unwrap();
    child.wait_with_output().unwrap().into()
}

/// A field of the report's first cluster.
pub(crate) fn cluster(run: &Run, field: &str) -> Value {
    run.report()["clusters"][0][field].take()
}

/// The objects that were read and the findings, from a scan that must be complete.
#[track_caller]
pub(crate) fn outcome(run: Run) -> (Value, Value) {
    let run = run.exits(0);
    (cluster(&run, "objects"), without_locations(run.report())["findings"].take())
}

/// They are all that may differ between two forms of one dump.
pub(crate) fn without_locations(mut report: Value) -> Value {
    for list in ["findings", "pending"] {
        for finding in report[list].as_array_mut().into_iter().flatten() {
            finding.as_object_mut().unwrap().remove("location");
        }
    }
    report
}

pub(crate) fn texts(array: &Value) -> Vec<&str> {
    array.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

#[track_caller]
pub(crate) fn assert_refused(run: Run, words: &str) {
    let run = run.exits(2);
    assert!(run.stderr.contains(words) && run.stderr.lines().count() == 1, "{}", run.stderr);
}
