//! What the well-known taints are for, and what tolerates a taint.

use itertools::Itertools;

use crate::model::{Node, Taint, Toleration};

/// When several taints keep a pod off one node, the greatest of their purposes decides how that is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// A node's state, or a step in its start or removal. It lifts by itself.
    Transient,
    /// Someone set it aside for certain workloads, which still need their node agents.
    Dedicated,
    /// Most DaemonSets are meant to stay off: control planes and other operating systems.
    ByDesign,
    /// No DaemonSet is meant to run there: a virtual node, or the user said so.
    NoDaemonSets,
}

const NODE_STATES: &[&str] = &[
    "not-ready",
    "unreachable",
    "unschedulable",
    "memory-pressure",
    "disk-pressure",
    "pid-pressure",
    "network-unavailable",
    "out-of-service",
    "out-of-disk",
];

const TRANSIENT: &[&str] = &[
    "DeletionCandidateOfClusterAutoscaler",
    "NodeWithImpairedVolumes",
    "UpdateInProgress",
    "cloud.google.com/impending-node-termination",
    "cni.istio.io/not-ready",
    "karpenter.sh/unregistered",
    "node.cluster.x-k8s.io/uninitialized",
];

const TRANSIENT_PREFIXES: &[&str] = &[
    "aws-node-termination-handler/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "readiness.k8s.io/",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
];

const BY_DESIGN: &[&str] = &[
    "hypershift.openshift.io/cluster",
    "hypershift.openshift.io/control-plane",
    "hypershift.openshift.io/request-serving-component",
    "node-role.kubernetes.io/arbiter",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/etcd",
    "node-role.kubernetes.io/master",
];

/// `ignored` holds keys, or whole taints as `key=value:Effect` or `key=value`, that the user declared intended.
pub(crate) fn purpose(taint: &Taint, ignored: &[String]) -> Purpose {
    let (key, value) = (taint.key.as_str(), taint.value.as_str());
    let is_named = |name: &String| {
        name == key || crate::text::Text::of(taint) == name.as_str() || name.split_once('=') == Some((key, value))
    };
    if ignored.iter().any(is_named)
        || key == "virtual-kubelet.io/provider"
        || (key, value) == ("eks.amazonaws.com/compute-type", "fargate")
    {
        Purpose::NoDaemonSets
    } else if node_state(taint).is_some()
        || announces_removal(taint)
        || TRANSIENT.contains(&key)
        || TRANSIENT_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        // Cilium and the CSI drivers hold pods back this way until their agent is up.
        || key.ends_with("/agent-not-ready")
    {
        Purpose::Transient
    } else if BY_DESIGN.contains(&key)
        || (key.rsplit('/').next() == Some("os") && value.eq_ignore_ascii_case("windows"))
    {
        Purpose::ByDesign
    } else {
        Purpose::Dedicated
    }
}

/// Operators that drain or repair a node taint it for as long as that takes.
pub(crate) fn marks_maintenance(taint: &Taint, is_cordoned: bool) -> bool {
    let says = |word| taint.key.contains(word) || taint.value.contains(word);
    taint.key.contains("medik8s.io/")
        || (is_cordoned && ["drain", "maintenance", "reboot", "remediation", "upgrad"].into_iter().any(says))
}

/// The same as [`purpose`], for a taint of this node.
pub(crate) fn purpose_on(node: &Node, taint: &Taint) -> Purpose {
    if marks_maintenance(taint, node.spec.unschedulable) { Purpose::Transient } else { purpose(taint, &[]) }
}

/// Whether an autoscaler says with it that the node is going away.
pub(crate) fn announces_removal(taint: &Taint) -> bool {
    ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"]
        .contains(&taint.key.as_str())
}

/// The state, such as `not-ready`, if the taint is one that mirrors a node's condition.
pub(crate) fn node_state(taint: &Taint) -> Option<&str> {
    taint.key.strip_prefix("node.kubernetes.io/").filter(|state| NODE_STATES.contains(state))
}

/// One toleration for each key and effect: by value if there is just one, else for any value.
pub(crate) fn tolerations_for<'a>(taints: impl IntoIterator<Item = &'a Taint>) -> Vec<Toleration> {
    let by_key = taints
        .into_iter()
        .sorted_by_key(|taint| (&taint.key, &taint.effect))
        .dedup_by_with_count(|a, b| (&a.key, &a.effect) == (&b.key, &b.effect));
    let toleration = |(values, taint): (usize, &Taint)| {
        let value = if values == 1 { taint.value.clone() } else { String::new() };
        let operator = if value.is_empty() { "Exists" } else { "Equal" }.to_owned();
        Toleration { key: taint.key.clone(), operator, value, effect: taint.effect.clone(), toleration_seconds: None }
    };
    by_key.map(toleration).collect()
}
