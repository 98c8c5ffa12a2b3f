//! The chat message of `--notify`. Whatever is not our own wording goes through `chat`.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::chat::{self, block};
use super::phrases::{nonzero_counts, prefixed, some_lines, subjects, symptoms};
use super::{overview, title};
use crate::report::{Change, Finding, Group, Report, Severity, short_id};
use crate::text::{count, list_some};

// Together these keep a message under 4,000 bytes. Both services may split a longer one, and with it a code block.
const MAX_CAUSES: usize = 8;
const MAX_PROBLEMS: usize = 3;
const MAX_FILES: usize = 3;
const MAX_ERROR_LINES: usize = 4;
const ROW_BYTES: usize = 270;
const PROBLEM_BYTES: usize = 240;
const ERROR_LINE_BYTES: usize = 600;
const NAME_BYTES: usize = 160;

/// What a long title must leave of a row for its subjects.
const SUBJECTS_BYTES: usize = 100;
const MAX_NAMED: usize = 2;

/// For exits 1 and 3. `level` is that of `--fail-on`, and `files` are where the report is being saved.
pub(crate) fn of_report(report: &Report, level: Severity, files: &[&Path]) -> String {
    let groups = Group::all_of(report.findings.iter().chain(&report.hidden));
    let rows = groups.iter().filter_map(|group| Row::of(group, level));
    let rows = rows.sorted_by_key(|row| Reverse(row.severity)).collect_vec();
    let numbers = rows.iter().flat_map(|row| &row.alarms).counts_by(|finding| finding.severity);
    let numbers = Severity::WORST_FIRST.map(|each| (numbers.get(&each).copied().unwrap_or(0), each.name()));

    let clusters = match &report.clusters[..] {
        [only] => code(&only.name),
        all => format!("{} ({})", count(all.len(), "cluster"), code(&list_some(all.iter().map(|each| &each.name), 3))),
    };
    let noun = if report.has_baseline() { "new or worse finding" } else { "finding" };
    let unread = overview::unread(report);
    let mut parts = Vec::new();
    if rows.is_empty() {
        let reserve = if unread.is_empty() { "" } else { " in what could be read" };
        parts.push(format!("cluster-audit on {clusters}: no {noun} at {level} or above{reserve}."));
    } else {
        let findings = count(numbers.iter().map(|(number, _)| number).sum::<usize>(), noun);
        let (causes, severities) = (count(rows.len(), "cause"), nonzero_counts(numbers, ", "));
        parts.push(format!("cluster-audit on {clusters}: {findings} from {causes} ({severities})."));
        let lines = rows.iter().take(MAX_CAUSES).map(|row| row.line(report));
        let rest = rows.get(MAX_CAUSES..).filter(|rest| !rest.is_empty());
        parts.push(block(lines.chain(rest.map(|rest| format!("and {} more", rest.len()))), ROW_BYTES));
    }
    if !unread.is_empty() {
        parts.push("The scan is incomplete, so there may be more:".to_owned());
        parts.push(block(some_lines(unread, MAX_PROBLEMS), PROBLEM_BYTES));
    } else if report.is_undelivered() {
        parts.push("An earlier message about this could not be delivered.".to_owned());
    }
    parts.push(whereabouts(report, files));
    parts.join("\n")
}

/// For exit 2. What `--redact` could hide is `None`.
pub(crate) fn of_error(cluster: Option<&str>, error: Option<&str>, follows_a_summary: bool) -> String {
    let cluster = prefixed(" on ", &cluster.map(code).unwrap_or_default());
    let outcome = if follows_a_summary {
        "the report that the last message announced could not be written."
    } else {
        "the run failed, and no report was written."
    };
    let lines = |error: &str| some_lines(error.lines().filter(|line| !line.is_empty()), MAX_ERROR_LINES);
    let details = error.map_or_else(
        || "The error may hold real names, so it is only in the log of the run.".to_owned(),
        |error| block(lines(error), ERROR_LINE_BYTES),
    );
    format!("cluster-audit{cluster}: {outcome}\n{details}")
}

/// A cause with findings that count for `--fail-on`.
struct Row<'a> {
    group: &'a Group<'a>,
    /// Those findings, with the symptoms last.
    alarms: Vec<&'a Finding>,
    /// The worst among them.
    severity: Severity,
}

impl<'a> Row<'a> {
    fn of(group: &'a Group<'a>, level: Severity) -> Option<Self> {
        let alarms = members(group).filter(|finding| finding.alarms_at(level)).collect_vec();
        Some(Self { group, severity: alarms.iter().map(|finding| finding.severity).max()?, alarms })
    }

