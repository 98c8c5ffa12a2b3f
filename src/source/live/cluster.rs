//! Reads one cluster: runs its lists concurrently, and records what each covered.

use std::collections::BTreeSet;

use futures_util::future::{OptionFuture, join_all};
use http::StatusCode;
use indicatif::ProgressBar;
use itertools::Itertools;
use tokio::sync::OnceCell;

use super::IDENTITY;
use super::api_resource::ApiResource;
use super::api_server::ApiServer;
use super::custom_lists::CustomLists;
use super::discovery::Discovery;
use super::failure::Failure;
use super::list::Lister;
use super::namespaces::{NamespacePatterns, SelectedNamespaces};
use super::policy_lists::PolicyLists;
use crate::inventory::{Inventory, KindCoverage, Wanted};
use crate::model::{Kind, is_built_in};
use crate::policy::Whole;
use crate::text::{Text, text};

pub(crate) struct ClusterData {
    pub inventory: Inventory,
    /// The custom kinds that were wanted and all kinds that policies match, whether or not they could be listed.
    pub custom_kinds: Vec<ApiResource>,
}

/// It fails if nothing could be read, unless that is for want of permissions, which a report can name.
pub(crate) async fn read(
    server: &ApiServer,
    name: &str,
    wanted: &Wanted,
    patterns: &NamespacePatterns,
    progress: &ProgressBar,
) -> Result<ClusterData, Failure> {
    let discovery = Discovery::new(server, wanted.custom_resources || !wanted.policies.is_empty());
    let mut lister = Lister::new(server, wanted, progress);
    lister.policies = PolicyLists::discover(&wanted.policies, &discovery).await;
    let reader = Reader { server, lister, discovery, patterns, selected: OnceCell::new() };
    let kinds: BTreeSet<_> = wanted.kinds.iter().chain(IDENTITY).copied().filter(|kind| kind.has_api()).collect();
    let custom = CustomLists::new(&reader);
    // Requests queue in this order. The lists of add-ons wait for the groups, and no others do.
    let (_, version, outcomes, _) = tokio::join!(
        reader.discovery.versions(Kind::Deployment.group()),
        reader.lister.server_version(),
        join_all(kinds.iter().map(|kind| reader.kind(*kind))),
        OptionFuture::from(wanted.custom_resources.then(|| custom.read_statuses())),
    );
    if !outcomes.iter().any(ListOutcome::reached_the_api) {
        let failure = outcomes.into_iter().find_map(|outcome| outcome.failure);
        return Err(failure.unwrap_or_else(|| Failure::malformed("it serves no namespaces")));
    }
    if wanted.custom_owners {
        custom.read_owners().await;
    }
    let policies = reader.lister.policies.as_ref();
    OptionFuture::from(policies.map(|lists| lists.read_the_rest(&reader))).await;

    let mut builder = std::mem::take(&mut *reader.lister.builder());
    for (kind, ListOutcome { mut coverage, .. }) in kinds.into_iter().zip(outcomes) {
        coverage.failures.retain(|_| wanted.kinds.contains(&kind));
        *builder.coverage.of_mut(kind) = coverage;
    }
    builder.origin.name = name.into();
    builder.origin.version = version.cloned();
    builder.origin.observed_at = server.server_time().map(Into::into).unwrap_or_default();
    let mut inventory = builder.finish();
    inventory.verdicts = policies.map(|lists| lists.evaluator.finish(|_| true)).unwrap_or_default();
    let policy_kinds = policies.into_iter().flat_map(PolicyLists::resources).cloned();
    Ok(ClusterData { inventory, custom_kinds: custom.into_kinds().into_iter().chain(policy_kinds).collect() })
}

/// What came of one kind.
#[derive(Default)]
pub(super) struct ListOutcome {
    pub coverage: KindCoverage,
    /// Why its cluster-wide list failed.
    pub failure: Option<Failure>,
}

impl ListOutcome {
    fn not_served() -> Self {
        Self { coverage: KindCoverage { not_served: true, ..KindCoverage::default() }, failure: None }
    }

    fn reached_the_api(&self) -> bool {
        self.coverage.whole
            || !self.coverage.namespaces.is_empty()
            || self.failure.as_ref().is_some_and(Failure::is_missing_permission)
    }
}

pub(super) struct Reader<'a> {
    server: &'a ApiServer,
    pub lister: Lister<'a>,
    pub discovery: Discovery<'a>,
    patterns: &'a NamespacePatterns,
    selected: OnceCell<SelectedNamespaces>,
}

