//! What was not audited is named: empty and unusable files, recorded errors, and objects in disguise.

use serde_json::json;

use crate::archives::tar;
use crate::support::{Folder, cluster, gzip, list, pod, pretty, scan, scan_stdin, texts, volume, with, yaml};

const TABLE: &str = "NAMESPACE   NAME   READY\nshop        web    0/1\n";
const MANIFEST: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n";

fn dump() -> Folder {
    Folder::new().with("in/volume.yaml", yaml(&volume("old")))
}

#[test]
fn an_unusable_file_fails_the_kind_that_it_is_named_after() {
    let files = [
        ("in/shop/pods.json", "", "holds no JSON or YAML"),
        ("in/pods.yaml", "", "holds no JSON or YAML"),
        ("in/shop/pods.yaml", "\0\0\0\0", "holds no JSON or YAML"),
        ("in/pods.json", "\x1b[1;39m{\n  \x1b[0m\x1b[34;1m\"apiVersion\"\x1b[0m", "has a terminal's colour codes"),
        ("in/pods.yaml", TABLE, "is a table"),
        ("in/namespaces/shop/core/pods.yaml", TABLE, "is a table"),
    ];
    for (path, content, why) in files {
        let folder = dump().with(path, content);
        let run = folder.scan(&["in"]).exits(3);
        assert!(texts(&cluster(&run, "problems"))[0].starts_with(&format!("{path} {why}")), "{}", run.stderr);
        assert_eq!([run.status("node-pinned").0, run.status("pv-recycle-deprecated").0], ["incomplete", "failed"]);
        folder.scan(&["in", "--check", "pv-recycle-deprecated"]).exits(0);
    }
    let run = dump().with("in/all.json", "").scan(&["in"]).exits(0);
    assert_eq!(texts(&cluster(&run, "notExamined")), ["in/all.json holds no JSON or YAML."]);
}

#[test]
fn blank_manifests_and_tables_saved_as_text_are_fine() {
    let folder = dump()
        .with("in/chart/web.yaml", MANIFEST)
        .with("in/chart/deployments.yaml", "")
        .with("in/chart/services.yaml", "---\n# Source: chart/templates/services.yaml\n")
        .with("in/pods.txt", TABLE);
    assert!(texts(&cluster(&folder.scan(&["in"]).exits(0), "notExamined")).is_empty());
}

#[test]
fn a_recorded_error_fails_what_was_asked_for() {
    let status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": "pods is forbidden"});
    let volumes = pretty(&list("List", &[volume("old")]));
    let errors = [
        ("Error from server (Forbidden): pods is forbidden: User \"x\" cannot", 3, "failed"),
        ("Error from server (Forbidden): deployments.apps is forbidden", 3, "failed"),
        (&status.to_string(), 3, "failed"),
        ("Unable to connect to the server: EOF", 3, "incomplete"),
        ("Error from server (Forbidden): nodes.longhorn.io is forbidden", 0, "failed"),
        ("Error from server (NotFound): pods \"web\" not found", 0, "failed"),
        ("error: unknown flag: --al", 0, "failed"),
    ];
    for (error, exit, of_volumes) in errors {
        let text = format!("{volumes}{error}\n");
        for run in [scan("dump", &text), scan_stdin(text.as_bytes())] {
            let run = run.exits(exit);
            assert_eq!(run.status("pv-recycle-deprecated").0, of_volumes, "{error}");
            assert_eq!(texts(&cluster(&run, if exit == 0 { "notes" } else { "problems" })).len(), 1, "{error}");
        }
    }
    dump().with("in/pods.json", pretty(&status)).scan(&["in"]).exits(3);
    let run = dump().with("in/cluster-resources/pods/shop.json", pretty(&status)).scan(&["in"]).exits(0);
    assert!(texts(&cluster(&run, "notes"))[0].contains("a list of pods was not collected"));
}

#[test]
fn manifests_that_pass_as_custom_resources_are_noted() {
    let types = [
        ("template.openshift.io/v1", "Template", Some("oc process")),
        ("apps/v1", "deployment", Some("`kind: Deployment`")),
        ("app/v1", "Deployment", Some("`apiVersion: apps/v1`")),
        ("serving.knative.dev/v1", "Service", None),
    ];
    for (api_version, kind, advice) in types {
        let other = yaml(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}));
        let notes = cluster(&scan("app.yaml", format!("{MANIFEST}---\n{other}")).exits(0), "notExamined");
        match advice {
            Some(advice) => assert!(texts(&notes)[0].contains(advice), "{notes}"),
            None => assert!(texts(&notes).is_empty(), "{notes}"),
        }
    }
}

#[test]
fn watch_events_give_their_latest_objects() {
    let kept = json!({"metadata": {"resourceVersion": "2"}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}});
    let events = [
        ("ADDED", volume("a")),
        ("ADDED", volume("b")),
        ("MODIFIED", with(volume("b"), kept)),
        ("DELETED", volume("c")),
    ];
    let lines = events.map(|(change, object)| json!({"type": change, "object": object}).to_string());
    let run = scan("watch.json", lines.join("\n")).exits(0);
    assert_eq!(run.rows(), ["pv-recycle-deprecated PersistentVolume /a"]);
    assert!(texts(&cluster(&run, "notes"))[0].contains("records deletions"));
}

