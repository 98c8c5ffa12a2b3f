//! Hosted clusters by workloads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::{Cell, Column, Grid, Heading, Line, Matrix, Panel, Row, legend};
use crate::report::{Cluster, PodUid, UidMatrix, UidRow, UidVerdict};

const LEGEND: &[(&str, &str)] = &[
    ("root", "runs as UID 0."),
    ("duplicate", "another hosted cluster owns or also uses this UID."),
    ("missing", "a container sets no UID."),
    ("mismatch", "not the hosted cluster's own UID, nor another's."),
    ("unjudged", "the hosted cluster's own UID cannot be told."),
    (ABSENT, "the hosted cluster has no such workload."),
    (UNREAD, "it may be among the hosted cluster's pods that could not be read."),
    (PARTLY_READ, "some of these workloads are unread; the others have the own UID."),
];
const ABSENT: &str = "absent";
const UNREAD: &str = "unread";
const PARTLY_READ: &str = "partly read";

/// Every workload of a row, the implied ones too, by name: its UIDs, and their verdict.
pub(crate) fn entries<'a>(matrix: &'a UidMatrix, row: &'a UidRow) -> BTreeMap<&'a str, (Vec<Option<i64>>, UidVerdict)> {
    let layout = matrix.layouts.get(row.layout).into_iter().flatten();
    let implied = layout.map(|name| (name.as_str(), (vec![row.own_uid], UidVerdict::Own)));
    let stated = row.exceptions.iter().map(|cell| (cell.workload.as_str(), (cell.uids.clone(), cell.verdict)));
    implied.chain(stated).collect()
}

pub(crate) fn rows_by_namespace(matrix: &UidMatrix) -> HashMap<&str, &UidRow> {
    matrix.rows.iter().map(|row| (row.namespace.as_str(), row)).collect()
}

/// "1001", or "none, 1001".
pub(crate) fn uid_text(uids: &[Option<i64>]) -> String {
    uids.iter().map(|uid| uid.map_or("none".to_owned(), |uid| uid.to_string())).join(", ")
}

pub(crate) fn verdict_word(verdict: UidVerdict) -> &'static str {
    match verdict {
        UidVerdict::Own => "own",
        UidVerdict::Unjudged => "unjudged",
        UidVerdict::Mismatch => "mismatch",
        UidVerdict::Missing => "missing",
        UidVerdict::Duplicate => "duplicate",
        UidVerdict::Root => "root",
    }
}

impl Cell {
    fn of_uids(uids: &[Option<i64>], verdict: UidVerdict) -> Self {
        let mark = if verdict == UidVerdict::Own { "" } else { verdict_word(verdict) };
        Self { value: uid_text(uids), mark, is_odd: verdict > UidVerdict::Unjudged }
    }
}

impl Grid {
    /// A panel for each hosted control plane, with a row for each pod. Nothing is folded.
    pub(crate) fn of_pods(matrix: &UidMatrix) -> Self {
        let rows = rows_by_namespace(matrix);
        let row = |PodUid { pod, cell, .. }: &PodUid| Row {
            heading: Heading::single(pod),
            cells: vec![Cell::of_uids(&cell.uids, cell.verdict)],
        };
        let panel = |pods: &[PodUid]| {
            let namespace = pods[0].namespace.as_str();
            let own = rows.get(namespace).and_then(|row| row.own_uid);
            Panel {
                corner: format!("Pods in {namespace}"),
                columns: vec![Heading::single(&own.map_or("UID".to_owned(), |uid| format!("UID (own: {uid})")))],
                rows: pods.iter().map(row).collect(),
            }
        };
        let panels = matrix.pods.chunk_by(|a, b| a.namespace == b.namespace).map(panel).collect_vec();
        Self { title: "UIDs of pods", legend: legend(LEGEND, &panels), panels, left_out: None }
    }

    pub(crate) fn of_uids(cluster: &Cluster, matrix: &UidMatrix, columns_per_panel: usize) -> Self {
        let is_all_read = |row: &UidRow| row.all_read.unwrap_or_else(|| cluster.is_fully_read());
        let exceptions = matrix.rows.iter().flat_map(|row| &row.exceptions);
        let notable: BTreeSet<_> =
            exceptions.filter(|cell| cell.verdict != UidVerdict::Own).map(|cell| cell.workload.as_str()).collect();
        let unseen = |row| Cell { mark: if is_all_read(row) { ABSENT } else { UNREAD }, ..Cell::default() };
        let mut cells: BTreeMap<_, _> = notable.iter().map(|name| (*name, BTreeMap::new())).collect();
        let (mut sound, mut sound_in_row) = (BTreeSet::new(), vec![0; matrix.rows.len()]);
        for (position, row) in matrix.rows.iter().enumerate() {
            for (workload, (uids, verdict)) in entries(matrix, row) {
                if let Some(cells) = cells.get_mut(workload) {
                    cells.insert(position, Cell::of_uids(&uids, verdict));
                } else {
                    sound.insert(workload);
                    sound_in_row[position] += 1;
                }
            }
        }
        // The workloads that are right everywhere stand together for the own UID, so that one which only some hosted
        // clusters have does not keep rows apart.
        let own = |row: &UidRow| match row.own_uid {
            Some(uid) => Cell { value: uid.to_string(), ..Cell::default() },
            None => Cell { value: "unknown".to_owned(), mark: "unjudged", is_odd: false },
        };
        let sound_cell = |(row, seen)| match seen {
            _ if seen == sound.len() || is_all_read(row) => own(row),
            0 => Cell { mark: UNREAD, ..Cell::default() },
            _ => Cell { mark: PARTLY_READ, ..own(row) },
        };
        let sound_cells = matrix.rows.iter().zip(sound_in_row).map(sound_cell).enumerate().collect();
        let mut columns =
            cells.into_iter().map(|(name, cells)| Column { line: Line::named(name), cells }).collect_vec();
        let sound = Line { size: sound.len(), names: sound.into_iter().map(str::to_owned).collect() };
        columns.extend((sound.size > 0).then_some(Column { line: sound, cells: sound_cells }));
        let matrix = Matrix {
            title: "UIDs of hosted clusters",
            legend: LEGEND,
            corner: "Hosted cluster",
            row_noun: "hosted cluster",
            column_noun: "workload",
            rows: matrix.rows.iter().map(|row| Line::named(&row.namespace)).collect(),
            blanks: matrix.rows.iter().map(unseen).collect(),
            reference: Some(Column {
                line: Line::named("Own UID"),
                cells: matrix.rows.iter().map(own).enumerate().collect(),
            }),
            columns,
        };
        matrix.fold(columns_per_panel)
    }
}
