//! Small questions about an object's state.

use super::Analysis;
use super::node_fault::NodeFault;
use crate::control_plane::scheduling::taints::announces_removal;
use crate::inventory::Workload;
use crate::model::{
    Condition, Conditions, Event, MutatingWebhookConfiguration, Namespace, Node, Object, ObjectMeta, Pod, Quantity,
    Ref, Resource, ResourceQuota, Time, ValidatingWebhookConfiguration, Webhook, thousandths,
};

pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 60 * MINUTE;
/// After this long, a failure that nobody has cleaned up is history, not news.
pub(crate) const WEEK: i64 = 7 * 24 * HOUR;

/// For how long a pod may be starting before it is a fault of its own.
pub(crate) const STARTUP_GRACE: i64 = 5 * MINUTE;

/// The node's `Ready` condition, unless it holds.
pub(crate) fn not_ready_condition(node: &Node) -> Option<&Condition> {
    node.status.conditions.of_type("Ready").filter(|ready| !ready.is_true())
}

/// The node of that name, if it is not ready.
pub(crate) fn unready_node<'a>(analysis: &Analysis<'a>, name: &str) -> Option<&'a Node> {
    analysis.inventory.get("", name).filter(|node| not_ready_condition(node).is_some())
}

/// The pod's node, if its not being ready accounts for the pod. One that only lacks its network plugin still runs the
/// pods that use the host's network, and the plugin is one of them.
pub(crate) fn stranding_node<'a>(analysis: &Analysis<'a>, pod: &Pod) -> Option<&'a Node> {
    let is_spared = |node: &Node| pod.spec.host_network && NodeFault::of(node) == Some(NodeFault::NoNetworkPlugin);
    unready_node(analysis, &pod.spec.node_name).filter(|node| !is_spared(node))
}

/// When the pod last stopped serving, or else was created.
pub(crate) fn unready_since(analysis: &Analysis<'_>, pod: &Pod) -> Time {
    let changed = |ready: Option<&Condition>| ready.map(|ready| ready.last_transition_time).unwrap_or_default();
    let own = changed(pod.status.conditions.of_type("Ready")).or(pod.metadata.creation_timestamp);
    if !pod.is_ready() {
        return own;
    }
    // A pod goes on saying that it is ready for a while after its node has failed or it was deleted.
    changed(unready_node(analysis, &pod.spec.node_name).and_then(not_ready_condition))
        .or(pod.metadata.deletion_timestamp)
        .or(own)
}

/// Whether the pod is meant to keep running, as opposed to doing some work and ending.
pub(crate) fn is_long_running(pod: &Pod) -> bool {
    !matches!(&*pod.spec.restart_policy, "Never" | "OnFailure")
}

/// The newest Warning event about the object that has one of these reasons and says something.
pub(crate) fn last_event<'a, T: Resource>(
    analysis: &Analysis<'a>,
    object: &'a T,
    reasons: &[&str],
) -> Option<&'a Event> {
    let mut events = analysis.index.events_about(T::KIND, object.metadata());
    events.find(|event| reasons.contains(&event.reason.as_str()) && !event.message.is_empty())
}

/// Whether an object without a status is in use: stored in a cluster, as opposed to a manifest, and staying there.
pub(crate) fn is_in_use(analysis: &Analysis<'_>, metadata: &ObjectMeta) -> bool {
    let is_stored = metadata.creation_timestamp.is_set() || !metadata.uid.is_empty();
    let is_leaving = |namespace: &Namespace| namespace.metadata.is_terminating();
    is_stored && !metadata.is_terminating() && !analysis.inventory.get("", &metadata.namespace).is_some_and(is_leaving)
}

/// The words of a message that could be names of objects.
pub(crate) fn names_in(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split(|each: char| !each.is_ascii_alphanumeric() && !matches!(each, '-' | '.'));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// Both kinds of webhook configuration.
pub(crate) fn webhook_configurations<'a>(
    analysis: &Analysis<'a>,
) -> impl Iterator<Item = (Ref<'a>, &'a ObjectMeta, &'a [Webhook])> + use<'a> {
    let mutating =
        analysis.all::<MutatingWebhookConfiguration>().map(|each| (each.reference(), &each.metadata, &*each.webhooks));
    let validating = analysis
        .all::<ValidatingWebhookConfiguration>()
        .map(|each| (each.reference(), &each.metadata, &*each.webhooks));
    mutating.chain(validating)
}

/// The claims that a pod mounts, those made for it alone included.
pub(crate) fn claim_names(pod: &Pod) -> impl Iterator<Item = String> {
    pod.spec.volumes.iter().filter(|volume| volume.is_claim()).map(|volume| {
        match volume.source.claim.claim_name.as_str() {
            "" => format!("{}-{}", pod.metadata.name, volume.name),
            named => named.to_owned(),
        }
    })
}

pub(crate) fn is_in_maintenance(node: &Node) -> bool {
    node.spec.unschedulable || node.metadata.is_terminating() || node.spec.taints.iter().any(announces_removal)
}

/// For how many seconds the node may be away.
pub(crate) fn node_grace(node: &Node) -> i64 {
    if is_in_maintenance(node) { 30 * MINUTE } else { 5 * MINUTE }
}

/// The resources of a quota of which nothing is left, with what is used and what is allowed.
pub(crate) fn exhausted(quota: &ResourceQuota) -> impl Iterator<Item = (&str, &Quantity, &Quantity)> {
    let tracked =
        quota.status.hard.iter().filter_map(|(name, hard)| Some((name.as_str(), quota.status.used.get(name)?, hard)));
    tracked.filter(|(_, used, hard)| {
        thousandths(&hard.text) > Some(0) && thousandths(&used.text) >= thousandths(&hard.text)
    })
}

/// The pods that a rollout waits for: those of the newest revision, or for a DaemonSet any, as each that is down
/// uses up its allowance.
pub(crate) fn awaited_by_rollout<'a>(analysis: &Analysis<'a>, workload: Workload<'a>) -> Vec<&'a Pod> {
    let mut pods = analysis.index.pods_of(workload.reference()).to_vec();
    let owner = |pod: &'a Pod| pod.metadata.controller().map(|owner| &owner.name);
    match workload.object {
        Object::DaemonSet(_) => {}
        Object::StatefulSet(set) => {
            pods.retain(|pod| pod.metadata.labels.get("controller-revision-hash") == Some(&set.status.update_revision));
        }
        _ if workload.replicas().updated == 0 => pods.clear(),
        _ => {
            let newest = pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp).and_then(|pod| owner(pod));
            pods.retain(|pod| owner(pod) == newest);
        }
    }
    pods
}
