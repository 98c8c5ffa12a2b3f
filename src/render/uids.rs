//! What the formats of `uids` share, and the two that are plain lists.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::csv::cell;
use super::grid::{entries, rows_by_namespace, uid_text, verdict_word};
use super::overview;
use super::phrases::nonzero_counts;
use crate::report::{Cluster, PodUid, Report, SCHEMA_VERSION, UidMatrix, UidVerdict};
use crate::text::count;

/// The clusters that host others.
pub(crate) fn matrices(report: &Report) -> impl Iterator<Item = (&Cluster, &UidMatrix)> {
    let matrices = report.clusters.iter().filter_map(|cluster| Some((cluster, cluster.uid_matrix.as_ref()?)));
    matrices.filter(|(_, matrix)| !matrix.rows.is_empty())
}

pub(crate) fn verdict(report: &Report) -> String {
    let rows = || matrices(report).flat_map(|(_, matrix)| &matrix.rows);
    let number = |verdict| rows().flat_map(|row| &row.exceptions).filter(|cell| cell.verdict == verdict).count();
    let notable =
        [UidVerdict::Root, UidVerdict::Duplicate, UidVerdict::Missing, UidVerdict::Mismatch, UidVerdict::Unjudged];
    let notable = nonzero_counts(notable.map(|verdict| (number(verdict), verdict_word(verdict))), ", ");
    let outcome = match rows().count() {
        0 => "No hosted control plane was found; --hosted-namespaces names unlabelled ones.".to_owned(),
        hosted if notable.is_empty() => {
            let read = if overview::is_complete(report) { "" } else { " that was read" };
            format!("{}; each workload{read} has its cluster's own UID.", count(hosted, "hosted cluster"))
        }
        hosted => format!("{}; workloads with a wrong or missing UID: {notable}.", count(hosted, "hosted cluster")),
    };
    if overview::is_complete(report) { outcome } else { format!("Incomplete. {outcome}") }
}

/// One workload or one pod.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    cluster: &'a str,
    namespace: &'a str,
    own_uid: Option<i64>,
    own_uid_source: &'a str,
    workload: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<&'a str>,
    uids: Vec<Option<i64>>,
    verdict: UidVerdict,
}

fn records(report: &Report, pods: bool) -> Vec<Record<'_>> {
    let mut records = Vec::new();
    for (cluster, matrix) in matrices(report) {
        let rows = rows_by_namespace(matrix);
        let mut add = |namespace, workload, pod, uids, verdict| {
            let (own_uid, own_uid_source) =
                rows.get(namespace).map_or((None, "unknown"), |row| (row.own_uid, &row.source));
            records.push(Record {
                cluster: &cluster.name,
                namespace,
                own_uid,
                own_uid_source,
                workload,
                pod,
                uids,
                verdict,
            });
        };
        if pods {
            for PodUid { namespace, pod, cell } in &matrix.pods {
                add(namespace.as_str(), cell.workload.as_str(), Some(pod.as_str()), cell.uids.clone(), cell.verdict);
            }
        } else {
            for row in &matrix.rows {
                for (workload, (uids, verdict)) in entries(matrix, row) {
                    add(&row.namespace, workload, None, uids, verdict);
                }
            }
        }
    }
    records
}

pub(crate) fn csv(report: &Report, pods: bool, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let leading = ["cluster", "namespace", "own_uid", "own_uid_source", "workload"];
    writer.write_record(leading.into_iter().chain(pods.then_some("pod")).chain(["uids", "verdict"]))?;
    for record in records(report, pods) {
        let (own, uids) = (record.own_uid.map(|uid| uid.to_string()).unwrap_or_default(), uid_text(&record.uids));
        let leading = [record.cluster, record.namespace, &own, record.own_uid_source, record.workload];
        let fields = leading.into_iter().chain(record.pod).chain([&uids, verdict_word(record.verdict)]);
        writer.write_record(fields.map(|field| cell(field).into_owned()))?;
    }
    Ok(writer.flush()?)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing<'a> {
    schema_version: u32,
    complete: bool,
    problems: Vec<String>,
    rows: Vec<Record<'a>>,
}

pub(crate) fn listing(report: &Report, pods: bool) -> Listing<'_> {
    Listing {
        schema_version: SCHEMA_VERSION,
        complete: overview::is_complete(report),
        problems: overview::problems(report),
        rows: records(report, pods),
    }
}
