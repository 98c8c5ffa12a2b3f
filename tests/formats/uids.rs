//! The matrix of `uids`.

use serde_json::{Value, json};
use testbed::run;

use crate::assert_says;

/// Hosted clusters that each run five workloads: `csi` as UID 1001, `ovn` with none, and `dns` as root in
/// the last cluster.
fn hosted(clusters: i64) -> Vec<Value> {
    let mut objects = Vec::new();
    for number in 1..=clusters {
        let (namespace, own) = (format!("clusters-{number:03}"), 1000 + number);
        objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {
            "name": namespace,
            "labels": {"hypershift.openshift.io/hosted-control-plane": "true"},
            "annotations": {"hypershift.openshift.io/default-security-context-uid": own.to_string()},
        }}));
        let dns = if number == clusters { 0 } else { own };
        for (name, uid) in
            [("api", Some(own)), ("csi", Some(1001)), ("dns", Some(dns)), ("etcd", Some(own)), ("ovn", None)]
        {
            objects.push(json!({
                "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
                "spec": {"securityContext": {"runAsUser": uid}, "containers": [{"name": "main"}]},
                "status": {"phase": "Running"},
            }));
        }
    }
    objects
}

fn list(objects: &[Value]) -> String {
    format!(r#"{{"apiVersion": "v1", "kind": "List", "items": {}}}"#, json!(objects))
}

fn uids_of(dump: &str, args: &[&str], exit_code: i32) -> String {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, dump).unwrap();
    run(["uids", file.path().to_str().unwrap()].iter().chain(args)).exits(exit_code).stdout
}

fn uids(clusters: i64, args: &[&str]) -> String {
    uids_of(&list(&hosted(clusters)), args, 0)
}

#[test]
fn a_few_hosted_clusters_keep_their_rows_and_odd_cells_are_marked() {
    let table = uids(3, &[]);
    assert_says(&table, &["clusters-001", "clusters-002", "clusters-003", "api, etcd", "! root"]);
    assert_eq!((table.matches("! duplicate").count(), table.matches("! missing").count()), (2, 3), "{table}");
}

#[test]
fn two_hundred_fold_into_a_screen() {
    let table = uids(200, &[]);
    assert!(table.lines().count() <= 40 && table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert_says(&table, &["clusters-200", "1 root, 199 duplicate, 200 missing"]);
    assert_eq!(uids(200, &["-o", "html"]).matches(r#"<th scope="row">"#).count(), 3);
}

#[test]
fn csv_and_json_list_every_cell() {
    let csv = uids(200, &["-o", "csv"]);
    assert_eq!(csv.lines().count(), 1 + 200 * 5);
    assert_says(&csv, &["clusters-002,1002,annotation,api,1002,own", "clusters-002,1002,annotation,ovn,none,missing"]);
    let json: Value = serde_json::from_str(&uids(200, &["-o", "json"])).unwrap();
    assert_eq!(json["rows"].as_array().unwrap().len(), 200 * 5);
    assert_eq!([&json["rows"][6]["uids"], &json["rows"][6]["verdict"]], [&json!([1001]), &json!("duplicate")]);
}

#[test]
fn pods_are_listed_in_every_format() {
    for format in ["table", "csv", "html", "json"] {
        let text = uids(12, &["--pods", "-o", format]);
        assert!(text.matches("etcd").count() >= 12 && text.contains("1011"), "{text}");
    }
}

#[test]
fn what_was_only_unread_is_not_called_absent() {
    let mut objects = hosted(3);
    objects.retain(|each| each["metadata"] != json!({"name": "ovn", "namespace": "clusters-002"}));
    let whole = list(&objects);
    // The cut leaves the last hosted cluster without pods.
    let last_pods = whole.find(r#""namespace":"clusters-003""#).unwrap();
    for format in ["table", "html"] {
        let text = uids_of(&whole, &["-o", format], 0);
        assert!(text.contains("no such workload") && !text.contains("unread"), "{text}");
        let text = uids_of(&whole[..last_pods], &["-o", format], 3);
        assert!(text.contains("unread: ") && !text.contains("no such workload"), "{text}");
    }
}
