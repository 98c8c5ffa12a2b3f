//! Where the pods of one selector are, by topology domain. Many pods share a selector, so the answer for a large one is
//! kept, and brought up to date as pods move.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::{Freed, Scheduler};
use crate::model::{Node, Pod};

/// For a question that may never come again, an answer that takes a look at fewer pods is not worth keeping.
pub(super) const MIN_KEPT: usize = 32;
/// In pointers, of which a domain takes about ten. Beyond that, all answers are forgotten.
const MAX_SIZE: usize = 4_000_000;

#[derive(Clone, Default)]
pub(super) struct Domains<'a> {
    /// The domains that have any, each in the order of [`rank`].
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    pub sizes: Sizes,
}

/// How many domains have each number of pods. Those with none are left out.
#[derive(Clone, Default)]
pub(super) struct Sizes {
    domains_by_pods: BTreeMap<usize, usize>,
    pub occupied: usize,
}

#[derive(Default)]
pub(super) struct Known<'a> {
    answers: HashMap<u64, Answer<'a>>,
    size: usize,
}

struct Answer<'a> {
    domains: Arc<Domains<'a>>,
    /// How many moves it has seen.
    moves: usize,
    /// How many pods it took a look at.
    cost: usize,
}

impl Sizes {
    /// One domain has gone from one number of pods to another.
    pub(super) fn change(&mut self, before: usize, after: usize) {
        if let Some(domains) = self.domains_by_pods.remove(&before).filter(|domains| *domains > 1) {
            self.domains_by_pods.insert(before, domains - 1);
        }
        if after > 0 {
            *self.domains_by_pods.entry(after).or_default() += 1;
        }
        self.occupied = self.occupied + usize::from(after > 0) - usize::from(before > 0);
    }

    pub(super) fn least(&self) -> usize {
        self.domains_by_pods.keys().next().copied().unwrap_or(0)
    }
}

impl<'a> Domains<'a> {
    fn new(pods: impl Iterator<Item = (&'a str, &'a Pod)>) -> Self {
        let mut sizes = Sizes::default();
        let sorted = pods.into_group_map().into_iter().update(|(_, pods)| pods.sort_by_key(|pod| rank(pod)));
        Self { pods: sorted.inspect(|(_, pods)| sizes.change(0, pods.len())).collect(), sizes }
    }

    pub(super) fn count(&self, domain: &str) -> usize {
        self.pods.get(domain).map_or(0, Vec::len)
    }

    pub(super) fn first_in(&self, domain: &str, freed: &Freed) -> Option<&'a Pod> {
        self.pods.get(domain)?.iter().copied().find(|pod| !freed.has(pod))
    }

    /// Each domain that has a pod, with its first; in no order.
    pub(super) fn firsts(&self, freed: &Freed) -> impl Iterator<Item = (&'a str, &'a Pod)> {
        self.pods.keys().filter_map(|domain| Some((*domain, self.first_in(domain, freed)?)))
    }

    fn set(&mut self, domain: &'a str, pod: &'a Pod, is_there: bool) {
        let pods = self.pods.entry(domain).or_default();
        let before = pods.len();
        match pods.binary_search_by_key(&rank(pod), |other| rank(other)) {
            Ok(position) if !is_there => _ = pods.remove(position),
            Err(position) if is_there => pods.insert(position, pod),
            _ => {}
        }
        self.sizes.change(before, pods.len());
        if pods.is_empty() {
            self.pods.remove(domain);
        }
    }
}

/// A finding names the first pod, which had better be one that runs already.
fn rank(pod: &Pod) -> (bool, &str, &str, usize) {
    (pod.is_manifest(), &pod.metadata.namespace, &pod.metadata.name, pod.address())
}

impl<'a> Scheduler<'a> {
    /// `domain_of` says in which domain a pod on a node counts, if in any, and `question` is a fingerprint of all that
    /// this depends on. Every pod that counts is once among the `candidates`. The answer is kept if there are at least
    /// `min_kept` of those.
    pub(super) fn domains(
        &self,
        question: u64,
        min_kept: usize,
        candidates: impl FnOnce() -> Vec<&'a Pod>,
        domain_of: impl Fn(&Pod, &'a Node) -> Option<&'a str>,
    ) -> Arc<Domains<'a>> {
        let (mut known, moves) = (self.known_domains.borrow_mut(), &self.bindings.moves);
        if let Some(answer) = known.answers.get_mut(&question).filter(|each| moves.len() - each.moves <= each.cost) {
            for &(pod, position, is_there) in &moves[answer.moves..] {
                if let Some(domain) = domain_of(pod, self.nodes[position].node) {
                    Arc::make_mut(&mut answer.domains).set(domain, pod, is_there);
                }
            }
            answer.moves = moves.len();
            return Arc::clone(&answer.domains);
        }
        let candidates = candidates();
        let counted = candidates.iter().filter_map(|pod| Some((domain_of(pod, self.node_of(pod)?)?, *pod)));
        let (domains, cost) = (Arc::new(Domains::new(counted)), candidates.len());
        if cost >= min_kept {
            if known.size > MAX_SIZE {
                *known = Known::default();
            }
            known.size += cost + 10 * domains.sizes.occupied;
            known.answers.insert(question, Answer { domains: Arc::clone(&domains), moves: moves.len(), cost });
        }
        domains
    }
}
