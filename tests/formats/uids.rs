//! The matrix of `uids`.

use serde_json::{Value, json};
use testbed::run;

use crate::assert_says;

/// `uids` on hosted clusters that each run five workloads: `csi` as UID 1001, `ovn` with none, and `dns` as root in
/// the last cluster.
fn uids(clusters: i64, args: &[&str]) -> String {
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
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()).unwrap();
    run(["uids", file.path().to_str().unwrap()].iter().chain(args)).exits(0).stdout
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
