use std::cell::LazyCell;

use itertools::Itertools;

use super::running_under;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::creator_of;
use crate::control_plane::admission::scc::shipped::restored;
use crate::control_plane::rbac::{Grant, Grantee, Grants};

pub(crate) const CHECK: Check = Check {
    id: CheckId::SCC_GRANTED_BROADLY,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::SecurityContextConstraints]]).uses(&[
        Kind::ClusterRole,
        Kind::ClusterRoleBinding,
        Kind::Pod,
        Kind::Job,
    ]),
    manual: Manual {
        finds: "An SCC that allows root or access to the host can be used by all users, by all ServiceAccounts, or by \
                a controller that creates pods for everyone.",
        why: "Anyone who can create a pod gets that access. `anyuid` also has a priority over the other SCCs, so pods \
              that never asked for it lose their assigned UID and `fsGroup` at their next restart.",
        expected: "SCCs that allow root or access to the host are granted only to individual ServiceAccounts.",
        fix: "Grant the SCC to the ServiceAccounts that need it, then remove the broad grant.",
        limits: "Grants within one namespace, and grants to groups of people, are not reported. A must-gather holds \
                 few role bindings, so there the check sees little more than the SCC's own `groups` field. An SCC that \
                 allows root only inside a user namespace does not count as allowing root.",
    },
    run,
};

/// Each finding names the workloads under its SCC, at the cost of a pass over the pods.
const MAX_WITH_WORKLOADS: usize = 50;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let own = LazyCell::new(|| Grants::new(cx.inventory));
    let grants = cx.analysis().scc_reviewer().map_or_else(|| &*own, |reviewer| &reviewer.grants);
    let creators =
        Kind::WORKLOADS.iter().filter_map(|kind| creator_of(*kind)).map(|name| Grantee::Account("kube-system", name));
    let everyone =
        [Grantee::Authenticated, Grantee::LoggedIn, Grantee::AllAccounts, Grantee::AccountsOf("kube-system")]
            .into_iter()
            .chain(creators);
    let broad: Vec<_> = everyone.flat_map(|grantee| grants.of("", grantee)).collect();
    let granted = cx.all::<Scc>().filter(|scc| !powers(scc).is_empty()).filter_map(|scc| {
        let own: Vec<_> =
            broad.iter().copied().filter(|grant| grant.scc.is_none_or(|name| name == scc.name())).collect();
        (!own.is_empty()).then_some((scc, own))
    });
    granted
        .enumerate()
        .map(|(position, (scc, grants))| describe(cx, scc, &grants, position < MAX_WITH_WORKLOADS))
        .collect()
}

fn powers(scc: &Scc) -> Vec<&'static str> {
    let users = &scc.run_as_user;
    let allows_root = match users.r#type.as_str() {
        "MustRunAs" => users.uid == Some(0),
        "MustRunAsRange" => users.uid_range_min == Some(0),
        other => other == "RunAsAny",
    };
    let all = [
        (scc.allow_privileged_container, "privileged containers"),
        (allows_root && !scc.requires_user_namespace(), "the root user"),
        (scc.allows_volume("hostPath"), "host paths"),
        (scc.allow_host_network || scc.allow_host_ports, "the host's network"),
        (scc.allow_host_pid || scc.allow_host_ipc, "the host's processes"),
    ];
    all.into_iter().filter_map(|(is_allowed, power)| is_allowed.then_some(power)).collect()
}

fn describe<'a>(cx: &Context<'a>, scc: &'a Scc, grants: &[&Grant<'a>], names_workloads: bool) -> Draft {
    let (Grant { to, by, scc: named }, name) = (*grants[0], scc.name());
    let source = |grant: &&Grant<'_>| text!("{}, by {}", grant.to, grant.by);
    let cause = if named.is_some() {
        text!("SCC {} is granted to {}", name, to)
    } else {
        text!("{} grants every SCC to {}", by, to)
    };
    let message = text!(
        "Anyone who can create a pod can use {}, because the grant covers {}.",
        join(powers(scc).into_iter().map(Text::from), ", "),
        to
    );
    let is_own_list = by == scc.reference();
    let draft = Draft::new(scc.reference(), cause, message)
        .with_faults(grants.iter().map(source))
        .evidence("granted to", list_some(grants.iter().map(source), 5))
        .related(grants.iter().map(|grant| grant.by).filter(|by| *by != scc.reference()))
        .verify(Command::get(by).columns(if is_own_list {
            "USERS:.users,GROUPS:.groups"
        } else {
            "ROLE:.roleRef.name,SUBJECTS:.subjects[*].name"
        }));
    if restored(scc).is_some_and(|shipped| powers(&shipped).is_empty()) {
        let advice = "With its default settings, this SCC allows none of that. Restore those, and keep the grant, which most \
             pods need.";
        return draft
            .caused_by(CheckId::SCC_DEFAULT_MODIFIED, scc.reference())
            .advise(advice)
            .command(Command::on("edit", scc.reference()))
            .verify(Command::get(scc.reference()).words("-o yaml"));
    }
    let users = if names_workloads { running_under(cx, name, |_| true) } else { Vec::new() };
    let advice = "First grant it to the ServiceAccounts of the workloads that need it, or their next pods are refused or get \
         another UID. Then remove the broad grant.";
    let draft = draft.evidence("workloads that use it", list_some(&users, 5)).advise(advice);
    grants.iter().map(|grant| grant.by).unique().take(5).fold(draft, |draft, by| draft.command(Command::on("edit", by)))
}

#[test]
fn only_a_powerful_scc_that_everyone_has_is_reported() {
    let found = |edits: &[_], object: String| summary(&openshift(edits, &[&object]), &CHECK);
    assert_eq!(
        found(&[], grant_to_group("anyuid", "system:serviceaccounts")),
        ["anyuid: SCC anyuid is granted to group system:serviceaccounts"]
    );
    assert_eq!(found(&[("privileged", "groups: ['system:authenticated']")], grant("anyuid", "app")).len(), 1);
    assert_eq!(
        found(&[("restricted-v2", "runAsUser: {type: RunAsAny}")], grant("anyuid", "app")),
        [
            "restricted-v2: SCC restricted-v2 is granted to group system:authenticated <- scc-default-modified restricted-v2"
        ]
    );
    assert_eq!(found(&[], grant_to_group("privileged", "system:authenticated:oauth")).len(), 1);
    for harmless in [
        grant_to_group("nonroot-v2", "system:authenticated"),
        grant_to_group("nested-container", "system:authenticated"),
        grant_to_group("anyuid", "system:serviceaccounts:shop"),
        grant_to_group("anyuid", "system:authenticated").replace("ClusterRoleBinding", "RoleBinding"),
    ] {
        assert_eq!(found(&[], harmless), [""; 0]);
    }
}
