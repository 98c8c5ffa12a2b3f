//! Asks the server what it serves, one group at a time, so that a broken aggregated API harms only its own kinds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIGroupList;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::api_resource::{ApiResource, api_path, is_dns_label};
use super::api_server::ApiServer;
use super::failure::Failure;
use crate::model::{Kind, api_group};

/// An answer that is asked for once, however many lists wait for it.
type Memo<T> = OnceCell<Result<T, Failure>>;

pub(crate) struct Discovery<'a> {
    server: &'a ApiServer,
    groups: Memo<APIGroupList>,
    /// By apiVersion.
    resources: RefCell<HashMap<String, Rc<Memo<ResourceList>>>>,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<ResourceEntry>,
}

#[derive(Deserialize)]
struct ResourceEntry {
    name: String,
    kind: String,
    namespaced: bool,
}

impl<'a> Discovery<'a> {
    pub(crate) fn new(server: &'a ApiServer) -> Self {
        Self { server, groups: Memo::new(), resources: RefCell::default() }
    }

    /// The apiVersions of a group, best first; none if it is not served.
    pub(crate) async fn versions(&self, group: &str) -> Result<Vec<String>, Failure> {
        if group.is_empty() {
            return Ok(vec!["v1".into()]);
        }
        let list = self.groups.get_or_init(|| self.groups()).await.as_ref().map_err(Clone::clone)?;
        let versions = list.groups.iter().filter(|each| each.name == group).flat_map(|each| &each.versions);
        Ok(versions.map(|version| version.group_version.clone()).collect())
    }

    async fn groups(&self) -> Result<APIGroupList, Failure> {
        let list: APIGroupList = self.server.get_json("/apis").await?;
        // Every cluster has some, so this must not pass for proof that a group is absent.
        if list.groups.is_empty() { Err(Failure::malformed("it names no API group")) } else { Ok(list) }
    }

    /// Where a kind is served: at this apiVersion if possible, else at another of its group. Paths come only from the
    /// server's own answers, never from an owner reference, which anyone who can create a workload may write.
    pub(crate) async fn find(&self, api_version: &str, kind: &str) -> Result<Option<ApiResource>, Failure> {
        let versions = self.versions(api_group(api_version)).await?;
        for version in versions.into_iter().sorted_by_key(|version| version != api_version) {
            let (memo, path) =
                (self.resources.borrow_mut().entry(version.clone()).or_default().clone(), api_path(&version));
            let list = memo.get_or_init(|| self.server.get_json(&path)).await.as_ref().map_err(Clone::clone)?;
            // Subresources have the same kind, and a slash in their name.
            if let Some(served) = list.resources.iter().find(|each| each.kind == kind && is_dns_label(&each.name)) {
                return Ok(Some(ApiResource {
                    model: Kind::find(&version, kind),
                    api_version: version,
                    kind: kind.into(),
                    plural: served.name.clone(),
                    is_namespaced: served.namespaced,
                }));
            }
        }
        Ok(None)
    }
}
