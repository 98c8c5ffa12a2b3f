//! The one pipeline from clusters, or saved reports, to the report that is shown.

mod baseline;
mod causes;
mod chosen_object;
mod difference;
mod earlier_findings;
pub(crate) mod first_release;
mod focus;
mod locate;
mod manifest_fix;
mod matrices;
mod merge;
mod narrow;
mod nothing_audited;
mod overrides;
mod pairing;
mod recheck;
mod run_checks;
mod scc_rows;
mod selection;
mod status;
mod undelivered;
mod what_if;

use anyhow::{Result, ensure};
pub(crate) use baseline::Baseline;
pub(crate) use chosen_object::ChosenObject;
pub(crate) use focus::Focus;
use itertools::Itertools;
pub(crate) use nothing_audited::ensure_a_check_ran;
pub(crate) use overrides::{Overrides, Waiver};
pub(crate) use selection::Selection;
pub(crate) use undelivered::mark_undelivered;

use crate::checks;
use crate::diagnosis::Settings;
use crate::inventory::Inventory;
use crate::model::{Infrastructure, Kind};
use crate::redact::{self, Key, Names};
use crate::report::{About, Finding, Report, Severity};
use crate::source::Source;
use crate::what_if::Change;

pub(crate) enum Input {
    Clusters(Source),
    Reports(Vec<Report>),
}

/// All that the user's choices change in a report.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub selection: Selection,
    /// With one, only the findings that it chooses are reported, with their causes and symptoms.
    pub focus: Option<Focus>,
    pub settings: Settings,
    /// With one, the report is of what it would bring.
    pub change: Option<Change>,
    /// Whether the UID matrix lists every pod.
    pub lists_pods: bool,
    /// Whether each workload's SCC and UID are listed.
    pub lists_sccs: bool,
    pub overrides: Overrides,
    pub redaction_key: Option<Key>,
    pub baseline: Option<Baseline>,
    /// Clusters that are no longer missed.
    pub retired_clusters: Vec<String>,
    pub min_severity: Option<Severity>,
    /// Whether the report will be saved as JSON, and so has to carry what a later redaction needs.
    pub is_saved: bool,
}

impl Pipeline {
    pub(crate) fn run(mut self, input: Input) -> Result<Report> {
        ensure!(
            self.baseline.is_none() || self.redaction_key.as_ref().is_none_or(|key| key.is_stable),
            "--redact with --baseline needs the same key in every run: set {}",
            Key::VARIABLE
        );
        let is_one_dump = matches!(&input, Input::Clusters(source) if !source.paths.is_empty());
        let pseudonym = |name: &String| redact::cluster_name(name, self.redaction_key.as_ref()?);
        self.retired_clusters.extend(self.retired_clusters.iter().filter_map(pseudonym).collect_vec());
        let mut report = match input {
            Input::Clusters(source) => {
                let mut report = merge::merge(self.scan(&source)?)?;
                self.selection.ensure_namespaces_exist(&mut report.clusters)?;
                report
            }
            Input::Reports(reports) => self.selection.narrow(merge::merge(reports)?)?,
        };
        for cluster in &mut report.clusters {
            for names in [&mut cluster.namespaces, &mut cluster.left_out_namespaces] {
                names.retain(|name| self.selection.includes_namespace(name));
            }
            cluster.alerts.retain(|alert| self.selection.includes_namespace(&alert.namespace));
        }
        // Waivers go by the real names, and the baseline by the pseudonyms.
        causes::undo_ranking(&mut report);
        self.overrides.apply(&mut report, jiff::Zoned::now().date())?;
        causes::rank(&mut report.findings);
        if report.is_what_if() {
            ensure!(self.baseline.is_none(), "a report of what-if compares before with after, and takes no baseline");
            // Waivers are for the findings of a scan, most of which are not here.
            report.waiver_notices.clear();
        }
        self.focus.iter_mut().try_for_each(|focus| focus.mark(&mut report))?;
        // A report of a redacted snapshot is left as it is, so that the two go together.
        if let (Some(key), None) = (&self.redaction_key, &report.redaction) {
            redact::report(&mut report, key)?;
        }
        let earlier = self.baseline.map(|baseline| baseline.carry_over(&mut report, is_one_dump)).transpose()?;
        retire(&mut report, &self.retired_clusters);
        if let Some(earlier) = earlier {
            baseline::compare(&mut report, earlier)?;
        }
        if let Some(mut focus) = self.focus {
            focus.mark(&mut report)?;
            focus.cut(&mut report)?;
        }
        finish(&mut report, self.min_severity);
        if self.is_saved && report.redaction.is_none() {
            redact::keep_mentioned_names(&mut report);
            report.save_spans();
        } else {
            report.names = None;
        }
        Ok(report)
    }

