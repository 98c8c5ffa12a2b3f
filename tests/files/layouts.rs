//! A small dump in each collector's layout.

use serde_json::{Value, json};

use crate::archives::tar;
use crate::support::{Folder, cluster, gzip, list, object, pod, pretty, texts, volume, with, without_type, yaml};

fn must_gather(root: &str, kube_system_uid: &str) -> Vec<(String, Vec<u8>)> {
    let web = with(pod("shop", "web"), json!({"metadata": {"creationTimestamp": "2026-03-01T10:05:00Z"}}));
    let kube_system = with(object("Namespace", "", "kube-system"), json!({"metadata": {"uid": kube_system_uid}}));
    let times = "2026-03-01 11:00:00.5 +0100 CET m=+0.3\n2026-03-01 11:40:00.5 +0100 CET m=+2400.3\n";
    let files = [
        ("timestamp", times.to_owned()),
        ("cluster-scoped-resources/core/nodes/n.yaml", yaml(&object("Node", "", "n"))),
        ("namespaces/kube-system/kube-system.yaml", yaml(&kube_system)),
        ("namespaces/shop/core/pods.yaml", yaml(&list("PodList", std::slice::from_ref(&web)))),
        ("namespaces/shop/pods/web/web.yaml", yaml(&web)),
        ("namespaces/shop/pods/web/main/main/logs/current.log", pretty(&pod("logged", "x"))),
        ("namespaces/logs/core/pods.yaml", "apiVersion: v1\nitems: null\nkind: PodList\n".to_owned()),
        ("namespaces/shop/route.example.com/routes.yaml", "apiVersion: v1\nitems:\n- {".to_owned()),
    ];
    files.map(|(path, text)| (format!("{root}/{path}"), text.into_bytes())).into()
}

fn folder_of(files: Vec<(String, Vec<u8>)>) -> Folder {
    files.into_iter().fold(Folder::new(), |folder, (path, content)| folder.with(&path, content))
}

fn pods_by_cluster(folder: &Folder, path: &str) -> Value {
    let report = folder.scan(&[path]).exits(0).report();
    report["clusters"].as_array().unwrap().iter().map(|each| json!([each["name"], each["objects"]["Pod"]])).collect()
}

#[test]
fn must_gather_covers_its_namespaces_and_all_nodes() {
    let folder = folder_of(must_gather("must-gather.local.1/image", "a"));
    let run = folder.scan(&["must-gather.local.1"]).exits(0);
    assert_eq!(cluster(&run, "objects"), json!({"Namespace": 1, "Node": 1, "Pod": 1}));
    assert_eq!(cluster(&run, "observedAt"), "2026-03-01T10:05:00Z", "the newest time within the collection");
    assert_eq!(folder.coverage("must-gather.local.1", ["Pod", "Node", "Namespace"]), ["logs,shop", "whole", ""]);
    assert_eq!(folder_of(must_gather("inspect.local.1", "a")).coverage("inspect.local.1", ["Node"]), [""]);
}

#[test]
fn a_hypershift_dump_keeps_its_guest_apart_and_its_own_archive_adds_nothing() {
    let files = |root: &str| {
        let guest = (format!("{root}/hostedcluster-blue/namespaces/x/pods/y/y.yaml"), yaml(&pod("x", "y")).into());
        [must_gather(root, "a"), must_gather(&format!("{root}/hostedcluster-blue"), "b"), vec![guest]].concat()
    };
    let folder = folder_of(files("dump")).with("dump/hypershift-dump.tar.gz", gzip(tar(&files("."))));
    assert_eq!(pods_by_cluster(&folder, "dump"), json!([["dump", 1], ["blue", 2]]));
    assert_eq!(pods_by_cluster(&folder, "dump/hostedcluster-blue"), json!([["hostedcluster-blue", 2]]));
}

#[test]
fn dumps_with_different_kube_systems_are_never_merged() {
    let files = [must_gather("case", "a"), must_gather("case/more/spoke", "b"), must_gather("case/more/again", "a")];
    let folder = folder_of(files.concat()).with("case/more/spoke/extra.json", pretty(&pod("x", "y")));
    assert_eq!(pods_by_cluster(&folder, "case"), json!([["case", 1], ["spoke", 2]]));
}

