//! The order in which admission tries SCCs.

use std::cmp::Reverse;

use crate::model::Scc;

/// Higher priority first, then the more restrictive, then by name.
pub(super) fn rank(scc: &Scc) -> impl Ord {
    (Reverse(scc.priority), points(scc), scc.name())
}

/// Upstream's measure of what an SCC allows.
pub(super) fn points(scc: &Scc) -> usize {
    let is_trivial = |name| matches!(name, "secret" | "configMap" | "emptyDir" | "downwardAPI" | "projected" | "none");
    let volumes = match scc.allows_volume("hostPath") {
        true => 200_000,
        false if scc.volume_types().all(is_trivial) => 0,
        false => 100_000,
    };
    let strategy = |name: &str| match name {
        "RunAsAny" => 40_000,
        "MustRunAsNonRoot" => 30_000,
        "MustRunAsRange" => 20_000,
        "MustRunAs" => 10_000,
        _ => 0,
    };
    usize::from(scc.allow_privileged_container) * 1_600_000
        + usize::from(scc.allow_host_ports) * 800_000
        + usize::from(scc.allow_host_network) * 400_000
        + volumes
        + strategy(&scc.run_as_user.r#type)
        + strategy(&scc.se_linux_context.r#type)
        + capability_points(scc)
}

fn capability_points(scc: &Scc) -> usize {
    let has = |list: &[String], name| list.iter().any(|each| each.eq_ignore_ascii_case(name));
    let (allowed, dropped) = (&scc.allowed_capabilities, &scc.required_drop_capabilities);
    let for_allowed = if has(allowed, "*") || has(allowed, "ALL") { 4000 } else { 10 * allowed.len() };
    let for_dropped = if has(dropped, "ALL") { 3000 } else { 50 * dropped.len() };
    (5000 + 300 * scc.default_add_capabilities.len() + for_allowed).saturating_sub(for_dropped).min(9999)
}
