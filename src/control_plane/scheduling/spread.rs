//! One `DoNotSchedule` constraint, as upstream's `PodTopologySpread` plugin filters by it.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::filters::Misfit;
use super::node_match::{repels, selects};
use super::{Freed, NewPod, Scheduler};
use crate::inventory::fingerprint;
use crate::model::{Node, PodSpec, SpreadConstraint};

pub(super) struct Spread<'s> {
    constraint: &'s SpreadConstraint,
    counts_itself: bool,
    /// How many domains take part, whether or not the pod could run there.
    domains: usize,
    /// The matching pods in each domain that has any.
    pods: HashMap<&'s str, i32>,
    /// How many of those domains have each number of pods.
    domains_by_pods: BTreeMap<i32, usize>,
}

impl<'s> Spread<'s> {
    pub(super) fn new(
        scheduler: &'s Scheduler<'_>,
        pod: NewPod<'s>,
        constraint: &'s SpreadConstraint,
        freed: &Freed,
    ) -> Self {
        let spec = pod.spec;
        let keys = spec.topology_spread_constraints.iter().map(|each| &each.topology_key).collect_vec();
        let tolerations = (constraint.node_taints_policy == "Honor").then_some(&spec.tolerations);
        let away = tolerations.and(scheduler.bindings.away);
        let takes_part =
            |node: &Node| takes_part(spec, constraint, node) && !(away.is_some() && scheduler.is_away_for(spec, node));
        let policy = (&constraint.topology_key, &constraint.node_affinity_policy, tolerations, away);
        let question = fingerprint((policy, keys, &spec.node_selector, spec.required_affinity()));
        let domains = *scheduler.domain_counts.borrow_mut().entry(question).or_insert_with(|| {
            let nodes = scheduler.nodes.iter().map(|info| info.node).filter(|node| takes_part(node));
            nodes.map(|node| node.metadata.labels.get(&constraint.topology_key)).unique().count()
        });
        let revision =
            constraint.match_label_keys.iter().filter_map(|key| Some((key, pod.labels.get(key)?))).collect_vec();
        // Unlike anywhere else, an empty selector counts no pod here.
        let selector = constraint.label_selector.as_ref().filter(|selector| {
            !(selector.match_labels.is_empty() && selector.match_expressions.is_empty() && revision.is_empty())
        });
        let counts_itself = selector.is_some_and(|selector| selector.matches(pod.labels));
        let mut spread =
            Self { constraint, counts_itself, domains, pods: HashMap::new(), domains_by_pods: BTreeMap::new() };
        for other in selector.into_iter().flat_map(|selector| scheduler.pods.selected(pod.namespace, selector)) {
            let is_counted = !other.metadata.is_terminating()
                && !freed.has(other)
                && revision.iter().all(|(key, value)| other.metadata.labels.get(key) == Some(value));
            let node = scheduler.node_of(other).filter(|node| is_counted && takes_part(node));
            node.inspect(|node| spread.count(node));
        }
        spread
    }

    pub(super) fn misfit(&self, node: &Node) -> Option<Misfit<'s>> {
        let Self { constraint, domains, .. } = *self;
        let has_too_few = usize::try_from(constraint.min_domains).is_ok_and(|wanted| domains < wanted);
        let least = self.domains_by_pods.keys().next().filter(|_| self.pods.len() >= domains && !has_too_few);
        let least = least.copied().unwrap_or(0);
        let domain = node.metadata.labels.get(&constraint.topology_key);
        let pods = domain.map(|domain| self.pods.get(domain).copied().unwrap_or(0));
        let is_even = pods.is_some_and(|pods| pods + i32::from(self.counts_itself) - least <= constraint.max_skew);
        (!is_even).then_some(Misfit::Spread { constraint, pods, least, domains })
    }

    pub(super) fn place(&mut self, node: &'s Node) {
        if self.counts_itself {
            self.count(node);
        }
    }

    fn count(&mut self, node: &'s Node) {
        let Some(domain) = node.metadata.labels.get(&self.constraint.topology_key) else { return };
        let pods = self.pods.entry(domain).or_default();
        if let Some(others) = self.domains_by_pods.remove(pods).filter(|domains| *domains > 1) {
            self.domains_by_pods.insert(*pods, others - 1);
        }
        *pods += 1;
        *self.domains_by_pods.entry(*pods).or_default() += 1;
    }
}

/// By default a tainted or cordoned node still makes its domain count.
pub(crate) fn takes_part(spec: &PodSpec, constraint: &SpreadConstraint, node: &Node) -> bool {
    spec.topology_spread_constraints.iter().all(|each| node.metadata.labels.has(&each.topology_key))
        && (constraint.node_affinity_policy == "Ignore" || selects(spec, node))
        && !(constraint.node_taints_policy == "Honor" && node.spec.taints.iter().any(|taint| repels(taint, spec)))
}
