//! OpenShift's cluster-wide settings, which name the cluster and change where pods may run.

use super::ObjectMeta;
use super::wire::json_model;

json_model! {
    pub struct ClusterVersion {
        pub metadata: ObjectMeta,
        pub status: ClusterVersionStatus,
    }

    pub struct ClusterVersionStatus {
        pub desired: Release,
    }

    pub struct Release {
        pub version: String,
    }

    pub struct Infrastructure {
        pub metadata: ObjectMeta,
        pub status: InfrastructureStatus,
    }

    pub struct InfrastructureStatus {
        pub infrastructure_name: String,
    }

    pub struct Scheduler {
        pub metadata: ObjectMeta,
        pub spec: SchedulerSpec,
    }

    pub struct SchedulerSpec {
        pub default_node_selector: String,
    }
}
