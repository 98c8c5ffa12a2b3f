//! `apply -f`.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::targets::{Chosen, default_namespace};
use super::{Applied, Edited, statuses};
use crate::control_plane::rollouts::needs_surge;
use crate::inventory::{Index, Inventory, ManifestSource, Workload};
use crate::model::{Kind, LabelSelector, Node, Object, Resource, Time, thousandths};
use crate::report::Subject;
use crate::text::{Text, list_some, text};

pub(crate) struct Manifests {
    objects: Vec<Object>,
    /// Where each of them stands.
    sources: Vec<ManifestSource>,
    /// The value of `-n`.
    namespace: Option<String>,
    pub(super) not_examined: Vec<Text>,
}

impl Manifests {
    /// From the files, read as a cluster. What kubectl would not read is an error.
    pub(crate) fn new(files: Vec<Inventory>, namespace: Option<String>, selector: &LabelSelector) -> Result<Self> {
        let (mut found, mut not_examined) = (Vec::new(), Vec::new());
        for file in files {
            if let Some(damage) = file.coverage.failed_reads(Kind::ALL.iter().copied()).first() {
                bail!("the manifests cannot be applied: {}", damage.trim_end_matches('.'));
            }
            let source = |object: &Object| file.manifest_of(object.reference()).map(|each| each.source.clone());
            let all = Kind::ALL.iter().flat_map(|kind| file.of_kind(*kind));
            found.extend(all.map(|object| (object.clone(), source(object).unwrap_or_default())));
            not_examined.extend(file.other_layers_notice());
            let others = list_some(file.counts.keys().filter(|kind| Kind::from_name(kind).is_none()), 5);
            not_examined.extend(
                (!others.is_empty())
                    .then(|| text!("The effect of manifests of these kinds is not simulated: {}.", others)),
            );
            not_examined.extend(file.coverage.not_examined);
        }
        let has_any = !found.is_empty();
        let chosen = found.into_iter().filter(|(object, _)| selector.matches(&object.metadata().labels));
        let (mut objects, sources): (Vec<_>, Vec<_>) = chosen.unzip();
        ensure!(!has_any || !objects.is_empty(), "no manifest matches the selector: {}", Text::of(selector));
        // An export that was edited is a manifest too.
        for metadata in objects.iter_mut().map(Object::metadata_mut) {
            (metadata.uid, metadata.resource_version, metadata.creation_timestamp) = Default::default();
        }
        Ok(Self { objects, sources, namespace, not_examined })
    }

    /// Each in the namespace that kubectl would send it to.
    pub(super) fn placed(&self, inventory: &Inventory) -> Result<Vec<Object>> {
        let place = |mut object: Object| {
            let own = &object.metadata().namespace;
            if let Some(given) = self.namespace.as_ref().filter(|given| !own.is_empty() && *given != own) {
                bail!(
                    "{} names another namespace than -n {given}, which kubectl refuses",
                    Text::of(object.reference())
                );
            } else if own.is_empty() && object.kind().is_namespaced() {
                object.metadata_mut().namespace =
                    self.namespace.as_deref().unwrap_or(default_namespace(inventory)).into();
            }
            Ok(object)
        };
        self.objects.iter().cloned().map(place).collect()
    }
}

