//! Shrinks each object as it arrives, in one step for every source. Doing it twice changes nothing.

use super::trim::trim;
use super::trim_grants::trim_grants;
use crate::model::{
    Affinity, CLAIM, Condition, Container, ContainerStatus, FieldSet, Interner, Kind, Label, Labels, ManagedFields,
    Object, ObjectMeta, ObjectReference, Pod, PodSecurityContext, PodSpec, PodTemplate, Resources, Sparse,
    SpecFieldSet, SpreadConstraint, Time, Toleration, fit,
};

/// Prefixes of the annotations that checks read. Others may hold secrets, as `last-applied-configuration` does.
const KEPT_ANNOTATIONS: &[&str] = &[
    super::apply::APPLIED,
    "container.apparmor.security.beta.kubernetes.io/",
    "container.seccomp.security.alpha.kubernetes.io/",
    "debug.openshift.io/source-container",
    "downscaler/original-replicas",
    "hypershift.openshift.io/default-security-context-uid",
    "idling.alpha.openshift.io/idled-at",
    "kubernetes.io/config.mirror",
    "kubernetes.io/config.source",
    "kubernetes.io/limit-ranger",
    "meta.helm.sh/release-name",
    "openshift.io/deployment-config.name",
    "openshift.io/node-selector",
    "openshift.io/required-scc",
    "openshift.io/sa.scc.",
    "openshift.io/scc",
    "pv.kubernetes.io/provisioned-by",
    "scheduler.alpha.kubernetes.io/defaultTolerations",
    "scheduler.alpha.kubernetes.io/node-selector",
    "seccomp.security.alpha.kubernetes.io/pod",
    "volume.beta.kubernetes.io/storage-class",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner",
];

#[derive(Default)]
pub(crate) struct Compactor {
    labels: Interner<Label>,
    containers: Interner<Container>,
    resources: Interner<Resources>,
    involved_objects: Interner<ObjectReference>,
    security_contexts: Interner<PodSecurityContext>,
    affinities: Interner<Affinity>,
    tolerations: Interner<Toleration>,
    spread_constraints: Interner<SpreadConstraint>,
}

impl Compactor {
    pub(crate) fn compact(&mut self, object: &mut Object) {
        let managers = object.metadata_mut().managed_fields.edit(std::mem::take);
        trim(object);
        trim_grants(object);
        object.scrub();
        self.metadata(object.metadata_mut());
        match object {
            Object::Pod(pod) => self.pod(pod, managers),
            Object::Deployment(each) => {
                // A manifest that spells out the default may put it back.
                each.spec.strategy.take_if(|strategy| strategy.is_default() && !each.metadata.uid.is_empty());
                self.template(&mut each.spec.template);
                fit(&mut each.status.conditions);
            }
            Object::PodDisruptionBudget(budget) => fit(&mut budget.status.conditions),
            Object::DeploymentConfig(each) => self.template(&mut each.spec.template),
            Object::StatefulSet(each) => {
                let spec = &mut each.spec.template.spec;
                for claim in &each.spec.volume_claim_templates {
                    spec.volumes.edit(|volumes| volumes.retain(|replaced| replaced.name != claim.metadata.name));
                    spec.other_volume_types.insert(CLAIM);
                }
                self.template(&mut each.spec.template);
            }
            Object::DaemonSet(each) => self.template(&mut each.spec.template),
            Object::ReplicaSet(each) => self.template(&mut each.spec.template),
            Object::ReplicationController(each) => self.template(&mut each.spec.template),
            Object::CronJob(each) => {
                self.template(&mut each.spec.job_template.spec.template);
                each.metadata.managed_fields = Vec::from_iter(last_spec_change(managers)).into();
            }
            Object::Event(event) => self.involved_objects.intern(&mut event.involved_object),
            Object::Service(service) => self.labels(&mut service.spec.selector),
            Object::Job(job) => {
                self.template(&mut job.spec.template);
                forget_probe_times(&mut job.status.conditions);
            }
            _ => {}
        }
    }

    fn metadata(&mut self, metadata: &mut ObjectMeta) {
        self.labels(&mut metadata.labels);
        self.annotations(&mut metadata.annotations);
        metadata.owner_references.shrink_to_fit();
    }

    fn labels(&mut self, labels: &mut Labels) {
        labels.sort_unstable();
        self.labels.intern_all(labels);
    }

    fn annotations(&mut self, annotations: &mut Labels) {
        annotations.retain(|annotation| KEPT_ANNOTATIONS.iter().any(|kept| annotation.key.starts_with(kept)));
        self.labels(annotations);
    }

    fn template(&mut self, template: &mut PodTemplate) {
        self.labels(&mut template.metadata.labels);
        self.annotations(&mut template.metadata.annotations);
        self.pod_spec(&mut template.spec);
    }

