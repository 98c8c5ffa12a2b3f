//! Required pod affinity and anti-affinity, as upstream's `InterPodAffinity` plugin filters by them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::domains::{Domains, MIN_KEPT};
use super::filters::Misfit;
use super::{Freed, NewPod, Scheduler};
use crate::inventory::{Choices, Inventory, SelectorIndex, fingerprint};
use crate::model::{Labels, Namespace, Node, Pod, PodAffinityTerm};

/// A term that forbids more domains is looked up for each node, and not copied for each pod.
const MAX_COPIED: usize = 16;

/// The anti-affinity of running pods, which keeps new ones away too.
#[derive(Default)]
pub(super) struct AntiAffinityIndex<'a> {
    /// Each term, with the pods that mean the same by it.
    groups: Vec<(&'a PodAffinityTerm, Vec<&'a Pod>)>,
    /// Their positions, by [`meaning`].
    numbers: HashMap<u64, usize>,
    index: SelectorIndex<'a>,
}

impl<'a> AntiAffinityIndex<'a> {
    pub(super) fn add(&mut self, pod: &'a Pod) {
        for term in &pod.spec.affinity.pod_anti_affinity.required {
            let Some(selector) = &term.label_selector else { continue };
            let number = *self.numbers.entry(meaning(term, pod.into())).or_insert_with(|| {
                for namespace in scopes(term, pod.into()) {
                    self.index.add(self.groups.len(), namespace, &Choices::of(selector));
                }
                self.groups.push((term, Vec::new()));
                self.groups.len() - 1
            });
            let pods = &mut self.groups[number].1;
            if pods.last().is_none_or(|last| !std::ptr::eq(*last, pod)) {
                pods.push(pod);
            }
        }
    }
}

/// A term of anti-affinity that bears on the new pod.
#[derive(Clone, Copy)]
struct Rule<'s> {
    term: &'s PodAffinityTerm,
    is_own: bool,
    /// Where several forbid a domain, the lowest is named.
    rank: usize,
}

/// The topology domains that one new pod must, and must not, be in.
pub(super) struct InterPod<'s> {
    /// A fingerprint of all that it depends on, besides where pods are.
    pub rules: u64,
    affinity: &'s [PodAffinityTerm],
    /// For each term of the affinity, the pods that meet all of them.
    companions: Vec<Arc<Domains<'s>>>,
    /// The topology keys and values where a copy of the pod has joined those.
    joined: HashSet<(&'s str, &'s str)>,
    has_companions: bool,
    is_own_companion: bool,
    /// By topology key and value, each with the pod that is there.
    forbidden: BTreeMap<&'s str, HashMap<&'s str, (Rule<'s>, Option<&'s Pod>)>>,
    widely_forbidden: Vec<(Rule<'s>, Arc<Domains<'s>>)>,
    /// The terms by which copies of the pod keep apart.
    against_itself: Vec<&'s PodAffinityTerm>,
}

impl<'s> InterPod<'s> {
    pub(super) fn new(scheduler: &'s Scheduler<'_>, pod: NewPod<'s>, freed: &Freed) -> Self {
        let (inventory, rules, running) = (scheduler.inventory, &pod.spec.affinity, &scheduler.anti_affinities);
        let (affinity, anti_affinity) = (&rules.pod_affinity.required, &rules.pod_anti_affinity.required);
        let theirs = running.index.candidates(pod.namespace, pod.labels).filter(|number| {
            let (term, pods) = &running.groups[*number];
            selects(inventory, term, pods[0].into(), pod)
        });
        let theirs = theirs.collect_vec();
        let companions =
            affinity.iter().map(|term| scheduler.selected(affinity, pod, &term.topology_key)).collect_vec();
        let is_own_companion = affinity.iter().all(|term| selects(inventory, term, pod, pod));
        let against_itself = anti_affinity.iter().filter(|term| selects(inventory, term, pod, pod)).collect_vec();
        let meanings = [affinity, anti_affinity].map(|terms| terms.iter().map(|term| meaning(term, pod)).collect_vec());
        let mut this = Self {
            rules: fingerprint((meanings, &theirs, is_own_companion, &against_itself)),
            affinity,
            has_companions: companions.iter().any(|domains| domains.firsts(freed).next().is_some()),
            companions,
            joined: HashSet::new(),
            is_own_companion,
            forbidden: BTreeMap::new(),
            widely_forbidden: Vec::new(),
            against_itself,
        };
        let own = anti_affinity
            .iter()
            .map(|term| (term, true, scheduler.selected(std::slice::from_ref(term), pod, &term.topology_key)));
        let theirs = theirs.into_iter().map(|number| (running.groups[number].0, false, scheduler.holders(number)));
        for (rank, (term, is_own, domains)) in own.chain(theirs).enumerate() {
            let rule = Rule { term, is_own, rank };
            if domains.sizes.occupied <= MAX_COPIED {
                domains.firsts(freed).for_each(|(domain, holder)| this.forbid(domain, rule, Some(holder)));
            } else if domains.firsts(freed).next().is_some() {
                this.widely_forbidden.push((rule, domains));
            }
        }
        this
    }

    /// Whether other pods have no say in where it runs.
    pub(super) fn is_empty(&self) -> bool {
        self.affinity.is_empty() && self.forbidden.is_empty() && self.widely_forbidden.is_empty()
    }

