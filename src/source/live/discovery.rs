//! Asks the server what it serves. No answer depends on an aggregated API, so a broken one harms only its own kinds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::join_all;
use itertools::Itertools;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::api_resource::{ApiResource, JSON, api_path, is_dns_label};
use super::api_server::{ApiServer, Patience};
use super::custom_kinds::{is_computed, is_judged};
use super::failure::Failure;
use crate::model::{Kind, api_group, is_built_in};

/// Asks for every group's resources in one answer. A server before 1.26 gives only the groups.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList, \
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList, application/json";

/// An answer that is asked for once, however many lists wait for it.
type Memo<T> = OnceCell<Result<T, Failure>>;

pub(crate) struct Discovery<'a> {
    server: &'a ApiServer,
    accept: &'static str,
    /// Every apiVersion; those of one group are in order of preference.
    versions: Memo<Vec<Version>>,
    /// By apiVersion.
    resources: RefCell<HashMap<String, Rc<Memo<Vec<Served>>>>>,
}

struct Version {
    api_version: String,
    /// The server could not reach the aggregated API that has it.
    is_stale: bool,
}

struct Served {
    resource: ApiResource,
    /// Only what is stored can be watched as well as listed.
    is_stored: bool,
    has_status: bool,
}

/// The answer to `/apis`, in either form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupList {
    #[serde(alias = "items")]
    groups: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    name: String,
    metadata: Named,
    versions: Vec<VersionEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    #[serde(alias = "subresource", alias = "kind")]
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VersionEntry {
    version: String,
    freshness: String,
    resources: Option<Vec<ResourceEntry>>,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<ResourceEntry>,
}

/// The older form has the first four fields, and an entry for each subresource.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceEntry {
    #[serde(alias = "resource")]
    name: String,
    verbs: Option<Vec<String>>,
    kind: String,
    namespaced: bool,
    response_kind: Option<Named>,
    scope: String,
    subresources: Vec<Named>,
}

impl<'a> Discovery<'a> {
    /// The whole catalogue is worth its size only to a scan that lists every custom kind.
    pub(crate) fn new(server: &'a ApiServer, wants_all: bool) -> Self {
        let accept = if wants_all { AGGREGATED } else { JSON };
        Self { server, accept, versions: Memo::new(), resources: RefCell::default() }
    }

    /// The apiVersions of a group, best first; none if it is not served.
    pub(crate) async fn versions(&self, group: &str) -> Result<Vec<String>, Failure> {
        if group.is_empty() {
            return Ok(vec!["v1".into()]);
        }
        let all = self.all_versions().await?.iter().map(|version| &version.api_version);
        Ok(all.filter(|version| api_group(version) == group).cloned().collect())
    }

