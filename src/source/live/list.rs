//! Pages through one list, decoding each page while the next is on its way.

use std::cell::Cell;
use std::collections::HashSet;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard};

use futures_util::FutureExt;
use http::StatusCode;
use indicatif::ProgressBar;
use serde::Deserialize;
use tokio::sync::{OnceCell, oneshot};

use super::api_resource::{ApiResource, JSON};
use super::api_server::ApiServer;
use super::failure::Failure;
use super::list_page::ListPage;
use super::page_request::PageRequest;
use super::policy_lists::PolicyLists;
use crate::inventory::{Builder, Wanted, fingerprint};
use crate::model::{Kind, minor_version};
use crate::source::{Item, lock};

const PAGE_SIZE: &str = "500";
const MAX_EXPIRIES: usize = 5;
const MAX_EMPTY_PAGES: usize = 1000;
const MAX_OBJECTS: usize = 5_000_000;

pub(crate) struct Lister<'a> {
    server: &'a ApiServer,
    wanted: &'a Wanted,
    progress: &'a ProgressBar,
    builder: Arc<Mutex<Builder>>,
    version: OnceCell<Option<String>>,
    pub policies: Option<PolicyLists>,
    /// If not, objects are only shown to the policies.
    pub keeps_objects: Cell<bool>,
}

impl<'a> Lister<'a> {
    pub(crate) fn new(server: &'a ApiServer, wanted: &'a Wanted, progress: &'a ProgressBar) -> Self {
        let builder = Arc::new(Mutex::new(Builder::new(wanted)));
        Self {
            server,
            wanted,
            progress,
            builder,
            version: OnceCell::new(),
            policies: None,
            keeps_objects: Cell::new(true),
        }
    }

