//! What the manifests of custom resources do to their neighbours: KEDA scales them, and a Rollout has pods.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::Deserialize;

use super::kustomize::Steps;
use super::repository::Written;
use crate::inventory::Workload;
use crate::model::{Custom, Kind, Labels, Object};

#[derive(Default)]
pub(super) struct CustomWorkloads {
    /// The files of the `ScaledObject`s, by the file and the line of the manifest that they scale.
    scaled: BTreeMap<(Steps, u32), Vec<Steps>>,
    /// By each of their labels.
    templates: HashMap<(String, String), Vec<Template>>,
    /// The folders and the labels of the built-in workloads that keep running, if there is any custom one.
    others: Vec<(Steps, Labels)>,
}

struct Template {
    folder: Steps,
    namespace: String,
    labels: Labels,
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
                for copy in copies.max_set_by_key(|copy| shared(copy.at.folder(), custom.at.folder())) {
                    found.scaled.entry(place(copy)).or_default().push(custom.at.steps().to_vec());
                }
            } else if custom.place.text.as_ref().is_some_and(|text| text.contains("containers")) {
                let labels =
                    Labels::deserialize(&custom.tree()["spec"]["template"]["metadata"]["labels"]).unwrap_or_default();
                for (key, value) in labels.pairs() {
                    found.templates.entry((key.into(), value.into())).or_default().push(Template {
                        folder: custom.at.folder().to_vec(),
                        namespace: namespace.clone(),
                        labels: labels.clone(),
                    });
                }
            }
        }
        for each in objects.iter().filter(|_| !found.templates.is_empty()) {
            let lasting = Workload::new(&each.object).filter(|each| !matches!(each.kind(), Kind::Job | Kind::CronJob));
            found
                .others
                .extend(lasting.map(|workload| (each.at.folder().to_vec(), workload.template.metadata.labels.clone())));
        }
        found
    }

    /// The files of those that scale it.
    pub(super) fn scalers(&self, manifest: &Written<Object>) -> &[Steps] {
        self.scaled.get(&place(manifest)).map_or(&[], Vec::as_slice)
    }

    /// Whether it is a Service that selects the pods of one, and no built-in workload that is nearer.
    pub(super) fn is_behind(&self, Written { object, at, .. }: &Written<Object>) -> bool {
        let Object::Service(service) = object else { return false };
        let selector = &service.spec.selector;
        let holders = selector.pairs().map(|(key, value)| self.templates.get(&(key.into(), value.into())));
        let rarest = holders.min_by_key(|holders| holders.map(Vec::len)).flatten();
        let is_selected =
            |each: &&Template| may_meet(&each.namespace, &service.metadata.namespace) && each.labels.includes(selector);
        let nearest =
            rarest.into_iter().flatten().filter(is_selected).map(|each| shared(&each.folder, at.folder())).max();
        nearest.is_some_and(|nearest| {
            !self
                .others
                .iter()
                .any(|(folder, labels)| shared(folder, at.folder()) > nearest && labels.includes(selector))
        })
    }
}

fn shared(folder: &[String], other: &[String]) -> usize {
    folder.iter().zip(other).take_while(|(a, b)| a == b).count()
}

fn place(manifest: &Written<Object>) -> (Steps, u32) {
    (manifest.at.steps().to_vec(), manifest.place.span.line)
}

fn may_meet(namespace: &str, other: &str) -> bool {
    namespace == other || namespace.is_empty() || other.is_empty()
}