#[test]
fn a_support_bundle_is_whole_unless_it_records_an_error() {
    let namespaces = ["default", "kube-public"].map(|name| without_type(object("Namespace", "", name)));
    let folder = Folder::new()
        .with("b/cluster-info/cluster_version.json", r#"{"info": {"gitVersion": "v1.30.2+k3s1"}}"#)
        .with("b/cluster-resources/namespaces.json", pretty(&json!(namespaces)))
        .with("b/cluster-resources/pvs.json", pretty(&json!([without_type(volume("old"))])))
        .with("b/cluster-resources/pvs-errors.json", "null")
        .with("b/cluster-resources/pods/default.json", pretty(&json!([without_type(pod("default", "web"))])))
        .with("b/cluster-resources/pods/kube-public.json", "[]")
        .with("b/cluster-resources/jobs/default.json", "null")
        .with("b/collectd/node/archive.tar", tar(&[]))
        .with("b/cluster-resources/nodes.json", "")
        .with("b/cluster-resources/nodes-errors.json", r#"["nodes is forbidden"]"#);
    let run = folder.scan(&["b"]).exits(0);
    assert_eq!(run.rows(), ["pv-recycle-deprecated PersistentVolume /old"]);
    assert_eq!(cluster(&run, "version"), "v1.30.2+k3s1");
    assert!(texts(&cluster(&run, "notes"))[0].contains("could not read every Node"));
    let kinds = ["Pod", "PersistentVolume", "Job", "Node"];
    assert_eq!(folder.coverage("b", kinds), ["whole", "whole", "default", ""]);
    let folder = folder.with("b/cluster-resources/pods-errors.json", r#"{"shop": "forbidden"}"#);
    assert_eq!(folder.coverage("b", ["Pod"]), ["default,kube-public"]);
}

#[test]
fn insights_objects_take_their_kind_from_the_path_and_lose_masked_labels() {
    let node = |pool| without_type(with(object("Node", "", "n"), json!({"metadata": {"labels": {"pool": pool}}})));
    let infrastructure = json!({"metadata": {"name": "cluster"}, "status": {"infrastructureName": "xxxx-xxxxx"}});
    let folder = Folder::new()
        .with("i/config/node/n.json", pretty(&node("gpu")))
        .with("i/config/infrastructure.json", pretty(&infrastructure))
        .with("i/config/pod/nodes/jobs.json", pretty(&without_type(pod("nodes", "jobs"))))
        .with("i/events/shop.json", r#"{"items": [{"namespace": "shop", "reason": "BackOff"}]}"#);
    let run = folder.scan(&["i"]).exits(0);
    assert_eq!(cluster(&run, "objects"), json!({"Infrastructure": 1, "Node": 1, "Pod": 1}));
    assert_eq!(cluster(&run, "name"), "i");
    assert_eq!(folder.coverage("i", ["Node", "Pod"]), ["whole", ""]);
    assert_eq!(folder.with("i/config/node/n.json", pretty(&node("xxx"))).coverage("i", ["Node"]), [""]);
}

#[test]
fn cluster_info_dump_is_read_from_a_folder_or_between_its_logs() {
    let nodes = list("NodeList", &[without_type(object("Node", "", "n"))]);
    let pods = |namespace| list("PodList", &[without_type(pod(namespace, "web"))]);
    let logged = pretty(&pod("logged", "x"));
    let logs =
        format!("==== START logs for container c of pod a/web ====\n{logged}cut==== END logs for container c ====\n");
    let forms: [fn(&Value) -> String; 2] = [pretty, |value| "---\n".to_owned() + &yaml(value)];
    for form in forms {
        let text = [form(&nodes), form(&pods("a")), logs.clone(), form(&pods("b"))].concat();
        let folder = Folder::new()
            .with("out/dump.txt", text + "Cluster info dumped to standard output\n")
            .with("dir/nodes.json", form(&nodes))
            .with("dir/a/pods.json", form(&pods("a")))
            .with("dir/a/web/logs.txt", &logged)
            .with("dir/b/pods.json", form(&list("PodList", &[])));
        assert_eq!(cluster(&folder.scan(&["out"]).exits(0), "objects"), json!({"Node": 1, "Pod": 2}));
        assert_eq!(cluster(&folder.scan(&["dir"]).exits(0), "objects"), json!({"Node": 1, "Pod": 1}));
        for path in ["out", "dir"] {
            assert_eq!(folder.coverage(path, ["Node", "Pod"]), ["whole", "a,b"]);
        }
    }
}

#[test]
fn a_sos_report_gives_its_kubectl_output_but_not_the_hosts_manifests() {
    let command =
        |arguments: &str| format!("sosreport-a/sos_commands/kubernetes/kubectl_--kubeconfig_.etc.k.conf_{arguments}");
    let folder = Folder::new()
        .with(&command("get_-o_json_--namespace_shop_pods"), pretty(&list("List", &[pod("shop", "web")])))
        .with(&command("get_-o_json_--namespace_idle_pods"), pretty(&list("List", &[])))
        .with(&command("get_-o_json_--namespace_shut_pods"), "Error from server (Forbidden): pods is forbidden\n")
        .with(
            &command("get_-o_json_--namespace_shop_routes"),
            "error: the server doesn't have a resource type \"routes\"\n",
        )
        .with(&command("get_nodes"), "NAME   STATUS\nn      Ready\n")
        .with(&command("version"), "Client Version: v1.31.0\nServer Version: v1.30.4\n")
        .with("sosreport-a/sos_commands/date/date_--utc", "Fri Feb 11 19:23:39 UTC 2022\n")
        .with("sosreport-a/etc/kubernetes/manifests/etcd.yaml", yaml(&pod("kube-system", "etcd")));
    let run = folder.scan(&["sosreport-a"]).exits(0);
    let facts = ["objects", "version", "observedAt"].map(|field| cluster(&run, field));
    assert_eq!(facts, [json!({"Pod": 1}), json!("v1.30.4"), json!("2022-02-11T19:23:39Z")]);
    assert_eq!(texts(&cluster(&run, "notes")).len(), 1, "the refusal, and not the type that the server lacks");
    assert_eq!(folder.coverage("sosreport-a", ["Pod"]), ["idle,shop"]);

    let tail = "sosreport-a/sos_strings/kubernetes/kubectl_get_-o_json_--namespace_big_pods.tailed";
    assert!(folder.with(tail, "}]}").scan(&["sosreport-a"]).exits(3).stderr.contains("only the end"));
}
