//! Objects by their names, by the labels of their pods and by near spellings of both.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use itertools::Itertools;

use super::neighbours::Neighbour;
use crate::inventory::{ByLabel, Choices, Manifest, fingerprint};
use crate::model::{HorizontalPodAutoscaler, Kind, LabelSelector, Resource};

pub(crate) struct NeighbourIndex<'a> {
    by_name: BTreeMap<(Kind, &'a str), Vec<Neighbour<'a>>>,
    /// Pods and workloads, and the same by the labels of their pods.
    with_pods: Vec<Neighbour<'a>>,
    by_label: ByLabel<'a>,
    /// By the kind and the name of their targets.
    autoscalers: HashMap<(&'a str, &'a str), Vec<Neighbour<'a>>>,
    spellings: OnceLock<Spellings>,
}

/// The names, and the keys and values of labels. It owns them, so that the index can be lent to a shorter-lived layer.
struct Spellings {
    words: Vec<String>,
    /// Their positions, by each of their [`slips`].
    by_slip: HashMap<u64, Vec<usize>>,
}

impl<'a> NeighbourIndex<'a> {
    pub(crate) fn of_manifests(manifests: impl IntoIterator<Item = &'a Manifest>) -> Self {
        let all =
            manifests.into_iter().map(|manifest| Neighbour { object: &manifest.object, manifest: Some(manifest) });
        Self::new(&all.collect_vec())
    }

    pub(super) fn new(all: &[Neighbour<'a>]) -> Self {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for each in all {
            by_name.entry((each.object.kind(), &*each.object.metadata().name)).or_default().push(*each);
        }
        let with_pods = all.iter().copied().filter(|each| each.pod().is_some()).collect_vec();
        let by_label = with_pods.iter().filter_map(|each| Some(each.pod()?.0)).collect();
        let targets = all.iter().filter_map(|each| {
            let target = &HorizontalPodAutoscaler::from_object(each.object)?.spec.scale_target_ref;
            Some(((&*target.kind, &*target.name), *each))
        });
        Self { by_name, by_label, autoscalers: targets.into_group_map(), with_pods, spellings: OnceLock::new() }
    }

    pub(super) fn named<'s>(&'s self, kind: Kind, name: &'s str) -> impl Iterator<Item = Neighbour<'a>> {
        let by_name: &BTreeMap<(Kind, &str), Vec<Neighbour<'a>>> = &self.by_name;
        by_name.get(&(kind, name)).into_iter().flatten().copied()
    }

    pub(super) fn autoscalers_of<'s>(&'s self, kind: Kind, name: &'s str) -> impl Iterator<Item = Neighbour<'a>> {
        let by_target: &HashMap<(&str, &str), Vec<Neighbour<'a>>> = &self.autoscalers;
        by_target.get(&(kind.name(), name)).into_iter().flatten().copied()
    }

    pub(super) fn holders<'s>(&'s self, label: (&'s str, &'s str)) -> impl Iterator<Item = Neighbour<'a>> {
        self.by_label.holders(label).iter().map(|position| self.with_pods[*position])
    }

    pub(super) fn matching<'s>(&'s self, selector: &'s LabelSelector) -> impl Iterator<Item = Neighbour<'a>> {
        let candidates = self.by_label.candidates(&Choices::of(selector)).map(|position| self.with_pods[position]);
        candidates.filter(move |each| each.is_selected_by(selector))
    }

    /// The words that may be a slip away from this one, some of them more than once.
    pub(super) fn spelt_like(&self, word: &str) -> impl Iterator<Item = &str> {
        let Spellings { words, by_slip } = self.spellings.get_or_init(|| {
            let names = self.by_name.keys().filter(|(kind, _)| *kind != Kind::Pod).map(|(_, name)| *name);
            let words = names.chain(self.by_label.labels().flat_map(<[_; 2]>::from)).unique();
            let words = words.map(str::to_owned).collect_vec();
            let slips =
                words.iter().zip(0..).flat_map(|(word, at)| slips(word).into_iter().map(move |slip| (slip, at)));
            Spellings { by_slip: slips.into_group_map(), words }
        });
        slips(word).into_iter().filter_map(|slip| by_slip.get(&slip)).flatten().map(|position| &*words[*position])
    }
}

/// Hashes of the word's letters, whole and without each one in turn. Words that are a slip apart share one.
fn slips(word: &str) -> Vec<u64> {
    const LONGEST_NAME: usize = 253;
    let letters = word.to_lowercase().chars().filter(|each| each.is_alphanumeric()).take(LONGEST_NAME).collect_vec();
    let without = |gap: usize| fingerprint([&letters[..gap], letters.get(gap + 1..).unwrap_or_default()].concat());
    (0..=letters.len()).map(without).collect()
}
