//! Where a kind is served, and how to ask for it.

use std::fmt;

use itertools::Itertools;

use super::api_server::Patience;
use crate::inventory::Wanted;
use crate::model::{Kind, ProtobufDecoder, api_group};

pub(crate) const JSON: &str = "application/json";

#[derive(Clone, Debug)]
pub(crate) struct ApiResource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
    /// `None` for a custom resource.
    pub model: Option<Kind>,
}

impl From<Kind> for ApiResource {
    fn from(kind: Kind) -> Self {
        Self {
            api_version: kind.api_version().into(),
            kind: kind.name().into(),
            plural: kind.plural().into(),
            is_namespaced: kind.is_namespaced(),
            model: Some(kind),
        }
    }
}

impl ApiResource {
    pub(crate) fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    /// `Kind.group`.
    pub(crate) fn qualified_kind(&self) -> String {
        format!("{}.{}", self.kind, self.group())
    }

    /// A report is complete without a custom kind, so a broken one is not worth a long wait.
    pub(crate) fn patience(&self) -> Patience {
        if self.model.is_some() { Patience::Full } else { Patience::Brief }
    }

    pub(crate) fn path(&self, namespace: Option<&str>) -> String {
        let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        format!("{}{scope}/{}", api_path(&self.api_version), self.plural)
    }

    /// The model's field numbers hold only for the version that it names.
    pub(crate) fn protobuf_decoder(&self) -> Option<ProtobufDecoder> {
        self.model.filter(|kind| kind.api_version() == self.api_version)?.protobuf_decoder()
    }

    pub(crate) fn accept(&self) -> &'static str {
        if self.protobuf_decoder().is_some() { "application/vnd.kubernetes.protobuf, application/json" } else { JSON }
    }

    /// The query parameter that spares the server what no check reads.
    pub(crate) fn selector(&self, wanted: &Wanted) -> Option<(&'static str, String)> {
        // OLM copies each one into every namespace, and the copies own nothing.
        if self.is_copied_by_olm() {
            return Some(("labelSelector", "!olm.copiedFrom".into()));
        }
        match self.model? {
            // A Deployment's ReplicaSets are large, and its pods already name it.
            Kind::ReplicaSet => Some(("labelSelector", "!pod-template-hash".into())),
            // A selector has no "or".
            Kind::Event => {
                let only = wanted.event_reasons.iter().exactly_one();
                Some(("fieldSelector", only.map_or("type=Warning".into(), |reason| format!("reason={reason}"))))
            }
            _ => None,
        }
    }

    /// Whether its selector leaves little of a long list.
    pub(crate) fn has_few_matches(&self) -> bool {
        self.model == Some(Kind::ReplicaSet) || self.is_copied_by_olm()
    }

    /// Whether it is one of the two lists that make up most of a scan.
    pub(crate) fn is_large(&self) -> bool {
        matches!(self.model, Some(Kind::Pod | Kind::Deployment))
    }

    fn is_copied_by_olm(&self) -> bool {
        self.plural == "clusterserviceversions"
    }
}

/// As kubectl and RBAC messages name it.
impl fmt::Display for ApiResource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group() {
            "" => out.write_str(&self.plural),
            group => write!(out, "{}.{group}", self.plural),
        }
    }
}

pub(crate) fn api_path(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// Whether the text can be the name of a namespace or a resource, and so is safe in a path.
pub(crate) fn is_dns_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}