impl Edited {
    pub(super) fn apply(&mut self, inventory: &mut Inventory, manifests: &Manifests) -> Result<()> {
        ensure!(
            inventory.origin.redaction.is_none(),
            "manifests cannot be applied to a redacted snapshot, whose names differ"
        );
        let mut objects = manifests.placed(inventory)?;
        self.action =
            text!("Applying {}", Chosen(objects.iter().map(|each| each.reference().into()).collect()).phrase());
        self.not_examined.extend(manifests.not_examined.iter().cloned());
        self.check_namespaces(inventory, &objects)?;
        let is_unplaced = |each: &Object| each.kind().is_namespaced() && each.metadata().namespace.is_empty();
        if manifests.namespace.is_none() && manifests.objects.iter().any(is_unplaced) {
            let namespace = Text::namespace(default_namespace(inventory));
            self.consequences.push(text!("Manifests that name no namespace go into {}; -n names another.", namespace));
        }
        let dropped = list_some(objects.iter().flat_map(|manifest| dropped_fields(inventory, manifest)), 5);
        if !dropped.is_empty() {
            self.not_examined.push(text!(
                "What a manifest leaves out is assumed to be removed, but kubectl keeps it unless an earlier apply \
                 had set it: {}.",
                dropped
            ));
        }
        inventory.manifests =
            inventory.manifests.with(objects.iter().cloned().zip(manifests.sources.clone()).collect());
        objects.retain_mut(|manifest| self.note_effect(inventory, manifest));
        let services = objects.iter().filter(|each| each.kind() == Kind::Service).map(|each| each.reference().into());
        let services: HashSet<Subject> = services.collect();
        // That manifests stand in for what is stored goes without saying here.
        let notes = inventory.coverage.notes.clone();
        inventory.apply(objects);
        inventory.coverage.notes = notes;
        statuses::forget_endpoints_of(inventory, &services);
        self.scale_down(inventory);
        Ok(())
    }

    /// `waiting` are the subjects that have a fault which a restart would set off.
    pub(crate) fn unseen_restarts<'s>(&self, waiting: impl Iterator<Item = &'s Subject>) -> Option<Text> {
        let struck = list_some(waiting.filter(|subject| self.unchanged.contains(subject)).unique(), 5);
        let struck =
            (!struck.is_empty()).then(|| text!(" A restart would trigger a fault that `scan` reports in {}.", struck));
        let unchanged = list_some(&self.unchanged, 3);
        (!self.unchanged.is_empty()).then(|| {
            text!("Arguments, environment values and most annotations are not read. If those differ, the pods of {} restart.{}", unchanged, struck)
        })
    }

    fn check_namespaces(&mut self, inventory: &Inventory, objects: &[Object]) -> Result<()> {
        let created: BTreeSet<_> =
            objects.iter().filter(|each| each.kind() == Kind::Namespace).map(|each| &each.metadata().name).collect();
        let used = objects.iter().map(|each| &each.metadata().namespace).filter(|name| !name.is_empty()).unique();
        for name in used.filter(|name| !created.contains(name) && inventory.object(Kind::Namespace, "", name).is_none())
        {
            let is_listed = inventory.coverage.covers(Kind::Namespace, "");
            ensure!(!is_listed, "namespace {name} was not found, and the manifests do not create it");
            self.not_examined
                .push(text!("Namespace {} was not read, so its policies are not known.", Text::namespace(name)));
        }
        Ok(())
    }

    /// False for a workload that stays as it is. Its pods then go on showing what webhooks add.
    fn note_effect(&mut self, inventory: &Inventory, manifest: &mut Object) -> bool {
        let stored = inventory.object(manifest.kind(), &manifest.metadata().namespace, &manifest.metadata().name);
        let mut has_new_strategy = false;
        if let (Object::Deployment(new), Some(Object::Deployment(old))) = (&mut *manifest, stored) {
            // One that is left out goes back to the default.
            new.spec.strategy.get_or_insert_default();
            let replicas = new.spec.replicas.or(old.spec.replicas).unwrap_or(1);
            has_new_strategy = needs_surge(&new.spec, replicas) != needs_surge(&old.spec, replicas);
        }
        let applied = match (Workload::new(manifest), stored.and_then(Workload::new)) {
            // A rollout that is under way goes on by the new rules.
            (Some(_), Some(old)) if has_new_strategy && old.replicas().updated < old.replicas().existing => {
                Applied::Template
            }
            (Some(new), Some(old)) if has_same_template(new, old) => {
                let (new, old) = (json!(new.object), json!(old.object));
                let differs = |field: &str| !new["spec"][field].is_null() && new["spec"][field] != old["spec"][field];
                if !differs("replicas") {
                    self.unchanged.insert(manifest.reference().into());
                    return differs("suspend");
                }
                Applied::Replicas
            }
            (Some(_), _) => Applied::Template,
            (None, _) if manifest.kind() == Kind::Pod && stored.is_some() => return false,
            (None, _) if manifest.kind() == Kind::Pod => Applied::Template,
            (None, _) => {
                if let Object::Node(node) = manifest {
                    self.nodes.insert(node.metadata.name.clone(), stored.and_then(Node::from_object).cloned());
                }
                // Checks pass over what has never been stored.
                manifest.metadata_mut().creation_timestamp =
                    inventory.origin.observed_at.or(Time::from(jiff::Timestamp::now()));
                return true;
            }
        };
        self.applied.insert(manifest.reference().into(), applied);
        true
    }

    /// Takes out the pods that are no longer wanted, those that are not ready first.
    fn scale_down(&self, inventory: &mut Inventory) {
        let (index, mut surplus) = (Index::new(inventory), HashSet::new());
        for workload in self.applied.keys().filter_map(|subject| index.workload(subject.as_ref())) {
            let wanted = usize::try_from(workload.intended_replicas()).unwrap_or(0);
            if workload.intended_replicas() < workload.replicas().wanted {
                let pods = index.pods_of(workload.reference()).iter().filter(|pod| pod.is_active());
                let by_ordinal =
                    pods.sorted_by_key(|pod| (!pod.is_ready(), pod.metadata.name.len(), &pod.metadata.name));
                surplus.extend(by_ordinal.skip(wanted).map(|pod| Subject::from(pod.reference())));
            }
        }
        let references: HashSet<_> = surplus.iter().map(Subject::as_ref).collect();
        let deleted = inventory.delete(Kind::Pod, |pod| references.contains(&pod.reference()));
        let pods = deleted.iter().map(Object::metadata).map(|pod| (pod.namespace.clone(), pod.labels.clone()));
        statuses::forget_endpoints(inventory, &pods.collect_vec());
    }
}

