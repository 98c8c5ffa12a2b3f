//! Files as people save them read like clean ones, and text that cannot be audited says what to do.

use serde_json::json;

use crate::support::{Folder, assert_refused, cluster, list, outcome, pod, pretty, scan, scan_stdin, volume, yaml};

fn clean_texts() -> [String; 2] {
    let objects = list("List", &[volume("old"), pod("shop", "web")]);
    [pretty(&objects), yaml(&objects)]
}

#[test]
fn encodings_and_what_surrounds_the_output_change_nothing() {
    for clean in clean_texts() {
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let variants: [Vec<u8>; _] = [
            windows.clone().into(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.repeat(2).into(),
            clean.repeat(3).into(),
            clean.replace("app:1", "app:\u{1}").bytes().map(|byte| if byte == 1 { 0xe9 } else { byte }).collect(),
            format!("Warning: apps.openshift.io/v1 DeploymentConfig is deprecated in v4.14+: see\n{clean}").into(),
            format!("W0102 03:04:05.678 1 gcp.go:120] WARNING: old plugin {{}}\n{clean}").into(),
            format!("[root@bastion ~]# kubectl get pv,pods -A\n{clean}[root@bastion ~]# \n").into(),
            format!("Output: see below\n{clean}").into(),
            format!("Here it is\n```yaml\n{clean}```\n").into(),
            format!("# saved today\n\n---\n---\n{clean}\n---\n# nothing\n...\n").into(),
            format!("NAME: shop\nMANIFEST:\n---\n{clean}\nNOTES:\n1. Get the URL: run this: now\n  kind: x: y\n")
                .into(),
            format!("    {}", format!("{clean}---\n{clean}").replace('\n', "\n    ")).into(),
            clean.trim_end().into(),
        ];
        let expected = outcome(scan("dump.txt", &clean));
        assert_eq!(expected.0, json!({"PersistentVolume": 1, "Pod": 1}));
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(outcome(scan("dump.txt", variant)), expected, "variant {number} of {clean}");
        }
    }
}

#[test]
fn prompts_and_fences_change_nothing() {
    let prompts = [
        "$",
        "%",
        "❯",
        "sh-4.4#",
        "bash-5.1$",
        "/ #",
        "me@mac ~ %",
        "(venv) me@host:~/a$",
        "[root@m ~]#",
        r"C:\Users\me>",
        r"PS C:\>",
        "PS /home/me>",
    ];
    let prompts = prompts.map(|prompt| (format!("{prompt} kubectl get pv,pods -A"), prompt));
    let fences = [("{code:yaml}", "{code}"), ("{noformat}", "{noformat}"), ("~~~yaml", "~~~")];
    for clean in clean_texts() {
        let expected = outcome(scan("dump.txt", &clean));
        for (before, after) in prompts.iter().map(|(before, after)| (before.as_str(), *after)).chain(fences) {
            let text = format!("{before}\n{clean}{before}\n{clean}{after}");
            assert_eq!(outcome(scan("dump.txt", text)), expected, "{before}");
        }
    }
}

#[test]
fn json_with_misleading_indentation_is_cut_by_its_syntax() {
    let text = r#"{"items": [
  {
    "spec": {"persistentVolumeReclaimPolicy": "Recycle"
  },
    "metadata": {"name": "a"}, "kind": "PersistentVolume", "apiVersion": "v1"},
  {
    "kind": "PersistentVolume", "metadata": {"name": "b"}
  }, {"kind": "PersistentVolume", "metadata": {"name": "c"}}]}"#;
    let run = scan("volumes.json", text).exits(0);
    assert_eq!(cluster(&run, "objects"), json!({"PersistentVolume": 3}));
    assert_eq!(run.rows(), ["pv-recycle-deprecated PersistentVolume /a"]);
}

#[test]
fn anchors_and_merge_keys_reach_across_items() {
    let text = "
x-common: &type {apiVersion: v1, kind: PersistentVolume}
kind: List
items:
  - <<: *type
    metadata: {name: a}
    spec: &recycled {persistentVolumeReclaimPolicy: Recycle}
  # Between the items.
  - &second
    <<: *type
    metadata: {name: b}
    spec: *recycled
  - <<: [*second]
    metadata: {name: c}
  - <<: *second
    metadata: {name: kept}
    spec: {persistentVolumeReclaimPolicy: Retain, <<: *recycled}
";
    let rows = scan("volumes.yaml", text).exits(0).rows();
    assert_eq!(rows, ["a", "b", "c"].map(|name| format!("pv-recycle-deprecated PersistentVolume /{name}")));
}

#[test]
fn scalars_are_read_as_people_type_them() {
    let text = "
apiVersion: v1
kind: Pod
metadata:
  name: 404
  namespace: clusters-a
  labels: {stale: x}
  labels: {hypershift.openshift.io/hosted-control-plane: clusters-a, version: 2, canary: true}
spec:
  hostNetwork: yes
  unknown: !custom [1]
  securityContext: {runAsGroup: 1.00068e+09, runAsUser: '0'}
  containers: [{name: main, resources: {requests: {cpu: 1}}}]
";
    assert_eq!(scan("pod.yaml", text).exits(0).rows(), ["uid-root Pod clusters-a/404"]);
}

#[test]
fn old_versions_count_and_look_alikes_and_other_documents_do_not() {
    let text = "
{apiVersion: extensions/v1beta1, kind: DaemonSet, metadata: {name: agent}}
---
{apiVersion: longhorn.io/v1beta1, kind: Node, metadata: {name: a}}
---
{apiVersion: traefik.io/v1, kind: AllowList, metadata: {name: a}}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
replicas: 3
";
    let run = scan("manifests.yaml", text).exits(0);
    assert_eq!(cluster(&run, "objects"), json!({"AllowList": 1, "DaemonSet": 1, "Node.longhorn.io": 1}));
    assert_eq!(cluster(&run, "observedAt"), json!(null));
}

#[test]
fn a_cluster_is_named_after_the_first_path() {
    let [text, _] = clean_texts();
    let folder = Folder::new().with("prod.eu.json", &text).with("staging/all.json", &text);
    assert_eq!(cluster(&folder.scan(&["prod.eu.json", "staging"]), "name"), "prod.eu");
    assert_eq!(cluster(&folder.scan(&["staging/"]), "name"), "staging");
    assert_eq!(cluster(&scan_stdin(text.as_bytes()).exits(0), "name"), "stdin");
}

#[test]
fn text_that_cannot_be_audited_says_what_to_run() {
    let [text, _] = clean_texts();
    let report = scan("dump.json", &text).stdout;
    let others = [
        ("NAMESPACE   NAME   READY   STATUS\nshop        web    1/1     Running\n", "is a table"),
        ("Name:         web\nNamespace:    shop\nLabels:       <none>\n", "kubectl describe"),
        ("{\n  \"selfLink\": \"/api/v1/nodes\",\n  \"Items\": []\n}\n", "very old kubectl"),
        (&report, "cluster-audit render"),
    ];
    for (other, advice) in others {
        let folder = Folder::new().with("in/other.json", other);
        assert_refused(folder.scan(&["in"]), advice);
        let folder = folder.with("in/dump.json", &text);
        assert_refused(folder.scan(&["in/dump.json", "in/other.json"]), advice);
        folder.scan(&["in"]).exits(0);
    }
    for nothing in ["", "hello\n", "{\"a\": 1}", &pretty(&list("List", &[]))] {
        assert_refused(scan("dump.json", nothing), "kubectl get KINDS -A -o json");
    }
    assert_refused(Folder::new().scan(&["absent.json"]), "cannot read absent.json");
}
