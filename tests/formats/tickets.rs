//! Markdown and Jira.

use fastrand::Rng;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;
use serde_json::json;
use testbed::reports::{hostile_text, render, spread};

use crate::{assert_says, hostile_reports, unwrapped};

const LIMITS: [(&str, usize); 2] = [("markdown", 65_536), ("jira", 32_767)];

#[test]
fn one_cause_gives_a_bug_report_about_it() {
    let mut report = spread(3, 1);
    report["about"] = json!({"uid-duplicate": {"why": "It matters.", "expected": "Each has its own `runAsUser`."}});
    let sections = ["Summary", "Version", "Actual results", "Expected results", "Affected objects", "How to confirm"];
    for (format, title, code) in [("markdown", "#", "`runAsUser`"), ("jira", "h1.", "{{runAsUser}}")] {
        let ticket = render(&report, format);
        assert!(ticket.starts_with(&format!("{title} Deployment app-0 runs as UID 1000\n")), "{ticket}");
        assert_says(&ticket, &sections);
        assert_says(&ticket, &["v1.34.3", code, "team-2/app-0", "Suggested fix", "kubectl patch deployment/app-0"]);
    }
}

#[test]
fn the_original_error_stands_once_and_word_for_word() {
    let error = r#"pods "web-" is forbidden: [spec.containers[0].hostPort: *not* allowed] see https://a.invalid/x_y"#;
    let quote = |error| json!([{"label": "event", "value": error, "verbatim": true}]);
    let mut report = spread(5, 1);
    let cause = report["findings"][0]["id"].clone();
    for (position, finding) in report["findings"].as_array_mut().unwrap().iter_mut().enumerate() {
        finding["evidence"] = quote(if position < 4 { error } else { "the [other] error" });
        if position >= 3 {
            finding["causedBy"] = cause.clone();
        }
    }
    for (format, _) in LIMITS {
        let ticket = render(&report, format);
        assert_eq!([error, "the [other] error"].map(|each| ticket.matches(each).count()), [1, 1], "{ticket}");
    }
}

#[test]
fn each_object_has_its_own_fix_and_shared_advice_is_not_repeated() {
    let mut report = spread(4, 1);
    report["findings"][2]["fix"] = report["findings"][1]["fix"].clone();
    report["findings"][3]["fix"] = json!("Delete it instead.");
    let ticket = render(&report, "markdown");
    assert_eq!(["Make the operator", "kubectl patch"].map(|words| ticket.matches(words).count()), [1, 2], "{ticket}");
    let fixes = [
        "Likewise for Deployment team-1/app-0: ```sh kubectl patch deployment/app-0 -n team-1",
        "The same goes for Deployment team-2/app-0.",
        "For Deployment team-3/app-0: Delete it instead.",
    ];
    assert_says(&ticket, &fixes);
}

#[test]
fn the_one_new_finding_of_a_large_cause_leads_its_ticket() {
    let mut report = spread(200, 1);
    for (position, finding) in report["findings"].as_array_mut().unwrap().iter_mut().enumerate() {
        finding["change"] = json!(if position == 97 { "new" } else { "unchanged" });
    }
    assert_says(&render(&report, "jira"), &["Affected objects * Deployment team-97/app-0, new"]);
}

#[test]
fn a_ticket_fits_its_tracker_and_counts_what_it_leaves_out() {
    let mut long = spread(1, 1);
    long["findings"][0]["message"] = json!("long ".repeat(20_000));
    let cases = [
        (spread(3000, 1), "and 2900 more"),
        (spread(3000, 30), " more"),
        (spread(3000, 3000), "and 2950 of them from this list too"),
        (long, "The text is cut here"),
    ];
    for (report, notice) in &cases {
        for (format, limit) in LIMITS {
            let ticket = render(report, format);
            assert!(ticket.replace('\n', "\r\n").encode_utf16().count() <= limit);
            assert_says(&ticket, &[notice]);
            assert_eq!(ticket.contains("cut here"), notice.contains("cut here"));
        }
    }
}

#[test]
fn markdown_holds_only_our_own_markup() {
    // What GitHub turns into links and notifications after parsing, anywhere but in code.
    let live = Regex::new(r"@|://|www\.|#\d").unwrap();
    for report in hostile_reports() {
        let ticket = render(&report, "markdown");
        let (mut is_code, mut strong, mut depth) = (false, 0, 0);
        for event in Parser::new_ext(&ticket, Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_code = !is_code,
                Event::Text(text) => assert!(is_code || !live.is_match(&text), "{text} in {ticket}"),
                Event::Start(Tag::Strong) => strong += 1,
                Event::Start(Tag::List(None)) => depth += 1,
                Event::End(TagEnd::List(_)) => depth -= 1,
                Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::Item) | Event::End(_) | Event::Code(_) => {}
                other => panic!("{other:?} in {ticket}"),
            }
            assert!(depth <= 1, "{ticket}");
        }
        assert_eq!(strong, 1, "{ticket}");
    }
}

#[test]
fn markdown_shows_text_as_it_is() {
    let mut random = Rng::with_seed(1);
    let is_changed = |each: char| each.is_control() || "\u{202e}\u{2028}".contains(each);
    let advice: Vec<_> = (0..600).map(|_| unwrapped(&hostile_text(&mut random).replace(is_changed, ""))).collect();
    let mut report = spread(1, 1);
    report["findings"][0]["fix"] = json!(advice.join("\n"));
    let ticket = render(&report, "markdown");
    let mut shown = String::new();
    for event in Parser::new(ticket.split_once("Suggested fix").unwrap().1) {
        match event {
            Event::Text(text) | Event::Code(text) => shown.push_str(&text),
            Event::Start(Tag::Paragraph) => {}
            Event::End(TagEnd::Paragraph) => shown.push('\n'),
            other => panic!("{other:?} after {shown}"),
        }
    }
    assert_eq!(shown.lines().collect::<Vec<_>>(), advice.iter().filter(|line| !line.is_empty()).collect::<Vec<_>>());
}

#[test]
fn jira_holds_only_our_own_markup() {
    let block = Regex::new(r"(?m)^\{noformat\}\n(.*)\n\{noformat\}$").unwrap();
    let ours = Regex::new(r"(?m)^h[123]\. |^\* |^\*The scan was.*\*$|\{\{|\}\}").unwrap();
    let escaped = Regex::new(r"\\[^\\]|&#\d+;").unwrap();
    let live = Regex::new(r"(?m)[\\{}\[\]*_|!^~+#&@]|://|\(x\)|^(h\d|bq)\.|(^|\s)-").unwrap();
    for report in hostile_reports() {
        let ticket = render(&report, "jira");
        for command in block.captures_iter(&ticket).filter_map(|found| found.get(1)) {
            assert!(!command.as_str().to_lowercase().contains("{noformat"), "{ticket}");
        }
        let rest = [&block, &escaped, &ours].iter().fold(ticket, |text, known| known.replace_all(&text, "a").into());
        assert_eq!(live.find(&rest), None, "{rest}");
    }
}
