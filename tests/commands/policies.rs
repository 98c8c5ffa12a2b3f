//! `--policy` on saved files.

use serde_json::{Value, json};
use testbed::{run, samples};

use crate::workdir::{Workdir, assert_refused, listed};

const SCAN: &str = "scan in.yaml --policy p.yaml --check policy/* -o json";
const NO_LATEST: &str =
    "(object.kind == 'Pod' ? object.spec : object.spec.template.spec).containers.all(c, !c.image.endsWith(':latest'))";

fn policy(resources: &str, validation: &Value) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {{name: rule}}\nspec:\n  \
         matchConstraints: {{resourceRules: [{{apiGroups: ['*'], apiVersions: [v1], operations: [CREATE], resources: [{resources}]}}]}}\n  \
         validations:\n    - {validation}\n"
    )
}

fn binding(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {{name: b}}, spec: {{policyName: rule, {spec}}}}}\n"
    )
}

/// A stored object in the namespace `shop`. Its owner is such as `ReplicaSet web-1`.
fn stored(kind: &str, name: &str, owner: &str, image: &str) -> Value {
    let container =
        json!({"name": "main", "image": image, "env": [{"name": "DB", "value": "swordfish"}], "args": ["opensesame"]});
    let (spec, api_version) = match json!({"containers": [container]}) {
        spec if kind == "Pod" => (spec, "v1"),
        spec => (json!({"template": {"spec": spec}}), "apps/v1"),
    };
    let owners = owner
        .split_once(' ')
        .map(|(kind, name)| json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}]));
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "resourceVersion": "1", "ownerReferences": owners, "labels": {"pod-template-hash": "1"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn workdir(policy: &str, objects: &[Value]) -> Workdir {
    let workdir = Workdir::new();
    workdir
        .write("p.yaml", policy)
        .write("in.yaml", objects.iter().map(|each| format!("{each}\n")).collect::<Vec<_>>().concat());
    workdir
}

fn web(image: &str) -> [Value; 1] {
    [stored("Deployment", "web", "", image)]
}

#[test]
fn the_sample_finds_the_one_deployment_without_a_team() {
    let [policies, manifests] = ["policies", "production.yaml"].map(|name| samples(name).display().to_string());
    assert_eq!(
        run(["scan", "-o", "json", "--policy", &policies, &manifests]).exits(0).rows(),
        ["policy/team-label Deployment shop/search"]
    );
}

#[test]
fn a_template_and_all_that_is_made_from_it_are_one_finding() {
    let family = |name: &str, template, pods| {
        let set = format!("ReplicaSet {name}-1");
        let pod = |suffix| stored("Pod", &format!("{name}-1-{suffix}"), &set, pods);
        [
            stored("Deployment", name, "", template),
            stored("ReplicaSet", &set[11..], &format!("Deployment {name}"), pods),
            pod("a"),
            pod("b"),
        ]
    };
    let bare = stored("Pod", "bare", "", "a:latest");
    let objects =
        [family("bad", "a:latest", "a:latest"), family("good", "a:1", "a:1"), family("old", "a:1", "a:latest")]
            .concat();
    let policy = policy("pods, deployments, replicasets", &json!({"expression": NO_LATEST, "message": "no latest"}));
    let report = workdir(&policy, &[objects, vec![bare]].concat()).run(SCAN).exits(0).report();
    let mut found = listed(&report, "findings", &["severity", "message"]);
    found.sort();
    assert_eq!(
        found,
        [
            "bad medium It breaks the policy rule.",
            "bare medium It breaks the policy rule.",
            "old medium Its Pod old-1-a and 1 more break the policy rule.",
        ]
    );
}

#[test]
fn replica_sets_do_not_pass_for_want_of_their_deployments() {
    let set = [stored("ReplicaSet", "web-1", "Deployment web", "a:latest")];
    let scan = |resources| workdir(&policy(resources, &json!({"expression": NO_LATEST})), &set).run(SCAN).exits(0);
    assert_eq!(scan("deployments, replicasets").status("policy/rule").0, "skipped");
    assert_eq!(scan("replicasets").rows(), ["policy/rule Deployment shop/web"]);
}

#[test]
fn messages_that_name_their_objects_have_one_cause() {
    let validation = json!({"expression": NO_LATEST, "messageExpression": "object.kind + '/' + object.metadata.name + ' runs latest'"});
    let objects = ["a", "b"].map(|name| stored("Deployment", name, "", "a:latest"));
    let report = workdir(&policy("deployments", &validation), &objects).run(SCAN).exits(0).report();
    assert_eq!(
        listed(&report, "findings", &["cause"]),
        ["a policy violation: runs latest", "b policy violation: runs latest"]
    );
}

#[test]
fn a_yaml_dump_is_judged_in_any_layout() {
    let items = "- metadata: {name: a, namespace: shop}\n  spec: &spec {containers: [{name: a, image: 'a:latest'}]}\n\
        - metadata: {name: b, namespace: shop}\n  spec: *spec\n";
    let inline = format!("{{apiVersion: v1, kind: List, items: [{}]}}", stored("Pod", "c", "", "a:latest"));
    let workdir = workdir(&policy("pods", &json!({"expression": NO_LATEST})), &[]);
    workdir.write("in.yaml", format!("apiVersion: v1\nitems:\n{items}kind: PodList\n---\n{inline}\n"));
    assert_eq!(workdir.run(SCAN).exits(0).rows(), ["a", "b", "c"].map(|name| format!("policy/rule Pod shop/{name}")));
}

#[test]
fn only_the_latest_copy_of_an_object_counts() {
    let ([old], [mut new]) = (web("a:latest"), web("a:1"));
    new["metadata"]["resourceVersion"] = "2".into();
    let scan = workdir(&policy("deployments", &json!({"expression": NO_LATEST})), &[new, old]).run(SCAN).exits(0);
    assert_eq!(scan.status("policy/rule").0, "passed");
}

#[test]
fn it_is_a_check_like_any_other() {
    let workdir = workdir(&policy("deployments", &json!({"expression": NO_LATEST})), &web("a:latest"));
    workdir.write("high.toml", "policy = 'p.yaml'\nfail-on = 'high'\n[severity]\n'policy/rule' = 'high'\n'*' = 'low'");
    workdir.write(
        "waived.toml",
        "policy = ['p.yaml']\nfail-on = 'low'\ncheck = 'policy/rule'\n[[waiver]]\ncheck = 'policy/*'\nreason = 'later'",
    );
    workdir.run("scan in.yaml --config high.toml --report r.json").exits(1);
    assert_eq!(
        listed(&workdir.run("scan in.yaml --config waived.toml -o json").exits(0).report(), "waived", &[]),
        ["web"]
    );
    for format in ["table", "csv", "html", "json", "markdown", "jira", "junit", "prometheus"] {
        assert!(
            workdir
                .run(&format!("render r.json --check policy/rule -o {format}"))
                .exits(0)
                .stdout
                .contains("policy/rule"),
            "{format}"
        );
    }
    assert!(!workdir.run("scan in.yaml --policy p.yaml --redact -o json").exits(0).stdout.contains("\"shop\""));
    assert!(workdir.run("checks --policy p.yaml").exits(0).stdout.contains("policy/rule"));
    assert!(workdir.run("explain policy/rule --config high.toml").exits(0).stdout.contains("p.yaml:1"));
    assert_refused(workdir.run("scan in.yaml --policy p.yaml --check policy/rool"), "no check matches");
    assert_refused(workdir.run("scan in.yaml --check policy/rule"), "no check matches");

    workdir.write("typo.toml", "policy = 'p.yaml'\n[severity]\n'policy/rool' = 'high'");
    assert!(workdir.run("scan in.yaml --config typo.toml").exits(0).stderr.contains("`policy/rool`"));

    let lists = |line: &str| {
        let report = workdir.run(&format!("{line} --baseline r.json")).exits(0).report();
        ["findings", "resolved", "unverified"].map(|list| listed(&report, list, &[]).len())
    };
    assert_eq!(lists(&format!("{SCAN} --fail-on medium")), [1, 0, 0]);
    workdir.write("in.yaml", web("a:1")[0].to_string());
    assert_eq!((lists(SCAN), lists("scan in.yaml -o json")), ([0, 1, 0], [0, 0, 1]));
}

#[test]
fn the_role_names_what_is_matched_but_no_secrets() {
    let policy = policy("networkpolicies, secrets, pods/exec", &json!({"expression": "true"}))
        .replace("'*'", "'', networking.k8s.io");
    let role = workdir(&policy, &[]).run("rbac --policy p.yaml --check policy/rule").exits(0).stdout;
    assert!(
        role.contains("networkpolicies") && !["secrets", "pods", "*"].iter().any(|word| role.contains(word)),
        "{role}"
    );
}

#[test]
fn secrets_and_snapshots_are_named_as_not_judged() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}});
    let workdir =
        workdir(&policy("secrets, configmaps", &json!({"expression": "false"})), &[secret, web("a:1")[0].clone()]);
    let (status, reason) = workdir.run(SCAN).exits(0).status("policy/rule");
    assert!(status == "skipped" && reason.contains("secrets and configmaps, which are never read"), "{reason}");
    workdir.run("snapshot s.snapshot in.yaml").exits(0);
    let (status, reason) = workdir.run("scan s.snapshot --policy p.yaml -o json").exits(0).status("policy/rule");
    assert!(status == "skipped" && reason.contains("snapshot"), "{reason}");
}

