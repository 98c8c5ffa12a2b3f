//! Marked names are planted wherever a name can occur, and none may come out.

use std::io::Read;

use fastrand::Rng;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;
use testbed::{Run, samples};

use crate::workdir::{Workdir, assert_refused};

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

fn marked_cluster(random: &mut Rng) -> Workdir {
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
    let workdir = Workdir::new();
    workdir.write("dump.yaml", names.iter().fold(text, |text, (like, name)| text.replace(*like, name)));
    workdir.write("audit.toml", format!("[[waiver]]\nnamespace = '{MARK}*'\nname = 'absent'\nreason = 'unused'"));
    workdir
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
        let workdir = marked_cluster(&mut random);
        let reports = ["csv", "html", "json", "md", "jira", "xml", "prom"].map(|extension| format!("r.{extension}"));
        let flags = reports.iter().map(|file| format!("--report {file}")).join(" ");
        assert_unmarked(&workdir.run(&format!("scan dump.yaml --redact --config audit.toml {flags}")).exits(0).stdout);
        for file in reports {
            assert_unmarked(&String::from_utf8(workdir.bytes(&file)).unwrap());
        }
        for line in [
            "uids dump.yaml --pods",
            "uids dump.yaml -o html",
            "scan dump.yaml -o json -n qzx*",
            "scan dump.yaml --check admission-*",
        ] {
            assert_unmarked(&workdir.run(&format!("{line} --redact")).exits(0).stdout);
        }

        workdir.run("snapshot s.gz dump.yaml --redact").exits(0);
        let mut snapshot = String::new();
        flate2::read::GzDecoder::new(&workdir.bytes("s.gz")[..]).read_to_string(&mut snapshot).unwrap();
        assert_unmarked(&snapshot);
        let plain = workdir.run("scan dump.yaml -o json");
        assert!(plain.stdout.contains(MARK));
        assert_eq!(findings_per_check(&workdir.run("scan s.gz -o json").exits(0)), findings_per_check(&plain));
    }
}

