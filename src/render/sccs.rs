//! What the formats of `scc` share, and the two that are plain lists.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::csv::cell;
use super::overview;
use super::phrases::nonzero_counts;
use crate::report::{Report, SCHEMA_VERSION, SccAndUid, SccRow, SccVerdict};
use crate::text::count;

#[derive(Serialize)]
struct Record<'a> {
    cluster: &'a str,
    #[serde(flatten)]
    row: &'a SccRow,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing<'a> {
    schema_version: u32,
    complete: bool,
    summary: String,
    problems: Vec<String>,
    rows: Vec<Record<'a>>,
}

fn records(report: &Report) -> impl Iterator<Item = Record<'_>> {
    report.clusters.iter().flat_map(|cluster| cluster.scc_rows.iter().map(|row| Record { cluster: &cluster.name, row }))
}

pub(crate) fn verdict(report: &Report) -> String {
    let number = |is_so: fn(&SccRow) -> bool| records(report).filter(|each| is_so(each.row)).count();
    let notable = [
        (number(|row| row.verdict == SccVerdict::Refused), "refused"),
        (number(SccRow::changes), "with another SCC or UID"),
        (number(|row| row.verdict == SccVerdict::Unknown), "unknown"),
    ];
    let (all, notable) = (count(number(|_| true), "workload"), nonzero_counts(notable, ", "));
    let outcome = if notable.is_empty() {
        format!("{all}; none is refused or changes.")
    } else {
        format!("{all}; at the next start: {notable}.")
    };
    if overview::is_complete(report) { outcome } else { format!("Incomplete. {outcome}") }
}

pub(crate) fn is_odd(row: &SccRow) -> bool {
    row.changes() || row.verdict == SccVerdict::Refused
}

pub(crate) fn pair(SccAndUid { scc, uid }: &SccAndUid) -> String {
    format!("{}, {}", scc.as_deref().unwrap_or("no SCC"), uid.map_or("image's UID".into(), |uid| uid.to_string()))
}

/// What its next pod gets, in a few words.
pub(crate) fn next(row: &SccRow) -> String {
    match row.verdict {
        SccVerdict::Admitted if !row.now.is_empty() && !row.changes() => "the same".into(),
        SccVerdict::Admitted => pair(&row.next),
        other => other.to_string(),
    }
}

/// What stands in its way or is in doubt, and what would do.
pub(crate) fn details(row: &SccRow) -> Vec<String> {
    let reason = row
        .reason
        .iter()
        .filter(|_| row.verdict != SccVerdict::Admitted || row.next.scc.is_some())
        .map(ToString::to_string);
    reason.chain(row.grant.iter().map(|scc| format!("least grant: {scc}"))).collect()
}

pub(crate) fn listing(report: &Report) -> Listing<'_> {
    Listing {
        schema_version: SCHEMA_VERSION,
        complete: overview::is_complete(report),
        summary: verdict(report),
        problems: overview::problems(report),
        rows: records(report).collect(),
    }
}

pub(crate) fn csv(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(
        "cluster,kind,namespace,name,service_account,scc_now,uid_now,verdict,scc,uid,grant,reason".split(','),
    )?;
    let sccs = |all: &[SccAndUid]| all.iter().map(|each| each.scc.as_deref().unwrap_or_default()).join(" ");
    let uids =
        |all: &[SccAndUid]| all.iter().map(|each| each.uid.map(|uid| uid.to_string()).unwrap_or_default()).join(" ");
    for Record { cluster, row } in records(report) {
        let (subject, next) = (&row.subject, std::slice::from_ref(&row.next));
        let [grant, reason] = [&row.grant, &row.reason].map(|text| text.as_deref().unwrap_or_default());
        let names = [cluster, &subject.kind, &subject.namespace, &subject.name, &row.service_account];
        let values = [sccs(&row.now), uids(&row.now), row.verdict.to_string(), sccs(next), uids(next)];
        let fields = names.into_iter().chain(values.iter().map(String::as_str)).chain([grant, reason]);
        writer.write_record(fields.map(|field| cell(field).into_owned()))?;
    }
    Ok(writer.flush()?)
}
