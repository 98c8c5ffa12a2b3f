//! Field numbers are written by hand, and a wrong one reads as an absent field. A real server is the judge.

use std::collections::{BTreeMap, BTreeSet};

use indicatif::ProgressBar;
use serde_json::Value;
use testbed::{ControlPlane, Options};

use super::api_resource::{ApiResource, JSON};
use super::api_server::ApiServer;
use super::exec_plugin::ExecPlugins;
use super::list_page::ListPage;
use super::{Connection, kubeconfig};
use crate::inventory::{Builder, Inventory, Wanted};
use crate::model::{Kind, Object};
use crate::source::Item;

/// These have no field number, as only JSON has them.
const JSON_ONLY: [&str; 3] = ["FieldSet.spec", "PodSpec.other_volume_types", "PodSpec.service_account"];

#[test]
#[ignore = "needs a control plane"]
fn protobuf_and_json_readings_are_equal_with_every_modelled_field_set() {
    let plane =
        ControlPlane::start_with(Options { apiserver: &["--feature-gates=ImageVolume=true"], ..Options::default() });
    plane.load_file("tests/live/every-field.yaml");
    plane.kubectl(["delete", "pod", "full", "-n", "all", "--wait=false"]).exits(0);

    let protobuf = read_all(&plane, ApiResource::accept);
    let json = read_all(&plane, |_| JSON);
    assert_eq!(protobuf.len(), json.len());
    for (protobuf, json) in protobuf.iter().zip(&json) {
        assert_eq!(comparable(protobuf), comparable(json), "{:?}", json.reference());
    }
    let kinds: BTreeSet<_> = protobuf.iter().map(Object::kind).collect();
    assert_eq!(kinds, protobuf_kinds().collect());
    assert_eq!(fields_never_set(&format!("{protobuf:#?}")), JSON_ONLY);
    assert_eq!(compacted(protobuf), compacted(json));
}

fn protobuf_kinds() -> impl Iterator<Item = Kind> {
    Kind::ALL.iter().copied().filter(|kind| kind.protobuf_decoder().is_some())
}

#[tokio::main(flavor = "current_thread")]
async fn read_all(plane: &ControlPlane, accept: fn(&ApiResource) -> &'static str) -> Vec<Object> {
    let connection = Connection { kubeconfig: Some(plane.kubeconfig()), ..Connection::default() };
    let config = kubeconfig::targets(&connection).unwrap().remove(0).config.unwrap();
    let plugins = ExecPlugins::new(connection.request_timeout, ProgressBar::hidden());
    let server = ApiServer::new(config, &connection, plugins.into()).unwrap();
    let mut objects = Vec::new();
    for resource in protobuf_kinds().map(ApiResource::from) {
        let body = server.get(&resource.path(None), accept(&resource), &|_| {}, Ok).await.unwrap();
        assert_eq!(body.starts_with(b"k8s"), accept(&resource) != JSON);
        let keep = |item| objects.extend(if let Item::Modelled(object) = item { Some(object) } else { None });
        ListPage::parse(&body).unwrap().decode(&resource, keep).unwrap();
    }
    objects
}

/// Without the fields whose two forms become one only in compaction.
fn comparable(object: &Object) -> Value {
    fn strip(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, _| key != "managedFields" && key != "serviceAccount");
            fields.values_mut().for_each(strip);
        }
    }
    let mut value = serde_json::to_value(object).unwrap();
    strip(&mut value);
    value
}

fn compacted(objects: Vec<Object>) -> Inventory {
    let mut builder = Builder::new(&Wanted::default());
    for object in objects {
        builder.add(object);
    }
    builder.finish()
}

/// Each `Type.field` that is empty wherever the pretty `Debug` text shows it.
fn fields_never_set(debug: &str) -> Vec<String> {
    let mut is_set = BTreeMap::<String, bool>::new();
    // For each open bracket, the field that it is the value of, and its type.
    let mut open: Vec<(Option<String>, &str)> = Vec::new();
    for line in debug.lines().map(|line| line.trim().trim_end_matches(',')) {
        if ["}", "]", ")"].contains(&line) {
            open.pop();
            continue;
        }
        let (field, value) = match line.split_once(": ").filter(|_| !line.starts_with('"')) {
            Some((name, value)) => (open.last().map(|(_, holder)| format!("{holder}.{name}")), value),
            None => (None, line),
        };
        let has_content = value == "Some(" || !(value.ends_with(['{', '[', '(']) || is_empty(value));
        for each in open.iter().filter_map(|(outer, _)| outer.as_ref()).chain(&field) {
            *is_set.entry(each.clone()).or_default() |= has_content;
        }
        if let Some(holder) = value.strip_suffix(['{', '[', '(']) {
            open.push((field, holder.trim()));
        }
    }
    is_set.into_iter().filter(|(_, is_set)| !is_set).map(|(field, _)| field).collect()
}

fn is_empty(value: &str) -> bool {
    ["\"\"", "b\"\"", "0", "false", "None", "[]", "{}"].contains(&value)
}
