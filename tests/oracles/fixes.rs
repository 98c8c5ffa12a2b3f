//! Real controllers make a fault, the report names it, and the report's own commands make it go.

use serde_json::Value;
use testbed::{ControlPlane, wait_until};

const CHECKS: &str = "admission-*,toleration-not-propagated,daemonset-untolerated,node-pinned,node-selector-forbidden";

const SETTING: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: tight}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: tight, name: budget}, spec: {hard: {limits.memory: 1Gi}}}
---
{apiVersion: v1, kind: Node, metadata: {name: plain}}
---
apiVersion: v1
kind: Node
metadata: {name: storage, labels: {pool: storage}}
spec: {taints: [{key: disks, value: local, effect: NoSchedule}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: stores, kind: Store}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

const OWNER: &str = "{apiVersion: example.com/v1, kind: Store, metadata: {name: logs}, spec: {tolerations: [{key: disks, operator: Exists}]}}";

/// `metadata` and `pod` are the fields of a YAML flow mapping.
fn workload(kind: &str, name: &str, metadata: &str, pod: &str) -> String {
    let replicas = if kind == "DaemonSet" { "" } else { "replicas: 3," };
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}, {metadata}}}, spec: {{{replicas}
          selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{
            containers: [{{name: main, image: app, resources: {{limits: {{memory: 512Mi}}}}}}], {pod}}}}}}}}}\n"
    )
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn the_reports_own_fixes_clear_its_findings() {
    let plane = ControlPlane::with_controllers();
    plane.apply(SETTING);
    plane.shell("kubectl wait --for=condition=Established crd/stores.example.com").exits(0);
    plane.apply(OWNER);
    let uid = plane.get("/apis/example.com/v1/namespaces/default/stores/logs")["metadata"]["uid"].clone();
    wait_until("the quota is counted and the accounts exist", || {
        plane
            .shell(
                "kubectl get -n strict sa/default && kubectl get -n tight sa/default quota/budget -o yaml | grep used",
            )
            .code
            == 0
    });
    let owned = format!("ownerReferences: [{{apiVersion: example.com/v1, kind: Store, name: logs, uid: {uid}}}]");
    plane.apply(
        &[
            workload("Deployment", "lax", "namespace: strict", "initContainers: [{name: init, image: app}]"),
            workload("Deployment", "greedy", "namespace: tight", ""),
            workload("StatefulSet", "orphan", "", "serviceAccountName: runner"),
            workload("DaemonSet", "diskmaker", &owned, "nodeSelector: {pool: storage}"),
            workload("DaemonSet", "agent", "", "tolerations: [{key: disks, value: remote}]"),
            workload("Deployment", "pinned", "", "nodeName: plain"),
            workload("Deployment", "picky", "", "nodeSelector: {kubernetes.io/hostname: plain}"),
        ]
        .concat(),
    );
    let expected = [
        "admission-refused Deployment strict/lax",
        "admission-refused Deployment tight/greedy",
        "admission-refused StatefulSet default/orphan",
        "daemonset-untolerated DaemonSet default/agent",
        "daemonset-untolerated DaemonSet default/diskmaker",
        "node-pinned Deployment default/pinned",
        "node-selector-forbidden Deployment default/picky",
        "toleration-not-propagated DaemonSet default/diskmaker",
    ];
    let scan = || plane.scan(&["--check", CHECKS]).exits(0);
    wait_until("every fault is found", || scan().rows() == expected);

    for finding in scan().report()["findings"].as_array().unwrap() {
        let text = |field: &str| finding.get(field).and_then(Value::as_str).unwrap();
        assert!(!plane.shell(text("verify")).exits(0).stdout.trim().is_empty(), "{finding:#}");
        text("fix")
            .lines()
            .filter(|line| line.starts_with("  "))
            .for_each(|command| drop(plane.shell(command).exits(0)));
    }
    // A refused controller backs off for longer each time; any change to its object makes it try again.
    wait_until("every finding has gone", || {
        plane.shell("kubectl annotate replicasets,statefulsets --all --all-namespaces --overwrite retry=$RANDOM");
        scan().rows().is_empty()
    });
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn a_failed_volume_stays_reported_until_the_fixes_have_made_it_available() {
    let plane = ControlPlane::with_controllers();
    // No plugin can recycle an iSCSI volume, and its claim is gone.
    plane.apply(
        "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {
           accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, persistentVolumeReclaimPolicy: Recycle,
           iscsi: {targetPortal: '127.0.0.1:3260', iqn: 'iqn.2026-01.com.example:disk', lun: 0},
           claimRef: {namespace: default, name: gone, uid: gone}}}",
    );
    let scan = || plane.scan(&["--check", "pv-recycle-failed,pv-reclaim-failed"]).exits(0);
    let phase = || plane.get("/api/v1/persistentvolumes/disk")["status"]["phase"].clone();
    wait_until("the volume has failed", || phase() == "Failed");
    plane.shell(r#"kubectl patch pv/disk -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#).exits(0);
    assert_eq!(scan().rows(), ["pv-recycle-failed PersistentVolume /disk"]);
    for command in scan().report()["findings"][0]["fix"].as_str().unwrap().lines().filter(|line| line.starts_with("  "))
    {
        plane.shell(command).exits(0);
    }
    wait_until("the volume is available", || phase() == "Available");
    assert!(scan().rows().is_empty());
}
