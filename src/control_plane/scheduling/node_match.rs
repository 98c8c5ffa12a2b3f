//! Which nodes a pod may run on, as the scheduler and the DaemonSet controller decide it.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::inventory::Choices;
use crate::model::{Node, NodeSelector, NodeSelectorTerm, PersistentVolume, PodSpec, Requirement, Taint, Toleration};

/// The taint with which a controller mirrors a cordon.
pub(crate) static CORDON: LazyLock<Taint> = LazyLock::new(|| Taint {
    key: "node.kubernetes.io/unschedulable".into(),
    effect: "NoSchedule".into(),
    ..Taint::default()
});

/// Upstream's `Toleration.ToleratesTaint`.
pub(crate) fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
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
pub(crate) fn repels(taint: &Taint, spec: &PodSpec) -> bool {
    matches!(taint.effect.as_str(), "NoSchedule" | "NoExecute")
        && !spec.tolerations.iter().any(|toleration| tolerates(toleration, taint))
}

/// Whether `nodeName`, `nodeSelector` and the required node affinity all allow the node.
pub(crate) fn selects(spec: &PodSpec, node: &Node) -> bool {
    (spec.node_name.is_empty() || spec.node_name == node.metadata.name)
        && node.metadata.labels.includes(&spec.node_selector)
        && affinity_allows(spec, node)
}

pub(crate) fn affinity_allows(spec: &PodSpec, node: &Node) -> bool {
    allows(spec.required_affinity(), node)
}

/// Whether the node is cordoned, and the pod does not tolerate that.
pub(crate) fn is_cordoned_for(spec: &PodSpec, node: &Node) -> bool {
    node.spec.unschedulable && repels(&CORDON, spec)
}

/// Whether the node can mount the volume, by its node affinity and by the zone labels of older volumes.
pub(crate) fn reaches(volume: &PersistentVolume, node: &Node) -> bool {
    let is_zonal = |key: &str| {
        let name =
            key.strip_prefix("topology.kubernetes.io/").or(key.strip_prefix("failure-domain.beta.kubernetes.io/"));
        matches!(name, Some("zone" | "region"))
    };
    let labels = &node.metadata.labels;
    let is_there = |(key, zones): (&str, &str)| {
        let own = labels.get(key).or_else(|| labels.get(&key.replace("failure-domain.beta", "topology")));
        zones.split("__").any(|zone| Some(zone) == own)
    };
    let mut zones = volume.metadata.labels.pairs().filter(|(key, _)| is_zonal(key));
    allows(volume.spec.node_affinity.required.as_ref(), node)
        && (zones.all(is_there) || !labels.pairs().any(|(key, _)| is_zonal(key)))
}

pub(crate) fn is_control_plane(node: &Node) -> bool {
    node.metadata.labels.pairs().any(|(key, value)| {
        let role = key.strip_prefix("node-role.kubernetes.io/").or((key == "kubernetes.io/role").then_some(value));
        matches!(role, Some("master" | "control-plane" | "controlplane"))
    })
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct HostPort<'a> {
    pub number: i32,
    pub protocol: &'a str,
    address: &'a str,
}

impl HostPort<'_> {
    pub(crate) fn clashes(self, other: HostPort<'_>) -> bool {
        let is_any = |address| matches!(address, "" | "0.0.0.0");
        (self.number, self.protocol) == (other.number, other.protocol)
            && (self.address == other.address || is_any(self.address) || is_any(other.address))
    }
}

/// On the host's network every declared port is a host port, which a template does not spell out.
pub(crate) fn host_ports(spec: &PodSpec) -> impl Iterator<Item = HostPort<'_>> {
    spec.lasting_containers().flat_map(|container| &container.ports).filter_map(|port| {
        let number = if spec.host_network { port.container_port } else { port.host_port };
        (number > 0).then(|| HostPort { number, protocol: port.protocol(), address: &port.host_ip })
    })
}

/// The labels that a node must have to be selected by the pod and to reach the volumes. It may need others too.
pub(super) fn demanded_labels<'p>(spec: &'p PodSpec, volumes: &[&'p PersistentVolume]) -> Choices<'p> {
    let of_volumes = volumes.iter().filter_map(|volume| volume.spec.node_affinity.required.as_ref());
    let all = spec.required_affinity().into_iter().chain(of_volumes);
    let terms = all.filter_map(|required| required.node_selector_terms.iter().exactly_one().ok());
    terms.fold(Choices::of_labels(&spec.node_selector), |choices, term| choices.and(&term.match_expressions))
}

/// Terms are alternatives, so an empty list of them allows no node.
fn allows(required: Option<&NodeSelector>, node: &Node) -> bool {
    required.is_none_or(|required| required.node_selector_terms.iter().any(|term| term_allows(term, node)))
}

fn term_allows(term: &NodeSelectorTerm, node: &Node) -> bool {
    let names_node = |field: &Requirement| {
        field.key == "metadata.name"
            && field.values.len() == 1
            && matches!(field.operator.as_str(), "In" | "NotIn")
            && field.holds(Some(&node.metadata.name))
    };
    !(term.match_expressions.is_empty() && term.match_fields.is_empty())
        && term
            .match_expressions
            .iter()
            .all(|requirement| requirement.holds(node.metadata.labels.get(&requirement.key)))
        && term.match_fields.iter().all(names_node)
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
