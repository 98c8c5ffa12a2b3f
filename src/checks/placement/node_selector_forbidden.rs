use itertools::Itertools;

use super::pinning::{PodSource, tenant_pod_sources};
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::node_selector::namespace_selector;

pub(crate) const CHECK: Check = Check {
    id: CheckId::NODE_SELECTOR_FORBIDDEN,
    severity: Severity::Low,
    reads: Reads::needs(&[Kind::PODS_AND_WORKLOADS])
        .uses(&[Kind::Namespace, Kind::Scheduler])
        .flags(&[Flag::ForbidNodeLabel, Flag::AllPins]),
    manual: Manual {
        finds: "A `nodeSelector` or a required node affinity uses a forbidden label. By default, the only forbidden \
                label is `kubernetes.io/hostname`, and the finding is `low`. For labels that you name with \
                `--forbid-node-label`, it is `medium`.",
        why: "Such a selector lets a tenant choose a node, and ties the workload to nodes that will be replaced.",
        expected: "Workloads select nodes only by the labels that the cluster's owners provide for that purpose.",
        fix: "Remove the label from the selector, or select on a label that a whole pool of nodes has.",
        limits: "Nothing in a cluster records which labels its owners forbid, so you have to name them. A selector \
                 that a pod inherited from its namespace is not reported. The check skips the same pods and namespaces \
                 as `node-pinned`.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let labels = cx.settings.forbidden_node_labels();
    let severity = if cx.settings.forbidden_node_labels.is_empty() { Severity::Low } else { Severity::Medium };
    tenant_pod_sources(cx).filter_map(|source| Some(judge(cx, source, &labels)?.severity(severity))).collect()
}

fn judge(cx: &Context<'_>, source: PodSource<'_>, labels: &[String]) -> Option<Draft> {
    let (subject, spec) = (source.subject(), source.spec());
    let is_forbidden = |key: &str| labels.iter().any(|label| label == key);
    // Admission merges the namespace's selector into pods.
    let is_inherited =
        |pair| subject.is(Kind::Pod) && namespace_selector(cx.inventory, subject.namespace).contains(&pair);
    let selected = spec.node_selector.pairs().filter(|pair| is_forbidden(pair.0) && !is_inherited(*pair)).collect_vec();
    let terms = spec.required_affinity().into_iter().flat_map(|required| &required.node_selector_terms);
    let required = terms.flat_map(|term| &term.match_expressions).filter(|each| is_forbidden(&each.key)).collect_vec();
    let keys = selected
        .iter()
        .map(|(key, _)| *key)
        .chain(required.iter().map(|each| each.key.as_str()))
        .sorted()
        .dedup()
        .join(", ");
    if keys.is_empty() {
        return None;
    }
    let draft = Draft::new(
        subject,
        text!("selects nodes by {}", keys),
        text!("Its node selector or node affinity uses the forbidden label {}.", keys),
    )
    .with_faults(keys.split(", ").map(Text::of))
    .evidence(
        "nodeSelector",
        join(selected.iter().map(|(key, value)| text!("{}={}", key, Text::named(value_class(key), value))), ", "),
    )
    .evidence("required node affinity", join(&required, "; "));
    let (field, removals) = if required.is_empty() {
        let pointer = |(key, _): &(&str, &str)| format!("nodeSelector/{}", pointer_step(key));
        ("nodeSelector", selected.iter().map(pointer).collect())
    } else {
        ("affinity.nodeAffinity", Vec::new())
    };
    let advice = text!("Stop selecting on {}. If it keeps data on those nodes, move the data first.", keys);
    Some(source.complete(draft, advice, &removals, field))
}

#[test]
fn reports_selectors_and_required_affinity_that_the_author_wrote() {
    let mut cluster = TestCluster::new(
        "
        - {kind: Deployment, metadata: {name: host}, spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: a}}}}}
        - {kind: Deployment, metadata: {name: zone}, spec: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}}}
        - {kind: Pod, metadata: {name: affine}, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
            {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [r1]}]}]}}}}}
        - {kind: Namespace, metadata: {name: team, annotations: {openshift.io/node-selector: rack=r2}}}
        - {kind: Pod, metadata: {name: inherited, namespace: team}, spec: {nodeSelector: {rack: r2}}}",
    );
    assert_eq!(cluster.subjects(&CHECK), ["Deployment/host"]);
    cluster.settings.forbidden_node_labels.push("rack".into());
    assert_eq!(cluster.subjects(&CHECK), ["Pod/affine"]);
    assert_eq!(cluster.drafts(&CHECK)[0].severity, Some(Severity::Medium));
}
