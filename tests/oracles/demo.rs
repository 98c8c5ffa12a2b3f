//! The demo cluster, stored in a real API server: its findings are the same, and their commands show each fault.

use itertools::Itertools;
use testbed::{ControlPlane, objects, run, samples};

const LOCAL_VOLUMES: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: localvolumes.local.storage.openshift.io}
spec:
  group: local.storage.openshift.io
  scope: Namespaced
  names: {plural: localvolumes, kind: LocalVolume}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

/// For each check in the demo, what the output of its `verify` command has to hold, with spaces collapsed.
const PROOFS: &[(&str, &[&str])] = &[
    ("admission-refused", &["Host network is not allowed"]),
    ("admission-will-refuse", &["<none> 80 Namespace shop baseline", "Deployment exporter metrics-reader"]),
    ("daemonset-untolerated", &["<none> <none> Node storage-1 <none> [map[effect:NoExecute key:disks"]),
    ("ingress-backend-missing", &["80 <none>"]),
    ("node-not-ready", &["NotReady"]),
    ("node-pinned", &["worker-1"]),
    ("node-selector-forbidden", &["kubernetes.io/hostname"]),
    ("pod-crashloop", &["CrashLoopBackOff"]),
    ("pod-stuck-terminating", &["Z"]),
    ("pv-reclaim-failed", &["Delete Released"]),
    ("pv-recycle-deprecated", &["Recycle"]),
    ("pv-recycle-failed", &["Recycle Failed Recycle failed"]),
    ("service-no-endpoints", &["NAME READY PORTS"]),
    ("toleration-not-propagated", &["value:localvolume]] <none> DaemonSet fast-disks-local-diskmaker <none> <none>"]),
    ("uid-duplicate", &["x2k4p 1001 <none>"]),
    ("uid-missing", &["x2k4p <none> <none>"]),
    ("uid-range-overlap", &["1000680000/10000 Namespace"]),
    ("workload-unavailable", &[" 0/"]),
];

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
fn every_verify_command_of_the_demo_shows_its_fault() {
    let plane = ControlPlane::start();
    let files =
        samples("demo").read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    plane.apply(LOCAL_VOLUMES);
    plane.shell("kubectl wait --for=condition=Established crd --all").exits(0);
    // The shop's pods are older than its level.
    let level = "pod-security.kubernetes.io/enforce";
    plane.load(files.flat_map(|text| objects(&text.replace(&format!("{level}: baseline"), ""))).collect());
    plane.kubectl(["label", "namespace", "shop", &format!("{level}=baseline")]).exits(0);

    // A server sets the deletion time itself, so this pod is terminating, but not yet for long.
    plane.shell("kubectl delete pod cart-0 -n storefront --wait=false").exits(0);

    let saved = run(["scan", "-o", "json", samples("demo").to_str().unwrap()]).exits(0);
    let live = plane.scan(&[]).exits(0).rows();
    assert_eq!(
        saved.rows().iter().filter(|row| !live.contains(row)).collect_vec(),
        ["pod-stuck-terminating StatefulSet storefront/cart"]
    );
    for finding in saved.report()["findings"].as_array().unwrap() {
        let command = finding["verify"].as_str().unwrap();
        let shown = plane.shell(command).exits(0).stdout.split_whitespace().join(" ");
        let proofs = PROOFS.iter().find(|(check, _)| finding["check"] == *check).map_or(&[][..], |(_, proofs)| proofs);
        assert!(proofs.iter().any(|proof| shown.contains(proof)), "{}: {command}\n{shown}", finding["check"]);
    }
}
