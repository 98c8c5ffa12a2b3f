//! Finds what a selector picks without a pass over the namespace for each selector.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{ByLabel, Choices, Inventory, Workload};
use crate::model::{Kind, Labels, Object, Pod, Resource};

type Labelled<'a, T> = (T, &'a Labels);
/// The objects of a namespace, or with `None` of all.
type Scopes<'a, T> = HashMap<Option<String>, (Vec<Labelled<'a, T>>, ByLabel<'a>)>;

/// A namespace is indexed when it is first asked about, so a healthy cluster costs nothing.
pub(crate) struct LabelIndex<'a, T> {
    inventory: &'a Inventory,
    kinds: &'static [Kind],
    read: fn(&'a Object) -> Option<Labelled<'a, T>>,
    scopes: RefCell<Scopes<'a, T>>,
    /// What is not in the inventory, by namespace and once more under `None`.
    added: HashMap<Option<&'a str>, Vec<Labelled<'a, T>>>,
}

impl<'a> LabelIndex<'a, &'a Pod> {
    pub(crate) fn of_pods(inventory: &'a Inventory) -> Self {
        Self::new(inventory, &[Kind::Pod], |object| Pod::from_object(object).map(|pod| (pod, &pod.metadata.labels)))
    }
}

impl<'a> LabelIndex<'a, Workload<'a>> {
    /// Workloads, by the labels that they give their pods.
    pub(crate) fn of_templates(inventory: &'a Inventory) -> Self {
        Self::new(inventory, Kind::WORKLOADS, |object| {
            Workload::new(object).map(|workload| (workload, &workload.template.metadata.labels))
        })
    }
}

impl<'a, T: Copy> LabelIndex<'a, T> {
    fn new(inventory: &'a Inventory, kinds: &'static [Kind], read: fn(&'a Object) -> Option<Labelled<'a, T>>) -> Self {
        Self { inventory, kinds, read, scopes: RefCell::default(), added: HashMap::new() }
    }

    pub(crate) fn add(&mut self, namespace: &'a str, item: T, labels: &'a Labels) {
        for scope in [Some(namespace), None] {
            self.added.entry(scope).or_default().push((item, labels));
            if let Some((all, by_label)) = self.scopes.get_mut().get_mut(&scope.map(str::to_owned)) {
                all.push((item, labels));
                by_label.push(labels);
            }
        }
    }

    /// Those that have all the labels.
    pub(crate) fn matching(&self, namespace: &str, wanted: &Labels) -> Vec<T> {
        self.search(Some(namespace), &Choices::of_labels(wanted), |labels| labels.includes(wanted))
    }

    /// Those that may match, in one namespace or in all.
    pub(crate) fn candidates(&self, namespace: Option<&str>, choices: &Choices<'_>) -> Vec<T> {
        self.search(namespace, choices, |_| true)
    }

    fn search(&self, namespace: Option<&str>, choices: &Choices<'_>, matches: impl Fn(&Labels) -> bool) -> Vec<T> {
        let mut scopes = self.scopes.borrow_mut();
        let (all, by_label) = scopes.entry(namespace.map(str::to_owned)).or_insert_with(|| {
            let inventory = self.inventory;
            let of_kind =
                |kind: &Kind| namespace.map_or(inventory.of_kind(*kind), |name| inventory.of_kind_in(*kind, name));
            let mut all: Vec<_> = self.kinds.iter().flat_map(of_kind).filter_map(self.read).collect();
            all.extend(self.added.get(&namespace).into_iter().flatten());
            let by_label = all.iter().map(|(_, labels)| *labels).collect();
            (all, by_label)
        });
        let candidates = by_label.candidates(choices).map(|position| all[position]);
        candidates.filter(|(_, labels)| matches(labels)).map(|(item, _)| item).collect()
    }
}

#[test]
fn picks_what_a_pass_over_every_pod_picks() {
    use serde_json::json;

    use crate::inventory::{Builder, Wanted, samples};
    use crate::model::LabelSelector;

    let (random, mut builder) = (&mut fastrand::Rng::with_seed(1), Builder::new(&Wanted::default()));
    for name in 0..60 {
        let (namespace, labels) = (samples::word(random, &["shop", "other"]), samples::labels(random, 3));
        let metadata = json!({"namespace": namespace, "name": name.to_string(), "labels": labels});
        builder.add(Kind::Pod.read(json!({"metadata": metadata})).unwrap());
    }
    let inventory = builder.finish();
    let index = LabelIndex::of_pods(&inventory);
    for namespace in [Some("shop"), None].into_iter().cycle().take(400) {
        let selector: LabelSelector = serde_json::from_value(samples::selector(random)).unwrap();
        let found = index.search(namespace, &Choices::of(&selector), |labels| selector.matches(labels));
        let all = inventory.all::<Pod>().filter(|pod| namespace.is_none_or(|name| pod.metadata.namespace == name));
        assert_eq!(found, all.filter(|pod| selector.matches(&pod.metadata.labels)).collect::<Vec<_>>());
    }
}