    pub(crate) fn builder(&self) -> MutexGuard<'_, Builder> {
        lock(&self.builder)
    }

    /// Such as `v1.34.3`.
    pub(crate) async fn server_version(&self) -> Option<&String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Version {
            git_version: String,
        }

        let ask = async || self.server.get_json::<Version>("/version").await.ok().map(|version| version.git_version);
        self.version.get_or_init(ask).await.as_ref()
    }

    /// The parameters that let the server answer from its watch cache, which may lag by a moment.
    async fn cache_parameters(&self, resource: &ApiResource) -> &'static [(&'static str, &'static str)] {
        if resource.has_few_matches() && self.is_narrowed(resource) {
            // This gives the list in one piece, but spares the server decoding every object to find the few.
            &[("resourceVersion", "0")]
        } else if resource.is_large() && self.server_version().await.and_then(|each| minor_version(each)) >= Some(34) {
            // Unlike 0, any other version keeps the pages. Before 1.34, all but the first come from etcd anyway.
            &[("resourceVersion", "1"), ("resourceVersionMatch", "NotOlderThan")]
        } else {
            &[]
        }
    }

    /// After a failure, the objects of the earlier pages stay in the builder.
    pub(crate) async fn list(&self, resource: &ApiResource, namespace: Option<&str>) -> Result<(), Failure> {
        let (mut guard, mut expiries) = (EndlessGuard::default(), 0);
        let from_cache = self.cache_parameters(resource).await;
        let start = |token: &str| match token {
            "" => self.fetch(resource, namespace, token, from_cache),
            _ => self.fetch(resource, namespace, token, &[("continue", token)]),
        };
        let mut arrived = start("").finish(start, ready(())).await;
        loop {
            arrived = match arrived {
                (Ok(page), ahead) => {
                    guard.check(&page)?;
                    if page.continue_token.is_empty() {
                        return self.decode(resource, page).await;
                    }
                    // A page that was retried may have come with another token.
                    let next = ahead
                        .filter(|ahead| ahead.token == page.continue_token)
                        .unwrap_or_else(|| start(&page.continue_token));
                    // With a server that is quicker than we are, a third page would only wait in memory.
                    let (sender, is_decoded) = oneshot::channel::<()>();
                    let decode = self.decode(resource, page).inspect(|_| drop(sender));
                    let (decoded, arrived) = tokio::join!(decode, next.finish(start, is_decoded));
                    decoded?;
                    arrived
                }
                (Err(failure), ahead) => {
                    drop(ahead);
                    expiries += 1;
                    let Some(expiry) = failure.response(StatusCode::GONE).filter(|_| expiries <= MAX_EXPIRIES) else {
                        return Err(failure);
                    };
                    // The server mostly offers a token that goes on from the same place in newer data.
                    if expiry.continue_token.is_empty() {
                        guard = EndlessGuard::default();
                        resource
                            .model
                            .filter(|_| self.keeps_objects.get())
                            .inspect(|kind| self.builder().forget(*kind, namespace));
                    }
                    start(&expiry.continue_token).finish(start, ready(())).await
                }
            };
        }
    }

    /// Whether its selector can be used. A policy can be about what no check reads.
    fn is_narrowed(&self, resource: &ApiResource) -> bool {
        self.policies.as_ref().and_then(|policies| policies.plan(resource)).is_none_or(|plan| match resource.model {
            Some(Kind::ReplicaSet) => plan.judges_deployments(),
            other => other != Some(Kind::Event),
        })
    }

    fn fetch(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        token: &str,
        start: &[(&str, &str)],
    ) -> PageRequest<'a> {
        let plan = self.policies.as_ref().and_then(|policies| policies.plan(resource));
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("limit", PAGE_SIZE)
            .extend_pairs(resource.selector(self.wanted).filter(|_| self.is_narrowed(resource)))
            .extend_pairs(start)
            .finish();
        // Only JSON names the fields that the model lacks.
        let accept = if plan.is_some() { JSON } else { resource.accept() };
        PageRequest::new(
            self.server,
            format!("{}?{query}", resource.path(namespace)),
            accept,
            resource.patience(),
            token,
        )
    }

    async fn decode(&self, resource: &ApiResource, page: ListPage) -> Result<(), Failure> {
        self.progress.inc(page.items.len() as u64);
        let policies =
            self.policies.as_ref().and_then(|lists| Some((lists.evaluator.clone(), lists.plan(resource)?.clone())));
        let keeps_objects = self.keeps_objects.get();
        let (resource, builder) = (resource.clone(), Arc::clone(&self.builder));
        let add = move |item: Item| item.add_to(&mut lock(&builder));
        let (sender, decoded) = oneshot::channel();
        let work = move || {
            policies.map_or(Ok(()), |(evaluator, plan)| page.judge(&evaluator, &plan))?;
            if keeps_objects { page.decode(&resource, add) } else { Ok(()) }
        };
        rayon::spawn(move || drop(sender.send(work())));
        decoded.await.map_err(Failure::malformed)?
    }
}

/// Ends a list that would never end by itself.
#[derive(Default)]
struct EndlessGuard {
    /// Tokens and first objects, neither of which comes twice in a sound list.
    seen: HashSet<u64>,
    empty_pages: usize,
    objects: usize,
}

impl EndlessGuard {
    fn check(&mut self, page: &ListPage) -> Result<(), Failure> {
        self.empty_pages += usize::from(page.items.is_empty());
        self.objects += page.items.len();
        let is_new = page
            .items
            .first()
            .map(fingerprint)
            .into_iter()
            .chain([fingerprint(&page.continue_token)])
            .all(|mark| self.seen.insert(mark));
        let limits = [
            (!is_new, "the same page came twice"),
            (self.empty_pages > MAX_EMPTY_PAGES, "over 1,000 pages were empty"),
            (self.objects > MAX_OBJECTS, "it has over five million objects"),
        ];
        let exceeded = limits.into_iter().find(|(is_exceeded, _)| *is_exceeded && !page.continue_token.is_empty());
        exceeded.map_or(Ok(()), |(_, why)| Err(Failure::Endless(why)))
    }
}
