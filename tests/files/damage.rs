//! Damage is named with its line, costs only what depends on it, and quotes nothing.

use serde_json::json;

use crate::support::{Folder, PASSWORD, cluster, list, pod, pretty, scan, texts, volume, with, yaml};

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

#[test]
fn a_damaged_item_is_named_with_its_line_and_the_rest_is_audited() {
    let marked = with(pod("shop", "bad"), json!({"spec": {"hostNetwork": "MARK"}}));
    let items = [pod("shop", "before"), marked, pod("shop", "after"), volume("old")];
    let lines: String = items.iter().map(|item| item.to_string() + "\n").collect();
    let objects = list("List", &items);
    let cases = [
        (pretty(&objects).replace("MARK", PASSWORD), "has another value where a boolean belongs"),
        (pretty(&objects).replace("\"MARK\"", PASSWORD), "is not valid JSON"),
        (pretty(&objects).replace("MARK\"", &format!("{PASSWORD} {{")), "is not valid JSON"),
        (lines.replace("\"MARK\"", PASSWORD), "is not valid JSON"),
        (yaml(&objects).replace("MARK", PASSWORD), "has another value where a boolean belongs"),
        (yaml(&objects).replace("MARK", &format!("{PASSWORD}: a: b")), "is not valid YAML"),
    ];
    for (text, what) in cases {
        let run = scan("dump", &text).exits(3);
        assert_eq!(texts(&cluster(&run, "problems")), [format!("dump, line {}, {what}.", line_of(&text, PASSWORD))]);
        assert_eq!(cluster(&run, "objects"), json!({"PersistentVolume": 1, "Pod": 2}));
        assert_eq!([run.status("node-pinned").0, run.status("pv-recycle-deprecated").0], ["incomplete", "failed"]);
        assert!(!(run.stdout + &run.stderr).contains(PASSWORD));
    }
}

#[test]
fn damage_that_no_chosen_check_depends_on_is_only_noted() {
    let folder = Folder::new()
        .with("in/volume.yaml", yaml(&volume("old")))
        .with("in/metrics.json", "{\"series\": [1, 2")
        .with("in/engine.yaml", "apiVersion: longhorn.io/v1\nkind: Engine\nspec:\n  ip: ***HIDDEN***\n");
    assert_eq!(texts(&cluster(&folder.scan(&["in"]).exits(0), "notes")).len(), 2);

    let folder = folder.with("in/web.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Name }}-{{ .Id }}\n");
    assert!(folder.scan(&["in"]).exits(3).stderr.contains("a template has to be rendered first"));
    assert_eq!(texts(&cluster(&folder.scan(&["in", "--check", "pv-recycle-deprecated"]).exits(0), "notes")).len(), 3);
}

#[test]
fn a_cut_list_of_any_kinds_makes_every_check_incomplete() {
    let objects = list("List", &[volume("old"), pod("shop", "web")]);
    for text in [pretty(&objects), yaml(&objects)] {
        let run = Folder::new().with("in/all.json", &text[..text.find("shop").unwrap()]).scan(&["in"]).exits(3);
        assert!(run.stderr.contains("cut short"), "{}", run.stderr);
        assert_eq!(run.rows(), ["pv-recycle-deprecated PersistentVolume /old"]);
        assert_eq!(run.status("pv-recycle-deprecated").0, "incomplete");
    }
}

#[test]
fn no_object_is_lost_in_silence() {
    let first = yaml(&volume("old"));
    let ran_together = yaml(&json!([pod("a", "x"), pod("a", "y")])).replace("\n- ", "\n  ");
    let others = [
        ran_together.as_str(),
        "apiVersion: v1\nkind: Pod\nmetadata: {}\n",
        "apiVersion: v1\nmetadata: {name: a}\nspec: {}\n",
        "nd\":\"Pod\",\"metadata\":{\"name\":\"a\"}}\n",
        "==== START logs for container c of pod a/b ====\nnever ends",
    ];
    for other in others {
        scan("dump", format!("{first}---\n{other}")).exits(3);
    }
    let stored = yaml(&with(pod("a", "x"), json!({"metadata": {"resourceVersion": "7"}})));
    for cut in ["", &stored[..stored.len() - 2]] {
        Folder::new().with("in/volume.yaml", &first).with("in/namespaces/a/pods/x/x.yaml", cut).scan(&["in"]).exits(3);
    }
}
