//! Finds what a selector picks without a pass over the namespace for each selector.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::{Inventory, Workload};
use crate::model::{Kind, LabelSelector, Labels, Pod};

pub(super) type Pair<'a> = (&'a str, &'a str);
type ByLabel<'a, T> = HashMap<Pair<'a>, Vec<(T, &'a Labels)>>;

/// A namespace is indexed when it is first asked about, so a healthy cluster costs nothing.
pub(crate) struct LabelIndex<'a, T> {
    inventory: &'a Inventory,
    list: fn(&'a Inventory, &str) -> Vec<(T, &'a Labels)>,
    namespaces: RefCell<HashMap<String, ByLabel<'a, T>>>,
    /// By namespace: what is not in the inventory.
    added: HashMap<&'a str, Vec<(T, &'a Labels)>>,
}

impl<'a> LabelIndex<'a, &'a Pod> {
    pub(crate) fn of_pods(inventory: &'a Inventory) -> Self {
        Self::new(inventory, |inventory, namespace| {
            inventory.in_namespace::<Pod>(namespace).map(|pod| (pod, &pod.metadata.labels)).collect()
        })
    }

    /// The namespaces that have pods.
    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &str> {
        let (inventory, mut pods) = (self.inventory, self.inventory.of_kind(Kind::Pod));
        std::iter::from_fn(move || {
            let namespace = pods.first()?.metadata().namespace.as_str();
            pods = &pods[inventory.of_kind_in(Kind::Pod, namespace).len()..];
            Some(namespace)
        })
    }
}

impl<'a> LabelIndex<'a, Workload<'a>> {
    /// Workloads, by the labels that they give their pods.
    pub(crate) fn of_templates(inventory: &'a Inventory) -> Self {
        Self::new(inventory, |inventory, namespace| {
            let objects = Kind::WORKLOADS.iter().flat_map(|kind| inventory.of_kind_in(*kind, namespace));
            objects.filter_map(Workload::new).map(|workload| (workload, &workload.template.metadata.labels)).collect()
        })
    }
}

impl<'a, T: Copy> LabelIndex<'a, T> {
    fn new(inventory: &'a Inventory, list: fn(&'a Inventory, &str) -> Vec<(T, &'a Labels)>) -> Self {
        Self { inventory, list, namespaces: RefCell::default(), added: HashMap::new() }
    }

    pub(crate) fn add(&mut self, namespace: &'a str, item: T, labels: &'a Labels) {
        self.added.entry(namespace).or_default().push((item, labels));
        if let Some(by_label) = self.namespaces.get_mut().get_mut(namespace) {
            labels.pairs().for_each(|label| by_label.entry(label).or_default().push((item, labels)));
        }
    }

    /// Those that have all the labels.
    pub(crate) fn matching(&self, namespace: &str, wanted: &Labels) -> Vec<T> {
        self.search(namespace, wanted.pairs().map(|label| vec![label]), |labels| labels.includes(wanted))
    }

    pub(crate) fn selected(&self, namespace: &str, selector: &LabelSelector) -> Vec<T> {
        self.search(namespace, choices(selector), |labels| selector.matches(labels))
    }

    /// A match has one label out of each choice, so only the holders of the rarest choice are tested.
    fn search<'q>(
        &self,
        namespace: &str,
        choices: impl Iterator<Item = Vec<Pair<'q>>>,
        matches: impl Fn(&Labels) -> bool,
    ) -> Vec<T> {
        let all = || {
            let mut all = (self.list)(self.inventory, namespace);
            all.extend(self.added.get(namespace).into_iter().flatten());
            all
        };
        let mut namespaces = self.namespaces.borrow_mut();
        let by_label: &HashMap<Pair<'_>, _> = namespaces.entry(namespace.to_owned()).or_insert_with(|| {
            all().into_iter().flat_map(|entry| entry.1.pairs().map(move |label| (label, entry))).into_group_map()
        });
        let holders = choices.map(|choice| choice.iter().filter_map(|label| by_label.get(label)).collect_vec());
        let rarest = holders.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let candidates = rarest.map_or_else(all, |lists| lists.into_iter().flatten().copied().collect());
        candidates.into_iter().filter(|(_, labels)| matches(labels)).map(|(item, _)| item).collect()
    }
}

/// What the selector matches has one label out of each of these.
pub(crate) fn choices(selector: &LabelSelector) -> impl Iterator<Item = Vec<Pair<'_>>> {
    let listing = selector.match_expressions.iter().filter(|requirement| requirement.operator == "In");
    let listed = listing.map(|each| each.values.iter().map(|value| (&*each.key, &**value)).unique().collect());
    selector.match_labels.pairs().map(|label| vec![label]).chain(listed)
}

#[test]
fn picks_what_a_pass_over_every_pod_picks() {
    use serde_json::json;

    use crate::inventory::{Builder, Wanted};

    let mut random = fastrand::Rng::with_seed(1);
    let mut word = |words: &[&'static str]| *random.choice(words).unwrap();
    let (keys, values) = (["a", "b", "c"], ["1", "2", "3"]);
    let mut builder = Builder::new(&Wanted::default());
    for name in 0..60 {
        let labels = json!({word(&keys): word(&values), word(&keys): word(&values)});
        let metadata = json!({"namespace": word(&["shop", "other"]), "name": name.to_string(), "labels": labels});
        builder.add(Kind::Pod.read(json!({"metadata": metadata})).unwrap());
    }
    let inventory = builder.finish();
    for _ in 0..300 {
        let test =
            json!({"key": word(&keys), "operator": word(&["In", "NotIn"]), "values": [word(&values), word(&values)]});
        let mut selector = json!({"matchLabels": {word(&keys): word(&values)}, "matchExpressions": [test]});
        selector[word(&["matchLabels", "matchExpressions", "neither"])] = json!(null);
        let selector: LabelSelector = serde_json::from_value(selector).unwrap();
        let found = LabelIndex::of_pods(&inventory).selected("shop", &selector);
        let expected = inventory.in_namespace::<Pod>("shop").filter(|pod| selector.matches(&pod.metadata.labels));
        assert_eq!(found.into_iter().sorted_by_key(|pod| &pod.metadata.name).collect_vec(), expected.collect_vec());
    }
}
