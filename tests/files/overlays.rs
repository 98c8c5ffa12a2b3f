//! Which patch, autoscaler, copy or stored object a manifest meets, and which it does not.

use serde_json::Value;

use crate::manifests::{deployment, findings, located, manifest, service};
use crate::support::{Folder, cluster, texts};

fn budget() -> String {
    manifest("policy/v1", "PodDisruptionBudget", "web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
}

fn ingress(port: u16) -> String {
    let spec = format!("spec: {{defaultBackend: {{service: {{name: web, port: {{number: {port}}}}}}}}}");
    manifest("networking.k8s.io/v1", "Ingress", "web", &spec)
}

fn stored(text: &str) -> String {
    text.replace("namespace: shop", "namespace: shop, uid: a")
}

/// One replica under a budget that demands one.
fn blocked() -> Folder {
    Folder::new()
        .with("base/kustomization.yaml", "resources: [web.yaml, budget.yaml]")
        .with("base/web.yaml", deployment("http", ""))
        .with("base/budget.yaml", budget())
}

fn severities(folder: &Folder) -> String {
    let found = findings(folder, &["."]);
    found.iter().map(|each| each["severity"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn redaction_hides_the_path_of_a_damaged_file() {
    let folder = blocked().with("initech/broken.yaml", service("http").replace("  ports", " ports"));
    let run = folder.scan(&[".", "--redact"]).exits(3);
    assert!(run.stdout.contains("not valid YAML") && !run.stdout.contains("initech"), "{}", run.stdout);
}

#[test]
fn flux_and_argo_change_only_their_path_and_their_target() {
    let flux = |path: &str, selector: &str| {
        let patch =
            format!("{{target: {{labelSelector: '{selector}'}}, patch: '[{{op: add, path: /spec/replicas}}]'}}");
        manifest(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "a",
            &format!("spec: {{path: {path}, patches: [{patch}]}}"),
        )
    };
    let argo = |path: &str| {
        let spec = format!("spec: {{source: {{path: {path}, kustomize: {{replicas: [{{name: web, count: 3}}]}}}}}}");
        manifest("argoproj.io/v1alpha1", "Application", "a", &spec)
    };
    for (sync, expected) in [
        (flux("./base", ""), "low"),
        (flux("./base", "app!=grafana"), "low"),
        (flux("./base", "app=grafana"), "medium"),
        (flux("./monitoring", ""), "medium"),
        (argo("base"), "low"),
        (argo("monitoring"), "medium"),
    ] {
        assert_eq!(severities(&blocked().with("clusters/sync.yaml", &sync)), expected, "{sync}");
    }
}

#[test]
fn an_overlay_makes_doubtful_only_the_object_that_it_names() {
    let deletion = |name| {
        format!("patches: [{{patch: '{{$patch: delete, kind: PodDisruptionBudget, metadata: {{name: {name}}}}}'}}]")
    };
    let scaler = "{apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web}}";
    for (change, expected) in [
        ("replicas: [{name: web-admin}]", "medium"),
        ("replicas: [{name: prod-web}]\nnamePrefix: prod-", "low"),
        (&deletion("web"), "low"),
        (&deletion("api"), "medium"),
        ("transformers: [scaler.yaml]", "low"),
    ] {
        let folder = blocked().with("prod/kustomization.yaml", format!("resources: [../base]\n{change}"));
        assert_eq!(severities(&folder.with("prod/scaler.yaml", scaler)), expected, "{change}");
    }
}

#[test]
fn an_autoscaler_excuses_only_its_own_workload() {
    let keda = |name| {
        manifest("keda.sh/v1alpha1", "ScaledObject", "a", &format!("spec: {{scaleTargetRef: {{name: {name}}}}}"))
    };
    assert_eq!(severities(&blocked().with("keda.yaml", keda("queue"))), "medium");
    assert_eq!(severities(&blocked().with("keda.yaml", keda("web"))), "");
    let target = "spec: {scaleTargetRef: {kind: Deployment, name: web}}";
    for scaler in [keda("web"), manifest("autoscaling/v2", "HorizontalPodAutoscaler", "a", target)] {
        let folder = blocked().with("prod/all.yaml", deployment("http", "") + &budget() + &scaler);
        assert_eq!(located(&findings(&folder, &["."])), ["medium pdb-blocks-drain base/budget.yaml:5"]);
    }
}

#[test]
fn a_fault_against_a_far_copy_is_doubtful_if_another_fits() {
    let folder = Folder::new()
        .with("extras/backup/ingress.yaml", ingress(80))
        .with("extras/other/service.yaml", service("http").replace("80", "8080"));
    assert_eq!(severities(&folder), "high");
    let folder = folder.with("main/service.yaml", service("http"));
    assert_eq!(severities(&folder), "low");
    assert!(!findings(&folder, &["."])[0]["fix"].as_str().unwrap().contains("8080"));
}

#[test]
fn a_fault_is_new_only_in_the_file_that_it_spreads_to() {
    let pinned = deployment("http", "nodeName: a");
    let mut folder = Folder::new().with("prod/web.yaml", &pinned);
    let fingerprints = |folder: &Folder| {
        let log: Value = serde_json::from_str(&folder.run(&["scan", ".", "-o", "sarif"]).exits(0).stdout).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        results.map(|result| result["partialFingerprints"].clone()).collect::<Vec<_>>()
    };
    let first = fingerprints(&folder).remove(0);
    for (dev, expected) in [(&*deployment("http", ""), &["unchanged"][..]), (&pinned, &["new", "unchanged"])] {
        folder.scan(&[".", "--report", ".before.json"]).exits(0);
        folder = folder.with("dev/web.yaml", dev);
        let report = folder.scan(&[".", "--baseline", ".before.json"]).exits(0).report();
        let mut changes: Vec<_> =
            report["findings"].as_array().unwrap().iter().map(|each| each["change"].as_str().unwrap()).collect();
        changes.sort_unstable();
        assert_eq!((&*changes, report["resolved"].as_array().unwrap().len()), (expected, 0));
        let now = fingerprints(&folder);
        assert_eq!((now.len(), now.iter().filter(|each| **each == first).count()), (expected.len(), 1));
    }
}

#[test]
fn a_generator_hides_no_resource_and_a_broken_kustomization_is_damage() {
    let generator = "configMapGenerator: [{name: a, files: [../base/budget.yaml]}]";
    assert_eq!(severities(&blocked().with("tool/kustomization.yaml", generator)), "medium");
    let run = blocked().with("prod/kustomization.yaml", "resources: [a\n  x: : ").scan(&["."]).exits(3);
    assert!(texts(&cluster(&run, "problems"))[0].contains("prod/kustomization.yaml is not valid YAML"));
}

#[test]
fn a_variable_is_not_judged_and_the_report_says_so() {
    for (replicas, expected) in [("${COUNT:=2}", ""), ("${COUNT}", "low")] {
        let web = deployment("http", "").replacen("spec:\n", &format!("spec:\n  replicas: {replicas}\n"), 1);
        let folder = blocked().with("base/web.yaml", web).with("base/service.yaml", service("${PORT}"));
        assert_eq!(severities(&folder), expected);
        let said = texts(&cluster(&folder.scan(&["."]), "notExamined")).join("\n");
        assert!(said.contains("variable were not judged, in base/service.yaml"), "{said}");
    }
}

#[test]
fn a_service_may_be_for_the_pods_of_a_custom_workload() {
    let folder = Folder::new().with("a.yaml", deployment("http", "")).with("b.yaml", service("admin"));
    let rollout = deployment("admin", "").replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout");
    let folder = folder.with("c.yaml", rollout.replace("app: web", "app: api"));
    assert_eq!(severities(&folder), "high");
    assert_eq!(severities(&folder.with("c.yaml", rollout)), "");
}

#[test]
fn pod_security_goes_by_the_namespace_that_a_kustomization_sets_and_patches() {
    let namespace = |level| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}}}"
        )
    };
    let patch = format!("patches: [{{patch: '{}'}}]", namespace("baseline"));
    for (change, expected) in [("", "high"), ("namespace: other", ""), (&patch, "low")] {
        let folder = Folder::new()
            .with("base/kustomization.yaml", "namespace: shop\nresources: [web.yaml, namespace.yaml]")
            .with("base/web.yaml", deployment("http", "").replace(", namespace: shop", ""))
            .with("base/namespace.yaml", namespace("restricted"))
            .with("prod/kustomization.yaml", format!("resources: [../base]\n{change}"));
        assert_eq!(severities(&folder), expected, "{change}");
    }
}

