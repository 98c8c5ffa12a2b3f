//! The kinds that these checks read can hold credentials. None reaches a report or a snapshot.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use testbed::run;

const OBJECTS: &str = r#"
kind: List
items:
  - {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: a}, spec: {to: {name: kept}, tls: {key: hunter2}}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: b}, parameters: {restuserkey: hunter2}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: c}
    webhooks: [{name: c.example.com, clientConfig: {url: "https://example.com/hunter2"}}]
  - apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    metadata: {name: d}
    spec: {request: hunter2, extra: {token: [hunter2]}}
    status: {certificate: hunter2}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: e, annotations: {nginx.ingress.kubernetes.io/configuration-snippet: hunter2}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: f}
    status:
      containerStatuses:
        - name: app
          restartCount: 5
          state: {waiting: {reason: RunContainerError, message: 'exec: "db -phunter2": executable file not found'}}
          lastState: {terminated: {exitCode: 128, reason: StartError, message: hunter2}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: g}
    spec: {containers: [{name: app, image: "deploy:hunter2@registry.example.com/app:1"}]}
    status:
      containerStatuses:
        - name: app
          state: {waiting: {reason: InvalidImageName, message: 'Get "https://example.com/v2/?token=hunter2": password=hunter2'}}
"#;

#[test]
fn planted_credentials_are_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let [dump, snapshot] = ["dump.yaml", "saved.gz"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&dump, OBJECTS).unwrap();

    let report = run(["scan", "-o", "json", &dump]).exits(0).stdout;
    assert!(report.contains("executable file not found") && !report.contains("hunter2"), "{report}");

    run(["snapshot", &snapshot, &dump]).exits(0);
    let mut saved = String::new();
    GzDecoder::new(fs::File::open(&snapshot).unwrap()).read_to_string(&mut saved).unwrap();
    assert!(saved.contains("kept") && !saved.contains("hunter2"), "{saved}");
}
