//! Holds our matching of claims and volumes against the real PersistentVolume controller.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

use super::volume_binding::Volumes;
use crate::inventory::Builder;
use crate::model::{Kind, PersistentVolumeClaim};

const PAIRS: usize = 300;

#[test]
#[ignore = "needs etcd, kube-apiserver and kube-controller-manager"]
fn we_predict_which_claims_bind() {
    let controllers =
        ["--controllers=persistentvolume-binder-controller", "--kube-api-qps=500", "--kube-api-burst=500"];
    let plane = ControlPlane::start_with(Options { controller_manager: Some(&controllers), ..Options::default() });
    let items = |path| plane.get(path)["items"].as_array().unwrap().clone();
    let random = &mut Rng::with_seed(1);
    let (volumes, claims): (Vec<_>, Vec<_>) = (0..PAIRS).map(|number| pair(&format!("p{number}"), random)).unzip();
    let volumes = plane.create(&volumes);
    wait_until("the volumes are seen", || {
        items("/api/v1/persistentvolumes").iter().all(|each| each["status"]["phase"] != "Pending")
    });
    let claims = plane.create(&claims);
    // Claims are worked off in order, so when a later one is bound, all of these have been tried.
    let sentinel = |kind, mut spec: Value| {
        spec["accessModes"] = json!(["ReadWriteOnce"]);
        plane.create(&[json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "last"}, "spec": spec})]);
    };
    sentinel("PersistentVolume", json!({"capacity": {"storage": "1"}, "hostPath": {"path": "/last"}}));
    sentinel("PersistentVolumeClaim", json!({"volumeName": "last", "resources": {"requests": {"storage": "1"}}}));
    let is_bound = |claim: &Value| claim["status"]["phase"] == "Bound";
    wait_until("the last claim is bound", || {
        is_bound(&plane.get("/api/v1/namespaces/default/persistentvolumeclaims/last"))
    });

    let mut builder = Builder::default();
    for (kind, objects) in [(Kind::PersistentVolume, volumes), (Kind::PersistentVolumeClaim, claims)] {
        for object in objects {
            builder.add(kind.read(object).unwrap());
        }
    }
    let inventory = builder.finish();
    let volumes = Volumes::new(&inventory);
    let binding = inventory.all::<PersistentVolumeClaim>().filter(|claim| volumes.candidates(claim).next().is_some());
    let predicted = binding.map(|claim| claim.metadata.name.clone()).collect_vec();
    let bound = || {
        let claims = items("/api/v1/persistentvolumeclaims").into_iter().filter(is_bound);
        let names = claims.map(|claim| claim["metadata"]["name"].as_str().unwrap().to_owned());
        names.filter(|name| name != "last").sorted().collect_vec()
    };
    // One that was tried before its volume was known as available is tried again later.
    wait_until("as many claims are bound", || bound().len() >= predicted.len());
    assert_eq!(predicted, bound());
    assert!((PAIRS / 10..PAIRS * 9 / 10).contains(&predicted.len()), "a lopsided sample proves little");
}

/// No claim can take the volume of another pair, as each has classes of its own.
fn pair(name: &str, random: &mut Rng) -> (Value, Value) {
    let mut mostly = |usual: Value, other: Value| if random.u8(..5) > 0 { usual } else { other };
    let holder = json!({"namespace": "default", "name": mostly(json!(name), json!("other")), "uid": mostly(json!(""), json!("earlier"))});
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name, "labels": {"tier": mostly(json!("fast"), json!("slow"))}},
        "spec": {
            "storageClassName": mostly(json!(name), json!(format!("{name}-other"))),
            "capacity": {"storage": mostly(json!("1024Mi"), json!("1G"))},
            "accessModes": mostly(json!(["ReadWriteOnce", "ReadOnlyMany"]), json!(["ReadWriteOnce"])),
            "volumeMode": mostly(Value::Null, json!("Block")),
            "claimRef": mostly(Value::Null, holder),
            "nfs": {"server": "localhost", "path": "/data"},
        },
    });
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name},
        "spec": {
            "storageClassName": name,
            "resources": {"requests": {"storage": mostly(json!("1Gi"), json!("500M"))}},
            "accessModes": mostly(json!(["ReadOnlyMany"]), json!(["ReadWriteOnce"])),
            "selector": mostly(json!({"matchLabels": {"tier": "fast"}}), Value::Null),
            "volumeName": mostly(Value::Null, json!(name)),
        },
    });
    (volume, claim)
}
