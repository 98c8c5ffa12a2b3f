//! The names that are known from the fields which hold them, and a search for them in other text.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::public::{is_ordinary, public_domain};
use crate::inventory::{Inventory, Workload};
use crate::model::{Kind, Object};
use crate::source::live::Connection;
use crate::text::Class;

/// A name of two things has the first of their classes.
#[derive(Debug, Default)]
pub(crate) struct Names(pub BTreeMap<String, Class>);

impl Names {
    pub(crate) fn of(inventory: &Inventory, connection: &Connection) -> Self {
        let mut names = Self::default();
        connection.contexts.iter().for_each(|context| names.learn(Class::Cluster, context));
        connection.impersonate.iter().for_each(|user| names.learn(Class::User, user));
        inventory.origin.paths.iter().for_each(|path| names.learn(Class::Cluster, path));
        let listed = inventory.coverage.kinds.values().flat_map(|kind| &kind.namespaces);
        listed.for_each(|namespace| names.learn(Class::Namespace, namespace));
        inventory.coverage.custom.namespaces.iter().for_each(|namespace| names.learn(Class::Namespace, namespace));
        for object in Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind)) {
            names.learn(Class::Namespace, object.effective_namespace());
            names.learn(Class::Node, Workload::new(object).map_or("", |workload| &workload.template.spec.node_name));
            match object {
                Object::Pod(pod) => names.learn(Class::Node, &pod.spec.node_name),
                Object::Node(node) => {
                    names.learn(Class::Node, &node.metadata.name);
                    names.learn(Class::Node, node.metadata.labels.get("kubernetes.io/hostname").unwrap_or_default());
                }
                Object::PersistentVolume(volume) => {
                    volume.spec.claim_ref.iter().for_each(|claim| names.learn(Class::Namespace, &claim.namespace));
                    volume.spec.source.nfs.iter().for_each(|nfs| names.learn(Class::Host, &nfs.server));
                }
                Object::CertificateSigningRequest(request) => names.learn(Class::User, &request.spec.username),
                Object::EtcdMember(member) => names.learn(Class::Node, &member.node_name),
                Object::Route(route) => names.learn(Class::Host, &route.spec.host),
                Object::HostedCluster(cluster) => names.learn(Class::Cluster, &cluster.metadata.name),
                Object::Infrastructure(infrastructure) => {
                    // The installer appends five random characters to the name that people use.
                    let name = &infrastructure.status.infrastructure_name;
                    let base = name.rsplit_once('-').filter(|(_, end)| end.len() == 5).map_or("", |(base, _)| base);
                    names.learn(Class::Cluster, name);
                    names.learn(Class::Cluster, base);
                }
                _ => {}
            }
        }
        names
    }

    pub(crate) fn with(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(name, class)| self.learn(class, &name));
        self
    }

    pub(crate) fn learn(&mut self, class: Class, name: &str) {
        let is_nobodys = class == Class::Opaque || (class == Class::User && name.starts_with("system:"));
        if is_nobodys || !name.contains(char::is_alphanumeric) || self.0.get(name).is_some_and(|known| *known <= class)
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

    pub(super) fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, class)| **class == Class::Namespace).map(|(name, _)| name.as_str())
    }

    /// Those that can be nothing else, wherever they stand.
    pub(super) fn distinctive(&self) -> impl Iterator<Item = (&str, Class)> + Clone {
        let all = self.0.iter().map(|(name, class)| (name.as_str(), *class));
        all.filter(|(name, _)| !is_ordinary(name) && public_domain(name).is_none())
    }
}

/// Names in lower case, and with no value the starts of names, up to the end of a word.
pub(crate) struct NameIndex<'a>(HashMap<Vec<u8>, Option<(&'a str, Class)>>);

impl<'a> NameIndex<'a> {
    pub(crate) fn new(names: impl Iterator<Item = (&'a str, Class)>) -> Self {
        let mut index = HashMap::new();
        for (name, class) in names {
            let lower = name.to_ascii_lowercase().into_bytes();
            word_ends(&lower, 0).for_each(|end| _ = index.entry(lower[..end].to_vec()).or_default());
            index.insert(lower, Some((name, class)));
        }
        Self(index)
    }

    /// At the start of each word, the longest name that ends with a word.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, &'a str, Class)> {
        let lower = text.as_bytes().to_ascii_lowercase();
        let starts = (0..lower.len()).filter(|start| *start == 0 || !lower[start - 1].is_ascii_alphanumeric());
        let name_at = |start| {
            let known = word_ends(&lower, start).map_while(|end| Some((end, self.0.get(&lower[start..end])?)));
            known.filter_map(|(end, name)| name.map(|(name, class)| (start..end, name, class))).last()
        };
        starts.filter_map(name_at).collect()
    }
}

/// The positions after `start` that no letter or digit follows.
fn word_ends(text: &[u8], start: usize) -> impl Iterator<Item = usize> {
    (start + 1..=text.len()).filter(|end| !text.get(*end).is_some_and(u8::is_ascii_alphanumeric))
}