#[test]
fn messages_quote_no_environment_value_or_argument() {
    let container = "object.spec.template.spec.containers[0]";
    for (expression, shown) in [
        ("C.env[0].name + '=' + C.env[0].value + ' ' + C.args.join(' ')", "DB=*** ***."),
        ("C.env[0].value.substring(1, 8)", "fixed."),
        ("C.env.filter(e, e.value.startsWith('s')).map(e, e.value.upperAscii()).join() + '.'", "fixed."),
        ("C.image", "https://***@example.com/a."),
    ] {
        let validation = json!({"expression": "false", "message": "fixed", "messageExpression": expression.replace("C.", &format!("{container}."))});
        let report = workdir(&policy("deployments", &validation), &web("https://me:hunter2@example.com/a"))
            .run(SCAN)
            .exits(0)
            .report();
        // The fixed message is the cause, which the finding does not repeat.
        let told = if shown == "fixed." { ".".to_owned() } else { format!(": {shown}") };
        assert_eq!(report["findings"][0]["cause"], "policy violation: fixed");
        assert_eq!(report["findings"][0]["message"], format!("It breaks the policy rule{told}"));
    }
}

#[test]
fn a_failure_on_an_object_makes_the_check_incomplete() {
    let costly = "lists.range(2000).all(a, lists.range(2000).all(b, a + b >= 0))";
    for (expression, words) in
        [("object.spec.paused", "failed on Deployment shop/web: no such key: paused"), (costly, "cost limit")]
    {
        let other = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "other"}});
        let workdir =
            workdir(&policy("deployments", &json!({"expression": expression})), &[web("a:1")[0].clone(), other]);
        let (status, reason) = workdir.run(SCAN).exits(3).status("policy/rule");
        assert!(status == "incomplete" && reason.contains(words), "{reason}");
        workdir.run(&format!("{SCAN} -n other")).exits(0);
    }
}

