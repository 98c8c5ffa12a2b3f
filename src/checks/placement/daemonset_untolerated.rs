use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::toleration_not_propagated::is_unread;
use crate::checks::framework::prelude::*;
use crate::control_plane::daemon_sets::Placement;
use crate::control_plane::scheduling::node_match::tolerates;
use crate::control_plane::scheduling::taints::{Purpose, tolerations_for};

pub(crate) const CHECK: Check = Check {
    id: CheckId::DAEMONSET_UNTOLERATED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::DaemonSet], &[Kind::Node]])
        .uses(&[Kind::Pod, Kind::Namespace, Kind::Scheduler])
        .custom_owners()
        .flags(&[Flag::IgnoreTaint]),
    manual: Manual {
        finds: "A taint keeps a DaemonSet off nodes that it selects. Nodes are matched as the DaemonSet controller \
                matches them, including the namespace's node selector. The finding is `high` if the DaemonSet can run \
                on no node, or if it has a toleration with the right key but the wrong value or effect. It is `medium` \
                if the DaemonSet only misses some tainted nodes, and `low` while each of those nodes still has a pod \
                from before the taint was added.",
        why: "The controller leaves those nodes out of its counts and raises no event. A storage, log or security \
              agent is then missing there while the DaemonSet looks healthy, even with 0 of 0 pods ready.",
        expected: "A DaemonSet runs on every node that it selects.",
        fix: "Add the toleration. If the DaemonSet is not meant to run on those nodes, exclude them with its node \
              affinity, or pass `--ignore-taint KEY`.",
        limits: "The check never reports the taints of virtual nodes, or temporary taints such as those for node \
                 conditions, autoscaling, node start-up and maintenance. Taints that reserve control plane nodes, \
                 HyperShift's dedicated nodes or Windows nodes are reported only if they leave the DaemonSet no node \
                 at all.",
    },
    run,
};

/// The label of the evidence that some of those nodes still have its pods.
pub(crate) const SURVIVORS: &str = "pods that will not be recreated";

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let sets = cx.all::<DaemonSet>().filter(|set| !set.metadata.is_terminating());
    sets.filter_map(|set| judge(cx, cx.index.workload(set.reference())?, &cx.taint_groups().placement(set))).collect()
}

fn judge<'a>(cx: &Context<'a>, set: Workload<'a>, placement: &Placement<'a>) -> Option<Draft> {
    let (mut nodes, mut kept_on) = (BTreeSet::new(), BTreeSet::new());
    let mut nodes_by_taint: BTreeMap<&Taint, usize> = BTreeMap::new();
    for group in placement.groups.iter().filter(|group| placement.is_fault(group)) {
        let names = group.nodes.iter().map(|node| node.metadata.name.as_str());
        nodes.extend(names.clone());
        if group.obstacles.iter().all(|(taint, _)| taint.effect != "NoExecute") {
            kept_on.extend(names);
        }
        for (taint, _) in group.obstacles.iter().filter(|(_, purpose)| *purpose != Purpose::Transient) {
            *nodes_by_taint.entry(taint).or_default() += group.nodes.len();
        }
    }
    let tolerations = &set.template.spec.tolerations;
    let near_miss = near_miss(cx, tolerations, &nodes_by_taint);
    let widest = nodes_by_taint.iter().rev().max_by_key(|(_, nodes)| **nodes).map(|(taint, _)| *taint);
    let taint = near_miss.map(|(taint, _)| taint).or(widest)?;

    let pods = cx.index.pods_of(set.reference()).iter();
    let survivors = pods.filter(|pod| pod.is_active() && kept_on.contains(pod.spec.node_name.as_str())).collect_vec();
    let picked: usize = placement.groups.iter().map(|group| group.nodes.len()).sum();
    let which =
        if placement.runs_nowhere { "any node".into() } else { text!("{} of the {} nodes", nodes.len(), picked) };
    let which = if picked == 1 { "the node".into() } else { which };
    let taints = list_some(nodes_by_taint.keys(), 3);
    let mut message =
        vec![text!("The DaemonSet does not tolerate {}, so it does not run on {} that it selects.", taints, which)];
    message.extend(near_miss.map(|(taint, toleration)| {
        let field = if toleration.effect.is_empty() || toleration.effect == taint.effect { "value" } else { "effect" };
        text!("Its toleration {} nearly matches, but the {} differs.", toleration, Text::from(field))
    }));
    if !survivors.is_empty() {
        message.push(text!(
            "It still has {} there from before the taint, which will not be recreated once deleted.",
            count(survivors.len(), "pod")
        ));
    }
    // Without its controller's count, only the list of nodes says that there is no other.
    let is_guess = placement.runs_nowhere && near_miss.is_none() && !set.replicas().observed;
    let severity = match survivors.iter().map(|pod| &pod.spec.node_name).unique().count() {
        _ if placement.runs_nowhere || near_miss.is_some() => Severity::High,
        // No node lacks it yet, as when a pool is tainted in order to retire it.
        served if served == nodes.len() => Severity::Low,
        _ => Severity::Medium,
    };
    let draft = Draft::new(set.reference(), text!("taint {} is not tolerated", taint), join(message, " "))
        .severity(severity)
        .extent(nodes.len())
        .with_faults(nodes_by_taint.keys().map(|taint| text!("taint {}", taint)))
        .by_absence(is_guess.then(|| cx.absence(Kind::Node, "")).flatten().unwrap_or(Absence::Proven))
        .evidence("nodes", list_some(nodes.iter().map(|name| Text::node(name)), 10))
        .evidence("tolerations", if tolerations.is_empty() { "none".into() } else { list_some(tolerations, 10) })
        .evidence(SURVIVORS, list_some(survivors.iter().map(|pod| &pod.metadata.name), 5))
        .related(nodes.iter().map(|name| Ref::new(Kind::Node, "", name)))
        .verify(verify(set, &nodes));
    Some(with_fix(cx, draft, set, nodes_by_taint.into_keys()))
}

