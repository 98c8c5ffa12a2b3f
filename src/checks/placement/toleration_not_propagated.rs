use std::collections::BTreeSet;

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::control_plane::scheduling::node_match::{repels, selects, tolerates};
use crate::control_plane::scheduling::taints::Purpose;
use crate::diagnosis::owner_tolerations::{DroppedTolerations, Owner};

pub(crate) const CHECK: Check = Check {
    id: CheckId::TOLERATION_NOT_PROPAGATED,
    severity: Severity::Medium,
    reads: Reads::needs(&[Kind::WORKLOADS]).uses(&[Kind::Node]).custom_owners(),
    manual: Manual {
        finds: "A custom resource lists tolerations that are missing from a workload that it owns. The finding is \
                `high` if this keeps the workload off a node that it selects, and `medium` if no such node has a \
                matching taint yet.",
        why: "The user asked for the toleration and the operator dropped it without an error, so pods never appear on \
              the tainted nodes.",
        expected: "An operator copies its resource's tolerations to the workloads that they are meant for.",
        fix: "Upgrade or fix the operator. If you edit the workload yourself, the change lasts only until the operator \
              reverts it.",
        limits: "A workload is reported only for tolerations that are clearly meant for it. Those are the ones at the \
                 top level of the owner's spec, in a section for all components or for the workload's kind, or in a \
                 section named after the workload. A section named after the workload replaces the top-level list. \
                 Some operators mean the top-level list only for their DaemonSets, so once a DaemonSet has it, a \
                 Deployment with ready pods is not reported for lacking it. If an owner cannot be read, the top of the \
                 report says so, and the check counts as skipped unless it has findings. `rbac --discover` prints a \
                 role that can read the owners.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    name_unread_owners(cx);
    let children =
        cx.dropped_tolerations().iter().filter_map(|(subject, lost)| Some((cx.index.workload(*subject)?, lost)));
    children.filter(|(child, _)| !child.is_finished_or_deleted()).map(|(child, lost)| draft(cx, child, lost)).collect()
}

fn draft(cx: &Context<'_>, child: Workload<'_>, lost: &[DroppedTolerations<'_>]) -> Draft {
    let (spec, first) = (&child.template.spec, &lost[0]);
    let missing = lost.iter().flat_map(|lost| &lost.tolerations).unique().cloned().collect_vec();
    let would_lift = |(taint, purpose): &(&Taint, Purpose)| {
        *purpose != Purpose::Transient
            && repels(taint, spec)
            && missing.iter().any(|toleration| tolerates(toleration, taint))
    };
    let groups = cx.taint_groups().groups.iter().filter(|group| group.taints.iter().any(would_lift));
    let nodes = groups
        .flat_map(|group| &group.nodes)
        .filter(|node| selects(spec, node))
        .map(|node| Text::node(&node.metadata.name))
        .sorted()
        .collect_vec();
    let (owner, kind) = (first.owner.reference(), child.kind());
    let harm =
        if nodes.is_empty() { Text::default() } else { text!(" That keeps it off {}.", count(nodes.len(), "node")) };
    let message = text!(
        "Its owner, {} {}, lists the toleration {}, but its pod template does not have it.{}",
        owner.kind_text(),
        owner.name,
        list_some(&first.tolerations, 3),
        harm
    );
    let mut draft =
        Draft::new(child.reference(), text!("the operator of {} drops tolerations", owner.kind_text()), message)
            .severity(if nodes.is_empty() { Severity::Medium } else { Severity::High });
    for lost in lost.iter().take(5) {
        draft = draft.evidence(
            text!("{} {} {}", lost.owner.reference().kind_text(), lost.owner.metadata.name, lost.path),
            list_some(&lost.tolerations, 10),
        );
    }
    let columns = text!("ASKED:{},GIVEN:.{}.tolerations", first.path, Text::wording(&child.spec_path().join(".")));
    let draft = draft
        .with_faults(missing.iter().map(|toleration| text!("toleration {}", toleration)))
        .evidence("nodes that it cannot run on", list_some(&nodes, 10))
        .related(lost.iter().map(|lost| lost.owner.reference()).unique())
        .advise(text!(
            "The owner, {}, is correct as it is. Upgrade or fix its operator, so that it copies {} to the {}.",
            owner,
            first.path,
            kind
        ))
        .verify(
            Command::on_custom("get", Ref { namespace: &child.metadata().namespace, ..owner }, first.owner.group())
                .and(child.reference())
                .columns(columns),
        );
    if child.kind() == Kind::Job {
        return draft;
    }
    draft
        .advise(text!("As a stopgap, stop that operator, which would revert the edit, and patch the {}.", kind))
        .command(add_tolerations(child, &missing))
}

/// Of the kinds that have a model, only a `ClusterServiceVersion` lists tolerations.
pub(super) fn is_unread(cx: &Context<'_>, child: &ObjectMeta, owner: &OwnerReference) -> bool {
    owner.is_custom()
        && owner.modelled_kind().is_none_or(|kind| kind == Kind::ClusterServiceVersion)
        && Owner::find(cx.inventory, &child.namespace, owner).is_none()
}

/// With an owner that was not read, the check cannot be said to have passed.
fn name_unread_owners(cx: &Context<'_>) {
    let mut unread = BTreeSet::new();
    for child in cx.index.top_workloads().filter(|child| !child.is_finished_or_deleted()) {
        let metadata = child.metadata();
        for owner in metadata.owner_references.iter().filter(|owner| is_unread(cx, metadata, owner)) {
            cx.pass_over(child.reference());
            unread.insert(format!("{}.{}", owner.kind, api_group(&owner.api_version)));
        }
    }
    let failures = &cx.inventory.coverage.unread_owners;
    for (kind, why) in failures {
        cx.not_examined(text!("The tolerations of owners of kind {} were not examined. {}", kind, why));
    }
    unread.retain(|kind| !failures.contains_key(kind));
    if !unread.is_empty() {
        let kinds = list_some(&unread, 10);
        cx.not_examined(text!(
            "The tolerations of some owners were not examined, as they are not in this input: {}.",
            kinds
        ));
    }
    if !(unread.is_empty() && failures.is_empty()) {
        cx.skip("The owners of some workloads could not be read.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DISKS: &str = "[{key: disks, value: local}]";

    /// An owner named `logs`, and its children as `(kind, name, tolerations)`.
    fn family(spec: &str, children: &[(&str, &str, &str)]) -> TestCluster {
        let child = |(kind, name, tolerations): &(&str, &str, &str)| {
            format!(
                "- {{kind: {kind}, spec: {{template: {{spec: {{tolerations: {tolerations}}}}}}},
                     metadata: {{name: {name}, ownerReferences: [{{apiVersion: example.com/v1, kind: Store, name: logs}}]}}}}"
            )
        };
        let owner = format!(
            "- {{apiVersion: example.com/v1, kind: Store, metadata: {{name: logs}}, spec: {}}}",
            spec.replace("DISKS", DISKS)
        );
        TestCluster::new(&children.iter().map(child).chain([owner]).join("\n"))
    }

    #[test]
    fn a_broader_toleration_covers_the_owners() {
        let children = [
            ("DaemonSet", "copied", "[{key: other}, {key: disks, operator: Equal, value: local}]"),
            ("DaemonSet", "broader", "[{operator: Exists}]"),
            ("DaemonSet", "narrower", "[{key: disks, value: local, effect: NoSchedule}]"),
        ];
        assert_eq!(family("{tolerations: DISKS}", &children).subjects(&CHECK), ["DaemonSet/narrower"]);
    }

    #[test]
    fn a_child_answers_only_for_its_own_section() {
        let children = [
            ("DaemonSet", "logs-node-agent", "[]"),
            ("Deployment", "logs-server", "[]"),
            ("Deployment", "logs-repo-server", "[]"),
        ];
        for (spec, blamed) in [
            ("{placement: {all: {tolerations: DISKS}}}", &["node-agent", "repo-server", "server"][..]),
            ("{daemonsets: {tolerations: DISKS}}", &["node-agent"]),
            ("{nodeAgent: {podTemplate: {spec: {tolerations: DISKS}}}}", &["node-agent"]),
            ("{serverTolerations: DISKS}", &["server"]),
            ("{pools: [{name: repo-server, tolerations: DISKS}]}", &["repo-server"]),
            ("{node: {tolerations: DISKS}}", &[]),
            ("{collection: {nodeAgent: {tolerations: DISKS}}}", &["node-agent"]),
            ("{backup: {tolerations: DISKS}}", &[]),
            ("{logs: {tolerations: DISKS}}", &[]),
        ] {
            let names =
                family(spec, &children).drafts(&CHECK).into_iter().map(|draft| draft.subject.name.replace("logs-", ""));
            assert_eq!(names.collect_vec(), blamed, "{spec}");
        }
    }

    #[test]
    fn a_childs_own_section_replaces_the_top_but_not_a_section_for_all() {
        let children = [("Deployment", "logs-server", DISKS)];
        assert!(
            family("{tolerations: [{key: gpu}], server: {tolerations: DISKS}}", &children).subjects(&CHECK).is_empty()
        );
        assert_eq!(
            family("{all: {tolerations: [{key: gpu}]}, server: {tolerations: DISKS}}", &children)
                .subjects(&CHECK)
                .len(),
            1
        );
    }

    #[test]
    fn an_owner_that_was_not_read_is_named() {
        let cluster = TestCluster::new(
            "- {kind: DaemonSet, metadata: {name: a, ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: b}]}}",
        );
        let outcome = cluster.outcome(&CHECK);
        assert!(outcome.skipped && outcome.not_examined.first().unwrap().ends_with("input: Store.example.com."));
    }
}

#[test]
fn a_list_that_reached_the_node_agent_need_not_reach_a_working_deployment() {
    let subjects = |agent_tolerations, ready| {
        let owned = "ownerReferences: [{apiVersion: example.com/v1, kind: Network, name: net}]";
        cluster_of(&[
            "{apiVersion: example.com/v1, kind: Network, metadata: net, spec: {tolerations: [{key: disks, operator: Exists}]}}",
            &format!("{{kind: DaemonSet, metadata: {{name: agent, {owned}}}, spec: {{template: {{spec: {{tolerations: [{agent_tolerations}]}}}}}}}}"),
            &format!("{{kind: Deployment, metadata: {{name: hook, {owned}}}, status: {{readyReplicas: {ready}}}}}"),
        ])
        .subjects(&CHECK)
    };
    assert!(subjects("{operator: Exists}", 1).is_empty());
    assert_eq!(subjects("{operator: Exists}", 0), ["Deployment/hook"]);
    assert_eq!(subjects("", 1), ["DaemonSet/agent", "Deployment/hook"]);
}
