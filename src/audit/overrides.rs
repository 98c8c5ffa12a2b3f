//! The user's own judgement of findings: other severities, and waivers.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use globset::{GlobMatcher, GlobSet};
use itertools::Itertools;
use jiff::civil::Date;

use super::Selection;
use crate::report::{CheckId, Finding, Report, Severity, Waived, globs};
use crate::text::{Class, Text, join, text};

#[derive(Debug, Default)]
pub(crate) struct Overrides {
    /// Replaces the severity of a check's findings.
    pub severities: BTreeMap<CheckId, Severity>,
    /// The same for policies, by glob. The last that matches counts.
    pub policy_severities: Vec<(GlobMatcher, Severity)>,
    pub waivers: Vec<Waiver>,
}

#[derive(Debug)]
pub(crate) struct Waiver {
    /// A glob for each of [`Waiver::FIELDS`]; a finding has to match those that are given.
    pub globs: [Option<String>; 5],
    pub waived: Waived,
    /// Where the config file has it.
    pub line: usize,
}

impl Waiver {
    const FIELDS: [&str; 5] = ["check", "cluster", "namespace", "kind", "name"];

    fn values(finding: &Finding) -> [&str; 5] {
        let subject = &finding.subject;
        [&finding.check, &finding.cluster, subject.effective_namespace(), &subject.kind, &subject.name]
    }

    /// Globs can spell parts of real names, which a report that is redacted already must not gain.
    fn describe(&self, hides_names: bool) -> Text {
        let given = Self::FIELDS.into_iter().zip(&self.globs).take(if hides_names { 1 } else { Self::FIELDS.len() });
        let term = |(field, glob): (_, &Option<String>)| {
            let class = (field != "check" && field != "kind").then_some(Class::Opaque);
            Some(text!("{} {}", Text::from(field), Text::from_parts([(glob.as_ref()?, class)])))
        };
        let terms = given.filter_map(term).chain([text!("reason: {}", self.waived.reason)]);
        text!("The waiver on line {} ({})", self.line, join(terms, ", "))
    }
}

impl Overrides {
    /// The keys of `[severity]` that are meant for policies, and match none of the checks.
    pub(crate) fn stray_severities<'a>(&'a self, checks: &'a [&CheckId]) -> impl Iterator<Item = &'a str> {
        let unused = self.policy_severities.iter().filter(|(glob, _)| !checks.iter().any(|id| glob.is_match(&***id)));
        unused.map(|(glob, _)| glob.glob().glob()).filter(|key| key.starts_with(CheckId::POLICY_PREFIX))
    }

    fn severity_of(&self, check: &CheckId) -> Option<Severity> {
        if check.policy_name().is_none() {
            return self.severities.get(check).copied();
        }
        self.policy_severities.iter().rfind(|(glob, _)| glob.is_match(&**check)).map(|(_, severity)| *severity)
    }

    pub(crate) fn apply(&self, report: &mut Report, today: Date) -> Result<()> {
        let mut index = WaiverIndex::new(&self.waivers)?;
        let mut is_used = vec![false; self.waivers.len()];
        // A saved report may have been waived already, by a waiver that has expired since.
        report.findings.append(&mut report.waived);
        for finding in report.findings.iter_mut().chain(&mut report.pending) {
            finding.waiver.take_if(|waived| waived.expired(today).is_some());
            finding.severity = self.severity_of(&finding.check).unwrap_or(finding.severity);
            for position in index.matching(finding) {
                let waiver = &self.waivers[position];
                is_used[position] = true;
                if finding.waiver.is_none() && waiver.waived.expired(today).is_none() {
                    finding.waiver = Some(Box::new(waiver.waived.clone()));
                }
            }
        }
        report.waived.extend(report.findings.extract_if(.., |finding| finding.waiver.is_some()));
        report.pending.retain(|finding| finding.waiver.is_none());

        let checks =
            report.clusters.iter().flat_map(|cluster| &cluster.checks).map(|check| &check.id).unique().collect_vec();
        let scopes: Vec<_> = report.clusters.iter().map(|cluster| Selection::of(&cluster.scope)).try_collect()?;
        for (waiver, is_used) in self.waivers.iter().zip(is_used) {
            let [check, _, namespace, ..] = &waiver.globs;
            let was_looked_for = || {
                let is_in_scope =
                    namespace.as_ref().is_none_or(|name| scopes.iter().any(|scope| scope.includes_namespace(name)));
                globs(check)
                    .map(|glob| is_in_scope && (glob.is_empty() || checks.iter().any(|id| glob.is_match(&***id))))
            };
            let notice = match waiver.waived.expired(today) {
                Some(last_day) => text!("expired on {}", last_day),
                None if !is_used && was_looked_for()? => "is unused: it matched nothing in this scan".into(),
                None => continue,
            };
            report.waiver_notices.push(text!("{} {}.", waiver.describe(report.redaction.is_some()), notice));
        }
        Ok(())
    }
}

/// Matches each distinct value once, against all waivers together.
struct WaiverIndex {
    fields: Vec<FieldIndex>,
    /// For each waiver, how many globs it has.
    demands: Vec<usize>,
}

struct FieldIndex {
    globs: GlobSet,
    /// The waiver that each glob belongs to.
    owners: Vec<usize>,
    known: HashMap<String, Vec<usize>>,
}

impl WaiverIndex {
    fn new(waivers: &[Waiver]) -> Result<Self> {
        let field = |field: usize| {
            let given = waivers
                .iter()
                .enumerate()
                .filter_map(|(position, waiver)| Some((position, waiver.globs[field].as_ref()?)));
            let (owners, patterns): (Vec<_>, Vec<_>) = given.unzip();
            Ok(FieldIndex { globs: globs(patterns)?, owners, known: HashMap::new() })
        };
        Ok(Self {
            fields: (0..Waiver::FIELDS.len()).map(field).collect::<Result<_>>()?,
            demands: waivers.iter().map(|waiver| waiver.globs.iter().flatten().count()).collect(),
        })
    }

    /// In the order of the file.
    fn matching(&mut self, finding: &Finding) -> Vec<usize> {
        let mut unmet = self.demands.clone();
        let mut matching = Vec::new();
        for (field, value) in
            self.fields.iter_mut().zip(Waiver::values(finding)).filter(|(field, _)| !field.owners.is_empty())
        {
            for glob in field.known.entry(value.to_owned()).or_insert_with(|| field.globs.matches(value)) {
                let waiver = field.owners[*glob];
                unmet[waiver] -= 1;
                matching.extend((unmet[waiver] == 0).then_some(waiver));
            }
        }
        matching.sort_unstable();
        matching
    }
}
