//! What `templates/script/ticket.js` needs to give the ticket for any choice among a cause's findings.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::pack::{self, Pack};
use crate::render::ticket::outline::{self, LIST_LENGTHS, Section, Topic};
use crate::render::ticket::parts::{self, Part, Parts};
use crate::render::ticket::{Body, CUT, Markup};
use crate::render::{phrases, title};
use crate::report::{Cluster, Finding, Group, Report, Severity};
use crate::text::printable;

const MARKUPS: [Markup; 2] = [Markup::Markdown, Markup::Jira];
/// An unfiltered ticket needs no more of a cause's findings, or of its symptoms, so these are packed first.
const FIRST: usize = LIST_LENGTHS[0];

/// `TicketParts` in `ticket.js`.
#[derive(Serialize)]
struct Topics {
    /// The heading of a ticket about it.
    title: String,
    topics: BTreeMap<Topic, Part>,
}

/// `TicketForms` in `ticket.js`.
#[derive(Serialize)]
struct Forms<'a> {
    room: usize,
    cut: &'static str,
    first: usize,
    /// Pairs, since a name from the cluster must not become the key of an object.
    outlines: Vec<(&'a str, Vec<Section>)>,
    clusters: Vec<(String, Topics)>,
}

/// `TicketCause` in `ticket.js`.
#[derive(Serialize)]
struct Cause<'a> {
    check: &'a str,
    total: usize,
    /// For its findings and for its symptoms: where the first ones are packed, and where the others are.
    starts: [[usize; 2]; 2],
    whole: Topics,
    /// For some of its findings, by their worst severity.
    partial: BTreeMap<Severity, Topics>,
}

/// A finding, and its cause.
struct Entry<'a> {
    group: &'a Group<'a>,
    finding: &'a Finding,
    is_symptom: bool,
}

pub(super) fn pack(packs: &mut Vec<Pack>, report: &Report, groups: &[Group<'_>]) -> Result<()> {
    let (mut entries, mut causes) = (Vec::new(), groups.iter().map(|group| (group, [[0; 2]; 2])).collect_vec());
    for (round, (skipped, taken)) in [(0, FIRST), (FIRST, usize::MAX)].into_iter().enumerate() {
        for (group, starts) in &mut causes {
            for (findings, is_symptom) in [(group.findings.clone(), false), (phrases::symptoms(group).collect(), true)]
            {
                starts[usize::from(is_symptom)][round] = entries.len();
                entries.extend(findings.into_iter().skip(skipped).take(taken).map(|finding| Entry {
                    group,
                    finding,
                    is_symptom,
                }));
            }
        }
    }
    if !groups.is_empty() {
        pack::extend(packs, "ticket-forms", &MARKUPS, 1, |markup| Ok(forms(report, groups, *markup)))?;
    }
    pack::extend(packs, "ticket-causes", &causes, 500, |(group, starts)| {
        Ok(MARKUPS.map(|markup| cause(&Parts { report, group, markup }, *starts)))
    })?;
    pack::extend(
        packs,
        "ticket-findings",
        &entries,
        500,
        |entry| Ok(MARKUPS.map(|markup| entry.topics(report, markup))),
    )
}

fn forms<'a>(report: &Report, groups: &[Group<'a>], markup: Markup) -> Forms<'a> {
    let outline = |check| (check, outline::of_one_cause(report, report.about.get(check), markup));
    let outlines = groups.iter().map(|group| group.check).unique().map(outline).collect();
    let by_name: HashMap<_, _> = report.clusters.iter().map(|cluster| (&cluster.name, cluster)).collect();
    let names = report.findings.iter().map(|finding| &finding.cluster).unique();
    let clusters = names.filter_map(|name| Some((printable(name).into(), scan(report, by_name.get(name)?, markup))));
    Forms { room: Body::room(markup), cut: CUT, first: FIRST, outlines, clusters: clusters.collect() }
}

/// What a ticket says of the scan of one cluster.
fn scan(report: &Report, cluster: &Cluster, markup: Markup) -> Topics {
    let is_fleet = report.clusters.len() + report.absent_clusters.len() > 1;
    let alone = is_fleet.then(|| Report { complete: true, ..Report::of(cluster.clone()) });
    let list = |(topic, lines): (Topic, Vec<String>)| {
        let name = if is_fleet && topic != Topic::Versions { format!("{}: ", cluster.name) } else { String::new() };
        Some((topic, Part::new(markup.list(lines.iter().map(|line| format!("{name}{line}"))))?))
    };
    let topics = parts::of_scan(alone.as_ref().unwrap_or(report)).into_iter().filter_map(list).collect();
    Topics { title: String::new(), topics }
}

fn cause<'a>(parts: &Parts<'a>, starts: [[usize; 2]; 2]) -> Cause<'a> {
    let group = parts.group;
    let topics = |title: &str, summary: Option<Part>| Topics {
        title: parts.markup.heading(1, title),
        topics: summary.map(|summary| (Topic::Summary, summary)).into_iter().collect(),
    };
    let severities = group.findings.iter().map(|finding| finding.severity).unique().filter(|_| group.total() > 1);
    let partial = |severity| (severity, topics(&title::without_objects(group.cause), parts.partial_summary(severity)));
    let whole = topics(&title::with_impact(group), parts.summary());
    Cause { check: group.check, total: group.total(), starts, whole, partial: severities.map(partial).collect() }
}

impl Entry<'_> {
    fn topics(&self, report: &Report, markup: Markup) -> Topics {
        let &Self { group, finding, is_symptom } = self;
        let parts = Parts { report, group, markup };
        let topics: &[_] = if is_symptom {
            &[Topic::Symptoms, Topic::SymptomErrors]
        } else {
            &[Topic::Results, Topic::Objects, Topic::Confirmation, Topic::Fix]
        };
        let title = if is_symptom { String::new() } else { markup.heading(1, &title::of(&[finding])) };
        Topics {
            title,
            topics: topics.iter().filter_map(|topic| Some((*topic, parts.of_finding(*topic, finding)?))).collect(),
        }
    }
}
