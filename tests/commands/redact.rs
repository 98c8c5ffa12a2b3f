//! Marked names are planted wherever a name can occur, and none may come out.

use std::io::Read;

use fastrand::Rng;
use itertools::Itertools;
use testbed::{Run, samples};

use crate::desk::Desk;

/// Names of the demo cluster, which are replaced by marked ones in all its files.
const DEMO_NAMES: &[&str] = &[
    "amber",
    "birch",
    "cedar",
    "shop",
    "tenant-a",
    "payments",
    "ledger",
    "worker-1",
    "worker-2",
    "worker-9",
    "storage-1",
    "example.com",
];

/// `SPACE`, `NODE` and so on stand for marked names.
const HIDING_PLACES: &str = r#"
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: SPACE, labels: {team: SPACE, example.com/SPACE: x}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: EMPTY}}
- {apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, status: {infrastructureName: CLUSTER-x7k2p}}
- apiVersion: v1
  kind: Node
  metadata: {name: NODE.DOMAIN, labels: {kubernetes.io/hostname: NODE}}
  spec: {taints: [{key: DOMAIN/owner, value: SPACE, effect: NoSchedule}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {namespace: SPACE, name: SPACE-on-NODE}
  spec: {template: {spec: {nodeName: GONE, serviceAccountName: CLUSTER-runner, containers: [{name: SPACE, image: registry.DOMAIN/SPACE:1}]}}}
  status:
    conditions:
    - type: ReplicaFailure
      status: "True"
      reason: FailedCreate
      message: >-
        admission webhook "gate.DOMAIN" denied the request: User "USER" (USER@DOMAIN) of EMPTY in CLUSTER may not reach
        https://SHORT:8443, 203.0.113.77:443 or [2001:db8::77]:80 from NODE or ip-203-0-113-77
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: SPACE-data}
  spec: {persistentVolumeReclaimPolicy: Recycle, nfs: {server: FILER, path: /exports/SPACE}, claimRef: {namespace: DELETED, name: data}}
  status: {phase: Failed, message: 'mount FILER:/exports/SPACE failed'}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata: {name: csr-1, creationTimestamp: "2026-11-01T00:00:00Z"}
  spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:JOINING"}
"#;

const PLACEHOLDERS: &[&str] =
    &["SPACE", "EMPTY", "CLUSTER", "NODE", "DOMAIN", "GONE", "USER", "SHORT", "FILER", "DELETED", "JOINING"];
const MARK: &str = "qzx";

fn marked_cluster(random: &mut Rng) -> Desk {
    let mut name = |like: &str| {
        let word: String = std::iter::repeat_with(|| random.lowercase()).take(5).collect();
        match like {
            "DOMAIN" | "example.com" => {
                format!("{MARK}{word}.{}", random.choice(["com", "lan", "co.uk", "intra"]).unwrap())
            }
            _ => format!("{MARK}{word}{}{}", random.choice(["", "-", "-eu-"]).unwrap(), random.u8(..)),
        }
    };
    let names = PLACEHOLDERS.iter().chain(DEMO_NAMES).map(|like| (like, name(like))).collect_vec();
    let files =
        samples("demo").read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let text = files.sorted().chain([HIDING_PLACES.to_owned()]).join("\n---\n");
    let desk = Desk::new();
    desk.write("dump.yaml", names.iter().fold(text, |text, (like, name)| text.replace(*like, name)));
    desk.write("audit.toml", format!("[[waiver]]\nnamespace = '{MARK}*'\nname = 'absent'\nreason = 'unused'"));
    desk
}

#[track_caller]
fn assert_unmarked(text: &str) {
    // The HTML's compressed copy of the JSON can spell anything by chance, and the JSON is checked by itself.
    let lines = text.lines().filter(|line| !line.starts_with(r#"<script type="application/gzip""#));
    for mark in [MARK, "203.0.113", "203-0-113", "2001:db8", "6f1c2a9e"] {
        assert_eq!(lines.clone().find(|line| line.to_lowercase().contains(mark)), None, "{mark}");
    }
}

fn findings_per_check(run: &Run) -> Vec<String> {
    run.rows().iter().map(|row| row.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn no_marked_name_is_in_any_redacted_output() {
    let mut random = Rng::with_seed(1);
    for _ in 0..4 {
        let desk = marked_cluster(&mut random);
        let reports = ["csv", "html", "json", "md", "jira", "xml", "prom"].map(|extension| format!("r.{extension}"));
        let flags = reports.iter().map(|file| format!("--report {file}")).join(" ");
        assert_unmarked(&desk.run(&format!("scan dump.yaml --redact --config audit.toml {flags}")).exits(0).stdout);
        for file in reports {
            assert_unmarked(&String::from_utf8(desk.bytes(&file)).unwrap());
        }
        for line in [
            "uids dump.yaml --pods",
            "uids dump.yaml -o html",
            "scan dump.yaml -o json -n qzx*",
            "scan dump.yaml --check admission-*",
        ] {
            assert_unmarked(&desk.run(&format!("{line} --redact")).exits(0).stdout);
        }

        desk.run("snapshot s.gz dump.yaml --redact").exits(0);
        let mut snapshot = String::new();
        flate2::read::GzDecoder::new(&desk.bytes("s.gz")[..]).read_to_string(&mut snapshot).unwrap();
        assert_unmarked(&snapshot);
        let plain = desk.run("scan dump.yaml -o json");
        assert!(plain.stdout.contains(MARK));
        assert_eq!(findings_per_check(&desk.run("scan s.gz -o json").exits(0)), findings_per_check(&plain));
    }
}

#[test]
fn the_path_of_a_damaged_file_is_redacted_too() {
    let desk = Desk::new();
    desk.write("qzx-case.json", r#"{"kind": "PodList", "items": [{"metadata": "#);
    let run = desk.run("scan DEMO qzx-case.json --redact -o json").exits(3);
    assert_unmarked(&(run.stdout + &run.stderr));
}

#[test]
fn redaction_keeps_every_word_of_every_fix() {
    let lengths = |line| {
        let report = Desk::new().run(line).report();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["fix"].as_str().unwrap().split(' ').count())
            .sorted()
            .collect_vec()
    };
    assert_eq!(lengths("scan DEMO -o json --redact"), lengths("scan DEMO -o json"));
}

#[test]
fn pseudonyms_and_ids_are_stable_only_under_one_key() {
    let desk = Desk::new();
    let scan = |key| desk.run_with_key("scan DEMO -o json --redact", key).exits(0);
    assert_eq!(scan("one").stdout, scan("one\n").stdout);
    let ids =
        |run: Run| run.report()["findings"].as_array().unwrap().iter().map(|each| each["id"].clone()).collect_vec();
    let runs = [scan("one"), scan("two"), scan(""), scan(""), desk.run("scan DEMO -o json")];
    assert!(runs.into_iter().flat_map(ids).all_unique());
}

#[test]
fn a_redacted_report_and_snapshot_use_the_same_pseudonyms() {
    let desk = Desk::new();
    desk.run_with_key("snapshot s.gz DEMO --redact", "one").exits(0);
    assert_eq!(desk.run("scan s.gz -o json").rows(), desk.run_with_key("scan DEMO -o json --redact", "one").rows());
}
