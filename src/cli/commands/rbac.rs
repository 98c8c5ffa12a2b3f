//! `rbac`: the least ClusterRole for the chosen checks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::cli::args::{CheckArgs, ConnectionArgs, PolicyArgs, ScopeArgs};
use crate::cli::config::Config;
use crate::cli::{Exit, console};
use crate::policy::may_hold_secrets;
use crate::source::live;

/// Custom kinds that own workloads and list tolerations for them, by group and plural.
const WELL_KNOWN_OWNERS: &[(&str, &str)] = &[
    ("cdi.kubevirt.io", "cdis"),
    ("ceph.rook.io", "cephclusters"),
    ("hypershift.openshift.io", "hostedcontrolplanes"),
    ("imageregistry.operator.openshift.io", "configs"),
    ("kubevirt.io", "kubevirts"),
    ("local.storage.openshift.io", "localvolumediscoveries"),
    ("local.storage.openshift.io", "localvolumes"),
    ("local.storage.openshift.io", "localvolumesets"),
    ("logging.openshift.io", "clusterloggings"),
    ("lvm.topolvm.io", "lvmclusters"),
    ("metallb.io", "metallbs"),
    ("monitoring.coreos.com", "alertmanagers"),
    ("monitoring.coreos.com", "prometheuses"),
    ("monitoring.coreos.com", "thanosrulers"),
    ("nmstate.io", "nmstates"),
    ("nvidia.com", "clusterpolicies"),
    ("observability.openshift.io", "clusterlogforwarders"),
    ("ocs.openshift.io", "storageclusters"),
    ("operator.openshift.io", "consoles"),
    ("operator.openshift.io", "dnses"),
    ("operator.openshift.io", "ingresscontrollers"),
    ("operator.openshift.io", "networks"),
];

#[derive(Args)]
pub(crate) struct Rbac {
    /// Read the cluster, and add the other custom kinds that have a status or own workloads in it, and those that policies match
    #[arg(long)]
    discover: bool,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Rbac {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.checks, &mut self.policies, &mut self.connection]);
        let wanted = self.checks.selection_with(&self.policies, &ScopeArgs::default())?.wanted();
        let mut resources: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for kind in wanted.kinds.iter().chain(live::IDENTITY).filter(|kind| kind.has_api()) {
            resources.entry(kind.group().to_owned()).or_default().insert(kind.plural().to_owned());
        }
        for (group, plural) in WELL_KNOWN_OWNERS.iter().filter(|_| wanted.custom_owners) {
            resources.entry((*group).to_owned()).or_default().insert((*plural).to_owned());
        }
        for (group, plurals) in live::WELL_KNOWN.iter().filter(|_| wanted.custom_resources) {
            resources.entry((*group).to_owned()).or_default().extend(plurals.iter().map(ToString::to_string));
        }
        for policy in &wanted.policies {
            let (open, named): (Vec<_>, Vec<_>) =
                policy.named_resources().partition(|(group, plural)| [*group, *plural].contains(&"*"));
            for (group, plural) in named.into_iter().filter(|(_, plural)| !may_hold_secrets(plural)) {
                resources.entry(group.to_owned()).or_default().insert(plural.to_owned());
            }
            // A wildcard in the role would grant Secrets.
            if !open.is_empty() && !self.discover {
                console::tell(&format!(
                    "warning: the policy {} has a wildcard; --discover adds all kinds that it matches.",
                    policy.name
                ));
            }
        }
        if self.discover && (wanted.custom_owners || wanted.custom_resources || !wanted.policies.is_empty()) {
            let warn = |failure: &str| console::tell(&format!("warning: {failure}"));
            for (group, plural) in live::custom_resources(&self.connection.connection(&[]), &wanted, warn)? {
                resources.entry(group).or_default().insert(plural);
            }
        }
        console::print(|out| {
            writeln!(out, "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole")?;
            writeln!(out, "metadata:\n  name: cluster-audit\nrules:")?;
            for (group, plurals) in &resources {
                // JSON strings are YAML too, and keep names from a cluster from becoming syntax.
                writeln!(out, "  - apiGroups: [{}]\n    verbs: [\"list\"]\n    resources:", json!(group))?;
                plurals.iter().try_for_each(|plural| writeln!(out, "      - {}", json!(plural)))?;
            }
            Ok(())
        })?;
        Ok(Exit::Completed)
    }
}