    pub(super) fn misfits(&self, node: &'s Node, freed: &Freed) -> impl Iterator<Item = Misfit<'s>> + use<'s> {
        let (labels, exists_elsewhere) = (&node.metadata.labels, self.has_companions);
        // The first of a group of pods that seek each other may start anywhere.
        let is_first = !self.has_companions && self.is_own_companion;
        let unmet = self.affinity.iter().zip(&self.companions).find(|(term, domains)| {
            !labels.get(&term.topology_key).is_some_and(|value| {
                is_first
                    || domains.first_in(value, freed).is_some()
                    || self.joined.contains(&(&term.topology_key, value))
            })
        });
        let listed = self.forbidden.iter().find_map(|(key, domains)| domains.get(labels.get(key)?)).copied();
        let others = self.widely_forbidden.iter().filter_map(|(rule, domains)| {
            Some((*rule, Some(domains.first_in(labels.get(&rule.term.topology_key)?, freed)?)))
        });
        let clash = others.chain(listed).min_by_key(|(rule, _)| (&rule.term.topology_key, rule.rank));
        let clash = clash.map(|(Rule { term, is_own, .. }, holder)| Misfit::AntiAffinity { term, holder, is_own });
        clash.into_iter().chain(unmet.map(|(term, _)| Misfit::Affinity { term, exists_elsewhere }))
    }

    pub(super) fn place(&mut self, node: &'s Node) {
        let labels = &node.metadata.labels;
        if self.is_own_companion {
            let keys = self.affinity.iter().map(|term| term.topology_key.as_str());
            self.joined.extend(keys.filter_map(|key| Some((key, labels.get(key)?))));
            self.has_companions |= !self.joined.is_empty();
        }
        for term in self.against_itself.clone() {
            let rule = Rule { term, is_own: true, rank: usize::MAX };
            labels.get(&term.topology_key).inspect(|domain| self.forbid(domain, rule, None));
        }
    }

    fn forbid(&mut self, domain: &'s str, rule: Rule<'s>, holder: Option<&'s Pod>) {
        self.forbidden.entry(&rule.term.topology_key).or_default().entry(domain).or_insert((rule, holder));
    }
}

impl<'a> Scheduler<'a> {
    /// The pods that all these terms of `owner` select, by the values of the key.
    fn selected(&self, terms: &[PodAffinityTerm], owner: NewPod<'_>, key: &str) -> Arc<Domains<'a>> {
        let question = fingerprint((terms.iter().map(|term| meaning(term, owner)).collect_vec(), key));
        let candidates = || {
            let Some(choices) = terms[0].label_selector.as_ref().map(Choices::of) else { return Vec::new() };
            scopes(&terms[0], owner).into_iter().flat_map(|scope| self.pods.candidates(scope, &choices)).collect()
        };
        self.domains(question, MIN_KEPT, candidates, |other, node| {
            terms.iter().all(|term| selects(self.inventory, term, owner, other.into())).then_some(())?;
            node.metadata.labels.get(key)
        })
    }

    /// The pods that have the anti-affinity of this number.
    fn holders(&self, number: usize) -> Arc<Domains<'a>> {
        let (term, pods) = &self.anti_affinities.groups[number];
        let domain_of = |other: &Pod, node: &'a Node| {
            let has_it = other.spec.affinity.pod_anti_affinity.required.contains(term)
                && context(term, other.into()).eq(context(term, pods[0].into()));
            node.metadata.labels.get(&term.topology_key).filter(|_| has_it)
        };
        // Where each tenant keeps all others away, every new pod asks this of every tenant.
        self.domains(fingerprint(number), 0, || pods.clone(), domain_of)
    }
}

fn is_local(term: &PodAffinityTerm) -> bool {
    term.namespaces.is_empty() && term.namespace_selector.is_none()
}

/// The namespaces in which a term of `owner` looks. `None` stands for all.
fn scopes<'p>(term: &'p PodAffinityTerm, owner: NewPod<'p>) -> Vec<Option<&'p str>> {
    if term.namespace_selector.is_some() {
        return vec![None];
    }
    let listed = term.namespaces.iter().map(String::as_str).chain(is_local(term).then_some(owner.namespace));
    listed.unique().map(Some).collect()
}

/// What a term takes from the pod that has it.
fn context<'p>(term: &'p PodAffinityTerm, owner: NewPod<'p>) -> impl Iterator<Item = Option<&'p str>> {
    let keys = term.match_label_keys.iter().chain(&term.mismatch_label_keys);
    keys.map(|key| owner.labels.get(key)).chain([is_local(term).then_some(owner.namespace)])
}

/// Terms with the same fingerprint select the same pods.
fn meaning(term: &PodAffinityTerm, owner: NewPod<'_>) -> u64 {
    fingerprint((term, context(term, owner).collect_vec()))
}

pub(super) fn selects(inventory: &Inventory, term: &PodAffinityTerm, owner: NewPod<'_>, other: NewPod<'_>) -> bool {
    let by_labels = || {
        let (none, namespace) = (Labels::default(), inventory.get::<Namespace>("", other.namespace));
        let labels = namespace.map_or(&none, |namespace| &namespace.metadata.labels);
        term.namespace_selector.as_ref().is_some_and(|selector| selector.matches(labels))
    };
    // The API server merges these keys into a pod's selector; a template still has them apart.
    let compare = |key: &String| owner.labels.get(key).map(|own| other.labels.get(key) == Some(own));
    term.label_selector.as_ref().is_some_and(|selector| selector.matches(other.labels))
        && term.match_label_keys.iter().filter_map(compare).all(|is_equal| is_equal)
        && term.mismatch_label_keys.iter().filter_map(compare).all(|is_equal| !is_equal)
        && if is_local(term) {
            owner.namespace == other.namespace
        } else {
            term.namespaces.iter().any(|name| name == other.namespace) || by_labels()
        }
}
