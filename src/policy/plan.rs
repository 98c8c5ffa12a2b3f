//! What is to be done with the objects of one kind, worked out once.

use super::cel::Projection;
use super::matching::requests;
use super::placement::Placement;
use super::{Binding, Policy, Resource};
use crate::model::Kind;

/// The metadata that names an object, and says where to change it.
const IDENTITY: &[&str] = &["name", "generateName", "namespace", "uid", "resourceVersion"];

pub(crate) struct Plan {
    pub(super) resource: Resource,
    pub(super) applications: Vec<Application>,
    /// All that any of them can read, so that an object is converted once.
    pub(super) projection: Projection,
    /// What is kept of each object, if they are the namespaces that policies ask about.
    pub(super) namespace: Option<Projection>,
}

/// One binding of one policy.
#[derive(Clone, Copy)]
pub(super) struct Application {
    pub policy: &'static Policy,
    pub binding: &'static Binding,
    /// The policy is written for another version of the kind.
    pub needs_conversion: bool,
    /// The objects are ReplicaSets, and those of a Deployment would only repeat its verdict.
    pub judges_deployments: bool,
    /// Which of the audited operations it matches, unless that depends on the object.
    pub operations: Option<[bool; 2]>,
}

impl Plan {
    /// `None` if there is nothing to do. Only the policies that are `chosen` judge the objects.
    pub(crate) fn new(
        resource: Resource,
        policies: &[&'static Policy],
        chosen: impl Fn(&Policy) -> bool,
    ) -> Option<Self> {
        let (mut applications, mut projection) = (Vec::new(), identity());
        for policy in policies.iter().copied().filter(|policy| chosen(policy)) {
            for binding in policy.bindings.iter().filter(|binding| policy.binds_kind(binding, &resource)) {
                let criteria = [&policy.constraints, &binding.resources];
                let selects = criteria.iter().any(|each| !each.object_selector.is_empty());
                let judges_deployments = resource.is(Kind::ReplicaSet)
                    && policy.binds_kind(binding, &Kind::Deployment.into())
                    && !selects
                    && !criteria.iter().any(|each| each.names_objects());
                let is_alike = resource.is_namespaced.is_some() && !criteria.iter().any(|each| each.names_objects());
                let operations = is_alike.then(|| requests(&resource).map(|request| policy.binds(binding, request)));
                applications.push(Application {
                    policy,
                    binding,
                    needs_conversion: !policy.names_version_of(&resource),
                    judges_deployments,
                    operations,
                });
                projection.add(&policy.reads.object);
                if resource.is(Kind::Pod) && policy.reads_field("nodeName") {
                    Placement::add_signs(&mut projection);
                }
                if selects {
                    projection.field("metadata").field("labels").keep_whole();
                }
            }
        }
        if resource.is(Kind::ReplicaSet) {
            projection.field("spec").field("replicas");
        }
        let namespace =
            (resource.is(Kind::Namespace) && policies.iter().any(|policy| policy.needs_namespaces())).then(|| {
                let mut kept = Projection::default();
                kept.field("metadata").field("labels").keep_whole();
                policies.iter().filter_map(|policy| policy.reads.namespace.as_ref()).for_each(|reads| kept.add(reads));
                projection.add(&kept);
                kept
            });
        (!applications.is_empty() || namespace.is_some()).then_some(Self {
            resource,
            applications,
            projection,
            namespace,
        })
    }

    /// Whether the ReplicaSets of Deployments need not be listed.
    pub(crate) fn judges_deployments(&self) -> bool {
        self.applications.iter().all(|each| each.judges_deployments)
    }
}

pub(super) fn identity() -> Projection {
    let mut projection = Projection::default();
    let metadata = projection.field("metadata");
    for name in IDENTITY {
        metadata.field(name);
    }
    for name in ["apiVersion", "kind", "name", "controller"] {
        metadata.field("ownerReferences").items().field(name);
    }
    metadata.field("labels").field("olm.copiedFrom");
    metadata.field("annotations").field("meta.helm.sh/release-name");
    projection
}
