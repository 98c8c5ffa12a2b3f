//! One `DoNotSchedule` constraint, as upstream's `PodTopologySpread` plugin filters by it.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::domains::{Domains, MIN_KEPT, Sizes};
use super::filters::Misfit;
use super::node_match::{repels, selects};
use super::{NewPod, Scheduler};
use crate::inventory::{Choices, fingerprint};
use crate::model::{Node, Pod, PodSpec, SpreadConstraint};

pub(super) struct Spread<'s> {
    constraint: &'s SpreadConstraint,
    counts_itself: bool,
    /// How many domains take part, whether or not the pod could run there.
    domains: usize,
    /// The matching pods, and a fingerprint of what they depend on.
    running: Arc<Domains<'s>>,
    question: u64,
    /// The number of pods in each domain where this attempt has freed or placed any.
    changed: HashMap<&'s str, usize>,
    sizes: Sizes,
}

impl<'s> Spread<'s> {
    pub(super) fn new<'a>(
        scheduler: &'s Scheduler<'a>,
        pod: NewPod<'s>,
        constraint: &'s SpreadConstraint,
        freed: &[&Pod],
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
        let domain_of = |other: &Pod, node: &'a Node| {
            let is_counted = other.metadata.namespace == pod.namespace
                && !other.metadata.is_terminating()
                && selector.is_some_and(|selector| selector.matches(&other.metadata.labels))
                && revision.iter().all(|(key, value)| other.metadata.labels.get(key) == Some(value));
            (is_counted && takes_part(node)).then(|| node.metadata.labels.get(&constraint.topology_key)).flatten()
        };
        let candidates = || {
            let of = |selector| scheduler.pods.candidates(Some(pod.namespace), &Choices::of(selector));
            selector.map(of).unwrap_or_default()
        };
        let question = fingerprint((question, &spec.node_name, pod.namespace, selector, &revision));
        let running = scheduler.domains(question, MIN_KEPT, candidates, domain_of);
        let sizes = running.sizes.clone();
        let mut spread = Self { constraint, counts_itself, domains, running, question, changed: HashMap::new(), sizes };
        for old in freed.iter().unique_by(|old| old.address()) {
            scheduler.node_of(old).and_then(|node| domain_of(old, node)).inspect(|domain| spread.count(domain, -1));
        }
        spread
    }

    /// All that it depends on, besides where pods are.
    pub(super) fn rules(&self) -> u64 {
        fingerprint((self.question, self.constraint.max_skew, self.constraint.min_domains, self.counts_itself))
    }

    pub(super) fn misfit(&self, node: &Node) -> Option<Misfit<'s>> {
        let Self { constraint, domains, .. } = *self;
        let has_too_few = usize::try_from(constraint.min_domains).is_ok_and(|wanted| domains < wanted);
        let number = |pods: usize| i32::try_from(pods).unwrap_or(i32::MAX);
        let least = if self.sizes.occupied >= domains && !has_too_few { number(self.sizes.least()) } else { 0 };
        let pods = node.metadata.labels.get(&constraint.topology_key).map(|domain| number(self.pods_in(domain)));
        let is_even = pods.is_some_and(|pods| pods + i32::from(self.counts_itself) - least <= constraint.max_skew);
        (!is_even).then_some(Misfit::Spread { constraint, pods, least, domains })
    }

    pub(super) fn place(&mut self, node: &'s Node) {
        if let Some(domain) = node.metadata.labels.get(&self.constraint.topology_key).filter(|_| self.counts_itself) {
            self.count(domain, 1);
        }
    }

    fn pods_in(&self, domain: &str) -> usize {
        self.changed.get(domain).copied().unwrap_or_else(|| self.running.count(domain))
    }

    fn count(&mut self, domain: &'s str, step: isize) {
        let before = self.pods_in(domain);
        let after = before.saturating_add_signed(step);
        self.sizes.change(before, after);
        self.changed.insert(domain, after);
    }
}

/// By default a tainted or cordoned node still makes its domain count.
pub(crate) fn takes_part(spec: &PodSpec, constraint: &SpreadConstraint, node: &Node) -> bool {
    spec.topology_spread_constraints.iter().all(|each| node.metadata.labels.has(&each.topology_key))
        && (constraint.node_affinity_policy == "Ignore" || selects(spec, node))
        && !(constraint.node_taints_policy == "Honor" && node.spec.taints.iter().any(|taint| repels(taint, spec)))
}