#[test]
fn what_the_input_does_not_tell_is_neither_passed_nor_reported() {
    const OTHER: &str = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: shop}}\n";
    let selector = binding("matchResources: {namespaceSelector: {matchLabels: {a: b}}}");
    let with_parameters = |action| {
        "  paramKind: {apiVersion: v1, kind: ConfigMap}\n".to_owned()
            + &binding(&format!("paramRef: {{name: a, parameterNotFoundAction: {action}}}"))
    };
    for (expression, more, code, words) in [
        ("false", selector, 0, "a Namespace that is not in this input"),
        ("has(namespaceObject.metadata.labels)", String::new(), 0, "a Namespace that is not in this input"),
        ("request.userInfo.username == 'admin'", String::new(), 0, "who sends the request"),
        ("false", with_parameters("Allow"), 0, "parameters were not given"),
        ("false", with_parameters("Deny"), 3, "parameters were not given"),
        ("false", with_parameters("Allow") + OTHER, 0, "parameters were not given (ConfigMap a)"),
        ("false", with_parameters("Deny") + OTHER, 3, "parameters were not given (ConfigMap a)"),
    ] {
        let scan = workdir(&(policy("deployments", &json!({"expression": expression})) + &more), &web("a:1"))
            .run(SCAN)
            .exits(code);
        let (status, reason) = scan.status("policy/rule");
        assert!(status != "passed" && reason.contains(words) && scan.rows().is_empty(), "{reason}");
    }
}

