//! Every format, through the real binary.

#![cfg(test)]

mod examples;
mod html;
mod machines;
mod sarif;
mod spreadsheet;
mod table;
mod tickets;
mod uids;

use serde_json::Value;
use testbed::reports::{compared, dead_node, hostile, incomplete, render, report, spread};

/// The formats that are written for people.
const PROSE: [&str; 4] = ["table", "html", "markdown", "jira"];

fn hostile_reports() -> impl Iterator<Item = Value> {
    (0..25).map(hostile)
}

/// On one line, so that a phrase is found wherever it was wrapped.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    let line = unwrapped(text);
    for phrase in phrases {
        assert!(line.contains(phrase), "no `{phrase}` in:\n{}", &text[..text.floor_char_boundary(20_000)]);
    }
}

#[test]
fn no_format_passes_on_a_control_character() {
    for report in hostile_reports().take(8) {
        for format in PROSE.into_iter().chain(["csv", "junit", "prometheus", "sarif"]) {
            let is_unsafe = |each: char| (each.is_control() && each != '\n') || "\u{202e}\u{2028}".contains(each);
            assert_eq!(render(&report, format).matches(is_unsafe).next(), None, "{format}");
        }
    }
}

#[test]
fn a_clean_report_says_what_was_checked() {
    for format in PROSE {
        assert_says(
            &render(&report([]), format),
            &["No findings.", "2 checks ran on 156 objects, among them 152 Pods and 4 Nodes."],
        );
    }
}

#[test]
fn an_incomplete_report_says_so_before_any_finding_and_is_never_clean() {
    for format in PROSE {
        let empty = render(&incomplete(report([])), format);
        assert!(empty.contains("Listing pods is forbidden.") && !empty.contains("No findings"), "{empty}");
        let text = render(&incomplete(spread(2, 2)), format);
        assert!(text.find("Listing pods is forbidden.").unwrap() < text.find("team-0").unwrap(), "{text}");
    }
}

#[test]
fn checks_that_ran_on_a_part_of_the_input_are_counted() {
    let mut report = incomplete(spread(2, 2));
    report["clusters"][0]["checks"][0]["status"] = "incomplete".into();
    for format in PROSE {
        assert_says(&render(&report, format), &["2 checks ran on 156 objects", "Each check lacked something"]);
    }
}

#[test]
fn what_is_pending_or_was_not_examined_is_shown_and_never_called_clean() {
    let (mut young, mut partial) = (report([]), report([]));
    young["pending"] = serde_json::json!([testbed::reports::finding(7, 7)]);
    partial["clusters"][0]["notExamined"] = serde_json::json!(["Stores may not be listed."]);
    for format in PROSE {
        for (report, words) in [(&young, ["1 pending", "team-7"]), (&partial, ["Not examined", "Stores may not"])] {
            let text = render(report, format);
            assert_says(&text, &words);
            assert!(!text.contains("No findings"), "{text}");
        }
    }
}

#[test]
fn symptoms_are_shown_under_their_cause() {
    for format in PROSE {
        let phrases = ["Node worker-3 is not ready", "Service team-3/app-3"];
        assert_says(&render(&dead_node(), format), &phrases);
    }
}

#[test]
fn what_a_baseline_and_waivers_set_apart_is_shown() {
    let phrases = [
        "1 new, 1 unchanged, 1 resolved, 1 unverified",
        "team-2/app-2",
        "team-3/app-3",
        "Fixed upstream (until 2099-03-01)",
        "The waiver for uid-root matches nothing.",
        "Hidden by the minimum severity: 1 finding.",
    ];
    for format in PROSE {
        assert_says(&render(&compared(), format), &phrases);
    }
}

#[test]
fn notes_are_shown_briefly() {
    let mut report = spread(1, 1);
    let note = |number| format!("support-bundle/cluster-resources/custom-resources/engines/{number}.yaml is odd.");
    report["clusters"][0]["notes"] = (0..5).map(note).collect();
    for format in ["table", "markdown", "jira", "junit"] {
        let text = render(&report, format);
        assert_says(&text, &["…/engines/0.yaml", "The JSON report has 2 more notes."]);
        assert!(!text.contains("support-bundle"), "{text}");
    }
}
