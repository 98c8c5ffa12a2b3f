//! Each check's fault beside its healthy look-alike, in one cluster.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::{ControlPlane, objects, run};

use crate::report::{findings, links};
use crate::stage::{await_ready, definition, ingress, minutes_ago, node, service, settle, webhook, workload};

const EXPECTED: &str = "
    pod-crashloop crashing
    workload-unavailable crashing <- pod-crashloop crashing
    pod-oom-killed greedy
    workload-unavailable greedy <- pod-oom-killed greedy
    pod-image-pull absent
    workload-unavailable absent <- pod-image-pull absent
    pod-config-missing unconfigured
    workload-unavailable unconfigured <- pod-config-missing unconfigured
    pod-unschedulable intolerant
    workload-unavailable intolerant <- pod-unschedulable intolerant
    pod-unschedulable huge
    pod-stuck-terminating hung
    workload-unavailable unready
    service-no-endpoints unready <- workload-unavailable unready
    service-no-endpoints misnamed-port
    cronjob-not-running late
    rollout-stalled stalled
    job-failed broken
    job-failed nightly
    hpa-broken orphan
    hpa-broken blind <- apiservice-unavailable v1beta1.metrics.k8s.io
    pdb-blocks-drain strict
    node-not-ready dead
    node-pressure full
    pod-network-failed worker
    workload-unavailable addressless <- pod-network-failed worker
    csr-pending waiting
    pvc-pending classless
    pod-unschedulable claimant <- pvc-pending classless
    ingress-backend-missing astray
    ingress-backend-missing route-astray
    webhook-no-backend dead
    apiservice-unavailable v1beta1.metrics.k8s.io
    namespace-stuck leaving <- apiservice-unavailable v1beta1.metrics.k8s.io
    quota-exhausted tight
    admission-refused overflowing <- quota-exhausted tight
    workload-unavailable overflowing <- admission-refused overflowing
    clusteroperator-degraded broken
    machineconfigpool-degraded broken
    hostedcluster-degraded broken
    hostedcluster-degraded broken-pool";

const DUMPED: &str = "namespaces,nodes,pods,deployments,statefulsets,jobs,cronjobs,events,services,endpointslices,ingresses,\
    hpa,pdb,csr,pvc,storageclasses,resourcequotas,validatingwebhookconfigurations,apiservices,routes,clusteroperators,\
    machineconfigpools,hostedclusters,nodepools";

#[test]
#[ignore = "needs a control plane"]
fn each_check_finds_its_fault_and_passes_over_its_look_alike() {
    let plane = ControlPlane::with_controllers();
    assert_eq!(links(&plane.scan(&[]).exits(0).report()), [""; 0], "a fresh control plane");

    add_nodes(&plane);
    add_workloads(&plane);
    add_openshift(&plane);
    add_requests(&plane);
    plane.apply(include_str!("objects.yaml"));
    add_mishaps(&plane);

    let report = settle(&plane, || scan_an_hour_later(&plane), EXPECTED);
    for finding in findings(&report) {
        let shown = plane.shell(finding["verify"].as_str().unwrap());
        let is_the_fault =
            ["not found", "exceeded its progress deadline"].iter().any(|error| shown.stderr.contains(error));
        assert!(is_the_fault || (shown.code == 0 && !shown.stdout.trim().is_empty()), "{finding:#}\n{shown:?}");
    }

    // Live, what has only just begun is still within its grace period.
    let live = plane.scan(&[]).exits(0).report();
    let checks: BTreeSet<_> = findings(&live).iter().map(|finding| finding["check"].as_str().unwrap()).collect();
    assert!(checks.contains("pod-crashloop") && !checks.contains("csr-pending") && !checks.contains("namespace-stuck"));
}

/// Creation and deletion times cannot be backdated, so the cluster is dumped with an event from the future.
fn scan_an_hour_later(plane: &ControlPlane) -> Value {
    let mut dump: Value =
        serde_json::from_str(&plane.kubectl(["get", DUMPED, "-A", "-o", "json"]).exits(0).stdout).unwrap();
    let metadata = json!({"namespace": "default", "name": "clock", "uid": "clock"});
    let clock = json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "lastTimestamp": minutes_ago(-60)});
    dump["items"].as_array_mut().unwrap().push(clock);
    let path = plane.folder().join("dump.json");
    std::fs::write(&path, dump.to_string()).unwrap();
    run(["scan", "-o", "json", path.to_str().unwrap()]).exits(0).report()
}

