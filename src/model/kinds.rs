//! The one table of kinds. What is fetched, `rbac` and the file readers all derive from it.

use std::borrow::BorrowMut;

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize};

#[allow(clippy::wildcard_imports, reason = "the table names every model type")]
use super::*;

/// A model type that is a whole object.
pub(crate) trait Resource: Sized + 'static {
    const KIND: Kind;

    fn metadata(&self) -> &ObjectMeta;

    fn from_object(object: &Object) -> Option<&Self>;

    fn reference(&self) -> Ref<'_> {
        Ref::new(Self::KIND, &self.metadata().namespace, &self.metadata().name)
    }
}

/// Decodes one item of a protobuf list.
pub(crate) type ProtobufDecoder = fn(Bytes) -> Result<Object, prost::DecodeError>;

#[derive(PartialEq)]
enum ApiScope {
    Cluster,
    Namespaced,
}

macro_rules! decoder {
    (protobuf $kind:ident) => {
        Some(|item| prost::Message::decode(item).map(Object::$kind))
    };
    (json $kind:ident) => {
        None
    };
}

macro_rules! kinds {
    ($($kind:ident: $api_version:literal, $plural:literal, $scope:ident, $wire:ident;)*) => {
        /// A kind that has a model.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub(crate) enum Kind { $($kind,)* }

        /// An object of a kind that has a model. It serialises without `kind` and `apiVersion`.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
        #[serde(untagged)]
        pub(crate) enum Object { $($kind(Box<$kind>),)* }

        impl Kind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind),)* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name { $(stringify!($kind) => Some(Self::$kind),)* _ => None }
            }

            /// The version that a live scan asks for.
            pub(crate) fn api_version(self) -> &'static str {
                match self { $(Self::$kind => $api_version,)* }
            }

            pub(crate) fn plural(self) -> &'static str {
                match self { $(Self::$kind => $plural,)* }
            }

            pub(crate) fn is_namespaced(self) -> bool {
                ApiScope::Namespaced == match self { $(Self::$kind => ApiScope::$scope,)* }
            }

            /// `None` for a kind that is only read as JSON.
            pub(crate) fn protobuf_decoder(self) -> Option<ProtobufDecoder> {
                match self { $(Self::$kind => decoder!($wire $kind),)* }
            }

            /// Reads one object of this kind from JSON or YAML.
            pub(crate) fn read<'de, D: Deserializer<'de>>(self, input: D) -> Result<Object, D::Error> {
                match self { $(Self::$kind => Deserialize::deserialize(input).map(Object::$kind),)* }
            }
        }

        impl Object {
            pub(crate) fn kind(&self) -> Kind {
                match self { $(Self::$kind(_) => Kind::$kind,)* }
            }

            pub(crate) fn metadata(&self) -> &ObjectMeta {
                match self { $(Self::$kind(object) => &object.metadata,)* }
            }

            pub(crate) fn metadata_mut(&mut self) -> &mut ObjectMeta {
                match self { $(Self::$kind(object) => object.metadata.borrow_mut(),)* }
            }

            pub(crate) fn scrub(&mut self) {
                match self { $(Self::$kind(object) => object.scrub(""),)* }
            }
        }

        $(impl Resource for $kind {
            const KIND: Kind = Kind::$kind;

            fn metadata(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn from_object(object: &Object) -> Option<&Self> {
                if let Object::$kind(object) = object { Some(object) } else { None }
            }
        })*
    };
}