    /// "high: 3 Pods: image a does not exist | new: Pod shop/web | 3fa9c2d1".
    fn line(&self, report: &Report) -> String {
        let start = format!("{}: ", self.severity);
        let end = format!(" | {}", chat::line(short_id(&self.group.id()), NAME_BYTES));
        let room = ROW_BYTES - start.len() - end.len();
        let mut details = prefixed(" | ", &self.details(report, MAX_NAMED));
        // One subject with its namespace says more than several that are cut.
        if details.len() > SUBJECTS_BYTES {
            details = prefixed(" | ", &self.details(report, 1));
        }
        let title = title::with_impact(self.group);
        let title = chat::line(&title, room - chat::line(&details, SUBJECTS_BYTES).len());
        format!("{start}{title}{}{end}", chat::line(&details, room - title.len()))
    }

    /// What is new or worse, and where, as far as the title does not say.
    fn details(&self, report: &Report, most: usize) -> String {
        let Ok(change) = members(self.group).map(change_of).all_equal_value() else {
            let part = |change| {
                let findings = self.alarms.iter().copied().filter(|each| change_of(each) == change).collect_vec();
                (!findings.is_empty()).then(|| labelled(change, &self.names(report, &findings, most)))
            };
            return ["new", "worse", ""].into_iter().filter_map(part).join(" | ");
        };
        if !self.group.findings.iter().map(|finding| &finding.subject).all_equal() {
            return labelled(change, &self.names(report, &self.alarms, most));
        }
        let clusters = self.alarms.iter().map(|finding| &finding.cluster).unique();
        let clusters = (report.clusters.len() > 1).then(|| format!("on {}", list_some(clusters, MAX_NAMED)));
        Some(change.to_owned()).filter(|change| !change.is_empty()).into_iter().chain(clusters).join(" ")
    }

    /// The subjects of those that are the cause, or else of the symptoms, with the checks that say what is wrong there.
    fn names(&self, report: &Report, findings: &[&Finding], most: usize) -> String {
        let is_cause = |finding: &&Finding| (&*finding.check, &*finding.cause) == (self.group.check, self.group.cause);
        let causes = findings.iter().copied().filter(is_cause).collect_vec();
        if !causes.is_empty() {
            return subjects(report, &causes, most);
        }
        let checks = list_some(findings.iter().map(|finding| &*finding.check).unique(), MAX_NAMED);
        format!("{} ({checks})", subjects(report, findings, most))
    }
}

fn members<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Finding> {
    group.findings.iter().copied().chain(symptoms(group))
}

/// Empty if there was no comparison.
fn change_of(finding: &Finding) -> &'static str {
    match finding.change {
        Some(Change::New) => "new",
        _ if finding.previous_severity.is_some() => "worse",
        Some(Change::Unchanged) => "unchanged",
        None => "",
    }
}

fn labelled(change: &str, names: &str) -> String {
    if change.is_empty() { names.to_owned() } else { format!("{change}: {names}") }
}

fn whereabouts(report: &Report, files: &[&Path]) -> String {
    match files {
        [] => "The report is in the output of the run.".to_owned(),
        // Folders are often named after the customer.
        _ if report.redaction.is_some() => format!("The report is saved in {}.", count(files.len(), "file")),
        _ => format!(
            "Report: {}",
            some_lines(files.iter().map(|path| code(&path.to_string_lossy())), MAX_FILES).join(", ")
        ),
    }
}

