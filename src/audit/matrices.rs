//! The grids of a report, from the analyses that the checks made.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Selection;
use crate::control_plane::scheduling::taints::Purpose;
use crate::diagnosis::Analysis;
use crate::diagnosis::hosted_uids::{HostedControlPlane, HostedUids, UidSource, UidVerdict, uids_of};
use crate::model::{DaemonSet, Kind, Pod};
use crate::report::{NodeGroup, PodUid, TaintCell, TaintMatrix, TaintRow, UidCell, UidMatrix, UidRow};
use crate::text::Text;

const EXAMPLE_NODES: usize = 3;

pub(crate) fn uids(analysis: &Analysis<'_>, selection: &Selection, with_pods: bool) -> Option<UidMatrix> {
    let (hosted, coverage) = (analysis.hosted(), &analysis.inventory.coverage);
    let mut matrix = UidMatrix::default();
    let mut layouts = BTreeMap::new();
    for plane in hosted.planes.iter().filter(|plane| selection.includes_namespace(plane.namespace)) {
        let mut pods_by_name: BTreeMap<&str, Vec<&Pod>> = BTreeMap::new();
        for component in &plane.components {
            pods_by_name.entry(component.subject.name).or_default().extend(&component.pods);
        }
        let layout = *layouts.entry(pods_by_name.keys().copied().collect_vec()).or_insert_with_key(|names| {
            matrix.layouts.push(names.iter().map(ToString::to_string).collect());
            matrix.layouts.len() - 1
        });
        let own_uid = plane.own.map(|own| own.first);
        let odd = pods_by_name.iter().filter(|(_, pods)| own_uid.is_none() || uids_of(pods) != [own_uid]);
        let exceptions = odd.map(|(name, pods)| cell(hosted, plane, name, pods)).collect();
        let source = match plane.own.map(|own| own.source) {
            Some(UidSource::Annotation) => "annotation",
            Some(UidSource::SccRange) => "SCC range",
            Some(UidSource::Majority) => "majority",
            None => "unknown",
        };
        let namespace = plane.namespace.to_owned();
        for (name, pods) in pods_by_name.iter().filter(|_| with_pods) {
            let row = |pod: &&Pod| PodUid {
                namespace: namespace.clone(),
                pod: pod.metadata.name.clone(),
                cell: cell(hosted, plane, name, &[pod]),
            };
            matrix.pods.extend(pods.iter().map(row));
        }
        let all_read = Some(coverage.problems.is_empty() && coverage.covers(Kind::Pod, plane.namespace));
        matrix.rows.push(UidRow { namespace, own_uid, source: source.to_owned(), layout, exceptions, all_read });
    }
    (!matrix.rows.is_empty()).then_some(matrix)
}

fn cell<'a>(hosted: &HostedUids<'a>, plane: &HostedControlPlane<'a>, workload: &str, pods: &[&Pod]) -> UidCell {
    let uids = uids_of(pods);
    let verdict = uids.iter().map(|uid| hosted.verdict(plane, *uid)).max().unwrap_or(UidVerdict::Own);
    UidCell { workload: workload.to_owned(), uids, verdict }
}

pub(crate) fn taints(analysis: &Analysis<'_>, selection: &Selection) -> Option<TaintMatrix> {
    let pools = analysis.taint_groups();
    // Groups that differ only in transient taints are one column.
    let mut columns: BTreeMap<Vec<String>, Vec<usize>> = BTreeMap::new();
    for (position, pool) in pools.groups.iter().enumerate() {
        let lasting = pool
            .taints
            .iter()
            .filter(|(taint, purpose)| *purpose != Purpose::Transient && taint.effect != "PreferNoSchedule");
        columns.entry(lasting.map(|(taint, _)| Text::of(taint).into()).collect()).or_default().push(position);
    }
    columns.remove(&Vec::new());
    let group = |(taints, members): (_, Vec<usize>)| {
        let names = members.iter().flat_map(|pool| &pools.groups[*pool].nodes).map(|node| &node.metadata.name);
        let examples = names.clone().k_smallest(EXAMPLE_NODES).cloned().collect();
        (NodeGroup { taints, nodes: names.count(), examples }, members)
    };
    let (groups, members): (Vec<_>, Vec<_>) =
        columns.into_iter().map(group).sorted_by_key(|(group, _)| std::cmp::Reverse(group.nodes)).unzip();

    let mut rows: BTreeMap<Vec<TaintCell>, Vec<String>> = BTreeMap::new();
    let sets = analysis
        .all::<DaemonSet>()
        .filter(|set| !groups.is_empty() && selection.includes_namespace(&set.metadata.namespace));
    for set in sets {
        let placement = pools.placement(set);
        let in_pool = |pool: &usize| match &placement.groups[*pool] {
            group if group.nodes.is_empty() => TaintCell::NotSelected,
            group if group.is_open() => TaintCell::Runs,
            group if placement.is_fault(group) => TaintCell::KeptOff,
            _ => TaintCell::Intended,
        };
        let cells = members.iter().filter_map(|pools| pools.iter().map(in_pool).max()).collect();
        rows.entry(cells).or_default().push(format!("{}/{}", set.metadata.namespace, set.metadata.name));
    }
    let rows = rows.into_iter().map(|(cells, daemon_sets)| TaintRow { daemon_sets, cells });
    let rows = rows.sorted_by_key(|row| !row.cells.contains(&TaintCell::KeptOff)).collect_vec();
    (!rows.is_empty()).then_some(TaintMatrix { groups, rows })
}
