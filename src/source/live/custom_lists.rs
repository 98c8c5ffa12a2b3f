//! Lists custom kinds: those that have a status, and those that own workloads. No failure here fails a scan.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::api_resource::ApiResource;
use super::cluster::{Reader, sentence};
use super::failure::Failure;
use crate::model::{api_group, is_built_in};
use crate::policy::may_hold_secrets;
use crate::text::{Text, list_some, text};

/// Fewer than a server takes at a time, so that lists which hang leave room for those of the built-in kinds.
const MAX_CONCURRENT_LISTS: usize = 12;

pub(super) struct CustomLists<'a> {
    reader: &'a Reader<'a>,
    /// By `Kind.group`, each with the reason if it could not be read.
    listed: RefCell<BTreeMap<String, (ApiResource, Option<Unread>)>>,
    /// The kinds of a group mostly share one conversion webhook, so after one has hung, the others are not tried.
    silent_groups: RefCell<BTreeMap<String, Failure>>,
}

#[derive(Clone)]
struct Unread {
    is_forbidden: bool,
    sentence: Text,
}

impl<'a> CustomLists<'a> {
    pub(super) fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, listed: RefCell::default(), silent_groups: RefCell::default() }
    }

    pub(super) fn into_kinds(self) -> Vec<ApiResource> {
        self.listed.into_inner().into_values().map(|(resource, _)| resource).collect()
    }

    pub(super) async fn read_statuses(&self) {
        let builder = || self.reader.lister.builder();
        let (mut resources, unknown) = self
            .reader
            .discovery
            .judged_kinds()
            .await
            .unwrap_or_else(|failure| (Vec::new(), vec![("the cluster".to_owned(), failure)]));
        builder().coverage.custom.whole = unknown.is_empty();
        for (group, failure) in unknown {
            builder().coverage.custom.failures.insert(text!(
                "Cannot look up the kinds of {}: {}.",
                group,
                failure.to_string()
            ));
        }
        let secret: Vec<_> =
            resources.extract_if(.., |each| may_hold_secrets(&each.plural)).map(|each| name(&each)).collect();
        if !secret.is_empty() {
            let note = text!("Custom kinds that may hold secrets are never listed: {}.", list_some(&secret, 5));
            builder().coverage.notes.insert(note);
        }
        let read = async |resource: &ApiResource| {
            let Some(Unread { is_forbidden, sentence }) = self.list(resource).await else { return };
            let coverage = &mut builder().coverage.custom;
            if is_forbidden {
                coverage.forbidden.insert(name(resource));
            } else {
                coverage.failed.insert(name(resource));
                coverage.failures.insert(sentence);
            }
        };
        stream::iter(&resources).for_each_concurrent(MAX_CONCURRENT_LISTS, read).await;
    }

    /// Lists each custom kind that owns a workload, then each that owns one of those, and so on.
    pub(super) async fn read_owners(&self) {
        let mut asked = BTreeSet::new();
        loop {
            let mut new = BTreeMap::new();
            for (_, owner) in self.reader.lister.builder().custom_owner_references() {
                let group = api_group(&owner.api_version);
                let name = format!("{}.{group}", owner.kind);
                if !is_built_in(group) && owner.modelled_kind().is_none() && asked.insert(name.clone()) {
                    new.insert(name, owner.clone());
                }
            }
            if new.is_empty() {
                return;
            }
            join_all(new.iter().map(|(name, owner)| self.owner(name, &owner.api_version, &owner.kind))).await;
        }
    }

    async fn owner(&self, name: &str, api_version: &str, kind: &str) {
        let unread = match self.reader.discovery.find(api_version, kind).await {
            Ok(Some(resource)) => self.list(&resource).await.map(|unread| unread.sentence),
            Ok(None) => Some(text!("The cluster does not serve {}.", name)),
            Err(failure) => Some(text!("Cannot look up {}: {}.", name, failure.to_string())),
        };
        self.reader.lister.builder().coverage.unread_owners.extend(unread.map(|why| (name.to_owned(), why)));
    }

    /// Lists a kind, unless that has been done.
    async fn list(&self, resource: &ApiResource) -> Option<Unread> {
        if let Some((_, unread)) = self.listed.borrow().get(&resource.qualified_kind()) {
            return unread.clone();
        }
        let silence = self.silent_groups.borrow().get(resource.group()).cloned();
        let unread = if let Some(failure) = silence {
            Some(Unread { is_forbidden: false, sentence: sentence("list", resource, &[], &failure) })
        } else {
            let mut outcome = self.reader.resource(resource).await;
            let is_forbidden = outcome.failure.as_ref().is_some_and(Failure::is_missing_permission);
            if let Some(failure @ Failure::IdleTimeout(_)) = outcome.failure {
                self.silent_groups.borrow_mut().insert(resource.group().to_owned(), failure);
            }
            outcome.coverage.failures.pop_first().map(|sentence| Unread { is_forbidden, sentence })
        };
        self.listed.borrow_mut().insert(resource.qualified_kind(), (resource.clone(), unread.clone()));
        unread
    }
}

/// In two parts, so that redaction treats the kind as it does in a finding.
fn name(resource: &ApiResource) -> Text {
    text!("{}.{}", resource.kind, resource.group())
}
