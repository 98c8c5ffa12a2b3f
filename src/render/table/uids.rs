//! The UID matrix and the list of pods, for a terminal.

use comfy_table::{Attribute, Color};
use itertools::Itertools;

use super::BOLD;
use super::writer::{Writer, cell, separate_rows};
use crate::render::grid::{Cell, Grid, Heading, Panel, Row};
use crate::render::{Terminal, uids};
use crate::report::Report;

/// The room for row headings and own UIDs, and for each further column.
const LEADING_WIDTH: usize = 38;
const COLUMN_WIDTH: usize = 14;

pub(crate) fn text(report: &Report, pods: bool, terminal: Terminal) -> String {
    let mut writer = Writer::new(terminal);
    let columns = (usize::from(writer.width).saturating_sub(LEADING_WIDTH) / COLUMN_WIDTH).clamp(1, 26);
    super::heading(&mut writer, report);
    for (cluster, matrix) in uids::matrices(report) {
        if report.clusters.len() > 1 {
            writer.gap();
            writer.styled(BOLD, &cluster.name);
        }
        let grid = if pods { Grid::of_pods(matrix) } else { Grid::of_uids(cluster, matrix, columns) };
        let show = if pods { list } else { lettered };
        grid.panels.iter().for_each(|panel| show(&mut writer, panel));
        writer.gap();
        grid.legend.iter().chain(&grid.left_out).for_each(|line| writer.line(line));
    }
    writer.gap();
    writer.styled(BOLD, &uids::verdict(report));
    writer.text
}

fn list(writer: &mut Writer, panel: &Panel) {
    let headings = panel.columns.iter().map(|column| column.members(1)).collect_vec();
    let mut table = writer.table([&panel.corner].into_iter().chain(&headings).map(String::as_str));
    table.add_rows(panel.rows.iter().map(|each| row(each, " ")));
    writer.show(&table);
}

/// Workloads' names are too long to head a column, so letters stand for them.
fn lettered(writer: &mut Writer, panel: &Panel) {
    let Some((own, workloads)) = panel.columns.split_first() else { return };
    let letters = ('A'..='Z').take(workloads.len()).map(String::from).collect_vec();
    writer.gap();
    for (letter, column) in letters.iter().zip(workloads) {
        writer.item(&format!("{letter}  "), &column.members(if column.is_long { 3 } else { column.names.len() }));
    }
    let leading = [panel.corner.to_uppercase(), own.members(1).to_uppercase()];
    let mut table = writer.table(leading.iter().chain(&letters).map(String::as_str));
    separate_rows(&mut table);
    table.add_rows(panel.rows.iter().map(|each| row(each, "\n")));
    writer.show(&table);
}

fn row(row: &Row, between: &str) -> Vec<comfy_table::Cell> {
    let Heading { is_long, names, size, .. } = &row.heading;
    let heading = if *is_long { vec![format!("{size}:"), format!("{}, …", names[0])] } else { names.clone() };
    [cell(heading)].into_iter().chain(row.cells.iter().map(|each| marked(each, between))).collect()
}

/// An odd cell has a sign as well as a colour.
fn marked(content: &Cell, between: &str) -> comfy_table::Cell {
    let mark = if content.is_odd { format!("! {}", content.mark) } else { content.mark.to_owned() };
    let plain = comfy_table::Cell::new([&content.value, &mark].iter().filter(|part| !part.is_empty()).join(between));
    if content.is_odd { plain.fg(Color::Red).add_attribute(Attribute::Bold) } else { plain }
}
