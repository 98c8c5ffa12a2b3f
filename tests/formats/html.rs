//! What can be told of the page without a browser; tests/browser has the rest.

use fastrand::Rng;
use serde_json::json;
use testbed::reports::{incomplete, render, spread};

use crate::{assert_says, hostile_reports};

const LIMIT: usize = 10_000_000;

#[test]
fn twenty_thousand_findings_fit_and_are_all_named() {
    for causes in [20, 20_000] {
        let page = render(&spread(20_000, causes), "html");
        assert!(page.len() < LIMIT, "{}", page.len());
        let names = page.split_once("Every finding, by name").unwrap().1;
        assert_eq!(names.matches("    Deployment team-").count(), 20_000);
        assert_says(&page, &[r#"data-pack="findings" data-start="19000" data-end="20000""#]);
    }
}

#[test]
fn text_that_does_not_compress_is_left_out_to_fit() {
    let mut random = Rng::with_seed(1);
    let mut report = spread(4000, 4000);
    for finding in report["findings"].as_array_mut().unwrap() {
        finding["cause"] = json!(std::iter::repeat_with(|| random.alphanumeric()).take(2000).collect::<String>());
    }
    let page = render(&report, "html");
    assert!(page.len() < LIMIT, "{}", page.len());
    assert_says(&page, &["left out to keep this file under 10 MB"]);
}

#[test]
fn hostile_text_adds_no_markup() {
    for report in hostile_reports() {
        let page = render(&report, "html");
        for markup in ["<script>", "<img", "<!--", "\" planted="] {
            assert!(!page.contains(markup), "{markup} in {page}");
        }
        for (open, close) in [("<script", "</script>"), ("<template", "</template>"), ("<pre", "</pre>")] {
            assert_eq!(page.matches(open).count(), page.matches(close).count());
        }
    }
}

#[test]
fn a_matrix_that_does_not_say_what_was_read_goes_by_its_cluster() {
    let odd = json!({"workload": "dns", "uids": [0], "verdict": "root"});
    let row = |layout, odd| json!({"namespace": "a", "ownUid": 1, "source": "", "layout": layout, "exceptions": odd});
    let mut report = spread(1, 1);
    report["clusters"][0]["uidMatrix"] =
        json!({"layouts": [["api", "dns", "etcd"], ["api"]], "rows": [row(0, json!([odd])), row(1, json!([]))]});
    assert_says(&render(&report, "html"), &["<small>absent</small>"]);
    assert_says(&render(&incomplete(report), "html"), &["<small>unread</small>", "1 <small>partly read</small>"]);
}