    /// Where a kind is served: at this apiVersion if possible, else at another of its group. Paths come only from the
    /// server's own answers, never from an owner reference, which anyone who can create a workload may write.
    pub(crate) async fn find(&self, api_version: &str, kind: &str) -> Result<Option<ApiResource>, Failure> {
        let versions = self.versions(api_group(api_version)).await?;
        for version in versions.into_iter().sorted_by_key(|version| version != api_version) {
            let found = self.served(&version, Patience::Full, |served| served.resource.kind == kind).await?;
            if let Some(resource) = found.into_iter().next() {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// The custom kinds whose status is judged, each in its best version, and the groups that could not be asked.
    pub(crate) async fn judged_kinds(&self) -> Result<(Vec<ApiResource>, Vec<(String, Failure)>), Failure> {
        let is_wanted = |served: &Served| served.is_stored && is_judged(&served.resource, served.has_status);
        let may_have_some = |version: &&Version| {
            let group = api_group(&version.api_version);
            !is_built_in(group) && !is_computed(group)
        };
        let versions = self.all_versions().await?.iter().filter(may_have_some);
        let answers = join_all(versions.map(|each| self.of_version(each, Patience::Brief, is_wanted)));
        let (found, failed): (Vec<_>, Vec<_>) = answers.await.into_iter().partition_result();
        Ok((found.into_iter().flatten().unique_by(ApiResource::qualified_kind).collect(), failed))
    }

    /// Every version of every stored kind in these groups, best first, and the groups that could not be asked. `None`
    /// stands for all of them.
    pub(crate) async fn stored_kinds(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> (Vec<ApiResource>, Vec<(Option<String>, Failure)>) {
        let (core, others) = (Version { api_version: "v1".into(), is_stale: false }, self.all_versions().await);
        let versions = [&core].into_iter().chain(others.iter().copied().flatten()).filter(|version| {
            let group = api_group(&version.api_version);
            // The core group has the same events.
            is_wanted(group) && !is_computed(group) && !(group == "events.k8s.io" && is_wanted(""))
        });
        let answers =
            join_all(versions.map(|version| self.of_version(version, Patience::Full, |served| served.is_stored)));
        let (found, failed): (Vec<_>, Vec<_>) = answers.await.into_iter().partition_result();
        let failed = failed.into_iter().map(|(group, failure)| (Some(group), failure));
        (found.concat(), failed.chain(others.err().map(|failure| (None, failure))).collect())
    }

    async fn of_version(
        &self,
        Version { api_version, is_stale }: &Version,
        patience: Patience,
        is_wanted: impl Fn(&Served) -> bool,
    ) -> Result<Vec<ApiResource>, (String, Failure)> {
        let found =
            if *is_stale { Err(Failure::Unavailable) } else { self.served(api_version, patience, is_wanted).await };
        found.map_err(|failure| (api_group(api_version).to_owned(), failure))
    }

    async fn all_versions(&self) -> Result<&Vec<Version>, Failure> {
        self.versions.get_or_init(|| self.read_groups()).await.as_ref().map_err(Clone::clone)
    }

    async fn read_groups(&self) -> Result<Vec<Version>, Failure> {
        let list: GroupList = self.server.get_json_as("/apis", self.accept, Patience::Full).await?;
        let mut versions = Vec::new();
        for Group { name, metadata, versions: entries } in list.groups {
            for VersionEntry { version, freshness, resources } in entries {
                let (api_version, is_stale) = (format!("{name}{}/{version}", metadata.name), freshness == "Stale");
                if let Some(entries) = resources.filter(|_| !is_stale) {
                    let known = Memo::new_with(Some(Ok(served(&api_version, &entries))));
                    self.resources.borrow_mut().insert(api_version.clone(), known.into());
                }
                versions.push(Version { api_version, is_stale });
            }
        }
        // Every cluster has some, so this must not pass for proof that a group is absent.
        if versions.is_empty() { Err(Failure::malformed("it names no API group")) } else { Ok(versions) }
    }

    async fn served(
        &self,
        api_version: &str,
        patience: Patience,
        is_wanted: impl Fn(&Served) -> bool,
    ) -> Result<Vec<ApiResource>, Failure> {
        let memo = self.resources.borrow_mut().entry(api_version.to_owned()).or_default().clone();
        let ask = async || {
            let list: ResourceList = self.server.get_json_as(&api_path(api_version), JSON, patience).await?;
            Ok(served(api_version, &list.resources))
        };
        let all = memo.get_or_init(ask).await.as_ref().map_err(Clone::clone)?;
        Ok(all.iter().filter(|each| is_wanted(each)).map(|each| each.resource.clone()).collect())
    }
}

fn served(api_version: &str, entries: &[ResourceEntry]) -> Vec<Served> {
    let with_status = entries.iter().filter_map(|entry| entry.name.strip_suffix("/status")).collect_vec();
    let describe = |entry: &ResourceEntry| {
        let kind = entry.response_kind.as_ref().map_or(&entry.kind, |response| &response.name);
        let allows = |verb: &&str| entry.verbs.iter().flatten().any(|each| each == verb);
        Served {
            resource: ApiResource {
                model: Kind::find(api_version, kind),
                api_version: api_version.to_owned(),
                kind: kind.clone(),
                plural: entry.name.clone(),
                is_namespaced: entry.namespaced || entry.scope == "Namespaced",
            },
            is_stored: ["list", "watch"].iter().all(allows),
            has_status: with_status.contains(&&*entry.name)
                || entry.subresources.iter().any(|each| each.name == "status"),
        }
    };
    // Subresources have the same kind, and a slash in their name.
    entries.iter().filter(|entry| is_dns_label(&entry.name)).map(describe).collect()
}
