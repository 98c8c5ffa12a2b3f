//! What a scan set out to read, and how much of it was read.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::model::Kind;
use crate::text::Text;

/// What the chosen checks read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted {
    pub kinds: BTreeSet<Kind>,
    /// The reasons of the Warning events that they read.
    pub event_reasons: BTreeSet<&'static str>,
    /// Whether they read the custom resources that own workloads.
    pub custom_owners: bool,
    /// Whether they read the status of every custom resource.
    pub custom_resources: bool,
    pub policies: Vec<&'static crate::policy::Policy>,
}

/// The fields that the model has gained since the first release. Each stands for every path that contains it.
const ADDED_FIELDS: &[&str] = &[
    "ClusterVersion.status.conditions",
    "CronJob.metadata.managedFields",
    "CronJob.spec.concurrencyPolicy",
    "CronJob.spec.schedule",
    "CronJob.spec.startingDeadlineSeconds",
    "CronJob.spec.timeZone",
    "CronJob.status",
    "EndpointSlice.ports",
    "Event.count",
    "Job.status.completionTime",
    "Job.status.failed",
    "MachineConfigPool.spec",
    "NodePool.spec.autoScaling",
    "NodePool.status.version",
    "PodDisruptionBudget.status.observedGeneration",
    "Pod.status.message",
    "Pod.status.reason",
    "PersistentVolume.spec.nodeAffinity",
    "PersistentVolume.spec.capacity",
    "PersistentVolume.spec.storageClassName",
    "PersistentVolumeClaim.spec.selector",
    "Probe",
    "ResourceQuota.spec",
    "Route.status",
    "RuntimeClass",
    "Service.spec.ports.protocol",
    "Subscription",
    "accessModes",
    "activeDeadlineSeconds",
    "affinity.pod",
    "dataSource",
    "dnsConfig",
    "dnsPolicy",
    "fieldPath",
    "imagePullSecrets",
    "lifecycle",
    "nominatedNodeName",
    "backoffLimit",
    "containers.ports",
    "initContainers.restartPolicy",
    "overhead",
    "podFailurePolicy",
    "priority",
    "readinessGates",
    "resources.requests",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    "spec.resources",
    "status.allocatable",
    "statusSummary",
    "strategy",
    "tolerationSeconds",
    "topologySpreadConstraints",
    "volumeAttributesClassName",
    "volumeClaimTemplates",
    "volumeMode",
    // What SCC admission reads. A snapshot that lacks them has no SCCs either.
    "Role",
    "SecurityContextConstraints",
    "automountServiceAccountToken",
    "flexVolume.driver",
    "fsGroup",
    "localhostProfile",
    "otherVolumeTypes",
    "readOnlyRootFilesystem",
    "seLinuxOptions.level",
    "supplementalGroups",
];

/// What checks read and not every snapshot holds: the reasons of events, and [`ADDED_FIELDS`].
pub(crate) fn optional_fields(wanted: &Wanted) -> BTreeSet<String> {
    wanted.event_reasons.iter().chain(ADDED_FIELDS).map(ToString::to_string).collect()
}

impl Wanted {
    /// Adds the kinds that older dumps hold in place of wanted ones. A live cluster has both, so one list is enough.
    pub(crate) fn with_older_kinds(&self) -> Self {
        let mut wanted = self.clone();
        wanted.kinds.extend(self.kinds.contains(&Kind::EndpointSlice).then_some(Kind::Endpoints));
        wanted
    }
}

