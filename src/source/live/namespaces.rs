//! The namespaces to read one by one, for someone who may not list across the cluster.

use std::collections::BTreeSet;

use globset::{Glob, GlobSet};
use kube::core::{ObjectList, PartialObjectMeta};

use super::api_resource::is_dns_label;
use super::api_server::ApiServer;

/// The arguments of `--namespace`.
pub(crate) struct NamespacePatterns {
    names: BTreeSet<String>,
    globs: GlobSet,
}

pub(crate) struct SelectedNamespaces {
    pub names: BTreeSet<String>,
    /// False if there are globs, and no list of namespaces to match them against.
    pub is_complete: bool,
}

impl NamespacePatterns {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, globset::Error> {
        let (names, globs): (Vec<_>, Vec<_>) =
            patterns.iter().map(|each| each.trim()).partition(|each| is_dns_label(each));
        let globs: Vec<_> = globs.into_iter().map(Glob::new).collect::<Result<_, _>>()?;
        Ok(Self { names: names.into_iter().map(str::to_owned).collect(), globs: GlobSet::new(globs)? })
    }

    pub(crate) async fn expand(&self, server: &ApiServer) -> SelectedNamespaces {
        let mut names = self.names.clone();
        if self.globs.is_empty() {
            return SelectedNamespaces { names, is_complete: true };
        }
        // On OpenShift everyone may list their own projects.
        for path in ["/api/v1/namespaces", "/apis/project.openshift.io/v1/projects"] {
            if let Ok(list) = server.get_json::<ObjectList<PartialObjectMeta>>(path).await {
                let all = list.into_iter().filter_map(|item| item.metadata.name);
                names.extend(all.filter(|name| is_dns_label(name) && self.globs.is_match(name)));
                return SelectedNamespaces { names, is_complete: true };
            }
        }
        SelectedNamespaces { names, is_complete: false }
    }
}
