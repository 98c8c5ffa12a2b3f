//! What the manifests of custom resources do to their neighbours: KEDA scales them, and a Rollout has pods.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Deserialize;

use super::kustomize::Steps;
use super::repository::Written;
use crate::model::{Custom, Labels, Object};

#[derive(Default)]
pub(super) struct CustomWorkloads {
    /// The file and the line of each manifest that a `ScaledObject` scales.
    scaled: BTreeSet<(Steps, u32)>,
    /// The namespace and the labels of each template for pods, by each of those labels.
    templates: HashMap<(String, String), Vec<(String, Labels)>>,
}

impl CustomWorkloads {
    pub(super) fn new(customs: &[Written<Custom>], objects: &[Written<Object>]) -> Self {
        let by_name =
            objects.iter().into_group_map_by(|each| (each.object.kind().name(), &*each.object.metadata().name));
        let mut found = Self::default();
        for custom in customs {
            let namespace = &custom.object.metadata.namespace;
            if custom.object.group() == "keda.sh" && &*custom.object.kind == "ScaledObject" {
                let target = &custom.tree()["spec"]["scaleTargetRef"];
                let key =
                    (target["kind"].as_str().unwrap_or("Deployment"), target["name"].as_str().unwrap_or_default());
                let copies = by_name.get(&key).into_iter().flatten();
                let copies = copies.filter(|copy| may_meet(namespace, &copy.object.metadata().namespace));
                let nearest = copies.max_set_by_key(|copy| {
                    copy.at.folder().iter().zip(custom.at.folder()).take_while(|(a, b)| a == b).count()
                });
                found.scaled.extend(nearest.into_iter().map(|copy| place(copy)));
            } else if custom.place.text.as_ref().is_some_and(|text| text.contains("containers")) {
                let labels =
                    Labels::deserialize(&custom.tree()["spec"]["template"]["metadata"]["labels"]).unwrap_or_default();
                for (key, value) in labels.pairs() {
                    found
                        .templates
                        .entry((key.into(), value.into()))
                        .or_default()
                        .push((namespace.clone(), labels.clone()));
                }
            }
        }
        found
    }

    pub(super) fn scales(&self, manifest: &Written<Object>) -> bool {
        !self.scaled.is_empty() && self.scaled.contains(&place(manifest))
    }

    /// Whether the object is a Service that selects the pods of one.
    pub(super) fn is_behind(&self, object: &Object) -> bool {
        let Object::Service(service) = object else { return false };
        let selector = &service.spec.selector;
        let holders = selector.pairs().map(|(key, value)| self.templates.get(&(key.into(), value.into())));
        let rarest = holders.min_by_key(|holders| holders.map(Vec::len)).flatten();
        let is_selected = |(namespace, labels): &(String, Labels)| {
            may_meet(namespace, &service.metadata.namespace) && labels.includes(selector)
        };
        rarest.into_iter().flatten().any(is_selected)
    }
}

fn place(manifest: &Written<Object>) -> (Steps, u32) {
    (manifest.at.steps().to_vec(), manifest.place.span.line)
}

fn may_meet(namespace: &str, other: &str) -> bool {
    namespace == other || namespace.is_empty() || other.is_empty()
}
