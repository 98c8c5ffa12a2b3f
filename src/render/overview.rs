//! What every format says about a report as a whole, so that they all say the same.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;

use super::alerts;
use super::phrases::{nonzero_counts, prefixed};
use crate::report::{Change, Cluster, Finding, Report, Severity, Status, When};
use crate::text::{count, list_some};

/// The outcome in one sentence, with the counts by severity.
pub(crate) fn summary(report: &Report, causes: usize) -> String {
    let severities = nonzero_counts(severities(report).map(|(severity, number)| (number, severity.name())), ", ");
    format!("{}{}.", outcome(report, causes), prefixed(": ", &severities))
}

/// "16 findings from 6 causes". It says "no findings" without reserve only if everything was judged.
pub(crate) fn outcome(report: &Report, causes: usize) -> String {
    let others = [(report.waived.len(), "waived"), (report.hidden.len(), "below the minimum severity")];
    let but = prefixed(", apart from ", &nonzero_counts(others, " and "));
    let findings = format!("{} from {}", count(report.findings.len(), "finding"), count(causes, "cause"));
    let pending = nonzero_counts([(report.pending.len(), "pending")], "");
    let has_warnings = report.clusters.iter().any(|cluster| !cluster.not_examined.is_empty());
    let outcome = match (is_fully_read(report), report.findings.is_empty()) {
        (true, true) if !pending.is_empty() => format!("Nothing confirmed yet, but {pending}{but}"),
        (true, true) if ran(report) == 0 => "Nothing could be checked".to_owned(),
        (true, true) if has_warnings => format!("Nothing was found in what was examined{but}"),
        (true, true) if report.not_chosen.is_some() => format!("No findings for what was chosen{but}"),
        (true, true) if report.is_what_if() => format!("The change brings no findings{but}"),
        (true, true) => format!("No findings{but}"),
        (true, false) => findings,
        (false, true) => {
            format!("Incomplete: nothing was found in what could be read{but}{}", prefixed("; ", &pending))
        }
        (false, false) => format!("Incomplete: {findings}"),
    };
    // Without findings, the line would pass for a clean bill of health.
    let firing = if report.findings.is_empty() { alerts::counts(&alerts::groups(report)) } else { String::new() };
    outcome + &prefixed("; alerts are firing: ", &firing)
}

/// Under `what-if`: what the change does to the pods, and then what it causes and resolves.
pub(crate) fn answers(report: &Report) -> Vec<String> {
    let mut answers = per_cluster(report, |cluster| cluster.what_if.iter().map(|each| each.answer.clone()).collect());
    let number = |when| report.findings.iter().filter(|finding| finding.when == Some(when)).count();
    let brought = [(number(When::AtOnce), "at once"), (number(When::NextRestart), "at the next restart")];
    let brought = brought
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, when)| format!("{} {when}", count(number, "finding")));
    let resolved = report.resolved.iter().filter(|all| !all.is_empty()).map(|all| count(all.len(), "finding")).join("");
    let clauses = [prefixed("cause ", &brought.format(" and ").to_string()), prefixed("resolve ", &resolved)];
    let clauses = clauses.iter().filter(|clause| !clause.is_empty()).join(", and ");
    answers.extend((report.is_what_if() && !clauses.is_empty()).then(|| format!("It would {clauses}.")));
    answers
}

/// What else would happen, although it is no finding.
pub(crate) fn consequences(report: &Report) -> Vec<String> {
    match &report.clusters[..] {
        [only] => only.what_if.iter().flat_map(|each| &each.consequences).map(ToString::to_string).collect(),
        _ => per_cluster(report, |cluster| cluster.what_if.iter().flat_map(|each| each.consequences.clone()).collect()),
    }
}

pub(crate) fn pending(report: &Report) -> Option<String> {
    let faults = count(report.pending.len(), "recent fault");
    (!report.pending.is_empty())
        .then(|| format!("Pending: {faults} that may still clear up. Add --grace 0s to count what is pending."))
}

/// What a complete report still does not vouch for.
pub(crate) fn warnings(report: &Report) -> Vec<String> {
    let newest = report.clusters.iter().max_by_key(|cluster| cluster.observed_at);
    per_cluster(report, |cluster| {
        let days = newest.and_then(|newest| cluster.days_before(newest));
        let age = days.map(|days| format!("Its report is {days} days older than the newest."));
        cluster.not_examined.iter().map(ToString::to_string).chain(age).collect()
    })
}

/// An edited report may claim more than its clusters bear out.
pub(crate) fn is_complete(report: &Report) -> bool {
    report.complete && report.is_complete()
}

/// It is complete, or only its notification failed.
pub(crate) fn is_fully_read(report: &Report) -> bool {
    (report.complete || report.is_undelivered())
        && report.absent_clusters.is_empty()
        && report.clusters.iter().all(Cluster::is_fully_read)
}

