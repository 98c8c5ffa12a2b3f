//! Decides what a list proves: of which kinds, and where, it has every object.

use std::collections::BTreeSet;

use super::decode::TypeMeta;
use super::layout::{Content, PathHints};
use super::location::Location;
use crate::inventory::Coverage;
use crate::model::{Kind, Object};

/// What was seen in one list, or among the documents of one file.
#[derive(Default)]
pub(crate) struct ListContents {
    kinds: BTreeSet<Kind>,
    /// Up to two, which is enough to tell one from all. A manifest's may be empty.
    namespaces: BTreeSet<String>,
    objects: usize,
    namespace_objects: usize,
    /// Some object has no uid, so no server stored it.
    has_manifests: bool,
    pub damaged: BTreeSet<Content>,
    pub shape: Shape,
}

#[derive(Default)]
pub(crate) enum Shape {
    /// A list that has not reached its end.
    #[default]
    Unfinished,
    List(TypeMeta),
    Documents,
}

impl ListContents {
    pub(crate) fn count(&mut self, object: &Object) {
        let (kind, metadata) = (object.kind(), object.metadata());
        self.kinds.insert(kind);
        self.objects += 1;
        self.namespace_objects += usize::from(kind == Kind::Namespace);
        self.has_manifests |= metadata.uid.is_empty();
        if kind.is_namespaced() && self.namespaces.len() < 2 && !self.namespaces.contains(&metadata.namespace) {
            self.namespaces.insert(metadata.namespace.clone());
        }
    }

    pub(crate) fn has_only_stored_objects(&self) -> bool {
        self.objects > 0 && !self.has_manifests
    }

    pub(crate) fn is_of_dump(&self) -> bool {
        self.has_only_stored_objects() || self.kinds.contains(&Kind::Node)
    }

    /// Whether a collector made the list, which then has everything. Anyone else may have used a selector.
    pub(crate) fn is_recorded(&self, place: &PathHints) -> bool {
        place.content_kind.kind().is_some() || matches!(&self.shape, Shape::List(head) if is_cluster_info(head, place))
    }

    pub(crate) fn cover(&self, at: &Location, place: &PathHints, coverage: &mut Coverage) {
        let (listed, asked_namespace) = match &self.shape {
            _ if self.damaged.contains(&Content::Unknown) || self.namespaces.contains("") => return,
            Shape::List(head) => (head.content_kind().or(place.content_kind).kind(), asked_namespace(head, at, place)),
            // A list that `jq` or `yq` took apart. A few objects that someone picked are seldom of two namespaces.
            Shape::Documents if self.namespaces.len() > 1 && !self.has_manifests && self.damaged.is_empty() => {
                (None, None)
            }
            _ => return,
        };
        let kinds = self.kinds.iter().copied().chain(listed.filter(|_| self.objects == 0));
        for kind in kinds.filter(|kind| !self.damaged.contains(&Content::Kind(*kind))) {
            let read = coverage.of_mut(kind);
            match self.namespaces.first().or(asked_namespace) {
                _ if self.namespaces.len() > 1 => read.whole = true,
                // Beside the objects of one namespace, that Namespace was asked for by name.
                _ if kind == Kind::Namespace => read.whole |= self.namespace_objects > 1,
                _ if !kind.is_namespaced() => read.whole = true,
                namespace => read.namespaces.extend(namespace.cloned()),
            }
        }
    }
}

fn asked_namespace<'a>(head: &TypeMeta, at: &'a Location, place: &'a PathHints) -> Option<&'a String> {
    place.namespace.as_ref().or(at.inner_steps().iter().rev().nth(1).filter(|_| is_cluster_info(head, place)))
}

/// `cluster-info dump` writes `NAMESPACE/pods.json`, with a `PodList` where `kubectl get` has a `List`.
fn is_cluster_info(head: &TypeMeta, place: &PathHints) -> bool {
    head.content_kind().kind().is_some_and(|kind| place.likely_kind == Some(kind))
}
