//! Who may use which SCC, by RBAC or by the SCC's own lists.

use std::collections::{BTreeMap, BTreeSet};

use crate::inventory::Inventory;
use crate::model::{
    ClusterRole, ClusterRoleBinding, Kind, RbacSubject, Ref, Resource, Role, RoleBinding, RoleRef, Scc,
};
use crate::text::{Text, fragment, text};

/// One or many service accounts, or all users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grantee<'a> {
    Authenticated,
    /// Everyone who has logged in to OpenShift, which no controller has.
    LoggedIn,
    AllAccounts,
    AccountsOf(&'a str),
    /// By namespace and name.
    Account(&'a str, &'a str),
}

/// The right to use an SCC.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grant<'a> {
    /// `None` stands for every SCC.
    pub scc: Option<&'a str>,
    pub to: Grantee<'a>,
    /// The binding, or the SCC that lists the grantee.
    pub by: Ref<'a>,
}

pub(crate) struct Grants<'a> {
    /// By the namespace in which they hold, which is empty for all.
    held: BTreeMap<(&'a str, Grantee<'a>), Vec<Grant<'a>>>,
    /// Those who are bound to a Role that the inventory lacks.
    bound_to_unread: BTreeSet<(&'a str, Grantee<'a>)>,
}

impl<'a> Grantee<'a> {
    fn user(name: &'a str) -> Option<Self> {
        let (namespace, name) = name.strip_prefix("system:serviceaccount:")?.split_once(':')?;
        Some(Self::Account(namespace, name))
    }

    fn group(name: &'a str) -> Option<Self> {
        match name {
            "system:authenticated" => Some(Self::Authenticated),
            "system:authenticated:oauth" => Some(Self::LoggedIn),
            "system:serviceaccounts" => Some(Self::AllAccounts),
            _ => name.strip_prefix("system:serviceaccounts:").map(Self::AccountsOf),
        }
    }

    fn of(subject: &'a RbacSubject, binding: Ref<'a>) -> Option<Self> {
        match subject.kind.as_str() {
            "User" => Self::user(&subject.name),
            "Group" => Self::group(&subject.name),
            _ if subject.namespace.is_empty() => Some(Self::Account(binding.namespace, &subject.name)),
            _ => Some(Self::Account(&subject.namespace, &subject.name)),
        }
    }

    /// An account with its groups. Admission leaves `system:authenticated` out for the account that a pod runs as.
    pub(crate) fn account_and_groups(namespace: &'a str, name: &'a str) -> [Self; 3] {
        [Self::Account(namespace, name), Self::AccountsOf(namespace), Self::AllAccounts]
    }
}

impl<'a> Grants<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let mut grants = Self { held: BTreeMap::new(), bound_to_unread: BTreeSet::new() };
        for scc in inventory.all::<Scc>() {
            let users = scc.users.iter().filter_map(|name| Grantee::user(name));
            for to in users.chain(scc.groups.iter().filter_map(|name| Grantee::group(name))) {
                grants.add(Grant { scc: Some(scc.name()), to, by: scc.reference() });
            }
        }
        for binding in inventory.all::<ClusterRoleBinding>() {
            grants.bind(inventory, binding.reference(), &binding.role_ref, &binding.subjects);
        }
        // A manifest that names no namespace is not for all of them.
        for binding in inventory.all::<RoleBinding>().filter(|each| !each.metadata.namespace.is_empty()) {
            grants.bind(inventory, binding.reference(), &binding.role_ref, &binding.subjects);
        }
        grants
    }

    /// What the grantee holds in the namespace; with an empty one, what it holds in all.
    pub(crate) fn of(&self, namespace: &'a str, grantee: Grantee<'a>) -> impl Iterator<Item = &Grant<'a>> {
        let places = [""].into_iter().chain((!namespace.is_empty()).then_some(namespace));
        places.filter_map(move |place| self.held.get(&(place, grantee))).flatten()
    }

    pub(crate) fn has_unread_role(&self, namespace: &'a str, grantee: Grantee<'a>) -> bool {
        self.bound_to_unread.contains(&(namespace, grantee))
    }

    fn add(&mut self, grant: Grant<'a>) {
        self.held.entry((grant.by.namespace, grant.to)).or_default().push(grant);
    }

    fn bind(&mut self, inventory: &'a Inventory, by: Ref<'a>, role: &'a RoleRef, subjects: &'a [RbacSubject]) {
        let is_namespaced = role.kind == Kind::Role.name();
        let rules = if is_namespaced {
            inventory.get::<Role>(by.namespace, &role.name).map(|role| &role.rules)
        } else {
            inventory.get::<ClusterRole>("", &role.name).map(|role| &role.rules)
        };
        for to in subjects.iter().filter_map(|subject| Grantee::of(subject, by)) {
            for rule in rules.into_iter().flatten() {
                let named = rule.resource_names.iter().map(|name| Some(name.as_str()));
                for scc in named.chain(rule.resource_names.is_empty().then_some(None)) {
                    self.add(Grant { scc, to, by });
                }
            }
            match role.name.strip_prefix("system:openshift:scc:") {
                _ if rules.is_some() => {}
                _ if is_namespaced => _ = self.bound_to_unread.insert((by.namespace, to)),
                // These mean the same in every cluster, so an input without ClusterRoles still tells.
                scc if (scc.is_some() || role.name == "cluster-admin")
                    && !inventory.coverage.covers(Kind::ClusterRole, "") =>
                {
                    self.add(Grant { scc, to, by });
                }
                _ => {}
            }
        }
    }
}

fragment!(Grantee<'_>, |grantee| match *grantee {
    Grantee::Authenticated => "group system:authenticated".into(),
    Grantee::LoggedIn => "group system:authenticated:oauth".into(),
    Grantee::AllAccounts => "group system:serviceaccounts".into(),
    Grantee::AccountsOf(namespace) => text!("group system:serviceaccounts:{}", Text::namespace(namespace)),
    Grantee::Account(namespace, name) => text!("ServiceAccount {}/{}", Text::namespace(namespace), name),
});
