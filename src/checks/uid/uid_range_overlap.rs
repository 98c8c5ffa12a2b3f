use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::provider::{GROUPS, MCS};
use crate::diagnosis::hosted_uids::{UidRange, UidSource, scc_range};

pub(crate) const CHECK: Check = Check {
    id: CheckId::UID_RANGE_OVERLAP,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Namespace, Kind::Pod]]).uses(&[Kind::Job]).flags(&[Flag::HostedNamespaces]),
    manual: Manual {
        finds: "Two namespaces have been assigned the same UID, or UID ranges that overlap. It happens when a \
                namespace is restored or copied from another cluster with its annotations.",
        why: "Their pods run with the same UIDs, so the kernel does not keep them apart on a node or a shared volume.",
        expected: "No two namespaces hold the same UID.",
        fix: "Give all but one of the namespaces new UIDs, then restart their pods.",
        limits: "It compares the UIDs that namespaces hold. For hosted control planes without an annotation, that is \
                 the UID that most of their workloads use.",
    },
    run,
};

/// How many neighbours on each side are looked at for names, so that one huge overlap costs no more than its size.
const NEIGHBOURS: usize = 10;

type Holder<'a> = (UidRange, &'a str);

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let ranges = cx.all::<Namespace>().filter_map(|each| Some((scc_range(each)?, each.metadata.name.as_str())));
    let hosted = cx.hosted().planes.iter().filter_map(|plane| Some((plane.own?, plane.namespace)));
    let holders = ranges.chain(hosted).sorted_unstable().dedup().collect_vec();
    if holders.is_empty() {
        return cx.skip("No namespace has a UID or a UID range of its own.");
    }
    let mut drafts = Vec::new();
    // Of the claims that start earlier, this one ends last: if any of them overlaps, it does.
    let mut widest = holders[0];
    let mut shared_from = widest.0.first;
    for (position, holder @ (range, name)) in holders.iter().enumerate() {
        if range.first > widest.0.last {
            shared_from = range.first;
        }
        let near = holders[position.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS + 1).chain([&widest]);
        let overlaps = |(other, other_name): &&Holder<'_>| {
            other_name != name && other.first <= range.last && range.first <= other.last
        };
        let others = near.filter(overlaps).unique_by(|(_, name)| *name).copied().collect_vec();
        drafts.extend((!others.is_empty()).then(|| draft(*holder, &others, shared_from)));
        widest = std::cmp::max_by_key(widest, *holder, |(range, _)| range.last);
    }
    drafts
}

fn draft((range, name): Holder<'_>, others: &[Holder<'_>], shared_from: i64) -> Draft {
    let namespace = |name| Ref::new(Kind::Namespace, "", name);
    let (other, other_name) = others[0];
    let cause = if range.source == UidSource::SccRange {
        text!("namespaces share UIDs from {} up", shared_from)
    } else {
        text!("namespaces share UID {}", range.first)
    };
    let draft = Draft::new(
        namespace(name),
        cause,
        text!("This namespace has {}, and namespace {} has {}.", range, Text::namespace(other_name), other),
    )
    .with_faults([Text::of(range)])
    .evidence("UIDs", range.explained())
    .evidence(
        "overlaps with",
        join(others.iter().take(NEIGHBOURS).map(|(range, name)| text!("{} ({})", Text::namespace(name), range)), ", "),
    )
    .related(others.iter().map(|(_, name)| namespace(name)))
    .advise("Leave the oldest of these namespaces as it is, and give each of the others new UIDs.")
    .advise("Files on its volumes keep their old owner, so plan to change that before its pods restart.");
    let Some(annotation) = range.source.annotation() else {
        let uids = "jsonpath={..securityContext.runAsUser}";
        return draft
            .advise("HyperShift assigned it no UID, so its control plane falls back to a constant. Upgrade the HyperShift operator and the hosted cluster to releases that assign one.")
            .verify(Command::fixed("kubectl get pods").namespace(name).words("-o").arg(uids));
    };
    let (allocator, others) = match range.source {
        UidSource::SccRange => ("OpenShift", &[GROUPS, MCS][..]),
        _ => ("HyperShift", &[][..]),
    };
    let removals = [&annotation].into_iter().chain(others).map(|key| text!("{}-", Text::from(*key)));
    let columns = text!("UIDS:.metadata.annotations.{}", Text::wording(&annotation.replace('.', r"\.")));
    draft
        .advise(text!(
            "If this one is to change, remove its annotation so that {} allocates again, then restart its pods.",
            Text::from(allocator)
        ))
        .command(removals.fold(Command::on("annotate", namespace(name)), Command::arg))
        .verify(Command::get(namespace(name)).and(namespace(other_name)).columns(columns))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_ranges_that_overlap_another() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let span = random.u32(50..3000);
            let ranges = (0..30).map(|_| (random.u32(1..span), random.u32(1..6).pow(random.u32(1..4)))).collect_vec();
            let namespace = |(name, (start, size)): (usize, &(u32, u32))| {
                let range =
                    if name % 2 == 0 { format!("{start}/{size}") } else { format!("{start}-{}", start + size - 1) };
                format!(
                    "- {{kind: Namespace, metadata: {{name: n{name:02}, annotations: {{openshift.io/sa.scc.uid-range: '{range}'}}}}}}"
                )
            };
            let overlap = |a: (u32, u32), b: (u32, u32)| a.0 < b.0 + b.1 && b.0 < a.0 + a.1;
            let expected = (0..30).filter(|a| (0..30).any(|b| *a != b && overlap(ranges[*a], ranges[b])));
            let cluster = TestCluster::new(&ranges.iter().enumerate().map(namespace).join("\n"));
            assert_eq!(cluster.subjects(&CHECK), expected.map(|name| format!("Namespace/n{name:02}")).collect_vec());
        }
    }

    #[test]
    fn hosted_clusters_that_all_fell_back_to_one_uid_overlap() {
        let cluster = super::super::workload_uid::cluster(
            &[("a", "api", "1001"), ("b", "api", "1001"), ("c", "api", "1002")],
            "",
        );
        assert_eq!(cluster.subjects(&CHECK), ["Namespace/a", "Namespace/b"]);
    }
}
