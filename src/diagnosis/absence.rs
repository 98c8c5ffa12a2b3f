//! What it proves that an object is not in the inventory.

use std::collections::BTreeSet;

use super::Analysis;
use super::unschedulable::nodes_tried;
use crate::inventory::Index;
use crate::model::{DaemonSet, EndpointSlice, Kind, PersistentVolumeClaim, Pod};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Absence {
    /// A plain list lacks it, and shows signs of having been narrowed.
    Doubtful,
    /// A plain list lacks it.
    Presumed,
    /// The collector recorded that it listed everything.
    Proven,
}

impl Absence {
    pub(crate) fn phrase(self) -> &'static str {
        if self == Self::Proven { "does not exist" } else { "is not in this input" }
    }
}

impl Analysis<'_> {
    /// For any object of the kind in the namespace. `None` if no list covers them.
    pub(crate) fn absence(&self, kind: Kind, namespace: &str) -> Option<Absence> {
        let inventory = self.inventory;
        let is_empty =
            |namespace| [Kind::Pod, Kind::Service].iter().all(|kind| inventory.of_kind_in(*kind, namespace).is_empty());
        // A list of every namespace would have something of kube-system.
        let is_left_out = || {
            !namespace.is_empty() && inventory.coverage.of(kind).whole && is_empty(namespace) && is_empty("kube-system")
        };
        inventory.coverage.covers(kind, namespace).then(|| match inventory.coverage.of(kind).is_presumed {
            false => Absence::Proven,
            true if self.narrowed.get_or_init(|| narrowed_kinds(&self.index)).contains(&kind) => Absence::Doubtful,
            true if kind == Kind::Service && is_left_out() => Absence::Doubtful,
            true => Absence::Presumed,
        })
    }

    /// `None` if the object is there, or if no list covers it.
    pub(crate) fn absence_of(&self, kind: Kind, namespace: &str, name: &str) -> Option<Absence> {
        if self.inventory.coverage.is_deleted(kind, namespace, name) {
            return Some(Absence::Proven);
        }
        self.inventory.object(kind, namespace, name).is_none().then(|| self.absence(kind, namespace)).flatten()
    }

    /// Whether a list covers the kind there, and nothing suggests that it leaves objects out.
    pub(crate) fn has_all(&self, kind: Kind, namespace: &str) -> bool {
        self.absence(kind, namespace) > Some(Absence::Doubtful)
    }
}

/// The kinds whose lists lack an object that the other objects show to exist.
fn narrowed_kinds(index: &Index<'_>) -> BTreeSet<Kind> {
    let inventory = index.inventory;
    let lacks = |kind: Kind, namespace: &str, name: &str| {
        !name.is_empty()
            && inventory.coverage.covers(kind, namespace)
            && inventory.object(kind, namespace, name).is_none()
            && !inventory.coverage.is_deleted(kind, namespace, name)
    };
    let ready = || inventory.all::<Pod>().filter(|pod| pod.is_active() && pod.is_ready() && !pod.is_mirror());
    // No working cluster lacks any of these, so whoever saved the list chose among its objects.
    let lacks_a_part = ready().any(|pod| {
        let (owner, namespace) = (index.subject_of(pod), &pod.metadata.namespace);
        lacks(Kind::Node, "", &pod.spec.node_name)
            || lacks(Kind::ServiceAccount, namespace, "default")
            || Kind::from_name(owner.kind).is_some_and(|kind| lacks(kind, namespace, owner.name))
    });
    let lacks_pods = index.top_workloads().any(|workload| {
        let (subject, replicas) = (workload.reference(), workload.replicas());
        inventory.coverage.covers(Kind::Pod, subject.namespace)
            && replicas.ready > 0
            && index.pods_of(subject).is_empty()
    });
    let nodes =
        inventory.of_kind(Kind::Node).len() + inventory.coverage.deleted.get(&Kind::Node).map_or(0, BTreeSet::len);
    let has_more_pods =
        |set: &DaemonSet| usize::try_from(set.status.desired_number_scheduled).is_ok_and(|pods| pods > nodes);
    let lacks_nodes = inventory.all().any(has_more_pods)
        || inventory.all().any(|pod| nodes_tried(pod) > Some(nodes))
        || ready().any(|pod| lacks(Kind::Node, "", &pod.spec.node_name));
    if lacks_a_part || lacks_pods {
        // Nodes are in no namespace and have no application's labels, so such a choice says nothing about them.
        return Kind::ALL.iter().copied().filter(|kind| *kind != Kind::Node || lacks_nodes).collect();
    }
    let lacks_service = |slice: &EndpointSlice| {
        lacks(
            Kind::Service,
            &slice.metadata.namespace,
            slice.metadata.labels.get(EndpointSlice::SERVICE_LABEL).unwrap_or_default(),
        )
    };
    let lacks_class =
        |claim: &PersistentVolumeClaim| claim.status.phase == "Bound" && lacks(Kind::StorageClass, "", claim.class());
    let signs = [
        (Kind::Node, lacks_nodes),
        (
            Kind::ServiceAccount,
            ready().any(|pod| lacks(Kind::ServiceAccount, &pod.metadata.namespace, pod.spec.account())),
        ),
        (Kind::Service, inventory.all().any(lacks_service)),
        (Kind::StorageClass, inventory.all().any(lacks_class)),
    ];
    signs.into_iter().filter_map(|(kind, is_seen)| is_seen.then_some(kind)).collect()
}
