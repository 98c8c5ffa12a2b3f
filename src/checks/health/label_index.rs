//! Finds what a selector picks without a pass over the namespace for each selector.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::checks::kit::prelude::*;
use crate::inventory::Inventory;

type ByLabel<'a, T> = HashMap<(&'a str, &'a str), Vec<(T, &'a Labels)>>;

/// A namespace is indexed when it is first asked about, so a healthy cluster costs nothing.
pub struct LabelIndex<'a, T> {
    inventory: &'a Inventory,
    list: fn(&'a Inventory, &str) -> Vec<(T, &'a Labels)>,
    namespaces: RefCell<HashMap<&'a str, ByLabel<'a, T>>>,
}

impl<'a> LabelIndex<'a, &'a Pod> {
    pub fn of_pods(inventory: &'a Inventory) -> Self {
        Self::new(inventory, |inventory, namespace| {
            inventory.in_namespace::<Pod>(namespace).map(|pod| (pod, &pod.metadata.labels)).collect()
        })
    }
}

impl<'a> LabelIndex<'a, Workload<'a>> {
    /// Workloads, by the labels that they give their pods.
    pub fn of_templates(inventory: &'a Inventory) -> Self {
        Self::new(inventory, |inventory, namespace| {
            let objects = Kind::WORKLOADS.iter().flat_map(|kind| inventory.of_kind_in(*kind, namespace));
            objects.filter_map(Workload::new).map(|workload| (workload, &workload.template.metadata.labels)).collect()
        })
    }
}

impl<'a, T: Copy> LabelIndex<'a, T> {
    fn new(inventory: &'a Inventory, list: fn(&'a Inventory, &str) -> Vec<(T, &'a Labels)>) -> Self {
        Self { inventory, list, namespaces: RefCell::default() }
    }

    /// Those that have all the labels.
    pub fn matching(&self, namespace: &'a str, wanted: &'a Labels) -> Vec<T> {
        if wanted.is_empty() {
            return (self.list)(self.inventory, namespace).into_iter().map(|(item, _)| item).collect();
        }
        let mut namespaces = self.namespaces.borrow_mut();
        let by_label = namespaces.entry(namespace).or_insert_with(|| {
            let mut by_label = ByLabel::new();
            for (item, labels) in (self.list)(self.inventory, namespace) {
                labels.pairs().for_each(|label| by_label.entry(label).or_default().push((item, labels)));
            }
            by_label
        });
        let holders = wanted.pairs().map(|label| by_label.get(&label).map_or(&[][..], Vec::as_slice));
        let fewest = holders.min_by_key(|holders| holders.len()).unwrap_or_default();
        fewest.iter().filter(|(_, labels)| labels.includes(wanted)).map(|(item, _)| *item).collect()
    }
}
