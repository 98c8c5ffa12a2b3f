//! The scheduler's own reasons, for a pod whose obstacle the objects do not show.

use itertools::Itertools;

use crate::checks::framework::prelude::*;

/// A part of a reason that it gives for nodes which passed selectors and taints, what that means, and what to do. Up to
/// Kubernetes 1.21 every failure of pod affinity also says "affinity/anti-affinity", which these do not match.
const REASONS: &[(&str, &str, &str)] = &[
    (
        "free ports",
        "the host port is already in use",
        "Find the pod that uses the port on those nodes. Only one pod on a node can have it.",
    ),
    (
        "volume node affinity",
        "no eligible node matches the volume's node affinity",
        "Let it run on a node that reaches the volume.",
    ),
    (
        "PersistentVolume's node affinity",
        "no eligible node matches the volume's node affinity",
        "Let it run on a node that reaches the volume.",
    ),
    (
        "available volume zone",
        "no eligible node matches the volume's node affinity",
        "Let it run on a node in the volume's zone.",
    ),
    (
        "available persistent volumes",
        "no available PersistentVolume matches the PersistentVolumeClaim",
        "Create a matching PersistentVolume on a node that the pod may use.",
    ),
    (
        "enough free storage",
        "no node has enough storage for the PersistentVolumeClaim",
        "Add capacity to the StorageClass, or request less storage.",
    ),
    (
        "ReadWriteOncePod",
        "another pod uses the ReadWriteOncePod PersistentVolumeClaim",
        "Stop the other pod, or give this one a claim of its own.",
    ),
    ("max volume count", "the eligible nodes can attach no more volumes", "Add a node."),
    (
        "allocate all claims",
        "no node has the devices that the pods claim",
        "Look at its ResourceClaims, and at the driver's ResourceSlices.",
    ),
    ("Too many pods", "the eligible nodes are at their limit of pods", "Add a node, or raise the kubelet's maxPods."),
    (
        "existing pods anti-affinity",
        "the anti-affinity of other pods rules out every node",
        "Add a node, or narrow the other pods' rule.",
    ),
    (
        "pod anti-affinity rules",
        "required pod anti-affinity rules out every node",
        "Add a node or zone, run fewer replicas, or make the rule preferred instead of required.",
    ),
    (
        "pod affinity rules",
        "required pod affinity rules out every node",
        "Start the pods that it must run beside, or make the rule preferred instead of required.",
    ),
    (
        "topology spread",
        "a topology spread constraint rules out every node",
        "Add a node to the emptiest domain, or relax the constraint.",
    ),
];

/// The cause and the advice. `None` if the message blames only selectors, taints and cordons, or is not known.
pub(super) fn decode(said: &str) -> Option<(Text, Text)> {
    let lacking = said.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let lacking = lacking.map(|resource| resource.trim_end_matches('.')).sorted_unstable().dedup().collect_vec();
    if lacking.is_empty() {
        let (_, cause, advice) = REASONS.iter().find(|(reason, ..)| said.contains(reason))?;
        return Some(((*cause).into(), (*advice).into()));
    }
    let lacking = join(lacking, " or ");
    let advice = text!("Make room for it on an eligible node, or lower its requests of {}.", lacking);
    Some((text!("no node has enough {}", lacking), advice))
}