#[test]
fn a_mistake_in_a_policy_is_an_error_with_its_line() {
    let valid = policy("pods", &json!({"expression": "true"}));
    for (text, words) in [
        (
            valid.clone() + "    - message: a\n      expression: object.a ==\n",
            "p.yaml:9: the policy rule does not compile",
        ),
        (
            "a: b\n---\n".to_owned() + &valid + "    - {expression: objekt}\n",
            "p.yaml:10: the policy rule does not compile: undeclared reference to 'objekt'",
        ),
        (
            valid.clone() + "  matchCondition: []\n",
            "p.yaml:8: the policy rule is not valid: unknown field `matchCondition`",
        ),
        (
            valid.clone() + &binding("matchResources: {objectSelector: {team: a}}"),
            "p.yaml:9: the binding b is not valid",
        ),
        (valid.clone() + "---\n" + &valid.replace("true", "false"), "is named rule too"),
        (valid.replace("k8s.io/v1", "k8s.io"), "p.yaml:1: this needs `apiVersion: admissionregistration.k8s.io/v1`"),
        (valid.replace("AdmissionPolicy", "AdmisionPolicy"), "and `kind: ValidatingAdmissionPolicy`"),
        (valid + "  a: [\n", "is not valid YAML"),
        ("a: b".to_owned(), "there is no ValidatingAdmissionPolicy in p.yaml"),
    ] {
        assert_refused(workdir(&text, &web("a:1")).run(SCAN), words);
    }
}

#[test]
fn each_overlay_is_judged_and_a_patch_is_not() {
    let deployment = |labels: &str| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web, namespace: shop, labels: {{{labels}}}}}
