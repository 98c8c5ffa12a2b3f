//! One view of every kind that has a pod template.

use crate::model::{
    Condition, Conditions, DeploymentSpec, DeploymentStatus, Job, Kind, Object, ObjectMeta, PodTemplate, Ref,
    ReplicaCondition, ReplicaSpec, ReplicaStatus,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload<'a> {
    pub object: &'a Object,
    pub template: &'a PodTemplate,
}

/// Pod counts, as the workload's controller last saw them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Replicas {
    pub wanted: i32,
    pub existing: i32,
    /// Of the existing pods, those made from the current template.
    pub updated: i32,
    pub ready: i32,
    /// Whether a controller has written the status. A manifest has none, so its zeros mean nothing.
    pub observed: bool,
}

impl<'a> Workload<'a> {
    pub(crate) fn new(object: &'a Object) -> Option<Self> {
        let template = match object {
            Object::Deployment(each) => &each.spec.template,
            Object::DeploymentConfig(each) => &each.spec.template,
            Object::StatefulSet(each) => &each.spec.template,
            Object::DaemonSet(each) => &each.spec.template,
            Object::ReplicaSet(each) => &each.spec.template,
            Object::ReplicationController(each) => &each.spec.template,
            Object::Job(each) => &each.spec.template,
            Object::CronJob(each) => &each.spec.job_template.spec.template,
            _ => return None,
        };
        Some(Self { object, template })
    }

    pub(crate) fn kind(self) -> Kind {
        self.object.kind()
    }

    pub(crate) fn metadata(self) -> &'a ObjectMeta {
        self.object.metadata()
    }

    pub(crate) fn reference(self) -> Ref<'a> {
        self.object.reference()
    }

    /// The Deployment of a ReplicaSet, the CronJob of a Job, the DeploymentConfig of a ReplicationController; else
    /// the workload itself.
    pub(crate) fn subject(self) -> Ref<'a> {
        let metadata = self.metadata();
        let (parent, by_annotation) = match self.kind() {
            Kind::ReplicaSet => (Kind::Deployment, None),
            Kind::Job => (Kind::CronJob, None),
            Kind::ReplicationController => {
                (Kind::DeploymentConfig, metadata.annotations.get("openshift.io/deployment-config.name"))
            }
            _ => return self.reference(),
        };
        let by_owner = owning_workload(metadata).filter(|owner| owner.is(parent));
        by_owner.or(by_annotation.map(|name| Ref::new(parent, &metadata.namespace, name))).unwrap_or(self.reference())
    }

    /// Whether a manifest has replaced its stored template, so that no pod shows the present one.
    pub(crate) fn is_from_manifest(self) -> bool {
        self.metadata().annotations.has(super::apply::APPLIED)
    }

    /// How many pods it is to have: as a manifest says, else as is stored.
    pub(crate) fn intended_replicas(self) -> i32 {
        let applied = self.metadata().annotations.get(super::apply::APPLIED);
        applied.and_then(|count| count.parse().ok()).unwrap_or(self.replicas().wanted)
    }

    /// The fields that lead from the object to its pods' spec.
    pub(crate) fn spec_path(self) -> &'static [&'static str] {
        self.kind().pod_spec_path()
    }

    pub(crate) fn condition(self, r#type: &str) -> Option<&'a Condition> {
        let conditions: &[ReplicaCondition] = match self.object {
            Object::Deployment(each) => &each.status.conditions,
            Object::DeploymentConfig(each) => &each.status.conditions,
            Object::ReplicaSet(each) => &each.status.conditions,
            Object::ReplicationController(each) => &each.status.conditions,
            Object::Job(job) => return job.status.conditions.of_type(r#type),
            _ => &[],
        };
        conditions.of_type(r#type)
    }

    /// Whether nothing can make it run again: it is being deleted, or it is a Job that has ended.
    pub(crate) fn is_finished_or_deleted(self) -> bool {
        self.metadata().is_terminating() || matches!(self.object, Object::Job(job) if job.is_finished())
    }

    /// Whether it will make no more pods unless someone changes it: finished, suspended, scaled to zero or deleted.
    pub(crate) fn is_dormant(self) -> bool {
        self.metadata().is_terminating()
            || match self.object {
                Object::CronJob(cron) => cron.spec.suspend,
                Object::DaemonSet(_) => self.replicas().observed && self.replicas().wanted == 0,
                _ => self.intended_replicas() == 0,
            }
    }

    /// All zero for a CronJob, whose Jobs have the counts.
    pub(crate) fn replicas(self) -> Replicas {
        match self.object {
            Object::Deployment(each) => of_deployment(&each.spec, &each.status),
            Object::DeploymentConfig(each) => of_deployment(&each.spec, &each.status),
            Object::ReplicaSet(each) => of_replica_set(&each.spec, &each.status),
            Object::ReplicationController(each) => of_replica_set(&each.spec, &each.status),
            Object::StatefulSet(set) => Replicas {
                wanted: set.spec.replicas.unwrap_or(1),
                existing: set.status.replicas,
                updated: set.status.updated_replicas,
                ready: set.status.ready_replicas,
                observed: set.status.observed_generation > 0 || set.status.replicas > 0,
            },
            Object::DaemonSet(set) => Replicas {
                wanted: set.status.desired_number_scheduled,
                existing: set.status.current_number_scheduled,
                updated: set.status.updated_number_scheduled,
                ready: set.status.number_ready,
                observed: set.status.observed_generation > 0 || set.status.desired_number_scheduled > 0,
            },
            Object::Job(job) => of_job(job),
            _ => Replicas::default(),
        }
    }
}

pub(super) fn owning_workload(child: &ObjectMeta) -> Option<Ref<'_>> {
    // Hand-written and very old objects do not mark their controller.
    let owner = child.controller().or(child.owner_references.first())?;
    let kind = owner.modelled_kind().filter(|kind| kind.is_workload())?;
    Some(Ref::new(kind, &child.namespace, &owner.name))
}

fn of_deployment(spec: &DeploymentSpec, status: &DeploymentStatus) -> Replicas {
    Replicas {
        wanted: spec.replicas.unwrap_or(1),
        existing: status.replicas,
        updated: status.updated_replicas,
        ready: status.ready_replicas,
        observed: status.observed_generation > 0 || status.replicas > 0 || !status.conditions.is_empty(),
    }
}

fn of_replica_set(spec: &ReplicaSpec, status: &ReplicaStatus) -> Replicas {
    Replicas {
        wanted: spec.replicas.unwrap_or(1),
        existing: status.replicas,
        updated: status.replicas,
        ready: status.ready_replicas,
        observed: status.observed_generation > 0 || status.replicas > 0 || !status.conditions.is_empty(),
    }
}

/// As the Job controller counts: without `completions`, the first success ends the demand for pods.
fn of_job(job: &Job) -> Replicas {
    let (parallelism, status) = (job.spec.parallelism.unwrap_or(1), &job.status);
    let wanted = match job.spec.completions {
        _ if job.is_finished() || job.spec.suspend => 0,
        Some(completions) => completions.saturating_sub(status.succeeded).min(parallelism).max(0),
        None if status.succeeded > 0 => status.active,
        None => parallelism,
    };
    Replicas {
        wanted,
        existing: status.active,
        updated: status.active,
        ready: status.ready,
        observed: status.start_time.is_set() || status.active > 0,
    }
}
