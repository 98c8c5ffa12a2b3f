//! What could make the real outcome differ from the answer.

use itertools::Itertools;

use super::{Change, Effects, TaintEdit};
use crate::diagnosis::Analysis;
use crate::diagnosis::absence::Absence;
use crate::diagnosis::state::webhook_configurations;
use crate::model::{Kind, Node, Pod, Volume, WebhookRule};
use crate::text::{Text, join, list_some, text};

/// Why no answer from this input could be believed.
pub(crate) fn unreadable(analysis: &Analysis<'_>, change: &Change) -> Vec<Text> {
    let (inventory, coverage) = (analysis.inventory, &analysis.inventory.coverage);
    let mut problems = Vec::new();
    if inventory.of_kind(Kind::Node).is_empty() || !analysis.has_all(Kind::Node, "") {
        problems.push("The input has no nodes, or only some, so where pods would go is not known.".into());
    } else if coverage.has_field("status.allocatable")
        && analysis.all::<Node>().all(|node| node.status.allocatable.is_empty())
    {
        problems
            .push("No node in the input states its allocatable resources, so the room for pods is not known.".into());
    }
    let is_whole = coverage.covers(Kind::Pod, "") && analysis.has_all(Kind::Pod, "");
    if inventory.of_kind(Kind::Pod).is_empty() && analysis.absence(Kind::Pod, "") != Some(Absence::Proven) {
        problems.push("The input has no pods, so what runs on the nodes is not known.".into());
    } else if !is_whole && (change.evicts() || change.cordons()) {
        problems.push(
            "The input has only some of the pods, so more may be affected, and the nodes may have less room.".into(),
        );
    }
    let needed = [
        ("status.allocatable", true),
        ("tolerationSeconds", change.taints_to_evict()),
        ("backoffLimit", change.evicts()),
        ("strategy", matches!(change, Change::Apply(_))),
    ];
    let lacking = needed.into_iter().filter(|(field, is_needed)| *is_needed && !coverage.has_field(field));
    let lacking = join(lacking.map(|(field, _)| Text::from(field)), " or ");
    if !lacking.is_empty() {
        problems
            .push(text!("The snapshot was taken by an older release that did not save {}. Take a new one.", lacking));
    }
    problems
}

pub(crate) fn not_modelled(analysis: &Analysis<'_>, change: &Change, effects: &Effects<'_>) -> Vec<Text> {
    let mut caveats = effects.caveats.clone();
    let is_on_admission = matches!(change, Change::Apply(_) | Change::Label { .. } | Change::Delete { .. });
    let makes_pods = !effects.restarted.is_empty();
    if effects.lacks_nodes && analysis.may_gain_nodes() {
        caveats.push("The cluster seems to have an autoscaler. The nodes that it may add are not counted.".into());
    }
    let calls = |resource| {
        let is_named = move |rule: &WebhookRule| rule.covers(resource);
        let all = webhook_configurations(analysis)
            .filter(move |(.., hooks)| hooks.iter().flat_map(|hook| &hook.rules).any(is_named));
        list_some(all.map(|(configuration, ..)| configuration.name).unique(), 3)
    };
    let (on_pods, on_evictions) = (calls("pods"), calls("pods/eviction"));
    if !on_pods.is_empty() && (makes_pods || matches!(change, Change::Apply(_))) {
        caveats.push(text!("Webhooks are not called, and may change or refuse the new pods: {}.", on_pods));
    }
    if !on_evictions.is_empty() && makes_pods && matches!(change, Change::Drain(_)) {
        caveats.push(text!("Webhooks are not called, and may refuse evictions: {}.", on_evictions));
    }

    let inventory = analysis.inventory;
    let has_pod = |test: fn(&Pod) -> bool| analysis.all().any(test);
    let has_claims = has_pod(|pod| pod.spec.volumes.iter().any(Volume::is_claim));
    let consults_admission = is_on_admission || makes_pods;
    let relevant = [
        (Kind::Deployment, true),
        (Kind::StatefulSet, true),
        (Kind::DaemonSet, true),
        (Kind::Namespace, true),
        (Kind::PodDisruptionBudget, matches!(change, Change::Drain(_) | Change::Apply(_))),
        (Kind::PersistentVolumeClaim, has_claims),
        (Kind::PersistentVolume, has_claims),
        (Kind::ServiceAccount, consults_admission),
        (Kind::ResourceQuota, consults_admission),
        (Kind::LimitRange, consults_admission),
        (Kind::PriorityClass, has_pod(|pod| !pod.spec.priority_class_name.is_empty())),
        (Kind::RuntimeClass, has_pod(|pod| !pod.spec.runtime_class_name.is_empty())),
        (Kind::SecurityContextConstraints, consults_admission && inventory.is_openshift),
        (Kind::ValidatingWebhookConfiguration, consults_admission),
    ];
    let is_unread = |kind: &Kind| {
        let read = inventory.coverage.of(*kind);
        !inventory.coverage.covers(*kind, "")
            && read.namespaces.is_empty()
            && read.failures.is_empty()
            && inventory.of_kind(*kind).is_empty()
    };
    let unread =
        join(relevant.into_iter().filter_map(|(kind, matters)| matters.then_some(kind)).filter(is_unread), ", ");
    if !unread.is_empty() {
        caveats.push(text!("The input has no objects of these kinds, which could change the answer: {}.", unread));
    }
    if is_on_admission && !inventory.coverage.covers(Kind::Pod, "") && !inventory.of_kind(Kind::Pod).is_empty() {
        caveats
            .push("The input has the pods of only some namespaces, so workloads elsewhere may be affected too.".into());
    }
    caveats
}

impl Change {
    fn taints_to_evict(&self) -> bool {
        matches!(self, Self::Taint { edits, .. } if edits.iter().any(TaintEdit::evicts))
    }

    pub(super) fn evicts(&self) -> bool {
        matches!(self, Self::Drain(_)) || self.taints_to_evict()
    }
}