#[test]
fn the_path_of_a_damaged_file_is_redacted_too() {
    let workdir = Workdir::new();
    workdir.write("qzx-case.json", r#"{"kind": "PodList", "items": [{"metadata": "#);
    let run = workdir.run("scan DEMO qzx-case.json --redact -o json").exits(3);
    assert_unmarked(&(run.stdout + &run.stderr));
}

/// Words of our own text, of kubectl, of the API and of its messages.
const ORDINARY_WORDS: &str = "logs batch apps get patch describe pod pods node the is not found user data volume image \
    quota exceeded denied request forbidden restricted baseline enforce hash template true false failed running ready \
    merge type spec status name namespace json edit create events service account secret memory limits requests \
    v1 io k8s policy storage exists agent tolerations main error cpu failure pull back off unknown worker master";

/// All that a finding says, in no order, as the order of names is not that of their pseudonyms.
fn contents(run: &Run) -> Vec<String> {
    let told = |finding: &Value| {
        let text = ["id", "severity", "faults", "subject", "cause", "causedBy"]
            .map(|field| finding[field].to_string())
            .join(" ");
        format!(
            "{text} {}",
            without_pseudonyms(&format!("{} {} {}", finding["message"], finding["fix"], finding["verify"]))
        )
    };
    run.report()["findings"].as_array().unwrap().iter().map(told).sorted().collect()
}

fn without_pseudonyms(text: &str) -> String {
    Regex::new(r"(ns|node|cluster|host|user|ip)-[0-9a-f]{10}(\.example)?").unwrap().replace_all(text, "NAME").into()
}

#[test]
fn a_redacted_snapshot_gives_the_originals_findings_whatever_its_names() {
    let mut random = Rng::with_seed(1);
    let files =
        samples("demo").read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let demo = files.sorted().chain([include_str!("failing.yaml").to_owned()]).join("\n---\n");
    let renamed = ["shop", "tenant-a", "payments", "ledger", "local-storage", "worker-1", "worker-2", "storage-1"];
    for round in 0..12 {
        let mut words = ORDINARY_WORDS.split(' ').collect_vec();
        random.shuffle(&mut words);
        // Some name what has findings, and every third round all the others name a namespace too.
        let (drawn, others) = words.split_at(renamed.len());
        let pattern = Regex::new(&renamed.join("|")).unwrap();
        let dump = pattern
            .replace_all(&demo, |old: &Captures| drawn[renamed.iter().position(|name| *name == &old[0]).unwrap()]);
        let namespace = |name| format!("\n---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: '{name}'}}}}");
        let workdir = Workdir::new();
        workdir
            .write("dump.yaml", dump.into_owned() + &others.iter().filter(|_| round % 3 == 0).map(namespace).join(""));
        let run = |line: &str| workdir.run_with_key(line, "key").exits(0);
        run("snapshot s.gz dump.yaml --redact");
        let (plain, redacted, replayed) =
            (run("scan dump.yaml -o json"), run("scan dump.yaml -o json --redact"), run("scan s.gz -o json"));
        assert!(plain.rows().len() > 30 && findings_per_check(&plain) == findings_per_check(&replayed), "{drawn:?}");
        let (direct, replayed) = (contents(&redacted), contents(&replayed));
        assert_eq!(direct.iter().zip(&replayed).find(|(a, b)| a != b), None, "{drawn:?}");
    }
}

#[test]
fn a_name_that_is_one_of_our_words_is_replaced_only_where_it_is_the_name() {
    let workdir = Workdir::new();
    workdir.write("dump.yaml", include_str!("failing.yaml").replace("shop", "logs"));
    let report = without_pseudonyms(&workdir.run("scan dump.yaml -o json --redact").exits(0).stdout);
    assert!(report.contains("kubectl logs pod/crashing -n NAME --container=main"), "{report}");
}

#[test]
fn a_new_namespace_changes_no_id() {
    let workdir = Workdir::new();
    let ids = |more: &str| {
        workdir.write("dump.yaml", format!("{}\n---\n{more}", include_str!("failing.yaml")));
        workdir.run_with_key("snapshot s.gz dump.yaml --redact", "key").exits(0);
        ["scan dump.yaml -o json --redact", "scan s.gz -o json"].map(|line| {
            let report = workdir.run_with_key(line, "key").report();
            report["findings"].as_array().unwrap().iter().map(|each| each["id"].to_string()).sorted().collect_vec()
        })
    };
    assert_eq!(ids(""), ids("{apiVersion: v1, kind: Namespace, metadata: {name: storefront}}"));
}

#[test]
fn a_saved_report_is_redacted_as_its_scan_would_have_been() {
    let workdir = marked_cluster(&mut Rng::with_seed(2));
    workdir.run("scan dump.yaml --config audit.toml --report saved.json").exits(0);
    let run = |line| workdir.run_with_key(line, "key").exits(0);
    assert_eq!(
        run("render saved.json --redact -o json").report(),
        run("scan dump.yaml --config audit.toml --redact -o json").report()
    );
    workdir.write("old.json", include_str!("report-v1.json"));
    assert_refused(
        workdir.run("render saved.json old.json --redact"),
        "old.json cannot be redacted: it is already redacted, was written by 0.1.0",
    );
}

#[test]
fn a_report_of_one_namespace_carries_no_name_that_it_does_not_show() {
    let mut report = Workdir::new().run("scan DEMO -n shop -o json").report();
    let names = report["names"].take();
    assert_eq!(names.as_object().unwrap().keys().find(|name| !report.to_string().contains(*name)), None);
}

#[test]
fn pseudonyms_and_ids_are_stable_only_under_one_key() {
    let workdir = Workdir::new();
    let scan = |key| workdir.run_with_key("scan DEMO -o json --redact", key).exits(0);
    assert_eq!(scan("one").stdout, scan("one\n").stdout);
    let ids =
        |run: Run| run.report()["findings"].as_array().unwrap().iter().map(|each| each["id"].clone()).collect_vec();
    let runs = [scan("one"), scan("two"), scan(""), scan(""), workdir.run("scan DEMO -o json")];
    assert!(runs.into_iter().flat_map(ids).all_unique());
}

#[test]
fn a_redacted_report_and_snapshot_use_the_same_pseudonyms() {
    let workdir = Workdir::new();
    workdir.run_with_key("snapshot s.gz DEMO --redact", "one").exits(0);
    assert_eq!(
        workdir.run("scan s.gz -o json").rows(),
        workdir.run_with_key("scan DEMO -o json --redact", "one").rows()
    );
}

#[test]
fn a_scan_and_a_snapshot_are_each_others_baseline_and_a_new_name_is_no_new_fault() {
    let (workdir, dump) = (Workdir::new(), include_str!("failing.yaml").replace("name: main", "name: zebra"));
    let namespace = "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: zebra}}";
    workdir.write("dump.yaml", &dump).run_with_key("snapshot s.gz dump.yaml --redact", "key").exits(0);
    let night = |input: &str| {
        let flags = "--redact --baseline last.json --report last.json --fail-on low";
        workdir.run_with_key(&format!("scan {input} {flags}"), "key").code
    };
    assert_eq!(["dump.yaml", "s.gz", "dump.yaml"].map(night), [1, 0, 0]);
    for (dump, code) in [(dump.clone() + namespace, 0), (dump.clone(), 0), (dump.replace("zebra", "okapi"), 1)] {
        workdir.write("dump.yaml", dump);
        assert_eq!(night("dump.yaml"), code);
    }
}

#[test]
fn a_deployment_that_only_its_replica_set_names_has_the_same_id_in_a_snapshot() {
    let workdir = Workdir::new();
    workdir.write(
        "dump.yaml",
        "{apiVersion: apps/v1, kind: ReplicaSet, spec: {template: {spec: {nodeName: a}}}, metadata: {namespace: shop,
          name: web-1, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}",
    );
    let run = |line| workdir.run_with_key(line, "key").exits(0);
    run("snapshot s.gz dump.yaml --redact");
    let direct = contents(&run("scan dump.yaml -o json --redact"));
    assert!(!direct.is_empty() && direct == contents(&run("scan s.gz -o json")), "{direct:?}");
}