/// A toleration for the taint's key that misses it. One whose value is another pool's is a choice, not a slip.
fn near_miss<'a>(
    cx: &Context<'a>,
    tolerations: &'a [Interned<Toleration>],
    taints: &BTreeMap<&'a Taint, usize>,
) -> Option<(&'a Taint, &'a Toleration)> {
    tolerations.iter().find_map(|toleration| {
        let mut in_cluster = cx.taint_groups().groups.iter().flat_map(|group| &group.taints);
        let mut same_key = taints.keys().filter(|taint| taint.key == toleration.key);
        let wrong_effect =
            same_key.clone().find(|taint| toleration.operator == "Exists" || taint.value == toleration.value);
        let wrong_value = same_key
            .next()
            .filter(|_| cx.has_all(Kind::Node, "") && !in_cluster.any(|(taint, _)| tolerates(toleration, taint)));
        Some((*wrong_effect.or(wrong_value)?, &**toleration))
    })
}

/// A taint that the owner tolerates already is its operator's to fix; any other is the user's.
fn with_fix<'a>(
    cx: &Context<'a>,
    mut draft: Draft,
    set: Workload<'a>,
    taints: impl Iterator<Item = &'a Taint>,
) -> Draft {
    let lost = cx.dropped_tolerations().get(&set.reference()).map_or(&[][..], Vec::as_slice);
    let owner_for = |taint: &Taint| lost.iter().find(|lost| lost.tolerations.iter().any(|each| tolerates(each, taint)));
    let (dropped, others): (Vec<_>, Vec<_>) = taints.partition(|taint| owner_for(taint).is_some());
    if let Some(lost) = dropped.first().and_then(|taint| owner_for(taint)) {
        draft = draft.caused_by(CheckId::TOLERATION_NOT_PROPAGATED, set.reference()).advise(text!(
            "Its owner, {}, already tolerates {}, but the operator does not pass that on. Upgrade or fix the \
             operator, which reverts edits to the DaemonSet.",
            lost.owner.reference(),
            list_some(&dropped, 3)
        ));
    }
    let needed = tolerations_for(others);
    let Some(first) = needed.first() else { return draft };
    let advice = text!("If it should run there, add the toleration {}.", list_some(&needed, 5));
    if let Some(owner) = set.metadata().custom_owner().filter(|owner| is_unread(cx, set.metadata(), owner)) {
        draft = draft.advise(text!(
            "Its owner, {}, could not be read, so look at that first. If it has the toleration already, its operator drops it.",
            owner.reference()
        ));
    }
    draft.change(set, advice, Some(add_tolerations(set, &needed))).advise(text!(
        "If it should not, exclude those nodes with its node affinity, or scan with --ignore-taint {}.",
        first.key
    ))
}

