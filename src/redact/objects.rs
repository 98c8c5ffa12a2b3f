//! Rewrites a serialised object, by what each field is.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::model::{FaultLevel, Kind, Ref, is_enumeration, value_class};
use crate::report::Rewrite;
use crate::text::Class;

/// Maps from the cluster's text to more of it.
const STRING_MAPS: &[&str] = &["annotations", "labels", "matchLabels", "nodeSelector", "selector"];
/// Maps from the names of resources to amounts.
const QUANTITY_MAPS: &[&str] = &[
    "allocatable",
    "capacity",
    "default",
    "defaultRequest",
    "hard",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "min",
    "overhead",
    "podFixed",
    "requests",
    "used",
];

pub(crate) fn rewrite(object: &mut Value, rewrite: Rewrite<'_>) {
    let kind = object["kind"].as_str().unwrap_or_default().to_owned();
    let is_custom = Kind::find(object["apiVersion"].as_str().unwrap_or_default(), &kind).is_none();
    let walk = Walk { rewrite, is_in_custom_spec: false };
    let custom_spec = object.get_mut("spec").filter(|_| is_custom).map(Value::take);
    walk.fields(object, if is_custom { "" } else { &kind });
    if let Some(mut spec) = custom_spec {
        Walk { is_in_custom_spec: true, ..walk }.fields(&mut spec, "");
        object["spec"] = spec;
    }
}

struct Walk<'a> {
    rewrite: Rewrite<'a>,
    /// Its sections are named after the operator's components, as its workloads are.
    is_in_custom_spec: bool,
}

impl Walk<'_> {
    /// `kind` is that of the object that a field `name` here would name.
    fn fields(&self, tree: &mut Value, kind: &str) {
        let Value::Object(fields) = tree else {
            return tree.as_array_mut().into_iter().flatten().for_each(|element| self.fields(element, kind));
        };
        let text = |field| fields.get(field).and_then(Value::as_str);
        let kind =
            if text("resource") == Some("namespaces") { "Namespace" } else { text("kind").unwrap_or(kind) }.to_owned();
        let values_class = value_class(text("key").unwrap_or_default());
        let field = |(name, mut value): (String, Value)| {
            match (name.as_str(), &value) {
                (map, Value::Object(entries))
                    if STRING_MAPS.contains(&map) && entries.values().all(Value::is_string) =>
                {
                    self.entries(&mut value, |key| Some(value_class(key)));
                }
                (map, Value::Object(entries))
                    if QUANTITY_MAPS.contains(&map)
                        && entries.values().all(Value::is_string)
                        && !self.is_in_custom_spec =>
                {
                    self.entries(&mut value, |_| None);
                }
                // Operators make up their conditions, and join reasons with what could pass for an IPv6 address.
                ("reason" | "type", Value::String(text)) => {
                    let part = |part: &str| (self.rewrite)(Class::Other, part).unwrap_or_else(|| part.to_owned());
                    value = text.split("::").map(part).join("::").into();
                }
                ("values", _) if !self.is_in_custom_spec => self.strings(&mut value, Some(values_class)),
                _ => {
                    let class = class_of(&name, &value, &kind);
                    self.strings(&mut value, class);
                    self.fields(&mut value, if name == "metadata" { &kind } else { "" });
                }
            }
            (if self.is_in_custom_spec { self.section(name) } else { name }, value)
        };
        *fields = std::mem::take(fields).into_iter().map(field).collect();
    }

    fn entries(&self, map: &mut Value, class_of_value: fn(&str) -> Option<Class>) {
        let entry = |(key, mut value): (String, Value)| {
            self.strings(&mut value, class_of_value(&key));
            ((self.rewrite)(Class::Other, &key).unwrap_or(key), value)
        };
        map.as_object_mut().into_iter().for_each(|map| *map = std::mem::take(map).into_iter().map(entry).collect());
    }

    fn strings(&self, value: &mut Value, class: Option<Class>) {
        match value {
            Value::String(text) => {
                class.and_then(|class| (self.rewrite)(class, text)).into_iter().for_each(|new| *text = new);
            }
            Value::Array(elements) => elements.iter_mut().for_each(|element| self.strings(element, class)),
            _ => {}
        }
    }

    /// `acmeAgent` is the section for the workload `acme-agent`.
    fn section(&self, name: String) -> String {
        let rewritten = |name: &str| (self.rewrite)(Class::Other, name);
        match name.strip_suffix("Tolerations") {
            Some(component) => self.section(component.to_owned()) + "Tolerations",
            None => rewritten(&name).or_else(|| rewritten(&heck::AsKebabCase(&name).to_string())).unwrap_or(name),
        }
    }
}

/// `None` for a field that cannot hold a name. One that is not known may hold any.
fn class_of(field: &str, value: &Value, kind: &str) -> Option<Class> {
    let is_time = ["Time", "Timestamp", "At"].iter().any(|end| field.ends_with(end));
    Some(match field {
        "apiVersion" if Kind::find(value.as_str()?, kind).is_none() => Class::Other,
        "kind" if Kind::from_name(value.as_str()?).is_none() => Class::Other,
        "name" => Ref { namespace: "", kind, name: "" }.name_class(),
        "namespace" | "namespaces" | "controlPlaneNamespace" | "sourceNamespace" => Class::Namespace,
        "nodeName" | "nominatedNodeName" => Class::Node,
        "infrastructureName" => Class::Cluster,
        "server" | "host" | "hostIP" | "nameservers" => Class::Host,
        "username" => Class::User,
        "level" if FaultLevel::deserialize(value).is_ok() => return None,
        _ if is_enumeration(field) || is_time || field == "apiVersion" || field == "resourceVersion" => return None,
        _ => Class::Other,
    })
}