#[test]
fn names_in_a_conditions_reason_and_a_drivers_message_are_hidden_in_a_snapshot_too() {
    let dump = r#"{apiVersion: v1, kind: List, items: [
        {apiVersion: v1, kind: Namespace, metadata: {name: zorblax}},
        {apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: r}, status: {conditions: [
            {type: Degraded, status: 'True', reason: 'Zorblax_Down::CertExpired'}, {type: zorblax/Ready, status: 'True'}]}},
        {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop, uid: p}, spec: {nodeName: n1, containers: [{name: a}]},
         status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ContainerCreating}}}]}},
        {apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: FailedMount,
         lastTimestamp: '2026-12-01T00:00:00Z', involvedObject: {kind: Pod, namespace: shop, name: p, uid: p},
         message: 'fetching NodeStageSecretRef storage/key failed: secrets "key" not found'}]}"#;
    let workdir = Workdir::new();
    workdir.write("dump.yaml", dump).run_with_key("snapshot s.gz dump.yaml --redact", "key").exits(0);
    let saved = std::io::read_to_string(flate2::read::GzDecoder::new(&workdir.bytes("s.gz")[..])).unwrap();
    assert!(!saved.to_lowercase().contains("zorblax") && !saved.contains("storage/key"), "{saved}");
    for (input, code) in [("dump.yaml", 1), ("s.gz", 0), ("dump.yaml", 0)] {
        let flags = "--redact --grace 0s -o json --baseline last.json --report last.json --fail-on low";
        let run = workdir.run_with_key(&format!("scan {input} {flags}"), "key").exits(code);
        assert_eq!(findings_per_check(&run).len(), 2, "{}", run.stdout);
    }
}
