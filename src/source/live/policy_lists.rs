//! Finds the kinds that policies match, and lists those that no check has listed already.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use itertools::Itertools;

use super::api_resource::ApiResource;
use super::cluster::{ListOutcome, Reader};
use super::discovery::Discovery;
use super::failure::Failure;
use crate::model::{Kind, is_built_in};
use crate::policy::{Evaluator, Plan, Policy, Resource};
use crate::text::text;

const MAX_CONCURRENT_LISTS: usize = 8;

pub(super) struct PolicyLists {
    pub evaluator: Arc<Evaluator>,
    plans: Vec<(ApiResource, Arc<Plan>)>,
    /// The positions of the plans whose kind has been listed, with or without success.
    listed: RefCell<BTreeSet<usize>>,
}

impl PolicyLists {
    /// `None` without policies.
    pub(super) async fn discover(policies: &[&'static Policy], discovery: &Discovery<'_>) -> Option<Self> {
        let evaluator = Evaluator::new(policies)?;
        let (served, unknown) =
            discovery.stored_kinds(|group| policies.iter().any(|policy| policy.names_group(group))).await;
        for (group, failure) in unknown {
            let place = group.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| "the cluster".into());
            let sentence = text!("Cannot look up the kinds of {}: {}.", place, failure.to_string());
            let is_concerned = |policy: &Policy| group.as_ref().is_none_or(|group| policy.names_group(group));
            evaluator.record_if(is_concerned, |result| _ = result.failures.insert(sentence.clone()));
        }
        let mut plans = Vec::new();
        let served = served.into_iter().chain([Kind::Namespace.into()]).unique_by(|each| each.path(None));
        for (_, mut versions) in
            served.into_group_map_by(ApiResource::qualified_kind).into_iter().sorted_by(|a, b| a.0.cmp(&b.0))
        {
            // The version that checks read comes first, so that one list serves both.
            versions.sort_by_key(|each| each.model.is_none_or(|kind| kind.api_version() != each.api_version));
            let resources = versions.iter().map(Resource::from).collect_vec();
            for (position, version) in versions.into_iter().enumerate() {
                let is_chosen =
                    |policy: &Policy| resources.iter().position(|each| policy.names_version_of(each)) == Some(position);
                plans.extend(
                    Plan::new(resources[position].clone(), policies, is_chosen).map(|plan| (version, Arc::new(plan))),
                );
            }
        }
        Some(Self { evaluator, plans, listed: RefCell::default() })
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &ApiResource> {
        self.plans.iter().map(|(resource, _)| resource)
    }

    fn position(&self, resource: &ApiResource) -> Option<usize> {
        self.resources().position(|each| each.api_version == resource.api_version && each.plural == resource.plural)
    }

    pub(super) fn plan(&self, resource: &ApiResource) -> Option<&Arc<Plan>> {
        self.position(resource).map(|position| &self.plans[position].1)
    }

    pub(super) fn record(&self, resource: &ApiResource, ListOutcome { coverage, failure }: &ListOutcome) {
        let Some(position) = self.position(resource) else { return };
        self.listed.borrow_mut().insert(position);
        let is_optional = resource.model.is_none() && !is_built_in(resource.group());
        self.evaluator.record(&self.plans[position].1, |result| {
            result.has_looked |= coverage.whole || !coverage.namespaces.is_empty();
            if is_optional && failure.as_ref().is_some_and(Failure::is_missing_permission) {
                result.forbidden.extend(coverage.failures.first().map(|why| (resource.kind.clone(), why.clone())));
            } else {
                result.failures.extend(coverage.failures.iter().cloned());
            }
        });
    }

    /// Their objects are only judged, so that other checks find the same with and without policies.
    pub(super) async fn read_the_rest(&self, reader: &Reader<'_>) {
        reader.lister.keeps_objects.set(false);
        let listed = self.listed.take();
        let rest = self.resources().enumerate().filter(|(position, _)| !listed.contains(position));
        stream::iter(rest)
            .for_each_concurrent(MAX_CONCURRENT_LISTS, async |(_, resource)| drop(reader.resource(resource).await))
            .await;
    }
}

impl From<&ApiResource> for Resource {
    fn from(ApiResource { api_version, kind, plural, is_namespaced, .. }: &ApiResource) -> Self {
        Self {
            api_version: api_version.clone(),
            kind: kind.clone(),
            plural: plural.clone(),
            is_namespaced: Some(*is_namespaced),
        }
    }
}
