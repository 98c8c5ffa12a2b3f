//! The chat message of `--notify`, in the markup that Slack and Mattermost share.
//!
//! Whatever is not our own wording stands in code, where Mattermost looks for neither mentions, keywords nor links.
//! That is not enough: both act on `<…>` before they read the markup, Mattermost collects `~channel` and `#tag` from
//! the raw text, and Slack links addresses even in code. `inert` sees to those.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use regex::Captures;

use super::phrases::{group_changes, nonzero_counts, prefixed, some_lines, symptoms};
use super::{overview, title};
use crate::report::{Finding, Group, Report, Severity, short_id};
use crate::text::{count, list_some, pattern, printable};

// Together these keep a message under 4,000 bytes. Both services may split a longer one, and with it a code block.
const MAX_CAUSES: usize = 8;
const MAX_PROBLEMS: usize = 3;
const MAX_FILES: usize = 3;
const MAX_ERROR_LINES: usize = 4;
const LINE_BYTES: usize = 240;
const ERROR_LINE_BYTES: usize = 600;
const NAME_BYTES: usize = 160;

/// For exits 1 and 3. `level` is that of `--fail-on`, and `files` are where the report is being saved.
pub(crate) fn of_report(report: &Report, level: Severity, files: &[&Path]) -> String {
    let alarms = |finding: &&Finding| finding.alarms_at(level);
    let groups = report.groups().into_iter().chain(Group::all_of(&report.hidden));
    let groups = groups.filter(|group| members(group).any(|finding| alarms(&finding)));
    let groups = groups.sorted_by_key(|group| Reverse(group.severity)).collect_vec();
    let numbers = groups.iter().flat_map(members).filter(alarms).counts_by(|finding| finding.severity);
    let numbers = Severity::WORST_FIRST.map(|each| (numbers.get(&each).copied().unwrap_or(0), each.name()));

    let clusters = match &report.clusters[..] {
        [only] => code(&only.name),
        all => format!("{} ({})", count(all.len(), "cluster"), code(&list_some(all.iter().map(|each| &each.name), 3))),
    };
    let is_compared = report.has_baseline();
    let noun = if is_compared { "new or worse finding" } else { "finding" };
    let mut parts = Vec::new();
    if groups.is_empty() {
        parts.push(format!("cluster-audit on {clusters}: no {noun} at {level} or above in what could be read."));
    } else {
        let findings = count(numbers.iter().map(|(number, _)| number).sum::<usize>(), noun);
        let (causes, severities) = (count(groups.len(), "cause"), nonzero_counts(numbers, ", "));
        parts.push(format!("cluster-audit on {clusters}: {findings} from {causes} ({severities})."));
        let rows = groups.iter().take(MAX_CAUSES).map(|group| row(report, group));
        let rest = groups.get(MAX_CAUSES..).filter(|rest| !rest.is_empty());
        parts.push(block(rows.chain(rest.map(|rest| format!("and {} more", rest.len()))), LINE_BYTES));
    }
    let problems = overview::problems(report);
    if !problems.is_empty() {
        parts.push("The scan is incomplete, so there may be more:".to_owned());
        parts.push(block(some_lines(problems, MAX_PROBLEMS), LINE_BYTES));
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

fn members<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Finding> {
    group.findings.iter().copied().chain(symptoms(group))
}

fn row(report: &Report, group: &Group<'_>) -> String {
    let clusters = group.findings.iter().map(|finding| &finding.cluster).unique();
    let clusters = if report.clusters.len() > 1 { format!("{}: ", list_some(clusters, 2)) } else { String::new() };
    let changes = Some(group_changes(group)).filter(|changes| !changes.is_empty());
    let changes = changes.map(|changes| format!("({changes}) ")).unwrap_or_default();
    format!("{:8}  {}  {changes}{clusters}{}", group.severity.name(), short_id(&group.id()), title::with_impact(group))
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
    // Two backticks in a row would open a span instead of closing one.
    format!("`{}`", inert(Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("?"), NAME_BYTES))
}

fn block(lines: impl IntoIterator<Item = String>, line_bytes: usize) -> String {
    format!("```\n{}\n```", lines.into_iter().map(|line| inert(&line, line_bytes)).join("\n"))
}

/// One line with nothing that either service acts on. The changes are visible, since a name with a hidden character in
/// it would fail in kubectl for no apparent reason.
fn inert(text: &str, most_bytes: usize) -> String {
    /// Common endings that are no top-level domain.
    const NO_DOMAIN: [&str; 12] =
        ["csv", "html", "internal", "jira", "json", "local", "prom", "sarif", "toml", "xml", "yaml", "yml"];
    pattern!(LABEL = r"[.。．｡](\p{L}{2,})");
    // Entities would not do, as Mattermost shows them as they are in code.
    let full_width = |each| match each {
        '`' => '\'',
        '<' => '＜',
        '>' => '＞',
        '&' => '＆',
        '@' => '＠',
        '~' => '～',
        '#' => '＃',
        other => other,
    };
    let text = printable(text).chars().map(full_width).collect::<String>().replace("://", "[:]//");
    let text = LABEL.replace_all(&text, |parts: &Captures| match &parts[1] {
        label if NO_DOMAIN.contains(&label) => format!(".{label}"),
        label => format!("[.]{label}"),
    });
    if text.len() <= most_bytes {
        return text.into_owned();
    }
    // The cut could leave `.in` of `.internal`.
    let start = &text[..text.floor_char_boundary(most_bytes - '…'.len_utf8())];
    format!("{}…", start.trim_end_matches(|each: char| each.is_ascii_lowercase()).trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};

    use super::*;
    use crate::report::{Cluster, Subject};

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

    #[test]
    fn ordinary_names_stay_readable() {
        let plain = "v1.33.5 on ip-10-0-1-2.internal (10.0.1.2) in last.json";
        assert_eq!(inert(plain, LINE_BYTES), plain);
        assert_eq!(inert("https://quay.io/a@sha256", LINE_BYTES), "https[:]//quay[.]io/a＠sha256");
    }
}
