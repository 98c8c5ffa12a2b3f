//! Whose UID is whose, across the hosted control planes of a management cluster.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobSet;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::inventory::Index;
use crate::model::{IdRange, Kind, Namespace, ObjectMeta, Pod, Ref, UID_RANGE};
use crate::text::{Text, fragment, text};

const HOSTED_LABEL: &str = "hypershift.openshift.io/hosted-control-plane";
const UID_ANNOTATION: &str = "hypershift.openshift.io/default-security-context-uid";

/// Enough of a UID's owners and users to name a few besides any one of them.
const MAX_HOLDERS: usize = 6;

/// The UIDs from `first` to `last` that a namespace holds as its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct UidRange {
    pub first: i64,
    pub last: i64,
    pub source: UidSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UidSource {
    Annotation,
    SccRange,
    Majority,
}

/// How a container's UID is judged, from harmless to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum UidVerdict {
    /// The hosted cluster's own UID, or one in its range.
    Own,
    /// The hosted cluster's own UID is not known, and no other uses this one.
    Unjudged,
    Mismatch,
    Missing,
    Duplicate,
    Root,
}

/// The hosted control planes, sorted by namespace.
pub(crate) struct HostedUids<'a> {
    pub planes: Vec<HostedControlPlane<'a>>,
    holders: BTreeMap<i64, UidHolders<'a>>,
}

pub(crate) struct HostedControlPlane<'a> {
    pub namespace: &'a str,
    pub own: Option<UidRange>,
    /// The own UID would be the majority's, but some of the pods could not be read.
    is_undecided: bool,
    pub components: Vec<Component<'a>>,
}

/// A workload, with the pods by which it is judged.
pub(crate) struct Component<'a> {
    pub subject: Ref<'a>,
    pub pods: Vec<&'a Pod>,
    /// Distinct and sorted. `None` stands for a container that sets no UID.
    pub uids: Vec<Option<i64>>,
}

/// The first few namespaces that own a UID, and that run something with it.
#[derive(Default)]
pub(crate) struct UidHolders<'a> {
    pub owners: Vec<&'a str>,
    pub users: Vec<&'a str>,
}

impl<'a> HostedUids<'a> {
    pub(crate) fn new(index: &Index<'a>, also_hosted: &GlobSet) -> Self {
        let inventory = index.inventory;
        let is_marked = |metadata: &ObjectMeta| metadata.labels.get(HOSTED_LABEL).is_some_and(|value| value != "false");
        let namespaces = inventory.all::<Namespace>().map(|each| (&each.metadata.name, &each.metadata));
        let pods = inventory.all::<Pod>().map(|pod| (&pod.metadata.namespace, &pod.metadata));
        let marked =
            namespaces.chain(pods).filter(|(name, metadata)| is_marked(metadata) || also_hosted.is_match(name));
        let names: BTreeSet<&str> = marked.map(|(name, _)| name.as_str()).dedup().collect();
        let planes: Vec<_> = names.into_iter().map(|name| HostedControlPlane::new(index, name)).collect();

        let mut holders: BTreeMap<i64, UidHolders<'a>> = BTreeMap::new();
        let enlist = |list: &mut Vec<&'a str>, plane: &HostedControlPlane<'a>| {
            if list.len() < MAX_HOLDERS && list.last() != Some(&plane.namespace) {
                list.push(plane.namespace);
            }
        };
        for plane in &planes {
            non_root_uids(&plane.components).for_each(|uid| enlist(&mut holders.entry(uid).or_default().users, plane));
        }
        for (plane, own) in planes.iter().filter_map(|plane| Some((plane, plane.own?))) {
            holders.range_mut(own.first..=own.last).for_each(|(_, holders)| enlist(&mut holders.owners, plane));
        }
        Self { planes, holders }
    }

    pub(crate) fn verdict(&self, plane: &HostedControlPlane<'a>, uid: Option<i64>) -> UidVerdict {
        match uid {
            None => UidVerdict::Missing,
            Some(0) => UidVerdict::Root,
            Some(uid) if plane.own.is_some_and(|own| (own.first..=own.last).contains(&uid)) => UidVerdict::Own,
            Some(_) if plane.is_undecided => UidVerdict::Unjudged,
            Some(uid) if self.others(plane, uid).is_some() => UidVerdict::Duplicate,
            Some(_) if plane.own.is_some() => UidVerdict::Mismatch,
            Some(_) => UidVerdict::Unjudged,
        }
    }

