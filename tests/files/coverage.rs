//! What `kubectl get` output proves about the objects that are not in it.

use serde_json::{Value, json};

use crate::support::{Folder, list, object, pod, pretty, with, yaml};

const KINDS: [&str; 3] = ["Pod", "Node", "Namespace"];

#[track_caller]
fn assert_covers(documents: &[Value], expected: [&str; 3]) {
    let as_json: String = documents.iter().map(pretty).collect();
    let as_yaml: String = documents.iter().map(|document| yaml(document) + "---\n").collect();
    for text in [as_json, as_yaml] {
        assert_eq!(Folder::new().with("dump", &text).coverage("dump", KINDS), expected, "{text}");
    }
}

#[test]
fn a_list_covers_its_one_namespace_or_all() {
    let (node, namespace) = (object("Node", "", "n"), object("Namespace", "", "a"));
    assert_covers(&[list("List", &[pod("a", "x"), pod("b", "x"), node.clone()])], ["whole", "whole", ""]);
    assert_covers(&[list("List", &[pod("a", "x"), pod("a", "y"), namespace.clone()])], ["a", "", ""]);
    assert_covers(&[list("List", &[pod("a", "x")]), list("List", &[pod("b", "x")])], ["a,b", "", ""]);
    assert_covers(&[list("List", &[node, namespace, object("Namespace", "", "b")])], ["", "whole", "whole"]);
    assert_covers(&[list("NodeList", &[]), list("PodList", &[]), pod("a", "x")], ["", "whole", ""]);
}

#[test]
fn picked_objects_manifests_and_one_page_prove_nothing() {
    assert_covers(&[pod("a", "x"), pod("a", "y"), object("Node", "", "n")], ["", "", ""]);
    assert_covers(&[list("List", &[pod("", "x"), pod("b", "x")])], ["", "", ""]);
    let manifest = |namespace| with(pod(namespace, "x"), json!({"metadata": {"uid": null}}));
    assert_covers(&[manifest("a"), manifest("b")], ["", "", ""]);
    let page = with(list("PodList", &[pod("a", "x"), pod("b", "x")]), json!({"metadata": {"continue": "token"}}));
    assert_covers(&[page], ["", "", ""]);
}

#[test]
fn a_list_that_was_taken_apart_still_counts() {
    assert_covers(&[pod("a", "x"), pod("b", "x")], ["whole", "", ""]);
}

#[test]
fn a_damaged_item_costs_only_its_kind() {
    let broken = with(pod("b", "y"), json!({"spec": {"containers": 3}}));
    assert_covers(&[list("List", &[pod("a", "x"), pod("b", "x"), broken, object("Node", "", "n")])], ["", "whole", ""]);
}

#[test]
fn a_kind_that_was_not_collected_skips_its_checks() {
    let run = Folder::new().with("pods.json", pretty(&list("List", &[pod("a", "x")]))).scan(&["pods.json"]).exits(0);
    assert_eq!(run.status("pv-recycle-failed").0, "skipped");
}
