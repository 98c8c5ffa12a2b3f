//! Collects the names to replace. Addresses and dotted host names need no collecting: their form gives them away.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::public::{is_generic, is_host_name};
use crate::inventory::{Inventory, Workload};
use crate::model::{Infrastructure, Kind, Node, Object, is_platform_namespace};

/// What a name names. If it names two things, the first class here gives it its pseudonym.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A platform namespace. It stays whole, even if another name is part of it.
    Platform,
    Namespace,
    Node,
    Cluster,
    Host,
    User,
    Uid,
}

#[derive(Debug, Default)]
pub struct Names(BTreeMap<String, Class>);

/// Messages mention things that no longer exist. Unquoted, only a word with a digit is taken for a name.
const MENTIONS: &[(Class, &str)] = &[
    (Class::Node, r#"\b[Nn]odes?:? (?:\\?["']([a-z0-9.-]+)\\?["']|([a-z][a-z.-]*[0-9](?:[a-z0-9.-]*[a-z0-9])?)\b)"#),
    (Class::Node, r"system:node:([a-z0-9.-]*[a-z0-9])"),
    (Class::Namespace, r#"\b[Nn]amespaces?:? \\?["']([a-z0-9-]+)\\?["']"#),
    (Class::Namespace, r"\bnamespaces/([a-z0-9-]+)/"),
    (Class::Namespace, r"system:serviceaccounts?:([a-z0-9-]+)"),
    (Class::User, r#"\b[Uu]ser(?:name)?(?:(?:[:=] ?| )\\?["']([^"'\\\n]+)\\?["']|=([A-Za-z0-9_.-]+))"#),
    (Class::User, r"[/\\](?:home|Users)[/\\]([A-Za-z0-9_.-]+)"),
    (Class::Host, r"://([A-Za-z][A-Za-z0-9-]*)(?:[:/ ]|$)"),
    (Class::Host, r"\blookup ([a-z][a-z0-9-]*)(?: on [0-9\[]|: no such host)"),
    (Class::Host, r#"(?:^|[ "'])([a-z][a-z0-9-]*):[0-9]{2,5}/"#),
];

impl Names {
    pub fn of(inventory: &Inventory) -> Self {
        let mut names = Self::default();
        names.learn(Class::Cluster, &inventory.origin.name);
        inventory.origin.paths.iter().for_each(|path| names.learn(Class::Cluster, path));
        names.learn(Class::Uid, inventory.origin.uid.as_deref().unwrap_or_default());
        let listed = inventory.coverage.kinds.values().flat_map(|kind| &kind.namespaces);
        listed.for_each(|namespace| names.learn(Class::Namespace, namespace));
        for object in Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind)) {
            names.learn(Class::Namespace, object.home());
            match (object, Workload::new(object)) {
                // These are too many to serialise, and name nothing else that a message could repeat.
                (Object::Pod(pod), _) => names.learn(Class::Node, &pod.spec.node_name),
                (_, Some(workload)) => names.learn(Class::Node, &workload.template.spec.node_name),
                (Object::Event(_), _) => {}
                _ => names.learn_tree(&serde_json::to_value(object).unwrap_or_default()),
            }
        }
        inventory.all::<Node>().for_each(|node| names.learn(Class::Node, &node.metadata.name));
        inventory
            .of_kind(Kind::HostedCluster)
            .iter()
            .for_each(|each| names.learn(Class::Cluster, &each.metadata().name));
        for Infrastructure { status, .. } in inventory.all() {
            // The installer appends five random characters to the name that people use.
            let name = status.infrastructure_name.as_str();
            names.learn(Class::Cluster, name);
            names.learn(
                Class::Cluster,
                name.rsplit_once('-').filter(|(_, end)| end.len() == 5).map_or("", |(base, _)| base),
            );
        }
        names
    }

    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, class)| self.learn(class, &name));
    }

    pub fn learn(&mut self, class: Class, name: &str) {
        let class = if class == Class::Namespace && is_platform_namespace(name) { Class::Platform } else { class };
        let is_builtin_user = class == Class::User && name.starts_with("system:");
        if !name.contains(char::is_alphanumeric)
            || is_builtin_user
            || self.0.get(name).is_some_and(|known| *known <= class)
        {
            return;
        }
        self.0.insert(name.to_owned(), class);
        match class {
            // HyperShift's namespaces end in their hosted cluster's name.
            Class::Namespace => self.learn(Class::Cluster, name.strip_prefix("clusters-").unwrap_or_default()),
            Class::Node if !name.starts_with(|first: char| first.is_ascii_digit()) => {
                self.learn(class, name.split_once('.').map_or("", |(short, _)| short));
            }
            _ => {}
        }
    }

    /// Learns from a serialised report or object: from the fields that hold names, and from messages.
    pub fn learn_tree(&mut self, tree: &Value) {
        match tree {
            Value::Array(elements) => elements.iter().for_each(|element| self.learn_tree(element)),
            Value::Object(fields) => {
                let text = |key: &str| tree[key].as_str().unwrap_or_default();
                for (key, field) in fields {
                    let class = match (key.as_str(), text("kind"), text("key")) {
                        ("namespace" | "namespaces", ..) | ("name", "Namespace", _) => Some(Class::Namespace),
                        ("nodeName" | "kubernetes.io/hostname", ..)
                        | ("name", "Node", _)
                        | ("values", _, "kubernetes.io/hostname" | "metadata.name") => Some(Class::Node),
                        ("cluster", ..) => Some(Class::Cluster),
                        ("server" | "host", ..) => Some(Class::Host),
                        ("username", ..) => Some(Class::User),
                        _ => None,
                    };
                    let values = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
                    for (class, name) in values.iter().filter_map(|value| class.zip(value.as_str())) {
                        self.learn(class, name);
                    }
                    self.learn_tree(field);
                }
            }
            Value::String(text) => self.learn_mentions(text),
            _ => {}
        }
    }

    pub(super) fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, class)| **class <= Class::Namespace).map(|(name, _)| name.as_str())
    }

    /// Dotted hosts are left to the mapper, so that one gets the same pseudonym whether or not it was learnt.
    pub(super) fn private(&self) -> impl Iterator<Item = (&str, Class)> {
        let all = self.0.iter().map(|(name, class)| (name.as_str(), *class));
        all.filter(|(name, class)| {
            !(is_generic(name) || (*class == Class::Host && name.contains('.') && is_host_name(name)))
        })
    }

    fn learn_mentions(&mut self, text: &str) {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            MENTIONS.iter().map(|(_, form)| Regex::new(form).expect("the patterns are fixed, and tested")).collect()
        });
        for ((class, _), pattern) in MENTIONS.iter().zip(&*PATTERNS).filter(|(_, pattern)| pattern.is_match(text)) {
            for parts in pattern.captures_iter(text) {
                parts.iter().skip(1).flatten().for_each(|name| self.learn(*class, name.as_str()));
            }
        }
    }
}
