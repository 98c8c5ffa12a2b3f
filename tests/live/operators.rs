//! Custom resources of operators, as CRDs in the real API server.

use std::fs::File;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::json;
use testbed::{ControlPlane, Run, command, definition, objects};

const CHECK: &str = "resource-unhealthy";
const SCAN: [&str; 7] = ["scan", "-o", "json", "--grace", "0s", "--check", CHECK];

const RESOURCES: &str = "
- {apiVersion: v1, kind: Namespace, metadata: {name: globex}}
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata: {name: globex-worker, namespace: globex}
  status: {phase: Failed, errorMessage: 'cannot reach https://admin:hunter2@cloud.globex.com', userData: hunter2}
- {apiVersion: machine.openshift.io/v1beta1, kind: Machine, metadata: {name: fine, namespace: globex}, status: {phase: Running}}
- {apiVersion: velero.io/v1, kind: Backup, metadata: {name: nightly, namespace: globex}, status: {phase: PartiallyFailed}}
- apiVersion: example.com/v1
  kind: Queue
  metadata: {name: orders}
  status: {conditions: [{type: Ready, status: 'False', reason: BrokerUnreachable}]}
- {apiVersion: example.com/v1, kind: Setting, metadata: {name: plain}}
- {apiVersion: example.com/v1, kind: AccessToken, metadata: {name: login}, status: {token: hunter2}}
";
const FINDINGS: [&str; 3] = [
    "resource-unhealthy Backup globex/nightly",
    "resource-unhealthy Machine globex/globex-worker",
    "resource-unhealthy Queue /orders",
];

fn cluster_with_operators() -> ControlPlane {
    let plane = ControlPlane::start();
    let definitions = [
        definition("machine.openshift.io/v1beta1", "Machine", "Namespaced", true),
        definition("velero.io/v1", "Backup", "Namespaced", false),
        definition("example.com/v1", "Queue", "Cluster", true),
        definition("example.com/v1", "Setting", "Cluster", false),
        definition("example.com/v1", "AccessToken", "Cluster", true),
    ];
    plane.load(definitions.into_iter().chain(objects(RESOURCES)).collect());
    plane
}

fn run_as(kubeconfig: &Path, args: &[&str]) -> Run {
    let mut command = command(args);
    command.env("KUBECONFIG", kubeconfig).env("CLUSTER_AUDIT_REDACT_KEY", "0123456789abcdef".repeat(2));
    command.current_dir(kubeconfig.parent().unwrap()).output().unwrap().into()
}

#[test]
#[ignore = "needs a control plane"]
fn the_shipped_role_reads_well_known_kinds_and_names_the_others() {
    let plane = cluster_with_operators();
    let (admin, auditor) = (plane.kubeconfig(), plane.kubeconfig_for_user("auditor"));
    let scan = |user: &Path| run_as(user, &[&SCAN[..], &["--baseline", "last.json", "--report", "last.json"]].concat());
    assert_eq!(scan(&admin).exits(0).rows(), FINDINGS);

    plane.kubectl(["apply", "-f", "deploy/base/role.yaml"]).exits(0);
    plane.kubectl(["create", "clusterrolebinding", "audit", "--clusterrole=cluster-audit", "--user=auditor"]).exits(0);
    plane.wait_for_permission("auditor", "list pods -A", true);
    let limited = scan(&auditor).exits(0);
    assert_eq!(limited.rows(), FINDINGS[..2]);
    let named = limited.report()["clusters"][0]["notExamined"].to_string();
    assert!(named.contains("1 custom kind") && named.contains("Queue.example.com"), "{named}");

    plane.kubectl(["delete", "machines,backups", "--all", "-A"]).exits(0);
    let mended = scan(&auditor).exits(0);
    assert_eq!(mended.status(CHECK).0, "skipped");
    let report = mended.report();
    assert_eq!(report["resolved"].as_array().unwrap().len(), 2);
    assert_eq!(report["unverified"][0]["subject"]["kind"], "Queue");

    let role = run_as(&admin, &["rbac", "--discover"]).exits(0).stdout;
    assert!(["*", "settings", "accesstokens"].iter().all(|word| !role.contains(word)), "{role}");
    plane.apply(&role);
    plane.wait_for_permission("auditor", "list queues", true);
    assert_eq!(scan(&auditor).exits(0).rows(), FINDINGS[2..]);
    plane.kubectl(["delete", "queues", "--all"]).exits(0);
    assert_eq!(scan(&auditor).exits(0).status(CHECK).0, "passed");

    for request in plane.requests_from("cluster-audit") {
        let unwanted = ["settings", "accesstokens", "customresourcedefinitions"];
        assert!(unwanted.iter().all(|word| !request.contains(word)), "{request}");
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_snapshot_gives_the_same_findings_and_holds_no_secret() {
    let plane = cluster_with_operators();
    let run = |args: &[&[&str]]| run_as(&plane.kubeconfig(), &args.concat()).exits(0);
    for flags in [&[][..], &["--redact"]] {
        run(&[&["snapshot", "saved.gz"], flags]);
        let (live, saved) = (run(&[&SCAN, flags]).report(), run(&[&SCAN, &["saved.gz"]]).report());
        assert_eq!(live["findings"].as_array().unwrap().len(), FINDINGS.len());
        for (place, field) in itertools::iproduct!(0..FINDINGS.len(), ["id", "subject", "severity", "cause", "message"])
        {
            assert_eq!(live["findings"][place][field], saved["findings"][place][field]);
        }
        let text =
            std::io::read_to_string(GzDecoder::new(File::open(plane.folder().join("saved.gz")).unwrap())).unwrap();
        assert!(!text.contains("hunter2") && !text.contains("\"fine\""), "{text}");
        assert_eq!(text.contains("globex"), flags.is_empty(), "{text}");
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_broken_conversion_webhook_costs_only_its_own_kind() {
    let plane = cluster_with_operators();
    let mut queues = definition("example.com/v1", "Queue", "Cluster", true);
    let mut newer = queues["spec"]["versions"][0].clone();
    (newer["name"], newer["storage"]) = ("v2".into(), false.into());
    queues["spec"]["versions"].as_array_mut().unwrap().push(newer);
    let client = json!({"service": {"namespace": "globex", "name": "gone"}});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": client});
    queues["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    plane.apply(&queues.to_string());
    let scan = || run_as(&plane.kubeconfig(), &SCAN).exits(0);
    testbed::wait_until("the new version is served", || scan().rows() == FINDINGS[..2]);
    let named = scan().report()["clusters"][0]["notExamined"].to_string();
    assert!(named.contains("Cannot list queues.example.com"), "{named}");
}