fn code(text: &str) -> String {
    chat::code(text, NAME_BYTES)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};

    use super::*;
    use crate::report::{CheckId, Cluster, Subject};
    use crate::text::pattern;

    const PIECES: [&str; 22] = [
        "@here",
        "<!channel>",
        "<@U1>",
        "~town",
        "#tag",
        "`",
        "```",
        "\n",
        "\r",
        "\n```\n",
        " ",
        "https://",
        "www",
        ".com",
        ".internal",
        "<a|b>",
        "[a](b)",
        "&lt;",
        "*",
        "\\",
        "\u{2028}",
        "界",
    ];

    #[test]
    fn any_text_stays_in_code_with_nothing_to_act_on_and_fits_one_post() {
        pattern!(ACTIVE = r"[@<>&~#]|://|\.(com|in|int)\b");
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let mut text = || {
                let length = random.usize(..=[1, 8, 200][round % 3]);
                (0..length).map(|_| PIECES[random.usize(..PIECES.len())]).join("MARK")
            };
            let cluster =
                |_| Cluster { name: text(), problems: vec![text().into(), text().into()], ..Cluster::default() };
            let clusters = (0..=round % 4).map(cluster).collect();
            let finding = |id: usize| Finding {
                id: id.to_string(),
                severity: Severity::WORST_FIRST[id % 4],
                cluster: text(),
                cause: text().into(),
                subject: Subject { kind: text(), namespace: text(), name: text() },
                ..Finding::default()
            };
            let report = Report { clusters, findings: (0..12).map(finding).collect(), ..Report::default() };
            let path = text();
            let summary = of_report(&report, Severity::Low, &[Path::new(&path); 5]);
            for message in [summary, of_error(Some(&text()), Some(&text()), false)] {
                assert!(message.len() < 4000 && !ACTIVE.is_match(&message), "{message}");
                let mut is_in_block = false;
                for event in Parser::new(&message) {
                    match event {
                        Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
                        Event::End(TagEnd::CodeBlock) => is_in_block = false,
                        Event::Text(text) => assert!(is_in_block || !text.contains("MARK"), "{message}"),
                        Event::Start(Tag::Paragraph)
                        | Event::End(TagEnd::Paragraph)
                        | Event::Code(_)
                        | Event::SoftBreak => {}
                        other => panic!("{other:?} in {message}"),
                    }
                }
            }
        }
    }

    fn pod(cluster: &str, name: &str, change: Change) -> Finding {
        Finding {
            id: name.into(),
            check: CheckId::POD_CRASHLOOP,
            severity: Severity::Medium,
            cluster: cluster.into(),
            cause: "it fails".into(),
            subject: Subject { kind: "Pod".into(), namespace: "shop".into(), name: name.into() },
            change: Some(change),
            ..Finding::default()
        }
    }

    /// The only row, without its id.
    fn row(clusters: &[&str], findings: Vec<Finding>) -> String {
        let clusters = clusters.iter().map(|name| Cluster { name: (*name).into(), ..Cluster::default() }).collect();
        let report = Report { clusters, findings, complete: true, ..Report::default() };
        let message = of_report(&report, Severity::Low, &[]);
        let (row, id) = message.split("\n```").nth(1).unwrap().trim().rsplit_once(" | ").unwrap();
        assert_eq!(id, short_id(&report.groups()[0].id()));
        row.to_owned()
    }

    #[test]
    fn a_row_that_is_partly_new_is_about_that_part() {
        let old = Finding { severity: Severity::Critical, ..pod("east", "old", Change::Unchanged) };
        assert_eq!(
            row(&["east", "west"], vec![old.clone(), pod("west", "web", Change::New)]),
            "medium: 2 Pods in 2 namespaces on 2 clusters: it fails | new: Pod shop/web; on west"
        );
        let worse = Finding { previous_severity: Some(Severity::Low), ..pod("east", "db", Change::Unchanged) };
        assert_eq!(
            row(&["east"], vec![old.clone(), worse, pod("east", "web", Change::New)]),
            "medium: 3 Pods: it fails | new: Pod shop/web | worse: Pod shop/db"
        );
        let (check, caused_by) = (CheckId::WORKLOAD_UNAVAILABLE, Some(old.id.clone()));
        assert_eq!(
            row(&["east"], vec![old, Finding { check, caused_by, ..pod("east", "web", Change::New) }]),
            "medium: Pod shop/old: it fails (affects 1 workload) | new: Pod shop/web (workload-unavailable)"
        );
    }

    #[test]
    fn a_row_names_what_its_title_only_counts() {
        let pods = ["a", "b", "c", "d"].map(|name| pod("east", name, Change::New));
        assert_eq!(row(&["east"], pods.to_vec()), "medium: 4 Pods: it fails | new: Pod shop/a, shop/b and 2 more");
        assert_eq!(row(&["east", "west"], pods[..1].to_vec()), "medium: Pod shop/a: it fails | new on east");
    }

    #[test]
    fn a_long_row_keeps_its_verdict_its_subjects_and_its_id() {
        let repository = "123456789012.dkr.ecr.eu-central-1.amazonaws.com/platform-engineering/payments/gateway";
        let cause = format!("image {repository}@sha256:{} cannot be pulled: it does not exist", "0a".repeat(32));
        let pods = ["payments-gateway-blue", "payments-gateway-green"]
            .map(|name| Finding { cause: cause.clone().into(), ..pod("east", name, Change::New) });
        let row = row(&["east"], pods.to_vec());
        assert!(
            row.ends_with("it does not exist | new: Pod shop/payments-gateway-blue, shop/payments-gateway-green"),
            "{row}"
        );
    }

    #[test]
    fn a_row_names_one_long_subject_in_full_rather_than_cut_several() {
        let pods = ["blue", "green", "red"].map(|colour| {
            let mut finding = pod("east", &format!("payment-gateway-authorization-{colour}"), Change::New);
            finding.subject.namespace = "payments-platform-production".into();
            Finding { cause: "it fails ".repeat(30).into(), ..finding }
        });
        let row = row(&["east"], pods.to_vec());
        let end = "| new: Pod payments-platform-production/payment-gateway-authorization-blue and 2 more";
        assert!(row.ends_with(end), "{row}");
    }

    #[test]
    fn a_missing_cluster_is_the_first_problem() {
        let problems = ["A", "B", "C", "D"].map(Into::into).into();
        let report = Report {
            clusters: vec![Cluster { problems, ..Cluster::default() }],
            absent_clusters: vec![Cluster { name: "west".into(), ..Cluster::default() }],
            ..Report::default()
        };
        assert!(of_report(&report, Severity::Low, &[]).contains("```\nCluster west"));
    }
}
