//! The built-in kinds that have a pod template. A status is `None` or empty in a manifest.

use super::wire::{json_model, proto_model};
use super::{
    ClaimSpec, Condition, IntOrString, Named, ObjectMeta, ObjectReference, PodTemplate, Present, ReplicaCondition, Time,
};

proto_model! {
    pub struct Deployment {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: DeploymentSpec,
        #[prost(message, required, tag = 3)] pub status: DeploymentStatus,
    }

    pub struct DeploymentSpec {
        #[prost(int32, optional, tag = 1)] pub replicas: Option<i32>,
        #[prost(message, required, tag = 3)] pub template: PodTemplate,
        #[prost(bool, tag = 7)] pub paused: bool,
        /// `None` for the default.
        #[prost(message, optional, boxed, tag = 4)] pub strategy: Option<Box<DeploymentStrategy>>,
    }

    pub struct DeploymentStrategy {
        #[prost(string, tag = 1)] pub r#type: String,
        #[prost(message, required, tag = 2)] pub rolling_update: RollingUpdate,
    }

    pub struct RollingUpdate {
        #[prost(message, optional, tag = 1)] pub max_unavailable: Option<IntOrString>,
        #[prost(message, optional, tag = 2)] pub max_surge: Option<IntOrString>,
    }

    pub struct DeploymentStatus {
        #[prost(int64, tag = 1)] pub observed_generation: i64,
        #[prost(int32, tag = 2)] pub replicas: i32,
        #[prost(int32, tag = 3)] pub updated_replicas: i32,
        #[prost(int32, tag = 7)] pub ready_replicas: i32,
        #[prost(message, repeated, tag = 6)] pub conditions: Vec<ReplicaCondition>,
    }

    pub struct ReplicaSet {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: ReplicaSpec,
        #[prost(message, required, tag = 3)] pub status: ReplicaStatus,
    }

    pub struct ReplicationController {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: ReplicaSpec,
        #[prost(message, required, tag = 3)] pub status: ReplicaStatus,
    }

    pub struct ReplicaSpec {
        #[prost(int32, optional, tag = 1)] pub replicas: Option<i32>,
        #[prost(message, required, tag = 3)] pub template: PodTemplate,
    }

    pub struct ReplicaStatus {
        #[prost(int32, tag = 1)] pub replicas: i32,
        #[prost(int64, tag = 3)] pub observed_generation: i64,
        #[prost(int32, tag = 4)] pub ready_replicas: i32,
        #[prost(message, repeated, tag = 6)] pub conditions: Vec<ReplicaCondition>,
    }

    pub struct StatefulSet {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: StatefulSetSpec,
        #[prost(message, required, tag = 3)] pub status: StatefulSetStatus,
    }

    pub struct StatefulSetSpec {
        #[prost(int32, optional, tag = 1)] pub replicas: Option<i32>,
        #[prost(message, required, tag = 3)] pub template: PodTemplate,
        /// On arrival, they take the place of the template's volumes of those names.
        #[prost(message, repeated, tag = 4)] pub volume_claim_templates: Vec<ClaimTemplate>,
        #[prost(message, required, tag = 7)] pub update_strategy: UpdateStrategy,
    }

    pub struct ClaimTemplate {
        #[prost(message, required, tag = 1)] pub metadata: Named,
        #[prost(message, required, tag = 2)] pub spec: ClaimSpec,
    }

    pub struct UpdateStrategy {
        #[prost(string, tag = 1)] pub r#type: String,
    }

    pub struct StatefulSetStatus {
        #[prost(int64, tag = 1)] pub observed_generation: i64,
        #[prost(int32, tag = 2)] pub replicas: i32,
        #[prost(int32, tag = 3)] pub ready_replicas: i32,
        #[prost(int32, tag = 5)] pub updated_replicas: i32,
        #[prost(string, tag = 6)] pub current_revision: String,
        #[prost(string, tag = 7)] pub update_revision: String,
    }

    pub struct DaemonSet {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: DaemonSetSpec,
        #[prost(message, required, tag = 3)] pub status: DaemonSetStatus,
    }

    pub struct DaemonSetSpec {
        #[prost(message, required, tag = 2)] pub template: PodTemplate,
        #[prost(message, required, tag = 3)] pub update_strategy: UpdateStrategy,
    }

    pub struct DaemonSetStatus {
        #[prost(int32, tag = 1)] pub current_number_scheduled: i32,
        #[prost(int32, tag = 3)] pub desired_number_scheduled: i32,
        #[prost(int32, tag = 4)] pub number_ready: i32,
        #[prost(int64, tag = 5)] pub observed_generation: i64,
        #[prost(int32, tag = 6)] pub updated_number_scheduled: i32,
    }

    pub struct Job {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: JobSpec,
        #[prost(message, required, tag = 3)] pub status: JobStatus,
    }

    pub struct JobSpec {
        #[prost(int32, optional, tag = 1)] pub parallelism: Option<i32>,
        #[prost(int32, optional, tag = 2)] pub completions: Option<i32>,
        #[prost(int64, optional, tag = 3)] pub active_deadline_seconds: Option<i64>,
        #[prost(message, required, tag = 6)] pub template: PodTemplate,
        #[prost(bool, tag = 10)] pub suspend: bool,
        #[prost(int32, optional, tag = 7)] pub backoff_limit: Option<i32>,
        #[prost(int32, optional, tag = 12)] pub backoff_limit_per_index: Option<i32>,
        #[prost(message, optional, tag = 11)] pub pod_failure_policy: Option<Present>,
    }

    pub struct JobStatus {
        #[prost(message, repeated, tag = 1)] pub conditions: Vec<Condition>,
        #[prost(message, required, tag = 2)] pub start_time: Time,
        #[prost(message, required, tag = 3)] pub completion_time: Time,
        #[prost(int32, tag = 4)] pub active: i32,
        #[prost(int32, tag = 5)] pub succeeded: i32,
        #[prost(int32, tag = 6)] pub failed: i32,
        #[prost(int32, tag = 9)] pub ready: i32,
    }

    pub struct CronJob {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: CronJobSpec,
        #[prost(message, required, tag = 3)] pub status: CronJobStatus,
    }

    pub struct CronJobStatus {
        #[prost(message, repeated, tag = 1)] pub active: Vec<ObjectReference>,
        #[prost(message, required, tag = 4)] pub last_schedule_time: Time,
        #[prost(message, required, tag = 5)] pub last_successful_time: Time,
    }

    pub struct CronJobSpec {
        #[prost(string, tag = 1)] pub schedule: String,
        #[prost(string, tag = 8)] pub time_zone: String,
        #[prost(int64, optional, tag = 2)] pub starting_deadline_seconds: Option<i64>,
        #[prost(string, tag = 3)] pub concurrency_policy: String,
        #[prost(bool, tag = 4)] pub suspend: bool,
        #[prost(message, required, tag = 5)] pub job_template: JobTemplate,
    }

    pub struct JobTemplate {
        #[prost(message, required, tag = 2)] pub spec: JobSpec,
    }
}

json_model! {
    /// OpenShift's Deployment. In JSON, the fields that checks read are the same.
    pub struct DeploymentConfig {
        pub metadata: ObjectMeta,
        pub spec: DeploymentSpec,
        pub status: DeploymentStatus,
    }
}

impl DeploymentStrategy {
    pub(crate) const DEFAULT_SHARE: &str = "25%";

    /// Whether it is what the server fills in.
    pub(crate) fn is_default(&self) -> bool {
        let RollingUpdate { max_unavailable, max_surge } = &self.rolling_update;
        [max_unavailable, max_surge]
            .iter()
            .all(|limit| limit.as_ref().is_some_and(|each| each.text == Self::DEFAULT_SHARE))
    }
}

impl Job {
    pub(crate) fn is_finished(&self) -> bool {
        let ends = ["Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"];
        self.status.conditions.iter().any(|condition| condition.is_true() && ends.contains(&condition.r#type.as_str()))
    }
}
