//! Finds the selectors that pick an object, without trying every selector of its namespace.

use std::collections::HashMap;

use itertools::Itertools;

use super::by_label::{Choices, Wanted, offers};
use crate::model::Labels;

/// The numbers of selectors, under the labels of one of their choices, or under `None` if they demand no label.
type Filed<'a> = HashMap<Option<Wanted<'a>>, Vec<usize>>;

/// Knows each selector by a number. Callers give equal selectors one number, so that they are tested once.
#[derive(Default)]
pub(crate) struct SelectorIndex<'a>(HashMap<Option<&'a str>, Filed<'a>>);

impl<'a> SelectorIndex<'a> {
    /// Numbers must ascend. Without a namespace, the selector looks at all.
    pub(crate) fn add(&mut self, number: usize, namespace: Option<&'a str>, choices: &Choices<'a>) {
        let filed = self.0.entry(namespace).or_default();
        // Charts repeat labels such as `managed-by` in every selector, so the rarest so far is the best key.
        let uses = |label: &Wanted<'a>| filed.get(&Some(*label)).map_or(0, Vec::len);
        let rarest = choices.0.iter().min_by_key(|choice| choice.iter().map(uses).sum::<usize>());
        for label in rarest.into_iter().flatten().copied().map(Some).chain(rarest.is_none().then_some(None)) {
            filed.entry(label).or_default().push(number);
        }
    }

    /// Those that may pick the labels, each once and in ascending order.
    pub(crate) fn candidates<'s>(
        &'s self,
        namespace: &'s str,
        labels: &'s Labels,
    ) -> impl Iterator<Item = usize> + use<'s> {
        let scopes: &'s HashMap<Option<&'s str>, Filed<'s>> = &self.0;
        let scopes = [Some(namespace), None].into_iter().filter_map(|scope| scopes.get(&scope));
        let lists = scopes.flat_map(|filed| offers(labels).map(Some).chain([None]).filter_map(|key| filed.get(&key)));
        lists.kmerge().dedup().copied()
    }
}

#[test]
fn finds_what_a_pass_over_every_selector_finds() {
    use super::samples;
    use crate::model::LabelSelector;

    let random = &mut fastrand::Rng::with_seed(1);
    let scopes = [Some("shop"), Some("other"), None].into_iter().cycle().take(150);
    let all: Vec<(_, LabelSelector)> =
        scopes.map(|scope| (scope, serde_json::from_value(samples::selector(random)).unwrap())).collect();
    let mut index = SelectorIndex::default();
    for (number, (scope, selector)) in all.iter().enumerate() {
        index.add(number, *scope, &Choices::of(selector));
    }
    for _ in 0..200 {
        let labels: Labels = serde_json::from_value(samples::labels(random, 3)).unwrap();
        let found = index.candidates("shop", &labels).filter(|number| all[*number].1.matches(&labels));
        let expected = all.iter().positions(|(scope, selector)| *scope != Some("other") && selector.matches(&labels));
        assert_eq!(found.collect_vec(), expected.collect_vec());
    }
}