/// What stands above the problems, given a format's words for the case that something could not be read.
pub(crate) fn problems_heading(report: &Report, if_unread: &'static str) -> &'static str {
    if report.is_undelivered() && is_fully_read(report) {
        "Everything was read, but no one was notified."
    } else {
        if_unread
    }
}

pub(crate) fn severities(report: &Report) -> [(Severity, usize); 4] {
    Severity::WORST_FIRST.map(|level| (level, report.findings.iter().filter(|each| each.severity == level).count()))
}

/// The name of the only cluster, or how many there are.
pub(crate) fn title(report: &Report) -> String {
    match &report.clusters[..] {
        [only] => only.name.clone(),
        all => count(all.len() + report.absent_clusters.len(), "cluster").into(),
    }
}

/// "OpenShift 4.20.1, Kubernetes v1.33.5, captured 2026-12-01 08:00 UTC", as far as it is known.
pub(crate) fn identity(cluster: &Cluster) -> String {
    let parts = [
        cluster.openshift_version.as_ref().map(|version| format!("OpenShift {version}")),
        cluster.version.as_ref().map(|version| format!("Kubernetes {version}")),
        cluster.observed_at.map(|time| format!("captured {}", minute(time))),
    ];
    parts.into_iter().flatten().join(", ")
}

/// Each cluster's name with its identity.
pub(crate) fn clusters(report: &Report) -> impl Iterator<Item = String> {
    report.clusters.iter().map(|cluster| format!("{}{}", cluster.name, prefixed(": ", &identity(cluster))))
}

pub(crate) fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// Why the report is incomplete. There is at least one sentence if it is.
pub(crate) fn problems(report: &Report) -> Vec<String> {
    let undelivered = per_cluster(report, |cluster| {
        cluster.problems.iter().filter(|problem| problem.starts_with(Cluster::UNDELIVERED)).cloned().collect()
    });
    [unread(report), undelivered].concat()
}

/// One sentence for each missing cluster, and then for each read that failed.
pub(crate) fn unread(report: &Report) -> Vec<String> {
    let absent = report.absent_clusters.iter().map(|Cluster { name, observed_at, .. }| {
        let last_seen = prefixed(", last seen ", &observed_at.map(minute).unwrap_or_default());
        format!("Cluster {name}{last_seen}, is missing. If it is gone for good, name it with --retire-cluster.")
    });
    let failed = per_cluster(report, |cluster| match cluster.failed_reads().cloned().collect_vec() {
        stated if !stated.is_empty() => stated,
        _ => cluster.checks_with(Status::Incomplete).filter_map(|check| check.reason.clone()).collect(),
    });
    let unread = absent.chain(failed).collect_vec();
    if unread.is_empty() && !is_fully_read(report) {
        return vec!["Something could not be read, and the report does not say what.".to_owned()];
    }
    unread
}

/// Which namespaces were asked for, if not all.
pub(crate) fn scopes(report: &Report) -> Vec<String> {
    per_cluster(report, |Cluster { scope, .. }| {
        [("Only these namespaces are reported", &scope.namespaces), ("Namespaces left out", &scope.excluded_namespaces)]
            .into_iter()
            .filter(|(_, globs)| !globs.is_empty())
            .map(|(label, globs)| format!("{label}: {}.", list_some(globs, 10)))
            .collect_vec()
    })
}

pub(crate) fn notes(report: &Report) -> Vec<String> {
    per_cluster(report, |cluster| cluster.notes.clone())
}

/// The first few notes, with only the last two steps of a long path.
pub(crate) fn brief_notes(notes: &[impl AsRef<str>]) -> Vec<String> {
    const MAX_NOTES: usize = 3;
    const LONG_PATH: usize = 40;
    let shorten = |word: &str| match word.rmatch_indices('/').nth(1) {
        Some((start, _)) if word.len() > LONG_PATH => format!("…{}", &word[start..]),
        _ => word.to_owned(),
    };
    let mut lines =
        notes.iter().take(MAX_NOTES).map(|note| note.as_ref().split(' ').map(shorten).join(" ")).collect_vec();
    if notes.len() > MAX_NOTES {
        lines.push(format!("The JSON report has {}.", count(notes.len() - MAX_NOTES, "more note")));
    }
    lines
}

/// Each sentence once, after the names of its clusters if the report has several.
fn per_cluster<T: Into<String>>(report: &Report, sentences: impl Fn(&Cluster) -> Vec<T>) -> Vec<String> {
    let mut clusters_by_sentence: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for cluster in &report.clusters {
        for sentence in sentences(cluster) {
            clusters_by_sentence.entry(sentence.into()).or_default().insert(&cluster.name);
        }
    }
    let told = |(sentence, names)| match report.clusters.len() {
        1 => sentence,
        _ => format!("{}: {sentence}", list_some(names, 3)),
    };
    clusters_by_sentence.into_iter().map(told).collect()
}

/// The checks that have one of these statuses in some cluster.
pub(crate) fn checks_with<'a>(report: &'a Report, statuses: &[Status]) -> BTreeSet<&'a str> {
    let checks = report.clusters.iter().flat_map(|cluster| &cluster.checks);
    checks.filter(|check| statuses.contains(&check.status)).map(|check| check.id.as_ref()).collect()
}

