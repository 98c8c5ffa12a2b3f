//! Our verdict on a manifest, and on the stored object, equals that of a server-side dry run.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, Run, run, wait_until};

const OBJECTS: usize = 600;

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn we_report_the_objects_that_the_server_denies() {
    let (plane, mut random) = (ControlPlane::start(), Rng::with_seed(1));
    let namespaces = (0..6).map(namespace).collect_vec();
    let accounts = (0..6).map(|number| named("v1 ServiceAccount", &format!("n{number}"), "default", json!({})));
    let limits = |namespace, name, replicas: &str| {
        named(
            "v1 ConfigMap",
            namespace,
            name,
            json!({"metadata": {"labels": {"for": name}}, "data": {"replicas": replicas}}),
        )
    };
    let parameters = [limits("n1", "limits", "2"), limits("n2", "limits", "0"), limits("default", "front", "3")];
    plane.create(&namespaces);
    plane.create(&accounts.chain(parameters.clone()).collect_vec());
    let objects = (0..OBJECTS).map(|number| object(number, &mut random)).collect_vec();
    let rules: Vec<Value> = yaml_serde::from_str(include_str!("policies.yaml")).unwrap();

    // The server tells only of the first policy that denies, so each is enforced by itself.
    let mut denials = BTreeMap::new();
    for rule in &rules {
        let answers = enforcing(&plane, &policy(rule), || plane.dry_run(&objects));
        for (object, message) in
            objects.iter().zip(answers).filter_map(|(object, answer)| Some((object, answer.err()?)))
        {
            let (_, message) = message.split_once("denied request: ").unwrap_or_else(|| panic!("{message}"));
            denials.insert(
                row(&format!("policy/{}", rule["name"].as_str().unwrap()), &object["kind"], &object["metadata"]),
                message.to_owned(),
            );
        }
    }
    assert_eq!(denials.keys().map(|row| row.split(' ').next()).dedup().count(), rules.len() - 1);
    assert!((200..OBJECTS).contains(&denials.len()), "{}", denials.len());

    let [policies, manifests] =
        ["policies.yaml", "manifests.json"].map(|name| plane.folder().join(name).display().to_string());
    std::fs::write(&policies, rules.iter().flat_map(policy).chain(parameters).join("\n---\n")).unwrap();
    std::fs::write(&manifests, objects.iter().chain(&namespaces).join("\n")).unwrap();
    let flags = ["--policy", &policies, "--check", "policy/*"];
    assert_agrees(&run(["scan", "-o", "json", &manifests].iter().chain(&flags)).exits(3), &denials);
    plane.create(&objects);
    assert_agrees(&plane.scan(&flags).exits(3), &denials);
    assert!(
        !plane
            .requests_from("cluster-audit")
            .iter()
            .any(|each| each.contains("secrets") || each.contains("configmaps"))
    );
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn the_server_gives_our_test_expressions_the_same_values() {
    let plane = ControlPlane::start();
    plane.create(&[named("v1 ServiceAccount", "default", "default", json!({}))]);
    let lines = include_str!("policy-expressions.txt").lines().collect_vec();
    let validation = |(number, line): (usize, &&str)| json!({"expression": format!("object.metadata.name != 'web' || request.options.fieldManager != '{number}' || true == ({})", line.trim_start_matches("FAILS "))});
    let spec = json!({"validations": lines.iter().enumerate().map(validation).collect_vec()});
    let rule = json!({"name": "expressions", "rules": [{"apiGroups": [""], "resources": ["pods"]}], "spec": spec});
    enforcing(&plane, &policy(&rule), || {
        for (number, line) in lines.iter().enumerate() {
            let path = format!("/api/v1/namespaces/default/pods?dryRun=All&fieldManager={number}");
            let answer = plane.kubectl_stdin(["create", "--raw", &path, "-f", "-"], include_str!("policy-object.json"));
            let agrees =
                if line.starts_with("FAILS ") { answer.stderr.contains("resulted in error") } else { answer.code == 0 };
            assert!(agrees, "{line}\n{}", answer.stderr);
        }
    });
}

fn assert_agrees(scan: &Run, denials: &BTreeMap<String, String>) {
    let report = scan.report();
    let is_ours = |subject: &Value| {
        subject["name"].as_str().unwrap().strip_prefix('o').is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let mut ours = BTreeMap::new();
    for finding in report["findings"].as_array().unwrap().iter().filter(|finding| is_ours(&finding["subject"])) {
        let subject = &finding["subject"];
        ours.insert(
            row(finding["check"].as_str().unwrap(), &subject["kind"], subject),
            ["cause", "message"].map(|field| finding[field].as_str().unwrap()).join(" "),
        );
    }
    for check in report["clusters"][0]["checks"].as_array().unwrap() {
        let subjects = check["passedOver"].as_array().into_iter().flatten().filter(|subject| is_ours(subject));
        ours.extend(subjects.map(|subject| {
            (row(check["id"].as_str().unwrap(), &subject["kind"], subject), "resulted in error".into())
        }));
    }
    assert_eq!(ours.keys().collect_vec(), denials.keys().collect_vec());
    for ((row, ours), theirs) in ours.iter().zip(denials.values()) {
        let lacks_parameters = theirs.contains("no params found") && ours.contains("finds no parameters");
        assert!(
            ours.contains(theirs) || theirs.contains(ours.as_str()) || lacks_parameters,
            "{row}: {ours} / {theirs}"
        );
    }
}

fn row(check: &str, kind: &Value, metadata: &Value) -> String {
    format!("{check} {kind} {}/{}", metadata["namespace"], metadata["name"])
}

/// The server compiles all policies together, about once a second, so a later one that works shows that the others do.
fn enforcing<T>(plane: &ControlPlane, documents: &[Value], work: impl FnOnce() -> T) -> T {
    let rule = json!({"apiGroups": ["scheduling.k8s.io"], "resources": ["priorityclasses"]});
    let canary =
        policy(&json!({"name": "canary", "rules": [rule], "spec": {"validations": [{"expression": "false"}]}}));
    let probe = [named("scheduling.k8s.io/v1 PriorityClass", "", "probe", json!({"value": 1}))];
    plane.create(documents);
    plane.create(&canary);
    wait_until("the policies are enforced", || plane.dry_run(&probe)[0].is_err());
    // Parameters are read by an informer of their own.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let result = work();
    // The policies stay, as the server does not start a stopped informer again. Without a binding they do nothing.
    for bindings in [&documents[1..], &canary] {
        plane.kubectl_stdin(["delete", "-f", "-"], &bindings.iter().join("\n")).exits(0);
    }
    wait_until("the policies are lifted", || plane.dry_run(&probe)[0].is_ok());
    result
}

/// The policy and its bindings.
fn policy(rule: &Value) -> Vec<Value> {
    let (name, mut spec) = (rule["name"].as_str().unwrap(), rule["spec"].clone());
    spec["matchConstraints"] = rule["constraints"].clone();
    spec["matchConstraints"]["resourceRules"] = rule["rules"].clone();
    for each in spec["matchConstraints"]["resourceRules"].as_array_mut().unwrap() {
        each["apiVersions"] = json!(["v1"]);
        each.as_object_mut().unwrap().entry("operations").or_insert(json!(["CREATE", "UPDATE"]));
    }
    let kind = "admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy";
    let binding = |(number, mut spec): (usize, Value)| {
        (spec["policyName"], spec["validationActions"]) = (name.into(), json!(["Deny"]));
        named(&format!("{kind}Binding"), "", &format!("{name}-{number}"), json!({"spec": spec}))
    };
    let bindings = rule["bindings"].as_array().cloned().unwrap_or(vec![json!({})]).into_iter().enumerate().map(binding);
    [named(kind, "", name, json!({"spec": spec}))].into_iter().chain(bindings).collect()
}

fn named(kind: &str, namespace: &str, name: &str, mut body: Value) -> Value {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    (body["apiVersion"], body["kind"], body["metadata"]["name"]) = (api_version.into(), kind.into(), name.into());
    if !namespace.is_empty() {
        body["metadata"]["namespace"] = namespace.into();
    }
    body
}

fn namespace(number: usize) -> Value {
    let mut labels = json!({"environment": if number.is_multiple_of(3) { "test" } else { "production" }});
    if number.is_multiple_of(2) {
        labels["team"] = "a".into();
    }
    named("v1 Namespace", "", &format!("n{number}"), json!({"metadata": {"labels": labels}}))
}

/// Much is left to the server's defaults, or written in a form that it changes.
fn object(number: usize, random: &mut Rng) -> Value {
    let mut pick = |choices: Value| random.choice(choices.as_array().unwrap()).unwrap().clone();
    let container = json!({
        "name": "main",
        "image": pick(json!(["app", "app:1", "app:latest", "example.com:5000/app", "example.com:5000/app:2"])),
        "imagePullPolicy": pick(json!([null, null, "IfNotPresent"])),
        "resources": pick(json!([null, {"limits": {"cpu": 2}}, {"requests": {"cpu": 0.5}}, {"requests": {"cpu": "1500m"}}, {"requests": {}}])),
    });
    let spec = json!({"containers": [container], "hostNetwork": pick(json!([null, null, false, true]))});
    let mut template = json!({"metadata": {"labels": {"app": "a"}}, "spec": spec});
    let workload = json!({"replicas": pick(json!([null, 0, 2, 3, 5])), "selector": {"matchLabels": {"app": "a"}}, "template": template});
    let ports = json!([{"port": 80, "protocol": pick(json!([null, null, "UDP"]))}]);
    let (kind, mut body) = match number % 6 {
        0 => ("v1 Pod", json!({"spec": spec})),
        1 => ("apps/v1 Deployment", json!({"spec": workload})),
        2 => ("v1 Service", json!({"spec": {"ports": ports, "type": pick(json!([null, "ClusterIP", "NodePort"]))}})),
        3 => ("apps/v1 StatefulSet", json!({"spec": workload})),
        4 => {
            template["spec"]["restartPolicy"] = "Never".into();
            (
                "batch/v1 CronJob",
                json!({"spec": {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}}),
            )
        }
        _ => {
            let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": pick(json!([["get"], ["*"]]))});
            ("rbac.authorization.k8s.io/v1 ClusterRole", json!({"rules": [rule]}))
        }
    };
    body["metadata"]["labels"] =
        pick(json!([null, {}, {"team": "a"}, {"team": "b", "tier": "front"}, {"tier": "back"}]));
    let namespace = if number % 6 == 5 { String::new() } else { format!("n{}", random.usize(..6)) };
    named(kind, &namespace, &format!("o{number}"), body)
}