/// The fields of the stored workload that decide where and whether its pods run, and that the manifest lacks.
fn dropped_fields(inventory: &Inventory, manifest: &Object) -> Vec<Text> {
    let stored = inventory.object(manifest.kind(), &manifest.metadata().namespace, &manifest.metadata().name);
    let Some((new, old)) = Workload::new(manifest).zip(stored.and_then(Workload::new)) else { return Vec::new() };
    let shown = |each: Workload<'_>| {
        let mut spec = json!(each.template.spec);
        spec["strategy"] = json!(each.object)["spec"]["strategy"].take();
        spec
    };
    let [new, old] = [new, old].map(shown);
    let fields = [
        "strategy",
        "tolerations",
        "nodeSelector",
        "affinity",
        "topologySpreadConstraints",
        "priorityClassName",
        "serviceAccountName",
        "securityContext",
    ];
    let dropped = fields.into_iter().filter(|field| new[field].is_null() && !old[field].is_null());
    dropped.map(|field| text!("{} of {}", Text::from(field), manifest.reference())).collect()
}

/// As far as the model shows, which has no environment and no arguments.
fn has_same_template(new: Workload<'_>, old: Workload<'_>) -> bool {
    let [mut new_template, mut old_template] = [new, old].map(|each| json!(each.template));
    if new.kind() == Kind::Job {
        // The server adds labels, and allows no later change.
        return true;
    }
    for template in [&mut new_template, &mut old_template] {
        // Only on a container does that value differ from the default.
        template["spec"]["restartPolicy"] = template["spec"]["restartPolicy"].as_str().unwrap_or("Always").into();
        normalise(template, false);
    }
    new_template == old_template
}

/// Drops defaults, and gives each amount one spelling.
fn normalise(value: &mut Value, is_amount: bool) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, value| !is_default(name, value));
            for (name, value) in fields {
                normalise(value, is_amount || name == "resources");
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| normalise(item, is_amount)),
        Value::String(text) if is_amount => *text = thousandths(text).map_or(text.clone(), |amount| amount.to_string()),
        _ => {}
    }
}

/// Whether the server would fill that in.
fn is_default(field: &str, value: &Value) -> bool {
    match field {
        "protocol" => value == "TCP",
        "scheme" => value == "HTTP",
        "periodSeconds" => value == 10,
        "failureThreshold" => value == 3,
        "timeoutSeconds" => value == 1,
        _ => false,
    }
}
