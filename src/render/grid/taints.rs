//! DaemonSets by groups of tainted nodes.

use super::{Cell, Column, Grid, Line, Matrix, NODE};
use crate::report::{NodeGroup, TaintCell, TaintMatrix, TaintRow};

const LEGEND: &[(&str, &str)] = &[
    ("kept off", "its selectors pick these nodes, but it does not tolerate their taints."),
    ("by design", "the taint is there to keep it off."),
    ("not selected", "its selectors pick none of these nodes."),
];

impl Grid {
    pub(crate) fn of_taints(matrix: &TaintMatrix, columns_per_panel: usize) -> Self {
        let column = |(position, group): (usize, &NodeGroup)| {
            let name = if group.taints.is_empty() { "no taint".to_owned() } else { group.taints.join(" + ") };
            Column {
                line: Line { names: vec![name], size: group.nodes },
                cells: matrix.rows.iter().map(|row| cell(row.cells.get(position))).enumerate().collect(),
            }
        };
        let row = |row: &TaintRow| Line { names: row.daemon_sets.clone(), size: row.daemon_sets.len() };
        let matrix = Matrix {
            title: "DaemonSets on tainted nodes",
            legend: LEGEND,
            corner: "DaemonSet",
            row_noun: "DaemonSet",
            column_noun: NODE,
            rows: matrix.rows.iter().map(row).collect(),
            blanks: Vec::new(),
            reference: None,
            columns: matrix.groups.iter().enumerate().map(column).collect(),
        };
        matrix.fold(columns_per_panel)
    }
}

fn cell(placement: Option<&TaintCell>) -> Cell {
    let (value, mark) = match placement {
        None => ("", "unknown"),
        Some(TaintCell::NotSelected) => ("", "not selected"),
        Some(TaintCell::Intended) => ("", "by design"),
        Some(TaintCell::Runs) => ("runs", ""),
        Some(TaintCell::KeptOff) => ("", "kept off"),
    };
    Cell { value: value.to_owned(), mark, is_odd: placement == Some(&TaintCell::KeptOff) }
}