/// Prints one of the nodes' taints, then the DaemonSet's tolerations.
fn verify(set: Workload<'_>, nodes: &BTreeSet<&str>) -> Command {
    Command::get(set.reference())
        .and(Ref::new(Kind::Node, "", nodes.first().unwrap_or(&"")))
        .columns("TOLERATIONS:.spec.template.spec.tolerations,TAINTS:.spec.taints,AFFINITY:..nodeAffinity")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: &str = "
- {kind: Node, metadata: {name: plain}}
- {kind: Node, metadata: {name: disk, labels: {disks: 'yes'}}, spec: {taints: [{key: disks, value: local, effect: NoSchedule}]}}
- {kind: Node, metadata: {name: master, labels: {master: ''}},
   spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}}
- {kind: Node, metadata: {name: down, labels: {down: ''}}, spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}}
";

    fn cluster(spec: &str, more: &str) -> TestCluster {
        TestCluster::new(&format!(
            "{NODES}- {{kind: DaemonSet, metadata: {{namespace: logs, name: agent}}, spec: {{template: {{spec: {spec}}}}}}}\n{more}"
        ))
    }

    #[test]
    fn severity_follows_the_evidence() {
        for (spec, severity) in [
            ("{}", Some(Severity::Medium)),
            ("{nodeSelector: {disks: 'yes'}}", Some(Severity::High)),
            ("{nodeSelector: {master: ''}}", Some(Severity::High)),
            ("{tolerations: [{key: disks, value: remote}]}", Some(Severity::High)),
            ("{tolerations: [{key: disks, operator: Exists, effect: NoExecute}]}", Some(Severity::High)),
            ("{tolerations: [{key: disks, value: local}]}", None),
            ("{nodeSelector: {down: ''}}", None),
            ("{nodeSelector: {gpu: 'yes'}}", None),
        ] {
            assert_eq!(cluster(spec, "").drafts(&CHECK).first().and_then(|draft| draft.severity), severity, "{spec}");
        }
    }

    #[test]
    fn the_namespaces_selector_and_ignored_taints_show_intent() {
        let namespace = "- {kind: Namespace, metadata: {name: logs, annotations: {openshift.io/node-selector: down=}}}";
        assert!(cluster("{}", namespace).subjects(&CHECK).is_empty());
        let mut ignoring = cluster("{nodeSelector: {disks: 'yes'}}", "");
        ignoring.settings.ignored_taints.push("disks".into());
        assert!(ignoring.subjects(&CHECK).is_empty());
    }

    #[test]
    fn a_sample_of_nodes_does_not_show_that_it_runs_nowhere() {
        assert!(cluster("{nodeSelector: {master: ''}}", "").partial(Kind::Node).subjects(&CHECK).is_empty());
    }

    #[test]
    fn a_pod_from_before_the_taint_is_named() {
        let pod = "- {kind: Pod, metadata: {namespace: logs, name: agent-x, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent}]},
                      spec: {nodeName: disk}}";
        assert!(cluster("{}", pod).drafts(&CHECK)[0].message.contains("1 pod there from before the taint"));
        assert_eq!(cluster("{}", pod).drafts(&CHECK)[0].severity, Some(Severity::Low));
    }

    #[test]
    fn a_taint_for_the_length_of_a_maintenance_lifts_by_itself() {
        let is_reported = |key, is_cordoned| {
            let node = format!(
                "- {{kind: Node, metadata: {{name: busy}}, spec: {{unschedulable: {is_cordoned}, taints: [{{key: {key}, effect: NoSchedule}}]}}}}"
            );
            !cluster("{tolerations: [{key: disks, value: local}]}", &node).drafts(&CHECK).is_empty()
        };
        assert!(!is_reported("medik8s.io/drain", true) && !is_reported("example.com/maintenance", true));
        assert!(is_reported("example.com/maintenance", false) && is_reported("gpu", true));
    }
}
