//! Repositories of manifests: lines, fixes, overlays, and what has to be rendered.

use serde_json::Value;

use crate::support::{Folder, assert_refused, cluster, list, pretty, scan, scan_stdin, texts, volume, yaml};

/// `extra` is line 14, in the pod's spec.
pub(crate) fn deployment(port: &str, extra: &str) -> String {
    format!(
        "\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web, namespace: shop}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
        - name: web
          image: web:1
          ports:
            - {{name: {port}, containerPort: 8080}}
      {extra}
"
    )
}

/// The target port is on line 8.
pub(crate) fn service(target: &str) -> String {
    format!(
        "\
apiVersion: v1
kind: Service
metadata: {{name: web, namespace: shop}}
spec:
  selector: {{app: web}}
  ports:
    - port: 80
      targetPort: {target}
"
    )
}

pub(crate) fn manifest(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{rest}\n")
}

pub(crate) fn findings(folder: &Folder, args: &[&str]) -> Vec<Value> {
    folder.scan(args).exits(0).report()["findings"].as_array().unwrap().clone()
}

pub(crate) fn located(findings: &[Value]) -> Vec<String> {
    let line = |each: &Value| {
        format!("{} {} {}:{}", each["severity"], each["check"], each["location"]["path"], each["location"]["line"])
    };
    let mut lines: Vec<_> = findings.iter().map(|each| line(each).replace('"', "")).collect();
    lines.sort();
    lines
}

#[test]
fn a_finding_has_the_line_of_its_field_in_any_encoding_and_an_id_that_does_not_move() {
    let text = format!("{}---\n{}", deployment("http", "nodeName: a"), service("htp"));
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [text.clone().into(), text.replace('\n', "\r\n").into(), format!("\u{feff}{text}").into(), utf16];
    let of = |content: Vec<u8>| findings(&Folder::new().with("apps/web.yaml", content), &["./apps"]);
    for content in forms {
        let expected = ["high service-no-endpoints apps/web.yaml:23", "medium node-pinned apps/web.yaml:14"];
        assert_eq!(located(&of(content)), expected);
    }
    let (before, after) = (of(text.clone().into()), of(format!("# A comment.\n\n{text}").into()));
    assert_eq!((&after[0]["id"], &after[0]["location"]["line"]), (&before[0]["id"], &25.into()));
    let piped = scan_stdin(text.as_bytes()).report();
    assert_eq!(located(piped["findings"].as_array().unwrap())[1], "medium node-pinned stdin:14");
}

#[test]
fn every_format_shows_the_place_and_an_edit_of_the_file() {
    let folder = Folder::new().with("web.yaml", deployment("http", "nodeName: a"));
    for format in ["table", "markdown", "jira", "html", "csv", "junit", "sarif"] {
        let text = folder.run(&["scan", "web.yaml", "-o", format]).exits(0).stdout.replace('`', "");
        assert!(text.contains("In web.yaml:14, remove spec.template.spec.nodeName"), "{format}: {text}");
        assert!(format == "sarif" || !text.contains("kubectl"), "{format}: {text}");
    }
}

#[test]
fn an_object_of_a_dump_has_the_line_of_its_field_and_keeps_its_commands() {
    let dump = list("List", &[volume("a"), volume("b")]);
    for text in [pretty(&dump), yaml(&dump), format!("\u{feff}{}", yaml(&dump).replace('\n', "\r\n"))] {
        let report = scan("dump.yaml", &text).exits(0).report();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains("Recycle"));
        let expected: Vec<_> =
            lines.map(|(number, _)| format!("low pv-recycle-deprecated dump.yaml:{number}")).collect();
        let found = report["findings"].as_array().unwrap();
        assert_eq!([located(&found[..1]), located(&found[1..])].concat(), expected);
        assert!(found[0]["fix"].as_str().unwrap().contains("kubectl patch"));
    }
}

