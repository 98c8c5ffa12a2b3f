//! The scheduler's own reasons, for a pod whose obstacle the objects do not show.

use itertools::Itertools;

use crate::checks::framework::prelude::*;

/// A part of a reason that it gives for nodes which passed selectors and taints, what that means, and what to do. Up to
/// Kubernetes 1.21 every failure of pod affinity also says "affinity/anti-affinity", which these do not match.
const REASONS: &[(&str, &str, &str)] = &[
    ("free ports", "its host port is taken", "Find the pod that has the port on those nodes. Only one can."),
    (
        "volume node affinity",
        "its volume is on no node that it may use",
        "Let it run on a node that reaches the volume.",
    ),
    (
        "PersistentVolume's node affinity",
        "its volume is on no node that it may use",
        "Let it run on a node that reaches the volume.",
    ),
    ("available volume zone", "its volume is on no node that it may use", "Let it run on a node in the volume's zone."),
    (
        "available persistent volumes",
        "no free volume suits its claim",
        "Create a matching PersistentVolume on a node that the pod may use.",
    ),
    (
        "enough free storage",
        "no node has enough storage for its claim",
        "Add capacity to the storage class, or ask for less.",
    ),
    (
        "ReadWriteOncePod",
        "another pod has its ReadWriteOncePod claim",
        "Stop the other pod, or give this one a claim of its own.",
    ),
    ("max volume count", "its nodes can attach no more volumes", "Add a node."),
    (
        "allocate all claims",
        "no node has the devices that it claims",
        "Look at its ResourceClaims, and at the driver's ResourceSlices.",
    ),
    ("Too many pods", "its nodes are at their limit of pods", "Add a node, or raise the kubelet's maxPods."),
    (
        "existing pods anti-affinity",
        "the anti-affinity of other pods leaves no node",
        "Add a node, or narrow the other pods' rule.",
    ),
    (
        "pod anti-affinity rules",
        "its pod anti-affinity leaves no node",
        "Add a node or zone, run fewer replicas, or make the rule a preference.",
    ),
    (
        "pod affinity rules",
        "its pod affinity leaves no node",
        "Start the pods that it must run beside, or make the rule a preference.",
    ),
    (
        "topology spread",
        "its topology spread leaves no node",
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
    let advice = text!("Make room for it on a node that it may use, or lower its requests of {}.", lacking);
    Some((text!("no node has enough {}", lacking), advice))
}
