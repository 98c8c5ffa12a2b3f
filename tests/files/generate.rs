//! Seeded clusters with faults, and with strings that look like the syntax around them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{object, pod, volume, with};

const AWKWARD: &[&str] = &[
    "}",
    "{\"kind\": \"Node\", \"items\": [",
    "a\n- kind: Node\n---\nitems:\n- b\n",
    "\\\"",
    "x &base y",
    "ls *base",
    "<<: {}",
    "==== START logs for container a of pod b/c ====\n",
    "Warning: none\n\n# nothing\n",
    "żółć 日本",
    "null",
];

pub(crate) fn cluster(seed: u64) -> Vec<Value> {
    let mut rng = Rng::with_seed(seed);
    let mut objects = Vec::new();
    for index in 0..rng.usize(2..5) {
        let taints =
            if index == 0 || rng.bool() { json!([{"key": "disks", "effect": "NoExecute"}]) } else { json!([]) };
        objects.push(with(object("Node", "", &format!("node-{index}")), json!({"spec": {"taints": taints}})));
    }
    objects.extend((0..rng.usize(1..4)).map(|index| volume(&format!("volume-{index}"))));
    for index in 0..rng.i64(2..5) {
        objects.extend(hosted_cluster(&mut rng, index));
    }
    for object in &mut objects {
        let metadata = json!({"annotations": {"note": rng.choice(AWKWARD)}, "resourceVersion": "7"});
        *object = with(object.take(), json!({"metadata": metadata}));
    }
    objects
}

fn hosted_cluster(rng: &mut Rng, index: i64) -> Vec<Value> {
    let namespace = format!("clusters-{index}");
    let own_uid = 1001 + index;
    let metadata = json!({
        "labels": {"hypershift.openshift.io/hosted-control-plane": "true"},
        "annotations": {"hypershift.openshift.io/default-security-context-uid": own_uid.to_string()},
    });
    let labels = json!({"app": "agent"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod("", "")["spec"]});
    let agent = json!({"apiVersion": "apps/v1", "spec": {"selector": {"matchLabels": labels}, "template": template}});
    let mut objects = vec![
        with(object("Namespace", "", &namespace), json!({"metadata": metadata})),
        with(object("DaemonSet", &namespace, "agent"), agent),
    ];
    for number in 0..rng.usize(1..6) {
        let uid = rng.choice([Some(own_uid), Some(1001), Some(0), None]).unwrap();
        let spec = json!({"securityContext": {"runAsUser": uid}});
        objects.push(with(pod(&namespace, &format!("pod-{number}")), json!({"spec": spec})));
    }
    objects
}