#[test]
fn redaction_leaves_no_path_also_in_a_saved_report() {
    let folder = Folder::new()
        .with("apps/initech-a/web.yaml", deployment("http", "nodeName: a"))
        .with("apps/initech-b/web.yaml", deployment("http", "nodeName: b"))
        .with("apps/initech-b/service.yaml", service("htp"))
        .with("apps/initech-chart/Chart.yaml", "name: a");
    folder.scan(&["apps", "--report", "saved.json"]).exits(0);
    for run in [folder.scan(&["apps", "--redact"]), folder.run(&["render", "saved.json", "--redact", "-o", "json"])] {
        let run = run.exits(0);
        assert!(!run.stdout.contains("initech") && !run.stdout.contains("web.yaml"), "{}", run.stdout);
        assert_eq!(run.report()["findings"][0]["location"]["line"], 8);
    }
}

#[test]
fn each_overlay_is_audited_with_its_own_neighbours() {
    let namespace = |level| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}}}"
        )
    };
    let folder = Folder::new()
        .with("dev/namespace.yaml", namespace("privileged"))
        .with("dev/web.yaml", deployment("debug", "hostNetwork: true"))
        .with("dev/service.yaml", service("debug"))
        .with("prod/namespace.yaml", namespace("baseline"))
        .with("prod/web.yaml", deployment("http", "hostPID: true"))
        .with("prod/service.yaml", service("debug"))
        .with("stage/web.yaml", deployment("http", "nodeName: a"))
        .with("test/web.yaml", deployment("https", "nodeName: a"));
    let found = findings(&folder, &["."]);
    let expected = [
        "high admission-will-refuse prod/web.yaml:14",
        "high service-no-endpoints prod/service.yaml:8",
        "medium node-pinned stage/web.yaml:14",
        "medium node-pinned test/web.yaml:14",
    ];
    assert_eq!(located(&found), expected);
    folder.scan(&[".", "--report", ".before.json"]).exits(0);
    let mended = folder.with("stage/web.yaml", deployment("http", ""));
    let report = mended.scan(&[".", "--baseline", ".before.json", "--fail-on", "low"]).exits(0).report();
    assert_eq!(located(report["resolved"].as_array().unwrap()), ["medium node-pinned stage/web.yaml:14"]);
}

#[test]
fn a_patch_is_not_judged_and_makes_doubtful_only_what_it_changes() {
    let patch = |body: &str| manifest("apps/v1", "Deployment", "web", body);
    let ports = patch(
        "spec: {template: {spec: {nodeName: a, containers: [{name: web, ports: [{name: grpc, containerPort: 9}]}]}}}",
    );
    let operations = "- {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: grpc}}";
    let target = "target: {kind: Deployment, name: web}";
    for (kustomization, content, severity) in [
        ("patches: [{path: patch.yaml}]", &*ports, "low"),
        ("patchesStrategicMerge: [patch.yaml]", &ports, "low"),
        (&format!("patchesJson6902: [{{path: patch.yaml, {target}}}]"), operations, "low"),
        (&format!("patches: [{{patch: '{operations}', {target}}}]"), "", "low"),
        ("components: [../extra]", "", "low"),
        ("patches: [{path: patch.yaml}]", &patch("spec: {replicas: 3}"), "high"),
        ("namePrefix: prod-", "", "high"),
    ] {
        let folder = Folder::new()
            .with("base/kustomization.yaml", "resources: [web.yaml, service.yaml]")
            .with("base/web.yaml", deployment("http", ""))
            .with("base/service.yaml", service("grpc"))
            .with("extra/kustomization.yaml", "kind: Component\npatches: [{path: ports.yaml}]")
            .with("extra/ports.yaml", &ports)
            .with("prod/kustomization.yaml", format!("resources: [../base]\n{kustomization}"))
            .with("prod/patch.yaml", content);
        let expected = [format!("{severity} service-no-endpoints base/service.yaml:8")];
        assert_eq!(located(&findings(&folder, &["."])), expected, "{kustomization}");
        assert_refused(folder.scan(&["extra/ports.yaml"]), "extra");
    }
}