#[test]
fn beside_a_dump_a_manifest_is_compared_with_what_is_stored_both_ways() {
    let sized = |port, count| deployment(port, "").replacen("spec:\n", &format!("spec:\n  replicas: {count}\n"), 1);
    let dump = stored(&format!("{}---\n{}{}{}", sized("http", 2), service("http"), budget(), ingress(80)));
    let of = |change: String| {
        findings(&Folder::new().with("dump.yaml", &dump).with("new.yaml", change), &["dump.yaml", "new.yaml"])
    };
    assert_eq!(located(&of(sized("http", 2))), [""; 0]);
    assert_eq!(
        located(&of(sized("web", 1))),
        ["high service-no-endpoints dump.yaml:24", "medium pdb-blocks-drain dump.yaml:29"]
    );
    let overlays =
        Folder::new().with("dump.yaml", &dump).with("git/a.yaml", sized("http", 2)).with("git/b.yaml", sized("web", 2));
    assert_eq!(located(&findings(&overlays, &["dump.yaml", "git"])), ["high service-no-endpoints dump.yaml:24"]);
    let found = of(ingress(81));
    assert_eq!(located(&found), ["high ingress-backend-missing new.yaml:5"]);
    assert!(found[0]["fix"].as_str().unwrap().contains("port.number to 80"));
}