    /// The other hosted clusters that own or use the UID, if there is any.
    pub(crate) fn others(&self, plane: &HostedControlPlane<'a>, uid: i64) -> Option<UidHolders<'a>> {
        let all = self.holders.get(&uid)?;
        let but_this = |list: &[&'a str]| list.iter().copied().filter(|name| *name != plane.namespace).collect_vec();
        let others = UidHolders { owners: but_this(&all.owners), users: but_this(&all.users) };
        (!others.owners.is_empty() || !others.users.is_empty()).then_some(others)
    }
}

impl<'a> HostedControlPlane<'a> {
    fn new(index: &Index<'a>, namespace: &'a str) -> Self {
        let inventory = index.inventory;
        let subjects = index.pods_by_subject().range(Ref { namespace, kind: "", name: "" }..);
        let subjects = subjects.take_while(|(subject, _)| subject.namespace == namespace);
        let components = subjects.filter_map(|(subject, pods)| Component::new(*subject, pods)).collect_vec();
        let declared = inventory.get("", namespace).and_then(|found| annotated_uid(found).or_else(|| scc_range(found)));
        let pods_are_missing =
            !inventory.coverage.covers(Kind::Pod, namespace) && !inventory.coverage.of(Kind::Pod).failures.is_empty();
        let is_undecided = declared.is_none() && (pods_are_missing || !inventory.coverage.problems.is_empty());
        let own = declared.or_else(|| majority(&components).filter(|_| !is_undecided));
        Self { namespace, own, is_undecided, components }
    }
}

impl<'a> Component<'a> {
    fn new(subject: Ref<'a>, pods: &[&'a Pod]) -> Option<Self> {
        // In its own user namespace, a UID is not the host's.
        let judged = pods.iter().copied().filter(|pod| !pod.spec.has_own_user_namespace() && !serves_a_vm(pod));
        let mut pods = judged.clone().filter(|pod| pod.is_active()).collect_vec();
        // A finished pod runs nothing, but a CronJob's last one shows how the next will run.
        if pods.is_empty() && subject.is(Kind::CronJob) {
            pods.extend(judged.max_by_key(|pod| pod.metadata.creation_timestamp));
        }
        let uids = uids_of(&pods);
        (!uids.is_empty()).then_some(Self { subject, pods, uids })
    }
}

/// KubeVirt runs every VM as 107, and likewise the pods that attach or import its disks.
fn serves_a_vm(pod: &Pod) -> bool {
    let labels = &pod.metadata.labels;
    matches!(labels.get("kubevirt.io"), Some("virt-launcher" | "hotplug-disk"))
        || labels.get("app") == Some("containerized-data-importer")
}

/// The distinct UIDs of the pods' containers, sorted.
pub(crate) fn uids_of(pods: &[&Pod]) -> Vec<Option<i64>> {
    let all = pods.iter().flat_map(|pod| pod.spec.all_containers().map(|container| pod.spec.uid_of(container)));
    all.dedup().sorted_unstable().dedup().collect()
}

/// The block that OpenShift's allocator gave the namespace: `start/size` or `start-end`.
pub(crate) fn scc_range(namespace: &Namespace) -> Option<UidRange> {
    let IdRange { min: first, max: last } = IdRange::parse(namespace.metadata.annotations.get(UID_RANGE)?)?;
    (first <= last).then_some(UidRange { first, last, source: UidSource::SccRange })
}

fn annotated_uid(namespace: &Namespace) -> Option<UidRange> {
    let uid = namespace.metadata.annotations.get(UID_ANNOTATION)?.trim().parse().ok().filter(|uid| *uid > 0)?;
    Some(UidRange { first: uid, last: uid, source: UidSource::Annotation })
}

fn majority(components: &[Component<'_>]) -> Option<UidRange> {
    let leaders = non_root_uids(components).sorted_unstable().dedup_with_count().max_set_by_key(|(count, _)| *count);
    let (_, uid) = leaders.into_iter().exactly_one().ok()?;
    Some(UidRange { first: uid, last: uid, source: UidSource::Majority })
}

fn non_root_uids(components: &[Component<'_>]) -> impl Iterator<Item = i64> {
    components.iter().flat_map(|component| component.uids.iter().flatten().copied()).filter(|uid| *uid != 0)
}

impl UidSource {
    /// The namespace annotation that states the claim.
    pub(crate) fn annotation(self) -> Option<&'static str> {
        match self {
            Self::Annotation => Some(UID_ANNOTATION),
            Self::SccRange => Some(UID_RANGE),
            Self::Majority => None,
        }
    }
}

impl UidRange {
    /// The UIDs, and how they are known.
    pub(crate) fn explained(self) -> Text {
        if let Some(annotation) = self.source.annotation() {
            text!("{}, by the annotation {}", self, Text::from(annotation))
        } else {
            text!("{}, which most of its workloads use", self)
        }
    }
}

fragment!(UidRange, |range| {
    let UidRange { first, last, .. } = range;
    if first == last { text!("UID {}", first) } else { text!("UIDs {}-{}", first, last) }
});