#[test]
fn likely_typos_are_named_but_not_what_may_be_elsewhere() {
    let account = manifest("v1", "ServiceAccount", "runner", "");
    let claim = manifest("v1", "PersistentVolumeClaim", "uploads", "");
    let scaler = |name| {
        manifest(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "a",
            &format!("spec: {{scaleTargetRef: {{kind: Deployment, name: {name}}}}}"),
        )
    };
    let mount = |name| format!("volumes: [{{name: a, persistentVolumeClaim: {{claimName: {name}}}}}]");
    for (extra, target, expected) in [
        ("serviceAccountName: runer", "web", &["medium admission-will-refuse web.yaml:14"][..]),
        (&mount("upload"), "web", &["medium scheduling-will-fail web.yaml:14"]),
        ("serviceAccountName: runner", "wbe", &["medium hpa-broken rest.yaml:15"]),
        ("serviceAccountName: builder", "api", &[]),
        (&mount("uploads2"), "web", &[]),
    ] {
        let rest = [&*account, &claim, &scaler(target)].concat();
        let folder = Folder::new().with("web.yaml", deployment("http", extra)).with("rest.yaml", rest);
        assert_eq!(located(&findings(&folder, &["."])), expected);
    }
}

#[test]
fn what_was_not_rendered_is_named_with_its_command() {
    let release = "spec: {chart: {spec: {chart: db, sourceRef: {kind: HelmRepository, name: all}}}}";
    let objects = [
        manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", release),
        manifest("source.toolkit.fluxcd.io/v1", "HelmRepository", "all", "spec: {url: 'https://charts.example.com'}"),
        manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "spec: {path: ./prod}"),
        manifest("argoproj.io/v1alpha1", "Application", "shop", "spec: {}"),
        manifest("template.openshift.io/v1", "Template", "shop", "objects: []"),
    ];
    let folder = Folder::new()
        .with("my chart/Chart.yaml", "apiVersion: v2\nname: web")
        .with("my chart/templates/web.yaml", deployment("{{ .Values.port }}", "{{- end }}"))
        .with("my chart/templates/quoted.yaml", deployment("http", "nodeName: '{{ .Values.node }}'"))
        .with("prod/kustomization.yaml", "resources: [web.yaml]")
        .with("prod/web.yaml", deployment("http", ""))
        .with("sync.yaml", objects.concat());
    let run = folder.scan(&[".", "--fail-on", "low"]).exits(0);
    let said = texts(&cluster(&run, "notExamined")).join("\n");
    for command in [
        "`helm template 'my chart'`",
        "`kubectl kustomize prod`",
        "`helm template db db --repo https://charts.example.com --values VALUES`",
        "`flux build kustomization apps -n shop --path ./prod --kustomization-file sync.yaml --dry-run`",
        "`argocd app manifests shop`",
        "`oc process --local -f sync.yaml`",
    ] {
        assert!(said.contains(command), "{command} is not in {said}");
    }
    assert_refused(folder.scan(&["my chart"]), "helm template 'my chart'");
}

#[test]
fn gateway_routes_and_webhooks_are_compared_with_their_service_too() {
    let rest = |port: u16| {
        let route = format!(
            "spec: {{rules: [{{backendRefs: [{{kind: Bucket, name: web, port: 1}}, {{name: web, port: {port}}}]}}]}}"
        );
        let service = format!("{{namespace: shop, name: web, port: {port}}}");
        let webhooks =
            format!("webhooks: [{{name: a, rules: [{{resources: [pods]}}], clientConfig: {{service: {service}}}}}]");
        manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "web", &route)
            + &manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "web", &webhooks)
    };
    let of =
        |port| located(&findings(&Folder::new().with("a.yaml", service("http")).with("b.yaml", rest(port)), &["."]));
    assert_eq!(of(80), [""; 0]);
    assert_eq!(of(8080), ["high route-not-admitted b.yaml:5", "high webhook-no-backend b.yaml:10"]);
}

#[test]
fn beside_a_dump_each_overlay_is_applied_to_the_stored_object() {
    let stored = deployment("http", "").replace("namespace: shop", "namespace: shop, uid: a");
    let unplaced = |extra| deployment("http", extra).replace(", namespace: shop", "");
    let folder = Folder::new()
        .with("dump.yaml", stored)
        .with("git/a/web.yaml", unplaced(""))
        .with("git/b/web.yaml", unplaced("nodeName: b"))
        .with("git/c/web.yaml", unplaced(""));
    let found = findings(&folder, &["dump.yaml", "git"]);
    assert_eq!(located(&found), ["medium node-pinned git/b/web.yaml:14"]);
    assert_eq!(found[0]["subject"]["namespace"], "shop");
    assert!(!found[0]["fix"].as_str().unwrap().contains("kubectl"));
}
