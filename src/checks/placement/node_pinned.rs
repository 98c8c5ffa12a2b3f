use super::pinning::{PodSource, tenant_pod_sources};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::NODE_PINNED,
    severity: Severity::Medium,
    reads: Reads::needs(&[Kind::PODS_AND_WORKLOADS]).uses(&[Kind::Node]).flags(&[Flag::AllPins]),
    manual: Manual {
        finds: "A pod template, or a pod without a controller, is pinned to a node with `nodeName`. The finding is \
                `high` if a workload that should have pods names a node that does not exist. That case is reported in \
                every namespace, whoever owns the workload.",
        why: "Its pods bypass the scheduler, so they ignore cordons and `NoSchedule` taints. They can be placed beside \
              another tenant's pods on purpose, and they cannot move when the node is removed.",
        expected: "The scheduler chooses every pod's node.",
        fix: "Remove `nodeName`. To steer pods, select on a label that a whole pool of nodes has.",
        limits: "Every scheduled pod has a `nodeName`, so for a pod without a controller the check reads \
                 `managedFields` to see who set it. `kubectl get` prints those only with `--show-managed-fields`. \
                 Mirror pods, debug pods and finished pods are skipped. Unless you pass `--all-pins`, the check also \
                 skips the platform namespaces (`kube-system`, `kube-public`, `kube-node-lease`, `openshift` and \
                 `openshift-*`) and anything that is owned by a custom resource, a pod or a PersistentVolumeClaim.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let mut unknown = 0;
    let mut drafts = Vec::new();
    let is_stranded = |workload: Workload<'_>| {
        let node = &workload.template.spec.node_name;
        !node.is_empty() && !workload.is_dormant() && cx.absence_of(Kind::Node, "", node) == Some(Absence::Proven)
    };
    let stranded = cx.index.templates().filter(|(_, workload)| is_stranded(*workload));
    let sources =
        stranded.map(|(subject, workload)| PodSource::Template { subject, workload }).chain(tenant_pod_sources(cx));
    for source in sources.filter(|source| !source.spec().node_name.is_empty()) {
        let author = match source {
            PodSource::BarePod(pod) if !pod.is_manifest() => match pod.metadata.managed_fields.first() {
                Some(author) if author.set_node_name() => author.manager.as_str(),
                Some(_) => continue,
                None => {
                    unknown += 1;
                    cx.pass_over(pod.reference());
                    continue;
                }
            },
            _ => "",
        };
        let node = Text::node(&source.spec().node_name);
        let (state, consequence) = match cx.absence_of(Kind::Node, "", &node) {
            Some(Absence::Proven) => (", which no longer exists", "None of its pods can run without that node."),
            Some(_) => {
                (", which is not in this input", "That bypasses the scheduler, and that node is not in this input.")
            }
            None => ("", "That bypasses the scheduler."),
        };
        let cause = text!("pinned to node {}{}", node, Text::from(state));
        let draft =
            Draft::new(source.subject(), cause, text!("It sets nodeName to {}. {}", node, Text::from(consequence)))
                .with_faults([text!("node {}", node)])
                .evidence("nodeName", &node)
                .evidence("set by", author)
                .related([Ref::new(Kind::Node, "", &node)]);
        let (draft, advice) = match source {
            PodSource::Template { workload, .. } if is_stranded(workload) => (
                draft.severity(Severity::High),
                "Remove nodeName, or name a node that exists. Data that it kept on that node does not follow it.",
            ),
            _ => (draft, "Remove nodeName. If it keeps data on that node, move the data first."),
        };
        drafts.push(source.complete(draft, advice.into(), &["nodeName".to_owned()], "nodeName"));
    }
    if unknown > 0 {
        cx.note(text!(
            "The input has no managedFields for {}, so it does not show who set nodeName. Pass --show-managed-fields \
             to kubectl get.",
            count(unknown, "bare pod")
        ));
    }
    drafts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_templates_of_every_shape_but_not_the_platforms_or_an_operators() {
        let cluster = TestCluster::new(
            "
            - {kind: Node, metadata: {name: here}}
            - {kind: CronJob, metadata: {name: cron}, spec: {jobTemplate: {spec: {template: {spec: {nodeName: gone}}}}}}
            - {apiVersion: v1, kind: DeploymentConfig, metadata: {name: old}, spec: &pinned {template: {spec: {nodeName: here}}}}
            - {kind: ReplicationController, metadata: {name: old-1, annotations: {openshift.io/deployment-config.name: old}}, spec: *pinned}
            - {kind: Deployment, metadata: {name: dns, namespace: openshift-dns}, spec: *pinned}
            - {kind: Deployment, metadata: {name: osd, ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: s}]}, spec: *pinned}",
        );
        assert_eq!(cluster.subjects(&CHECK), ["CronJob/cron", "DeploymentConfig/old"]);
        assert!(cluster.drafts(&CHECK)[0].cause.contains("no longer exists"));
        assert!(!cluster.partial(Kind::Node).drafts(&CHECK)[0].cause.contains("no longer exists"));
    }

    #[test]
    fn a_pin_to_a_node_that_is_gone_is_an_outage_in_any_namespace() {
        let pinned = |replicas| {
            format!(
                "{{kind: Deployment, metadata: {{name: dns, namespace: kube-system}}, spec: {{replicas: {replicas}, template: {{spec: {{nodeName: gone}}}}}}}}"
            )
        };
        assert_eq!(cluster_of(&[&pinned(1)]).drafts(&CHECK)[0].severity, Some(Severity::High));
        assert!(cluster_of(&[&pinned(0)]).drafts(&CHECK).is_empty());
    }

    #[test]
    fn a_helper_beside_another_pod_is_pinned_by_its_controller() {
        let helper = "{kind: Pod, metadata: {name: disk, creationTimestamp: null, ownerReferences: [{apiVersion: v1, kind: Pod, name: vm, controller: true}]}, spec: {nodeName: a}}";
        assert!(cluster_of(&[helper]).drafts(&CHECK).is_empty());
    }

    #[test]
    fn a_bare_pod_is_judged_only_on_evidence() {
        let cluster = TestCluster::new(
            "
            - {kind: Pod, metadata: {name: pinned, uid: a, managedFields: [{manager: kubectl, fieldsV1: {'f:spec': {'f:nodeName': {}}}}]},
               spec: {nodeName: n}}
            - {kind: Pod, metadata: {name: bound, uid: b, managedFields: [{manager: kubectl, fieldsV1: {'f:spec': {}}}]}, spec: {nodeName: n}}
            - {kind: Pod, metadata: {name: stripped, uid: c}, spec: {nodeName: n}}
            - {kind: Pod, metadata: {name: manifest}, spec: {nodeName: n}}
            - {kind: Pod, metadata: {name: mirror, annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: n}}",
        );
        assert_eq!(cluster.subjects(&CHECK), ["Pod/manifest", "Pod/pinned"]);
        assert!(cluster.outcome(&CHECK).notes[0].contains("1 bare pod"));
    }
}
