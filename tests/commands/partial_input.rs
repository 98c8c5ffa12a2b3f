//! Input that is less or more than a cluster: narrowed lists, and manifests beside a dump.

use fastrand::Rng;
use serde_json::json;

use crate::shop::Shop;
use crate::workdir::{Workdir, listed};

#[test]
fn no_part_of_a_healthy_cluster_raises_a_loud_alarm() {
    let (mut random, workdir) = (Rng::with_seed(1), Workdir::new());
    assert!(workdir.write("all.json", Shop::on(1).json()).run("scan all.json").stdout.contains("No findings"));
    for _ in 0..40 {
        let mut shop = Shop::on(1);
        shop.items.retain(|_| random.u8(..4) > 0);
        let run =
            workdir.write("part.json", shop.json()).run("scan part.json -o json --grace 0s --fail-on high").exits(0);
        assert!(!run.report()["findings"].to_string().contains("does not exist"), "{}", run.stdout);
    }
}

#[test]
fn a_manifest_wins_over_the_stored_object_in_a_dump_and_in_a_snapshot() {
    let workdir = Workdir::new();
    let manifest = json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"namespace": "shop", "name": "agent"},
        "spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "a"}}}},
    });
    workdir
        .write("dump.json", Shop::on(1).json())
        .write("new.json", manifest.to_string())
        .run("snapshot s.gz dump.json");
    for input in ["dump.json new.json", "new.json dump.json", "s.gz new.json"] {
        let report = workdir.run(&format!("scan {input} -o json --check node-selector-forbidden")).exits(0).report();
        assert_eq!(
            (listed(&report, "findings", &[]), report["clusters"][1].is_null()),
            (vec!["agent".to_owned()], true)
        );
    }
    workdir.run_with_key("snapshot --redact r.gz dump.json", "key").exits(0);
    assert!(!workdir.run_with_key("scan r.gz new.json --redact -o json", "key").exits(0).stdout.contains("shop"));
}

#[test]
fn an_assumed_level_that_a_label_overrides_is_pointed_out() {
    let mut shop = Shop::on(1);
    shop.get("Namespace", "shop")["metadata"]["labels"] = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    let workdir = Workdir::new();
    let printed = workdir.write("dump.json", shop.json()).run("scan dump.json --assume-pod-security restricted").stdout;
    assert!(printed.contains("--assume-pod-security"), "{printed}");
}

#[test]
fn a_newer_export_beside_a_snapshot_keeps_its_status() {
    let (workdir, mut shop) = (Workdir::new(), Shop::on(1));
    let volume = json!({"spec": {"persistentVolumeReclaimPolicy": "Delete"}, "status": {"phase": "Bound"}});
    let mut volume = shop.add("v1", "PersistentVolume", "", "disk", volume).clone();
    workdir.write("dump.json", shop.json()).run("snapshot s.gz dump.json").exits(0);
    (volume["metadata"]["resourceVersion"], volume["status"]["phase"]) = ("2".into(), "Failed".into());
    workdir.write("now.json", volume.to_string()).run("scan s.gz now.json --grace 0s --fail-on medium").exits(1);
}
