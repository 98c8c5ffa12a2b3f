//! Who owns what, and which events are about what. Each index is built on first use.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::workload::owning_workload;
use super::{Inventory, Workload, fingerprint};
use crate::model::{Event, Kind, ObjectMeta, Pod, Ref, Resource};

/// An inventory with its indexes.
pub(crate) struct Index<'a> {
    pub inventory: &'a Inventory,
    pods_by_subject: OnceLock<BTreeMap<Ref<'a>, Box<[&'a Pod]>>>,
    /// Ordered by the hash of the object that they are about, and then newest first. A map would take five times the room.
    events_by_object: OnceLock<Vec<(u64, &'a Event)>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        Self { inventory, pods_by_subject: OnceLock::new(), events_by_object: OnceLock::new() }
    }

    /// Every workload that was kept, also those that another one owns.
    pub(crate) fn all_workloads(&self) -> impl Iterator<Item = Workload<'a>> + use<'a> {
        let inventory = self.inventory;
        Kind::WORKLOADS.iter().flat_map(|kind| inventory.of_kind(*kind)).filter_map(Workload::new)
    }

    /// The workloads that no other built-in workload owns.
    pub(crate) fn top_workloads(&self) -> impl Iterator<Item = Workload<'a>> {
        self.all_workloads().filter(|workload| workload.subject() == workload.reference())
    }

    /// For each subject, the workloads that show its template: itself or, if it was not collected, its children that
    /// still make pods.
    pub(crate) fn templates(&self) -> impl Iterator<Item = (Ref<'a>, Workload<'a>)> {
        let with_subject = self.all_workloads().map(|workload| (workload.subject(), workload));
        with_subject.filter(|(subject, workload)| {
            *subject == workload.reference() || (self.workload(*subject).is_none() && !workload.is_dormant())
        })
    }

    pub(crate) fn workload(&self, object: Ref<'_>) -> Option<Workload<'a>> {
        Workload::new(self.inventory.object(Kind::from_name(object.kind)?, object.namespace, object.name)?)
    }

    /// The top-most built-in workload that owns the pod, else the pod itself.
    pub(crate) fn subject_of(&self, pod: &'a Pod) -> Ref<'a> {
        let metadata = &pod.metadata;
        let at = |kind, name| Ref::new(kind, &metadata.namespace, name);
        // Deployer and hook pods have this annotation too, and no controller.
        if let Some(config) = metadata.annotations.get("openshift.io/deployment-config.name") {
            return at(Kind::DeploymentConfig, config);
        }
        let Some(owner) = owning_workload(metadata) else { return pod.reference() };
        if let Some(workload) = self.workload(owner) {
            return workload.subject();
        }
        // A Deployment's ReplicaSets are not kept, but their pods' label and owner name it.
        match owner.name.rsplit_once('-') {
            Some((deployment, _)) if owner.is(Kind::ReplicaSet) && metadata.labels.has("pod-template-hash") => {
                at(Kind::Deployment, deployment)
            }
            _ => owner,
        }
    }

    /// Every pod, under its subject, in a stable order.
    pub(crate) fn pods_by_subject(&self) -> &BTreeMap<Ref<'a>, Box<[&'a Pod]>> {
        self.pods_by_subject.get_or_init(|| {
            // Built in bulk, as growing it pod by pod would leave half of it empty.
            let mut pods: Vec<_> = self.inventory.all::<Pod>().map(|pod| (self.subject_of(pod), pod)).collect();
            pods.sort_by_key(|(subject, _)| *subject);
            let families = pods.chunk_by(|a, b| a.0 == b.0);
            families.map(|family| (family[0].0, family.iter().map(|(_, pod)| *pod).collect())).collect()
        })
    }

    pub(crate) fn pods_of(&self, subject: Ref<'a>) -> &[&'a Pod] {
        self.pods_by_subject().get(&subject).map_or(&[], |pods| pods)
    }

    /// The Warning events about this very object, not an earlier one of its name; newest first.
    pub(crate) fn events_about(&self, kind: Kind, metadata: &'a ObjectMeta) -> impl Iterator<Item = &'a Event> {
        let index = self.events_by_object.get_or_init(|| {
            let with_hash = |event: &'a Event| (fingerprint(Ref::from(&*event.involved_object)), event);
            let mut events: Vec<_> = self.inventory.all::<Event>().map(with_hash).collect();
            events.sort_by_key(|(hash, event)| (*hash, std::cmp::Reverse(event.time())));
            events
        });
        let object = Ref::new(kind, &metadata.namespace, &metadata.name);
        let wanted = fingerprint(object);
        let from_first = &index[index.partition_point(|(hash, _)| *hash < wanted)..];
        let events = from_first.iter().take_while(move |(hash, _)| *hash == wanted).map(|(_, event)| *event);
        let events = events.filter(move |event| Ref::from(&*event.involved_object) == object);
        events.filter(|event| {
            let uid = &event.involved_object.uid;
            // The kubelet knows a static pod by the hash of its manifest, and not by its mirror's uid.
            let is_static = || metadata.annotations.get("kubernetes.io/config.mirror") == Some(uid);
            *uid == metadata.uid || uid.is_empty() || metadata.uid.is_empty() || is_static()
        })
    }
}
