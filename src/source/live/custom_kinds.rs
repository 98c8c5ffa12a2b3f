//! Which custom kinds are listed for their status.

use super::api_resource::ApiResource;
use crate::model::has_judged_status;

/// Kinds whose failure matters and that hold no secrets, by group and plural. The shipped role grants them, and they
/// are listed even where their definition has no status subresource.
pub(crate) const WELL_KNOWN: &[(&str, &[&str])] = &[
    ("acme.cert-manager.io", &["challenges", "orders"]),
    ("argoproj.io", &["applications", "applicationsets", "rollouts", "workflows"]),
    ("ceph.rook.io", &["cephblockpools", "cephclusters", "cephfilesystems", "cephobjectstores"]),
    ("cert-manager.io", &["certificaterequests", "certificates", "clusterissuers", "issuers"]),
    ("cluster.open-cluster-management.io", &["managedclusters"]),
    ("cluster.x-k8s.io", &["clusters", "machinedeployments", "machinehealthchecks", "machines", "machinesets"]),
    ("gateway.networking.k8s.io", &["gatewayclasses", "gateways"]),
    ("helm.toolkit.fluxcd.io", &["helmreleases"]),
    ("kafka.strimzi.io", &["kafkaconnectors", "kafkaconnects", "kafkas", "kafkatopics"]),
    ("karpenter.sh", &["nodeclaims", "nodepools"]),
    ("keda.sh", &["scaledobjects"]),
    ("kubevirt.io", &["virtualmachineinstances", "virtualmachines"]),
    ("kustomize.toolkit.fluxcd.io", &["kustomizations"]),
    ("machine.openshift.io", &["controlplanemachinesets", "machinehealthchecks", "machines", "machinesets"]),
    ("machineconfiguration.openshift.io", &["containerruntimeconfigs", "kubeletconfigs"]),
    ("nmstate.io", &["nodenetworkconfigurationpolicies"]),
    ("operators.coreos.com", &["catalogsources"]),
    ("postgresql.cnpg.io", &["backups", "clusters"]),
    ("snapshot.storage.k8s.io", &["volumesnapshots"]),
    ("source.toolkit.fluxcd.io", &["gitrepositories", "helmcharts", "helmrepositories", "ocirepositories"]),
    ("tekton.dev", &["pipelineruns", "taskruns"]),
    ("velero.io", &["backups", "backupstoragelocations", "restores", "schedules"]),
];

/// Whether the group's aggregated API works out its answers, and so stores nothing that could have failed.
pub(crate) fn is_computed(group: &str) -> bool {
    group.ends_with("metrics.k8s.io") || group.starts_with("subresources.") || group == "packages.operators.coreos.com"
}

pub(crate) fn is_judged(resource: &ApiResource, has_status_subresource: bool) -> bool {
    let is_this =
        |(group, plurals): &(&str, &[&str])| *group == resource.group() && plurals.contains(&&*resource.plural);
    (has_status_subresource || WELL_KNOWN.iter().any(is_this))
        && has_judged_status(&resource.api_version, &resource.kind)
}
