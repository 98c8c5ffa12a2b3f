//! Which nodes a pod may run on, as the scheduler and the DaemonSet controller decide it.

use crate::inventory::Inventory;
use crate::model::{
    LabelSelector, Labels, Namespace, Node, NodeSelectorTerm, PodSpec, Requirement, Scheduler, Taint, Toleration,
};

/// Upstream's `Toleration.ToleratesTaint`.
pub fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let open_or_equal = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let numbers = || plain_integer(&taint.value).zip(plain_integer(&toleration.value));
    open_or_equal(&toleration.effect, &taint.effect)
        && open_or_equal(&toleration.key, &taint.key)
        && match toleration.operator.as_str() {
            "Exists" => true,
            "" | "Equal" => toleration.value == taint.value,
            "Gt" => numbers().is_some_and(|(actual, bound)| actual > bound),
            "Lt" => numbers().is_some_and(|(actual, bound)| actual < bound),
            _ => false,
        }
}

/// Whether the taint keeps a new pod with this spec off. `PreferNoSchedule` never does.
pub fn repels(taint: &Taint, spec: &PodSpec) -> bool {
    matches!(taint.effect.as_str(), "NoSchedule" | "NoExecute")
        && !spec.tolerations.iter().any(|toleration| tolerates(toleration, taint))
}

/// Whether `nodeName`, `nodeSelector` and the required node affinity all allow the node.
pub fn selects(spec: &PodSpec, node: &Node) -> bool {
    (spec.node_name.is_empty() || spec.node_name == node.metadata.name)
        && node.metadata.labels.includes(&spec.node_selector)
        && affinity_allows(spec, node)
}

/// Terms are alternatives, so an empty list of them allows no node.
pub fn affinity_allows(spec: &PodSpec, node: &Node) -> bool {
    spec.required_affinity()
        .is_none_or(|required| required.node_selector_terms.iter().any(|term| term_allows(term, node)))
}

/// An empty selector matches everything.
pub fn selector_matches(selector: &LabelSelector, labels: &Labels) -> bool {
    labels.includes(&selector.match_labels)
        && selector.match_expressions.iter().all(|requirement| holds(requirement, labels.get(&requirement.key)))
}

/// The labels that a namespace demands of the nodes of all its pods.
pub fn namespace_selector<'a>(inventory: &'a Inventory, namespace: &str) -> Vec<(&'a str, &'a str)> {
    let Some(Namespace { metadata, .. }) = inventory.get("", namespace) else { return Vec::new() };
    // Only an absent annotation falls back to the cluster's default; an empty one means all nodes.
    let cluster_default = || Some(inventory.get::<Scheduler>("", "cluster")?.spec.default_node_selector.as_str());
    let of_openshift = metadata.annotations.get("openshift.io/node-selector").or_else(cluster_default);
    let of_kubernetes = metadata.annotations.get("scheduler.alpha.kubernetes.io/node-selector");
    let pairs = of_openshift.into_iter().chain(of_kubernetes).flat_map(|selector| selector.split(','));
    pairs.filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.trim(), value.trim())).collect()
}

fn term_allows(term: &NodeSelectorTerm, node: &Node) -> bool {
    let names_node = |field: &Requirement| {
        field.key == "metadata.name"
            && field.values.len() == 1
            && matches!(field.operator.as_str(), "In" | "NotIn")
            && holds(field, Some(&node.metadata.name))
    };
    !(term.match_expressions.is_empty() && term.match_fields.is_empty())
        && term
            .match_expressions
            .iter()
            .all(|requirement| holds(requirement, node.metadata.labels.get(&requirement.key)))
        && term.match_fields.iter().all(names_node)
}

/// A requirement that upstream could not parse holds for nothing.
fn holds(requirement: &Requirement, actual: Option<&str>) -> bool {
    let is_listed = || actual.is_some_and(|actual| requirement.values.iter().any(|value| value == actual));
    let compare = |bound: &str| Some(actual?.parse::<i64>().ok()?.cmp(&bound.parse().ok()?));
    match (requirement.operator.as_str(), requirement.values.as_slice()) {
        ("In", [_, ..]) => is_listed(),
        ("NotIn", [_, ..]) => !is_listed(),
        ("Exists", []) => actual.is_some(),
        ("DoesNotExist", []) => actual.is_none(),
        ("Gt", [bound]) => compare(bound).is_some_and(std::cmp::Ordering::is_gt),
        ("Lt", [bound]) => compare(bound).is_some_and(std::cmp::Ordering::is_lt),
        _ => false,
    }
}

/// Tolerations compare only numbers without a plus sign or a leading zero.
fn plain_integer(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tolerations_match_by_key_effect_and_operator() {
        let taint = Taint { key: "tier".into(), value: "5".into(), effect: "NoSchedule".into() };
        let matches = |yaml| tolerates(&yaml_serde::from_str(yaml).unwrap(), &taint);
        for yaml in ["{operator: Exists}", "{key: tier, value: '5'}", "{key: tier, operator: Gt, value: '4'}"] {
            assert!(matches(yaml), "{yaml}");
        }
        for yaml in ["{key: tier}", "{operator: Exists, effect: NoExecute}", "{key: tier, operator: Gt, value: '04'}"] {
            assert!(!matches(yaml), "{yaml}");
        }
    }

    #[test]
    fn negative_operators_match_a_node_without_the_label_and_empty_terms_match_none() {
        let node: Node = yaml_serde::from_str("metadata: {name: a, labels: {cores: '8'}}").unwrap();
        let allows = |term| term_allows(&yaml_serde::from_str(term).unwrap(), &node);
        assert!(allows("matchExpressions: [{key: gpu, operator: NotIn, values: [x]}]"));
        assert!(allows("matchExpressions: [{key: cores, operator: Lt, values: ['16']}]"));
        assert!(!allows("matchExpressions: [{key: gpu, operator: Lt, values: ['16']}]"));
        assert!(!allows("matchFields: [{key: metadata.name, operator: In, values: [a, b]}]"));
        assert!(!allows("{}"));
    }
}