#[test]
fn a_slip_is_found_among_many_references_that_match_nothing() {
    let app = |number: usize| {
        let (web, lost) = (format!("web-{number}"), format!("lost-{number}"));
        format!("---\n{}---\n{}", deployment("http", "").replace("web", &web), service("http").replace("web", &lost))
    };
    let folder = Folder::new().with("a.yaml", (0..1000).map(app).collect::<String>());
    let folder = folder.with("b.yaml", service("http").replace("app: web", "app: wbe-7"));
    assert_eq!(located(&findings(&folder, &["."])), ["medium service-no-endpoints b.yaml:5"]);
}

#[test]
fn what_another_environment_has_hides_nothing() {
    let numbered = |port: u16| service("http").replace("port: 80", &format!("port: {port}"));
    let by_kind = Folder::new()
        .with("dev/services/web.yaml", numbered(80))
        .with("prod/services/web.yaml", numbered(81))
        .with("prod/ingress/web.yaml", ingress(80));
    assert_eq!(severities(&by_kind), "high");

    let rollout = deployment("htpp", "").replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout");
    let canary = Folder::new().with("prod/web.yaml", deployment("http", "")).with("prod/service.yaml", service("htpp"));
    assert_eq!(severities(&canary.with("canary/web.yaml", rollout)), "high");

    let scaler = manifest("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}}");
    let keda = Folder::new()
        .with("base/kustomization.yaml", "resources: [web.yaml]")
        .with("base/web.yaml", deployment("http", ""))
        .with("dev/kustomization.yaml", "resources: [../base, scaler.yaml]")
        .with("dev/scaler.yaml", scaler)
        .with("prod/kustomization.yaml", "resources: [../base, budget.yaml]")
        .with("prod/budget.yaml", budget());
    assert_eq!(severities(&keda), "medium");
}

#[test]
fn an_autoscaler_in_a_kustomization_of_its_own_still_scales() {
    let spec = "spec: {minReplicas: 3, scaleTargetRef: {kind: Deployment, name: web}}";
    let scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec);
    let folder = blocked().with("scaling/kustomization.yaml", "resources: [web.yaml]").with("scaling/web.yaml", scaler);
    assert_eq!(severities(&folder), "");
}