/// The reasons given with these statuses, each with its checks.
pub(crate) fn reasons<'a>(report: &'a Report, statuses: &[Status]) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut checks_by_reason: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for check in report.clusters.iter().flat_map(|cluster| &cluster.checks) {
        if let Some(reason) = check.reason.as_deref().filter(|_| statuses.contains(&check.status)) {
            checks_by_reason.entry(reason).or_default().insert(check.id.as_ref());
        }
    }
    checks_by_reason
}

/// The statuses of a check that saw all that it asked for.
pub(crate) const RAN: &[Status] = &[Status::Passed, Status::Failed];

fn ran(report: &Report) -> usize {
    checks_with(report, RAN).len()
}

/// "31 checks ran on 208 objects, among them 152 Pods and 4 Nodes."
pub(crate) fn coverage(report: &Report) -> String {
    let number = |wanted: Option<&str>| {
        let kinds = report.clusters.iter().flat_map(|cluster| &cluster.objects);
        let kinds = kinds.filter(|(kind, _)| wanted.is_none_or(|wanted| wanted == *kind));
        kinds.map(|(_, number)| *number).fold(0, u64::saturating_add)
    };
    let telling = ["Pod", "Node"].into_iter().filter(|kind| number(Some(kind)) > 0);
    let telling = prefixed(", among them ", &telling.map(|kind| count(number(Some(kind)), kind)).join(" and "));
    let all = checks_with(report, &[Status::Passed, Status::Failed, Status::Incomplete]).len();
    let incomplete = match checks_with(report, &[Status::Incomplete]).len() {
        0 => String::new(),
        _ if report.clusters.len() > 1 => " On some clusters, they lacked something that could not be read.".to_owned(),
        some if some < all => format!(" {some} of those checks lacked something that could not be read."),
        _ => " Each check lacked something that could not be read.".to_owned(),
    };
    format!("{} ran on {}{telling}.{incomplete}", count(all, "check"), count(number(None), "object"))
}

/// How the findings compare with the baseline's, if there is one.
pub(crate) fn comparison(report: &Report) -> Option<String> {
    if report.is_what_if() {
        let unchanged = report.clusters.iter().flat_map(|cluster| &cluster.what_if).map(|each| each.unchanged_findings);
        let unchanged = Some(unchanged.fold(0, usize::saturating_add)).filter(|number| *number > 0)?;
        return Some(format!(
            "Left out: {} that the change does not touch. A scan shows all.",
            count(unchanged, "earlier finding")
        ));
    }
    let resolved = report.resolved.as_ref()?.len();
    let number = |is: fn(&Finding) -> bool| report.findings.iter().filter(|finding| is(finding)).count();
    let others = [
        (number(|finding| finding.previous_severity.is_some()), "worse"),
        (number(|finding| !finding.is_new_or_worse()), "unchanged"),
        (resolved, "resolved"),
        (report.unverified.as_ref().map_or(0, Vec::len), "unverified"),
    ];
    let new = number(|finding| finding.change == Some(Change::New));
    Some(format!("Since the baseline: {new} new{}.", prefixed(", ", &nonzero_counts(others, ", "))))
}

/// Findings that are listed apart from the open ones.
pub(crate) struct OtherFindings<'a> {
    pub title: &'static str,
    pub meaning: &'static str,
    pub findings: &'a [Finding],
}

/// Those that are not empty.
pub(crate) fn other_findings(report: &Report) -> impl Iterator<Item = OtherFindings<'_>> {
    let resolved = if report.is_what_if() {
        "current findings that the change would resolve"
    } else {
        "in the baseline, looked for again, and gone"
    };
    [
        ("Pending", "wrong now, but still inside the grace period", &report.pending[..]),
        (RESOLVED, resolved, report.resolved.as_deref().unwrap_or_default()),
        ("Unverified", "in the baseline, and not looked for again", report.unverified.as_deref().unwrap_or_default()),
        ("Waived", "still there, and accepted", &report.waived),
    ]
    .into_iter()
    .filter(|(.., findings)| !findings.is_empty())
    .map(|(title, meaning, findings)| OtherFindings { title, meaning, findings })
}

pub(crate) fn hidden(report: &Report) -> Option<String> {
    let hidden = report.hidden.len();
    (hidden > 0).then(|| format!("Hidden by the minimum severity: {}.", count(hidden, "finding")))
}

pub(crate) fn not_chosen(report: &Report) -> Option<String> {
    let others = count(report.not_chosen.filter(|number| *number > 0)?, "other finding");
    Some(format!("Left out by --object or --finding: {others}."))
}

/// What else the reader has to know to read the findings rightly.
pub(crate) fn remarks(report: &Report) -> impl Iterator<Item = String> {
    [
        report.redaction.as_ref().map(|_| REDACTED.to_owned()),
        not_chosen(report),
        hidden(report),
        pending(report),
        comparison(report),
    ]
    .into_iter()
    .flatten()
}

pub(crate) const RESOLVED: &str = "Resolved";
pub(crate) const REDACTED: &str = "Names are pseudonyms, in commands too.";
pub(crate) const NOT_EXAMINED: &str = "Not examined, or not up to date:";
