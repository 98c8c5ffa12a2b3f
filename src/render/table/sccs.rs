//! Each workload's SCC and UID, for a terminal.

use comfy_table::{Attribute, Color};
use itertools::Itertools;

use super::BOLD;
use super::writer::{Writer, cell, wrapped};
use crate::render::{Terminal, sccs};
use crate::report::Report;

/// The room that a workload's name and the column `NOW` usually take.
const LEADING_WIDTH: usize = 56;

pub(crate) fn text(report: &Report, terminal: Terminal) -> String {
    let mut writer = Writer::new(terminal);
    let room = usize::from(writer.width).saturating_sub(LEADING_WIDTH).max(24);
    super::heading(&mut writer, report);
    for cluster in &report.clusters {
        // A table for each namespace keeps one long name from widening all.
        for rows in cluster.scc_rows.chunk_by(|a, b| a.subject.namespace == b.subject.namespace) {
            let of_cluster = (report.clusters.len() > 1).then_some(&cluster.name);
            let place = of_cluster.into_iter().chain([&rows[0].subject.namespace]).join(": ");
            let mut table = writer.table([&*place, "NOW", "NEXT START"]);
            for row in rows {
                let mark = if sccs::is_odd(row) { "! " } else { "" };
                let next = wrapped(&[vec![format!("{mark}{}", sccs::next(row))], sccs::details(row)].concat(), room);
                table.add_row([
                    cell([format!("{}/{}", row.subject.kind, row.subject.name)]),
                    if row.now.is_empty() { cell(["no pod"]) } else { cell(row.now.iter().map(sccs::pair)) },
                    if sccs::is_odd(row) { next.fg(Color::Red).add_attribute(Attribute::Bold) } else { next },
                ]);
            }
            writer.show(&table);
        }
    }
    writer.gap();
    writer.styled(BOLD, &sccs::verdict(report));
    writer.text
}
