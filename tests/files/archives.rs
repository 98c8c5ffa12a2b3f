//! Archives and compression, and their limits.

use std::io::{Cursor, Write};

use lzma_rust2::{XzOptions, XzWriter};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{
    Folder, assert_refused, cluster, gzip, outcome, pod, pretty, scan, scan_stdin, texts, volume, yaml,
};

pub(crate) fn tar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(crate) fn zip(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive.start_file(path.as_str(), SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub(crate) fn xz(content: &[u8]) -> Vec<u8> {
    let mut packer = XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap();
    packer.write_all(content).unwrap();
    packer.finish().unwrap()
}

#[test]
fn every_packing_is_known_by_its_content() {
    let (first, second) = (pretty(&volume("old")), pretty(&pod("shop", "web")));
    let files = [
        ("d/volume.json".to_owned(), first.clone().into()),
        ("d/pod.json.gz".to_owned(), gzip(&second)),
        ("d/audit.log.gz".to_owned(), b"\x1f\x8b never opened".into()),
        ("__MACOSX/d/._pod.json".to_owned(), b"{\"apiVersion\": \0".into()),
    ];
    let expected = outcome(scan("dump", format!("{first}{second}")));
    assert_eq!(expected.0, json!({"PersistentVolume": 1, "Pod": 1}));
    let packings = [
        tar(&files),
        gzip(tar(&files)),
        xz(&tar(&files)),
        zip(&files),
        [gzip(&first), gzip(&second)].concat(),
        zip(&[("case\\dump.tgz".to_owned(), gzip(tar(&files)))]),
        tar(&[("dump.zip".to_owned(), zip(&files))]),
    ];
    for packed in packings {
        assert_eq!(outcome(scan("dump", &packed)), expected);
        assert_eq!(outcome(scan_stdin(&packed)).0, expected.0);
    }
}

#[test]
fn links_are_not_followed_and_nothing_is_extracted() {
    let folder = Folder::new().with("outside.yaml", yaml(&volume("outside")));
    let mut archive = tar::Builder::new(Vec::new());
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    archive.append_link(&mut link, "link.yaml", folder.path("outside.yaml")).unwrap();
    let folder = folder.with("in/dump.tar", archive.into_inner().unwrap()).with("in/pod.yaml", yaml(&pod("a", "b")));
    let run = folder.scan(&["in"]).exits(0);
    assert_eq!(cluster(&run, "objects"), json!({"Pod": 1}));
    assert_eq!(texts(&cluster(&run, "notExamined")), ["in/dump.tar/link.yaml is a link, and was not followed."]);
    assert_eq!(folder.path("in").read_dir().unwrap().count(), 2);
}

#[test]
fn input_past_a_limit_is_refused() {
    let layered = |layers| (0..layers).fold(pretty(&volume("old")).into_bytes(), |content, _| gzip(content));
    scan("dump.gz", layered(8)).exits(0);
    assert_refused(scan("dump.gz", layered(9)), "more than 8 layers");

    let mebibyte = gzip(" ".repeat(1 << 20));
    assert_refused(scan("dump.gz", [gzip("{\"a\": \""), mebibyte.repeat(130)].concat()), "limit of 64 MiB");

    let level = |level: u32| format!("k{}: &a{} [{}]\n", level + 1, level + 1, format!("*a{level}, ").repeat(9));
    let aliases = "k0: &a0 x\n".to_owned() + &(0..12).map(level).collect::<String>();
    assert_refused(scan("dump.yaml", aliases), "past the limit");
    assert_refused(scan("dump.yaml", format!("a: {}", "[".repeat(100_000))), "past the limit");
}

#[test]
fn an_object_of_very_many_small_values_is_refused_in_every_form() {
    let empty = vec!["{}"; 260_000].join(",");
    let fields = format!(r#""metadata": {{"name": "a"}}, "spec": {{"containers": [{empty}]}}"#);
    let pod = format!(r#"{{"apiVersion": "v1", "kind": "Pod", {fields}}}"#);
    let header = r#"{"origin": {}, "coverage": {}, "counts": {}, "objects": 1}"#;
    for (name, text) in [
        ("pod.json.gz", pod.clone()),
        ("list.json.gz", format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{pod}]}}"#)),
        ("nested.json.gz", format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{{"items": [{pod}]}}]}}"#)),
        (
            "pod.yaml.gz",
            format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  x:\n{}", "  - - a\n".repeat(260_000)),
        ),
        ("a.snapshot", format!("{{\"clusterAuditSnapshot\": 1, \"clusters\": 1}}\n{header}\n{pod}\n")),
    ] {
        assert_refused(scan(name, gzip(text)), "more keys and values than the limit of 500000");
    }
}

#[test]
fn a_small_file_of_many_objects_with_very_many_values_is_refused() {
    let json = format!(r#"{{"apiVersion": "v1", "kind": "Secret", "x": [{}]}}"#, vec!["{}"; 1000].join(","));
    let yaml = format!("---\napiVersion: v1\nkind: Secret\nx:\n{}", "- a\n".repeat(1000));
    for (name, object) in [("all.json.gz", json), ("all.yaml.gz", yaml)] {
        assert_refused(scan(name, gzip(object.repeat(3000))), "past the limit of 500000 tiny maps and list items");
    }
}

#[test]
fn a_packing_that_cannot_be_opened_is_named() {
    assert_refused(scan("dump.tar.zst", b"\x28\xb5\x2f\xfd"), "packed with zstd; unpack it first");
    let folder = Folder::new().with("in/pod.json", pretty(&pod("a", "b"))).with("in/more.tar.gz", "<html>Sign in");
    assert!(folder.scan(&["in"]).exits(3).stderr.contains("in/more.tar.gz cannot be read: it is no archive."));
}
