//! A finding's confirming command shows the fault, and stops showing it once the fault is fixed.

use itertools::Itertools;
use testbed::{ControlPlane, Options, wait_until};

const CONTROLLERS: &str = "--controllers=deployment-controller,replicaset-controller,statefulset-controller,\
    serviceaccount-controller,endpoints-controller,persistentvolume-binder-controller";

const FAULTS: &str = "
{apiVersion: v1, kind: Pod, metadata: {name: pinned}, spec: {nodeName: worker, containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: astray}, spec: {defaultBackend: {service: {name: web, port: {number: 81}}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: leftover}
webhooks:
  - name: leftover.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: gone}}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [podtemplates]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: slow, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: 0 0 1 1 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
";

const FAILED_RUN: &str = r#"kubectl create job backup-1 --from=cronjob/backup && now=$(date -u +%FT%TZ) &&
    failed="\"status\":\"True\",\"lastTransitionTime\":\"$now\"" &&
    kubectl patch job backup-1 --subresource=status --type=merge -p "{\"status\":{\"startTime\":\"$now\",
        \"conditions\":[{\"type\":\"FailureTarget\",$failed},{\"type\":\"Failed\",$failed}]}}""#;

/// Check, subject, what the command prints with spaces collapsed, and a fix after which it must not.
const CASES: &[(&str, &str, &str, &str)] = &[
    (
        "node-pinned",
        "pinned",
        "nodeName set by: kubectl",
        "kubectl delete pod pinned --force && kubectl run pinned --image a &&
         kubectl wait pod/pinned --for=jsonpath={.spec.nodeName}=worker",
    ),
    (
        "admission-refused",
        "orphan",
        "StatefulSet orphan 1 0",
        "kubectl create serviceaccount runner && kubectl annotate statefulset orphan retry=1",
    ),
    ("pod-unschedulable", "choosy", "<none> <none> <none> <none>", "kubectl label node worker pool=new"),
    (
        "scheduling-will-fail",
        "tainted",
        "Deployment tainted <none>",
        r#"kubectl patch deployment tainted -p '{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}'"#,
    ),
    (
        "scheduling-will-fail",
        "relabelled",
        "Deployment relabelled map[pool:old]",
        r#"kubectl patch deployment relabelled -p '{"spec":{"template":{"spec":{"nodeSelector":null}}}}'"#,
    ),
    (
        "ingress-backend-missing",
        "astray",
        "number:81",
        r#"kubectl patch ingress astray -p '{"spec":{"defaultBackend":{"service":{"port":{"number":80}}}}}'"#,
    ),
    ("webhook-no-backend", "leftover", "name:gone", "kubectl delete validatingwebhookconfiguration leftover"),
    (
        "pvc-pending",
        "data",
        "data Pending",
        "echo '{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: slow,
           accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /disk}}}' | sed '1i ---' | kubectl apply -f -",
    ),
    (
        "job-failed",
        "backup",
        "<none> <none> <none>",
        r#"kubectl patch cronjob backup --subresource=status -p '{"status":{"lastSuccessfulTime":"2099-01-01T00:00:00Z"}}'"#,
    ),
];

fn workload(kind: &str, name: &str, pod: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{selector: {{matchLabels: {{app: {name}}}}},
          template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{name: a, image: a}}], {pod}}}}}}}}}\n"
    )
}

fn add_faults(plane: &ControlPlane) {
    let node = |name, labels| {
        format!(
            "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{{labels}}}}}, status: {{allocatable: {{pods: 99}}}}}}\n"
        )
    };
    plane.apply(&[node("worker", "pool: old"), node("storage", "disks: local")].concat());
    wait_until("the account exists", || plane.shell("kubectl get serviceaccount default").code == 0);
    plane.apply(FAULTS);
    plane.apply(
        &[
            workload("StatefulSet", "orphan", "serviceAccountName: runner"),
            workload("Deployment", "choosy", "nodeSelector: {pool: new}"),
            workload("Deployment", "tainted", "nodeSelector: {disks: local}"),
            workload("Deployment", "relabelled", "nodeSelector: {pool: old}"),
        ]
        .concat(),
    );
    plane.shell(FAILED_RUN).exits(0);
    let placed = "kubectl get pods --no-headers --field-selector spec.nodeName!=";
    wait_until("the pods are placed", || plane.shell(placed).stdout.lines().count() == 3);
    plane.shell("kubectl taint node storage disks:NoSchedule && kubectl label node worker pool-").exits(0);
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl"]
fn confirming_commands_stop_showing_a_fault_that_is_fixed() {
    let plane = ControlPlane::start_with(Options {
        controller_manager: Some(&[CONTROLLERS, "--pvclaimbinder-sync-period=1s"]),
        scheduler: Some(&[]),
        ..Options::default()
    });
    add_faults(&plane);
    let mut commands = Vec::new();
    wait_until("every fault is found", || {
        let report = plane.scan(&["--grace", "0s"]).exits(0).report();
        let command = |(check, name, ..): &(&str, &str, _, _)| {
            let mut findings = report["findings"].as_array()?.iter();
            let finding = findings.find(|each| each["check"] == *check && each["subject"]["name"] == *name)?;
            finding["verify"].as_str().map(str::to_owned)
        };
        commands = CASES.iter().filter_map(command).collect();
        commands.len() == CASES.len()
    });
    for (command, (_, _, fault, fix)) in commands.iter().zip(CASES) {
        let shown = || plane.shell(command).exits(0).stdout.split_whitespace().join(" ");
        assert!(shown().contains(fault), "{command}\n{}", shown());
        plane.shell(fix).exits(0);
        wait_until(command, || !shown().contains(fault));
    }
}