// Large lists come first, so that a live scan starts them first. Kinds with few objects are not worth protobuf tags.
kinds! {
    Pod: "v1", "pods", Namespaced, protobuf;
    Deployment: "apps/v1", "deployments", Namespaced, protobuf;
    Event: "v1", "events", Namespaced, protobuf;
    Service: "v1", "services", Namespaced, protobuf;
    EndpointSlice: "discovery.k8s.io/v1", "endpointslices", Namespaced, protobuf;
    Node: "v1", "nodes", Cluster, protobuf;
    PersistentVolume: "v1", "persistentvolumes", Cluster, protobuf;
    PersistentVolumeClaim: "v1", "persistentvolumeclaims", Namespaced, protobuf;
    StatefulSet: "apps/v1", "statefulsets", Namespaced, protobuf;
    DaemonSet: "apps/v1", "daemonsets", Namespaced, protobuf;
    ReplicaSet: "apps/v1", "replicasets", Namespaced, protobuf;
    ReplicationController: "v1", "replicationcontrollers", Namespaced, protobuf;
    Job: "batch/v1", "jobs", Namespaced, protobuf;
    CronJob: "batch/v1", "cronjobs", Namespaced, protobuf;
    Namespace: "v1", "namespaces", Cluster, protobuf;
    ServiceAccount: "v1", "serviceaccounts", Namespaced, protobuf;
    RoleBinding: "rbac.authorization.k8s.io/v1", "rolebindings", Namespaced, protobuf;
    Role: "rbac.authorization.k8s.io/v1", "roles", Namespaced, protobuf;
    ClusterRole: "rbac.authorization.k8s.io/v1", "clusterroles", Cluster, protobuf;
    ClusterRoleBinding: "rbac.authorization.k8s.io/v1", "clusterrolebindings", Cluster, protobuf;
    SecurityContextConstraints: "security.openshift.io/v1", "securitycontextconstraints", Cluster, json;
    Endpoints: "v1", "endpoints", Namespaced, json;
    PodDisruptionBudget: "policy/v1", "poddisruptionbudgets", Namespaced, json;
    HorizontalPodAutoscaler: "autoscaling/v2", "horizontalpodautoscalers", Namespaced, json;
    ResourceQuota: "v1", "resourcequotas", Namespaced, json;
    LimitRange: "v1", "limitranges", Namespaced, json;
    PriorityClass: "scheduling.k8s.io/v1", "priorityclasses", Cluster, json;
    RuntimeClass: "node.k8s.io/v1", "runtimeclasses", Cluster, json;
    Ingress: "networking.k8s.io/v1", "ingresses", Namespaced, json;
    StorageClass: "storage.k8s.io/v1", "storageclasses", Cluster, json;
    CertificateSigningRequest: "certificates.k8s.io/v1", "certificatesigningrequests", Cluster, json;
    ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", Cluster, json;
    MutatingWebhookConfiguration: "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", Cluster, json;
    APIService: "apiregistration.k8s.io/v1", "apiservices", Cluster, json;
    Route: "route.openshift.io/v1", "routes", Namespaced, json;
    HTTPRoute: "gateway.networking.k8s.io/v1", "httproutes", Namespaced, json;
    GRPCRoute: "gateway.networking.k8s.io/v1", "grpcroutes", Namespaced, json;
    TLSRoute: "gateway.networking.k8s.io/v1alpha2", "tlsroutes", Namespaced, json;
    TCPRoute: "gateway.networking.k8s.io/v1alpha2", "tcproutes", Namespaced, json;
    UDPRoute: "gateway.networking.k8s.io/v1alpha2", "udproutes", Namespaced, json;
    ClusterServiceVersion: "operators.coreos.com/v1alpha1", "clusterserviceversions", Namespaced, json;
    Subscription: "operators.coreos.com/v1alpha1", "subscriptions", Namespaced, json;
    InstallPlan: "operators.coreos.com/v1alpha1", "installplans", Namespaced, json;
    CatalogSource: "operators.coreos.com/v1alpha1", "catalogsources", Namespaced, json;
    OperatorGroup: "operators.coreos.com/v1", "operatorgroups", Namespaced, json;
    ClusterOperator: "config.openshift.io/v1", "clusteroperators", Cluster, json;
    MachineConfigPool: "machineconfiguration.openshift.io/v1", "machineconfigpools", Cluster, json;
    HostedCluster: "hypershift.openshift.io/v1beta1", "hostedclusters", Namespaced, json;
    NodePool: "hypershift.openshift.io/v1beta1", "nodepools", Namespaced, json;
    DeploymentConfig: "apps.openshift.io/v1", "deploymentconfigs", Namespaced, json;
    ClusterVersion: "config.openshift.io/v1", "clusterversions", Cluster, json;
    Infrastructure: "config.openshift.io/v1", "infrastructures", Cluster, json;
    Scheduler: "config.openshift.io/v1", "schedulers", Cluster, json;
    EtcdMember: "records.cluster-audit/v1", "etcdmembers", Cluster, json;
    FiringAlert: "records.cluster-audit/v1", "firingalerts", Namespaced, json;
}

