//! Which of a list of objects have each label, so that a selector is tested only on those that it may pick.

use std::collections::HashMap;

use itertools::{Either, Itertools};

use crate::model::{LabelSelector, Labels, Requirement};

/// A label's key, with its value unless any will do.
pub(super) type Wanted<'a> = (&'a str, Option<&'a str>);

/// What a selector demands: a match has one label out of each of these lists.
#[derive(Default)]
pub(crate) struct Choices<'a>(pub(super) Vec<Vec<Wanted<'a>>>);

impl<'a> Choices<'a> {
    pub(crate) fn of(selector: &'a LabelSelector) -> Self {
        Self::of_labels(&selector.match_labels).and(&selector.match_expressions)
    }

    pub(crate) fn of_labels(labels: &'a Labels) -> Self {
        Self(labels.pairs().map(|(key, value)| vec![(key, Some(value))]).collect())
    }

    /// `NotIn` and `DoesNotExist` demand no label, so they narrow nothing.
    pub(crate) fn and(mut self, requirements: &'a [Requirement]) -> Self {
        self.0.extend(requirements.iter().filter_map(|Requirement { key, operator, values }| match &**operator {
            "In" => Some(values.iter().map(|value| (&**key, Some(&**value))).collect()),
            "Exists" | "Gt" | "Lt" => Some(vec![(&**key, None)]),
            _ => None,
        }));
        self
    }
}

/// Every demand that the labels meet.
pub(super) fn offers(labels: &Labels) -> impl Iterator<Item = Wanted<'_>> {
    labels.pairs().flat_map(|(key, value)| [(key, Some(value)), (key, None)])
}

/// Positions in the list, in ascending order.
#[derive(Default)]
pub(crate) struct ByLabel<'a> {
    length: usize,
    holders: HashMap<Wanted<'a>, Vec<usize>>,
}

impl<'a> FromIterator<&'a Labels> for ByLabel<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Labels>>(all: I) -> Self {
        let mut index = Self::default();
        all.into_iter().for_each(|labels| index.push(labels));
        index
    }
}

impl<'a> ByLabel<'a> {
    pub(super) fn push(&mut self, labels: &'a Labels) {
        offers(labels).for_each(|label| self.holders.entry(label).or_default().push(self.length));
        self.length += 1;
    }

    /// Every label, in no order.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.holders.keys().filter_map(|(key, value)| Some((*key, (*value)?)))
    }

    /// Those that may match: the holders of the rarest choice, or all if there is none.
    pub(crate) fn candidates<'s>(&'s self, choices: &Choices<'s>) -> impl Iterator<Item = usize> + use<'s> {
        self.at_most(usize::MAX, choices).map_or(Either::Left(0..self.length), Either::Right)
    }

    /// The holders of the rarest choice, unless they are more than `most`.
    pub(crate) fn at_most<'s>(
        &'s self,
        most: usize,
        choices: &Choices<'s>,
    ) -> Option<impl Iterator<Item = usize> + use<'s>> {
        let holders: &'s HashMap<Wanted<'s>, Vec<usize>> = &self.holders;
        let size = |lists: &Vec<&Vec<usize>>| lists.iter().map(|list| list.len()).sum::<usize>();
        let lists = choices.0.iter().map(|choice| choice.iter().filter_map(|label| holders.get(label)).collect_vec());
        let rarest = lists.min_by_key(size).filter(|lists| size(lists) <= most)?;
        Some(rarest.into_iter().kmerge().dedup().copied())
    }

    pub(crate) fn holders<'s>(&'s self, (key, value): (&'s str, &'s str)) -> &'s [usize] {
        let holders: &'s HashMap<Wanted<'s>, Vec<usize>> = &self.holders;
        holders.get(&(key, Some(value))).map_or(&[], Vec::as_slice)
    }
}

/// Labels and selectors of so few words that they often meet.
#[cfg(test)]
pub(crate) mod samples {
    use fastrand::Rng;
    use serde_json::{Value, json};

    pub(crate) fn word(random: &mut Rng, words: &[&'static str]) -> &'static str {
        random.choice(words).unwrap()
    }

    pub(crate) fn labels(random: &mut Rng, most: usize) -> Value {
        let size = random.usize(..=most);
        (0..size).map(|_| (word(random, &["a", "b", "c"]), word(random, &["1", "2", "3"]))).collect()
    }

    pub(crate) fn requirements(random: &mut Rng) -> Value {
        let size = random.usize(..3);
        let requirement = |_| {
            let operators = [("In", 1), ("In", 2), ("NotIn", 1), ("Exists", 0), ("DoesNotExist", 0), ("Gt", 1)];
            let (operator, values) = random.choice(operators).unwrap();
            let values: Value = (0..values).map(|_| word(random, &["1", "2", "3"])).collect();
            json!({"key": word(random, &["a", "b", "c"]), "operator": operator, "values": values})
        };
        (0..size).map(requirement).collect()
    }

    pub(crate) fn selector(random: &mut Rng) -> Value {
        json!({"matchLabels": labels(random, 1), "matchExpressions": requirements(random)})
    }
}

#[test]
fn only_the_holders_of_the_rarest_demand_are_candidates() {
    let all = ["{tier: web, a: x}", "{tier: web, b: x}", "{tier: web, a: y}"];
    let all = all.map(|labels| yaml_serde::from_str::<Labels>(labels).unwrap());
    let selector = "{matchLabels: {tier: web}, matchExpressions: [{key: a, operator: Exists}]}";
    let (index, selector) = (all.iter().collect::<ByLabel<'_>>(), yaml_serde::from_str(selector).unwrap());
    assert_eq!(index.candidates(&Choices::of(&selector)).collect_vec(), [0, 2]);
}