fn add_nodes(plane: &ControlPlane) {
    let [mut dead, mut full, mut gpu] = ["dead", "full", "gpu"].map(|name| node(name, name));
    dead["status"]["conditions"][0]["status"] = "Unknown".into();
    full["status"]["conditions"].as_array_mut().unwrap().push(json!({"type": "DiskPressure", "status": "True"}));
    gpu["spec"] = json!({"taints": [{"key": "gpu", "effect": "NoSchedule"}]});
    plane.create(&[node("worker", "main"), dead, full, gpu]);
}

fn add_workloads(plane: &ControlPlane) {
    let deployment = |name, image| workload("Deployment", "default", name, image);
    let with = |mut object: Value, pointer: &str, key: &str, value: Value| {
        object.pointer_mut(pointer).unwrap()[key] = value;
        object
    };
    let on_gpu = |name| with(deployment(name, "good"), "/spec/template/spec/nodeSelector", "pool", "gpu".into());
    let stalled = with(deployment("stalled", "good"), "/spec", "progressDeadlineSeconds", 2.into());
    plane.create(
        &["crashing", "greedy", "absent", "unconfigured", "unready", "good"].map(|image| deployment(image, image)),
    );
    plane.create(&[
        stalled.clone(),
        workload("StatefulSet", "default", "addressless", "addressless"),
        on_gpu("intolerant"),
        with(on_gpu("tolerant"), "/spec/template/spec", "tolerations", json!([{"key": "gpu", "operator": "Exists"}])),
        with(deployment("off", "good"), "/spec", "replicas", 0.into()),
        with(deployment("pair", "good"), "/spec", "replicas", 2.into()),
        service("default", "good"),
        service("default", "unready"),
        service("default", "off"),
        ingress("default", "astray", "gone"),
        ingress("default", "served", "good"),
        // Nothing here creates a PodTemplate, so neither webhook is ever called.
        webhook("dead", "gone", "podtemplates"),
        webhook("alive", "good", "podtemplates"),
    ]);
    await_ready(plane, &stalled);
    plane.kubectl(["set", "image", "deployment/stalled", "app=unready"]).exits(0);
}

/// No operator runs here, so these resources are stored with the status that it would write.
fn add_openshift(plane: &ControlPlane) {
    let kinds = [
        ("Route", "route.openshift.io", "v1", "Namespaced"),
        ("ClusterOperator", "config.openshift.io", "v1", "Cluster"),
        ("MachineConfigPool", "machineconfiguration.openshift.io", "v1", "Cluster"),
        ("HostedCluster", "hypershift.openshift.io", "v1beta1", "Namespaced"),
        ("NodePool", "hypershift.openshift.io", "v1beta1", "Namespaced"),
    ];
    plane.create(&kinds.map(definition));
    plane.create(&objects(include_str!("openshift.yaml")));
}

fn add_requests(plane: &ControlPlane) {
    let request = testbed::signing_request();
    plane.create(&["waiting", "denied"].map(|name| {
        json!({
            "apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": name},
            "spec": {"request": request, "signerName": "kubernetes.io/kubelet-serving", "usages": ["server auth"]},
        })
    }));
}

fn add_mishaps(plane: &ControlPlane) {
    testbed::wait_until("the API is known to be down", || {
        plane.get("/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io")["status"]
            .to_string()
            .contains("False")
    });
    testbed::wait_until("the pod has a node", || {
        plane.get("/api/v1/namespaces/default/pods/hung")["spec"]["nodeName"].is_string()
    });
    for command in [
        "certificate deny denied",
        "create job nightly-1 --from=cronjob/nightly",
        "create job hourly-1 --from=cronjob/hourly",
        // No kubelet confirms that it has stopped.
        "delete pod hung --wait=false",
        "delete namespace leaving --wait=false",
    ] {
        plane.kubectl(command.split(' ')).exits(0);
    }
}