    fn pod(&mut self, pod: &mut Pod, managers: Vec<ManagedFields>) {
        self.pod_spec(&mut pod.spec);
        if !pod
            .metadata
            .controller()
            .and_then(crate::model::OwnerReference::modelled_kind)
            .is_some_and(Kind::is_workload)
        {
            pod.metadata.managed_fields = Vec::from_iter(spec_author(managers)).into();
        }
        let status = &mut pod.status;
        let is_kept =
            |name: &str| name == "Ready" || (name == "PodReadyToStartContainers" && status.phase == "Pending");
        status.conditions.retain(|condition| !condition.is_true() || is_kept(&condition.r#type));
        forget_probe_times(&mut status.conditions);
        status.edit_container_statuses(|statuses| {
            statuses.retain(|status| !is_healthy(status));
            fit(statuses);
        });
    }

    fn pod_spec(&mut self, spec: &mut PodSpec) {
        let old_name = spec.service_account.edit(std::mem::take);
        if spec.service_account_name.is_empty() {
            spec.service_account_name = old_name;
        }
        spec.volumes.edit(|volumes| {
            for volume in volumes.extract_if(.., |volume| volume.is_unrestricted() && !volume.is_claim()) {
                spec.other_volume_types.insert(volume.exact_type());
            }
            volumes.shrink_to_fit();
        });
        for containers in [&mut spec.containers, &mut spec.init_containers] {
            containers.shrink_to_fit();
            for container in containers {
                self.containers.intern_with(container, |new| self.resources.intern(&mut new.resources));
            }
        }
        for (field, default) in
            [(&mut spec.dns_policy, "ClusterFirst"), (&mut spec.scheduler_name, "default-scheduler")]
        {
            if **field == default {
                *field = Sparse::default();
            }
        }
        spec.image_pull_secrets.edit(Vec::shrink_to_fit);
        spec.topology_spread_constraints.edit(|constraints| {
            constraints.retain(|constraint| constraint.when_unsatisfiable != "ScheduleAnyway");
            self.spread_constraints.intern_all(constraints);
        });
        self.labels(&mut spec.node_selector);
        self.security_contexts.intern(&mut spec.security_context);
        self.affinities.intern(&mut spec.affinity);
        self.tolerations.intern_all(&mut spec.tolerations);
    }
}

fn forget_probe_times(conditions: &mut Vec<Condition>) {
    fit(conditions);
    for condition in conditions {
        condition.last_heartbeat_time = Time::default();
    }
}

fn is_healthy(status: &ContainerStatus) -> bool {
    match &status.state.terminated {
        Some(end) => end.exit_code == 0 && status.restart_count == 0,
        None => status.ready && status.state.waiting.is_none() && status.last_state.terminated.is_none(),
    }
}

/// The manager who set `nodeName`; else a nameless entry, as proof that the spec's authors are known and none did.
fn spec_author(managers: Vec<ManagedFields>) -> Option<ManagedFields> {
    let authors = managers.into_iter().filter_map(|ManagedFields { manager, fields_v1, .. }| {
        let spec = spec_fields(fields_v1)?;
        let manager = if spec.node_name.is_some() { manager } else { String::new() };
        let fields_v1 = FieldSet { spec: Some(spec), ..FieldSet::default() };
        Some(ManagedFields { manager, fields_v1, time: Time::default() })
    });
    authors.min_by_key(|author| author.fields_v1.spec.as_ref().is_some_and(|spec| spec.node_name.is_none()))
}

/// A nameless entry with the time at which any author of the spec last wrote.
fn last_spec_change(managers: Vec<ManagedFields>) -> Option<ManagedFields> {
    let time = managers.into_iter().filter_map(|each| spec_fields(each.fields_v1).and(each.time.if_set())).max()?;
    let fields_v1 = FieldSet { spec: Some(SpecFieldSet::default()), ..FieldSet::default() };
    Some(ManagedFields { manager: String::new(), fields_v1, time })
}

fn spec_fields(fields: FieldSet) -> Option<SpecFieldSet> {
    fields.spec.or_else(|| serde_json::from_slice::<FieldSet>(&fields.json).ok()?.spec)
}

/// The latest moment that the object vouches for. Deletion times are left out, as they can lie in the future.
pub(crate) fn newest_time(object: &Object) -> Time {
    fn latest<'a>(conditions: impl IntoIterator<Item = &'a Condition>) -> Time {
        let times = conditions.into_iter().map(|each| each.last_transition_time.max(each.last_heartbeat_time));
        times.max().unwrap_or_default()
    }
    let activity = match object {
        Object::Pod(pod) => latest(&pod.status.conditions),
        Object::Node(node) => latest(&node.status.conditions),
        Object::Job(job) => latest(&job.status.conditions),
        Object::Deployment(each) => latest(each.status.conditions.iter().map(|condition| &condition.0)),
        Object::PersistentVolume(volume) => volume.status.last_phase_transition_time,
        Object::Event(event) => event.time(),
        other if other.kind().is_workload() => Time::default(),
        _ => return Time::default(),
    };
    activity.max(object.metadata().creation_timestamp)
}