spec: {{template: {{spec: {{containers: [{{name: main, image: web}}]}}}}}}\n"
        )
    };
    let dir = Workdir::new();
    dir.write(
        "policy.txt",
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {name: team}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  validations: [{expression: \"object.metadata.?labels.?team.hasValue()\"}]",
    );
    dir.write("a.yaml", deployment("team: shop")).write("b.yaml", deployment("tier: web"));
    dir.write(
        "patch.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\nspec: {replicas: 2}\n",
    );
    let report =
        dir.run("scan a.yaml b.yaml patch.yaml --policy policy.txt --check policy/* -o json").exits(0).report();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert!(
        finding["location"]["path"] == "b.yaml" && finding["evidence"].to_string().matches("patch.yaml").count() == 0
    );
}

#[test]
fn messages_quote_no_private_value_of_any_shape() {
    let values = json!({
        "env": {"DB": "zebra", "name": "zebra", "PIN": 731_731}, "extraEnv": [{"name": "SHOWN", "value": "zebra"}],
        "extraArgs": ["zebra"], "env_vars": ["A=zebra"], "auth": {"rootPassword": "zebra"}, "tag": "v1",
    });
    let metadata = json!({"name": "db", "namespace": "shop", "labels": {"env": "prod"}});
    let release = json!({"apiVersion": "example.com/v1", "kind": "Release", "metadata": metadata, "spec": values});
    let expression = "[S.env.DB, S.env.name, string(S.env.PIN), S.extraEnv[0].name, S.extraEnv[0].value, S.extraArgs[0], \
        S.env_vars[0], S.auth.rootPassword, S.tag, object.metadata.labels.env].join(' ')";
    let validation = json!({"expression": "false", "messageExpression": expression.replace("S.", "object.spec.")});
    let report = workdir(&policy("releases", &validation), &[release]).run(SCAN).exits(0).report();
    assert_eq!(
        report["findings"][0]["message"],
        "It breaks the policy rule: *** *** *** SHOWN *** *** *** *** v1 prod."
    );
}

#[test]
fn a_manifest_is_judged_as_admission_would_get_it() {
    let manifest = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {a: 'yes', b: \"0400\", c: '', d: !!str on}}
spec:
  hostPID: yes
  nodeName: ''
  serviceAccount: old
  volumes: [{name: a, secret: {defaultMode: 0400}}, {name: b, secret: {}}, {name: c, emptyDir: {sizeLimit: 1000000}}]
  containers:
  - {name: a, image: a, ports: [{containerPort: 80, hostPort: 0}], resources: {limits: {cpu: '0.5', memory: 1024Mi}}}
";
    for truth in [
        "object.metadata.labels == {'a': 'yes', 'b': '0400', 'c': '', 'd': 'on'} && S.hostPID == true",
        "S.volumes[0].secret.defaultMode == 256 && S.volumes[1].secret.defaultMode == 420",
        "S.volumes[2].emptyDir.sizeLimit == '1M' && S.containers[0].resources.limits == {'cpu': '500m', 'memory': '1Gi'}",
        "!has(S.nodeName) && !has(S.containers[0].ports[0].hostPort) && S.serviceAccountName == 'old'",
    ] {
        let workdir = workdir(&policy("pods", &json!({"expression": truth.replace("S.", "object.spec.")})), &[]);
        workdir.write("in.yaml", manifest);
        assert_eq!(workdir.run(SCAN).exits(0).status("policy/rule").0, "passed", "{truth}");
    }
    let workdir = workdir(&policy("pods", &json!({"expression": "object.spec.priority == 0"})), &[]);
    workdir.write("in.yaml", manifest);
    let (_, reason) = workdir.run(SCAN).exits(3).status("policy/rule");
    assert!(reason.contains("dry run") && !reason.contains("would refuse"), "{reason}");
}

const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}
spec: {template: {spec: {containers: [{name: main, image: web}]}}}\n";

#[test]
fn a_policy_that_judges_nothing_is_named_on_top() {
    for (resources, words) in [
        ("deployment", Some("judged nothing")),
        ("pods", Some("was not applied to the pod template of Deployment")),
        ("pods, deployments", None),
    ] {
        let workdir = workdir(&policy(resources, &json!({"expression": "true"})), &[]);
        workdir.write("in.yaml", WEB);
        let told = workdir.run("scan in.yaml --policy p.yaml -o json").exits(0).report()["clusters"][0]["notExamined"]
            .to_string();
        assert!(words.map_or(!told.contains("The policy"), |words| told.contains(words)), "{told}");
    }
}

#[test]
fn what_a_kustomization_sets_lowers_a_finding() {
    for (expression, severity) in [
        ("object.spec.template.spec.containers[0].image.contains(':')", "web low"),
        ("request.namespace != 'default'", "web low"),
        ("request.name != 'web'", "web medium"),
    ] {
        let workdir = workdir(&policy("deployments", &json!({"expression": expression})), &[]);
        workdir.write("web.yaml", WEB);
        workdir
            .write("kustomization.yaml", "resources: [web.yaml]\nnamespace: shop\nimages: [{name: web, newTag: v1}]");
        let report = workdir.run(&SCAN.replace("in.yaml", "web.yaml kustomization.yaml")).exits(0).report();
        assert_eq!(listed(&report, "findings", &["severity"]), [severity]);
    }
}

#[test]
fn a_workload_does_not_hide_another_fault_of_its_pods() {
    let policy = policy("pods, deployments", &json!({"expression": "object.kind == 'Pod'", "message": "one"}))
        + "    - {expression: object.kind != 'Pod', message: two}\n";
    let objects = [web("a:1")[0].clone(), stored("Pod", "web-1-a", "ReplicaSet web-1", "a:1")];
    assert_eq!(
        listed(&workdir(&policy, &objects).run(SCAN).exits(0).report(), "findings", &["message"]),
        ["web It breaks the policy rule: one; and for its Pod web-1-a: two."]
    );
}

#[test]
fn a_pod_is_created_without_the_node_that_the_scheduler_chose() {
    let pod = |name, managed: Option<&str>| {
        let mut pod = stored("Pod", name, "", "a:1");
        pod["spec"]["nodeName"] = "node".into();
        pod["status"] = json!({"conditions": [{"type": "PodScheduled", "status": "True"}]});
        pod["metadata"]["managedFields"] = json!(managed.map(|field| [json!({"fieldsV1": {"f:spec": {field: {}}}})]));
        pod
    };
    let pods = [pod("pinned", Some("f:nodeName")), pod("scheduled", Some("f:containers")), pod("unknown", None)];
    let scan = workdir(&policy("pods", &json!({"expression": "!has(object.spec.nodeName)"})), &pods).run(SCAN).exits(0);
    assert_eq!(scan.rows(), ["policy/rule Pod shop/pinned"]);
    assert!(scan.stdout.contains("could not judge Pod shop/unknown: only managedFields"));
}