impl Kind {
    /// The built-in kinds that have a pod template.
    pub(crate) const WORKLOADS: &[Self] = Self::PODS_AND_WORKLOADS.split_at(1).1;

    pub(crate) const PODS_AND_WORKLOADS: &[Self] = &[
        Self::Pod,
        Self::Deployment,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::Job,
        Self::CronJob,
        Self::DeploymentConfig,
    ];

    /// They are read only to tell who may use an SCC, and so only where there are SCCs.
    pub(crate) const RBAC: &[Self] = &[Self::RoleBinding, Self::Role, Self::ClusterRole, Self::ClusterRoleBinding];

    /// The kind that an object claims to be, in any version. A look-alike from another group, such as Longhorn's
    /// `Node`, is not it.
    pub(crate) fn find(api_version: &str, name: &str) -> Option<Self> {
        let kind = Self::from_name(name)?;
        let group = api_group(api_version);
        let is_former_group = match group {
            // Old releases served workloads and ingresses here, and OpenShift its own kinds in the core group.
            "" | "extensions" => true,
            "events.k8s.io" => kind == Self::Event,
            _ => false,
        };
        (is_former_group || group == kind.group()).then_some(kind)
    }

    /// Roles and their bindings are read only to learn who may use an SCC.
    pub(crate) fn matters_only_on_openshift(self) -> bool {
        Self::RBAC.contains(&self) || ["openshift.io", "coreos.com"].iter().any(|end| self.group().ends_with(end))
    }

    pub(crate) fn group(self) -> &'static str {
        api_group(self.api_version())
    }

    /// The fields that lead from a pod or a workload to the pod's spec.
    pub(crate) fn pod_spec_path(self) -> &'static [&'static str] {
        match self {
            Self::Pod => &["spec"],
            Self::CronJob => &["spec", "jobTemplate", "spec", "template", "spec"],
            _ => &["spec", "template", "spec"],
        }
    }

    pub(crate) fn is_workload(self) -> bool {
        Self::WORKLOADS.contains(&self)
    }
}

crate::text::fragment!(Kind, |kind| crate::text::Text::from(kind.name()));

impl Object {
    /// Gives it the name and namespace that it is known by.
    pub(crate) fn settle_name(&mut self) {
        let kind = self.kind();
        let metadata = self.metadata_mut();
        let generate_name = metadata.generate_name.edit(std::mem::take);
        if metadata.name.is_empty() {
            metadata.name = generate_name;
        }
        if !kind.is_namespaced() {
            // Charts often put a namespace on everything; the server ignores it.
            metadata.namespace.clear();
        }
    }

    /// Its namespace; a Namespace counts as being in itself.
    pub(crate) fn effective_namespace(&self) -> &str {
        if self.kind() == Kind::Namespace { &self.metadata().name } else { &self.metadata().namespace }
    }

    pub(crate) fn reference(&self) -> Ref<'_> {
        Ref::new(self.kind(), &self.metadata().namespace, &self.metadata().name)
    }
}

#[test]
fn finds_kinds_in_old_groups_but_not_look_alikes() {
    assert_eq!(Kind::find("extensions/v1beta1", "DaemonSet"), Some(Kind::DaemonSet));
    assert_eq!(Kind::find("v1", "DeploymentConfig"), Some(Kind::DeploymentConfig));
    assert_eq!(Kind::find("events.k8s.io/v1", "Event"), Some(Kind::Event));
    assert_eq!(Kind::find("longhorn.io/v1beta1", "Node"), None);
    assert_eq!(Kind::find("apps.kruise.io/v1beta1", "StatefulSet"), None);
}
