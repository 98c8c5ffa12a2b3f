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
        fix: "Give all but the oldest of the namespaces new UIDs, then restart their pods.",
        limits: "The check compares the UIDs that namespaces are assigned in their annotations. For a hosted control \
                 plane without such an annotation, it uses the UID that most of the workloads there run with.",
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
    let mut rest = &holders[..];
    while let [(start, _), ..] = rest {
        let mut end = start.last;
        let is_connected = |(range, _): &&Holder<'_>| {
            let overlaps = range.first <= end;
            end = end.max(range.last);
            overlaps
        };
        let (group, later) = rest.split_at(1 + rest[1..].iter().take_while(is_connected).count());
        drafts.extend(judge(cx, group));
        rest = later;
    }
    drafts
}

/// The group is sorted, and each of its ranges overlaps one before it.
fn judge(cx: &Context<'_>, group: &[Holder<'_>]) -> Vec<Draft> {
    let oldest = oldest_of(cx, group).map(|(_, holder)| holder);
    let mut drafts = Vec::new();
    // Of the claims that start earlier, this one ends last: if any of them overlaps, it does.
    let mut widest = group[0];
    for (position, holder @ (range, name)) in group.iter().enumerate() {
        let near = group[position.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS + 1);
        let overlaps = |(other, other_name): &&Holder<'_>| {
            other_name != name && other.first <= range.last && range.first <= other.last
        };
        let candidates = near.chain([&widest]).chain(&oldest);
        let others = candidates.filter(overlaps).unique_by(|(_, name)| *name).copied().collect_vec();
        drafts.extend((!others.is_empty()).then(|| draft(cx, *holder, &others, group[0].0.first)));
        widest = std::cmp::max_by_key(widest, *holder, |(range, _)| range.last);
    }
    drafts
}

fn created(cx: &Context<'_>, name: &str) -> Option<Time> {
    cx.inventory.get::<Namespace>("", name)?.metadata.creation_timestamp.if_set()
}

/// Of those whose age is known.
fn oldest_of<'a>(cx: &Context<'_>, holders: &[Holder<'a>]) -> Option<(Time, Holder<'a>)> {
    holders.iter().filter_map(|holder| Some((created(cx, holder.1)?, *holder))).min()
}

/// Says which namespace keeps its UIDs, and whether that is certain to be this one.
fn who_keeps(cx: &Context<'_>, name: &str, others: &[Holder<'_>]) -> (Text, bool) {
    let choose = "Choose one to leave as it is, and give each of the others new UIDs.";
    let knows_all = others.iter().all(|(_, name)| created(cx, name).is_some());
    let advice = match created(cx, name).zip(oldest_of(cx, others)) {
        Some((own, (time, (_, other)))) if time < own => {
            text!("Namespace {} is older, so give this one new UIDs.", Text::namespace(other))
        }
        Some((own, (time, (_, other)))) if time == own => {
            text!(
                "Namespace {} was created at the same time as this one. {}",
                Text::namespace(other),
                Text::from(choose)
            )
        }
        Some(_) if knows_all => {
            let changed = list_some(others.iter().map(|(_, name)| Text::namespace(name)), 3);
            let name = Text::namespace(name);
            return (
                text!("Namespace {} is the oldest of these, so leave it as it is. Give new UIDs to {}.", name, changed),
                true,
            );
        }
        _ => text!("The input does not show which of these namespaces is the oldest. {}", Text::from(choose)),
    };
    (advice, false)
}

fn draft(cx: &Context<'_>, (range, name): Holder<'_>, others: &[Holder<'_>], shared_from: i64) -> Draft {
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
    .related(others.iter().map(|(_, name)| namespace(name)));
    let verify = match range.source.annotation() {
        Some(annotation) => {
            let columns = text!("UIDS:.metadata.annotations.{}", Text::wording(&annotation.replace('.', r"\.")));
            Command::get(namespace(name)).and(namespace(other_name)).columns(columns)
        }
        None => {
            Command::fixed("kubectl get pods").namespace(name).words("-o").arg("jsonpath={..securityContext.runAsUser}")
        }
    };
    let (advice, is_oldest) = who_keeps(cx, name, others);
    let draft = draft.advise(advice).verify(verify);
    if is_oldest { draft } else { with_new_uids(draft, range.source, namespace(name)) }
}

fn with_new_uids(draft: Draft, source: UidSource, namespace: Ref<'_>) -> Draft {
    let draft =
        draft.advise("Files on its volumes keep their old owner, so plan to change that before its pods restart.");
    let Some(annotation) = source.annotation() else {
        return draft
            .advise("HyperShift assigned it no UID, so its control plane falls back to a constant. Upgrade the HyperShift operator and the hosted cluster to releases that assign one.");
    };
    let (allocator, others) = match source {
        UidSource::SccRange => ("OpenShift", &[GROUPS, MCS][..]),
        _ => ("HyperShift", &[][..]),
    };
    let removals = [&annotation].into_iter().chain(others).map(|key| text!("{}-", Text::from(*key)));
    draft
        .advise(text!(
            "To give this one new UIDs, remove its annotation so that {} allocates again, then restart its pods.",
            Text::from(allocator)
        ))
        .command(removals.fold(Command::on("annotate", namespace), Command::arg))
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
    fn only_the_oldest_namespace_is_told_to_keep_its_uids() {
        let fixes = |times: &[&str]| {
            let namespaces = times.iter().enumerate().map(|(name, time)| {
                let range = "annotations: {openshift.io/sa.scc.uid-range: 1000/10}";
                format!("- {{kind: Namespace, metadata: {{name: n{name:02}, creationTimestamp: {time}, {range}}}}}")
            });
            let drafts = TestCluster::new(&namespaces.collect_vec().join("\n")).drafts(&CHECK);
            drafts.iter().map(|draft| draft.fix.to_string()).collect_vec()
        };
        let (old, new) = ("'2025-01-01T00:00:00Z'", "'2026-01-01T00:00:00Z'");
        let mut times = vec![new; 3 * NEIGHBOURS];
        times.push(old);
        let mut many = fixes(&times);
        let oldest = many.pop().unwrap();
        assert!(oldest.starts_with("Namespace n30 is the oldest") && !oldest.contains("kubectl"), "{oldest}");
        assert!(many.iter().all(|fix| fix.starts_with("Namespace n30 is older") && fix.contains("kubectl annotate")));
        assert!(fixes(&[old, old]).iter().all(|fix| fix.contains("at the same time")));
        assert!(fixes(&[old, "null"]).iter().all(|fix| fix.contains("does not show which")));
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