    /// One report for each cluster.
    fn scan(&mut self, source: &Source) -> Result<Vec<Report>> {
        let mut wanted = self.selection.wanted();
        // The name of a node can turn up in any message. Files are read whole in any case.
        wanted.kinds.extend(self.redaction_key.is_some().then_some(Kind::Node));
        let knows_nodes = wanted.kinds.contains(&Kind::Node) || !source.paths.is_empty();
        let needs_names = self.is_saved || self.redaction_key.is_some();
        let reports = source.read(&wanted, |mut inventory: Inventory| {
            let names = (needs_names && knows_nodes).then(|| Names::of(&inventory, &source.connection).0);
            let name_is_stable = source.paths.is_empty()
                || source.cluster_name.is_some()
                || inventory
                    .all::<Infrastructure>()
                    .any(|each| each.status.infrastructure_name == inventory.origin.name);
            let lookups = self.focus.as_ref().map(|focus| focus.look_up(&inventory));
            if self.change.is_none() {
                inventory.forget_event_names();
            }
            // The readers' buffers are free now, and the checks' threads could not reuse them.
            mimalloc::collect(true);
            let mut report = if let Some(change) = &self.change {
                self.what_if(change, inventory)?
            } else {
                self.run_checks(&inventory)
            };
            report.clusters[0].name_is_stable = name_is_stable;
            anyhow::Ok((Report { names, ..report }, lookups))
        });
        // The objects' memory is free now, and a baseline may need as much.
        mimalloc::collect(true);
        let (reports, lookups): (_, Vec<_>) = reports?.into_iter().collect::<Result<_>>()?;
        if let Some(focus) = &mut self.focus {
            lookups.into_iter().flatten().for_each(|lookups| focus.learn(lookups));
        }
        Ok(reports)
    }
}

fn retire(report: &mut Report, names: &[String]) {
    for cluster in report.absent_clusters.extract_if(.., |cluster| names.contains(&cluster.name)) {
        report.unverified.iter_mut().for_each(|findings| findings.retain(|finding| finding.cluster != cluster.name));
    }
}

/// Hides what is below `min_severity`, and derives what follows from the rest.
fn finish(report: &mut Report, min_severity: Option<Severity>) {
    report.min_severity = min_severity;
    report.hidden.extend(report.findings.extract_if(.., |finding| Some(finding.severity) < min_severity));
    report.lists_mut().for_each(|findings| Finding::sort(findings));
    report.waiver_notices = report.waiver_notices.iter().unique().cloned().collect();
    report.complete = report.is_complete();
    for id in report.findings.iter().map(|finding| &finding.check).dedup() {
        let of_policy = id.policy_name().map(|_| (checks::policies::WHY, checks::policies::EXPECTED));
        if let Some((why, expected)) =
            checks::find(id).map(|check| (check.manual.why, check.manual.expected)).or(of_policy)
        {
            report.about.entry(id.to_string()).or_insert_with(|| About { why: why.into(), expected: expected.into() });
        }
    }
}