/// What was read. An object's absence proves something only where its kind is covered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Coverage {
    pub kinds: BTreeMap<Kind, KindCoverage>,
    /// Why custom owners could not be read, by `Kind.group`. It does not make a scan incomplete.
    pub unread_owners: BTreeMap<String, Text>,
    pub custom: CustomCoverage,
    /// Failed reads that no one kind accounts for, such as a cut archive. They make every check incomplete.
    pub problems: BTreeSet<Text>,
    /// What the reader should know although no check lost anything, such as damage in an unrelated file.
    pub notes: BTreeSet<Text>,
    /// What is in the input and was not audited, although no read failed.
    pub not_examined: BTreeSet<Text>,
    /// For a snapshot: those of [`optional_fields`] that the release which wrote it had. Other input has all.
    pub fields: Option<BTreeSet<String>>,
    /// The namespaces and names of what `what-if` has deleted, whose absence is certain in any input.
    #[serde(skip)]
    pub deleted: BTreeMap<Kind, BTreeSet<(String, String)>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct KindCoverage {
    /// Every object of the kind was read.
    pub whole: bool,
    /// Otherwise, the namespaces in which every one was.
    pub namespaces: BTreeSet<String>,
    /// Some of that is only presumed, from a plain list, which may have been narrowed with a selector or by name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_presumed: bool,
    /// The cluster has no such API, so it has no such objects.
    pub not_served: bool,
    /// One sentence for each read that failed: what, why and, for a refusal, the missing permission.
    pub failures: BTreeSet<Text>,
}

/// What was read of the custom resources that have a status. No failure here makes a scan incomplete.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CustomCoverage {
    /// The server named every kind, and all were listed but those in `forbidden` and `failed`.
    pub whole: bool,
    /// Where any was seen. The empty name stands for the cluster's scope.
    pub namespaces: BTreeSet<Text>,
    /// The kinds that may not be listed, as `Kind.group`.
    pub forbidden: BTreeSet<Text>,
    /// Those that could not be listed for another reason.
    pub failed: BTreeSet<Text>,
    /// One sentence for each of those, and for each group whose kinds are unknown.
    pub failures: BTreeSet<Text>,
}

impl Coverage {
    pub(crate) fn of(&self, kind: Kind) -> &KindCoverage {
        static UNREAD: KindCoverage = KindCoverage {
            whole: false,
            namespaces: BTreeSet::new(),
            is_presumed: false,
            not_served: false,
            failures: BTreeSet::new(),
        };
        self.kinds.get(&kind).unwrap_or(&UNREAD)
    }

    pub(crate) fn of_mut(&mut self, kind: Kind) -> &mut KindCoverage {
        self.kinds.entry(kind).or_default()
    }

    /// Adds what plain lists seem to cover.
    pub(crate) fn presume(&mut self, plain: Self) {
        for (kind, more) in plain.kinds {
            let read = self.of_mut(kind);
            read.is_presumed |= !read.whole && (more.whole || !more.namespaces.is_subset(&read.namespaces));
            read.whole |= more.whole;
            read.namespaces.extend(more.namespaces);
        }
    }

    /// One sentence for each failed read that touches these kinds.
    pub(crate) fn failed_reads(&self, kinds: impl Iterator<Item = Kind>) -> Vec<Text> {
        self.problems.iter().chain(kinds.flat_map(|kind| &self.of(kind).failures)).unique().cloned().collect()
    }

    /// Visits every sentence, in an order that lasts.
    pub(crate) fn edit_texts(&mut self, mut edit: impl FnMut(&mut Text)) {
        let failures = self.kinds.values_mut().map(|read| &mut read.failures);
        for texts in failures.chain([&mut self.problems, &mut self.notes, &mut self.not_examined]) {
            *texts = std::mem::take(texts).into_iter().update(&mut edit).collect();
        }
        self.unread_owners.values_mut().for_each(&mut edit);
        let CustomCoverage { namespaces, forbidden, failed, failures, .. } = &mut self.custom;
        for texts in [namespaces, forbidden, failed, failures] {
            *texts = std::mem::take(texts).into_iter().update(&mut edit).collect();
        }
    }

    /// Whether an unset field, or the lack of an event, is the cluster's doing and not an old snapshot's.
    pub(crate) fn has_field(&self, field: &str) -> bool {
        self.fields.as_ref().is_none_or(|fields| fields.contains(field))
    }

    pub(crate) fn is_deleted(&self, kind: Kind, namespace: &str, name: &str) -> bool {
        self.deleted.get(&kind).is_some_and(|names| names.contains(&(namespace.to_owned(), name.to_owned())))
    }

    /// Whether every object of the kind in the namespace was read. For a cluster-scoped kind, pass "".
    pub(crate) fn covers(&self, kind: Kind, namespace: &str) -> bool {
        let read = self.of(kind);
        read.not_served || (read.whole && read.failures.is_empty()) || read.namespaces.contains(namespace)
    }
}