impl Reader<'_> {
    async fn kind(&self, kind: Kind) -> ListOutcome {
        let group = if Kind::RBAC.contains(&kind) { Kind::SecurityContextConstraints } else { kind }.group();
        if !is_built_in(group) && self.discovery.versions(group).await.is_ok_and(|all| all.is_empty()) {
            return ListOutcome::not_served();
        }
        let resource = ApiResource::from(kind);
        let listed = self.lister.list(&resource, None).await;
        let got = |code| listed.as_ref().is_err_and(|failure| failure.response(code).is_some());
        // A limited user gets 403 for what is not served too, and a 404 may mean that only another version is.
        if !kind.group().is_empty() && (got(StatusCode::NOT_FOUND) || got(StatusCode::FORBIDDEN)) {
            match self.discovery.find(kind.api_version(), kind.name()).await {
                Ok(Some(other)) if other.api_version != resource.api_version => return self.resource(&other).await,
                Ok(None) => return ListOutcome::not_served(),
                Err(_) if got(StatusCode::NOT_FOUND) => return ListOutcome::not_served(),
                _ => {}
            }
        }
        self.conclude(&resource, listed).await
    }

    pub(super) async fn resource(&self, resource: &ApiResource) -> ListOutcome {
        self.conclude(resource, self.lister.list(resource, None).await).await
    }

    async fn conclude(&self, resource: &ApiResource, listed: Result<(), Failure>) -> ListOutcome {
        let outcome = self.fall_back_to_namespaces(resource, listed).await;
        self.lister.policies.as_ref().inspect(|lists| lists.record(resource, &outcome));
        outcome
    }

    /// Where the cluster-wide list was forbidden, turns to the namespaces that were asked for.
    async fn fall_back_to_namespaces(&self, resource: &ApiResource, listed: Result<(), Failure>) -> ListOutcome {
        let mut coverage = KindCoverage { whole: listed.is_ok(), ..KindCoverage::default() };
        let Err(failure) = listed else { return ListOutcome { coverage, failure: None } };
        let mut is_covered = false;
        if failure.is_missing_permission() && (resource.is_namespaced || resource.model == Some(Kind::Namespace)) {
            let SelectedNamespaces { names, is_complete } =
                self.selected.get_or_init(|| self.patterns.expand(self.server)).await;
            coverage = self.by_namespace(resource, names).await;
            is_covered = *is_complete && !names.is_empty();
        }
        if !is_covered {
            coverage.failures.insert(sentence("list", resource, &[], &failure));
        }
        ListOutcome { coverage, failure: Some(failure) }
    }

    async fn by_namespace(&self, resource: &ApiResource, names: &BTreeSet<String>) -> KindCoverage {
        let read = async |name| match resource.model {
            Some(Kind::Namespace) => self.namespace(name).await,
            _ => self.lister.list(resource, Some(name)).await,
        };
        let results = join_all(names.iter().map(|name| read(name))).await;
        let (read, failed): (BTreeSet<_>, Vec<_>) = (names.iter().zip(results))
            .map(|(name, result)| result.map(|()| name.clone()).map_err(|failure| (name.as_str(), failure)))
            .partition_result();
        let verb = if resource.is_namespaced { "list" } else { "get" };
        let by_cause = failed.iter().into_group_map_by(|(_, failure)| sentence(verb, resource, &[], failure));
        let failures = by_cause
            .into_values()
            .map(|alike| sentence(verb, resource, &alike.iter().map(|(name, _)| *name).collect_vec(), &alike[0].1));
        KindCoverage { namespaces: read, failures: failures.collect(), ..KindCoverage::default() }
    }

    /// The `view` role in a namespace allows getting that namespace, but not listing it.
    async fn namespace(&self, name: &str) -> Result<(), Failure> {
        let tree: serde_json::Value = self.server.get_json(&format!("/api/v1/namespaces/{name}")).await?;
        if let Some(lists) = &self.lister.policies
            && let Some(plan) = lists.plan(&Kind::Namespace.into())
        {
            lists.evaluator.add(plan, Whole::Tree(&tree), || None).map_err(Failure::malformed)?;
        }
        self.lister.builder().add(Kind::Namespace.read(tree).map_err(Failure::malformed)?);
        Ok(())
    }
}

/// No `namespaces` means the whole cluster.
pub(super) fn sentence(verb: &'static str, resource: &ApiResource, namespaces: &[&str], failure: &Failure) -> Text {
    let (verb, resource, why) = (Text::from(verb), resource.to_string(), failure.to_string());
    let place = match namespaces {
        [] => "across the cluster".into(),
        [one] => text!("in namespace {}", Text::namespace(one)),
        [first, others @ ..] => text!("in namespace {} and {} more", Text::namespace(first), others.len()),
    };
    if failure.is_missing_permission() {
        text!("Forbidden: the permission to {} {} {} is missing.", verb, resource, place)
    } else {
        text!("Cannot {} {} {}: {}.", verb, resource, place, why)
    }
}
