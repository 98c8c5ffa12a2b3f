//! Refuses to give a report that would say "No findings" of nothing.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Selection;
use crate::report::{Cluster, Report, Status, globs};
use crate::text::{Class, Text, count, text};

impl Selection {
    pub(crate) fn ensure_namespaces_exist(&self, clusters: &mut [Cluster]) -> Result<()> {
        let mut unmatched = Vec::new();
        let seen = || clusters.iter().flat_map(|cluster| &cluster.namespaces);
        let matches_nothing = !seen().any(|name| self.includes_namespace(name));
        let lists_all = |cluster: &Cluster| cluster.objects.get("Namespace").is_some_and(|number| *number > 1);
        // What could not be read may have had it.
        let is_complete = clusters.iter().all(Cluster::is_complete);
        for pattern in self.scope().namespaces.iter().map(|pattern| pattern.trim()).filter(|_| is_complete) {
            let glob = globs([pattern])?;
            if seen().any(|name| glob.is_match(name)) {
                ensure!(!matches_nothing, "every namespace that `{pattern}` matches is also excluded");
                continue;
            }
            let nearest = nearest(pattern.trim_matches('*'), seen());
            let is_name = !pattern.contains(['*', '?', '[', '{']);
            if matches_nothing || (is_name && (nearest.is_some() || clusters.iter().all(lists_all))) {
                let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
                bail!("no namespace that was read matches `{pattern}`{hint}");
            }
            unmatched.push(text!("No namespace that was read matches {}.", Text::named(Class::Opaque, pattern)));
        }
        if matches_nothing && seen().next().is_some() {
            unmatched.push("Every namespace that was read is left out.".into());
        }
        for cluster in clusters {
            cluster.not_examined.extend(unmatched.iter().cloned());
        }
        Ok(())
    }
}

pub(super) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let typed = typed.to_lowercase();
    let distances = names.map(|name| (strsim::damerau_levenshtein(&typed, name), name));
    let is_near = |(distance, name): &(usize, &String)| {
        *distance <= (typed.len() / 3).max(1) || (typed.len() > 2 && name.contains(&typed))
    };
    distances.filter(is_near).min().map(|(_, name)| name)
}

pub(crate) fn ensure_a_check_ran(report: &Report) -> Result<()> {
    let is_for_another_command =
        report.clusters.iter().all(|cluster| cluster.checks.is_empty()) && report.is_complete();
    match (is_for_another_command, report.is_what_if()) {
        (true, true) => bail!("no chosen check can predict anything; try those with `-will-` in their names"),
        (true, false) if !report.clusters.is_empty() => bail!("nothing was audited, as no chosen check runs in a scan"),
        _ => {}
    }
    let results = || report.clusters.iter().flat_map(|cluster| &cluster.checks);
    // A forbidden custom kind changes no exit code.
    let is_idle = results().all(|result| result.status == Status::Skipped && result.passed_over.is_empty());
    if is_idle && report.is_complete() && report.pending.is_empty() {
        let left_out = report.clusters.iter().flat_map(|cluster| &cluster.not_examined);
        let reasons = left_out.chain(results().filter_map(|result| result.reason.as_ref())).unique();
        let mut reasons = reasons.map(|reason| format!("{}.", reason.trim_end_matches('.')));
        let mut told = reasons.by_ref().take(3).collect_vec();
        if let more @ 1.. = reasons.count() {
            told.push(format!("({} not shown.)", count(more, "other reason")));
        }
        bail!("nothing was audited, as no chosen check could run. {}", told.join(" "));
    }
    Ok(())
}
