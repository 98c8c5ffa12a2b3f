//! Users with just enough rights, and with too few.

use std::path::Path;

use testbed::{ControlPlane, Run, command};

const OWNER_FINDING: &str = "toleration-not-propagated DaemonSet team-a/agent";

fn run_as(kubeconfig: &Path, args: &[&str]) -> Run {
    command(args).env("KUBECONFIG", kubeconfig).output().unwrap().into()
}

fn scan_as(kubeconfig: &Path, args: &[&str]) -> Run {
    run_as(kubeconfig, &[&["scan", "-o", "json"], args].concat())
}

#[test]
#[ignore = "needs a control plane"]
fn the_printed_role_is_enough_and_discovery_adds_the_custom_owners() {
    let plane = ControlPlane::start();
    plane.load_file("tests/live/operator.yaml");
    let auditor = plane.kubeconfig_for_user("auditor");
    let everything = plane.scan(&[]).exits(0).rows();
    assert!(everything.contains(&OWNER_FINDING.to_owned()), "{everything:?}");

    plane.apply(&run_as(&auditor, &["rbac"]).exits(0).stdout);
    plane.kubectl(["create", "clusterrolebinding", "audit", "--clusterrole=cluster-audit", "--user=auditor"]).exits(0);
    plane.wait_for_permission("auditor", "list pods -A", true);
    let scan = scan_as(&auditor, &[]).exits(0);
    assert_eq!(scan.report()["complete"], true);
    assert_eq!(scan.status("toleration-not-propagated").0, "skipped");
    assert!(scan.report()["clusters"][0]["notExamined"].to_string().contains("Store"));
    assert!(!scan.rows().contains(&OWNER_FINDING.to_owned()));

    let role = run_as(&plane.kubeconfig(), &["rbac", "--discover"]).exits(0).stdout;
    assert!(role.contains("stores") && role.contains("suites") && !role.contains("secrets") && !role.contains('*'));
    plane.apply(&role);
    plane.wait_for_permission("auditor", "list suites", true);
    let scan = scan_as(&auditor, &[]).exits(0);
    assert_eq!(scan.rows(), everything);
    assert_eq!(scan.report()["clusters"][0]["objects"]["Suite"], 1);
    assert_eq!(plane.scan(&["--as", "auditor"]).exits(0).rows(), everything);
}

#[test]
#[ignore = "needs a control plane"]
fn rights_in_one_namespace_give_a_report_on_it() {
    let plane = ControlPlane::start();
    plane.load_file("tests/live/operator.yaml");
    let member = plane.kubeconfig_for_user("member");

    // With no rights, every list is forbidden, also those of APIs that the cluster does not have.
    let scan = scan_as(&member, &[]).exits(3);
    assert!(scan.stdout.contains("list deployments.apps") && !scan.stdout.contains("deploymentconfigs"));
    assert!(run_as(&member, &["rbac", "--discover"]).exits(2).stderr.contains("permission"));
    assert!(scan_as(&member, &["--as", "admin"]).exits(2).stderr.contains("cannot impersonate"));

    // No controller fills in the role `view` here, so this binds the roles that it would be made of.
    let bind =
        ["create", "rolebinding", "view", "-n=team-a", "--clusterrole=system:aggregate-to-view", "--user=member"];
    plane.kubectl(bind).exits(0);
    plane.wait_for_permission("member", "list pods -n team-a", true);
    let scan =
        scan_as(&member, &["-n", "team-a", "--check=node-selector-forbidden", "--forbid-node-label=rack"]).exits(0);
    assert_eq!(scan.rows(), ["node-selector-forbidden Deployment team-a/pinned"]);
    assert_eq!(scan.report()["clusters"][0]["objects"]["Namespace"], 1);

    let scan = scan_as(&member, &["-n", "team-a,team-b"]).exits(3);
    assert!(scan.rows().contains(&"node-pinned Deployment team-a/pinned".to_owned()));
    assert!(scan.stdout.contains("list pods in namespace team-b") && scan.stdout.contains("list nodes across"));
}

/// Before OpenSSL 3.2, this much-copied recipe makes a certificate of X.509 version 1.
#[test]
#[ignore = "needs a control plane and openssl"]
fn takes_a_client_certificate_with_no_extensions() {
    let plane = ControlPlane::start();
    let recipe = "cd
        openssl req -new -newkey rsa:2048 -nodes -keyout old.key -subj /CN=old/O=system:masters |
            openssl x509 -req -CA ca.crt -CAkey ca.key -out old.crt
        kubectl config set-credentials old --client-certificate old.crt --client-key old.key --embed-certs
        kubectl config set-context local --user old";
    plane.shell(recipe).exits(0);
    assert_eq!(plane.scan(&[]).exits(0).report()["complete"], true);
}
