//! The matrices, made small enough to read: alike columns and rows are folded, and what is still too wide is split
//! into panels, in each of which the rows fold again.

mod taints;
mod uids;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

use itertools::Itertools;

pub(crate) use self::uids::{entries, rows_by_namespace, uid_text, verdict_word};
use crate::text::{count, list_some};

/// Up to this many rows are shown one by one, so that each keeps its own values.
const FEW_ROWS: usize = 8;
const MAX_ROWS: usize = 40;
const MAX_PANELS: usize = 8;
/// How many members a folded row or column names.
const MAX_NAMES: usize = 200;
/// More than these are counted first, and named on request.
const FEW_NAMES: usize = 4;
const NODE: &str = "node";

pub(crate) struct Grid {
    pub title: &'static str,
    /// What the marks in its cells mean.
    pub legend: Vec<String>,
    pub panels: Vec<Panel>,
    pub left_out: Option<String>,
}

pub(crate) struct Panel {
    /// What the rows are.
    pub corner: String,
    pub columns: Vec<Heading>,
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    pub heading: Heading,
    pub cells: Vec<Cell>,
}

/// One row or column, or several that are alike.
#[derive(Default)]
pub(crate) struct Heading {
    pub is_long: bool,
    /// The first of the members' names.
    pub names: Vec<String>,
    /// How many other members there are.
    pub unnamed: usize,
    /// "12 nodes". Empty where the names say it all.
    pub size: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub value: String,
    /// A word that says how it fares. Rows fold when their marks agree.
    pub mark: &'static str,
    pub is_odd: bool,
}

/// A row or column before folding.
struct Line {
    names: Vec<String>,
    /// How many things it stands for.
    size: usize,
}

impl Line {
    fn named(name: &str) -> Self {
        Self { names: vec![name.to_owned()], size: 1 }
    }
}

struct Column {
    line: Line,
    /// By row. A workload that few hosted clusters have takes no room in the others.
    cells: BTreeMap<usize, Cell>,
}

/// A matrix before folding.
struct Matrix {
    title: &'static str,
    legend: &'static [(&'static str, &'static str)],
    corner: &'static str,
    row_noun: &'static str,
    column_noun: &'static str,
    rows: Vec<Line>,
    /// For each row, what stands in a column that has no cell for it. Empty if all have one.
    blanks: Vec<Cell>,
    /// A column that every panel starts with, to compare the others to.
    reference: Option<Column>,
    columns: Vec<Column>,
}

impl Matrix {
    fn fold(self, columns_per_panel: usize) -> Grid {
        let mut alike = classes(&self.columns, |column| &column.cells);
        alike.sort_by_cached_key(|columns| Reverse(columns[0].cells.values().filter(|cell| cell.is_odd).count()));
        let shown = alike.len().min(columns_per_panel * MAX_PANELS);
        let mut panels = alike[..shown].chunks(columns_per_panel).map(|columns| self.panel(columns)).collect_vec();
        let is_cut = shown < alike.len() || panels.iter().any(|panel| panel.rows.len() > MAX_ROWS);
        for panel in &mut panels {
            panel.rows.truncate(MAX_ROWS);
        }
        Grid {
            title: self.title,
            legend: legend(self.legend, &panels),
            panels,
            left_out: is_cut.then(|| {
                format!("Only the {shown} columns and {MAX_ROWS} rows with most faults are shown; JSON has them all.")
            }),
        }
    }

    fn cell<'s>(&'s self, column: &'s Column, row: usize) -> &'s Cell {
        column.cells.get(&row).unwrap_or_else(|| &self.blanks[row])
    }

    fn panel(&self, alike: &[Vec<&Column>]) -> Panel {
        let reference = self.reference.iter().map(|column| vec![column]).collect_vec();
        let columns = reference.iter().chain(alike).collect_vec();
        let cells_of = |row: usize| columns.iter().map(move |alike| self.cell(alike[0], row));
        let mut rows = classes(0..self.rows.len(), |row| {
            ((self.rows.len() <= FEW_ROWS).then_some(*row), cells_of(*row).map(|cell| cell.mark).collect_vec())
        });
        if self.rows.len() > FEW_ROWS {
            rows.sort_by_cached_key(|rows| Reverse(cells_of(rows[0]).filter(|cell| cell.is_odd).count()));
        }
        let row = |rows: Vec<usize>| Row {
            heading: heading(rows.iter().map(|row| &self.rows[*row]), self.row_noun),
            cells: columns.iter().map(|alike| merge(rows.iter().map(|row| self.cell(alike[0], *row)))).collect(),
        };
        Panel {
            corner: self.corner.to_owned(),
            columns: columns
                .iter()
                .map(|alike| heading(alike.iter().map(|each| &each.line), self.column_noun))
                .collect(),
            rows: rows.into_iter().map(row).collect(),
        }
    }
}

impl Grid {
    pub(crate) fn has_odd_cell(&self) -> bool {
        cells(&self.panels).any(|cell| cell.is_odd)
    }
}

fn cells(panels: &[Panel]) -> impl Iterator<Item = &Cell> {
    panels.iter().flat_map(|panel| &panel.rows).flat_map(|row| &row.cells)
}

/// The meanings of the marks that occur.
fn legend(meanings: &[(&str, &str)], panels: &[Panel]) -> Vec<String> {
    let used = meanings.iter().filter(|(mark, _)| cells(panels).any(|cell| cell.mark == *mark));
    used.map(|(mark, meaning)| format!("{mark}: {meaning}")).collect()
}

/// Puts items with equal keys together, in the order in which they first occur. No class is empty.
fn classes<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let classes = items.into_iter().enumerate().into_group_map_by(|(_, item)| key(item)).into_values();
    classes.sorted_by_key(|class| class[0].0).map(|class| class.into_iter().map(|(_, item)| item).collect()).collect()
}

fn heading<'a>(lines: impl Iterator<Item = &'a Line> + Clone, noun: &str) -> Heading {
    let size = lines.clone().map(|line| line.size).fold(0, usize::saturating_add);
    let names = lines.flat_map(|line| &line.names).collect_vec();
    // Nodes are known by their taints, so their names never tell how many they are.
    let needs_size = names.len() > FEW_NAMES || noun == NODE;
    Heading {
        is_long: names.len() > FEW_NAMES,
        unnamed: names.len().saturating_sub(MAX_NAMES),
        names: names.into_iter().take(MAX_NAMES).cloned().collect(),
        size: if needs_size { count(size, noun).into() } else { String::new() },
    }
}

/// The cell of a folded row, whose members have the same mark.
fn merge<'a>(cells: impl Iterator<Item = &'a Cell>) -> Cell {
    let distinct = cells.unique().collect_vec();
    match distinct[..] {
        [only] => only.clone(),
        [first, ..] if first.is_odd => Cell { value: "various".to_owned(), ..first.clone() },
        [first, ..] => Cell { value: "each its own".to_owned(), ..first.clone() },
        [] => Cell::default(),
    }
}

impl Heading {
    fn single(name: &str) -> Self {
        Self { names: vec![name.to_owned()], ..Self::default() }
    }

    /// Its members, with at most `most` named.
    pub(crate) fn members(&self, most: usize) -> String {
        let unnamed = std::iter::repeat_n("", self.unnamed);
        list_some(self.names.iter().map(String::as_str).chain(unnamed), most.min(MAX_NAMES)).into()
    }
}
