//! Holds our admission chain against the real API server.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Options, wait_until};

use super::Admission;
use super::quota::Usage;
use crate::control_plane::daemon_sets_oracle::{pick, some};
use crate::control_plane::resources::{footprint, pod_limits};
use crate::diagnosis::refusal::{Refusal, RefusedBy};
use crate::inventory::Builder;
use crate::model::{Kind, Pod};

const NAMESPACES: usize = 100;
const PODS: usize = 1500;

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn we_agree_with_the_server_on_which_pods_are_admitted_and_which_step_refuses() {
    let apiserver = &["--enable-admission-plugins=PodNodeSelector"];
    let plane = ControlPlane::start_with(Options {
        apiserver,
        controller_manager: Some(&["--controllers=serviceaccount-controller"]),
        ..Options::default()
    });
    let mut random = Rng::with_seed(1);
    let namespaces = (0..NAMESPACES).map(|number| namespace(number, &mut random)).chain(classes()).collect_vec();
    let policies = (0..NAMESPACES).flat_map(|number| policies(number, &mut random)).collect_vec();
    plane.create(&namespaces);
    plane.create(&policies);
    plane.set_status(&policies.iter().filter(|each| each["kind"] == "ResourceQuota").cloned().collect_vec());
    wait_until("every namespace has its default account", || {
        plane.get("/api/v1/serviceaccounts")["items"].as_array().unwrap().len() > 2 * NAMESPACES + 3
    });

    // As manifests, so that the server's defaults for these objects are tested too.
    let mut builder = Builder::default();
    for object in namespaces.iter().chain(&policies) {
        builder.add(Kind::from_name(object["kind"].as_str().unwrap()).unwrap().read(object).unwrap());
    }
    let inventory = builder.finish();
    let (usage, pods) = (Usage::new(&inventory), (0..PODS).map(|number| pod(number, &mut random)).collect_vec());
    let mut verdicts: BTreeMap<String, usize> = BTreeMap::new();
    let modelled: Vec<Pod> = serde_json::from_value(json!(pods)).unwrap();
    for ((asked, pod), real) in pods.iter().zip(&modelled).zip(plane.dry_run(&pods)) {
        let ours = Admission::mutate(&inventory, &pod.metadata.namespace, pod.spec.clone());
        let ours = ours.validate(&usage, &pod.metadata.annotations, None, (1, &[]));
        let step = real.as_ref().err().map(|message| Refusal::decode(message).by);
        assert_eq!(ours.denials.first().map(RefusedBy::from), step, "{:#?}\n{real:#?}\n{asked}", ours.denials);
        if let Ok(stored) = real {
            let stored: Pod = serde_json::from_value(stored).unwrap();
            assert_eq!(
                (footprint(&ours.spec), pod_limits(&ours.spec)),
                (footprint(&stored.spec), pod_limits(&stored.spec)),
                "{asked}"
            );
            assert!(stored.spec.node_selector.iter().sorted().eq(ours.spec.node_selector.iter().sorted()), "{asked}");
            assert_eq!(ours.spec.priority, stored.spec.priority);
        }
        *verdicts.entry(format!("{step:?}")).or_default() += 1;
    }
    assert!(
        verdicts.len() == 10 && verdicts.values().all(|pods| (10..PODS * 2 / 3).contains(pods)),
        "a lopsided sample proves little: {verdicts:?}"
    );
}

fn classes() -> [Value; 3] {
    let priority = |name, value, is_default| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value, "globalDefault": is_default});
    let runtime = json!({
        "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "vm"}, "handler": "vm",
        "overhead": {"podFixed": {"cpu": "250m", "memory": "128Mi"}}, "scheduling": {"nodeSelector": {"pool": "vm"}},
    });
    [priority("gold", 100, false), priority("usual", 10, true), runtime]
}

fn namespace(number: usize, random: &mut Rng) -> Value {
    let level = pick(random, &["privileged", "baseline", "baseline"]);
    let selector = pick(random, &["", "", "", "pool=a", "pool=vm,disk=ssd"]);
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {
        "name": format!("n{number}"), "labels": {"pod-security.kubernetes.io/enforce": level},
        "annotations": {"scheduler.alpha.kubernetes.io/node-selector": selector},
    }})
}

/// One of five amounts, in rising order.
fn amount(resource: &str, size: usize) -> &'static str {
    if resource == "cpu" {
        ["100m", "250m", "0.5", "1", "2"][size]
    } else {
        ["64Mi", "200M", "0.5Gi", "1Gi", "2Gi"][size]
    }
}

