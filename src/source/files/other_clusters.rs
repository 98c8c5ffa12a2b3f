//! Finds the dumps of other clusters that lie among the files with nothing in their paths to show it.

use itertools::Itertools;

use super::location::{Location, stem};

/// The folders or files that belong to other clusters, each with that cluster's name.
#[derive(Default)]
pub(crate) struct OtherClusters(Vec<(Vec<String>, String)>);

impl OtherClusters {
    /// Takes the uids of `kube-system` that were read as one cluster, and where each was. The one nearest to the top
    /// stays; each other gets the largest folder around it that has no other uid.
    pub(crate) fn add(&mut self, identities: &[(String, Location)]) {
        let by_depth = identities.iter().sorted_by_key(|(uid, at)| (at.inner_steps().len(), at.steps(), uid));
        for uid in by_depth.map(|(uid, _)| uid).unique().skip(1) {
            let (own, others): (Vec<_>, Vec<_>) = identities.iter().partition(|(each, _)| each == uid);
            let root_of = |at: &Location| {
                let mut roots = (1..=at.steps().len()).map(|length| &at.steps()[..length]);
                roots.find(|root| !others.iter().any(|(_, other)| other.steps().starts_with(root))).map(<[_]>::to_vec)
            };
            let roots = own.iter().filter_map(|(_, at)| root_of(at)).sorted().collect_vec();
            if let Some(name) = roots.first().and_then(|root| root.last()) {
                let name = unused_name(stem(name), |name| self.0.iter().any(|(_, taken)| taken == name));
                self.0.extend(roots.into_iter().map(|root| (root, name.clone())));
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn name_of(&self, at: &Location) -> Option<&str> {
        let around = self.0.iter().filter(|(root, _)| at.steps().starts_with(root));
        around.max_by_key(|(root, _)| root.len()).map(|(_, name)| name.as_str())
    }
}

/// The name, with a number after it if it is taken.
pub(crate) fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..usize::MAX).map(|number| format!("{name}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
