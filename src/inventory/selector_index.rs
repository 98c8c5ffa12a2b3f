//! Finds the selectors that pick an object, without trying every selector of its namespace.

use std::collections::HashMap;

use itertools::Itertools;

use super::label_index::Pair;
use crate::model::Labels;

/// Each selector is filed under the rarest of its choices, or under `None` if it demands no label's value.
pub(crate) struct SelectorIndex<'a, T>(HashMap<(&'a str, Option<Pair<'a>>), Vec<T>>);

impl<'a, T: Copy> SelectorIndex<'a, T> {
    /// Takes each selector's namespace and its choices: a match has one label out of each.
    pub(crate) fn new(selectors: &[(T, &'a str, Vec<Vec<Pair<'a>>>)]) -> Self {
        let uses = selectors.iter().flat_map(|(_, at, choices)| choices.iter().flatten().map(|label| (*at, *label)));
        let uses = uses.counts();
        let filed = selectors.iter().flat_map(|(item, at, choices)| {
            let rarest =
                choices.iter().min_by_key(|choice| choice.iter().map(|label| uses[&(*at, *label)]).sum::<usize>());
            let labels = rarest.into_iter().flatten().copied().map(Some).chain(rarest.is_none().then_some(None));
            labels.map(|label| ((*at, label), *item))
        });
        Self(filed.into_group_map())
    }

    /// Those that may pick the labels, each once.
    pub(crate) fn candidates(&self, namespace: &'a str, labels: &'a Labels) -> impl Iterator<Item = T> {
        let keys = labels.pairs().map(Some).chain([None]);
        keys.filter_map(move |label| self.0.get(&(namespace, label))).flatten().copied()
    }
}