fn policies(number: usize, random: &mut Rng) -> Vec<Value> {
    let object = |kind, name: &str, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": format!("n{number}"), "name": name}, "spec": spec});
    let mut objects = vec![
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": format!("n{number}"), "name": "robot"}}),
    ];
    let (mut each, mut whole) = (json!({"type": "Container"}), json!({"type": "Pod"}));
    for resource in ["cpu", "memory"] {
        for (field, size) in [
            ("min", random.usize(..2)),
            ("defaultRequest", 1),
            ("default", random.usize(1..3)),
            ("max", random.usize(3..5)),
        ] {
            if random.u8(..3) == 0 {
                each[field][resource] = amount(resource, size).into();
            }
        }
        if random.u8(..8) == 0 {
            each["maxLimitRequestRatio"][resource] = "2.5".into();
        }
        if random.u8(..8) == 0 {
            let (field, size) = *random.choice(&[("min", 2), ("max", 4)]).unwrap();
            whole[field][resource] = amount(resource, size).into();
        }
    }
    objects.extend(random.bool().then(|| object("LimitRange", "bounds", json!({"limits": [each, whole]}))));
    for name in ["first", "second"].into_iter().take(random.usize(..=2)) {
        let mut spec = match random.u8(..8) {
            0 => json!({"scopes": [pick(random, &["Terminating", "NotTerminating", "NotBestEffort"])]}),
            1 => json!({"scopes": ["BestEffort"]}),
            2 => {
                json!({"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": pick(random, &["In", "NotIn"]), "values": ["usual"]}]}})
            }
            _ => json!({}),
        };
        let mut used = json!({});
        let compute = ["pods", "cpu", "requests.cpu", "limits.cpu", "memory", "requests.memory", "limits.memory"];
        let any = [&compute[..], &["count/pods", "requests.example.com/gpu"]].concat();
        let allowed = if spec["scopes"][0] == "BestEffort" {
            &compute[..1]
        } else if spec == json!({}) {
            &any
        } else {
            &compute[..]
        };
        for resource in [pick(random, allowed), pick(random, allowed)] {
            let unit = if resource.contains("memory") { "Gi" } else { "" };
            spec["hard"][resource] = format!("4{unit}").into();
            used[resource] = format!("{}{unit}", random.u8(..=4)).into();
        }
        let status = json!({"hard": spec["hard"], "used": used});
        objects.push(object("ResourceQuota", name, spec));
        objects.last_mut().unwrap()["status"] = status;
    }
    objects
}

fn pod(number: usize, random: &mut Rng) -> Value {
    let mut names = 0..;
    let mut container = |random: &mut Rng| {
        let mut resources = json!({});
        for resource in ["cpu", "memory"] {
            let size = random.usize(..4);
            for (field, size) in [("requests", size), ("limits", size + random.usize(..2))] {
                if random.bool() {
                    resources[field][resource] = amount(resource, size).into();
                }
            }
        }
        json!({"name": format!("c{}", names.next().unwrap()), "image": "a", "resources": resources})
    };
    let mut spec = json!({"containers": [container(random)], "initContainers": some(random, 2, &mut container)});
    for each in spec["initContainers"].as_array_mut().unwrap() {
        each["restartPolicy"] = random.bool().then_some("Always").into();
    }
    let mut sometimes = |one_in: u8, set: &mut dyn FnMut(&mut Rng)| (random.u8(..one_in) == 0).then(|| set(random));
    sometimes(8, &mut |_| spec["containers"][0]["resources"] = json!({}));
    sometimes(8, &mut |_| spec["containers"][0]["resources"]["limits"]["example.com/gpu"] = 1.into());
    sometimes(10, &mut |random| {
        spec["initContainers"] = json!([]);
        spec["containers"] = json!([{"name": "a", "image": "a"}, {"name": "b", "image": "b", "resources": {"requests": {"cpu": "100m"}}}]);
        spec["resources"] =
            json!({pick(random, &["requests", "limits"]): {"cpu": amount("cpu", random.usize(..5)), "memory": "1Gi"}});
    });
    sometimes(8, &mut |random| spec["serviceAccountName"] = pick(random, &["robot", "robot", "gone"]).into());
    sometimes(4, &mut |random| {
        spec["priorityClassName"] = pick(random, &["gold", "gold", "gold", "usual", "gone"]).into();
    });
    sometimes(6, &mut |random| spec["runtimeClassName"] = pick(random, &["vm", "vm", "vm", "gone"]).into());
    sometimes(6, &mut |random| spec["nodeSelector"] = json!({"pool": pick(random, &["a", "vm"])}));
    sometimes(4, &mut |_| spec["activeDeadlineSeconds"] = 60.into());
    sometimes(12, &mut |_| spec["hostPID"] = true.into());
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": format!("n{}", number % NAMESPACES), "name": format!("p{number}")}, "spec": spec})
}