#[test]
fn archives_that_were_joined_are_all_read() {
    let [first, second] = ["a", "b"].map(|name| tar(&[(format!("{name}.json"), pretty(&pod("shop", name)).into())]));
    for joined in [[gzip(&first), gzip(&second)].concat(), [first, vec![0; 8192], second].concat()] {
        assert_eq!(cluster(&scan("dump", joined).exits(0), "objects"), json!({"Pod": 2}));
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_a_folder_is_noted() {
    let folder = dump().with("outside/pod.yaml", MANIFEST);
    std::os::unix::fs::symlink("../outside", folder.path("in/more.d")).unwrap();
    assert_eq!(
        texts(&cluster(&folder.scan(&["in"]).exits(0), "notExamined")),
        ["in/more.d is a link, and was not followed."]
    );
}

#[test]
fn a_named_path_without_objects_is_damage_beside_a_dump_and_not_among_manifests() {
    for content in ["", "# nothing\n", "{}", "replicas: 3\n"] {
        let folder = dump().with("all.yaml", content).with("web.yaml", MANIFEST);
        assert!(folder.scan(&["in", "all.yaml"]).exits(3).stderr.contains("all.yaml holds no Kubernetes objects"));
        folder.scan(&["web.yaml", "all.yaml"]).exits(0);
    }
    for content in [pretty(&list("List", &[])), "{apiVersion: v1, kind: Secret, metadata: {name: a}}".to_owned()] {
        dump().with("all.yaml", content).scan(&["in", "all.yaml"]).exits(0);
    }
}

#[test]
fn a_dump_is_read_whatever_its_ending_but_a_log_or_a_backup_is_not() {
    let rows =
        |name: &str| dump().with(&format!("in/{name}"), yaml(&volume("new"))).scan(&["in"]).exits(0).rows().len();
    assert_eq!(
        ["prod.2026-12-01", "volumes.json.1", "run.log.1", "a.yaml.bak", "README.md"].map(rows),
        [2, 2, 1, 1, 1]
    );
}

#[test]
#[cfg(unix)]
fn the_links_of_a_config_map_mount_lead_to_what_is_read() {
    let folder = Folder::new().with("in/..2026_12_01/volume.yaml", yaml(&volume("old")));
    std::os::unix::fs::symlink("..2026_12_01", folder.path("in/..data")).unwrap();
    std::os::unix::fs::symlink("..data/volume.yaml", folder.path("in/volume.yaml")).unwrap();
    let run = folder.scan(&["in"]).exits(0);
    assert_eq!((run.rows().len(), cluster(&run, "notExamined").is_null()), (1, true));
}

#[test]
fn text_appended_in_another_encoding_is_damage() {
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for write in [pretty, yaml, |object: &serde_json::Value| format!("{object}\n")] {
        let [a, b] = ["a", "b"].map(|name| write(&list("List", &[volume(name)])));
        for mixed in [[utf16(a.clone()), b.clone().into()], [a.into(), utf16(b)]] {
            assert_ne!(dump().with("in/mixed.txt", mixed.concat()).scan(&["in", "in/mixed.txt"]).code, 0);
        }
    }
}

#[test]
fn a_custom_resources_field_named_error_is_only_a_field() {
    let custom = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n";
    let code = |text: String| dump().with("more.yaml", text).scan(&["in", "more.yaml"]).code;
    assert_eq!(code(format!("{custom}error: cannot reach the server\n")), 0);
    assert_eq!(code(format!("{custom}error: You must be logged in to the server (Unauthorized)\n")), 3);
    assert_eq!(code(format!("{MANIFEST}error: cannot reach the server\n")), 3);
}

#[test]
fn a_manifest_without_a_namespace_is_applied_to_its_one_namesake_or_named_on_top() {
    let pinned = |name| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{template: {{spec: {{nodeName: n}}}}}}}}\n"
        )
    };
    let stored = [("shop", "api"), ("shop", "web"), ("blog", "web")].map(|(namespace, name)| {
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": namespace, "name": name, "uid": "u"}})
    });
    for (chart, subjects, on_top) in [
        (pinned("api"), &["shop/api"][..], ""),
        (pinned("web"), &["/web"], "could not be placed"),
        (pinned("new"), &["/new"], "could not be placed"),
        (pinned("api") + &pinned("new"), &["shop/api", "shop/new"], "taken to be new in shop"),
    ] {
        let folder = Folder::new().with("dump.json", pretty(&list("List", &stored))).with("chart.yaml", chart);
        folder.run(&["snapshot", "dump.bin", "dump.json"]).exits(0);
        for dump in ["dump.json", "dump.bin"] {
            let run = folder.scan(&[dump, "chart.yaml", "--check", "node-pinned"]).exits(0);
            let rows: Vec<_> = subjects.iter().map(|subject| format!("node-pinned Deployment {subject}")).collect();
            assert_eq!(run.rows(), rows);
            let said = texts(&cluster(&run, "notExamined")).concat();
            assert!(said.contains(on_top) && said.is_empty() == on_top.is_empty(), "{said}");
        }
    }
}
